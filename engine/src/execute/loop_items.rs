//! What `loop` and `with_NAME` go through.

use ecow::EcoString;

use super::prediction::is_fatal;
use super::{Execution, Part};
use crate::builtin::PluginKind;
use crate::jinja::Plugin;
use crate::playbook::Loop;
use crate::value::{Dict, Fault, List, Outcome, Shape, Slots, Types, Unknown, Value};

impl Execution<'_> {
    pub(super) fn loop_items(&mut self, each: &Loop) -> Outcome {
        let Some(lookup) = each.lookup.as_ref() else { return self.render(Part::Loop, &each.items).map(spread_secret) };
        let terms = match lookup.rsplit('.').next() {
            Some("first_found") => self.render_what_is_defined(&each.items)?.unwrap_or_else(|| Vec::new().into()),
            // The lookup then gets a term that is a template as it is written.
            _ if let Value::List(terms) = &each.items
                && !self.step.environment.loader.config.allow_embedded_templates =>
            {
                let term = |raw: &Value| match raw {
                    Value::Template(_) => Ok(raw.unrendered()),
                    _ => self.render(Part::Loop, raw),
                };
                terms.members().iter().map(term).collect::<Outcome>()?
            }
            _ => self.render(Part::Loop, &each.items)?,
        };
        self.look_up(lookup, terms).map(spread_secret)
    }

    fn look_up(&mut self, lookup: &EcoString, terms: Value) -> Outcome {
        let terms = match spread_secret(terms) {
            Value::Dict(terms) if self.step.dialect().loop_terms_are_iterated() && !lookup.ends_with("dict") => {
                terms.entries()?.keys().cloned().collect()
            }
            Value::Omit => return Err(Fault::error("a loop cannot be `omit`")),
            // It may be a list of any number of terms.
            Value::Unknown(terms) if terms.candidates.is_empty() && terms.patterns() == ["*"] => {
                let is_dict = matches!(lookup.as_str(), "dict" | "ansible.builtin.dict")
                    && matches!(self.step.environment.plugins.find(PluginKind::Lookup, lookup), Ok(Plugin::Lookup(_)));
                let Some(entries) = terms.shape.entries(&terms.cause).filter(|_| is_dict) else {
                    return Ok(Value::Unknown(terms.without_candidates()));
                };
                let is_unsafe = self.step.dialect().unsafe_text();
                let marked = entries.as_slice().iter().map(|slot| match slot.value() {
                    Some(entry) if is_unsafe => slot.holding(entry.marked_unsafe()),
                    _ => slot.clone(),
                });
                return Ok(Value::shaped(&terms.cause, Shape::sequence(Types::LIST, Slots::new(marked, false))));
            }
            Value::Unknown(terms) if !terms.candidates.is_empty() => {
                let each = terms.candidates.iter().map(|one| match self.look_up(lookup, one.clone()) {
                    Err(Fault::Unknown(unknown)) => Ok(Value::Unknown(unknown)),
                    Err(fault) if !is_fatal(&fault) => Ok(Value::undefined("the lookup fails")),
                    outcome => outcome,
                });
                return Ok(Value::one_of(&terms.cause, each.collect::<Outcome<Vec<_>>>()?));
            }
            terms => terms,
        };
        let listed = terms.as_list().map_or(std::slice::from_ref(&terms), List::members);
        let found = spread_secret(self.evaluate(Part::Loop, |evaluator| evaluator.loop_lookup(lookup, listed))?);
        Ok(match (&found, terms.as_list().is_some_and(|terms| !terms.is_ordered())) {
            (Value::List(list), true) => List::clone(list).unordered().into(),
            (Value::List(_) | Value::Unknown(_), _) => found,
            _ => vec![found].into(),
        })
    }

    /// `first_found` passes over the names that use an undefined variable.
    fn render_what_is_defined(&mut self, raw: &Value) -> Outcome<Option<Value>> {
        let mut defined = |raw| self.render_what_is_defined(raw).transpose();
        match raw {
            Value::List(list) => list.members().iter().filter_map(defined).collect::<Outcome<Value>>().map(Some),
            Value::Dict(dict) => {
                let entries =
                    dict.known().iter().filter_map(|(key, raw)| Some(defined(raw)?.map(|value| (key.clone(), value))));
                Ok(Some(entries.collect::<Outcome<Dict>>()?.into()))
            }
            _ => match self.render(Part::Loop, raw) {
                Err(Fault::Undefined(_)) => Ok(None),
                outcome => outcome.map(Some),
            },
        }
    }
}

/// A secret list, as a list of secrets.
fn spread_secret(value: Value) -> Value {
    match &value {
        Value::Secret(inner) if inner.as_list().is_some() => inner.map_children(|item| item.clone().secret()),
        Value::Unknown(unknown) if unknown.candidates.iter().any(|one| matches!(one, Value::Secret(_))) => {
            let candidates = unknown.candidates.iter().cloned().map(spread_secret).collect();
            Value::Unknown(Unknown { candidates, ..Unknown::clone(unknown) }.into())
        }
        _ => value,
    }
}
