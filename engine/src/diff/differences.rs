//! Comparing the values of two outcomes. What is unknown on either side is neither equal nor different.

use std::collections::BTreeMap;

use super::data::{Data, Dict};
use super::values::{Field, Item, ItemVerdict, Items, Values};

#[derive(Clone, Debug)]
pub struct Detail {
    /// Such as `args.mode` or `items[2].content`.
    pub path: String,
    /// `None` where that side has no such key.
    pub base: Option<Data>,
    pub head: Option<Data>,
}

#[derive(Default)]
pub(super) struct Differences {
    pub details: Vec<Detail>,
    pub is_partial: bool,
}

fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

/// The members of two lists of one length, side by side. With a `sort_key`, their order does not count.
fn paired<T>(sides: [&[T]; 2], sort_key: Option<fn(&T) -> Data>) -> impl Iterator<Item = (usize, (&T, &T))> {
    let [base, head] = sides.map(|side| {
        let mut members = Vec::from_iter(side);
        sort_key.into_iter().for_each(|key| members.sort_by_cached_key(|member| key(member).canonical()));
        members
    });
    base.into_iter().zip(head).enumerate()
}

impl Differences {
    pub fn between(base: &Values, head: &Values) -> Self {
        let mut found = Self::default();
        found.of_values("", base, head);
        found
    }

    fn of_values(&mut self, path: &str, base: &Values, head: &Values) {
        for field in Field::ALL {
            self.of_data(&below(path, field.name()), base.get(field), head.get(field));
        }
        let path = below(path, "items");
        match (base.items.as_deref(), head.items.as_deref()) {
            (
                Some(Items::Listed { items: base, is_ordered: one }),
                Some(Items::Listed { items: head, is_ordered: other }),
            ) if base.len() == head.len() => {
                for (at, (base, head)) in paired([base, head], (!(*one && *other)).then_some(Item::to_data)) {
                    self.of_items(&format!("{path}[{at}]"), base, head);
                }
            }
            (base, head) => self.of_data(&path, base.map(Items::to_data).as_ref(), head.map(Items::to_data).as_ref()),
        }
    }

    fn of_items(&mut self, path: &str, base: &Item, head: &Item) {
        if [base.verdict, head.verdict].contains(&ItemVerdict::Maybe) {
            self.is_partial = true;
        } else {
            self.of_values(path, &base.values, &head.values);
            self.of_data(&below(path, "status"), Some(&base.verdict.to_data()), Some(&head.verdict.to_data()));
        }
    }

    fn of_data(&mut self, path: &str, base: Option<&Data>, head: Option<&Data>) {
        let lists = base.and_then(Data::members).zip(head.and_then(Data::members));
        match (base, head, lists) {
            _ if base.into_iter().chain(head).any(Data::is_open) => self.is_partial = true,
            _ if base == head => self.is_partial |= base.is_some_and(Data::is_partial),
            (Some(Data::Dict(base)), Some(Data::Dict(head)), _) => self.of_dicts(path, base, head),
            (_, _, Some((one, other))) if one.len() == other.len() => {
                let is_ordered = matches!((base, head), (Some(Data::List(_)), Some(Data::List(_))));
                for (at, (base, head)) in paired([one, other], (!is_ordered).then_some(Data::clone)) {
                    self.of_data(&format!("{path}[{at}]"), Some(base), Some(head));
                }
            }
            (Some(one @ Data::Secret(_)), Some(other), _) if one.canonical() == other.canonical() => {}
            _ => self.details.push(Detail { path: path.to_owned(), base: base.cloned(), head: head.cloned() }),
        }
    }

    fn of_dicts(&mut self, path: &str, base: &Dict, head: &Dict) {
        self.is_partial |= base.more.is_some() || head.more.is_some();
        let [ours, theirs] =
            [base, head].map(|dict| BTreeMap::from_iter(dict.entries.iter().map(|(key, value)| (key, value))));
        for key in ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key))) {
            let (one, other) = (ours.get(key).copied(), theirs.get(key).copied());
            self.of_data(&below(path, key), one.or(base.more.as_ref()), other.or(head.more.as_ref()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(base: &str, head: &str) -> (Vec<String>, bool) {
        let mut found = Differences::default();
        let [base, head] = [base, head].map(|text| Data::from_json(text, &Default::default()).unwrap());
        found.of_data("", Some(&base), Some(&head));
        (found.details.into_iter().map(|detail| detail.path).collect(), found.is_partial)
    }

    #[test]
    fn only_what_both_sides_know_is_compared() {
        assert_eq!(paths(r#"{"a": 1, "b": {"$unknown": "x"}}"#, r#"{"b": 2, "a": 1.0}"#), (vec!["a".into()], true));
        let old = r#"{"$any_order": [[{"$unknown": "x"}, 1], [{"$unknown": "x"}, 2]]}"#;
        let new = r#"{"$any_order": [[{"$unknown": "x", "parts": ["b"]}, 1], [{"$unknown": "x", "parts": ["a"]}, 2]]}"#;
        assert_eq!(paths(old, new), (vec![], true));
        let in_part = r#"{"a": {"$unknown": "x", "parts": ["b", null]}}"#;
        assert_eq!(paths(r#"{"a": {"$unknown": "x"}}"#, in_part), (vec![], true));
        assert_eq!(paths(r#"{"a": 1}"#, r#"{"$more": {"$unknown": "x"}, "b": 1}"#), (vec!["b".into()], true));
        assert_eq!(paths(r#"{"a": {"$any_order": [2, 1]}}"#, r#"{"a": [1, 2]}"#), (vec![], false));
        assert_eq!(paths(r#"{"a": {"$secret": true}}"#, r#"{"a": 2}"#), (vec![], true));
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
        let secret = |text| Data::Secret(Some(Data::from_json(text, &Default::default()).unwrap().into()));
        let mut found = Differences::default();
        found.of_data("same", Some(&secret(r#"{"a": 1, "b": 2}"#)), Some(&secret(r#"{"b": 2, "a": 1}"#)));
        found.of_data("other", Some(&secret(r#"{"a": 1}"#)), Some(&secret(r#"{"a": 2}"#)));
        assert!(matches!(&found.details[..], [only] if only.path == "other") && !found.is_partial);
        assert_eq!(serde_json::to_string(&found.details[0].base).unwrap(), r#"{"$secret":true}"#);
    }
}
