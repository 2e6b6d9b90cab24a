//! What nearly every builtin needs: the value model, and ways to read arguments and shape results.

use std::borrow::Cow;
use std::sync::Arc;

pub use playsim_engine::builtin::{Accepts, Args, Context, FileRole};
use playsim_engine::python::regex::{self, Flags, Pattern};
pub use playsim_engine::python::{self, ops, text};
pub use playsim_engine::value::{
    Cause, CauseKind, Contents, Dict, Fault, List, ListKind, Map, Mark, Outcome, Text, Value,
};
pub use playsim_engine::{bail, limits};

pub use crate::library::{Table, entry, jinja, lookup};

/// Containers of any kind, whatever they hold. Accessors still give a fault for an unknown that is really used.
pub const LOOSE: Accepts = Accepts::PARTIAL.union(Accepts::UNORDERED);

/// An argument that may have been left out.
pub trait Argument<'a> {
    fn required(self, name: &str) -> Outcome<&'a Value>;
    /// Takes Python's `None` for left out.
    fn given(self) -> Option<&'a Value>;
    fn flag_or(self, default: bool) -> Outcome<bool>;
    fn int_or(self, default: i64) -> Outcome<i64>;
    fn str_or(self, default: &'a str) -> Outcome<&'a str>;
    /// Takes whatever is false for left out.
    fn if_truthy(self) -> Outcome<Option<&'a Value>>;
}

impl<'a> Argument<'a> for Option<&'a Value> {
    fn required(self, name: &str) -> Outcome<&'a Value> {
        self.ok_or_else(|| Fault::type_error(format!("the argument '{name}' is missing")))
    }

    fn given(self) -> Option<&'a Value> {
        self.filter(|value| !value.is_none())
    }

    fn flag_or(self, default: bool) -> Outcome<bool> {
        self.map_or(Ok(default), Value::truthy)
    }

    fn int_or(self, default: i64) -> Outcome<i64> {
        self.map_or(Ok(default), Value::expect_int)
    }

    fn str_or(self, default: &'a str) -> Outcome<&'a str> {
        self.map_or(Ok(default), Value::expect_str)
    }

    fn if_truthy(self) -> Outcome<Option<&'a Value>> {
        Ok(if self.flag_or(false)? { self } else { None })
    }
}

pub fn no_arguments(args: Args) -> Outcome<()> {
    args.bind([]).map(drop)
}

pub fn one_argument<'a>(args: Args<'a>, name: &str) -> Outcome<&'a Value> {
    args.bind([name])?[0].required(name)
}

/// Refuses arguments that this release does not have yet.
pub fn absent_if(too_old: bool, arguments: &[Option<&Value>]) -> Outcome<()> {
    if too_old && arguments.iter().any(Option::is_some) {
        return Err(Fault::type_error("got an argument that only a later release takes"));
    }
    Ok(())
}

/// Python's `str()`, keeping the mark of what is text already.
pub fn soft_text(value: &Value) -> Outcome<Cow<'_, Text>> {
    match value {
        Value::Str(text) => Ok(Cow::Borrowed(text)),
        other => Ok(Cow::Owned(Text::new(other.to_text()?, Mark::Plain))),
    }
}

/// Ansible's `to_text`, which also decodes bytes.
pub fn decoded_text(value: &Value) -> Outcome<Cow<'_, Text>> {
    match value {
        Value::Bytes(bytes) => Ok(Cow::Owned(Text::new(utf8(bytes)?, Mark::Plain))),
        other => soft_text(other),
    }
}

/// Ansible's `to_bytes`.
pub fn encoded_bytes(value: &Value) -> Outcome<Vec<u8>> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.to_vec()),
        other => Ok(other.to_text()?.as_bytes().into()),
    }
}

/// Ansible smuggles other bytes through as lone surrogates, which a Rust string cannot hold.
pub fn utf8(bytes: &[u8]) -> Outcome<String> {
    python::codec::decode(bytes, "utf-8", "surrogateescape")
}

/// Ansible's `is_sequence`: not a string, a set, a view of a dict or a generator.
pub fn as_sequence(value: &Value) -> Option<&List> {
    value.as_list().filter(|list| matches!(list.kind(), ListKind::List | ListKind::Tuple | ListKind::Range { .. }))
}

pub fn as_plain_list(value: &Value) -> Option<&List> {
    value.as_list().filter(|list| list.kind() == ListKind::List)
}

pub fn is_ordered(value: &Value) -> bool {
    value.as_list().is_none_or(List::is_ordered)
}

/// The members of what a filter walks, in their order if they have one.
pub fn walk<'a>(context: &dyn Context, value: &'a Value) -> Outcome<Cow<'a, [Value]>> {
    let members = value.members()?;
    if value.holds(Contents::UNDEFINED) && context.dialect().builtins_trip_on_items() {
        members.iter().filter(|member| member.is_undefined()).try_for_each(|member| member.known().map(drop))?;
    }
    Ok(members)
}

/// A dict whose values a filter goes through.
pub fn walk_values<'a>(context: &dyn Context, value: &'a Value) -> Outcome<&'a Dict> {
    let dict = value.expect_dict()?;
    if value.holds(Contents::UNDEFINED) && context.dialect().builtins_trip_on_items() {
        dict.known().values().filter(|member| member.is_undefined()).try_for_each(|member| member.known().map(drop))?;
    }
    Ok(dict)
}

/// For a builtin that catches every exception and raises one of its own, which `default` does not catch.
pub fn as_own_error(fault: Fault) -> Fault {
    match fault {
        Fault::Undefined(missing) => Fault::error(missing.message.clone()),
        other => other,
    }
}

pub fn list_of(kind: ListKind, items: Vec<Value>, ordered: bool) -> Value {
    let list = List::new(kind, items);
    if ordered { list } else { list.unordered() }.into()
}

/// The result of a filter that is a generator in Python.
pub fn generated(context: &dyn Context, items: Vec<Value>, ordered: bool) -> Value {
    list_of(
        if context.dialect().filters_return_generators() { ListKind::Generator } else { ListKind::List },
        items,
        ordered,
    )
}

/// Turns the fault of an unknown result into a value, to keep it local to one item.
pub fn local(outcome: Outcome) -> Outcome {
    match outcome {
        Err(Fault::Unknown(unknown)) => Ok(Value::Unknown(unknown)),
        outcome => outcome,
    }
}

/// `None` where Python raises an exception, for code that catches it.
pub fn caught<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(Fault::Error(error)) if error.kind != playsim_engine::value::ErrorKind::Limit => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// For a builtin that accepts undefined values only in the releases that hand them over.
pub fn unless_intercepted<'a>(context: &dyn Context, value: &'a Value) -> Outcome<&'a Value> {
    if value.is_undefined() && !context.dialect().builtins_see_undefined() { value.known() } else { Ok(value) }
}

/// For a builtin that treats escaped text otherwise than any other.
pub fn refuse_markup(value: &Value) -> Outcome<()> {
    match value {
        Value::Str(text) if text.mark() == Mark::Markup => {
            Err(Fault::unsupported("parsing text that is marked as HTML"))
        }
        Value::List(list) => list.members().iter().try_for_each(refuse_markup),
        _ => Ok(()),
    }
}

/// Python's `value[key]`, where a missing key is an error.
pub fn index(value: &Value, key: &Value) -> Outcome {
    match ops::subscript(value, key)? {
        Some(Value::Unknown(unknown)) if unknown.may_be_undefined => Ok(Value::Unknown(unknown.without_candidates())),
        Some(item) => Ok(item),
        None => Err(Fault::error(format!("{} has no item {key}", value.type_name())).about(value)),
    }
}

pub fn pattern(
    context: &dyn Context,
    source: &str,
    ignorecase: Option<&Value>,
    multiline: Option<&Value>,
) -> Outcome<Arc<Pattern>> {
    let mut flags = Flags::empty();
    flags.set(Flags::IGNORECASE, ignorecase.flag_or(false)?);
    flags.set(Flags::MULTILINE, multiline.flag_or(false)?);
    flags.set(Flags::LATE_GLOBAL_FLAGS, context.dialect().allows_late_regex_flags());
    regex::compile(source, flags)
}

/// One of playsim's own patterns.
pub fn fixed_pattern(source: &str) -> Outcome<Arc<Pattern>> {
    regex::compile(source, Flags::empty())
}

pub fn unknown_random() -> Fault {
    Fault::unknown(Cause::new(CauseKind::Random, "a random draw with no seed"))
}
