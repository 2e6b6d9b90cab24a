//! Putting hosts into regions of their path conditions, and joining the states where those end.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hosts::Survival;
use super::{Flow, Member, Simulation};
use crate::value::{Cause, HostId, Truth};
use crate::vars::{PathCondition, Region, RegionKind, Transition};

impl Simulation<'_, '_> {
    /// Runs `body` on the members. For those with a doubt, its tasks are `maybe` and what it sets is a candidate.
    pub(super) fn guarded(&mut self, members: &[Member], body: impl FnOnce(&mut Self, &[HostId]) -> Flow) -> Flow {
        let (hosts, regions): (Vec<_>, _) = (members.iter().map(|(host, _)| *host).collect(), self.open(members));
        if !hosts.is_empty() {
            body(self, &hosts)?;
        }
        self.close(&regions, &hosts);
        Ok(())
    }

    /// Puts the members with a doubt into a region, until that is closed or the batch ends.
    pub(super) fn open(&mut self, members: &[Member]) -> Vec<Arc<Region>> {
        let mut regions: FxHashMap<&Cause, Arc<Region>> = FxHashMap::default();
        for alike in members.chunk_by(|one, next| one.1 == next.1) {
            let Some(cause) = &alike[0].1 else { continue };
            let region = regions.entry(cause).or_insert_with(|| Region::open(cause.clone(), RegionKind::Conditional));
            let mut entering = Transition::new(|path: &PathCondition| path.with(region.clone()));
            alike.iter().for_each(|(host, _)| entering.apply(&mut self.hosts[*host].path));
        }
        regions.into_values().collect()
    }

    pub(super) fn close(&mut self, regions: &[Arc<Region>], hosts: &[HostId]) {
        if !regions.is_empty() {
            self.store.close(regions);
            let mut leaving = Transition::new(PathCondition::still_open);
            hosts.iter().for_each(|host| leaving.apply(&mut self.hosts[*host].path));
        }
    }

    /// From here to the end of the run, these hosts only maybe take part.
    pub(super) fn doubt_the_rest(&mut self, hosts: &[HostId], cause: &Arc<Cause>) {
        self.open(&Vec::from_iter(hosts.iter().map(|host| (*host, Some(cause.clone())))));
        for &host in hosts {
            self.batch.failure_doubt.get_or_insert_with(|| cause.clone());
            self.hosts[host].survival = Survival::Unknown(cause.clone());
            self.play.roster.set_removed(host, Truth::Maybe(cause.clone()));
        }
    }

    /// Why it is not certain that a member gets here, even if it has not failed.
    pub(super) fn doubt_of<'m>(&'m self, (host, doubt): &'m Member) -> Option<&'m Arc<Cause>> {
        doubt.as_ref().or(self.hosts[*host].path.visible_cause())
    }
}
