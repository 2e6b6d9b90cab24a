//! Tests of a task's registered result.

use python::methods;

use crate::prelude::*;

pub const TESTS: Table = &[
    entry("failed failure", |context, result, args| field(context, result, args, "failed"), "The task failed.")
        .accepting(LOOSE),
    entry(
        "succeeded success successful",
        |context, result, args| negated(field(context, result, args, "failed")),
        "The task did not fail.",
    )
    .accepting(LOOSE),
    entry(
        "unreachable",
        |context, result, args| field(context, result, args, "unreachable"),
        "The host was unreachable.",
    )
    .accepting(LOOSE),
    entry(
        "reachable",
        |context, result, args| negated(field(context, result, args, "unreachable")),
        "The host was reachable.",
    )
    .accepting(LOOSE),
    entry("skipped skip", |context, result, args| field(context, result, args, "skipped"), "The task was skipped.")
        .accepting(LOOSE),
    entry("changed change", changed, "The task, or an item of its loop, changed something.").accepting(LOOSE),
    entry(
        "started",
        |context, result, args| job(context, result, args, "started"),
        "The asynchronous job has started.",
    )
    .accepting(LOOSE),
    entry(
        "finished",
        |context, result, args| job(context, result, args, "finished"),
        "The asynchronous job has finished.",
    )
    .accepting(LOOSE),
    entry("timedout", timedout, "The task ran into its timeout.").accepting(LOOSE),
];

fn field(context: &dyn Context, result: &Value, args: Args, name: &str) -> Outcome {
    no_arguments(args)?;
    result.expect_dict()?;
    let found = methods::call(result, "get", Args::of(&[name.into(), false.into()]))?;
    if context.dialect().tests_are_boolean() { truth(&found, true) } else { Ok(found) }
}

/// Whether a value's truth is `wanted`, which is known if all its candidates agree.
fn truth(value: &Value, wanted: bool) -> Outcome {
    match value {
        Value::Unknown(unknown) if !unknown.candidates.is_empty() => {
            let options = unknown.candidates.iter().map(|option| local(truth(option, wanted)));
            Ok(Value::one_of(&unknown.cause, options.collect::<Outcome<Vec<_>>>()?))
        }
        _ => Ok((value.truthy()? == wanted).into()),
    }
}

fn negated(outcome: Outcome) -> Outcome {
    truth(&outcome?, false)
}

fn changed(context: &mut dyn Context, result: &Value, args: Args) -> Outcome {
    let own = field(context, result, args, "changed")?;
    let Some(items) = result.get("results").filter(|_| result.get("changed").is_none() && own.as_unknown().is_none())
    else {
        return Ok(own);
    };
    if as_plain_list(items.known()?).is_none() || index(items, &Value::Int(0))?.known()?.as_dict().is_none() {
        return Ok(own);
    }
    for item in items.members()?.iter() {
        if field(context, item, args, "changed")?.truthy()? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

/// A result that is not of a job counts as started and finished.
fn job(context: &dyn Context, result: &Value, args: Args, name: &str) -> Outcome {
    let found = field(context, result, args, name)?;
    Ok((!ops::contains(result, &name.into())? || found.equals(&Value::Int(1))?).into())
}

fn timedout(context: &mut dyn Context, result: &Value, args: Args) -> Outcome {
    let found = field(context, result, args, "timedout")?;
    if found.truthy()? { field(context, &index(result, &"timedout".into())?, args, "period") } else { Ok(found) }
}
