//! What a task sees of its own earlier items and its own result, besides the variables that it sets.

use std::borrow::Cow;
use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use super::facts::{self, FactLayer, FactSource, HostFacts, OpenFacts};
use super::level::Level;
use super::path::PathCondition;
use super::resolve::Found;
use super::scope::HostScope;
use crate::jinja::Owner;
use crate::name;
use crate::value::{Cause, Name, Value};

#[derive(Clone, Default)]
pub struct Running {
    /// Oldest first.
    pub facts: Vec<RunningFacts>,
    pub connection: Option<EarlierConnection>,
}

#[derive(Clone)]
pub struct RunningFacts {
    pub layer: FactLayer,
    pub doubt: Option<Arc<Cause>>,
    /// Whether they are another host's, and so may differ from those that this one has.
    pub is_foreign: bool,
}

/// The connection of the latest item that has had one.
#[derive(Clone)]
pub struct EarlierConnection {
    /// `None` where all items have the same.
    pub name: Option<Value>,
    /// Why there may have been no such item.
    pub doubt: Option<Arc<Cause>>,
}

impl RunningFacts {
    /// `set_fact` sets its variables by itself.
    fn may_define(&self, name: &str) -> bool {
        match &self.layer {
            FactLayer::Known { source: FactSource::Task, .. } | FactLayer::Open(OpenFacts::Unnamed(_)) => false,
            FactLayer::Known { facts, .. } => facts.get(name).is_some(),
            FactLayer::Open(open) => open.cause_for(name).or_else(|| open.cause_if_missing(name)).is_some(),
            FactLayer::Cleared => false,
        }
    }
}

fn stacked<'f>(mut all: HostFacts, layers: impl IntoIterator<Item = &'f RunningFacts>) -> HostFacts {
    for one in layers {
        all.push(one.layer.clone(), PathCondition::default().and_maybe(one.doubt.as_ref()), None);
    }
    all
}

impl<'a> HostScope<'a> {
    fn running_facts(&self, owner: Owner) -> &'a [RunningFacts] {
        self.running.filter(|_| owner == Owner::Task).map_or(&[], |running| &running.facts)
    }

    /// Whether the facts that the task has returned so far can change a variable.
    #[inline]
    pub(super) fn is_running_fact(&self, owner: Owner, name: Name) -> bool {
        let (layers, loader) = (self.running_facts(owner), &self.stage.input.loader);
        match name {
            _ if layers.is_empty() => false,
            _ if name == name!("ansible_facts") => loader.dialect.running_task_updates_ansible_facts(),
            _ => {
                loader.config.inject_facts_as_vars
                    && facts::is_injected(name.as_str())
                    && layers.iter().any(|one| one.may_define(name.as_str()))
            }
        }
    }

    /// They win over every other definition, for as long as the task runs.
    pub(super) fn walk_running_facts(
        &self,
        name: Name,
        visit: &mut dyn FnMut(Found<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (layers, text) = (self.running_facts(Owner::Task), name.as_str());
        let Some(stored) = self.host().map(|host| &self.stage.store.facts[host.index()]) else { return Continue(()) };
        let owned = |value: Cow<Value>| Found::at_level(Level::RunningTask, Cow::Owned(value.into_owned()));
        if name == name!("ansible_facts") {
            return visit(owned(stacked(HostFacts::clone(stored), layers).namespace(Owner::Task)));
        }
        let layers: Vec<_> = layers.iter().filter(|one| one.may_define(text)).collect();
        // A host that is asked again answers as before, which only its stored facts can tell.
        let asks_again = |one: &&RunningFacts| match &one.layer {
            FactLayer::Open(open) if !one.is_foreign && open.repeats(text) => open.cause_for(text),
            _ => None,
        };
        let again = layers.iter().map(asks_again).collect::<Option<Vec<_>>>().and_then(|mut causes| causes.pop());
        let all = stacked(if again.is_some() { HostFacts::clone(stored) } else { HostFacts::default() }, layers);
        all.definitions(&[text], Owner::Task, None, &mut |found| {
            visit(Found { doubt: found.doubt.or(again.clone()), location: found.location, ..owned(found.value) })
        })
    }

    /// Why it is unknown which variables those facts and the connection define.
    pub(super) fn doubt_about_running_names(&self, owner: Owner) -> Option<Arc<Cause>> {
        let of_facts = self.running_facts(owner).iter().find_map(|one| match &one.layer {
            FactLayer::Open(open) => Some(open.cause()),
            _ => one.doubt.clone(),
        });
        of_facts.or_else(|| {
            let mut values = super::connection::names()
                .filter(|_| owner == Owner::Task)
                .filter_map(|name| self.connection_default(name));
            values.find_map(|value| value.may_be_undefined().cloned())
        })
    }

    /// Why a name that is nowhere defined may be among those facts all the same.
    pub(super) fn running_cause_if_missing(&self, owner: Owner, name: Name) -> Option<Arc<Cause>> {
        self.running_facts(owner).iter().find_map(|one| match &one.layer {
            FactLayer::Open(open) => open.cause_if_missing(name.as_str()),
            _ => None,
        })
    }
}
