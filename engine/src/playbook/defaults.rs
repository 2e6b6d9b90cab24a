//! Which entries of `module_defaults` apply to a task.

use std::sync::Arc;

use super::{Module, ModuleKind, Modules, Task};
use crate::jinja::Environment;
use crate::value::{Cause, CauseKind, Dict, Value};
use crate::{catalog, collections};

/// The `module_defaults` around a task.
#[derive(Default)]
pub struct Defaults {
    /// Those for its module, weakest first.
    pub own: Vec<Value>,
    pub others: Vec<Value>,
    /// Why there may be more.
    pub doubt: Option<Arc<Cause>>,
}

impl Defaults {
    pub fn of(task: &Task, modules: &Modules, environment: &Environment) -> Self {
        let mut defaults = Self::default();
        let Some(module) = task.module.as_ref().filter(|_| !task.keywords.module_defaults.is_empty()) else {
            return defaults;
        };
        let by_spelling = environment.loader.dialect.module_defaults_by_spelling();
        // An inner entry replaces the outer one for the same module whole.
        let mut entries = indexmap::IndexMap::new();
        for (key, value) in task.keywords.module_defaults.iter().filter_map(Value::as_dict).flat_map(Dict::known) {
            let key = key.as_str().unwrap_or("");
            let resolved = (!key.starts_with("group/") && !by_spelling)
                .then(|| modules.resolve(key, &task.keywords.collections, environment).ok());
            entries.insert(resolved.flatten().map_or_else(|| key.into(), |module| module.full_name.clone()), value);
        }
        entries.sort_by_cached_key(|key, _| !key.starts_with("group/"));
        for (key, value) in entries {
            let applies = match key.strip_prefix("group/") {
                Some(group) => is_in_group(module, group, &[], modules, environment),
                None if by_spelling && module.kind != ModuleKind::GatherFacts => {
                    Some(task.spec.action.as_str() == Some(&key))
                }
                None if by_spelling => Some(["gather_facts", "setup"].contains(&key.as_str())),
                None => Some(
                    key == module.full_name
                        || (module.kind == ModuleKind::GatherFacts && key == "ansible.builtin.setup"),
                ),
            };
            match applies {
                Some(true) => defaults.own.push(value.clone()),
                Some(false) => defaults.others.push(value.clone()),
                None => defaults.doubt = Some(Cause::new(CauseKind::Controller, format!("which modules are in {key}"))),
            }
        }
        defaults
    }
}

/// `None` if a collection that defines the group is not on this machine. `seen` are the groups that extend it.
fn is_in_group(
    module: &Module,
    group: &str,
    seen: &[&str],
    modules: &Modules,
    environment: &Environment,
) -> Option<bool> {
    let loader = environment.loader;
    let Some((collection, name)) =
        collections::split_name(group).filter(|(collection, _)| *collection != "ansible.builtin")
    else {
        let group = group.trim_start_matches("ansible.builtin.");
        return Some(catalog::action_groups(loader.dialect, &module.short_name).any(|known| known == group));
    };
    let Some(folder) = collections::find(loader, &environment.plugins.playbook_folders(), collection) else {
        return module.full_name.starts_with("ansible.builtin.").then_some(false);
    };
    let runtime = loader.yaml(&folder.join("meta/runtime.yml")).ok()?;
    let groups = runtime.get("action_groups")?;
    let members = groups.get(group).or(groups.get(name))?.as_seq()?;
    let in_full =
        |name: &str| collections::split_name(name).map_or_else(|| format!("{collection}.{name}"), |_| name.into());
    let is_module = |name: String| {
        name == module.full_name
            || modules.resolve(&name, &[], environment).is_ok_and(|found| found.full_name == module.full_name)
    };
    if members.iter().filter_map(|member| member.as_str()).map(in_full).any(is_module) {
        return Some(true);
    }
    let extended = members.iter().filter_map(|member| member.get("metadata")?.get("extend_group"));
    let extended = extended.flat_map(|names| names.as_seq().unwrap_or(std::slice::from_ref(names)));
    let seen = [seen, &[group]].concat();
    let answers: Vec<_> = extended
        .filter_map(|name| name.as_str().map(in_full))
        .filter(|name| !seen.contains(&name.as_str()))
        .map(|name| is_in_group(module, &name, &seen, modules, environment))
        .collect();
    if answers.contains(&Some(true)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
}
