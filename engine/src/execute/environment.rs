//! The `environment` keyword, which matters only if it fails.

use super::{Execution, Part};
use crate::jinja::{Step, StepKind};
use crate::playbook::ModuleKind;
use crate::value::{Fault, Outcome, Undefined, Value};

impl Execution<'_> {
    pub(super) fn render_environment(&mut self) -> Outcome<()> {
        for raw in &self.step.task.keywords.environment {
            let Value::Dict(entries) = raw else {
                self.render(Part::Surroundings, raw)?;
                continue;
            };
            for raw in entries.known().values() {
                match self.render(Part::Surroundings, raw) {
                    Err(Fault::Undefined(missing)) if self.is_left_out(raw, &missing) => {}
                    outcome => drop(outcome?),
                }
            }
        }
        Ok(())
    }

    /// Ansible leaves out an entry that builds on the host's own environment, so that this can be gathered. It tells
    /// by what its error quotes: the missing name and, in older releases, the variables that lead there.
    fn is_left_out(&mut self, raw: &Value, missing: &Undefined) -> bool {
        let gathers = matches!(self.step.task.kind(), ModuleKind::GatherFacts | ModuleKind::Setup);
        let names_it = |text: &str| text.contains("ansible_env") || (gathers && text.contains("ansible_facts.env"));
        if missing.name.is_some_and(|name| names_it(name.as_str())) {
            return true;
        }
        if !self.step.dialect().undefined_errors_quote_variables() {
            return false;
        }
        let steps = self.evaluate(Part::Surroundings, |evaluator| {
            evaluator.watch();
            drop(evaluator.render(raw));
            evaluator.take_steps()
        });
        steps.iter().any(|own| quotes(&own.steps, &names_it))
    }
}

/// Whether one of the templates that met an undefined value is `wanted`.
fn quotes(steps: &[Step], wanted: &impl Fn(&str) -> bool) -> bool {
    steps.iter().any(|step| {
        let is_undefined = matches!(step.outcome, Err(Fault::Undefined(_)) | Ok(Value::Undefined(_)));
        let is_wanted = matches!(&step.kind, StepKind::Template { text, .. } if is_undefined && wanted(text));
        is_wanted || quotes(&step.steps, wanted)
    })
}
