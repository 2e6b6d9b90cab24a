//! Values in playsim's JSON outputs.

use playsim_engine::value::{Part, Value};
use serde::ser::{Error, Serialize, SerializeMap, Serializer};

use super::secrets;

/// A value, with `$unknown`, `$more`, `$any_order`, `$undefined` and `$secret` for what JSON has no word for.
/// A string that is known in part has `parts` beside `$unknown`, with null for each gap.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a Value);

/// An object with one key.
pub struct Tagged<T>(pub &'static str, pub T);

impl<T: Serialize> Serialize for Tagged<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map([(self.0, &self.1)])
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &*secrets::value(self.0) {
            Value::None => out.serialize_unit(),
            Value::Bool(flag) => out.serialize_bool(*flag),
            Value::Int(number) => out.serialize_i64(*number),
            Value::BigInt(number) => {
                serde_json::value::RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(out)
            }
            Value::Float(number) if number.is_finite() => out.serialize_f64(*number),
            Value::Str(text) => out.serialize_str(text),
            Value::Bytes(bytes) => out.serialize_str(&String::from_utf8_lossy(bytes)),
            Value::DateTime(event) => out.serialize_str(&event.isoformat('T')),
            Value::List(list) if list.is_ordered() => out.collect_seq(list.members().iter().map(Json)),
            Value::List(list) => {
                Tagged("$any_order", list.members().iter().map(Json).collect::<Vec<_>>()).serialize(out)
            }
            Value::Dict(dict) => {
                let mut map = out.serialize_map(None)?;
                for (key, value) in dict.known() {
                    map.serialize_entry(secrets::value(key).json_key().as_str(), &Json(value))?;
                }
                if let Some(more) = dict.more() {
                    map.serialize_entry("$more", &Tagged("$unknown", secrets::text(&more.cause.description)))?;
                }
                map.end()
            }
            Value::Unknown(unknown) => {
                let mut map = out.serialize_map(None)?;
                map.serialize_entry("$unknown", secrets::text(&unknown.cause.description))?;
                if let Some(parts) = unknown.shown_parts() {
                    let texts = parts.as_slice().iter().map(|part| match part {
                        Part::Text(text) => Some(text.as_str()),
                        Part::Gap(_) => None,
                    });
                    map.serialize_entry("parts", &texts.collect::<Vec<_>>())?;
                }
                map.end()
            }
            Value::Undefined(_) => Tagged("$undefined", true).serialize(out),
            Value::Secret(_) => Tagged("$secret", true).serialize(out),
            Value::Omit | Value::View(_) | Value::Object(_) => {
                Tagged("$unknown", format!("how Ansible prints {}", self.0)).serialize(out)
            }
            other => out.serialize_str(&other.to_text().unwrap_or_default()),
        }
    }
}
