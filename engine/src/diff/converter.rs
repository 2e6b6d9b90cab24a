//! From the values of a run to the [`Data`] of a recording.

use std::any::Any;
use std::hash::Hash;

use ecow::EcoString;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::data::Data;
use super::long_text::ChunkPool;
use super::recording::Print;
use crate::source::Disclosure;
use crate::value::{Cause, Contents, Part, Value};

/// A smaller list or dict is converted again for each host that has it.
const LEAST_SHARED_PARTS: usize = 64;

/// What a recording holds in place of a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    /// Its value, like any other.
    Plain,
    /// Enough to tell whether it has changed. Such a recording must not be saved, as it has hashes of secrets.
    Compared,
    LeftOut,
}

impl Secrets {
    pub(super) fn disclosure(self) -> Disclosure {
        if self == Self::Plain { Disclosure::Revealed } else { Disclosure::Masked }
    }
}

pub(super) struct Converter {
    pub secrets: Secrets,
    pool: ChunkPool,
    /// The large containers of the current task, by address. Each is kept so that its address stays taken.
    shared: Mutex<FxHashMap<usize, (Value, Data)>>,
}

impl Converter {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, pool: ChunkPool::default(), shared: Mutex::default() }
    }

    pub fn end_task(&self) {
        self.shared.lock().clear();
    }

    /// One of a task's values. If a part of it is undefined, so is the whole. It may have been packed already.
    pub fn of_task(&self, value: &Value) -> Data {
        if let Value::Object(object) = value
            && let Some(packed) = (&**object as &dyn Any).downcast_ref::<Data>()
        {
            return packed.clone();
        }
        self.data(value.find(Contents::UNDEFINED).unwrap_or(value))
    }

    pub fn print(&self, value: &Value) -> Print {
        let data = self.data(value);
        let data = if value.holds(Contents::UNKNOWN) { data.without_parts() } else { data };
        if self.secrets != Secrets::Compared {
            return Print::of(serde_json::to_vec(&data).unwrap_or_default());
        }
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        data.hash(&mut hasher);
        Print::of(hasher.digest().to_le_bytes())
    }

    fn data(&self, value: &Value) -> Data {
        let Some(address) = value.address().filter(|_| value.parts() >= LEAST_SHARED_PARTS) else {
            return self.convert(value);
        };
        if let Some((_, known)) = self.shared.lock().get(&address) {
            return known.clone();
        }
        let data = self.convert(value);
        self.shared.lock().insert(address, (value.clone(), data.clone()));
        data
    }

    fn convert(&self, value: &Value) -> Data {
        let text = |text: EcoString| Data::text(text, &self.pool);
        let (disclosure, value) = (self.secrets.disclosure(), &*value.disclosed(self.secrets.disclosure()));
        let named = |cause: &Cause| EcoString::from(cause.description.text(disclosure));
        match value {
            Value::None => Data::Null,
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Int(number) => Data::Int(*number),
            Value::BigInt(number) => Data::BigInt(number.to_string().into()),
            Value::Float(number) if number.is_finite() => Data::Float(number.to_bits()),
            Value::Bytes(bytes) => text(String::from_utf8_lossy(bytes).as_ref().into()),
            Value::DateTime(time) => text(time.isoformat('T').into()),
            Value::List(list) => {
                let members = list.members().iter().map(|member| self.data(member)).collect();
                if list.is_ordered() { Data::List(members) } else { Data::AnyOrder(members) }
            }
            Value::Dict(dict) => Data::dict(
                dict.known().iter().map(|(key, value)| (key.disclosed(disclosure).json_key(), self.data(value))),
                dict.more().map(|more| Data::unknown(named(&more.cause))),
            ),
            Value::Unknown(unknown) => {
                let cause = named(&unknown.cause);
                let Some(parts) = unknown.shown_parts().filter(|_| !value.holds(Contents::SECRET)) else {
                    return Data::unknown(cause);
                };
                let texts = parts.as_slice().iter().map(|part| match part {
                    Part::Text(text) => Some(text.as_str()),
                    Part::Gap(_) => None,
                });
                Data::partial_text(cause, texts, &self.pool)
            }
            Value::Undefined(_) => Data::Undefined,
            Value::Secret(inner) => match self.secrets {
                Secrets::Compared if !inner.holds(Contents::UNKNOWN) => {
                    Data::Secret(Some(self.data(&inner.revealed()).into()))
                }
                _ => Data::Secret(None),
            },
            Value::Omit | Value::View(_) | Value::Object(_) => Data::unknown(format!("how Ansible prints {value}")),
            other => text(other.to_text().unwrap_or_default()),
        }
    }
}
