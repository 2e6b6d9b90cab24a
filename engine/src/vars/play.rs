//! The variables that belong to one play.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ecow::EcoString;
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::playbook::PlayRoles;
use crate::value::{Cause, HostId, NameSet, Value, VarTable};

/// A file of `vars_files`.
#[derive(Clone)]
pub struct FileLayer {
    pub table: Arc<VarTable>,
    /// Why it may not be the file that is read.
    pub doubt: Option<Arc<Cause>>,
}

#[derive(Clone, Default)]
pub struct PlayVars {
    pub name: EcoString,
    /// The folder of its playbook.
    pub folder: PathBuf,
    /// A later one wins.
    pub vars: Vec<Arc<VarTable>>,
    pub prompts: Arc<VarTable>,
    pub roles: PlayRoles,
    /// The files as they are without a host.
    pub files: Vec<FileLayer>,
    /// Each host's own list, where a file's name is a template.
    pub(super) host_files: FxHashMap<HostId, Vec<FileLayer>>,
    pub(super) host_file_names: NameSet,
    pub(super) files_revision: super::columns::Revision,
    pub hosts: Vec<HostId>,
    /// The same hosts, to look one up.
    listed: FixedBitSet,
    pub batch: Vec<HostId>,
    /// Those that have failed, are unreachable or have ended the play.
    removed: FxHashSet<HostId>,
    /// Why it is not certain which hosts are in the play.
    pub hosts_doubt: Option<Arc<Cause>>,
    /// Why it is not certain which of them have failed.
    pub survivors_doubt: Option<Arc<Cause>>,
    /// `ansible_play_hosts_all`, `ansible_play_hosts` and `ansible_play_batch`, made when they are first read.
    pub(super) host_lists: [OnceLock<Value>; 3],
    /// Under the `free` strategy: what hosts set during the play, which other hosts cannot count on.
    pub racing: Option<Arc<NameSet>>,
}

impl PlayVars {
    pub fn new(folder: PathBuf, vars: Vec<Arc<VarTable>>) -> Self {
        Self { folder, vars, ..Self::default() }
    }

    pub fn start_batch(&mut self, batch: Vec<HostId>, roles: PlayRoles) {
        (self.batch, self.roles) = (batch, roles);
        self.host_files.clear();
        self.host_lists[2].take();
    }

    pub fn list_hosts(&mut self, hosts: Vec<HostId>) {
        self.listed = hosts.iter().map(|host| host.index()).collect();
        self.hosts = hosts;
        self.host_lists = Default::default();
    }

    pub fn list_host(&mut self, host: HostId) {
        self.listed.grow_and_insert(host.index());
        self.hosts.push(host);
        self.host_lists = Default::default();
    }

    pub fn lists(&self, host: HostId) -> bool {
        self.listed.contains(host.index())
    }

    pub fn is_removed(&self, host: HostId) -> bool {
        self.removed.contains(&host)
    }

    pub fn set_removed(&mut self, host: HostId, removed: bool) {
        if if removed { self.removed.insert(host) } else { self.removed.remove(&host) } {
            self.host_lists[1].take();
            self.host_lists[2].take();
        }
    }

    pub(super) fn files_of(&self, host: Option<HostId>) -> &[FileLayer] {
        host.and_then(|host| self.host_files.get(&host)).unwrap_or(&self.files)
    }

    pub fn set_host_files(&mut self, host: HostId, files: Vec<FileLayer>) {
        let is_shared = |file: &FileLayer| {
            self.host_files
                .values()
                .next()
                .is_some_and(|other| other.iter().any(|known| Arc::ptr_eq(&known.table, &file.table)))
        };
        let new_names: Vec<_> =
            files.iter().filter(|file| !is_shared(file)).flat_map(|file| file.table.keys().copied()).collect();
        self.host_file_names.extend(new_names);
        self.host_files.insert(host, files);
    }
}
