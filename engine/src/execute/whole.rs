//! A whole task: one attempt or a loop, and what it registers.

use super::attempt::Attempt;
use super::prediction::Verdict;
use super::{Change, Effect, Executed, Execution, Traced};
use crate::playbook::Keyword;
use crate::value::{Definition, Truth};

impl Execution<'_> {
    pub(super) fn run(mut self) -> (Executed, Vec<Traced>) {
        let spec = &self.step.task.spec;
        let mut attempt = match &spec.each {
            None => self.attempt(None),
            Some(each) => {
                let attempt = self.run_loop(each);
                self.notify_only_if(&attempt.changed);
                attempt
            }
        };
        if let Verdict::Fail(_) = attempt.prediction.verdict {
            self.effects.retain(|effect| !attempt.raised && matches!(effect.change, Change::Include(_)));
        } else if attempt.prediction.risk.is_some() && !self.flag_or_false(Keyword::IgnoreErrors).is_false() {
            let cause = attempt.failed.cause().unwrap_or_else(|| self.step.result_cause());
            self.effects
                .iter_mut()
                .filter(|effect| effect.doubt.is_none())
                .for_each(|effect| effect.doubt = Some(cause.clone()));
        }
        if !self.step.environment.show_secrets && !self.flag_or_false(Keyword::NoLog).is_false() {
            self.keep_secret(&mut attempt);
        }
        if self.step.needs_result {
            self.register(&attempt);
        }
        (Executed { prediction: attempt.prediction, effects: self.effects }, self.trace.unwrap_or_default())
    }

    /// Every item that has run notifies, if any item has changed.
    fn notify_only_if(&mut self, changed: &Truth) {
        self.effects.retain_mut(|effect| {
            let notifies = matches!(effect.change, Change::Notify(_));
            if notifies && effect.doubt.is_none() {
                effect.doubt = changed.cause().cloned();
            }
            !notifies || !changed.is_false()
        });
    }

    fn register(&mut self, attempt: &Attempt) {
        let result = self.as_variable(&attempt.result);
        if self.step.task.spec.register.iter().any(|register| register.projection.is_some()) {
            self.offer(&result);
        }
        for register in &self.step.task.spec.register {
            let definition = Definition { value: self.registered(register, &result), location: register.location };
            self.effects.push(Effect { change: Change::Register(register.name, definition), doubt: None });
        }
        let prediction = &attempt.prediction;
        let can_fail = prediction.failure().map_or(prediction.risk.is_some(), |failure| !failure.ignored);
        if self.step.conditions.rescuable && can_fail && !self.flag_or_false(Keyword::IgnoreErrors).is_true() {
            let doubt = prediction.risk.is_some().then(|| self.step.result_cause().clone());
            self.effects.push(Effect { change: Change::FailedWith(result), doubt });
        }
    }

    /// `no_log`
    fn keep_secret(&mut self, attempt: &mut Attempt) {
        attempt.prediction.keep_secret();
        attempt.result = std::mem::take(&mut attempt.result).secret();
        for effect in &mut self.effects {
            if let Change::Set { definition, .. } = &mut effect.change {
                definition.value = std::mem::take(&mut definition.value).secret();
            }
        }
    }
}
