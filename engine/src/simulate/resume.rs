//! `clear_host_errors`, and the hosts that it lets go on from where they stopped.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::hosts::Status;
use super::{Flow, Simulation};
use crate::playbook::{Block, TaskNode};
use crate::value::{Cause, CauseKind, HostId, Truth};
use crate::vars::Race;

impl Simulation<'_, '_> {
    /// Whether what the host misses has to be kept for it.
    pub(super) fn may_resume(&self, host: HostId) -> bool {
        let run = &self.hosts[host];
        run.resumes_at.is_some() && (self.hosts.has_failed(host) || run.status == Status::Waiting)
    }

    /// A host goes on from where it stopped if it can, and else takes part again from the next play on.
    pub(super) fn clear_errors(&mut self, host: HostId, doubt: Option<Arc<Cause>>) -> Flow {
        let (dialect, has_failed) = (self.input.loader.dialect, self.hosts.has_failed(host));
        if has_failed && self.hosts[host].has_nested_failure && dialect.nested_failures_are_not_cleared() {
            return Ok(());
        }
        let doubt = doubt.or(self.hosts[host].resume_doubt.take());
        if let Some(cause) = doubt.as_ref().filter(|_| has_failed || self.hosts[host].is_written_off) {
            self.doubt_the_rest(&[host], cause);
        }
        let run = &mut self.hosts[host];
        run.is_written_off = false;
        if !has_failed {
            return Ok(());
        }
        // If it is not cleared it goes to the `rescue`. In doubt, that also stands for going nowhere.
        if doubt.is_some() && run.status == Status::Failed && run.resumes_at.is_none() && !self.batch.rescues.is_empty()
        {
            return Ok(());
        }
        let Some(first) = run.resumes_at else {
            run.status = Status::Ended;
            return Ok(());
        };
        run.rests_in_always = false;
        let missed = self.batch.missed[first..].iter().filter(|(_, hosts)| hosts.contains(host.index()));
        let missed: Vec<_> = missed.map(|(node, _)| node.clone()).collect();
        if !missed.is_empty() && dialect.cleared_hosts_wait() {
            run.status = Status::Waiting;
            return Ok(());
        }
        (run.status, run.resumes_at) = (Status::Active, None);
        if !missed.is_empty() {
            self.fall_out_of_step();
        }
        self.nodes(&missed, &[host])
    }

    /// For the rest of the batch, hosts at different tasks share a step, and one that runs once cuts that step short.
    fn fall_out_of_step(&mut self) {
        let cause = Cause::new(CauseKind::Timing, "which tasks the hosts run together after clear_host_errors");
        let mut race = Race::new(cause.clone());
        race.names.add(None);
        (race.gathers, race.spares_own_hostvars) = (true, true);
        if self.store.race().is_none() {
            self.store.set_race(Some(Arc::new(race)));
        }
        self.batch.schedule.is_together = Truth::Maybe(cause.clone());
        self.open(&Vec::from_iter(self.play.roster.batch().iter().map(|host| (*host, Some(cause.clone())))));
    }

    /// The waiting hosts go through what they have missed, each joining in where it stopped.
    pub(super) fn resume_waiting_hosts(&mut self) -> Flow {
        loop {
            let mut starts = Vec::new();
            for host in self.hosts.with_status(self.play.roster.batch(), Status::Waiting) {
                self.hosts[host].status = Status::Active;
                starts.extend(self.hosts[host].resumes_at.take().map(|first| (host, first)));
            }
            if starts.is_empty() {
                return Ok(());
            }
            for (at, (node, missed_by)) in self.batch.missed.clone().into_iter().enumerate() {
                let here = starts.iter().filter(|(host, first)| *first <= at && missed_by.contains(host.index()));
                self.nodes(&[node], &Vec::from_iter(here.map(|(host, _)| *host)))?;
            }
        }
    }

    /// A failure that spreads reaches the waiting hosts in whichever blocks they have stopped.
    pub(super) fn doubt_waiting_hosts(&mut self) {
        let waiting = self.hosts.with_status(self.play.roster.batch(), Status::Waiting);
        let cause = Cause::new(CauseKind::Unsupported, "a failure that spreads to a host that waits to go on");
        self.doubt_the_rest(&waiting, &cause);
    }

    /// Puts what hosts have missed of a block's own tasks, at `in_tasks`, back under its `rescue` and `always`.
    pub(super) fn keep_missed_in_block(&mut self, block: &Block, in_tasks: Range<usize>, hosts: &[HostId]) {
        if in_tasks.is_empty() || (block.rescue.is_empty() && block.always.is_empty()) {
            return;
        }
        let missed = &mut self.batch.missed;
        let mut by_entries = BTreeMap::<Vec<usize>, FixedBitSet>::new();
        for host in
            hosts.iter().filter(|host| matches!(self.hosts[**host].status, Status::Waiting | Status::Unreachable))
        {
            let entries: Vec<_> = in_tasks.clone().filter(|at| missed[*at].1.contains(host.index())).collect();
            if !entries.is_empty() {
                by_entries.entry(entries).or_default().grow_and_insert(host.index());
            }
        }
        for (entries, hosts) in by_entries {
            missed[in_tasks.start..].iter_mut().for_each(|(_, missed_by)| missed_by.difference_with(&hosts));
            let tasks = entries.iter().map(|at| missed[*at].0.clone()).collect();
            let rest = Block { tasks, rescue: block.rescue.clone(), always: block.always.clone() };
            missed.push((TaskNode::Block(Arc::new(rest)), hosts));
        }
    }
}
