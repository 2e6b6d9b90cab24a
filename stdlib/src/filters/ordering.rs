//! Filters that sort, group or find the least and greatest.

use std::cmp::Ordering;

use python::sort_by_keys;

use super::selection::Path;
use crate::prelude::*;
use crate::random::Random;

pub const FILTERS: Table = &[
    jinja("sort", sort, "The items in order, ignoring case.").accepting(LOOSE),
    jinja("dictsort", dictsort, "A dict's pairs in the order of their keys or values.").accepting(LOOSE),
    jinja("groupby", groupby, "Pairs of an attribute's value and the items that have it.").accepting(LOOSE),
    jinja("min", |context, value, args| extreme(context, value, args, Ordering::Less), "The least item.")
        .accepting(LOOSE),
    jinja("max", |context, value, args| extreme(context, value, args, Ordering::Greater), "The greatest item.")
        .accepting(LOOSE),
    jinja("reverse", reverse, "The items, or the characters of a string, backwards.").accepting(LOOSE),
    entry("shuffle", shuffle, "The items in a random order, which is unknown without a seed.")
        .accepting(LOOSE)
        .accepting(Accepts::UNDEFINED),
];

/// A key as Jinja2 compares it.
pub fn folded(key: Value, case_sensitive: bool) -> Value {
    match key.as_str() {
        Some(text) if !case_sensitive && text.bytes().any(|byte| !byte.is_ascii() || byte.is_ascii_uppercase()) => {
            text.to_lowercase().into()
        }
        _ => key,
    }
}

/// Sorting settles the order of a set, apart from different items with equal keys.
fn is_settled(source: &Value, sorted: &[(Value, Value)]) -> bool {
    is_ordered(source) || sorted.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1.identical(&pair[1].1))
}

fn sort(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [reverse, case_sensitive, attribute] = args.bind(["reverse", "case_sensitive", "attribute"])?;
    let case_sensitive = case_sensitive.flag_or(false)?;
    let paths: Vec<_> = match attribute.and_then(Value::as_str) {
        Some(several) => several.split(',').map(|one| Path::new(Some(&one.into()))).collect(),
        None => vec![Path::new(attribute)],
    };
    let mut keyed = Vec::new();
    for item in walk(context, value)?.iter() {
        let mut keys = paths.iter().map(|path| Outcome::Ok(folded(path.get(context, item)?, case_sensitive)));
        // Jinja2's key is a list, so equal keys of a type with no order, such as nulls, are never asked for one.
        keyed.push((keys.by_ref().collect::<Outcome<Vec<_>>>()?, item.clone()));
    }
    if context.dialect().builtins_trip_on_items() {
        keyed
            .iter()
            .flat_map(|(keys, _)| keys)
            .filter(|key| key.is_undefined())
            .try_for_each(|key| key.known().map(drop))?;
    }
    let plain = keyed.iter().all(|(keys, _)| matches!(keys[..], [Value::Str(_)]));
    let keyed = keyed.into_iter().map(|(mut keys, item)| (if plain { keys.remove(0) } else { keys.into() }, item));
    let sorted = sort_by_keys(keyed.collect(), reverse.flag_or(false)?)?;
    let ordered = is_settled(value, &sorted);
    Ok(list_of(ListKind::List, sorted.into_iter().map(|(_, item)| item).collect(), ordered))
}

fn dictsort(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [case_sensitive, by, reverse] = args.bind(["case_sensitive", "by", "reverse"])?;
    let case_sensitive = case_sensitive.flag_or(false)?;
    let by_key = match by.str_or("key")? {
        "key" => true,
        "value" => false,
        other => bail!("a dict is sorted by key or by value, and not by '{other}'"),
    };
    let keyed = walk_values(context, value)?
        .entries()?
        .iter()
        .map(|pair| (folded(if by_key { pair.0 } else { pair.1 }.clone(), case_sensitive), pair));
    let sorted = sort_by_keys(keyed.collect(), reverse.flag_or(false)?)?;
    Ok(sorted.into_iter().map(|(_, (key, item))| Value::tuple(vec![key.clone(), item.clone()])).collect())
}

fn groupby(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [attribute, default, case_sensitive] = args.bind(["attribute", "default", "case_sensitive"])?;
    let old = context.dialect().has_jinja2_2_filters();
    absent_if(!context.dialect().groupby_takes_options(), &[default, case_sensitive])?;
    let (path, case_sensitive) = (Path::new(Some(attribute.required("attribute")?)), case_sensitive.flag_or(old)?);
    let mut keyed = Vec::new();
    for item in walk(context, value)?.iter() {
        let trips = context.dialect().builtins_trip_on_items();
        let grouper = path.get_or(context, item, default.given().filter(|_| !trips))?;
        if trips && grouper.is_undefined() {
            grouper.known()?;
        }
        keyed.push((folded(grouper.clone(), case_sensitive), (grouper, item.clone())));
    }
    let sorted = sort_by_keys(keyed, false)?;
    let group = |run: &[(Value, (Value, Value))]| {
        let grouper = run[0].1.0.clone();
        if run.iter().any(|(_, (other, _))| !other.identical(&grouper)) {
            value.iterate()?;
        }
        let members =
            list_of(ListKind::List, run.iter().map(|(_, (_, item))| item.clone()).collect(), is_ordered(value));
        Ok(if context.dialect().groups_have_names() {
            List::group(grouper, members).into()
        } else {
            Value::tuple(vec![grouper, members])
        })
    };
    sorted.chunk_by(|a, b| a.0 == b.0).map(group).collect()
}

fn extreme(context: &mut dyn Context, value: &Value, args: Args, wanted: Ordering) -> Outcome {
    let [case_sensitive, attribute] = args.bind(["case_sensitive", "attribute"])?;
    // Ansible had filters of its own by these names, which were Python's functions.
    let pythons = context.dialect().min_and_max_are_pythons();
    absent_if(pythons, &[case_sensitive, attribute])?;
    let (path, case_sensitive, items) = (Path::new(attribute), case_sensitive.flag_or(pythons)?, walk(context, value)?);
    let (mut best, mut tied): (Option<(Value, &Value)>, bool) = (None, false);
    for item in items.iter() {
        let key = folded(path.get(context, item)?, case_sensitive);
        if key.is_undefined() && context.dialect().builtins_trip_on_items() {
            key.known()?;
        }
        match best.as_ref().map_or(Ok(Some(wanted)), |(best, _)| key.compare(best))? {
            Some(Ordering::Equal) => tied |= best.as_ref().is_some_and(|(_, best)| !best.identical(item)),
            order if order == Some(wanted) => (best, tied) = (Some((key, item)), false),
            _ => {}
        }
    }
    if tied {
        value.iterate()?;
    }
    match best {
        Some((_, item)) => Ok(item.clone()),
        None if pythons => bail!("the list is empty"),
        None => Ok(Value::undefined("an empty list has no least or greatest item")),
    }
}

fn reverse(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    if let Value::Str(source) = value {
        return Ok(text::like(source, source.chars().rev().collect::<String>()));
    }
    let items = walk(context, value)?.iter().rev().cloned().collect();
    let reversible = value.as_list().is_none_or(|list| !matches!(list.kind(), ListKind::Generator | ListKind::Set));
    Ok(if reversible {
        generated(context, items, is_ordered(value))
    } else {
        list_of(ListKind::List, items, is_ordered(value))
    })
}

fn shuffle(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let seed = args.bind(["seed"])?[0].if_truthy()?;
    // Ansible hides every error here, and gives back what it has so far.
    if unless_intercepted(context, value)?.is_undefined() {
        return Ok(value.clone());
    }
    let Some(mut items) = caught(walk(context, value))?.map(|items| items.into_owned()) else {
        return Ok(value.clone());
    };
    if let Some(mut random) = caught(Random::new(seed))?.filter(|_| seed.is_some()) {
        for last in (1..items.len()).rev() {
            items.swap(last, random.index(last + 1)?);
        }
    }
    Ok(list_of(ListKind::List, items, seed.is_some() && is_ordered(value)))
}
