//! Filters on file paths.

use crate::paths::{self, components};
use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("basename", |_, value, args| Ok(paths::split(only(value, args)?).1.into()), "The last part of a path."),
    entry("dirname", |_, value, args| Ok(paths::split(only(value, args)?).0.into()), "A path without its last part."),
    entry(
        "normpath",
        |_, value, args| Ok(paths::normalize(only(value, args)?).into()),
        "A path without `.`, `..` and doubled slashes.",
    ),
    entry("splitext", splitext, "A path without its extension, and the extension."),
    entry("path_join", path_join, "A list of parts as one path."),
    entry("commonpath", commonpath, "The longest path that a list of paths starts with."),
    entry("relpath", relpath, "A path as seen from a folder."),
    entry("realpath", realpath, "An absolute path with links resolved, on this machine."),
    entry("expanduser", expanduser, "A path with `~` expanded, on this machine."),
    entry("expandvars", expandvars, "A text with `$NAME` expanded from the environment."),
    entry("fileglob", fileglob, "The files that match a pattern, in no fixed order."),
    entry(
        "win_basename",
        |_, value, args| Ok(windows_split(only(value, args)?).1.into()),
        "The last part of a Windows path.",
    ),
    entry(
        "win_dirname",
        |_, value, args| Ok(windows_split(only(value, args)?).0.into()),
        "A Windows path without its last part.",
    ),
    entry(
        "win_splitdrive",
        |_, value, args| Ok(pair(split_drive(only(value, args)?))),
        "The drive or share of a Windows path, and the rest.",
    ),
];

fn only<'a>(value: &'a Value, args: Args) -> Outcome<&'a str> {
    no_arguments(args)?;
    value.expect_str()
}

fn pair((head, tail): (&str, &str)) -> Value {
    Value::tuple(vec![head.into(), tail.into()])
}

fn splitext(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    refuse_markup(value)?;
    let path = only(value, args)?;
    let name = paths::split(path).1.trim_start_matches('.');
    Ok(pair(path.split_at(path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot))))
}

fn parts<'a>(value: &'a Value, args: Args) -> Outcome<Vec<&'a str>> {
    no_arguments(args)?;
    refuse_markup(value)?;
    let list = as_sequence(value).filter(|list| !list.members().is_empty());
    list.ok_or_else(|| value.mismatch("a list of one or more paths"))?.items()?.iter().map(Value::expect_str).collect()
}

fn path_join(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    if value.as_str().is_some() {
        return no_arguments(args).map(|()| value.clone());
    }
    Ok(parts(value, args)?.iter().fold(String::new(), |joined, part| paths::join(&joined, part)).into())
}

fn shared_length(left: &str, right: &str) -> usize {
    components(left).zip(components(right)).take_while(|(left, right)| left == right).count()
}

fn commonpath(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let all = parts(value, args)?;
    if all.iter().any(|path| path.starts_with('/') != all[0].starts_with('/')) {
        bail!("absolute and relative paths have nothing in common");
    }
    let shared = all.iter().map(|path| shared_length(path, all[0])).min().unwrap_or(0);
    let root = if all[0].starts_with('/') { "/" } else { "" };
    Ok((root.to_owned() + &Vec::from_iter(components(all[0]).take(shared)).join("/")).into())
}

fn relpath(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (path, start) = (value.expect_str()?, args.bind(["start"])?[0].given().str_or(".")?);
    if path.is_empty() {
        bail!("the path is empty");
    }
    let [path, start] = [path, start].map(|path| paths::normalize(&paths::join(&paths::working_folder(context), path)));
    let shared = shared_length(&path, &start);
    let steps: Vec<_> = components(&start).skip(shared).map(|_| "..").chain(components(&path).skip(shared)).collect();
    Ok(if steps.is_empty() { ".".into() } else { steps.join("/").into() })
}

fn realpath(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (world, whole) = (context.world(), paths::join(&paths::working_folder(context), only(value, args)?));
    // Part by part, since the links on the way count even if the end does not exist.
    let resolved =
        components(&whole).fold(std::path::PathBuf::from("/"), |path, part| world.real_path(&path.join(part)));
    Ok(resolved.to_string_lossy().as_ref().into())
}

fn expanduser(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let Some(after) = only(value, args)?.strip_prefix('~') else { return Ok(value.clone()) };
    match context.world().env("HOME").filter(|_| after.is_empty() || after.starts_with('/')) {
        Some(home) => Ok(Some(home.trim_end_matches('/').to_owned() + after)
            .filter(|path| !path.is_empty())
            .unwrap_or("/".into())
            .into()),
        None => {
            let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
            let unknown =
                || Fault::unknown(Cause::new(CauseKind::Controller, "a user's home on the machine that runs Ansible"));
            let accounts =
                context.world().read("/etc/passwd".as_ref()).ok().filter(|_| !user.is_empty()).ok_or_else(unknown)?;
            let accounts = String::from_utf8_lossy(&accounts);
            let account = accounts.lines().find(|line| line.split(':').next() == Some(user));
            let home = account.and_then(|line| line.split(':').nth(5));
            Ok(home.map_or_else(|| value.clone(), |home| [home.trim_end_matches('/'), rest].concat().into()))
        }
    }
}

fn expandvars(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let (source, mut expanded, mut copied) = (only(value, args)?, String::new(), 0);
    for found in fixed_pattern(r"(?a)\$(?:(\w+)|\{([^}=\0]+)\})")?.find_iter(source) {
        let found = found?;
        if let Some(replacement) = found.groups().flatten().next().and_then(|name| context.world().env(name)) {
            expanded.extend([&source[copied..found.range().start], &replacement]);
            copied = found.range().end;
        }
    }
    Ok((expanded + &source[copied..]).into())
}

fn fileglob(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    Ok(list_of(ListKind::List, paths::glob_files(context, only(value, args)?)?, false))
}

const SLASHES: [char; 2] = ['\\', '/'];

fn split_drive(path: &str) -> (&str, &str) {
    let mut chars = path.chars();
    match (chars.next(), chars.next()) {
        (Some('\\' | '/'), Some('\\' | '/')) => {
            let is_long =
                path.get(2..8).is_some_and(|prefix| prefix.replace('/', "\\").eq_ignore_ascii_case(r"?\UNC\"));
            path.split_at(path.match_indices(SLASHES).nth(if is_long { 5 } else { 3 }).map_or(path.len(), |(at, _)| at))
        }
        (Some(letter), Some(':')) if !SLASHES.contains(&letter) => path.split_at(letter.len_utf8() + 1),
        _ => ("", path),
    }
}

fn windows_split(path: &str) -> (&str, &str) {
    let (drive, rest) = split_drive(path);
    let (head, tail) = rest.split_at(rest.rfind(SLASHES).map_or(0, |at| at + 1));
    let head = Some(head.trim_end_matches(SLASHES)).filter(|trimmed| !trimmed.is_empty()).unwrap_or(head);
    (&path[..drive.len() + head.len()], tail)
}
