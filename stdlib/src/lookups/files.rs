//! Lookups that read and find files.

use std::path::PathBuf;

use super::{Lookups, switch};
use crate::paths;
use crate::prelude::*;

pub const LOOKUPS: Lookups = &[
    lookup("file", file, "The contents of files, decrypted if they are vaults."),
    lookup("unvault", unvault, "The contents of vault files, with their last line break."),
    lookup("template", template, "Template files, rendered.").accepting(LOOSE).accepting(Accepts::VIEW),
    lookup("fileglob", fileglob, "The files that match patterns, in no fixed order."),
];

pub fn find(context: &mut dyn Context, subfolder: &str, name: &Value) -> Outcome<PathBuf> {
    let missing = || Fault::error(format!("the file {name} is not in the search path")).about(name);
    context.find_file(subfolder, name.expect_str()?, FileRole::Data)?.ok_or_else(missing)
}

fn contents(context: &mut dyn Context, name: &Value) -> Outcome<String> {
    let path = find(context, "files", name)?;
    utf8(&context.read_file(&path)?)
}

fn file(context: &mut dyn Context, args: Args) -> Outcome {
    let read = |name| {
        let whole = contents(context, name)?;
        let rest = if switch(args.get("lstrip"), false) { whole.trim_start_matches(python::is_space) } else { &whole };
        Ok(if switch(args.get("rstrip"), true) { rest.trim_end_matches(python::is_space) } else { rest }.into())
    };
    args.positional.iter().map(read).collect()
}

fn unvault(context: &mut dyn Context, args: Args) -> Outcome {
    args.positional.iter().map(|name| Ok(contents(context, name)?.into())).collect()
}

fn template(context: &mut dyn Context, args: Args) -> Outcome {
    let render = |name| {
        let path = find(context, "templates", name)?;
        local(context.render_file(&path, &[&[("src".into(), name.clone())], args.named].concat()))
    };
    args.positional.iter().map(render).collect()
}

fn fileglob(context: &mut dyn Context, args: Args) -> Outcome {
    let (mut found, mut ordered) = (Vec::new(), true);
    for term in args.positional {
        let folders = match paths::split(term.expect_str()?) {
            ("", _) => context.search_path().into_iter().flat_map(|folder| [folder.join("files"), folder]).collect(),
            (folder, _) => Vec::from_iter(context.find_file("files", folder, FileRole::Listing)?),
        };
        for folder in folders {
            let files = paths::glob_files(
                context,
                &paths::join(&folder.to_string_lossy(), paths::split(term.expect_str()?).1),
            )?;
            let stops =
                !files.is_empty() || (context.dialect().fileglob_stops_after_earlier_terms() && !found.is_empty());
            ordered &= files.len() < 2;
            found.extend(files);
            if stops {
                break;
            }
        }
    }
    Ok(list_of(ListKind::List, found, ordered))
}
