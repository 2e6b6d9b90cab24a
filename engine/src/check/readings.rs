//! The variables that the run reads. Hosts for which a name has the same definitions are examined together.

use std::hash::{Hash, Hasher};
use std::ops::ControlFlow::{Break, Continue};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use super::Hosts;
use crate::explain::{Origin, origins, value_of};
use crate::inventory::GroupId;
use crate::jinja::{Memo, Owner};
use crate::simulate::TaskEvent;
use crate::source::Location;
use crate::value::{Contents, HostId, Name, NameMap, NameSet, Value};
use crate::vars::{Basis, Holder, HostScope, Level, ResolutionCache};

/// They hold other variables, whose own names are read too.
const VIEWS: [&str; 3] = ["hostvars", "vars", "ansible_facts"];

/// One name with one list of definitions.
pub struct Reading {
    pub name: Name,
    /// The winner first. It is empty where the name is undefined.
    pub origins: Vec<Origin>,
    pub hosts: Hosts,
    /// The first task that reads it.
    pub task: Location,
    /// Where it has no definition: why it may be defined all the same.
    pub unread: Option<std::sync::Arc<crate::value::Cause>>,
}

impl Reading {
    /// With its place, if it is certain to win.
    pub fn winner(&self) -> Option<(&Origin, Location)> {
        let winner = self.origins.first().filter(|winner| winner.doubt.is_none())?;
        Some((winner, winner.location?))
    }

    /// The definitions for groups and hosts that the winner replaces with another value.
    pub fn overridden(&self) -> impl Iterator<Item = (&Origin, Location)> {
        let text = |origin: &Origin| origin.written.revealed().to_string();
        let is_replaced = move |loser: &&Origin| {
            is_of_inventory(loser.level)
                && loser.doubt.is_none()
                && loser.lost != Some(crate::explain::Loss::Merged)
                && text(loser) != text(&self.origins[0])
        };
        self.origins.iter().skip(1).filter(is_replaced).filter_map(|loser| Some((loser, loser.location?)))
    }
}

/// Whether it is a level of variables for groups and hosts.
pub fn is_of_inventory(level: Level) -> bool {
    (Level::InventoryGroup..=Level::PlaybookHostVars).contains(&level)
}

/// What stands for a definition in the subject of a finding, so that the lines of many hosts make one finding.
pub fn subject(origin: &Origin) -> Option<Location> {
    origin.location.filter(|_| !Origin::is_per_host(origin.level))
}

/// Each host's reading of one name, for as long as nothing that it depends on changes.
#[derive(Default)]
struct HostReadings {
    basis: Option<Basis>,
    /// The play, and the winner if all hosts share it.
    shared: (usize, Option<Location>),
    /// The reading of all hosts, if they have the same definitions.
    of_all: Option<usize>,
    /// By host: the epoch in which it was filled in, and the reading.
    of_each: Vec<(u32, u32)>,
    epoch: u32,
    /// The last list of hosts that it was filled in for.
    roster: u32,
}

#[derive(Default)]
pub struct Readings {
    all: IndexMap<(Name, u64), Reading, FxBuildHasher>,
    by_name: NameMap<HostReadings>,
    /// The hosts of the last task, and a number that changes with them.
    roster: (Vec<HostId>, Hosts, u32),
    /// The names that hold a secret, and those that hold a word such as `'false'`, on some host.
    pub secret: NameSet,
    pub boolean_texts: NameSet,
    /// The names whose winner is a template that calls something, on some host.
    pub computed: NameSet,
}

/// In an order that does not depend on threads.
pub fn names_read(event: &TaskEvent, implied: &[Name]) -> Vec<Name> {
    let mut names: Vec<_> = event.reads.names.iter().copied().filter(|name| !VIEWS.contains(&name.as_str())).collect();
    names.extend(implied);
    names.sort_by_cached_key(|name| name.as_str());
    names.dedup();
    names
}

/// The boolean that a string seems to be.
pub fn boolean_in(value: &Value) -> Option<bool> {
    let is =
        |words: [&str; 3]| value.as_str().is_some_and(|text| words.iter().any(|word| word.eq_ignore_ascii_case(text)));
    is(["true", "yes", "on"]).then_some(true).or(is(["false", "no", "off"]).then_some(false))
}

impl Readings {
    pub fn iter(&self) -> impl Iterator<Item = &Reading> {
        self.all.values()
    }

    pub fn is_read(&self, name: Name) -> bool {
        self.by_name.contains_key(&name)
    }

    /// The readings of a name that the current task reads, each with the positions of its hosts among the task's.
    pub fn now(&self, name: Name) -> Vec<(&Reading, Vec<usize>)> {
        let Some(current) = self.by_name.get(&name).filter(|current| current.roster == self.roster.2) else {
            return Vec::new();
        };
        let (mut groups, mut known) = (Vec::new(), FxHashMap::default());
        for (position, host) in self.roster.0.iter().enumerate() {
            let number = current.of_all.unwrap_or_else(|| current.of_each[host.index()].1 as usize);
            let at = *known.entry(number).or_insert_with(|| {
                groups.push((&self.all[number], Vec::new()));
                groups.len() - 1
            });
            groups[at].1.push(position);
        }
        groups
    }

    /// What the run has read, and the definitions that have had an effect.
    pub fn uses(&self) -> impl Iterator<Item = super::Use> {
        use crate::explain::Loss;
        let effective = self.iter().flat_map(|reading| {
            let counts = |one: &&Origin| matches!(one.lost, None | Some(Loss::Fallback | Loss::Merged));
            reading.origins.iter().filter(counts).filter_map(|one| Some(super::Use::Wins(reading.name, one.location?)))
        });
        self.by_name.keys().map(|name| super::Use::Read(*name)).chain(effective)
    }

    pub fn note(&mut self, event: &TaskEvent, names: &[Name]) {
        if self.roster.0 != event.hosts {
            self.roster = (event.hosts.to_vec(), event.hosts.iter().copied().collect(), self.roster.2 + 1);
        }
        let (stage, cache) = (&event.step.stage, ResolutionCache::default());
        let scope = |host| HostScope::new(stage, &cache, Some(host));
        let first = scope(event.hosts[0]);
        for &name in names {
            let mut current = self.by_name.remove(&name).unwrap_or_default();
            let (basis, mut shared) = (first.basis_of(name), (event.play, None));
            if basis.is_none() {
                let _ = first.definitions(Owner::Task, name, &mut |winner| {
                    shared.1 = winner.location;
                    Break(())
                });
            }
            let is_same = match (&basis, &current.basis) {
                (Some(one), Some(other)) => one.is_same(other),
                (one, other) => one.is_none() && other.is_none(),
            };
            if !is_same || current.shared != shared || current.epoch == 0 {
                let is_for_all = |(holder, _): &(Holder, _)| *holder == Holder::Group(GroupId::ALL);
                let is_uniform = basis.is_none() && stage.store.definitions_for_anyone(name).iter().all(is_for_all);
                let of_all = is_uniform.then(|| self.number(&first, name, event));
                current = HostReadings { basis, shared, of_all, epoch: current.epoch + 1, roster: 0, ..current };
            }
            if std::mem::replace(&mut current.roster, self.roster.2) != self.roster.2 {
                match current.of_all {
                    Some(number) => self.all[number].hosts.add(&self.roster.1),
                    None => {
                        current.of_each.resize(stage.store.inventory.hosts().len(), (0, 0));
                        for &host in event.hosts {
                            if current.of_each[host.index()].0 != current.epoch {
                                let number = self.number(&scope(host), name, event);
                                self.all[number].hosts.insert(host);
                                current.of_each[host.index()] = (current.epoch, number as u32);
                            }
                        }
                    }
                }
            }
            self.by_name.insert(name, current);
        }
    }

    /// What a task has set counts as one definition for each type, whatever its value on each host.
    fn number(&mut self, scope: &HostScope, name: Name, event: &TaskEvent) -> usize {
        let mut hasher = FxHasher::default();
        let _ = scope.definitions(Owner::Task, name, &mut |found| {
            let kind = (std::mem::discriminant(&*found.value), found.value.holds(Contents::SECRET));
            (found.location, found.level, found.group, found.doubt.is_some(), kind).hash(&mut hasher);
            Continue(())
        });
        let entry = self.all.entry((name, hasher.finish()));
        let number = entry.index();
        entry.or_insert_with(|| {
            let origins = origins(scope, Owner::Task, name, None);
            if scope.stage.input.loader.secret_names.has(name.as_str())
                || origins.iter().any(|one| one.written.holds(Contents::SECRET))
            {
                self.secret.insert(name);
            }
            self.boolean_texts.extend(origins.first().and_then(|winner| boolean_in(&winner.written)).map(|_| name));
            let calls = |winner: &Origin| matches!(winner.written.revealed(), Value::Template(it) if it.text.contains(['(', '|']));
            self.computed.extend(origins.first().is_some_and(calls).then_some(name));
            let value = origins.is_empty().then(|| value_of(scope, event.step.environment, &mut Memo::disabled(), name).ok());
            let unread = value.flatten().and_then(|value| Some(value.revealed().as_unknown()?.cause.clone()));
            Reading { name, unread, origins, hosts: Hosts::default(), task: event.task.spec.location }
        });
        number
    }
}
