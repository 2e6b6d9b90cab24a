//! Python's `posixpath` and `glob`, which work on text and keep its spelling.

use std::path::PathBuf;

use playsim_engine::source::World;

use crate::prelude::*;

pub fn split(path: &str) -> (&str, &str) {
    let (head, tail) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    (Some(head.trim_end_matches('/')).filter(|trimmed| !trimmed.is_empty()).unwrap_or(head), tail)
}

pub fn join(base: &str, path: &str) -> String {
    match base {
        _ if path.starts_with('/') => path.into(),
        _ if base.is_empty() || base.ends_with('/') => format!("{base}{path}"),
        _ => format!("{base}/{path}"),
    }
}

pub fn components(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

pub fn normalize(path: &str) -> String {
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut kept = Vec::new();
    for part in components(path) {
        if part != ".." || kept.last().map_or(root.is_empty(), |last| *last == "..") {
            kept.push(part);
        } else {
            kept.pop();
        }
    }
    if root.is_empty() && kept.is_empty() { ".".into() } else { root.to_owned() + &kept.join("/") }
}

/// The folder that relative paths start at while a task runs.
pub fn working_folder(context: &dyn Context) -> String {
    context.world().cwd().to_string_lossy().into_owned()
}

/// The path to ask the world about. An empty text names no file, and not the working folder.
pub fn on_disk(world: &dyn World, path: &str) -> Option<PathBuf> {
    (!path.is_empty()).then(|| world.cwd().join(path))
}

/// The files that match a pattern, in no particular order.
pub fn glob_files(context: &mut dyn Context, pattern: &str) -> Outcome<Vec<Value>> {
    let (world, mut found) = (context.world(), vec![String::new()]);
    for part in pattern.split_inclusive('/') {
        let (name, slash) = part.strip_suffix('/').map_or((part, ""), |name| (name, "/"));
        if !name.contains(['*', '?', '[']) {
            found.iter_mut().for_each(|path| path.push_str(part));
            continue;
        }
        let mut matched = Vec::new();
        for folder in &found {
            context.unwritten(folder.as_ref(), FileRole::Listing)?;
            let entries = world.list(&world.cwd().join(folder)).unwrap_or_default().into_iter();
            let visible = entries.filter(|entry| name.starts_with('.') || !entry.starts_with('.'));
            matched.extend(
                visible.filter(|entry| python::fnmatch(name, entry)).map(|entry| format!("{folder}{entry}{slash}")),
            );
            limits::LIST_ITEMS.check(matched.len())?;
        }
        found = matched;
    }
    found.iter().try_for_each(|path| context.unwritten(path.as_ref(), FileRole::Data))?;
    found.retain(|path| on_disk(world, path).is_some_and(|path| world.is_file(&path)));
    found.iter().for_each(|path| context.has_listed(path.as_ref()));
    Ok(found.into_iter().map(Value::from).collect())
}
