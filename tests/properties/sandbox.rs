//! A machine whose files are in memory, and an evaluator over given variables.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use playsim_engine::config::Config;
use playsim_engine::dialect::Dialect;
use playsim_engine::jinja::{Environment, Evaluator, Memo, Owner, Scope};
use playsim_engine::loader::Loader;
use playsim_engine::source::{FileKind, Metadata, World, normalize};
use playsim_engine::value::{Cause, Name, Outcome, Value};
use playsim_stdlib::Stdlib;

pub struct Sandbox(BTreeMap<PathBuf, Vec<u8>>);

impl Sandbox {
    pub fn with(files: &[(&str, &[u8])]) -> Arc<Self> {
        Arc::new(Self(files.iter().map(|(name, bytes)| (Path::new("/project").join(name), bytes.to_vec())).collect()))
    }
}

impl World for Sandbox {
    fn cwd(&self) -> &Path {
        Path::new("/project")
    }

    fn env(&self, _: &str) -> Option<String> {
        None
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(&normalize(path)).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let below = self.0.keys().filter_map(|path| path.strip_prefix(normalize(folder)).ok()?.iter().next());
        let names: BTreeSet<_> = below.map(|name| name.to_string_lossy().into_owned()).collect();
        if names.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(names.into_iter().collect()) }
    }

    fn metadata(&self, path: &Path) -> Option<Metadata> {
        let path = normalize(path);
        let (next, _) = self.0.range(path.clone()..).next().filter(|(next, _)| next.starts_with(&path))?;
        let kind = if *next == path { FileKind::File } else { FileKind::Directory };
        Some(Metadata { kind, modified: self.now(), executable: false, world_writable: false })
    }

    fn is_symlink(&self, _: &Path) -> bool {
        false
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        normalize(path)
    }
}

pub const RELEASES: usize = Dialect::ALL.len();

/// A loader with the default settings of the release at this position in [`Dialect::ALL`].
pub fn loader(release: usize, files: &[(&str, &[u8])]) -> Loader {
    loader_in(release, Sandbox::with(files))
}

pub fn loader_in(release: usize, world: Arc<dyn World>) -> Loader {
    let dialect = Dialect::ALL[release];
    let config = Config::load(&*world, dialect).unwrap();
    Loader::new(world, dialect, config)
}

pub type Variables = [(&'static str, Value)];

struct Given<'a>(&'a Variables);

impl Scope for Given<'_> {
    fn variable(&self, _: Owner, name: Name) -> Option<Cow<'_, Value>> {
        let found = self.0.iter().find(|(given, value)| *given == name.as_str() && !value.is_undefined());
        found.map(|(_, value)| Cow::Borrowed(value))
    }

    fn names(&self, _: Owner) -> (Vec<Name>, Option<Arc<Cause>>) {
        (self.0.iter().map(|(name, _)| Name::new(name)).collect(), None)
    }
}

/// What `run` gives, and whether the evaluator says that it may fail.
pub fn evaluate(release: usize, variables: &Variables, run: impl FnOnce(&mut Evaluator) -> Outcome) -> (Outcome, bool) {
    const SETTINGS: &[u8] = b"[defaults]\njinja2_extensions = jinja2.ext.loopcontrols";
    static LOADERS: LazyLock<[Loader; RELEASES]> = LazyLock::new(|| {
        Dialect::ALL.map(|dialect| dialect as usize).map(|release| loader(release, &[("ansible.cfg", SETTINGS)]))
    });
    let (environment, scope, mut memo) =
        (Environment::new(&LOADERS[release], &Stdlib), Given(variables), Memo::disabled());
    let mut evaluator = Evaluator::new(&environment, &scope, &mut memo);
    (run(&mut evaluator), evaluator.may_fail())
}
