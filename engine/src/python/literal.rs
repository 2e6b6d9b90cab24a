//! Python's `ast.literal_eval`, and Ansible's wider readings of a template's output.

use std::borrow::Cow;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{ops, parse_float, parse_int};
use crate::limits;
use crate::value::{List, ListKind, Map, Outcome, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literals {
    Python,
    /// Also `true`, `false` and `null`.
    WithJsonNames,
    /// Those and `+`, `-`, `*` and `/` between them, but no `set()` and no leading `+`.
    WithArithmetic,
}

/// The value that `text` spells in Python, or `None` where Python raises an error. Complex numbers and `...`,
/// which no value here can hold, also give `None`.
pub fn literal_eval(text: &str, literals: Literals) -> Option<Value> {
    if text.contains('\0') {
        return None;
    }
    let text: Cow<str> =
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() };
    let mut parser = Parser { rest: text.trim_start_matches([' ', '\t']), depth: 0, literals };
    parser.blank_lines()?;
    let first = parser.value()?;
    let value = if parser.eat(',') { Value::tuple(parser.items(vec![first], '\n')?) } else { first };
    parser.space();
    if !parser.rest.is_empty() {
        parser.rest = parser.rest.strip_prefix('\n')?;
        parser.blank_lines()?;
    }
    parser.rest.is_empty().then_some(value)
}

/// Python's `set(members)`.
pub fn set_of(members: impl IntoIterator<Item = Value>) -> Outcome {
    let mut set = IndexSet::<Value, FxBuildHasher>::default();
    for member in members {
        member.hashable()?;
        set.insert(member);
    }
    Ok(List::new(ListKind::Set, set.into_iter().collect()).unordered().into())
}

type Operator = fn(&Value, &Value) -> Outcome;

struct Parser<'a> {
    rest: &'a str,
    /// Open brackets, inside which a line break is only space.
    depth: usize,
    literals: Literals,
}

impl Parser<'_> {
    /// Skips to the first line with code on it, which must not be indented.
    fn blank_lines(&mut self) -> Option<()> {
        loop {
            let indented = self.rest.starts_with([' ', '\t']);
            let commented = self.rest.trim_start_matches([' ', '\t']).starts_with('#');
            self.space();
            match self.rest.strip_prefix('\n') {
                Some(rest) => self.rest = rest,
                None => return (!indented || commented).then_some(()),
            }
        }
    }

    fn space(&mut self) {
        loop {
            self.rest = match self.rest.as_bytes() {
                [b' ' | b'\t' | b'\x0c', ..] => &self.rest[1..],
                [b'\n', ..] if self.depth > 0 => &self.rest[1..],
                [b'\\', b'\n', _, ..] => &self.rest[2..],
                [b'#', ..] => self.rest.trim_start_matches(|c| c != '\n'),
                _ => return,
            };
        }
    }

    fn eat(&mut self, c: char) -> bool {
        self.space();
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    /// Further items after a comma, up to but not including `end`.
    fn items(&mut self, mut items: Vec<Value>, end: char) -> Option<Vec<Value>> {
        loop {
            self.space();
            if self.rest.is_empty() || self.rest.starts_with(end) {
                return Some(items);
            }
            items.push(self.value()?);
            if !self.eat(',') {
                return Some(items);
            }
        }
    }

    fn value(&mut self) -> Option<Value> {
        if self.literals != Literals::WithArithmetic {
            return self.literal();
        }
        let product = |parser: &mut Self| parser.chain([('*', ops::mul), ('/', ops::div)], Self::negated);
        self.chain([('+', ops::add), ('-', ops::sub)], product)
    }

    /// Operands with operators of one precedence between them.
    fn chain(&mut self, operators: [(char, Operator); 2], operand: fn(&mut Self) -> Option<Value>) -> Option<Value> {
        let mut left = operand(self)?;
        while let Some((_, apply)) = operators.iter().find(|(sign, _)| self.eat(*sign)) {
            left = apply(&left, &operand(self)?).ok()?;
        }
        Some(left)
    }

    fn negated(&mut self) -> Option<Value> {
        let signs = std::iter::from_fn(|| self.eat('-').then_some(())).count();
        let operand = if self.eat('+') { None } else { self.literal() }?;
        (0..signs).try_fold(operand, |value, _| ops::neg(&value).ok())
    }

    fn literal(&mut self) -> Option<Value> {
        self.space();
        match self.rest.as_bytes().first()? {
            b'[' => self.bracketed(']', |parser| Some(parser.items(Vec::new(), ']')?.into())),
            b'(' => self.bracketed(')', Self::parenthesized),
            b'{' => self.bracketed('}', Self::braced),
            b'0'..=b'9' | b'.' => self.number(),
            &sign @ (b'-' | b'+') => {
                self.rest = &self.rest[1..];
                match self.unsigned()? {
                    number if sign == b'+' => Some(number),
                    Value::Float(number) => Some(Value::Float(-number)),
                    number => Some((-number.as_big_int()?).into()),
                }
            }
            _ if self.string_prefix().is_some() => self.strings(),
            _ => self.name(),
        }
    }

    fn bracketed(&mut self, close: char, inside: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        self.rest = &self.rest[1..];
        self.depth += 1;
        limits::NESTING.check(self.depth).ok()?;
        let value = inside(self).filter(|_| self.eat(close));
        self.depth -= 1;
        value
    }

    fn parenthesized(&mut self) -> Option<Value> {
        self.space();
        if self.rest.starts_with(')') {
            return Some(Value::tuple(Vec::new()));
        }
        let first = self.value()?;
        Some(if self.eat(',') { Value::tuple(self.items(vec![first], ')')?) } else { first })
    }

    fn braced(&mut self) -> Option<Value> {
        let mut entries = Map::default();
        loop {
            self.space();
            if self.rest.starts_with('}') {
                return Some(entries.into());
            }
            let key = self.value()?;
            if !self.eat(':') {
                let members = if self.eat(',') { self.items(vec![key], '}')? } else { vec![key] };
                return set_of(members).ok().filter(|_| entries.is_empty());
            }
            key.hashable().ok()?;
            entries.insert(key, self.value()?);
            if !self.eat(',') {
                return Some(entries.into());
            }
        }
    }

    fn unsigned(&mut self) -> Option<Value> {
        self.space();
        match self.rest.as_bytes().first()? {
            b'(' => self.bracketed(')', Self::unsigned),
            b'0'..=b'9' | b'.' => self.number(),
            _ => None,
        }
    }

    fn number(&mut self) -> Option<Value> {
        let bytes = self.rest.as_bytes();
        let hexadecimal = matches!(bytes, [b'0', b'x' | b'X', ..]);
        let belongs = |at: usize| match bytes[at] {
            b'+' | b'-' => !hexadecimal && matches!(bytes[at - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'),
        };
        let (token, rest) = self.rest.split_at((0..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len()));
        self.rest = rest;
        if !hexadecimal && token.contains(['.', 'e', 'E']) {
            parse_float(token).map(Value::Float)
        } else {
            parse_int(token, 0)
        }
    }

    fn name(&mut self) -> Option<Value> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let name = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        match (name, self.literals != Literals::Python) {
            ("True", _) | ("true", true) => Some(true.into()),
            ("False", _) | ("false", true) => Some(false.into()),
            ("None", _) | ("null", true) => Some(Value::None),
            ("set", _) if self.literals != Literals::WithArithmetic && self.eat('(') && self.eat(')') => {
                set_of([]).ok()
            }
            _ => None,
        }
    }

    /// The letters before the opening quote, if a string starts here.
    fn string_prefix(&self) -> Option<String> {
        let quote = self.rest.bytes().take(3).position(|byte| matches!(byte, b'\'' | b'"'))?;
        let prefix = self.rest[..quote].to_ascii_lowercase();
        matches!(prefix.as_str(), "" | "r" | "u" | "b" | "br" | "rb").then_some(prefix)
    }

    /// Adjacent strings, joined. Bytes are gathered as one character each.
    fn strings(&mut self) -> Option<Value> {
        let bytes = self.string_prefix()?.contains('b');
        let mut joined = String::new();
        while let Some(prefix) = self.string_prefix() {
            let quoted = &self.rest[prefix.len()..];
            let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| quoted.starts_with(quote))?;
            let (body, rest) = split_at_closing(&quoted[quote.len()..], quote)?;
            if prefix.contains('b') != bytes || (bytes && !body.is_ascii()) {
                return None;
            }
            if prefix.contains('r') {
                joined.push_str(body)
            } else {
                unescape(body, bytes, &mut joined)?
            }
            self.rest = rest;
            self.space();
        }
        Some(if bytes { Value::Bytes(joined.chars().map(|c| c as u8).collect()) } else { joined.into() })
    }
}

fn split_at_closing<'a>(text: &'a str, quote: &str) -> Option<(&'a str, &'a str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 2,
            b'\n' if quote.len() == 1 => return None,
            b'\'' | b'"' if text[at..].starts_with(quote) => return Some((&text[..at], &text[at + quote.len()..])),
            _ => at += 1,
        }
    }
}

/// Appends `text` with its backslash escapes resolved. An escape that Python does not know stays as it is.
pub fn unescape(mut text: &str, bytes: bool, out: &mut String) -> Option<()> {
    while let Some((plain, escape)) = text.split_once('\\') {
        out.push_str(plain);
        let letter = escape.chars().next()?;
        text = &escape[letter.len_utf8()..];
        let (radix, digits) = match letter {
            '0'..='7' => {
                text = escape;
                (8, escape.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count())
            }
            'x' => (16, 2),
            'u' if !bytes => (16, 4),
            'U' if !bytes => (16, 8),
            'N' if !bytes => return None,
            '\n' => continue,
            _ => {
                match "abfnrtv\\'\"".find(letter) {
                    Some(at) => out.push(b"\x07\x08\x0c\n\r\t\x0b\\'\""[at].into()),
                    None => out.extend(['\\', letter]),
                }
                continue;
            }
        };
        let code = text.get(..digits).filter(|code| !code.starts_with('+'))?;
        out.push(char::from_u32(u32::from_str_radix(code, radix).ok()?)?);
        text = &text[digits..];
    }
    out.push_str(text);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::{Literals, literal_eval};

    #[test]
    fn reads_literals() {
        for (text, repr) in [
            ("  1, 'a' \"b\", # note", "(1, 'ab')"),
            ("[1,\n 2.5e1, -(3), None,]\n", "[1, 25.0, -3, None]"),
            ("{'a': (1,), 2: {3}, 'a': ()}", "{'a': (), 2: {3}}"),
            (r"b'\xff\n' rb'\n'", r"b'\xff\n\\n'"),
            (r"'\u00e9\101\d'", r"'éA\\d'"),
            ("00", "0"),
            ("0644.5", "644.5"),
            ("0x1e", "30"),
            ("set()", "set()"),
            ("'''a\n'b'''", "\"a\\n'b\""),
        ] {
            assert_eq!(literal_eval(text, Literals::Python).map(|value| value.to_string()).as_deref(), Some(repr));
        }
        assert_eq!(literal_eval("[true, null]", Literals::WithJsonNames).unwrap().to_string(), "[True, None]");
    }

    #[test]
    fn arithmetic_has_pythons_precedence() {
        let read = |text| literal_eval(text, Literals::WithArithmetic).map(|value| value.to_string());
        assert_eq!(read("[1 + 2 * 3, --4 / 8] + ['a'] * 2").as_deref(), Some("[7, 0.5, 'a', 'a']"));
        assert_eq!(["[1] + 'a'", "[+1]", "[2 ** 3]", "[4 // 2]", "[set()]"].map(read), [const { None }; 5]);
    }

    #[test]
    fn refuses_the_rest() {
        let deep = "[".repeat(100_000);
        for text in [
            "0644", "1-2", "1.2.3", "true", "", "a", "--1", "-True", "{[]: 1}", "[,]", "1\n2", "\n 1", "'a' b'c'",
            &deep,
        ] {
            assert!(literal_eval(text, Literals::Python).is_none(), "{text}");
        }
    }
}
