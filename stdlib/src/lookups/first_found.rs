//! The `first_found` lookup.

use super::lists::flattened_once;
use super::{Lookups, switch};
use crate::paths;
use crate::prelude::*;

pub const LOOKUPS: Lookups =
    &[lookup("first_found", first_found, "The first of several files that exists.").accepting(Accepts::all())];

/// The names to try, in order. An unknown one matters only if none before it exists.
struct Search {
    candidates: Vec<Value>,
    paths: Value,
    skip: bool,
    /// Before 2.10 only a lone text is split, at spaces too, and a mapping with no paths replaces what came before.
    old: bool,
}

impl Search {
    fn names(&self, names: &Value, separators: &[char], nested: bool) -> Outcome<Vec<Value>> {
        Ok(match names {
            Value::Str(_) if self.old && nested => vec![names.clone()],
            Value::Str(text) => {
                text.split(|c| separators.contains(&c) || (self.old && c == ' ')).map(Value::from).collect()
            }
            Value::None if !nested => Vec::new(),
            Value::Undefined(_) | Value::Unknown(_) => vec![names.clone()],
            _ => names
                .iterate()?
                .iter()
                .map(|name| self.names(name, separators, true))
                .collect::<Outcome<Vec<_>>>()?
                .concat(),
        })
    }

    fn add(&mut self, term: &Value) -> Outcome<()> {
        let files = match term {
            Value::Dict(options) => {
                options.entries()?;
                self.paths = options.get("paths").cloned().unwrap_or_default();
                self.skip = switch(options.get("skip").map(Value::known).transpose()?, false);
                self.names(options.get("files").unwrap_or(&Value::None), &[',', ';'], false)?
            }
            Value::List(terms) => return terms.items()?.iter().try_for_each(|term| self.add(term)),
            _ if self.old => {
                self.candidates.push(term.clone());
                return Ok(());
            }
            _ => self.names(term, &[',', ';'], true)?,
        };
        let folders = self.names(&self.paths, &[',', ':', ';'], false)?;
        if folders.is_empty() {
            self.candidates.truncate(if self.old { 0 } else { usize::MAX });
            self.candidates.extend(files.iter().cloned());
        }
        for (folder, file) in folders.iter().flat_map(|folder| files.iter().map(move |file| (folder, file))) {
            let joined = folder.as_str().zip(file.as_str()).map(|(folder, file)| paths::join(folder, file).into());
            self.candidates.push(joined.unwrap_or_else(|| {
                if file.is_undefined() || folder.as_str().is_some() { file } else { folder }.clone()
            }));
        }
        Ok(())
    }
}

fn first_found(context: &mut dyn Context, args: Args) -> Outcome {
    let old = context.dialect().has_old_builtin_arguments();
    let options = if old { Args::default() } else { args };
    options.named.iter().try_for_each(|(_, option)| option.refuse(Contents::UNDEFINED).map(drop))?;
    let paths = options.get("paths").cloned().unwrap_or_default();
    let mut search = Search { candidates: Vec::new(), paths, skip: switch(options.get("skip"), false), old };
    let terms = if args.positional.is_empty() {
        options.get("files").map_or(&[][..], std::slice::from_ref)
    } else {
        args.positional
    };
    for term in flattened_once(terms)? {
        if context.looping_action().is_none() {
            term.refuse(Contents::UNDEFINED)?;
        }
        search.add(&term)?;
    }
    let action =
        if context.dialect().first_found_follows_action() { context.task_action() } else { context.looping_action() };
    let kind = ["template", "var"].into_iter().find(|kind| action.is_some_and(|action| action.contains(kind)));
    let subfolder = format!("{}s", kind.unwrap_or("file"));
    for candidate in search.candidates.iter().filter(|candidate| !candidate.is_undefined()) {
        if let Some(path) = context.find_file(&subfolder, candidate.expect_str()?) {
            return Ok(vec![path.to_string_lossy().as_ref().into()].into());
        }
    }
    if search.skip { Ok(Vec::new().into()) } else { bail!("first_found finds none of its files") }
}
