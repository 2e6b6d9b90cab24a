//! Filters that build dicts or change their keys.

use super::sequence;
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("dict", dict, "Pairs as a dict.").accepting(Accepts::PARTIAL),
    entry("dict_kv", dict_kv, "A dict of the value under one key.").accepting(LOOSE).accepting(Accepts::UNKNOWN),
    entry("counter", counter, "How often each item occurs."),
    entry("groupby_as_dict", groupby_as_dict, "Dicts in a dict, each under one of its own values."),
    entry(
        "keep_keys",
        |context, value, args| filter_keys(context, value, args, true),
        "Dicts with only the keys that match.",
    ),
    entry(
        "remove_keys",
        |context, value, args| filter_keys(context, value, args, false),
        "Dicts without the keys that match.",
    ),
    entry("replace_keys", replace_keys, "Dicts with the keys that match renamed."),
];

fn dict(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let mut dict = Dict::default();
    python::update(&mut dict, value)?;
    Ok(dict.into())
}

fn dict_kv(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    Ok(Value::dict([(one_argument(args, "key")?.hashable()?.clone(), value.clone())]))
}

fn counter(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let mut counts = Map::default();
    for item in sequence(value)?.iter() {
        let count = counts.entry(item.hashable()?.clone()).or_insert(Value::Int(0));
        *count = ops::add(count, &Value::Int(1))?;
    }
    Ok(counts.into())
}

fn groupby_as_dict(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (attribute, mut grouped) = (one_argument(args, "attribute")?, Map::default());
    for item in sequence(value)?.iter() {
        let key = item.expect_dict().and_then(|_| index(item, attribute))?;
        if grouped.insert(key.hashable()?.clone(), item.clone()).is_some() {
            return Err(Fault::error("two items have the same key").about(&key));
        }
    }
    Ok(grouped.into())
}

/// Gives each key of each dict the name that `rename` finds for it among the targets that it matches.
fn rekey(
    context: &dyn Context,
    value: &Value,
    how: Option<&Value>,
    targets: &[&str],
    rename: impl Fn(&Value, Option<usize>) -> Option<Value>,
) -> Outcome {
    let how = how.str_or("equal")?;
    if targets.is_empty() || !["equal", "starts_with", "ends_with", "regex"].contains(&how) {
        bail!("a target is needed, and matching_parameter is equal, starts_with, ends_with or regex");
    }
    let patterns = targets
        .iter()
        .filter(|_| how == "regex")
        .map(|target| pattern(context, target, None, None))
        .collect::<Outcome<Vec<_>>>()?;
    let matches = |key: &str, at: usize| match how {
        "equal" => Ok(key == targets[at]),
        "starts_with" => Ok(key.starts_with(targets[at])),
        "ends_with" => Ok(key.ends_with(targets[at])),
        _ => patterns[at].matches_start(key),
    };
    let rekeyed = |item: &Value| {
        let mut entries = Map::default();
        for (key, inner) in item.expect_dict()?.entries()? {
            let verdicts = (0..targets.len()).map(|at| matches(key.expect_str()?, at)).collect::<Outcome<Vec<_>>>()?;
            entries.extend(rename(key, verdicts.iter().position(|&matched| matched)).map(|key| (key, inner.clone())));
        }
        Ok(entries.into())
    };
    sequence(value)?.iter().map(rekeyed).collect()
}

fn filter_keys(context: &mut dyn Context, value: &Value, args: Args, keeps: bool) -> Outcome {
    let [target, how] = args.bind(["target", "matching_parameter"])?;
    let targets = match target.if_truthy()?.required("target")? {
        Value::Str(only) => vec![only.as_str()],
        several => several.expect_list()?.items()?.iter().map(Value::expect_str).collect::<Outcome<_>>()?,
    };
    if targets.len() > 1 && how.str_or("")? == "regex" {
        bail!("only one regular expression can be the target");
    }
    rekey(context, value, how, &targets, |key, matched| (matched.is_some() == keeps).then(|| key.clone()))
}

fn replace_keys(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [target, how] = args.bind(["target", "matching_parameter"])?;
    let rules = target.required("target")?.expect_list()?.items()?;
    let column =
        |name| rules.iter().map(|rule| rule.get(name).required(name)?.expect_str()).collect::<Outcome<Vec<_>>>();
    let after = column("after")?;
    rekey(context, value, how, &column("before")?, |key, matched| {
        Some(matched.map_or_else(|| key.clone(), |at| after[at].into()))
    })
}
