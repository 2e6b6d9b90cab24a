//! One task across its hosts: all are evaluated against the same variables, and then their effects are applied.

use std::sync::Arc;

use super::hosts::Status;
use super::lanes::Results;
use super::{Flow, LeftOut, Member, Moment, Simulation, Stop, heard};
use crate::execute::{Change, Conditions, FailureKind, Prediction, Risk, Step, Verdict};
use crate::playbook::{Keyword, Task};
use crate::source::Diagnostic;
use crate::value::{HostId, Truth};
use crate::vars::{Guard, Stage};

/// The step of a task. It borrows only what it reads, so that the sink stays free.
macro_rules! step_of {
    ($simulation:ident, $task:expr) => {{
        let conditions = Conditions {
            rescuable: !$simulation.batch.rescues.is_empty(),
            keeps_values: $simulation.keeps_values && $simulation.silence == 0,
            keeps_reads: $simulation.keeps_reads && $simulation.silence == 0,
            reuses: $simulation.options.reuses,
        };
        let stage = Stage::at_task($simulation.input, &$simulation.store, &$simulation.play, $task);
        Step::new(stage, $task, $simulation.environment, $simulation.expander.modules, conditions)
    }};
}

impl Simulation<'_, '_> {
    pub(super) fn task(&mut self, task: &Arc<Task>, hosts: &[HostId]) -> Flow {
        let (mut once, mut is_fatal) =
            (Truth::from(task.kind().runs_once()), self.input.loader.config.any_errors_fatal);
        if [Keyword::RunOnce, Keyword::AnyErrorsFatal].iter().any(|keyword| task.keywords.get(*keyword).is_some()) {
            let step = step_of!(self, task);
            once = once.or(step.flag(Keyword::RunOnce, hosts[0], false));
            is_fatal = step.flag(Keyword::AnyErrorsFatal, hosts[0], is_fatal).is_true();
        }
        let is_handled = self.batch.has_cleanup || !self.batch.rescues.is_empty();
        is_fatal &= !(is_handled && self.input.loader.dialect.handled_errors_are_not_fatal());
        if self.batch.is_free || once.is_false() {
            return self.run(task, hosts, false, is_fatal && !self.batch.is_free);
        }
        let members = self.candidates_for_once(hosts, &once);
        self.leave_task_out(task, &hosts[members.len()..], LeftOut::RunOnce);
        self.guarded(&members, |this, hosts| this.run(task, hosts, once.is_true(), is_fatal))
    }

    /// The first host, and each that would come first if those before it are not there.
    pub(super) fn candidates_for_once(&self, hosts: &[HostId], once: &Truth) -> Vec<Member> {
        let mut members = Vec::new();
        let mut doubt = self.batch.order_doubt.clone().filter(|_| hosts.len() > 1);
        for &host in hosts {
            members.push((host, doubt.clone()));
            match self.hosts[host].guards.visible_cause().or(once.cause()).or(self.batch.order_doubt.as_ref()) {
                Some(cause) => doubt = Some(cause.clone()),
                None => break,
            }
        }
        members
    }

    fn predict(&mut self, task: &Task, hosts: &[HostId]) -> Result<Results, Stop> {
        let mut results = self.workers.execute(&step_of!(self, task), hosts);
        for (host, prediction) in hosts.iter().zip(&mut results.predictions) {
            if let Some(cause) = self.hosts[*host].guards.visible_cause() {
                prediction.doubt(cause);
            }
            if let Some(failure) = prediction.failure().filter(|failure| failure.is_fatal()) {
                return Err(Diagnostic { is_limit: failure.is_fatal(), ..Diagnostic::error(failure.message.as_str()) }
                    .at(failure.location.unwrap_or(task.spec.location))
                    .into());
            }
        }
        Ok(results)
    }

    /// Evaluates a task and tells the sink.
    pub(super) fn evaluate(&mut self, task: &Arc<Task>, hosts: &[HostId]) -> Result<Results, Stop> {
        let results = self.predict(task, hosts)?;
        if task.keywords.get(Keyword::Notify).is_some() {
            // Ansible stops at a missing handler before it reports the task.
            hosts
                .iter()
                .zip(&results.effects)
                .try_for_each(|(host, effects)| self.check_notifications(task, *host, effects))?;
        }
        self.announce(task, hosts, &results)?;
        Ok(results)
    }

    fn announce(&mut self, task: &Arc<Task>, hosts: &[HostId], results: &Results) -> Flow {
        self.step += 1;
        if self.silence > 0 {
            return Ok(());
        }
        let (step, runs) = (step_of!(self, task), &self.hosts);
        let (predictions, effects, guards) = (&results.predictions, &results.effects, &|host| &runs[host].guards);
        heard(self.sink.task(&Moment {
            play: self.play_number,
            number: self.step,
            step: &step,
            task,
            hosts,
            predictions,
            effects,
            reads: &results.reads,
            guards,
        }))
    }

    /// `for_all`: the task stands for every host of the batch.
    fn run(&mut self, task: &Arc<Task>, hosts: &[HostId], for_all: bool, is_fatal: bool) -> Flow {
        if !task.kind().is_include() {
            let results = self.evaluate(task, hosts)?;
            return self.settle(task, hosts, results, for_all, is_fatal);
        }
        let mut results = self.predict(task, hosts)?;
        let inclusions = self.load_includes(task, hosts, &mut results);
        self.announce(task, hosts, &results)?;
        self.settle(task, hosts, results, for_all, is_fatal)?;
        self.run_includes(task, inclusions)
    }

    /// Applies the effects, and fails the hosts that fail.
    fn settle(&mut self, task: &Arc<Task>, hosts: &[HostId], results: Results, for_all: bool, is_fatal: bool) -> Flow {
        let (mut has_failure, mut risk, mut changes_inventory) = (false, None, false);
        if !(for_all || is_fatal) && self.batch.rescues.is_empty() {
            self.note_who_may_leave(task, hosts, &results.predictions);
        }
        let may_rename_files = !self.batch.changing_files.is_empty()
            && results.effects.iter().flatten().any(|effect| matches!(effect.change, Change::Facts(..)));
        // `pause` and `add_host` run on one host too, but share their result only under the keyword.
        let shares = for_all
            && (!task.kind().runs_once() || step_of!(self, task).flag(Keyword::RunOnce, hosts[0], false).is_true());
        let everyone: Vec<_> = self
            .play
            .batch
            .iter()
            .copied()
            .filter(|host| shares && self.hosts[*host].status != Status::Unreachable)
            .take(if shares { usize::MAX } else { 0 })
            .collect();
        for ((&host, prediction), effects) in hosts.iter().zip(&results.predictions).zip(results.effects) {
            let is_noted = || task.role().is_none_or(|role| self.batch.roles.has_started(role, host));
            if effects.is_empty()
                && (matches!(prediction.verdict, Verdict::Skip(_))
                    || (matches!(prediction.verdict, Verdict::Run) && is_noted()))
            {
                continue;
            }
            let receivers = if shares { &everyone[..] } else { std::slice::from_ref(&host) };
            let may_fail =
                effects.iter().any(|effect| matches!(effect.change, Change::FailedWith(_)) && effect.doubt.is_some());
            if !effects.is_empty() {
                let mut others = effects;
                let lasting = others.extract_if(.., |effect| effect.change.outlasts_failure()).collect();
                self.apply(task, host, receivers, lasting)?;
                if may_fail {
                    self.note_possible_failure(task, receivers, &mut risk);
                }
                changes_inventory |= self.apply(task, host, receivers, others)?;
            }
            let has_run = match &prediction.verdict {
                Verdict::Skip(_) => continue,
                Verdict::Maybe(cause) => Truth::Maybe(cause.clone()),
                Verdict::Fail(failure) if !failure.ignored => {
                    has_failure = true;
                    self.fail(
                        host,
                        if failure.kind == FailureKind::Unreachable { Status::Unreachable } else { Status::Failed },
                    );
                    Truth::True
                }
                Verdict::Run | Verdict::Fail(_) => Truth::True,
            };
            if let Some(role) = task.role() {
                self.batch.roles.note_run(role, host, has_run);
            }
        }
        if changes_inventory {
            self.store.inventory.reconcile();
            self.store.catch_up(self.input)?;
            self.hosts.grow_to(self.store.inventory.hosts().len());
        }
        if may_rename_files || changes_inventory {
            self.read_changing_files()?;
        }
        if risk.is_some() && is_fatal {
            self.note_possible_failure(task, &self.hosts.with_status(&self.play.batch, Status::Active), &mut risk);
        }
        if has_failure {
            self.spread_failure(task, for_all, is_fatal);
        }
        Ok(())
    }

    /// The hosts that may fail at a check while the others go on.
    fn note_who_may_leave(&mut self, task: &Task, hosts: &[HostId], predictions: &[Prediction]) {
        let at_risk = hosts.iter().zip(predictions).filter(|(host, prediction)| {
            matches!(prediction.risk, Risk::Check(_) | Risk::IfRun(_)) && self.hosts[**host].may_have_left.is_none()
        });
        let mut at_risk: Vec<_> = at_risk.collect();
        if !at_risk.is_empty() && task.keywords.get(Keyword::IgnoreErrors).is_some() {
            let step = step_of!(self, task);
            at_risk.retain(|(host, _)| !step.flag(Keyword::IgnoreErrors, **host, false).is_true());
        }
        for (host, prediction) in at_risk {
            if let (Verdict::Maybe(cause), _) | (_, Risk::Check(cause)) = (&prediction.verdict, &prediction.risk) {
                self.hosts[*host].may_have_left = Some(cause.clone());
                self.play.survivors_doubt.get_or_insert_with(|| cause.clone());
            }
        }
    }

    /// From here to the end of the block, what these hosts set is only maybe set when the `rescue` runs.
    fn note_possible_failure(&mut self, task: &Task, hosts: &[HostId], guard: &mut Option<Arc<Guard>>) {
        let Some(scope) = self.batch.rescues.last_mut() else { return };
        let guard = guard.get_or_insert_with(|| {
            scope.guards.push(Guard::open(task.result_cause("whether the task {} fails"), false));
            scope.guards[scope.guards.len() - 1].clone()
        });
        for &host in hosts {
            let earlier = scope.may_have_failed.insert(host, guard.clone());
            self.hosts[host].guards = self.hosts[host].guards.without(earlier.as_ref()).with(guard.clone());
        }
    }

    /// `run_once`, `any_errors_fatal` and `max_fail_percentage`.
    fn spread_failure(&mut self, task: &Task, for_all: bool, is_fatal: bool) {
        let failed = self.play.batch.iter().filter(|host| self.hosts[**host].status == Status::Failed).count();
        let share = 100.0 * failed.saturating_sub(self.batch.failed_before) as f64 / self.play.batch.len() as f64;
        let is_too_many = self.batch.rescues.is_empty()
            && !self.batch.is_free
            && self.batch.max_fail_percentage.is_some_and(|most| share > most);
        if for_all || is_fatal || is_too_many {
            for host in self.hosts.with_status(&self.play.batch, Status::Active) {
                self.fail(host, Status::Failed);
                let is_written_off = self.input.loader.dialect.handlers_are_tasks();
                self.hosts[host].is_written_off = is_written_off;
                self.hosts[host].misses_section =
                    is_written_off && for_all && !task.kind().runs_once() && self.batch.catches(task);
            }
            let is_final = !self.input.loader.dialect.handlers_are_tasks() && is_fatal && self.batch.rescues.is_empty();
            self.batch.ends_playbook |= is_too_many || is_final;
        }
    }
}
