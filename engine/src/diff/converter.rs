//! From the values of a run to the [`Data`] of a recording.

use std::any::Any;
use std::hash::Hash;

use ecow::EcoString;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::data::Data;
use super::long_text::ChunkPool;
use super::recording::{Format, Print};
use crate::source::Disclosure;
use crate::value::{Cause, CauseKind, Contents, Dict, Part, Value};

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
    pub format: Format,
    pool: ChunkPool,
    /// The large containers of the current task, by address. Each is kept so that its address stays taken.
    shared: Mutex<FxHashMap<usize, (Value, Data)>>,
}

impl Converter {
    pub fn new(secrets: Secrets, format: Format) -> Self {
        Self { secrets, format, pool: ChunkPool::default(), shared: Mutex::default() }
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

    pub fn text(&self, text: &str) -> Data {
        Data::text(text.into(), &self.pool)
    }

    pub fn secret(&self, inner: impl FnOnce() -> Data) -> Data {
        match self.secrets {
            Secrets::Plain => inner(),
            Secrets::Compared => Data::Secret(Some(inner().into())),
            Secrets::LeftOut => Data::Secret(None),
        }
    }

    pub fn print(&self, value: &Value) -> Print {
        // Encrypting a value does not change it.
        let value = if self.secrets == Secrets::LeftOut { value.clone() } else { value.revealed() };
        let data = self.data(&if self.format == Format::One { value.clone() } else { spelt_out(&value) });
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
                if self.secrets == Secrets::Compared && value.holds(Contents::SECRET) {
                    return self.secret(|| self.data(&value.revealed()));
                }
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
            Value::Secret(_) => self.secret(|| self.data(&value.revealed())),
            Value::Omit | Value::View(_) | Value::Object(_) => Data::unknown(format!("how Ansible prints {value}")),
            other => text(other.to_text().unwrap_or_default()),
        }
    }
}

/// With each unknown replaced by all that is known of it, and by nothing that a moved line or a new name changes.
fn spelt_out(value: &Value) -> Value {
    let identity = |cause: &Cause| match (&cause.kind, cause.digest) {
        (_, Some(digest)) => Value::Int(digest as i64),
        (CauseKind::Result { action, .. }, _) => action.clone().into(),
        (CauseKind::Vault, _) => "vault".into(),
        _ => Value::from(&cause.description),
    };
    match value {
        _ if !value.holds(Contents::UNKNOWN) => value.clone(),
        Value::Secret(inner) => spelt_out(inner).secret(),
        Value::Unknown(unknown) => {
            let parts = unknown.shown_parts().map_or(Value::None, |parts| parts.glob().into());
            let candidates = unknown.candidates.iter().map(spelt_out);
            Value::tuple([identity(&unknown.cause), parts].into_iter().chain(candidates).collect())
        }
        Value::Dict(dict) => {
            let known: Dict = dict.known().iter().map(|(key, item)| (key.clone(), spelt_out(item))).collect();
            Value::tuple([known.into()].into_iter().chain(dict.more().map(|more| identity(&more.cause))).collect())
        }
        other => other.map_children(spelt_out),
    }
}
