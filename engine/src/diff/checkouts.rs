//! The two sides of `--base`: a git revision, and the working tree.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::accounts::{Changed, ChangedFile};
use super::git::{Entry, Repository, path_of};
use super::revision::{Blob, Revision, Stored};
use crate::source::{Diagnostic, World};

const SUBMODULE: &str = "160000";

pub struct Checkouts {
    pub base: Arc<Revision>,
    /// The working tree, with the files that a sparse checkout leaves out.
    pub head: Arc<Revision>,
    pub changed: Vec<ChangedFile>,
    /// How many commits a branch that is named without dots has gained since the head left it.
    pub commits_since_fork: usize,
    name: String,
}

/// What each side has in place of the working tree's files.
struct Overlays<'a> {
    tree: &'a dyn World,
    base: BTreeMap<PathBuf, Stored>,
    head: BTreeMap<PathBuf, Stored>,
    changed: Vec<ChangedFile>,
}

impl Checkouts {
    /// `name` is a revision, or one with `...` after it for the commit at which the head left that.
    pub fn open(tree: Arc<dyn World>, name: &str) -> Result<Self, Diagnostic> {
        Self::read(tree, name)
            .map_err(|error| Diagnostic::error(format!("cannot read the git revision '{name}': {error}")))
    }

    fn read(tree: Arc<dyn World>, name: &str) -> io::Result<Self> {
        let top = Repository::at(tree.cwd(), tree.cwd()).run(&["rev-parse", "--show-toplevel"], &[])?;
        let root = tree.real_path(path_of(top.trim_ascii_end()));
        let repository = Arc::new(Repository::at(&root, &root));
        let (named, other) = name.split_once("...").map_or((name, None), |(named, other)| (named, Some(other)));
        if other.is_some_and(|other| !other.is_empty() && other != "HEAD") {
            return Err(io::Error::other(format!("the head is always the working tree, so write '{named}...'")));
        }
        let named = repository.commit(named)?;
        let fork = repository.text(&["merge-base", &named, "HEAD"]);
        let (commit, commits_since_fork) = match (other, fork) {
            (Some(_), Ok(fork)) => (fork, 0),
            (Some(_), Err(_)) => {
                return Err(io::Error::other("it shares no commit with HEAD; a shallow clone needs more depth"));
            }
            (None, Ok(fork)) if fork != named => {
                let count = repository.text(&["rev-list", "--count", &format!("{fork}..{named}")])?;
                (named, count.parse().unwrap_or_default())
            }
            (None, _) => (named, 0),
        };
        let mut overlays = Overlays { tree: &*tree, base: BTreeMap::new(), head: BTreeMap::new(), changed: Vec::new() };
        overlays.add(&repository, &commit)?;
        let Overlays { mut base, head, mut changed, .. } = overlays;
        // Without it the base would have no inventory, and every host would be new.
        let settings = tree.real_path(tree.cwd()).join("playsim.yml");
        if matches!(base.get(&settings), Some(Stored::Absent)) {
            base.remove(&settings);
            changed.retain(|file| file.path != settings);
        }
        changed.sort_by(|one, other| one.path.cmp(&other.path));
        let [base, head] = [base, head].map(|overlay| Arc::new(Revision::new(tree.clone(), overlay)));
        Ok(Self { base, head, changed, commits_since_fork, name: name.to_owned() })
    }

    /// Fails if a run has asked for a file that git could not give, since it may have taken that for absent.
    pub fn check(&self) -> Result<(), Diagnostic> {
        let Some((path, reason)) = self.base.unreadable.get().or(self.head.unreadable.get()) else { return Ok(()) };
        let shown = path.strip_prefix(self.base.real_path(self.base.cwd())).unwrap_or(path).display();
        let error =
            Diagnostic::error(format!("cannot read '{shown}' from git to compare with '{}': {reason}", self.name));
        Err(error
            .help("playsim fetches nothing: in a partial clone, `git diff` of that revision fetches what is missing"))
    }
}

impl Overlays<'_> {
    fn add(&mut self, repository: &Arc<Repository>, commit: &str) -> io::Result<()> {
        if !repository.has_working_tree() {
            return repository
                .tree(commit)?
                .into_iter()
                .try_for_each(|entry| self.add_difference(repository, commit, entry, true));
        }
        for entry in repository
            .skipped()?
            .into_iter()
            .filter(|entry| entry.mode != SUBMODULE && self.tree.status(&entry.path).is_none())
        {
            let stored = stored(repository, &entry, true)?;
            self.base.insert(entry.path.clone(), stored.clone());
            self.head.insert(entry.path, stored);
        }
        let differences = repository.differences(commit)?;
        let is_file = |mode: &str| mode.starts_with("100");
        let is_on_both_sides = |(entry, new_mode): &&(Entry, String)| {
            is_file(&entry.mode)
                && is_file(new_mode)
                && self.tree.is_file(&entry.path)
                && !entry.path.to_string_lossy().contains(['\n', '"'])
        };
        let on_both_sides: Vec<&Path> =
            differences.iter().filter(is_on_both_sides).map(|(entry, _)| entry.path.as_path()).collect();
        let hashes: BTreeMap<_, _> =
            on_both_sides.iter().map(|path| path.to_path_buf()).zip(repository.hashes(&on_both_sides)?).collect();
        let mut submodules: BTreeMap<_, _> =
            repository.submodules()?.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        for (entry, new_mode) in differences {
            submodules.remove(&entry.path);
            match hashes.get(&entry.path) {
                // Only its time, or the line ends that git converts.
                Some(hashes) if hashes.contains(&entry.object) && entry.mode == new_mode => {}
                _ if new_mode == SUBMODULE && entry.mode != SUBMODULE => self.add_new_submodule(entry.path)?,
                hashes => self.add_difference(
                    repository,
                    commit,
                    entry,
                    hashes.is_none_or(|[plain, stored]| plain != stored),
                )?,
            }
        }
        // One that is at the same commit may still be edited.
        for entry in submodules.into_values().filter(|entry| entry.path.join(".git").exists()) {
            self.add(&Arc::new(Repository::at(&entry.path, &entry.path)), &entry.object)?;
        }
        self.changed
            .extend(repository.untracked()?.into_iter().map(|path| ChangedFile { path, state: Changed::Untracked }));
        Ok(())
    }

    fn add_difference(
        &mut self,
        repository: &Arc<Repository>,
        commit: &str,
        entry: Entry,
        converts: bool,
    ) -> io::Result<()> {
        if entry.mode != SUBMODULE {
            self.base.insert(entry.path.clone(), stored(repository, &entry, converts)?);
            self.changed.push(ChangedFile { path: entry.path, state: Changed::Tracked });
            return Ok(());
        }
        let own = repository.submodule(&entry.path, commit).filter(|own| own.commit(&entry.object).is_ok());
        // An empty folder is a submodule that is not checked out, and no sign that its files are gone.
        match own.filter(|own| {
            own.has_working_tree()
                || self.tree.list(&entry.path).is_ok_and(|names| !names.is_empty())
                || !self.tree.exists(&entry.path)
        }) {
            Some(own) => self.add(&Arc::new(own), &entry.object),
            None => {
                let reason = format!(
                    "it is a submodule that is not checked out, or whose clone lacks the commit {:.10}",
                    entry.object
                );
                self.changed.push(ChangedFile { path: entry.path, state: Changed::Unreadable(reason) });
                Ok(())
            }
        }
    }

    fn add_new_submodule(&mut self, path: PathBuf) -> io::Result<()> {
        if !path.join(".git").exists() {
            self.changed.push(ChangedFile {
                path,
                state: Changed::Unreadable("it is a submodule that is not checked out".into()),
            });
            return Ok(());
        }
        for entry in Repository::at(&path, &path).tree("HEAD")? {
            self.base.entry(entry.path.clone()).or_insert(Stored::Absent);
            self.changed.push(ChangedFile { path: entry.path, state: Changed::Tracked });
        }
        self.base.insert(path.join(".git"), Stored::Absent);
        Ok(())
    }
}

fn stored(repository: &Arc<Repository>, Entry { mode, object, path }: &Entry, converts: bool) -> io::Result<Stored> {
    Ok(match mode.as_str() {
        "120000" => Stored::Link(path_of(&repository.blob(object, path, false)?).to_owned()),
        "100644" | "100755" => Stored::File(Blob {
            repository: repository.clone(),
            object: object.clone(),
            executable: mode == "100755",
            converts,
        }),
        _ => Stored::Absent,
    })
}
