//! What one host's failure does to it, to the other hosts and to the run.

use std::sync::Arc;

use super::hosts::{Status, Survival};
use super::open_blocks::{OpenBlock, Section};
use super::{Member, Simulation};
use crate::playbook::Task;
use crate::value::{Cause, HostId, Truth};
use crate::vars::Loss;

/// `max_fail_percentage`
#[derive(Clone, Default)]
pub(super) enum Tolerance {
    #[default]
    Any,
    Percent(f64),
    Unknown(Arc<Cause>),
}

impl Simulation<'_, '_> {
    pub(super) fn fail(&mut self, host: HostId, status: Status) {
        self.hosts[host].status = status;
        self.hosts[host].rests_in_always = false;
        self.hosts[host].resumes_at = (status == Status::Unreachable).then_some(self.batch.missed.len());
        if self.batch.rescues.is_empty() || status == Status::Unreachable {
            let has_always = |open: &OpenBlock| open.section != Section::Always && !open.block.always.is_empty();
            let loss = match status {
                Status::Unreachable => Loss::Unreachable,
                _ if self.batch.open_blocks.iter().any(has_always) => Loss::FailedBeforeAlways,
                _ => Loss::Failed,
            };
            self.play.roster.lose(host, loss);
        }
    }

    /// Why a host that is active may not be there to be failed, or counted.
    fn absence_of(&self, host: HostId) -> Option<&Arc<Cause>> {
        match &self.hosts[host].survival {
            Survival::Unknown(cause) => Some(cause),
            _ => self.hosts[host].absence.as_ref(),
        }
    }

    fn has_too_many_failed(&self) -> Truth {
        let batch = self.play.roster.batch();
        let most = match &self.batch.tolerance {
            Tolerance::Any => return Truth::False,
            Tolerance::Unknown(cause) => return Truth::Maybe(cause.clone()),
            Tolerance::Percent(most) => *most,
        };
        let failed = batch.iter().filter(|host| self.hosts[**host].status == Status::Failed).count();
        let share = 100.0 * failed.saturating_sub(self.batch.failed_before) as f64 / batch.len() as f64;
        let doubt =
            self.batch.schedule.is_together.cause().or_else(|| batch.iter().find_map(|host| self.absence_of(*host)));
        doubt.filter(|_| most < 100.0).map_or((share > most).into(), |cause| Truth::Maybe(cause.clone()))
    }

    /// After a certain failure: `run_once`, `any_errors_fatal` and `max_fail_percentage`.
    pub(super) fn spread_failure(&mut self, task: &Task, for_all: Truth, is_fatal: Truth) {
        let (dialect, is_caught) = (self.input.loader.dialect, !self.batch.rescues.is_empty());
        let is_too_many =
            Truth::from(!is_caught).and(!self.batch.schedule.is_free.clone()).and(self.has_too_many_failed());
        let is_fatal = is_fatal.and(self.batch.schedule.is_lockstep());
        let spreads = for_all.clone().or(is_fatal.clone()).or(is_too_many.clone());
        let misses_section = for_all
            .and((dialect.spread_failure_marks_hosts() && !task.kind().runs_once() && self.batch.catches(task)).into());
        let mut doubtful: Vec<Member> = Vec::new();
        for host in self.hosts.with_status(self.play.roster.batch(), Status::Active) {
            match (spreads.clone().and(Truth::unless(self.absence_of(host))), &misses_section) {
                (Truth::False, _) => {}
                (Truth::Maybe(cause), _) => doubtful.push((host, Some(cause))),
                (_, Truth::Maybe(cause)) => doubtful.push((host, Some(cause.clone()))),
                (Truth::True, misses_section) => {
                    self.fail(host, Status::Failed);
                    self.hosts[host].is_written_off = dialect.spread_failure_marks_hosts();
                    self.hosts[host].has_failed_with_another = true;
                    self.hosts[host].misses_section = !misses_section.is_false();
                }
            }
        }
        if let Some((_, Some(cause))) = doubtful.first() {
            let hosts: Vec<_> = doubtful.iter().map(|(host, _)| *host).collect();
            self.doubt_the_rest(&hosts, cause);
            self.note_possible_failure(task, &hosts, &mut None);
        }
        let is_final = is_fatal.and((!dialect.spread_failure_marks_hosts() && !is_caught).into());
        self.batch.ends_playbook = self.batch.ends_playbook.clone().or(is_too_many).or(is_final);
    }

    /// Whether the batch has failed as a whole, which ends the playbook.
    pub(super) fn has_batch_failed(&self, batch: &[Member]) -> Truth {
        let counts = |host: HostId| self.hosts.has_failed(host) || self.hosts[host].is_written_off;
        let failed = batch.iter().filter(|(host, _)| counts(*host)).count().saturating_sub(self.batch.failed_before);
        if (failed == 0 && self.batch.failure_doubt.is_none()) || failed == batch.len() {
            return (failed > 0).into();
        }
        let is_out = |(host, doubt): &Member| match (doubt, &self.hosts[*host].survival) {
            (Some(cause), _) | (_, Survival::Unknown(cause)) => Truth::Maybe(cause.clone()),
            _ => counts(*host).into(),
        };
        let alone = self.batch.schedule.is_together.cause().cloned();
        let all_out = batch.iter().map(is_out).fold(Truth::True, Truth::and).cause().cloned();
        alone.or(all_out).map_or(Truth::False, Truth::Maybe)
    }
}
