//! What a template gave on each host at an earlier task. A block's condition, for one, is asked again at every task.
//!
//! Only templates that differ from host to host are kept, since the others are evaluated once for each class anyway.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::columns::Basis;
use super::scope::HostScope;
use crate::value::{Name, Value};

/// Results that this many tasks in a row have not used are dropped.
const KEPT_FOR_TASKS: u32 = 32;

struct Results {
    /// By the host's slot.
    values: Vec<Option<Value>>,
    /// Every name that may have gone into them.
    names: Vec<(Name, Basis)>,
    /// The last task that found them valid, and the last that added to them.
    checked: u32,
    changed: u32,
}

#[derive(Default)]
pub(super) struct Remembered {
    /// By the address of the compiled template, which all of the same text share, and which lasts for the whole run.
    results: RefCell<FxHashMap<usize, Results>>,
    task: u32,
}

impl Remembered {
    pub fn recall(&self, scope: &HostScope, address: usize, slot: usize) -> Option<Value> {
        let mut all = self.results.borrow_mut();
        let results = all.get_mut(&address)?;
        if results.checked != self.task {
            if !results.names.iter().all(|(name, basis)| scope.whole_basis(*name).is_same(basis)) {
                all.remove(&address);
                return None;
            }
            results.checked = self.task;
        }
        results.values.get(slot)?.clone()
    }

    /// After [`Self::recall`] has found nothing.
    pub fn keep(&self, address: usize, slot: usize, value: Value) {
        let mut all = self.results.borrow_mut();
        let new = || Results { values: Vec::new(), names: Vec::new(), checked: self.task, changed: 0 };
        let results = all.entry(address).or_insert_with(new);
        if results.values.len() <= slot {
            results.values.resize(slot + 1, None);
        }
        (results.values[slot], results.changed) = (Some(value), self.task);
    }

    /// `names` are all that the task has read, or `None` if its results also depend on which task it is.
    pub fn end_task(&mut self, scope: &HostScope, names: Option<impl Fn() -> Vec<Name>>) {
        self.results.get_mut().retain(|_, results| {
            if results.changed == self.task {
                let Some(names) = &names else { return false };
                results.names = names().into_iter().map(|name| (name, scope.whole_basis(name))).collect();
            }
            self.task - results.checked < KEPT_FOR_TASKS
        });
        self.task += 1;
    }
}
