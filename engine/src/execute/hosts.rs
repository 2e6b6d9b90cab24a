//! One task on many hosts. Those that would read the same share one result.

use std::cell::Cell;

use super::step::Step;
use super::{Execution, Part, Scratch, TaskResult};
use crate::jinja::{Evaluator, LoggingScope, Memo};
use crate::reuse::{Class, Input, Lookup, ResultTree};
use crate::value::{HostId, Outcome, Truth, Value};
use crate::vars::{HostScope, ResolutionCache};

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
        let mut verdicts: Vec<ResultTree<Class>> = self.task.keywords.when.iter().map(|_| Default::default()).collect();
        let mut hosts = hosts.peekable();
        while let Some(host) = hosts.next() {
            if !self.conditions.reuses {
                each(self.execute(host, scratch));
                continue;
            }
            let (cache, memo) = scratch.parts();
            let (scope, held) = (HostScope::new(&self.stage, cache, Some(host)), Cell::new(0));
            let mut read = |input, memo: &mut _| match input {
                Input::Condition(at) => {
                    let class = self.class_of_condition(at as usize, &mut verdicts[at as usize], scope, (cache, memo));
                    if class == cache.class_of_verdict(&true.into(), false) {
                        held.set(held.get() | 1_u64.checked_shl(at).unwrap_or(0));
                    }
                    class
                }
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
                _ => (Execution { held: held.get(), ..Execution::new(self, (cache, memo), host) }.run().0, None),
            };
            if let Some(mut inputs) = inputs {
                cache.quietly(|| inputs.retain(|input| scope.differs_by_host(*input)));
                results.keep(&inputs, |input| read(input, memo), result.clone());
            }
            each(result);
        }
    }

    /// `known` holds the classes that other hosts have got. A host whose condition fails, or reads what the task
    /// changes, has a class of its own.
    fn class_of_condition(
        &self,
        at: usize,
        known: &mut ResultTree<Class>,
        scope: HostScope,
        (cache, memo): (&ResolutionCache, &mut Memo),
    ) -> Class {
        let read = |input| cache.quietly(|| scope.class_of(input));
        let is_worth_keeping = match known.find(read) {
            Lookup::Hit(class) => return *class,
            found => matches!(found, Lookup::Miss),
        };
        let mut execution = Execution::new(self, (cache, memo), scope.host().expect("a task runs on a host"));
        let decide = |evaluator: &mut Evaluator| evaluator.condition(&self.task.keywords.when[at]);
        let (verdict, mut inputs) = cache.log.record(|| execution.evaluate(Part::Condition(at), decide));
        let Some(truth) = verdict.ok().filter(|_| !inputs.iter().any(|input| scope.is_volatile(*input))) else {
            return scope.class_of(Input::Host);
        };
        let verdict = truth.cause().map_or_else(|| (!truth.is_false()).into(), |cause| Value::unknown(cause.clone()));
        let class = cache.class_of_verdict(&verdict, execution.may_fail);
        if is_worth_keeping {
            inputs.retain(|input| scope.differs_by_host(*input));
            known.keep(&inputs, read, class);
        }
        class
    }
}

impl Execution<'_> {
    /// One of the task's `when`. Where that reads the host's name, as in `inventory_hostname in groups.web`, the task
    /// depends on its verdict in place of the name, so that hosts can still share a result.
    pub(super) fn own_condition(&mut self, at: usize) -> Outcome<Truth> {
        if self.held.checked_shr(at as u32).is_some_and(|rest| rest & 1 == 1) {
            return Ok(Truth::True);
        }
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
}
