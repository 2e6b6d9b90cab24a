//! Asking git about one repository, in a way that changes nothing, runs no filter and opens no connection.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sha2::{Digest, Sha256};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";

pub(super) struct Repository {
    /// The working tree's, or the git folder of a submodule that has none.
    folder: PathBuf,
    /// Where its files are, or would be.
    pub root: PathBuf,
    /// The settings that switch off each configured filter.
    without_filters: Vec<String>,
}

pub(super) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// One line of a listing of files.
pub(super) struct Entry {
    pub mode: String,
    pub object: String,
    pub path: PathBuf,
}

impl Repository {
    pub fn at(folder: &Path, root: &Path) -> Self {
        let mut repository = Self { folder: folder.to_owned(), root: root.to_owned(), without_filters: Vec::new() };
        let names = repository.text(&["config", "--name-only", "--get-regexp", r"^filter\."]).unwrap_or_default();
        for filter in names.lines().filter_map(|name| name.rsplit_once('.')).map(|(filter, _)| filter) {
            let settings = ["smudge=", "clean=", "process=", "required=false"];
            repository
                .without_filters
                .extend(settings.into_iter().flat_map(|setting| ["-c".to_owned(), format!("{filter}.{setting}")]));
        }
        repository
    }

    pub fn run(&self, args: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.current_dir(&self.folder).arg("--no-optional-locks").args(&self.without_filters);
        git.args(["-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=false", "-c", "core.safecrlf=false"]);
        if self.folder != self.root {
            git.args(["--git-dir=.", "--work-tree=."]);
        }
        // A partial clone would fetch what it lacks. An older git does not know the first, and fails on the second.
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        // A hook sets these for its own repository, which a submodule is not.
        for name in
            ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"].into_iter().filter(|_| self.root.join(".git").exists())
        {
            git.env_remove(name);
        }
        let mut child = git.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let output = std::thread::scope(|threads| {
            threads.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        })?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        match output.status.success() {
            true => Ok(output.stdout),
            false => {
                Err(io::Error::other(complaint.lines().next_back().unwrap_or("there is no such commit").to_owned()))
            }
        }
    }

    pub fn text(&self, args: &[&str]) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args, &[])?).trim().to_owned())
    }

    pub fn commit(&self, name: &str) -> io::Result<String> {
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
    }

    /// `pick` gives the positions of the mode and the object among the words before the tab, for a line that is wanted.
    fn entries(&self, listing: &[u8], mut pick: impl FnMut(&[&str]) -> Option<(usize, usize)>) -> Vec<Entry> {
        let entry = |line: &[u8]| {
            let (about, file) = line.split_at(line.iter().position(|byte| *byte == b'\t')?);
            let words: Vec<_> = str::from_utf8(about).ok()?.split(' ').collect();
            let (mode, object) = pick(&words)?;
            Some(Entry {
                mode: words[mode].to_owned(),
                object: words[object].to_owned(),
                path: self.root.join(path_of(&file[1..])),
            })
        };
        listing.split(|byte| *byte == 0).filter_map(entry).collect()
    }

    pub fn tree(&self, commit: &str) -> io::Result<Vec<Entry>> {
        Ok(self.entries(&self.run(&["ls-tree", "-r", "-z", "--full-tree", commit], &[])?, |_| Some((0, 2))))
    }

    /// The files that a sparse checkout leaves out, or whose edits git is told to overlook.
    pub fn skipped(&self) -> io::Result<Vec<Entry>> {
        let listing = self.run(&["ls-files", "-z", "--stage", "-t"], &[])?;
        Ok(self.entries(&listing, |words| (words[0] == "S").then_some((1, 2))))
    }

    /// What may differ between a commit and the working tree, as the commit has it, with the working tree's mode.
    pub fn differences(&self, commit: &str) -> io::Result<Vec<(Entry, String)>> {
        let listing =
            self.run(&["diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules=dirty", commit, "--"], &[])?;
        let (mut fields, mut all) = (listing.split(|byte| *byte == 0), Vec::new());
        while let (Some(about), Some(file)) = (fields.next(), fields.next()) {
            if let [mode, new_mode, object, ..] =
                String::from_utf8_lossy(&about[1..]).split(' ').collect::<Vec<_>>()[..]
            {
                all.push((
                    Entry { mode: mode.to_owned(), object: object.to_owned(), path: self.root.join(path_of(file)) },
                    new_mode.to_owned(),
                ));
            }
        }
        Ok(all)
    }

    pub fn submodules(&self) -> io::Result<Vec<Entry>> {
        let listing = self.run(&["ls-files", "-z", "--stage"], &[])?;
        Ok(self.entries(&listing, |words| (words[0] == "160000").then_some((0, 1))))
    }

    pub fn untracked(&self) -> io::Result<Vec<PathBuf>> {
        let listing = self.run(&["ls-files", "-z", "--others", "--exclude-standard"], &[])?;
        Ok(listing
            .split(|byte| *byte == 0)
            .filter(|name| !name.is_empty())
            .map(|name| self.root.join(path_of(name)))
            .collect())
    }

    /// The object that each file would be: as it is, and with its line ends as git stores them.
    pub fn hashes(&self, paths: &[&Path]) -> io::Result<Vec<[String; 2]>> {
        let line = |path: &&Path| [self.relative(path).as_os_str().as_bytes(), b"\n"].concat();
        let names: Vec<u8> = paths.iter().flat_map(line).collect();
        let hash = |how: &[&str]| self.run(&[&["hash-object", "--stdin-paths"], how].concat(), &names);
        let (plain, stored) = (hash(&["--no-filters"])?, hash(&[])?);
        let lines = |text: &[u8]| Vec::from_iter(String::from_utf8_lossy(text).lines().map(String::from));
        Ok(lines(&plain).into_iter().zip(lines(&stored)).map(<[String; 2]>::from).collect())
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The filter that git would pass a file through, if it has been told how.
    pub fn filter_of(&self, path: &Path) -> Option<String> {
        let name = (!self.without_filters.is_empty()).then(|| self.relative(path).to_string_lossy())?;
        let filter = self.text(&["check-attr", "filter", "--", &name]).ok()?.rsplit(' ').next()?.to_owned();
        self.without_filters.contains(&format!("filter.{filter}.smudge=")).then_some(filter)
    }

    /// With `converts`, as a checkout would write it to `path`.
    pub fn blob(&self, object: &str, path: &Path, converts: bool) -> io::Result<Vec<u8>> {
        match converts {
            true => {
                self.run(&["cat-file", "--filters", &format!("--path={}", self.relative(path).display()), object], &[])
            }
            false => self.run(&["cat-file", "blob", object], &[]),
        }
    }

    /// The file that a pointer of Git LFS stands for, if it is on this machine. `own` is the working tree's.
    pub fn behind_pointer(&self, pointer: &[u8], own: Option<&[u8]>) -> Option<Vec<u8>> {
        let text = str::from_utf8(pointer).ok().filter(|text| text.starts_with(LFS_POINTER))?;
        let digest =
            text.lines().find_map(|line| line.strip_prefix("oid sha256:")).filter(|digest| digest.len() == 64)?;
        if let Some(own) = own.filter(|own| hex::encode(Sha256::digest(own)) == digest) {
            return Some(own.to_vec());
        }
        let name = format!("lfs/objects/{}/{}/{digest}", digest.get(..2)?, digest.get(2..4)?);
        std::fs::read(self.folder.join(self.text(&["rev-parse", "--git-common-dir"]).ok()?).join(name)).ok()
    }

    /// A submodule's repository, even if the working tree no longer has it. `commit` is one of this repository's.
    pub fn submodule(&self, path: &Path, commit: &str) -> Option<Self> {
        if path.join(".git").exists() {
            return Some(Self::at(path, path));
        }
        let paths =
            self.text(&["config", "--blob", &format!("{commit}:.gitmodules"), "--get-regexp", r"\.path$"]).ok()?;
        let is_own = |(_, named): &(&str, &str)| Path::new(named) == self.relative(path);
        let name =
            paths.lines().filter_map(|line| line.split_once(".path ")).find(is_own)?.0.strip_prefix("submodule.")?;
        let folder = self.folder.join(self.text(&["rev-parse", "--git-path", &format!("modules/{name}")]).ok()?);
        folder.is_dir().then(|| Self::at(&folder, path))
    }

    pub fn has_working_tree(&self) -> bool {
        self.folder == self.root
    }
}
