//! Filters that build, merge and read dicts.

use super::lists::Flattening;
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("combine", combine, "Dicts merged, with later ones winning.").accepting(LOOSE),
    entry("dict2items", dict2items, "A dict as a list of `key` and `value` dicts.").accepting(LOOSE),
    entry("items2dict", items2dict, "A list of `key` and `value` dicts as one dict.").accepting(Accepts::PARTIAL),
    jinja("items", items, "A dict's pairs, or none if it is undefined.").accepting(LOOSE).accepting(Accepts::UNDEFINED),
    entry("extract", extract, "What a container holds under the value, and under further keys.")
        .accepting(LOOSE)
        .accepting(Accepts::VIEW),
    entry("rekey_on_member", rekey_on_member, "Dicts in a dict, each under one of its own values.")
        .accepting(Accepts::PARTIAL),
];

/// How two dicts are merged where both have a key.
#[derive(Clone, Copy)]
pub struct Merging<'a> {
    recursive: bool,
    lists: &'a str,
}

impl<'a> Merging<'a> {
    pub fn new(recursive: Option<&Value>, list_merge: Option<&'a Value>) -> Outcome<Self> {
        Ok(Self {
            recursive: recursive.flag_or(false)?,
            lists: list_merge.map(Value::known).transpose()?.map_or("replace", |way| way.as_str().unwrap_or("")),
        })
    }

    pub fn merge(self, base: &Value, over: &Value) -> Outcome {
        if !["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"].contains(&self.lists) {
            bail!("list_merge is one of replace, keep, append, prepend, append_rp and prepend_rp");
        }
        let (low, high) = (base.expect_dict()?, over.expect_dict()?);
        let is_empty = |dict: &Dict| dict.known().is_empty() && dict.more().is_none();
        // Comparing the two renders the values of both.
        if !is_empty(low) && (base.holds(Contents::UNDEFINED) || over.holds(Contents::UNDEFINED)) {
            let values = low.known().values().chain(high.known().values());
            values.filter(|value| value.is_undefined()).try_for_each(|value| value.known().map(drop))?;
        }
        // Equal dicts are not merged, so their lists are not doubled.
        let doubles_lists = matches!(self.lists, "append" | "prepend");
        if is_empty(low) || base.equals(over).or_else(|fault| if doubles_lists { Err(fault) } else { Ok(false) })? {
            return Ok(over.clone());
        }
        let mut merged = low.clone();
        python::update(&mut merged, over)?;
        if self.recursive || self.lists != "replace" {
            for (key, new) in high.known() {
                if let Some(old) = low.lookup(key) {
                    let is_optional =
                        |value: &Value| value.as_unknown().is_some_and(|unknown| unknown.may_be_undefined);
                    let value = match local(self.merge_values(&old, new))? {
                        Value::Unknown(unknown) if is_optional(&old) && is_optional(new) => {
                            Value::Unknown(unknown.or_undefined())
                        }
                        value => value,
                    };
                    merged.insert(key.clone(), value);
                }
            }
        }
        Ok(merged.into())
    }

    fn merge_values(self, old: &Value, new: &Value) -> Outcome {
        let may_merge = |value: &Value| match value {
            Value::Dict(_) => self.recursive,
            Value::Unknown(_) => true,
            _ => as_plain_list(value).is_some() && self.lists != "replace",
        };
        if new.as_unknown().is_some() || (may_merge(new) && old.as_unknown().is_some()) {
            new.known()?;
            old.known()?;
        }
        if old.as_dict().and(new.as_dict()).is_some() && self.recursive {
            return self.merge(old, new);
        }
        let Some((earlier, later)) = as_plain_list(old).zip(as_plain_list(new)) else { return Ok(new.clone()) };
        let mut kept = Vec::new();
        for item in earlier.members() {
            if !self.lists.ends_with("_rp") || !later.contains(item)? {
                kept.push(item.clone());
            }
        }
        let kept = earlier.with_items(kept).into();
        match self.lists {
            "keep" => Ok(kept),
            "append" | "append_rp" => ops::add(&kept, new),
            "prepend" | "prepend_rp" => ops::add(new, &kept),
            _ => Ok(new.clone()),
        }
    }
}

/// A member of a list that is a view, such as a host's variables, as the dict that it stands for.
pub fn opened(context: &mut dyn Context, value: &Value) -> Outcome {
    if matches!(value, Value::View(_)) {
        context.call_filter("combine", value, Args::default())
    } else {
        Ok(value.clone())
    }
}

fn combine(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [recursive, list_merge] = Args { positional: &[], named: args.named }.bind(["recursive", "list_merge"])?;
    if recursive.is_some_and(Value::is_undefined) {
        return Err(Fault::unsupported("combine with an undefined option, which only a shared key would meet"));
    }
    let merging = Merging::new(recursive, list_merge)?;
    let terms: Vec<_> = std::iter::once(value).chain(args.positional).cloned().collect();
    if context.dialect().builtins_see_undefined() {
        terms.iter().try_for_each(|term| term.refuse(Contents::UNDEFINED).map(drop))?;
    }
    if !context.dialect().combine_takes_list_merge() {
        absent_if(true, &[list_merge])?;
        return combine_nested(&terms, merging);
    }
    let mut flat = Flattening { skips_nulls: true, stops_at_null: false, items: Vec::new(), ordered: true };
    flat.add(&terms, 1.0)?;
    if !flat.ordered {
        list_of(ListKind::List, flat.items.clone(), false).iterate()?;
    }
    // Flattening compares each dict with null, which renders its values.
    for dictionary in flat.items.iter().filter(|item| item.as_dict().is_some()) {
        walk_values(context, dictionary)?;
    }
    let Some(last) = flat.items.pop() else { return Ok(Map::default().into()) };
    let last = opened(context, &last)?;
    flat.items.iter().rev().try_fold(last, |over, base| merging.merge(&opened(context, base)?, &over))
}

/// Before 2.10: lists at any depth, from left to right, and no nulls.
fn combine_nested(terms: &[Value], merging: Merging) -> Outcome {
    if terms.is_empty() && merging.recursive {
        bail!("there is nothing to combine");
    }
    terms.iter().try_fold(Map::default().into(), |base, term| {
        let term =
            as_plain_list(term).map_or_else(|| Ok(term.clone()), |inner| combine_nested(inner.items()?, merging))?;
        if merging.recursive {
            return merging.merge(&base, &term);
        }
        let mut merged = base.expect_dict()?.clone();
        term.expect_dict().and_then(|_| python::update(&mut merged, &term))?;
        Ok(merged.into())
    })
}

fn field_names(args: Args) -> Outcome<[Value; 2]> {
    let [key, value] = args.bind(["key_name", "value_name"])?;
    Ok([key.cloned().unwrap_or_else(|| "key".into()), value.cloned().unwrap_or_else(|| "value".into())])
}

pub fn dict2items(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [key_name, value_name] = field_names(args)?;
    let item = |(key, item): (&Value, &Value)| {
        Ok(Value::dict([(key_name.hashable()?.clone(), key.clone()), (value_name.hashable()?.clone(), item.clone())]))
    };
    walk_values(context, value)?.entries()?.iter().map(item).collect()
}

fn items2dict(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [key_name, value_name] = field_names(args)?;
    let items = as_sequence(value).ok_or_else(|| value.mismatch("a list"))?.items()?;
    let entries = items.iter().map(|item| Ok((index(item, &key_name)?.hashable()?.clone(), index(item, &value_name)?)));
    Ok(entries.collect::<Outcome<Map>>()?.into())
}

fn items(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    if unless_intercepted(context, value)?.is_undefined() {
        return Ok(Vec::new().into());
    }
    Ok(walk_values(context, value)?
        .entries()?
        .iter()
        .map(|(key, item)| Value::tuple(vec![key.clone(), item.clone()]))
        .collect())
}

fn extract(context: &mut dyn Context, key: &Value, args: Args) -> Outcome {
    let [container, more] = args.bind(["container", "morekeys"])?;
    let container = container.required("container")?;
    let more = more
        .given()
        .map_or(Ok(&[][..]), |more| as_plain_list(more).map_or(Ok(std::slice::from_ref(more)), List::items))?;
    if !context.dialect().extract_needs_its_key() {
        let first = context.item(container, key)?;
        return more.iter().try_fold(first, |found, key| context.item(&found, key));
    }
    let mut found = if matches!(container, Value::View(_) | Value::Undefined(_)) {
        context.item(container, key)?
    } else {
        index(container, key)?
    };
    for key in more {
        found = match &found {
            Value::View(_) | Value::Unknown(_) | Value::Undefined(_) => context.item(&found, key)?,
            Value::Dict(dict) => match dict.lookup(key.hashable()?) {
                Some(inner) => inner,
                None => return Ok(context.blank()),
            },
            _ => index(&found, key)?,
        };
    }
    Ok(found)
}

fn rekey_on_member(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [member, duplicates] = args.bind(["key", "duplicates"])?;
    let member = member.required("key")?;
    let overwrites = match duplicates.str_or("error")? {
        "error" => false,
        "overwrite" => true,
        other => bail!("duplicates is error or overwrite, and not '{other}'"),
    };
    let items = match value {
        Value::Dict(dict) => dict.entries()?.values().cloned().collect(),
        _ => value.expect_list()?.items()?.to_vec(),
    };
    let mut rekeyed = Map::default();
    for item in items {
        let item = opened(context, &item)?;
        let key = item.expect_dict().and_then(|_| index(&item, member))?;
        if rekeyed.insert(key.hashable()?.clone(), item).is_some() && !overwrites {
            return Err(Fault::error("two items have the same key").about(&key));
        }
    }
    Ok(rekeyed.into())
}
