//! The project as git has it. Files that git does not track come from the working tree.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock, RwLock};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::git::Repository;
use crate::source::{FileKind, Metadata, Status, World, normalize};

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

/// A path that differs from the working tree's, as the revision has it.
#[derive(Clone)]
pub(super) enum Stored {
    Absent,
    File(Blob),
    Link(PathBuf),
}

#[derive(Clone)]
pub(super) struct Blob {
    pub repository: Arc<Repository>,
    pub object: String,
    pub executable: bool,
    /// Whether git converts the line ends of the working tree's file, or would if there were one.
    pub converts: bool,
}

pub struct Revision {
    tree: Arc<dyn World>,
    changed: BTreeMap<PathBuf, Stored>,
    /// Folders, with their links resolved.
    folders: RwLock<FxHashMap<PathBuf, PathBuf>>,
    /// The first file that git has and could not give, with the reason.
    pub(super) unreadable: OnceLock<(PathBuf, String)>,
}

impl Revision {
    pub(super) fn new(tree: Arc<dyn World>, changed: BTreeMap<PathBuf, Stored>) -> Self {
        Self { tree, changed, folders: RwLock::default(), unreadable: OnceLock::new() }
    }

    fn contents(&self, path: &Path, blob: &Blob) -> io::Result<Vec<u8>> {
        let (repository, own) = (&blob.repository, self.tree.read(path).ok());
        let stored = repository.blob(&blob.object, path, blob.converts)?;
        if let Some(large) = repository.behind_pointer(&stored, own.as_deref()) {
            return Ok(large);
        }
        if let Some(filter) = repository.filter_of(path).filter(|filter| filter != "lfs") {
            return Err(io::Error::other(format!("it needs git's filter '{filter}', and playsim runs none")));
        }
        // An editor may have saved the working tree's file with other line ends than a checkout gives it.
        let has_crlf = |text: &[u8]| text.windows(2).any(|pair| pair == b"\r\n");
        Ok(match own.is_some_and(|own| blob.converts && has_crlf(&own)) && !has_crlf(&stored) {
            true => stored.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]),
            false => stored,
        })
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        match self.changed.get(path) {
            Some(Stored::Link(target)) => Some(target.clone()),
            Some(_) => None,
            None => self.tree.is_symlink(path).then(|| self.tree.status(path)?.link_target).flatten(),
        }
    }

    /// With every link resolved as the revision has it, except in the last part.
    fn locate(&self, path: &Path, links: usize) -> PathBuf {
        let (Some(folder), Some(last)) = (path.parent(), path.components().next_back()) else { return path.to_owned() };
        let known = self.folders.read().expect("no thread panics").get(folder).cloned();
        let real = known.unwrap_or_else(|| {
            let real = self.resolve(folder, links);
            self.folders.write().expect("no thread panics").insert(folder.to_owned(), real.clone());
            real
        });
        if last == Component::ParentDir { normalize(&real.join(last)) } else { real.join(last) }
    }

    fn resolve(&self, path: &Path, links: usize) -> PathBuf {
        let located = self.locate(path, links);
        match self.link(&located).zip(located.parent()).filter(|_| links < MOST_LINKS) {
            Some((target, folder)) => self.resolve(&folder.join(target), links + 1),
            None => located,
        }
    }

    fn changed_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Stored)> {
        let after = self.changed.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        after.map_while(move |(path, stored)| Some((path.strip_prefix(folder).ok()?, stored)))
    }

    /// `path` has no links in it.
    fn is_present(&self, path: &Path) -> bool {
        match self.changed.get(path) {
            Some(Stored::File(_) | Stored::Link(_)) => true,
            // git keeps no empty folder, so one that holds only new files is new itself.
            _ if self.changed_under(path).next().is_some() => self.list(path).is_ok_and(|names| !names.is_empty()),
            Some(Stored::Absent) => false,
            None => true,
        }
    }
}

impl World for Revision {
    fn cwd(&self) -> &Path {
        self.tree.cwd()
    }

    fn env(&self, name: &str) -> Option<String> {
        self.tree.env(name)
    }

    fn now(&self) -> SystemTime {
        self.tree.now()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let real = self.resolve(path, 0);
        match self.changed.get(&real) {
            Some(Stored::File(blob)) => self.contents(&real, blob).inspect_err(|error| {
                self.unreadable.get_or_init(|| (real.clone(), error.to_string()));
            }),
            Some(_) => Err(io::ErrorKind::NotFound.into()),
            None => self.tree.read(&real),
        }
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<String>> {
        let real = self.resolve(directory, 0);
        if self.changed_under(&real).next().is_none() {
            return self.tree.list(&real);
        }
        let stored = self.changed_under(&real).filter(|(_, stored)| !matches!(stored, Stored::Absent));
        let mut names = self.tree.list(&real).unwrap_or_default();
        names.retain(|name| self.is_present(&real.join(name)));
        names.extend(stored.filter_map(|(path, _)| Some(path.iter().next()?.to_string_lossy().into_owned())));
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    fn metadata(&self, path: &Path) -> Option<Metadata> {
        let real = self.resolve(path, 0);
        let stored = |kind, executable| Metadata { kind, modified: self.now(), executable, world_writable: false };
        match self.changed.get(&real) {
            Some(Stored::File(Blob { executable, .. })) => Some(Metadata {
                modified: self.tree.metadata(&real).map_or(self.now(), |own| own.modified),
                ..stored(FileKind::File, *executable)
            }),
            _ if !self.is_present(&real) => None,
            _ if self.changed_under(&real).next().is_some() => self
                .tree
                .metadata(&real)
                .filter(|own| own.kind == FileKind::Directory)
                .or(Some(stored(FileKind::Directory, true))),
            _ => self.tree.metadata(&real),
        }
    }

    fn status(&self, path: &Path) -> Option<Status> {
        let located = self.locate(path, 0);
        self.tree.status(&located).filter(|_| self.is_present(&located))
    }

    fn is_symlink(&self, path: &Path) -> bool {
        self.link(&self.locate(path, 0)).is_some()
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.resolve(path, 0)
    }
}
