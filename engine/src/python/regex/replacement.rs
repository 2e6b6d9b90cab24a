//! The replacement text of `re.sub`.

use std::borrow::Cow;

use super::{Match, Pattern};
use crate::bail;
use crate::value::Outcome;

pub(super) enum Piece<'a> {
    Text(Cow<'a, str>),
    Group(usize),
}

impl Piece<'_> {
    pub fn text<'a>(&'a self, found: &Match<'a>) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Group(number) => found.group(*number).unwrap_or(""),
        }
    }
}

pub(super) fn parse<'a>(mut rest: &'a str, pattern: &Pattern) -> Outcome<Vec<Piece<'a>>> {
    let group = |name: &str| match pattern.group_named(name).or(name.parse().ok()) {
        Some(number) if number <= pattern.group_count() => Ok(Piece::Group(number)),
        _ => bail!("the replacement names group {name}, which the pattern does not have"),
    };
    let character = |byte: u8| Piece::Text(char::from(byte).to_string().into());
    let mut pieces = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        pieces.push(Piece::Text(plain.into()));
        let digits = |radix, most| escape.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (piece, length) = match escape.chars().next() {
            None => bail!("the replacement ends with a backslash"),
            Some('g') => match escape.strip_prefix("g<").and_then(|inside| inside.split_once('>')) {
                Some((name, _)) => (group(name)?, name.len() + 3),
                None => bail!("\\g needs a group between < and >"),
            },
            Some(first) if first == '0' || digits(8, 3) == 3 => match u8::from_str_radix(&escape[..digits(8, 3)], 8) {
                Ok(byte) => (character(byte), digits(8, 3)),
                Err(_) => bail!("an octal escape in the replacement is too large"),
            },
            Some('1'..='9') => (group(&escape[..digits(10, 2)])?, digits(10, 2)),
            Some(letter) => match "abfnrtv\\".find(letter) {
                Some(at) => (character(b"\x07\x08\x0c\n\r\t\x0b\\"[at]), 1),
                None if letter.is_ascii_alphabetic() => bail!("\\{letter} is not a valid escape in a replacement"),
                None => (character(b'\\'), 0),
            },
        };
        pieces.push(piece);
        rest = &escape[length..];
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}
