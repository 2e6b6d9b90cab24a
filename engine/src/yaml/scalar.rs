//! The types of YAML 1.1 scalars, as PyYAML finds them.

use std::sync::Arc;

use base64::Engine;
use chrono::{FixedOffset, NaiveDate};
use num_bigint::BigInt;

use crate::limits;
use crate::value::{DateTime, Value};

/// The value of an unquoted scalar, or `None` if it is text. An error for one that only looks like its type.
pub fn plain_scalar(text: &str) -> Result<Option<Value>, String> {
    Ok(Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::None,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Value::Bool(true),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Value::Bool(false),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => return Ok(None),
        _ if is_int(text) => int(text).ok_or("this looks like an integer, but is not a usable one")?,
        _ if is_float(text) => float(text).ok_or("this looks like a number, but is not a usable one")?,
        _ => match Stamp::scan(text).filter(|stamp| stamp.time.is_some() || text.len() == 10) {
            Some(stamp) => stamp.value().ok_or("this looks like a date, but there is no such date")?,
            None => return Ok(None),
        },
    }))
}

/// The value of a scalar with one of YAML's own tags, such as `int`.
pub(super) fn tagged_scalar(tag: &str, text: &str) -> Option<Value> {
    match tag {
        "null" => Some(Value::None),
        "bool" => plain_scalar(&text.to_lowercase()).ok()?.filter(|value| matches!(value, Value::Bool(_))),
        "int" => int(text),
        "float" => float(text),
        "timestamp" => parse_timestamp(text),
        "binary" => {
            let packed: String = text.split_whitespace().collect();
            Some(Value::Bytes(base64::engine::general_purpose::STANDARD.decode(packed).ok()?.into()))
        }
        _ => None,
    }
}

/// A date, or a date and time, in YAML's form, which includes that of ISO 8601.
pub fn parse_timestamp(text: &str) -> Option<Value> {
    Stamp::scan(text)?.value()
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|c| c == '_' || c.is_digit(radix))
}

/// A decimal number, with any further parts in base 60: `1:30:05`.
fn is_whole(text: &str) -> bool {
    let mut parts = text.split(':');
    parts.next().is_some_and(|first| first.starts_with(|c: char| c.is_ascii_digit()) && is_digits(first, 10))
        && parts.all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

fn radix_of(digits: &str) -> (u32, &str) {
    match digits.as_bytes() {
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    }
}

fn is_int(text: &str) -> bool {
    match radix_of(unsigned(text)) {
        (10, digits) => is_whole(digits),
        (radix, digits) => !digits.is_empty() && is_digits(digits, radix),
    }
}

fn int(text: &str) -> Option<Value> {
    if let (Ok(number), (10, _)) = (text.parse::<i64>(), radix_of(unsigned(text))) {
        return Some(number.into());
    }
    limits::INTEGER_BITS.check(text.len() * 4).ok()?;
    let packed = unsigned(text).replace('_', "");
    let (radix, digits) = radix_of(&packed);
    let mut parts = digits.split(':').map(|part| BigInt::parse_bytes(part.as_bytes(), radix));
    let number = parts.try_fold(BigInt::ZERO, |sum, part| Some(sum * 60 + part?))?;
    Some(if text.starts_with('-') { -number } else { number }.into())
}

fn is_float(text: &str) -> bool {
    let digits = unsigned(text);
    if matches!(digits, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return true;
    }
    let Some((whole, rest)) = digits.split_once('.') else { return false };
    let (fraction, exponent) = rest.split_once(['e', 'E']).map_or((rest, None), |(left, right)| (left, Some(right)));
    // An exponent needs its sign: `1.0e3` is text.
    let is_exponent = |exponent: &str| {
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or_default();
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) && !whole.contains(':')
    };
    let starts_well = match whole {
        "" => digits == text && fraction.starts_with(|c: char| c.is_ascii_digit()),
        whole => is_whole(whole),
    };
    starts_well && is_digits(fraction, 10) && exponent.is_none_or(is_exponent)
}

fn float(text: &str) -> Option<Value> {
    let number = match unsigned(text).replace('_', "").to_lowercase().as_str() {
        ".inf" => f64::INFINITY,
        ".nan" => f64::NAN,
        digits => {
            let mut parts = digits.rsplit(':').zip(0..);
            parts.try_fold(0.0, |sum, (part, power)| Some(sum + part.parse::<f64>().ok()? * 60f64.powi(power)))?
        }
    };
    Some(if text.starts_with('-') { -number } else { number }.into())
}

/// The fields of a timestamp, not yet checked against the calendar.
struct Stamp {
    date: [u32; 3],
    /// Hour, minute, second and microsecond.
    time: Option<[u32; 4]>,
    offset_seconds: Option<i32>,
}

impl Stamp {
    fn scan(mut text: &str) -> Option<Self> {
        let rest = &mut text;
        let date = [field(rest, "", 4, 4)?, field(rest, "-", 1, 2)?, field(rest, "-", 1, 2)?];
        if rest.is_empty() {
            return Some(Self { date, time: None, offset_seconds: None });
        }
        *rest = rest.strip_prefix(['T', 't']).or_else(|| Some(rest.strip_prefix([' ', '\t'])?.trim_ascii_start()))?;
        let mut time = [field(rest, "", 1, 2)?, field(rest, ":", 2, 2)?, field(rest, ":", 2, 2)?, 0];
        if let Some(fraction) = rest.strip_prefix('.') {
            *rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
            time[3] = format!("{:0<6.6}", &fraction[..fraction.len() - rest.len()]).parse().ok()?;
        }
        let offset_seconds = match rest.trim_ascii_start() {
            "" => None,
            "Z" => Some(0),
            zone => {
                *rest = zone.strip_prefix(['+', '-'])?;
                let hours = field(rest, "", 1, 2)?;
                let minutes = if rest.is_empty() { 0 } else { field(rest, ":", 2, 2)? };
                let seconds = rest.is_empty().then_some((hours * 60 + minutes) as i32 * 60)?;
                Some(if zone.starts_with('-') { -seconds } else { seconds })
            }
        };
        Some(Self { date, time: Some(time), offset_seconds })
    }

    fn value(&self) -> Option<Value> {
        let [year, month, day] = self.date;
        let date = NaiveDate::from_ymd_opt(year as i32, month, day).filter(|_| year > 0)?;
        let Some([hour, minute, second, micro]) = self.time else { return Some(Value::Date(date)) };
        let offset = match self.offset_seconds {
            Some(seconds) => Some(FixedOffset::east_opt(seconds)?),
            None => None,
        };
        Some(Value::DateTime(Arc::new(DateTime {
            local: date.and_hms_micro_opt(hour, minute, second, micro)?,
            offset,
        })))
    }
}

/// Takes `separator` and a run of digits off the front of `rest`.
fn field(rest: &mut &str, separator: &str, fewest: usize, most: usize) -> Option<u32> {
    let text = rest.strip_prefix(separator)?;
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    *rest = &text[length..];
    text[..length].parse().ok().filter(|_| (fewest..=most).contains(&length))
}
