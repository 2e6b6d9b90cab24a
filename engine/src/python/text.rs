//! Python's operations on text that both methods and filters need.

use ecow::EcoString;

use super::is_space;
use crate::limits;
use crate::value::{Mark, Outcome, Text, Value};

/// A string derived from `source` by one of its methods, which `Markup` and unsafe text override to keep their type.
pub fn like(source: &Text, text: impl Into<EcoString>) -> Value {
    let mark = if source.mark() == Mark::Markup { Mark::Markup } else { source.mark().inherited() };
    Text::new(text, mark).into()
}

/// MarkupSafe's `escape`, which leaves alone what is escaped already.
pub fn escape_html(text: &Text) -> Text {
    if text.mark() == Mark::Markup {
        return text.clone();
    }
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('\'', "&#39;"), ('"', "&#34;")];
    Text::new(entities.iter().fold(text.to_string(), |text, (c, entity)| text.replace(*c, entity)), Mark::Markup)
}

pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub fn split_lines(mut rest: &str, keep_ends: bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = rest.find(is_line_break).unwrap_or(rest.len());
        let ending =
            if rest[end..].starts_with("\r\n") { 2 } else { rest[end..].chars().next().map_or(0, char::len_utf8) };
        let (line, later) = rest.split_at(end + ending);
        rest = later;
        (!line.is_empty()).then(|| if keep_ends { line } else { &line[..end] })
    })
}

/// `str.split()` with no separator.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

pub(super) fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

pub fn capitalize(text: &str) -> String {
    let mut chars = text.chars();
    let mut upper = chars.next().into_iter().flat_map(char::to_uppercase);
    let head = upper.next().into_iter().chain(upper.flat_map(char::to_lowercase));
    head.collect::<String>() + &chars.as_str().to_lowercase()
}

pub fn title(text: &str) -> String {
    text.split_inclusive(|c| !is_cased(c)).map(capitalize).collect()
}

pub fn is_lower(text: &str) -> bool {
    text.chars().any(char::is_lowercase) && !text.chars().any(char::is_uppercase)
}

pub fn is_upper(text: &str) -> bool {
    text.chars().any(char::is_uppercase) && !text.chars().any(char::is_lowercase)
}

/// Fills up to `width` characters. `left_share` says how many of the missing ones go before the text.
pub fn pad(text: &str, width: i64, fill: char, left_share: impl FnOnce(usize) -> usize) -> Outcome<String> {
    let missing = usize::try_from(width).unwrap_or(0).saturating_sub(text.chars().count());
    limits::TEXT_BYTES.check(missing)?;
    let (left, fill) = (left_share(missing), fill.to_string());
    Ok(fill.repeat(left) + text + &fill.repeat(missing - left))
}

pub fn center(text: &str, width: i64, fill: char) -> Outcome<String> {
    pad(text, width, fill, |missing| missing / 2 + (missing & width as usize & 1))
}

/// A negative count replaces all.
pub fn replace(text: &str, old: &str, new: &str, count: i64) -> Outcome<String> {
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    if text.len().saturating_mul(new.len()) > limits::TEXT_BYTES.most {
        limits::TEXT_BYTES.check(text.matches(old).take(count).count().saturating_mul(new.len()))?;
    }
    Ok(text.replacen(old, new, count))
}

pub fn join<S: AsRef<str>>(separator: &str, parts: impl IntoIterator<Item = Outcome<S>>) -> Outcome<String> {
    let mut joined = String::new();
    for (at, part) in parts.into_iter().enumerate() {
        let part = part?;
        limits::TEXT_BYTES.check(joined.len() + separator.len() + part.as_ref().len())?;
        joined.extend([if at == 0 { "" } else { separator }, part.as_ref()]);
    }
    Ok(joined)
}
