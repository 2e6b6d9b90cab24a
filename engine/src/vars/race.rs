//! What hosts set while they are not in lockstep, which other hosts cannot count on, one way or the other.

use std::sync::Arc;

use ecow::EcoString;

use crate::value::{Cause, Name, NameSet};

#[derive(Clone, Default)]
pub struct Names {
    listed: NameSet,
    is_any: bool,
}

impl Names {
    /// `None` is any name but those of Ansible's own variables.
    pub fn add(&mut self, name: Option<Name>) {
        self.is_any |= name.is_none();
        self.listed.extend(name);
    }

    pub(super) fn contains(&self, name: Name) -> bool {
        self.listed.contains(&name) || (self.is_any && super::wildcard::fits("*", name))
    }
}

#[derive(Clone)]
pub struct Race {
    pub cause: Arc<Cause>,
    /// The variables and facts that some host sets for itself.
    pub names: Names,
    /// Those that a host sets for another, which therefore cannot count on its own.
    pub delegated: Names,
    /// Whether facts are set, whose names cannot all be listed.
    pub gathers: bool,
    /// Globs for the groups that get members; `all` if hosts are added.
    pub groups: Vec<EcoString>,
    /// Whether a host can count on what it reads of itself through `hostvars`.
    pub spares_own_hostvars: bool,
}

impl Race {
    pub fn new(cause: Arc<Cause>) -> Self {
        let (names, delegated, groups) = Default::default();
        Self { cause, names, delegated, gathers: false, groups, spares_own_hostvars: false }
    }

    /// Whether another host's variable of this name may change at any time.
    pub(super) fn covers(&self, name: Name) -> bool {
        self.names.contains(name)
            || match name.as_str() {
                "ansible_facts" => self.gathers,
                "group_names" => !self.groups.is_empty(),
                text => self.gathers && super::facts::may_be_gathered(text),
            }
    }
}
