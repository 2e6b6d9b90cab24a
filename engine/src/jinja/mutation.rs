//! Calls of methods that change a container in place.

use std::sync::Arc;

use super::call::Arguments;
use super::evaluator::Evaluator;
use crate::python::{estimate, methods};
use crate::value::{Cause, CauseKind, Dict, Fault, Outcome, Shape, Types, Unknown, Value};

impl Evaluator<'_> {
    pub(super) fn mutate(&mut self, receiver: &Value, name: &str, mut arguments: Arguments) -> Outcome {
        // Then it is not known which names see the change.
        let aliased = match receiver {
            Value::Unknown(unknown) => Some(unknown.cause.clone()),
            known => self.render.composition().heap.why_frozen(known.known()?),
        };
        if let Some(cause) = aliased {
            self.forget_changes(&cause);
            self.may_be_undefined(&cause);
            return Ok(Value::Unknown(Unknown::new(cause).or_undefined()));
        }
        // What is added keeps its identity; what is only looked into is read as it is now.
        if !matches!(name, "append" | "insert" | "setdefault" | "__setitem__") {
            arguments.positional.iter_mut().for_each(|value| *value = self.current(std::mem::take(value)));
        }
        self.step()?;
        // With an undefined argument, the call does not happen at all.
        let may_fail = |it: &&Arc<Unknown>| it.may_be_undefined || it.cause.kind == CauseKind::Unsupported;
        let doubt = arguments.as_args().all().filter_map(Value::as_unknown).find(may_fail).map(|it| it.cause.clone());
        let Some(cause) = doubt.filter(|_| self.dialect.wraps_calls()) else {
            return self.change(receiver, name, &arguments);
        };
        for value in arguments.values_mut() {
            *value = value.as_unknown().map_or_else(|| value.clone(), |unknown| unknown.defined());
        }
        Ok(self.perhaps(&cause, &mut |this| this.change(receiver, name, &arguments))?.or_missing(&cause))
    }

    fn change(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Outcome {
        let mut before = None;
        let outcome = self.render.composition().heap.change(receiver, |contents| {
            // An unknown argument is met before anything is changed.
            let outcome = methods::mutate(contents, name, arguments.as_args());
            before = matches!(outcome, Err(Fault::Unknown(_))).then(|| contents.clone());
            outcome
        });
        let (Err(Fault::Unknown(unknown)), Some(before)) = (&outcome, before) else { return outcome };
        let cause = &unknown.cause;
        arguments.as_args().all().for_each(|value| self.note_use(value));
        let added = match (name, arguments.positional.as_slice()) {
            ("append", [item]) => Some(vec![item.clone()].into()),
            ("extend", [items]) => {
                let items = self.usable(items.clone())?.walked()?;
                Some(Value::shaped(cause, Shape::sequence(Types::LIST, items)))
            }
            _ => None,
        };
        let after = self.contents_after(&before, added, cause)?;
        self.render.composition().heap.change(receiver, |contents| Ok(std::mem::replace(contents, after)))?;
        let gives_nothing = matches!(name, "append" | "extend" | "insert" | "update" | "remove" | "sort" | "reverse");
        self.settle(Fault::Unknown(unknown.or_undefined())).map(|any| if gives_nothing { Value::None } else { any })
    }

    /// What a container holds after a change that is not known, or that adds the list `added`.
    fn contents_after(&mut self, before: &Value, added: Option<Value>, cause: &Arc<Cause>) -> Outcome {
        let types = before.shape().types;
        if types == Types::DICT && self.dialect.nested_undefined_fails() {
            return Ok(Dict::default().with_more(Some(Unknown::new(cause.clone()))).into());
        }
        let Some(added) = added.filter(|_| types == Types::LIST) else { return Ok(Value::of_type(cause, types)) };
        let [before, added] = [self.frozen(before.clone(), cause)?, self.frozen(added, cause)?];
        let (before, added) = (self.usable(before)?, self.usable(added)?);
        Ok(estimate::sum(&before, &added, cause).unwrap_or_else(|| Value::of_type(cause, types)))
    }
}
