//! The variables that belong to one play.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::roster::Roster;
use crate::playbook::PlayRoles;
use crate::source::Message;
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
    /// As it is written, if it does not render to a known text, and in place of a secret.
    pub name: Message,
    pub name_doubt: Option<Arc<Cause>>,
    /// Whether the inventory gives a host of the batch a local connection, or may.
    pub has_local_hosts: bool,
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
    pub(super) file_reads: super::files::FileReads,
    /// By address, the tables whose names are in `host_file_names`.
    host_tables: FxHashMap<usize, Arc<VarTable>>,
    pub(super) files_revision: crate::reuse::Revision,
    /// Why one of the files may be any file at all.
    pub(super) unknown_file: Option<Arc<Cause>>,
    pub roster: Roster,
    /// Those of its own keywords that decide how its tasks run, such as `serial`. Only if a sink wants keywords.
    pub settings: Vec<(&'static str, Value)>,
}

impl PlayVars {
    pub fn new(folder: PathBuf, vars: Vec<Arc<VarTable>>) -> Self {
        Self { folder, vars, ..Self::default() }
    }

    /// A copy to expand roles in, which takes no time that grows with the hosts.
    pub fn without_hosts(&self) -> Self {
        let Self { folder, vars, prompts, roles, files, .. } = self;
        let (prompts, roles, files) = (prompts.clone(), roles.clone(), files.clone());
        Self { prompts, roles, files, ..Self::new(folder.clone(), vars.clone()) }
    }

    pub fn start_batch(&mut self, batch: Vec<HostId>, roles: PlayRoles) {
        self.roles = roles;
        self.roster.set_batch(batch);
        self.host_files.clear();
    }

    /// Why a file or a role of the play may define any variable.
    pub(super) fn unknown_source(&self) -> Option<&Arc<Cause>> {
        self.roles.unknown.as_ref().or(self.unknown_file.as_ref())
    }

    pub(crate) fn files_of(&self, host: Option<HostId>) -> &[FileLayer] {
        host.and_then(|host| self.host_files.get(&host)).unwrap_or(&self.files)
    }

    pub fn set_host_files(&mut self, host: HostId, files: Vec<FileLayer>) {
        for file in &files {
            if self.host_tables.insert(Arc::as_ptr(&file.table).addr(), file.table.clone()).is_none() {
                self.host_file_names.extend(file.table.keys().copied());
            }
        }
        self.host_files.insert(host, files);
    }
}
