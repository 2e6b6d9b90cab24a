//! Values as a recording keeps them: with the types that a module is sent, and free of the run that made them.

use std::borrow::Cow;
use std::sync::Arc;

use ecow::EcoString;

use super::long_text::{ChunkPool, LongText};
use super::recording::Print;
use crate::value::Object;

/// Stands for a gap among the known parts of a string. UTF-8 has no such byte.
const GAP: u8 = 0xff;

/// Cheap to clone. `==` means that two are written alike; [`Differences`](super::differences) tells whether they differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Data {
    Null,
    Bool(bool),
    Int(i64),
    /// The digits of a number outside the range of `Int`.
    BigInt(EcoString),
    /// The bits of a finite number.
    Float(u64),
    Text(EcoString),
    /// Every text of at least [`LongText::LEAST_BYTES`].
    LongText(Arc<LongText>),
    List(Arc<[Data]>),
    /// A list whose order is unknown.
    AnyOrder(Arc<[Data]>),
    Dict(Arc<Dict>),
    Unknown(Arc<Unknown>),
    Undefined,
    /// A file that is no text, or too large to show: its size, and its print.
    Binary(u64, Print),
    /// With its value, where that is kept to be compared. It is never written out.
    Secret(Option<Arc<Data>>),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dict {
    /// In the order written.
    pub entries: Box<[(EcoString, Data)]>,
    /// The unknown that stands for any further key.
    pub more: Option<Data>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unknown {
    pub cause: EcoString,
    parts: Option<LongText>,
}

impl Unknown {
    /// Of a string that is known in part, with `None` for each gap.
    pub fn parts(&self) -> Option<Vec<Option<String>>> {
        let bytes = self.parts.as_ref()?.bytes();
        let parts = bytes.chunk_by(|one, next| *one != GAP && *next != GAP);
        Some(parts.map(|part| (part != [GAP]).then(|| String::from_utf8_lossy(part).into_owned())).collect())
    }
}

/// So that it can take the place of a value in a prediction.
impl Object for Data {
    fn type_name(&self) -> &'static str {
        "recorded data"
    }
}

impl Data {
    pub(super) fn text(text: EcoString, pool: &ChunkPool) -> Self {
        if text.len() < LongText::LEAST_BYTES {
            Self::Text(text)
        } else {
            Self::LongText(pool.store(text.as_bytes()).into())
        }
    }

    pub(super) fn dict(entries: impl IntoIterator<Item = (EcoString, Self)>, more: Option<Self>) -> Self {
        Self::Dict(Arc::new(Dict { entries: entries.into_iter().collect(), more }))
    }

    pub(super) fn unknown(cause: impl Into<EcoString>) -> Self {
        Self::Unknown(Arc::new(Unknown { cause: cause.into(), parts: None }))
    }

    pub(super) fn partial_text<'a>(
        cause: EcoString,
        parts: impl Iterator<Item = Option<&'a str>>,
        pool: &ChunkPool,
    ) -> Self {
        let bytes = parts.map(|part| part.map_or(&[GAP][..], str::as_bytes)).collect::<Vec<_>>().concat();
        Self::Unknown(Arc::new(Unknown { cause, parts: Some(pool.store(&bytes)) }))
    }

    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(text.as_str().into()),
            Self::LongText(text) => String::from_utf8(text.bytes()).ok().map(Cow::Owned),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Dict(dict) = self else { return None };
        dict.entries.iter().rfind(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub fn members(&self) -> Option<&[Self]> {
        if let Self::List(members) | Self::AnyOrder(members) = self { Some(members) } else { None }
    }

    /// Whether it can be neither equal to another value nor different from it.
    pub(super) fn is_open(&self) -> bool {
        matches!(self, Self::Unknown(_) | Self::Secret(None))
    }

    /// Whether it is open, or holds something that is.
    pub(super) fn is_partial(&self) -> bool {
        match self {
            Self::List(members) | Self::AnyOrder(members) => members.iter().any(Self::is_partial),
            Self::Dict(dict) => dict.more.is_some() || dict.entries.iter().any(|(_, value)| value.is_partial()),
            Self::Secret(Some(inner)) => inner.is_partial(),
            other => other.is_open(),
        }
    }

    /// The first value, at any depth, for which `is_wanted` holds.
    pub(super) fn find(&self, is_wanted: &impl Fn(&Self) -> bool) -> Option<&Self> {
        match self {
            _ if is_wanted(self) => Some(self),
            Self::List(members) | Self::AnyOrder(members) => members.iter().find_map(|member| member.find(is_wanted)),
            Self::Dict(dict) => {
                dict.entries.iter().map(|(_, value)| value).chain(&dict.more).find_map(|value| value.find(is_wanted))
            }
            _ => None,
        }
    }

    pub(super) fn has_secret(&self) -> bool {
        self.find(&|part| matches!(part, Self::Secret(_))).is_some()
    }

    fn map_children(&self, change: impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::List(members) => Self::List(members.iter().map(change).collect()),
            Self::AnyOrder(members) => Self::AnyOrder(members.iter().map(change).collect()),
            Self::Dict(dict) => {
                Self::dict(dict.entries.iter().map(|(key, value)| (key.clone(), change(value))), dict.more.clone())
            }
            Self::Secret(Some(inner)) => Self::Secret(Some(change(inner).into())),
            other => other.clone(),
        }
    }

    /// Plans that were saved before unknowns had parts have to sort and hash alike.
    pub(super) fn without_parts(&self) -> Self {
        match self {
            Self::Unknown(unknown) => Self::unknown(unknown.cause.clone()),
            other => other.map_children(Self::without_parts),
        }
    }

    /// The same for values that differ only in the order of their keys, or in the known parts of unknowns.
    pub(super) fn canonical(&self) -> Self {
        match self.map_children(Self::canonical) {
            Self::Dict(dict) => {
                let sorted: std::collections::BTreeMap<_, _> = dict.entries.iter().cloned().collect();
                Self::dict(sorted, dict.more.clone())
            }
            unknown @ Self::Unknown(_) => unknown.without_parts(),
            other => other,
        }
    }
}
