//! Everything about hosts that lasts from one play to the next.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ecow::EcoString;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assignments::{Assignment, Assignments, MadeBy};
use super::facts::{FactLayer, FactSource, HostFacts, OpenFacts};
use super::level::Level;
use super::membership::{DoubtfulGroup, Memberships};
use super::path::{PathCondition, Region};
use super::race::Race;
use super::sharing::Transition;
use super::sources::Source;
use super::wildcard::{Wildcard, Wildcards};
use super::written::WrittenFiles;
use crate::fact_pool::as_unsafe;
use crate::facts::FactCache;
use crate::input::Input;
use crate::inventory::{GroupId, Inventory, VarsDirectory, VarsPlugin, VarsStage};
use crate::loader::Loader;
use crate::python::fnmatch;
use crate::reuse::Revision;
use crate::source::Diagnostic;
use crate::value::{Cause, Definition, Dict, HostId, List, Name, NameMap, NameSet, Truth, Unknown, Value, VarTable};

/// The group or host that a definition is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Group(GroupId),
    Host(HostId),
}

#[derive(Clone)]
pub struct Store {
    pub inventory: Inventory,
    pub memberships: Memberships,
    pub(super) own: Source,
    pub(super) beside_inventory: Vec<Source>,
    /// Those beside each playbook met so far. Only the current playbook's count.
    beside_playbooks: Vec<(PathBuf, Vec<Source>)>,
    current_playbook: Option<usize>,
    /// The vars plugins that these sources are of, and how many folders were searched for them.
    vars_plugins: (Vec<VarsPlugin>, Option<usize>),
    cache: Option<Arc<FactCache>>,
    has_cached_facts: bool,
    pub(super) facts: Vec<Arc<HostFacts>>,
    /// The names of the known facts of any host, and each kind of open facts, to pass over most names at once.
    fact_names: FxHashSet<EcoString>,
    open_facts: Vec<OpenFacts>,
    /// By address: dicts of facts that many hosts share, and their unsafe copies.
    shared_facts: FxHashMap<usize, (Arc<Dict>, Arc<Dict>)>,
    pub(super) included: Assignments,
    pub(super) assigned: Assignments,
    pub(super) wildcards: Wildcards,
    race: Option<Arc<Race>>,
    pub written: WrittenFiles,
    /// Why a name that is nowhere defined may be defined all the same.
    pub(super) unread: Option<Arc<Cause>>,
    pub(super) unread_by_host: FxHashMap<HostId, Arc<Cause>>,
    group_lists: Vec<OnceLock<Value>>,
    all_groups: OnceLock<Value>,
    /// It changes with anything that none of the others covers.
    pub(super) revision: Revision,
    pub(super) facts_revision: Revision,
    pub(super) wildcards_revision: Revision,
    pub(super) name_revisions: NameMap<Revision>,
    pub(super) regions_revision: Revision,
}

impl Store {
    pub fn new(input: &Input) -> Result<Self, Diagnostic> {
        let mut store = Self {
            beside_inventory: Vec::new(),
            inventory: input.inventory.clone(),
            vars_plugins: (Vec::new(), None),
            memberships: Memberships::default(),
            own: Source::default(),
            beside_playbooks: Vec::new(),
            current_playbook: None,
            cache: None,
            has_cached_facts: false,
            facts: Vec::new(),
            fact_names: FxHashSet::default(),
            open_facts: Vec::new(),
            shared_facts: FxHashMap::default(),
            included: Assignments::default(),
            assigned: Assignments::default(),
            wildcards: Wildcards::default(),
            race: None,
            written: WrittenFiles::default(),
            unread: None,
            unread_by_host: FxHashMap::default(),
            group_lists: Vec::new(),
            all_groups: OnceLock::new(),
            revision: Revision::new(),
            facts_revision: Revision::new(),
            wildcards_revision: Revision::new(),
            name_revisions: NameMap::default(),
            regions_revision: Revision::new(),
        };
        store.load_vars_plugins(&input.loader)?;
        store.catch_up(input)?;
        Ok(store)
    }

    /// Reads what is on disk for the hosts and groups that are new, and forgets the lists of members.
    pub fn catch_up(&mut self, input: &Input) -> Result<(), Diagnostic> {
        self.read_sources(&input.loader);
        self.group_lists.iter_mut().for_each(|list| drop(list.take()));
        self.group_lists.resize_with(self.inventory.groups().len(), OnceLock::new);
        self.all_groups.take();
        self.read_cached_facts(input)?;
        self.note_unread(&input.loader);
        Ok(())
    }

    /// Goes back to the inventory as it was loaded. [`Self::catch_up`] has to follow.
    pub fn reload_inventory(&mut self, input: &Input) {
        self.inventory = input.inventory.in_place_of(&self.inventory);
        (self.own, self.memberships) = Default::default();
        self.reset_sources(&input.loader);
    }

    fn reset_sources(&mut self, loader: &Loader) {
        let plugins = &self.vars_plugins.0;
        self.beside_inventory = Source::all(plugins, self.inventory.source_directories(), loader);
        for (folder, sources) in &mut self.beside_playbooks {
            *sources = Source::all(plugins, std::slice::from_ref(folder), loader);
        }
    }

    fn read_sources(&mut self, loader: &Loader) {
        let playbook = self.current_playbook.map(|at| &mut self.beside_playbooks[at].1).into_iter().flatten();
        for source in [&mut self.own].into_iter().chain(&mut self.beside_inventory).chain(playbook) {
            source.catch_up(&self.inventory, loader);
        }
        self.revision = Revision::new();
        self.note_unread(loader);
    }

    /// To be called after files of variables have been read: one that was skipped may define any missing name.
    pub fn note_unread(&mut self, loader: &Loader) {
        let first = loader.unread_sources().into_iter().next();
        if first != self.unread {
            (self.unread, self.revision) = (first, Revision::new());
        }
    }

    fn read_cached_facts(&mut self, input: &Input) -> Result<(), Diagnostic> {
        let (loader, first_new) = (&input.loader, self.facts.len());
        let hosts = &self.inventory.hosts()[first_new..];
        self.facts.resize(first_new + hosts.len(), Arc::default());
        // `--flush-cache` clears the hosts of the inventory, and not those that are added later.
        if hosts.is_empty() || (input.options.flush_cache && first_new == 0) {
            return Ok(());
        }
        let cache = match &self.cache {
            Some(cache) => cache,
            None => self.cache.insert(Arc::new(FactCache::open(loader)?)),
        };
        if cache.is_empty() {
            return Ok(());
        }
        let read = |(facts, host): (&mut Arc<HostFacts>, &crate::inventory::Host)| {
            read_into(facts, cache, &host.name, loader).err()
        };
        if let Some(problem) = self.facts[first_new..].par_iter_mut().zip(hosts).with_min_len(32).find_map_first(read) {
            return Err(problem);
        }
        self.has_cached_facts |= self.facts[first_new..].iter().any(|facts| facts.is_cached());
        for name in self.facts[first_new..].iter().flat_map(|facts| facts.known_names()) {
            if !self.fact_names.contains(name) {
                self.fact_names.insert(name.into());
            }
        }
        Ok(())
    }

    /// Starts over with the sources if a playbook or role has brought another vars plugin.
    pub fn load_vars_plugins(&mut self, loader: &Loader) -> Result<(), Diagnostic> {
        let owners = Some(loader.plugin_owner_count());
        if std::mem::replace(&mut self.vars_plugins.1, owners) == owners {
            return Ok(());
        }
        let plugins = VarsPlugin::all(loader, VarsStage::Task)?;
        if plugins != self.vars_plugins.0 {
            self.vars_plugins.0 = plugins;
            self.reset_sources(loader);
        }
        self.read_sources(loader);
        Ok(())
    }

    /// Switches to the `group_vars` and `host_vars` beside another playbook.
    pub fn enter_playbook(&mut self, folder: &Path, loader: &Loader) -> Result<(), Diagnostic> {
        let at = self.beside_playbooks.iter().position(|(known, _)| known == folder).unwrap_or_else(|| {
            let sources = Source::all(&self.vars_plugins.0, &[folder.to_owned()], loader);
            self.beside_playbooks.push((folder.to_owned(), sources));
            self.beside_playbooks.len() - 1
        });
        self.current_playbook = Some(at);
        self.read_sources(loader);
        self.load_vars_plugins(loader)
    }

    /// A later one wins.
    pub(super) fn beside_playbook(&self) -> &[Source] {
        self.current_playbook.map_or(&[], |at| &self.beside_playbooks[at].1)
    }

    pub fn playbook_folder(&self) -> Option<&Path> {
        self.current_playbook.map(|at| self.beside_playbooks[at].0.as_path())
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Source> {
        [&self.own].into_iter().chain(&self.beside_inventory).chain(self.beside_playbook())
    }

    /// The names that any group or host has.
    pub fn names_for_anyone(&self) -> NameSet {
        self.sources().flat_map(|source| source.groups.keys().chain(source.hosts.keys())).copied().collect()
    }

    /// Each definition of a name for any group or host, with that group or host.
    pub fn definitions_for_anyone(&self, name: Name) -> Vec<(Holder, &crate::value::Definition)> {
        let mut all = Vec::new();
        for source in self.sources() {
            let groups = source.groups.get(&name).into_iter().flatten().map(|(id, list)| (Holder::Group(*id), list));
            let hosts = source.hosts.get(&name).into_iter().flatten().map(|(id, list)| (Holder::Host(*id), list));
            all.extend(groups.chain(hosts).flat_map(|(owner, list)| list.iter().map(move |one| (owner, one))));
        }
        all.sort_by_key(|(owner, _)| *owner);
        all
    }

    /// Offers each definition of a fact, newest first. `names` are its possible spellings.
    pub fn fact_definitions<'a>(
        &'a self,
        host: HostId,
        names: &[&str],
        reader: crate::jinja::Owner,
        visit: &mut dyn FnMut(super::Found<'a>) -> std::ops::ControlFlow<()>,
    ) {
        let _ = self.facts[host.index()].definitions(names, reader, Some(host), visit);
    }

    /// A source of variables that applies to this host and not to all, and was not read.
    pub(super) fn unread_for(&self, host: HostId) -> Option<&Arc<Cause>> {
        self.unread_by_host.get(&host).or_else(|| self.skipped_vault(host))
    }

    #[inline]
    pub(super) fn has_same_facts(&self, one: HostId, other: HostId) -> bool {
        Arc::ptr_eq(&self.facts[one.index()], &self.facts[other.index()])
    }

    /// A skipped vault in the `group_vars` or `host_vars` that apply, or may apply, to this host.
    fn skipped_vault(&self, host: HostId) -> Option<&Arc<Cause>> {
        self.sources().filter(|source| source.has_skipped_vaults()).find_map(|source| {
            let doubtful = self.memberships.groups_of(host).iter().map(|(group, _)| *group);
            source.skipped_vault(host, self.inventory.host(host).groups.iter().copied().chain(doubtful))
        })
    }

    /// The problem with a file of variables that Ansible would read for this host.
    pub fn broken_file(&self, host: HostId) -> Option<&Diagnostic> {
        self.sources().find_map(|source| {
            let groups = self.inventory.host(host).groups.iter().filter(|_| !source.broken_groups.is_empty());
            groups
                .chain([&GroupId::ALL])
                .find_map(|group| source.broken_groups.get(group))
                .or_else(|| source.broken_hosts.get(&host))
        })
    }

    pub fn add_host_vars(&mut self, host: HostId, table: Arc<VarTable>) {
        if self.own.has_read(host) {
            self.own.add_host_table(host, &table);
        }
        self.inventory.add_host_vars(host, table);
    }

    /// Notes that a host may be in a group. Those that fit and have a file of variables are made, so that it is read.
    pub fn add_doubtful_member(&mut self, host: HostId, joined: DoubtfulGroup) {
        let matches = |name: &str| name != "all" && joined.fits(name);
        let on_disk = self.sources().filter_map(Source::folder).flat_map(VarsDirectory::group_names);
        for name in on_disk.filter(|name| matches(name)).map(String::from).collect::<Vec<_>>() {
            self.inventory.add_group(&name);
        }
        let all = self.inventory.groups();
        let mut groups: Vec<_> =
            (0..all.len()).filter(|&at| matches(&all[at].name)).map(|at| GroupId(at as u32)).collect();
        let mut at = 0;
        while let Some(group) = groups.get(at) {
            let parents = all[group.index()].parents.iter().filter(|parent| !groups.contains(parent));
            groups.extend(parents.copied().collect::<Vec<_>>());
            at += 1;
        }
        self.memberships.add(host, joined, &groups, &self.inventory);
    }

    /// `level` is that of `include_vars` or of `set_fact`.
    pub fn assign(&mut self, level: Level, name: Name, hosts: &[HostId], assignment: &Assignment) {
        self.name_revisions.insert(name, Revision::new());
        let assignments = if level == Level::IncludeVars { &mut self.included } else { &mut self.assigned };
        assignments.set(name, hosts, |_| assignment.clone());
    }

    pub fn add_wildcard(&mut self, hosts: &[HostId], wildcard: &Wildcard, made: MadeBy) {
        self.wildcards_revision = Revision::new();
        self.wildcards.add(hosts, wildcard, made);
    }

    /// Makes all that tasks have set for one host a candidate for another, which may be the same host.
    pub fn inherit_maybe(&mut self, heir: HostId, from: HostId, cause: &Arc<Cause>) {
        let path = PathCondition::doubtful(cause.clone());
        for level in [Level::IncludeVars, Level::SetFact] {
            for name in Vec::from_iter(self.assignments(level).names()) {
                let Some(newest) = self.assignments(level).get(name, from) else { continue };
                let definition = Definition { value: Value::unknown(cause.clone()), ..newest.definition };
                self.assign(level, name, &[heir], &Assignment::new(definition, newest.made, path.clone()));
            }
        }
        for (wildcard, made) in Vec::from_iter(self.wildcards.of(from).cloned()).into_iter().rev() {
            self.add_wildcard(&[heir], &wildcard, made);
        }
        let facts = self.facts[from.index()].clone();
        Arc::make_mut(&mut self.facts[heir.index()]).extend_under(&facts, &path);
        self.facts_revision = Revision::new();
    }

    pub(super) fn assignments(&self, level: Level) -> &Assignments {
        if level == Level::IncludeVars { &self.included } else { &self.assigned }
    }

    /// The values that tasks may have given a name at one level. `None` stands for no task having set it.
    pub fn possible_values(&self, level: Level, name: Name, host: HostId) -> Vec<Option<Value>> {
        let mut values = Vec::new();
        for one in self.assignments(level).get(name, host).into_iter().flat_map(Assignment::history) {
            values.push(Some(one.definition.value.clone()));
            if one.path.doubt(crate::jinja::Owner::Task).is_none() {
                return values;
            }
        }
        values.push(None);
        values
    }

    pub fn race(&self) -> Option<&Arc<Race>> {
        self.race.as_ref()
    }

    /// Gives the race that it replaces.
    pub fn set_race(&mut self, race: Option<Arc<Race>>) -> Option<Arc<Race>> {
        self.revision = Revision::new();
        self.all_groups.take();
        std::mem::replace(&mut self.race, race)
    }

    /// Why the members of a group, their order, or whether it exists, are unknown.
    pub(super) fn doubt_about_group(&self, name: &str) -> Option<&Arc<Cause>> {
        let is_racing = |race: &&Arc<Race>| {
            race.groups
                .iter()
                .any(|glob| name == "ungrouped" || if name == "all" { glob == name } else { fnmatch(glob, name) })
        };
        self.memberships.doubt_about(name).or_else(|| self.race.as_ref().filter(is_racing).map(|race| &race.cause))
    }

    /// Why there may be further groups, or further hosts in them.
    pub(super) fn doubt_about_groups(&self) -> Option<&Arc<Cause>> {
        let race = self.race.as_ref().filter(|race| !race.groups.is_empty());
        self.memberships.any_cause().or(race.map(|race| &race.cause))
    }

    /// `include_vars` under `hash_behaviour = merge`, which also merges with what it has set before.
    pub fn merge_included(&mut self, name: Name, hosts: &[HostId], assignment: &Assignment) {
        self.name_revisions.insert(name, Revision::new());
        self.included.set(name, hosts, |earlier| {
            let (new, mut options, mut doubt) = (&assignment.definition.value, Vec::new(), None);
            let is_certain = earlier.into_iter().flat_map(Assignment::history).any(|one| {
                options.push(super::merged(&one.definition.value, new));
                let cause = one.path.doubt(crate::jinja::Owner::Task);
                doubt = doubt.take().or(cause.cloned());
                cause.is_none()
            });
            options.extend((!is_certain).then(|| new.clone()));
            let mut merged = assignment.clone();
            merged.definition.value = match doubt {
                Some(cause) => Value::one_of(&cause, options),
                None => options.remove(0),
            };
            merged
        });
    }

    /// What was set in these regions is only a candidate from now on.
    pub fn close<'g>(&mut self, regions: impl IntoIterator<Item = &'g Arc<Region>>) {
        for region in regions {
            region.set_open(false);
            self.regions_revision = Revision::new();
        }
    }

    /// What was set in these regions is certain from now on.
    pub fn confirm<'g>(&mut self, regions: impl IntoIterator<Item = &'g Arc<Region>>) {
        for region in regions {
            region.set_open(true);
            self.regions_revision = Revision::new();
        }
    }

    /// From here on, a name that this host lacks is unknown.
    pub fn doubt_missing_names(&mut self, host: HostId, cause: Arc<Cause>) {
        self.revision = Revision::new();
        self.unread_by_host.entry(host).or_insert(cause);
    }

    pub fn add_facts(
        &mut self,
        hosts: &[HostId],
        mut layer: FactLayer,
        path: &PathCondition,
        made: MadeBy,
        loader: &Loader,
    ) {
        self.facts_revision = Revision::new();
        match &mut layer {
            FactLayer::Known { facts, source, .. } => {
                let address = Arc::as_ptr(facts) as usize;
                if let Some((_, prepared)) = self.shared_facts.get(&address) {
                    *facts = prepared.clone();
                } else {
                    self.fact_names.extend(facts.known().keys().filter_map(Value::as_str).map(EcoString::from));
                    let prepared = if loader.dialect.unsafe_text() { as_unsafe(facts) } else { facts.clone() };
                    if matches!(source, FactSource::Assumed) {
                        self.shared_facts.insert(address, (facts.clone(), prepared.clone()));
                    }
                    *facts = prepared;
                }
            }
            FactLayer::Open(open) if !self.open_facts.contains(open) => self.open_facts.push(open.clone()),
            FactLayer::Open(_) | FactLayer::Cleared => {}
        }
        let mut transition = Transition::new(|old: &Arc<HostFacts>| {
            let mut new = old.without_namespace();
            new.push(layer.clone(), path.clone(), Some(made));
            Arc::new(new)
        });
        hosts.iter().for_each(|host| transition.apply(&mut self.facts[host.index()]));
    }

    /// Whether any host may have a fact of this name.
    pub(super) fn may_be_fact(&self, name: &str) -> bool {
        self.fact_names.contains(name) || self.open_facts.iter().any(|open| open.cause_for(name).is_some())
    }

    /// Whether a missing name may be unknown for some hosts and not for others.
    pub(super) fn has_open_hosts(&self, name: &str) -> bool {
        self.has_unread_for_some() || self.open_facts.iter().any(|open| open.cause_if_missing(name).is_some())
    }

    pub(super) fn has_unread_for_some(&self) -> bool {
        !self.unread_by_host.is_empty() || self.sources().any(Source::has_skipped_vaults)
    }

    /// The names of a host's facts. `None` stands for those that cannot be named.
    pub fn names_of_facts(&self, host: HostId) -> impl Iterator<Item = Option<Name>> {
        let facts = &self.facts[host.index()];
        facts.known_names().map(|name| Some(Name::new(name))).chain(facts.has_facts_of_modules().then_some(None))
    }

    /// The variables that a host may get by joining a group that fits, or by being added.
    pub fn names_of_groups(&self, glob: &str) -> impl Iterator<Item = Name> {
        let of_groups = self.sources().flat_map(|source| &source.groups);
        let of_others = of_groups.filter(|(_, groups)| groups.keys().any(|group| *group != GroupId::ALL));
        let of_hosts = self.own.hosts.keys().filter(move |_| glob == "all");
        of_others.map(|(name, _)| name).chain(of_hosts).copied()
    }

    pub fn may_know_interpreter(&self, host: HostId) -> bool {
        self.facts[host.index()].may_know_interpreter()
    }

    pub fn has_cached_facts(&self) -> bool {
        self.has_cached_facts
    }

    /// Whether smart gathering would pass over the host.
    pub fn has_gathered(&self, host: HostId) -> Truth {
        let mut has_gathered = Truth::False;
        self.fact_definitions(host, &["_ansible_facts_gathered"], crate::jinja::Owner::Task, &mut |mark| {
            let is_set = Truth::unless(mark.doubt.as_ref()).and(mark.value.truth().unwrap_or(Truth::False));
            has_gathered = has_gathered.clone().or(is_set);
            std::ops::ControlFlow::Continue(())
        });
        has_gathered
    }

    /// Whether it is certain that the host has the mark that `setup` returns.
    pub fn has_run_setup(&self, host: HostId) -> bool {
        let mut has_run = self.facts[host.index()].has_gathered_all(host);
        self.fact_definitions(host, &["module_setup"], crate::jinja::Owner::Host(host), &mut |mark| {
            has_run |= mark.doubt.is_none() && matches!(*mark.value, Value::Bool(true));
            std::ops::ControlFlow::Continue(())
        });
        has_run
    }

    pub fn host_names(&self, hosts: impl IntoIterator<Item = HostId>) -> Value {
        hosts.into_iter().map(|host| self.inventory.host(host).name.clone().into()).collect()
    }

    /// `groups[name]`
    pub(super) fn group_members(&self, name: &str) -> Option<std::borrow::Cow<'_, Value>> {
        let group = self.inventory.group_named(name);
        if let Some(cause) = self.doubt_about_group(name) {
            let unknown = Unknown::new(cause.clone());
            let exists = group.is_some_and(|group| !self.inventory.members(group).is_empty());
            return Some(std::borrow::Cow::Owned(Value::Unknown(if exists {
                unknown
            } else {
                unknown.or_undefined()
            })));
        }
        let members = |group| match self.host_names(self.inventory.members(group).iter().copied()) {
            Value::List(list) if self.memberships.doubt_about_order(name).is_some() => {
                List::clone(&list).unordered().into()
            }
            ordered => ordered,
        };
        group.map(|group| std::borrow::Cow::Borrowed(self.group_lists[group.index()].get_or_init(|| members(group))))
    }

    /// `groups`
    pub(super) fn groups(&self) -> &Value {
        self.all_groups.get_or_init(|| {
            let entry = |group: &crate::inventory::Group| {
                Some((group.name.clone(), self.group_members(&group.name)?.into_owned()))
            };
            let known: Dict = self.inventory.groups().iter().filter_map(entry).collect();
            known.with_more(self.doubt_about_groups().cloned().map(Unknown::new)).into()
        })
    }
}

fn read_into(facts: &mut Arc<HostFacts>, cache: &FactCache, host: &str, loader: &Loader) -> Result<(), Diagnostic> {
    if let Some(cached) = cache.read(loader, host)? {
        let values = if loader.dialect.unsafe_text() { as_unsafe(&cached.facts) } else { cached.facts };
        let source = FactSource::Cache { modified: cached.modified };
        Arc::make_mut(facts).push(
            FactLayer::Known { facts: values, location: cached.file.whole(), source },
            PathCondition::default(),
            None,
        );
    }
    Ok(())
}
