//! Predictions in words. The results hold the user's text as it is: a terminal needs [`super::style::one_line`] on top.

use playsim_engine::execute::{Prediction, Risk, Verdict};
use playsim_engine::playbook::Task;
use playsim_engine::value::{Part, Value};

use super::diagnostic::inert;
use super::secrets;
use super::style::MAYBE;

/// Why a task is skipped, fails or only maybe runs.
pub fn reason(task: &Task, prediction: &Prediction) -> Option<String> {
    playsim_engine::explain::reason(task, prediction).map(|reason| secrets::text(&reason).to_owned())
}

/// The ways to fail that are worth pointing out.
pub fn risk(prediction: &Prediction) -> Option<String> {
    match &prediction.risk {
        _ if matches!(prediction.verdict, Verdict::Fail(_) | Verdict::Skip(_)) => None,
        Risk::None | Risk::Incidental => None,
        Risk::Check(cause) => Some(format!("may fail, depending on {}", secrets::text(&cause.description))),
        Risk::IfRun(failure) => Some(format!("fails if it runs: {}", secrets::text(&failure.message))),
    }
}

/// The lines of a rendered file, ready for a terminal, with each gap marked. `None` if none of it can be shown.
pub fn file_lines(content: &Value) -> Option<Vec<String>> {
    let parts = match &*secrets::value(content) {
        Value::Str(text) => return Some(text.lines().map(|line| inert(line).into_owned()).collect()),
        other => other.as_unknown()?.shown_parts()?,
    };
    let shown = parts.as_slice().iter().map(|part| match part {
        Part::Text(text) => text.replace("\r\n", "\n").split('\n').map(inert).collect::<Vec<_>>().join("\n"),
        Part::Gap(cause) => {
            format!("{MAYBE}{}{MAYBE:#}", super::style::one_line(&secrets::placeholder(cause), usize::MAX))
        }
    });
    Some(shown.collect::<String>().lines().map(str::to_owned).collect())
}
