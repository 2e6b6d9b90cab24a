//! Filters that give a string, or cut one.

use playsim_engine::builtin::UnknownCall;
use playsim_engine::value::{Parts, Shape, Slot, Slots, Types};
use python::estimate::{self, text as parts};

use super::{Estimates, has_arguments, with_input};
use crate::filters::selection::Path;
use crate::prelude::*;

pub const FILTERS: Estimates = &[
    ("string", |_, call| changed(call, Some)),
    ("lower", |_, call| changed(call, |text| Some(parts::lower(&text, call.cause)))),
    ("upper", |_, call| changed(call, |text| Some(parts::upper(&text)))),
    ("trim", |_, call| changed(call, |text| (!has_arguments(call)).then(|| parts::strip(&text, parts::Sides::Both)))),
    ("replace", replace),
    ("regex_replace", |_, call| literal_replace(call).or_else(|| Some(Value::of_type(call.cause, Types::TEXT)))),
    ("b64decode", b64decode),
    ("format", format),
    ("join", join),
    ("split", |_, call| {
        let split = estimate::method(call.input, "split", call.args, Types::LIST, call.cause);
        split.or_else(|| Some(Value::of_type(call.cause, Types::LIST)))
    }),
    ("basename", basename),
    ("dirname", dirname),
    ("to_json to_nice_json", json),
    ("capitalize center indent quote title", |_, call| Some(Value::of_type(call.cause, Types::TEXT))),
    ("b64encode checksum comment md5 sha1 to_nice_yaml to_uuid to_yaml type_debug urlencode", |_, call| {
        Some(Value::of_type(call.cause, Types::STR))
    }),
];

/// A filter that takes any value as its text.
fn changed(call: UnknownCall, change: impl FnOnce(Parts) -> Option<Parts>) -> Option<Value> {
    let known = change(call.input.printed().ok()?).unwrap_or_else(|| Parts::gap(call.cause));
    Some(parts::like(&call.input.shape(), known, call.cause))
}

fn replace(_: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    changed(call, |text| match (call.args.positional, call.args.named) {
        ([Value::Str(old), Value::Str(new)], []) => parts::replace(&text, old, new),
        _ => None,
    })
}

/// `regex_replace` with a pattern and a replacement in which no character is special.
fn literal_replace(call: UnknownCall) -> Option<Value> {
    let ([Value::Str(old), Value::Str(new)], []) = (call.args.positional, call.args.named) else { return None };
    let shape = call.input.shape();
    let is_literal = !old.contains(|c| r"\.^$*+?{}[]|()".contains(c)) && !new.contains('\\');
    let text = shape.parts.as_ref().filter(|_| is_literal && shape.is(Types::STR))?;
    Some(Value::from_parts(parts::replace(text, old, new)?))
}

/// The groups of four characters at the start decode on their own.
fn b64decode(context: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let (shape, mut known) = (call.input.shape(), Parts::default());
    if let Some(text) = shape.parts.as_ref().filter(|_| shape.is(Types::STR) && !has_arguments(call)) {
        let length = text.start().bytes().take_while(|c| c.is_ascii_alphanumeric() || b"+/".contains(c)).count();
        let start = with_input(context, call, &text.start()[..length - length % 4].into());
        known.push_text(start.as_ref().and_then(Value::as_str).filter(|start| start.is_ascii()).unwrap_or(""));
    }
    known.push_gap(call.cause);
    Some(Value::from_parts(known))
}

fn format(_: &mut dyn Context, UnknownCall { input, args, cause, .. }: UnknownCall) -> Option<Value> {
    parts::percent(input, args.named.is_empty().then_some(args.positional), cause)
}

fn join(context: &mut dyn Context, UnknownCall { input, args, cause, .. }: UnknownCall) -> Option<Value> {
    let [separator, attribute] = args.bind(["d", "attribute"]).ok()?;
    let separator = separator.map_or(Ok(Parts::default()), Value::printed).ok()?;
    let (path, items) = (Path::new(attribute), input.walked().ok()?);
    let picked = items.as_slice().iter().map(|slot| match slot {
        Slot::Item(item) => path.get(context, item).ok().map(Slot::Item),
        _ => Some(Slot::Gap),
    });
    let picked = Slots::new(picked.collect::<Option<Vec<_>>>()?, items.is_ordered());
    Some(Value::from_parts(parts::join(&separator, &picked, cause).ok()?))
}

fn basename(_: &mut dyn Context, UnknownCall { input, cause, .. }: UnknownCall) -> Option<Value> {
    let shape = input.shape();
    let path = shape.is(Types::STR).then(|| shape.parts_or_gap(cause))?;
    let (mut name, end) = match path.end().rsplit_once('/') {
        Some((_, name)) => (Parts::default(), name),
        None => (Parts::gap(cause), path.end()),
    };
    name.push_text(end);
    Some(Value::from_parts(name))
}

fn dirname(_: &mut dyn Context, UnknownCall { input, cause, .. }: UnknownCall) -> Option<Value> {
    let shape = input.shape();
    let path = shape.is(Types::STR).then(|| shape.parts_or_gap(cause))?;
    let kept = path.end().rsplit_once('/').map(|(folder, _)| folder.trim_end_matches('/')).filter(|it| !it.is_empty());
    Some(Value::from_parts(kept.map_or_else(|| Parts::gap(cause), |kept| path.cut(0, path.end().len() - kept.len()))))
}

/// Writes the container with a marker in place of each unknown member, and then makes a gap of each marker.
fn json(context: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    const MARKER: &str = "playsim-gap-";
    fn marked(value: &Value, causes: &mut Vec<std::sync::Arc<Cause>>) -> Outcome {
        match value {
            Value::Unknown(unknown) if !value.holds(Contents::OMIT) => {
                causes.push(unknown.cause.clone());
                return Ok(format!("{MARKER}{}", causes.len() - 1).into());
            }
            Value::Dict(dict) => drop(dict.entries()?),
            Value::List(list) => drop(list.items()?),
            Value::View(_) => return Err(Fault::unsupported("the text of a whole set of variables")),
            other => drop(other.known()?),
        }
        value.try_map_children(|member| marked(member, causes))
    }
    let mut written = || {
        let mut causes = Vec::new();
        let text = with_input(context, call, &marked(call.input, &mut causes).ok()?)?;
        let opening = format!("\"{MARKER}");
        let pieces: Vec<_> = text.as_str()?.split(&opening).collect();
        let mut known = Parts::from(pieces[0]);
        for piece in &pieces[1..] {
            let (number, rest) = piece.split_once('"')?;
            known.push_gap(causes.get(number.parse::<usize>().ok()?)?);
            known.push_text(rest);
        }
        (!causes.is_empty() && pieces.len() == causes.len() + 1).then_some(known)
    };
    Some(Value::shaped(call.cause, written().map_or(Shape::of_type(Types::STR), Shape::text)))
}
