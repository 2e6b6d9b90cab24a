//! Resolving a name: the one walk through all levels of precedence, from the strongest down.

use std::borrow::Cow;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use super::assignments::{Made, MadeBy};
use super::columns::Basis;
use super::facts::{self, FactSource};
use super::level::Level;
use super::magic::Rank;
use super::resolution::{Places, Resolution};
use super::scope::HostScope;
use super::sources::Source;
use super::stage::{Band, Layer};
use super::store::Store;
use super::wildcard::Wildcard;
use crate::inventory::GroupId;
use crate::jinja::Owner;
use crate::secret_names::can_be_secret;
use crate::source::Location;
use crate::value::{Cause, Definition, Dict, HostId, Name, Unknown, Value};

/// One definition of a name that applies to a host at a task.
#[derive(Clone, Debug)]
pub struct Found<'a> {
    pub level: Level,
    /// As it is written.
    pub value: Cow<'a, Value>,
    pub location: Option<Location>,
    /// The group that it is written for.
    pub group: Option<GroupId>,
    /// Why it may not apply after all.
    pub doubt: Option<Arc<Cause>>,
    /// The task that made it.
    pub made: Option<Made>,
    pub fact_source: Option<&'a FactSource>,
}

impl<'a> Found<'a> {
    pub(super) fn at_level(level: Level, value: Cow<'a, Value>) -> Self {
        Self { level, value, location: None, group: None, doubt: None, made: None, fact_source: None }
    }

    fn of_wildcard(wildcard: &'a Wildcard, made: Option<Made>) -> Self {
        Self { doubt: Some(wildcard.cause.clone()), made, ..Self::of(wildcard.level, &wildcard.definition) }
    }

    fn of(level: Level, definition: &'a Definition) -> Self {
        Self { location: Some(definition.location), ..Self::at_level(level, Cow::Borrowed(&definition.value)) }
    }
}

type Visit<'v, 'a> = &'v mut dyn FnMut(Found<'a>) -> ControlFlow<()>;

fn is_dict(value: &Value) -> bool {
    if let Value::Secret(inner) = value { is_dict(inner) } else { matches!(value, Value::Dict(_)) }
}

/// `hash_behaviour = merge`: dicts are merged at every depth, and anything else is replaced.
pub fn merged(weaker: &Value, stronger: &Value) -> Value {
    match (weaker, stronger) {
        (Value::Secret(weak), _) if is_dict(weaker) && is_dict(stronger) => merged(weak, stronger).secret(),
        (_, Value::Secret(strong)) if is_dict(stronger) => merged(weaker, strong).secret(),
        (Value::Dict(weak), Value::Dict(strong)) => {
            let mut all = Dict::clone(weak);
            for (key, value) in strong.known() {
                all.insert(key.clone(), weak.lookup(key).map_or_else(|| value.clone(), |weak| merged(&weak, value)));
            }
            all.with_more(strong.more().cloned()).into()
        }
        (Value::Dict(_) | Value::Unknown(_), Value::Unknown(unknown)) if !unknown.candidates.is_empty() => {
            Value::one_of(&unknown.cause, unknown.candidates.iter().map(|candidate| merged(weaker, candidate)))
        }
        (Value::Unknown(unknown), Value::Dict(_)) if !unknown.candidates.is_empty() => {
            Value::one_of(&unknown.cause, unknown.candidates.iter().map(|candidate| merged(candidate, stronger)))
        }
        (Value::Unknown(unknown), Value::Dict(_)) => Value::Unknown(unknown.without_candidates()),
        // The weaker one adds its keys.
        (Value::Dict(_) | Value::Unknown(_), Value::Unknown(unknown)) if unknown.shape.keys.is_some() => {
            let shape = crate::value::Shape { keys: None, ..unknown.shape.clone() };
            Value::Unknown(crate::value::Unknown { shape, ..crate::value::Unknown::clone(unknown) }.into())
        }
        _ => stronger.clone(),
    }
}

/// Ansible gathers these levels with plain updates, so they replace each other even where dicts are merged.
fn replaces(stronger: Level, weaker: Level) -> bool {
    let of_tasks = |level| matches!(level, Level::BlockVars | Level::TaskVars);
    stronger >= Level::Magic
        || (of_tasks(stronger) && of_tasks(weaker))
        || (stronger == weaker && matches!(weaker, Level::IncludeParams | Level::PlayVars))
}

/// The value that the definitions which `walk` offers come to.
pub(super) fn winner<'a>(merges: bool, walk: impl FnOnce(Visit<'_, 'a>) -> ControlFlow<()>) -> Option<Cow<'a, Value>> {
    let (mut partial, mut last): (Vec<Found<'a>>, _) = (Vec::new(), None);
    let _ = walk(&mut |found| {
        if partial.last().is_some_and(|stronger| stronger.doubt.is_none() && replaces(stronger.level, found.level)) {
            return Continue(());
        }
        if found.doubt.is_none() && !(merges && is_dict(&found.value)) {
            last = Some(found.value);
            return Break(());
        }
        partial.push(found);
        Continue(())
    });
    partial.into_iter().rev().fold(last, |weaker, Found { value, doubt, .. }| {
        let value = match &weaker {
            Some(weaker) if merges => Cow::Owned(merged(weaker, &value)),
            _ => value,
        };
        Some(match (doubt, weaker, &*value) {
            (None, ..) => value,
            (Some(_), None, Value::Unknown(unknown)) if unknown.candidates.is_empty() => {
                Cow::Owned(Value::Unknown(unknown.or_undefined()))
            }
            (Some(cause), weaker, _) => {
                let otherwise = weaker.map_or_else(
                    || Value::undefined("a variable that only maybe is set is undefined"),
                    Cow::into_owned,
                );
                Cow::Owned(Value::one_of(&cause, [value.into_owned(), otherwise]))
            }
        })
    })
}

impl<'a> HostScope<'a> {
    /// While it stays the same, so does the name's value on each host. `None` if all hosts have the same value.
    pub fn basis_of(&self, name: Name) -> Option<Basis> {
        self.resolution(name).basis(name, self.stage)
    }

    /// The same, for every fact.
    pub fn facts_basis(&self) -> Basis {
        let (store, mut basis) = (self.stage.store, Basis::default());
        basis.revisions[..3].copy_from_slice(&[store.revision, store.facts_revision, store.regions_revision]);
        basis
    }

    /// The definition that wins for `ansible_facts[key]`.
    pub fn fact_definition(&self, key: &str) -> Option<Found<'a>> {
        let mut winner = None;
        self.stage.store.fact_definitions(self.host()?, &[&format!("ansible_{key}"), key], Owner::Task, &mut |found| {
            winner = Some(found);
            Break(())
        });
        winner
    }

    /// The value, if what the task has set so far can change it.
    pub(super) fn running_value(&self, name: Name, resolution: &Resolution) -> Option<Option<Cow<'a, Value>>> {
        let local = self.locals.iter().rfind(|(local, _)| *local == name);
        let is_unsure = self.wild_locals.iter().any(|wildcard| wildcard.fits(name));
        match local {
            Some((_, value)) if !is_unsure && !resolution.is_password && self.stage.without.is_empty() => {
                Some(Some(Cow::Borrowed(value)))
            }
            None if !is_unsure && !self.is_running_fact(Owner::Task, name) => None,
            _ => Some(self.resolve(Owner::Task, name, resolution)),
        }
    }

    /// Goes through the name's definitions, and gives its value as it is written.
    pub(super) fn resolve(&self, owner: Owner, name: Name, resolution: &Resolution) -> Option<Cow<'a, Value>> {
        let merges = self.stage.input.loader.config.hash_behaviour_merge;
        let value = if let Some(cause) = self.races(owner, name) {
            Some(Cow::Owned(Value::Unknown(Unknown::new(cause.clone()).or_undefined())))
        } else if self.stage.without.is_empty() {
            winner(merges, |visit| self.walk(owner, name, resolution, visit))
        } else {
            let is_left_out = |found: &Found| self.stage.without.contains(&(name, found.location));
            winner(merges, |visit| {
                self.walk(owner, name, resolution, &mut |found| {
                    if is_left_out(&found) { Continue(()) } else { visit(found) }
                })
            })
        };
        match value {
            Some(value) if resolution.is_password && can_be_secret(&value) => {
                Some(Cow::Owned(value.into_owned().secret()))
            }
            None if !crate::jinja::is_global(name) => self
                .why_missing_is_unknown(owner, name)
                .map(|cause| Cow::Owned(Value::Unknown(Unknown::new(cause).or_undefined()))),
            // It may be missing, and then the world is as open as for any other name.
            Some(value) if resolution.magic.is_none() && value.may_be_undefined().is_some() => {
                match self.why_missing_is_unknown(owner, name) {
                    Some(cause) => {
                        Some(Cow::Owned(Value::one_of(&cause, [value.into_owned(), Value::unknown(cause.clone())])))
                    }
                    None => Some(value),
                }
            }
            value => value,
        }
    }

    /// Why a variable is unknown that some host sets at its own pace.
    pub(super) fn races(&self, owner: Owner, name: Name) -> Option<&'a Arc<Cause>> {
        let race = self.stage.store.race()?;
        let is_own = owner == Owner::Task || (race.spares_own_hostvars && self.host_of(owner) == self.host());
        (race.delegated.contains(name) || (!is_own && race.covers(name))).then_some(&race.cause)
    }

    /// A source of variables that applies here and was not read.
    pub(super) fn unread_source(&self, owner: Owner) -> Option<&'a Arc<Cause>> {
        self.host_of(owner).and_then(|host| self.stage.store.unread_for(host)).or(self.stage.store.unread.as_ref())
    }

    fn why_missing_is_unknown(&self, owner: Owner, name: Name) -> Option<Arc<Cause>> {
        let injects = self.stage.input.loader.config.inject_facts_as_vars && facts::is_injected(name.as_str());
        let host = self.host_of(owner).filter(|_| injects);
        let as_fact = host.and_then(|host| self.stage.store.facts[host.index()].cause_if_missing(name.as_str()));
        let as_fact = as_fact.or_else(|| self.running_cause_if_missing(owner, name).filter(|_| injects));
        let (store, loader) = (self.stage.store, &self.stage.input.loader);
        as_fact.or_else(|| {
            let mut unread =
                self.host_of(owner).and_then(|host| store.unread_for(host)).into_iter().chain(&store.unread);
            unread.find(|source| loader.may_define(source, name.as_str())).cloned()
        })
    }

    /// Offers every definition of a name that applies here, from the strongest down, until `visit` breaks.
    pub fn definitions(&self, owner: Owner, name: Name, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        self.walk(owner, name, self.resolution(name), visit)
    }

    fn walk(&self, owner: Owner, name: Name, resolution: &Resolution, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        let (store, host, in_task) = (self.stage.store, self.host_of(owner), owner == Owner::Task);
        for wildcard in self.wild_locals.iter().filter(|wildcard| in_task && wildcard.fits(name)) {
            visit(Found::of_wildcard(wildcard, None))?;
        }
        if in_task && let Some((_, value)) = self.locals.iter().rfind(|(local, _)| *local == name) {
            visit(Found::at_level(Level::RunningTask, Cow::Borrowed(value)))?;
        }
        if self.is_running_fact(owner, name) {
            self.walk_running_facts(name, visit)?;
        }
        self.walk_magic(Rank::Top, owner, resolution, visit)?;
        self.walk_band(Band::Extra, name, resolution, visit)?;
        if in_task {
            self.walk_band(Band::Params, name, resolution, visit)?;
        }
        if let Some(host) = host {
            if resolution.places.contains(Places::ASSIGNED) {
                walk_assignments(store, Level::SetFact, name, host, owner, visit)?;
            }
            if resolution.places.contains(Places::INCLUDED) {
                walk_assignments(store, Level::IncludeVars, name, host, owner, visit)?;
            }
        }
        if in_task {
            if resolution.places.contains(Places::UNKNOWN_SOURCE)
                && let Some(cause) = self.stage.play.and_then(|play| play.unknown_source())
            {
                let anything = Found::at_level(Level::RoleVars, Cow::Owned(Value::unknown(cause.clone())));
                visit(Found { doubt: Some(cause.clone()), location: cause.location, ..anything })?;
            }
            self.walk_band(Band::Inner, name, resolution, visit)?;
            let files = self
                .stage
                .play
                .filter(|_| resolution.places.contains(Places::FILES))
                .map_or(&[][..], |play| play.files_of(host));
            for (file, definition) in files.iter().rev().filter_map(|file| Some((file, file.table.get(&name)?))) {
                visit(Found { doubt: file.doubt.clone(), ..Found::of(Level::VarsFiles, definition) })?;
            }
            self.walk_band(Band::Play, name, resolution, visit)?;
        }
        if let Some(host) = host {
            if resolution.places.contains(Places::FACTS) {
                store.facts[host.index()].definitions(&[name.as_str()], owner, Some(host), visit)?;
            }
            self.walk_magic(Rank::Facts, owner, resolution, visit)?;
            self.walk_inventory(host, owner, name, resolution, visit)?;
        }
        if in_task {
            self.walk_band(Band::Defaults, name, resolution, visit)?;
            if resolution.places.contains(Places::CONNECTION)
                && let Some(value) = self.connection_default(name)
            {
                visit(Found::at_level(Level::CommandLine, value))?;
            }
        }
        Continue(())
    }

    #[inline]
    fn walk_band(&self, band: Band, name: Name, resolution: &Resolution, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        let Some((layer, position)) = resolution.first[band as usize] else { return Continue(()) };
        let layers = &self.stage.bands[band as usize][usize::from(layer)..];
        let found =
            |layer: &Layer, definition| Found { doubt: layer.doubt.cloned(), ..Found::of(layer.level, definition) };
        visit(found(&layers[0], &layers[0].table[position as usize]))?;
        layers[1..].iter().filter_map(|layer| Some(found(layer, layer.table.get(&name)?))).try_for_each(visit)
    }

    #[inline]
    fn walk_magic(&self, rank: Rank, owner: Owner, resolution: &Resolution, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        match resolution.magic.filter(|magic| magic.rank() == rank).and_then(|magic| self.magic_value(magic, owner)) {
            Some(value) => visit(Found::at_level(Level::Magic, value)),
            None => Continue(()),
        }
    }

    fn walk_inventory(
        &self,
        host: HostId,
        owner: Owner,
        name: Name,
        resolution: &Resolution,
        visit: Visit<'_, 'a>,
    ) -> ControlFlow<()> {
        let store = self.stage.store;
        let playbook = || store.beside_playbook().iter().rev();
        let of_host = |source: &'a Source, level: Level, visit: Visit<'_, 'a>| {
            let definitions = source.hosts.get(&name).and_then(|hosts| hosts.get(&host));
            definitions.into_iter().flatten().rev().try_for_each(|definition| visit(Found::of(level, definition)))
        };
        if resolution.places.contains(Places::HOSTS) {
            playbook().try_for_each(|source| of_host(source, Level::PlaybookHostVars, visit))?;
            store
                .beside_inventory
                .iter()
                .rev()
                .try_for_each(|source| of_host(source, Level::InventoryHostVars, visit))?;
        }
        self.walk_magic(Rank::Host, owner, resolution, visit)?;
        if resolution.places.contains(Places::HOSTS) {
            of_host(&store.own, Level::InventoryHost, visit)?;
        }
        if !resolution.places.contains(Places::GROUPS) {
            return Continue(());
        }
        for step in self.stage.input.loader.config.variable_precedence.iter().rev() {
            let (inventory, only_all) = (store.beside_inventory.iter().rev(), step.starts_with("all_"));
            let mut of_groups = |source, for_all, for_others| {
                self.walk_groups(source, if only_all { for_all } else { for_others }, only_all, host, name, visit)
            };
            if step.ends_with("_play") {
                playbook()
                    .try_for_each(|source| of_groups(source, Level::PlaybookGroupVarsAll, Level::PlaybookGroupVars))?;
            } else if step.ends_with("plugins_inventory") {
                inventory.into_iter().try_for_each(|source| {
                    of_groups(source, Level::InventoryGroupVarsAll, Level::InventoryGroupVars)
                })?;
            } else {
                of_groups(&store.own, Level::InventoryGroup, Level::InventoryGroup)?;
            }
        }
        Continue(())
    }

    fn walk_groups(
        &self,
        source: &'a Source,
        level: Level,
        only_all: bool,
        host: HostId,
        name: Name,
        visit: Visit<'_, 'a>,
    ) -> ControlFlow<()> {
        let Some(by_group) = source.groups.get(&name) else { return Continue(()) };
        let mut of_group = |group: GroupId, doubt: Option<&Arc<Cause>>| {
            let mut definitions = by_group.get(&group).into_iter().flatten().rev();
            definitions.try_for_each(|definition| {
                visit(Found { group: Some(group), doubt: doubt.cloned(), ..Found::of(level, definition) })
            })
        };
        if only_all {
            return of_group(GroupId::ALL, None);
        }
        let store = self.stage.store;
        if !store.memberships.is_empty() {
            store.memberships.groups_of(host).iter().try_for_each(|(group, cause)| of_group(*group, Some(cause)))?;
        }
        store
            .inventory
            .host(host)
            .groups
            .iter()
            .rev()
            .filter(|group| **group != GroupId::ALL)
            .try_for_each(|group| of_group(*group, None))
    }
}

fn walk_assignments<'a>(
    store: &'a Store,
    level: Level,
    name: Name,
    host: HostId,
    reader: Owner,
    visit: Visit<'_, 'a>,
) -> ControlFlow<()> {
    let fits = |(wildcard, _): &&(Wildcard, MadeBy)| wildcard.level == level && wildcard.fits(name);
    let mut wildcards = store.wildcards.of(host).filter(fits).peekable();
    for assignment in store.assignments(level).get(name, host).into_iter().flat_map(|newest| newest.history()) {
        while let Some((wildcard, made)) = wildcards.next_if(|(_, made)| made.step >= assignment.made.step) {
            visit(Found::of_wildcard(wildcard, Some(made.for_host(host))))?;
        }
        let doubt = assignment.path.doubt(reader).cloned();
        let is_certain = doubt.is_none();
        visit(Found { doubt, made: Some(assignment.made.for_host(host)), ..Found::of(level, &assignment.definition) })?;
        if is_certain {
            return Continue(());
        }
    }
    wildcards.try_for_each(|(wildcard, made)| visit(Found::of_wildcard(wildcard, Some(made.for_host(host)))))
}
