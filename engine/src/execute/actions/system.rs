//! Where the files that `--os` describes hold: on which hosts, and until a task may have changed them.

use super::Options;
use crate::assume::SystemFile;
use crate::execute::{Change, Execution};
use crate::python::fnmatch;
use crate::standing::Standing;
use crate::value::Value;
use crate::vars::Written;

/// The options in which modules take the path that they write.
const PATH_OPTIONS: [&str; 2] = ["dest", "path"];

impl Execution<'_> {
    /// Whether the module runs on a host that `--os` describes, and of which no other assumption says otherwise.
    pub(super) fn runs_on_system(&mut self) -> bool {
        let assumptions = &self.step.stage.input.assumptions;
        if !assumptions.has_system() || self.delegate.is_some() || !self.is_on_controller().is_false() {
            return false;
        }
        let (host, groups) = self.host_and_groups();
        assumptions.system_holds_for(host, &groups) && !self.has_other_facts_modules()
    }

    pub(super) fn system_file(&mut self, path: &str) -> Option<SystemFile> {
        let stage = &self.step.stage;
        let (path, file) = stage.input.assumptions.system_files().iter().find(|(known, _)| *known == path)?;
        if stage.store.written.may_have_changed_on_hosts(path) || !self.runs_on_system() {
            return None;
        }
        self.step.environment.loader.relies.on(Standing::SystemFilesStay);
        Some(*file)
    }

    /// Notes each of the system's files that the arguments name, or that a path which is written may mean.
    pub(super) fn note_system_writes(&mut self, args: Options) {
        let files = self.step.stage.input.assumptions.system_files();
        if files.is_empty() || self.step.stage.input.assumptions.complete {
            return;
        }
        let open_paths = PATH_OPTIONS.iter().filter_map(|option| Some(args.value(option)?.as_unknown()?.patterns()));
        // A path of whose last part nothing is known names no file.
        let open_paths: Vec<_> = open_paths.flatten().filter(|glob| glob.rsplit('/').next() != Some("*")).collect();
        for (path, _) in files {
            // The name alone covers links to the file and commands with `chdir`, unless it is a common word.
            let name = path.rsplit('/').next().filter(|name| name.contains(['-', '_'])).unwrap_or(path);
            let is_named = args.0.known().values().any(|value| mentions(value, name));
            if is_named || open_paths.iter().any(|glob| fnmatch(glob, path)) {
                self.effect(Change::Write(Written::OnHosts(Some(path)), self.step.result_cause().clone()));
            }
        }
    }
}

fn mentions(value: &Value, name: &str) -> bool {
    match value {
        Value::Str(text) => text.contains(name),
        Value::Secret(inner) => mentions(inner, name),
        Value::List(list) => list.members().iter().any(|item| mentions(item, name)),
        Value::Unknown(unknown) => {
            unknown.shape.parts.iter().flat_map(|parts| parts.texts()).any(|text| text.contains(name))
                || unknown.candidates.iter().any(|one| mentions(one, name))
        }
        _ => false,
    }
}
