//! Searching and rebuilding values at any depth.

use std::convert::Infallible;
use std::sync::Arc;

use super::{Contents, Dict, Map, Mark, OMIT_PLACEHOLDER, Outcome, Shape, Slot, Slots, Template, Unknown, Value};
use crate::source::Location;

bitflags::bitflags! {
    /// What the strings in a value hold. Unlike [`Contents`], it takes a search.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct TextContents: u8 {
        /// In a string that is not unsafe.
        const JINJA = 1;
        /// The string that stands for `omit` before 2.19, alone or inside another.
        const OMIT = 1 << 1;
        const OMIT_INSIDE = 1 << 2;
    }
}

impl Value {
    /// The members of a list, or the known values of a dict.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let of_dict = self.as_dict().into_iter().flat_map(|dict| dict.known().values());
        self.as_list().into_iter().flat_map(|list| list.members()).chain(of_dict)
    }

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

    /// As [`Self::map_leaves`], for the leaves that are one of `wanted`. Containers without one stay shared.
    pub fn map_leaves_of(&self, wanted: Contents, change: &impl Fn(&Value) -> Value) -> Value {
        self.map_leaves_where(&|value| value.holds(wanted), change)
    }

    pub fn map_leaves_where(&self, is_wanted: &impl Fn(&Value) -> bool, change: &impl Fn(&Value) -> Value) -> Value {
        match self {
            _ if !is_wanted(self) => self.clone(),
            Self::List(_) | Self::Dict(_) => self.map_children(|child| child.map_leaves_where(is_wanted, change)),
            Self::Secret(inner) => inner.map_leaves_where(is_wanted, change).secret(),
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
            Self::Secret(inner) => inner.unsealed().unwrap_or(inner).revealed(),
            Self::Unknown(unknown) => unknown.with_secrecy(false, Self::revealed),
            container => container.map_children(Self::revealed),
        }
    }

    /// With every text unsafe, as a module's result is before 2.19.
    pub fn marked_unsafe(&self) -> Self {
        match self {
            Self::Str(text) => text.marked(Mark::Unsafe).into(),
            Self::Template(template) => template.text.marked(Mark::Unsafe).into(),
            Self::Secret(inner) => inner.marked_unsafe().secret(),
            Self::List(list) if let Some(derived) = list.derived() => {
                derived.marked_unsafe.get_or_init(|| self.map_children(Self::marked_unsafe)).clone()
            }
            other => other.map_children(Self::marked_unsafe),
        }
    }

    /// With every template turned into the text that it is written as.
    pub fn unrendered(&self) -> Self {
        self.map_leaves_of(Contents::TEMPLATE, &|leaf| match leaf {
            Self::Template(template) => template.text.clone().into(),
            other => other.clone(),
        })
    }

    /// With every text that has Jinja in it, and is not unsafe, turned into a template.
    pub fn with_templates(&self, location: Option<Location>) -> Self {
        self.map_leaves_where(&|value| value.holds_text(TextContents::JINJA), &|leaf| match leaf {
            Self::Str(text) => Self::renderable(text.clone(), location),
            // An unknown has no marks, so its text may or may not be rendered again.
            Self::Unknown(unknown) => Self::Unknown(unknown.or_undefined()),
            other => other.clone(),
        })
    }

    /// With every trusted text that has Jinja in it turned into a template.
    pub fn with_trusted_templates(&self, location: Option<Location>) -> Self {
        self.map_leaves_where(&|value| value.holds_text(TextContents::JINJA), &|leaf| match leaf {
            Self::Str(text) if text.mark() == Mark::Trusted => Self::renderable(text.clone(), location),
            other => other.clone(),
        })
    }

    pub fn holds_text(&self, any_of: TextContents) -> bool {
        self.text_contents().intersects(any_of)
    }

    fn text_contents(&self) -> TextContents {
        let flag = |flag, holds: bool| if holds { flag } else { TextContents::empty() };
        match self {
            Self::Str(text) => {
                let has_omit = text.len() >= OMIT_PLACEHOLDER.len() && text.contains(OMIT_PLACEHOLDER);
                flag(TextContents::JINJA, text.mark() != Mark::Unsafe && Template::is_in(text))
                    | flag(TextContents::OMIT_INSIDE, has_omit)
                    | flag(TextContents::OMIT, has_omit && text.len() == OMIT_PLACEHOLDER.len())
            }
            Self::List(list) => {
                let search = || list.members().iter().map(Self::text_contents).collect();
                list.derived().map_or_else(search, |derived| *derived.text_contents.get_or_init(search))
            }
            Self::Dict(dict) => dict.known().values().map(Self::text_contents).collect(),
            Self::Secret(inner) => inner.text_contents(),
            Self::Unknown(unknown) => {
                let mut items = unknown.shape.slots.iter().flat_map(Slots::as_slice).filter_map(Slot::value);
                let has_jinja = unknown.shape.parts.iter().flat_map(super::Parts::texts).any(Template::is_in)
                    || items.any(|item| item.holds_text(TextContents::JINJA));
                flag(TextContents::JINJA, has_jinja) | unknown.candidates.iter().map(Self::text_contents).collect()
            }
            _ => TextContents::empty(),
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
