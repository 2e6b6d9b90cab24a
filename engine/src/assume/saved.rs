//! The output of `setup`, as `ansible -m setup --tree FOLDER` saves it.

use std::path::Path;

use rayon::prelude::*;

use super::Supplied;
use crate::loader::Loader;
use crate::source::{Diagnostic, FileId};
use crate::value::{Mark, Value};
use crate::yaml::{self, json};

#[derive(Debug)]
pub struct Saved {
    pub facts: Supplied,
    /// Whether every subset was gathered, and nothing was filtered out.
    pub complete: bool,
}

/// A module's whole result, or just its facts. `None` if the host did not answer.
pub fn read_file(loader: &Loader, path: &Path) -> Result<Option<Saved>, Diagnostic> {
    let (file, text) = (FileId::new(path), loader.text(path)?);
    let mark = if loader.dialect.unsafe_text() { Mark::Unsafe } else { Mark::Plain };
    let saved = match json::parse_value(&text, file, mark, &Ok) {
        Ok(saved) => saved,
        Err(error) if error.is_limit => return Err(error),
        Err(_) => yaml::parse_data(&text, file)?.to_value(),
    };
    if ["unreachable", "failed"].iter().any(|key| matches!(saved.get(key), Some(Value::Bool(true)))) {
        loader
            .warnings
            .add(Diagnostic::warning("these saved facts are ignored, because gathering failed").at(file.whole()));
        return Ok(None);
    }
    let Value::Dict(facts) = loader.fact_pool.add(saved.get("ansible_facts").unwrap_or(&saved)) else {
        return Err(
            Diagnostic::error("expected the saved output of the setup module, which is a dict").at(file.whole())
        );
    };
    let subsets = facts.get("gather_subset").and_then(Value::as_list);
    let complete = subsets.is_some_and(|subsets| subsets.members() == [Value::from("all")]);
    Ok(Some(Saved { facts: (facts, file.whole()), complete }))
}

/// Each file is named after its host, perhaps with an extension.
pub fn read_folder(loader: &Loader, folder: &Path) -> Result<Vec<(String, Saved)>, Diagnostic> {
    let unreadable =
        |error| Diagnostic::error(format!("cannot list the saved facts in '{}': {error}", loader.show(folder)));
    let mut names = loader.world.list(folder).map_err(unreadable)?;
    names.retain(|name| !name.starts_with('.') && !loader.world.is_dir(&folder.join(name)));
    let read = |name: &String| {
        let host = [".json", ".yml", ".yaml"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name);
        Ok(read_file(loader, &folder.join(name))?.map(|saved| (host.to_owned(), saved)))
    };
    let all: Vec<Result<_, Diagnostic>> = names.par_iter().map(read).collect();
    all.into_iter().filter_map(Result::transpose).collect()
}
