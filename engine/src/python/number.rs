//! `int()` and `float()` of a string.

use std::borrow::Cow;

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use unicode_general_category::{GeneralCategory, get_general_category};

use super::is_space;
use crate::value::{Fault, Outcome, Value};

/// Python refuses longer decimal numbers, whose conversion takes quadratic time.
const MOST_DIGITS: usize = 4300;

/// The value of a decimal digit of any script. Unicode lays each script's digits out from 0 to 9.
pub(super) fn decimal_digit(c: char) -> Option<u32> {
    let is_digit = |c: char| get_general_category(c) == GeneralCategory::DecimalNumber;
    let run = (0..=c as u32).rev().map_while(char::from_u32).take_while(|&c| is_digit(c)).count() as u32;
    run.checked_sub(1).map(|before| before % 10)
}

fn trimmed_ascii(text: &str) -> Cow<'_, str> {
    let text = text.trim_matches(is_space);
    if text.is_ascii() {
        return text.into();
    }
    text.chars().map(|c| decimal_digit(c).and_then(|digit| char::from_digit(digit, 10)).unwrap_or(c)).collect()
}

/// Drops the underscores, each of which has to stand between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<Cow<'_, str>> {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
    if !text.contains('_') {
        return Some(text.into());
    }
    let well_placed = text.match_indices('_').all(|(at, _)| at > 0 && is_digit(at - 1) && is_digit(at + 1));
    well_placed.then(|| text.replace('_', "").into())
}

/// Python's `int(text, base)`. Base 0 reads a prefix as source code does.
pub fn parse_int(text: &str, base: u32) -> Option<Value> {
    let text = trimmed_ascii(text);
    let negative = text.starts_with('-');
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let prefixed = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    };
    let (radix, digits) = match prefixed {
        Some(radix) if base == 0 || base == radix => (radix, unsigned[2..].strip_prefix('_').unwrap_or(&unsigned[2..])),
        _ if base == 0 && unsigned.starts_with('0') && unsigned.contains(|c| c != '0' && c != '_') => return None,
        _ if base == 0 => (10, unsigned),
        _ if (2..=36).contains(&base) => (base, unsigned),
        _ => return None,
    };
    let digits = without_underscores(digits, radix)?;
    let most = if radix.is_power_of_two() { crate::limits::INTEGER_BITS.most } else { MOST_DIGITS };
    if digits.is_empty() || digits.len() > most || !digits.chars().all(|c| c.is_digit(radix)) {
        return None;
    }
    if let Ok(small) = i64::from_str_radix(&digits, radix) {
        return Some(Value::Int(if negative { -small } else { small }));
    }
    let big = BigInt::parse_bytes(digits.as_bytes(), radix)?;
    Some(if negative { -big } else { big }.into())
}

/// Python's `float(text)`.
pub fn parse_float(text: &str) -> Option<f64> {
    without_underscores(&trimmed_ascii(text), 10)?.parse().ok()
}

/// Python's `int(number)`, which cuts the fraction off.
pub fn float_to_int(number: f64) -> Outcome {
    if number.abs() < 1e18 {
        return Ok(Value::Int(number as i64));
    }
    BigInt::from_f64(number).map(Value::from).ok_or_else(|| Fault::error(format!("{number} is not an integer")))
}

/// Any number as a float. An integer may be too large for that.
pub fn to_float(number: &Value) -> Outcome<f64> {
    match number.expect_float()? {
        huge if huge.is_infinite() && matches!(number, Value::BigInt(_)) => {
            Err(Fault::error("the integer is too large for a float"))
        }
        number => Ok(number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers() {
        let read = |text, base| parse_int(text, base).map(|number| number.to_string());
        assert_eq!(read(" -1_000\n", 10).as_deref(), Some("-1000"));
        assert_eq!(read("0644", 10).as_deref(), Some("644"));
        assert_eq!(read("0x_ff", 0).as_deref(), Some("255"));
        assert_eq!(read("0b1", 16).as_deref(), Some("177"));
        assert_eq!(read("٤٢", 10).as_deref(), Some("42"));
        assert_eq!(read("99999999999999999999", 10).as_deref(), Some("99999999999999999999"));
        for (text, base) in [("0644", 0), ("1__0", 10), ("_1", 10), ("+-1", 10), ("", 10), ("1.0", 10), ("1", 1)] {
            assert_eq!(read(text, base), None, "{text}");
        }
    }

    #[test]
    fn floats() {
        assert_eq!(parse_float(" 1_0.5e1 "), Some(105.0));
        assert_eq!(parse_float("-Infinity"), Some(f64::NEG_INFINITY));
        assert_eq!(parse_float("1_.5"), None);
        assert_eq!(parse_float("."), None);
    }
}
