//! Resolving a name: the one walk through all levels of precedence, from the strongest down.

use std::borrow::Cow;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use super::assignments::Made;
use super::columns::Basis;
use super::facts::{self, FactSource};
use super::level::Level;
use super::magic::{Magic, Rank};
use super::scope::HostScope;
use super::sites::ColumnId;
use super::sources::Source;
use super::stage::{Band, Layer, Volatile};
use super::store::Store;
use super::wildcard::Wildcard;
use crate::inventory::GroupId;
use crate::jinja::{Owner, Read};
use crate::source::Location;
use crate::standing::Standing;
use crate::value::{Cause, Contents, Definition, Dict, HostId, Name, Unknown, Value, is_password_name};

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

bitflags::bitflags! {
    /// The places that differ by host in which some host has a name.
    #[derive(Clone, Copy)]
    struct Kept: u16 {
        const RUNNING_TASK = 1;
        const ASSIGNED = 1 << 1;
        const INCLUDED = 1 << 2;
        const FILES = 1 << 3;
        const FACTS = 1 << 4;
        const HOSTS = 1 << 5;
        const GROUPS = 1 << 6;
        const CONNECTION = 1 << 7;
        /// A role or a file of the play that cannot be named.
        const UNKNOWN_SOURCE = 1 << 8;
    }
}

/// Where one name is defined at all, so that a read for one host can pass over most places.
#[derive(Clone, Copy)]
pub(super) struct Resolution {
    /// For each band: the first layer that has the name, and the name's position in it.
    first: [Option<(u16, u32)>; 5],
    kept: Kept,
    magic: Option<Magic>,
    varies: bool,
    /// Where its values are kept, if it varies and hosts reuse results.
    column: Option<ColumnId>,
    is_password: bool,
}

impl Resolution {
    /// Whether something stronger than facts defines the name.
    pub fn is_overridden(&self) -> bool {
        self.first[..Band::Defaults as usize].iter().any(Option::is_some)
            || self.kept.intersects(Kept::ASSIGNED | Kept::INCLUDED | Kept::FILES)
    }
}

/// `hash_behaviour = merge`: mappings are merged at every depth, and anything else is replaced.
pub fn merged(weaker: &Value, stronger: &Value) -> Value {
    match (weaker, stronger) {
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

/// Ansible gathers these levels with plain updates, so they replace each other even where mappings are merged.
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
        if found.doubt.is_none() && !(merges && matches!(*found.value, Value::Dict(_))) {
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
    #[inline]
    pub(super) fn site(&self, name: Name) -> &'a Resolution {
        self.sites.by_name.get(&name).unwrap_or_else(|| {
            self.sites.names.borrow_mut().push(name);
            self.sites.by_name.insert(name, Box::new(self.find_site(name)))
        })
    }

    #[cold]
    fn find_site(&self, name: Name) -> Resolution {
        let (stage, store, text) = (self.stage, self.stage.store, name.as_str());
        let first = std::array::from_fn(|band| {
            stage.bands[band]
                .iter()
                .enumerate()
                .find_map(|(at, layer)| Some((at as u16, layer.table.get_index_of(&name)? as u32)))
        });
        let injects = stage.input.loader.config.inject_facts_as_vars || text == "ansible_local";
        let in_host_files = stage.play.is_some_and(|play| play.host_file_names.contains(&name));
        let in_files = stage.play.is_some_and(|play| play.files.iter().any(|file| file.table.contains_key(&name)));
        let mut kept = Kept::empty();
        kept.set(
            Kept::RUNNING_TASK,
            matches!(&stage.volatile, Volatile::All)
                || matches!(&stage.volatile, Volatile::Names(names) if names.contains(&name)),
        );
        let is_set = |level| {
            let by_wildcard = store.wildcards.has(level, name);
            if by_wildcard {
                stage.input.loader.relies.on(Standing::OwnVariablesAreNotSet);
            }
            stage.sees_assignments && (store.assignments(level).has(name) || by_wildcard)
        };
        kept.set(Kept::ASSIGNED, is_set(Level::SetFact));
        kept.set(Kept::INCLUDED, is_set(Level::IncludeVars));
        let has_unknown_source = stage.play.is_some_and(|play| play.unknown_source().is_some());
        kept.set(Kept::UNKNOWN_SOURCE, has_unknown_source && super::wildcard::fits("*", name));
        kept.set(Kept::FILES, in_files || in_host_files);
        kept.set(Kept::FACTS, injects && store.may_be_fact(text) && facts::is_injected(text));
        kept.set(Kept::HOSTS, store.sources().any(|source| source.hosts.contains_key(&name)));
        kept.set(Kept::GROUPS, store.sources().any(|source| source.groups.contains_key(&name)));
        kept.set(Kept::CONNECTION, super::connection::is_connection_variable(text));
        let magic = Magic::named(text);

        // Below the first definition that all hosts share, nothing can make a difference, unless mappings merge.
        let has = |band: Band| {
            first[band as usize]
                .is_some_and(|(at, _): (u16, _)| stage.bands[band as usize][usize::from(at)].doubt.is_none())
                && !stage.input.loader.config.hash_behaviour_merge
        };
        let only_for_all = store
            .sources()
            .filter_map(|source| source.groups.get(&name))
            .all(|groups| groups.keys().all(|group| *group == GroupId::ALL));
        let in_inventory = kept.intersects(Kept::FACTS | Kept::HOSTS | Kept::CONNECTION)
            || !only_for_all
            || magic.is_some_and(|magic| magic.rank() != Rank::Top);
        let is_open = magic.is_none() && store.has_open_hosts(text);
        let is_written = first[Band::Defaults as usize].is_some() || kept.intersects(Kept::HOSTS | Kept::GROUPS);
        if is_open && is_written && facts::may_be_interface(text) {
            stage.input.loader.relies.on(Standing::InterfacesHideNothing);
        }
        let may_be_missing = is_open && !(has(Band::Defaults) || has(Band::Play) || has(Band::Inner));
        let below_roles = in_host_files || (!has(Band::Play) && (in_inventory || may_be_missing));
        let below_params = kept.intersects(Kept::ASSIGNED | Kept::INCLUDED) || (!has(Band::Inner) && below_roles);
        let varies = kept.contains(Kept::RUNNING_TASK)
            || magic == Some(Magic::DelegatedVars)
            || store.race().is_some_and(|race| race.delegated.contains(name))
            || (!has(Band::Extra) && !has(Band::Params) && below_params);
        let has_column = varies && magic.is_none_or(|magic| magic.rank() != Rank::Top);
        let open = || self.sites.open((name, None), || self.basis(name, kept, magic), store.inventory.hosts().len());
        let is_password = is_password_name(text);
        Resolution { first, kept, magic, varies, column: has_column.then(open).flatten(), is_password }
    }

    /// While it stays the same, so does the name's value on each host. `None` if all hosts have the same value.
    pub fn basis_of(&self, name: Name) -> Option<Basis> {
        Some(self.site(name)).filter(|site| site.varies).map(|site| self.basis(name, site.kept, site.magic))
    }

    /// As [`Self::basis_of`], for any name, and for its values in `hostvars` too.
    pub(super) fn whole_basis(&self, name: Name) -> Basis {
        let site = self.site(name);
        let mut basis = self.basis(name, site.kept, site.magic);
        // The store's revision stands for `groups`, which is costly to build.
        if let Some(magic) = site.magic.filter(|magic| magic.rank() == Rank::Top && *magic != Magic::Groups) {
            let bare = Self { connection: None, ..*self };
            basis.shared.extend(bare.magic_value(magic, Owner::Task).map(|value| (Level::Magic, value.into_owned())));
        }
        basis
    }

    fn basis(&self, name: Name, kept: Kept, magic: Option<Magic>) -> Basis {
        let (stage, store) = (self.stage, self.stage.store);
        let is_guarded = kept.intersects(Kept::ASSIGNED | Kept::INCLUDED | Kept::FACTS) || magic == Some(Magic::Facts);
        let files = stage.play.filter(|_| kept.contains(Kept::FILES)).map(|play| play.files_revision);
        let path = is_guarded.then_some(store.regions_revision);
        let revisions = [Some(store.revision), store.name_revisions.get(&name).copied(), path, files];
        // Unless mappings merge or a role is in doubt, only the first of each band can count.
        let has_doubts = stage.play.is_some_and(|play| play.roles.any_doubt().is_some());
        let most = if stage.input.loader.config.hash_behaviour_merge || has_doubts { usize::MAX } else { 1 };
        let of_layer = |layer: &Layer| {
            let value = layer.table.get(&name)?.value.clone();
            Some((layer.level, layer.doubt.map_or(value.clone(), |cause| Value::one_of(cause, [value, Value::Omit]))))
        };
        let shared = stage.bands.iter().flat_map(|band| band.iter().filter_map(of_layer).take(most));
        let unknown_source = stage.play.and_then(|play| play.unknown_source());
        let unknown_source = unknown_source.map(|cause| (Level::RoleVars, Value::unknown(cause.clone())));
        Basis { revisions: revisions.map(Option::unwrap_or_default), shared: shared.chain(unknown_source).collect() }
    }

    /// A variable's value as it is written.
    pub(super) fn resolve(&self, owner: Owner, name: Name) -> Read<'a> {
        let site = self.site(name);
        if owner == Owner::Task
            && let Some(column) = site.column
            && !self.locals.iter().any(|(local, _)| *local == name)
            && self.wild_locals.is_empty()
            && !self.is_running_fact(owner, name)
        {
            let value = self.read_column(column);
            let is_open = value.is_none_or(|value| matches!(value, Value::Unknown(_)));
            if !(is_open && site.kept.contains(Kept::CONNECTION) && self.connection.is_some()) {
                return Read { value: value.map(Cow::Borrowed), varies: true };
            }
            // The connection may bring the host's own name.
            self.sites.bind_to_host();
        }
        if owner == Owner::Task && !self.wild_locals.is_empty() {
            self.sites.bind_to_host();
        }
        Read { value: self.resolve_directly(owner, name, site), varies: site.varies }
    }

    pub(super) fn resolve_directly(&self, owner: Owner, name: Name, site: &Resolution) -> Option<Cow<'a, Value>> {
        let merges = self.stage.input.loader.config.hash_behaviour_merge;
        let value = if let Some(cause) = self.races(owner, name) {
            Some(Cow::Owned(Value::Unknown(Unknown::new(cause.clone()).or_undefined())))
        } else if self.stage.without.is_empty() {
            winner(merges, |visit| self.walk(owner, name, site, visit))
        } else {
            let is_left_out = |found: &Found| self.stage.without.contains(&(name, found.location));
            winner(merges, |visit| {
                self.walk(owner, name, site, &mut |found| {
                    if is_left_out(&found) { Continue(()) } else { visit(found) }
                })
            })
        };
        match value {
            Some(value) if site.is_password && can_be_password(&value) => Some(Cow::Owned(value.into_owned().secret())),
            None if !crate::jinja::is_global(name) => self
                .why_missing_is_unknown(owner, name)
                .map(|cause| Cow::Owned(Value::Unknown(Unknown::new(cause).or_undefined()))),
            // It may be missing, and then the world is as open as for any other name.
            Some(value) if value.as_unknown().is_some_and(|unknown| unknown.may_be_undefined) => {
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
        let is_own = owner == Owner::Task || (race.spares_own_hostvars && self.host_of(owner) == self.host);
        (race.delegated.contains(name) || (!is_own && race.covers(name))).then_some(&race.cause)
    }

    /// A source of variables that applies here and was not read.
    pub(super) fn unread_source(&self, owner: Owner) -> Option<&'a Arc<Cause>> {
        let store = self.stage.store;
        let own = |host| store.unread_by_host.get(&host).or_else(|| store.skipped_vault(host));
        self.host_of(owner).and_then(own).or(store.unread.as_ref())
    }

    fn why_missing_is_unknown(&self, owner: Owner, name: Name) -> Option<Arc<Cause>> {
        let injects = self.stage.input.loader.config.inject_facts_as_vars && facts::is_injected(name.as_str());
        let host = self.host_of(owner).filter(|_| injects);
        let as_fact = host.and_then(|host| self.stage.store.facts[host.index()].cause_if_missing(name.as_str()));
        let as_fact = as_fact.or_else(|| self.running_cause_if_missing(owner, name).filter(|_| injects));
        as_fact.or_else(|| self.unread_source(owner).cloned())
    }

    /// Offers every definition of a name that applies here, from the strongest down, until `visit` breaks.
    pub fn definitions(&self, owner: Owner, name: Name, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        self.walk(owner, name, self.site(name), visit)
    }

    fn walk(&self, owner: Owner, name: Name, site: &Resolution, visit: Visit<'_, 'a>) -> ControlFlow<()> {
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
        self.walk_magic(Rank::Top, owner, site, visit)?;
        self.walk_band(Band::Extra, name, site, visit)?;
        if in_task {
            self.walk_band(Band::Params, name, site, visit)?;
        }
        if let Some(host) = host {
            if site.kept.contains(Kept::ASSIGNED) {
                walk_assignments(store, Level::SetFact, name, host, owner, visit)?;
            }
            if site.kept.contains(Kept::INCLUDED) {
                walk_assignments(store, Level::IncludeVars, name, host, owner, visit)?;
            }
        }
        if in_task {
            if site.kept.contains(Kept::UNKNOWN_SOURCE)
                && let Some(cause) = self.stage.play.and_then(|play| play.unknown_source())
            {
                let anything = Found::at_level(Level::RoleVars, Cow::Owned(Value::unknown(cause.clone())));
                visit(Found { doubt: Some(cause.clone()), location: cause.location, ..anything })?;
            }
            self.walk_band(Band::Inner, name, site, visit)?;
            let files =
                self.stage.play.filter(|_| site.kept.contains(Kept::FILES)).map_or(&[][..], |play| play.files_of(host));
            for (file, definition) in files.iter().rev().filter_map(|file| Some((file, file.table.get(&name)?))) {
                visit(Found { doubt: file.doubt.clone(), ..Found::of(Level::VarsFiles, definition) })?;
            }
            self.walk_band(Band::Play, name, site, visit)?;
        }
        if let Some(host) = host {
            if site.kept.contains(Kept::FACTS) {
                store.facts[host.index()].definitions(&[name.as_str()], owner, visit)?;
            }
            self.walk_magic(Rank::Facts, owner, site, visit)?;
            self.walk_inventory(host, owner, name, site, visit)?;
        }
        if in_task {
            self.walk_band(Band::Defaults, name, site, visit)?;
            if site.kept.contains(Kept::CONNECTION)
                && let Some(value) = self.connection_default(name)
            {
                visit(Found::at_level(Level::CommandLine, value))?;
            }
        }
        Continue(())
    }

    #[inline]
    fn walk_band(&self, band: Band, name: Name, site: &Resolution, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        let Some((layer, position)) = site.first[band as usize] else { return Continue(()) };
        let layers = &self.stage.bands[band as usize][usize::from(layer)..];
        let found =
            |layer: &Layer, definition| Found { doubt: layer.doubt.cloned(), ..Found::of(layer.level, definition) };
        visit(found(&layers[0], &layers[0].table[position as usize]))?;
        layers[1..].iter().filter_map(|layer| Some(found(layer, layer.table.get(&name)?))).try_for_each(visit)
    }

    #[inline]
    fn walk_magic(&self, rank: Rank, owner: Owner, site: &Resolution, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        match site.magic.filter(|magic| magic.rank() == rank).and_then(|magic| self.magic_value(magic, owner)) {
            Some(value) => visit(Found::at_level(Level::Magic, value)),
            None => Continue(()),
        }
    }

    fn walk_inventory(
        &self,
        host: HostId,
        owner: Owner,
        name: Name,
        site: &Resolution,
        visit: Visit<'_, 'a>,
    ) -> ControlFlow<()> {
        let store = self.stage.store;
        let playbook = || store.beside_playbook().iter().rev();
        let of_host = |source: &'a Source, level: Level, visit: Visit<'_, 'a>| {
            let definitions = source.hosts.get(&name).and_then(|hosts| hosts.get(&host));
            definitions.into_iter().flatten().rev().try_for_each(|definition| visit(Found::of(level, definition)))
        };
        if site.kept.contains(Kept::HOSTS) {
            playbook().try_for_each(|source| of_host(source, Level::PlaybookHostVars, visit))?;
            store
                .beside_inventory
                .iter()
                .rev()
                .try_for_each(|source| of_host(source, Level::InventoryHostVars, visit))?;
        }
        self.walk_magic(Rank::Host, owner, site, visit)?;
        if site.kept.contains(Kept::HOSTS) {
            of_host(&store.own, Level::InventoryHost, visit)?;
        }
        if !site.kept.contains(Kept::GROUPS) {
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

/// A switch such as `require_password: true` is no password.
fn can_be_password(value: &Value) -> bool {
    !matches!(value, Value::Bool(_) | Value::None) && value.as_str() != Some("") && !value.holds(Contents::VIEW)
}

fn walk_assignments<'a>(
    store: &'a Store,
    level: Level,
    name: Name,
    host: HostId,
    reader: Owner,
    visit: Visit<'_, 'a>,
) -> ControlFlow<()> {
    let fits = |(wildcard, _): &&(Wildcard, Made)| wildcard.level == level && wildcard.fits(name);
    let mut wildcards = store.wildcards.of(host).filter(fits).peekable();
    for assignment in store.assignments(level).get(name, host).into_iter().flat_map(|newest| newest.history()) {
        while let Some((wildcard, made)) = wildcards.next_if(|(_, made)| made.step >= assignment.made.step) {
            visit(Found::of_wildcard(wildcard, Some(*made)))?;
        }
        let doubt = assignment.path.doubt(reader).cloned();
        let is_certain = doubt.is_none();
        visit(Found { doubt, made: Some(assignment.made), ..Found::of(level, &assignment.definition) })?;
        if is_certain {
            return Continue(());
        }
    }
    wildcards.try_for_each(|(wildcard, made)| visit(Found::of_wildcard(wildcard, Some(*made))))
}
