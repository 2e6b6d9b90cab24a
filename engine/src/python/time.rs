//! Arithmetic and formatting of dates, moments and spans of time.

use std::fmt::Write;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Timelike};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::float_to_int;
use crate::value::{Cause, CauseKind, DateTime, Fault, Outcome, Value, delta_parts};

const DAY_MICROSECONDS: i128 = 86_400_000_000;

fn out_of_range() -> Fault {
    Fault::error("the date or time is out of range")
}

pub fn unknown_time_zone() -> Fault {
    Fault::unknown(Cause::new(CauseKind::Controller, "the time zone of the machine that runs Ansible"))
}

pub(super) fn microseconds(delta: TimeDelta) -> Value {
    BigInt::from(i128::from(delta.num_seconds()) * 1_000_000 + i128::from(delta.subsec_nanos() / 1000)).into()
}

/// The span of this many microseconds, rounded.
pub fn delta_of(microseconds: &Value) -> Outcome {
    let whole = match microseconds {
        Value::Float(number) => float_to_int(number.round_ties_even())?,
        whole => whole.clone(),
    };
    let count = whole.as_big_int().and_then(|count| count.to_i128());
    let count =
        count.filter(|count| count.div_euclid(DAY_MICROSECONDS).abs() < 1_000_000_000).ok_or_else(out_of_range)?;
    let delta = TimeDelta::new(count.div_euclid(1_000_000) as i64, count.rem_euclid(1_000_000) as u32 * 1000);
    delta.map(Value::TimeDelta).ok_or_else(out_of_range)
}

/// Python's years run from 1 to 9999.
pub fn in_range<T: Datelike>(date: Option<T>) -> Outcome<T> {
    date.filter(|date| (1..=9999).contains(&date.year())).ok_or_else(out_of_range)
}

/// Adds `sign` times `delta` to a date, a moment or a span.
pub(super) fn shift(value: &Value, delta: TimeDelta, sign: i32) -> Outcome {
    match value {
        Value::Date(date) => {
            in_range(date.checked_add_signed(TimeDelta::days(delta_parts(delta).0) * sign)).map(Value::Date)
        }
        Value::DateTime(moment) => {
            Ok(DateTime { local: in_range(moment.local.checked_add_signed(delta * sign))?, ..**moment }.into())
        }
        Value::TimeDelta(span) => delta_of(&microseconds(span.checked_add(&(delta * sign)).ok_or_else(out_of_range)?)),
        _ => Err(value.mismatch("a date or time")),
    }
}

impl From<DateTime> for Value {
    fn from(moment: DateTime) -> Self {
        Self::DateTime(Arc::new(moment))
    }
}

impl From<NaiveDate> for DateTime {
    fn from(date: NaiveDate) -> Self {
        Self { local: date.and_time(NaiveTime::MIN), offset: None }
    }
}

impl DateTime {
    /// Seconds since 1970, which for a moment with no offset depend on the local time zone.
    pub fn timestamp(&self) -> Outcome<f64> {
        self.offset.ok_or_else(unknown_time_zone)?;
        Ok(self.instant().and_utc().timestamp_micros() as f64 / 1e6)
    }

    pub fn zone_name(&self) -> Option<String> {
        self.offset.map(|offset| if offset.local_minus_utc() == 0 { "UTC".into() } else { format!("UTC{offset}") })
    }

    /// `datetime.strftime` as the GNU C library does it, with English names.
    pub fn strftime(&self, format: &str) -> Outcome<String> {
        Self::format_fields(format, |letter| self.field(letter))
    }

    pub(super) fn format_fields(mut format: &str, field: impl Fn(char) -> Outcome<Option<String>>) -> Outcome<String> {
        let mut out = String::new();
        while let Some((plain, rest)) = format.split_once('%') {
            out.push_str(plain);
            let (flag, rest) = rest.split_at(usize::from(rest.starts_with(['-', '_', '0', '^'])));
            let Some(letter) = rest.chars().next() else { return Ok(out + "%" + flag) };
            format = &rest[letter.len_utf8()..];
            let field = field(letter)?.unwrap_or_else(|| format!("%{flag}{letter}"));
            let digits = field.trim_start_matches(['0', ' ']);
            let (digits, width) = (if digits.is_empty() { "0" } else { digits }, field.len());
            let _ = match flag {
                "^" => write!(out, "{}", field.to_uppercase()),
                _ if flag.is_empty() || !field.trim_start().bytes().all(|byte| byte.is_ascii_digit()) => {
                    write!(out, "{field}")
                }
                "-" => write!(out, "{digits}"),
                "_" => write!(out, "{digits:>width$}"),
                _ => write!(out, "{digits:0>width$}"),
            };
        }
        Ok(out + format)
    }

    pub(super) fn field(&self, letter: char) -> Outcome<Option<String>> {
        Ok(Some(match letter {
            'f' => format!("{:06}", self.local.nanosecond() / 1000),
            'Y' => self.local.year().to_string(),
            'z' => self.offset.map(|offset| offset.to_string().replace(':', "")).unwrap_or_default(),
            'Z' => self.zone_name().unwrap_or_default(),
            's' => return Err(unknown_time_zone()),
            'c' | 'x' | 'X' | 'r' => {
                return Err(Fault::unknown(Cause::new(
                    CauseKind::Controller,
                    "the locale of the machine that runs Ansible",
                )));
            }
            '1'..='9' | 'E' | 'O' | '#' | ':' => return Err(Fault::unsupported(format!("%{letter} in a time format"))),
            _ if "aAbBCdDeFgGhHIjklmMnpPRStTuUVwWy%".contains(letter) => {
                self.local.format(&format!("%{letter}")).to_string()
            }
            _ => return Ok(None),
        }))
    }
}
