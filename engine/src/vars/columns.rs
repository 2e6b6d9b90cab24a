//! One variable's value on every host, kept from task to task, so that reading it again is looking up a number.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::lanes::Lanes;
use super::level::Level;
use crate::reuse::{Classes, Revision, is_same_value};
use crate::value::{HostId, Name, Value};

/// A column that this many tasks in a row have not read is dropped.
const KEPT_FOR_TASKS: u32 = 64;
/// Values that no host may have any more are kept up to this many parts, since their classes keep results usable.
const MOST_STALE_PARTS: usize = 2048;

/// After this many hosts in a row that are like no other, only one in this many is compared.
const PATIENCE: u32 = 8;

/// A variable, or one member of `ansible_facts` or `groups`.
pub(super) type ColumnKey = (Name, Option<Name>);

/// All that a column's values depend on besides the host.
#[derive(Default)]
pub struct Basis {
    pub(super) revisions: [Revision; 6],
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

#[derive(Default)]
pub(super) struct Column {
    pub classes: Classes,
    /// `None` if all hosts have the same value.
    basis: Option<Basis>,
    /// By the host's slot: the position of its value plus one, or zero until it is read.
    by_slot: Vec<Cell<u32>>,
    /// The last hosts that were resolved, with the positions of their values.
    recent: Cell<[Option<(HostId, u32)>; 4]>,
    unlike_in_a_row: Cell<u32>,
    /// How many parts of `classes` are values that hosts have now.
    live_parts: Cell<usize>,
    last_read: u32,
}

impl Column {
    /// The position of the host's value in `classes`. `is_alike` tells whether another host must have the same value.
    #[inline]
    pub fn index<'v>(
        &self,
        (host, slot): (HostId, usize),
        is_alike: impl Fn(HostId) -> bool,
        resolve: impl FnOnce() -> Option<std::borrow::Cow<'v, Value>>,
    ) -> u32 {
        match self.by_slot.get(slot).and_then(|known| known.get().checked_sub(1)) {
            Some(index) => index,
            None if self.basis.is_none()
                && let Some((_, index)) = self.recent.get()[0] =>
            {
                index
            }
            None => self.fill((host, slot), is_alike, resolve),
        }
    }

    #[inline(never)]
    fn fill<'v>(
        &self,
        (host, slot): (HostId, usize),
        is_alike: impl Fn(HostId) -> bool,
        resolve: impl FnOnce() -> Option<std::borrow::Cow<'v, Value>>,
    ) -> u32 {
        let is_worth_asking =
            self.unlike_in_a_row.get() < PATIENCE || self.unlike_in_a_row.get().is_multiple_of(PATIENCE);
        let mut recent = self.recent.get().into_iter().flatten();
        let known = recent.find(|(other, _)| *other == host || (is_worth_asking && is_alike(*other)));
        self.unlike_in_a_row.set(if known.is_some() { 0 } else { self.unlike_in_a_row.get() + 1 });
        let index = known.map_or_else(
            || {
                let (value, before) = (resolve(), self.classes.parts());
                let index = self.classes.index_of(value.as_deref());
                self.live_parts.set(self.live_parts.get() + self.classes.parts() - before);
                let mut recent = self.recent.get();
                recent.rotate_right(1);
                recent[0] = Some((host, index));
                self.recent.set(recent);
                index
            },
            |(_, index)| index,
        );
        self.by_slot.get(slot).inspect(|known| known.set(index + 1));
        index
    }

    fn forget_hosts(&mut self) {
        self.by_slot.clear();
        (self.recent, self.unlike_in_a_row, self.live_parts) = Default::default();
    }
}

/// The columns of one lane.
pub struct Columns {
    pub(super) lanes: Lanes,
    kept: FxHashMap<ColumnKey, Box<Column>>,
    tasks: u32,
}

impl Columns {
    pub fn new(lanes: Lanes) -> Self {
        Self { lanes, kept: FxHashMap::default(), tasks: 0 }
    }

    /// With room for `slots` hosts, if they can differ.
    pub(super) fn take(&mut self, key: ColumnKey, basis: Option<Basis>, slots: usize) -> Box<Column> {
        let mut column = self.kept.remove(&key).unwrap_or_default();
        if !column.basis.as_ref().zip(basis.as_ref()).is_some_and(|(old, new)| old.is_same(new)) {
            column.forget_hosts();
        }
        if column.classes.parts() > column.live_parts.get() + MOST_STALE_PARTS {
            column.forget_hosts();
            column.classes = Classes::default();
        }
        if basis.is_some() && column.by_slot.len() < slots {
            column.by_slot.resize(slots, Cell::new(0));
        }
        column.basis = basis;
        column
    }

    /// Takes back the columns that a task has read.
    pub(super) fn put_back(&mut self, read: impl IntoIterator<Item = (ColumnKey, Box<Column>)>) {
        self.tasks += 1;
        for (key, mut column) in read {
            column.last_read = self.tasks;
            self.kept.insert(key, column);
        }
        if self.tasks.is_multiple_of(KEPT_FOR_TASKS / 4) {
            self.kept.retain(|_, column| self.tasks - column.last_read < KEPT_FOR_TASKS);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;

    #[test]
    fn a_new_basis_forgets_the_hosts_and_keeps_the_classes() {
        let (mut columns, key) = (Columns::new(Lanes::new(1, 2)), (Name::new("port"), None));
        let mut class_after = |revision: Revision, number: i64| {
            let column = columns.take(key, Some(Basis { revisions: [revision; 6], shared: Vec::new() }), 2);
            let class =
                column.classes.class(column.index((HostId(0), 0), |_| false, || Some(Cow::Owned(number.into()))));
            columns.put_back([(key, column)]);
            class
        };
        let revision = Revision::new();
        let first = class_after(revision, 80);
        assert_eq!(class_after(revision, 81), first);
        assert_ne!(class_after(Revision::new(), 81), first);
        assert_eq!(class_after(Revision::new(), 80), first);
    }
}
