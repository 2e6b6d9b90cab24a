use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::{FileId, World};

/// File names for programs: relative to the working folder, with symlinks resolved.
pub struct FileNames<'a> {
    world: &'a dyn World,
    cwd: PathBuf,
    known: FxHashMap<FileId, String>,
}

impl<'a> FileNames<'a> {
    pub fn new(world: &'a dyn World) -> Self {
        Self { world, cwd: world.real_path(world.cwd()), known: FxHashMap::default() }
    }

    pub fn of(&mut self, file: FileId) -> &str {
        self.known.entry(file).or_insert_with(|| {
            let relative =
                (!file.is_label()).then(|| pathdiff::diff_paths(self.world.real_path(file.path()), &self.cwd));
            relative.flatten().as_deref().unwrap_or(file.path()).to_string_lossy().into_owned()
        })
    }
}
