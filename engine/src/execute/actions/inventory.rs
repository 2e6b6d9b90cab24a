//! `add_host` and `group_by`.

use std::sync::Arc;

use super::option;
use crate::execute::results::Answer;
use crate::execute::{Change, Execution};
use crate::inventory::split_port;
use crate::kv::RAW_PARAMS;
use crate::value::{Contents, Definition, Dict, HostId, Name, Outcome, Truth, Value, VarTable};

impl Execution<'_> {
    pub(super) fn add_host(&mut self, given: &Dict) -> Outcome<Answer> {
        let spec = &self.step.task.spec;
        let spread = given.get(RAW_PARAMS).and_then(Value::as_dict).into_iter().flat_map(Dict::known);
        let own = given.known().iter().filter(|(key, _)| key.as_str() != Some(RAW_PARAMS));
        let mut args: Dict = spread.chain(own).map(|(key, value)| (key.clone(), value.clone())).collect();
        let first_of = |args: &Dict, names: [&str; 3]| names.iter().find_map(|name| option(args, name));
        let unknown = given
            .more()
            .or(given.get(RAW_PARAMS).and_then(Value::as_unknown))
            .map(|more| Value::unknown(more.cause.clone()));
        let Some(mut name) = first_of(&args, ["name", "hostname", "host"]).or(unknown) else {
            return Ok(Answer::bad_arguments("add_host needs a name"));
        };
        if let Some((host, port)) = name.clone().as_str().and_then(split_port) {
            port.into_iter().for_each(|port| args.insert("ansible_ssh_port", Value::Int(port)));
            name = host.into();
        }
        let groups: Vec<Value> = match first_of(&args, ["groupname", "groups", "group"]) {
            Some(Value::List(list)) => list.members().to_vec(),
            Some(Value::Str(text)) => {
                text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Value::from).collect()
            }
            Some(unknown @ Value::Unknown(_)) => vec![unknown],
            Some(other) => return Err(other.mismatch("a list of groups")),
            None => Vec::new(),
        };
        let variables = args
            .known()
            .iter()
            .filter(|(key, _)| !matches!(key.as_str(), Some("name" | "hostname" | "groupname" | "groups")));
        let define = |(key, value): (&Value, &Value)| {
            let location = spec.arguments.place_of(key).unwrap_or(spec.location);
            Ok((Name::new(&key.to_text()?), Definition { value: self.as_variable(value), location }))
        };
        let vars = variables.clone().map(define).collect::<Outcome<VarTable>>()?;
        let mut answer = Answer {
            changed: self.changes_host(&name, &groups, &vars),
            opaque: name.holds(Contents::UNKNOWN),
            ..Answer::ok()
        };
        self.field(&mut answer, "add_host", || {
            let host_vars = Value::dict(variables.map(|(key, value)| (key.clone(), value.clone())));
            Value::dict([("host_name", name.clone()), ("groups", groups.clone().into()), ("host_vars", host_vars)])
        });
        let is_listed = match self.step.dialect().changed_hosts_join_play() {
            true => !answer.changed.is_false(),
            false => name.as_str().and_then(|name| self.step.stage.store.inventory.host_named(name)).is_none(),
        };
        self.effect(Change::AddHost { name, groups, vars: Arc::new(vars), is_listed });
        Ok(answer)
    }

    fn changes_host(&self, name: &Value, groups: &[Value], vars: &VarTable) -> Truth {
        let inventory = &self.step.stage.store.inventory;
        if let Some(unknown) = name.as_unknown() {
            return Truth::Maybe(unknown.cause.clone());
        }
        let Some(host) = name.as_str().and_then(|name| inventory.host_named(name)) else { return Truth::True };
        let current = |name| inventory.host(host).vars.iter().rev().find_map(|table| table.get(name));
        let differs = vars
            .iter()
            .any(|(name, new)| current(name).is_none_or(|old| !old.value.equals(&new.value).unwrap_or(false)));
        groups.iter().fold(differs.into(), |changed: Truth, group| changed.or(self.joins(host, group)))
    }

    /// Whether the host is new to the group.
    fn joins(&self, host: HostId, group: &Value) -> Truth {
        let inventory = &self.step.stage.store.inventory;
        match group {
            Value::Unknown(unknown) => Truth::Maybe(unknown.cause.clone()),
            name => name
                .as_str()
                .and_then(|name| inventory.group_named(name))
                .is_none_or(|group| !inventory.host(host).groups.contains(&group))
                .into(),
        }
    }

    pub(super) fn group_by(&mut self, args: &Dict) -> Outcome<Answer> {
        let Some(key) = option(args, "key") else { return Ok(Answer::bad_arguments("group_by needs a key")) };
        let without_spaces = |name: &Value| name.expect_str().map(|name| ecow::EcoString::from(name.replace(' ', "-")));
        let reported = if key.as_unknown().is_some() { key.clone() } else { without_spaces(&key)?.into() };
        let name = if self.step.dialect().group_by_replaces_spaces() { reported.clone() } else { key };
        let parents = match option(args, "parents") {
            Some(Value::List(list)) => list.members().iter().map(without_spaces).collect::<Outcome<_>>()?,
            Some(parent) => vec![without_spaces(&parent)?],
            None => vec!["all".into()],
        };
        let mut answer = Answer { changed: self.joins(self.own_host(), &name), ..Answer::ok() };
        self.field(&mut answer, "add_group", || reported);
        self.field(&mut answer, "parent_groups", || parents.iter().cloned().map(Value::from).collect());
        self.effect(Change::GroupBy { name, parents });
        Ok(answer)
    }
}
