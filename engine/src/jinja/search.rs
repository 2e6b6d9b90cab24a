//! Finding a file in a task's search path.

use std::path::{Path, PathBuf};

use super::scope::{FileRole, Scope};
use crate::source::{World, normalize};
use crate::value::{Fault, Outcome};

/// Finds a file as Ansible does for `src` and for lookups: `subfolder/name`, then `name`, in each folder.
pub fn find_in_search_path(world: &dyn World, search_path: &[PathBuf], subfolder: &str, name: &str) -> Option<PathBuf> {
    paths_tried(world, search_path, subfolder, name, false)
        .into_iter()
        .find(|path| world.exists(path))
        .map(|path| normalize(&path))
}

/// With `tries_tasks`, a folder directly below `tasks` is preceded by the role's `subfolder` and by `tasks` itself.
pub(super) fn paths_tried(
    world: &dyn World,
    search_path: &[PathBuf],
    subfolder: &str,
    name: &str,
    tries_tasks: bool,
) -> Vec<PathBuf> {
    if name.starts_with(['/', '~']) {
        return vec![world.absolute(world.cwd(), name)];
    }
    let names_subfolder = name.split('/').next() == Some(subfolder);
    let in_folder = |folder: &PathBuf| {
        let tasks = folder.parent().filter(|parent| tries_tasks && parent.ends_with("tasks"));
        let above = tasks.into_iter().flat_map(|tasks| [tasks.with_file_name(subfolder).join(name), tasks.join(name)]);
        let own = (!names_subfolder).then(|| folder.join(subfolder).join(name)).into_iter().chain([folder.join(name)]);
        above.chain(own).collect::<Vec<_>>()
    };
    search_path.iter().flat_map(in_folder).collect()
}

/// Is unknown if the run may have written the file that a search finds, or one that it would find first.
/// `if_missing` is what the file is to the run if there is none.
pub fn check_unwritten(
    scope: &dyn Scope,
    world: &dyn World,
    subfolder: &str,
    name: &str,
    if_missing: FileRole,
) -> Outcome<()> {
    if !scope.writes_files() {
        return Ok(());
    }
    let check =
        |path: &Path, role| scope.written(&normalize(path), role).map_or(Ok(()), |cause| Err(Fault::unknown(cause)));
    let tried = paths_tried(world, scope.search_path(), subfolder, name, scope.is_in_role());
    for path in &tried {
        check(path, FileRole::Source)?;
        if world.exists(path) {
            return Ok(());
        }
    }
    tried.first().map_or(Ok(()), |path| check(path, if_missing))
}
