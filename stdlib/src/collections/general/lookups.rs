//! The lookups of `community.general`.

use std::path::Path;

use playsim_engine::source::World;

use crate::filters::combinatorics::cartesian;
use crate::lookups::Lookups;
use crate::lookups::impure::assumed;
use crate::lookups::lists::{listified, row};
use crate::paths;
use crate::prelude::*;

pub const LOOKUPS: Lookups = &[
    lookup("flattened", flattened, "The terms, with lists flattened at every depth.").accepting(LOOSE),
    lookup("cartesian", product, "Every way to take one item of each list.").accepting(Accepts::PARTIAL),
    lookup("filetree", filetree, "The files, folders and links below folders, in no fixed order."),
    lookup("merge_variables", merge_variables, "The lists or dicts whose names match a pattern, merged."),
    lookup("dig", |context, args| assumed(context, args, "dig"), "DNS records. Unknown unless assumed."),
    lookup("dnstxt", |context, args| assumed(context, args, "dnstxt"), "DNS TXT records. Unknown unless assumed."),
    lookup(
        "random_string",
        |context, args| assumed(context, args, "random_string"),
        "A random text. Unknown unless assumed.",
    ),
];

fn flattened(context: &mut dyn Context, args: Args) -> Outcome {
    /// Gives whether the order is known. The words `None` and `null` end a list.
    fn add(terms: &[Value], trims: bool, flat: &mut Vec<Value>) -> Outcome<bool> {
        let mut ordered = true;
        for mut term in terms {
            while let Some([only]) = as_plain_list(term).map(List::members) {
                term = only;
            }
            match as_plain_list(term.known()?) {
                Some(list) => ordered &= add(list.members(), trims, flat)? && list.is_ordered(),
                None if matches!(term.as_str(), Some("None" | "null")) => break,
                None if trims && term.as_str().is_some() => flat.extend_from_slice(&listified(term).members()?),
                None => flat.push(term.clone()),
            }
        }
        limits::LIST_ITEMS.check(flat.len()).map(|()| ordered)
    }
    let mut flat = Vec::new();
    let ordered = add(args.positional, context.dialect().lookups_listify_terms(), &mut flat)?;
    Ok(list_of(ListKind::List, flat, ordered))
}

fn product(_: &mut dyn Context, args: Args) -> Outcome {
    if args.positional.is_empty() {
        bail!("at least one list is needed");
    }
    let lists: Vec<_> = args.positional.iter().map(listified).collect();
    let lists = lists.iter().map(Value::iterate).collect::<Outcome<Vec<_>>>()?;
    cartesian(&lists.iter().map(|list| &**list).collect::<Vec<_>>())?.iter().map(|items| row(items)).collect()
}

fn filetree(context: &mut dyn Context, args: Args) -> Outcome {
    let excluded = args
        .get("exclude")
        .if_truthy()?
        .map(|source| pattern(context, source.expect_str()?, None, None))
        .transpose()?;
    let mut found = Map::default();
    for term in args.positional {
        let (folder, name) = paths::split(term.expect_str()?);
        let candidates =
            context.search_path().into_iter().flat_map(|base| [base.join("files").join(folder), base.join(folder)]);
        let (world, candidates) = (context.world(), Vec::from_iter(candidates));
        candidates.iter().try_for_each(|parent| context.unwritten(&parent.join(name), FileRole::Listing))?;
        let Some(parent) = candidates.into_iter().find(|candidate| world.exists(candidate)) else { continue };
        let root = paths::join(&paths::normalize(&parent.to_string_lossy()), name);
        let mut folders = vec![String::new()];
        while let Some(below) = folders.pop() {
            for name in world.list(Path::new(&paths::join(&root, &below))).unwrap_or_default() {
                if excluded.as_ref().map_or(Ok(false), |excluded| excluded.matches_start(&name))? {
                    continue;
                }
                let relative = paths::join(&below, &name);
                let entry = tree_entry(world, &root, &relative);
                folders.extend((entry.get("state") == Some(&"directory".into())).then(|| relative.clone()));
                found.entry(relative.into()).or_insert(entry);
                limits::LIST_ITEMS.check(found.len())?;
            }
        }
    }
    Ok(list_of(ListKind::List, found.into_values().collect(), false))
}

fn tree_entry(world: &dyn World, root: &str, relative: &str) -> Value {
    let unknown =
        Value::unknown(Cause::new(CauseKind::Controller, "a file's owner or times on the machine that runs Ansible"));
    let whole = paths::join(root, relative);
    let (path, status) = (Path::new(&whole), world.status(Path::new(&whole)));
    let of_status = |read: fn(&playsim_engine::source::Status) -> Value| status.as_ref().map_or(unknown.clone(), read);
    let (state, source) = match () {
        _ if world.is_symlink(path) => (
            "link",
            Some(of_status(|status| status.link_target.as_deref().and_then(Path::to_str).unwrap_or("").into())),
        ),
        _ if world.is_dir(path) => ("directory", None),
        _ => ("file", Some(whole.as_str().into())),
    };
    let mut entry = Dict::from_iter(
        [("root", root.into()), ("path", relative.into()), ("state", state.into())]
            .into_iter()
            .chain(source.map(|source| ("src", source))),
    );
    entry.insert("uid", of_status(|status| Value::Int(status.uid.into())));
    entry.insert("gid", of_status(|status| Value::Int(status.gid.into())));
    ["owner", "group"].into_iter().for_each(|name| entry.insert(name, unknown.clone()));
    entry.insert("mode", of_status(|status| format!("0{:03o}", status.mode).into()));
    entry.insert("size", of_status(|status| (status.size as usize).into()));
    ["mtime", "ctime"].into_iter().for_each(|name| entry.insert(name, unknown.clone()));
    entry.into()
}

fn merge_variables(context: &mut dyn Context, args: Args) -> Outcome {
    let options = Args { positional: &[], named: args.named }.bind(["pattern_type", "initial_value", "override"]);
    let [how, initial, overriding] =
        options.map_err(|_| Fault::unsupported("merge_variables with groups or other strategies"))?;
    let mut names = context.variable_names()?;
    names.sort();
    let merge_matching = |term: &Value| {
        let (term, mut merged) = (term.expect_str()?, initial.given().cloned());
        for name in &names {
            let matches = match how.str_or("regex")? {
                "prefix" => name.starts_with(term),
                "suffix" => name.ends_with(term),
                "regex" => pattern(context, term, None, None)?.is_found_in(name)?,
                other => bail!("pattern_type is prefix, suffix or regex, and not '{other}'"),
            };
            if !matches {
                continue;
            }
            let value = context.variable(name)?.wholly_known()?.clone();
            if !matches!(value.type_name(), "list" | "dict")
                || merged.as_ref().is_some_and(|merged| merged.type_name() != value.type_name())
            {
                bail!("the variables to merge have to be all lists or all dicts, and '{name}' is not");
            }
            merged = Some(merged.map_or(Ok(value.clone()), |merged| {
                merge_deeply(&merged, &value, overriding.str_or("error")? == "error")
            })?);
        }
        Ok(merged.unwrap_or_default())
    };
    args.positional.iter().map(merge_matching).collect()
}

fn merge_deeply(old: &Value, new: &Value, refuses_overriding: bool) -> Outcome {
    match (old, new) {
        (Value::List(_), Value::List(_)) => ops::add(old, new),
        (Value::Dict(old), Value::Dict(new)) => {
            let mut merged = Dict::clone(old);
            for (key, item) in new.entries()? {
                merged.insert(
                    key.clone(),
                    old.lookup(key)
                        .map_or_else(|| Ok(item.clone()), |old| merge_deeply(&old, item, refuses_overriding))?,
                );
            }
            Ok(merged.into())
        }
        _ if refuses_overriding && old != new => {
            Err(Fault::error("two variables to merge disagree on a key").about(new))
        }
        _ => Ok(new.clone()),
    }
}
