//! Short names for sets of hosts.

use fixedbitset::FixedBitSet;
use playsim_engine::inventory::{GroupId, Inventory};
use playsim_engine::value::HostId;
use rustc_hash::FxHashMap;

use super::diagnostic::inert;
use super::style::counted;

/// This many hosts are listed in place of a group.
const FEW: usize = 3;

pub type HostSet = FixedBitSet;

pub fn set_of(hosts: impl IntoIterator<Item = HostId>) -> HostSet {
    let mut set = HostSet::new();
    hosts.into_iter().for_each(|host| set.grow_and_insert(host.index()));
    set
}

pub fn members(set: &HostSet) -> impl Iterator<Item = HostId> {
    set.ones().map(|at| HostId(at as u32))
}

/// The first `most` hosts by name, and how many more there are.
pub fn listed(inventory: &Inventory, set: &HostSet, most: usize) -> String {
    let names: Vec<_> = members(set).take(most).map(|host| inert(&inventory.host(host).name)).collect();
    match set.count_ones(..) - names.len() {
        0 => names.join(", "),
        more => format!("{} and {} more", names.join(", "), indicatif::HumanCount(more as u64)),
    }
}

/// Names subsets of one set, such as a play's hosts.
pub struct HostNames<'a> {
    inventory: &'a Inventory,
    whole: HostSet,
    /// Each group's members within the whole.
    groups: FxHashMap<GroupId, HostSet>,
    known: FxHashMap<HostSet, String>,
}

impl<'a> HostNames<'a> {
    pub fn new(inventory: &'a Inventory, whole: HostSet) -> Self {
        Self { inventory, whole, groups: FxHashMap::default(), known: FxHashMap::default() }
    }

    /// By their groups where a few fit, such as `web, db (40 hosts)`.
    pub fn of(&mut self, set: &HostSet) -> String {
        let count = set.count_ones(..);
        if count <= FEW {
            return listed(self.inventory, set, FEW);
        }
        if let Some(known) = self.known.get(set) {
            return known.clone();
        }
        let mut others = self.whole.clone();
        others.difference_with(set);
        let name = self
            .by_groups(set)
            .or_else(|| Some(format!("all but {}", self.by_groups(&others).filter(|names| !names.is_empty())?)));
        let name = match name {
            Some(name) => format!("{name} ({})", counted(count, "host")),
            None if others.is_clear() => format!("all {}", counted(count, "host")),
            None => listed(self.inventory, set, FEW),
        };
        self.known.insert(set.clone(), name.clone());
        name
    }

    /// The set as a union of a few groups and hosts.
    fn by_groups(&mut self, set: &HostSet) -> Option<String> {
        let (inventory, mut left, mut names) = (self.inventory, set.clone(), Vec::new());
        while let Some(host) = left.minimum().map(|at| inventory.host(HostId(at as u32))) {
            if names.len() == FEW {
                return None;
            }
            for &group in &host.groups {
                let within = || {
                    set_of(
                        inventory.members(group).iter().copied().filter(|member| self.whole.contains(member.index())),
                    )
                };
                self.groups.entry(group).or_insert_with(within);
            }
            // Of two groups with the same hosts here, the one with fewer hosts elsewhere says more.
            let size = |group: &&GroupId| {
                (self.groups[group].count_ones(..), std::cmp::Reverse(inventory.members(**group).len()))
            };
            let fits = |group: &&GroupId| self.groups[group].is_subset(set) && self.groups[group].count_ones(..) > 1;
            let is_telling = |group: &&GroupId| {
                **group != GroupId::UNGROUPED
                    && (**group != GroupId::ALL || inventory.members(**group).len() == set.count_ones(..))
            };
            match host.groups.iter().rev().filter(fits).filter(is_telling).max_by_key(size) {
                Some(group) => {
                    left.difference_with(&self.groups[group]);
                    names.push(inert(&inventory.group(*group).name));
                }
                None => {
                    left.remove(left.minimum()?);
                    names.push(inert(&host.name));
                }
            }
        }
        Some(names.join(", "))
    }
}
