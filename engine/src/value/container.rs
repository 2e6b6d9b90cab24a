use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use indexmap::{Equivalent, IndexMap};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::extent::Extent;
use super::{Cause, CauseKind, Fault, Outcome, Unknown, Value};

bitflags::bitflags! {
    /// The special values that a value is or holds, so that a walk can skip what has none.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u16 {
        const UNDEFINED = 1;
        /// An unknown value, or a dict that is known only in part.
        const UNKNOWN = 1 << 1;
        /// A list of two or more members in unknown order.
        const UNORDERED = 1 << 2;
        const TEMPLATE = 1 << 3;
        const SECRET = 1 << 4;
        const UNSAFE = 1 << 5;
        const OMIT = 1 << 6;
        const VIEW = 1 << 7;
        const OBJECT = 1 << 8;
        /// A sequence that is not a plain `list`.
        const EXOTIC_LIST = 1 << 9;
        /// A scalar whose `repr()` is no Python literal, such as a date.
        const NO_LITERAL = 1 << 10;
        /// A string of a subclass other than the unsafe one.
        const MARKED = 1 << 11;
    }
}

/// The Python type of a [`List`]. Every kind holds all its items: nothing is lazy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    List,
    Tuple,
    Set,
    Range { start: i64, stop: i64, step: i64 },
    Generator,
    DictKeys,
    DictValues,
    DictItems,
}

impl ListKind {
    pub fn type_name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Tuple => "tuple",
            Self::Set => "set",
            Self::Range { .. } => "range",
            Self::Generator => "generator",
            Self::DictKeys => "dict_keys",
            Self::DictValues => "dict_values",
            Self::DictItems => "dict_items",
        }
    }
}

#[derive(Clone, Debug)]
pub struct List {
    items: Vec<Value>,
    kind: ListKind,
    /// False where Python's order changes from run to run.
    ordered: bool,
    /// True for a pair from `groupby`, whose items are also the attributes `grouper` and `list`.
    group: bool,
    contents: Contents,
    pub(super) extent: Extent,
    derived: DerivedCell,
}

/// What is worked out once for a long list, so that using `groups.all` on every host stays linear.
#[derive(Debug, Default)]
pub(super) struct Derived {
    texts: OnceLock<FxHashSet<Value>>,
    pub text_contents: OnceLock<super::TextContents>,
    pub marked_unsafe: OnceLock<Value>,
}

#[derive(Debug, Default)]
struct DerivedCell(OnceLock<Box<Derived>>);

/// A copy is made to be changed.
impl Clone for DerivedCell {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl List {
    const LONG_FROM: usize = 32;

    pub(super) fn derived(&self) -> Option<&Derived> {
        (self.items.len() >= Self::LONG_FROM).then(|| &**self.derived.0.get_or_init(Box::default))
    }

    pub fn new(kind: ListKind, items: Vec<Value>) -> Self {
        let own = if kind == ListKind::List { Contents::empty() } else { Contents::EXOTIC_LIST };
        let contents = items.iter().fold(own, |all, item| all | item.contents());
        let extent = items.iter().fold(Extent::default(), Extent::with);
        Self { items, kind, ordered: true, group: false, contents, extent, derived: DerivedCell::default() }
    }

    pub fn group(grouper: Value, members: Value) -> Self {
        Self { group: true, ..Self::new(ListKind::Tuple, vec![grouper, members]) }
    }

    pub fn is_group(&self) -> bool {
        self.group
    }

    /// The same members in an order that nobody can know.
    pub fn unordered(mut self) -> Self {
        if self.items.iter().any(|item| !item.identical(&self.items[0])) {
            (self.ordered, self.derived) = (false, DerivedCell::default());
            self.contents |= Contents::UNORDERED;
        }
        self
    }

    /// Other items, of this list's kind and as ordered as it is.
    pub fn with_items(&self, items: Vec<Value>) -> Self {
        let list = Self { group: self.group, ..Self::new(self.kind, items) };
        if self.ordered { list } else { list.unordered() }
    }

    pub fn kind(&self) -> ListKind {
        self.kind
    }

    pub fn is_ordered(&self) -> bool {
        self.ordered
    }

    pub fn contents(&self) -> Contents {
        self.contents
    }

    /// The items in order, which is unknown for an unordered list.
    pub fn items(&self) -> Outcome<&[Value]> {
        if self.ordered {
            return Ok(&self.items);
        }
        Err(Fault::unknown(Self::order_cause()))
    }

    pub fn order_cause() -> Arc<Cause> {
        Cause::new(CauseKind::Order, "the order of a set or a directory listing, which changes from run to run")
    }

    /// The items, for a use that does not depend on their order.
    pub fn members(&self) -> &[Value] {
        &self.items
    }

    pub fn push(&mut self, item: Value) {
        self.contents |= item.contents();
        self.extent = self.extent.with(&item);
        self.derived.0.take();
        self.items.push(item);
    }

    /// Rearranges or removes items. To add one, use [`Self::push`].
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        let result = change(&mut self.items);
        self.derived.0.take();
        if !self.contents.is_empty() {
            let items = std::mem::take(&mut self.items);
            *self = self.with_items(items);
        } else if self.extent.is_heavy() {
            self.extent = self.items.iter().fold(Extent::default(), Extent::with);
        }
        result
    }

    /// Python's `in`. A certain match wins over an unknown one.
    pub fn contains(&self, wanted: &Value) -> Outcome<bool> {
        let plain = !self.contents.intersects(Contents::UNKNOWN | Contents::UNDEFINED);
        if plain
            && matches!(wanted, Value::Str(_))
            && let Some(derived) = self.derived()
        {
            let texts = || self.items.iter().filter(|item| matches!(item, Value::Str(_))).cloned();
            return Ok(derived.texts.get_or_init(|| texts().collect()).contains(wanted));
        }
        let mut verdict = Ok(false);
        for item in &self.items {
            match item.equals(wanted) {
                Ok(false) => {}
                Err(fault @ Fault::Unknown(_)) => verdict = Err(fault),
                // An earlier, unknown item may have ended the search.
                Err(_) if verdict.is_err() => break,
                decided => return decided,
            }
        }
        verdict
    }
}

pub type Map = IndexMap<Value, Value, FxBuildHasher>;

/// The keys that a dict which is known only in part is certain to lack.
#[derive(Clone, Copy, Debug, Default)]
pub enum Absent {
    #[default]
    Nothing,
    Keys(&'static [&'static str]),
    Where(fn(&str) -> bool),
}

impl Absent {
    /// Two copies of one function may count as different, which only costs some reuse.
    pub(super) fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Nothing, Self::Nothing) => true,
            (Self::Keys(one), Self::Keys(other)) => one == other,
            (Self::Where(one), Self::Where(other)) => std::ptr::fn_addr_eq(one, other),
            _ => false,
        }
    }

    fn contains(self, key: &str) -> bool {
        match self {
            Self::Nothing => false,
            Self::Keys(keys) => keys.contains(&key),
            Self::Where(is_absent) => is_absent(key),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Dict {
    entries: Map,
    /// Set when there may be further keys.
    more: Option<Arc<Unknown>>,
    /// Keys that are not among the further ones.
    absent: Absent,
    contents: Contents,
    pub(super) extent: Extent,
}

/// Looks up a string key without making a [`Value`] of it.
struct StrKey<'a>(&'a str);

impl Hash for StrKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Equivalent<Value> for StrKey<'_> {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self.0)
    }
}

impl Dict {
    pub fn new(entries: Map) -> Self {
        let contents =
            entries.iter().fold(Contents::empty(), |all, (key, item)| all | key.contents() | item.contents());
        let extent = entries.iter().fold(Extent::default(), |all, (key, item)| all.with(key).with(item));
        Self { entries, more: None, absent: Absent::Nothing, contents, extent }
    }

    /// A dict that may have further keys, for the reason that `more` gives.
    pub fn with_more(mut self, more: Option<Arc<Unknown>>) -> Self {
        if let Some(more) = more {
            self.contents |= Contents::UNKNOWN;
            (self.more, self.absent) = (Some(more.or_undefined()), Absent::Nothing);
        }
        self
    }

    /// Rules out some keys of a dict that is known only in part.
    pub fn without(self, absent: Absent) -> Self {
        Self { absent, ..self }
    }

    pub fn absent(&self) -> Absent {
        self.absent
    }

    pub fn more(&self) -> Option<&Arc<Unknown>> {
        self.more.as_ref()
    }

    pub fn contents(&self) -> Contents {
        self.contents
    }

    /// All entries, which is unknown for a dict that is known only in part, or that may lack a key.
    pub fn entries(&self) -> Outcome<&Map> {
        let open = self.contents.contains(Contents::UNKNOWN).then(|| {
            let optional = |value| Value::as_unknown(value).filter(|unknown| unknown.may_be_absent());
            self.more.as_ref().or_else(|| self.entries.values().find_map(optional))
        });
        match open.flatten() {
            Some(unknown) => Err(Fault::unknown(unknown.cause.clone())),
            None => Ok(&self.entries),
        }
    }

    /// The entries that are known to playsim. There may be [`Self::more`].
    pub fn known(&self) -> &Map {
        &self.entries
    }

    /// A known entry. `None` does not rule out [`Self::more`].
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries.get(&StrKey(key))
    }

    /// The entry for `key`, or an unknown that may be undefined if there may be one.
    pub fn lookup(&self, key: &Value) -> Option<Value> {
        let is_absent = || key.as_str().is_some_and(|key| self.absent.contains(key));
        self.entries.get(key).cloned().or_else(|| self.more.clone().filter(|_| !is_absent()).map(Value::Unknown))
    }

    pub fn remove(&mut self, key: &Value) -> Option<Value> {
        let removed = self.entries.shift_remove(key)?;
        self.extent = self.extent.without(key).without(&removed);
        if !removed.contents().is_empty() {
            *self = Self::new(std::mem::take(&mut self.entries)).with_more(self.more.take()).without(self.absent);
        }
        Some(removed)
    }

    pub fn insert(&mut self, key: impl Into<Value>, value: Value) {
        let key = key.into();
        self.contents |= key.contents() | value.contents();
        let (with_key, same_key) = (self.extent.with(&key).with(&value), self.extent.with(&value));
        let replaced = self.entries.insert(key, value);
        self.extent = replaced.as_ref().map_or(with_key, |old| same_key.without(old));
        if replaced.is_some_and(|old| !old.contents().is_empty()) {
            *self = Self::new(std::mem::take(&mut self.entries)).with_more(self.more.take()).without(self.absent);
        }
    }
}

impl<K: Into<Value>> FromIterator<(K, Value)> for Dict {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        Self::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contents_follow_each_change() {
        let mut dict = Dict::from_iter([("a", Value::from("a").secret()), ("b", Value::undefined("no b"))]);
        assert_eq!(dict.contents(), Contents::SECRET | Contents::UNDEFINED);
        dict.insert("a", Value::None);
        dict.remove(&"b".into());
        assert_eq!(dict.contents(), Contents::empty());
    }

    #[test]
    fn what_is_derived_from_a_long_list_does_not_outlast_a_change() {
        let mut list = List::new(ListKind::List, (0..100).map(|number| format!("h{number}").into()).collect());
        assert!(!list.contains(&"new".into()).unwrap());
        let mut copy = list.clone();
        copy.push("new".into());
        list.edit(|items| items[0] = "new".into());
        assert!(copy.contains(&"new".into()).unwrap() && list.contains(&"new".into()).unwrap());
    }

    #[test]
    fn a_dict_that_is_known_in_part_denies_only_the_keys_that_are_ruled_out() {
        let more = Unknown::new(Cause::new(CauseKind::Clock, "the time"));
        let dict = Dict::default().with_more(Some(more)).without(Absent::Keys(&["skipped"]));
        assert!(dict.lookup(&"rc".into()).unwrap().may_be_undefined().is_some());
        assert!(dict.lookup(&"skipped".into()).is_none() && dict.entries().is_err());
    }
}
