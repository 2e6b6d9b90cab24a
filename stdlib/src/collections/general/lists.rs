//! Filters that merge and sort lists.

use indexmap::IndexSet;

use super::{is_sequence, sequence};
use crate::filters::dictionaries::Merging;
use crate::predicates::versions::loose_parts;
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("accumulate", accumulate, "The running sums of the items."),
    entry("lists_mergeby", lists_mergeby, "Lists of dicts, merged where they agree in one key."),
    entry(
        "lists_union",
        |_, value, args| fold(value, args, |left, right| left | right),
        "The items of any of the lists, in order.",
    ),
    entry(
        "lists_intersect",
        |_, value, args| fold(value, args, |left, right| left & right),
        "The items of all of the lists, in order.",
    ),
    entry(
        "lists_difference",
        |_, value, args| fold(value, args, |left, right| left - right),
        "The items that the other lists lack, in order.",
    ),
    entry(
        "lists_symmetric_difference",
        |_, value, args| fold(value, args, |left, right| left ^ right),
        "The items of an odd number of the lists, in order.",
    ),
    entry("version_sort", version_sort, "Versions in order.").accepting(Accepts::UNORDERED),
];

fn accumulate(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let mut sums: Vec<Value> = Vec::new();
    for item in sequence(value)?.iter() {
        sums.push(sums.last().map_or_else(|| Ok(item.clone()), |sum| ops::add(sum, item))?);
    }
    Ok(generated(context, sums, true))
}

/// The lists among terms that are lists or lists of lists, without empty terms.
fn spread_lists<'a>(terms: impl Iterator<Item = &'a Value>, is_list: fn(&Value) -> bool) -> Outcome<Vec<Value>> {
    let mut lists = Vec::new();
    for term in terms {
        let items = sequence(term)?;
        lists.extend_from_slice(if items.iter().all(is_list) { &items } else { std::slice::from_ref(term) });
    }
    Ok(lists)
}

type Set = IndexSet<Value, rustc_hash::FxBuildHasher>;

fn fold(value: &Value, args: Args, combine: fn(&Set, &Set) -> Set) -> Outcome {
    let [flatten] = Args { positional: &[], named: args.named }.bind(["flatten"])?;
    let terms = std::iter::once(value).chain(args.positional);
    let lists = if flatten.flag_or(false)? {
        spread_lists(terms, |item| as_sequence(item).is_some())?
    } else {
        terms.cloned().collect()
    };
    if let [only] = &lists[..] {
        return Ok(only.clone());
    }
    if lists.iter().any(|list| as_plain_list(list).is_none()) {
        return Err(Fault::unsupported("a list operation on something other than lists"));
    }
    let sets = lists.iter().map(|list| Ok(list.iterate()?.iter().cloned().collect())).collect::<Outcome<Vec<Set>>>()?;
    Ok(sets.into_iter().reduce(|left, right| combine(&left, &right)).unwrap_or_default().into_iter().collect())
}

fn lists_mergeby(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [recursive, list_merge] = Args { positional: &[], named: args.named }.bind(["recursive", "list_merge"])?;
    let merging = Merging::new(recursive, list_merge)?;
    let Some((key, others)) = args.positional.split_last() else { bail!("the key to merge by is missing") };
    let mut lists = spread_lists(std::iter::once(value).chain(others), is_sequence)?;
    let last = lists.pop().unwrap_or_else(|| Vec::new().into());
    lists.iter().rev().try_fold(last, |later, earlier| {
        let mut merged = Map::default();
        for item in earlier.iterate()?.iter().chain(later.iterate()?.iter()) {
            if let Some(identity) = item.expect_dict()?.get(key.expect_str()?) {
                let entry = merged.entry(identity.hashable()?.clone()).or_insert_with(|| Map::default().into());
                *entry = merging.merge(entry, item)?;
            }
        }
        Ok(python::sort_by_keys(merged.into_iter().collect(), false)?.into_iter().map(|(_, item)| item).collect())
    })
}

fn version_sort(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (reverse, versions) = (args.bind(["reverse"])?[0].flag_or(false)?, value.members()?);
    let keyed = versions.iter().map(|version| match version.truthy()? {
        true => Ok((loose_parts(version.expect_str()?).collect(), version.clone())),
        false => Ok((Value::None, version.clone())),
    });
    let sorted = python::sort_by_keys(keyed.collect::<Outcome<_>>()?, reverse)?;
    let ordered = is_ordered(value) || sorted.windows(2).all(|pair| pair[0].0 != pair[1].0);
    Ok(list_of(ListKind::List, sorted.into_iter().map(|(_, version)| version).collect(), ordered))
}
