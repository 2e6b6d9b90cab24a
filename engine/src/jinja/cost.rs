//! The work of reading operands, in the units of [`crate::budget`]. What an operation builds is counted as it allocates.

use super::ast::Operator;
use crate::builtin::{Args, PluginKind};
use crate::value::Value;

/// Of one quick pass, as in a comparison or a search.
fn of_scan(value: &Value) -> usize {
    match value {
        Value::BigInt(number) => 10 * number.bits() as usize,
        Value::Str(_) | Value::Bytes(_) => 4 * value.parts(),
        _ => 8 * value.parts(),
    }
}

/// Of doing something with each character, item or entry.
fn of_walk(value: &Value) -> usize {
    match value {
        Value::Str(text) => 6 * text.len(),
        Value::List(list) => 30 * list.members().len() + 2 * value.parts(),
        Value::Dict(dict) => 30 * dict.known().len() + 2 * value.parts(),
        other => of_scan(other),
    }
}

pub fn of_operator(operator: Operator, left: &Value, right: &Value) -> usize {
    match (operator, right) {
        // A dict is hashed, and a list keeps an index of its strings.
        (Operator::In | Operator::NotIn, Value::Dict(_)) => of_scan(left),
        (Operator::In | Operator::NotIn, Value::List(_)) if left.as_str().is_some() => of_scan(left),
        (Operator::In | Operator::NotIn, Value::List(list)) => {
            of_scan(right).min(list.members().len().saturating_mul(8 + of_scan(left)))
        }
        (Operator::In | Operator::NotIn, _) => of_scan(right),
        (Operator::Add | Operator::Concat, _) => 0,
        _ if (operator as u8) < Operator::In as u8 => of_scan(left).min(of_scan(right)),
        _ => of_scan(left) + of_scan(right),
    }
}

/// Of a filter or a test.
#[inline]
pub fn of_call(kind: PluginKind, name: &str, input: &Value, args: Args) -> usize {
    let is_small = |value: &Value| value.parts() < 8 && !matches!(value, Value::BigInt(_));
    if is_small(input) && args.all().all(is_small) {
        return 0;
    }
    let walks = || of_walk(input) + args.all().map(of_walk).sum::<usize>();
    let other = args.positional.first().unwrap_or(&Value::None);
    match (kind, name.rsplit('.').next().unwrap_or(name)) {
        (PluginKind::Test, "in") => of_operator(Operator::In, input, other),
        (PluginKind::Test, "contains") => of_operator(Operator::In, other, input),
        (PluginKind::Test, "subset" | "superset" | "issubset" | "issuperset" | "all" | "any" | "lower" | "upper") => {
            walks()
        }
        (PluginKind::Test, _) => of_operator(Operator::Equal, input, other),
        (_, "length" | "count" | "first" | "last" | "random") if input.as_str().is_some() => of_scan(input),
        (_, "length" | "count" | "first" | "last" | "random" | "default" | "d" | "mandatory" | "ternary") => 0,
        (_, "extract" | "type_debug") => 0,
        (_, "sort" | "dictsort" | "groupby" | "unique" | "union" | "intersect" | "difference") => 3 * walks(),
        _ => walks(),
    }
}

pub fn of_method(name: &str, receiver: &Value, args: Args) -> usize {
    let own = match (name, receiver) {
        ("index" | "count" | "remove", Value::List(_)) => of_scan(receiver),
        ("insert" | "pop" | "reverse", Value::List(list)) => list.members().len(),
        ("sort", _) => 3 * of_walk(receiver),
        ("startswith" | "endswith", _) => 0,
        ("find" | "rfind" | "index" | "rindex" | "count", Value::Str(_)) => of_scan(receiver),
        (_, Value::Str(_)) => of_walk(receiver),
        _ => 0,
    };
    own + if matches!(name, "append" | "insert" | "get" | "setdefault") { 0 } else { args.all().map(of_walk).sum() }
}
