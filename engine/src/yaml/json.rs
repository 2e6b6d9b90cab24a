//! JSON as Python reads it: with `NaN` and `Infinity`, integers of any size, and keys in their order.

use std::borrow::Cow;

use num_bigint::BigInt;

use super::node::without_duplicates;
use super::{Node, NodeKind, Project};
use crate::budget::{self, Meter};
use crate::limits;
use crate::source::{Diagnostic, FileId, Location};
use crate::value::{Map, Mark, Text, Value};

/// Python's `object_hook`: what to make of each mapping.
pub type Hook<'a> = &'a dyn Fn(Value) -> Result<Value, String>;

/// Reads JSON as plain data, in which all text has `mark`.
pub fn parse_value(text: &str, file: FileId, mark: Mark, hook: Hook) -> Result<Value, Diagnostic> {
    Reader::new(text, file, Values(hook, mark)).document()
}

/// Reads JSON with places. In a project's file, text is a template unless it is marked `__ansible_unsafe`.
pub fn parse_nodes(text: &str, file: FileId, project: Option<Project>) -> Result<Node, Diagnostic> {
    Reader::new(text, file, Nodes(project)).document()
}

trait Build {
    type Item;
    fn scalar(&self, value: Value, at: Location) -> Self::Item;
    fn text(&self, text: &str, at: Location) -> Self::Item;
    fn list(&self, items: Vec<Self::Item>, at: Location) -> Self::Item;
    fn map(&self, entries: Vec<(Self::Item, Self::Item)>, at: Location) -> Result<Self::Item, String>;
}

struct Values<'a>(Hook<'a>, Mark);

impl Build for Values<'_> {
    type Item = Value;

    fn scalar(&self, value: Value, _: Location) -> Value {
        value
    }

    fn text(&self, text: &str, _: Location) -> Value {
        Text::new(text, self.1).into()
    }

    fn list(&self, mut items: Vec<Value>, _: Location) -> Value {
        items.shrink_to_fit();
        items.into()
    }

    fn map(&self, entries: Vec<(Value, Value)>, _: Location) -> Result<Value, String> {
        self.0(Map::from_iter(entries).into())
    }
}

struct Nodes<'a>(Option<Project<'a>>);

impl Build for Nodes<'_> {
    type Item = Node;

    fn scalar(&self, value: Value, at: Location) -> Node {
        Node::scalar(value, at)
    }

    fn text(&self, text: &str, at: Location) -> Node {
        let text = Text::new(text, self.0.as_ref().map_or(Mark::Plain, Project::written_mark));
        Node::scalar(if self.0.is_some() { Value::renderable(text, Some(at)) } else { text.into() }, at)
    }

    fn list(&self, items: Vec<Node>, location: Location) -> Node {
        Node { kind: NodeKind::Seq(items.into()), location }
    }

    fn map(&self, entries: Vec<(Node, Node)>, location: Location) -> Result<Node, String> {
        let special = entries.iter().find_map(|(key, value)| match key.as_str()? {
            "__ansible_unsafe" => Some(self.0?.unsafe_text(value.as_str()?)),
            "__ansible_vault" => Some((self.0?.open_vault)(value.as_str()?, location)),
            _ => None,
        });
        let kind = special.map_or_else(|| without_duplicates(entries, |_, _, _| {}), NodeKind::Scalar);
        Ok(Node { kind, location })
    }
}

struct Reader<'a, B> {
    text: &'a str,
    at: usize,
    file: FileId,
    line: u32,
    /// Moved on past the extra bytes of wide characters, so that columns count characters.
    line_start: usize,
    build: B,
}

impl<'a, B: Build> Reader<'a, B> {
    fn new(text: &'a str, file: FileId, build: B) -> Self {
        Self { text, at: 0, file, line: 1, line_start: 0, build }
    }

    fn document(&mut self) -> Result<B::Item, Diagnostic> {
        let _meter = Meter::start();
        let item = self.item(0)?;
        if self.peek().is_some() { Err(self.expected("the end of the text")) } else { Ok(item) }
    }

    fn here(&self) -> Location {
        self.file.at(self.line, (self.at - self.line_start) as u32 + 1)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let ending = if self.at >= self.text.len() { ", but the text ends" } else { "" };
        Diagnostic::error(format!("invalid JSON: expected {what}{ending}")).at(self.here())
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b'\n' => (self.line, self.line_start) = (self.line + 1, self.at + 1),
                b' ' | b'\t' | b'\r' => {}
                byte => return Some(byte),
            }
            self.at += 1;
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn item(&mut self, depth: usize) -> Result<B::Item, Diagnostic> {
        let (first, start) = (self.peek(), self.here());
        limits::NESTING.check_at(depth, start)?;
        budget::spend(200).map_err(|error| error.at(start))?;
        match first {
            Some(b'"') => self.string().map(|text| self.build.text(&text, start)),
            Some(b'[') => self.members(b']', |this| this.item(depth + 1)).map(|items| self.build.list(items, start)),
            Some(b'{') => {
                let entries = self.members(b'}', |this| this.entry(depth + 1))?;
                self.build.map(entries, start).map_err(|cause| Diagnostic::error(cause).at(start))
            }
            _ => self.word().map(|value| self.build.scalar(value, start)).ok_or_else(|| self.expected("a value")),
        }
    }

    fn members<T>(&mut self, end: u8, one: impl Fn(&mut Self) -> Result<T, Diagnostic>) -> Result<Vec<T>, Diagnostic> {
        self.at += 1;
        let mut members = Vec::new();
        while !self.eat(end) {
            if !members.is_empty() && !self.eat(b',') {
                return Err(self.expected(&format!("',' or '{}'", end as char)));
            }
            members.push(one(self)?);
        }
        Ok(members)
    }

    fn entry(&mut self, depth: usize) -> Result<(B::Item, B::Item), Diagnostic> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.here();
        let key = self.string().map(|key| self.build.scalar(key.as_ref().into(), start))?;
        if self.eat(b':') { Ok((key, self.item(depth)?)) } else { Err(self.expected("':'")) }
    }

    fn word(&mut self) -> Option<Value> {
        let rest = &self.text[self.at..];
        let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        let value = match &rest[..length] {
            "null" => Value::None,
            "true" => true.into(),
            "false" => false.into(),
            "NaN" => f64::NAN.into(),
            "Infinity" => f64::INFINITY.into(),
            "-Infinity" => f64::NEG_INFINITY.into(),
            word => number(word)?,
        };
        self.at += length;
        Some(value)
    }

    fn string(&mut self) -> Result<Cow<'a, str>, Diagnostic> {
        self.at += 1;
        let mut unescaped = String::new();
        loop {
            let rest = &self.text[self.at..];
            let run = &rest[..rest.bytes().position(|b| b == b'"' || b == b'\\' || b < b' ').unwrap_or(rest.len())];
            self.at += run.len();
            if !run.is_ascii() {
                self.line_start += run.len() - run.chars().count();
            }
            match rest.as_bytes().get(run.len()) {
                Some(b'"') => {
                    self.at += 1;
                    return Ok(if unescaped.is_empty() { run.into() } else { (unescaped + run).into() });
                }
                Some(b'\\') => {
                    unescaped.push_str(run);
                    unescaped.push(self.escape().ok_or_else(|| self.expected("a valid escape after '\\'"))?);
                }
                _ => return Err(self.expected("a closing quote")),
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let simple = match self.text.as_bytes().get(self.at + 1)? {
            byte @ (b'"' | b'\\' | b'/') => *byte as char,
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            _ => {
                let units = [self.code_unit(self.at)?, self.code_unit(self.at + 6).unwrap_or(0)];
                let decoded = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
                self.at += 6 * decoded.len_utf16();
                return Some(decoded);
            }
        };
        self.at += 2;
        Some(simple)
    }

    fn code_unit(&self, at: usize) -> Option<u16> {
        let digits = self.text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    }
}

fn number(word: &str) -> Option<Value> {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let (whole, rest) = digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
    let bare_point = rest.strip_prefix('.').is_some_and(|fraction| !fraction.starts_with(|c: char| c.is_ascii_digit()));
    if whole.is_empty() || (whole.len() > 1 && whole.starts_with('0')) || bare_point {
        None
    } else if !rest.is_empty() {
        word.parse().ok().map(Value::Float)
    } else if let Ok(small) = word.parse() {
        Some(Value::Int(small))
    } else {
        limits::INTEGER_BITS.check(whole.len() * 4).ok()?;
        word.parse::<BigInt>().ok().map(Value::from)
    }
}
