//! Comparing the values of two outcomes. What is unknown on either side is neither equal nor different.

use std::collections::BTreeMap;

use ecow::EcoString;

use super::data::{Data, Dict};
use super::members::{Member, Pairs};
use super::recording::{Print, Recording};
use super::text_diff::{LineDiff, Masking, Text};
use super::values::{Field, Item, ItemVerdict, Items, Values};
use crate::kv::RAW_PARAMS;

#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// Such as `args.mode` or `items[2].content`.
    pub path: String,
    /// What names the loop item that it is about.
    pub item: Option<EcoString>,
    /// `None` where that side has no such key or member.
    pub base: Option<Data>,
    pub head: Option<Data>,
    /// A unified diff, for a file or another text of several lines.
    pub diff: Option<String>,
    /// Whether the two have the same members, in another order.
    pub is_reordered: bool,
}

impl Detail {
    /// Without the loop item's position.
    pub fn path_in_item(&self) -> &str {
        let rest = self.path.strip_prefix("items[").and_then(|rest| rest.split_once(']'));
        rest.map_or(&self.path, |(_, rest)| rest.trim_start_matches('.'))
    }

    pub fn keyword(&self) -> Option<&str> {
        self.path_in_item().strip_prefix("keywords.")
    }
}

/// What holds for all values of a comparison.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub sides: [&'a Recording; 2],
    /// Otherwise it is only asked whether there is a difference, which is far quicker for a long text or list.
    pub describes: bool,
}

pub(super) struct Differences<'a> {
    context: Context<'a>,
    item: Option<EcoString>,
    pub details: Vec<Detail>,
    pub is_partial: bool,
}

const MASKED: Data = Data::Secret(None);

fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn is_file(path: &str) -> bool {
    path.split_once("content").is_some_and(|(before, _)| before.is_empty() || before.ends_with("]."))
        || path.ends_with("content")
}

impl<'a> Differences<'a> {
    fn new(context: Context<'a>) -> Self {
        Self { context, item: None, details: Vec::new(), is_partial: false }
    }

    pub fn between(base: &Values, head: &Values, context: Context<'a>) -> Self {
        let mut found = Self::new(context);
        found.of_values("", base, head);
        found
    }

    /// What a task does that only the head runs.
    pub fn of_new(head: &Values, context: Context<'a>) -> Vec<Detail> {
        let mut found = Self::new(context);
        found.add_new("", head);
        for (at, item) in head.listed().iter().enumerate().filter(|(_, item)| item.verdict != ItemVerdict::Skip) {
            found.of_one_sided(&format!("items[{at}]"), None, Some(item), false);
        }
        found.details
    }

    fn add_new(&mut self, path: &str, head: &Values) {
        for field in [Field::Args, Field::DelegateTo, Field::Content] {
            let is_empty = |data: &&Data| matches!(data, Data::Dict(dict) if dict.entries.is_empty());
            if let Some(data) = head.get(field).filter(|data| !is_empty(data)) {
                self.add(&below(path, field.name()), None, Some(data));
            }
        }
    }

    fn masking(&self) -> Masking<'a> {
        Masking { is_public: None, has_vaults: self.context.sides[1].has_vaults }
    }

    /// Whether the head may have put into a vault, or under a secret's name, what the base spells out.
    fn may_hide(&self, head: &Data) -> bool {
        head.has_secret() || (self.context.sides[1].has_vaults && head.is_partial())
    }

    fn add(&mut self, path: &str, base: Option<&Data>, head: Option<&Data>) {
        let base = if head.is_some_and(|head| self.may_hide(head)) { base.map(|_| &MASKED) } else { base };
        if let (None, Some(Data::Dict(folder))) =
            (base, head.filter(|_| path.ends_with("content") && self.context.describes))
        {
            return folder.entries.iter().for_each(|(name, data)| self.add(&below(path, name), None, Some(data)));
        }
        let whole = || Some(LineDiff::between(&Text::empty(), &Text::of(head?)?, self.masking()).text);
        let diff = (base.is_none() && is_file(path) && self.context.describes)
            .then(whole)
            .flatten()
            .filter(|diff| !diff.is_empty());
        let (path, item) = (path.to_owned(), self.item.clone());
        self.details.push(Detail { path, item, base: base.cloned(), head: head.cloned(), diff, is_reordered: false });
    }

    fn of_values(&mut self, path: &str, base: &Values, head: &Values) {
        let unknown_loops = [base, head].map(|values| matches!(values.items.as_deref(), Some(Items::Unknown)));
        self.is_partial |= unknown_loops.contains(&true);
        // The values of a loop over an unknown stand for those of all its items.
        let is_comparable = unknown_loops[0] == unknown_loops[1];
        for field in Field::ALL {
            let (path, sides) = (below(path, field.name()), [base, head].map(|values| values.get(field)));
            match (field, sides) {
                // Without a keyword there is no dict, and the items of a loop may each have their own.
                (Field::Keywords, [Some(_), None] | [None, Some(_)]) if !self.has_own_keywords(base, head) => {}
                (Field::Keywords, [one, other]) => {
                    let none = Data::dict([], None);
                    self.of_data(&path, one.or(Some(&none)), other.or(Some(&none)));
                }
                _ if is_comparable => self.of_data(&path, sides[0], sides[1]),
                _ => {}
            }
        }
        if is_comparable {
            let is_ordered =
                |values: &Values| !matches!(values.items.as_deref(), Some(Items::Listed { is_ordered: false, .. }));
            self.of_items(&below(path, "items"), [base, head], is_ordered(base) && is_ordered(head));
        }
    }

    /// Whether the side without keywords has none in its items either, and has got far enough to have any.
    fn has_own_keywords(&mut self, base: &Values, head: &Values) -> bool {
        let bare = if base.get(Field::Keywords).is_none() { base } else { head };
        let is_own = bare.listed().iter().all(|item| item.values.get(Field::Keywords).is_none())
            && (bare.get(Field::Args).is_some()
                || bare.listed().iter().any(|item| item.values.get(Field::Args).is_some()));
        self.is_partial |= !is_own;
        is_own
    }

    fn of_items(&mut self, path: &str, sides: [&Values; 2], is_ordered: bool) {
        let [base, head] = sides.map(Values::listed);
        let pairs = Pairs::of(base, head, is_ordered);
        for (one, other, is_replaced) in pairs.differing(|item| self.may_hide(&item.to_data())) {
            let path = format!("{path}[{}]", other.or(one).unwrap_or_default());
            let (one, other) = (one.map(|at| &base[at]), other.map(|at| &head[at]));
            self.item = other.or(one).and_then(|item| item.label.clone());
            match one.zip(other) {
                Some((one, other)) => self.of_item(&path, one, other, sides),
                None => self.of_one_sided(&path, one, other, is_replaced),
            }
        }
        self.item = None;
        self.is_partial |=
            base.iter().chain(head).any(|item| item.verdict == ItemVerdict::Maybe || item.values.is_partial());
        if pairs.moved().any(|item| item.verdict != ItemVerdict::Skip) {
            let labels = |items: &[Item]| {
                let running = items.iter().filter(|item| item.verdict != ItemVerdict::Skip);
                Some(Data::List(running.map(|item| item.label.clone().map_or(Data::Null, Data::Text)).collect()))
            };
            self.details.push(Detail {
                path: path.to_owned(),
                base: labels(base),
                head: labels(head),
                is_reordered: true,
                ..Detail::default()
            });
        }
    }

    fn of_item(&mut self, path: &str, base: &Item, head: &Item, [of_base, of_head]: [&Values; 2]) {
        let has_values = |item: &Item| matches!(item.verdict, ItemVerdict::Run | ItemVerdict::Maybe);
        if base.verdict != head.verdict {
            self.add(&below(path, "status"), Some(&base.verdict.to_data()), Some(&head.verdict.to_data()));
        }
        match (has_values(base), has_values(head)) {
            (true, true) => {
                // One side may share among its items what differs between those of the other.
                let whole = |item: &Item, task: &Values| {
                    let shared = task.get(Field::Keywords).filter(|_| item.values.get(Field::Keywords).is_none());
                    let is_apart = [of_base, of_head].iter().any(|values| values.get(Field::Keywords).is_none());
                    let own = Field::ALL.into_iter().filter_map(|field| Some((field, item.values.get(field)?.clone())));
                    Values::new(
                        own.chain(shared.filter(|_| is_apart).map(|data| (Field::Keywords, data.clone()))),
                        None,
                    )
                };
                self.of_values(path, &whole(base, of_base), &whole(head, of_head));
            }
            (false, true) => self.add_new(path, &head.values),
            _ => {}
        }
    }

    /// `is_replaced`: a secret may have taken the place of the base's item.
    fn of_one_sided(&mut self, path: &str, base: Option<&Item>, head: Option<&Item>, is_replaced: bool) {
        let Some(item) = head.or(base) else { return };
        let [one, other] = self.context.sides.map(|side| &side.ansible_version);
        if item.verdict == ItemVerdict::Skip && one == other {
            return;
        }
        self.item = item.label.clone().filter(|_| !is_replaced);
        let mut values = Values::new(
            Field::ALL.into_iter().filter_map(|field| Some((field, item.values.get(field)?.clone()))),
            None,
        );
        let content = values.take(Field::Content);
        values.take(Field::Keywords);
        let data = if is_replaced { MASKED } else { Item { values, label: self.item.clone(), ..*item }.to_data() };
        self.add(path, base.map(|_| &data), head.map(|_| &data));
        if let Some(content) = content.filter(|_| base.is_none() && self.context.describes) {
            self.add(&below(path, Field::Content.name()), None, Some(&content));
        }
        self.item = None;
    }

    fn of_data(&mut self, path: &str, base: Option<&Data>, head: Option<&Data>) {
        let (Some(one), Some(other)) = (base, head) else {
            return match base.or(head) {
                None => {}
                // Its key may be absent on this side too.
                Some(only) if only.is_open() && Text::of(only).is_none() => self.is_partial = true,
                Some(_) => self.add(path, base, head),
            };
        };
        match (one, other) {
            _ if one == other => self.is_partial |= one.is_partial(),
            (Data::Secret(None), _) | (_, Data::Secret(None)) => self.is_partial = true,
            (Data::Secret(_), _) | (_, Data::Secret(_)) => self.of_secrets(path, one, other),
            _ if let Some((base, head)) = Text::of(one).zip(Text::of(other)) => {
                self.of_texts(path, [one, other], &base, &head)
            }
            (Data::Unknown(_), _) | (_, Data::Unknown(_)) => self.is_partial = true,
            (Data::Dict(base), Data::Dict(head)) => self.of_dicts(path, base, head),
            _ if let Some((base, head)) = one.members().zip(other.members()) => {
                self.of_lists(path, [one, other], base, head)
            }
            _ => self.add(path, base, head),
        }
    }

    fn of_texts(&mut self, path: &str, [one, other]: [&Data; 2], base: &Text, head: &Text) {
        self.is_partial |= base.gaps() + head.gaps() > 0;
        let is_long = is_file(path) || base.has_lines() || head.has_lines();
        let needs_lines = base.gaps() != head.gaps() || (is_long && self.context.describes);
        let diff = (needs_lines && !base.is_same(head)).then(|| LineDiff::between(base, head, self.masking()));
        if base.is_same(head) || diff.as_ref().is_some_and(|diff| diff.text.is_empty()) {
            return;
        }
        let base = if diff.as_ref().is_some_and(|diff| diff.hides_base) { MASKED } else { one.clone() };
        let (path, item, diff) = (path.to_owned(), self.item.clone(), diff.filter(|_| is_long).map(|diff| diff.text));
        self.details.push(Detail {
            path,
            item,
            base: Some(base),
            head: Some(other.clone()),
            diff,
            is_reordered: false,
        });
    }

    /// Where one side is a secret, so is the other: it may be the same value before it was encrypted.
    fn of_secrets(&mut self, path: &str, base: &Data, head: &Data) {
        let [base, head] = [base, head].map(|data| if let Data::Secret(Some(inner)) = data { &**inner } else { data });
        let mut inner = Self::new(Context { describes: false, ..self.context });
        inner.of_data(path, Some(base), Some(head));
        self.is_partial |= inner.is_partial;
        if inner.details.is_empty() {
            return;
        }
        let sides = self.context.sides;
        let is_public = |line: &str| sides.iter().any(|side| side.literal_lines.contains(&Print::of(line)));
        let masking = Masking { is_public: Some(&is_public), ..self.masking() };
        let texts = Text::of(base).zip(Text::of(head)).filter(|_| self.context.describes && path.ends_with("content"));
        let diff =
            texts.map(|(base, head)| LineDiff::between(&base, &head, masking)).filter(|diff| diff.shows_a_change);
        let (path, item, diff) = (path.to_owned(), self.item.clone(), diff.map(|diff| diff.text));
        self.details.push(Detail { path, item, base: Some(MASKED), head: Some(MASKED), diff, is_reordered: false });
    }

    fn of_lists(&mut self, path: &str, [one, other]: [&Data; 2], base: &[Data], head: &[Data]) {
        let is_ordered = matches!((one, other), (Data::List(_), Data::List(_)));
        let is_partial = one.is_partial() || other.is_partial();
        self.is_partial |= is_partial;
        if !self.context.describes && base.len() != head.len() {
            return self.add(path, Some(one), Some(other));
        }
        let pairs = Pairs::of(base, head, is_ordered);
        for (old, new, is_replaced) in pairs.differing(|member| self.may_hide(member)) {
            let path = format!("{path}[{}]", new.or(old).unwrap_or_default());
            match (old.map(|at| &base[at]), new.map(|at| &head[at])) {
                (Some(old), Some(new)) => self.of_data(&path, Some(old), Some(new)),
                (old, new) => self.add(&path, old.map(|old| if is_replaced { &MASKED } else { old }), new),
            }
        }
        if pairs.moved().next().is_some() {
            self.add(path, Some(one), Some(other));
            self.details.last_mut().into_iter().for_each(|detail| detail.is_reordered = true);
        }
    }

    fn of_dicts(&mut self, path: &str, base: &Dict, head: &Dict) {
        self.is_partial |= base.more.is_some() || head.more.is_some();
        // Some releases make free text of `cmd`.
        let has_text = [base, head].iter().any(|dict| dict.entries.iter().any(|(key, _)| key == RAW_PARAMS));
        let spelt = |key: &'_ EcoString| {
            if key == "cmd" && has_text && path.ends_with("args") { RAW_PARAMS.into() } else { key.clone() }
        };
        let [ours, theirs] =
            [base, head].map(|dict| BTreeMap::from_iter(dict.entries.iter().map(|(key, value)| (spelt(key), value))));
        let gains_secret = theirs.iter().any(|(key, value)| !ours.contains_key(key) && self.may_hide(value));
        for key in ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key))) {
            let (one, other) =
                (ours.get(key).copied().or(base.more.as_ref()), theirs.get(key).copied().or(head.more.as_ref()));
            match (one, other) {
                // A plain address is among the task's variables.
                (None, _) | (_, None) if key == "address" && path.ends_with("keywords") => {}
                (Some(old), None) if gains_secret && !old.is_open() => self.add(&below(path, key), Some(&MASKED), None),
                _ => self.of_data(&below(path, key), one, other),
            }
        }
    }
}

impl Member for Data {
    fn name(&self) -> Option<Data> {
        ["name", "key", "id"].into_iter().find_map(|key| self.get(key)).cloned()
    }

    fn sort_key(&self) -> Data {
        self.canonical()
    }
}

impl Member for Item {
    fn name(&self) -> Option<Data> {
        self.label.clone().map(Data::Text)
    }

    fn sort_key(&self) -> Data {
        self.to_data().canonical()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differences(base: &Data, head: &Data) -> (Vec<Detail>, bool) {
        let recording = Recording { has_vaults: true, ..Recording::default() };
        let mut found = Differences::new(Context { sides: [&recording; 2], describes: true });
        found.of_data("", Some(base), Some(head));
        (found.details, found.is_partial)
    }

    fn data(text: &str) -> Data {
        Data::from_json(text, &Default::default()).unwrap()
    }

    fn paths(base: &str, head: &str) -> (Vec<String>, bool) {
        let (details, is_partial) = differences(&data(base), &data(head));
        (details.into_iter().map(|detail| detail.path).collect(), is_partial)
    }

    #[test]
    fn only_what_both_sides_know_is_compared() {
        assert_eq!(paths(r#"{"a": 1, "b": {"$unknown": "x"}}"#, r#"{"b": 2, "a": 1.0}"#), (vec!["a".into()], true));
        let old = r#"{"$any_order": [[{"$unknown": "x"}, 1], [{"$unknown": "x"}, 2]]}"#;
        let new = r#"{"$any_order": [[{"$unknown": "x", "parts": ["b"]}, 1], [{"$unknown": "x", "parts": ["a"]}, 2]]}"#;
        assert_eq!(paths(old, new), (vec![], true));
        let in_part = r#"{"a": {"$unknown": "x", "parts": ["b", null]}}"#;
        assert_eq!(paths(r#"{"a": {"$unknown": "x"}}"#, in_part), (vec![], true));
        assert_eq!(paths(r#"{"a": {"$unknown": "x", "parts": ["c", null]}}"#, in_part), (vec!["a".into()], true));
        assert_eq!(paths(r#"{"a": 1}"#, r#"{"$more": {"$unknown": "x"}, "b": 1}"#), (vec!["b".into()], true));
        assert_eq!(paths(r#"{"a": {"$any_order": [2, 1]}}"#, r#"{"a": [1, 2]}"#), (vec![], false));
        assert_eq!(paths(r#"{"a": {"$secret": true}}"#, r#"{"a": 2}"#), (vec![], true));
    }

    #[test]
    fn a_list_differs_in_the_members_that_it_gains_loses_or_changes() {
        let base = r#"[{"name": "a", "uid": 1}, {"name": "b"}, {"name": "c"}]"#;
        let head = r#"[{"name": "new"}, {"name": "a", "uid": 2}, {"name": "c"}]"#;
        assert_eq!(paths(base, head).0, ["[0]", "[1].uid", "[1]"]);
        assert!(matches!(&differences(&data("[1, 2, 3]"), &data("[3, 1, 2]")).0[..], [only] if only.is_reordered));
    }

    #[test]
    fn an_argument_is_never_taken_for_the_verdict_of_an_item() {
        assert_eq!(
            paths(r#"{"status": "maybe", "a": 1}"#, r#"{"status": "maybe", "a": 2}"#),
            (vec!["a".into()], false)
        );
    }

    #[test]
    fn secrets_that_are_kept_are_compared_as_wholes() {
        let secret = |text| Data::Secret(Some(data(text).into()));
        assert!(differences(&secret(r#"{"a": 1, "b": 2}"#), &secret(r#"{"b": 2, "a": 1}"#)).0.is_empty());
        assert!(differences(&data(r#""same""#), &secret(r#""same""#)).0.is_empty());
        let (details, is_partial) = differences(&data(r#"{"a": 1}"#), &secret(r#"{"a": 2}"#));
        assert!(matches!(&details[..], [only] if only.base == Some(MASKED)) && !is_partial);
    }

    #[test]
    fn what_a_vault_may_have_replaced_is_masked() {
        for head in [r#"[{"$unknown": "vault"}]"#, r#"{"token": {"$unknown": "vault", "parts": ["a", null]}}"#] {
            for base in [r#"["old", "older"]"#, r#"{"key": "old"}"#] {
                assert!(!format!("{:?}", differences(&data(base), &data(head))).contains("old"), "{base} {head}");
            }
        }
    }
}
