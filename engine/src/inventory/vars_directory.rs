//! The `group_vars` and `host_vars` beside an inventory or a playbook.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::loader::Loader;
use crate::source::Diagnostic;
use crate::value::VarTable;

/// Both folders are listed once, so that a host without a file costs no system call.
#[derive(Clone, Debug, Default)]
pub struct VarsDirectory {
    groups: Folder,
    hosts: Folder,
}

#[derive(Clone, Debug, Default)]
struct Folder {
    /// It cannot be listed. Ansible asks for each name, which may work all the same.
    is_hidden: bool,
    path: PathBuf,
    entries: FxHashSet<String>,
}

/// A file that looks as if it held variables, and that Ansible does not read.
#[derive(Clone, Debug)]
pub struct IgnoredFile {
    pub path: PathBuf,
    pub reason: String,
    /// The name that it is for, if the inventory has no such group or host.
    pub unmatched: Option<String>,
}

impl VarsDirectory {
    pub fn open(loader: &Loader, base: &Path) -> Self {
        let base = loader.world.real_path(base);
        let [groups, hosts] = ["group_vars", "host_vars"].map(|name| {
            let path = base.join(name);
            if loader.world.is_file(&path) {
                let shown = loader.show(&path);
                loader
                    .warnings
                    .add(Diagnostic::warning(format!("Ansible ignores '{shown}', because it is not a folder")));
            }
            let entries = loader.world.list(&path);
            let is_hidden = entries.is_err() && loader.world.is_dir(&path);
            Folder { entries: entries.unwrap_or_default().into_iter().collect(), is_hidden, path }
        });
        Self { groups, hosts }
    }

    /// The groups that may have a file here.
    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        let names = self.groups.entries.iter().filter(|name| !name.starts_with('.'));
        names.map(|name| [".yml", ".yaml", ".json"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name))
    }

    pub fn is_empty(&self) -> bool {
        [&self.groups, &self.hosts].iter().all(|folder| folder.entries.is_empty() && !folder.is_hidden)
    }

    /// In load order: a later one wins.
    pub fn group(&self, loader: &Loader, name: &str) -> Result<Vec<Arc<VarTable>>, Diagnostic> {
        self.group_files(loader, name).iter().map(|path| loader.scoped_vars_file(path)).collect()
    }

    /// In load order: a later one wins.
    pub fn host(&self, loader: &Loader, name: &str) -> Result<Vec<Arc<VarTable>>, Diagnostic> {
        self.host_files(loader, name).iter().map(|path| loader.scoped_vars_file(path)).collect()
    }

    pub fn group_files(&self, loader: &Loader, name: &str) -> Vec<PathBuf> {
        self.groups.files(loader, name)
    }

    pub fn host_files(&self, loader: &Loader, name: &str) -> Vec<PathBuf> {
        self.hosts.files(loader, name)
    }

    /// The files here that no host or group of the inventory loads, sorted.
    pub fn ignored_files(&self, loader: &Loader, inventory: &super::Inventory) -> Vec<IgnoredFile> {
        let mut ignored = self.groups.ignored(loader, "group", &|name| inventory.group_named(name).is_some());
        ignored.extend(self.hosts.ignored(loader, "host", &|name| inventory.host_named(name).is_some()));
        ignored.sort_by(|a, b| a.path.cmp(&b.path));
        ignored
    }
}

impl Folder {
    /// The one entry that is read for a name.
    fn entry(&self, loader: &Loader, name: &str) -> Option<&str> {
        let mut candidate = name.to_owned();
        let mut extensions = std::iter::once("").chain(loader.config.yaml_extensions.iter().map(String::as_str));
        extensions.find_map(|extension| {
            candidate.replace_range(name.len().., extension);
            self.entries.get(&candidate).map(String::as_str)
        })
    }

    fn files(&self, loader: &Loader, name: &str) -> Vec<PathBuf> {
        let is_unlisted = self.entries.is_empty() || (!name.contains('/') && self.entry(loader, name).is_none());
        if name.starts_with('/') || (is_unlisted && !self.is_hidden) {
            return Vec::new();
        }
        let extensions = loader.config.vars_extensions();
        match self.entry(loader, name).map(|entry| self.path.join(entry)) {
            Some(path) if loader.world.is_file(&path) => vec![path],
            _ => loader.find_vars_files(&self.path, name, &extensions, true),
        }
    }

    fn ignored(&self, loader: &Loader, kind: &str, exists: &dyn Fn(&str) -> bool) -> Vec<IgnoredFile> {
        let (extensions, mut ignored) = (loader.config.vars_extensions(), Vec::new());
        for entry in &self.entries {
            let mut unmatched = None;
            let path = self.path.join(entry);
            let owner =
                extensions.iter().filter_map(|extension| entry.strip_suffix(extension)).find(|name| exists(name));
            let reason = match owner.and_then(|owner| self.entry(loader, owner)) {
                Some(read) if read == entry => {
                    loader.vars_files_under(&path, &extensions, &mut |path, reason| {
                        ignored.push(IgnoredFile { path, reason, unmatched: None })
                    });
                    continue;
                }
                Some(read) => format!("only '{read}' beside it is read"),
                None => {
                    let mut stems = entry.match_indices(['.', '~']).map(|(at, _)| entry.split_at(at));
                    match stems.rfind(|(stem, _)| exists(stem)) {
                        Some((_, ending)) => format!("its name ends with '{ending}'"),
                        None => {
                            let name = extensions.iter().rev().find_map(|extension| entry.strip_suffix(extension));
                            format!(
                                "the inventory has no {kind} '{}'",
                                unmatched.insert(name.unwrap_or(entry).to_owned())
                            )
                        }
                    }
                }
            };
            for file in loader.vars_files_under(&path, &extensions, &mut |_, _| {}) {
                ignored.push(IgnoredFile { path: file, reason: reason.clone(), unmatched: unmatched.clone() });
            }
        }
        ignored
    }
}
