//! The one equality that reuse rests on, and numbers that stand for its classes.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use elsa::FrozenVec;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::source::Location;
use crate::value::{HostId, Value};

/// A value with more parts than this is compared by its address.
const MOST_COMPARED_PARTS: usize = 64;
const INDEX_BITS: u32 = 24;

/// Differs from every earlier one, so it tells whether something has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    pub fn new() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

/// Two answers to one input have the same class only if nothing could tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(u64);

impl Class {
    /// Of an input that cannot be read here.
    pub const UNAVAILABLE: Self = Self(u64::MAX);
}

impl From<Revision> for Class {
    fn from(revision: Revision) -> Self {
        Self(revision.0 << INDEX_BITS)
    }
}

impl From<HostId> for Class {
    fn from(host: HostId) -> Self {
        Self(host.0.into())
    }
}

impl From<Location> for Class {
    fn from(location: Location) -> Self {
        Self((location.file.index() as u64) << 40 | u64::from(location.line) << 12 | u64::from(location.column % 4096))
    }
}

fn large_address(value: &Value) -> Option<usize> {
    value.address().filter(|_| value.parts() > MOST_COMPARED_PARTS)
}

/// Whether one can stand for the other. It takes bounded time, so equal copies of a large value count as different.
pub fn is_same_value(one: &Value, other: &Value) -> bool {
    large_address(one).map_or_else(|| one.identical(other), |address| other.address() == Some(address))
}

/// The distinct answers that one input has had. `None` is the answer that there is no such variable.
pub struct Classes {
    generation: Revision,
    values: FrozenVec<Box<Option<Value>>>,
    by_hash: RefCell<FxHashMap<u64, u32>>,
    latest: Cell<u32>,
    parts: Cell<usize>,
}

impl Default for Classes {
    fn default() -> Self {
        let (values, by_hash, latest, parts) = Default::default();
        Self { generation: Revision::new(), values, by_hash, latest, parts }
    }
}

impl Classes {
    /// The position of the answer, which is added if it is new.
    pub fn index_of(&self, answer: Option<&Value>) -> u32 {
        let is_at = |index: u32| match (self.values.get(index as usize), answer) {
            (Some(Some(known)), Some(answer)) => is_same_value(known, answer),
            (known, answer) => known.is_some_and(Option::is_none) && answer.is_none(),
        };
        if is_at(self.latest.get()) {
            return self.latest.get();
        }
        let new = self.values.len() as u32;
        if new > 0 {
            let hash = answer.and_then(large_address).map_or_else(|| FxBuildHasher.hash_one(answer), |at| at as u64);
            let mut by_hash = self.by_hash.borrow_mut();
            // Values that only hash alike, such as 1 and true, take the next free number.
            let probes = (0..4).map(|next| *by_hash.entry(hash.wrapping_add(next)).or_insert(new));
            if let Some(known) = [0].into_iter().chain(probes).take_while(|at| *at != new).find(|at| is_at(*at)) {
                self.latest.set(known);
                return known;
            }
        }
        self.parts.set(self.parts.get() + 1 + answer.map_or(0, Value::parts));
        self.values.push(Box::new(answer.cloned()));
        self.latest.set(new);
        new
    }

    #[inline]
    pub fn class(&self, index: u32) -> Class {
        Class(Class::from(self.generation).0 | u64::from(index))
    }

    #[inline]
    pub fn value(&self, index: u32) -> Option<&Value> {
        self.values[index as usize].as_ref()
    }

    /// How much it keeps alive.
    pub fn parts(&self) -> usize {
        self.parts.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_python_takes_for_equal_have_different_classes() {
        let (classes, answers) = (Classes::default(), [None, Some(1_i64.into()), Some(true.into()), Some(1.0.into())]);
        for _ in 0..2 {
            assert_eq!(answers.each_ref().map(|answer| classes.index_of(answer.as_ref())), [0, 1, 2, 3]);
        }
        assert_ne!(classes.class(0), Classes::default().class(0));
    }

    #[test]
    fn small_values_are_compared_by_content_and_large_ones_by_address() {
        let list = |length: i64| (0..length).map(Value::Int).collect::<Value>();
        assert!(is_same_value(&list(3), &list(3)));
        let large = list(1000);
        assert!(is_same_value(&large, &large.clone()) && !is_same_value(&large, &list(1000)));
    }
}
