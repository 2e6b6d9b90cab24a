//! Predictions in words. The results hold the user's text as it is: a terminal needs [`super::style::one_line`] on top.

use playsim_engine::execute::{Prediction, Risk, Skip, Verdict};
use playsim_engine::playbook::Task;
use playsim_engine::value::{Part, Value};

use super::diagnostic::inert;
use super::style::MAYBE;

pub fn skip_reason(task: &Task, skip: Skip) -> String {
    match skip {
        Skip::Condition(at) => format!("false: {}", task.keywords.when[at].text()),
        Skip::NoItems => "the loop has no items".into(),
        Skip::AllItems => "every item is skipped".into(),
        Skip::CheckMode => "a command does not run in check mode".into(),
        Skip::Verbosity => "it needs a higher verbosity".into(),
        Skip::Assumed => "the module skips, as assumed".into(),
    }
}

/// Why a task is skipped, fails or only maybe runs.
pub fn reason(task: &Task, prediction: &Prediction) -> Option<String> {
    match &prediction.verdict {
        Verdict::Run => None,
        Verdict::Skip(skip) => Some(skip_reason(task, *skip)),
        Verdict::Maybe(cause) => Some(format!("waits for {}", cause.description)),
        Verdict::Fail(failure) => Some(failure.message.to_string()),
    }
}

/// The ways to fail that are worth pointing out.
pub fn risk(prediction: &Prediction) -> Option<String> {
    match &prediction.risk {
        _ if matches!(prediction.verdict, Verdict::Fail(_) | Verdict::Skip(_)) => None,
        Risk::None | Risk::Incidental => None,
        Risk::Check(cause) => Some(format!("may fail, depending on {}", cause.description)),
        Risk::IfRun(failure) => Some(format!("fails if it runs: {}", failure.message)),
    }
}

/// As Python would write it, with unknowns named.
pub fn value(value: &Value, show_secrets: bool) -> String {
    if show_secrets { value.revealed().to_string() } else { value.to_string() }
}

/// The lines of a rendered file, ready for a terminal, with each gap marked. `None` if none of it can be shown.
pub fn file_lines(content: &Value) -> Option<Vec<String>> {
    let parts = match content {
        Value::Str(text) => return Some(text.lines().map(|line| inert(line).into_owned()).collect()),
        other => other.as_unknown()?.shown_parts(false)?,
    };
    let shown = parts.as_slice().iter().map(|part| match part {
        Part::Text(text) => text.replace("\r\n", "\n").split('\n').map(inert).collect::<Vec<_>>().join("\n"),
        Part::Gap(cause) => format!("{MAYBE}{}{MAYBE:#}", super::style::one_line(&cause.placeholder(), usize::MAX)),
    });
    Some(shown.collect::<String>().lines().map(str::to_owned).collect())
}
