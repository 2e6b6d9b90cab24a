//! The `first_found` lookup.

use std::sync::Arc;

use playsim_engine::value::{Cause, Unknown};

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
                options.more().map_or(Ok(()), |more| Err(Fault::unknown(more.cause.clone())))?;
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
            let joined = folder.as_str().and_then(|folder| match file {
                Value::Unknown(name) => {
                    Some(matching_any(&name.cause, name.patterns().iter().map(|name| paths::join(folder, name))))
                }
                name => Some(paths::join(folder, name.as_str()?).into()),
            });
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
    let (mut found, mut doubt, mut is_certain) = (Vec::new(), None, false);
    for candidate in search.candidates.iter().filter(|candidate| !candidate.is_undefined()) {
        if let Value::Unknown(name) = candidate {
            found.extend(possible_files(context, &subfolder, name)?);
            doubt.get_or_insert(&name.cause);
        } else if let Some(path) = context.find_file(&subfolder, candidate.expect_str()?) {
            found.push(path.to_string_lossy().into_owned());
            is_certain = true;
            break;
        }
    }
    let answer = |file: Value| Value::from(vec![file]);
    match doubt.filter(|_| found.len() > usize::from(is_certain)) {
        Some(cause) => {
            let nothing = (search.skip && !is_certain).then(|| Vec::new().into());
            Ok(Value::one_of(cause, [answer(matching_any(cause, found))].into_iter().chain(nothing)))
        }
        None if is_certain => Ok(answer(found.remove(0).into())),
        None if search.skip => Ok(Vec::new().into()),
        None => bail!("first_found finds none of its files"),
    }
}

/// A text that matches one of the globs.
fn matching_any(cause: &Arc<Cause>, globs: impl IntoIterator<Item = String>) -> Value {
    let text = |glob: String| match glob.contains('*') {
        true => Value::Unknown(Unknown::matching(cause, &glob)),
        false => glob.into(),
    };
    Value::one_of(cause, globs.into_iter().map(text))
}

/// The files that an unknown name could mean. Where they are many, a glob for each folder stands for them.
fn possible_files(context: &mut dyn Context, subfolder: &str, name: &Arc<Unknown>) -> Outcome<Vec<String>> {
    let folders: Vec<_> =
        context.search_path().into_iter().flat_map(|folder| [folder.join(subfolder), folder]).collect();
    let mut found = Vec::new();
    for pattern in name.patterns() {
        if pattern == "*" {
            return Err(Fault::unknown(name.cause.clone()));
        }
        for folder in &folders {
            match playsim_engine::playbook::paths::matching(std::slice::from_ref(folder), &pattern, context.world())
                .as_slice()
            {
                [] => {}
                [(_, only)] => found.push(only.to_string_lossy().into_owned()),
                _ => found.push(
                    playsim_engine::source::normalize(&folder.join(pattern.as_str())).to_string_lossy().into_owned(),
                ),
            }
        }
    }
    Ok(found)
}
