//! Where Ansible looks for the files that tasks name.

use std::path::{Path, PathBuf};

use super::graph::{Frame, FrameKind, Task};
use crate::source::{World, normalize};

/// `ansible_search_path`: the task's role and those above it, the task's own folder, and the playbook's.
pub fn search_path(task: &Task, playbook_folder: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> =
        task.role().into_iter().flat_map(|role| role.chain()).map(|role| role.folder.path.clone()).collect();
    let own_folder = task.spec.location.file.path().parent().filter(|_| !task.spec.location.file.is_label());
    for folder in own_folder.into_iter().chain([playbook_folder]) {
        if !folders.iter().any(|known| known == folder) {
            folders.push(folder.to_owned());
        }
    }
    folders
}

/// The places tried for a file below `subfolder` of `base`, in order.
fn relative_to(base: &Path, subfolder: &Path, is_role: bool, playbook_folder: &Path, cwd: &Path) -> Vec<PathBuf> {
    let top = if is_role && base.ends_with("tasks") { base.parent().unwrap_or(base) } else { base };
    let tasks = is_role.then(|| top.join("tasks"));
    let near = [base.join(subfolder), top.join(subfolder)].into_iter().chain(tasks);
    near.chain([cwd.join(subfolder), top.to_owned(), playbook_folder.join(subfolder), playbook_folder.to_owned()])
        .collect()
}

/// The folders in which an include or import inside `frame` looks for its file, in order.
pub fn include_folders(frame: &Frame, is_static: bool, playbook_folder: &Path, world: &dyn World) -> Vec<PathBuf> {
    let part = Path::new(if frame.in_handlers { "handlers" } else { "tasks" });
    let role = frame.role.as_ref().map(|role| role.folder.path.as_path());
    let relative_to =
        |base: &Path, subfolder: &Path, is_role| relative_to(base, subfolder, is_role, playbook_folder, world.cwd());
    let (mut folders, mut cumulative) = (Vec::new(), PathBuf::new());
    for outer in frame.chain() {
        let named = match &outer.kind {
            FrameKind::ImportedTasks(file) | FrameKind::StaticInclude(file) | FrameKind::IncludedTasks(file) => {
                Path::new(file.as_str()).parent().unwrap_or(Path::new(""))
            }
            FrameKind::ImportedRole(folder) | FrameKind::IncludedRole(folder) => folder,
            _ => continue,
        };
        cumulative = if cumulative.is_absolute() && !is_static { named.to_owned() } else { named.join(cumulative) };
        match role {
            Some(role) => {
                if !is_static {
                    folders.extend(relative_to(role, part, true));
                }
                folders.extend(relative_to(&normalize(&role.join(part).join(&cumulative)), part, true));
            }
            None => folders.extend(relative_to(playbook_folder, &cumulative, false)),
        }
    }
    folders.extend(role.map_or_else(|| vec![playbook_folder.to_owned()], |role| relative_to(role, part, true)));
    let mut seen = rustc_hash::FxHashSet::default();
    folders.iter().map(|folder| normalize(folder)).filter(|folder| seen.insert(folder.clone())).collect()
}

pub fn first_existing(folders: &[PathBuf], name: &str, world: &dyn World) -> Option<PathBuf> {
    folders.iter().map(|folder| world.absolute(folder, name)).find(|path| world.exists(path))
}
