//! One host's facts: those that are known, and those that a module may have returned.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use ecow::{EcoString, eco_format};

use super::assignments::MadeBy;
use super::level::Level;
use super::path::PathCondition;
use super::resolve::Found;
use crate::catalog;
use crate::jinja::Owner;
use crate::python::fnmatch;
use crate::source::Location;
use crate::value::{Absent, Cause, CauseKind, Dict, HostId, Unknown, Value};

#[derive(Clone, Debug, PartialEq)]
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
    /// What `setup` can return, narrowed by its `filter`. It is certain to return the names in `always`.
    Gathered { filter: Vec<EcoString>, always: &'static [&'static str] },
    /// `discovered_interpreter_python`, which the first module that runs on a host may return.
    Interpreter,
    /// Names or globs that a module is known to return. With `always`, it returns each.
    Named { globs: Arc<[EcoString]>, always: bool, cause: Arc<Cause> },
    /// `set_fact` with `cacheable`, under names that are unknown. It may replace any fact.
    Unnamed(Arc<Cause>),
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

impl FactLayer {
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Known { facts, location, source }, Self::Known { facts: other, location: at, source: from }) => {
                (location, source) == (at, from) && Value::Dict(facts.clone()).identical(&Value::Dict(other.clone()))
            }
            (Self::Open(one), Self::Open(other)) => one == other,
            _ => false,
        }
    }
}

const INTERPRETER: &str = "discovered_interpreter_python";
/// Linux and the BSDs allow an interface no longer name.
const MOST_INTERFACE_BYTES: usize = 15;

fn fact_cause(name: &str) -> Arc<Cause> {
    Cause::new(CauseKind::Fact(name.into()), eco_format!("the fact {name}"))
}

/// Each network interface is a fact, and it may have any name that Ansible does not use itself.
pub(super) fn may_be_interface(name: &str) -> bool {
    name.strip_prefix("ansible_").is_some_and(|short| {
        (1..=MOST_INTERFACE_BYTES).contains(&short.len())
            && is_injected(name)
            && !catalog::is_setup_fact(name)
            && !catalog::is_own_variable(name)
            && !catalog::is_module_fact(short)
    })
}

pub(super) fn may_be_gathered(name: &str) -> bool {
    catalog::is_setup_fact(name) || may_be_interface(name) || name == INTERPRETER
}

/// Whether gathering never returns this key of `ansible_facts`.
fn is_never_gathered(key: &str) -> bool {
    !may_be_gathered(key) && !may_be_gathered(&format!("ansible_{key}"))
}

impl OpenFacts {
    pub fn filter_admits(filter: &[EcoString], name: &str) -> bool {
        filter.is_empty()
            || filter.iter().any(|glob| fnmatch(glob, name) || fnmatch(glob, &name.replacen("ansible_", "", 1)))
    }

    /// Why the fact of that name is unknown, if it is one of these.
    pub(super) fn cause_for(&self, name: &str) -> Option<Arc<Cause>> {
        match self {
            Self::Gathered { filter, .. } => {
                (catalog::is_setup_fact(name) && Self::filter_admits(filter, name)).then(|| fact_cause(name))
            }
            Self::Interpreter => (name == INTERPRETER).then(|| fact_cause(name)),
            Self::Unnamed(cause) => super::wildcard::fits("*", crate::value::Name::new(name)).then(|| cause.clone()),
            Self::Named { globs, cause, .. } => globs.iter().any(|glob| fnmatch(glob, name)).then(|| cause.clone()),
            Self::Any(_) => None,
        }
    }

    /// Why a name that nothing defines may be one of these facts all the same.
    pub(super) fn cause_if_missing(&self, name: &str) -> Option<Arc<Cause>> {
        match self {
            Self::Gathered { filter, .. } => {
                (may_be_interface(name) && Self::filter_admits(filter, name)).then(|| fact_cause(name))
            }
            Self::Any(cause) => Some(cause.clone()),
            Self::Named { .. } | Self::Unnamed(_) | Self::Interpreter => None,
        }
    }

    /// A host that is gathered again answers as before, apart from the facts that always change.
    /// The package modules gather `pkg_mgr` again.
    pub(super) fn repeats(&self, name: &str) -> bool {
        let is_stable = matches!(self, Self::Gathered { .. } | Self::Interpreter) || short_name(name) == "pkg_mgr";
        is_stable && !catalog::is_volatile_fact(name)
    }

    /// Whether the module is certain to have returned this fact.
    fn always_has(&self, name: &str) -> bool {
        match self {
            Self::Gathered { always, .. } => always.contains(&short_name(name)),
            other => matches!(other, Self::Named { always: true, .. }),
        }
    }

    pub fn cause(&self) -> Arc<Cause> {
        match self {
            Self::Interpreter => fact_cause(INTERPRETER),
            Self::Gathered { .. } => Cause::new(CauseKind::Fact(EcoString::new()), "the gathered facts"),
            Self::Named { cause, .. } | Self::Unnamed(cause) | Self::Any(cause) => cause.clone(),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct HostFacts {
    /// Oldest first.
    layers: Vec<(FactLayer, PathCondition, Option<MadeBy>)>,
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
    pub fn push(&mut self, layer: FactLayer, path: PathCondition, made: Option<MadeBy>) {
        self.layers.retain(|(earlier, earlier_path, _)| {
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
            !(repeated && path.covers(earlier_path))
        });
        self.layers.reserve_exact(1);
        self.layers.push((layer, path, made));
        self.namespace.take();
    }

    /// A copy that is about to change.
    pub fn without_namespace(&self) -> Self {
        Self { layers: self.layers.clone(), namespace: OnceLock::new() }
    }

    /// Adds the facts of `other`, each of which holds only under `path`.
    pub fn extend_under(&mut self, other: &Self, path: &PathCondition) {
        other.layers.iter().for_each(|(layer, _, made)| self.push(layer.clone(), path.clone(), *made));
    }

    /// Offers each definition of a fact, newest first. `names` are its possible spellings, and `host` has these facts.
    pub fn definitions<'a>(
        &'a self,
        names: &[&str],
        reader: Owner,
        host: Option<HostId>,
        visit: &mut dyn FnMut(Found<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let unknown = |cause: Arc<Cause>, is_certain: bool| Found {
            doubt: (!is_certain).then(|| cause.clone()),
            ..Found::at_level(Level::Facts, Cow::Owned(Value::unknown(cause)))
        };
        let (mut gathered, mut cleared) = (None::<(_, bool)>, None);
        for (layer, path, made) in self.layers.iter().rev() {
            match layer {
                FactLayer::Known { facts, location, source } => {
                    let Some(value) = names.iter().find_map(|name| facts.get(name)) else { continue };
                    // `--os` gives only the start of a version, of which the cache may have the whole.
                    if matches!((source, value), (FactSource::Assumed, Value::Unknown(_))) && self.has_cached(names) {
                        continue;
                    }
                    let doubt = path.doubt(reader).or(cleared).cloned();
                    let is_known = doubt.is_none();
                    let found = Found::at_level(Level::Facts, Cow::Borrowed(value));
                    let made = made.zip(host).map(|(made, host)| made.for_host(host));
                    visit(Found { location: Some(*location), doubt, made, fact_source: Some(source), ..found })?;
                    // A newer fact replaces an older one whole, even where dicts are merged.
                    if is_known {
                        return ControlFlow::Continue(());
                    }
                }
                FactLayer::Open(open) => {
                    let Some(cause) = names.iter().find_map(|name| open.cause_for(name)) else { continue };
                    let is_certain = path.doubt(reader).or(cleared).is_none() && open.always_has(names[0]);
                    if open.repeats(names[0]) {
                        gathered = Some((cause, is_certain || gathered.is_some_and(|(_, is_certain)| is_certain)));
                        continue;
                    }
                    visit(unknown(cause, is_certain))?;
                    if is_certain {
                        return ControlFlow::Continue(());
                    }
                }
                FactLayer::Cleared => match path.doubt(reader) {
                    Some(cause) => cleared = Some(cause),
                    None => break,
                },
            }
        }
        gathered.map_or(ControlFlow::Continue(()), |(cause, is_certain)| visit(unknown(cause, is_certain)))
    }

    fn open(&self) -> impl Iterator<Item = &OpenFacts> {
        self.layers.iter().filter_map(|(layer, ..)| if let FactLayer::Open(open) = layer { Some(open) } else { None })
    }

    /// Why a name that is nowhere defined may be a fact all the same.
    pub fn cause_if_missing(&self, name: &str) -> Option<Arc<Cause>> {
        self.open().find_map(|open| open.cause_if_missing(name))
    }

    /// Whether a module other than `setup` has returned facts that are unknown.
    /// Whether it is certain that a `setup` without a filter has run, of which nothing is known.
    pub(super) fn has_gathered_all(&self, host: HostId) -> bool {
        let mut since_cleared = self.layers.iter().rev().take_while(|(layer, ..)| !matches!(layer, FactLayer::Cleared));
        since_cleared.any(|(layer, path, _)| {
            matches!(layer, FactLayer::Open(OpenFacts::Gathered { filter, .. }) if filter.is_empty())
                && path.doubt(Owner::Host(host)).is_none()
        })
    }

    pub fn has_facts_of_modules(&self) -> bool {
        self.open().any(|open| !matches!(open, OpenFacts::Gathered { .. } | OpenFacts::Interpreter))
    }

    /// Whether a module may have discovered the host's Python.
    pub fn may_know_interpreter(&self) -> bool {
        self.open().any(|open| *open == OpenFacts::Interpreter)
    }

    pub fn known_names(&self) -> impl Iterator<Item = &str> {
        let known = self.layers.iter().filter_map(|(layer, ..)| match layer {
            FactLayer::Known { facts, .. } => Some(facts.known().keys().filter_map(Value::as_str)),
            _ => None,
        });
        known.flatten()
    }

    pub fn open_cause(&self) -> Option<Arc<Cause>> {
        self.open().min_by_key(|open| **open == OpenFacts::Interpreter).map(OpenFacts::cause)
    }

    pub fn is_cached(&self) -> bool {
        matches!(self.layers.first(), Some((FactLayer::Known { source: FactSource::Cache { .. }, .. }, ..)))
    }

    fn has_cached(&self, names: &[&str]) -> bool {
        let has = |facts: &Dict| names.iter().any(|name| facts.get(name).is_some());
        self.is_cached() && matches!(self.layers.first(), Some((FactLayer::Known { facts, .. }, ..)) if has(facts))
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
        let value = super::resolve::winner(false, |visit| self.definitions(names, reader, None, visit));
        let if_missing = || names.iter().find_map(|name| self.cause_if_missing(name));
        match value {
            None => if_missing().map(|cause| Cow::Owned(Value::Unknown(Unknown::new(cause).or_undefined()))),
            Some(value) if value.as_unknown().is_some_and(|unknown| unknown.may_be_undefined) => {
                let other = if_missing()
                    .map(|cause| Value::one_of(&cause, [value.clone().into_owned(), Value::unknown(cause.clone())]));
                Some(other.map_or(value, Cow::Owned))
            }
            value => value,
        }
    }

    /// `ansible_facts`
    pub fn namespace(&self, reader: Owner) -> Cow<'_, Value> {
        let build = || {
            let listed = self.open().flat_map(|open| match open {
                OpenFacts::Gathered { always, .. } => always.to_vec(),
                OpenFacts::Named { globs, .. } => {
                    globs.iter().map(|glob| &**glob).filter(|glob| !glob.contains('*')).collect()
                }
                OpenFacts::Interpreter | OpenFacts::Unnamed(_) | OpenFacts::Any(_) => Vec::new(),
            });
            let keys = self.known_names().chain(listed).map(short_name);
            let entries: Dict = keys.filter_map(|key| Some((key, self.member(key, reader)?.into_owned()))).collect();
            let is_bounded = self.open().all(|open| match open {
                OpenFacts::Named { globs, .. } => !globs.iter().any(|glob| glob.contains('*')),
                other => !matches!(other, OpenFacts::Unnamed(_) | OpenFacts::Any(_)),
            });
            let absent = if is_bounded { Absent::Where(is_never_gathered) } else { Absent::Nothing };
            Value::from(entries.with_more(self.open_cause().map(Unknown::new)).without(absent))
        };
        // What is certain depends on who asks, and when, if any layer is guarded.
        match self.layers.iter().all(|(_, path, _)| path.is_empty()) {
            true => Cow::Borrowed(self.namespace.get_or_init(|| Box::new(build()))),
            false => Cow::Owned(build()),
        }
    }
}
