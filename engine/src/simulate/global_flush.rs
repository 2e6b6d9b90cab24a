//! A flush in the releases where it is one step that runs the handlers of every host.

use std::sync::Arc;

use super::hosts::Status;
use super::{Flow, Member, Simulation};
use crate::value::{Cause, HostId, Truth};
use crate::vars::Region;

/// Failed hosts that are active for one handler.
#[derive(Default)]
pub(super) struct Forced {
    hosts: Vec<HostId>,
    regions: Vec<Arc<Region>>,
}

impl Simulation<'_, '_> {
    /// The step runs once, on the first of `hosts`. So a failure of that host is fatal, and that of another is not.
    pub(super) fn flush_as_one_step(&mut self, hosts: &[HostId]) -> Flow {
        let may_be_first = self.turns(hosts, || Truth::True).0;
        self.flush_with_stopped(hosts)?;
        let has_failed = |(host, _): &Member| self.hosts[*host].status == Status::Failed;
        let is_handled = self.batch.has_cleanup || !self.batch.rescues.is_empty();
        if is_handled || !may_be_first.iter().any(has_failed) {
            return Ok(());
        }
        let doubt = may_be_first.iter().find_map(|member| self.doubt_of(member));
        let is_fatal = Truth::unless(doubt.filter(|_| !may_be_first.iter().all(has_failed)));
        if let Some(handler) = self.play.roles.handlers.iter().flatten().next().cloned() {
            self.spread_failure(&handler, Truth::False, is_fatal);
        }
        Ok(())
    }

    /// Runs the handlers of `hosts`, and of the hosts of the batch that run no other tasks any more.
    pub(super) fn flush_with_stopped(&mut self, hosts: &[HostId]) -> Flow {
        let is_broken_off = self.batch.ends_playbook.clone().or(self.batch.has_failed_for_all.clone());
        let Some(doubt) = (!is_broken_off).if_possible() else { return self.run_handlers(hosts) };
        let (mut stopped, mut failed) = (Vec::new(), Vec::new());
        let (batch, takes_stopped) = (self.play.roster.batch(), self.input.loader.dialect.stopped_hosts_run_handlers());
        for &host in batch.iter().filter(|_| takes_stopped) {
            match self.hosts[host].status {
                Status::Failed if !self.hosts[host].rests_in_always => failed.push(host),
                status @ (Status::Ended | Status::Unreachable | Status::Failed) => stopped.push((host, status)),
                _ => {}
            }
        }
        stopped.iter().for_each(|(host, _)| self.hosts[*host].status = Status::Active);
        let others: Vec<_> = stopped.iter().map(|(host, _)| *host).chain(failed).collect();
        let regions = self.open(&Vec::from_iter(others.iter().map(|host| (*host, doubt.clone()))));
        let flow = self.whether_ended_or_not(|this| this.run_handlers(&[hosts, &others].concat()));
        self.close(&regions, &others);
        for (host, status) in stopped {
            if self.hosts.is_active(host) {
                self.hosts[host].status = status;
            }
        }
        flow
    }

    /// A host that `meta` may have ended runs its handlers either way, so they cannot count on what it has set since.
    fn whether_ended_or_not(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let (ends, mut inside) = (self.batch.end_regions.clone(), Vec::new());
        for &host in self.play.roster.batch() {
            for end in ends.iter().filter(|end| self.hosts[host].path.iter().any(|own| Arc::ptr_eq(own, end))) {
                inside.push((host, end));
            }
        }
        inside.iter().for_each(|(host, end)| self.hosts[*host].path = self.hosts[*host].path.without(Some(end)));
        self.store.close(inside.iter().map(|(_, end)| *end));
        let members = Vec::from_iter(inside.iter().map(|(host, end)| (*host, Some(end.cause.clone()))));
        let regions = self.open(&members);
        let flow = body(self);
        self.close(&regions, &Vec::from_iter(members.iter().map(|(host, _)| *host)));
        self.store.confirm(inside.iter().map(|(_, end)| *end));
        inside.iter().for_each(|(host, end)| self.hosts[*host].path = self.hosts[*host].path.with(Arc::clone(end)));
        flow
    }

    /// Under `force_handlers`, each handler runs on the hosts that have failed, even in the handler before it.
    pub(super) fn force_failed_hosts(&mut self, hosts: &[HostId]) -> Forced {
        // One that waits for a `rescue` does not count as failed.
        let goes_on = self.batch.forces_handlers.clone().or((!self.batch.rescues.is_empty()).into());
        let is_forced = goes_on.and(self.input.loader.dialect.flush_is_one_step().into());
        let Some(doubt) = is_forced.if_possible() else { return Forced::default() };
        self.force(self.hosts.with_status(hosts, Status::Failed), doubt)
    }

    fn force(&mut self, hosts: Vec<HostId>, doubt: Option<Arc<Cause>>) -> Forced {
        hosts.iter().for_each(|host| self.hosts[*host].status = Status::Active);
        let regions = self.open(&Vec::from_iter(hosts.iter().map(|host| (*host, doubt.clone()))));
        Forced { hosts, regions }
    }

    /// After an explicit flush of the others.
    pub(super) fn flush_failed_hosts(&mut self) -> Flow {
        let joins = self.input.loader.dialect.failed_hosts_join_flush() && self.batch.rescues.is_empty();
        let Some(doubt) = self.batch.forces_handlers.clone().and(joins.into()).if_possible() else { return Ok(()) };
        let forced = self.force(self.hosts.with_status(self.play.roster.batch(), Status::Failed), doubt);
        let flow = self.run_handlers(&forced.hosts);
        self.release_forced_hosts(forced);
        flow
    }

    pub(super) fn release_forced_hosts(&mut self, Forced { hosts, regions }: Forced) {
        self.close(&regions, &hosts);
        for host in self.hosts.with_status(&hosts, Status::Active) {
            self.hosts[host].status = Status::Failed;
        }
    }
}
