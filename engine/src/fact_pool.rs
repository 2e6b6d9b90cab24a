//! Hosts are mostly alike, so their saved and cached facts share every part that is the same.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ecow::EcoString;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::value::{Dict, ListKind, Mark, Text, Value};

#[derive(Default)]
pub struct FactPool {
    /// By hash, so that threads seldom wait for each other.
    shards: [Mutex<Shard>; 32],
}

#[derive(Default)]
struct Shard {
    texts: FxHashSet<EcoString>,
    /// By hash, and by how many equal ones come before it in its host's facts. Those of one host stay distinct
    /// objects, as they are in Python.
    containers: FxHashMap<(u64, u32), Value>,
    /// The addresses of the containers that several hosts have.
    shared: FxHashSet<usize>,
}

/// A list's items, or a dict's keys and values in turn.
fn members(container: &Value) -> impl Iterator<Item = &Value> {
    let entries = container.as_dict().into_iter().flat_map(Dict::known).flat_map(|(key, value)| [key, value]);
    container.as_list().into_iter().flat_map(|list| list.members()).chain(entries)
}

/// It does not look into the members, whose addresses stand for them once they are in the pool.
fn hash_of(container: &Value) -> u64 {
    let mut hasher = FxHasher::default();
    container.as_dict().is_some().hash(&mut hasher);
    for member in members(container) {
        match member.address() {
            Some(address) => address.hash(&mut hasher),
            None => member.hash(&mut hasher),
        }
    }
    hasher.finish()
}

fn are_same(one: &Value, other: &Value) -> bool {
    let is_same = |(one, other): (&Value, &Value)| match one.address() {
        Some(address) => other.address() == Some(address),
        None => one.identical(other),
    };
    one.type_name() == other.type_name()
        && members(one).count() == members(other).count()
        && members(one).zip(members(other)).all(is_same)
}

impl FactPool {
    /// One host's facts, made of the parts that other hosts have too.
    pub fn add(&self, facts: &Value) -> Value {
        self.part(facts, &mut FxHashMap::default())
    }

    /// Whether a container stands for equal ones of several hosts, which Python would tell apart.
    pub fn is_shared(&self, container: &Value) -> bool {
        let Some(address) = container.address() else { return false };
        self.shard(hash_of(container)).lock().shared.contains(&address)
    }

    fn shard(&self, hash: u64) -> &Mutex<Shard> {
        &self.shards[(hash >> 32) as usize % self.shards.len()]
    }

    fn text(&self, text: &Text) -> Text {
        let mut hasher = FxHasher::default();
        text.as_str().hash(&mut hasher);
        let texts = &mut self.shard(hasher.finish()).lock().texts;
        let known = texts.get(text.as_str()).cloned();
        let known = known.unwrap_or_else(|| {
            texts.insert(text.shared().clone());
            text.shared().clone()
        });
        Text::new(known, text.mark())
    }

    fn part(&self, value: &Value, seen: &mut FxHashMap<u64, u32>) -> Value {
        let rebuilt: Value = match value {
            Value::Str(text) if text.len() > EcoString::INLINE_LIMIT => return self.text(text).into(),
            Value::Dict(dict) => {
                Value::dict(dict.known().iter().map(|(key, item)| (self.part(key, seen), self.part(item, seen))))
            }
            Value::List(list) if list.kind() == ListKind::List => value.map_children(|item| self.part(item, seen)),
            other => return other.clone(),
        };
        let hash = hash_of(&rebuilt);
        let earlier = *seen.entry(hash).and_modify(|count| *count += 1).or_default();
        let Shard { containers, shared, .. } = &mut *self.shard(hash).lock();
        match containers.get(&(hash, earlier)) {
            Some(known) if are_same(known, &rebuilt) => {
                shared.extend(known.address());
                return known.clone();
            }
            Some(_) => {}
            None => drop(containers.insert((hash, earlier), rebuilt.clone())),
        }
        rebuilt
    }
}

/// With every text unsafe. Facts that were read that way keep what they share.
pub fn as_unsafe(facts: &Arc<Dict>) -> Arc<Dict> {
    fn has_safe_text(value: &Value) -> bool {
        match value {
            Value::Str(text) => text.mark() != Mark::Unsafe,
            Value::Dict(dict) => dict.known().values().any(has_safe_text),
            Value::List(list) => list.members().iter().any(has_safe_text),
            other => matches!(other, Value::Template(_) | Value::Secret(_)),
        }
    }
    match facts.known().values().any(has_safe_text).then(|| Value::Dict(facts.clone()).marked_unsafe()) {
        Some(Value::Dict(marked)) => marked,
        _ => facts.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::from_json;

    #[test]
    fn hosts_share_equal_parts_and_one_host_does_not() {
        let pool = FactPool::default();
        let texts = [r#"{"a": [1], "b": [1], "c": {"x": 1}}"#, r#"{"d": [1], "c": {"x": true}}"#];
        let [one, other] = texts.map(|text| pool.add(&from_json(text).unwrap()));
        let address = |facts: &Value, key| facts.get(key).unwrap().address();
        assert_eq!(address(&one, "a"), address(&other, "d"));
        assert_ne!(address(&one, "a"), address(&one, "b"));
        assert_eq!(["a", "b", "c"].map(|key| pool.is_shared(one.get(key).unwrap())), [true, false, false]);
        assert_eq!(other.repr().unwrap(), "{'d': [1], 'c': {'x': True}}");
    }
}
