//! `debug`, `assert` and `fail`.

use std::sync::Arc;

use super::{option, refuse_option, unsupported_option};
use crate::execute::prediction::{Failure, FailureKind, Skip, is_fatal};
use crate::execute::results::{Answer, Fate};
use crate::execute::{Execution, Held, Part};
use crate::jinja::Expression;
use crate::value::{Contents, Dict, Fault, Mark, Outcome, Text, Unknown, Value};

/// A member that may be undefined, which would make `debug` call the whole value undefined.
fn doubtful_member(value: &Value) -> Option<&Arc<Unknown>> {
    match value {
        _ if !value.holds(Contents::UNKNOWN) => None,
        Value::List(list) => list.members().iter().find_map(doubtful_member),
        Value::Dict(dict) => dict.known().values().find_map(doubtful_member),
        other => other.as_unknown().filter(|unknown| unknown.is_written && unknown.may_be_undefined),
    }
}

impl Execution<'_> {
    pub(super) fn debug(&mut self, args: &Dict) -> Outcome<Answer> {
        let message = args.get("msg");
        if message.is_none() || args.known().len() > 1 {
            if let Some(option) = unsupported_option(args, &["msg", "var", "verbosity"]) {
                return Ok(refuse_option("debug", option));
            }
            if message.is_some() && args.get("var").is_some() {
                return Ok(Answer::bad_arguments("debug takes msg or var, not both"));
            }
            if option(args, "verbosity")
                .map(|level| level.to_text())
                .transpose()?
                .is_some_and(|level| level.trim() != "0" && !level.starts_with('-'))
            {
                let mut answer = Answer::of(Fate::Skipped(Skip::Verbosity));
                self.field(&mut answer, "skipped_reason", || "Verbosity threshold not met.".into());
                return Ok(answer);
            }
        }
        let mut answer = Answer::ok();
        let Some(variable) = args.get("var").filter(|variable| variable.truthy().unwrap_or(true)) else {
            self.field(&mut answer, "msg", || message.cloned().unwrap_or_else(|| "Hello world!".into()));
            return Ok(answer);
        };
        // An expression that is a secret must not be named, in its steps or in its result.
        let is_secret = variable.holds(Contents::SECRET) && !self.step.environment.show_secrets;
        let trace = self.trace.take_if(|_| is_secret);
        let outcome = self.debug_variable(variable);
        self.trace = self.trace.take().or(trace);
        let value = match outcome {
            Err(Fault::Undefined(_)) if is_secret => Value::undefined("the variable is undefined"),
            Ok(value) if is_secret => value.secret(),
            Err(Fault::Undefined(missing)) => Value::Undefined(missing),
            outcome => outcome?,
        };
        let value = match doubtful_member(&value) {
            Some(unknown) => Value::Unknown(unknown.or_undefined()),
            None => value,
        };
        let printed = || if value.is_undefined() { "VARIABLE IS NOT DEFINED!".into() } else { value.clone() };
        self.field(&mut answer, variable.as_str().unwrap_or("var"), printed);
        if let Some(resolved) = self.resolved(&mut answer) {
            resolved.value = Some(self.stated(&value));
        }
        Ok(answer)
    }

    fn debug_variable(&mut self, variable: &Value) -> Outcome {
        let (step, location) = (self.step, Some(self.step.task.spec.location));
        let text = match variable.revealed() {
            unknown @ Value::Unknown(_) => return Ok(unknown),
            Value::Str(text) => text,
            other if step.dialect().debug_var_is_an_expression() => {
                return Err(other.mismatch("the text of an expression in var"));
            }
            other @ (Value::List(_) | Value::Dict(_)) if step.dialect().debug_var_refuses_collections() => {
                return Err(other.mismatch("the name of a variable in var"));
            }
            _ => return Ok(Value::undefined("var is no variable's name")),
        };
        let compiled = step.compiled_variable(&text, || match step.dialect().debug_var_is_an_expression() {
            true => Expression::new(text.clone().into(), location),
            false => Expression::new(
                Value::renderable(Text::new(format!("{{{{{}}}}}", text.as_str()), Mark::Plain), location),
                location,
            ),
        });
        match step.dialect().debug_var_is_an_expression() {
            true => self.evaluate(Part::Variable, |evaluator| evaluator.evaluate(&compiled)),
            false => self.render(Part::Variable, &compiled.written),
        }
    }

    pub(super) fn fail(&mut self, args: &Dict) -> Answer {
        if let Some(option) = unsupported_option(args, &["msg"]) {
            return refuse_option("fail", option);
        }
        let message = args.get("msg").cloned().unwrap_or_else(|| "Failed as requested from task".into());
        Answer::failed(Failure::new(FailureKind::Check, self.message_of(&message)), message)
    }

    pub(super) fn assert(&mut self) -> Outcome<Answer> {
        let (step, spec) = (self.step, &self.step.task.spec);
        let written = spec.arguments.written.as_dict().into_iter().flat_map(Dict::known);
        let mut args = Dict::default();
        for (key, raw) in
            written.filter(|(key, _)| key.as_str() != Some("that") || step.dialect().assert_renders_conditions())
        {
            args.insert(key.clone(), self.render(Part::Arguments, raw)?);
        }
        if let Some(option) = unsupported_option(&args, &["that", "fail_msg", "msg", "success_msg", "quiet"]) {
            return Ok(refuse_option("assert", option));
        }
        let computed = self.computed_assertions()?;
        let conditions = computed.as_deref().unwrap_or(&spec.assertions);
        let given = |name| args.get(name).filter(|value| !value.is_none()).cloned();
        let is_text = |value: &Value| matches!(value.revealed(), Value::Str(_) | Value::Unknown(_) | Value::Omit);
        for message in [given("fail_msg").or_else(|| given("msg")), given("success_msg")].into_iter().flatten() {
            if !message
                .revealed()
                .as_list()
                .map_or_else(|| is_text(&message), |lines| lines.members().iter().all(is_text))
            {
                return Ok(Answer::bad_arguments("a message of assert must be a text or a list of texts"));
            }
        }
        let mut answer = Answer::ok();
        match self.all_hold(conditions, Part::Assertion)? {
            Held::Yes => self
                .field(&mut answer, "msg", || given("success_msg").unwrap_or_else(|| "All assertions passed".into())),
            Held::Maybe(cause) => {
                answer.fields =
                    Dict::default().with_more(Some(crate::value::Unknown::new(cause.clone()))).without(&["skipped"]);
                answer.fate = Fate::CheckMayFail(cause);
            }
            Held::No { at, earlier_doubt } => {
                let (condition, message) = (&conditions[at], given("fail_msg").or_else(|| given("msg")));
                let said =
                    message.as_ref().map(|message| format!(": {}", self.message_of(message))).unwrap_or_default();
                let failure =
                    Failure::new(FailureKind::Check, format!("the assertion `{}` is false{said}", condition.text()));
                answer = Answer::failed(
                    Failure { location: condition.location, ..failure },
                    message.unwrap_or_else(|| "Assertion failed".into()),
                );
                self.field(&mut answer, "evaluated_to", || false.into());
                self.field(&mut answer, "assertion", || {
                    earlier_doubt.map_or_else(|| condition.written.unrendered(), Value::unknown)
                });
            }
        }
        Ok(answer)
    }

    /// The conditions, where they are not written out: `that: "{{ checks }}"`, or `that=...`.
    fn computed_assertions(&mut self) -> Outcome<Option<Vec<Expression>>> {
        let spec = &self.step.task.spec;
        let raw = match spec.arguments.get("that") {
            Some(raw @ Value::Template(_)) => raw.clone(),
            Some(_) if !spec.assertions.is_empty() => return Ok(None),
            Some(raw) => raw.clone(),
            None => self.arguments()?.lookup(&"that".into()).ok_or_else(|| Fault::error("assert needs `that`"))?,
        };
        let condition = |written: &Value| Expression::new(written.clone(), Some(spec.location));
        Ok(Some(match self.render(Part::Arguments, &raw).map(|value| value.revealed()) {
            Ok(Value::List(list)) => list.members().iter().map(condition).collect(),
            Ok(unknown) if unknown.holds(Contents::UNKNOWN) => return Err(unknown.mismatch("conditions")),
            Err(fault) if is_fatal(&fault) => return Err(fault),
            _ => vec![condition(&raw)],
        }))
    }
}
