//! [`Data`] as JSON, with `$unknown`, `$more`, `$any_order`, `$undefined`, `$binary` and `$secret` for what JSON has no word for.
//! Saved plans hold this text and hashes of it, so it cannot change.

use ecow::EcoString;
use indexmap::IndexMap;
use serde::ser::{Error, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;
use serde_json::{Result, from_str};

use super::data::Data;
use super::long_text::ChunkPool;

/// What lies deeper in a saved plan is not compared.
const DEEPEST: usize = 100;

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Int(number) => out.serialize_i64(*number),
            Self::BigInt(digits) => from_str::<&RawValue>(digits).map_err(S::Error::custom)?.serialize(out),
            Self::Float(bits) => out.serialize_f64(f64::from_bits(*bits)),
            Self::Text(_) | Self::LongText(_) => self.as_text().serialize(out),
            Self::List(members) => members.serialize(out),
            Self::AnyOrder(members) => out.collect_map([("$any_order", members)]),
            Self::Dict(dict) => {
                let entries = dict.entries.iter().map(|(key, value)| (key.as_str(), value));
                out.collect_map(entries.chain(dict.more.iter().map(|more| ("$more", more))))
            }
            Self::Unknown(unknown) => {
                let mut map = out.serialize_map(None)?;
                map.serialize_entry("$unknown", &unknown.cause)?;
                unknown.parts().map_or(Ok(()), |parts| map.serialize_entry("parts", &parts))?;
                map.end()
            }
            Self::Undefined => out.collect_map([("$undefined", true)]),
            Self::Binary(size, print) => out.collect_map([("$binary", (size, print))]),
            Self::Secret(_) => out.collect_map([("$secret", true)]),
        }
    }
}

impl Data {
    pub(super) fn from_json(text: &str, pool: &ChunkPool) -> Result<Self> {
        read(from_str(text)?, pool, 0)
    }
}

/// It reads numbers itself, since `serde_json` rounds long ones.
fn read(raw: &RawValue, pool: &ChunkPool, depth: usize) -> Result<Data> {
    let (text, inner) = (raw.get(), |raw: &RawValue| read(raw, pool, depth + 1));
    let members = |text| from_str::<Vec<&RawValue>>(text)?.into_iter().map(inner).collect::<Result<_>>();
    Ok(match text.as_bytes().first() {
        _ if depth > DEEPEST => Data::unknown("a value that is nested too deeply"),
        Some(b'n') => Data::Null,
        Some(b't' | b'f') => Data::Bool(text == "true"),
        Some(b'"') => Data::text(from_str(text)?, pool),
        Some(b'[') => Data::List(members(text)?),
        Some(b'{') => {
            let mut entries: IndexMap<EcoString, &RawValue> = from_str(text)?;
            let tag = entries.first().filter(|_| entries.len() == 1).map(|(key, value)| (key.as_str(), value.get()));
            match (tag, entries.get("$unknown")) {
                (Some(("$undefined", "true")), _) => Data::Undefined,
                (Some(("$secret", "true")), _) => Data::Secret(None),
                (Some(("$binary", about)), _) if let Ok((size, print)) = from_str(about) => Data::Binary(size, print),
                (Some(("$any_order", list)), _) if list.starts_with('[') => Data::AnyOrder(members(list)?),
                (_, Some(cause)) => {
                    let cause: EcoString = from_str(cause.get()).unwrap_or_default();
                    match entries.get("parts").and_then(|parts| from_str::<Vec<Option<String>>>(parts.get()).ok()) {
                        Some(parts) => Data::partial_text(cause, parts.iter().map(Option::as_deref), pool),
                        None => Data::unknown(cause),
                    }
                }
                _ => {
                    let more = entries.shift_remove("$more").map(inner).transpose()?;
                    let entries = entries.into_iter().map(|(key, value)| Ok((key, inner(value)?)));
                    Data::dict(entries.collect::<Result<Vec<_>>>()?, more)
                }
            }
        }
        _ if text.contains(['.', 'e', 'E']) => Data::Float(text.parse().map(f64::to_bits).map_err(Error::custom)?),
        _ => text.parse().map_or_else(|_| Data::BigInt(text.into()), Data::Int),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_read_is_written_alike() {
        let long = "é".repeat(5000);
        let text = format!(
            r#"{{"z":[null,true,-1,123456789012345678901234567890,0.30000000000000004,"{long}"],"a":{{"$any_order":[{{"$secret":true}},{{"$undefined":true}}]}},"u":{{"$unknown":"x","parts":[null,"a",null]}},"$more":{{"$unknown":"y"}}}}"#
        );
        let data = Data::from_json(&text, &ChunkPool::default()).unwrap();
        assert_eq!(serde_json::to_string(&data).unwrap(), text);
        assert!(matches!(data.get("a").and_then(Data::members), Some([Data::Secret(None), Data::Undefined])));
    }
}
