//! Where each host stands.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use ecow::EcoString;

use crate::value::{Cause, HostId};
use crate::vars::Guards;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Active,
    Failed,
    Unreachable,
    /// Until the next play.
    Ended,
    /// Until the end of the role.
    LeavingRole,
}

#[derive(Clone, Default)]
pub(super) struct HostRun {
    pub status: Status,
    /// It failed along with another host. A `rescue` lets it finish the play, but it counts as failed in the next.
    pub is_written_off: bool,
    /// Why it may have failed at a check, and so have left the play that the other hosts see.
    pub may_have_left: Option<Arc<Cause>>,
    /// It has failed, and the last thing that it did was to get through an `always` section.
    pub rests_in_always: bool,
    /// It has been failed twice over, so it misses the next `rescue` or `always` section.
    pub misses_section: bool,
    /// How many handlers its flush has got past. After a handler fails, the next flush starts there.
    pub handlers_passed: usize,
    /// After its failure: where in the batch's list of missed nodes `clear_host_errors` would let it go on.
    pub resumes_at: Option<usize>,
    /// The stretches that it is inside of and only maybe goes through.
    pub guards: Guards,
    /// Names and topics that are not resolved to handlers yet, each with the stretches that it was notified in.
    pub notifications: Vec<(EcoString, Guards)>,
}

#[derive(Clone, Default)]
pub(super) struct Hosts(Vec<HostRun>);

impl Hosts {
    pub fn grow_to(&mut self, count: usize) {
        self.0.resize_with(count, HostRun::default);
    }

    pub fn is_active(&self, host: HostId) -> bool {
        self[host].status == Status::Active
    }

    pub fn has_failed(&self, host: HostId) -> bool {
        matches!(self[host].status, Status::Failed | Status::Unreachable)
    }

    pub fn all_failed(&self) -> Vec<HostId> {
        (0..self.0.len() as u32).map(HostId).filter(|host| self.has_failed(*host)).collect()
    }

    pub fn with_status(&self, hosts: &[HostId], status: Status) -> Vec<HostId> {
        hosts.iter().copied().filter(|host| self[*host].status == status).collect()
    }

    pub fn start_play(&mut self) {
        for run in self.0.iter_mut().filter(|run| run.is_written_off && run.status == Status::Active) {
            run.status = Status::Failed;
        }
    }

    /// Only a failure lasts beyond a batch.
    pub fn end_batch(&mut self, hosts: &[HostId]) {
        for &host in hosts {
            let (is_written_off, may_have_left) = (self[host].is_written_off, self[host].may_have_left.take());
            let status = if self.has_failed(host) { self[host].status } else { Status::Active };
            let resumes_at = (status == Status::Unreachable).then_some(0);
            self[host] = HostRun { status, is_written_off, may_have_left, resumes_at, ..HostRun::default() };
        }
    }
}

impl Index<HostId> for Hosts {
    type Output = HostRun;

    fn index(&self, host: HostId) -> &HostRun {
        &self.0[host.index()]
    }
}

impl IndexMut<HostId> for Hosts {
    fn index_mut(&mut self, host: HostId) -> &mut HostRun {
        &mut self.0[host.index()]
    }
}
