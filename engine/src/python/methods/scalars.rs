//! The methods and attributes of numbers, dates and times.

use chrono::{Datelike, NaiveDate, TimeDelta, Timelike};
use num_traits::Signed;

use super::{exactly, not_mirrored};
use crate::builtin::Args;
use crate::python::{ops, time};
use crate::value::{Cause, CauseKind, DateTime, Fault, ListKind, Outcome, Value, delta_parts};

const FIELDS: [&str; 7] = ["year", "month", "day", "hour", "minute", "second", "microsecond"];

fn fields(moment: &DateTime) -> [u32; 7] {
    let t = moment.local;
    [t.year() as u32, t.month(), t.day(), t.hour(), t.minute(), t.second(), t.nanosecond() / 1000]
}

/// An attribute that is not a method.
pub fn attribute(value: &Value, name: &str) -> Option<Value> {
    let field = |moment: &DateTime, count| {
        Some(fields(moment)[FIELDS[..count].iter().position(|field| *field == name)?].into())
    };
    let is_int = matches!(value, Value::Bool(_) | Value::Int(_) | Value::BigInt(_));
    Some(Value::Int(match (value, name) {
        (Value::Float(_), "real") => return Some(value.clone()),
        (Value::Float(_), "imag") => return Some(Value::Float(0.0)),
        (_, "real" | "numerator") if is_int => return ops::pos(value).ok(),
        (_, "imag") if is_int => 0,
        (_, "denominator") if is_int => 1,
        (Value::DateTime(moment), "tzinfo") if moment.offset.is_none() => return Some(Value::None),
        (Value::DateTime(_), "tzinfo") => {
            return Some(Value::unknown(Cause::new(
                CauseKind::Unsupported,
                "a time zone object, which playsim does not mirror",
            )));
        }
        (Value::DateTime(_), "fold") => 0,
        (Value::DateTime(moment), _) => field(moment, 7)?,
        (Value::Date(date), _) => field(&(*date).into(), 3)?,
        (Value::TimeDelta(delta), "days") => delta_parts(*delta).0,
        (Value::TimeDelta(delta), "seconds") => delta_parts(*delta).1,
        (Value::TimeDelta(delta), "microseconds") => delta_parts(*delta).2,
        (Value::List(list), _) => match (list.kind(), name) {
            (ListKind::Range { start, .. }, "start") => start,
            (ListKind::Range { stop, .. }, "stop") => stop,
            (ListKind::Range { step, .. }, "step") => step,
            (_, "grouper") if list.is_group() => return list.members().first().cloned(),
            (_, "list") if list.is_group() => return list.members().get(1).cloned(),
            _ => return None,
        },
        _ => return None,
    }))
}

pub(super) fn of_scalar(value: &Value, name: &str, args: Args) -> Outcome {
    let result = match (value, name) {
        (Value::Date(date), _) => return of_moment(value, &(*date).into(), name, args),
        (Value::DateTime(moment), _) => return of_moment(value, moment, name, args),
        (Value::TimeDelta(delta), _) => ops::div(&time::microseconds(*delta), &Value::Int(1_000_000))?,
        (_, "conjugate") => ops::pos(value)?,
        (_, "is_integer") => (value.expect_float()?.fract() == 0.0).into(),
        _ => match (value.as_big_int(), name) {
            (Some(number), "bit_length") => Value::Int(number.bits() as i64),
            (Some(number), "bit_count") => Value::Int(number.abs().magnitude().count_ones() as i64),
            (Some(number), "as_integer_ratio") => Value::tuple(vec![number.into(), Value::Int(1)]),
            _ => return Err(not_mirrored(value.type_name(), name)),
        },
    };
    exactly(args).map(|[]| result)
}

fn of_moment(value: &Value, moment: &DateTime, name: &str, args: Args) -> Outcome {
    let is_date = matches!(value, Value::Date(_));
    let date = moment.local.date();
    let result = match name {
        "strftime" => {
            let format = args.get("format").map_or_else(|| exactly(args).map(|[format]| format), Ok)?;
            return Ok(moment.strftime(format.expect_str()?)?.into());
        }
        "replace" if args.get("tzinfo").is_none() => {
            let replaced = replace(moment, args)?;
            if is_date && replaced.local.num_seconds_from_midnight() > 0 {
                return Err(Fault::type_error("a date has no time of day"));
            }
            return Ok(if is_date { Value::Date(replaced.local.date()) } else { replaced.into() });
        }
        "isoformat" if is_date => date.to_string().into(),
        "isoformat" => return isoformat(moment, args),
        "date" => Value::Date(date),
        "weekday" => Value::Int(date.weekday().num_days_from_monday().into()),
        "isoweekday" => Value::Int(date.weekday().number_from_monday().into()),
        "toordinal" => Value::Int(date.num_days_from_ce().into()),
        "ctime" => moment.strftime("%a %b %e %H:%M:%S %Y")?.into(),
        "timestamp" => moment.timestamp()?.into(),
        "tzname" => moment.zone_name().map_or(Value::None, Value::from),
        "utcoffset" => moment
            .offset
            .map_or(Value::None, |offset| Value::TimeDelta(TimeDelta::seconds(offset.local_minus_utc().into()))),
        "dst" => Value::None,
        "now" | "utcnow" | "today" => return Err(Fault::unknown(Cause::new(CauseKind::Clock, "the clock"))),
        _ => return Err(not_mirrored(value.type_name(), name)),
    };
    exactly(args).map(|[]| result)
}

fn replace(moment: &DateTime, args: Args) -> Outcome<DateTime> {
    let mut parts = fields(moment);
    for (part, given) in parts.iter_mut().zip(args.bind(FIELDS)?) {
        if let Some(given) = given {
            *part = given.expect_int()?.try_into().unwrap_or(u32::MAX);
        }
    }
    let [year, month, day, hour, minute, second, microsecond] = parts;
    let date = NaiveDate::from_ymd_opt(year as i32, month, day).filter(|_| microsecond < 1_000_000);
    let local = time::in_range(date.and_then(|date| date.and_hms_micro_opt(hour, minute, second, microsecond)))?;
    Ok(DateTime { local, ..*moment })
}

fn isoformat(moment: &DateTime, args: Args) -> Outcome {
    let [separator, precision] = args.bind(["sep", "timespec"])?;
    let separator =
        separator.map_or(Ok('T'), |given| given.expect_str()?.parse().map_err(|_| given.mismatch("one character")))?;
    let time = match precision.map_or(Ok("auto"), Value::expect_str)? {
        "auto" => return Ok(moment.isoformat(separator).into()),
        "hours" => "%H",
        "minutes" => "%H:%M",
        "seconds" => "%H:%M:%S",
        "milliseconds" => "%H:%M:%S%.3f",
        "microseconds" => "%H:%M:%S%.6f",
        other => crate::bail!("'{other}' is not a timespec"),
    };
    let offset = moment.offset.map(|offset| offset.to_string()).unwrap_or_default();
    Ok(format!("{}{separator}{}{offset}", moment.local.date(), moment.local.format(time)).into())
}
