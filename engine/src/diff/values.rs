//! What a task does on one host, apart from its verdict: its arguments, its rendered file, its items and so on.

use super::converter::Converter;
use super::data::Data;
use crate::execute::{self, Prediction, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Args,
    /// Of `template`.
    Content,
    DelegateTo,
    /// Of `debug: var=`.
    Value,
}

impl Field {
    pub const ALL: [Self; 4] = [Self::Args, Self::Content, Self::DelegateTo, Self::Value];

    pub fn name(self) -> &'static str {
        match self {
            Self::Args => "args",
            Self::Content => "content",
            Self::DelegateTo => "delegate_to",
            Self::Value => "value",
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Values {
    fields: Box<[(Field, Data)]>,
    pub items: Option<Box<Items>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Items {
    Listed { items: Box<[Item]>, is_ordered: bool },
    Unknown,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub verdict: ItemVerdict,
    pub values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemVerdict {
    Run,
    Skip,
    Maybe,
    Fail,
}

impl ItemVerdict {
    const ALL: [Self; 4] = [Self::Run, Self::Skip, Self::Maybe, Self::Fail];

    fn of(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Run => Self::Run,
            Verdict::Skip(_) => Self::Skip,
            Verdict::Maybe(_) => Self::Maybe,
            Verdict::Fail(_) => Self::Fail,
        }
    }

    pub(super) fn to_data(self) -> Data {
        Data::Text(["run", "skip", "maybe", "fail"][self as usize].into())
    }
}

impl Values {
    pub(super) fn of(prediction: &Prediction, converter: &Converter) -> Self {
        let Some(resolved) = prediction.resolved.as_ref().filter(|_| !matches!(prediction.verdict, Verdict::Skip(_)))
        else {
            return Self::default();
        };
        let field = |field| {
            let value = match field {
                // Whether a failing task gets as far as its arguments says nothing about the fleet.
                _ if matches!(prediction.verdict, Verdict::Fail(_)) => return None,
                Field::Args => &resolved.args,
                Field::Content => &resolved.content,
                Field::DelegateTo => &resolved.delegate_to,
                Field::Value => &resolved.value,
            };
            Some((field, converter.of_task(value.as_ref()?)))
        };
        let item = |execute::Item { prediction, .. }: &execute::Item| Item {
            verdict: ItemVerdict::of(&prediction.verdict),
            values: Self::of(prediction, converter),
        };
        let items = match &resolved.items {
            Some(execute::Items::Listed { items, ordered }) if !items.is_empty() => {
                Some(Items::Listed { items: items.iter().map(item).collect(), is_ordered: *ordered })
            }
            Some(execute::Items::Unknown(_)) => Some(Items::Unknown),
            _ => None,
        };
        Self { fields: Field::ALL.into_iter().filter_map(field).collect(), items: items.map(Box::new) }
    }

    pub fn get(&self, field: Field) -> Option<&Data> {
        self.fields.iter().find(|(known, _)| *known == field).map(|(_, data)| data)
    }

    /// Whether some of them are unknown, or left out as secret.
    pub(super) fn is_partial(&self) -> bool {
        let is_partial = |item: &Item| item.verdict == ItemVerdict::Maybe || item.values.is_partial();
        self.fields.iter().any(|(_, data)| data.is_partial())
            || match self.items.as_deref() {
                Some(Items::Listed { items, .. }) => items.iter().any(is_partial),
                other => other.is_some(),
            }
    }

    /// As one dict, which is how they are saved. `verdict` is that of an item.
    pub(super) fn to_data(&self, verdict: Option<ItemVerdict>) -> Data {
        let verdict = verdict.map(|verdict| ("status".into(), verdict.to_data()));
        let fields = self.fields.iter().map(|(field, data)| (field.name().into(), data.clone()));
        let items = self.items.as_ref().map(|items| ("items".into(), items.to_data()));
        Data::dict(verdict.into_iter().chain(fields).chain(items), None)
    }

    pub(super) fn from_data(data: &Data) -> Self {
        let item = |data: &Data| {
            let verdict = ItemVerdict::ALL.into_iter().find(|one| data.get("status") == Some(&one.to_data()));
            Item { verdict: verdict.unwrap_or(ItemVerdict::Maybe), values: Self::from_data(data) }
        };
        let items = data.get("items").map(|items| match items.members() {
            Some(members) => {
                Items::Listed { items: members.iter().map(item).collect(), is_ordered: matches!(items, Data::List(_)) }
            }
            None => Items::Unknown,
        });
        let fields = Field::ALL.into_iter().filter_map(|field| Some((field, data.get(field.name())?.clone())));
        Self { fields: fields.collect(), items: items.map(Box::new) }
    }
}

impl Item {
    pub(super) fn to_data(&self) -> Data {
        self.values.to_data(Some(self.verdict))
    }
}

impl Items {
    pub(super) fn to_data(&self) -> Data {
        match self {
            Self::Listed { items, is_ordered: true } => Data::List(items.iter().map(Item::to_data).collect()),
            Self::Listed { items, is_ordered: false } => Data::AnyOrder(items.iter().map(Item::to_data).collect()),
            Self::Unknown => Data::unknown(""),
        }
    }
}
