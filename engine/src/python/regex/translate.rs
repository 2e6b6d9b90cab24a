//! Checks a pattern as Python's `re` does, and spells it for fancy-regex.

use std::fmt::Write;

use super::Flags;
use crate::limits;

/// Python's `$`, which also matches before a final newline.
pub(super) const END_BEFORE_NEWLINE: &str = r"(?=\n?\z)";

/// What is known of the text to search. Each fact allows a pattern that is cheaper to build and to run.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub ascii: bool,
    pub ends_with_newline: bool,
}

pub(super) struct Translation {
    pub pattern: String,
    /// The name of each group, from group 1.
    pub groups: Vec<Option<String>>,
}

/// The number of characters that a part of a pattern matches, if that is fixed.
type Width = Option<usize>;
type Parsed<T> = Result<T, String>;

enum Escape {
    Char(char),
    /// The inside of a character class, and whether it is negated.
    Class(&'static str, bool),
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    subject: Subject,
    flags: Flags,
    groups: Vec<Option<String>>,
    /// The width of each group, once it is closed.
    closed: Vec<Option<Width>>,
    depth: usize,
}

pub(super) fn translate(pattern: &str, flags: Flags, subject: Subject) -> Parsed<Translation> {
    let (out, groups, closed) = Default::default();
    let mut translator = Translator { rest: pattern, out, subject, flags, groups, closed, depth: 0 };
    translator.alternatives()?;
    if !translator.rest.is_empty() {
        return Err("a closing parenthesis has no opening one".into());
    }
    let case = if translator.flags.contains(Flags::IGNORECASE) { "i" } else { "" };
    Ok(Translation { pattern: format!("(?{case}:{})", translator.out), groups: translator.groups })
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Parsed<&'a str> {
        let (inside, rest) = self.rest.split_once(end).ok_or_else(|| format!("a {end} is missing"))?;
        self.rest = rest;
        Ok(inside)
    }

    fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let (digits, rest) = self.rest.split_at(self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count());
        self.rest = rest;
        digits
    }

    fn literal(&mut self, c: char) {
        let _ =
            if c.is_ascii_alphanumeric() { self.out.write_char(c) } else { write!(self.out, "\\x{{{:x}}}", c as u32) };
    }

    fn alternatives(&mut self) -> Parsed<Width> {
        let mut width = self.sequence()?;
        while self.eat("|") {
            self.out.push('|');
            width = self.sequence()?.filter(|&other| Some(other) == width);
        }
        Ok(width)
    }

    fn sequence(&mut self) -> Parsed<Width> {
        let mut widths: Vec<Width> = Vec::new();
        let mut repeatable = None;
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let start = self.out.len();
            if self.skip_ignored()? {
                continue;
            }
            if let Some((least, most)) = self.repetition()? {
                let (Some(from), Some(width)) = (repeatable.take(), widths.last_mut()) else {
                    return Err("a repetition follows nothing that can be repeated".into());
                };
                *width = width.filter(|_| Some(least) == most).map(|width| width.saturating_mul(least));
                self.repeat(from, least, most);
                continue;
            }
            let anchor = ["^", "$", "\\A", "\\Z", "\\b", "\\B"].into_iter().find(|anchor| self.eat(anchor));
            repeatable = anchor.is_none().then_some(start);
            widths.push(match anchor {
                Some(anchor) => self.anchor(anchor),
                None => self.atom()?,
            });
        }
        Ok(widths.into_iter().try_fold(0, |sum: usize, width| sum.checked_add(width?)))
    }

    /// Skips a comment, a blank in verbose mode, or flags for the whole pattern.
    fn skip_ignored(&mut self) -> Parsed<bool> {
        let before = self.rest;
        if self.flags.contains(Flags::VERBOSE) {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r', '\x0b', '\x0c']);
            if self.eat("#") {
                self.rest = self.rest.trim_start_matches(|c| c != '\n');
            }
        }
        if self.eat("(?#") {
            self.until(')')?;
        }
        let inline = self.rest;
        if self.eat("(?") {
            let flags = self.flag_letters();
            if !flags.is_empty() && self.eat(")") {
                if !self.out.is_empty() && !self.flags.contains(Flags::LATE_GLOBAL_FLAGS) {
                    return Err("flags for the whole pattern have to come first".into());
                }
                self.flags |= flags;
            } else {
                self.rest = inline;
            }
        }
        Ok(self.rest.len() < before.len())
    }

    fn flag_letters(&mut self) -> Flags {
        let letters = [
            ("i", Flags::IGNORECASE),
            ("m", Flags::MULTILINE),
            ("s", Flags::DOTALL),
            ("x", Flags::VERBOSE),
            ("a", Flags::ASCII),
            ("u", Flags::UNICODE),
        ];
        std::iter::from_fn(|| letters.iter().find(|(letter, _)| self.eat(letter)).map(|&(_, flag)| flag)).collect()
    }

    /// The least and most of a repetition. A brace that starts none is an ordinary character.
    fn repetition(&mut self) -> Parsed<Option<(usize, Option<usize>)>> {
        let before = self.rest;
        match self.next() {
            Some('*') => return Ok(Some((0, None))),
            Some('+') => return Ok(Some((1, None))),
            Some('?') => return Ok(Some((0, Some(1)))),
            Some('{') if !self.rest.starts_with('}') => {
                let least = self.digits(10, 10).parse().ok();
                let most = if self.eat(",") { self.digits(10, 10).parse().ok() } else { least };
                if self.eat("}") {
                    if most.is_some() && most < least {
                        return Err("a repetition's minimum is above its maximum".into());
                    }
                    return Ok(Some((least.unwrap_or(0), most)));
                }
            }
            _ => {}
        }
        self.rest = before;
        Ok(None)
    }

    fn repeat(&mut self, from: usize, least: usize, most: Option<usize>) {
        // fancy-regex refuses to repeat what is always empty, and to do so once changes nothing.
        let empty = ["(?=", "(?!", "(?<", "(?:)"].iter().any(|start| self.out[from..].starts_with(start));
        let suffix = ["?", "+"].into_iter().find(|suffix| self.eat(suffix)).unwrap_or("");
        if !empty {
            let most = most.map(|most| most.to_string()).unwrap_or_default();
            let _ = write!(self.out, "{{{least},{most}}}{suffix}");
        } else if least == 0 {
            self.out.insert_str(from, "(?:");
            self.out.push_str("|)");
        }
    }

    fn anchor(&mut self, anchor: &str) -> Width {
        let multiline = self.flags.contains(Flags::MULTILINE);
        let ascii_words = self.flags.contains(Flags::ASCII) && !self.subject.ascii;
        self.out.push_str(match anchor {
            "^" if multiline => "(?m:^)",
            "$" if multiline => "(?m:$)",
            "$" if self.subject.ends_with_newline => END_BEFORE_NEWLINE,
            "^" | "\\A" => r"\A",
            "$" | "\\Z" => r"\z",
            "\\b" if ascii_words => "(?:(?<=[0-9A-Z_a-z])(?![0-9A-Z_a-z])|(?<![0-9A-Z_a-z])(?=[0-9A-Z_a-z]))",
            "\\b" => r"\b",
            _ => r"(?!\A\z)\B",
        });
        Some(0)
    }

    fn atom(&mut self) -> Parsed<Width> {
        match self.next().ok_or("the pattern ends too early")? {
            '(' => return self.group(),
            '[' => self.class()?,
            '.' => self.out.push_str(if self.flags.contains(Flags::DOTALL) { "(?s:.)" } else { "." }),
            '\\' => {
                let octal = self.rest.bytes().take(3).filter(|byte| (b'0'..=b'7').contains(byte)).count() == 3;
                if !octal && self.rest.starts_with(|c| ('1'..='9').contains(&c)) {
                    let number = self.digits(10, 2).parse().ok();
                    return self.backreference(number);
                }
                let escape = self.escape()?;
                self.write_escape(&escape);
            }
            c => self.literal(c),
        }
        Ok(Some(1))
    }

    fn group_named(&self, name: &str) -> Option<usize> {
        self.groups.iter().position(|group| group.as_deref() == Some(name)).map(|at| at + 1)
    }

    fn backreference(&mut self, number: Option<usize>) -> Parsed<Width> {
        let closed = number.and_then(|number| Some((number, (*self.closed.get(number - 1)?)?)));
        let (number, width) = closed.ok_or("a backreference names no earlier group")?;
        let _ = write!(self.out, "(?:\\{number})");
        Ok(width)
    }

    fn group(&mut self) -> Parsed<Width> {
        if self.eat("?P=") {
            let name = self.until(')')?;
            return self.backreference(self.group_named(name));
        }
        self.depth += 1;
        if self.depth > limits::NESTING.most / 4 {
            return Err("groups are nested too deeply".into());
        }
        let outer_flags = self.flags;
        let special = ["?:", "?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|start| self.eat(start));
        let mut captured = None;
        self.out.push('(');
        if let Some(start) = special {
            self.out.push_str(start);
        } else if self.eat("?(") {
            let name = self.until(')')?;
            let number = self.group_named(name).or(name.parse().ok()).ok_or("a condition names no group")?;
            let _ = write!(self.out, "?({number})");
        } else if self.rest.starts_with("?P<") || !self.eat("?") {
            let name = if self.eat("?P<") { Some(self.until('>')?) } else { None };
            if let Some(name) =
                name.filter(|name| !crate::python::is_identifier(name) || self.group_named(name).is_some())
            {
                return Err(format!("'{name}' cannot name a group"));
            }
            captured = Some(self.groups.len());
            self.groups.push(name.map(str::to_owned));
            self.closed.push(None);
        } else {
            let on = self.flag_letters();
            let off = if self.eat("-") { self.flag_letters() } else { Flags::empty() };
            if (on | off).is_empty() || on.intersects(off) || !self.eat(":") {
                return Err("Python knows no such (? extension".into());
            }
            self.flags = (self.flags | on) - off;
            self.out.push_str(if self.flags.contains(Flags::IGNORECASE) { "?i:" } else { "?-i:" });
        }
        let width = self.alternatives()?;
        if !self.eat(")") {
            return Err("a parenthesis is not closed".into());
        }
        self.out.push(')');
        self.depth -= 1;
        match captured {
            Some(at) => self.closed[at] = Some(width),
            None if special.is_none() => self.flags = outer_flags,
            None => {}
        }
        match special {
            Some("?<=" | "?<!") if width.is_none() => Err("a look-behind needs a fixed width".into()),
            Some("?=" | "?!" | "?<=" | "?<!") => Ok(Some(0)),
            _ => Ok(width),
        }
    }

    fn escape(&mut self) -> Parsed<Escape> {
        let ascii = self.subject.ascii || self.flags.contains(Flags::ASCII);
        let coded = |digits: &str, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        let octal = self.digits(8, 3);
        if !octal.is_empty() {
            return Ok(Escape::Char(coded(octal, 8).filter(|&c| c <= '\u{ff}').ok_or("an octal escape is too large")?));
        }
        let letter = self.next().ok_or("the pattern ends with a backslash")?;
        let class = |inside| Ok(Escape::Class(inside, letter.is_uppercase()));
        let bad = || format!("\\{letter} is not a valid escape");
        Ok(Escape::Char(match letter {
            'd' | 'D' => return class(if ascii { "0-9" } else { r"\p{Nd}" }),
            'w' | 'W' => return class(if ascii { "0-9A-Z_a-z" } else { r"\p{L}\p{N}_" }),
            's' | 'S' if self.flags.contains(Flags::ASCII) => return class(r"\x09-\x0d\x20"),
            's' | 'S' => return class(if ascii { r"\x09-\x0d\x1c-\x20" } else { r"\s\x1c-\x1f" }),
            'x' | 'u' | 'U' => {
                let length = match letter {
                    'x' => 2,
                    'u' => 4,
                    _ => 8,
                };
                let digits = self.digits(16, length);
                coded(digits, 16).filter(|_| digits.len() == length).ok_or_else(bad)?
            }
            _ if letter.is_ascii_alphanumeric() => {
                b"\x07\x08\x0c\n\r\t\x0b"["abfnrtv".find(letter).ok_or_else(bad)?].into()
            }
            other => other,
        }))
    }

    fn write_escape(&mut self, escape: &Escape) {
        match *escape {
            Escape::Char(c) => self.literal(c),
            Escape::Class(inside, negated) => self.out.extend([if negated { "[^" } else { "[" }, inside, "]"]),
        }
    }

    fn class_member(&mut self) -> Parsed<Escape> {
        match self.next().ok_or("a character set is not closed")? {
            '\\' => self.escape(),
            c => Ok(Escape::Char(c)),
        }
    }

    fn class(&mut self) -> Parsed<()> {
        let negated = self.eat("^");
        self.out.push_str(if negated { "[^" } else { "[" });
        loop {
            let low = self.class_member()?;
            self.write_escape(&low);
            if !self.rest.starts_with("-]") && self.eat("-") {
                match (low, self.class_member()?) {
                    (Escape::Char(low), Escape::Char(high)) if low <= high => {
                        self.out.push('-');
                        self.literal(high);
                    }
                    _ => return Err("a character range is not valid".into()),
                }
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }
}
