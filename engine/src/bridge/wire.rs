//! Values as JSON that keeps their Python types.
//!
//! `null`, booleans, small integers and plain strings stand for themselves. Anything else is a list that starts with
//! a tag, such as `["unsafe", "text"]`, `["tuple", 1, 2]` or `["dict", key, value, key, value]`. In a call's
//! arguments, an entry of a dict whose value is unknown is `["gap", number]`. A variable that is a list of
//! which only some items are known is `["members", number, item, item]`.

use chrono::{NaiveDateTime, TimeDelta};
use serde_json::{Value as Json, json};

use crate::value::{
    Contents, DateTime, Dict, Fault, HostId, List, ListKind, Mark, Outcome, Text, Types, Value, View, float_repr,
};

const MARKS: [(Mark, &str); 4] =
    [(Mark::Yaml, "yaml"), (Mark::Unsafe, "unsafe"), (Mark::Native, "native"), (Mark::Markup, "markup")];
const LIST_KINDS: [ListKind; 7] = [
    ListKind::List,
    ListKind::Tuple,
    ListKind::Set,
    ListKind::Generator,
    ListKind::DictKeys,
    ListKind::DictValues,
    ListKind::DictItems,
];

fn tagged<'v>(tag: &str, parts: impl IntoIterator<Item = &'v Value>) -> Outcome<Json> {
    [Ok(tag.into())].into_iter().chain(parts.into_iter().map(encode)).collect()
}

fn encode_text(text: &Text) -> Json {
    let tag = MARKS.iter().find(|(mark, _)| *mark == text.mark());
    tag.map_or_else(|| text.as_str().into(), |(_, tag)| json!([tag, text.as_str()]))
}

/// It is unknown if anything in the value is.
pub fn encode(value: &Value) -> Outcome<Json> {
    Ok(match value {
        Value::None => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::BigInt(number) => json!(["int", number.to_string()]),
        Value::Float(number) => json!(["float", float_repr(*number)]),
        Value::Str(text) => encode_text(text),
        Value::Template(template) => json!(["template", encode_text(&template.text)]),
        Value::Bytes(bytes) => json!(["bytes", hex::encode(bytes)]),
        Value::List(list) => match list.kind() {
            ListKind::Range { start, stop, step } => json!(["range", start, stop, step]),
            ListKind::Set => tagged("set", list.members())?,
            kind => tagged(kind.type_name(), list.items()?)?,
        },
        Value::Dict(dict) => tagged("dict", dict.entries()?.iter().flat_map(|(key, item)| [key, item]))?,
        Value::Date(_) | Value::DateTime(_) => json!([value.type_name(), value.to_text()?.as_str()]),
        Value::TimeDelta(delta) => json!(["timedelta", delta.num_seconds(), delta.subsec_nanos() / 1000]),
        Value::Undefined(missing) if missing.deferred.is_some() => return Err(Fault::Undefined(missing.clone())),
        Value::Undefined(missing) => json!(["undefined", missing.message.as_str()]),
        Value::Unknown(unknown) => return Err(Fault::Unknown(unknown.without_candidates())),
        Value::Omit => json!(["omit"]),
        Value::Secret(inner) => encode(inner)?,
        Value::View(View::AllHosts) => json!(["view", "hostvars"]),
        Value::View(View::Vars) => json!(["view", "vars"]),
        Value::View(View::Host(host)) => json!(["view", host.0]),
        Value::Object(object) => {
            return Err(Fault::unsupported(format!("a {} as the argument of a Python plugin", object.type_name())));
        }
    })
}

/// Like [`encode`], but what is unknown inside a dict goes into `gaps`, since a plugin may never read it.
pub fn encode_argument(value: &Value, gaps: &mut Vec<Value>) -> Outcome<Json> {
    match value {
        Value::Dict(dict) if dict.contents().contains(Contents::UNKNOWN) => {
            let mut parts = vec!["dict".into()];
            for (key, item) in dict.entries()? {
                parts.push(encode(key)?);
                parts.push(match encode_argument(item, gaps) {
                    Err(Fault::Unknown(_)) => {
                        gaps.push(item.clone());
                        json!(["gap", gaps.len() - 1])
                    }
                    other => other?,
                });
            }
            Ok(parts.into())
        }
        Value::List(list) if list.kind() == ListKind::List => [Ok("list".into())]
            .into_iter()
            .chain(list.items()?.iter().map(|item| encode_argument(item, gaps)))
            .collect(),
        _ => encode(value),
    }
}

/// Like [`encode`], but a list that is known in part goes into `gaps`, since a plugin may only ask what is in it.
pub fn encode_variable(value: &Value, gaps: &mut Vec<Value>) -> Outcome<Json> {
    let is_plain = value.as_unknown().is_some_and(|it| !it.may_be_undefined) && !value.holds(Contents::SECRET);
    if !is_plain || !value.shape().is(Types::LIST) {
        return encode(value);
    }
    let known: Vec<_> = value.walked()?.certain().filter_map(|item| encode(item).ok()).collect();
    gaps.push(value.clone());
    Ok(["members".into(), (gaps.len() - 1).into()].into_iter().chain(known).collect())
}

pub fn decode_view(wire: &Json) -> Option<View> {
    match wire.as_str() {
        Some("hostvars") => Some(View::AllHosts),
        Some("vars") => Some(View::Vars),
        _ => Some(View::Host(HostId(wire.as_u64()?.try_into().ok()?))),
    }
}

/// `None` for what no [`Value`] can hold.
pub fn decode(wire: &Json, gaps: &[Value]) -> Option<Value> {
    let decode = |wire| decode(wire, gaps);
    let (tag, parts) = match wire {
        Json::Null => return Some(Value::None),
        Json::Bool(flag) => return Some((*flag).into()),
        Json::Number(number) => return number.as_i64().map(Value::Int),
        Json::String(text) => return Some(text.as_str().into()),
        _ => wire.as_array()?.split_first()?,
    };
    let (text, number) = (|| parts.first()?.as_str(), |at: usize| parts.get(at)?.as_i64());
    Some(match tag.as_str()? {
        "int" => text()?.parse::<num_bigint::BigInt>().ok()?.into(),
        "float" => text()?.parse::<f64>().ok()?.into(),
        "bytes" => Value::Bytes(hex::decode(text()?).ok()?.into()),
        "date" => Value::Date(text()?.parse().ok()?),
        "datetime" => Value::DateTime(decode_datetime(text()?)?.into()),
        "timedelta" => Value::TimeDelta(TimeDelta::new(number(0)?, u32::try_from(number(1)? * 1000).ok()?)?),
        "range" => decode_range(number(0)?, number(1)?, number(2)?)?,
        "template" => match decode(parts.first()?)? {
            Value::Str(text) => Value::renderable(text, None),
            _ => return None,
        },
        "gap" => gaps.get(usize::try_from(number(0)?).ok()?)?.clone(),
        "omit" => Value::Omit,
        "undefined" => Value::undefined(text()?),
        "view" => Value::View(decode_view(parts.first()?)?),
        "dict" => {
            let entries = parts.as_chunks().0.iter().map(|[key, item]| Some((decode(key)?, decode(item)?)));
            entries.collect::<Option<Dict>>()?.into()
        }
        tag => match LIST_KINDS.into_iter().find(|kind| kind.type_name() == tag) {
            Some(kind) => {
                let list = List::new(kind, parts.iter().map(decode).collect::<Option<_>>()?);
                if kind == ListKind::Set { list.unordered().into() } else { list.into() }
            }
            None => Text::new(text()?, MARKS.iter().find(|(_, known)| *known == tag)?.0).into(),
        },
    })
}

fn decode_datetime(text: &str) -> Option<DateTime> {
    Some(match chrono::DateTime::parse_from_rfc3339(text) {
        Ok(zoned) => DateTime { local: zoned.naive_local(), offset: Some(*zoned.offset()) },
        Err(_) => DateTime { local: text.parse::<NaiveDateTime>().ok()?, offset: None },
    })
}

fn decode_range(start: i64, stop: i64, step: i64) -> Option<Value> {
    let most = crate::limits::LIST_ITEMS.most;
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    let items: Vec<_> =
        numbers.take_while(|number| stop.cmp(number) == step.cmp(&0)).take(most).map(Value::Int).collect();
    (items.len() < most).then(|| List::new(ListKind::Range { start, stop, step }, items).into())
}
