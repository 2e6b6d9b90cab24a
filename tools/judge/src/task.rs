//! Judges one predicted task against the recorded one.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Agree,
    Undecided,
    Wrong,
}

pub type Judgement = (Level, String);

const COMPARED: [&str; 11] = [
    "args",
    "value",
    "content",
    "delegate_to",
    "connection",
    "address",
    "port",
    "remote_user",
    "become_method",
    "become_user",
    "environment",
];

fn worst(judgements: impl IntoIterator<Item = Judgement>) -> Judgement {
    judgements
        .into_iter()
        .fold((Level::Agree, String::new()), |worst, next| if next.0 > worst.0 { next } else { worst })
}

/// Sorts values, and loop items by what they resolve to.
fn sorted(values: &[Value]) -> Vec<Value> {
    let mut values = values.to_vec();
    values.sort_by_cached_key(|value| {
        let mut key = value.get("status").map_or_else(|| value.clone(), |status| json!([status, value["args"]]));
        key.sort_all_objects();
        key.to_string()
    });
    values
}

/// Whether a text is the known parts in order, with anything in place of each null.
fn fits(text: &str, parts: &[Value]) -> bool {
    let known: Vec<String> =
        parts.split(Value::is_null).map(|run| run.iter().filter_map(Value::as_str).collect()).collect();
    let [first, middle @ .., last] = &known[..] else { return text == known.concat() };
    let inside = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
    inside.is_some_and(|inside| {
        middle.iter().try_fold(inside, |rest, part| Some(rest.split_once(part.as_str())?.1)).is_some()
    })
}

/// Two values, from a little before their first difference.
fn difference(real: &Value, ours: &Value) -> String {
    let [real, ours] = [real, ours].map(Value::to_string);
    let skipped = real.chars().zip(ours.chars()).take_while(|(a, b)| a == b).count().saturating_sub(40);
    let [real, ours] = [real, ours].map(|text| String::from_iter(text.chars().skip(skipped).take(160)));
    format!("Ansible {real}, predicted {ours}")
}

pub fn judge_value(real: &Value, ours: &Value, path: &str) -> Judgement {
    if let Some(cause) = ours.get("$unknown") {
        if let (Value::String(text), Value::Array(parts)) = (real, &ours["parts"])
            && !fits(text, parts)
        {
            return (Level::Wrong, format!("{path}: Ansible {real}, predicted the parts {}", ours["parts"]));
        }
        return (Level::Undecided, format!("{path} is unknown: {cause}"));
    }
    if let (Value::Array(real), Value::Array(members)) = (real, &ours["$any_order"]) {
        return judge_value(&sorted(real).into(), &sorted(members).into(), path);
    }
    match (real, ours) {
        (Value::Object(recorded), Value::Object(predicted)) => {
            // An unknown value may turn out to be `omit`, which removes its key.
            let is_extra = |key: &&String| !recorded.contains_key(*key) && ours[*key].get("$unknown").is_none();
            let extra: Vec<_> = predicted.keys().filter(is_extra).collect();
            let missing: Vec<_> = recorded.keys().filter(|key| !predicted.contains_key(*key)).collect();
            if !extra.is_empty() || (!missing.is_empty() && !predicted.contains_key("$more")) {
                return (Level::Wrong, format!("{path}: keys missing {missing:?}, keys extra {extra:?}"));
            }
            worst(predicted.iter().map(|(key, value)| judge_value(&real[key], value, &format!("{path}.{key}"))))
        }
        (Value::Array(real), Value::Array(ours)) if real.len() == ours.len() => {
            worst(real.iter().zip(ours).enumerate().map(|(at, (a, b))| judge_value(a, b, &format!("{path}[{at}]"))))
        }
        _ if real == ours => (Level::Agree, String::new()),
        _ => (Level::Wrong, format!("{path}: {}", difference(real, ours))),
    }
}

/// One task, or one loop item.
pub fn judge(real: &Value, ours: &Value) -> Judgement {
    let (status, predicted) = (&real["status"], &ours["status"]);
    if status == "fail" && (predicted == "run" || predicted == "maybe") && ours["may_fail"] == true {
        return (Level::Undecided, "fails; predicted that it may".into());
    }
    if predicted != status && (predicted != "maybe" || status == "fail") {
        return (Level::Wrong, format!("Ansible: {status} {}; predicted: {predicted} {}", real["msg"], ours["msg"]));
    }
    let mut found = Vec::new();
    if predicted == "maybe" {
        found.push((Level::Undecided, "predicted maybe".into()));
    }
    if status == "fail" && (real["ignored"] == true) != (ours["ignored"] == true) {
        found.push((Level::Wrong, format!("ignored: Ansible {}", real["ignored"])));
    }
    match real["items"].as_array() {
        Some(items) if !(status == "skip" && ours["items"].is_null()) => found.push(judge_loop(items, &ours["items"])),
        _ if status == "run" => {
            found.extend(COMPARED.iter().filter_map(|name| Some(judge_value(real.get(name)?, &ours[name], name))));
        }
        _ => {}
    }
    worst(found)
}

fn judge_loop(real: &[Value], ours: &Value) -> Judgement {
    match (ours, &ours["$any_order"]) {
        (_, Value::Array(members)) => judge_loop(&sorted(real), &sorted(members).into()),
        _ if ours.get("$unknown").is_some() => (Level::Undecided, "the loop is unknown".into()),
        (Value::Array(items), _) if items.len() == real.len() => {
            let judgements = real.iter().zip(items).map(|(real, ours)| judge(real, ours));
            worst(judgements.enumerate().map(|(at, (level, why))| (level, format!("item {at}: {why}"))))
        }
        _ => (Level::Wrong, format!("Ansible looped {} times, predicted {ours}", real.len())),
    }
}
