//! One value type with Python's behaviour, plus what a prediction needs: undefined, unknown and secret values.

mod compare;
mod container;
mod convert;
mod extent;
mod fault;
mod name;
mod parts;
mod repr;
mod shape;
mod slots;
mod table;
mod text;
mod unknown;
mod walk;

use std::sync::Arc;

use chrono::{FixedOffset, NaiveDate, NaiveDateTime, TimeDelta};
use num_bigint::BigInt;

pub use container::{Absent, Contents, Dict, List, ListKind, Map};
pub use ecow::{EcoString, eco_format};
pub use fault::{Error, ErrorKind, Fault, Outcome, Undefined};
pub use name::{Name, NameMap, NameSet};
pub use parts::{Part, Parts};
pub use repr::{OMIT_PLACEHOLDER, ReprStyle, delta_parts, float_repr, is_printable};
pub use shape::{Shape, Types};
pub use slots::{Slot, Slots};
pub use table::{Definition, VarTable};
pub use text::{Mark, Template, Text};
pub use unknown::{Cause, CauseKind, Truth, Unknown};
pub use walk::TextContents;

/// Cheap to clone, and immutable.
///
/// `==` and `Hash` are those of a Python dictionary key, so `1 == 1.0 == True`. Templates compare with
/// [`Value::equals`], which also reports unknowns.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    /// Only for numbers outside the range of `Int`.
    BigInt(Arc<BigInt>),
    Float(f64),
    Str(Text),
    Bytes(Arc<[u8]>),
    /// Any sequence or set: see [`ListKind`].
    List(Arc<List>),
    Dict(Arc<Dict>),
    Date(NaiveDate),
    DateTime(Arc<DateTime>),
    TimeDelta(TimeDelta),
    /// Chainable, and fails on use.
    Undefined(Arc<Undefined>),
    Unknown(Arc<Unknown>),
    /// The `omit` variable.
    Omit,
    /// Text of the project that is rendered when read. Builtins never see one.
    Template(Arc<Template>),
    /// Masked in output. The evaluator unwraps it and wraps what is derived from it, so builtins never see one.
    Secret(Arc<Value>),
    /// A dict whose entries are resolved when read.
    View(View),
    /// A macro, namespace, bound method or the like, which only the evaluator understands.
    Object(Arc<dyn Object>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DateTime {
    pub local: NaiveDateTime,
    pub offset: Option<FixedOffset>,
}

/// A host's position in the inventory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId(pub u32);

impl HostId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// `hostvars`
    AllHosts,
    /// `hostvars[name]`
    Host(HostId),
    /// `vars`
    Vars,
}

pub trait Object: std::any::Any + std::fmt::Debug + Send + Sync {
    fn type_name(&self) -> &'static str;

    /// Python's `repr()`, unless that holds a memory address.
    fn repr(&self) -> Option<&'static str> {
        None
    }
}

impl Value {
    /// The name of the Python type, for error messages.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::BigInt(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) | Self::Template(_) => "str",
            Self::Bytes(_) => "bytes",
            Self::List(list) => list.kind().type_name(),
            Self::Dict(_) | Self::View(_) => "dict",
            Self::Date(_) => "date",
            Self::DateTime(_) => "datetime",
            Self::TimeDelta(_) => "timedelta",
            Self::Undefined(_) => "undefined",
            Self::Unknown(_) => "unknown",
            Self::Omit => "omit",
            Self::Secret(inner) => inner.type_name(),
            Self::Object(object) => object.type_name(),
        }
    }

    /// What this value is or holds at any depth. It takes constant time.
    #[inline(always)]
    pub fn contents(&self) -> Contents {
        match self {
            Self::None | Self::Bool(_) | Self::Int(_) => Contents::empty(),
            Self::Str(text) => text.contents(),
            Self::List(list) => list.contents(),
            Self::Dict(dict) => dict.contents(),
            _ => self.rare_contents(),
        }
    }

    fn rare_contents(&self) -> Contents {
        match self {
            Self::Undefined(_) => Contents::UNDEFINED,
            Self::Unknown(unknown) => unknown.contents(),
            Self::Omit => Contents::OMIT,
            Self::Template(_) => Contents::TEMPLATE,
            Self::Secret(inner) => inner.contents() | Contents::SECRET,
            Self::View(_) => Contents::VIEW,
            Self::Object(_) => Contents::OBJECT,
            Self::Date(_) | Self::DateTime(_) | Self::TimeDelta(_) => Contents::NO_LITERAL,
            Self::Float(number) if !number.is_finite() => Contents::NO_LITERAL,
            _ => Contents::empty(),
        }
    }

    #[inline(always)]
    pub fn holds(&self, any_of: Contents) -> bool {
        self.contents().intersects(any_of)
    }

    /// The value itself, unless it is undefined or unknown.
    pub fn known(&self) -> Outcome<&Self> {
        match self {
            Self::Undefined(undefined) => Err(Fault::Undefined(undefined.clone())),
            Self::Unknown(unknown) => Err(Fault::Unknown(unknown.without_candidates())),
            _ => Ok(self),
        }
    }

    /// The fault for a value of the wrong type. An undefined or unknown value gives its own fault.
    pub fn mismatch(&self, expected: &str) -> Fault {
        match self.known() {
            Ok(_) => Fault::type_error(format!("expected {expected}, got {}", self.type_name())).about(self),
            Err(fault) => fault,
        }
    }

    /// Python's `bool()`.
    pub fn truthy(&self) -> Outcome<bool> {
        if let Some(truth) = self.as_unknown().and_then(|unknown| unknown.truth) {
            return Ok(truth);
        }
        Ok(match self.known()? {
            Self::None => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::Bytes(bytes) => !bytes.is_empty(),
            Self::List(list) => list.kind() == ListKind::Generator || !list.members().is_empty(),
            Self::Dict(dict) => {
                let is_present = |item: &Self| item.as_unknown().is_none_or(|unknown| !unknown.may_be_absent());
                dict.known().values().any(is_present) || !dict.entries()?.is_empty()
            }
            Self::Object(_) => !self.is_blank(),
            Self::TimeDelta(delta) => !delta.is_zero(),
            Self::Secret(inner) => inner.truthy()?,
            _ => true,
        })
    }

    /// Python's `len()`.
    pub fn length(&self) -> Outcome<usize> {
        match self {
            Self::Str(text) => Ok(text.chars().count()),
            Self::Bytes(bytes) => Ok(bytes.len()),
            Self::List(list) if list.kind() != ListKind::Generator => Ok(list.members().len()),
            Self::Dict(dict) => Ok(dict.entries()?.len()),
            other => Err(other.mismatch("a value with a length")),
        }
    }

    /// Python's iteration: characters, keys or items. It is unknown if their order is.
    pub fn iterate(&self) -> Outcome<std::borrow::Cow<'_, [Value]>> {
        Ok(match self {
            Self::List(list) => list.items()?.into(),
            Self::Dict(dict) => dict.entries()?.keys().cloned().collect(),
            Self::Str(text) if text.mark() != Mark::Address => {
                crate::limits::VALUE_WEIGHT.check(text.len())?;
                text.chars().map(|c| Text::new(c, text.mark().inherited()).into()).collect()
            }
            Self::Bytes(bytes) => bytes.iter().map(|&byte| Self::Int(byte.into())).collect(),
            other => return Err(other.mismatch("something iterable")),
        })
    }

    /// As [`Self::iterate`], for a use that does not depend on the order.
    pub fn members(&self) -> Outcome<std::borrow::Cow<'_, [Value]>> {
        match self {
            Self::List(list) => Ok(list.members().into()),
            other => other.iterate(),
        }
    }
}
