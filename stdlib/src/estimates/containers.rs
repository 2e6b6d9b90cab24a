//! Filters on lists and dicts.

use playsim_engine::builtin::{ALWAYS_DEFINED, UnknownCall};
use playsim_engine::value::{Shape, Slot, Slots, Types, Unknown};
use python::estimate;

use super::{Estimates, has_arguments};
use crate::prelude::*;

pub const FILTERS: Estimates = &[
    ("list", |_, call| Some(list(call, Types::LIST, call.input.walked().ok()?))),
    ("first", |_, call| end(call, 0)),
    ("last", |_, call| end(call, -1)),
    ("map", |context, call| {
        let filter = call.args.positional.first().and_then(Value::as_str);
        item_by_item(context, call, |_| Slot::Gap, filter.is_some_and(|name| ALWAYS_DEFINED.contains(&name)))
    }),
    ("select reject", |context, call| item_by_item(context, call, Slot::optional, true)),
    ("selectattr rejectattr", |context, call| item_by_item(context, call, Slot::optional, false)),
    ("flatten", flatten),
    ("sort", |_, call| Some(list(call, Types::LIST, Slots::new(call.input.walked().ok()?.as_slice().to_vec(), false)))),
    ("unique", unique),
    ("union", |context, call| as_sets(context, call, |left, right| left.followed_by(right))),
    ("difference", |context, call| as_sets(context, call, |left, right| by_membership(call, left, right, false))),
    ("intersect", |context, call| as_sets(context, call, |left, right| by_membership(call, left, right, true))),
    ("dict2items", dict2items),
    ("combine", combine),
    ("dictsort regex_findall", |_, call| Some(Value::of_type(call.cause, Types::LIST))),
    ("items2dict", |_, call| Some(any_mapping(call))),
];

pub const GENERAL_FILTERS: Estimates = &[("dict", from_pairs)];

/// Comparing each item with each other is not worth it for more.
const MOST_COMPARED: usize = 256;

fn list(call: UnknownCall, types: Types, slots: Slots) -> Value {
    Value::shaped(call.cause, Shape::sequence(types, slots))
}

fn any_mapping(call: UnknownCall) -> Value {
    Dict::default().with_more(Some(Unknown::new(call.cause.clone()))).into()
}

fn end(call: UnknownCall, index: i64) -> Option<Value> {
    estimate::subscript(call.input, &index.into()).or_else(|| call.input.walked().ok()?.at(index).cloned())
}

/// For a filter that treats each item on its own, and gives one item or none for it.
/// `if_unknown` is what becomes of an item for which that is not known. `stays_defined` is whether defined operands
/// give nothing undefined.
fn item_by_item(
    context: &mut dyn Context,
    call: UnknownCall,
    if_unknown: fn(&Slot) -> Slot,
    stays_defined: bool,
) -> Option<Value> {
    let is_special = |value: &Value| value.holds(Contents::UNKNOWN | Contents::UNDEFINED);
    let stays_defined = stays_defined && !call.args.all().any(is_special) && call.input.may_be_undefined().is_none();
    let (items, mut slots) = (call.input.walked().ok()?, Vec::new());
    let mut may_fail = false;
    for slot in items.as_slice() {
        match slot.value().map(|item| (call.run)(context, &vec![item.clone()].into(), call.args)) {
            Some(Ok(kept)) => slots.extend(kept.as_list()?.members().iter().map(|item| slot.holding(item.clone()))),
            Some(Err(Fault::Unknown(_))) | None => {
                slots.push(if_unknown(slot));
                may_fail |= !stays_defined || slot.value().is_some_and(|item| item.may_be_undefined().is_some());
            }
            Some(Err(_)) => return None,
        }
    }
    let types = if context.dialect().filters_return_generators() { Types::ITERABLE } else { Types::LIST };
    may_fail |= slots.iter().filter_map(Slot::value).any(|item| item.holds(Contents::UNDEFINED));
    let result = list(call, types, Slots::new(slots, items.is_ordered()));
    // An item may lack the attribute, which makes the list undefined as soon as it is used.
    Some(if may_fail { result.or_missing(call.cause) } else { result })
}

fn flatten(context: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let (items, mut slots, mut is_ordered) = (call.input.walked().ok()?, Vec::new(), true);
    if context.dialect().flatten_stops_at_null() || call.args.all().any(|it| it.holds(Contents::UNKNOWN)) {
        return Some(Value::of_type(call.cause, Types::LIST));
    }
    for slot in items.as_slice() {
        match slot.value().map(|item| (call.run)(context, &vec![item.clone()].into(), call.args)) {
            Some(Ok(Value::List(flat))) => {
                is_ordered &= flat.is_ordered();
                slots.extend(flat.members().iter().map(|item| slot.holding(item.clone())));
            }
            _ if slot.value().is_some_and(|item| item.shape().is(Types::NUMBER | Types::DICT)) => {
                slots.push(slot.clone())
            }
            _ => slots.push(Slot::Gap),
        }
    }
    Some(list(call, Types::LIST, Slots::new(slots, is_ordered && items.is_ordered())))
}

/// Before 2.10 these filters give a set unless an operand is a list.
fn types_of_set(context: &dyn Context, call: UnknownCall) -> Types {
    let is_list = !context.dialect().set_filters_keep_order() || call.input.shape().is(Types::LIST);
    if is_list { Types::LIST } else { Types::SEQUENCE }
}

/// Without repeats, in no known order. Of equal strings one stays. Of other equal items it is not known which.
fn distinct(items: &Slots, ignores_case: bool) -> Slots {
    let all = items.as_slice();
    if all.len() > MOST_COMPARED {
        return Slots::gap();
    }
    let may_hide = |text: &str, other: &Slot| match other.value() {
        Some(Value::Str(other)) => other.as_str() != text && other.to_lowercase() == text.to_lowercase(),
        other => other.is_none_or(|other| other.as_unknown().is_some()),
    };
    let slots = all.iter().enumerate().filter_map(|(at, slot)| match slot {
        Slot::Item(Value::Str(text)) if !(ignores_case && all.iter().any(|other| may_hide(text, other))) => {
            let is_same =
                |other: &Slot| matches!(other, Slot::Item(Value::Str(other)) if other.as_str() == text.as_str());
            (!all[..at].iter().any(is_same)).then(|| slot.clone())
        }
        _ if all.len() == 1 => Some(slot.clone()),
        _ => Some(slot.optional()),
    });
    Slots::new(slots, false)
}

fn unique(context: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let slots = if has_arguments(call) { Slots::gap() } else { distinct(&call.input.walked().ok()?, true) };
    Some(list(call, types_of_set(context, call), slots))
}

fn as_sets(context: &mut dyn Context, call: UnknownCall, operate: impl Fn(&Slots, &Slots) -> Slots) -> Option<Value> {
    let other = one_argument(call.args, "b").ok()?;
    // In a string, some releases look for a part and others for a character.
    if [call.input, other].iter().any(|operand| operand.as_str().is_some()) {
        return None;
    }
    let slots = operate(&call.input.walked().ok()?, &other.walked().ok()?);
    Some(list(call, types_of_set(context, call), distinct(&slots, context.dialect().set_filters_ignore_case())))
}

/// The items of `left` that are, or are not, in `right`.
fn by_membership(call: UnknownCall, left: &Slots, right: &Slots, wanted: bool) -> Slots {
    let kept =
        left.as_slice().iter().filter_map(|slot| match slot.value().map(|item| right.contains(item, call.cause)) {
            Some(Ok(is_in)) if is_in != wanted => None,
            // Of 1 and true, an intersection may keep the other list's.
            _ if wanted && slot.value().is_none_or(|item| !item.shape().is(Types::TEXT)) => Some(Slot::Gap),
            Some(Ok(_)) => Some(slot.clone()),
            _ => Some(slot.optional()),
        });
    Slots::new(kept, false)
}

fn dict2items(_: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let item = |key: &Value, value: &Value| Value::dict([("key", key.clone()), ("value", value.clone().written())]);
    let known = call.input.as_dict().filter(|_| !has_arguments(call));
    let possible = || call.input.shape().entries(call.cause).filter(|_| !has_arguments(call));
    Some(list(call, Types::LIST, known.map(|dict| dict.slots(item)).or_else(possible).unwrap_or_else(Slots::gap)))
}

/// An unknown operand stands for any dict, even if it is a list of several.
fn combine(context: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let is_open = |value: &Value| value.holds(Contents::UNKNOWN | Contents::VIEW);
    let operands = || std::iter::once(call.input).chain(call.args.positional);
    // A lone operand is handed back, whatever it is.
    if !operands().any(|operand| operand.as_dict().is_some()) || call.args.named.iter().any(|(_, it)| is_open(it)) {
        return None;
    }
    let as_mapping = |operand: &Value| match operand {
        Value::Unknown(unknown) => Dict::default().with_more(Some(unknown.clone())).into(),
        other => other.clone(),
    };
    let mappings: Vec<_> = operands().map(as_mapping).collect();
    let merged = (call.run)(context, &mappings[0], Args { positional: &mappings[1..], ..call.args });
    Some(merged.unwrap_or_else(|_| any_mapping(call)))
}

/// A later pair wins, so one whose key is unknown leaves nothing known of the values before it.
fn from_pairs(_: &mut dyn Context, call: UnknownCall) -> Option<Value> {
    let pairs =
        call.input.walked().ok().filter(|pairs| pairs.is_ordered() && call.input.shape().is(Types::SEQUENCE))?;
    let (mut entries, mut is_open) = (Map::default(), false);
    for slot in pairs.as_slice() {
        let pair = slot.value().filter(|pair| pair.shape().is(Types::LIST)).and_then(|pair| pair.walked().ok());
        let Some((pair, key @ Value::Str(_))) = pair.as_ref().and_then(|pair| Some((pair, pair.at(0)?))) else {
            (entries, is_open) = (Map::default(), true);
            continue;
        };
        let value = pair.at(1).filter(|value| value.may_be_undefined().is_none())?.clone();
        match slot {
            Slot::Item(_) => drop(entries.insert(key.clone(), value)),
            // It may leave an earlier value, and the order of the keys depends on it.
            _ => {
                entries.shift_remove(key);
                is_open = true;
            }
        }
    }
    Some(Dict::new(entries).with_more(is_open.then(|| Unknown::new(call.cause.clone()))).into())
}
