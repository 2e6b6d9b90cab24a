//! What can be said of an operation whose operands are known only in part.
//!
//! An estimate holds provided that the operation does not fail. `None` means that nothing can be said.

mod methods;
pub mod text;

use std::cmp::Ordering;
use std::sync::Arc;

pub use methods::method;

use super::ops;
use crate::value::{Cause, Parts, Shape, Slots, Types, Value};

/// `left + right`
pub fn sum(left: &Value, right: &Value, cause: &Arc<Cause>) -> Option<Value> {
    let (left, right) = (left.shape(), right.shape());
    let sides = [&*left, &*right];
    let shape = if sides.iter().any(|side| side.is(Types::TEXT)) {
        let [mut all, second] = sides.map(|side| text::parts_of(side, cause));
        all.append(&second);
        match sides.iter().any(|side| side.may_be(Types::MARKUP)) {
            true => Shape { types: Types::TEXT, ..Shape::text(all.hiding(|c| "<>&'\"".contains(c), cause)) },
            false => Shape::text(all),
        }
    } else if sides.iter().any(|side| side.is(Types::LIST)) {
        let [first, second] = sides.map(|side| side.slots.clone().unwrap_or_else(Slots::gap));
        Shape::sequence(Types::LIST, first.followed_by(&second))
    } else if left.is(Types::INT) && right.is(Types::INT) {
        let add = |one: i64, other: i64, open: i64| {
            let is_bound = |end| end != i64::MIN && end != i64::MAX;
            one.checked_add(other).filter(|_| is_bound(one) && is_bound(other)).unwrap_or(open)
        };
        Shape::integer((add(left.range.0, right.range.0, i64::MIN), add(left.range.1, right.range.1, i64::MAX)))
    } else {
        number_from(&left, &right)?
    };
    Some(Value::shaped(cause, shape))
}

/// The result of `-`, `*`, `//` or `%` on two numbers.
pub fn arithmetic(left: &Value, right: &Value, cause: &Arc<Cause>) -> Option<Value> {
    Some(Value::shaped(cause, number_from(&left.shape(), &right.shape())?))
}

fn number_from(left: &Shape, right: &Shape) -> Option<Shape> {
    let floats = (left.types | right.types) & Types::FLOAT;
    (left.is(Types::NUMBER) && right.is(Types::NUMBER)).then(|| Shape::of_type(Types::INT | floats))
}

/// Whether the order of the two is one for which `holds` is true.
pub fn order(left: &Value, right: &Value, holds: impl Fn(Ordering) -> bool) -> Option<bool> {
    let mut verdicts = left.shape().orderings(&right.shape())?.into_iter().map(holds);
    verdicts.next().filter(|&first| verdicts.all(|verdict| verdict == first))
}

/// `item in container`
pub fn contains(container: &Value, item: &Value, cause: &Arc<Cause>) -> Option<bool> {
    let (outer, inner) = (container.shape(), item.shape());
    if outer.is(Types::SEQUENCE | Types::DICT) && !matches!(container, Value::View(_)) {
        return container.walked().ok()?.contains(item, cause).ok();
    }
    let (outer, inner) = (outer.parts.as_ref().filter(|_| outer.is(Types::TEXT))?, text::parts_of(&inner, cause));
    match (outer.whole(), inner.whole()) {
        (_, Some(wanted)) => outer.texts().any(|text| text.contains(wanted)).then_some(true),
        (Some(whole), _) => inner.texts().any(|text| !whole.contains(text)).then_some(false),
        _ => None,
    }
}

/// `value[key]`
pub fn subscript(value: &Value, key: &Value) -> Option<Value> {
    let (shape, index) = (value.shape(), key.as_int()?);
    if shape.is(Types::LIST) {
        return shape.slots.as_ref()?.at(index).cloned();
    }
    let parts = shape.parts.as_ref().filter(|_| shape.is(Types::STR))?;
    ops::subscript(&if index < 0 { parts.end() } else { parts.start() }.into(), key).ok()?
}

/// `value[start:stop:step]`
pub fn slice(value: &Value, [start, stop, step]: [&Value; 3], cause: &Arc<Cause>) -> Option<Value> {
    let shape = value.shape();
    if shape.is(Types::LIST) {
        return Some(Value::of_type(cause, Types::LIST));
    }
    let parts = shape.is(Types::STR).then(|| shape.parts_or_gap(cause))?;
    // The bytes that as many characters take at the start, or for a negative count at the end.
    let bytes = |count: i64| {
        let sizes: Vec<_> = match count < 0 {
            true => parts.end().chars().rev().map(char::len_utf8).collect(),
            false => parts.start().chars().map(char::len_utf8).collect(),
        };
        sizes.get(..usize::try_from(count.unsigned_abs()).ok()?).map(|taken| taken.iter().sum::<usize>())
    };
    let known = || {
        let from = if start.is_none() { 0 } else { start.as_int()? };
        let to = if stop.is_none() { None } else { Some(stop.as_int()?) };
        let (skipped, dropped) = (bytes(from)?, to.map_or(Some(0), bytes)?);
        let within = |text: &str| Some(Parts::from(ops::slice(&text.into(), start, stop, step).ok()?.as_str()?));
        match (from < 0, to.is_none_or(|to| to < 0)) {
            (false, false) => within(parts.start()),
            (true, true) => within(parts.end()),
            (false, true) => Some(parts.cut(skipped, dropped)),
            (true, false) => None,
        }
    };
    let is_plain = step.is_none() && parts.whole().is_none();
    Some(Value::from_parts(is_plain.then(known).flatten().unwrap_or_else(|| Parts::gap(cause))))
}
