//! How large a value is when written out. Values share their parts, so that can be far more than the memory it takes.

use super::{Outcome, Parts, Slot, Slots, Value};
use crate::limits;

/// Kept by each container, so that it takes constant time to know.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    /// The values at every depth, where a long text counts as several.
    weight: u32,
    depth: u16,
}

impl Extent {
    const BYTES_FOR_A_VALUE: usize = 16;

    fn of(value: &Value) -> Self {
        let flat = |bytes: usize| Self { weight: (bytes / Self::BYTES_FOR_A_VALUE) as u32, depth: 0 };
        match value {
            Value::List(list) => list.extent,
            Value::Dict(dict) => dict.extent,
            Value::Str(text) => flat(text.len()),
            Value::Bytes(bytes) => flat(bytes.len()),
            Value::Secret(inner) => Self::of(inner),
            Value::Unknown(unknown) => {
                let text = flat(unknown.shape.parts.as_ref().map_or(0, Parts::known_bytes));
                let items = unknown.shape.slots.iter().flat_map(Slots::as_slice).filter_map(Slot::value);
                unknown.candidates.iter().chain(items).fold(text, Self::with)
            }
            _ => Self::default(),
        }
    }

    pub fn with(self, member: &Value) -> Self {
        let Self { weight, depth } = Self::of(member);
        Self {
            weight: self.weight.saturating_add(weight).saturating_add(1),
            depth: self.depth.max(depth.saturating_add(1)),
        }
    }

    /// Whether it is worth a walk to find out how much removals have taken off.
    pub fn is_heavy(self) -> bool {
        self.weight as usize > limits::VALUE_WEIGHT.most / 2
    }

    /// The depth stays: finding the new one would take a walk.
    pub fn without(self, member: &Value) -> Self {
        Self { weight: self.weight.saturating_sub(Self::of(member).weight).saturating_sub(1), ..self }
    }
}

impl Value {
    /// How many values it holds at every depth, where a long text counts as several.
    pub fn parts(&self) -> usize {
        Extent::of(self).weight as usize
    }

    /// For a value whose copies share their contents: a number that only its copies have.
    pub fn address(&self) -> Option<usize> {
        match self {
            Self::List(list) => Some(std::sync::Arc::as_ptr(list) as usize),
            Self::Dict(dict) => Some(std::sync::Arc::as_ptr(dict) as usize),
            Self::Template(template) => Some(std::sync::Arc::as_ptr(template) as usize),
            _ => None,
        }
    }

    /// Refuses a value that is too large or too deep to print, compare or hash.
    pub fn within_limits(self) -> Outcome {
        let Extent { weight, depth } = Extent::of(&self);
        limits::VALUE_WEIGHT.check(weight as usize)?;
        limits::NESTING.check(depth.into())?;
        Ok(self)
    }
}
