//! Reading variables, and rendering the templates inside them.

use std::borrow::Cow;
use std::sync::Arc;

use super::corners::with_sequences_as_lists;
use super::evaluator::{Evaluator, Flags};
use super::files::{self, Overlay};
use super::heap::deep_copy;
use super::scope::{Owner, Scope};
use super::trace::StepKind;
use super::{globals, objects};
use crate::name;
use crate::reuse::Input;
use crate::value::{Contents, ErrorKind, Fault, Name, Outcome, Types, Undefined, Unknown, Value};

/// A value whose members may still be templates, and whose variables they are rendered in.
pub(super) struct Lazy {
    pub value: Value,
    pub owner: Owner,
}

impl From<Value> for Lazy {
    fn from(value: Value) -> Self {
        Self { value, owner: Owner::Task }
    }
}

/// Whether the scope can give one member of this variable without building all of it.
pub(super) fn has_members(name: Name) -> bool {
    name == name!("ansible_facts") || name == name!("groups")
}

pub(super) fn read<'a>(scope: &'a dyn Scope, overlays: &[Overlay], owner: Owner, name: Name) -> Option<Cow<'a, Value>> {
    let of_files = overlays.iter().rev().take_while(|_| owner == Owner::Task);
    of_files
        .filter_map(|overlay| overlay.variable(name, scope))
        .next()
        .map(Cow::Owned)
        .or_else(|| scope.variable(owner, name))
}

const SCALARS: Types = Types::NUMBER.union(Types::NONE);

fn is_scalar(value: &Value) -> bool {
    match value {
        Value::Secret(inner) => is_scalar(inner),
        // Whether a bare unknown becomes text is unknown too.
        Value::Unknown(unknown) if unknown.candidates.is_empty() => unknown.is_bare() || unknown.shape.is(SCALARS),
        Value::Unknown(unknown) => unknown.candidates.iter().all(|one| is_scalar(one) || one.is_undefined()),
        other => other.is_none() || other.as_float().is_some(),
    }
}

impl<'a> Evaluator<'a> {
    /// The raw value of one of Ansible's variables.
    pub(super) fn raw_variable(&mut self, owner: Owner, name: Name) -> Option<Cow<'a, Value>> {
        if !self.overlays.is_empty() && files::is_file_variable(name) {
            self.note(Input::Variable(name));
        }
        let value = read(self.scope, &self.overlays, owner, name);
        self.last_variable = Some(name);
        value
    }

    /// `name[key]`, if the scope can give it alone. The inner `None` means that there is no such key.
    pub(super) fn raw_member(&mut self, owner: Owner, name: Name, key: &Value) -> Option<Option<Value>> {
        let Value::Str(key) = key else { return None };
        if self.has_custom_overlay() {
            return None;
        }
        let value = self.scope.member(owner, name, key)?.map(Cow::into_owned);
        if self.trace.is_some() {
            let kind = |_: &Self| StepKind::Variable { owner, name, member: Some(key.shared().clone()) };
            let shown = value.clone().unwrap_or_else(|| Value::undefined(format!("'{name}' has no key {key:?}")));
            drop(self.traced(kind, |_| Ok(shown)));
        }
        Some(value)
    }

    /// The variable, if it is written as a number, a boolean or None.
    pub(super) fn scalar_variable(&mut self, name: Name) -> Option<Value> {
        let owner = self.owner;
        let raw = self.raw_variable(owner, name).filter(|raw| is_scalar(raw))?.into_owned();
        if raw.as_unknown().is_some_and(|unknown| unknown.may_be_undefined) {
            self.flags |= Flags::MAY_FAIL;
        }
        self.traced(|_| StepKind::Variable { owner, name, member: None }, |_| Ok(raw)).ok()
    }

    /// Adds to what `{{ name }}` printed those candidates of the variable that would keep their type.
    pub(super) fn with_scalar_candidates(&mut self, name: Name, printed: Value) -> Value {
        let Some(raw) = self.raw_variable(self.owner, name) else { return printed };
        let Some(unknown) = raw.as_unknown() else { return printed };
        let options = if unknown.candidates.is_empty() { std::slice::from_ref(&*raw) } else { &unknown.candidates };
        let kept = |one: &Value| match one {
            _ if is_scalar(one) => Some(one.clone()),
            Value::Unknown(open) if open.shape.may_be(SCALARS) => {
                Some(Value::of_type(&open.cause, open.shape.types & SCALARS))
            }
            _ => None,
        };
        Value::either(&unknown.cause, options.iter().filter_map(kept).chain([printed]))
    }

    /// Before 2.19, a broken variable fails the template even if its branch is not taken.
    pub(super) fn resolve_free_names(&mut self, names: &[Name]) -> Outcome<()> {
        if self.dialect.lazy_variables() || self.render.is_isolated() {
            return Ok(());
        }
        for &name in names {
            if has_members(name) {
                self.render.read_unsafe |= name == name!("ansible_facts");
            } else {
                // An undefined variable is no failure until it is used.
                let (resolved, doubt) = self.watching_definedness(|this| this.variable(name));
                self.pass_on(doubt.filter(|_| self.dialect.undefined_inside_variables_fails()));
                resolved?;
            }
        }
        Ok(())
    }

    /// What a name means in the running template.
    pub(super) fn variable(&mut self, name: Name) -> Outcome<Lazy> {
        if let Some(value) = self.render.local(name) {
            return Ok(value.clone().into());
        }
        if self.render.is_isolated() {
            if self.dialect.isolated_files_cannot_read_names() {
                crate::bail!("a file that is included or imported without context cannot read '{name}'");
            }
            return Ok(self.global(name).into());
        }
        if let Some((_, value, doubt)) = self.render.resolved.iter().find(|(known, ..)| *known == name).cloned() {
            self.pass_on(doubt);
            return Ok(value.into());
        }
        let owner = self.owner;
        let whole = self.render.mutates || !self.dialect.lazy_variables();
        let (value, doubt) = self.watching_definedness(|this| {
            this.traced(
                |_| StepKind::Variable { owner, name, member: None },
                |this| match this.raw_variable(owner, name) {
                    None => Ok(this.global(name)),
                    Some(raw) if this.dialect.undefined_inside_variables_fails() => this.force(&raw, owner),
                    Some(raw) if whole || !matches!(*raw, Value::List(_) | Value::Dict(_)) => {
                        this.force(&raw, owner).or_else(|fault| this.fault_as_value(fault))
                    }
                    Some(raw) => Ok(raw.into_owned()),
                },
            )
        });
        self.pass_on(doubt.clone());
        let value = value?;
        if !whole {
            return Ok(Lazy { value, owner });
        }
        let value = self.as_read(value);
        let value = if self.render.mutates { deep_copy(&value) } else { value };
        self.render.read_unsafe |= value.holds(Contents::UNSAFE);
        self.render.resolved.push((name, value.clone(), doubt));
        Ok(value.into())
    }

    fn as_read(&self, value: Value) -> Value {
        if self.dialect.variables_lose_tuples() { with_sequences_as_lists(&value) } else { value }
    }

    fn global(&self, name: Name) -> Value {
        if name == name!("self") {
            return objects::value(objects::Blocks);
        }
        globals::find(name, self.dialect).unwrap_or_else(|| {
            let missing = Undefined::new(format!("'{name}' is undefined"));
            Value::Undefined(Arc::new(Undefined { name: Some(name), location: self.location(), ..missing }))
        })
    }

    /// Renders every template in `raw`, in the variables of `owner`.
    pub(super) fn force(&mut self, raw: &Value, owner: Owner) -> Outcome {
        if let Some(opened) = raw.unsealed() {
            return Ok(opened.clone());
        }
        if let Some(outcome) = self.force_under_file_options(raw, owner) {
            return outcome;
        }
        let has_candidates = || raw.holds(Contents::UNKNOWN) && matches!(raw, Value::Unknown(_));
        if !raw.holds(Contents::TEMPLATE) && !has_candidates() {
            return Ok(raw.clone());
        }
        let outer = std::mem::replace(&mut self.owner, owner);
        let outcome = match raw {
            Value::Template(template) => self.render_template(template),
            Value::Secret(inner) => self.force_secret(inner, owner),
            Value::Unknown(unknown) => self.force_candidates(unknown, owner),
            container => self.memoized_container(raw, |this| this.force_members(container, owner)?.within_limits()),
        };
        self.owner = outer;
        outcome
    }

    fn force_members(&mut self, container: &Value, owner: Owner) -> Outcome {
        let variable = self.last_variable;
        container.try_map_children(|member| {
            self.last_variable = variable;
            if !member.holds(Contents::TEMPLATE | Contents::UNKNOWN) {
                return Ok(member.clone());
            }
            let (outcome, doubt) = self.watching_definedness(|this| this.force(member, owner));
            let is_written = member.holds(Contents::TEMPLATE) && member.as_unknown().is_none();
            let value = match (outcome, doubt) {
                // It may have been undefined before it could fail.
                (Err(fault @ Fault::Error(_)), Some(cause)) if self.dialect.lazy_variables() => {
                    Value::one_of(&cause, [self.failure_as_value(fault)?, Value::undefined("it is undefined")])
                }
                (Err(fault), _) if self.dialect.lazy_variables() => return self.fault_as_value(fault),
                (Ok(value), Some(cause)) if self.dialect.lazy_variables() => value.or_missing(&cause),
                (outcome, doubt) => {
                    self.pass_on(doubt);
                    outcome?
                }
            };
            // Where variables are not lazy, one undefined member makes the whole undefined.
            if is_written && !self.dialect.lazy_variables() {
                self.note_use(&value);
            }
            Ok(if is_written { value.written() } else { value })
        })
    }

    /// The text of a secret template is secret too, and so are its steps.
    fn force_secret(&mut self, inner: &Value, owner: Owner) -> Outcome {
        self.traced(
            |_| StepKind::Secret,
            |this| {
                this.force(inner, owner)
                    .map(|value| super::secrets::with_unnamed_unknowns(value).secret())
                    .map_err(Fault::withheld)
            },
        )
    }

    fn force_candidates(&mut self, unknown: &Arc<Unknown>, owner: Owner) -> Outcome {
        if !unknown.candidates.iter().any(|candidate| candidate.holds(Contents::TEMPLATE)) {
            return Ok(Value::Unknown(unknown.clone()));
        }
        let forced = unknown.candidates.iter().map(|candidate| match self.force(candidate, owner) {
            Err(Fault::Error(error)) if error.kind == ErrorKind::Limit => Err(Fault::Error(error)),
            outcome => Ok(outcome.unwrap_or_else(|fault| self.undefined_value(fault))),
        });
        Ok(Value::one_of(&unknown.cause, forced.collect::<Outcome<Vec<_>>>()?))
    }

    /// A variable of `hostvars[host]`. Before 2.19, a template that meets an undefined name stays as it is written.
    pub(super) fn host_variable(&mut self, owner: Owner, name: Name) -> Outcome<Option<Lazy>> {
        let Some(raw) = self.raw_variable(owner, name) else {
            let missing = Value::undefined(format!("'{name}' is undefined"));
            self.traced(|_| StepKind::Variable { owner, name, member: None }, |_| Ok(missing))?;
            return Ok(None);
        };
        let value = self.traced(
            |_| StepKind::Variable { owner, name, member: None },
            |this| match &*raw {
                Value::List(_) | Value::Dict(_) if this.dialect.lazy_variables() => Ok(raw.into_owned()),
                raw if this.dialect.lazy_variables() => {
                    this.force(raw, owner).or_else(|fault| this.fault_as_value(fault))
                }
                raw => this.force_or_keep(raw, owner).map(|value| this.as_read(value)),
            },
        )?;
        Ok(Some(Lazy { value, owner }))
    }

    fn force_or_keep(&mut self, raw: &Value, owner: Owner) -> Outcome {
        let (outcome, doubt) = self.watching_definedness(|this| this.force(raw, owner));
        let doubt =
            doubt.or_else(|| outcome.as_ref().ok()?.may_be_undefined().filter(|_| raw.as_unknown().is_none()).cloned());
        match (outcome, doubt) {
            (Err(Fault::Undefined(_)), _) | (Ok(_), Some(_)) if matches!(raw, Value::List(_) | Value::Dict(_)) => {
                raw.try_map_children(|member| self.force_or_keep(member, owner))
            }
            (Err(Fault::Undefined(_)), _) => Ok(raw.unrendered()),
            (Ok(value), Some(cause)) => {
                let rendered = value.as_unknown().map_or_else(|| value.clone(), |unknown| unknown.defined());
                Ok(Value::either(&cause, [rendered, raw.unrendered()]))
            }
            (outcome, _) => outcome,
        }
    }
}
