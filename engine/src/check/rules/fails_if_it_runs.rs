use super::prelude::*;
use crate::check::failures::Failures;
use crate::execute::{FailureKind, Risk, Verdict};
use crate::value::ErrorKind::{Condition, Recursion, Syntax, Type};

pub const RULE: Rule = Rule {
    name: "fails-if-it-runs",
    summary: "A task that may run cannot succeed.",
    manual: "\
Whether the task runs depends on something unknown, such as a fact or a command's result. If it does run, it fails: a \
template does not parse, a value has the wrong type, a variable refers to itself, or this release refuses a condition.

An undefined variable is not reported here, since a task for one kind of host often uses variables that only such \
hosts have. With the facts supplied, `certain-failure` reports it.

Mend the value or the task.",
    is_default: true,
    start: || Box::<FailsIfItRuns>::default(),
};

#[derive(Default)]
struct FailsIfItRuns(Failures);

impl Check for FailsIfItRuns {
    fn task(&mut self, at: &AtTask, _: &mut Collector) {
        self.0.note(at, |prediction| match (&prediction.verdict, &prediction.risk) {
            (Verdict::Maybe(_), Risk::IfRun(failure)) => {
                matches!(failure.kind, FailureKind::Template(Type | Syntax | Recursion | Condition)).then_some(failure)
            }
            _ => None,
        });
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        self.0.report(&RULE, "fails if it runs", whole, out);
    }
}
