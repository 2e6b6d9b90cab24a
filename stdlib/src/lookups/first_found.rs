//! The `first_found` lookup.

use std::sync::Arc;

use playsim_engine::value::{EcoString, Unknown};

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
    /// Only a lone string is split, and at spaces too.
    splits_at_spaces: bool,
    /// The keyword arguments, where a string is one whole name and a dict with no paths replaces what came before.
    options_of_strings: Option<Dict>,
}

impl Search {
    fn names(&self, names: &Value, separators: &[char], nested: bool) -> Outcome<Vec<Value>> {
        Ok(match names {
            Value::Str(_) if self.splits_at_spaces && nested => vec![names.clone()],
            Value::Str(text) => text
                .split(|c| separators.contains(&c) || (self.splits_at_spaces && c == ' '))
                .map(Value::from)
                .collect(),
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
            _ if let Some(options) = self.options_of_strings.clone() => {
                if options.get("files").or(options.get("paths")).is_some() {
                    return self.add(&options.into());
                }
                if !self.splits_at_spaces {
                    self.skip = switch(options.get("skip"), false);
                }
                self.candidates.push(term.clone());
                return Ok(());
            }
            _ => self.names(term, &[',', ';'], true)?,
        };
        let folders = self.names(&self.paths, &[',', ':', ';'], false)?;
        if folders.is_empty() {
            self.candidates.truncate(if self.options_of_strings.is_some() { 0 } else { usize::MAX });
            self.candidates.extend(files.iter().cloned());
        }
        for (folder, file) in folders.iter().flat_map(|folder| files.iter().map(move |file| (folder, file))) {
            self.candidates.push(match (folder, file) {
                (_, Value::Undefined(_)) => file.clone(),
                (Value::Undefined(_), _) => folder.clone(),
                (Value::Unknown(unknown), _) | (_, Value::Unknown(unknown)) => {
                    let (folders, files) = (globs(folder)?, globs(file)?);
                    let joined = folders.iter().flat_map(|folder| files.iter().map(|file| paths::join(folder, file)));
                    Value::one_of(
                        &unknown.cause,
                        joined
                            .map(|glob| Value::matching(&unknown.cause, &glob))
                            .chain([Value::undefined("it is passed over")]),
                    )
                }
                _ => paths::join(folder.expect_str()?, file.expect_str()?).into(),
            });
        }
        Ok(())
    }
}

fn first_found(context: &mut dyn Context, args: Args) -> Outcome {
    let (dialect, has_terms) = (context.dialect(), !args.positional.is_empty());
    let ignores_options = dialect.first_found_reads_only_terms()
        || if has_terms { dialect.first_found_terms_hide_options() } else { !dialect.first_found_needs_no_term() };
    let options = if ignores_options { Args::default() } else { args };
    options.named.iter().try_for_each(|(_, option)| option.refuse(Contents::UNDEFINED).map(drop))?;
    let paths = options.get("paths").cloned().unwrap_or_default();
    let mut search = Search {
        candidates: Vec::new(),
        paths,
        skip: switch(options.get("skip"), false),
        splits_at_spaces: dialect.first_found_reads_only_terms(),
        options_of_strings: (dialect.first_found_keeps_terms_whole() && has_terms)
            .then(|| options.named.iter().cloned().collect()),
    };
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
    let subfolder = match action.is_none() && dialect.first_found_lookup_skips_files() {
        // Ansible has none, and makes a string of that.
        true => "None".to_owned(),
        false => format!("{}s", kind.unwrap_or("file")),
    };
    let (mut found, mut doubt, mut is_certain) = (Vec::new(), None, false);
    for candidate in search.candidates.iter().filter(|candidate| !candidate.is_undefined()) {
        if let Value::Unknown(name) = candidate {
            found.extend(possible_files(context, &subfolder, name)?);
            doubt.get_or_insert(&name.cause);
        } else if let Some(path) = context.find_file(&subfolder, candidate.expect_str()?, FileRole::Source)? {
            found.push(path.to_string_lossy().as_ref().into());
            is_certain = true;
            break;
        }
    }
    if !is_certain {
        // A program on the controller may have made one of them.
        let named = search.candidates.iter().filter_map(Value::as_str).filter(|_| !search.skip);
        named.into_iter().try_for_each(|name| context.find_file(&subfolder, name, FileRole::Data).map(drop))?;
    }
    let answer = |file: Value| Value::from(vec![file]);
    match doubt.filter(|_| found.len() > usize::from(is_certain)) {
        Some(cause) => {
            let found = without_covered(found)?;
            if found.len() > Unknown::MOST_CANDIDATES {
                return Err(Fault::unknown(cause.clone()));
            }
            let nothing = (search.skip && !is_certain).then(|| Vec::new().into());
            Ok(Value::one_of(cause, [answer(Value::one_of(cause, found))].into_iter().chain(nothing)))
        }
        None if is_certain => Ok(answer(found.remove(0))),
        None if search.skip => Ok(Vec::new().into()),
        None => bail!("first_found finds none of its files"),
    }
}

fn globs(name: &Value) -> Outcome<Vec<EcoString>> {
    match name {
        Value::Unknown(unknown) => Ok(unknown.patterns()),
        known => Ok(vec![python::glob_literal(known.expect_str()?).into()]),
    }
}

/// The files that an unknown name could mean. Where they are many, a glob for each folder stands for them.
fn possible_files(context: &mut dyn Context, subfolder: &str, name: &Arc<Unknown>) -> Outcome<Vec<Value>> {
    let folders: Vec<_> =
        context.search_path().into_iter().flat_map(|folder| [folder.join(subfolder), folder]).collect();
    let files = context.files_fitting(&folders, name)?;
    let files: Vec<Value> = files.iter().map(|file| file.to_string_lossy().as_ref().into()).collect();
    if files.len() <= Unknown::MOST_CANDIDATES / 2 {
        return Ok(files);
    }
    let mut globs = Vec::new();
    for folder in folders.iter().map(|folder| python::glob_literal(&folder.to_string_lossy())) {
        globs.extend(name.patterns().iter().map(|glob| paths::join(&folder, glob)));
    }
    globs.retain(|glob| files.iter().any(|file| file.as_str().is_some_and(|file| python::fnmatch(glob, file))));
    Ok(globs.iter().map(|glob| Value::matching(&name.cause, glob)).collect())
}

/// Leaves out each glob that a wider one for the same folder stands for.
fn without_covered(names: Vec<Value>) -> Outcome<Vec<Value>> {
    let all = names.iter().map(globs).collect::<Outcome<Vec<_>>>()?.concat();
    let covers = |wide: &EcoString, glob: &EcoString| {
        wide != glob && paths::split(wide).0 == paths::split(glob).0 && python::fnmatch(wide, glob)
    };
    let is_covered = |glob: &EcoString| all.iter().any(|wide| covers(wide, glob) && !covers(glob, wide));
    Ok(names
        .into_iter()
        .filter(|name| name.as_unknown().is_none_or(|it| !it.patterns().iter().all(is_covered)))
        .collect())
}
