//! One name's value on every host, kept from task to task. Hosts with the same value are in the same class, so
//! telling whether two hosts would read the same is comparing two numbers.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use ecow::EcoString;
use elsa::FrozenVec;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::level::Level;
use crate::value::{HostId, Name, Value};

/// A column that this many tasks in a row have not read is dropped.
const KEPT_FOR_TASKS: u32 = 64;
/// A value with more parts than this is compared by its address.
const MOST_COMPARED_PARTS: usize = 64;
const MOST_BLOCK_BITS: u32 = 8;

/// Differs from every earlier one, so it tells whether something has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Revision(u64);

impl Revision {
    pub fn new() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

/// A variable, or one member of `ansible_facts`.
pub(super) type Key = (Name, Option<EcoString>);

/// All that a column's values depend on besides the host.
#[derive(Default)]
pub struct Basis {
    pub(super) revisions: [Revision; 4],
    /// The definitions that all hosts of the task share.
    pub(super) shared: Vec<(Level, Value)>,
}

impl Basis {
    pub fn is_same(&self, other: &Self) -> bool {
        let is_same =
            |(one, other): (&(Level, Value), &(Level, Value))| one.0 == other.0 && is_same_value(&one.1, &other.1);
        self.revisions == other.revisions
            && self.shared.len() == other.shared.len()
            && self.shared.iter().zip(&other.shared).all(is_same)
    }
}

fn large_address(value: &Value) -> Option<usize> {
    value.address().filter(|_| value.parts() > MOST_COMPARED_PARTS)
}

fn is_same_value(one: &Value, other: &Value) -> bool {
    large_address(one).map_or_else(|| one.identical(other), |address| other.address() == Some(address))
}

pub(super) struct Column {
    pub key: Key,
    basis: Basis,
    /// By the host's slot: its class plus one, or zero until it is read.
    classes: Vec<Cell<u32>>,
    values: FrozenVec<Box<Option<Value>>>,
    by_hash: RefCell<FxHashMap<u64, u32>>,
    last_read: u32,
}

impl Column {
    #[inline]
    pub fn class(&self, slot: usize, resolve: impl FnOnce() -> Option<Value>) -> u32 {
        self.classes[slot].get().checked_sub(1).unwrap_or_else(|| self.fill(slot, resolve))
    }

    #[inline(never)]
    fn fill(&self, slot: usize, resolve: impl FnOnce() -> Option<Value>) -> u32 {
        let class = self.classify(resolve());
        self.classes[slot].set(class + 1);
        class
    }

    fn classify(&self, value: Option<Value>) -> u32 {
        let hash = value
            .as_ref()
            .and_then(large_address)
            .map_or_else(|| FxBuildHasher.hash_one(&value), |address| address as u64);
        let mut by_hash = self.by_hash.borrow_mut();
        // Values that only hash alike, such as 1 and true, take the next free number.
        for hash in (0..4).map(|next| hash.wrapping_add(next)) {
            let Some(&class) = by_hash.get(&hash) else {
                by_hash.insert(hash, self.values.len() as u32);
                break;
            };
            if self
                .value(class)
                .zip(value.as_ref())
                .map_or(self.value(class).is_some() == value.is_some(), |(one, other)| is_same_value(one, other))
            {
                return class;
            }
        }
        self.values.push(Box::new(value));
        self.values.len() as u32 - 1
    }

    #[inline]
    pub fn value(&self, class: u32) -> Option<&Value> {
        self.values[class as usize].as_ref()
    }
}

/// How hosts are dealt out to threads: in blocks, and always to the same one, so that each keeps columns of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    count: u32,
    block_bits: u32,
}

impl Lanes {
    pub fn new(count: usize, hosts: usize) -> Self {
        Self {
            count: count.max(1) as u32,
            block_bits: (hosts / (8 * count.max(1))).max(1).ilog2().min(MOST_BLOCK_BITS),
        }
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    pub fn lane_of(self, host: HostId) -> usize {
        ((host.0 >> self.block_bits) % self.count) as usize
    }

    pub fn is_same_block(self, one: HostId, other: HostId) -> bool {
        one.0 >> self.block_bits == other.0 >> self.block_bits
    }

    /// The host's position among those of its lane.
    pub(super) fn slot_of(self, host: HostId) -> usize {
        ((((host.0 >> self.block_bits) / self.count) << self.block_bits) | (host.0 & ((1 << self.block_bits) - 1)))
            as usize
    }
}

/// The columns of one lane.
pub struct Columns {
    pub(super) lanes: Lanes,
    kept: FxHashMap<Key, Column>,
    pub(super) remembered: super::remembered::Remembered,
    tasks: u32,
}

impl Columns {
    pub fn new(lanes: Lanes) -> Self {
        Self { lanes, kept: FxHashMap::default(), remembered: Default::default(), tasks: 0 }
    }

    pub(super) fn take(&mut self, key: Key, basis: Basis, hosts: usize) -> Column {
        self.kept.remove(&key).filter(|column| column.basis.is_same(&basis)).unwrap_or_else(|| {
            let slots = self.lanes.slot_of(HostId(hosts as u32)) + (1 << self.lanes.block_bits);
            Column {
                key,
                basis,
                classes: vec![Cell::new(0); slots],
                values: FrozenVec::new(),
                by_hash: RefCell::default(),
                last_read: 0,
            }
        })
    }

    /// Takes back the columns that a task has read.
    pub(super) fn put_back(&mut self, read: impl IntoIterator<Item = Column>) {
        self.tasks += 1;
        self.kept
            .extend(read.into_iter().map(|column| (column.key.clone(), Column { last_read: self.tasks, ..column })));
        if self.tasks.is_multiple_of(KEPT_FOR_TASKS / 4) {
            self.kept.retain(|_, column| self.tasks - column.last_read < KEPT_FOR_TASKS);
        }
    }
}
