//! Records which definition wins for each variable that a task reads, so that a change can be traced to its cause.

use std::borrow::Cow;
use std::ops::ControlFlow;

use ecow::EcoString;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::converter::{Converter, Secrets};
use super::recorder::FileLines;
use super::recording::{ByHost, Definition, Print, Recording, Winners};
use crate::jinja::Owner;
use crate::simulate::TaskEvent;
use crate::source::Location;
use crate::value::{Contents, HostId, Name, Value};
use crate::vars::{Basis, Found, HostScope, Level, ResolutionCache, is_password_name};

/// Views of other variables, whose own names are read too.
const VIEWS: [&str; 3] = ["hostvars", "vars", "ansible_facts"];

#[derive(Clone, Copy)]
enum Subject<'a> {
    Variable(Name),
    Fact(&'a str),
}

/// The winners of one name, for as long as nothing that they depend on changes.
struct WinnerCache {
    basis: Basis,
    winners: usize,
    filled: FixedBitSet,
}

#[derive(Default)]
pub(super) struct Definitions {
    caches: FxHashMap<EcoString, WinnerCache>,
    numbers: FxHashMap<(Option<Location>, Print, Option<u32>), usize>,
    /// The position of each step's task.
    steps: FxHashMap<u32, u32>,
}

/// The definitions that make a name's value: one, or several where dicts merge.
fn winners<'a>(scope: &HostScope<'a>, subject: Subject) -> Vec<Found<'a>> {
    let Subject::Variable(name) = subject else {
        return if let Subject::Fact(key) = subject {
            scope.fact_definition(key).into_iter().collect()
        } else {
            Vec::new()
        };
    };
    let (merges, mut found) = (scope.stage.input.loader.config.hash_behaviour_merge, Vec::new());
    let _ = scope.definitions(Owner::Task, name, &mut |one| {
        let goes_on = one.doubt.is_some() || (merges && one.value.as_dict().is_some());
        found.push(one);
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    found
}

impl Definitions {
    pub fn note(
        &mut self,
        recording: &mut Recording,
        at: usize,
        event: &TaskEvent,
        hosts: &[HostId],
        places: &mut FileLines,
        converter: &Converter,
    ) {
        self.steps.insert(event.number, at as u32);
        let (stage, cache) = (&event.step.stage, ResolutionCache::default());
        let scope = |host| HostScope::new(stage, &cache, Some(host));
        let variables = event
            .reads
            .names
            .iter()
            .filter(|name| !VIEWS.contains(&name.as_str()))
            .map(|name| (name.as_str().into(), Subject::Variable(*name)));
        let facts = event.reads.facts.iter().map(|key| (format!("ansible_facts.{key}").into(), Subject::Fact(key)));
        let mut subjects: Vec<(EcoString, Subject)> = variables.chain(facts).collect();
        subjects.sort_by(|one, other| one.0.cmp(&other.0));
        subjects.dedup_by(|one, other| one.0 == other.0);
        let (all, reads_others) = (recording.hosts.len(), event.reads.names.contains(&crate::name!("hostvars")));
        // Going through all hosts for each batch of a few would be quadratic.
        let everyone: Vec<_> =
            (0..if reads_others && hosts.len() * 32 >= all { all as u32 } else { 0 }).map(HostId).collect();
        for (name, subject) in subjects {
            let (known, mut by_address) = (
                recording.tasks[at].reads.iter().find(|(known, _)| *known == name).map(|(_, at)| *at as usize),
                FxHashMap::default(),
            );
            let mut number = |this: &mut Self, recording: &mut Recording, host| {
                let found = winners(&scope(host), subject);
                match found.as_slice() {
                    [Found { value: Cow::Borrowed(value), .. }] => *by_address
                        .entry(std::ptr::from_ref(*value))
                        .or_insert_with(|| this.number(recording, &name, &found, places, converter)),
                    _ => this.number(recording, &name, &found, places, converter),
                }
            };
            let basis = match subject {
                Subject::Variable(name) => scope(hosts[0]).basis_of(name),
                Subject::Fact(_) => Some(scope(hosts[0]).facts_basis()),
            };
            let Some(basis) = basis else {
                if known.is_none() {
                    let winner = number(self, recording, hosts[0]).map(|number| number as u32);
                    recording.winners.push(Winners::All(winner));
                    recording.tasks[at].reads.push((name, recording.winners.len() as u32 - 1));
                }
                continue;
            };
            let kept = self
                .caches
                .remove(&name)
                .filter(|cache| known.map_or(cache.basis.is_same(&basis), |known| known == cache.winners));
            let mut cache = kept.unwrap_or_else(|| {
                recording.winners.extend(known.is_none().then(|| Winners::Each(ByHost::default())));
                WinnerCache { basis, winners: known.unwrap_or(recording.winners.len() - 1), filled: FixedBitSet::new() }
            });
            for &host in if everyone.is_empty() { hosts } else { &everyone } {
                if cache.filled.contains(host.index()) {
                    continue;
                }
                cache.filled.grow_and_insert(host.index());
                if let (Some(number), Winners::Each(winners)) =
                    (number(self, recording, host), &mut recording.winners[cache.winners])
                {
                    winners.set(host.index(), number, all);
                }
            }
            recording.tasks[at].reads.extend(known.is_none().then(|| (name.clone(), cache.winners as u32)));
            self.caches.insert(name, cache);
        }
    }

    fn number(
        &mut self,
        recording: &mut Recording,
        name: &str,
        found: &[Found],
        places: &mut FileLines,
        converter: &Converter,
    ) -> Option<usize> {
        let (first, secrets) = (found.first()?, converter.secrets);
        let is_password = is_password_name(name);
        let value =
            |found: &Found| if is_password { Value::clone(&found.value).secret() } else { Value::clone(&found.value) };
        // What Ansible defines from the whole inventory is large, and changes only with the hosts and their groups.
        let is_derived = first.level == Level::Magic && first.value.parts() > 64;
        let print = Print::of_all(found.iter().filter(|_| !is_derived).map(|found| converter.print(&value(found))));
        let made_by = first.made.and_then(|made| self.steps.get(&made.step)).copied();
        Some(*self.numbers.entry((first.location, print, made_by)).or_insert_with(|| {
            let value = value(first);
            let shown = if value.parts() > 64 { "...".into() } else { value.abridged() };
            recording.definitions.push(Definition {
                place: first.location.map(|location| places.of(location)),
                print: Some(print).filter(|_| secrets != Secrets::LeftOut || !value.holds(Contents::SECRET)),
                shown: shown.text(secrets.disclosure()).into(),
                of_group: first.group.is_some(),
                made_by,
            });
            recording.definitions.len() - 1
        }))
    }
}
