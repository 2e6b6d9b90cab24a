//! What becomes of the known parts of a string.

use std::sync::Arc;

use crate::python::is_space;
use crate::value::{Cause, Outcome, Part, Parts, Shape, Slot, Slots, Types, Value};

/// The parts of a value that an operation takes only if it is a string, or acts as one.
pub fn parts_of(shape: &Shape, cause: &Arc<Cause>) -> Parts {
    if shape.may_be(Types::OTHER) { Parts::gap(cause) } else { shape.parts_or_gap(cause) }
}

/// A string made of `source`, which is marked as HTML if that is.
pub fn like(source: &Shape, parts: Parts, cause: &Arc<Cause>) -> Value {
    Value::shaped(cause, Shape { types: Types::STR | (source.types & Types::MARKUP), ..Shape::text(parts) })
}

pub fn lower(parts: &Parts, cause: &Arc<Cause>) -> Parts {
    // The small sigma depends on the letters around it.
    parts.hiding(|c| c == 'Σ', cause).map_texts(|text| text.to_lowercase().as_str().into())
}

pub fn upper(parts: &Parts) -> Parts {
    parts.map_texts(|text| text.to_uppercase().as_str().into())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sides {
    Start,
    End,
    Both,
}

/// A gap may be empty, so blanks go as far as the first known character that is none.
pub fn strip(parts: &Parts, sides: Sides) -> Parts {
    let is_kept = |text: &&str| !text.chars().all(is_space);
    let (mut passed, kept) = (0, parts.texts().filter(is_kept).count());
    parts.map_texts(|mut text| {
        let is_before_first = passed == 0;
        passed += usize::from(is_kept(&text));
        if sides != Sides::End && is_before_first {
            text = text.trim_start_matches(is_space);
        }
        if sides != Sides::Start && passed == kept {
            text = text.trim_end_matches(is_space);
        }
        text.into()
    })
}

/// A match may reach from a gap into the text beside it, so the gap takes the characters that could be in one.
pub fn replace(parts: &Parts, old: &str, new: &str) -> Option<Parts> {
    let may_continue = |c| old.chars().nth(1).is_some() && old.contains(c);
    let (all, mut replaced) = (parts.as_slice(), Parts::default());
    for (at, part) in all.iter().enumerate() {
        let Part::Text(text) = part else {
            replaced.push(part);
            continue;
        };
        let text = if at > 0 { text.trim_start_matches(may_continue) } else { text };
        let text = if at + 1 < all.len() { text.trim_end_matches(may_continue) } else { text };
        replaced.push_text(&crate::python::text::replace(text, old, new, -1).ok()?);
    }
    (!old.is_empty()).then_some(replaced)
}

pub fn split(parts: &Parts, separator: char) -> Slots {
    let mut fields = vec![Parts::default()];
    for part in parts.as_slice() {
        let pieces: Vec<Part> = match part {
            Part::Text(text) => text.split(separator).map(|piece| Part::Text(piece.into())).collect(),
            gap => vec![gap.clone()],
        };
        for (at, piece) in pieces.iter().enumerate() {
            fields.extend((at > 0).then(Parts::default));
            fields.last_mut().into_iter().for_each(|field| field.push(piece));
        }
    }
    // A gap may hold more separators.
    let slots = |field: Parts| {
        let mut first = Parts::from(field.start());
        field.cause().into_iter().for_each(|cause| first.push_gap(cause));
        [Slot::Item(Value::from_parts(first))].into_iter().chain(field.cause().map(|_| Slot::Gap))
    };
    Slots::new(fields.into_iter().flat_map(slots), true)
}

pub fn join(separator: &Parts, items: &Slots, cause: &Arc<Cause>) -> Outcome<Parts> {
    if !items.is_ordered() {
        return Ok(Parts::gap(cause));
    }
    let (mut joined, mut follows_item, mut bytes) = (Parts::default(), false, 0);
    for slot in items.as_slice() {
        match slot {
            Slot::Item(item) => {
                let item = item.printed()?;
                bytes += item.known_bytes() + separator.known_bytes();
                crate::limits::TEXT_BYTES.check(bytes)?;
                if follows_item {
                    joined.append(separator);
                }
                joined.append(&item);
            }
            _ => joined.push_gap(cause),
        }
        follows_item = matches!(slot, Slot::Item(_));
    }
    Ok(joined)
}

/// A format whose fields are all spelt `field`, such as `%s`, and that has none of `special` besides.
pub fn format(template: &str, field: &str, special: &[char], values: &[Value]) -> Option<Parts> {
    let texts: Vec<_> = template.split(field).collect();
    if texts.len() != values.len() + 1 || texts.iter().any(|text| text.contains(special)) {
        return None;
    }
    let mut filled = Parts::from(texts[0]);
    for (value, text) in values.iter().zip(&texts[1..]) {
        filled.append(&value.printed().ok()?);
        filled.push_text(text);
    }
    Some(filled)
}

/// `template % values`
pub fn percent(template: &Value, values: Option<&[Value]>, cause: &Arc<Cause>) -> Option<Value> {
    let shape = template.shape();
    let plain = template.as_str().filter(|_| shape.is(Types::STR)).zip(values);
    let filled = plain.and_then(|(template, values)| format(template, "%s", &['%'], values));
    shape.is(Types::TEXT).then(|| like(&shape, filled.unwrap_or_else(|| Parts::gap(cause)), cause))
}
