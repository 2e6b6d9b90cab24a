//! Roles that are not installed.

use std::path::PathBuf;
use std::sync::Arc;

use ecow::EcoString;

use super::{Expander, PlayContext, RoleUse};
use crate::collections;
use crate::loader::Loader;
use crate::playbook::Frame;
use crate::source::Diagnostic;
use crate::standing::Standing;
use crate::value::{Cause, CauseKind, Unknown};
use crate::yaml::Node;

const REQUIREMENTS: [&str; 6] = [
    "requirements.yml",
    "requirements.yaml",
    "roles/requirements.yml",
    "roles/requirements.yaml",
    "galaxy-requirements.yml",
    "ansible-role-requirements.yml",
];

/// The first file of requirements that lists roles, and those of its roles that none of `folders` has.
pub fn uninstalled_roles(loader: &Loader, folders: &[PathBuf]) -> Option<(&'static str, Vec<EcoString>)> {
    let name_of = |entry: &Node| {
        let source = ["name", "role", "src"].iter().find_map(|key| entry.get(key)).unwrap_or(entry).as_str()?;
        Some(EcoString::from(source.split(',').next()?.rsplit('/').next()?.trim_end_matches(".git")))
    };
    REQUIREMENTS.into_iter().find_map(|file| {
        let path = Some(loader.world.cwd().join(file)).filter(|path| loader.world.is_file(path))?;
        let root = loader.yaml(&path).ok()?;
        let mut names = Vec::from_iter(root.get("roles").unwrap_or(&root).as_seq()?.iter().filter_map(name_of));
        names.retain(|name| !folders.iter().any(|folder| loader.world.exists(&folder.join(name.as_str()))));
        Some((file, names))
    })
}

/// Adds how to install the role, where it looks like one from Galaxy, and which others are missing too.
pub(super) fn with_way_to_install(problem: Diagnostic, name: &str, folders: &[PathBuf], loader: &Loader) -> Diagnostic {
    const MOST_NAMED: usize = 20;
    let required = uninstalled_roles(loader, folders).filter(|(_, names)| names.iter().any(|one| one == name));
    let (command, others) = match (required, collections::split_name(name)) {
        (Some((file, names)), _) => (format!("install -r {file}"), names),
        (None, Some((collection, _))) => (format!("collection install {collection}"), Vec::new()),
        (None, None) if name.contains('.') && !name.contains('/') => (format!("role install {name}"), Vec::new()),
        (None, None) => return problem,
    };
    let others = Vec::from_iter(others.iter().filter(|other| *other != name).map(EcoString::as_str));
    let message = match others.len() {
        0 => problem.message,
        count if count > MOST_NAMED => crate::message!("{}, and {count} more are not installed", problem.message),
        _ => problem.message.map(|text| format!("{text}, nor {}", others.join(", "))),
    };
    Diagnostic { message, ..problem }
        .help(format!("run 'ansible-galaxy {command}', or go on with --skip-missing-roles"))
}

impl Expander<'_> {
    /// What stands for the name of a role that is not there, if the user has asked to go on without it.
    pub fn missing_role(&self, used: &RoleUse, outer: &Frame, place: &PlayContext) -> Option<Arc<Unknown>> {
        if !self.input.options.skip_missing_roles {
            return None;
        }
        let name = self.role_name(used, outer, place).ok()?.ok()?;
        self.find_role(used, outer, place).err()?;
        self.input.loader.relies.on(Standing::RoleIsMissing(name.clone()));
        let description = format!("the role {name}, which is not installed");
        Some(Unknown::new(Cause::at(CauseKind::MissingRole(name), description, Some(used.reference.location))))
    }
}
