//! Which hosts are in a play: `ansible_play_hosts_all`, `ansible_play_hosts` and `ansible_play_batch`.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::store::Store;
use crate::value::{Cause, HostId, List, Truth, Value};

/// Each list is a part of the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HostList {
    All,
    Remaining,
    Batch,
}

#[derive(Clone, Default)]
pub struct Roster {
    hosts: Vec<HostId>,
    /// The same hosts, to look one up.
    listed: FixedBitSet,
    batch: Vec<HostId>,
    /// Those that have failed, are unreachable or have ended the play.
    removed: FxHashSet<HostId>,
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
            Truth::False => self.removed.remove(&host),
            // A host that is alone has not left if it gets to ask.
            Truth::Maybe(_) if self.hosts == [host] => false,
            Truth::Maybe(cause) => return self.doubt(HostList::Remaining, &cause),
        };
        if has_changed {
            self.forget(HostList::Remaining);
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
