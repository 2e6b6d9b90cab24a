//! The methods and attributes of Python's built-in types.

mod collections;
mod mutation;
mod scalars;
mod strings;

pub(super) use collections::filter_set;
pub use mutation::{is_mutating, mutate};
pub use scalars::attribute;

use super::local::Local;
use crate::builtin::Args;
use crate::source::World;
use crate::value::{Fault, ListKind, Outcome, Value};

#[rustfmt::skip]
fn is_shared_text_method(name: &str) -> bool {
    matches!(name,
        "capitalize" | "center" | "count" | "endswith" | "expandtabs" | "find" | "index" | "isalnum" | "isalpha"
        | "isascii" | "isdigit" | "islower" | "isspace" | "istitle" | "isupper" | "join" | "ljust" | "lower" | "lstrip"
        | "maketrans" | "partition" | "removeprefix" | "removesuffix" | "replace" | "rfind" | "rindex" | "rjust"
        | "rpartition" | "rsplit" | "rstrip" | "split" | "splitlines" | "startswith" | "strip" | "swapcase" | "title"
        | "translate" | "upper" | "zfill" | "__len__" | "__contains__" | "__getitem__")
}

/// Whether Python's `getattr(value, name)` finds a method.
#[rustfmt::skip]
pub fn has_method(value: &Value, name: &str) -> bool {
    let of_date = || matches!(name,
        "ctime" | "fromisocalendar" | "fromisoformat" | "fromordinal" | "fromtimestamp" | "isocalendar" | "isoformat"
        | "isoweekday" | "replace" | "strftime" | "timetuple" | "today" | "toordinal" | "weekday");
    match value {
        Value::Dict(_) => matches!(name,
            "clear" | "copy" | "fromkeys" | "get" | "items" | "keys" | "pop" | "popitem" | "setdefault" | "update"
            | "values" | "__len__" | "__contains__" | "__getitem__" | "__setitem__" | "__delitem__"),
        Value::Str(_) => is_shared_text_method(name) || matches!(name,
            "casefold" | "encode" | "format" | "format_map" | "isdecimal" | "isidentifier" | "isnumeric"
            | "isprintable"),
        Value::Bytes(_) => is_shared_text_method(name) || matches!(name, "decode" | "fromhex" | "hex"),
        Value::List(list) => match list.kind() {
            ListKind::List => matches!(name,
                "append" | "clear" | "copy" | "count" | "extend" | "index" | "insert" | "pop" | "remove" | "reverse"
                | "sort" | "__len__" | "__contains__" | "__getitem__" | "__setitem__" | "__delitem__"),
            ListKind::Tuple | ListKind::Range { .. } => matches!(name,
                "count" | "index" | "__len__" | "__contains__" | "__getitem__"),
            ListKind::Set => matches!(name,
                "add" | "clear" | "copy" | "difference" | "difference_update" | "discard" | "intersection"
                | "intersection_update" | "isdisjoint" | "issubset" | "issuperset" | "pop" | "remove"
                | "symmetric_difference" | "symmetric_difference_update" | "union" | "update" | "__len__"
                | "__contains__"),
            ListKind::DictKeys | ListKind::DictItems => matches!(name, "isdisjoint" | "__len__" | "__contains__"),
            ListKind::DictValues => name == "__len__",
            ListKind::Generator => matches!(name, "close" | "send" | "throw" | "__next__"),
        },
        Value::Bool(_) | Value::Int(_) | Value::BigInt(_) => matches!(name,
            "as_integer_ratio" | "bit_count" | "bit_length" | "conjugate" | "from_bytes" | "is_integer" | "to_bytes"),
        Value::Float(_) => matches!(name, "as_integer_ratio" | "conjugate" | "fromhex" | "hex" | "is_integer"),
        Value::Date(_) => of_date(),
        Value::DateTime(_) => of_date() || matches!(name,
            "astimezone" | "combine" | "date" | "dst" | "now" | "strptime" | "time" | "timestamp" | "timetz" | "tzname"
            | "utcfromtimestamp" | "utcnow" | "utcoffset" | "utctimetuple"),
        Value::TimeDelta(_) => name == "total_seconds",
        _ => false,
    }
}

/// Calls a method. One that changes its value changes a copy, which is dropped: use [`mutate`] to keep it.
pub fn call(value: &Value, name: &str, args: Args) -> Outcome {
    if !has_method(value.known()?, name) {
        return Err(no_such_method(value, name));
    }
    match (value, name) {
        (_, "__len__") => exactly(args).and_then(|[]| Ok(value.length()?.into())),
        (_, "__contains__") => exactly(args).and_then(|[item]| Ok(super::ops::contains(value, item)?.into())),
        (_, "__getitem__") => {
            exactly(args).and_then(|[key]| super::ops::subscript(value, key)?.ok_or_else(|| missing(key)))
        }
        _ if is_mutating(name) => mutate(&mut value.clone(), name, args),
        (Value::Str(text), _) => strings::of_str(text, name, args),
        (Value::Bytes(bytes), _) => strings::of_bytes(bytes, name, args),
        (Value::List(list), _) => collections::of_list(list, name, args),
        (Value::Dict(dict), _) => collections::of_dict(dict, name, args),
        _ => scalars::of_scalar(value, name, args),
    }
}

/// As [`call`], with the time zone and locale of `world` for the few methods that depend on them.
pub fn call_in(world: &dyn World, value: &Value, name: &str, args: Args) -> Outcome {
    match (value, name, args.positional) {
        (Value::DateTime(moment), "timestamp", []) if moment.offset.is_none() && args.named.is_empty() => {
            Ok(Local(world).attach_offset(moment)?.timestamp()?.into())
        }
        (Value::DateTime(moment), "strftime", [Value::Str(format)]) => {
            Ok(Local(world).strftime(moment, format, None)?.into())
        }
        _ => call(value, name, args),
    }
}

fn no_such_method(value: &Value, name: &str) -> Fault {
    Fault::type_error(format!("{} has no method {name}", value.type_name())).about(value)
}

fn not_mirrored(type_name: &str, name: &str) -> Fault {
    Fault::unsupported(format!("Python's method {type_name}.{name}"))
}

fn missing(item: &Value) -> Fault {
    Fault::error("there is no such key, index or item").about(item)
}

/// `R` required arguments and up to `O` further ones. Most built-in methods take no keywords.
fn positional<const R: usize, const O: usize>(args: Args<'_>) -> Outcome<([&Value; R], [Option<&Value>; O])> {
    let given = args.positional;
    if !args.named.is_empty() || !(R..=R + O).contains(&given.len()) {
        let wanted = if O == 0 { R.to_string() } else { format!("{R} to {}", R + O) };
        return Err(Fault::type_error(format!("the method takes {wanted} arguments, and none by name")));
    }
    Ok((std::array::from_fn(|at| &given[at]), std::array::from_fn(|at| given.get(R + at))))
}

fn exactly<const N: usize>(args: Args<'_>) -> Outcome<[&Value; N]> {
    positional(args).map(|(required, [])| required)
}
