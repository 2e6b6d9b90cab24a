//! The files and folders that a name may mean which is unknown, or known only in part.

use std::path::{Path, PathBuf};

use crate::loader::Loader;
use crate::python::fnmatch;
use crate::source::{World, normalize};
use crate::standing::Standing;
use crate::value::Unknown;

/// More entries than this below a folder are not searched for a name that is unknown.
const MOST_SEARCHED: usize = 2000;
/// A name such as `{{ id }}.yml` fits every file of a project. Past this many, only those beside it are candidates.
const MOST_BELOW: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    File,
    Folder,
}

/// What a name that is unknown, or known in part, may mean.
pub struct Candidates {
    /// Each with the name that leads to it.
    pub paths: Vec<(String, PathBuf)>,
    /// False if it may also be something that is not among them.
    pub is_complete: bool,
}

pub fn fitting(folders: &[PathBuf], name: &Unknown, wanted: Wanted, loader: &Loader) -> Candidates {
    let (world, is_word) = (&*loader.world, name.cause.hides_a_word());
    let mut found = Candidates { paths: Vec::new(), is_complete: true };
    for glob in name.patterns() {
        if glob.contains('*') {
            loader.relies.on(Standing::NamesStayInFolder);
        }
        let mut paths = matching_entries(folders, &glob, wanted, world);
        if !is_word && glob.contains('*') {
            // A gap may hold further folders. One at the start may be an absolute path.
            let is_anywhere = glob == "*" || glob.starts_with("*/");
            let below = (!is_anywhere && wanted == Wanted::File).then(|| files_below(folders, &glob, world));
            let is_whole_project = |files: &Option<Vec<_>>| files.as_ref().is_none_or(|all| all.len() > MOST_BELOW);
            let starts_with_gap = glob.rsplit('/').next().is_some_and(|name| name.starts_with('*'));
            if starts_with_gap && !paths.is_empty() && below.as_ref().is_some_and(is_whole_project) {
                loader.relies.on(Standing::NamesStartWithNoFolder);
            } else {
                found.is_complete &= !is_anywhere && !matches!(below, Some(None));
                paths.extend(below.flatten().unwrap_or_default());
            }
            found.is_complete &= !(paths.is_empty() && glob.starts_with(['*', '/']));
        }
        for (name, path) in paths {
            if !found.paths.iter().any(|known| known.0 == name || known.1 == path) {
                found.paths.push((name, path));
            }
        }
    }
    found
}

/// The files whose path from one of `folders` fits a glob in which `*` also matches `/`. `None` if there are too many.
pub fn files_below(folders: &[PathBuf], glob: &str, world: &dyn World) -> Option<Vec<(String, PathBuf)>> {
    let known_start = &glob[..glob.find(['*', '[']).unwrap_or(glob.len())];
    let top = &known_start[..known_start.rfind('/').map_or(0, |at| at + 1)];
    let (mut found, mut searched) = (Vec::new(), 0);
    for folder in folders {
        let mut pending = vec![top.to_owned()];
        while let Some(within) = pending.pop() {
            for entry in world.list(&folder.join(&within)).unwrap_or_default() {
                let (name, path) = (format!("{within}{entry}"), normalize(&folder.join(&within).join(&entry)));
                searched += 1;
                if searched > MOST_SEARCHED {
                    return None;
                } else if !world.is_dir(&path) {
                    found.extend(fnmatch(glob, &name).then_some((name, path)));
                } else if name.starts_with(known_start) && !entry.starts_with('.') {
                    pending.push(name + "/");
                }
            }
        }
    }
    Some(found)
}

/// The files whose name fits a glob, each with that name.
pub fn matching(folders: &[PathBuf], glob: &str, world: &dyn World) -> Vec<(String, PathBuf)> {
    matching_entries(folders, glob, Wanted::File, world)
}

fn matching_entries(folders: &[PathBuf], glob: &str, wanted: Wanted, world: &dyn World) -> Vec<(String, PathBuf)> {
    let mut found: Vec<(String, PathBuf)> = Vec::new();
    for folder in folders {
        let mut paths = vec![if glob.starts_with('/') {
            ("/".to_owned(), PathBuf::from("/"))
        } else {
            (String::new(), folder.clone())
        }];
        for part in glob.split('/').filter(|part| !part.is_empty()) {
            let names = |path: &Path| match part.contains(['*', '?', '[']) {
                true => world.list(path).unwrap_or_default().into_iter().filter(|name| fnmatch(part, name)).collect(),
                false => vec![part.to_owned()],
            };
            let step = |(name, path): &(String, PathBuf)| {
                let joined = |next: String| {
                    (Path::new(name).join(&next).to_string_lossy().into_owned(), normalize(&path.join(next)))
                };
                names(path).into_iter().map(joined).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(step).collect();
        }
        paths.retain(|(name, path)| {
            let is_wanted = if wanted == Wanted::File { world.is_file(path) } else { world.is_dir(path) };
            is_wanted && !found.iter().any(|known| known.0 == *name || known.1 == *path)
        });
        found.extend(paths);
    }
    found
}
