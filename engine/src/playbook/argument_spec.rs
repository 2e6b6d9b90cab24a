//! Checks arguments against an argument spec.

use std::sync::Arc;

use crate::source::Message;
use crate::value::{Cause, Contents, Dict, Value};

#[derive(Default)]
pub struct Findings {
    null_is_text: bool,
    pub errors: Vec<Message>,
    /// Why there may be more.
    pub doubt: Option<Arc<Cause>>,
}

fn names_in(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    list.and_then(Value::as_list).into_iter().flat_map(|list| list.members())
}

impl Findings {
    /// `options` has to be wholly known.
    pub fn of(options: &Dict, given: &Dict, null_is_text: bool) -> Self {
        let mut findings = Self { null_is_text, ..Self::default() };
        findings.check_options(options, given, "");
        findings
    }

    fn check_options(&mut self, options: &Dict, given: &Dict, prefix: &str) {
        let spellings = |(name, option): (&Value, &Value)| {
            [name.clone()].into_iter().chain(names_in(option.get("aliases")).cloned()).collect::<Vec<_>>()
        };
        let known: Vec<_> = options.known().iter().flat_map(spellings).collect();
        for name in given.known().keys().filter(|name| !known.contains(name)) {
            self.errors.push(format!("{prefix}{} is not an option", name.as_str().unwrap_or("")).into());
        }
        for (name, option) in options.known() {
            let path = format!("{prefix}{}", name.as_str().unwrap_or(""));
            let is_required = option.get("required").and_then(Value::as_ansible_bool) == Some(true);
            let default = option.get("default").filter(|default| !default.is_none());
            match spellings((name, option)).iter().find_map(|name| given.lookup(name)) {
                _ if is_required && default.is_some() => {
                    self.errors.push(format!("{path} is both required and has a default").into())
                }
                None if is_required => self.errors.push(format!("{path} is required").into()),
                Some(Value::None) if !is_required && default.is_none() => {}
                Some(value) => self.check_value(option, &value, &path),
                None => default.into_iter().for_each(|default| self.check_value(option, default, &path)),
            }
        }
    }

    fn check_value(&mut self, option: &Value, shown: &Value, path: &str) {
        let value = shown.revealed();
        let looks_inside =
            value.as_dict().is_some() && option.get("options").is_some() && option.get("choices").is_none();
        if let Err(crate::value::Fault::Unknown(unknown)) = value.refuse(Contents::UNKNOWN)
            && !looks_inside
        {
            self.doubt = Some(unknown.cause.clone());
            return;
        }
        let kind = option.get("type").and_then(Value::as_str).unwrap_or("str");
        let Some(converted) = self.convert(&value, kind) else {
            return self
                .errors
                .push(format!("{path} is of type {}, which cannot be read as {kind}", value.type_name()).into());
        };
        let members = converted
            .as_list()
            .filter(|_| kind == "list")
            .map_or(std::slice::from_ref(&converted), |list| list.members());
        for member in members {
            let kind = option.get("elements").and_then(Value::as_str).filter(|_| kind == "list").unwrap_or("raw");
            let Some(member) = self.convert(member, kind) else {
                return self.errors.push(
                    format!("an item of {path} is of type {}, which cannot be read as {kind}", member.type_name())
                        .into(),
                );
            };
            let is_choice = |choice: &Value| {
                let as_boolean = matches!(member.as_str(), Some("True" | "False"))
                    && choice.as_ansible_bool() == member.as_ansible_bool();
                as_boolean || choice.equals(&member).unwrap_or(false)
            };
            if let Some(choices) =
                option.get("choices").filter(|choices| !choices.is_none() && !names_in(Some(choices)).any(is_choice))
            {
                let word =
                    |disclosure| format!("{path} is {}, which is not one of {choices}", shown.display(disclosure));
                self.errors.push(Message::of(word));
            }
            if let (Some(options), Some(given)) = (option.get("options").and_then(Value::as_dict), member.as_dict()) {
                // Which keys it has decides what is missing, surplus or in conflict.
                if let Err(crate::value::Fault::Unknown(unknown)) = given.entries() {
                    self.doubt = Some(unknown.cause.clone());
                    return;
                }
                self.check_options(options, given, &format!("{path}."));
                self.check_relations(option, given, path);
            }
        }
    }

    fn convert(&self, value: &Value, kind: &str) -> Option<Value> {
        if self.null_is_text && value.is_none() && matches!(kind, "str" | "path") {
            Some("".into())
        } else {
            convert(value, kind)
        }
    }

    /// `mutually_exclusive` and its kin.
    fn check_relations(&mut self, option: &Value, given: &Dict, path: &str) {
        let counts = |relation| {
            let count = |names: &Value| {
                (names_in(Some(names)).filter(|name| given.lookup(name).is_some()).count(), names.length().unwrap_or(0))
            };
            names_in(option.get(relation)).map(count).collect::<Vec<_>>()
        };
        let unmet_if =
            names_in(option.get("required_if")).filter_map(Value::as_list).any(|rule| match rule.members() {
                [key, wanted, names, rest @ ..]
                    if given.lookup(key).is_some_and(|value| value.equals(wanted).unwrap_or(false)) =>
                {
                    let mut present = names_in(Some(names)).map(|name| given.lookup(name).is_some());
                    if rest.first().is_some_and(|any| any.truthy().unwrap_or(false)) {
                        !present.any(|is| is)
                    } else {
                        !present.all(|is| is)
                    }
                }
                _ => false,
            });
        let broken = [
            ("mutually_exclusive", counts("mutually_exclusive").iter().any(|(present, _)| *present > 1)),
            ("required_one_of", counts("required_one_of").iter().any(|(present, _)| *present == 0)),
            (
                "required_together",
                counts("required_together").iter().any(|(present, all)| *present > 0 && present < all),
            ),
            ("required_if", unmet_if),
        ];
        self.errors.extend(
            broken
                .iter()
                .filter(|(_, is_broken)| *is_broken)
                .map(|(relation, _)| format!("{path} breaks {relation}").into()),
        );
    }
}

/// The value as the spec's type, where Ansible can make one of it.
fn convert(value: &Value, kind: &str) -> Option<Value> {
    let number = || value.as_float().or_else(|| value.as_str()?.trim().parse().ok());
    match (kind, value) {
        ("raw", _) | ("list", Value::List(_)) | ("dict", Value::Dict(_)) => Some(value.clone()),
        (_, Value::None) => None,
        ("str" | "path", _) => value.to_text().ok().map(Value::from),
        ("bool", _) => value.as_ansible_bool().map(Value::from),
        ("int", _) => number().filter(|number| number.fract() == 0.0).map(|number| Value::Int(number as i64)),
        ("float", _) => number().map(Value::from),
        ("list", Value::Str(text)) => Some(text.split(',').map(Value::from).collect()),
        ("list", Value::Int(_) | Value::Float(_) | Value::Bool(_)) => Some(vec![value.to_text().ok()?.into()].into()),
        ("dict", Value::Str(text)) if text.starts_with('{') => {
            crate::yaml::from_yaml(text).ok().filter(|value| value.as_dict().is_some())
        }
        ("dict", Value::Str(text)) => {
            let pairs = text.split([',', ' ']).filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('='));
            pairs
                .map(|pair| pair.map(|(key, value)| (key, value.into())))
                .collect::<Option<Dict>>()
                .filter(|_| text.contains('='))
                .map(Value::from)
        }
        ("json" | "jsonarg", Value::Str(_) | Value::List(_) | Value::Dict(_)) => Some(value.clone()),
        ("bytes" | "bits", _) => value.to_text().ok().filter(|text| is_size(text)).map(Value::from),
        _ => None,
    }
}

/// A number, and perhaps a unit.
fn is_size(text: &str) -> bool {
    let unit = text.trim().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    unit.len() < text.trim().len()
        && unit.trim_start().chars().next().is_none_or(|first| "BKMGTPEZY".contains(first.to_ascii_uppercase()))
}
