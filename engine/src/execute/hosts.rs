//! One task on many hosts. Those that would read the same share one result.

use super::step::Step;
use super::{Execution, Part, Scratch, TaskResult};
use crate::jinja::{Evaluator, LoggingScope};
use crate::reuse::{Class, Input, Lookup, ResultTree};
use crate::value::{HostId, Outcome, Truth, Value};
use crate::vars::HostScope;

impl Step<'_> {
    pub fn execute(&self, host: HostId, scratch: &mut Scratch) -> TaskResult {
        Execution::new(self, scratch.parts(), host).run().0
    }

    /// Gives `each` the result of one host after another.
    pub fn execute_all(
        &self,
        hosts: impl Iterator<Item = HostId>,
        scratch: &mut Scratch,
        mut each: impl FnMut(TaskResult),
    ) {
        let mut results = ResultTree::<TaskResult>::default();
        let mut hosts = hosts.peekable();
        while let Some(host) = hosts.next() {
            if !self.conditions.reuses {
                each(self.execute(host, scratch));
                continue;
            }
            let (cache, memo) = scratch.parts();
            let scope = HostScope::new(&self.stage, cache, Some(host));
            let read = |input, memo: &mut _| match input {
                Input::Condition(at) => Execution::new(self, (cache, memo), host).class_of_condition(at),
                _ => cache.quietly(|| scope.class_of(input)),
            };
            let (result, inputs) = match results.find(|input| read(input, memo)) {
                Lookup::Hit(result) => {
                    each(result.clone());
                    continue;
                }
                Lookup::Miss if hosts.peek().is_some() => {
                    let (result, inputs) = cache.log.record(|| Execution::new(self, (cache, memo), host).run().0);
                    (result, Some(inputs))
                }
                _ => (Execution::new(self, (cache, memo), host).run().0, None),
            };
            if let Some(mut inputs) = inputs {
                cache.quietly(|| inputs.retain(|input| scope.differs_by_host(*input)));
                results.keep(&inputs, |input| read(input, memo), result.clone());
            }
            each(result);
        }
    }
}

impl Execution<'_> {
    /// One of the task's `when`. Where that reads the host's name, as in `inventory_hostname in groups.web`, the task
    /// depends on its verdict in place of the name, so that hosts can still share a result.
    pub(super) fn own_condition(&mut self, at: usize) -> Outcome<Truth> {
        let (log, condition) = (&self.cache.log, &self.step.task.keywords.when[at]);
        let mut decide = || self.evaluate(Part::Condition(at), |evaluator| evaluator.condition(condition));
        if !log.is_recording() {
            return decide();
        }
        let (verdict, inputs) = log.record(decide);
        let (scope, mut read) = (self.scope(), inputs.iter().copied());
        let is_repeatable = verdict.is_ok() && !read.clone().any(|input| scope.is_volatile(input));
        match is_repeatable && read.any(|input| scope.identifies_host(input)) {
            true => log.note(Input::Condition(at as u32)),
            false => inputs.into_iter().for_each(|input| log.note(input)),
        }
        verdict
    }

    /// A host whose condition fails, or reads what the task changes, has a class of its own.
    #[inline(never)]
    fn class_of_condition(&mut self, at: u32) -> Class {
        let (log, condition) = (&self.cache.log, &self.step.task.keywords.when[at as usize]);
        let decide = |evaluator: &mut Evaluator| evaluator.condition(condition);
        let (verdict, inputs) = log.record(|| self.evaluate(Part::Condition(at as usize), decide));
        let scope = self.scope();
        match verdict {
            Ok(truth) if !inputs.iter().any(|input| scope.is_volatile(*input)) => {
                let verdict =
                    truth.cause().map_or_else(|| (!truth.is_false()).into(), |cause| Value::unknown(cause.clone()));
                let classes = &self.cache.verdicts[usize::from(self.may_fail)];
                classes.class(classes.index_of(Some(&verdict)))
            }
            _ => scope.class_of(Input::Host),
        }
    }
}
