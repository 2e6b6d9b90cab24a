//! Variables that were set under a name that is unknown, or known only in part.

use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::assignments::Made;
use super::level::Level;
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
    /// Oldest first.
    by_host: FxHashMap<HostId, Vec<(Wildcard, Made)>>,
    globs: IndexSet<(Level, EcoString)>,
}

impl Wildcards {
    pub fn add(&mut self, host: HostId, wildcard: Wildcard, made: Made) {
        self.globs.insert((wildcard.level, wildcard.glob.clone()));
        let own = self.by_host.entry(host).or_default();
        own.retain(|(earlier, _)| {
            (earlier.level, &earlier.glob) != (wildcard.level, &wildcard.glob)
                || !earlier.definition.value.identical(&wildcard.definition.value)
        });
        own.push((wildcard, made));
    }

    /// Whether any host has one that fits.
    pub fn has(&self, level: Level, name: Name) -> bool {
        self.globs.iter().any(|(known, glob)| *known == level && fits(glob, name))
    }

    /// Newest first.
    pub fn of(&self, host: HostId) -> impl Iterator<Item = &(Wildcard, Made)> {
        let own = if self.globs.is_empty() { None } else { self.by_host.get(&host) };
        own.into_iter().flatten().rev()
    }
}
