//! The report as `schemas/check.schema.json` describes it.

use playsim_engine::check::Note;
use playsim_engine::source::{FileNames, Location, Message, World};
use serde_json::{Value, json};

use super::outcome::{Finding, Outcome};
use crate::report::secrets;

pub fn report(outcome: &Outcome, world: &dyn World) -> Value {
    let mut files = FileNames::new(world);
    let mut placed = |at: Option<Location>, message: &Message| {
        let (file, line) = (at.map(|at| files.of(at.file).to_owned()), at.map(|at| at.line).filter(|line| *line > 0));
        json!({"file": file, "line": line, "message": secrets::text(message)})
    };
    let finding = |finding: &Finding| {
        let mut object = placed(Some(finding.location), &finding.message);
        object["rule"] = finding.rule.name.into();
        object["help"] = finding.help.as_str().into();
        object["hosts"] = finding.hosts.iter().map(|host| host.as_str()).collect();
        object["targets"] = json!(finding.targets);
        object["notes"] =
            finding.notes.iter().map(|Note { location, message }| placed(Some(*location), message)).collect();
        object
    };
    let findings = Vec::from_iter(outcome.findings.values().map(finding));
    let errors = outcome.errors.iter().map(|(error, targets)| {
        let mut object = placed(error.location, &error.message);
        object["targets"] = targets.iter().filter(|label| !label.is_empty()).map(String::as_str).collect();
        object
    });
    let unexamined = outcome.unexamined.iter().map(|(why, subjects)| json!({"why": why, "subjects": subjects}));
    json!({
        "findings": findings,
        "silenced": outcome.silenced,
        "in_base": outcome.old,
        "error": outcome.errors.keys().next().map(|error| secrets::text(&error.message)),
        "errors": Vec::from_iter(errors),
        "not_examined": Vec::from_iter(unexamined),
        "assumptions": outcome.assumptions(),
    })
}
