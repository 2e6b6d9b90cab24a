//! `add_host` and `group_by`.

use std::sync::Arc;

use super::Options;
use crate::execute::names::{Named, Takes};
use crate::execute::results::ActionResult;
use crate::execute::{AddedHost, Change, Effect, Execution};
use crate::inventory::split_port;
use crate::kv::RAW_PARAMS;
use crate::value::{Contents, Definition, Dict, Fault, HostId, Name, Outcome, Truth, Value, VarTable};

/// Known names as a list, or else an unknown.
fn reported(names: &[Named]) -> Value {
    let doubt = names.iter().find_map(|one| one.doubt.clone());
    doubt.map_or_else(|| names.iter().map(|one| one.name.clone()).collect(), Value::unknown)
}

impl Execution<'_> {
    pub(super) fn add_host(&mut self, given: Options) -> Outcome<ActionResult> {
        let spec = &self.step.task.spec;
        let mut args = match given.0.known().get(&Value::from(RAW_PARAMS)) {
            Some(Value::Dict(spread)) => Dict::clone(spread),
            Some(Value::Unknown(spread)) => Dict::default().with_more(Some(spread.clone())),
            _ => Dict::default(),
        }
        .with_more(given.0.more().cloned());
        given.0.known().iter().for_each(|(key, value)| args.insert(key.clone(), value.clone()));
        args.remove(&RAW_PARAMS.into());
        let Some(name) = Options(&args).first(&["name", "hostname", "host"]) else {
            return Ok(ActionResult::bad_arguments("add_host needs a name"));
        };
        let groups = match Options(&args).first(&["groupname", "groups", "group"]) {
            Some(groups @ (Value::List(_) | Value::Str(_) | Value::Unknown(_))) => {
                self.names_in(&groups, Takes::TextOrList)?
            }
            Some(other) => return Err(other.mismatch("a list of groups")),
            None => Vec::new(),
        };
        let mut answer = ActionResult { opaque: name.holds(Contents::UNKNOWN), ..ActionResult::ok() };
        for Named { mut name, doubt, .. } in self.names_in(&name, Takes::OneName)? {
            let mut vars = args.clone();
            ["name", "hostname", "groupname", "groups"].into_iter().for_each(|key| drop(vars.remove(&key.into())));
            if let Value::Str(text) = name.clone()
                && let Some((host, port)) = split_port(&text)
            {
                port.into_iter().for_each(|port| vars.insert("ansible_ssh_port", Value::Int(port)));
                name = host.into();
            }
            let define = |(key, value): (&Value, &Value)| {
                let location = spec.arguments.place_of(key).unwrap_or(spec.location);
                // One that may be omitted leaves the value that the host has.
                let value = match value {
                    Value::Unknown(unknown) if unknown.may_be_absent() => Value::Unknown(unknown.or_undefined()),
                    value => self.as_variable(value),
                };
                Ok((Name::new(&key.to_text()?), Definition { value, location }))
            };
            let table = vars.known().iter().map(define).collect::<Outcome<VarTable>>()?;
            let more_vars = vars.more().map(|more| more.cause.clone());
            let (is_new, changed) = self.changes_host(&name, &groups, &table);
            let changed = changed.or(!Truth::unless(more_vars.as_ref()));
            answer.changed = answer.changed.or(Truth::unless(doubt.as_ref()).and(changed.clone()));
            self.field(&mut answer, "add_host", || match &doubt {
                Some(cause) => Value::unknown(cause.clone()),
                None => Value::dict([
                    ("host_name", name.clone()),
                    ("groups", reported(&groups)),
                    ("host_vars", vars.into()),
                ]),
            });
            let is_listed = if self.step.dialect().changed_hosts_join_play() { changed } else { is_new };
            let (groups, vars) = (groups.clone(), Arc::new(table));
            let added = AddedHost { name, groups, vars, more_vars, is_listed, order_doubt: None };
            self.effects.push(Effect { change: Change::AddHost(Box::new(added)), doubt });
        }
        Ok(answer)
    }

    /// Whether the host is new, and whether anything about it is.
    fn changes_host(&self, name: &Value, groups: &[Named], vars: &VarTable) -> (Truth, Truth) {
        let store = self.step.stage.store;
        let host = match name.expect_str() {
            Ok(name) => store.inventory.host_named(name).ok_or(store.memberships.may_have_added(name).cloned()),
            Err(fault) => Err(crate::execute::unless_unknown(fault).cause().cloned()),
        };
        let host = match host {
            Ok(host) => host,
            Err(doubt) => return (Truth::unless(doubt.as_ref()), Truth::unless(doubt.as_ref())),
        };
        let differs = |(name, new): (&Name, &Definition)| {
            let old = store.inventory.host(host).vars.iter().rev().find_map(|table| table.get(name));
            match old.map(|old| old.value.equals(&new.value)) {
                Some(Ok(is_equal)) => (!is_equal).into(),
                Some(Err(Fault::Unknown(unknown))) => Truth::Maybe(unknown.cause.clone()),
                _ => super::options::is_present(&new.value),
            }
        };
        let is_new = !store.memberships.exists(host);
        let changes = vars.iter().map(differs).chain(groups.iter().map(|group| self.joins(host, group)));
        (is_new.clone(), changes.fold(is_new, Truth::or))
    }

    /// Whether the host is new to the group.
    fn joins(&self, host: HostId, group: &Named) -> Truth {
        let store = self.step.stage.store;
        let Value::Str(name) = &group.name else { return Truth::unless(group.doubt.as_ref()) };
        if store.inventory.group_named(name).is_some_and(|group| store.inventory.host(host).groups.contains(&group)) {
            return Truth::False;
        }
        let earlier = store.memberships.of(host).iter().find(|earlier| earlier.fits(name));
        Truth::unless(group.doubt.as_ref().or(earlier.map(|earlier| &earlier.cause)))
    }

    pub(super) fn group_by(&mut self, args: Options) -> Outcome<ActionResult> {
        let Some(key) = args.value("key") else { return Ok(ActionResult::bad_arguments("group_by needs a key")) };
        if key.as_unknown().is_none() {
            key.expect_str()?;
        }
        let without_spaces =
            |names: Vec<Named>| Vec::from_iter(names.into_iter().map(|one| one.map(|name| name.replace(' ', "-"))));
        let given = self.names_in(&key, Takes::OneName)?;
        let hyphenated = without_spaces(given.clone());
        let groups = if self.step.dialect().group_by_replaces_spaces() { hyphenated.clone() } else { given };
        let parents =
            without_spaces(self.names_in(&args.value("parents").unwrap_or_else(|| "all".into()), Takes::NameOrList)?);
        let host = self.own_host();
        let changed = groups.iter().fold(Truth::False, |any, group| any.or(self.joins(host, group)));
        let mut answer = ActionResult { changed, ..ActionResult::ok() };
        self.field(&mut answer, "add_group", || match reported(&hyphenated) {
            Value::List(only) => only.members().first().cloned().unwrap_or_default(),
            unknown => unknown,
        });
        self.field(&mut answer, "parent_groups", || reported(&parents));
        self.effect(Change::GroupBy { groups, parents });
        Ok(answer)
    }
}
