//! The project as a git revision has it. Files that git does not track come from the working tree.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, RwLock};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::source::{Diagnostic, FileKind, Metadata, Status, World, normalize};

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

/// A path that differs between the revision and the working tree, as the revision has it.
enum Stored {
    Absent,
    File { object: String, executable: bool },
    Link(PathBuf),
}

pub struct Revision {
    tree: Arc<dyn World>,
    root: PathBuf,
    changed: BTreeMap<PathBuf, Stored>,
    /// Folders, with their links resolved.
    folders: RwLock<FxHashMap<PathBuf, PathBuf>>,
    /// Submodules that have moved, which are read from the working tree.
    pub submodules: Vec<PathBuf>,
}

fn git(folder: &Path, args: &[&str]) -> io::Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.current_dir(folder).args([
        "--no-optional-locks",
        "-c",
        "diff.autoRefreshIndex=false",
        "-c",
        "core.fsmonitor=false",
    ]);
    // A partial clone would fetch what it lacks.
    let output = git.args(args).env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null()).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(io::Error::other(complaint.lines().next().unwrap_or("there is no such commit").to_owned()))
    }
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

impl Revision {
    pub fn open(tree: Arc<dyn World>, name: &str) -> Result<Self, Diagnostic> {
        Self::read(tree, name)
            .map_err(|error| Diagnostic::error(format!("cannot read the git revision '{name}': {error}")))
    }

    fn read(tree: Arc<dyn World>, name: &str) -> io::Result<Self> {
        let root = tree.real_path(path_of(git(tree.cwd(), &["rev-parse", "--show-toplevel"])?.trim_ascii_end()));
        let commit =
            git(&root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])?;
        let listing =
            git(&root, &["diff-index", "--raw", "-z", "--no-renames", String::from_utf8_lossy(&commit).trim(), "--"])?;
        let (mut changed, mut submodules) = (BTreeMap::new(), Vec::new());
        let mut fields = listing.split(|byte| *byte == 0);
        while let (Some(about), Some(file)) = (fields.next(), fields.next()) {
            let (about, path) = (String::from_utf8_lossy(about), root.join(path_of(file)));
            let stored = match about.split(' ').collect::<Vec<_>>()[..] {
                [":160000", ..] | [_, "160000", ..] => {
                    submodules.push(path);
                    continue;
                }
                [":120000", _, object, ..] => {
                    Stored::Link(path_of(&git(&root, &["cat-file", "blob", object])?).to_owned())
                }
                [mode @ (":100644" | ":100755"), _, object, ..] => {
                    Stored::File { object: object.to_owned(), executable: mode == ":100755" }
                }
                _ => Stored::Absent,
            };
            changed.insert(path, stored);
        }
        Ok(Self { tree, root, changed, folders: RwLock::default(), submodules })
    }

    /// The files that differ, by their full paths.
    pub fn changed_files(&self) -> impl Iterator<Item = &Path> {
        self.changed.keys().map(PathBuf::as_path)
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
            Some(Stored::File { .. } | Stored::Link(_)) => true,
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
            // As a checkout would write it, with its line ends converted.
            Some(Stored::File { object, .. }) => git(
                &self.root,
                &[
                    "cat-file",
                    "--filters",
                    &format!("--path={}", real.strip_prefix(&self.root).unwrap_or(&real).display()),
                    object,
                ],
            ),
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
            Some(Stored::File { executable, .. }) => Some(Metadata {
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
