//! The report as `schemas/check.schema.json` describes it.

use playsim_engine::check::{Finding, Note, Report};
use playsim_engine::inventory::Inventory;
use playsim_engine::source::{Diagnostic, FileNames, Location, Message, World};
use serde_json::{Value, json};

use crate::report::hosts::members;
use crate::report::secrets;

pub fn report(
    report: &Report,
    inventory: &Inventory,
    world: &dyn World,
    stopped: Option<&Diagnostic>,
    assumptions: &[String],
) -> Value {
    let mut files = FileNames::new(world);
    let mut placed = |at: Location, message: &Message| json!({"file": files.of(at.file), "line": Some(at.line).filter(|line| *line > 0), "message": secrets::text(message)});
    let finding = |finding: &Finding| {
        let mut object = placed(finding.location, &finding.message);
        object["rule"] = finding.rule.name.into();
        object["help"] = finding.help.as_str().into();
        object["hosts"] = members(&finding.hosts.to_bits()).map(|host| inventory.host(host).name.as_str()).collect();
        object["notes"] = finding.notes.iter().map(|Note { location, message }| placed(*location, message)).collect();
        object
    };
    let findings: Vec<_> = report.findings.iter().map(finding).collect();
    let error = stopped.map(|error| secrets::text(&error.message));
    json!({"findings": findings, "silenced": report.silenced, "error": error, "assumptions": assumptions})
}
