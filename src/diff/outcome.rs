//! Comparing the values of two outcomes. What is unknown on either side is neither equal nor different.

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, Serialize)]
pub struct Detail {
    /// Such as `args.mode` or `items[2].content`.
    pub path: String,
    /// `None` where that side has no such key.
    pub base: Option<Value>,
    pub head: Option<Value>,
}

#[derive(Default)]
pub(super) struct Differences {
    pub details: Vec<Detail>,
    pub is_partial: bool,
}

fn tag<'a>(value: &'a Value, tag: &str) -> Option<&'a Value> {
    value.as_object().filter(|object| object.len() == 1)?.get(tag)
}

fn members(value: &Value) -> Option<&Vec<Value>> {
    tag(value, "$any_order").unwrap_or(value).as_array()
}

fn is_open(value: &Value) -> bool {
    value.get("$unknown").is_some()
        || tag(value, "$secret").is_some_and(Value::is_boolean)
        || value.get("status").is_some_and(|status| status == "maybe")
}

/// With the hash of each secret taken out.
fn masked(value: &Value) -> Value {
    match value {
        _ if tag(value, "$secret").is_some() => serde_json::json!({"$secret": true}),
        Value::Array(items) => items.iter().map(masked).collect(),
        Value::Object(object) => object.iter().map(|(key, value)| (key.clone(), masked(value))).collect(),
        other => other.clone(),
    }
}

/// Plans that were saved before unknowns had parts have to sort alike.
fn without_parts(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_parts).collect(),
        Value::Object(object) => {
            let kept = object.iter().filter(|(key, _)| *key != "parts" || !object.contains_key("$unknown"));
            kept.map(|(key, value)| (key.clone(), without_parts(value))).collect()
        }
        other => other.clone(),
    }
}

impl Differences {
    pub fn between(base: &str, head: &str) -> Self {
        let parsed = |text| serde_json::from_str(text).unwrap_or_else(|_| serde_json::json!({"$unknown": "damaged"}));
        let mut found = Self::default();
        found.compare("", Some(&parsed(base)), Some(&parsed(head)));
        found
    }

    fn compare(&mut self, path: &str, base: Option<&Value>, head: Option<&Value>) {
        let is_tagged =
            |value: &Value| ["$secret", "$undefined", "$any_order"].iter().any(|name| tag(value, name).is_some());
        match (base, head) {
            _ if base.into_iter().chain(head).any(is_open) => self.is_partial = true,
            (Some(one @ Value::Object(base)), Some(other @ Value::Object(head)))
                if !is_tagged(one) && !is_tagged(other) =>
            {
                self.is_partial |= base.contains_key("$more") || head.contains_key("$more");
                for key in
                    base.keys().chain(head.keys().filter(|key| !base.contains_key(*key))).filter(|key| *key != "$more")
                {
                    let [one, other] = [base, head].map(|side| side.get(key).or(side.get("$more")));
                    self.compare(format!("{path}.{key}").trim_start_matches('.'), one, other);
                }
            }
            (Some(one), Some(other))
                if members(one).is_some_and(|base| members(other).is_some_and(|head| base.len() == head.len())) =>
            {
                let [mut base, mut head] = [one, other].map(|side| members(side).cloned().unwrap_or_default());
                if is_tagged(one) || is_tagged(other) {
                    [&mut base, &mut head]
                        .into_iter()
                        .for_each(|side| side.sort_by_cached_key(|member| without_parts(member).to_string()));
                }
                base.iter()
                    .zip(&head)
                    .enumerate()
                    .for_each(|(at, (one, other))| self.compare(&format!("{path}[{at}]"), Some(one), Some(other)));
            }
            _ if base == head => {}
            _ => self.details.push(Detail { path: path.to_owned(), base: base.map(masked), head: head.map(masked) }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(base: &str, head: &str) -> (Vec<String>, bool) {
        let found = Differences::between(base, head);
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
        assert_eq!(paths(r#"{"a": {"$secret": "1"}}"#, r#"{"a": {"$secret": "2"}}"#), (vec!["a".into()], false));
        assert_eq!(paths(r#"{"a": {"$secret": true}}"#, r#"{"a": {"$secret": "2"}}"#), (vec![], true));
    }
}
