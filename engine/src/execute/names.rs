//! The names of groups, hosts, handlers or variables that a value may give.

use std::sync::Arc;

use super::Execution;
use crate::standing::Standing;
use crate::value::{Cause, Outcome, Slot, Types, Value};

#[derive(Clone, Debug)]
pub struct Named {
    /// A string, or an unknown one with no candidates.
    pub name: Value,
    /// Why it may not be among the names. An unknown name always has one.
    pub doubt: Option<Arc<Cause>>,
    /// Whether it stands for any number of names that fit.
    pub is_many: bool,
}

impl Named {
    fn certain(name: impl Into<Value>) -> Self {
        Self { name: name.into(), doubt: None, is_many: false }
    }

    fn fitting(glob: &str, cause: &Arc<Cause>) -> Self {
        Self { name: Value::matching(cause, glob), doubt: Some(cause.clone()), is_many: false }
    }

    pub fn any(cause: &Arc<Cause>) -> Self {
        Self { is_many: true, ..Self::fitting("*", cause) }
    }

    /// Globs of which the name matches one.
    pub fn globs(&self) -> Vec<ecow::EcoString> {
        match &self.name {
            Value::Unknown(unknown) => unknown.patterns(),
            name => name.to_text().into_iter().map(|name| crate::python::glob_literal(&name).into()).collect(),
        }
    }

    /// With `change` applied to what is known of the name.
    pub(super) fn map(self, change: impl Fn(&str) -> String) -> Self {
        let name = match &self.name {
            Value::Unknown(unknown) => Value::matching(&unknown.cause, &change(&unknown.patterns().concat())),
            Value::Str(text) => change(text).into(),
            other => other.clone(),
        };
        Self { name, ..self }
    }
}

/// What a value that is no list is to the keyword or option that takes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    OneName,
    NameOrList,
    /// A string is split at its commas.
    TextOrList,
}

impl Execution<'_> {
    pub(super) fn names_in(&self, value: &Value, takes: Takes) -> Outcome<Vec<Named>> {
        Ok(match value {
            Value::Secret(inner) => self.names_in(inner, takes)?,
            Value::List(list) if takes != Takes::OneName => {
                let each = list.members().iter().map(|member| self.names_in(member, Takes::OneName));
                each.collect::<Outcome<Vec<_>>>()?.concat()
            }
            Value::Str(text) if takes == Takes::TextOrList => parts(text).map(Named::certain).collect(),
            Value::Unknown(unknown) if !unknown.candidates.is_empty() => {
                let absent = |one: &Value| one.is_undefined() || one.is_none();
                let each = unknown
                    .candidates
                    .iter()
                    .map(|one| if absent(one) { Ok(Vec::new()) } else { self.names_in(one, takes) });
                either(&unknown.cause, &each.collect::<Outcome<Vec<_>>>()?)
            }
            Value::Unknown(unknown)
                if takes != Takes::OneName && unknown.shape.is(Types::LIST) && !unknown.shape.is_secret =>
            {
                let (cause, mut names) = (&unknown.cause, Vec::new());
                for slot in value.walked()?.as_slice() {
                    let own = slot.value().map(|item| self.names_in(item, Takes::OneName)).transpose()?;
                    let is_certain = matches!(slot, Slot::Item(_)) && !unknown.may_be_undefined;
                    let in_doubt =
                        |one: Named| Named { doubt: one.doubt.or((!is_certain).then(|| cause.clone())), ..one };
                    names.extend(own.unwrap_or_else(|| vec![Named::any(cause)]).into_iter().map(in_doubt));
                }
                names
            }
            Value::Unknown(unknown) => {
                let (globs, cause) = (unknown.patterns(), &unknown.cause);
                match takes {
                    Takes::NameOrList | Takes::TextOrList if globs == ["*"] => vec![Named::any(cause)],
                    Takes::TextOrList => {
                        self.step.environment.loader.relies.on(Standing::NamesHoldNoComma);
                        globs.iter().flat_map(|glob| parts(glob)).map(|glob| Named::fitting(glob, cause)).collect()
                    }
                    _ => globs.iter().map(|glob| Named::fitting(glob, cause)).collect(),
                }
            }
            other => vec![Named::certain(other.to_text()?)],
        })
    }
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|name| !name.is_empty())
}

/// The names of one of the lists. A name is certain if it is so in each.
fn either(cause: &Arc<Cause>, lists: &[Vec<Named>]) -> Vec<Named> {
    let mut all: Vec<Named> = Vec::new();
    for one in lists.iter().flatten() {
        let has_it =
            |list: &Vec<Named>| list.iter().any(|other| other.doubt.is_none() && other.name.identical(&one.name));
        if one.name.as_unknown().is_some() || !all.iter().any(|known| known.name.identical(&one.name)) {
            all.push(Named { doubt: (!lists.iter().all(has_it)).then(|| cause.clone()), ..one.clone() });
        }
    }
    all
}
