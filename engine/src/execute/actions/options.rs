//! An action's arguments, read so that one which may be there is never taken for absent.

use ecow::EcoString;

use crate::execute::Execution;
use crate::execute::results::ActionResult;
use crate::value::{Dict, Outcome, Truth, Value};

#[derive(Clone, Copy)]
pub(super) struct Options<'a>(pub &'a Dict);

impl Options<'_> {
    /// With its secret marks. One that may be absent is an unknown that says so.
    pub fn given(self, name: &str) -> Option<Value> {
        self.0.lookup(&name.into())
    }

    /// Unless it is null, and without its secret marks.
    pub fn value(self, name: &str) -> Option<Value> {
        self.given(name).filter(|value| !value.is_none()).map(|value| value.revealed())
    }

    /// The first of several spellings.
    pub fn first(self, names: &[&str]) -> Option<Value> {
        let (name, others) = names.split_first()?;
        match self.value(name) {
            Some(Value::Unknown(unknown)) if unknown.may_be_absent() => Some(match self.first(others) {
                Some(other) => Value::one_of(&unknown.cause, [unknown.defined(), other]),
                None => Value::Unknown(unknown),
            }),
            value => value.or_else(|| self.first(others)),
        }
    }

    pub fn has(self, name: &str) -> Truth {
        self.given(name).map_or(Truth::False, |value| is_present(&value))
    }

    pub fn has_any(self, names: &[&str]) -> Truth {
        names.iter().fold(Truth::False, |any, name| any.or(self.has(name)))
    }

    pub fn text(self, name: &str) -> Outcome<Option<EcoString>> {
        self.value(name).map(|value| value.to_text()).transpose()
    }

    /// A value that is no boolean counts as `otherwise`.
    pub fn flag(self, name: &str, otherwise: bool) -> Truth {
        match self.value(name).map(|flag| flag.ansible_truth()) {
            Some(Ok(truth)) => truth,
            _ => otherwise.into(),
        }
    }
}

pub(super) fn is_present(value: &Value) -> Truth {
    Truth::unless(value.as_unknown().filter(|unknown| unknown.may_be_absent()).map(|unknown| &unknown.cause))
}

impl Execution<'_> {
    /// The answer of an action whose arguments are wrong. If they only may be, the task may fail.
    pub(super) fn refusal(&mut self, is_wrong: Truth, message: impl FnOnce() -> String) -> Option<ActionResult> {
        match is_wrong {
            Truth::True => return Some(ActionResult::bad_arguments(message())),
            Truth::Maybe(_) => self.may_fail = true,
            Truth::False => {}
        }
        None
    }

    /// The refusal of an argument that the action does not take.
    pub(super) fn unsupported(&mut self, module: &str, given: Options, supported: &[&str]) -> Option<ActionResult> {
        self.may_fail |= given.0.more().is_some();
        let is_other = |key: &Value| !matches!(key, Value::Str(key) if supported.contains(&key.as_str()));
        let mut others = given.0.known().iter().filter(|(key, _)| is_other(key));
        others.find_map(|(key, value)| self.refusal(is_present(value), || format!("{module} has no option {key}")))
    }
}
