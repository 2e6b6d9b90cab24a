//! Filters that write and read JSON.

use playsim_engine::value::float_repr;
use playsim_engine::yaml;

use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("to_json", to_json, "The value as JSON."),
    entry("to_nice_json", to_nice_json, "The value as indented JSON with sorted keys."),
    jinja("tojson", tojson, "The value as JSON with sorted keys that is safe inside HTML."),
    entry("from_json", from_json, "The value that JSON text spells."),
];

/// The options of Python's `json.dumps`, and what the encoder in use can write.
pub struct Json {
    indent: Option<String>,
    separators: [String; 2],
    sort_keys: bool,
    ensure_ascii: bool,
    allow_nan: bool,
    skip_keys: bool,
    dates: bool,
    any_collection: bool,
}

impl Json {
    pub fn compact() -> Self {
        let separators = [",".into(), ":".into()];
        Self {
            indent: None,
            separators,
            sort_keys: false,
            ensure_ascii: true,
            allow_nan: true,
            skip_keys: false,
            dates: false,
            any_collection: false,
        }
    }

    fn indented(indent: Option<&Value>) -> Outcome<Self> {
        let margin = |indent: &Value| {
            indent.as_str().map_or_else(|| text::pad("", indent.expect_int()?, ' ', |_| 0), |text| Ok(text.into()))
        };
        let indent = indent.given().map(margin).transpose()?;
        let separators = [if indent.is_some() { "," } else { ", " }.into(), ": ".into()];
        Ok(Self { indent, separators, ..Self::compact() })
    }

    fn ansibles(context: &dyn Context, indent: Option<&Value>, args: Args) -> Outcome<Self> {
        let mut json = Self {
            dates: true,
            any_collection: context.dialect().serializes_any_collection(),
            ..Self::indented(indent)?
        };
        for (name, value) in args.named {
            match name.as_str() {
                "sort_keys" => json.sort_keys = value.truthy()?,
                "ensure_ascii" => json.ensure_ascii = value.truthy()?,
                "allow_nan" => json.allow_nan = value.truthy()?,
                "skipkeys" => json.skip_keys = value.truthy()?,
                "indent" | "separators" | "check_circular" => {}
                "vault_to_text" if value.truthy()? => {}
                "preprocess_unsafe" if !value.truthy()? => {}
                "vault_to_text" | "preprocess_unsafe" | "profile" | "default" => {
                    return Err(Fault::unsupported(format!("to_json with {name}")));
                }
                _ => return Err(Fault::type_error(format!("got an unexpected keyword argument '{name}'"))),
            }
        }
        Ok(json)
    }

    pub fn dump(&self, value: &Value) -> Outcome<String> {
        let mut out = String::new();
        self.write(&mut out, value, 0)?;
        Ok(out)
    }

    fn write(&self, out: &mut String, value: &Value, depth: usize) -> Outcome<()> {
        limits::TEXT_BYTES.check(out.len())?;
        match value {
            Value::None => out.push_str("null"),
            Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Value::Int(_) | Value::BigInt(_) => out.push_str(&value.to_text()?),
            Value::Float(number) if number.is_finite() => out.push_str(&float_repr(*number)),
            Value::Float(number) if self.allow_nan => {
                out.push_str(&float_repr(*number).replace("inf", "Infinity").replace("nan", "NaN"))
            }
            Value::Str(text) if text.mark() != Mark::Address => self.write_text(out, text),
            Value::Omit if !self.any_collection => self.write_text(out, &value.to_text()?),
            Value::Date(date) if self.dates => self.write_text(out, &date.to_string()),
            Value::DateTime(moment) if self.dates => self.write_text(out, &moment.isoformat('T')),
            Value::List(list) if self.any_collection || matches!(list.kind(), ListKind::List | ListKind::Tuple) => {
                self.write_all(out, ['[', ']'], list.items()?, depth, |out, item| self.write(out, item, depth + 1))?;
            }
            Value::Dict(dict) => {
                let mut entries: Vec<_> = dict.entries()?.iter().map(|(key, item)| (key.clone(), item)).collect();
                let is_scalar = |key: &Value| key.is_none() || key.as_float().is_some();
                // The encoder that takes any collection also makes text of the keys before it sorts them.
                for (key, _) in entries.iter_mut().filter(|(key, _)| self.any_collection && is_scalar(key)) {
                    *key = self.dump(key)?.into();
                }
                if self.sort_keys {
                    entries = python::sort_by_keys(entries, false)?;
                }
                entries.retain(|(key, _)| !self.skip_keys || key.as_str().is_some() || is_scalar(key));
                self.write_all(out, ['{', '}'], &entries, depth, |out, (key, item)| {
                    self.write_text(out, &if is_scalar(key) { self.dump(key)? } else { key.expect_str()?.into() });
                    out.push_str(&self.separators[1]);
                    self.write(out, item, depth + 1)
                })?;
            }
            _ => return Err(value.mismatch("something that JSON can hold")),
        }
        Ok(())
    }

    fn write_all<T>(
        &self,
        out: &mut String,
        [open, close]: [char; 2],
        items: &[T],
        depth: usize,
        write: impl Fn(&mut String, &T) -> Outcome<()>,
    ) -> Outcome<()> {
        let new_line = |out: &mut String, depth| {
            if let Some(indent) = self.indent.as_deref().filter(|_| !items.is_empty()) {
                out.extend(["\n"].into_iter().chain(std::iter::repeat_n(indent, depth)));
            }
        };
        out.push(open);
        for (at, item) in items.iter().enumerate() {
            out.push_str(if at == 0 { "" } else { &self.separators[0] });
            new_line(out, depth + 1);
            write(out, item)?;
        }
        new_line(out, depth);
        out.push(close);
        Ok(())
    }

    fn write_text(&self, out: &mut String, text: &str) {
        out.push('"');
        for c in text.chars() {
            match "\"\\\n\r\t\x08\x0c".find(c) {
                Some(at) => out.extend(['\\', b"\"\\nrtbf"[at].into()]),
                None if c < ' ' || (self.ensure_ascii && c > '~') => {
                    out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
                }
                None => out.push(c),
            }
        }
        out.push('"');
    }
}

pub fn to_json(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    if !matches!(args.positional, [] | [Value::None])
        || (!args.positional.is_empty() && !context.dialect().serializes_any_collection())
    {
        return Err(Fault::type_error("the options go by name"));
    }
    let mut json = Json::ansibles(context, args.get("indent"), args)?;
    if let Some(separators) = args.get("separators").given() {
        let [item, key] = &separators.iterate()?[..] else { return Err(separators.mismatch("two separators")) };
        json.separators = [item.expect_str()?.into(), key.expect_str()?.into()];
    }
    Ok(json.dump(value)?.into())
}

pub fn to_nice_json(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [indent, sort_keys] = Args::of(args.positional).bind(["indent", "sort_keys"])?;
    let nice = Json {
        separators: [",".into(), ": ".into()],
        sort_keys: sort_keys.or(args.get("sort_keys")).flag_or(true)?,
        ..Json::ansibles(context, indent.or(args.get("indent")).or(Some(&Value::Int(4))), args)?
    };
    match nice.dump(value) {
        Err(Fault::Error(_)) if context.dialect().nice_json_falls_back() => {
            Ok(Json { sort_keys: false, ..Json::ansibles(context, None, args)? }.dump(value)?.into())
        }
        dumped => Ok(dumped?.into()),
    }
}

fn tojson(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let dumped = Json { sort_keys: true, ..Json::indented(args.bind(["indent"])?[0])? }.dump(value)?;
    let safe = "<>&'".chars().fold(dumped, |text, c| text.replace(c, &format!("\\u{:04x}", c as u32)));
    Ok(Text::new(safe, Mark::Markup).into())
}

fn from_json(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    if !args.named.is_empty() {
        return Err(Fault::unsupported("from_json with options"));
    }
    no_arguments(args)?;
    match value {
        Value::Str(_) | Value::Bytes(_) => yaml::from_json(&decoded_text(value)?),
        _ => Err(value.mismatch("JSON text")),
    }
}
