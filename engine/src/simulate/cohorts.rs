//! Hosts for which a task has come to the same. Its effects are applied once for each cohort, so that they share state.

use std::mem::discriminant;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Simulation;
use super::lanes::Results;
use crate::execute::{Effect, Verdict};
use crate::value::{HostId, Truth};

pub(super) struct Cohort {
    /// The position of its first host among the task's.
    pub first: usize,
    pub hosts: SmallVec<[HostId; 2]>,
    /// What a `rescue` gets to know of the failure.
    pub record: Vec<Effect>,
    /// Whether the whole batch gets what each sets for itself.
    pub shares: Truth,
}

impl Simulation<'_, '_> {
    /// The hosts that have effects, in the order in which those have to be applied.
    pub(super) fn cohorts(
        &self,
        hosts: &[HostId],
        results: &Results,
        mut records: FxHashMap<HostId, Vec<Effect>>,
        shares: impl Fn(usize) -> Truth,
    ) -> Vec<Cohort> {
        // By the address of their effects, since the last cohort whose place in the order matters.
        let (mut all, mut movable) = (Vec::<Cohort>::new(), FxHashMap::default());
        for (at, (&host, effects)) in hosts.iter().zip(&results.effects).enumerate() {
            let record = if records.is_empty() { Vec::new() } else { records.remove(&host).unwrap_or_default() };
            if effects.is_empty() && record.is_empty() {
                continue;
            }
            let (shares, verdict) = (shares(at), &results.predictions[at].verdict);
            let commutes = shares.is_false() && effects.iter().all(|effect| effect.change.commutes());
            let fits = |index: &usize| {
                let (cohort, theirs) = (&all[*index], &results.effects[all[*index].first]);
                // Which lists are shared depends on reuse and on threads, so it may count only where order does not.
                ((commutes && theirs.is_same(effects)) || Effect::are_same(theirs, effects))
                    && self.hosts[cohort.hosts[0]].path.is_same(&self.hosts[host].path)
                    && discriminant(&results.predictions[cohort.first].verdict) == discriminant(verdict)
                    && cohort.shares == shares
                    && Effect::are_same(&cohort.record, &record)
                    && !(matches!(verdict, Verdict::Fail(_)) || effects.iter().any(|it| it.change.changes_inventory()))
            };
            let known = all.len().checked_sub(1).filter(fits);
            if let Some(index) = known.or_else(|| movable.get(&effects.as_ptr()).copied().filter(fits)) {
                all[index].hosts.push(host);
                continue;
            }
            if !commutes {
                movable.clear();
            } else if effects.is_shared() {
                movable.insert(effects.as_ptr(), all.len());
            }
            all.push(Cohort { first: at, hosts: smallvec::smallvec![host], record, shares });
        }
        all
    }
}
