//! `set_fact` and `set_stats`.

use std::sync::Arc;

use super::Options;
use super::options::is_present;
use crate::execute::names::Takes;
use crate::execute::results::ActionResult;
use crate::execute::{Change, Effect, Execution, Part, Target};
use crate::playbook::check_variable_name;
use crate::value::{Cause, Contents, Definition, Dict, Name, Outcome, Shape, Template, Truth, Types, Unknown, Value};
use crate::vars::{FactLayer, FactSource, Level, OpenFacts, Wildcard};

/// Before 2.19, `set_fact` takes these strings for booleans.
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
    pub(super) fn set_fact(&mut self, args: Options) -> Outcome<ActionResult> {
        let (step, spec) = (self.step, &self.step.task.spec);
        let loader = step.environment.loader;
        let converts = step.dialect().set_fact_converts_booleans() && !loader.config.jinja2_native;
        let cacheable = args.flag("cacheable", false);
        let (target, mut facts, mut count) = (self.target(), Dict::default(), 0);
        // Why one of `facts` may not be set, and why there may be others.
        let (mut doubt, mut more) = (None, args.0.more().map(|more| more.cause.clone()));
        more.iter().for_each(|cause| self.set_any(Level::SetFact, cause));
        for (key, value) in args.0.known() {
            let name = match key {
                Value::Str(text) if text.as_str() == "cacheable" => continue,
                Value::Str(text) if Template::is_in(text) => {
                    self.render(Part::Arguments, &key.with_templates(Some(spec.location)))?
                }
                other => other.clone(),
            };
            count += 1;
            let omitted = is_present(value).cause().cloned();
            let value = value.as_unknown().map_or_else(|| value.clone(), |unknown| unknown.defined());
            let value = if converts { as_boolean(&value) } else { value };
            let location = spec.arguments.place_of(key).unwrap_or(spec.location);
            let definition = Definition { value: self.as_variable(&value), location };
            for one in self.names_in(&name, Takes::OneName)? {
                if let Value::Unknown(unknown) = &one.name {
                    let cause = more.insert(unknown.cause.clone());
                    for glob in one.globs() {
                        let (definition, cause) = (definition.clone(), cause.clone());
                        self.set_unnamed(Wildcard { level: Level::SetFact, glob, definition, cause });
                    }
                    continue;
                }
                let (text, own_doubt) = (one.name.to_text()?, one.doubt.or(omitted.clone()));
                if let Err(problem) = check_variable_name(&text, loader) {
                    let Some(answer) = self.refusal(Truth::unless(own_doubt.as_ref()), || problem) else { continue };
                    return Ok(if name.holds(Contents::SECRET) { answer.without_secrets() } else { answer });
                }
                if !cacheable.is_false() || step.needs_result {
                    facts.insert(text.clone(), value.clone());
                }
                self.set(Level::SetFact, Name::new(&text), definition.clone(), &target, own_doubt.as_ref());
                doubt = doubt.or(own_doubt);
            }
        }
        if count == 0 && more.is_none() && step.dialect().refuses_empty_set_fact() {
            return Ok(ActionResult::bad_arguments("set_fact needs at least one variable"));
        }
        let (mut answer, facts) = (ActionResult::ok(), Arc::new(facts));
        let unsure = doubt.clone().or(more.clone());
        self.field(&mut answer, "ansible_facts", || unsure.map_or_else(|| Value::Dict(facts.clone()), Value::unknown));
        if let Some(uncached) = cacheable.if_possible() {
            let layer = FactLayer::Known { facts, location: spec.location, source: FactSource::Task };
            self.effects.push(Effect { change: Change::Facts(layer, target), doubt: uncached.or(doubt) });
            more.into_iter().for_each(|cause| self.add_facts(FactLayer::Open(OpenFacts::Unnamed(cause))));
        }
        Ok(answer)
    }

    /// Later items of the loop, and the task's own checks, see it too.
    pub(super) fn set(
        &mut self,
        level: Level,
        name: Name,
        definition: Definition,
        target: &Target,
        doubt: Option<&Arc<Cause>>,
    ) {
        match (target, doubt) {
            _ if !self.step.reads_itself => {}
            (Target::Own, None) => self.set_local(name, definition.value.clone()),
            (Target::Own, Some(cause)) | (Target::Anyone(cause), _) => self.set_local(
                name,
                Value::one_of(cause, [self.widened(name, cause, &self.locals), definition.value.clone()]),
            ),
            (Target::Delegate(_) | Target::Nobody, _) => {}
        }
        let change = Change::Set { level, name, definition, target: target.clone() };
        self.effects.push(Effect { change, doubt: doubt.cloned() });
    }

    pub(in crate::execute) fn set_unnamed(&mut self, wildcard: Wildcard) {
        if self.step.reads_itself {
            self.wild_locals.push(wildcard.clone());
        }
        let target = self.target();
        self.effect(Change::SetUnnamed(wildcard, target));
    }

    pub(super) fn set_stats(&mut self, args: Options) -> ActionResult {
        let mut answer = ActionResult::ok();
        let data = args.given("data").unwrap_or_else(|| Dict::default().into());
        let names = data.as_dict().into_iter().flat_map(|data| data.known().keys());
        for name in names.filter_map(|name| name.to_text().ok()).filter(|name| !Template::is_in(name)) {
            if let Err(problem) = check_variable_name(&name, self.step.environment.loader) {
                return ActionResult::bad_arguments(problem);
            }
        }
        let (per_host, aggregate) = (args.flag("per_host", false), args.flag("aggregate", true));
        let stats = [("data", data), ("per_host", per_host.into()), ("aggregate", aggregate.into())];
        self.field(&mut answer, "ansible_stats", || Value::dict(stats));
        answer
    }
}
