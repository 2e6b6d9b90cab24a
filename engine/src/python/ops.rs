//! Python's operators.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

pub use super::sequence::{contains, slice, subscript};
use super::{format, set_of, text, time, to_float};
use crate::budget;
use crate::value::{Fault, List, ListKind, Mark, Outcome, Text, Value};
use crate::{bail, limits};

enum Numbers {
    Ints(BigInt, BigInt),
    Floats(f64, f64),
}

/// Both operands in the wider of their types, or the error of an operator that takes nothing else.
fn numbers(left: &Value, operator: &str, right: &Value) -> Outcome<Numbers> {
    if left.known()?.as_float().zip(right.known()?.as_float()).is_none() {
        let (left_type, right_type) = (left.type_name(), right.type_name());
        let fault = Fault::type_error(format!("{operator} does not apply to {left_type} and {right_type}"));
        return Err(fault.about(if left.as_float().is_some() { right } else { left }));
    }
    Ok(match left.as_big_int().zip(right.as_big_int()) {
        Some((left, right)) => Numbers::Ints(left, right),
        None => Numbers::Floats(to_float(left)?, to_float(right)?),
    })
}

fn small(left: &Value, right: &Value, operate: fn(i64, i64) -> Option<i64>) -> Option<Value> {
    operate(left.as_int()?, right.as_int()?).map(Value::Int)
}

fn is_sequence(list: &List) -> bool {
    matches!(list.kind(), ListKind::List | ListKind::Tuple)
}

pub fn add(left: &Value, right: &Value) -> Outcome {
    if let Some(sum) = small(left, right, i64::checked_add) {
        return Ok(sum);
    }
    Ok(match (left, right) {
        (Value::Str(left), Value::Str(right)) => {
            limits::TEXT_BYTES.check(left.len() + right.len())?;
            if left.mark() == Mark::Markup || right.mark() == Mark::Markup {
                Text::new(text::escape_html(left).to_string() + &text::escape_html(right), Mark::Markup).into()
            } else {
                let mut joined = ecow::EcoString::with_capacity(left.len() + right.len());
                joined.push_str(left);
                joined.push_str(right);
                joined.into()
            }
        }
        (Value::Bytes(left), Value::Bytes(right)) => {
            limits::TEXT_BYTES.check(left.len() + right.len())?;
            Value::Bytes([&left[..], right].concat().into())
        }
        (Value::List(left), Value::List(right)) if is_sequence(left) && left.kind() == right.kind() => {
            limits::LIST_ITEMS.check(left.members().len() + right.members().len())?;
            budget::spend(12 * (left.members().len() + right.members().len()))?;
            let least_ordered = if left.is_ordered() { right } else { left };
            least_ordered.with_items([left.members(), right.members()].concat()).into()
        }
        (moment @ (Value::Date(_) | Value::DateTime(_) | Value::TimeDelta(_)), Value::TimeDelta(delta))
        | (Value::TimeDelta(delta), moment @ (Value::Date(_) | Value::DateTime(_))) => time::shift(moment, *delta, 1)?,
        _ => match numbers(left, "+", right)? {
            Numbers::Ints(left, right) => (left + right).into(),
            Numbers::Floats(left, right) => (left + right).into(),
        },
    })
}

/// A dictionary's view subtracts anything iterable, but a set only another set.
fn subtracts_as_sets(left: &Value, right: &Value) -> bool {
    let kinds = [left, right].map(|operand| operand.as_list().map(List::kind));
    kinds == [Some(ListKind::Set); 2]
        || kinds.iter().any(|kind| matches!(kind, Some(ListKind::DictKeys | ListKind::DictItems)))
}

pub fn sub(left: &Value, right: &Value) -> Outcome {
    if let Some(difference) = small(left, right, i64::checked_sub) {
        return Ok(difference);
    }
    Ok(match (left, right) {
        (Value::Date(_) | Value::DateTime(_) | Value::TimeDelta(_), Value::TimeDelta(delta)) => {
            time::shift(left, *delta, -1)?
        }
        (Value::Date(left), Value::Date(right)) => Value::TimeDelta(*left - *right),
        (Value::DateTime(left), Value::DateTime(right)) if left.offset.is_some() == right.offset.is_some() => {
            Value::TimeDelta(left.instant() - right.instant())
        }
        _ if subtracts_as_sets(left, right) => {
            let taken = set_of(right.members()?.iter().cloned())?;
            let kept = set_of(left.members()?.iter().cloned())?;
            super::methods::filter_set(kept.expect_list()?, taken.expect_list()?, false)?
        }
        _ => match numbers(left, "-", right)? {
            Numbers::Ints(left, right) => (left - right).into(),
            Numbers::Floats(left, right) => (left - right).into(),
        },
    })
}

fn repeat(sequence: &Value, times: &Value) -> Outcome<Option<Value>> {
    let Some(times) = times.as_int() else { return Ok(None) };
    let times = usize::try_from(times).unwrap_or(0);
    Ok(Some(match sequence {
        Value::Str(text) => {
            limits::TEXT_BYTES.check(text.len().saturating_mul(times))?;
            text::like(text, text.as_str().repeat(times))
        }
        Value::Bytes(bytes) => {
            limits::TEXT_BYTES.check(bytes.len().saturating_mul(times))?;
            Value::Bytes(bytes.repeat(times).into())
        }
        Value::List(list) if is_sequence(list) => {
            let length = list.members().len().saturating_mul(times);
            limits::LIST_ITEMS.check(length)?;
            budget::spend(12 * length)?;
            list.with_items(list.members().iter().cycle().take(length).cloned().collect()).into()
        }
        _ => return Ok(None),
    }))
}

pub fn mul(left: &Value, right: &Value) -> Outcome {
    if let Some(product) = small(left, right, i64::checked_mul).or(repeat(left, right)?).or(repeat(right, left)?) {
        return Ok(product);
    }
    Ok(match (left, right) {
        (Value::TimeDelta(delta), factor) | (factor, Value::TimeDelta(delta)) if factor.as_float().is_some() => {
            time::delta_of(&mul(&time::microseconds(*delta), factor)?)?
        }
        _ => match numbers(left, "*", right)? {
            Numbers::Ints(left, right) => {
                limits::INTEGER_BITS.check((left.bits() + right.bits()) as usize)?;
                (left * right).into()
            }
            Numbers::Floats(left, right) => (left * right).into(),
        },
    })
}

fn divisible(left: &Value, operator: &str, right: &Value) -> Outcome<Numbers> {
    let numbers = numbers(left, operator, right)?;
    if right.as_float() == Some(0.0) {
        return Err(Fault::of_kind(crate::value::ErrorKind::Arithmetic, "division by zero").about(right));
    }
    Ok(numbers)
}

/// Divides a span of time by another, which gives a number, or by a number, which gives a span.
fn divide_delta(left: &Value, right: &Value, divide: fn(&Value, &Value) -> Outcome) -> Option<Outcome> {
    let Value::TimeDelta(left) = left else { return None };
    Some(match right {
        Value::TimeDelta(right) => divide(&time::microseconds(*left), &time::microseconds(*right)),
        _ => divide(&time::microseconds(*left), right).and_then(|quotient| time::delta_of(&quotient)),
    })
}

pub fn div(left: &Value, right: &Value) -> Outcome {
    if let Some(quotient) = divide_delta(left, right, div) {
        return quotient;
    }
    Ok(Value::Float(match divisible(left, "/", right)? {
        Numbers::Floats(left, right) => left / right,
        Numbers::Ints(dividend, divisor) if dividend.is_zero() || dividend.bits().max(divisor.bits()) <= 53 => {
            to_float(left)? / right.expect_float()?
        }
        Numbers::Ints(dividend, divisor) => {
            // 64 bits of quotient, and a last one that says whether there is more, round as the exact quotient does.
            let shift = 64 + divisor.bits() as i64 - dividend.bits() as i64;
            let (quotient, remainder) = (dividend.abs() << shift.max(0)).div_rem(&(divisor.abs() << (-shift).max(0)));
            let sticky = quotient | BigInt::from(u8::from(!remainder.is_zero()));
            let half = 2f64.powi(-shift as i32 / 2);
            let size = sticky.to_f64().unwrap_or(f64::INFINITY) * half * 2f64.powi(-shift as i32 % 2) * half;
            if size.is_infinite() {
                bail!("the quotient is too large for a float");
            }
            if dividend.is_negative() == divisor.is_negative() { size } else { -size }
        }
    }))
}

fn float_div_mod(left: f64, right: f64) -> (f64, f64) {
    let truncated = left % right;
    let wraps = truncated != 0.0 && (truncated < 0.0) != (right < 0.0);
    let quotient = ((left - truncated) / right).round() - f64::from(u8::from(wraps));
    let quotient = if quotient == 0.0 { 0f64.copysign(left / right) } else { quotient };
    (quotient, if wraps { truncated + right } else { truncated.copysign(right) })
}

pub fn floor_div(left: &Value, right: &Value) -> Outcome {
    let positive = |left: i64, right: i64| (right > 0).then(|| left.div_euclid(right));
    if let Some(quotient) = small(left, right, positive).map(Ok).or_else(|| divide_delta(left, right, floor_div)) {
        return quotient;
    }
    Ok(match divisible(left, "//", right)? {
        Numbers::Ints(left, right) => left.div_floor(&right).into(),
        Numbers::Floats(left, right) => float_div_mod(left, right).0.into(),
    })
}

pub fn rem(left: &Value, right: &Value) -> Outcome {
    if let Some(remainder) = small(left, right, |left, right| (right > 0).then(|| left.rem_euclid(right))) {
        return Ok(remainder);
    }
    Ok(match (left, right) {
        (Value::Str(template), _) => format::percent(template, right)?,
        (Value::Bytes(_), _) => return Err(Fault::unsupported("% formatting of bytes")),
        (Value::TimeDelta(left), Value::TimeDelta(right)) => {
            time::delta_of(&rem(&time::microseconds(*left), &time::microseconds(*right))?)?
        }
        _ => match divisible(left, "%", right)? {
            Numbers::Ints(left, right) => left.mod_floor(&right).into(),
            Numbers::Floats(left, right) => float_div_mod(left, right).1.into(),
        },
    })
}

pub fn pow(left: &Value, right: &Value) -> Outcome {
    if let Numbers::Ints(base, exponent) = numbers(left, "**", right)?
        && !exponent.is_negative()
    {
        // Of 0, 1 and -1, only the exponent's parity matters.
        let most = if base.bits() > 1 { u32::MAX } else { 2 + u32::from(exponent.is_odd()) };
        let exponent = exponent.to_u32().unwrap_or(most).min(most);
        limits::INTEGER_BITS.check((base.bits().saturating_sub(1) as usize).saturating_mul(exponent as usize))?;
        return Ok(base.pow(exponent).into());
    }
    let (base, exponent) = (to_float(left)?, to_float(right)?);
    let power = base.powf(exponent);
    match base.is_finite() && exponent.is_finite() {
        true if power.is_nan() => Err(Fault::unsupported("a complex number")),
        true if power.is_infinite() => bail!("the power is out of range"),
        _ => Ok(power.into()),
    }
}

pub fn neg(operand: &Value) -> Outcome {
    match operand {
        Value::Float(number) => Ok(Value::Float(-number)),
        Value::TimeDelta(delta) => Ok(Value::TimeDelta(-*delta)),
        _ => sub(&Value::Int(0), &pos(operand)?),
    }
}

pub fn pos(operand: &Value) -> Outcome {
    match operand {
        Value::Bool(flag) => Ok(Value::Int((*flag).into())),
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::TimeDelta(_) => Ok(operand.clone()),
        _ => Err(operand.mismatch("a number")),
    }
}
