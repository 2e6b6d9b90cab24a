//! Where one name is defined at all, so that a read for one host can pass over most places.

use std::sync::Arc;

use super::columns::Basis;
use super::facts;
use super::level::Level;
use super::magic::{Magic, Rank};
use super::stage::{Band, Layer, Stage, Volatile};
use crate::inventory::GroupId;
use crate::standing::Standing;
use crate::value::{HostId, Name, Value};

bitflags::bitflags! {
    /// The places that differ by host in which some host has a name.
    #[derive(Clone, Copy)]
    pub(super) struct Places: u16 {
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
        /// Facts or a skipped vault that may define it for a host that lacks it.
        const IF_MISSING = 1 << 9;
        /// The skipped vaults among those.
        const UNREAD = 1 << 10;
    }
}

pub(super) struct Resolution {
    /// For each band: the first layer that has the name, and the name's position in it.
    pub first: [Option<(u16, u32)>; 5],
    pub places: Places,
    pub magic: Option<Magic>,
    pub differs_by_host: bool,
    pub is_password: bool,
}

impl Resolution {
    #[cold]
    pub fn of(name: Name, stage: &Stage) -> Self {
        let (store, text) = (stage.store, name.as_str());
        let first = std::array::from_fn(|band| {
            stage.bands[band]
                .iter()
                .enumerate()
                .find_map(|(at, layer)| Some((at as u16, layer.table.get_index_of(&name)? as u32)))
        });
        let injects = stage.input.loader.config.inject_facts_as_vars || text == "ansible_local";
        let in_host_files = stage.play.is_some_and(|play| play.host_file_names.contains(&name));
        let in_files = stage.play.is_some_and(|play| play.files.iter().any(|file| file.table.contains_key(&name)));
        let mut places = Places::empty();
        places.set(
            Places::RUNNING_TASK,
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
        places.set(Places::ASSIGNED, is_set(Level::SetFact));
        places.set(Places::INCLUDED, is_set(Level::IncludeVars));
        let has_unknown_source = stage.play.is_some_and(|play| play.unknown_source().is_some());
        places.set(Places::UNKNOWN_SOURCE, has_unknown_source && super::wildcard::fits("*", name));
        places.set(Places::FILES, in_files || in_host_files);
        places.set(Places::FACTS, injects && store.may_be_fact(text) && facts::is_injected(text));
        places.set(Places::HOSTS, store.sources().any(|source| source.hosts.contains_key(&name)));
        places.set(Places::GROUPS, store.sources().any(|source| source.groups.contains_key(&name)));
        places.set(Places::CONNECTION, super::connection::is_connection_variable(text));
        let magic = Magic::named(text);

        // Below the first definition that all hosts share, nothing can make a difference, unless dicts merge.
        let has = |band: Band| {
            first[band as usize]
                .is_some_and(|(at, _): (u16, _)| stage.bands[band as usize][usize::from(at)].doubt.is_none())
                && !stage.input.loader.config.hash_behaviour_merge
        };
        let only_for_all = store
            .sources()
            .filter_map(|source| source.groups.get(&name))
            .all(|groups| groups.keys().all(|group| *group == GroupId::ALL));
        let in_inventory = places.intersects(Places::FACTS | Places::HOSTS | Places::CONNECTION)
            || !only_for_all
            || magic.is_some_and(|magic| magic.rank() != Rank::Top);
        let is_open = magic.is_none() && store.has_open_hosts(text);
        places.set(Places::IF_MISSING, is_open);
        places.set(Places::UNREAD, is_open && store.has_unread_for_some());
        let is_written = first[Band::Defaults as usize].is_some() || places.intersects(Places::HOSTS | Places::GROUPS);
        if is_open && is_written && facts::may_be_interface(text) {
            stage.input.loader.relies.on(Standing::InterfacesHideNothing);
        }
        let may_be_missing = is_open && !(has(Band::Defaults) || has(Band::Play) || has(Band::Inner));
        let below_roles = in_host_files || (!has(Band::Play) && (in_inventory || may_be_missing));
        let below_params = places.intersects(Places::ASSIGNED | Places::INCLUDED) || (!has(Band::Inner) && below_roles);
        let is_fixed_magic = magic.is_some_and(|magic| magic.rank() == Rank::Top);
        // In a race it may be missing whatever defines it, and then each host's facts have a say.
        let is_raced = is_open && store.race().is_some_and(|race| race.delegated.contains(name));
        let differs_by_host = is_raced || (!is_fixed_magic && !has(Band::Extra) && !has(Band::Params) && below_params);
        let is_password = stage.input.loader.secret_names.has(text);
        Self { first, places, magic, differs_by_host, is_password }
    }

    /// Whether something stronger than facts defines the name.
    pub fn is_overridden(&self) -> bool {
        self.first[..Band::Defaults as usize].iter().any(Option::is_some)
            || self.places.intersects(Places::ASSIGNED | Places::INCLUDED | Places::FILES)
    }

    pub fn may_come_from_connection(&self) -> bool {
        self.places.contains(Places::CONNECTION) || self.magic == Some(Magic::DelegatedVars)
    }

    /// Whether the task can give it another value while it runs.
    pub fn is_volatile(&self) -> bool {
        self.places.contains(Places::RUNNING_TASK) || self.may_come_from_connection()
    }

    pub fn is_written_for_hosts(&self) -> bool {
        self.places.contains(Places::HOSTS) || matches!(self.magic, Some(Magic::Hostname | Magic::ShortHostname))
    }

    fn reads_facts(&self) -> bool {
        self.places.intersects(Places::FACTS | Places::IF_MISSING)
            || matches!(self.magic, Some(Magic::Facts | Magic::LocalFacts | Magic::InventoryDir | Magic::InventoryFile))
    }

    /// While it stays the same, so does the name's value on each host. `None` if all hosts have the same value.
    pub fn basis(&self, name: Name, stage: &Stage) -> Option<Basis> {
        if !self.differs_by_host {
            return None;
        }
        let (store, is_assigned) = (stage.store, self.places.intersects(Places::ASSIGNED | Places::INCLUDED));
        let is_guarded = is_assigned || self.places.contains(Places::FACTS) || self.magic == Some(Magic::Facts);
        let revisions = [
            Some(store.revision),
            self.reads_facts().then_some(store.facts_revision),
            is_assigned.then_some(store.wildcards_revision),
            store.name_revisions.get(&name).copied(),
            is_guarded.then_some(store.regions_revision),
            stage.play.filter(|_| self.places.contains(Places::FILES)).map(|play| play.files_revision),
        ];
        // Unless dicts merge or a role is in doubt, only the first of each band can count.
        let has_doubts = stage.play.is_some_and(|play| play.roles.any_doubt().is_some());
        let most = if stage.input.loader.config.hash_behaviour_merge || has_doubts { usize::MAX } else { 1 };
        let of_layer = |layer: &Layer| {
            let value = layer.table.get(&name)?.value.clone();
            Some((layer.level, layer.doubt.map_or(value.clone(), |cause| Value::one_of(cause, [value, Value::Omit]))))
        };
        let shared = stage.bands.iter().flat_map(|band| band.iter().filter_map(of_layer).take(most));
        let unknown_source = stage.play.and_then(|play| play.unknown_source());
        let unknown_source = unknown_source.map(|cause| (Level::RoleVars, Value::unknown(cause.clone())));
        // A role's argument spec may make it a secret in the middle of a run.
        let secrecy = self.is_password.then_some((Level::Magic, Value::None));
        let shared = shared.chain(unknown_source).chain(secrecy).collect();
        Some(Basis { revisions: revisions.map(Option::unwrap_or_default), shared })
    }

    /// Whether two hosts must have the same value, going by what they share. It is much quicker than resolving it.
    pub fn is_alike(&self, name: Name, stage: &Stage, one: HostId, other: HostId) -> bool {
        let (store, has) = (stage.store, |places| self.places.intersects(places));
        let is_same_at = |level| store.assignments(level).is_same(name, one, other);
        let has_same_groups = || {
            store.inventory.host(one).groups == store.inventory.host(other).groups
                && store.memberships.is_same(one, other)
        };
        let has_none_of_its_own = || {
            let mut written = store.sources().filter_map(|source| source.hosts.get(&name));
            !written.any(|hosts| hosts.contains_key(&one) || hosts.contains_key(&other))
        };
        let has_same_files = |play: &super::PlayVars| {
            let (one, other) = (play.files_of(Some(one)), play.files_of(Some(other)));
            one.len() == other.len()
                && one.iter().zip(other).all(|(a, b)| Arc::ptr_eq(&a.table, &b.table) && a.doubt == b.doubt)
        };
        self.magic.is_none_or(|magic| magic.rank() != Rank::Host || magic == Magic::GroupNames)
            && (!self.reads_facts() || store.has_same_facts(one, other))
            && (!has(Places::ASSIGNED) || is_same_at(Level::SetFact))
            && (!has(Places::INCLUDED) || is_same_at(Level::IncludeVars))
            && (!has(Places::ASSIGNED | Places::INCLUDED) || store.wildcards.is_same(one, other))
            && (!(has(Places::GROUPS) || self.magic == Some(Magic::GroupNames)) || has_same_groups())
            && (!has(Places::HOSTS) || has_none_of_its_own())
            && (!has(Places::FILES) || stage.play.is_none_or(has_same_files))
            && (!has(Places::UNREAD) || store.unread_for(one) == store.unread_for(other))
    }
}
