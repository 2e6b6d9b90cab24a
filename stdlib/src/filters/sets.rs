//! Filters that treat lists as sets.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::ordering::folded;
use super::selection::Path;
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("unique", unique, "The items without repeats, ignoring case.").accepting(LOOSE),
    entry(
        "union",
        |context, value, args| operate(context, value, args, Operation::Union),
        "The items of either list, in no fixed order.",
    )
    .accepting(Accepts::UNORDERED),
    entry(
        "intersect",
        |context, value, args| operate(context, value, args, Operation::Intersection),
        "The items of both lists, in no fixed order.",
    )
    .accepting(Accepts::UNORDERED),
    entry(
        "difference",
        |context, value, args| operate(context, value, args, Operation::Difference),
        "The items that another list lacks, in no fixed order.",
    )
    .accepting(Accepts::UNORDERED),
    entry(
        "symmetric_difference",
        |context, value, args| operate(context, value, args, Operation::Symmetric),
        "The items of only one of two lists, in no fixed order.",
    )
    .accepting(Accepts::UNORDERED),
];

type Set = IndexSet<Value, FxBuildHasher>;

fn are_hashable(items: &[Value]) -> Outcome<bool> {
    Ok(caught(items.iter().try_for_each(|item| item.hashable().map(drop)))?.is_some())
}

/// The first item for each key. Which one that is depends on the order only if they differ.
fn first_of_each(items: &[Value], keys: Vec<Value>, source: &Value) -> Outcome<Vec<Value>> {
    let mut kept = Map::default();
    for (key, item) in keys.into_iter().zip(items) {
        if items.len() > 1 {
            key.wholly_known()?;
        }
        if !kept.entry(key).or_insert_with(|| item.clone()).identical(item) {
            source.iterate()?;
        }
    }
    Ok(kept.into_values().collect())
}

/// Without repeats. Items that cannot be hashed are compared whole, and then case always counts.
fn distinct(items: &[Value], case_sensitive: bool, source: &Value) -> Outcome<Vec<Value>> {
    let case_sensitive = case_sensitive || !are_hashable(items)?;
    first_of_each(items, items.iter().map(|item| folded(item.clone(), case_sensitive)).collect(), source)
}

/// Before 2.10, a string, a tuple or a generator gives a set.
fn is_hashable_type(value: &Value) -> bool {
    value.as_dict().is_none()
        && value.as_list().is_none_or(|list| {
            matches!(list.kind(), ListKind::Tuple | ListKind::Range { .. } | ListKind::Generator | ListKind::DictValues)
        })
}

fn unique(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [case_sensitive, attribute] = args.bind(["case_sensitive", "attribute"])?;
    let (old, sensitive) = (context.dialect().set_filters_ignore_case(), case_sensitive.flag_or(false)?);
    // With these options Ansible has no second try, and reports any failure of the first as its own.
    let needs_hashing =
        attribute.flag_or(false)? || if old { sensitive } else { matches!(case_sensitive, Some(Value::Bool(false))) };
    let own = |fault| if needs_hashing { as_own_error(fault) } else { fault };
    let (items, path) = (walk(context, value).map_err(own)?, Path::new(attribute));
    let keys = items.iter().map(|item| Ok(folded(path.get(context, item)?, sensitive)));
    let keys = keys.collect::<Outcome<Vec<_>>>().map_err(own)?;
    // The second try compares the items, and one alone is compared with nothing.
    let is_alone = !needs_hashing && !old && items.len() == 1;
    if is_alone && items[0].is_undefined() {
        return Ok(items.into_owned().into());
    }
    let kept = match are_hashable(&keys).map_err(own)? {
        true => first_of_each(&items, keys, value)?,
        false if needs_hashing => {
            return Err(Fault::type_error("lists and dicts can be made unique only whole").about(value));
        }
        false if old && value.as_list().is_some_and(|list| list.kind() == ListKind::Generator) => {
            return Err(Fault::unsupported("unique of a generator that its first try has partly used up"));
        }
        false => distinct(&items, true, value)?,
    };
    if old && is_hashable_type(value) {
        python::set_of(kept)
    } else {
        Ok(list_of(ListKind::List, kept, is_ordered(value)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Union,
    Intersection,
    Difference,
    Symmetric,
}

fn operate(context: &mut dyn Context, left: &Value, args: Args, operation: Operation) -> Outcome {
    let (right, old) = (one_argument(args, "b")?, context.dialect().set_filters_keep_order());
    let as_sets = match old {
        true => is_hashable_type(left) && is_hashable_type(right),
        false => {
            caught(left.members().and_then(|left| Ok(are_hashable(&left)? && are_hashable(&right.members()?)?)))?
                == Some(true)
        }
    };
    if !as_sets {
        let items = in_order(left, right, operation, !context.dialect().set_filters_ignore_case())?;
        return Ok(list_of(
            ListKind::List,
            items,
            is_ordered(left)
                && (is_ordered(right) || matches!(operation, Operation::Intersection | Operation::Difference)),
        ));
    }
    let set =
        |value: &Value| value.members()?.iter().map(|member| member.hashable().cloned()).collect::<Outcome<Set>>();
    let (left, right) = (set(left)?, set(right)?);
    let members = match operation {
        Operation::Union => &left | &right,
        // Of two equal members, such as 1 and true, Python keeps the one in the smaller set.
        Operation::Intersection if right.len() <= left.len() => &right & &left,
        Operation::Intersection => &left & &right,
        Operation::Difference => &left - &right,
        Operation::Symmetric => &left ^ &right,
    };
    Ok(list_of(if old { ListKind::Set } else { ListKind::List }, members.into_iter().collect(), false))
}

fn in_order(left: &Value, right: &Value, operation: Operation, case_sensitive: bool) -> Outcome<Vec<Value>> {
    if operation == Operation::Symmetric {
        let shared = in_order(left, right, Operation::Intersection, case_sensitive)?;
        let mut all = in_order(left, right, Operation::Union, case_sensitive)?;
        all.retain(|item| !shared.contains(item));
        return Ok(all);
    }
    if operation == Operation::Union {
        let joined = ops::add(left, right)?;
        return distinct(&joined.members()?, case_sensitive, &joined);
    }
    let mut kept = Vec::new();
    for item in left.members()?.iter() {
        if ops::contains(right, item)? == (operation == Operation::Intersection) {
            kept.push(item.clone());
        }
    }
    distinct(&kept, case_sensitive, left)
}
