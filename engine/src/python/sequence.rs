//! Membership, indexing, slicing and sorting.

use std::cmp::Ordering;

use super::text;
use crate::bail;
use crate::value::{Contents, Dict, Fault, List, ListKind, Outcome, Value};

/// Python's `item in container`.
pub fn contains(container: &Value, item: &Value) -> Outcome<bool> {
    match container {
        Value::Str(text) => Ok(text.contains(item.expect_str()?)),
        Value::List(list) => {
            if matches!(list.kind(), ListKind::Set | ListKind::DictKeys) {
                item.hashable()?;
            }
            list.contains(item)
        }
        Value::Dict(dict) if dict.more().is_none() && dict.known().is_empty() && item.as_unknown().is_some() => {
            Ok(false)
        }
        Value::Dict(dict) => match dict.lookup(item.hashable()?) {
            Some(Value::Unknown(unknown)) if unknown.may_be_absent() => Err(Fault::unknown(unknown.cause.clone())),
            entry => Ok(entry.is_some()),
        },
        Value::Bytes(bytes) => match item {
            Value::Bytes(part) => Ok(part.is_empty() || bytes.windows(part.len()).any(|window| window == &part[..])),
            _ => Ok(bytes.contains(&u8::try_from(item.expect_int()?).map_err(|_| item.mismatch("a byte"))?)),
        },
        _ => Err(container.mismatch("something to search in")),
    }
}

fn is_indexed(list: &List) -> bool {
    matches!(list.kind(), ListKind::List | ListKind::Tuple | ListKind::Range { .. })
}

/// The place that an index names, counting a negative one from the end.
pub(super) fn position(index: i64, length: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|&at| at < length)
}

/// Python's `value[key]`, or `None` where that raises `KeyError`, `IndexError` or `TypeError`.
pub fn subscript(value: &Value, key: &Value) -> Outcome<Option<Value>> {
    Ok(match (value.known()?, key.known()?.as_int()) {
        (Value::Dict(dict), _) => match key.hashable() {
            Ok(key) => dict.lookup(key),
            Err(Fault::Error(_)) => None,
            Err(fault) => return Err(fault),
        },
        (Value::List(list), Some(index)) if is_indexed(list) => match position(index, list.members().len()) {
            Some(at) => Some(list.items()?[at].clone()),
            None => None,
        },
        (Value::Str(text), Some(index)) => {
            crate::budget::spend(text.len() / 4 + (index.unsigned_abs() as usize).min(text.len()))?;
            let found =
                if index < 0 { text.chars().nth_back(!index as usize) } else { text.chars().nth(index as usize) };
            found.map(|c| text::like(text, c))
        }
        (Value::Bytes(bytes), Some(index)) => position(index, bytes.len()).map(|at| Value::Int(bytes[at].into())),
        _ => None,
    })
}

/// A slice's bound. One beyond 64 bits is as good as any other that is past the end.
pub(super) fn bound(value: &Value) -> Outcome<Option<i64>> {
    match value {
        Value::None => Ok(None),
        Value::BigInt(_) => Ok(Some(if value.expect_float()? < 0.0 { -i64::MAX } else { i64::MAX })),
        _ => value.expect_int().map(Some),
    }
}

/// Python's `value[start:stop:step]`, where `None` stands for an absent part.
pub fn slice(value: &Value, start: &Value, stop: &Value, step: &Value) -> Outcome {
    crate::budget::spend(value.as_str().map_or(0, |text| text.len() / 8))?;
    let length = match value {
        Value::Str(_) | Value::Bytes(_) => value.length()? as i64,
        Value::List(list) if is_indexed(list) => list.members().len() as i64,
        _ => return Err(value.mismatch("a sequence to slice")),
    };
    let step = bound(step)?.unwrap_or(1);
    if step == 0 {
        bail!("a slice's step cannot be zero");
    }
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let place = |at: i64| (if at < 0 { at + length } else { at }).clamp(low, high);
    let start = bound(start)?.map_or(if step > 0 { low } else { high }, place);
    let stop = bound(stop)?.map_or(if step > 0 { high } else { low }, place);
    let count = (((stop - start) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs()) as i64;
    let places = (0..count).map(|n| (start + n * step) as usize);
    Ok(match value {
        Value::Str(text) if step == 1 && text.is_ascii() => {
            text::like(text, &text[start as usize..stop.max(start) as usize])
        }
        Value::Str(text) => {
            let chars: Vec<char> = text.chars().collect();
            text::like(text, places.map(|at| chars[at]).collect::<String>())
        }
        Value::Bytes(bytes) => Value::Bytes(places.map(|at| bytes[at]).collect()),
        _ => {
            let list = value.expect_list()?;
            let items = if count == 0 || count == length { list.members() } else { list.items()? };
            let items = places.map(|at| items[at].clone()).collect();
            match list.kind() {
                ListKind::Range { start: first, step: stride, .. } => {
                    let at = |index: i64| first.saturating_add(index.saturating_mul(stride));
                    List::new(
                        ListKind::Range { start: at(start), stop: at(stop), step: stride.saturating_mul(step) },
                        items,
                    )
                }
                _ => list.with_items(items),
            }
            .into()
        }
    })
}

/// Python's stable sort of items by their keys.
pub fn sort_by_keys<T>(mut pairs: Vec<(Value, T)>, reverse: bool) -> Outcome<Vec<(Value, T)>> {
    if pairs.iter().all(|(key, _)| matches!(key, Value::Str(_))) {
        pairs.sort_by(|(a, _), (b, _)| if reverse { b.as_str().cmp(&a.as_str()) } else { a.as_str().cmp(&b.as_str()) });
        return Ok(pairs);
    }
    // A merge sort, since the standard one cannot stop at a failed comparison and may panic without a total order.
    if pairs.len() < 2 {
        return Ok(pairs);
    }
    let mut later = sort_by_keys(pairs.split_off(pairs.len() / 2), reverse)?.into_iter().peekable();
    let mut merged = Vec::with_capacity(pairs.len() + later.len());
    let overtakes = Some(if reverse { Ordering::Greater } else { Ordering::Less });
    for earlier in sort_by_keys(pairs, reverse)? {
        while let Some((key, _)) = later.peek()
            && key.compare(&earlier.0)? == overtakes
        {
            merged.extend(later.next());
        }
        merged.push(earlier);
    }
    merged.extend(later);
    Ok(merged)
}

/// What reading an entry gives where `fallback` stands in for an absent one.
pub(super) fn or_fallback(entry: Option<Value>, fallback: Value) -> Value {
    match entry {
        Some(Value::Unknown(unknown)) if unknown.may_be_undefined => {
            let options: Vec<_> = unknown
                .candidates
                .iter()
                .map(|option| match option {
                    Value::Undefined(_) => fallback.clone(),
                    present => or_fallback(Some(present.clone()), fallback.clone()),
                })
                .collect();
            if options.is_empty() {
                let is_optional =
                    fallback.is_undefined() || fallback.as_unknown().is_some_and(|other| other.may_be_undefined);
                Value::Unknown(if is_optional { unknown.or_undefined() } else { unknown.without_candidates() })
            } else {
                Value::one_of(&unknown.cause, options)
            }
        }
        entry => entry.unwrap_or(fallback),
    }
}

/// Python's `dict[key] = value`. If the key may have been absent, its place in the order is not known, and a dict
/// can say so only by being open to further keys.
pub fn set_item(target: &mut Dict, key: Value, value: Value) {
    let unplaced = target.contents().contains(Contents::UNKNOWN).then(|| target.known().get_full(&key)).flatten();
    let unplaced = unplaced.filter(|(at, ..)| at + 1 < target.known().len() && target.more().is_none());
    let doubt = unplaced.and_then(|(_, _, old)| old.as_unknown()).filter(|old| old.may_be_absent()).cloned();
    target.insert(key, value);
    if doubt.is_some() {
        *target = std::mem::take(target).with_more(doubt);
    }
}

/// Python's `dict.update`, from a dict or from pairs. What `source` may hold makes unknown what it would replace.
pub fn update(target: &mut Dict, source: &Value) -> Outcome<()> {
    let Value::Dict(source) = source else {
        for pair in source.iterate()?.iter() {
            let [key, value] = &pair.iterate()?[..] else {
                bail!("a dictionary is made of pairs, and {} is none", pair.type_name())
            };
            set_item(target, key.hashable()?.clone(), value.clone().written());
        }
        return Ok(());
    };
    if let Some(more) = source.more() {
        let overwritten = |old: &Value| Value::one_of(&more.cause, [old.clone(), Value::unknown(more.cause.clone())]);
        let entries = target.known().iter().map(|(key, old)| (key.clone(), overwritten(old)));
        *target = Dict::from_iter(entries).with_more(Some(more.clone()));
    }
    for (key, value) in source.known() {
        let old = if value.as_unknown().is_some_and(|it| it.may_be_absent()) { target.lookup(key) } else { None };
        set_item(target, key.clone(), old.map_or_else(|| value.clone(), |old| or_fallback(Some(value.clone()), old)));
    }
    Ok(())
}
