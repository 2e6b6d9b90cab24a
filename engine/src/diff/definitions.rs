//! Records which definition wins for each variable that a task reads, so that a change can be traced to its cause.

use std::borrow::Cow;
use std::ops::ControlFlow;

use ecow::EcoString;
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::converter::{Converter, Secrets};
use super::mentions::Mentions;
use super::recorder::FileLines;
use super::recording::{ByHost, Definition, Format, Print, Recording, Winners};
use crate::jinja::Owner;
use crate::playbook::Keyword;
use crate::secret_names::as_secret;
use crate::simulate::TaskEvent;
use crate::source::Location;
use crate::value::{Contents, HostId, Name, NameSet, Value};
use crate::vars::{Basis, Found, HostScope, Level, ResolutionCache};

/// Views of other variables, whose own names are read too.
const VIEWS: [&str; 3] = ["hostvars", "vars", "ansible_facts"];
/// The stronger first.
pub(super) const ADDRESSES: [&str; 2] = ["ansible_ssh_host", "ansible_host"];
/// A larger value is not shown, and is not searched for the names of files.
const MOST_SHOWN_PARTS: usize = 64;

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
    numbers: FxHashMap<(EcoString, Option<Location>, Print, Option<u32>), usize>,
    /// The position of each step's task.
    pub steps: FxHashMap<u32, u32>,
    /// What the winners of each name mention, on any host so far.
    mentions: FxHashMap<EcoString, Mentions>,
    /// The variables that a secret is made of, or that a task under `no_log` reads.
    pub hidden: NameSet,
}

/// Where the winners of one task's variables go.
pub(super) struct Target<'a, 'w> {
    pub recording: &'a mut Recording,
    /// The task's position.
    pub at: usize,
    pub event: &'a TaskEvent<'a>,
    pub hosts: &'a [HostId],
    pub places: &'a mut FileLines<'w>,
    pub converter: &'a Converter,
}

/// The definitions that make a name's value: one, or several where dicts merge or one may not apply.
fn winners<'a>(scope: &HostScope<'a>, subject: Subject) -> Vec<Found<'a>> {
    let name = match subject {
        Subject::Variable(name) => name,
        Subject::Fact(key) => return scope.fact_definition(key).into_iter().collect(),
    };
    let (merges, mut found) = (scope.stage.input.loader.config.hash_behaviour_merge, Vec::new());
    let _ = scope.definitions(Owner::Task, name, &mut |one| {
        let goes_on = one.doubt.is_some() || (merges && one.value.revealed().as_dict().is_some());
        found.push(one);
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    found
}

impl Definitions {
    /// Those that the task has read, and those that say how to reach its hosts.
    pub fn note_reads(&mut self, target: &mut Target) {
        let (event, reads) = (target.event, target.event.reads);
        self.steps.insert(event.number, target.at as u32);
        let connects = event.task.kind().runs_on_host() && target.converter.format != Format::One;
        let connection = event.step.connection_variables().iter().filter(|_| connects).map(|name| Name::new(name));
        let variables = reads.names.iter().copied().chain(connection);
        let variables = variables.map(|name| (name.as_str().into(), Subject::Variable(name)));
        let facts = reads.facts.iter().map(|key| (format!("ansible_facts.{key}").into(), Subject::Fact(key)));
        let mut subjects: Vec<(EcoString, Subject)> = variables.chain(facts).collect();
        subjects.sort_by(|one, other| one.0.cmp(&other.0));
        subjects.dedup_by(|one, other| one.0 == other.0);
        let reads_others = reads.names.contains(&crate::name!("hostvars"));
        let is_delegated = event.task.keywords.get(Keyword::DelegateTo).is_some();
        for (name, subject) in subjects {
            let of_others = reads_others || (is_delegated && name.starts_with("ansible_"));
            let new = self.note(target, &name, subject, of_others);
            target.recording.tasks[target.at].reads.extend(new.map(|winners| (name, winners)));
        }
    }

    /// Those that it mentions, and those that their definitions mention in turn, which are added to `mentions`.
    pub fn note_mentions(&mut self, target: &mut Target, mentions: &mut Mentions) {
        let mut done = NameSet::default();
        mentions.variables.extend(&target.event.reads.names);
        loop {
            let mut names = mentions.names();
            names.retain(|name| done.insert(*name));
            names.sort_unstable_by_key(|name| name.as_str());
            if names.is_empty() {
                return;
            }
            let of_others = mentions.variables.contains(&crate::name!("hostvars"));
            for name in names {
                let text = EcoString::from(name.as_str());
                let new = self.note(target, &text, Subject::Variable(name), of_others);
                self.mentions.get(&text).into_iter().for_each(|more| mentions.extend(more));
                target.recording.tasks[target.at].may_read.extend(new.map(|winners| (text, winners)));
            }
        }
    }

    /// Gives the position of the list of winners, unless the task has one for that name already.
    fn note(&mut self, target: &mut Target, name: &EcoString, subject: Subject, of_others: bool) -> Option<u32> {
        if VIEWS.contains(&name.as_str()) {
            return None;
        }
        let (stage, cache, hosts) = (&target.event.step.stage, ResolutionCache::default(), target.hosts);
        let (scope, all) = (|host| HostScope::new(stage, &cache, Some(host)), target.recording.hosts.len());
        let known = target.recording.tasks[target.at].winners_of(name).map(|at| at as usize);
        let mut by_address = FxHashMap::default();
        let mut number = |this: &mut Self, target: &mut Target, host| {
            let found = winners(&scope(host), subject);
            match found.as_slice() {
                [Found { value: Cow::Borrowed(value), .. }] => {
                    *by_address.entry(std::ptr::from_ref(*value)).or_insert_with(|| this.number(target, name, &found))
                }
                _ => this.number(target, name, &found),
            }
        };
        let basis = match subject {
            Subject::Variable(name) => scope(hosts[0]).basis_of(name),
            Subject::Fact(_) => Some(scope(hosts[0]).facts_basis()),
        };
        let Some(basis) = basis else {
            let winner = known.is_none().then(|| number(self, target, hosts[0]))?;
            target.recording.winners.push(Winners::All(winner.map(|number| number as u32)));
            return Some(target.recording.winners.len() as u32 - 1);
        };
        let kept = self.caches.remove(name);
        let kept = kept.filter(|cache| known.map_or(cache.basis.is_same(&basis), |known| known == cache.winners));
        let mut cache = kept.unwrap_or_else(|| {
            let lists = &mut target.recording.winners;
            lists.extend(known.is_none().then(|| Winners::Each(ByHost::default())));
            WinnerCache { basis, winners: known.unwrap_or(lists.len() - 1), filled: FixedBitSet::new() }
        });
        // Going through all hosts for each batch of a few would be quadratic, unless most of them are filled in.
        let everyone = of_others && (hosts.len() * 32 >= all || all <= 1024) && cache.filled.count_ones(..) < all;
        for host in (0..all as u32).map(HostId).filter(|_| everyone).chain(hosts.iter().copied()) {
            if cache.filled.contains(host.index()) {
                continue;
            }
            cache.filled.grow_and_insert(host.index());
            if let (Some(number), Winners::Each(winners)) =
                (number(self, target, host), &mut target.recording.winners[cache.winners])
            {
                winners.set(host.index(), number, all);
            }
        }
        let new = known.is_none().then_some(cache.winners as u32);
        self.caches.insert(name.clone(), cache);
        new
    }

    fn number(&mut self, target: &mut Target, name: &EcoString, found: &[Found]) -> Option<usize> {
        let (first, converter, environment) = (found.first()?, target.converter, target.event.step.environment);
        let is_secret = environment.loader.secret_names.has(name);
        let value = |found: &Found| if is_secret { as_secret(&found.value) } else { Value::clone(&found.value) };
        // What Ansible defines from the whole inventory is large, and changes only with the hosts and their groups.
        let is_derived = first.level == Level::Magic && first.value.parts() > MOST_SHOWN_PARTS;
        let print = Print::of_all(found.iter().filter(|_| !is_derived).map(|found| converter.print(&value(found))));
        let made_by = first.made.and_then(|made| self.steps.get(&made.step)).copied();
        let key = (name.clone(), first.location, print, made_by);
        if let Some(known) = self.numbers.get(&key) {
            return Some(*known);
        }
        let is_searched = |found: &&Found| match found.level {
            _ if found.value.holds(Contents::TEMPLATE) => true,
            Level::Magic | Level::Facts | Level::SetFact => false,
            _ => found.value.parts() <= MOST_SHOWN_PARTS && !ADDRESSES.contains(&name.as_str()),
        };
        for one in found.iter().filter(is_searched) {
            let mentions = self.mentions.entry(name.clone()).or_default();
            mentions.add_value(&one.value, environment);
            if value(one).holds(Contents::SECRET) && one.value.holds(Contents::TEMPLATE) {
                self.hidden.extend(secret_sources(&value(one), target));
            }
        }
        let layer = |found: &Found| Some((target.places.of(found.location?), converter.print(&value(found))));
        let layers: Vec<_> = found.iter().filter(|_| found.len() > 1).filter_map(layer).collect();
        let (value, definitions) = (value(first), &mut target.recording.definitions);
        let shown = if value.parts() > MOST_SHOWN_PARTS { "...".into() } else { value.abridged() };
        // Format 1 has no print for what holds a secret.
        let is_left_out = converter.secrets == Secrets::LeftOut
            && value.holds(Contents::SECRET)
            && (converter.format == Format::One || matches!(value, Value::Secret(_)));
        definitions.push(Definition {
            place: first.location.map(|location| target.places.of(location)),
            print: Some(print).filter(|_| !is_left_out),
            shown: shown.text(converter.secrets.disclosure()).into(),
            of_group: first.group.is_some(),
            made_by,
            layers: if is_left_out { Vec::new() } else { layers },
            is_computed: value.holds(Contents::TEMPLATE | Contents::UNKNOWN | Contents::SECRET),
            address: ADDRESSES.contains(&name.as_str()).then(|| value.public_text()).flatten(),
        });
        self.numbers.insert(key, definitions.len() - 1);
        Some(definitions.len() - 1)
    }

    /// Masks the values that secrets are made of, under whatever names.
    pub fn hide(mut self, recording: &mut Recording, secrets: Secrets) {
        let (mut pending, mut names) = (Vec::from_iter(self.hidden.drain()), FxHashSet::default());
        while let Some(name) = pending.pop().filter(|_| secrets != Secrets::Plain) {
            if names.insert(name.as_str()) {
                pending.extend(self.mentions.get(name.as_str()).iter().flat_map(|more| more.names()));
            }
        }
        for ((name, ..), number) in &self.numbers {
            let definition = &mut recording.definitions[*number];
            if names.contains(name.as_str()) && definition.place.is_some() && definition.address.is_none() {
                (definition.shown, definition.is_computed) = (Value::MASK.into(), true);
                if secrets == Secrets::LeftOut {
                    (definition.print, definition.layers) = Default::default();
                }
            }
        }
    }
}

/// The variables that the secret parts of a value name.
pub(super) fn secret_sources(value: &Value, target: &Target) -> Vec<Name> {
    match value {
        _ if !value.holds(Contents::SECRET) => Vec::new(),
        Value::List(list) => list.members().iter().flat_map(|item| secret_sources(item, target)).collect(),
        Value::Dict(dict) => dict.known().values().flat_map(|item| secret_sources(item, target)).collect(),
        secret => {
            let mut mentions = Mentions::default();
            mentions.add_value(secret, target.event.step.environment);
            mentions.names()
        }
    }
}
