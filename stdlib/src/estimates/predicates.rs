//! Tests that what is known of a value can decide.

use std::cmp::Ordering;

use playsim_engine::builtin::UnknownCall;
use playsim_engine::value::{Slot, Types};
use python::estimate;
use python::regex::MatchType;

use super::{Estimates, agreed, has_arguments};
use crate::predicates::versions::loose_parts;
use crate::prelude::*;

pub const TESTS: Estimates = &[
    ("none boolean true false integer float number mapping string sequence iterable callable", by_type),
    ("sameas", |context, call| {
        matches!(call.args.positional, [Value::None | Value::Bool(_)]).then(|| by_type(context, call))?
    }),
    ("truthy", |_, call| call.input.truthy().ok().filter(|_| !has_arguments(call)).map(Value::from)),
    ("falsy", |_, call| call.input.truthy().ok().filter(|_| !has_arguments(call)).map(|truth| (!truth).into())),
    ("eq equalto ==", |_, call| Some(call.input.equals(operand(call)?).ok()?.into())),
    ("ne !=", |_, call| Some((!call.input.equals(operand(call)?).ok()?).into())),
    ("lt lessthan <", |_, call| ordered(call, Ordering::is_lt)),
    ("le <=", |_, call| ordered(call, Ordering::is_le)),
    ("gt greaterthan >", |_, call| ordered(call, Ordering::is_gt)),
    ("ge >=", |_, call| ordered(call, Ordering::is_ge)),
    ("in", |_, call| estimate::contains(operand(call)?, call.input, call.cause).map(Value::from)),
    ("contains", |_, call| estimate::contains(call.input, operand(call)?, call.cause).map(Value::from)),
    ("subset issubset", |_, call| subset(call, call.input, operand(call)?)),
    ("superset issuperset", |_, call| subset(call, operand(call)?, call.input)),
    ("match", |context, call| matches(context, call, "match")),
    ("search regex", |context, call| matches(context, call, "search")),
    ("version version_compare", version),
];

fn operand(call: UnknownCall<'_>) -> Option<&Value> {
    call.args.positional.first().filter(|_| call.args.all().count() == 1)
}

fn ordered(call: UnknownCall, holds: fn(Ordering) -> bool) -> Option<Value> {
    estimate::order(call.input, operand(call)?, holds).map(Value::from)
}

/// Asks the test about one value of each type that the input may have.
fn by_type(context: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let shape = call.input.shape();
    let samples = [
        (Types::NONE, Value::None),
        (Types::BOOL, true.into()),
        (Types::BOOL, false.into()),
        (Types::INT, Value::Int(0)),
        (Types::FLOAT, 0.0.into()),
        (Types::TEXT, "".into()),
        (Types::LIST, Vec::new().into()),
        (Types::ITERABLE, Value::tuple(Vec::new())),
        (Types::ITERABLE, List::new(ListKind::Set, Vec::new()).into()),
        (Types::DICT, Map::default().into()),
    ];
    let samples: Vec<_> = samples.into_iter().filter(|(types, _)| shape.may_be(*types)).map(|(_, it)| it).collect();
    (!shape.may_be(Types::OTHER)).then(|| agreed(context, call, &samples))?
}

fn subset(call: UnknownCall, part: &Value, whole: &Value) -> Option<Value> {
    let (part, whole) = (part.walked().ok()?, whole.walked().ok()?);
    let is_in = |item: &Value| whole.contains(item, call.cause).ok();
    if part.certain().any(|item| is_in(item) == Some(false)) {
        return Some(false.into());
    }
    part.as_slice().iter().map(Slot::value).all(|item| item.and_then(is_in) == Some(true)).then(|| true.into())
}

fn matches(context: &mut dyn Context, call: UnknownCall, usual: &str) -> Option<Value> {
    let [source, ignorecase, multiline, how] =
        call.args.bind(["pattern", "ignorecase", "multiline", "match_type"]).ok()?;
    let shape = call.input.shape();
    let parts = shape.parts.as_ref().filter(|parts| shape.is(Types::TEXT) && parts.has_text())?;
    let pattern = pattern(context, source.str_or("").ok()?, ignorecase, multiline).ok()?;
    let how = match how.str_or(usual).ok()? {
        "search" => MatchType::Search,
        "match" => MatchType::Match,
        "fullmatch" => MatchType::FullMatch,
        _ => return None,
    };
    pattern.decides(parts, how).map(Value::from)
}

/// Decides by the numbers that the input is known to start with, such as those of `3.9.`.
fn version(context: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let shape = call.input.shape();
    let (known, _) = shape.parts.as_ref().filter(|_| shape.is(Types::TEXT))?.start().rsplit_once('.')?;
    let [other, _, strict, scheme] = call.args.bind(["version", "operator", "strict", "version_type"]).ok()?;
    let other = other?.to_text().ok()?;
    let is_numeric =
        |text: &str| text.split('.').all(|number| number.parse::<u64>().is_ok() && !number.starts_with('+'));
    let (own, others): (Vec<_>, Vec<_>) = (loose_parts(known).collect(), loose_parts(&other).collect());
    let is_loose = !strict.flag_or(false).ok()? && scheme.if_truthy().ok()?.str_or("loose").ok()? == "loose";
    if !is_numeric(known) || !(is_loose || is_numeric(&other)) {
        return None;
    }
    if own.iter().zip(&others).any(|(own, other)| !own.identical(other)) {
        // Every scheme takes three numbers.
        return agreed(context, call, &[format!("{known}{}", ".0".repeat(3_usize.saturating_sub(own.len()))).into()]);
    }
    // Whatever follows makes a loose version greater, unless it is nothing.
    (is_loose && own.len() >= others.len())
        .then(|| agreed(context, call, &[known.into(), format!("{known}.0").into()]))?
}
