//! Ansible mostly takes a folder that it may not read for an empty one, and says nothing.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Diagnostic, Metadata, Status, Warnings, World};

/// A world that warns of each such folder that it is asked to list.
pub struct WarnsOfUnreadable {
    pub world: Arc<dyn World>,
    pub warnings: Arc<Warnings>,
}

impl World for WarnsOfUnreadable {
    fn list(&self, directory: &Path) -> io::Result<Vec<String>> {
        let names = self.world.list(directory);
        let is_denied = match &names {
            Err(error) => error.kind() == io::ErrorKind::PermissionDenied && self.is_dir(directory),
            // It may be listed and still not entered.
            Ok(_) => self.status(directory).is_some() && self.status(&directory.join(".")).is_none(),
        };
        if is_denied {
            let shown = directory.strip_prefix(self.cwd()).unwrap_or(directory).display();
            let warning = Diagnostic::warning(format!("cannot read the folder '{shown}': permission denied"));
            self.warnings.add(warning.help("the prediction is for an Ansible that cannot read it either"));
        }
        names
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

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.world.read(path)
    }

    fn metadata(&self, path: &Path) -> Option<Metadata> {
        self.world.metadata(path)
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
