//! Which hosts a play runs on, in which order and in which batches.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Member, Simulation};
use crate::playbook::Play;
use crate::source::{Diagnostic, Location, Warnings};
use crate::value::{Cause, CauseKind, Contents, HostId, Value};

pub(super) struct Selection {
    pub patterns: Vec<String>,
    /// In the play's `order`.
    pub hosts: Vec<Member>,
    pub in_inventory_order: Vec<HostId>,
    /// Why the list of hosts, or its order, is unknown.
    pub doubt: Option<Arc<Cause>>,
}

impl Simulation<'_, '_> {
    pub(super) fn select(&mut self, play: &Play) -> Result<Selection, Diagnostic> {
        let (written, location) = self.setting(play, "hosts")?.unwrap_or_else(|| ("all".into(), play.spec.location));
        let unknown = written.find(Contents::UNKNOWN).and_then(Value::as_unknown).map(|unknown| unknown.cause.clone());
        let listed = written.as_list().map_or(std::slice::from_ref(&written), |list| list.members());
        let patterns: Vec<String> = match &unknown {
            Some(_) => vec!["all".to_owned()],
            None => listed
                .iter()
                .map(|pattern| pattern.to_text().map(Into::into))
                .collect::<Result<_, _>>()
                .map_err(|fault| fault.into_diagnostic().at(location))?,
        };
        if self.store.inventory.name_implicit_localhost(&patterns) {
            self.store.catch_up(self.input)?;
        }
        let (inventory, memberships, warnings) = (&self.store.inventory, &self.store.memberships, Warnings::default());
        let mut hosts = inventory.select(&patterns, &warnings).map_err(|problem| problem.or_at(location))?;
        let mut doubts: FxHashMap<HostId, Arc<Cause>> = FxHashMap::default();
        if !memberships.is_empty() {
            let certain: FxHashSet<_> = hosts.iter().copied().collect();
            let only_adds = patterns.iter().all(|pattern| !pattern.contains(['!', '&', '[']));
            for (host, cause) in memberships.undecided_by(&patterns, inventory) {
                let may_not_exist = memberships.patterns_of(host).iter().any(|(glob, _)| glob == "all");
                if !certain.contains(&host) {
                    hosts.push(host);
                } else if only_adds && !may_not_exist {
                    continue;
                }
                doubts.insert(host, cause);
            }
        } else {
            warnings.sorted().into_iter().for_each(|warning| self.input.loader.warnings.add(warning.or_at(location)));
        }
        if let Some(limit) = &self.limit {
            let allowed: FxHashSet<_> = inventory.select(limit, &Warnings::default())?.into_iter().collect();
            hosts.retain(|host| allowed.contains(host));
        }
        let in_inventory_order = hosts.clone();
        let shuffled = self.order(play, &mut hosts)?;
        let doubt_of = |host| unknown.as_ref().or(doubts.get(&host)).cloned();
        let hosts: Vec<Member> = hosts.into_iter().map(|host| (host, doubt_of(host))).collect();
        let doubt =
            hosts.iter().find_map(|(_, doubt)| doubt.clone()).or(memberships.unnamed_hosts.clone()).or(shuffled);
        Ok(Selection { patterns, hosts, in_inventory_order, doubt })
    }

    /// Of the hosts that `add_host` has put in `ansible_play_hosts`, only those stay that the play's patterns name.
    pub(super) fn drop_added_hosts(&mut self) -> Result<(), Diagnostic> {
        let named: FxHashSet<_> =
            self.store.inventory.select(&self.batch.patterns, &Warnings::default())?.into_iter().collect();
        self.play.list_hosts(self.play.hosts.iter().copied().filter(|host| named.contains(host)).collect());
        Ok(())
    }

    /// Gives the cause if the order is random.
    fn order(&self, play: &Play, hosts: &mut [HostId]) -> Result<Option<Arc<Cause>>, Diagnostic> {
        let Some((order, location)) = self.setting(play, "order")? else { return Ok(None) };
        match order.as_str() {
            Some("inventory") => {}
            Some("reverse_inventory") => hosts.reverse(),
            Some(order @ ("sorted" | "reverse_sorted")) => {
                hosts.sort_by_key(|host| &self.store.inventory.host(*host).name);
                if order == "reverse_sorted" {
                    hosts.reverse();
                }
            }
            Some("shuffle") => {
                return Ok((hosts.len() > 1)
                    .then(|| Cause::at(CauseKind::Random, "the shuffled order of the hosts", Some(location))));
            }
            _ => return Err(Diagnostic::error(format!("{order} is not an order of hosts")).at(location)),
        }
        Ok(None)
    }

    /// The size of each batch.
    pub(super) fn batch_sizes(&self, play: &Play, hosts: usize) -> Result<Vec<usize>, Diagnostic> {
        let Some((serial, location)) =
            self.setting(play, "serial")?.filter(|(serial, _)| serial.truthy().unwrap_or(false))
        else {
            return Ok(Vec::from_iter((hosts > 0).then_some(hosts)));
        };
        let listed = serial.as_list().map_or(std::slice::from_ref(&serial), |list| list.members());
        let (mut sizes, mut left) = (Vec::new(), hosts);
        while left > 0 {
            let size = batch_size(&listed[sizes.len().min(listed.len() - 1)], hosts, location)?;
            sizes.push(usize::try_from(size).ok().filter(|size| *size > 0).map_or(left, |size| size.min(left)));
            left -= sizes[sizes.len() - 1];
        }
        Ok(sizes)
    }
}

fn batch_size(serial: &Value, hosts: usize, location: Location) -> Result<i64, Diagnostic> {
    let text = serial.to_text().unwrap_or_default();
    let size = match text.strip_suffix('%') {
        Some(share) => {
            share.trim().parse::<i64>().ok().map(|share| ((share as f64 / 100.0 * hosts as f64) as i64).max(1))
        }
        None => serial.as_float().map(|size| size as i64).or_else(|| text.trim().parse().ok()),
    };
    size.ok_or_else(|| {
        Diagnostic::error(format!("serial must be a number or a percentage, but this is {serial}")).at(location)
    })
}
