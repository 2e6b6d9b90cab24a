//! Python's three ways to format: `%`, `format()` and `str.format`.

mod fields;
mod percent;
mod spec;

pub(super) use fields::format_fields;
pub use percent::percent;
pub use spec::format_value;

use crate::value::{Outcome, Value};

/// Applies `str()`, `repr()` or `ascii()`, by the letter that names it.
fn convert(value: &Value, letter: char) -> Outcome<String> {
    let escaped = |c: char| match c as u32 {
        0..0x80 => c.to_string(),
        code @ 0x80..0x100 => format!("\\x{code:02x}"),
        code @ 0x100..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    match letter {
        's' => Ok(value.to_text()?.into()),
        'r' => value.repr(),
        'a' => Ok(value.repr()?.chars().map(escaped).collect()),
        _ => crate::bail!("!{letter} is not a conversion"),
    }
}

/// Takes the number that `rest` starts with.
fn leading_number(rest: &mut &str) -> Option<usize> {
    let (digits, later) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = later;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

/// Takes the first character, if it is one of `options`.
fn leading(rest: &mut &str, options: &str) -> Option<char> {
    let first = rest.chars().next().filter(|&c| options.contains(c))?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}
