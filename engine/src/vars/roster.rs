//! Which hosts are in a play: `ansible_play_hosts_all`, `ansible_play_hosts` and `ansible_play_batch`.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::store::Store;
use crate::value::{Cause, CauseKind, HostId, List, Truth, Value};

/// Each list is a part of the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HostList {
    All,
    Remaining,
    Batch,
}

#[derive(Clone, Copy)]
pub enum Loss {
    Failed,
    /// Ansible counts this only when the batch ends.
    FailedBeforeAlways,
    Unreachable,
}

#[derive(Clone, Default)]
pub struct Roster {
    hosts: Vec<HostId>,
    /// The same hosts, to look one up.
    listed: FixedBitSet,
    batch: Vec<HostId>,
    /// Those that have failed, are unreachable or have ended the play.
    removed: FxHashSet<HostId>,
    /// Those of `removed` that have failed or are unreachable in this play.
    lost: FxHashMap<HostId, Loss>,
    /// The first of the lists whose order is unknown.
    pub unordered_from: Option<HostList>,
    /// By [`HostList`]: why it is unknown, and its value once it has been read.
    lists: [(Option<Arc<Cause>>, OnceLock<Value>); 3],
}

impl Roster {
    pub fn hosts(&self) -> &[HostId] {
        &self.hosts
    }

    pub fn batch(&self) -> &[HostId] {
        &self.batch
    }

    pub fn lists(&self, host: HostId) -> bool {
        self.listed.contains(host.index())
    }

    pub fn set_hosts(&mut self, hosts: Vec<HostId>) {
        self.listed = hosts.iter().map(|host| host.index()).collect();
        self.hosts = hosts;
        self.forget(HostList::All);
    }

    pub fn add(&mut self, host: HostId) {
        self.listed.grow_and_insert(host.index());
        self.hosts.push(host);
        self.forget(HostList::All);
    }

    pub fn set_batch(&mut self, batch: Vec<HostId>) {
        self.batch = batch;
        self.forget(HostList::Batch);
    }

    pub fn set_removed(&mut self, host: HostId, is_removed: Truth) {
        let has_changed = match is_removed {
            Truth::True => self.removed.insert(host),
            Truth::False => self.lost.remove(&host).is_some() | self.removed.remove(&host),
            // A host that is alone has not left if it gets to ask.
            Truth::Maybe(_) if self.hosts == [host] => false,
            Truth::Maybe(cause) => return self.doubt(HostList::Remaining, &cause),
        };
        if has_changed {
            self.forget(HostList::Remaining);
        }
    }

    pub fn lose(&mut self, host: HostId, loss: Loss) {
        self.set_removed(host, Truth::True);
        self.lost.insert(host, loss);
    }

    /// `ansible_failed_hosts`, or else `ansible_current_hosts`.
    pub(super) fn batch_by_failure(&self, wants_failed: bool, store: &Store) -> Value {
        let is_unexplained = |host: &HostId| self.removed.contains(host) && !self.lost.contains_key(host);
        let unexplained =
            || Cause::new(CauseKind::Unsupported, "which hosts count as failed after meta or an earlier play");
        let doubt = self.lists[HostList::Batch as usize].0.clone();
        if let Some(cause) = doubt.or_else(|| self.batch.iter().any(is_unexplained).then(unexplained)) {
            return Value::unknown(cause);
        }
        let is_listed = |host: &HostId| match self.lost.get(host) {
            Some(Loss::Failed) => wants_failed,
            Some(Loss::Unreachable) => false,
            Some(Loss::FailedBeforeAlways) | None => !wants_failed,
        };
        match store.host_names(self.batch.iter().copied().filter(is_listed)) {
            Value::List(names) if self.unordered_from.is_some() => List::clone(&names).unordered().into(),
            ordered => ordered,
        }
    }

    /// Makes a list unknown, with those that are parts of it.
    pub fn doubt(&mut self, list: HostList, cause: &Arc<Cause>) {
        for (doubt, _) in &mut self.lists[list as usize..] {
            doubt.get_or_insert_with(|| cause.clone());
        }
    }

    /// The first list that hosts have joined or left, or may have, since it was `earlier`.
    pub fn changed_since(&self, earlier: &Self) -> Option<HostList> {
        let is_doubted =
            |list: HostList| self.lists[list as usize].0.is_some() != earlier.lists[list as usize].0.is_some();
        if self.hosts.len() != earlier.hosts.len() || is_doubted(HostList::All) {
            return Some(HostList::All);
        }
        (self.removed != earlier.removed || is_doubted(HostList::Remaining)).then_some(HostList::Remaining)
    }

    fn forget(&mut self, list: HostList) {
        self.lists[list as usize..].iter_mut().for_each(|(_, value)| drop(value.take()));
    }

    pub(super) fn value(&self, list: HostList, store: &Store) -> Cow<'_, Value> {
        let (doubt, value) = &self.lists[list as usize];
        if let Some(cause) = doubt {
            return Cow::Owned(Value::unknown(cause.clone()));
        }
        let hosts = if list == HostList::Batch { &self.batch } else { &self.hosts };
        let left = hosts.iter().copied().filter(|host| list == HostList::All || !self.removed.contains(host));
        Cow::Borrowed(value.get_or_init(|| match store.host_names(left) {
            Value::List(names) if self.unordered_from.is_some_and(|first| first <= list) => {
                List::clone(&names).unordered().into()
            }
            ordered => ordered,
        }))
    }
}
