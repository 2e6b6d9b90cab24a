//! What one thread has found out about the names that one task reads.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use ecow::EcoString;
use elsa::{FrozenMap, FrozenVec};
use rustc_hash::FxBuildHasher;

use super::columns::{Basis, Column, Columns, Key};
use super::remembered::Remembered;
use super::resolve::Resolution;
use super::scope::HostScope;
use super::stage::Stage;
use crate::jinja::Owner;
use crate::value::{HostId, Name, Value};

/// A column among those that the task has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnId(u32);

/// It belongs to one [`super::Stage`] and one thread.
#[derive(Default)]
pub struct ResolutionCache {
    pub(super) by_name: FrozenMap<Name, Box<Resolution>, FxBuildHasher>,
    pub(super) names: RefCell<Vec<Name>>,
    /// The keys of `ansible_facts` that were read, each with its column.
    facts: RefCell<Vec<(EcoString, Option<ColumnId>)>>,
    reuse: Option<Box<Reuse>>,
}

struct Reuse {
    pool: RefCell<Columns>,
    columns: FrozenVec<Box<Column>>,
    remembered: Remembered,
    /// That of the current host.
    slot: Cell<usize>,
    /// The columns that the current host has read.
    reads: RefCell<Vec<ColumnId>>,
    /// Whether it has used something about itself that no column holds.
    is_bound: Cell<bool>,
    /// Whether any host has used something about the task, such as its search path, or about itself.
    is_particular: Cell<bool>,
}

impl ResolutionCache {
    /// Reads go through `columns`, for the host that [`Self::enter`] names.
    pub fn reusing(mut columns: Columns) -> Self {
        let remembered = std::mem::take(&mut columns.remembered);
        let (pool, columns) = (RefCell::new(columns), FrozenVec::new());
        let (slot, reads, is_bound, is_particular) = Default::default();
        let reuse = Reuse { pool, columns, remembered, slot, reads, is_bound, is_particular };
        Self { reuse: Some(Box::new(reuse)), ..Self::default() }
    }

    pub fn into_columns(mut self, stage: &Stage) -> Option<Columns> {
        let Reuse { pool, columns, mut remembered, is_particular, .. } = *self.reuse.take()?;
        let names = || self.names.borrow().clone();
        remembered.end_task(&HostScope::new(stage, &self, None), (!is_particular.get()).then_some(names));
        let mut pool = pool.into_inner();
        pool.remembered = remembered;
        pool.put_back(columns.into_vec().into_iter().map(|column| *column));
        Some(pool)
    }

    pub fn names(&self) -> crate::value::NameSet {
        self.names.borrow().iter().copied().collect()
    }

    pub fn facts(&self) -> Vec<EcoString> {
        self.facts.borrow().iter().map(|(key, _)| key.clone()).collect()
    }

    pub fn is_reusing(&self) -> bool {
        self.reuse.is_some()
    }

    pub fn enter(&mut self, host: HostId) {
        if let Some(reuse) = &mut self.reuse {
            reuse.slot.set(reuse.pool.get_mut().lanes.slot_of(host));
            reuse.reads.get_mut().clear();
            reuse.is_bound.set(false);
        }
    }

    /// Says that what the current host computes holds for no other.
    pub fn bind_to_host(&self) {
        self.reuse.iter().for_each(|reuse| reuse.is_bound.set(true));
        self.bind_to_task();
    }

    /// Says that what hosts compute here holds at no other task.
    pub(super) fn bind_to_task(&self) {
        self.reuse.iter().for_each(|reuse| reuse.is_particular.set(true));
    }

    /// All that tells the current host from others in what it has read, unless that cannot be said.
    pub fn reads(&self) -> Option<Vec<ColumnId>> {
        self.reuse.as_ref().filter(|reuse| !reuse.is_bound.get()).map(|reuse| reuse.reads.borrow().clone())
    }

    pub(super) fn open(&self, key: Key, basis: impl FnOnce() -> Basis, hosts: usize) -> Option<ColumnId> {
        let reuse = self.reuse.as_ref()?;
        reuse.columns.push(Box::new(reuse.pool.borrow_mut().take(key, basis(), hosts)));
        Some(ColumnId(reuse.columns.len() as u32 - 1))
    }
}

impl<'a> HostScope<'a> {
    /// Hosts of the same class have the same value in the column.
    #[inline]
    pub fn class(&self, column: ColumnId) -> u32 {
        let Some(reuse) = &self.sites.reuse else { return 0 };
        let column = &reuse.columns[column.0 as usize];
        column.class(reuse.slot.get(), || {
            let bare = Self { locals: &[], wild_locals: &[], connection: None, running: None, ..*self };
            let value = match &column.key {
                (name, None) => bare.resolve_directly(Owner::Task, *name, bare.site(*name)),
                (_, Some(key)) => self.stage.store.facts[self.host?.index()].member(key, Owner::Task),
            };
            value.map(Cow::into_owned)
        })
    }

    pub(super) fn recall(&self, program: usize) -> Option<Value> {
        let reuse = self.sites.reuse.as_ref().filter(|_| self.locals.is_empty() && self.running.is_none())?;
        // What went into it is not among the reads.
        reuse.remembered.recall(self, program, reuse.slot.get()).inspect(|_| reuse.is_bound.set(true))
    }

    pub(super) fn keep(&self, program: usize, value: &Value) {
        if let Some(reuse) = self.sites.reuse.as_ref().filter(|_| self.locals.is_empty() && self.running.is_none()) {
            reuse.remembered.keep(program, reuse.slot.get(), value.clone());
        }
    }

    #[inline]
    pub(super) fn read_column(&self, column: ColumnId) -> Option<&'a Value> {
        let reuse = self.sites.reuse.as_ref()?;
        let mut reads = reuse.reads.borrow_mut();
        if !reads.contains(&column) {
            reads.push(column);
        }
        reuse.columns[column.0 as usize].value(self.class(column))
    }

    /// The definition that wins for `ansible_facts[key]`.
    pub fn fact_definition(&self, key: &str) -> Option<super::Found<'a>> {
        let (facts, mut winner) = (&self.stage.store.facts[self.host?.index()], None);
        let _ = facts.definitions(&[&format!("ansible_{key}"), key], Owner::Task, &mut |found| {
            winner = Some(found);
            std::ops::ControlFlow::Break(())
        });
        winner
    }

    pub fn facts_basis(&self) -> Basis {
        let store = self.stage.store;
        Basis {
            revisions: [store.revision, store.regions_revision, Default::default(), Default::default()],
            shared: Vec::new(),
        }
    }

    /// The column of `ansible_facts[key]`.
    pub(super) fn fact_column(&self, name: Name, key: &str) -> Option<ColumnId> {
        let mut members = self.sites.facts.borrow_mut();
        if let Some((_, column)) = members.iter().find(|(known, _)| known == key) {
            return *column;
        }
        let (store, basis) = (self.stage.store, || self.facts_basis());
        let column = self.sites.open((name, Some(key.into())), basis, store.inventory.hosts().len());
        members.push((key.into(), column));
        column
    }
}
