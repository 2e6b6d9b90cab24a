//! The variables of groups and hosts, indexed by name so that a read need not look into every table.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Forms;
use crate::inventory::{GroupId, Inventory, VarsDirectory, VarsPlugin, VarsSource};
use crate::loader::Loader;
use crate::source::Diagnostic;
use crate::value::{Cause, Definition, HostId, NameMap, VarTable};

/// In load order: a later one wins.
pub type Definitions = SmallVec<[Definition; 1]>;

/// The inventory's own variables, or what one vars plugin gives for one folder, such as its `group_vars` and `host_vars`.
#[derive(Clone, Default)]
pub struct Source {
    /// `None` for the inventory's own.
    folder: Option<Arc<VarsSource>>,
    pub groups: NameMap<FxHashMap<GroupId, Definitions>>,
    pub hosts: NameMap<FxHashMap<HostId, Definitions>>,
    /// Of the names that start with `ansible_`.
    pub forms: NameMap<Forms>,
    /// Ansible reads a file only for a host that it runs on, so a broken one matters only then.
    pub broken_groups: FxHashMap<GroupId, Diagnostic>,
    pub broken_hosts: FxHashMap<HostId, Diagnostic>,
    /// Those that have a skipped vault, which may define any name for them.
    vault_groups: FxHashMap<GroupId, Arc<Cause>>,
    vault_hosts: FxHashMap<HostId, Arc<Cause>>,
    groups_read: usize,
    hosts_read: usize,
}

impl Source {
    /// One for each plugin at each folder, with nothing read yet. A later one wins.
    pub fn all(plugins: &[VarsPlugin], folders: &[PathBuf], loader: &Loader) -> Vec<Self> {
        let sources = VarsSource::all(plugins, folders, loader).into_iter();
        sources.map(|source| Self { folder: Some(Arc::new(source)), ..Self::default() }).collect()
    }

    pub fn folder(&self) -> Option<&VarsDirectory> {
        self.folder.as_ref()?.files()
    }

    /// Reads the variables of the groups and hosts that are new since the last call.
    pub fn catch_up(&mut self, inventory: &Inventory, loader: &Loader) {
        let (groups, hosts) = (inventory.groups(), inventory.hosts());
        let (new_groups, new_hosts) = (self.groups_read..groups.len(), self.hosts_read..hosts.len());
        (self.groups_read, self.hosts_read) = (groups.len(), hosts.len());
        let folder = self.folder.clone();
        if self.folder().is_some_and(VarsDirectory::is_empty) {
            return;
        }
        for at in new_groups {
            let (id, group) = (GroupId(at as u32), &groups[at]);
            match folder.as_ref().map_or_else(|| Ok(group.vars.clone()), |folder| folder.group(loader, inventory, id)) {
                Ok(tables) => {
                    tables.iter().for_each(|table| index(&mut self.groups, &mut self.forms, id, table));
                    self.vault_groups.extend(first_vault(&tables, loader).map(|cause| (id, cause)));
                }
                Err(problem) => drop(self.broken_groups.insert(id, problem)),
            }
        }
        let read = |at: usize| {
            folder
                .as_ref()
                .map_or_else(|| Ok(hosts[at].vars.clone()), |folder| folder.host(loader, inventory, HostId(at as u32)))
        };
        let tables: Vec<_> = new_hosts.clone().into_par_iter().with_min_len(64).map(read).collect();
        for (at, tables) in new_hosts.zip(tables) {
            match tables {
                Ok(tables) => {
                    tables.iter().for_each(|table| self.add_host_table(HostId(at as u32), table));
                    self.vault_hosts.extend(first_vault(&tables, loader).map(|cause| (HostId(at as u32), cause)));
                }
                Err(problem) => drop(self.broken_hosts.insert(HostId(at as u32), problem)),
            }
        }
    }

    pub fn has_skipped_vaults(&self) -> bool {
        !self.vault_groups.is_empty() || !self.vault_hosts.is_empty()
    }

    /// A skipped vault of the host, or of one of the groups that it is or may be in.
    pub fn skipped_vault(&self, host: HostId, groups: impl Iterator<Item = GroupId>) -> Option<&Arc<Cause>> {
        let mut groups = groups.chain([GroupId::ALL]).take_while(|_| !self.vault_groups.is_empty());
        self.vault_hosts.get(&host).or_else(|| groups.find_map(|group| self.vault_groups.get(&group)))
    }

    pub fn has_read(&self, host: HostId) -> bool {
        host.index() < self.hosts_read
    }

    pub fn add_host_table(&mut self, host: HostId, table: &VarTable) {
        index(&mut self.hosts, &mut self.forms, host, table);
    }
}

fn first_vault(tables: &[Arc<VarTable>], loader: &Loader) -> Option<Arc<Cause>> {
    tables.iter().find_map(|table| loader.vault_behind(table)).map(|(_, cause)| cause)
}

fn index<K: Copy + Eq + std::hash::Hash>(
    by_name: &mut NameMap<FxHashMap<K, Definitions>>,
    forms: &mut NameMap<Forms>,
    owner: K,
    table: &VarTable,
) {
    for (name, definition) in table {
        if name.as_str().starts_with("ansible_") {
            *forms.entry(*name).or_default() |= Forms::of(&definition.value);
        }
        by_name.entry(*name).or_default().entry(owner).or_default().push(definition.clone());
    }
}
