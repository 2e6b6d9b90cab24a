//! Searching and rebuilding values at any depth.

use std::convert::Infallible;
use std::sync::Arc;

use super::{Contents, Dict, Map, Mark, Outcome, Shape, Slot, Slots, Unknown, Value};
use crate::source::Location;

impl Value {
    /// This container with `change` applied to each item or value. Anything else is returned as it is.
    pub fn try_map_children<E>(&self, mut change: impl FnMut(&Value) -> Result<Value, E>) -> Result<Value, E> {
        Ok(match self {
            Self::List(list) => list.with_items(list.members().iter().map(change).collect::<Result<_, E>>()?).into(),
            Self::Dict(dict) => {
                let mut entries: Map = dict.known().clone();
                for value in entries.values_mut() {
                    *value = change(value)?;
                }
                Dict::new(entries).with_more(dict.more().cloned()).without(dict.absent()).into()
            }
            other => other.clone(),
        })
    }

    pub fn map_children(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        let Ok(changed) = self.try_map_children(|child| Ok::<_, Infallible>(change(child)));
        changed
    }

    /// Applies `change` to everything that is not a container, inside secrets too.
    pub fn map_leaves(&self, change: &impl Fn(&Value) -> Value) -> Value {
        match self {
            Self::List(_) | Self::Dict(_) => self.map_children(|child| child.map_leaves(change)),
            Self::Secret(inner) => inner.map_leaves(change).secret(),
            leaf => change(leaf),
        }
    }

    /// The first value, at any depth, that is itself one of `wanted`.
    pub fn find(&self, wanted: Contents) -> Option<&Value> {
        if !self.holds(wanted) {
            return None;
        }
        let inner = match self {
            Self::List(list) => list.members().iter().find_map(|item| item.find(wanted)),
            Self::Dict(dict) => dict.known().values().find_map(|value| value.find(wanted)),
            Self::Secret(inner) => inner.find(wanted),
            _ => None,
        };
        inner.or(Some(self))
    }

    /// Fails if anything in the value is one of `refused`, which may name undefined, unknown and unordered.
    pub fn refuse(&self, refused: Contents) -> Outcome<&Self> {
        let found = self.find(refused & Contents::UNDEFINED).or_else(|| self.find(refused));
        match found {
            Some(Self::List(list)) => drop(list.items()?),
            Some(Self::Dict(dict)) => drop(dict.entries()?),
            Some(other) => drop(other.known()?),
            None => {}
        }
        Ok(self)
    }

    /// Fails unless the value is defined, known and in a known order at every depth.
    pub fn wholly_known(&self) -> Outcome<&Self> {
        self.refuse(Contents::UNDEFINED | Contents::UNKNOWN | Contents::UNORDERED)
    }

    /// Masked in output from here on.
    pub fn secret(self) -> Self {
        match self {
            Self::Secret(_) | Self::Undefined(_) | Self::Omit => self,
            Self::Unknown(unknown) => unknown.with_secrecy(true, |candidate| candidate.clone().secret()),
            other => Self::Secret(Arc::new(other)),
        }
    }

    /// With no secret marks at any depth.
    pub fn revealed(&self) -> Self {
        match self {
            _ if !self.holds(Contents::SECRET) => self.clone(),
            Self::Secret(inner) => inner.revealed(),
            Self::Unknown(unknown) => unknown.with_secrecy(false, Self::revealed),
            container => container.map_children(Self::revealed),
        }
    }

    /// With every text unsafe, as a module's result is before 2.19.
    pub fn marked_unsafe(&self) -> Self {
        self.map_leaves(&|leaf| match leaf {
            Self::Str(text) => text.marked(Mark::Unsafe).into(),
            Self::Template(template) => template.text.marked(Mark::Unsafe).into(),
            other => other.clone(),
        })
    }

    /// With every template turned into the text that it is written as.
    pub fn unrendered(&self) -> Self {
        if !self.holds(Contents::TEMPLATE) {
            return self.clone();
        }
        self.map_leaves(&|leaf| match leaf {
            Self::Template(template) => template.text.clone().into(),
            other => other.clone(),
        })
    }

    /// With every text that has Jinja in it, and is not unsafe, turned into a template.
    pub fn with_templates(&self, location: Option<Location>) -> Self {
        if !self.has_jinja_text() {
            return self.clone();
        }
        self.map_leaves(&|leaf| match leaf {
            Self::Str(text) => Self::renderable(text.clone(), location),
            // An unknown has no marks, so its text may or may not be rendered again.
            Self::Unknown(unknown) if leaf.has_jinja_text() => Self::Unknown(unknown.or_undefined()),
            other => other.clone(),
        })
    }

    fn has_jinja_text(&self) -> bool {
        match self {
            Self::Str(text) => text.mark() != Mark::Unsafe && super::Template::is_in(text),
            Self::List(list) => list.members().iter().any(Self::has_jinja_text),
            Self::Dict(dict) => dict.known().values().any(Self::has_jinja_text),
            Self::Secret(inner) => inner.has_jinja_text(),
            Self::Unknown(unknown) => {
                let items = unknown.shape.slots.iter().flat_map(Slots::as_slice).filter_map(Slot::value);
                unknown.shape.parts.iter().flat_map(super::Parts::texts).any(super::Template::is_in)
                    || unknown.candidates.iter().chain(items).any(Self::has_jinja_text)
            }
            _ => false,
        }
    }
}

impl Unknown {
    fn with_secrecy(&self, is_secret: bool, change: impl Fn(&Value) -> Value) -> Value {
        let candidates = self.candidates.iter().map(change).collect();
        let shape = Shape { is_secret: is_secret && self.shape.has_details(), ..self.shape.clone() };
        Value::Unknown(Arc::new(Self { candidates, shape, ..self.clone() }))
    }
}
