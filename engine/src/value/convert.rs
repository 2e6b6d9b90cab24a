//! Values from Rust's types, and back.

use std::sync::Arc;

use ecow::EcoString;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{Dict, List, ListKind, Map, Mark, Outcome, Text, Unknown, Value};

macro_rules! value_from {
    ($($source:ty => |$from:ident| $value:expr,)*) => {$(
        impl From<$source> for Value {
            fn from($from: $source) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    bool => |flag| Self::Bool(flag),
    i64 => |number| Self::Int(number),
    usize => |number| i64::try_from(number).map_or_else(|_| BigInt::from(number).into(), Self::Int),
    f64 => |number| Self::Float(number),
    BigInt => |number| number.to_i64().map_or_else(|| Self::BigInt(Arc::new(number)), Self::Int),
    Text => |text| Self::Str(text),
    &str => |text| Self::Str(Text::new(text, Mark::Plain)),
    String => |text| {
        // Appending copies all bytes at once, where converting copies them one by one.
        let mut shared = EcoString::with_capacity(text.len());
        shared.push_str(&text);
        shared.into()
    },
    EcoString => |text| Self::Str(Text::new(text, Mark::Plain)),
    Vec<Value> => |items| List::new(ListKind::List, items).into(),
    List => |list| Self::List(Arc::new(list)),
    Map => |entries| Dict::new(entries).into(),
    Dict => |dict| Self::Dict(Arc::new(dict)),
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl Value {
    pub fn tuple(items: Vec<Value>) -> Self {
        List::new(ListKind::Tuple, items).into()
    }

    pub fn dict<K: Into<Value>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Dict::from_iter(entries).into()
    }

    /// The text of a string, or of a template that is not rendered yet.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            Self::Template(template) => Some(&template.text),
            _ => None,
        }
    }

    /// An `int` or a `bool`, which Python counts as one.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            Self::Bool(flag) => Some((*flag).into()),
            _ => None,
        }
    }

    pub fn as_big_int(&self) -> Option<BigInt> {
        match self {
            Self::BigInt(number) => Some((**number).clone()),
            other => other.as_int().map(BigInt::from),
        }
    }

    /// Any number.
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(*number),
            Self::BigInt(number) => number.to_f64(),
            other => other.as_int().map(|number| number as f64),
        }
    }

    pub fn as_list(&self) -> Option<&List> {
        match self {
            Self::List(list) => Some(list),
            _ => None,
        }
    }

    pub fn as_dict(&self) -> Option<&Dict> {
        match self {
            Self::Dict(dict) => Some(dict),
            _ => None,
        }
    }

    pub fn as_unknown(&self) -> Option<&Arc<Unknown>> {
        match self {
            Self::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined(_))
    }

    /// A known entry of a dict.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_dict()?.get(key)
    }

    pub fn expect_str(&self) -> Outcome<&str> {
        self.as_str().ok_or_else(|| self.mismatch("a string"))
    }

    pub fn expect_int(&self) -> Outcome<i64> {
        self.as_int().ok_or_else(|| self.mismatch("an integer"))
    }

    pub fn expect_float(&self) -> Outcome<f64> {
        self.as_float().ok_or_else(|| self.mismatch("a number"))
    }

    pub fn expect_list(&self) -> Outcome<&List> {
        self.as_list().ok_or_else(|| self.mismatch("a list"))
    }

    pub fn expect_dict(&self) -> Outcome<&Dict> {
        self.as_dict().ok_or_else(|| self.mismatch("a dictionary"))
    }

    /// Python's `bool()`, in three values.
    pub fn truth(&self) -> Outcome<super::Truth> {
        match self.truthy() {
            Ok(flag) => Ok(flag.into()),
            Err(super::Fault::Unknown(unknown)) => Ok(super::Truth::Maybe(unknown.cause.clone())),
            Err(fault) => Err(fault),
        }
    }

    /// A boolean keyword or module option, in three values. It fails for a value that is no boolean to Ansible.
    pub fn ansible_truth(&self) -> Outcome<super::Truth> {
        match self {
            Self::Secret(inner) => inner.ansible_truth(),
            Self::Unknown(unknown) => {
                let mut flags = unknown.candidates.iter().map(Self::as_ansible_bool);
                let agreed = flags.next().flatten().filter(|first| flags.all(|flag| flag == Some(*first)));
                Ok(agreed.map_or_else(|| super::Truth::Maybe(unknown.cause.clone()), Into::into))
            }
            known => known.as_ansible_bool().map(Into::into).ok_or_else(|| known.mismatch("a boolean")),
        }
    }

    /// How Ansible reads a boolean keyword, setting or module option. `None` if it is not one.
    pub fn as_ansible_bool(&self) -> Option<bool> {
        match self.as_str().map(|text| text.trim().to_lowercase()).as_deref() {
            Some("y" | "yes" | "on" | "1" | "true" | "t") => Some(true),
            Some("n" | "no" | "off" | "0" | "false" | "f") => Some(false),
            _ => self.as_float().filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0),
        }
    }
}
