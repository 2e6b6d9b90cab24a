//! Groups that hosts may have joined, through a `group_by` or `add_host` that depends on an unknown.

use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::FxHashMap;

use crate::inventory::{GroupId, Inventory, split_patterns};
use crate::python::fnmatch;
use crate::value::{Cause, HostId, List, ListKind, Shape, Slot, Slots, Truth, Types, Unknown, Value};

/// `group_names` lists each way that this many doubtful groups can turn out.
const MOST_ENUMERATED: usize = 3;

/// The groups that a host may be in. As a group, `all` means that the host itself may not exist.
#[derive(Clone, Debug)]
pub struct DoubtfulGroup {
    /// The name of one group, or an unknown text.
    pub name: Value,
    /// Whether it stands for any number of groups that fit.
    pub is_many: bool,
    pub cause: Arc<Cause>,
}

impl DoubtfulGroup {
    pub fn named(name: impl Into<Value>, cause: &Arc<Cause>) -> Self {
        Self { name: name.into(), is_many: false, cause: cause.clone() }
    }

    fn is_existence(&self) -> bool {
        self.name.as_str() == Some("all")
    }

    /// Whether no task puts a host in it.
    pub fn is_implicit(&self) -> bool {
        matches!(self.name.as_str(), Some("all" | "ungrouped"))
    }

    /// A name that is only partly known is never that of the group which holds every host.
    pub fn fits(&self, group: &str) -> bool {
        match &self.name {
            Value::Unknown(name) => group != "all" && name.patterns().iter().any(|glob| fnmatch(glob, group)),
            name => name.as_str() == Some(group),
        }
    }
}

#[derive(Clone, Default)]
pub struct Memberships {
    /// Those of any host, each once.
    all: Vec<DoubtfulGroup>,
    by_host: FxHashMap<HostId, Vec<DoubtfulGroup>>,
    /// The groups with variables that a host may be in.
    groups: FxHashMap<HostId, Vec<(GroupId, Arc<Cause>)>>,
    /// The groups whose members are known, and their order is not.
    unordered: indexmap::IndexMap<EcoString, Arc<Cause>>,
    /// The stand-ins for hosts whose names are unknown, each with what is known of that name.
    unnamed: indexmap::IndexMap<HostId, Arc<Unknown>>,
}

impl Memberships {
    /// `groups` are those that fit, with their ancestors.
    pub fn add(&mut self, host: HostId, joined: DoubtfulGroup, groups: &[GroupId], inventory: &Inventory) {
        let new = groups.iter().filter(|group| !inventory.host(host).groups.contains(group));
        let names = new.clone().map(|group| &inventory.group(*group).name);
        let ancestors = names.filter(|name| *name != "all" && !joined.fits(name));
        let ancestors: Vec<_> = ancestors.map(|name| DoubtfulGroup::named(name.clone(), &joined.cause)).collect();
        let listed = self.groups.entry(host).or_default();
        for group in new {
            if !listed.iter().any(|(known, _)| known == group) {
                listed.push((*group, joined.cause.clone()));
            }
        }
        for group in [joined].into_iter().chain(ancestors) {
            let own = self.by_host.entry(host).or_default();
            match own.iter_mut().find(|known| known.name.identical(&group.name)) {
                // Two unknown names that look alike may differ.
                Some(known) => known.is_many = group.name.as_unknown().is_some(),
                None => own.push(group.clone()),
            }
            if !self.all.iter().any(|known| known.name.identical(&group.name)) {
                self.all.push(group);
            }
        }
    }

    /// Makes unknown the order of a group's members, and of those of its ancestors.
    pub fn doubt_order(&mut self, group: GroupId, cause: &Arc<Cause>, inventory: &Inventory) {
        let group = inventory.group(group);
        if self.unordered.insert(group.name.clone(), cause.clone()).is_none() {
            let parents = group.parents.iter().filter(|parent| **parent != GroupId::ALL);
            parents.for_each(|parent| self.doubt_order(*parent, cause, inventory));
        }
    }

    pub fn doubt_about_order(&self, name: &str) -> Option<&Arc<Cause>> {
        self.unordered.get(name)
    }

    pub fn add_unnamed(&mut self, stand_in: HostId, name: Arc<Unknown>) {
        // One task may add hosts under several names.
        let is_other = self.name_of(stand_in).is_some_and(|known| known.patterns() != name.patterns());
        self.unnamed.insert(stand_in, if is_other { Unknown::new(name.cause.clone()) } else { name });
    }

    /// What is known of the name of a stand-in.
    pub fn name_of(&self, host: HostId) -> Option<&Arc<Unknown>> {
        self.unnamed.get(&host)
    }

    /// The stand-ins that may be a host of this name, each with the reason.
    pub fn stand_ins_fitting(&self, name: &str) -> impl Iterator<Item = (HostId, &Arc<Cause>)> {
        let fitting = self.unnamed.iter().filter(|(_, own)| own.patterns().iter().any(|glob| fnmatch(glob, name)));
        fitting.map(|(host, own)| (*host, &own.cause))
    }

    /// Why there may be a host of this name that the inventory lacks.
    pub fn may_have_added(&self, name: &str) -> Option<&Arc<Cause>> {
        self.stand_ins_fitting(name).next().map(|(_, cause)| cause)
    }

    pub fn exists(&self, host: HostId) -> Truth {
        Truth::unless(self.of(host).iter().find(|group| group.is_existence()).map(|group| &group.cause))
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn any_cause(&self) -> Option<&Arc<Cause>> {
        self.all.first().map(|group| &group.cause)
    }

    /// Why the members of a group, their order, or whether it exists, are unknown.
    pub fn doubt_about(&self, name: &str) -> Option<&Arc<Cause>> {
        self.all.iter().find(|group| name == "ungrouped" || group.fits(name)).map(|group| &group.cause)
    }

    pub fn of(&self, host: HostId) -> &[DoubtfulGroup] {
        self.by_host.get(&host).map_or(&[], Vec::as_slice)
    }

    /// Whether the same groups are in doubt for both hosts.
    pub(super) fn is_same(&self, one: HostId, other: HostId) -> bool {
        let is_same = |(a, b): (&DoubtfulGroup, &DoubtfulGroup)| {
            (a.is_many, &a.cause) == (b.is_many, &b.cause) && a.name.identical(&b.name)
        };
        self.is_empty()
            || (self.of(one).len() == self.of(other).len()
                && self.of(one).iter().zip(self.of(other)).all(is_same)
                && self.groups_of(one) == self.groups_of(other))
    }

    pub fn groups_of(&self, host: HostId) -> &[(GroupId, Arc<Cause>)] {
        self.groups.get(&host).map_or(&[], Vec::as_slice)
    }

    /// Why the hosts that patterns select, or their order, are unknown.
    pub fn doubt_about_patterns(&self, patterns: &[String]) -> Option<&Arc<Cause>> {
        terms(patterns).find_map(|name| match is_wildcard(name) {
            true => self.any_cause().or(self.unordered.values().next()),
            false => self.doubt_about(name).or_else(|| self.doubt_about_order(name)),
        })
    }

    /// The hosts that host patterns may or may not select, in inventory order.
    pub fn undecided_by(&self, patterns: &[String], inventory: &Inventory) -> Vec<(HostId, Arc<Cause>)> {
        let terms: Vec<_> = terms(patterns).collect();
        let depends = |host: HostId, group: &DoubtfulGroup, name: &str| match name {
            "all" | "*" => group.is_existence(),
            _ if is_wildcard(name) || name == "ungrouped" => true,
            _ if group.is_existence() => match self.name_of(host) {
                Some(unknown) if inventory.group_named(name).is_none() && inventory.host_named(name).is_none() => {
                    unknown.patterns().iter().any(|glob| fnmatch(glob, name))
                }
                _ => name == inventory.host(host).name,
            },
            _ => group.fits(name),
        };
        let mut undecided: Vec<_> = (self.by_host.iter())
            .filter_map(|(host, groups)| {
                let group = groups.iter().find(|group| terms.iter().any(|name| depends(*host, group, name)))?;
                Some((*host, group.cause.clone()))
            })
            .collect();
        undecided.sort_by_key(|(host, _)| *host);
        undecided
    }

    /// `group_names`
    pub(super) fn group_names(&self, host: HostId, inventory: &Inventory) -> Value {
        let groups = inventory.host(host).groups.iter().filter(|group| **group != GroupId::ALL);
        let mut certain: Vec<&EcoString> = groups.map(|group| &inventory.group(*group).name).collect();
        certain.sort_unstable();
        let is_open = |group: &&DoubtfulGroup| {
            !group.is_existence() && !certain.iter().any(|name| group.name.as_str() == Some(name))
        };
        let doubtful: Vec<_> = self.of(host).iter().filter(is_open).collect();
        let Some(first) = doubtful.first() else { return certain.into_iter().cloned().map(Value::from).collect() };
        if doubtful.len() > MOST_ENUMERATED || doubtful.iter().any(|group| group.is_many) {
            let kept = certain.iter().map(|name| match name.as_str() {
                "ungrouped" => Slot::Optional((*name).clone().into()),
                _ => Slot::Item((*name).clone().into()),
            });
            let joined =
                doubtful.iter().map(|group| if group.is_many { Slot::Gap } else { Slot::Optional(group.name.clone()) });
            return Value::shaped(&first.cause, Shape::sequence(Types::LIST, Slots::new(kept.chain(joined), false)));
        }
        let way = |chosen: usize| {
            let stays = certain.iter().filter(|name| chosen == 0 || **name != "ungrouped");
            let joined = doubtful.iter().enumerate().filter(|(at, _)| chosen >> at & 1 == 1);
            let mut names: Vec<Value> = stays.map(|name| (*name).clone().into()).collect();
            names.extend(joined.map(|(_, group)| group.name.clone()));
            names.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
            let is_sorted = names.iter().all(|name| name.as_unknown().is_none());
            let list = List::new(ListKind::List, names);
            Value::from(if is_sorted { list } else { list.unordered() })
        };
        Value::one_of(&first.cause, (0..1 << doubtful.len()).map(way))
    }
}

/// The names in host patterns, without their signs and subscripts.
fn terms(patterns: &[String]) -> impl Iterator<Item = &str> {
    let terms = patterns.iter().flat_map(|text| split_patterns(text));
    let names = terms.clone().map(|term| term.trim_start_matches(['!', '&']));
    let only_narrows = terms.clone().all(|term| term.starts_with(['!', '&']));
    names.map(|name| name.split('[').next().unwrap_or(name)).chain(only_narrows.then_some("all"))
}

fn is_wildcard(name: &str) -> bool {
    name.is_empty() || name.contains(['*', '?', '~'])
}
