//! Changes in place, such as `list.append(x)`, on values that are immutable.
//!
//! A container's address is its identity. A change is recorded under that address, and every name for the same
//! container sees it, as in Python.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::limits;
use crate::value::{Outcome, Value};

#[derive(Default)]
pub struct Heap {
    /// By address: the container as first seen, which keeps the address taken, and its contents now.
    changed: FxHashMap<usize, (Value, Value)>,
    /// By the address of a snapshot: the snapshot, and the container that it was made of.
    snapshots: FxHashMap<usize, (Value, Value)>,
}

fn address(value: &Value) -> Option<usize> {
    match value {
        Value::List(list) => Some(Arc::as_ptr(list) as usize),
        Value::Dict(dict) => Some(Arc::as_ptr(dict) as usize),
        _ => None,
    }
}

/// A copy that shares no container with the original.
pub fn deep_copy(value: &Value) -> Value {
    value.map_children(deep_copy)
}

impl Heap {
    /// A filter may hand back part of the snapshot that it was given, which stands for the original.
    fn identity<'v>(&'v self, value: &'v Value) -> &'v Value {
        address(value).and_then(|at| self.snapshots.get(&at)).map_or(value, |(_, original)| original)
    }

    /// The container's contents now. Its members may have changed too.
    pub fn current(&self, value: &Value) -> Value {
        let value = self.identity(value);
        address(value).and_then(|at| self.changed.get(&at)).map_or(value, |(_, now)| now).clone()
    }

    /// The contents now, at every depth.
    pub fn snapshot(&mut self, value: &Value) -> Outcome {
        if self.changed.is_empty() { Ok(value.clone()) } else { self.snapshot_at(value, 0) }
    }

    fn snapshot_at(&mut self, value: &Value, depth: usize) -> Outcome {
        if address(value).is_none() {
            return Ok(value.clone());
        }
        // A list that holds itself would never end.
        limits::NESTING.check(depth)?;
        let (original, now) = (self.identity(value).clone(), self.current(value));
        let mut any_changed = false;
        let rebuilt = now.try_map_children(|child| {
            let snapshot = self.snapshot_at(child, depth + 1)?;
            any_changed |= address(&snapshot) != address(child);
            Outcome::Ok(snapshot)
        })?;
        if !any_changed && address(&now) == address(&original) {
            return Ok(original);
        }
        if let Some(at) = address(&rebuilt).filter(|_| depth > 0) {
            self.snapshots.insert(at, (rebuilt.clone(), original));
        }
        Ok(rebuilt)
    }

    pub fn change(&mut self, container: &Value, change: impl FnOnce(&mut Value) -> Outcome) -> Outcome {
        let original = self.identity(container).clone();
        let Some(at) = address(&original) else { return change(&mut original.clone()) };
        change(&mut self.changed.entry(at).or_insert_with(|| (original.clone(), original)).1)
    }
}
