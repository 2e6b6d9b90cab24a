//! The methods that change a list, set or dictionary in place.

use std::sync::Arc;

use super::collections::{clamped, index_of, of_list};
use super::{exactly, has_method, missing, no_such_method, positional};
use crate::builtin::Args;
use crate::python::sequence::{or_fallback, position};
use crate::python::{set_item, set_of, sort_by_keys, update};
use crate::value::{Dict, Fault, List, ListKind, Outcome, Value};
use crate::{bail, limits};

#[rustfmt::skip]
pub fn is_mutating(name: &str) -> bool {
    matches!(name,
        "append" | "extend" | "insert" | "pop" | "remove" | "clear" | "sort" | "reverse" | "update" | "setdefault"
        | "popitem" | "add" | "discard" | "difference_update" | "intersection_update" | "symmetric_difference_update"
        | "__setitem__" | "__delitem__")
}

/// Calls a method for which [`is_mutating`] holds, and gives its result.
/// After a [`Fault::Unknown`], what `target` holds is unknown too.
pub fn mutate(target: &mut Value, name: &str, args: Args) -> Outcome {
    if !has_method(target.known()?, name) {
        return Err(no_such_method(target, name));
    }
    match target {
        Value::Dict(dict) => change_dict(Arc::make_mut(dict), name, args),
        Value::List(set) if set.kind() == ListKind::Set => {
            let (changed, result) = change_set(set, name, args)?;
            *target = changed;
            Ok(result)
        }
        Value::List(list) => change_list(Arc::make_mut(list), name, args),
        _ => Err(no_such_method(target, name)),
    }
}

fn change_list(list: &mut List, name: &str, args: Args) -> Outcome {
    let length = list.members().len();
    let place = |list: &List, index: &Value| {
        let at = position(index.expect_int()?, length).ok_or_else(|| missing(index))?;
        list.items().map(|_| at)
    };
    limits::LIST_ITEMS.check(length)?;
    match name {
        "append" => list.push(exactly::<1>(args)?[0].clone()),
        "extend" => {
            let [more] = exactly(args)?;
            limits::LIST_ITEMS.check(length + more.members()?.len())?;
            more.members()?.iter().for_each(|item| list.push(item.clone()));
            if more.as_list().is_some_and(|more| !more.is_ordered()) {
                *list = list.clone().unordered();
            }
        }
        "insert" => {
            let [at, item] = exactly(args)?;
            let at = clamped(at, length)?;
            list.push(item.clone());
            list.edit(|items| items[at..].rotate_right(1));
        }
        "pop" | "__delitem__" => {
            let ([], [index]) = positional(args)?;
            let at = place(list, index.unwrap_or(&Value::Int(-1)))?;
            let removed = list.edit(|items| items.remove(at));
            return Ok(if name == "pop" { removed } else { Value::None });
        }
        "__setitem__" => {
            let [index, item] = exactly(args)?;
            let at = place(list, index)?;
            list.push(item.clone());
            list.edit(|items| items.swap_remove(at));
        }
        "remove" => {
            let at = index_of(&List::new(ListKind::List, list.members().to_vec()), exactly::<1>(args)?[0], 0..length)?;
            list.edit(|items| items.remove(at));
        }
        "clear" => exactly(args).map(|[]| list.edit(Vec::clear))?,
        "reverse" => exactly(args).map(|[]| list.edit(|items| items.reverse()))?,
        _ => {
            let [key, reverse] = args.bind(["key", "reverse"])?;
            if !args.positional.is_empty() {
                return Err(Fault::type_error("sort takes its arguments by name"));
            }
            if key.is_some_and(|key| !key.is_none()) {
                return Err(Fault::unsupported("list.sort with a key function"));
            }
            let keyed = list.members().iter().map(|item| (item.clone(), ())).collect();
            let sorted = sort_by_keys(keyed, reverse.map_or(Ok(false), Value::truthy)?)?;
            *list = List::new(ListKind::List, sorted.into_iter().map(|(item, ())| item).collect());
        }
    }
    Ok(Value::None)
}

/// The new set, and the method's result.
fn change_set(set: &Arc<List>, name: &str, args: Args) -> Outcome<(Value, Value)> {
    let members = || set.members().iter().cloned();
    let changed = match name {
        "add" => set_of(members().chain([exactly::<1>(args)?[0].clone()])),
        "remove" | "discard" => {
            let [member] = exactly(args)?;
            if !set.contains(member.hashable()?)? && name == "remove" {
                return Err(missing(member));
            }
            set_of(members().filter(|other| other != member))
        }
        "pop" => {
            let ([], Some(first)) = (exactly(args)?, set.items()?.first()) else { bail!("the set is empty") };
            return Ok((set_of(members().skip(1))?, first.clone()));
        }
        "clear" => exactly(args).and_then(|[]| set_of([])),
        _ => of_list(set, name.strip_suffix("_update").unwrap_or("union"), args),
    };
    Ok((changed?, Value::None))
}

fn change_dict(dict: &mut Dict, name: &str, args: Args) -> Outcome {
    match name {
        "update" => {
            let ([], [source]) = positional(Args::of(args.positional))?;
            source.map(|source| update(dict, source)).transpose()?;
            args.named.iter().for_each(|(key, value)| set_item(dict, key.clone().into(), value.clone().written()));
        }
        "__setitem__" => {
            let [key, value] = exactly(args)?;
            set_item(dict, key.hashable()?.clone(), value.clone().written());
        }
        "setdefault" => {
            let ([key], [fallback]) = positional(args)?;
            let value = or_fallback(dict.lookup(key.hashable()?), fallback.cloned().unwrap_or_default());
            set_item(dict, key.clone(), value.clone().written());
            return Ok(value);
        }
        "pop" | "__delitem__" => {
            let ([key], [fallback]) = positional(args)?;
            let entry = dict.lookup(key.hashable()?);
            if entry.is_none() && fallback.is_none() {
                return Err(missing(key));
            }
            let value = or_fallback(entry, fallback.cloned().unwrap_or_default());
            dict.remove(key);
            return Ok(if name == "pop" { value } else { Value::None });
        }
        "popitem" => {
            let ([], Some((key, _))) = (exactly(args)?, dict.entries()?.last()) else {
                bail!("the dictionary is empty")
            };
            let key = key.clone();
            let value = dict.remove(&key).unwrap_or_default();
            return Ok(Value::tuple(vec![key, value]));
        }
        _ => exactly(args).map(|[]| *dict = Dict::default())?,
    }
    Ok(Value::None)
}
