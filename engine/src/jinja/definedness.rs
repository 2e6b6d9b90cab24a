//! Values that may be undefined, and `default` and `is defined`, which ask.
//!
//! `1 if fact else 2` is 1 or 2 for whoever uses it, and fails without the fact. Only `default` and `is defined` can
//! tell that from a value, so the doubt is kept beside the value, in [`Evaluator::undefined_if`], until they ask.

use std::sync::Arc;

use super::ast::{Expr, ExprKind};
use super::evaluator::{Evaluator, Flags};
use super::objects;
use crate::builtin::Args;
use crate::value::{Cause, CauseKind, Contents, Fault, Outcome, Truth, Value};

/// Whether a value is defined. Using one whose template failed raises that failure.
pub(super) fn is_defined(value: &Value) -> Outcome<Truth> {
    match value {
        Value::Undefined(missing) if missing.deferred.is_some() => Err(Fault::Undefined(missing.clone())),
        Value::Undefined(_) => Ok(Truth::False),
        Value::Unknown(unknown) if unknown.may_be_undefined || objects::may_be_blank(value) => {
            Ok(Truth::Maybe(unknown.cause.clone()))
        }
        // What playsim does not mirror may give anything.
        Value::Unknown(unknown) if unknown.is_bare() && unknown.cause.kind == CauseKind::Unsupported => {
            Ok(Truth::Maybe(unknown.cause.clone()))
        }
        other => Ok((!objects::is_blank(other)).into()),
    }
}

/// Why a member of a container may be undefined. A key that is merely absent does not count.
pub(super) fn undefined_member(value: &Value) -> Option<&Arc<Cause>> {
    match value {
        _ if !value.holds(Contents::UNKNOWN) => None,
        Value::List(list) => {
            list.members().iter().find_map(|item| item.may_be_undefined().or_else(|| undefined_member(item)))
        }
        Value::Dict(dict) => dict.known().values().find_map(|item| {
            let is_present = dict.more().is_none() || item.as_unknown().is_some_and(|unknown| unknown.is_written);
            item.may_be_undefined().filter(|_| is_present).or_else(|| undefined_member(item))
        }),
        Value::Unknown(unknown)
            if unknown.candidates.iter().any(|one| one.holds(Contents::UNDEFINED) && !one.is_undefined()) =>
        {
            Some(&unknown.cause)
        }
        Value::Unknown(unknown) => {
            let items = unknown.shape.slots.iter().flat_map(|slots| slots.as_slice()).filter_map(|slot| slot.value());
            unknown.candidates.iter().find_map(undefined_member).or_else(|| {
                items.into_iter().find_map(|item| item.may_be_undefined().or_else(|| undefined_member(item)))
            })
        }
        Value::Secret(inner) => undefined_member(inner),
        _ => None,
    }
}

/// Whether the expression only reads a variable, or a member of one.
pub(super) fn is_reference(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Attribute(base, _) | ExprKind::Item(base, _) => is_reference(base),
        other => matches!(other, ExprKind::Var(_)),
    }
}

/// Reading a variable or a member gives an undefined value. Anything else, even an undefined key, may raise an error.
fn can_raise(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Attribute(base, _) => can_raise(base),
        ExprKind::Item(base, key) => can_raise(base) || !matches!(key.kind, ExprKind::Const(_)),
        other => !matches!(other, ExprKind::Var(_)),
    }
}

impl Evaluator<'_> {
    /// Says that what is being evaluated is undefined if `cause` turns out one way.
    pub(super) fn may_be_undefined(&mut self, cause: &Arc<Cause>) {
        self.flags |= Flags::MAY_FAIL;
        self.undefined_if.get_or_insert_with(|| cause.clone());
    }

    /// For an operation that fails on an undefined value.
    #[inline]
    pub(super) fn note_use(&mut self, value: &Value) {
        if let Some(cause) = value.may_be_undefined() {
            self.may_be_undefined(cause);
        }
    }

    /// For an operation that may also look at the members.
    #[inline]
    pub(super) fn note_use_of_members(&mut self, value: &Value) {
        if value.holds(Contents::UNKNOWN)
            && let Some(cause) = undefined_member(value)
        {
            self.may_be_undefined(cause);
        }
    }

    /// Also gives why the result may be undefined. That is then the caller's to pass on.
    #[inline]
    pub(super) fn watching_definedness<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> (T, Option<Arc<Cause>>) {
        let outer = self.undefined_if.take();
        let result = run(self);
        (result, std::mem::replace(&mut self.undefined_if, outer))
    }

    #[inline]
    pub(super) fn pass_on(&mut self, doubt: Option<Arc<Cause>>) {
        if let Some(cause) = doubt {
            self.may_be_undefined(&cause);
        }
    }

    /// The result of an operation that is undefined if one of its operands is.
    pub(super) fn derived_from<'v>(&mut self, mut operands: impl Iterator<Item = &'v Value>, result: Value) -> Value {
        self.flags |= Flags::MAY_FAIL;
        let Some(cause) = operands.find_map(Value::may_be_undefined) else { return result };
        // Before 2.19 the operation raises, even if nobody uses its result.
        let is_carried =
            self.dialect.lazy_variables() && result.as_unknown().is_some_and(|it| it.candidates.is_empty());
        if is_carried {
            return result.or_missing(cause);
        }
        self.may_be_undefined(cause);
        result
    }

    /// The input of `default` or `is defined`, and why it may be undefined although it does not say so.
    pub(super) fn examined(
        &mut self,
        expr: &Expr,
        evaluate: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome<(Value, Option<Arc<Cause>>)> {
        let (value, doubt) = self.watching_definedness(evaluate);
        let never_catches = self.dialect.undefined_inside_variables_fails();
        // It may have raised the error at once, and then nothing here catches it.
        if doubt.is_some() && (never_catches || can_raise(expr)) {
            self.pass_on(doubt.clone());
        }
        Ok(match (value?, doubt.filter(|_| !never_catches)) {
            // It may have been undefined before it could fail.
            (Value::Undefined(failed), Some(cause)) if failed.deferred.is_some() => {
                (Value::one_of(&cause, [Value::Undefined(failed), Value::undefined("it is undefined")]), None)
            }
            other => other,
        })
    }

    /// The input of `default` or `is defined`, as [`super::Environment::guards_ignore_vaults`] has it. A name that
    /// sounds like a vault's stays unknown.
    pub(super) fn guarded(&mut self, expr: &Expr, value: Value) -> Value {
        let is_unread = |value: &Value| {
            value
                .as_unknown()
                .is_some_and(|it| it.cause.kind == CauseKind::Vault && it.may_be_undefined && it.candidates.is_empty())
        };
        if !self.environment.guards_ignore_vaults || !is_unread(&value) {
            return value;
        }
        let name = match (&expr.kind, expr.path()) {
            (ExprKind::Var(name), _) => {
                self.raw_variable(self.owner, *name).filter(|raw| is_unread(raw)).map(|_| name.as_str().into())
            }
            (_, Some(path)) if path.name == crate::name!("hostvars") && path.keys.len() == 2 => {
                path.keys[1].as_ref().and_then(Value::public_text)
            }
            _ => None,
        };
        match name.filter(|name| !name.contains("vault") && !self.environment.loader.secret_names.has(name)) {
            Some(name) => Value::undefined(format!("'{name}' is undefined")),
            None => value,
        }
    }

    /// Evaluates what is kept for later, in a name or a container, where only the value can carry a doubt.
    pub(super) fn eval_to_keep(&mut self, expr: &Expr) -> Outcome {
        let (value, doubt) = self.examined(expr, |this| this.eval(expr))?;
        let Some(cause) = doubt else { return Ok(value) };
        let is_literal = matches!(expr.kind, ExprKind::List(_) | ExprKind::Tuple(_) | ExprKind::Dict(_));
        if is_literal
            || (self.render.mutates && value.address().is_some())
            || !(self.dialect.lazy_variables() || is_reference(expr))
        {
            self.may_be_undefined(&cause);
            return Ok(value);
        }
        Ok(value.or_missing(&cause))
    }

    /// The filter, on an input that is also undefined if `doubt` turns out one way.
    pub(super) fn default(&mut self, input: Value, doubt: Option<Arc<Cause>>, args: Args) -> Outcome {
        let [fallback, when_false] = args.bind(["default_value", "boolean"])?;
        let fallback = || fallback.cloned().unwrap_or_else(|| "".into());
        let when_false = when_false.map_or(Ok(Truth::False), |flag| self.truth(flag.clone()))?;
        let input = if let Some(cause) = doubt { self.frozen(input, &cause)?.or_missing(&cause) } else { input };
        if let Some(cause) = input.as_unknown().map(|unknown| &unknown.cause).or(when_false.cause()) {
            self.frozen(Value::tuple(vec![input.clone(), fallback()]), cause)?;
        }
        self.spread_as_is(&[input], &mut |this, input| {
            let input = &input[0];
            let defined = match is_defined(input) {
                Ok(_) if objects::is_blank(input) && this.dialect.refuses_blank_results() => Truth::True,
                Ok(defined) => defined,
                Err(_) => return Ok(input.clone()),
            };
            let present = input.as_unknown().map_or_else(|| input.clone(), |unknown| unknown.defined());
            let stays = match defined.is_false() || when_false.is_false() {
                true => defined,
                false => defined.and(this.truth(present.clone())?.or(!when_false.clone())),
            };
            match stays {
                Truth::True => Ok(input.clone()),
                Truth::False => Ok(fallback()),
                Truth::Maybe(cause) => this.either(&cause, vec![present, fallback()]),
            }
        })
    }
}
