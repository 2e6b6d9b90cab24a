//! What a task does on one host, apart from its verdict: its arguments, its rendered file, its items and so on.

use ecow::EcoString;

use super::data::Data;
use crate::execute::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Args,
    /// What `template` renders, or what `copy` and its kin deliver: a text, or a dict of them for a folder.
    Content,
    DelegateTo,
    /// Of `debug: var=`.
    Value,
    Keywords,
}

impl Field {
    pub const ALL: [Self; 5] = [Self::Args, Self::Content, Self::DelegateTo, Self::Value, Self::Keywords];

    pub fn name(self) -> &'static str {
        match self {
            Self::Args => "args",
            Self::Content => "content",
            Self::DelegateTo => "delegate_to",
            Self::Value => "value",
            Self::Keywords => "keywords",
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
    /// A few words of the item, to tell it from the others. It is not compared.
    pub label: Option<EcoString>,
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

    pub(super) fn of(verdict: &Verdict) -> Self {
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
    pub(super) fn new(fields: impl IntoIterator<Item = (Field, Data)>, items: Option<Items>) -> Self {
        Self { fields: fields.into_iter().collect(), items: items.map(Box::new) }
    }

    pub(super) fn take(&mut self, field: Field) -> Option<Data> {
        let taken = self.get(field).cloned()?;
        self.fields = self.fields.iter().filter(|(known, _)| *known != field).cloned().collect();
        Some(taken)
    }

    pub(super) fn listed(&self) -> &[Item] {
        if let Some(Items::Listed { items, .. }) = self.items.as_deref() { items } else { &[] }
    }

    /// The first value, of the task or of an item, for which `is_wanted` holds.
    pub(super) fn find(&self, is_wanted: &impl Fn(&Data) -> bool) -> Option<&Data> {
        let own = self.fields.iter().find_map(|(_, data)| data.find(is_wanted));
        own.or_else(|| self.listed().iter().find_map(|item| item.values.find(is_wanted)))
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

    /// As one dict, which is how they are saved. `item` is the one that they belong to.
    pub(super) fn to_data(&self, item: Option<&Item>) -> Data {
        let verdict = item.map(|item| ("status".into(), item.verdict.to_data()));
        let label = item.and_then(|item| Some(("item".into(), Data::Text(item.label.clone()?))));
        let fields = self.fields.iter().map(|(field, data)| (field.name().into(), data.clone()));
        let items = self.items.as_ref().map(|items| ("items".into(), items.to_data()));
        Data::dict(verdict.into_iter().chain(label).chain(fields).chain(items), None)
    }

    pub(super) fn from_data(data: &Data) -> Self {
        let item = |data: &Data| {
            let verdict = ItemVerdict::ALL.into_iter().find(|one| data.get("status") == Some(&one.to_data()));
            let label = data.get("item").and_then(Data::as_text).map(EcoString::from);
            Item { verdict: verdict.unwrap_or(ItemVerdict::Maybe), label, values: Self::from_data(data) }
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
        self.values.to_data(Some(self))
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
