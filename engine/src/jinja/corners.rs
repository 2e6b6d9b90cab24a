//! Corners where Ansible's own objects show through: iterators, the undefined of `a if b`, and folded constants.

use super::ast::{Argument, Callee, Expr, ExprKind};
use super::evaluator::Evaluator;
use super::objects::{self, FailingGenerator};
use crate::builtin::PluginKind;
use crate::value::{Contents, ErrorKind, Fault, List, ListKind, Mark, Outcome, Value};

/// Filters and tests that treat the undefined of `a if b` as they treat the empty text.
const TAKE_BLANK_AS_TEXT: [&str; 13] = [
    "bool",
    "capitalize",
    "count",
    "join",
    "length",
    "list",
    "lower",
    "quote",
    "replace",
    "string",
    "title",
    "trim",
    "upper",
];
/// Filters that do no work until their result is walked, where they give generators.
pub(super) const LAZY_FILTERS: [&str; 7] = ["batch", "map", "reject", "rejectattr", "select", "selectattr", "slice"];

pub(super) fn is_iterator(list: &List) -> bool {
    !matches!(list.kind(), ListKind::List | ListKind::Tuple | ListKind::Set)
}

pub(super) fn as_plain_list(list: &List, items: Vec<Value>) -> Value {
    let plain = List::new(ListKind::List, items);
    if list.is_ordered() { plain.into() } else { plain.unordered().into() }
}

/// A list for a range, a generator or a view of a dictionary.
pub(super) fn unrolled(value: Value) -> Value {
    match &value {
        Value::List(list) if is_iterator(list) => as_plain_list(list, list.members().to_vec()),
        _ => value,
    }
}

/// Before 2.19, rendering a value also makes a list of every tuple and range in it.
pub(super) fn with_sequences_as_lists(value: &Value) -> Value {
    match value {
        _ if !value.holds(Contents::EXOTIC_LIST) => value.clone(),
        Value::List(list) if matches!(list.kind(), ListKind::List | ListKind::Tuple | ListKind::Range { .. }) => {
            as_plain_list(list, list.members().iter().map(with_sequences_as_lists).collect())
        }
        Value::Dict(_) => value.map_children(with_sequences_as_lists),
        other => other.clone(),
    }
}

/// Marking a lookup's result unsafe makes a set of the keys or items of a dictionary, and breaks on a range.
pub(super) fn refuse_dictionary_views(value: &Value) -> Outcome<()> {
    match value {
        _ if !value.holds(Contents::EXOTIC_LIST) => Ok(()),
        Value::List(list)
            if matches!(list.kind(), ListKind::DictKeys | ListKind::DictItems | ListKind::Range { .. }) =>
        {
            Err(Fault::unsupported(
                "a range, or the keys or items of a dictionary, without `| list`, in a lookup's result",
            ))
        }
        Value::List(list) => list.members().iter().try_for_each(refuse_dictionary_views),
        Value::Dict(dict) => dict.known().values().try_for_each(refuse_dictionary_views),
        _ => Ok(()),
    }
}

/// An unknown, if `name` could tell the undefined of `a if b` among its operands from the empty text.
pub(super) fn blank_operand<'v>(name: &str, mut operands: impl Iterator<Item = &'v Value>) -> Option<Fault> {
    (operands.any(objects::may_be_blank) && !TAKE_BLANK_AS_TEXT.contains(&name))
        .then(|| Fault::unsupported(format!("an inline `if` with no `else` as the operand of {name}")))
}

pub(super) fn is_no_real_text(value: &Value) -> bool {
    objects::may_be_blank(value) || matches!(value, Value::Str(text) if text.mark() == Mark::Address)
}

pub(super) fn is_vault(value: &Value) -> bool {
    matches!(value, Value::Str(text) if text.mark() == Mark::Vault)
}

fn holds_vault(value: &Value) -> bool {
    match value {
        _ if !value.holds(Contents::MARKED) => false,
        Value::List(list) => list.members().iter().any(holds_vault),
        Value::Dict(dict) => dict.known().values().any(holds_vault),
        other => is_vault(other),
    }
}

pub(super) fn vault_is_no_text() -> Fault {
    Fault::type_error("an inline vault is no text yet; add `| string`")
}

/// Whether Jinja2 works the expression out while it compiles.
pub(super) fn is_constant(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Const(_) => true,
        ExprKind::Var(_) | ExprKind::Call(..) | ExprKind::Captured => false,
        ExprKind::Attribute(inner, _) | ExprKind::Not(inner) | ExprKind::Negate(inner) => is_constant(inner),
        ExprKind::Item(a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) | ExprKind::Binary(_, a, b) => {
            is_constant(a) && is_constant(b)
        }
        ExprKind::Slice(base, bounds) => is_constant(base) && bounds.iter().flatten().all(is_constant),
        ExprKind::Chain(first, links) => is_constant(first) && links.iter().all(|(_, link)| is_constant(link)),
        ExprKind::Conditional { test, then, otherwise } => {
            is_constant(test) && is_constant(then) && otherwise.as_deref().is_none_or(is_constant)
        }
        ExprKind::Apply { input, args, .. } => {
            let is_fixed = |argument: &Argument| match argument {
                Argument::Positional(expr) | Argument::Named(_, expr) => is_constant(expr),
                Argument::Splat(expr) | Argument::NamedSplat(expr) => is_constant(expr),
            };
            is_constant(input) && args.iter().all(is_fixed)
        }
        ExprKind::List(items) | ExprKind::Tuple(items) => items.iter().all(is_constant),
        ExprKind::Dict(entries) => entries.iter().all(|(key, value)| is_constant(key) && is_constant(value)),
    }
}

impl Evaluator<'_> {
    /// Before 2.19, a template that raises while it compiles stays as it is written. Whether one does depends on
    /// Jinja2's optimizer.
    pub(super) fn unless_folded(&self, expr: &Expr, fault: Fault) -> Fault {
        if self.dialect.keeps_uncompilable_text() && !matches!(fault, Fault::Unknown(_)) && is_constant(expr) {
            return Fault::unsupported("a constant that fails while its template compiles");
        }
        fault
    }

    /// The outcome of a builtin that can tell the object of an inline vault from its text.
    pub(super) fn on_vault_object(&self, kind: PluginKind, name: &str, input: &Value) -> Option<Outcome> {
        let writes_vaults = self.dialect.string_keeps_vaults() && name.ends_with("_yaml");
        if !(self.dialect.vaults_are_objects() || writes_vaults) || !input.holds(Contents::MARKED) {
            return None;
        }
        let is_opaque = self.dialect.vault_objects_are_opaque();
        let encrypted =
            || Err(Fault::unsupported(format!("the encrypted text that {name} writes for an inline vault")));
        match name.rsplit('.').next()? {
            "to_yaml" | "to_nice_yaml" => holds_vault(input).then(encrypted),
            "to_json" | "to_nice_json" if is_opaque => holds_vault(input).then(encrypted),
            "tojson" => holds_vault(input).then(|| Err(vault_is_no_text())),
            _ if !is_vault(input) => None,
            "string" if kind == PluginKind::Test => Some(Ok(false.into())),
            "type_debug" => Some(Ok("AnsibleVaultEncryptedUnicode".into())),
            "password_hash" | "basename" | "dirname" | "expanduser" | "realpath" | "splitext" => {
                Some(Err(vault_is_no_text()))
            }
            "urlencode" if !is_opaque => Some(Err(vault_is_no_text())),
            "length" | "count" | "list" | "first" | "last" if is_opaque => Some(Err(vault_is_no_text())),
            _ => None,
        }
    }

    /// What a filter's outcome is to the template.
    pub(super) fn filter_result(&self, callee: &Callee, outcome: Outcome) -> Outcome {
        match outcome {
            Ok(value) if !self.dialect.filters_return_generators() => Ok(unrolled(value)),
            Err(Fault::Error(error)) if error.kind == ErrorKind::Limit => Err(Fault::Error(error)),
            // A candidate that fails is a generator all the same.
            Ok(Value::Undefined(missing)) if LAZY_FILTERS.contains(&callee.name.as_str()) => {
                self.filter_result(callee, Err(Fault::Undefined(missing)))
            }
            Ok(Value::Unknown(unknown))
                if unknown.candidates.iter().any(Value::is_undefined)
                    && LAZY_FILTERS.contains(&callee.name.as_str()) =>
            {
                Ok(Value::Unknown(unknown.or_undefined()))
            }
            Err(fault @ (Fault::Error(_) | Fault::Undefined(_)))
                if self.dialect.filters_return_generators() && LAZY_FILTERS.contains(&callee.name.as_str()) =>
            {
                Ok(objects::value(FailingGenerator(fault.located(self.location()))))
            }
            outcome => outcome,
        }
    }
}
