//! Groups that hosts may have joined, through a `group_by` or `add_host` that depends on an unknown.

use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::FxHashMap;

use crate::inventory::{GroupId, Inventory, split_patterns};
use crate::python::fnmatch;
use crate::value::{Cause, HostId};

#[derive(Clone, Debug)]
pub struct DoubtfulMember {
    /// `None` for a host whose name is unknown.
    pub host: Option<HostId>,
    /// Globs for the names of the groups that it may be in.
    pub patterns: Vec<EcoString>,
    pub cause: Arc<Cause>,
}

#[derive(Clone, Default)]
pub struct Memberships {
    /// Each glob of any host.
    patterns: indexmap::IndexMap<EcoString, Arc<Cause>>,
    by_host: FxHashMap<HostId, Vec<(EcoString, Arc<Cause>)>>,
    /// The groups with variables that a host may be in.
    groups: FxHashMap<HostId, Vec<(GroupId, Arc<Cause>)>>,
    /// Why there may be hosts that cannot be named.
    pub unnamed_hosts: Option<Arc<Cause>>,
}

impl Memberships {
    /// `groups` are those that the member's patterns match, with their ancestors.
    pub fn add(&mut self, member: DoubtfulMember, groups: &[GroupId], inventory: &Inventory) {
        let names = groups.iter().map(|group| &inventory.group(*group).name).filter(|name| *name != "all");
        let mut patterns = member.patterns.clone();
        patterns.extend(names.filter(|name| !member.patterns.iter().any(|glob| fnmatch(glob, name))).cloned());
        self.patterns.extend(patterns.iter().map(|glob| (glob.clone(), member.cause.clone())));
        let Some(host) = member.host else {
            self.patterns.insert("all".into(), member.cause.clone());
            self.unnamed_hosts = Some(member.cause);
            return;
        };
        self.by_host.entry(host).or_default().extend(patterns.into_iter().map(|glob| (glob, member.cause.clone())));
        let new = groups.iter().filter(|group| !inventory.host(host).groups.contains(group));
        self.groups.entry(host).or_default().extend(new.map(|group| (*group, member.cause.clone())));
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn any_cause(&self) -> Option<&Arc<Cause>> {
        self.patterns.values().next()
    }

    /// Why the members of a group, or whether it exists, are unknown.
    pub fn doubt_about(&self, group: &str) -> Option<&Arc<Cause>> {
        // A name that is only partly known is never that of a group which every inventory has.
        let matches =
            |glob: &str| if group == "all" { glob == "all" } else { fnmatch(glob, group) || group == "ungrouped" };
        self.patterns.iter().find(|(glob, _)| matches(glob)).map(|(_, cause)| cause)
    }

    pub fn patterns_of(&self, host: HostId) -> &[(EcoString, Arc<Cause>)] {
        self.by_host.get(&host).map_or(&[], Vec::as_slice)
    }

    pub fn groups_of(&self, host: HostId) -> &[(GroupId, Arc<Cause>)] {
        self.groups.get(&host).map_or(&[], Vec::as_slice)
    }

    /// The hosts that host patterns may or may not select, in inventory order.
    pub fn undecided_by(&self, patterns: &[String], inventory: &Inventory) -> Vec<(HostId, Arc<Cause>)> {
        let terms: Vec<_> = patterns
            .iter()
            .flat_map(|text| split_patterns(text))
            .map(|term| term.trim_start_matches(['!', '&']))
            .collect();
        let depends = |host: HostId, glob: &str, term: &str| {
            let name = term.split('[').next().unwrap_or(term);
            match glob {
                // The host itself may not exist.
                "all" => ["all", "*", &inventory.host(host).name].contains(&name) || name.contains(['*', '?', '~']),
                _ if name == "all" || name == "*" => false,
                _ => name.contains(['*', '?', '~']) || name == "ungrouped" || fnmatch(glob, name),
            }
        };
        let mut undecided: Vec<_> = (self.by_host.iter())
            .filter_map(|(host, globs)| {
                let (_, cause) = globs.iter().find(|(glob, _)| terms.iter().any(|term| depends(*host, glob, term)))?;
                Some((*host, cause.clone()))
            })
            .collect();
        undecided.sort_by_key(|(host, _)| *host);
        undecided
    }
}
