//! Methods of a value that is known only in part.

use std::sync::Arc;

use super::text::{self, Sides};
use crate::builtin::Args;
use crate::value::{Cause, Dict, ListKind, Parts, Shape, Truth, Types, Value};

/// `views` is the type of what `keys()` and its kin give.
pub fn method(receiver: &Value, name: &str, args: Args, views: Types, cause: &Arc<Cause>) -> Option<Value> {
    match receiver {
        _ if !args.named.is_empty() => None,
        Value::Dict(dict) if args.positional.is_empty() => of_dict(dict, name, views, cause),
        _ => of_text(receiver, name, args.positional, cause),
    }
}

fn of_dict(dict: &Dict, name: &str, views: Types, cause: &Arc<Cause>) -> Option<Value> {
    let slots = match name {
        "keys" => dict.slots(|key, _| key.clone()),
        "values" => dict.slots(|_, value| value.clone()),
        "items" => dict.slots(|key, value| Value::tuple(vec![key.clone(), value.clone()])),
        _ => return None,
    };
    Some(Value::shaped(cause, Shape::sequence(views, slots)))
}

fn of_text(receiver: &Value, name: &str, given: &[Value], cause: &Arc<Cause>) -> Option<Value> {
    let shape = receiver.shape();
    let parts = text::parts_of(&shape, cause);
    let changed = match (name, given) {
        ("startswith" | "endswith", [affix]) => {
            return Some(has_affix(&parts, affix, name == "endswith", cause).into());
        }
        ("split", [Value::Str(separator)]) if shape.is(Types::STR) && separator.chars().count() == 1 => {
            return Some(Value::shaped(
                cause,
                Shape::sequence(Types::LIST, text::split(&parts, separator.parse().ok()?)),
            ));
        }
        ("split" | "rsplit" | "splitlines", _) => return Some(Value::of_type(cause, Types::LIST)),
        // Bytes have the same methods.
        _ if shape.may_be(Types::OTHER) || !shape.may_be(Types::TEXT) => return None,
        ("lower", []) => text::lower(&parts, cause),
        ("upper", []) => text::upper(&parts),
        ("strip", []) => text::strip(&parts, Sides::Both),
        ("lstrip", []) => text::strip(&parts, Sides::Start),
        ("rstrip", []) => text::strip(&parts, Sides::End),
        // These escape their arguments.
        _ if shape.may_be(Types::MARKUP) => return None,
        ("replace", [Value::Str(old), Value::Str(new)]) => text::replace(&parts, old, new)?,
        ("join", [items]) => text::join(&parts, &items.walked().ok()?, cause).ok()?,
        ("format", _) => {
            let filled = parts.whole().and_then(|template| text::format(template, "{}", &['{', '}'], given));
            filled.unwrap_or_else(|| Parts::gap(cause))
        }
        _ => return None,
    };
    Some(text::like(&shape, changed, cause))
}

fn has_affix(parts: &Parts, affix: &Value, at_end: bool, cause: &Arc<Cause>) -> Truth {
    let has = |text: &str, affix: &str| if at_end { text.ends_with(affix) } else { text.starts_with(affix) };
    let known = if at_end { parts.end() } else { parts.start() };
    match affix {
        Value::Str(affix) if has(known, affix) => Truth::True,
        Value::Str(affix) if !has(affix, known) => Truth::False,
        Value::List(options) if options.kind() == ListKind::Tuple => {
            options.members().iter().fold(Truth::False, |any, one| any.or(has_affix(parts, one, at_end, cause)))
        }
        _ => Truth::Maybe(cause.clone()),
    }
}
