//! Lookups that rearrange their terms.

use super::{Lookups, switch};
use crate::filters::combinatorics::cartesian;
use crate::filters::dictionaries::{dict2items, opened};
use crate::prelude::*;

pub const LOOKUPS: Lookups = &[
    lookup("list", |_, args| Ok(args.positional.to_vec().into()), "The terms as they are.")
        .accepting(LOOSE)
        .accepting(Accepts::UNKNOWN),
    lookup("items", items, "The terms, with one level of lists flattened.").accepting(LOOSE),
    lookup("indexed_items", indexed_items, "The items, each after its position.").accepting(Accepts::PARTIAL),
    lookup("dict", dict, "The `key` and `value` of each entry of dicts.").accepting(LOOSE),
    lookup("nested", nested, "Every way to take one item of each list.").accepting(LOOSE),
    lookup("together", together, "The lists side by side, filled up with nulls.").accepting(Accepts::PARTIAL),
    lookup("subelements", subelements, "Each item paired with each member of a list inside it.")
        .accepting(Accepts::PARTIAL),
];

fn as_nested(term: &Value) -> Option<&List> {
    term.as_list().filter(|list| matches!(list.kind(), ListKind::List | ListKind::Tuple))
}

fn spread(terms: &[Value]) -> impl Iterator<Item = &Value> {
    terms.iter().flat_map(|term| as_nested(term).map_or(std::slice::from_ref(term), List::members))
}

pub fn flattened_once(terms: &[Value]) -> Outcome<Vec<Value>> {
    terms.iter().filter_map(as_nested).try_for_each(|list| list.items().map(drop))?;
    Ok(spread(terms).cloned().collect())
}

/// A row of a loop. An unknown item may be a list, which would change the places of the others.
pub fn row(items: &[Value]) -> Outcome {
    local(
        items
            .iter()
            .filter(|item| item.as_unknown().is_some())
            .try_for_each(|item| item.known().map(drop))
            .and_then(|()| Ok(flattened_once(items)?.into())),
    )
}

fn items(_: &mut dyn Context, args: Args) -> Outcome {
    Ok(list_of(ListKind::List, spread(args.positional).cloned().collect(), args.positional.iter().all(is_ordered)))
}

fn indexed_items(context: &mut dyn Context, args: Args) -> Outcome {
    Ok(walk(context, &flattened_once(args.positional)?.into())?
        .iter()
        .cloned()
        .enumerate()
        .map(|(at, item)| Value::tuple(vec![at.into(), item]))
        .collect())
}

fn dict(context: &mut dyn Context, args: Args) -> Outcome {
    let mut entries = Vec::new();
    for term in args.positional {
        entries.extend_from_slice(&dict2items(context, term, Args::default())?.members()?);
    }
    Ok(entries.into())
}

/// A term as the list that it stands for.
pub fn listified(term: &Value) -> Value {
    match term {
        Value::List(_) | Value::Dict(_) | Value::Undefined(_) => term.clone(),
        Value::Str(text) => vec![text::like(text, text.trim_matches(python::is_space))].into(),
        _ => vec![term.clone()].into(),
    }
}

fn lists(context: &dyn Context, args: Args) -> Outcome<Vec<Value>> {
    if args.positional.is_empty() {
        bail!("at least one list is needed");
    }
    Ok(args
        .positional
        .iter()
        .map(if context.dialect().lookups_listify_terms() { listified } else { Value::clone })
        .collect())
}

fn nested(context: &mut dyn Context, args: Args) -> Outcome {
    let lists = lists(context, args)?;
    if context.dialect().lookups_listify_terms() && context.dialect().nested_undefined_fails() {
        lists.iter().try_for_each(|list| list.refuse(Contents::UNDEFINED).map(drop))?;
    }
    let mut members = Vec::new();
    for list in &lists {
        members.push(list.members()?);
        // The lists after an empty one are never looked at.
        if members.last().is_some_and(|last| last.is_empty()) {
            return Ok(Vec::new().into());
        }
    }
    // Ansible flattens the row so far each time that it adds an item, and once more at the end.
    let combined = |items: Vec<Value>| match &items[..] {
        [only] => row(&only.iterate()?),
        _ => local(
            items[1..]
                .iter()
                .try_fold(items[0].clone(), |start, item| row(&[start, item.clone()]))
                .and_then(|all| row(&all.iterate()?)),
        ),
    };
    let rows = cartesian(&members.iter().map(|list| &**list).collect::<Vec<_>>())?.into_iter().map(combined);
    Ok(list_of(ListKind::List, rows.collect::<Outcome<_>>()?, lists.iter().all(is_ordered)))
}

fn together(context: &mut dyn Context, args: Args) -> Outcome {
    let lists = lists(context, args)?;
    let lists = lists.iter().map(Value::iterate).collect::<Outcome<Vec<_>>>()?;
    let across = |at| row(&lists.iter().map(|list| list.get(at).cloned().unwrap_or_default()).collect::<Vec<_>>());
    (0..lists.iter().map(|list| list.len()).max().unwrap_or(0)).map(across).collect()
}

fn was_skipped(result: &Value) -> Outcome<bool> {
    let skipped = python::methods::call(result, "get", Args::of(&["skipped".into(), false.into()]))?;
    Ok(!matches!(skipped.known()?, Value::Bool(false)))
}

fn subelements(context: &mut dyn Context, args: Args) -> Outcome {
    let ([elements, path] | [elements, path, _]) = args.positional else {
        bail!("the terms are a list, a key and perhaps options")
    };
    let path: Vec<Value> = path.expect_str()?.split('.').map(Value::from).collect();
    let elements = match elements {
        Value::Dict(_) if was_skipped(elements)? => Vec::new(),
        Value::Dict(dict) => dict.entries()?.values().cloned().collect(),
        _ => elements.expect_list()?.items()?.to_vec(),
    };
    let mut pairs = Vec::new();
    for element in elements {
        let element = opened(context, &element)?;
        if element.expect_dict().and_then(|_| was_skipped(&element))? {
            continue;
        }
        let options = args.positional.get(2).map(Value::expect_dict).transpose()?;
        let (rest, members) =
            take_list(&element, &path, switch(options.and_then(|options| options.get("skip_missing")), false))?;
        limits::LIST_ITEMS.check(pairs.len() + members.len())?;
        pairs.extend(members.into_iter().map(|member| Value::tuple(vec![rest.clone(), member])));
    }
    Ok(pairs.into())
}

/// The dictionary without the list at `path`, and that list's items. A key that is skipped leaves the search where it is.
fn take_list(holder: &Value, path: &[Value], skips_missing: bool) -> Outcome<(Value, Vec<Value>)> {
    let Some((key, deeper)) = path.split_first() else { return Ok((holder.clone(), Vec::new())) };
    let mut rest = holder.expect_dict()?.clone();
    let found = if ops::contains(holder, key)? { Some(index(holder, key)?.known()?.clone()) } else { None };
    let members = match found {
        Some(list) if Some(key) == path.last() => {
            rest.remove(key);
            as_plain_list(&list).ok_or_else(|| list.mismatch("a list of subelements"))?.items()?.to_vec()
        }
        Some(inner @ Value::Dict(_)) => {
            let (inner, members) = take_list(&inner, deeper, skips_missing)?;
            rest.insert(key.clone(), inner);
            members
        }
        _ if skips_missing => return take_list(holder, deeper, skips_missing),
        _ => return Err(Fault::error(format!("an item has no list or dictionary under {key}")).about(holder)),
    };
    Ok((rest.into(), members))
}
