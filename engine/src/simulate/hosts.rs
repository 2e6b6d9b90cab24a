//! Where each host stands.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use ecow::EcoString;

use crate::value::{Cause, HostId, Truth};
use crate::vars::PathCondition;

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
    /// Its failure is cleared, and it goes on when the others have finished the play.
    Waiting,
}

/// Whether a host that is not certain to have failed is still in the run.
#[derive(Clone, Default)]
pub(super) enum Survival {
    #[default]
    Certain,
    /// It may have failed at a check of its own. It is taken to go on, but `ansible_play_hosts` is unknown.
    Assumed(Arc<Cause>),
    /// A failure that is certain may have ended it, so its tasks are `maybe`.
    Unknown(Arc<Cause>),
}

#[derive(Clone, Default)]
pub(super) struct HostRun {
    pub status: Status,
    /// It failed along with another host. A `rescue` lets it finish the play, but it counts as failed in the next.
    pub is_written_off: bool,
    /// Another host's failure in this batch has spread to it.
    pub has_failed_with_another: bool,
    pub survival: Survival,
    /// Why it may not be in the batch at all.
    pub absence: Option<Arc<Cause>>,
    /// It has failed, and the last thing that it did was to get through an `always` section.
    pub rests_in_always: bool,
    /// It has been failed twice over, so it misses the next `rescue` or `always` section.
    pub misses_section: bool,
    /// How many handlers its flush has got past. After a handler fails, the next flush starts there.
    pub handlers_passed: usize,
    /// Whether a handler has failed it in this play, where that leaves its later flushes unknown.
    pub has_broken_flush: bool,
    /// After its failure: where in the batch's list of missed nodes `clear_host_errors` would let it go on.
    pub resumes_at: Option<usize>,
    /// Why it may not go on from there: whether it has been through an `always` section is unknown.
    pub resume_doubt: Option<Arc<Cause>>,
    /// It has failed in an inner block or an included file.
    pub has_nested_failure: bool,
    /// The regions that it is in.
    pub path: PathCondition,
    /// Names and topics that are not resolved to handlers yet, each with the path condition of its notification.
    pub notifications: Vec<(EcoString, PathCondition)>,
    pub unknown_notifications: Vec<crate::value::Value>,
}

impl HostRun {
    /// Whether a flush resolves the same notifications for both.
    pub fn waits_like(&self, other: &Self) -> bool {
        let (mut named, mut unknown) = (
            self.notifications.iter().zip(&other.notifications),
            self.unknown_notifications.iter().zip(&other.unknown_notifications),
        );
        self.path.is_same(&other.path)
            && self.notifications.len() == other.notifications.len()
            && self.unknown_notifications.len() == other.unknown_notifications.len()
            && named.all(|(one, other)| one.0 == other.0 && one.1.is_same(&other.1))
            && unknown.all(|(one, other)| one.identical(other))
    }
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

    pub fn has_any_failed(&self) -> Truth {
        let doubt =
            self.0.iter().find_map(|run| if let Survival::Unknown(cause) = &run.survival { Some(cause) } else { None });
        Truth::from(!self.all_failed().is_empty()).or(!Truth::unless(doubt))
    }

    pub fn with_status(&self, hosts: &[HostId], status: Status) -> Vec<HostId> {
        let mut found = hosts.to_vec();
        found.retain(|host| self[*host].status == status);
        found
    }

    pub fn start_play(&mut self) {
        for run in self.0.iter_mut().filter(|run| run.is_written_off && run.status == Status::Active) {
            run.status = Status::Failed;
        }
    }

    pub fn maybe_start_play(&mut self, cause: &Arc<Cause>) {
        for run in self.0.iter_mut().filter(|run| run.is_written_off && run.status == Status::Active) {
            (run.is_written_off, run.survival) = (false, Survival::Unknown(cause.clone()));
        }
    }

    /// Only a failure lasts beyond a batch.
    pub fn end_batch(&mut self, hosts: &[HostId]) {
        for &host in hosts {
            let (is_written_off, survival) = (self[host].is_written_off, std::mem::take(&mut self[host].survival));
            let status = if self.has_failed(host) { self[host].status } else { Status::Active };
            let resumes_at = (status == Status::Unreachable).then_some(0);
            self[host] = HostRun { status, is_written_off, survival, resumes_at, ..HostRun::default() };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_outlasts_a_batch() {
        let (mut hosts, all) = (Hosts::default(), [0, 1, 2, 3].map(HostId));
        hosts.grow_to(all.len());
        for (host, status) in all.into_iter().zip([Status::Failed, Status::Unreachable, Status::Ended, Status::Waiting])
        {
            hosts[host].status = status;
            hosts[host].notifications.push(("restart".into(), PathCondition::default()));
        }
        hosts.end_batch(&all);
        assert_eq!((hosts.all_failed(), hosts.with_status(&all, Status::Active)), (all[..2].into(), all[2..].into()));
        assert!(all.iter().all(|host| hosts[*host].notifications.is_empty()));
    }
}
