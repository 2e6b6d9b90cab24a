//! A task's arguments as its action gets them.

use std::sync::Arc;

use super::{Execution, Part};
use crate::jinja::Environment;
use crate::playbook::{Module, ModuleKind, Modules, Task};
use crate::value::{Cause, CauseKind, Contents, Dict, Fault, OMIT_PLACEHOLDER, Outcome, Unknown, Value};
use crate::vars::is_password_name;
use crate::{catalog, collections};

/// The `module_defaults` around a task.
#[derive(Default)]
pub(super) struct Defaults {
    /// Those for its module, weakest first.
    own: Vec<Value>,
    others: Vec<Value>,
    /// Why there may be more.
    doubt: Option<Arc<Cause>>,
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

pub(super) fn is_omit(value: &Value) -> bool {
    match value {
        Value::Secret(inner) => is_omit(inner),
        other => matches!(other, Value::Omit) || other.as_str() == Some(OMIT_PLACEHOLDER),
    }
}

fn has_text(value: &Value, wanted: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::List(list) => list.members().iter().any(|item| has_text(item, wanted)),
        Value::Dict(dict) => dict.known().values().any(|item| has_text(item, wanted)),
        Value::Secret(inner) => has_text(inner, wanted),
        Value::Unknown(unknown) => unknown.candidates.iter().any(|one| has_text(one, wanted)),
        other => other.as_str().is_some_and(wanted),
    }
}

/// Where `omit` is text, it removes keys of mappings at any depth, and stays in lists.
fn without_omitted(value: &Value) -> Value {
    match value {
        Value::Dict(dict) => {
            let kept = dict.known().iter().filter(|(_, item)| !is_omit(item));
            kept.map(|(key, item)| (key.clone(), without_omitted(item)))
                .collect::<Dict>()
                .with_more(dict.more().cloned())
                .into()
        }
        Value::Secret(inner) => without_omitted(inner).secret(),
        other => other.map_children(without_omitted),
    }
}

/// An undefined argument fails its task, so whatever comes after the task can count on it.
fn defined(value: Value) -> Value {
    if !value.holds(Contents::UNKNOWN) {
        return value;
    }
    value.map_leaves(&|leaf| match leaf {
        // Where it is `omit`, its key is absent.
        Value::Unknown(unknown) if has_omit(leaf) => {
            let absent = |one: &Value| if is_omit(one) { Value::undefined("the key is omitted") } else { one.clone() };
            Value::one_of(&unknown.cause, unknown.candidates.iter().map(absent))
        }
        Value::Unknown(unknown) if unknown.is_written => unknown.defined(),
        other => other.clone(),
    })
}

fn has_omit(value: &Value) -> bool {
    value.holds(Contents::OMIT) || has_text(value, &|text| text == OMIT_PLACEHOLDER)
}

impl Execution<'_> {
    /// A mapping, whose values may be secret.
    pub(super) fn arguments(&mut self) -> Outcome<Arc<Dict>> {
        let (step, dialect) = (self.step, self.step.dialect());
        let written = &step.task.spec.arguments;
        if !dialect.lazy_module_defaults() {
            step.defaults.others.iter().try_for_each(|raw| self.render(Part::Surroundings, raw).map(drop))?;
        }
        let mut own = self.layer(&written.written)?;
        for raw in written.templated.iter().rev() {
            own = stacked(&*self.layer(raw)?, &own);
        }
        if dialect.omit_is_text() && has_text(&Value::Dict(own.clone()), &|text| text == OMIT_PLACEHOLDER) {
            own = without_omitted(&Value::Dict(own)).expect_dict()?.clone().into();
        }
        for raw in step.defaults.own.iter().rev() {
            let mut defaults = without_omitted(&Value::Dict(self.layer(raw)?)).expect_dict()?.clone();
            // An argument that is `omit` does not fall back to its default.
            written
                .written
                .as_dict()
                .into_iter()
                .flat_map(|dict| dict.known().keys())
                .for_each(|key| drop(defaults.remove(key)));
            own = stacked(&defaults, &own);
        }
        Ok(match &step.defaults.doubt {
            Some(cause) => Arc::new(Dict::clone(&own).with_more(Some(Unknown::new(cause.clone())))),
            None => own,
        })
    }

    fn layer(&mut self, raw: &Value) -> Outcome<Arc<Dict>> {
        match defined(self.render(Part::Arguments, raw)?) {
            Value::Dict(dict) => Ok(dict),
            Value::Secret(inner) => {
                Ok(Arc::new(inner.map_children(|value| value.clone().secret()).expect_dict()?.clone()))
            }
            Value::Unknown(unknown) => Ok(Arc::new(Dict::default().with_more(Some(unknown)))),
            Value::None | Value::Omit => Ok(Arc::default()),
            other => Err(Fault::type_error(format!("a task's arguments must be a mapping, not {}", other.type_name()))
                .about(&other)),
        }
    }

    /// A value as the output states it.
    pub(super) fn stated(&self, value: &Value) -> Value {
        let has_token = |value: &Value| has_text(value, &|text| text.contains(OMIT_PLACEHOLDER));
        if !self.step.dialect().omit_is_text() || !has_token(value) {
            return value.clone();
        }
        let unknown = Value::unknown(Cause::new(CauseKind::Random, "the random text that `omit` stands for"));
        value.map_leaves(&|leaf| if has_token(leaf) { unknown.clone() } else { leaf.clone() })
    }

    /// As [`Self::stated`], with the arguments that are named like passwords kept secret.
    pub(super) fn stated_arguments(&self, arguments: &Arc<Dict>) -> Value {
        let is_password = |(key, value): (&Value, &Value)| {
            key.as_str().is_some_and(is_password_name)
                && !matches!(value, Value::Bool(_) | Value::None)
                && !value.holds(Contents::SECRET)
        };
        let mut stated = arguments.clone();
        for (key, value) in arguments.known().iter().filter(|entry| is_password(*entry)) {
            Arc::make_mut(&mut stated).insert(key.clone(), value.clone().secret());
        }
        self.stated(&Value::Dict(stated))
    }
}

fn stacked(weaker: &Dict, stronger: &Dict) -> Arc<Dict> {
    let mut all = weaker.clone();
    if let Some(more) = stronger.more() {
        weaker.known().keys().for_each(|key| all.insert(key.clone(), Value::unknown(more.cause.clone())));
    }
    stronger.known().iter().for_each(|(key, value)| all.insert(key.clone(), value.clone()));
    Arc::new(all.with_more(stronger.more().cloned()))
}
