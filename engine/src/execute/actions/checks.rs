//! `debug`, `assert` and `fail`.

use std::sync::Arc;

use super::Options;
use crate::execute::arguments::is_omit;
use crate::execute::prediction::{Failure, FailureKind, Skip, is_fatal};
use crate::execute::results::{ActionResult, ActionStatus, open_fields};
use crate::execute::{Execution, Held, Part};
use crate::jinja::Expression;
use crate::value::{Contents, Dict, Fault, Mark, Outcome, Text, Truth, Unknown, Value};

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
    pub(super) fn debug(&mut self, args: Options) -> Outcome<ActionResult> {
        let (message, mut may_skip) = (args.given("msg"), None);
        if message.is_none() || args.0.known().len() > 1 || args.0.more().is_some() {
            let both = args.has("msg").and(args.has("var"));
            let refusal = self.unsupported("debug", args, &["msg", "var", "verbosity"]);
            if let Some(refusal) = refusal.or_else(|| self.refusal(both, || "debug takes msg or var, not both".into()))
            {
                return Ok(refusal);
            }
            let verbosity = self.step.environment.loader.config.verbosity;
            match args.text("verbosity") {
                Ok(Some(level)) if !level.trim().parse().is_ok_and(|level: i64| level <= verbosity) => {
                    let mut answer = ActionResult::of(ActionStatus::Skipped(Skip::Verbosity));
                    self.field(&mut answer, "skipped_reason", || "Verbosity threshold not met.".into());
                    return Ok(answer);
                }
                Err(Fault::Unknown(level)) => may_skip = Some(level.cause.clone()),
                outcome => drop(outcome?),
            }
        }
        let mut answer = ActionResult { may_skip, ..ActionResult::ok() };
        let variable = args.given("var").filter(|variable| !matches!(variable.truth(), Ok(Truth::False)));
        let Some(variable) = &variable else {
            let or_greeting = |message: Value| match &message {
                Value::Unknown(unknown) if unknown.may_be_absent() => Value::unknown(unknown.cause.clone()),
                _ => message,
            };
            self.field(&mut answer, "msg", || message.map_or_else(|| "Hello world!".into(), or_greeting));
            return Ok(answer);
        };
        // An expression that is a secret must not be named, in its steps or in its result.
        let is_secret = variable.holds(Contents::SECRET);
        let trace = self.trace.take_if(|_| is_secret);
        let outcome = self.debug_variable(variable);
        self.trace = self.trace.take().or(trace);
        let value = match outcome {
            Err(Fault::Undefined(missing)) if is_secret => {
                let mut message = missing.message.clone();
                message.withhold("the variable is undefined");
                Value::undefined(message)
            }
            Ok(value) if is_secret => value.secret(),
            Err(Fault::Undefined(missing)) => Value::Undefined(missing),
            outcome => outcome?,
        };
        let value = match doubtful_member(&value) {
            Some(unknown) => Value::Unknown(unknown.or_undefined()),
            None => value,
        };
        let printed = || match &value {
            Value::Undefined(_) => "VARIABLE IS NOT DEFINED!".into(),
            Value::Unknown(unknown) if unknown.may_be_undefined => Value::unknown(unknown.cause.clone()),
            value => value.clone(),
        };
        match variable {
            Value::Unknown(unknown) => answer.fields = open_fields(&unknown.cause),
            Value::Str(key) => self.field(&mut answer, key, printed),
            _ => self.field(&mut answer, "var", printed),
        }
        if let Some(resolved) = self.resolved(&mut answer) {
            resolved.value = Some(self.stated(&value));
        }
        Ok(answer)
    }

    fn debug_variable(&mut self, variable: &Value) -> Outcome {
        let (step, location) = (self.step, Some(self.step.task.spec.location));
        let text = match variable.revealed() {
            unknown @ Value::Unknown(_) => return Ok(unknown),
            Value::Str(text) if text.mark() == Mark::Unsafe && step.dialect().debug_var_skips_unsafe_text() => {
                return Ok(Text::new(format!("{{{{{}}}}}", text.as_str()), Mark::Unsafe).into());
            }
            Value::Str(text) => text,
            other if step.dialect().debug_var_is_an_expression() => {
                return Err(other.mismatch("the text of an expression in var"));
            }
            other @ (Value::List(_) | Value::Dict(_)) if step.dialect().debug_var_refuses_collections() => {
                return Err(other.mismatch("the name of a variable in var"));
            }
            _ => return Ok(Value::undefined("var is no variable's name")),
        };
        if !matches!(variable, Value::Str(text) if text.mark() == Mark::Trusted) {
            self.evaluate(Part::Variable, |evaluator| evaluator.check_trust(variable))?;
        }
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

    pub(super) fn fail(&mut self, args: Options) -> ActionResult {
        if let Some(refusal) = self.unsupported("fail", args, &["msg"]) {
            return refusal;
        }
        let message = args.given("msg").unwrap_or_else(|| "Failed as requested from task".into());
        ActionResult::failed(Failure::new(FailureKind::Check, self.message_of(&message)), message)
    }

    pub(super) fn assert(&mut self) -> Outcome<ActionResult> {
        let (step, spec) = (self.step, &self.step.task.spec);
        let written = spec.arguments.written.as_dict().into_iter().flat_map(Dict::known);
        let mut args = Dict::default();
        for (key, raw) in written.filter(|(key, _)| {
            !matches!(key, Value::Str(key) if key.as_str() == "that") || step.dialect().assert_renders_conditions()
        }) {
            args.insert(key.clone(), self.render(Part::Arguments, raw)?);
        }
        let args = Options(&args);
        if let Some(refusal) = self.unsupported("assert", args, &["that", "fail_msg", "msg", "success_msg", "quiet"]) {
            return Ok(refusal);
        }
        let is_odd = |quiet: Value| quiet.ansible_truth().is_err() && !is_omit(&quiet);
        if step.dialect().assert_checks_quiet() && args.value("quiet").is_some_and(is_odd) {
            return Ok(ActionResult::bad_arguments("the option quiet of assert must be a boolean"));
        }
        let computed = self.computed_assertions()?;
        let conditions = computed.as_deref().unwrap_or(&spec.assertions);
        let given = |name| args.given(name).filter(|value| !value.is_none());
        let is_text = |value: &Value| matches!(value.revealed(), Value::Str(_) | Value::Unknown(_) | Value::Omit);
        for message in [given("fail_msg").or_else(|| given("msg")), given("success_msg")].into_iter().flatten() {
            if !message
                .revealed()
                .as_list()
                .map_or_else(|| is_text(&message), |lines| lines.members().iter().all(is_text))
            {
                return Ok(ActionResult::bad_arguments("a message of assert must be a string or a list of strings"));
            }
        }
        let mut answer = ActionResult::ok();
        match self.all_hold(conditions, Part::Assertion)? {
            Held::Yes => self
                .field(&mut answer, "msg", || given("success_msg").unwrap_or_else(|| "All assertions passed".into())),
            Held::Maybe(cause) => {
                answer.fields = open_fields(&cause);
                answer.status = ActionStatus::CheckMayFail(cause);
            }
            Held::No { at, earlier_doubt } => {
                let (condition, message) = (&conditions[at], given("fail_msg").or_else(|| given("msg")));
                let said = message
                    .as_ref()
                    .map(|message| crate::message!(": {}", self.message_of(message)))
                    .unwrap_or_default();
                let failure = Failure::new(
                    FailureKind::Check,
                    said.map(|said| format!("the assertion `{}` is false{said}", condition.text())),
                );
                answer = ActionResult::failed(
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
        let rendered = self.render(Part::Arguments, &raw);
        let is_secret = rendered.as_ref().is_ok_and(|value| value.holds(Contents::SECRET));
        let member = |given: &Value| {
            if is_secret { condition(given) } else { Expression::computed(given.clone(), Some(spec.location)) }
        };
        Ok(Some(match rendered.map(|value| value.revealed()) {
            Ok(Value::List(list)) => list.items()?.iter().map(member).collect(),
            Ok(Value::Unknown(unknown)) => return Err(Fault::Unknown(unknown)),
            Err(fault) if is_fatal(&fault) => return Err(fault),
            _ => vec![condition(&raw)],
        }))
    }
}
