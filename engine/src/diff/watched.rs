//! A world that remembers which files a run has looked at.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::source::{FileKind, Metadata, Status, World};

pub struct Watched {
    world: Arc<dyn World>,
    seen: Mutex<FxHashSet<PathBuf>>,
}

impl Watched {
    pub fn new(world: Arc<dyn World>) -> Arc<Self> {
        Arc::new(Self { world, seen: Mutex::default() })
    }

    /// The world itself, where looking is not remembered.
    pub fn unwatched(&self) -> &dyn World {
        &*self.world
    }

    /// The files that have been read or found so far, with their links resolved.
    pub fn seen(&self) -> FxHashSet<PathBuf> {
        self.seen.lock().iter().map(|path| self.world.real_path(path)).collect()
    }

    fn note(&self, path: &Path) {
        let mut seen = self.seen.lock();
        if !seen.contains(path) {
            seen.insert(path.to_owned());
        }
    }
}

impl World for Watched {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let read = self.world.read(path);
        if !read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            self.note(path);
        }
        read
    }

    fn metadata(&self, path: &Path) -> Option<Metadata> {
        self.world.metadata(path).inspect(|found| {
            if found.kind != FileKind::Directory {
                self.note(path)
            }
        })
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<String>> {
        self.world.list(directory)
    }

    fn cwd(&self) -> &Path {
        self.world.cwd()
    }

    fn env(&self, name: &str) -> Option<String> {
        self.world.env(name)
    }

    fn now(&self) -> SystemTime {
        self.world.now()
    }

    fn is_symlink(&self, path: &Path) -> bool {
        self.world.is_symlink(path)
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.world.real_path(path)
    }

    fn status(&self, path: &Path) -> Option<Status> {
        self.world.status(path)
    }
}
