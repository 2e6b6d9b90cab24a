//! Variables that were set under a name that is unknown, or known only in part.

use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexSet;

use super::assignments::MadeBy;
use super::level::Level;
use super::sharing::{Shared, Transition};
use crate::python::fnmatch;
use crate::value::{Cause, Definition, HostId, Name, Value};

/// A candidate for every variable whose name fits, whether or not that has a value.
#[derive(Clone, Debug)]
pub struct Wildcard {
    /// That of `set_fact` or of `include_vars`.
    pub level: Level,
    pub glob: EcoString,
    pub definition: Definition,
    pub cause: Arc<Cause>,
}

impl Wildcard {
    /// Any variable, with any value.
    pub fn any(level: Level, cause: &Arc<Cause>, location: crate::source::Location) -> Self {
        let definition = Definition { value: Value::unknown(cause.clone()), location };
        Self { level, glob: "*".into(), definition, cause: cause.clone() }
    }

    pub fn fits(&self, name: Name) -> bool {
        fits(&self.glob, name)
    }
}

/// Ansible's own variables and Jinja's functions are left out, or nothing at all would be known afterwards.
pub(super) fn fits(glob: &str, name: Name) -> bool {
    let text = name.as_str();
    fnmatch(glob, text) && super::magic::Magic::named(text).is_none() && !crate::jinja::is_global(name)
}

#[derive(Clone, Default)]
pub(super) struct Wildcards {
    by_host: Vec<Option<Arc<OldestFirst>>>,
    globs: IndexSet<(Level, EcoString)>,
}

type OldestFirst = Vec<(Wildcard, MadeBy)>;

impl Wildcards {
    pub fn add(&mut self, hosts: &[HostId], wildcard: &Wildcard, made: MadeBy) {
        self.globs.insert((wildcard.level, wildcard.glob.clone()));
        let differs = |(earlier, _): &&(Wildcard, MadeBy)| {
            (earlier.level, &earlier.glob) != (wildcard.level, &wildcard.glob)
                || !earlier.definition.value.identical(&wildcard.definition.value)
        };
        let mut transition = Transition::new(|old: &Option<Arc<OldestFirst>>| {
            let kept = old.iter().flat_map(|all| all.iter()).filter(differs).cloned();
            Some(Arc::new(kept.chain([(wildcard.clone(), made)]).collect()))
        });
        for host in hosts {
            self.by_host.resize(self.by_host.len().max(host.index() + 1), None);
            transition.apply(&mut self.by_host[host.index()]);
        }
    }

    /// Whether two hosts share theirs.
    pub fn is_same(&self, one: HostId, other: HostId) -> bool {
        let address = |host: HostId| self.by_host.get(host.index()).map_or(0, Shared::address);
        address(one) == address(other)
    }

    /// Whether any host has one that fits.
    pub fn has(&self, level: Level, name: Name) -> bool {
        self.globs.iter().any(|(known, glob)| *known == level && fits(glob, name))
    }

    /// Newest first.
    pub fn of(&self, host: HostId) -> impl Iterator<Item = &(Wildcard, MadeBy)> {
        self.by_host.get(host.index()).and_then(Option::as_deref).into_iter().flatten().rev()
    }
}
