//! The functions of JMESPath.

use jmespath::ast::Ast;

use super::json_query::Search;
use crate::filters::Json;
use crate::prelude::*;

fn type_of(value: &Value) -> Outcome<&'static str> {
    Ok(match value.known()? {
        Value::None => "null",
        Value::Bool(_) => "boolean",
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => "number",
        Value::Str(_) => "string",
        Value::Dict(_) => "object",
        _ if as_plain_list(value).is_some() => "array",
        _ => return Err(Fault::unsupported(format!("a {} in a JMESPath function", value.type_name()))),
    })
}

/// The value, if it has one of the types.
fn typed<'a>(value: &'a Value, types: &[&str]) -> Outcome<&'a Value> {
    if types.contains(&type_of(value)?) {
        Ok(value)
    } else {
        Err(value.mismatch(&format!("a JMESPath {}", types.join(" or "))))
    }
}

fn items(array: &Value) -> Outcome<&[Value]> {
    typed(array, &["array"])?.expect_list()?.items()
}

/// Sorts, or picks the least or greatest, by keys that are all numbers or all strings.
fn by_order(name: &str, keyed: Vec<(Value, Value)>) -> Outcome {
    keyed.iter().try_for_each(|(key, _)| typed(key, &["number", "string"]).map(drop))?;
    let mut sorted = python::sort_by_keys(keyed, name.starts_with("max"))?.into_iter().map(|(_, item)| item);
    Ok(if name.starts_with("sort") { sorted.collect() } else { sorted.next().unwrap_or_default() })
}

pub fn call(search: &mut Search, name: &str, arguments: &[Ast], current: &Value) -> Outcome {
    match (name, arguments) {
        ("map", [Ast::Expref { ast, .. }, array]) => {
            items(&search.eval(array, current)?)?.iter().map(|item| search.eval(ast, item)).collect()
        }
        ("sort_by" | "min_by" | "max_by", [array, Ast::Expref { ast, .. }]) => {
            let array = search.eval(array, current)?;
            let keyed = items(&array)?.iter().map(|item| Ok((search.eval(ast, item)?, item.clone())));
            let keyed = keyed.collect::<Outcome<Vec<_>>>()?;
            // jmespath goes by the name of a key's type here, and knows none of Ansible's subclasses.
            if let Some((key, _)) = keyed.iter().find(|(key, _)| key.holds(Contents::MARKED | Contents::UNSAFE)) {
                return Err(key.mismatch("a number or a string of Python's own type"));
            }
            if search.context.dialect().lazy_variables() && !keyed.is_empty() && !search.context.input_is_parsed_json()
            {
                return Err(Fault::unsupported(format!("whether {name} accepts its keys, by where they come from")));
            }
            by_order(name, keyed)
        }
        _ => {
            let values =
                arguments.iter().map(|argument| search.eval(argument, current)).collect::<Outcome<Vec<_>>>()?;
            if search.context.dialect().json_query_refuses_marked_text() {
                refuse_marked_text(name, &values)?;
            }
            on_values(name, &values)
        }
    }
}

/// jmespath checks an argument by the name of its type.
fn refuse_marked_text(name: &str, arguments: &[Value]) -> Outcome<()> {
    let checked = match (name, arguments) {
        ("length" | "reverse" | "contains", [subject, ..]) => vec![subject],
        ("starts_with" | "ends_with", _) => arguments.iter().collect(),
        ("max" | "min" | "sort" | "join", [rest @ .., array]) => rest.iter().chain(items(array)?).collect(),
        _ => Vec::new(),
    };
    let marked = checked
        .into_iter()
        .find(|value| matches!(value, Value::Str(text) if !matches!(text.mark(), Mark::Plain | Mark::Trusted)));
    marked.map_or(Ok(()), |text| {
        Err(Fault::type_error(format!("{name} takes only plain text; add `| to_json | from_json` before")).about(text))
    })
}

fn on_values(name: &str, arguments: &[Value]) -> Outcome {
    let number = |value| typed(value, &["number"]);
    let sum = |array| items(array)?.iter().try_fold(Value::Int(0), |sum, item| ops::add(&sum, number(item)?));
    Ok(match (name, arguments) {
        ("abs", [value]) if number(value)?.expect_float()? < 0.0 => ops::neg(value)?,
        ("abs", [value]) => value.clone(),
        ("ceil", [value]) => python::float_to_int(number(value)?.expect_float()?.ceil())?,
        ("floor", [value]) => python::float_to_int(number(value)?.expect_float()?.floor())?,
        ("sum", [array]) => sum(array)?,
        ("avg", [array]) if items(array)?.is_empty() => Value::None,
        ("avg", [array]) => ops::div(&sum(array)?, &array.length()?.into())?,
        ("sort" | "min" | "max", [array]) => by_order(
            name,
            typed(array, &["array"])?.members()?.iter().map(|item| (item.clone(), item.clone())).collect(),
        )?,
        ("contains", [subject, wanted]) => ops::contains(typed(subject, &["array", "string"])?, wanted)?.into(),
        ("starts_with", [subject, start]) => subject.expect_str()?.starts_with(start.expect_str()?).into(),
        ("ends_with", [subject, end]) => subject.expect_str()?.ends_with(end.expect_str()?).into(),
        ("join", [separator, array]) => {
            text::join(separator.expect_str()?, items(array)?.iter().map(Value::expect_str))?.into()
        }
        ("length", [value]) => typed(value, &["string", "array", "object"])?.length()?.into(),
        ("reverse", [value]) => {
            ops::slice(typed(value, &["array", "string"])?, &Value::None, &Value::None, &Value::Int(-1))?
        }
        ("keys", [object]) => typed(object, &["object"])?.iterate()?.into_owned().into(),
        ("values", [object]) => typed(object, &["object"])?.expect_dict()?.entries()?.values().cloned().collect(),
        ("merge", [first, rest @ ..]) => {
            let mut merged = first.expect_dict()?.clone();
            rest.iter().try_for_each(|object| python::update(&mut merged, typed(object, &["object"])?))?;
            merged.into()
        }
        ("not_null", [_, ..]) => {
            arguments.iter().find(|value| !value.is_none()).map_or(Ok(&Value::None), Value::known)?.clone()
        }
        ("to_array", [value]) => {
            if type_of(value)? == "array" {
                value.clone()
            } else {
                vec![value.clone()].into()
            }
        }
        ("to_string", [value @ Value::Str(_)]) => value.clone(),
        ("to_string", [value]) => caught(Json::compact().dump(value))?
            .ok_or_else(|| Fault::unsupported("to_string of what JSON cannot hold"))?
            .into(),
        ("to_number", [Value::Str(text)]) => {
            python::parse_int(text, 10).or_else(|| python::parse_float(text).map(Value::Float)).unwrap_or_default()
        }
        ("to_number", [value]) => {
            if type_of(value)? == "number" {
                value.clone()
            } else {
                Value::None
            }
        }
        ("type", [value]) => type_of(value)?.into(),
        _ => bail!("JMESPath has no function {name} for these {} arguments", arguments.len()),
    })
}
