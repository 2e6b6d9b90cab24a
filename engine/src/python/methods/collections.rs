//! The methods of lists, sets and dictionaries that change nothing.

use std::sync::Arc;

use super::{exactly, missing, not_mirrored, positional};
use crate::builtin::Args;
use crate::python::sequence::or_fallback;
use crate::python::set_of;
use crate::value::{Dict, List, ListKind, Map, Outcome, Value};

/// The members of `set` that are, or are not, in `other`.
pub fn filter_set(set: &List, other: &List, inside: bool) -> Outcome {
    let mut kept = Vec::new();
    for member in set.members() {
        if other.contains(member)? == inside {
            kept.push(member.clone());
        }
    }
    set_of(kept)
}

pub(super) fn index_of(list: &List, wanted: &Value, range: std::ops::Range<usize>) -> Outcome<usize> {
    if list.is_ordered() || list.contains(wanted)? {
        for at in range {
            if list.items()?[at].equals(wanted)? {
                return Ok(at);
            }
        }
    }
    Err(missing(wanted))
}

/// A position as `insert` and `index` read it: from the end if negative, and never outside.
pub(super) fn clamped(position: &Value, length: usize) -> Outcome<usize> {
    let (at, length) = (position.expect_int()?, length as i64);
    Ok((if at < 0 { at + length } else { at }).clamp(0, length) as usize)
}

pub(super) fn of_list(list: &Arc<List>, name: &str, args: Args) -> Outcome {
    let length = list.members().len();
    let as_set = |value: &Value| set_of(value.members()?.iter().cloned());
    let other = || as_set(exactly::<1>(args)?[0]);
    let fold = |combine: &dyn Fn(&List, &List) -> Outcome| {
        args.positional.iter().try_fold(Value::List(list.clone()), |set, other| {
            combine(set.expect_list()?, as_set(other)?.expect_list()?)
        })
    };
    let union = |left: &List, right: &List| set_of([left.members(), right.members()].concat());
    let is_empty = |set: Value| Ok(Value::Bool(!set.truthy()?));
    match name {
        "copy" => exactly(args).map(|[]| List::clone(list).into()),
        "count" => {
            let [wanted] = exactly(args)?;
            Ok(list.members().iter().map(|item| item.equals(wanted).map(usize::from)).sum::<Outcome<usize>>()?.into())
        }
        "index" => {
            let ([wanted], [start, stop]) = positional(args)?;
            let start = start.map_or(Ok(0), |at| clamped(at, length))?;
            Ok(index_of(list, wanted, start..stop.map_or(Ok(length), |at| clamped(at, length))?)?.into())
        }
        "union" => fold(&union),
        "intersection" => fold(&|set, other| filter_set(set, other, true)),
        "difference" => fold(&|set, other| filter_set(set, other, false)),
        "symmetric_difference" => {
            let other = other()?;
            let other = other.expect_list()?;
            union(filter_set(list, other, false)?.expect_list()?, filter_set(other, list, false)?.expect_list()?)
        }
        "isdisjoint" => is_empty(filter_set(other()?.expect_list()?, list, true)?),
        "issubset" => is_empty(filter_set(list, other()?.expect_list()?, false)?),
        "issuperset" => is_empty(filter_set(other()?.expect_list()?, list, false)?),
        _ => Err(not_mirrored(list.kind().type_name(), name)),
    }
}

pub(super) fn of_dict(dict: &Dict, name: &str, args: Args) -> Outcome {
    let view = |kind, item: fn((&Value, &Value)) -> Value| {
        let [] = exactly(args)?;
        Ok(List::new(kind, dict.entries()?.iter().map(item).collect()).into())
    };
    match name {
        "get" => {
            let ([key], [fallback]) = positional(args)?;
            Ok(or_fallback(dict.lookup(key.hashable()?), fallback.cloned().unwrap_or_default()))
        }
        "keys" => view(ListKind::DictKeys, |(key, _)| key.clone()),
        "values" => view(ListKind::DictValues, |(_, value)| value.clone()),
        "items" => view(ListKind::DictItems, |(key, value)| Value::tuple(vec![key.clone(), value.clone()])),
        "copy" => exactly(args).map(|[]| dict.clone().into()),
        "fromkeys" => {
            let ([keys], [value]) = positional(args)?;
            let entry = |key: &Value| Ok((key.hashable()?.clone(), value.cloned().unwrap_or_default()));
            Ok(keys.iterate()?.iter().map(entry).collect::<Outcome<Map>>()?.into())
        }
        _ => Err(not_mirrored("dict", name)),
    }
}
