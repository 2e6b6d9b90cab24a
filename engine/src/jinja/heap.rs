//! Changes in place, such as `list.append(x)`, on values that are immutable.
//!
//! A container's address is its identity. A change is recorded under that address, and every name for the same
//! container sees it, as in Python.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conversion::reshaped;
use crate::limits;
use crate::value::{Cause, Outcome, Shape, Types, Value};

/// The part of the heap that a branch can undo. It is cheap to copy.
#[derive(Clone, Default)]
pub struct Changes {
    /// By address: the container as first seen, which keeps the address taken, and its contents now.
    changed: Arc<FxHashMap<usize, (Value, Value)>>,
    /// Set once any container may have changed in any way.
    pub lost: Option<Arc<Cause>>,
}

impl Changes {
    /// Whether there has been no change since `other`, which is `None` from before the first.
    pub fn is_same(&self, other: Option<&Self>) -> bool {
        match other {
            Some(other) => Arc::ptr_eq(&self.changed, &other.changed) && self.lost == other.lost,
            None => self.changed.is_empty() && self.lost.is_none(),
        }
    }

    pub fn containers(&self) -> impl Iterator<Item = &Value> {
        self.changed.values().map(|(container, _)| container)
    }

    pub fn of(&self, container: &Value) -> Option<&Value> {
        self.changed.get(&address(container)?).map(|(_, now)| now)
    }

    pub fn set(&mut self, container: &Value, contents: Value) {
        Arc::make_mut(&mut self.changed).extend(address(container).map(|at| (at, (container.clone(), contents))));
    }
}

#[derive(Default)]
pub struct Heap {
    pub changes: Changes,
    /// By the address of a snapshot: the snapshot, and the container that it was made of.
    snapshots: FxHashMap<usize, (Value, Value)>,
    /// The containers that an unknown may be or hold. It has a copy of them, which a change would make wrong.
    frozen: FxHashMap<usize, (Value, Arc<Cause>)>,
    /// The containers made under an unknown condition, numbered in order.
    young: FxHashMap<usize, (Value, usize)>,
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
        match &self.changes.lost {
            Some(cause) if address(value).is_some() => Value::of_type(cause, value.shape().types),
            Some(_) if value.shape().may_be(Types::SEQUENCE | Types::DICT) => {
                value.as_unknown().map_or_else(|| value.clone(), |it| reshaped(it, Shape::of_type(value.shape().types)))
            }
            _ => self.changes.of(value).unwrap_or(value).clone(),
        }
    }

    /// The contents now, at every depth.
    pub fn snapshot(&mut self, value: &Value) -> Outcome {
        if self.changes.is_same(None) { Ok(value.clone()) } else { self.snapshot_at(value, 0) }
    }

    fn snapshot_at(&mut self, value: &Value, depth: usize) -> Outcome {
        if address(value).is_none() {
            return Ok(if value.as_unknown().is_some() { self.current(value) } else { value.clone() });
        }
        // A list that holds itself would never end.
        limits::NESTING.check(depth)?;
        let (original, now) = (self.identity(value).clone(), self.current(value));
        crate::budget::spend(50 + 20 * now.length().unwrap_or(0))?;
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
        change(
            &mut Arc::make_mut(&mut self.changes.changed).entry(at).or_insert_with(|| (original.clone(), original)).1,
        )
    }

    /// A snapshot for an unknown to hold. From now on, a change to any container in it cannot be followed.
    pub fn freeze(&mut self, value: &Value, cause: &Arc<Cause>) -> Outcome {
        let snapshot = self.snapshot(value)?;
        let mut pending = vec![value.clone(), snapshot.clone()];
        while let Some(next) = pending.pop() {
            let next = self.identity(&next).clone();
            if address(&next).is_some_and(|at| self.frozen.insert(at, (next.clone(), cause.clone())).is_some()) {
                continue;
            }
            let may_hold_one =
                |it: &&Value| it.as_unknown().is_some_and(|unknown| !unknown.is_bare()) || address(it).is_some();
            match self.changes.of(&next).unwrap_or(&next) {
                Value::List(list) => pending.extend(list.members().iter().filter(may_hold_one).cloned()),
                Value::Dict(dict) => pending.extend(dict.known().values().filter(may_hold_one).cloned()),
                Value::Unknown(unknown) => {
                    let slots = unknown.shape.slots.iter().flat_map(|slots| slots.as_slice());
                    let items = unknown.candidates.iter().chain(slots.filter_map(|slot| slot.value()));
                    pending.extend(items.filter(may_hold_one).cloned());
                }
                _ => {}
            }
        }
        Ok(snapshot)
    }

    pub fn why_frozen(&self, container: &Value) -> Option<Arc<Cause>> {
        let frozen = address(self.identity(container)).and_then(|at| self.frozen.get(&at));
        frozen.map(|(_, cause)| cause).or(self.changes.lost.as_ref()).cloned()
    }

    pub fn note_young(&mut self, container: &Value) {
        let number = self.next_number();
        if let Some(at) = address(container) {
            self.young.entry(at).or_insert_with(|| (container.clone(), number));
        }
    }

    pub fn next_number(&self) -> usize {
        self.young.len()
    }

    pub fn is_made_since(&self, container: &Value, number: usize) -> bool {
        address(container).and_then(|at| self.young.get(&at)).is_some_and(|(_, own)| *own >= number)
    }
}
