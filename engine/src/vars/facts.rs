//! One host's facts: those that are known, and those that a module may have returned.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use ecow::{EcoString, eco_format};

use super::assignments::Made;
use super::guard::Guards;
use super::level::Level;
use super::resolve::Found;
use crate::catalog;
use crate::jinja::Owner;
use crate::python::fnmatch;
use crate::source::Location;
use crate::value::{Cause, CauseKind, Dict, Unknown, Value};

#[derive(Clone, Debug)]
pub enum FactSource {
    Cache {
        modified: SystemTime,
    },
    /// The user's assumptions, as a task gathered them.
    Assumed,
    /// `set_fact` with `cacheable`, or Ansible itself.
    Task,
}

/// Facts whose values nobody has supplied.
#[derive(Clone, Debug, PartialEq)]
pub enum OpenFacts {
    /// What `setup` can return, narrowed by its `filter`.
    Gathered { filter: Vec<EcoString> },
    /// Names or globs that a module is known to return.
    Named { globs: &'static [&'static str], cause: Arc<Cause> },
    /// A module that may return anything. It only makes missing names unknown.
    Any(Arc<Cause>),
}

#[derive(Clone, Debug)]
pub enum FactLayer {
    Known {
        facts: Arc<Dict>,
        location: Location,
        source: FactSource,
    },
    Open(OpenFacts),
    /// `meta: clear_facts`
    Cleared,
}

impl OpenFacts {
    pub fn filter_admits(filter: &[EcoString], name: &str) -> bool {
        filter.is_empty()
            || filter.iter().any(|glob| fnmatch(glob, name) || fnmatch(glob, &name.replacen("ansible_", "", 1)))
    }

    /// Why the fact of that name is unknown, if it is one of these.
    pub(super) fn cause_for(&self, name: &str) -> Option<Arc<Cause>> {
        match self {
            Self::Gathered { filter } => (catalog::is_setup_fact(name) && Self::filter_admits(filter, name))
                .then(|| Cause::new(CauseKind::Fact(name.into()), eco_format!("the fact {name}"))),
            Self::Named { globs, cause } => globs.iter().any(|glob| fnmatch(glob, name)).then(|| cause.clone()),
            Self::Any(_) => None,
        }
    }

    pub fn cause(&self) -> Arc<Cause> {
        match self {
            Self::Gathered { .. } => Cause::new(CauseKind::Fact(EcoString::new()), "the gathered facts"),
            Self::Named { cause, .. } | Self::Any(cause) => cause.clone(),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct HostFacts {
    /// Oldest first.
    layers: Vec<(FactLayer, Guards, Option<Made>)>,
    namespace: OnceLock<Box<Value>>,
}

/// A fact's key inside `ansible_facts`.
fn short_name(name: &str) -> &str {
    name.strip_prefix("ansible_").filter(|_| name != "ansible_local").unwrap_or(name)
}

/// Whether Ansible makes a variable of a fact. It drops those that could take over a connection.
pub(super) fn is_injected(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("ansible_") else { return !name.starts_with("_ansible_") };
    let of_connection =
        ["ssh_", "local_", "winrm_", "psrp_", "paramiko_ssh_", "become"].iter().any(|prefix| rest.starts_with(prefix));
    let dropped = of_connection || rest.ends_with("_interpreter") || super::connection::is_connection_variable(name);
    !dropped || rest.starts_with("ssh_host_key_")
}

impl HostFacts {
    pub fn push(&mut self, layer: FactLayer, guards: Guards, made: Option<Made>) {
        self.layers.retain(|(earlier, earlier_guards, _)| {
            let repeated = match (earlier, &layer) {
                (_, FactLayer::Cleared) => true,
                (FactLayer::Known { facts: earlier, .. }, FactLayer::Known { facts, .. }) => {
                    Arc::ptr_eq(earlier, facts)
                        || (earlier.known().len() < 8
                            && earlier.known().keys().all(|key| facts.known().contains_key(key)))
                }
                (FactLayer::Open(earlier), FactLayer::Open(open)) => earlier == open,
                _ => false,
            };
            !(repeated && guards.covers(earlier_guards))
        });
        self.layers.reserve_exact(1);
        self.layers.push((layer, guards, made));
        self.namespace.take();
    }

    /// Offers each definition of a fact, newest first. `names` are its possible spellings.
    pub fn definitions<'a>(
        &'a self,
        names: &[&str],
        reader: Owner,
        visit: &mut dyn FnMut(Found<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let unknown = |cause: Arc<Cause>| Found {
            doubt: Some(cause.clone()),
            ..Found::at_level(Level::Facts, Cow::Owned(Value::unknown(cause)))
        };
        let (mut gathered, mut cleared, mut is_known) = (None, None, false);
        for (layer, guards, made) in self.layers.iter().rev() {
            match layer {
                FactLayer::Known { facts, location, source } => {
                    let Some(value) = names.iter().find_map(|name| facts.get(name)) else { continue };
                    // `--os` gives only the start of a version, of which the cache may have the whole.
                    if matches!((source, value), (FactSource::Assumed, Value::Unknown(_))) && self.has_cached(names) {
                        continue;
                    }
                    let doubt = guards.doubt(reader).or(cleared).cloned();
                    is_known |= doubt.is_none();
                    let found = Found::at_level(Level::Facts, Cow::Borrowed(value));
                    visit(Found { location: Some(*location), doubt, made: *made, fact_source: Some(source), ..found })?;
                    // A newer fact replaces an older one whole, even where mappings are merged.
                    if is_known {
                        return ControlFlow::Continue(());
                    }
                }
                FactLayer::Open(open) => match names.iter().find_map(|name| open.cause_for(name)) {
                    // A host that is gathered again answers as before, apart from the facts that always change.
                    Some(cause)
                        if matches!(open, OpenFacts::Gathered { .. }) && !catalog::is_volatile_fact(names[0]) =>
                    {
                        gathered = Some(cause)
                    }
                    Some(cause) => visit(unknown(cause))?,
                    None => {}
                },
                FactLayer::Cleared => match guards.doubt(reader) {
                    Some(cause) => cleared = Some(cause),
                    None => break,
                },
            }
        }
        gathered.filter(|_| !is_known).map_or(ControlFlow::Continue(()), |cause| visit(unknown(cause)))
    }

    /// Why a name that is nowhere defined may be a fact all the same.
    pub fn may_have_any(&self) -> Option<&Arc<Cause>> {
        self.layers.iter().find_map(|(layer, ..)| match layer {
            FactLayer::Open(OpenFacts::Any(cause)) => Some(cause),
            _ => None,
        })
    }

    pub fn known_names(&self) -> impl Iterator<Item = &str> {
        let known = self.layers.iter().filter_map(|(layer, ..)| match layer {
            FactLayer::Known { facts, .. } => Some(facts.known().keys().filter_map(Value::as_str)),
            _ => None,
        });
        known.flatten()
    }

    pub fn open_cause(&self) -> Option<Arc<Cause>> {
        self.layers
            .iter()
            .find_map(|(layer, ..)| if let FactLayer::Open(open) = layer { Some(open.cause()) } else { None })
    }

    pub fn is_cached(&self) -> bool {
        matches!(self.layers.first(), Some((FactLayer::Known { source: FactSource::Cache { .. }, .. }, ..)))
    }

    fn has_cached(&self, names: &[&str]) -> bool {
        let has = |facts: &Dict| names.iter().any(|name| facts.get(name).is_some());
        self.is_cached() && matches!(self.layers.first(), Some((FactLayer::Known { facts, .. }, ..)) if has(facts))
    }

    pub fn changed_since(&self, step: u32) -> bool {
        self.layers.iter().any(|(_, _, made)| made.is_some_and(|made| made.step >= step))
    }

    /// `ansible_facts[key]`
    pub fn member(&self, key: &str, reader: Owner) -> Option<Cow<'_, Value>> {
        let mut prefixed = smallvec::SmallVec::<[u8; 64]>::from_slice(b"ansible_");
        prefixed.extend_from_slice(key.as_bytes());
        let spellings = [std::str::from_utf8(&prefixed).unwrap_or(key), key];
        let names = match key {
            "ansible_local" | "local" => &spellings[1..],
            _ if key.starts_with("ansible_") => &spellings[..1],
            _ => &spellings[..],
        };
        let value = super::resolve::winner(false, |visit| self.definitions(names, reader, visit));
        value.or_else(|| {
            self.may_have_any().map(|cause| Cow::Owned(Value::Unknown(Unknown::new(cause.clone()).or_undefined())))
        })
    }

    /// `ansible_facts`
    pub fn namespace(&self, reader: Owner) -> Cow<'_, Value> {
        let build = || {
            let entries = self
                .known_names()
                .map(short_name)
                .filter_map(|key| Some((key, self.member(key, reader)?.into_owned())));
            Value::from(entries.collect::<Dict>().with_more(self.open_cause().map(Unknown::new)))
        };
        // What is certain depends on who asks, and when, if any layer is guarded.
        match self.layers.iter().all(|(_, guards, _)| guards.is_empty()) {
            true => Cow::Borrowed(self.namespace.get_or_init(|| Box::new(build()))),
            false => Cow::Owned(build()),
        }
    }
}
