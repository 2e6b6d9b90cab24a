//! Builds the task graph: expands roles and imports, whose names may need variables.

mod playbooks;
mod roles;
mod tasks;

use std::path::Path;

pub use roles::RoleUse;

use crate::input::Input;
use crate::jinja::{Environment, Evaluator, Memo};
use crate::playbook::{Frame, Modules, TaskFiles};
use crate::source::{Diagnostic, Location};
use crate::value::Value;
use crate::vars::{HostScope, PlayVars, Sites, Stage, Store};

pub struct Expander<'a> {
    input: &'a Input,
    environment: &'a Environment<'a>,
    pub modules: &'a Modules,
    files: TaskFiles<'a>,
    /// The collection that the playbook given on the command line is in.
    default_collection: Option<String>,
    /// How many tasks the current playbook or include has come to.
    tasks: usize,
    /// Whether the last error was a role or an imported file that does not exist.
    pub lacks_file: bool,
}

/// What an expansion reads and adds to.
pub struct Place<'p> {
    pub store: &'p Store,
    pub play: &'p mut PlayVars,
}

impl<'a> Expander<'a> {
    pub fn new(input: &'a Input, environment: &'a Environment<'a>, modules: &'a Modules) -> Self {
        let config = &input.loader.config;
        config
            .module_paths
            .iter()
            .chain(&config.action_plugin_paths)
            .for_each(|folder| modules.add_folder(folder, environment));
        Self {
            input,
            environment,
            modules,
            files: TaskFiles::new(&input.loader),
            default_collection: None,
            tasks: 0,
            lacks_file: false,
        }
    }

    fn add_plugins_of(&self, folder: &Path) {
        self.environment.plugins.add_folders_of(folder);
        self.modules.add_folders_of(folder, self.environment);
    }

    /// Renders a name that Ansible needs before any host runs.
    fn static_text(
        &self,
        raw: &Value,
        place: &Place,
        frame: Option<&Frame>,
        location: Location,
    ) -> Result<ecow::EcoString, Diagnostic> {
        if let Value::Str(text) = raw {
            return Ok(text.shared().clone());
        }
        let (stage, sites) = (Stage::new(self.input, place.store, Some(place.play), frame), Sites::default());
        let scope = HostScope::new(&stage, &sites, None);
        let text = Evaluator::new(self.environment, &scope, &mut Memo::disabled())
            .render(raw)
            .and_then(|value| value.to_text());
        text.map_err(|fault| {
            let help = "this is read before any host runs, so it sees no facts and no variables of the inventory";
            fault.into_diagnostic().or_at(location).help(help)
        })
    }
}
