//! Values as indented JSON or block YAML with sorted keys, in the form that Ansible reads back.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use playsim_engine::source::Diagnostic;
use playsim_engine::value::{Contents, Mark, Name, Template, Value, float_repr};
use playsim_engine::yaml::plain_scalar;
use playsim_engine::{budget, limits};

use super::variables::Sorted;
use crate::report::{excerpt, secrets};

/// With each secret masked, or else revealed.
pub fn masked(name: Name, value: &Value) -> Cow<'_, Value> {
    fn mask(value: &Value) -> Value {
        if matches!(value, Value::Secret(_)) { Value::MASK.into() } else { value.map_children(mask) }
    }
    let is_spelt_out = !matches!(value, Value::Template(_) | Value::Dict(_) | Value::None | Value::Bool(_));
    if is_spelt_out && excerpt::is_secret_name(name.as_str()) {
        Cow::Owned(mask(&secrets::value(&value.clone().secret())))
    } else if value.holds(Contents::SECRET) {
        Cow::Owned(mask(&secrets::value(value)))
    } else {
        Cow::Borrowed(value)
    }
}

/// What a line follows in its list or dict, which decides on the comma.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum After {
    Nothing,
    Member,
}

#[derive(Clone, Copy)]
pub struct Encoder<'a> {
    pub yaml: bool,
    /// The whole blocks that all threads have written.
    pub blocks: &'a AtomicUsize,
}

impl Encoder<'_> {
    const BLOCK_BYTES: usize = 1 << 16;

    /// Fails once too much is written. The text is then cut short.
    pub fn check(self) -> Result<(), Diagnostic> {
        budget::within(limits::LISTING_BYTES, self.blocks.load(Relaxed) * Self::BLOCK_BYTES)
    }

    fn count(self, before: usize, after: usize) {
        let blocks = after / Self::BLOCK_BYTES - before / Self::BLOCK_BYTES;
        if blocks > 0 {
            self.blocks.fetch_add(blocks, Relaxed);
        }
    }

    pub fn variables(self, out: &mut Vec<u8>, vars: &Sorted, depth: usize) {
        self.collection(out, *b"{}", depth, vars.iter(), |out, (name, value), after| {
            self.key(out, name.as_str(), depth + 1, after);
            self.value(out, &masked(*name, value), depth + 1);
        });
    }

    fn start_line(self, out: &mut Vec<u8>, depth: usize, after: After) {
        if self.yaml && out.ends_with(b" ") {
            out.pop();
        }
        let before = out.len();
        out.extend(if after == After::Nothing || self.yaml { &b"\n"[..] } else { b",\n" });
        out.resize(out.len() + if self.yaml { 2 * (depth - 1) } else { 4 * depth }, b' ');
        self.count(before, out.len());
    }

    pub fn key(self, out: &mut Vec<u8>, key: &str, depth: usize, after: After) {
        self.start_line(out, depth, after);
        self.text(out, key);
        out.extend(b": ");
    }

    fn collection<T>(
        self,
        out: &mut Vec<u8>,
        brackets: [u8; 2],
        depth: usize,
        members: impl ExactSizeIterator<Item = T>,
        write: impl Fn(&mut Vec<u8>, T, After),
    ) {
        if members.len() == 0 {
            return out.extend(brackets);
        }
        out.extend((!self.yaml).then_some(brackets[0]));
        members
            .enumerate()
            .take_while(|_| self.check().is_ok())
            .for_each(|(at, member)| write(out, member, if at == 0 { After::Nothing } else { After::Member }));
        if !self.yaml {
            self.start_line(out, depth, After::Nothing);
            out.push(brackets[1]);
        }
    }

    fn text(self, out: &mut Vec<u8>, text: &str) {
        self.count(out.len(), out.len() + text.len());
        let is_plain = || {
            text.starts_with(|c: char| c.is_alphanumeric() || "/_".contains(c))
                && !text.ends_with(' ')
                && text.chars().all(|c| c.is_alphanumeric() || " /_-.@+=".contains(c))
                && matches!(plain_scalar(text), Ok(None))
        };
        if self.yaml && is_plain() {
            return out.extend(text.as_bytes());
        }
        let start = out.len();
        serde_json::to_writer(&mut *out, text).expect("text can be written to memory");
        // JSON allows these, but a terminal would obey them and YAML refuses them.
        let is_control =
            |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        if text.bytes().any(|byte| byte >= 0x7f) && text.contains(is_control) {
            let quoted = out.split_off(start);
            let escape = |c: char| if is_control(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
            out.extend(String::from_utf8_lossy(&quoted).chars().map(escape).collect::<String>().as_bytes());
        }
    }

    /// Text as the one value of a dict.
    fn wrapped(self, out: &mut Vec<u8>, key: &str, text: &str, depth: usize) {
        self.collection(out, *b"{}", depth, [text].into_iter(), |out, text, after| {
            self.key(out, key, depth + 1, after);
            self.text(out, text);
        });
    }

    pub fn value(self, out: &mut Vec<u8>, value: &Value, depth: usize) {
        match value {
            // Ansible marks unsafe text in JSON only.
            Value::Str(text) if !self.yaml && (text.mark() == Mark::Unsafe || Template::is_in(text)) => {
                self.wrapped(out, "__ansible_unsafe", text, depth);
            }
            Value::Str(text) => self.text(out, text),
            Value::Template(template) => self.text(out, &template.text),
            Value::Bytes(bytes) => self.text(out, &String::from_utf8_lossy(bytes)),
            Value::List(list) => self.collection(out, *b"[]", depth, list.members().iter(), |out, item, after| {
                self.start_line(out, depth + 1, after);
                out.extend(if self.yaml { &b"- "[..] } else { b"" });
                self.value(out, item, depth + 1);
            }),
            Value::Dict(dict) => {
                if let Some(vault) = dict.get("__ansible_vault").and_then(Value::as_str).filter(|_| self.yaml) {
                    out.extend(b"!vault ");
                    return self.text(out, vault);
                }
                let mut entries: Vec<_> = dict.known().iter().collect();
                entries.sort_by_key(|(key, _)| (key.as_str(), key.as_int()));
                self.collection(out, *b"{}", depth, entries.into_iter(), |out, (key, item), after| {
                    match key.as_str() {
                        Some(key) => self.key(out, key, depth + 1, after),
                        None if self.yaml => {
                            self.start_line(out, depth + 1, after);
                            out.extend(format!("{}: ", self.word(key)).as_bytes());
                        }
                        None => self.key(out, &self.word(key), depth + 1, after),
                    }
                    self.value(out, item, depth + 1);
                });
            }
            Value::Unknown(unknown) => {
                self.value(out, &Value::dict([("$unknown", secrets::text(&unknown.cause.description).into())]), depth)
            }
            Value::Undefined(_) => self.value(out, &Value::dict([("$undefined", true.into())]), depth),
            Value::None | Value::Bool(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_) => {
                let word = self.word(value);
                self.count(out.len(), out.len() + word.len());
                out.extend(word.as_bytes());
            }
            Value::Date(_) | Value::DateTime(_) if self.yaml => out.extend(self.word(value).as_bytes()),
            other => self.text(out, &self.word(other)),
        }
    }

    /// A scalar that is not text.
    fn word(self, value: &Value) -> Cow<'static, str> {
        match value {
            Value::None => "null".into(),
            Value::Bool(flag) => if *flag { "true" } else { "false" }.into(),
            Value::Int(number) => number.to_string().into(),
            Value::Float(number) => match (float_repr(*number), self.yaml) {
                (text, false) => text.replace("nan", "NaN").replace("inf", "Infinity").into(),
                (text, true) if !number.is_finite() => text.replace("nan", ".nan").replace("inf", ".inf").into(),
                (text, true) if !text.contains('.') => text.replace('e', ".0e").into(),
                (text, true) => text.into(),
            },
            Value::DateTime(event) => event.isoformat('T').into(),
            other => other.to_text().map_or_else(|_| other.to_string(), String::from).into(),
        }
    }
}
