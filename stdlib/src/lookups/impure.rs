//! Lookups that would run a program, ask the network or write a file. None of them runs.

use super::Lookups;
use crate::prelude::*;

pub const LOOKUPS: Lookups = &[
    lookup("pipe", |context, args| assumed(context, args, "pipe"), "A command's output. Unknown unless assumed.")
        .accepting(Accepts::UNKNOWN),
    lookup(
        "lines",
        |context, args| assumed_lines(context, args, "lines"),
        "The lines of a command's output. Unknown unless assumed.",
    ),
    lookup(
        "url",
        |context, args| assumed_lines(context, args, "url"),
        "The lines of a web page. Unknown unless assumed.",
    ),
    lookup("password", password, "A stored or new password. Unknown unless assumed.").accepting(Accepts::UNKNOWN),
    lookup("random_choice", random_choice, "One of the terms. Unknown if they differ.").accepting(LOOSE),
];

fn password(context: &mut dyn Context, args: Args) -> Outcome {
    let files = args.positional.iter().filter_map(Value::as_str).filter_map(|term| term.split_whitespace().next());
    files.filter(|file| *file != "/dev/null").for_each(|file| context.will_write(file));
    assumed(context, args, "password")
}

/// One answer for each term.
pub fn assumed(context: &mut dyn Context, args: Args, name: &str) -> Outcome {
    if args.positional.is_empty() {
        return Ok(vec![context.assumed_lookup(name, "")].into());
    }
    args.positional.iter().map(|term| local(term.to_text().map(|term| context.assumed_lookup(name, &term)))).collect()
}

/// For a lookup that may give any number of items for a term, so that without an answer not even the length is known.
pub fn assumed_lines(context: &mut dyn Context, args: Args, name: &str) -> Outcome {
    let answers = assumed(context, args, name)?;
    answers.refuse(Contents::UNKNOWN).cloned()
}

fn random_choice(_: &mut dyn Context, args: Args) -> Outcome {
    let cause = Cause::new(CauseKind::Random, "the random_choice lookup");
    Ok(args.positional.first().map(|_| Value::one_of(&cause, args.positional.iter().cloned())).into_iter().collect())
}
