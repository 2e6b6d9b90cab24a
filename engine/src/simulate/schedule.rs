//! How the hosts of a batch go through the play, and which of them run a task that runs once.

use std::sync::Arc;

use super::{Member, Simulation};
use crate::value::{Cause, CauseKind, HostId, Truth};

#[derive(Clone)]
pub(super) struct Schedule {
    /// Each host goes at its own pace.
    pub is_free: Truth,
    /// The hosts are in the order in which they are listed here.
    pub is_in_order: Truth,
    /// They meet each task together. If that is unknown, they may be in several batches, or in several groups that
    /// include a file one after the other.
    pub is_together: Truth,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { is_free: Truth::False, is_in_order: Truth::True, is_together: Truth::True }
    }
}

impl Schedule {
    pub fn is_lockstep(&self) -> Truth {
        self.is_together.clone().and(!self.is_free.clone())
    }

    /// Why one host cannot tell how far another has got.
    pub fn race(&self) -> Option<Arc<Cause>> {
        match self.is_lockstep() {
            Truth::True => None,
            Truth::False => Some(Cause::new(CauseKind::Timing, "which host gets there first under the free strategy")),
            Truth::Maybe(cause) => Some(cause),
        }
    }
}

impl Simulation<'_, '_> {
    /// The hosts that may get their turn at a task, each with whether it then runs the task for all.
    /// `is_once` tells, for one host after another, whether the task runs only once.
    pub(super) fn turns(&self, hosts: &[HostId], mut is_once: impl FnMut() -> Truth) -> (Vec<Member>, Vec<Truth>) {
        let schedule = &self.batch.schedule;
        let may_have_company = hosts.len() > 1 || schedule.is_together.cause().is_some();
        let is_in_order = if may_have_company { schedule.is_in_order.clone() } else { Truth::True };
        let (mut members, mut for_all, mut is_reached) = (Vec::new(), Vec::new(), Truth::True);
        for &host in hosts {
            let Some(doubt) = is_reached.clone().if_possible() else { break };
            let once = is_once().and(schedule.is_lockstep());
            members.push((host, doubt));
            let is_here = Truth::unless(self.hosts[host].path.visible_cause());
            is_reached = is_reached.and(!once.clone().and(is_here).and(is_in_order.clone()));
            for_all.push(once);
        }
        if let Some(cause) = is_in_order.cause().filter(|_| !for_all.iter().all(Truth::is_false)) {
            for (_, doubt) in &mut members {
                doubt.get_or_insert_with(|| cause.clone());
            }
        }
        (members, for_all)
    }
}
