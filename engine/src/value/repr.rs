//! Python's `str()` and `repr()`.

use std::borrow::Cow;
use std::fmt::{self, Write};

use chrono::{Datelike, TimeDelta, Timelike};
use ecow::EcoString;

use super::{Cause, Contents, DateTime, Fault, List, ListKind, Mark, Outcome, Part, Parts, Value, View};
use crate::source::{Disclosure, Message};

/// Stands for the text that `omit` is before 2.19, whose digits change from run to run.
pub const OMIT_PLACEHOLDER: &str = "__omit_place_holder__0000000000000000000000000000000000000000";

/// What to do with a value that has no text in Python.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReprStyle {
    /// Undefined and unknown values are faults.
    Python,
    /// For people: undefined and unknown values are named, and secret marks are masked. Causes are worded as asked.
    Display(Disclosure),
}

/// Python's `repr()` of a float.
pub fn float_repr(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    // Between two shortest forms that are equally near, Python takes the even one, as a fixed precision does here.
    let shortest = format!("{number:e}");
    let places = shortest.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count() - 1;
    let scientific = Some(format!("{number:.places$e}")).filter(|even| even.parse() == Ok(number)).unwrap_or(shortest);
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        -4..16 if number.fract() == 0.0 => format!("{number:.1}"),
        exponent @ -4..16 => format!("{number:.*}", (places as i32 - exponent) as usize),
        exponent => format!("{digits}e{exponent:+03}"),
    }
}

fn write_quoted(out: &mut String, chars: impl Iterator<Item = char> + Clone, printable: impl Fn(char) -> bool) {
    let has = |quote| chars.clone().any(|c| c == quote);
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    out.push(quote);
    for c in chars.clone() {
        let _ = match c {
            '\n' => out.write_str("\\n"),
            '\r' => out.write_str("\\r"),
            '\t' => out.write_str("\\t"),
            _ if c == quote || c == '\\' => write!(out, "\\{c}"),
            _ if printable(c) => out.write_char(c),
            '\0'..='\u{ff}' => write!(out, "\\x{:02x}", c as u32),
            '\u{100}'..='\u{ffff}' => write!(out, "\\u{:04x}", c as u32),
            _ => write!(out, "\\U{:08x}", c as u32),
        };
    }
    out.push(quote);
}

/// Python's `str.isprintable` for one character.
pub fn is_printable(c: char) -> bool {
    use unicode_general_category::{GeneralCategory::*, get_general_category};
    let hidden =
        [Control, Format, Surrogate, PrivateUse, Unassigned, LineSeparator, ParagraphSeparator, SpaceSeparator];
    (' '..='~').contains(&c) || !hidden.contains(&get_general_category(c))
}

/// Days, seconds and microseconds as Python stores them: only the days are negative.
pub fn delta_parts(delta: TimeDelta) -> (i64, i64, i64) {
    let micros = i128::from(delta.num_seconds()) * 1_000_000 + i128::from(delta.subsec_nanos() / 1000);
    let within_day = micros.rem_euclid(86_400_000_000) as i64;
    (micros.div_euclid(86_400_000_000) as i64, within_day / 1_000_000, within_day % 1_000_000)
}

impl DateTime {
    pub fn isoformat(&self, separator: char) -> String {
        let fraction = if self.local.nanosecond() == 0 { "" } else { "%.6f" };
        let time = self.local.format(&format!("%H:%M:%S{fraction}")).to_string();
        let offset = self.offset.map(|offset| offset.to_string()).unwrap_or_default();
        format!("{}{separator}{time}{offset}", self.local.date())
    }

    fn repr(&self) -> String {
        let t = self.local;
        let mut parts =
            vec![t.year() as u32, t.month(), t.day(), t.hour(), t.minute(), t.second(), t.nanosecond() / 1000];
        while parts.len() > 5 && parts.last() == Some(&0) {
            parts.pop();
        }
        let zone = match self.offset.map(|offset| offset.local_minus_utc()) {
            None => String::new(),
            Some(0) => ", tzinfo=datetime.timezone.utc".into(),
            Some(seconds) => format!(", tzinfo=datetime.timezone({})", delta_repr(TimeDelta::seconds(seconds.into()))),
        };
        format!("datetime.datetime({}{zone})", parts.iter().map(u32::to_string).collect::<Vec<_>>().join(", "))
    }
}

fn delta_repr(delta: TimeDelta) -> String {
    let (days, seconds, micros) = delta_parts(delta);
    let named = [("days", days), ("seconds", seconds), ("microseconds", micros)];
    let parts: Vec<_> = named.iter().filter(|(_, n)| *n != 0).map(|(name, n)| format!("{name}={n}")).collect();
    format!("datetime.timedelta({})", if parts.is_empty() { "0".into() } else { parts.join(", ") })
}

fn delta_str(delta: TimeDelta) -> String {
    let (days, seconds, micros) = delta_parts(delta);
    let days = match days {
        0 => String::new(),
        1 | -1 => format!("{days} day, "),
        _ => format!("{days} days, "),
    };
    let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
    format!("{days}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// As Jinja would concatenate them.
fn write_parts(out: &mut String, parts: &Parts, disclosure: Disclosure) {
    for (at, part) in parts.as_slice().iter().enumerate() {
        out.push_str(if at == 0 { "" } else { " ~ " });
        match part {
            Part::Text(text) => write_quoted(out, text.chars(), is_printable),
            Part::Gap(cause) => out.push_str(&cause.placeholder(disclosure)),
        }
    }
}

impl Cause {
    /// Stands for the unknown in output for people.
    pub fn placeholder(&self, disclosure: Disclosure) -> String {
        format!("<unknown: {}>", self.description.text(disclosure))
    }
}

fn write_list(out: &mut String, list: &List, style: ReprStyle) -> Outcome<()> {
    let items = if style == ReprStyle::Python { list.items()? } else { list.members() };
    let (open, close) = match list.kind() {
        ListKind::Range { start, stop, step } => {
            let step = if step == 1 { String::new() } else { format!(", {step}") };
            out.push_str(&format!("range({start}, {stop}{step})"));
            return Ok(());
        }
        ListKind::Generator if style == ReprStyle::Python => {
            return Err(Fault::unsupported("the memory address in the text of a generator"));
        }
        ListKind::List | ListKind::Generator => ("[", "]"),
        ListKind::Tuple if items.len() == 1 => ("(", ",)"),
        ListKind::Tuple => ("(", ")"),
        ListKind::Set if items.is_empty() => ("set(", ")"),
        ListKind::Set => ("{", "}"),
        ListKind::DictKeys => ("dict_keys([", "])"),
        ListKind::DictValues => ("dict_values([", "])"),
        ListKind::DictItems => ("dict_items([", "])"),
    };
    out.push_str(open);
    for (at, item) in items.iter().enumerate() {
        out.push_str(if at == 0 { "" } else { ", " });
        item.write_repr(out, style)?;
    }
    out.push_str(close);
    Ok(())
}

impl Value {
    pub const MASK: &str = "********";

    /// Python's `str()`.
    pub fn to_text(&self) -> Outcome<EcoString> {
        Ok(match self {
            Self::Str(text) => text.shared().clone(),
            Self::Template(template) => template.text.shared().clone(),
            Self::Int(number) => itoa::Buffer::new().format(*number).into(),
            Self::Date(date) => date.to_string().into(),
            Self::DateTime(event) => event.isoformat(' ').into(),
            Self::TimeDelta(delta) => delta_str(*delta).into(),
            Self::Omit => OMIT_PLACEHOLDER.into(),
            Self::Secret(inner) => inner.to_text()?,
            other => other.known()?.repr()?.into(),
        })
    }

    /// Python's `repr()`.
    pub fn repr(&self) -> Outcome<String> {
        let mut out = String::new();
        self.write_repr(&mut out, ReprStyle::Python)?;
        Ok(out)
    }

    pub fn write_repr(&self, out: &mut String, style: ReprStyle) -> Outcome<()> {
        let (masked, disclosure) = match style {
            ReprStyle::Python => (false, Disclosure::Masked),
            ReprStyle::Display(disclosure) => (true, disclosure),
        };
        match self {
            Self::None => out.push_str("None"),
            Self::Bool(flag) => out.push_str(if *flag { "True" } else { "False" }),
            Self::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
            Self::BigInt(number) => out.push_str(&number.to_string()),
            Self::Float(number) => out.push_str(&float_repr(*number)),
            Self::Str(text) if matches!(text.mark(), Mark::Markup | Mark::Address) && !masked => {
                out.push_str(if text.mark() == Mark::Markup { "Markup(" } else { "IPAddress(" });
                write_quoted(out, text.chars(), is_printable);
                out.push(')');
            }
            Self::Str(text) => write_quoted(out, text.chars(), is_printable),
            Self::Template(template) => write_quoted(out, template.text.chars(), is_printable),
            Self::Bytes(bytes) => {
                out.push('b');
                write_quoted(out, bytes.iter().map(|&byte| byte as char), |c| (' '..='~').contains(&c));
            }
            Self::List(list) => write_list(out, list, style)?,
            Self::Dict(dict) => {
                out.push('{');
                for (at, (key, value)) in if masked { dict.known() } else { dict.entries()? }.iter().enumerate() {
                    out.push_str(if at == 0 { "" } else { ", " });
                    key.write_repr(out, style)?;
                    out.push_str(": ");
                    value.write_repr(out, style)?;
                }
                out.push_str(match (dict.more(), dict.known().is_empty()) {
                    (None, _) => "}",
                    (Some(_), true) => "...}",
                    (Some(_), false) => ", ...}",
                });
            }
            Self::Date(date) => {
                out.push_str(&format!("datetime.date({}, {}, {})", date.year(), date.month(), date.day()))
            }
            Self::DateTime(event) => out.push_str(&event.repr()),
            Self::TimeDelta(delta) => out.push_str(&delta_repr(*delta)),
            Self::Object(object) => match object.repr() {
                Some(text) => out.push_str(text),
                None if masked => out.push_str(&format!("<{}>", object.type_name())),
                None => {
                    return Err(Fault::unsupported(format!(
                        "the memory address in the text of a {}",
                        object.type_name()
                    )));
                }
            },
            Self::Undefined(_) if masked => out.push_str("<undefined>"),
            Self::Unknown(unknown) if masked => match unknown.shown_parts() {
                Some(parts) if parts.whole().is_none() => write_parts(out, &parts, disclosure),
                _ => out.push_str(&unknown.cause.placeholder(disclosure)),
            },
            Self::Undefined(missing) if missing.deferred.is_none() => {
                return Err(Fault::unsupported("the repr of an undefined value"));
            }
            Self::Undefined(_) | Self::Unknown(_) => drop(self.known()?),
            Self::Omit if masked => out.push_str("<omit>"),
            Self::Omit => write_quoted(out, OMIT_PLACEHOLDER.chars(), is_printable),
            Self::Secret(_) if masked => out.push_str(Self::MASK),
            Self::Secret(inner) => inner.write_repr(out, style)?,
            Self::View(View::Vars) if masked => out.push_str("<vars>"),
            Self::View(_) if masked => out.push_str("<hostvars>"),
            Self::View(_) => return Err(Fault::unsupported("the text of a whole set of variables")),
        }
        Ok(())
    }

    /// Without its secret marks, if they are to be revealed.
    pub fn disclosed(&self, disclosure: Disclosure) -> Cow<'_, Self> {
        let reveals = disclosure == Disclosure::Revealed && self.holds(Contents::SECRET);
        if reveals { Cow::Owned(self.revealed()) } else { Cow::Borrowed(self) }
    }

    /// For people: `repr()`, with unknowns named.
    pub fn display(&self, disclosure: Disclosure) -> String {
        let mut out = String::new();
        // Only Python's own style has faults.
        let _ = self.disclosed(disclosure).write_repr(&mut out, ReprStyle::Display(disclosure));
        out
    }

    /// As it is displayed, cut short to fit into a sentence.
    pub fn abridged(&self) -> Message {
        const MOST_CHARACTERS: usize = 60;
        Message::of(|disclosure| {
            let text = self.display(disclosure);
            text.char_indices().nth(MOST_CHARACTERS).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
        })
    }

    /// For people: `str()`, or else as it is displayed.
    pub fn to_message(&self) -> Message {
        Message::of(|disclosure| {
            self.disclosed(disclosure).public_text().unwrap_or_else(|| self.display(disclosure).into())
        })
    }

    /// As Python's `json` writes a key, and masked if it is a secret.
    pub fn json_key(&self) -> EcoString {
        match self {
            _ if self.holds(Contents::SECRET) => Self::MASK.into(),
            Self::None => "null".into(),
            Self::Bool(flag) => flag.to_string().into(),
            Self::DateTime(time) => time.isoformat('T').into(),
            other => other.to_text().unwrap_or_else(|_| other.to_string().into()),
        }
    }

    /// The text of a value that is wholly known and may be shown.
    pub fn public_text(&self) -> Option<EcoString> {
        if self.holds(Contents::SECRET) { None } else { self.to_text().ok() }
    }
}

/// For people: `repr()`, with secrets masked and unknowns named.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.display(Disclosure::Masked))
    }
}

/// The revealed wording, marked as a secret if it has one.
impl From<&Message> for Value {
    fn from(message: &Message) -> Self {
        let text = Self::from(message.text(Disclosure::Revealed));
        if message.has_secret() { text.secret() } else { text }
    }
}
