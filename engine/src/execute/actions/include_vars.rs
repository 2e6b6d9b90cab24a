//! `include_vars`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{option, refuse_option, unsupported_option};
use crate::execute::prediction::{Failure, FailureKind};
use crate::execute::results::{Answer, Fate};
use crate::execute::{Change, Execution};
use crate::jinja::{Owner, Scope, find_in_search_path};
use crate::kv::RAW_PARAMS;
use crate::limits;
use crate::playbook::paths;
use crate::python::regex;
use crate::source::Diagnostic;
use crate::value::{Cause, Definition, Dict, Fault, Name, Outcome, Unknown, Value, VarTable};
use crate::vars::{HostScope, Level, merged};

const FOR_FOLDERS: [&str; 6] =
    ["dir", "depth", "files_matching", "ignore_files", "extensions", "ignore_unknown_extensions"];
const FOR_FILES: [&str; 2] = ["file", RAW_PARAMS];

fn refused(problem: Diagnostic) -> Answer {
    Answer::refused(Failure { location: problem.location, ..Failure::new(FailureKind::Arguments, problem.message) })
}

impl Execution<'_> {
    pub(super) fn include_vars(&mut self, args: &Dict) -> Outcome<Answer> {
        let newer = if self.step.dialect().has_newer_include_options() { &["hash_behaviour"][..] } else { &[] };
        if let Some(option) = unsupported_option(args, &[&FOR_FOLDERS[..], &FOR_FILES, &["name"], newer].concat()) {
            return Ok(refuse_option("include_vars", option));
        }
        let has_any = |options: &[&str]| options.iter().any(|name| args.get(name).is_some());
        if has_any(&FOR_FOLDERS) && has_any(&FOR_FILES) {
            return Ok(Answer::bad_arguments("include_vars takes the options for a file or for a folder, not both"));
        }
        let found = match (option(args, "dir"), option(args, "file").or_else(|| option(args, RAW_PARAMS))) {
            (None, Some(Value::Unknown(name))) => return self.include_unknown_file(&name, args),
            (Some(folder), _) => self.files_in_folder(&folder, args),
            (None, Some(name)) => {
                name.to_text().map(|name| self.find_vars_file(name.trim_end_matches('\n')).map(|path| vec![path]))
            }
            (None, None) => Ok(Err(Diagnostic::error("include_vars needs a file or a folder"))),
        };
        let files = match found {
            Ok(Ok(files)) => files,
            Ok(Err(problem)) => {
                let mut answer = refused(problem);
                let nothing = self.shaped(VarTable::default(), args).unwrap_or_default();
                self.field(&mut answer, "ansible_facts", || as_mapping(&nothing));
                self.field(&mut answer, "ansible_included_var_files", || Vec::new().into());
                return Ok(answer);
            }
            Err(Fault::Unknown(unknown)) => return Ok(self.include_anything(&unknown.cause)),
            Err(fault) => return Err(fault),
        };
        let (loader, mut table) = (self.step.environment.loader, VarTable::default());
        for file in &files {
            if let Some(cause) = loader.skipped(file) {
                self.effect(Change::SetAnything(cause));
            }
            match loader.vars_file(file) {
                Ok(read) => table.extend(VarTable::clone(&read)),
                Err(problem) if limits::is_exceeded(&problem) => {
                    return Err(Fault::of_kind(crate::value::ErrorKind::Limit, problem.message));
                }
                Err(problem) => return Ok(refused(problem)),
            }
        }
        let table = self.shaped(table, args)?;
        let mut answer = Answer::ok();
        self.field(&mut answer, "ansible_included_var_files", || {
            files.iter().map(|file| file.to_string_lossy().as_ref().into()).collect()
        });
        self.field(&mut answer, "ansible_facts", || as_mapping(&table));
        let target = self.target();
        table.into_iter().for_each(|(name, definition)| self.set(Level::IncludeVars, name, definition, &target));
        Ok(answer)
    }

    fn find_vars_file(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        let world = &*self.step.environment.loader.world;
        let found =
            find_in_search_path(world, self.step.stage.search_path(), "vars", name).filter(|path| world.is_file(path));
        found.ok_or_else(|| Diagnostic::error(format!("there is no file of variables '{name}'")))
    }

    /// Applies the options `name` and `hash_behaviour`.
    fn shaped(&mut self, mut table: VarTable, args: &Dict) -> Outcome<VarTable> {
        if let Some(name) = option(args, "name") {
            let definition = Definition { value: as_mapping(&table), location: self.step.task.spec.location };
            table = VarTable::from_iter([(Name::new(&name.to_text()?), definition)]);
        }
        let merges = option(args, "hash_behaviour").map(|behaviour| behaviour.as_str() == Some("merge"));
        if let Some(merges) =
            merges.filter(|merges| *merges != self.step.environment.loader.config.hash_behaviour_merge)
        {
            let mut scope = HostScope::new(&self.step.stage, &self.scratch.sites, Some(self.host));
            scope.locals = &self.locals;
            for (name, definition) in &mut table {
                let existing = scope.variable(Owner::Task, *name).value;
                let may_be_mapping = |value: &Value| matches!(value.revealed(), Value::Dict(_) | Value::Unknown(_));
                if self.step.dialect().merges_only_mappings()
                    && !(may_be_mapping(&definition.value) && existing.as_deref().is_some_and(may_be_mapping))
                {
                    return Err(Fault::type_error(format!(
                        "hash_behaviour needs '{name}' to be a mapping, both in the file and before it"
                    )));
                }
                if let Some(existing) = existing.filter(|_| merges) {
                    definition.value = merged(&existing, &definition.value);
                }
            }
        }
        Ok(table)
    }

    fn include_anything(&mut self, cause: &Arc<Cause>) -> Answer {
        self.effect(Change::SetAnything(cause.clone()));
        self.unknown_inclusion(cause)
    }

    fn unknown_inclusion(&mut self, cause: &Arc<Cause>) -> Answer {
        self.may_fail = true;
        let fields = Dict::default().with_more(Some(Unknown::new(cause.clone()))).without(&["skipped", "unreachable"]);
        Answer { fields, ..Answer::of(Fate::Ok) }
    }

    /// Any file that the name could mean may be the one.
    fn include_unknown_file(&mut self, name: &Unknown, args: &Dict) -> Outcome<Answer> {
        let (loader, target) = (self.step.environment.loader, self.target());
        let in_vars = |folder: &PathBuf| [folder.join("vars"), folder.clone()];
        let folders: Vec<_> = self.step.stage.search_path().iter().flat_map(in_vars).collect();
        let (mut tables, patterns) = (Vec::new(), name.patterns());
        for pattern in &patterns {
            for (_, file) in paths::matching(&folders, pattern, &*loader.world) {
                tables.extend(
                    loader.vars_file(&file).ok().map(|table| self.shaped(VarTable::clone(&table), args)).transpose()?,
                );
            }
        }
        // A name of which nothing is known may lead out of the folders that were searched.
        let is_anywhere = patterns.iter().any(|pattern| pattern == "*");
        let names: indexmap::IndexSet<Name> = tables.iter().flat_map(|table| table.keys().copied()).collect();
        for variable in names {
            let definitions: Vec<_> = tables.iter().filter_map(|table| table.get(&variable)).collect();
            let value = Value::one_of(&name.cause, definitions.iter().map(|definition| definition.value.clone()));
            let (definition, is_in_all) =
                (Definition { value, location: definitions[0].location }, definitions.len() == tables.len());
            let change = Change::Set { level: Level::IncludeVars, name: variable, definition, target: target.clone() };
            self.effects.push(crate::execute::Effect {
                change,
                doubt: (!is_in_all || is_anywhere).then(|| name.cause.clone()),
            });
        }
        Ok(if is_anywhere { self.include_anything(&name.cause) } else { self.unknown_inclusion(&name.cause) })
    }

    fn files_in_folder(&mut self, name: &Value, args: &Dict) -> Outcome<Result<Vec<PathBuf>, Diagnostic>> {
        let (task, world) = (self.step.task, &*self.step.environment.loader.world);
        let name = name.to_text()?;
        let base = match task.role() {
            Some(role) if name.split('/').next() == Some("vars") => role.folder.path.clone(),
            Some(role) => role.folder.path.join("vars"),
            None => task.spec.location.file.path().parent().unwrap_or(world.cwd()).to_owned(),
        };
        let root = world.absolute(&base, &name);
        if !world.is_dir(&root) {
            return Ok(Err(Diagnostic::error(format!("there is no folder of variables '{name}'"))));
        }
        let texts = |name| match option(args, name) {
            Some(Value::List(list)) => list.members().iter().map(Value::to_text).collect(),
            Some(other) => Ok(other.to_text()?.split_whitespace().map(Into::into).collect()),
            None => Outcome::Ok(Vec::new()),
        };
        let compile = |pattern: &str| regex::compile(pattern, regex::Flags::default());
        let ignored = texts("ignore_files")?
            .iter()
            .map(|pattern| compile(&format!("{pattern}$")))
            .collect::<Outcome<Vec<_>>>()?;
        let wanted = compile(&option(args, "files_matching").map_or(Ok("".into()), |pattern| pattern.to_text())?)?;
        let extensions = if args.get("extensions").is_some() {
            texts("extensions")?
        } else {
            ["yaml", "yml", "json"].map(Into::into).into()
        };
        let skips_others = option(args, "ignore_unknown_extensions").map_or(Ok(false), |flag| flag.truthy())?;
        let depth =
            option(args, "depth").and_then(|depth| depth.to_text().ok()?.parse().ok()).filter(|depth| *depth > 0);
        let mut files = Vec::new();
        for file in self.walk_folder(&root, depth.unwrap_or(limits::NESTING.most))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if !wanted.is_found_in(&name)? || ignored.iter().any(|pattern| pattern.is_found_in(&name).unwrap_or(false))
            {
                continue;
            }
            if extensions.iter().any(|known| crate::loader::extension_of(&name).strip_prefix('.') == Some(known)) {
                files.push(file);
            } else if !skips_others {
                return Ok(Err(Diagnostic::error(format!(
                    "'{name}' has none of the extensions {}",
                    extensions.join(", ")
                ))));
            }
        }
        Ok(Ok(files))
    }

    /// The files of each folder, with the folders in the order of their paths.
    fn walk_folder(&mut self, root: &Path, most_levels: usize) -> Outcome<Vec<PathBuf>> {
        let world = &*self.step.environment.loader.world;
        let (mut folders, mut files) = (vec![(root.to_owned(), 1)], Vec::new());
        while let Some((folder, level)) = folders.pop() {
            for path in world.list(&folder).unwrap_or_default().into_iter().map(|name| folder.join(name)) {
                match world.is_dir(&path) {
                    true => folders.extend((level < most_levels).then_some((path, level + 1))),
                    false => files.push(path),
                }
                limits::FOLDER_ENTRIES.check(files.len() + folders.len())?;
            }
        }
        files.sort_by_cached_key(|file| (file.parent().map(|folder| folder.as_os_str().to_owned()), file.clone()));
        Ok(files)
    }
}

fn as_mapping(table: &VarTable) -> Value {
    Value::dict(table.iter().map(|(name, definition)| (name.as_str(), definition.value.clone())))
}
