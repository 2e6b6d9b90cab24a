//! The format specification mini-language.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{leading, leading_number};
use crate::bail;
use crate::limits::{self, Limit};
use crate::python::{text, to_float};
use crate::value::{DateTime, Fault, Outcome, Value, float_repr};

const PRECISION: Limit = Limit { what: "digits of precision", most: 10_000 };

#[derive(Default)]
pub(super) struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub kind: Option<char>,
}

/// Python's `format(value, spec)`.
pub fn format_value(value: &Value, spec: &str) -> Outcome<String> {
    match value.known()? {
        _ if spec.is_empty() => Ok(value.to_text()?.into()),
        Value::Date(date) => DateTime::from(*date).strftime(spec),
        Value::DateTime(moment) => moment.strftime(spec),
        Value::Float(number) => Spec::parse(spec)?.float(*number),
        Value::Str(text) => {
            let spec = Spec::parse(spec)?;
            let numeric = spec.sign.is_some() || spec.alternate || spec.grouping.is_some() || spec.align == Some('=');
            if numeric || !matches!(spec.kind, None | Some('s')) {
                return Err(Fault::error("the format is for a number, and the value is a string").about(value));
            }
            spec.text(text)
        }
        _ => {
            let number = value.as_big_int().ok_or_else(|| value.mismatch("a string or a number to format"))?;
            match Spec::parse(spec)? {
                spec if spec.kind.is_some_and(|kind| "eEfFgG%".contains(kind)) => spec.float(to_float(value)?),
                Spec { precision: Some(_), .. } => bail!("an integer's format takes no precision"),
                spec => spec.integer(&number),
            }
        }
    }
}

impl Spec {
    fn parse(whole: &str) -> Outcome<Self> {
        let mut chars = whole.chars();
        let fill = chars.next().filter(|_| chars.as_str().starts_with(['<', '>', '^', '=']));
        let rest = &mut if fill.is_some() { chars.as_str() } else { whole };
        let bad = || Fault::error(format!("'{whole}' is not a valid format"));
        let spec = Self {
            fill,
            align: leading(rest, "<>^="),
            sign: leading(rest, "+- "),
            alternate: leading(rest, "#").is_some(),
            zero: leading(rest, "0").is_some(),
            width: leading_number(rest).unwrap_or(0),
            grouping: leading(rest, ",_"),
            precision: leading(rest, ".").map(|_| leading_number(rest).ok_or_else(bad)).transpose()?,
            kind: leading(rest, "bcdeEfFgGnosxX%"),
        };
        let ungrouped = if spec.grouping == Some(',') { "bcnosxX" } else { "cns" };
        let misgrouped = spec.grouping.is_some() && spec.kind.is_some_and(|kind| ungrouped.contains(kind));
        if rest.is_empty() && !misgrouped { Ok(spec) } else { Err(bad()) }
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    fn pad(&self, text: &str, width: usize, align: char) -> Outcome<String> {
        text::pad(text, width.try_into().unwrap_or(i64::MAX), self.fill(), |missing| match align {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        })
    }

    pub fn text(&self, text: &str) -> Outcome<String> {
        let cut = self.precision.and_then(|most| text.char_indices().nth(most)).map_or(text, |(end, _)| &text[..end]);
        self.pad(cut, self.width, self.align.unwrap_or('<'))
    }

    /// Lays out a number's sign, prefix, whole digits (in groups of `group`) and tail.
    fn number(&self, negative: bool, prefix: &str, digits: &str, group: usize, tail: &str) -> Outcome<String> {
        limits::TEXT_BYTES.check(self.width)?;
        let sign = if negative { Some('-') } else { self.sign.filter(|&sign| sign != '-') };
        let head = String::from_iter(sign) + prefix;
        let align = self.align.unwrap_or(if self.zero { '=' } else { '>' });
        let mut body = digits.to_owned();
        if let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) {
            let zeros_are_grouped = align == '=' && self.fill() == '0';
            let room = if zeros_are_grouped { self.width.saturating_sub(head.len() + tail.len()) } else { 0 };
            let count = digits.len().max(room - room.saturating_sub(1) / (group + 1));
            let padded = std::iter::repeat_n('0', count - digits.len()).chain(digits.chars()).enumerate();
            let separated = |(at, digit): (usize, char)| {
                (at > 0 && (count - at).is_multiple_of(group)).then_some(separator).into_iter().chain([digit])
            };
            body = padded.flat_map(separated).collect();
        }
        body.push_str(tail);
        if align == '=' {
            let padded = self.pad(&body, self.width.saturating_sub(head.len()), '>')?;
            return Ok(head + &padded);
        }
        self.pad(&(head + &body), self.width, align)
    }

    /// A precision is the least number of digits, as `%` has it.
    pub fn integer(&self, number: &BigInt) -> Outcome<String> {
        let (radix, prefix) = match self.kind {
            None | Some('d' | 'n') => (10, ""),
            Some('b') => (2, "0b"),
            Some('o') => (8, "0o"),
            Some('x') => (16, "0x"),
            Some('X') => (16, "0X"),
            Some('c') if self.sign.is_none() && !self.alternate => match number.to_u32().and_then(char::from_u32) {
                Some(c) => return self.number(false, "", "", 3, &c.to_string()),
                None => bail!("{number} is not a character's number"),
            },
            Some(kind) => bail!("'{kind}' does not format an integer"),
        };
        let least = self.precision.unwrap_or(0);
        PRECISION.check(least)?;
        let mut digits = format!("{:0>least$}", number.abs().to_str_radix(radix));
        if self.kind == Some('X') {
            digits.make_ascii_uppercase();
        }
        let group = if radix == 10 { 3 } else { 4 };
        self.number(number.is_negative(), if self.alternate { prefix } else { "" }, &digits, group, "")
    }

    pub fn float(&self, number: f64) -> Outcome<String> {
        let precision = self.precision.unwrap_or(6);
        PRECISION.check(precision)?;
        let size = number.abs() * if self.kind == Some('%') { 100.0 } else { 1.0 };
        let (mut digits, exponent) = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            Some(kind) if !"efgn%".contains(kind) => bail!("'{kind}' does not format a float"),
            _ if !size.is_finite() => (float_repr(size), None),
            None if self.precision.is_none() => (float_repr(size), None),
            Some('f' | '%') => (format!("{size:.precision$}"), None),
            Some('e') => scientific(size, precision),
            _ => self.general(size, precision.max(1)),
        };
        if self.alternate && size.is_finite() && !digits.contains('.') {
            digits.insert(digits.find('e').unwrap_or(digits.len()), '.');
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        match self.kind {
            Some('%') => digits.push('%'),
            Some('E' | 'F' | 'G') => digits.make_ascii_uppercase(),
            _ => {}
        }
        let (whole, tail) = digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
        self.number(number.is_sign_negative() && !number.is_nan(), "", whole, 3, tail)
    }

    /// Format `g`, or the format with no letter, which keeps a digit after the point.
    fn general(&self, size: f64, significant: usize) -> (String, Option<i64>) {
        let keeps_point = self.kind.is_none();
        let (mut digits, mut exponent) = scientific(size, significant - 1);
        if let Some(small) =
            exponent.take_if(|exponent| (-4..significant as i64 - i64::from(keeps_point)).contains(exponent))
        {
            digits = format!("{size:.0$}", (significant as i64 - 1 - small) as usize);
        }
        if !self.alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        if keeps_point && exponent.is_none() && !digits.contains('.') {
            digits.push_str(".0");
        }
        (digits, exponent)
    }
}

fn scientific(size: f64, precision: usize) -> (String, Option<i64>) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().ok())
}
