//! `set_fact` and `set_stats`.

use std::sync::Arc;

use super::option;
use crate::execute::results::Answer;
use crate::execute::{Change, Execution, Part, Target};
use crate::playbook::check_variable_name;
use crate::value::{Contents, Definition, Dict, Name, Outcome, Shape, Template, Types, Unknown, Value};
use crate::vars::{FactLayer, FactSource, Level};

/// Before 2.19, `set_fact` takes these texts for booleans.
fn as_boolean(value: &Value) -> Value {
    match value {
        Value::Secret(inner) => as_boolean(inner).secret(),
        Value::Unknown(unknown) if !unknown.candidates.is_empty() => {
            Value::one_of(&unknown.cause, unknown.candidates.iter().map(as_boolean))
        }
        Value::Unknown(unknown) if unknown.shape.may_be(Types::TEXT) && !unknown.is_bare() => {
            let words = ["true", "yes", "false", "no"];
            let lower =
                unknown.shape.parts_or_gap(&unknown.cause).map_texts(|text| text.to_lowercase().as_str().into());
            let shape = Shape { types: unknown.shape.types | Types::BOOL, ..unknown.shape.clone() };
            match words.iter().any(|word| lower.can_be(word)) {
                true => Value::Unknown(Arc::new(Unknown { shape, truth: None, ..Unknown::clone(unknown) })),
                false => value.clone(),
            }
        }
        Value::Str(text) if ["true", "yes"].iter().any(|word| text.eq_ignore_ascii_case(word)) => true.into(),
        Value::Str(text) if ["false", "no"].iter().any(|word| text.eq_ignore_ascii_case(word)) => false.into(),
        other => other.clone(),
    }
}

impl Execution<'_> {
    pub(super) fn set_fact(&mut self, args: &Dict) -> Outcome<Answer> {
        let (step, spec) = (self.step, &self.step.task.spec);
        let loader = step.environment.loader;
        let converts = step.dialect().set_fact_converts_booleans() && !loader.config.jinja2_native;
        let cacheable = option(args, "cacheable").and_then(|flag| flag.as_ansible_bool()) == Some(true);
        let (target, mut facts, mut count) = (self.target(), Dict::default(), 0);
        for (key, value) in args.known().iter().filter(|(key, _)| key.as_str() != Some("cacheable")) {
            count += 1;
            let name = match key {
                Value::Str(text) if Template::is_in(text) => {
                    self.render(Part::Arguments, &key.with_templates(Some(spec.location)))?
                }
                other => other.clone(),
            };
            if let Value::Unknown(unknown) = &name {
                self.effect(Change::SetAnything(unknown.cause.clone()));
                continue;
            }
            let (is_secret, name) = (name.holds(Contents::SECRET) && !loader.show_secrets, name.to_text()?);
            if let Err(problem) = check_variable_name(&name, loader) {
                let answer = Answer::bad_arguments(problem);
                return Ok(if is_secret { answer.without_secrets() } else { answer });
            }
            let omitted = value.as_unknown().filter(|unknown| unknown.may_be_absent());
            let value = if converts { as_boolean(value) } else { value.clone() };
            if cacheable || step.needs_result {
                facts.insert(name.clone(), value.clone());
            }
            let definition = Definition {
                value: self.as_variable(&value),
                location: spec.arguments.place_of(key).unwrap_or(spec.location),
            };
            self.set(Level::SetFact, Name::new(&name), definition, &target);
            if let (Some(unknown), Some(effect)) = (omitted, self.effects.last_mut()) {
                effect.doubt = Some(unknown.cause.clone());
            }
        }
        if let Some(more) = args.more() {
            self.effect(Change::SetAnything(more.cause.clone()));
        } else if count == 0 && step.dialect().refuses_empty_set_fact() {
            return Ok(Answer::bad_arguments("set_fact needs at least one variable"));
        }
        let (mut answer, facts) = (Answer::ok(), Arc::new(facts));
        self.field(&mut answer, "ansible_facts", || Value::Dict(facts.clone()));
        if cacheable {
            self.effect(Change::Facts(
                FactLayer::Known { facts, location: spec.location, source: FactSource::Task },
                target,
            ));
        }
        Ok(answer)
    }

    /// Later items of the loop, and the task's own checks, see it too.
    pub(super) fn set(&mut self, level: Level, name: Name, definition: Definition, target: &Target) {
        if self.step.reads_itself && matches!(target, Target::Own) {
            self.set_local(name, definition.value.clone());
        }
        self.effect(Change::Set { level, name, definition, target: target.clone() });
    }

    pub(super) fn set_stats(&mut self, args: &Dict) -> Answer {
        let mut answer = Answer::ok();
        let flag = |name, otherwise: bool| {
            option(args, name).and_then(|flag| flag.as_ansible_bool()).unwrap_or(otherwise).into()
        };
        let data = args.get("data").cloned().unwrap_or_else(|| Dict::default().into());
        let stats = [("data", data), ("per_host", flag("per_host", false)), ("aggregate", flag("aggregate", true))];
        self.field(&mut answer, "ansible_stats", || Value::dict(stats));
        answer
    }
}
