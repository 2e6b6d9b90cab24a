//! Tests that compare values, or look at their truth.

use std::cmp::Ordering;

use crate::prelude::*;

pub const TESTS: Table = &[
    jinja("eq equalto ==", |_, value, args| Ok(value.equals(operand(args)?)?.into()), "It equals another value.")
        .accepting(LOOSE),
    jinja("ne !=", |_, value, args| Ok((!value.equals(operand(args)?)?).into()), "It differs from another value.")
        .accepting(LOOSE),
    jinja("lt lessthan <", |_, value, args| ordered(value, args, Ordering::is_lt), "It is less than another value."),
    jinja("le <=", |_, value, args| ordered(value, args, Ordering::is_le), "It is at most another value."),
    jinja(
        "gt greaterthan >",
        |_, value, args| ordered(value, args, Ordering::is_gt),
        "It is greater than another value.",
    ),
    jinja("ge >=", |_, value, args| ordered(value, args, Ordering::is_ge), "It is at least another value."),
    jinja(
        "in",
        |_, value, args| Ok(ops::contains(one_argument(args, "seq")?, value)?.into()),
        "It is in a list, dictionary or text.",
    )
    .accepting(LOOSE),
    entry(
        "contains",
        |_, value, args| Ok(ops::contains(value, one_argument(args, "value")?)?.into()),
        "It holds a value.",
    )
    .accepting(LOOSE),
    entry(
        "subset issubset",
        |_, value, args| subset(value, one_argument(args, "b")?),
        "Another list has all its items.",
    )
    .accepting(Accepts::UNORDERED),
    entry(
        "superset issuperset",
        |_, value, args| subset(one_argument(args, "b")?, value),
        "It has all the items of another list.",
    )
    .accepting(Accepts::UNORDERED),
    jinja(
        "odd",
        |_, value, args| no_arguments(args).and_then(|()| leaves(value, &Value::Int(2), 1)),
        "It is an odd number.",
    ),
    jinja(
        "even",
        |_, value, args| no_arguments(args).and_then(|()| leaves(value, &Value::Int(2), 0)),
        "It is an even number.",
    ),
    jinja(
        "divisibleby",
        |_, value, args| leaves(value, one_argument(args, "num")?, 0),
        "It is a multiple of a number.",
    ),
    entry(
        "nan isnan",
        |_, value, args| no_arguments(args).map(|()| value.as_float().is_some_and(f64::is_nan).into()),
        "It is the float that is not a number.",
    )
    .accepting(LOOSE),
    entry("any", |_, value, args| Ok(has_item(value, args, true)?.into()), "Some item is true.").accepting(LOOSE),
    entry("all", |_, value, args| Ok((!has_item(value, args, false)?).into()), "Every item is true.").accepting(LOOSE),
    entry("truthy", |_, value, args| Ok(truthy(value, args)?.into()), "Python takes it for true.").accepting(LOOSE),
    entry("falsy", |_, value, args| Ok((!truthy(value, args)?).into()), "Python takes it for false.").accepting(LOOSE),
];

fn operand(args: Args<'_>) -> Outcome<&Value> {
    match (args.positional, args.named) {
        ([operand], []) => Ok(operand),
        _ => Err(Fault::type_error("takes one value to compare with")),
    }
}

fn ordered(value: &Value, args: Args, holds: fn(Ordering) -> bool) -> Outcome {
    Ok(value.compare(operand(args)?)?.is_some_and(holds).into())
}

fn subset(part: &Value, whole: &Value) -> Outcome {
    let set = |value: &Value| python::set_of(value.members()?.iter().cloned());
    Ok(set(part)?.compare(&set(whole)?)?.is_some_and(Ordering::is_le).into())
}

fn leaves(value: &Value, divisor: &Value, remainder: i64) -> Outcome {
    Ok((ops::rem(value, divisor)? == Value::Int(remainder)).into())
}

/// A certain item decides, even after an unknown one.
fn has_item(value: &Value, args: Args, wanted: bool) -> Outcome<bool> {
    no_arguments(args)?;
    let mut verdict = Ok(false);
    for item in value.members()?.iter() {
        match item.truthy() {
            Ok(truth) if truth != wanted => {}
            Err(fault @ Fault::Unknown(_)) => verdict = Err(fault),
            // An earlier, unknown item may have ended the search.
            Err(_) if verdict.is_err() => break,
            decided => return decided.map(|_| true),
        }
    }
    verdict
}

fn truthy(value: &Value, args: Args) -> Outcome<bool> {
    let converts = args.bind(["convert_bool"])?[0].flag_or(false)?;
    if converts && value.holds(Contents::UNDEFINED) && !value.is_undefined() {
        return Err(Fault::unsupported("convert_bool of a container that holds an undefined value"));
    }
    converts.then(|| value.as_ansible_bool()).flatten().map_or_else(|| value.truthy(), Ok)
}
