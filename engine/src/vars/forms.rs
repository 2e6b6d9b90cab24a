//! What is odd about the definitions of Ansible's own variables, so that a task can tell at once that none can fail it.

use std::ops::ControlFlow::Continue;

use super::level::Level;
use super::scope::HostScope;
use super::stage::Stage;
use super::{ResolutionCache, resolve};
use crate::catalog::{ConnectorKind, OptionType, PluginOption};
use crate::inventory::GroupId;
use crate::jinja::Owner;
use crate::playbook::is_usual_connector;
use crate::python::parse_int;
use crate::value::{Cause, CauseKind, Contents, Name, Unknown, Value};

bitflags::bitflags! {
    /// What at least one of a variable's definitions is.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Forms: u8 {
        const DEFINED = 1;
        const COLLECTION = 1 << 1;
        const NO_INTEGER = 1 << 2;
        const NO_BOOLEAN = 1 << 3;
        const NO_USUAL_CONNECTION = 1 << 4;
        const NO_USUAL_BECOME = 1 << 5;
        const NO_USUAL_SHELL = 1 << 6;
        /// A template, or what a task has set.
        const COMPUTED = 1 << 7;
    }
}

impl Forms {
    pub fn of(value: &Value) -> Self {
        if value.holds(Contents::TEMPLATE | Contents::UNKNOWN | Contents::UNDEFINED) {
            return Self::all();
        }
        let (value, mut forms) = (value.revealed(), Self::DEFINED);
        let is_integer = value.as_int().is_some() || value.as_str().is_some_and(|text| parse_int(text, 10).is_some());
        let is_usual = |kind| value.as_str().is_some_and(|name| is_usual_connector(kind, name));
        forms.set(Self::COLLECTION, matches!(value, Value::List(_) | Value::Dict(_)));
        forms.set(Self::NO_INTEGER, !is_integer);
        forms.set(Self::NO_BOOLEAN, value.as_ansible_bool().is_none());
        forms.set(Self::NO_USUAL_CONNECTION, !is_usual(ConnectorKind::Connection));
        forms.set(Self::NO_USUAL_BECOME, !is_usual(ConnectorKind::Become));
        forms.set(Self::NO_USUAL_SHELL, !is_usual(ConnectorKind::Shell));
        forms
    }

    /// Those that can fail a task if a variable of this option has them.
    pub fn refused_by(option: &PluginOption) -> Self {
        Self::COMPUTED
            | match (option.name.as_str(), option.kind) {
                _ if !option.choices.is_empty() => Self::DEFINED,
                ("connection", _) => Self::NO_USUAL_CONNECTION,
                ("become_method", _) => Self::NO_USUAL_BECOME,
                ("shell", _) => Self::NO_USUAL_SHELL,
                (_, OptionType::Any) => Self::empty(),
                (_, OptionType::Text) => Self::COLLECTION,
                (_, OptionType::Integer) => Self::NO_INTEGER,
                (_, OptionType::Boolean) => Self::NO_BOOLEAN,
            }
    }
}

impl Stage<'_> {
    /// Of the definitions of an `ansible_*` variable, on any host.
    pub fn forms_of(&self, name: Name) -> Forms {
        let in_host_files = self.play.is_some_and(|play| play.host_file_names.contains(&name));
        if in_host_files || self.store.assigned.has(name) || self.store.included.has(name) {
            return Forms::all();
        }
        let files = self.play.into_iter().flat_map(|play| &play.files).map(|file| &*file.table);
        let tables = self.bands.iter().flatten().map(|layer| layer.table).chain(files);
        let written = tables.filter_map(|table| table.get(&name)).map(|definition| Forms::of(&definition.value));
        written.chain(self.store.sources().filter_map(|source| source.forms.get(&name).copied())).collect()
    }

    /// A variable, as it is written, of a delegate that the inventory lacks. That has those of `all`, and of the play.
    pub fn variable_of_stranger(&self, host: &str, name: Name) -> Option<Value> {
        let mut folders = self.store.sources().filter_map(|source| source.folder());
        if folders.any(|folder| !folder.host_files(&self.input.loader, host).is_empty()) {
            let cause = Cause::new(CauseKind::Unsupported, "the host_vars of a delegate that is not in the inventory");
            return Some(Value::Unknown(Unknown::new(cause).or_undefined()));
        }
        let cache = ResolutionCache::default();
        let scope = HostScope::new(self, &cache, Some(self.store.inventory.localhost()));
        let winner = resolve::winner(false, |visit| {
            scope.definitions(Owner::Task, name, &mut |found| {
                let is_of_host = (Level::InventoryHost..=Level::Facts).contains(&found.level)
                    || matches!(found.level, Level::IncludeVars | Level::SetFact)
                    || found.group.is_some_and(|group| group != GroupId::ALL);
                if is_of_host { Continue(()) } else { visit(found) }
            })
        });
        winner.map(std::borrow::Cow::into_owned)
    }
}
