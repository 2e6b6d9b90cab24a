//! Filters that make or compute numbers.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};
use playsim_engine::value::{Shape, Types};
use python::{float_to_int, parse_float, parse_int, to_float};

use crate::prelude::*;
use crate::random::Random;

pub const FILTERS: Table = &[
    jinja("int", int, "The value as an integer, or a default.").accepting(LOOSE),
    jinja("float", float, "The value as a float, or a default.").accepting(LOOSE),
    jinja("abs", abs, "The absolute value."),
    jinja("round", round, "A number rounded to the nearest, up or down."),
    entry("log", log, "The logarithm, natural unless a base is given."),
    entry("pow", pow, "A number to a power, as a float."),
    entry("root", root, "The square root, or another."),
    entry("random", random, "A number below a bound, or an item of a list. Unknown without a seed.")
        .accepting(Accepts::PARTIAL),
];

/// Python's `float()`, or `None` where it raises `TypeError` or `ValueError`.
pub fn float_of(value: &Value) -> Outcome<Option<f64>> {
    match value {
        Value::Str(_) | Value::Bytes(_) => Ok(parse_float(&decoded_text(value)?)),
        _ => value.as_float().map(|_| to_float(value)).transpose(),
    }
}

fn int(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [default, base] = args.bind(["default", "base"])?;
    let exact = match value {
        Value::Str(text) => {
            base.map_or(Some(10), Value::as_int).and_then(|base| parse_int(text, base.try_into().ok()?))
        }
        Value::Bool(_) | Value::Int(_) | Value::BigInt(_) => return ops::pos(value),
        _ => None,
    };
    if let Some(exact) = exact {
        return Ok(exact);
    }
    let infinity_fails = matches!(value, Value::Float(_)) || context.dialect().has_jinja2_2_filters();
    match float_of(value)? {
        Some(number) if number.is_finite() || (number.is_infinite() && infinity_fails) => float_to_int(number),
        _ => Ok(default.cloned().unwrap_or(Value::Int(0))),
    }
}

fn float(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [default] = args.bind(["default"])?;
    Ok(float_of(value)?.map(Value::Float).or_else(|| default.cloned()).unwrap_or(Value::Float(0.0)))
}

fn abs(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    match value {
        Value::TimeDelta(delta) => Ok(Value::TimeDelta(delta.abs())),
        _ if value.expect_float()?.is_sign_negative() => ops::neg(value),
        _ => ops::pos(value),
    }
}

/// To the nearest multiple of `10 ** places`, with a tie going to the even one. `above` breaks a tie upwards.
fn round_whole(number: &BigInt, places: u64, above: bool) -> BigInt {
    let unit = BigInt::from(10).pow(places.min(number.bits() + 1) as u32);
    let (quotient, remainder) = number.abs().div_rem(&unit);
    let twice = remainder * 2;
    let up = twice > unit || (twice == unit && (above || quotient.is_odd()));
    (quotient + u8::from(up)) * unit * number.signum()
}

/// Python's `round(value, digits)`.
pub fn round_nearest(value: &Value, digits: Option<i64>) -> Outcome {
    let whole = |value: &Value| value.as_big_int().ok_or_else(|| value.mismatch("a number"));
    match (value, digits) {
        (Value::Float(number), None) => float_to_int(number.round_ties_even()),
        (Value::Float(number), Some(digits)) if !number.is_finite() || digits > 330 => Ok(value.clone()),
        (Value::Float(number), Some(digits @ 0..)) => {
            Ok(format!("{number:.0$}", digits as usize).parse().unwrap_or(*number).into())
        }
        (Value::Float(number), Some(digits)) => {
            let rounded = round_whole(&whole(&float_to_int(*number)?)?, digits.unsigned_abs(), number.fract() != 0.0);
            Ok(to_float(&rounded.into())?.copysign(*number).into())
        }
        (_, digits) => Ok(round_whole(&whole(value)?, digits.unwrap_or(0).min(0).unsigned_abs(), false).into()),
    }
}

fn round(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [precision, method] = args.bind(["precision", "method"])?;
    let precision = precision.unwrap_or(&Value::Int(0));
    let direction = match method.str_or("common")? {
        "common" => return round_nearest(value, Some(precision).given().map(Value::expect_int).transpose()?),
        "ceil" => f64::ceil,
        "floor" => f64::floor,
        other => bail!("the method is common, ceil or floor, and not '{other}'"),
    };
    value.expect_float()?;
    let scale = ops::pow(&Value::Int(10), precision)?;
    match ops::mul(value, &scale)? {
        Value::Float(scaled) => ops::div(&float_to_int(direction(scaled))?, &scale),
        scaled => ops::div(&scaled, &scale),
    }
}

fn log(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (number, base) =
        (value.expect_float()?, args.bind(["base"])?[0].map_or(Ok(std::f64::consts::E), Value::expect_float)?);
    if number <= 0.0 || base <= 0.0 || base == 1.0 {
        bail!("the logarithm is not defined");
    }
    Ok(Value::Float(if base == 10.0 { number.log10() } else { number.ln() / base.ln() }))
}

fn real_power(base: f64, exponent: f64) -> Outcome {
    let power = base.powf(exponent);
    if !power.is_finite() && base.is_finite() && exponent.is_finite() {
        bail!("the power is not a real number in range");
    }
    Ok(power.into())
}

fn pow(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    real_power(to_float(value)?, to_float(one_argument(args, "y")?)?)
}

fn root(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (number, degree) = (to_float(value)?, args.bind(["base"])?[0].unwrap_or(&Value::Int(2)));
    if degree.as_float() == Some(2.0) && number >= 0.0 {
        return Ok(number.sqrt().into());
    }
    let degree =
        float_of(degree)?.filter(|degree| *degree != 0.0).ok_or_else(|| degree.mismatch("a number other than 0"))?;
    real_power(number, 1.0 / degree)
}

fn random(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [start, step, seed] = args.bind(["start", "step", "seed"])?;
    let (start, step, mut random) = (start.if_truthy()?, step.if_truthy()?, Random::new(seed)?);
    let Some(end) = value.as_big_int() else {
        if start.or(step).is_some() {
            bail!("start and step go only with a number");
        }
        let options = value.length()?;
        if options > 1 && seed.given().is_none() && as_sequence(value).is_some() {
            return Ok(Value::one_of(
                &Cause::new(CauseKind::Random, "a random draw with no seed"),
                value.members()?.into_owned(),
            ));
        }
        return index(value, &random.index(options)?.into());
    };
    let whole = |given: Option<&Value>, default: u8| {
        given.map_or(Ok(default.into()), |given| given.as_big_int().ok_or_else(|| given.mismatch("an integer")))
    };
    let (start, step) = (whole(start, 0)?, whole(step, 1)?);
    let count = Integer::div_ceil(&(end - &start), &step);
    if count.is_zero() || count.is_negative() {
        bail!("the range to draw from is empty");
    }
    if seed.given().is_none() {
        let last = &start + &step * (&count - 1);
        let ends = [(&start).min(&last), (&start).max(&last)].map(|end| i64::try_from(end).ok());
        let shape = if let [Some(least), Some(most)] = ends {
            Shape::integer((least, most))
        } else {
            Shape::of_type(Types::INT)
        };
        if start != last {
            return Ok(Value::shaped(&Cause::new(CauseKind::Random, "a random draw with no seed"), shape));
        }
    }
    Ok((start + step * random.below(count.magnitude())?).into())
}
