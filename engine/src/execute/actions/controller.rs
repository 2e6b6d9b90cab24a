//! Modules that run on the controller, and the files that they write there.

use std::path::{Path, PathBuf};

use ecow::EcoString;

use super::Options;
use crate::execute::connecting::Reader;
use crate::execute::{Change, Execution, unless_unknown};
use crate::jinja::{Owner, Scope};
use crate::name;
use crate::playbook::{Keyword, Module, ModuleKind};
use crate::python::{fnmatch, glob_literal};
use crate::value::{Contents, Truth, Value};
use crate::vars::{EarlierConnection, HostScope, Written};

/// Modules that change no file, besides those named `*_info` and `*_facts`.
const READ_ONLY: [&str; 8] = ["find", "getent", "ping", "slurp", "stat", "uri", "wait_for", "wait_for_connection"];

pub(super) fn is_read_only(module: &Module) -> bool {
    let name = module.short_name.as_str();
    READ_ONLY.contains(&name)
        || name.ends_with("_info")
        || name.ends_with("_facts")
        || matches!(module.kind, ModuleKind::GatherFacts | ModuleKind::Setup | ModuleKind::Pause)
}

pub fn is_local(connection: &str) -> bool {
    matches!(connection, "local" | "ansible.builtin.local" | "ansible.legacy.local")
}

/// `None` if nothing sets the connection. A source of variables that was not read is taken to leave it alone.
fn names_local(connection: &Value) -> Option<Truth> {
    match connection.revealed() {
        Value::Unknown(unknown) if unknown.may_be_undefined && unknown.candidates.is_empty() => None,
        Value::Unknown(unknown) => {
            let fits = unknown.patterns().iter().any(|glob| is_local(glob) || fnmatch(glob, "local"));
            Some(if fits { Truth::Maybe(unknown.cause.clone()) } else { Truth::False })
        }
        Value::Str(name) => Some(is_local(&name).into()),
        _ => None,
    }
}

/// Whether `ansible_connection`, as it is written for a host, may be `local`.
pub fn has_local_connection(scope: &HostScope) -> bool {
    scope.variable(Owner::Task, name!("ansible_connection")).is_some_and(|connection| {
        connection.holds(Contents::TEMPLATE) || names_local(&connection).is_some_and(|is_local| !is_local.is_false())
    })
}

/// Globs for the text of an argument.
fn globs(value: &Value) -> Vec<EcoString> {
    match value {
        Value::Unknown(unknown) => unknown.patterns(),
        Value::Str(text) => vec![glob_literal(text).into()],
        _ => Vec::new(),
    }
}

impl Execution<'_> {
    pub(super) fn is_on_controller(&mut self) -> Truth {
        if !self.step.may_be_local {
            return Truth::False;
        }
        let (may_fail, trace) = (self.may_fail, self.trace.take());
        let by_variable = self.variable_of_target("ansible_connection", Reader::Choice);
        let by_keyword = match self.running.connection.clone() {
            Some(EarlierConnection { name: Some(name), doubt: None }) => Ok(Some(name)),
            Some(EarlierConnection { name: Some(_), doubt: Some(cause) }) => Ok(Some(Value::unknown(cause))),
            _ => self.keyword(Keyword::Connection),
        };
        (self.may_fail, self.trace) = (may_fail, trace);
        let named = [by_variable, by_keyword].into_iter().find_map(|connection| match connection {
            Ok(connection) => names_local(&connection?),
            Err(fault) => Some(unless_unknown(fault)),
        });
        let input = self.step.stage.input;
        named.unwrap_or_else(|| {
            is_local(input.options.connection.as_deref().unwrap_or(&input.loader.config.transport)).into()
        })
    }

    pub(in crate::execute) fn write_if_local(&mut self, paths: Vec<Written>) {
        if !self.is_on_controller().is_false() {
            self.write(paths);
        }
    }

    fn write(&mut self, paths: Vec<Written>) {
        let is_complete = self.step.stage.input.assumptions.complete;
        for path in paths.into_iter().filter(|path| !(is_complete && matches!(path, Written::Anywhere(_)))) {
            self.effect(Change::Write(path, self.step.file_cause()));
        }
    }

    /// Notes the paths on the controller that a module may write.
    pub(super) fn note_writes(&mut self, module: &Module, args: Options) {
        let name = module.short_name.as_str();
        if name != "fetch" && name != "synchronize" && self.is_on_controller().is_false() {
            return;
        }
        let given = |option| args.value(option).map(|value| globs(&value)).unwrap_or_default();
        let paths = match (name, given("dest")) {
            ("synchronize", _)
                if args.text("mode").is_ok_and(|mode| mode.as_deref() != Some("pull"))
                    && self.is_on_controller().is_false() =>
            {
                Vec::new()
            }
            ("fetch", folders) if !matches!(args.flag("flat", false), Truth::True) => {
                let below = |folder: &EcoString| {
                    given("src").into_iter().map(|file| format!("{folder}/*/{file}")).collect::<Vec<_>>()
                };
                let flat = folders.iter().filter(|_| !args.flag("flat", false).is_false()).map(EcoString::to_string);
                folders.iter().flat_map(below).chain(flat).map(|glob| self.written_at(&glob, None)).collect()
            }
            (_, destinations) if !destinations.is_empty() => {
                let is_one_file = matches!(name, "copy" | "fetch" | "template" | "get_url");
                let sources = [given("src"), given("url")].concat();
                let file = sources
                    .first()
                    .filter(|_| is_one_file && sources.len() == 1)
                    .and_then(|source| source.rsplit('/').next());
                destinations.iter().map(|glob| self.written_at(glob, file)).collect()
            }
            _ if is_read_only(module) => Vec::new(),
            ("file", _) if args.text("state").is_ok_and(|state| state.as_deref() == Some("directory")) => {
                let folder = |glob: &EcoString| match self.written_at(glob, None) {
                    Written::Tree(glob) => Written::Folder(glob),
                    other => other,
                };
                [given("path"), given("name")].concat().iter().map(folder).collect()
            }
            _ if name != "tempfile" && !given("path").is_empty() => {
                given("path").iter().map(|glob| self.written_at(glob, None)).collect()
            }
            _ => vec![Written::Anywhere(self.mentioned(args))],
        };
        self.write(paths);
    }

    pub(super) fn folder(&self) -> &Path {
        self.step.stage.search_path().last().map_or(self.step.environment.loader.world.cwd(), PathBuf::as_path)
    }

    /// `file` is the name that it gets if the path is a folder.
    fn written_at(&self, glob: &str, file: Option<&str>) -> Written {
        if glob.trim_matches(['*', '/']).is_empty() {
            return Written::Anywhere(Vec::new());
        }
        let world = &self.step.environment.loader.world;
        let mut path = if glob.starts_with('*') { glob.into() } else { world.absolute(self.folder(), glob) };
        path.extend(file.filter(|_| glob.ends_with('/') || world.is_dir(&path)));
        Written::Tree(crate::source::normalize(&path).to_string_lossy().as_ref().into())
    }

    /// The paths that the words of a command, or of any module's arguments, may mean.
    fn mentioned(&self, args: Options) -> Vec<PathBuf> {
        let world = &self.step.environment.loader.world;
        let folder = args
            .text("chdir")
            .ok()
            .flatten()
            .map_or_else(|| self.folder().to_owned(), |name| world.absolute(self.folder(), &name));
        let listed =
            |value: &Value| value.as_list().map_or_else(|| vec![value.clone()], |list| list.members().to_vec());
        let texts: Vec<_> = args
            .0
            .known()
            .values()
            .flat_map(|value| listed(&value.revealed()))
            .flat_map(|value| globs(&value))
            .collect();
        let words = texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "<>|&;()='\"".contains(c)));
        words
            .filter(|word| word.contains(['/', '.']) && !word.contains('*'))
            .map(|word| world.absolute(&folder, word))
            .collect()
    }
}
