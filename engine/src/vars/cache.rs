//! Per-task cache of where each name is defined, and the reads of the current host that go through it.

use std::borrow::Cow;
use std::cell::{Cell, LazyCell, OnceCell, RefCell};

use ecow::EcoString;
use elsa::FrozenMap;
use rustc_hash::FxBuildHasher;

use super::columns::{Basis, Column, ColumnKey, Columns};
use super::resolution::Resolution;
use super::scope::HostScope;
use crate::jinja::{LoggingScope, Owner};
use crate::name;
use crate::reuse::{Class, Classes, Input, ReadLog, Revision};
use crate::value::{HostId, Name, NameSet, Value};

/// It belongs to one [`super::Stage`] and one thread.
#[derive(Default)]
pub struct ResolutionCache {
    pub log: ReadLog,
    /// Of the conditions that cannot fail, and of those that can.
    verdicts: LazyCell<[Classes; 2]>,
    variables: FrozenMap<Name, Box<Variable>, FxBuildHasher>,
    /// By the variable and the key.
    members: FrozenMap<(Name, Name), Box<Column>, FxBuildHasher>,
    /// The keys of both maps.
    keys: RefCell<Vec<ColumnKey>>,
    /// Without it, each read is resolved anew.
    pool: Option<RefCell<Columns>>,
    /// How many hosts a column has room for.
    slots: usize,
    task: OnceCell<Revision>,
    is_quiet: Cell<bool>,
}

struct Variable {
    resolution: Resolution,
    column: OnceCell<Box<Column>>,
    /// Whether it has been read only [quietly](ResolutionCache::quietly).
    is_quiet: Cell<bool>,
}

/// A value, or its index in a column.
enum Reading<'a> {
    Kept(&'a Column, u32),
    Resolved(Option<Cow<'a, Value>>),
}

impl<'a> Reading<'a> {
    #[inline]
    fn into_value(self) -> Option<Cow<'a, Value>> {
        match self {
            Self::Kept(column, index) => column.classes.value(index).map(Cow::Borrowed),
            Self::Resolved(value) => value,
        }
    }
}

impl ResolutionCache {
    /// Reads go through `columns`, which get room for `hosts` hosts. That is not worth it if few of them meet the task.
    pub fn over(columns: Columns, hosts: Option<usize>) -> Self {
        let slots = hosts.map_or(0, |hosts| columns.lanes.slots(hosts));
        Self { pool: Some(RefCell::new(columns)), slots, ..Self::default() }
    }

    pub fn into_columns(self) -> Option<Columns> {
        let mut pool = self.pool?.into_inner();
        let variables = self.variables.into_map().into_iter();
        let variables = variables.filter_map(|(name, known)| Some(((name, None), known.column.into_inner()?)));
        let members = self.members.into_map().into_iter().map(|((name, key), column)| ((name, Some(key)), column));
        pool.put_back(variables.chain(members));
        Some(pool)
    }

    /// The variables that were read.
    pub fn names(&self) -> NameSet {
        let counts = |name: &Name| self.variables.get(name).is_some_and(|variable| !variable.is_quiet.get());
        self.keys.borrow().iter().filter(|(_, member)| member.is_none()).map(|(name, _)| *name).filter(counts).collect()
    }

    /// What `read` reads does not count among [`Self::names`], which must not depend on what a sink asks for.
    #[inline]
    pub fn quietly<T>(&self, read: impl FnOnce() -> T) -> T {
        let was_quiet = self.is_quiet.replace(true);
        let value = read();
        self.is_quiet.set(was_quiet);
        value
    }

    /// The keys of `ansible_facts` that were read.
    pub fn facts(&self) -> Vec<EcoString> {
        let keys = self.keys.borrow();
        let of_facts = keys.iter().filter(|(name, _)| *name == name!("ansible_facts"));
        of_facts.filter_map(|(_, key)| Some(key.as_ref()?.as_str().into())).collect()
    }

    pub fn class_of_verdict(&self, verdict: &Value, may_fail: bool) -> Class {
        let classes = &self.verdicts[usize::from(may_fail)];
        classes.class(classes.index_of(Some(verdict)))
    }

    pub(super) fn slot_of(&self, host: HostId) -> usize {
        self.pool.as_ref().map_or(0, |pool| pool.borrow().lanes.slot_of(host))
    }

    #[cold]
    fn open(&self, key: ColumnKey, basis: impl FnOnce() -> Option<Basis>) -> Box<Column> {
        self.pool.as_ref().map_or_else(Box::default, |pool| pool.borrow_mut().take(key, basis(), self.slots))
    }
}

impl<'a> HostScope<'a> {
    #[inline]
    fn cached(&self, name: Name) -> &'a Variable {
        let variable = self.cache.variables.get(&name).unwrap_or_else(|| {
            self.cache.keys.borrow_mut().push((name, None));
            let (resolution, is_quiet) = (Resolution::of(name, self.stage), Cell::new(true));
            self.cache.variables.insert(name, Box::new(Variable { resolution, column: OnceCell::new(), is_quiet }))
        });
        variable.is_quiet.set(variable.is_quiet.get() & self.cache.is_quiet.get());
        variable
    }

    #[inline]
    pub(super) fn resolution(&self, name: Name) -> &'a Resolution {
        &self.cached(name).resolution
    }

    #[inline]
    fn column(&self, name: Name, variable: &'a Variable) -> &'a Column {
        variable.column.get_or_init(|| self.cache.open((name, None), || variable.resolution.basis(name, self.stage)))
    }

    #[inline]
    fn member_column(&self, name: Name, key: Name) -> &'a Column {
        self.cache.members.get(&(name, key)).unwrap_or_else(|| {
            self.cache.keys.borrow_mut().push((name, Some(key)));
            let basis = || (name != name!("groups")).then(|| self.facts_basis());
            self.cache.members.insert((name, key), self.cache.open((name, Some(key)), basis))
        })
    }

    /// The one place that uses the host without noting [`Input::Host`]: the input that was noted stands for its answer.
    #[inline]
    fn stored(
        &self,
        column: impl FnOnce() -> &'a Column,
        is_alike: impl Fn(HostId, HostId) -> bool,
        resolve: impl FnOnce(Self) -> Option<Cow<'a, Value>>,
    ) -> Reading<'a> {
        let resolve = || self.cache.log.unrecorded(|| resolve(self.before_the_task()));
        let Some((host, slot)) = self.placed_host.filter(|_| self.cache.pool.is_some()) else {
            return Reading::Resolved(resolve());
        };
        let column = column();
        Reading::Kept(column, column.index((host, slot), |other| is_alike(host, other), resolve))
    }

    #[inline]
    fn reading(&self, name: Name) -> Reading<'a> {
        self.cache.log.note(Input::Variable(name));
        let variable = self.cached(name);
        let resolution = &variable.resolution;
        if self.has_running_state()
            && let Some(value) = self.running_value(name, resolution)
        {
            return Reading::Resolved(value);
        }
        let stored = self.stored(
            || self.column(name, variable),
            |one, other| resolution.is_alike(name, self.stage, one, other),
            |bare| bare.resolve(Owner::Task, name, resolution),
        );
        if self.connection.is_none() || !resolution.may_come_from_connection() {
            return stored;
        }
        let stored = stored.into_value().filter(|value| value.as_unknown().is_none());
        Reading::Resolved(stored.or_else(|| self.resolve(Owner::Task, name, resolution)))
    }

    #[inline]
    fn member_reading(&self, name: Name, key: Name) -> Reading<'a> {
        self.cache.log.note(Input::Member(name, key));
        let store = self.stage.store;
        let resolve = |bare: Self| match name == name!("groups") {
            true => store.group_members(key.as_str()),
            false => store.facts[bare.host()?.index()].member(key.as_str(), Owner::Task),
        };
        self.stored(|| self.member_column(name, key), |one, other| store.has_same_facts(one, other), resolve)
    }

    /// A variable's value as it is written.
    #[inline]
    pub(super) fn read(&self, owner: Owner, name: Name) -> Option<Cow<'a, Value>> {
        match owner {
            Owner::Task => self.reading(name).into_value(),
            Owner::Host(_) => self.resolve(owner, name, self.resolution(name)),
        }
    }

    /// Whether one member of the variable can be read alone, which it can unless something overrides the variable.
    fn has_plain_members(&self, owner: Owner, name: Name) -> bool {
        !self.resolution(name).is_overridden()
            && !self.locals.iter().any(|(local, _)| *local == name)
            && self.races(owner, name).is_none()
            && !self.is_running_fact(owner, name)
            && self.stage.without.is_empty()
    }

    /// `ansible_facts[key]` or `groups[key]`, if it can be read alone.
    pub(super) fn read_member(&self, owner: Owner, name: Name, key: &str) -> Option<Option<Cow<'a, Value>>> {
        let (store, is_groups) = (self.stage.store, name == name!("groups"));
        if !self.has_plain_members(owner, name) || !(is_groups || self.placed_host.is_some() || owner != Owner::Task) {
            return None;
        }
        Some(match owner {
            Owner::Task if is_groups => {
                if self.cache.log.is_recording() {
                    self.cache.log.note(Input::Member(name, Name::new(key)));
                }
                store.group_members(key)
            }
            Owner::Task => {
                self.member_column(name, Name::new(key));
                self.member_reading(name, Name::new(key)).into_value()
            }
            Owner::Host(_) => {
                let host = self.host_of(owner)?;
                if is_groups {
                    return Some(store.group_members(key));
                }
                self.member_column(name, Name::new(key));
                store.facts[host.index()].member(key, owner)
            }
        })
    }

    /// Whether an input can tell the hosts of the task apart before the task starts.
    pub fn differs_by_host(&self, input: Input) -> bool {
        match input {
            Input::Variable(name) => self.resolution(name).differs_by_host,
            Input::Member(name, _) => name != name!("groups"),
            other => other != Input::Task,
        }
    }

    /// Whether the task can change an input while it runs.
    pub fn is_volatile(&self, input: Input) -> bool {
        match input {
            Input::Variable(name) | Input::Member(name, _) => self.resolution(name).is_volatile(),
            other => other == Input::Unrepeatable,
        }
    }

    /// Whether an input is likely to have another value for each host.
    pub fn identifies_host(&self, input: Input) -> bool {
        matches!(input, Input::Variable(name) if self.resolution(name).is_written_for_hosts())
    }
}

impl LoggingScope for HostScope<'_> {
    fn log(&self) -> &ReadLog {
        &self.cache.log
    }

    #[inline]
    fn class_of(&self, input: Input) -> Class {
        let (reading, name, key) = match input {
            Input::Variable(name) => (self.reading(name), name, None),
            Input::Member(name, key) if self.has_plain_members(Owner::Task, name) => {
                (self.member_reading(name, key), name, Some(key))
            }
            Input::Host => return self.host().map_or(Class::UNAVAILABLE, Class::from),
            Input::Task => {
                self.cache.log.note(input);
                return (*self.cache.task.get_or_init(Revision::new)).into();
            }
            _ => return Class::UNAVAILABLE,
        };
        match (reading, key) {
            (Reading::Kept(column, index), _) => column.classes.class(index),
            (Reading::Resolved(value), None) => self.classify(name, value.as_deref()),
            (Reading::Resolved(value), Some(key)) => {
                let classes = &self.member_column(name, key).classes;
                classes.class(classes.index_of(value.as_deref()))
            }
        }
    }

    fn classify(&self, name: Name, value: Option<&Value>) -> Class {
        let classes = &self.column(name, self.cached(name)).classes;
        classes.class(classes.index_of(value))
    }

    fn is_fixed(&self, input: Input) -> bool {
        !self.differs_by_host(input) && !self.is_volatile(input)
    }

    #[inline]
    fn has_running_state(&self) -> bool {
        !self.locals.is_empty() || !self.wild_locals.is_empty() || self.running.is_some()
    }
}
