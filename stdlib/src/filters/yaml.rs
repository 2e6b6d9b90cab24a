//! Filters that write and read YAML.

use std::sync::Arc;

use base64::Engine;
use playsim_engine::value::float_repr;
use playsim_engine::yaml;
use playsim_engine::yaml::emitter::{self, Event, Layout, ScalarStyle};
use rustc_hash::FxHashMap;

use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("to_yaml", to_yaml, "The value as YAML, with innermost collections on one line."),
    entry("to_nice_yaml", to_nice_yaml, "The value as YAML in block style."),
    entry("from_yaml", from_yaml, "The value that YAML text spells.").accepting(LOOSE).accepting(Accepts::UNDEFINED),
    entry("from_yaml_all", from_yaml_all, "The documents of YAML text.").accepting(LOOSE).accepting(Accepts::UNDEFINED),
];

fn from_yaml(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    refuse_markup(value)?;
    unless_intercepted(context, value)?
        .as_str()
        .map_or_else(|| Ok(value.clone()), |text| Ok(as_trusted_as(value, yaml::from_yaml(text)?)))
}

/// The strings in trusted YAML are trusted too.
fn as_trusted_as(source: &Value, parsed: Value) -> Value {
    match source {
        Value::Str(text) if text.mark() == Mark::Trusted => parsed.map_leaves(&|leaf| {
            if let Value::Str(text) = leaf { text.marked(Mark::Trusted).into() } else { leaf.clone() }
        }),
        _ => parsed,
    }
}

fn from_yaml_all(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    refuse_markup(value)?;
    match unless_intercepted(context, value)? {
        Value::Str(text) => Ok(generated(context, yaml::from_yaml_all(text)?, true)),
        Value::None if context.dialect().yaml_stream_of_none_is_empty() => Ok(Vec::new().into()),
        _ => Ok(value.clone()),
    }
}

pub fn to_yaml(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    dump(context, value, args, args.get("indent"), args.get("default_flow_style"))
}

pub fn to_nice_yaml(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let flow = args.get("default_flow_style");
    absent_if(!context.dialect().serializes_any_collection(), &[flow])?;
    let indent = args.positional.first().or(args.get("indent")).or(Some(&Value::Int(4)));
    dump(context, value, args, indent, flow.or(Some(&Value::Bool(false))))
}

/// Turns a value into the events that PyYAML would send to its emitter.
struct Representer {
    events: Vec<Event>,
    /// `None` puts collections of plain scalars on one line, and no others.
    flow: Option<bool>,
    style: ScalarStyle,
    sort_keys: bool,
    any_collection: bool,
    /// The collections met so far, each with its anchor if it is met again.
    anchors: FxHashMap<usize, Option<String>>,
    anchored: usize,
    written: rustc_hash::FxHashSet<usize>,
}

/// What stands for Python's `id()` of a collection.
fn identity(value: &Value) -> Option<usize> {
    match value {
        Value::List(list) if list.kind() == ListKind::Tuple && list.members().is_empty() => None,
        Value::List(list) => Some(Arc::as_ptr(list).addr()),
        Value::Dict(dict) => Some(Arc::as_ptr(dict).addr()),
        _ => None,
    }
}

impl Representer {
    /// A list's items, or a dict's keys and values in turn.
    fn children(&self, value: &Value) -> Outcome<Vec<Value>> {
        match value {
            Value::Dict(dict) => {
                let entries = || dict.known().iter().map(|(key, item)| (key.clone(), item.clone())).collect();
                let sorted = if self.sort_keys { caught(python::sort_by_keys(entries(), false))? } else { None };
                Ok(sorted.unwrap_or_else(entries).into_iter().flat_map(<[Value; 2]>::from).collect())
            }
            Value::List(list) if list.kind() == ListKind::Set => Err(Fault::unsupported("a set written as YAML")),
            Value::List(list)
                if (self.any_collection && !matches!(list.kind(), ListKind::Range { .. }))
                    || (matches!(list.kind(), ListKind::List | ListKind::Tuple) && !list.is_group()) =>
            {
                Ok(list.items()?.to_vec())
            }
            _ => Err(value.mismatch("something that YAML can hold")),
        }
    }

    fn find_repeats(&mut self, context: &dyn Context, value: &Value) -> Outcome<()> {
        let Some(identity) = identity(value) else { return Ok(()) };
        if let Some(anchor) = self.anchors.get_mut(&identity) {
            // Whether these releases have copied a tuple on its way here depends on where it was made.
            if self.any_collection && value.as_list().is_some_and(|list| list.kind() != ListKind::List) {
                return Err(Fault::unsupported("a repeated tuple written as YAML"));
            }
            if context.is_shared_by_hosts(value) {
                return Err(Fault::unsupported("YAML aliases among the equal facts of several hosts"));
            }
            self.anchored += usize::from(anchor.is_none());
            anchor.get_or_insert_with(|| format!("id{:03}", self.anchored));
            return Ok(());
        }
        self.anchors.insert(identity, None);
        self.children(value)?.iter().try_for_each(|child| self.find_repeats(context, child))
    }

    fn represent(&mut self, value: &Value) -> Outcome<()> {
        limits::LIST_ITEMS.check(self.events.len())?;
        if !matches!(value, Value::List(_) | Value::Dict(_)) {
            return self.scalar(value);
        }
        let anchor = identity(value).and_then(|identity| self.anchors.get(&identity)?.clone());
        if let Some(anchor) =
            anchor.as_deref().filter(|_| identity(value).is_some_and(|identity| !self.written.insert(identity)))
        {
            self.events.push(Event::Alias(anchor.to_owned()));
            return Ok(());
        }
        let children = self.children(value)?;
        let is_plain = |child: &Value| {
            self.style == ScalarStyle::Plain && !matches!(child, Value::List(_) | Value::Dict(_) | Value::Bytes(_))
        };
        let (is_flow, is_mapping) =
            (self.flow.unwrap_or_else(|| children.iter().all(is_plain)), value.as_dict().is_some());
        self.events.push(match is_mapping {
            true => Event::MappingStart { anchor, is_flow },
            false => Event::SequenceStart { anchor, is_flow },
        });
        children.iter().try_for_each(|child| self.represent(child))?;
        self.events.push(if is_mapping { Event::MappingEnd } else { Event::SequenceEnd });
        Ok(())
    }

    fn scalar(&mut self, value: &Value) -> Outcome<()> {
        let (tag, text) = match value {
            Value::None => ("null", "null".into()),
            Value::Bool(flag) => ("bool", flag.to_string()),
            Value::Int(_) | Value::BigInt(_) => ("int", value.repr()?),
            Value::Float(number) => match float_repr(*number) {
                text if !number.is_finite() => ("float", text.replace("inf", ".inf").replace("nan", ".nan")),
                text if !text.contains('.') => ("float", text.replace('e', ".0e")),
                text => ("float", text),
            },
            Value::Date(_) | Value::DateTime(_) => ("timestamp", value.to_text()?.into()),
            Value::Bytes(bytes) => {
                ("binary", bytes.chunks(57).map(|line| base64::prelude::BASE64_STANDARD.encode(line) + "\n").collect())
            }
            Value::Str(text) if text.mark() != Mark::Markup => ("str", text.to_string()),
            Value::Omit if !self.any_collection => ("str", value.to_text()?.into()),
            _ => return Err(value.mismatch("something that YAML can hold")),
        };
        let reads_back = match tag {
            "str" => !matches!(text.as_str(), "<<" | "=") && matches!(yaml::plain_scalar(&text), Ok(None)),
            other => other != "binary",
        };
        let style = if tag == "binary" { ScalarStyle::Literal } else { self.style };
        playsim_engine::budget::spend(300 + 20 * text.len())?;
        self.events.push(Event::Scalar { tag, text, is_typed_plain: reads_back, is_typed_quoted: tag == "str", style });
        Ok(())
    }
}

fn dump(context: &mut dyn Context, value: &Value, args: Args, indent: Option<&Value>, flow: Option<&Value>) -> Outcome {
    for (name, _) in args.named {
        match name.as_str() {
            "indent" | "width" | "default_flow_style" | "default_style" | "sort_keys" | "explicit_start"
            | "explicit_end" | "encoding" => {}
            "canonical" | "line_break" | "version" | "tags" | "vault_behavior" => {
                return Err(Fault::unsupported(format!("to_yaml with {name}")));
            }
            _ => return Err(Fault::type_error(format!("got an unexpected keyword argument '{name}'"))),
        }
    }
    let mut representer = Representer {
        events: Vec::new(),
        flow: flow.given().map(Value::truthy).transpose()?,
        style: match args.get("default_style").and_then(Value::as_str) {
            Some("'") => ScalarStyle::SingleQuoted,
            Some("\"") => ScalarStyle::DoubleQuoted,
            Some("|") => ScalarStyle::Literal,
            Some(">") => ScalarStyle::Folded,
            _ => ScalarStyle::Plain,
        },
        sort_keys: args.get("sort_keys").flag_or(true)?,
        any_collection: context.dialect().serializes_any_collection(),
        anchors: FxHashMap::default(),
        anchored: 0,
        written: Default::default(),
    };
    if representer.any_collection && value.as_list().is_some_and(List::is_group) {
        return Err(Fault::unsupported("one pair from groupby, written as YAML"));
    }
    representer.find_repeats(context, value)?;
    representer.represent(value)?;
    let small = |number: Option<&Value>, default| match number.given() {
        Some(number) => Outcome::Ok(number.expect_float()? as i32),
        None => Ok(default),
    };
    let layout = Layout {
        explicit_start: args.get("explicit_start").flag_or(false)?,
        explicit_end: args.get("explicit_end").flag_or(false)?,
        indent: small(indent, 2)?,
        width: small(args.get("width"), 80)?,
    };
    let written = emitter::emit(&representer.events, &layout)?;
    if context.dialect().yaml_is_written_in_python() { as_python_writes(written, value) } else { Ok(written.into()) }
}

/// PyYAML's own emitter agrees with libyaml's, apart from a lone scalar, a few keys, and long text in double quotes.
fn as_python_writes(written: String, value: &Value) -> Outcome {
    if fixed_pattern(r#"(?m)(^|[ \[{])('': |! |"([^"\\\n]|\\.)*$)|\\U|".{72}"#)?.is_found_in(&written)? {
        return Err(Fault::unsupported("this YAML as PyYAML's emitter in Python writes it"));
    }
    let is_lone_plain = value.as_list().is_none()
        && value.as_dict().is_none()
        && !written.trim_start_matches("--- ").starts_with(['\'', '"', '|', '>', '!']);
    Ok(if is_lone_plain && !written.ends_with("\n...\n") { written + "...\n" } else { written }.into())
}
