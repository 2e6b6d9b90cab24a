//! `validate_argument_spec`, which Ansible also puts first in a role that has an argument spec.

use super::Options;
use crate::execute::prediction::{Failure, FailureKind};
use crate::execute::results::{ActionResult, ActionStatus};
use crate::execute::{Execution, Part};
use crate::jinja::{Owner, Scope};
use crate::playbook::argument_spec::Findings;
use crate::source::Message;
use crate::value::{Contents, Dict, Name, Outcome, Value};

impl Execution<'_> {
    pub(super) fn validate_arguments(&mut self) -> Outcome<ActionResult> {
        let args = self.arguments()?;
        let args = Options(&args);
        let Some(options) = args.given("argument_spec") else {
            return Ok(ActionResult::bad_arguments("validate_argument_spec needs argument_spec"));
        };
        let (options, mut given) = (options.revealed(), Dict::default());
        options.refuse(Contents::UNKNOWN)?;
        for key in options.expect_dict()?.known().keys() {
            let name = Name::new(&key.to_text()?);
            if let Some(raw) = self.scope().variable(Owner::Task, name).map(|raw| raw.into_owned()) {
                let value = self.render(Part::Variable, &raw)?;
                if !matches!(value, Value::Omit) {
                    given.insert(key.clone(), value);
                }
            }
        }
        match args.value("provided_arguments") {
            Some(Value::Dict(provided)) => {
                provided.entries()?.iter().for_each(|(key, value)| given.insert(key.clone(), value.clone()))
            }
            other => drop(other.map(|other| other.known().map(drop)).transpose()?),
        }
        let findings = Findings::of(options.expect_dict()?, &given, self.step.dialect().null_argument_is_text());
        Ok(match findings {
            Findings { errors, .. } if !errors.is_empty() => ActionResult::refused(Failure::new(
                FailureKind::Check,
                Message::of(|disclosure| {
                    let errors: Vec<_> = errors.iter().map(|error| error.text(disclosure)).collect();
                    format!("the arguments do not fit the spec: {}", errors.join("; "))
                }),
            )),
            Findings { doubt: Some(cause), .. } => ActionResult::of(ActionStatus::CheckMayFail(cause)),
            _ => {
                let mut answer = ActionResult::ok();
                self.field(&mut answer, "msg", || "The arg spec validation passed".into());
                let context = || args.given("validate_args_context").unwrap_or_else(|| Dict::default().into());
                self.field(&mut answer, "validate_args_context", context);
                answer
            }
        })
    }
}
