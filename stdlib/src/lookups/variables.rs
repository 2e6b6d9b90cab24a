//! Lookups of variables, hosts, settings and the environment.

use super::Lookups;
use crate::prelude::*;

pub const LOOKUPS: Lookups = &[
    lookup("vars", vars, "The variables with the given names.").accepting(LOOSE),
    lookup("varnames", varnames, "The names of the variables that match patterns, in no fixed order."),
    lookup("env", env, "Environment variables of this process.").accepting(LOOSE).accepting(Accepts::UNDEFINED),
    lookup("config", config, "Ansible's settings."),
    lookup("inventory_hostnames", inventory_hostnames, "The hosts that match patterns."),
];

fn vars(context: &mut dyn Context, args: Args) -> Outcome {
    let classic = context.dialect().vars_default_covers_values();
    let read = |term: &Value| {
        let name = term.expect_str()?;
        let mut value = match context.variable(name) {
            Err(Fault::Undefined(missing)) if classic => Value::Undefined(missing),
            outcome => outcome?,
        };
        if classic && let Err(Fault::Undefined(missing)) = value.refuse(Contents::UNDEFINED) {
            value = Value::Undefined(missing);
        }
        match (args.get("default").given(), &value) {
            (Some(default), Value::Unknown(_)) => {
                context.call_filter("default", &value, Args::of(std::slice::from_ref(default)))
            }
            (Some(default), Value::Undefined(missing))
                if classic || missing.name.is_none_or(|missing| missing.as_str() == name) =>
            {
                Ok(default.clone())
            }
            (None, Value::Undefined(_)) if classic => value.known().cloned(),
            _ => Ok(value),
        }
    };
    args.positional.iter().map(read).collect()
}

/// The one name that a pattern such as `^name$` can match.
fn only_match(pattern: &str) -> Option<&str> {
    let name = pattern.strip_prefix('^')?.strip_suffix('$')?;
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some(name)
}

fn varnames(context: &mut dyn Context, args: Args) -> Outcome {
    // That needs no list of all names, which is unknown once facts are. Which of Ansible's own are listed varies.
    if let [term] = args.positional
        && let Some(name) = only_match(term.expect_str()?).filter(|name| !name.starts_with("ansible_"))
    {
        return Ok(Value::from_iter(context.has_variable(name)?.then(|| Value::from(name))));
    }
    let (names, mut found, mut ordered) = (context.variable_names()?, Vec::new(), true);
    for term in args.positional {
        let (pattern, before) = (pattern(context, term.expect_str()?, None, None)?, found.len());
        for name in &names {
            found.extend(pattern.is_found_in(name)?.then(|| name.clone().into()));
        }
        ordered &= found.len() - before < 2;
    }
    Ok(list_of(ListKind::List, found, ordered))
}

fn env(context: &mut dyn Context, args: Args) -> Outcome {
    let default =
        args.get("default").filter(|_| context.dialect().env_takes_default()).cloned().unwrap_or_else(|| "".into());
    let read = |term: &Value| {
        let Some(name) = text::words(term.expect_str()?).next() else {
            bail!("the name of an environment variable is empty")
        };
        let value = context.world().env(name).map_or_else(|| default.clone(), Value::from);
        if context.dialect().builtins_see_undefined() { value.known().cloned() } else { Ok(value) }
    };
    args.positional.iter().map(read).collect()
}

fn config(context: &mut dyn Context, args: Args) -> Outcome {
    if ["plugin_type", "plugin_name", "show_origin"].iter().any(|name| args.get(name).flag_or(false).unwrap_or(true)) {
        return Err(Fault::unsupported("a plugin's setting or a setting's origin in the config lookup"));
    }
    let on_missing = args.get("on_missing").str_or("error")?;
    if !matches!(on_missing, "error" | "warn" | "skip") {
        bail!("on_missing is error, warn or skip, and not '{on_missing}'");
    }
    let read = |term: &Value| match context.setting(term.expect_str()?) {
        None if on_missing == "error" => bail!("Ansible has no setting {term}"),
        found => Ok(found),
    };
    args.positional.iter().filter_map(|term| read(term).transpose()).collect()
}

fn inventory_hostnames(context: &mut dyn Context, args: Args) -> Outcome {
    let patterns = super::lists::flattened_once(args.positional)?;
    let joined = text::join(",", patterns.iter().map(Value::to_text))?;
    if !context.dialect().inventory_hostnames_takes_patterns() && joined.contains(['*', '?', '[', '~']) {
        return Err(Fault::unsupported("a wildcard in the inventory_hostnames lookup of 2.9"));
    }
    Ok(caught(context.hosts_matching(&joined))?.unwrap_or_default().into_iter().map(Value::from).collect())
}
