//! `str.format`.

use super::{convert, format_value};
use crate::builtin::Args;
use crate::python::{methods, ops};
use crate::value::{Fault, Outcome, Value};
use crate::{bail, limits};

struct Formatter<'a> {
    args: Args<'a>,
    /// How many fields took the next argument, and whether any gave a number. One format cannot do both.
    automatic: usize,
    numbered: bool,
}

pub fn format_fields(template: &str, args: Args) -> Outcome<String> {
    Formatter { args, automatic: 0, numbered: false }.render(template, 0)
}

/// The first of `wanted` that is not inside an index or a nested field.
fn find_outside(text: &str, wanted: &[char]) -> Option<usize> {
    let (mut depth, mut in_index, mut in_spec) = (0, false, false);
    text.find(|c| {
        let found = depth == 0 && !in_index && wanted.contains(&c);
        match c {
            '[' | ']' if !in_spec => in_index = c == '[',
            _ if in_index => {}
            ':' => in_spec = true,
            '{' => depth += 1,
            '}' => depth -= 1,
            _ => {}
        }
        found
    })
}

impl Formatter<'_> {
    fn render(&mut self, mut rest: &str, depth: usize) -> Outcome<String> {
        let mut out = String::new();
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, later) = rest[at..].split_at(1);
            out.push_str(&rest[..at]);
            if let Some(later) = later.strip_prefix(brace) {
                out.push_str(brace);
                rest = later;
                continue;
            }
            let Some(end) = find_outside(later, &['}']).filter(|_| brace == "{" && depth < 2) else {
                bail!("the format has a stray {brace}");
            };
            out.push_str(&self.field(&later[..end], depth)?);
            limits::TEXT_BYTES.check(out.len())?;
            rest = &later[end + 1..];
        }
        Ok(out + rest)
    }

    fn field(&mut self, field: &str, depth: usize) -> Outcome<String> {
        let (path, mut rest) = field.split_at(find_outside(field, &['!', ':']).unwrap_or(field.len()));
        let mut value = self.resolve(path)?;
        if let Some(conversion) = rest.strip_prefix('!') {
            let mut chars = conversion.chars();
            value = convert(&value, chars.next().unwrap_or(' '))?.into();
            rest = chars.as_str();
        }
        let Some(spec) = rest.strip_prefix(':').or(rest.is_empty().then_some("")) else {
            bail!("a conversion is one letter");
        };
        format_value(&value, &self.render(spec, depth + 1)?)
    }

    fn resolve(&mut self, path: &str) -> Outcome {
        let missing = || Fault::error(format!("the format's field {{{path}}} has no value"));
        let split = |text| str::split_at(text, text.find(['.', '[']).unwrap_or(text.len()));
        let (name, mut rest) = split(path);
        let argument = if name.is_empty() {
            self.automatic += 1;
            self.args.positional.get(self.automatic - 1)
        } else if let Ok(number) = name.parse::<usize>() {
            self.numbered = true;
            self.args.positional.get(number)
        } else {
            self.args.get(name)
        };
        if self.numbered && self.automatic > 0 {
            bail!("a format cannot mix numbered fields with empty ones");
        }
        let mut value = argument.ok_or_else(missing)?.clone();
        while !rest.is_empty() {
            let found = if let Some(later) = rest.strip_prefix('.') {
                let (name, later) = split(later);
                rest = later;
                if methods::has_method(value.known()?, name) {
                    return Err(Fault::unsupported("the text of a method"));
                }
                methods::attribute(&value, name)
            } else {
                let (key, later) =
                    rest.strip_prefix('[').and_then(|inside| inside.split_once(']')).ok_or_else(missing)?;
                rest = later;
                ops::subscript(&value, &key.parse::<usize>().map_or_else(|_| key.into(), Value::from))?
            };
            value = found.ok_or_else(missing)?;
        }
        Ok(value)
    }
}
