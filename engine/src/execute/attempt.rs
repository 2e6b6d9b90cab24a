//! A task without a loop, or one item of a loop: its condition, its action, and the checks on its result.

use std::sync::Arc;

use super::prediction::{Failure, FailureKind, Prediction, Risk, Skip, Verdict};
use super::results::{Answer, Fate, NO_MESSAGE, NO_TRACEBACK};
use super::{Change, Effect, Execution, Held, Part};
use crate::name;
use crate::playbook::{Keyword, ModuleKind};
use crate::value::{Cause, Contents, Dict, ErrorKind, Fault, Outcome, Truth, Value};

pub(super) struct Attempt {
    pub prediction: Prediction,
    /// What `register` gets, if anything reads it.
    pub result: Value,
    pub changed: Truth,
    pub failed: Truth,
    pub raised: bool,
}

/// `until` gives the same answer each time, unless it counts the attempts.
const MOST_ATTEMPTS: i64 = 1000;

impl Execution<'_> {
    /// `loop_error` is raised only if the condition holds.
    pub(super) fn attempt(&mut self, loop_error: Option<Fault>) -> Attempt {
        let (task, first_effect) = (self.step.task, self.effects.len());
        (self.may_fail, self.is_connected, self.delegate) = (false, true, None);
        let held = self.delegate_early().and_then(|()| self.all_hold(&task.keywords.when, Part::Condition));
        let doubt = match held {
            Ok(Held::Yes) => None,
            Ok(Held::Maybe(cause)) => Some(cause),
            Ok(Held::No { at, earlier_doubt }) => return self.skipped(at, earlier_doubt),
            Err(fault) => return self.conclude(Answer::raised(loop_error.unwrap_or(fault)), first_effect),
        };
        let before = doubt.as_ref().map(|_| self.locals.clone());
        let answer = loop_error.map_or_else(|| self.run_action(), Answer::raised);
        let mut attempt = self.conclude(answer, first_effect);
        if let (Some(cause), Some(before)) = (doubt, before) {
            self.only_maybe(&mut attempt, &cause, first_effect, &before);
        }
        attempt
    }

    fn skipped(&self, at: usize, earlier_doubt: Option<Arc<Cause>>) -> Attempt {
        let condition =
            || earlier_doubt.map_or_else(|| self.step.task.keywords.when[at].written.unrendered(), Value::unknown);
        let result = if self.step.needs_result { self.false_condition_result(condition).into() } else { Value::None };
        let prediction = Prediction::of(Verdict::Skip(Skip::Condition(at)));
        Attempt { prediction, result, changed: Truth::False, failed: Truth::False, raised: false }
    }

    /// Turns an attempt into one whose condition may be false.
    fn only_maybe(
        &mut self,
        attempt: &mut Attempt,
        cause: &Arc<Cause>,
        first_effect: usize,
        before: &[(crate::value::Name, Value)],
    ) {
        let doubt = Truth::Maybe(cause.clone());
        attempt.prediction.doubt(cause);
        (attempt.changed, attempt.failed) =
            (doubt.clone().and(attempt.changed.clone()), doubt.and(attempt.failed.clone()));
        attempt.raised = false;
        if self.step.needs_result {
            let skipped = self.false_condition_result(|| Value::unknown(cause.clone()));
            attempt.result = Value::one_of(cause, [skipped.into(), attempt.result.clone()]);
        }
        self.effects[first_effect..].iter_mut().for_each(|effect| effect.doubt = Some(cause.clone()));
        for (at, (_, value)) in self.locals.iter_mut().enumerate().skip(self.loop_locals) {
            *value = match before.get(at) {
                Some((_, earlier)) => Value::one_of(cause, [earlier.clone(), value.clone()]),
                None => Value::Unknown(crate::value::Unknown::new(cause.clone()).or_undefined()),
            };
        }
    }

    fn delegate_early(&mut self) -> Outcome<()> {
        let dialect = self.step.dialect();
        match self.delegate() {
            Err(_) if !dialect.refuses_empty_delegate() => Ok(()),
            Err(Fault::Undefined(_)) if !dialect.delegates_before_condition() => Ok(()),
            outcome => outcome,
        }
    }

    fn delegate(&mut self) -> Outcome<()> {
        let Some(name) = self.keyword(Keyword::DelegateTo)? else { return Ok(()) };
        let name = match name {
            _ if name.holds(Contents::UNKNOWN) => name,
            Value::Secret(_) => Value::from(name.to_text()?).secret(),
            _ => name.to_text()?.into(),
        };
        if name.revealed().as_str() == Some("") {
            let was_rendered =
                self.step.task.keywords.get(Keyword::DelegateTo).is_some_and(|raw| raw.holds(Contents::TEMPLATE));
            let refuses = was_rendered && self.step.dialect().refuses_empty_delegate();
            return if refuses { Err(Fault::error("delegate_to gives an empty name")) } else { Ok(()) };
        }
        let host = name.revealed().as_str().and_then(|name| self.step.stage.store.inventory.host_named(name));
        self.delegate = Some((name, host));
        Ok(())
    }

    /// Renders what Ansible renders before any action, since an error there fails the task.
    fn prepare(&mut self) -> Outcome<()> {
        let (step, task) = (self.step, self.step.task);
        if self.delegate.is_none() {
            self.delegate()?;
        }
        if self.delegate.is_none() {
            step.connection_variables
                .iter()
                .try_for_each(|variable| self.render(Part::Surroundings, variable).map(drop))?;
        }
        if task.kind().is_include() && !step.dialect().includes_render_keywords() {
            return Ok(());
        }
        for &keyword in step.fallible_keywords.iter().filter(|keyword| **keyword != Keyword::DelegateTo) {
            if keyword.is_boolean() { drop(self.flag(keyword, false)?) } else { drop(self.keyword(keyword)?) }
        }
        task.spec.timing.iter().try_for_each(|raw| self.render(Part::Surroundings, raw).map(drop))?;
        let gathers = matches!(task.kind(), ModuleKind::GatherFacts | ModuleKind::Setup);
        for raw in &task.keywords.environment {
            match self.render(Part::Surroundings, raw) {
                // An environment that builds on the host's own must not keep that from being gathered.
                Err(Fault::Undefined(missing)) if gathers && missing.message.contains("env") => {}
                outcome => drop(outcome?),
            }
        }
        Ok(())
    }

    fn run_action(&mut self) -> Answer {
        if self.step.task.kind() == ModuleKind::Meta {
            return Answer::ok();
        }
        let mut answer = self.prepare().and_then(|()| self.act()).unwrap_or_else(|fault| match fault {
            Fault::Unknown(unknown) => Answer::of(Fate::ModuleMayFail(unknown.cause.clone())),
            fault => Answer::raised(fault),
        });
        self.complete_failure(&mut answer);
        if !answer.raised
            && !self.step.task.kind().is_include()
            && let Err(fault) = self.check_result(&mut answer)
        {
            answer = Answer { resolved: answer.resolved.take(), ..Answer::refused(fault.into()) };
        }
        answer
    }

    /// Lets the task's own conditions see its result.
    fn offer_result(&mut self, answer: &Answer) {
        let result = self.as_variable(&self.result_of(answer).into());
        self.offer(&result);
    }

    pub(super) fn offer(&mut self, result: &Value) {
        let step = self.step;
        if step.dialect().register_projections() {
            self.set_local(name!("_task"), Value::dict([("result", result.clone())]));
        }
        for register in &step.task.spec.register {
            let value = self.registered(register, result);
            self.set_local(register.name, value);
        }
    }

    pub(super) fn registered(&mut self, register: &crate::playbook::Register, result: &Value) -> Value {
        let Some(projection) = &register.projection else { return result.clone() };
        let value = self.evaluate(Part::AfterResult, |evaluator| evaluator.evaluate(projection));
        value.unwrap_or_else(|fault| Value::undefined(Failure::from(fault).message))
    }

    fn check_result(&mut self, answer: &mut Answer) -> Outcome<()> {
        let (spec, unified) = (&self.step.task.spec, self.step.dialect().unified_results());
        let is_unreachable = matches!(&answer.fate, Fate::Failed(failure) if failure.kind == FailureKind::Unreachable);
        if is_unreachable
            && !self.step.dialect().reports_false_condition()
            && self.flag_or_false(Keyword::IgnoreUnreachable).is_true()
        {
            let host = &self.step.stage.store.inventory.host(self.own_host()).name;
            self.field(answer, "skip_reason", || format!("Host {host} is unreachable").into());
        }
        if is_unreachable || matches!(answer.fate, Fate::MayBeSkipped(_)) {
            return Ok(());
        }
        if matches!(answer.fate, Fate::Skipped(_)) {
            // `until` is asked even of a command that check mode has skipped.
            let retries = self.retries()?.filter(|_| spec.failed_when.is_empty());
            return retries.map_or(Ok(()), |retries| self.retry(answer, retries));
        }
        let retries = self.retries()?;
        if retries.is_some() {
            self.field(answer, "attempts", || Value::Int(1));
        }
        if !spec.changed_when.is_empty() {
            self.offer_result(answer);
            answer.changed = self.all_hold(&spec.changed_when, |_| Part::ChangedWhen)?.truth();
            if unified {
                answer.fields.insert("changed_when_result", answer.changed.clone().into());
            }
        }
        if !spec.failed_when.is_empty() {
            self.offer_result(answer);
            let failed = self.all_hold(&spec.failed_when, |_| Part::FailedWhen)?.truth();
            self.override_failure(answer, failed);
        }
        retries.map_or(Ok(()), |retries| self.retry(answer, retries))
    }

    fn override_failure(&self, answer: &mut Answer, failed: Truth) {
        let unified = self.step.dialect().unified_results();
        answer.fields.insert("failed_when_result", failed.clone().into());
        answer.fate = match failed {
            Truth::False => {
                if let Some(exception) = answer.fields.remove(&"exception".into()).filter(|_| unified) {
                    answer.fields.insert("failed_when_suppressed_exception", exception);
                    if answer.fields.get("msg").and_then(Value::as_str) == Some(NO_MESSAGE) {
                        answer.fields.remove(&"msg".into());
                    }
                }
                Fate::Ok
            }
            Truth::Maybe(cause) => Fate::CheckMayFail(cause),
            Truth::True => {
                if unified && answer.fields.lookup(&"msg".into()).is_none() {
                    answer.fields.insert(
                        "msg",
                        "Task failed: Action failed: A 'failed_when' expression evaluated to 'True'.".into(),
                    );
                }
                if unified {
                    answer.fields.insert("exception", NO_TRACEBACK.into());
                }
                let conditions: Vec<_> =
                    self.step.task.spec.failed_when.iter().map(|condition| condition.text()).collect();
                Fate::Failed(Box::new(Failure::new(
                    FailureKind::Check,
                    format!("failed_when holds: {}", conditions.join(" and ")),
                )))
            }
        };
    }

    /// How often the task is tried again, if it is.
    fn retries(&mut self) -> Outcome<Option<i64>> {
        let spec = &self.step.task.spec;
        let retries = match &spec.retries {
            _ if spec.until.is_empty() && (spec.retries.is_none() || !self.step.dialect().retries_without_until()) => 0,
            Some(raw) => self
                .render(Part::Surroundings, raw)?
                .to_text()
                .ok()
                .and_then(|text| text.trim().parse().ok())
                .unwrap_or(3),
            None => 3,
        };
        Ok((retries > 0).then_some(retries))
    }

    fn retry(&mut self, answer: &mut Answer, retries: i64) -> Outcome<()> {
        let until = &self.step.task.spec.until;
        let counts = until.iter().any(|condition| condition.text().contains("attempts"));
        for attempt in 1..=if counts { retries.saturating_add(1).min(MOST_ATTEMPTS) } else { 1 } {
            self.field(answer, "attempts", || Value::Int(attempt));
            if until.is_empty() && answer.has_failed().is_true() {
                break;
            }
            self.offer_result(answer);
            match if until.is_empty() { !answer.has_failed() } else { self.all_hold(until, |_| Part::Until)?.truth() } {
                Truth::True => return Ok(()),
                Truth::False => {}
                Truth::Maybe(cause) => {
                    self.field(answer, "attempts", || Value::unknown(cause.clone()));
                    let has_run = !matches!(answer.fate, Fate::Skipped(_));
                    if has_run
                        && !until.is_empty()
                        && !answer.has_failed().is_true()
                        && self.step.task.spec.failed_when.is_empty()
                    {
                        answer.fate = Fate::CheckMayFail(cause);
                    }
                    return Ok(());
                }
            }
        }
        self.field(answer, "attempts", || Value::Int(retries));
        if !self.step.task.spec.failed_when.is_empty() {
            // The result says that it failed, but the verdict of `failed_when` is what counts.
            answer.reports_failure = true;
        } else if !answer.has_failed().is_true() {
            let conditions: Vec<_> = until.iter().map(|condition| condition.text()).collect();
            answer.fate = Fate::Failed(Box::new(Failure::new(
                FailureKind::Check,
                format!("until never holds: {}", conditions.join(" and ")),
            )));
        }
        Ok(())
    }

    fn conclude(&mut self, mut answer: Answer, first_effect: usize) -> Attempt {
        let (step, failed) = (self.step, answer.has_failed());
        let delegate = self.delegate.as_ref().map(|(name, _)| name.clone());
        if let Some(name) = delegate
            && let Some(resolved) = self.resolved(&mut answer)
        {
            resolved.delegate_to = Some(name);
        }
        let mut result = if step.needs_result { self.result_of(&answer) } else { Dict::default() };
        if step.task.kind().is_include() && failed.is_false() && !step.dialect().unified_results() {
            result.remove(&"failed".into());
            if self.item.is_some() {
                result.remove(&"changed".into());
            }
        }
        let incidental = if self.may_fail { Risk::Incidental } else { Risk::None };
        let is_caught = matches!(&answer.fate, Fate::Failed(failure) if failure.kind == FailureKind::Template(ErrorKind::Arithmetic));
        let (verdict, risk) = match answer.fate {
            Fate::Ok => (Verdict::Run, incidental),
            Fate::Skipped(reason) => (Verdict::Skip(reason), Risk::None),
            Fate::MayBeSkipped(cause) => (Verdict::Maybe(cause), Risk::Incidental),
            Fate::ModuleMayFail(_) => (Verdict::Run, Risk::Incidental),
            Fate::CheckMayFail(cause) => (Verdict::Run, Risk::Check(cause)),
            Fate::Failed(failure) => {
                self.effects.truncate(first_effect);
                self.failure_verdict(*failure)
            }
        };
        // For an item, what counts is whether the loop as a whole changes.
        let changed = if self.loop_locals > 0 { &Truth::True } else { &answer.changed };
        if matches!(verdict, Verdict::Run | Verdict::Maybe(_)) && !changed.is_false() {
            self.notify(changed.cause());
        }
        let prediction = Prediction { verdict, risk, opaque: answer.opaque, resolved: answer.resolved };
        let result = if step.needs_result { result.into() } else { Value::None };
        Attempt { prediction, result, changed: answer.changed, failed, raised: answer.raised && !is_caught }
    }

    pub(super) fn failure_verdict(&mut self, mut failure: Failure) -> (Verdict, Risk) {
        let keyword =
            if failure.kind == FailureKind::Unreachable { Keyword::IgnoreUnreachable } else { Keyword::IgnoreErrors };
        match self.flag_or_false(keyword) {
            Truth::Maybe(cause) => (Verdict::Run, Risk::Check(cause)),
            ignored => {
                failure.ignored = ignored.is_true();
                (Verdict::Fail(Arc::new(failure)), Risk::None)
            }
        }
    }

    fn notify(&mut self, doubt: Option<&Arc<Cause>>) {
        let Ok(Some(names)) = self.keyword(Keyword::Notify) else { return };
        let names = names.revealed();
        for name in names.as_list().map_or(std::slice::from_ref(&names), |list| list.members()) {
            self.effects.push(Effect { change: Change::Notify(name.clone()), doubt: doubt.cloned() });
        }
    }

    /// Whether the playbook says what to do if the module fails.
    pub(super) fn expects_failure(&mut self) -> bool {
        let step = self.step;
        step.conditions.rescuable
            || !step.task.spec.failed_when.is_empty()
            || !self.flag_or_false(Keyword::IgnoreErrors).is_false()
    }
}
