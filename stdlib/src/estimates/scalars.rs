//! Filters that give a number or a boolean.

use playsim_engine::builtin::UnknownCall;
use playsim_engine::value::{Shape, Types};

use super::{Estimates, has_arguments};
use crate::prelude::*;

pub const FILTERS: Estimates = &[
    ("length count", length),
    ("bool", boolean),
    ("int", |_, call| number(call, Types::INT)),
    ("float", |_, call| number(call, Types::FLOAT)),
    ("wordcount", |_, call| Some(Value::shaped(call.cause, Shape::integer((0, i64::MAX))))),
];

fn length(_: &mut dyn Context, UnknownCall { input, cause, .. }: UnknownCall) -> Option<Value> {
    let lengths = if input.as_dict().is_some() { input.walked().ok()?.lengths() } else { input.shape().lengths() };
    Some(Value::shaped(cause, Shape::integer(lengths)))
}

fn boolean(context: &mut dyn Context, UnknownCall { input, cause, .. }: UnknownCall) -> Option<Value> {
    let shape = input.shape();
    let lower = python::estimate::text::lower(&shape.parts_or_gap(cause), cause);
    let is_false = shape.is(Types::TEXT) && !["true", "yes", "on", "1"].iter().any(|word| lower.can_be(word));
    let keeps_null = shape.may_be(Types::NONE) && !context.dialect().bool_of_none_is_false();
    let options = [(!is_false).then(|| true.into()), Some(false.into()), keeps_null.then_some(Value::None)];
    Some(Value::one_of(cause, options.into_iter().flatten()))
}

/// What is no number gives the filter's default.
fn number(call: UnknownCall, types: Types) -> Option<Value> {
    if call.input.shape().is(types) && !has_arguments(call) {
        return Some(call.input.as_unknown()?.defined());
    }
    let default = call.args.get("default").or(call.args.positional.first());
    let is_alike = default.is_none_or(|default| default.shape().is(types));
    is_alike.then(|| Value::of_type(call.cause, types))
}
