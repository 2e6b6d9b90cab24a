//! The report as a log in SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use playsim_engine::check::{Finding, RULES, Report, Rule};
use playsim_engine::inventory::Inventory;
use playsim_engine::source::{Diagnostic, FileNames, Location, World};
use serde_json::{Value, json};

use crate::report::secrets;
use crate::report::style::one_line;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const MOST_CHARACTERS: usize = 1000;

pub fn log(
    report: &Report,
    inventory: &Inventory,
    world: &dyn World,
    stopped: Option<&Diagnostic>,
    assumptions: &[String],
) -> Value {
    let (mut files, mut names) = (FileNames::new(world), super::host_names(inventory));
    let mut place = |at: Location| {
        let uri = utf8_percent_encode(files.of(at.file), ESCAPED_IN_PATHS).to_string();
        json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": at.line.max(1)}}})
    };
    let result = |finding: &Finding| {
        let hosts = finding.hosts.to_bits();
        let hosts = if hosts.is_clear() { String::new() } else { format!(" (on {})", names.of(&hosts)) };
        let location = place(finding.location);
        let related = finding.notes.iter().enumerate().map(|(id, note)| {
            let mut related = place(note.location);
            (related["id"], related["message"]) = (id.into(), message(secrets::text(&note.message)));
            related
        });
        json!({
            "ruleId": finding.rule.name,
            "level": "warning",
            "message": message(&format!("{}{hosts}. Help: {}.", secrets::text(&finding.message), finding.help)),
            "locations": [location],
            "relatedLocations": related.collect::<Vec<_>>(),
        })
    };
    let results: Vec<_> = report.findings.iter().map(result).collect();
    let error = stopped.map(|error| json!({"level": "error", "message": message(secrets::text(&error.message))}));
    let notes =
        assumptions.iter().map(|text| json!({"level": "note", "message": message(&format!("Assumed: {text}"))}));
    let notifications: Vec<_> = error.into_iter().chain(notes).collect();
    let rules: Vec<_> = RULES.iter().map(rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "playsim", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": stopped.is_none(), "toolExecutionNotifications": notifications}],
            "results": results,
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "help": {"text": rule.manual, "markdown": rule.manual},
        "defaultConfiguration": {"enabled": rule.is_default},
    })
}

/// Even in plain text, SARIF takes brackets for links and braces for placeholders.
fn message(text: &str) -> Value {
    let text = one_line(text, MOST_CHARACTERS).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
