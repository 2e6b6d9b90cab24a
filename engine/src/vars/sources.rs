//! The variables of groups and hosts, indexed by name so that a read need not look into every table.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::inventory::{GroupId, Inventory, VarsDirectory};
use crate::loader::Loader;
use crate::source::Diagnostic;
use crate::value::{Contents, Definition, HostId, NameMap, NameSet, VarTable};

/// In load order: a later one wins.
pub type Definitions = SmallVec<[Definition; 1]>;

/// The inventory's own variables, or one folder's `group_vars` and `host_vars`.
#[derive(Clone, Default)]
pub struct Source {
    /// `None` for the inventory's own.
    folder: Option<Arc<VarsDirectory>>,
    pub groups: NameMap<FxHashMap<GroupId, Definitions>>,
    pub hosts: NameMap<FxHashMap<HostId, Definitions>>,
    /// The names of which some definition holds a template.
    pub templated: NameSet,
    /// Ansible reads a file only for a host that it runs on, so a broken one matters only then.
    pub broken_groups: FxHashMap<GroupId, Diagnostic>,
    pub broken_hosts: FxHashMap<HostId, Diagnostic>,
    groups_read: usize,
    hosts_read: usize,
}

impl Source {
    pub fn of_folder(folder: VarsDirectory) -> Self {
        Self { folder: Some(Arc::new(folder)), ..Self::default() }
    }

    pub fn folder(&self) -> Option<&VarsDirectory> {
        self.folder.as_deref()
    }

    /// Reads the variables of the groups and hosts that are new since the last call.
    pub fn catch_up(&mut self, inventory: &Inventory, loader: &Loader) {
        let (groups, hosts) = (inventory.groups(), inventory.hosts());
        let (new_groups, new_hosts) = (self.groups_read..groups.len(), self.hosts_read..hosts.len());
        (self.groups_read, self.hosts_read) = (groups.len(), hosts.len());
        let folder = self.folder.clone();
        if folder.as_ref().is_some_and(|folder| folder.is_empty()) {
            return;
        }
        for at in new_groups {
            let (id, group) = (GroupId(at as u32), &groups[at]);
            match folder.as_ref().map_or_else(|| Ok(group.vars.clone()), |folder| folder.group(loader, &group.name)) {
                Ok(tables) => tables.iter().for_each(|table| index(&mut self.groups, &mut self.templated, id, table)),
                Err(problem) => drop(self.broken_groups.insert(id, problem)),
            }
        }
        let read = |at: usize| {
            folder.as_ref().map_or_else(|| Ok(hosts[at].vars.clone()), |folder| folder.host(loader, &hosts[at].name))
        };
        let tables: Vec<_> = new_hosts.clone().into_par_iter().with_min_len(64).map(read).collect();
        for (at, tables) in new_hosts.zip(tables) {
            match tables {
                Ok(tables) => tables.iter().for_each(|table| self.add_host_table(HostId(at as u32), table)),
                Err(problem) => drop(self.broken_hosts.insert(HostId(at as u32), problem)),
            }
        }
    }

    pub fn has_read(&self, host: HostId) -> bool {
        host.index() < self.hosts_read
    }

    pub fn add_host_table(&mut self, host: HostId, table: &VarTable) {
        index(&mut self.hosts, &mut self.templated, host, table);
    }
}

fn index<K: Copy + Eq + std::hash::Hash>(
    by_name: &mut NameMap<FxHashMap<K, Definitions>>,
    templated: &mut NameSet,
    owner: K,
    table: &VarTable,
) {
    for (name, definition) in table {
        if definition.value.holds(Contents::TEMPLATE) {
            templated.insert(*name);
        }
        by_name.entry(*name).or_default().entry(owner).or_default().push(definition.clone());
    }
}
