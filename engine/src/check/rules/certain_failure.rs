use super::prelude::*;
use crate::check::failures::Failures;
use crate::execute::{FailureKind, Verdict};

pub const RULE: Rule = Rule {
    name: "certain-failure",
    summary: "A task is certain to fail.",
    manual: "\
The task uses an undefined variable, a value of the wrong type, a variable that refers to itself or a condition that \
this release refuses, or one of its own checks is false. The finding names the definition that the offending value \
comes from, through any `set_fact`.

A failure under `ignore_errors` or inside a block with a `rescue` is taken as expected, as is one that the assumptions \
prescribe. The host goes on as if the task were mended, so one run lists each broken place. Only `fail`, `assert` and \
other checks stop it.

Mend the value or the task. `playsim why TASK --host HOST` shows all that the task reads.",
    example: Example(
        r#"
 - command: serve --port {{ http_port }}
@group_vars/web.yml
-port: 80
+http_port: 80"#,
    ),
    is_default: true,
    start: || Box::<CertainFailure>::default(),
};

#[derive(Default)]
struct CertainFailure(Failures);

impl Check for CertainFailure {
    fn task(&mut self, at: &AtTask, _: &mut Collector) {
        self.0.note(at, |prediction| match &prediction.verdict {
            Verdict::Fail(one) if !matches!(one.kind, FailureKind::Module | FailureKind::Unreachable) => Some(one),
            _ => None,
        });
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        self.0.report(&RULE, "fails", whole, out);
    }
}
