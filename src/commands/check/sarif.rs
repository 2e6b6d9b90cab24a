//! The report as a log in SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use playsim_engine::check::{RULES, Rule};
use playsim_engine::source::{Diagnostic, FileId, FileNames, Location, World};
use serde_json::{Value, json};

use super::outcome::{Finding, Outcome};
use crate::args::PROJECT_FILE;
use crate::report::secrets;
use crate::report::style::{Verbosity, one_line};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const MOST_CHARACTERS: usize = 1000;
const LOAD_ERROR: &str = "load-error";

struct Places<'a> {
    world: &'a dyn World,
    files: FileNames<'a>,
    /// Code scanning needs a file for each result, also for one about an argument.
    fallback: Option<Location>,
}

impl Places<'_> {
    /// `None` for what is no file, such as an argument.
    fn of(&mut self, at: Location) -> Option<Value> {
        let stored = self.world.read(at.file.path()).ok().filter(|_| !at.file.is_label())?;
        let mut region = json!({"startLine": at.line.max(1)});
        let text = String::from_utf8_lossy(&stored);
        let line = text.trim_start_matches('\u{feff}').lines().nth(at.line.max(1) as usize - 1);
        // The lines of a vault are not those of its file.
        if let Some(line) = line.filter(|_| !playsim_engine::vault::is_encrypted(&stored)).map(str::trim_end) {
            let (indent, end) = (line.chars().take_while(|c| c.is_whitespace()).count(), line.chars().count() + 1);
            region["startColumn"] = (at.column as usize).max(indent + 1).min(end).into();
            region["endColumn"] = end.into();
        }
        let uri = utf8_percent_encode(self.files.of(at.file), ESCAPED_IN_PATHS).to_string();
        Some(json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}))
    }

    fn first_of(&mut self, places: impl IntoIterator<Item = Location>) -> Vec<Value> {
        Vec::from_iter(places.into_iter().chain(self.fallback).find_map(|at| self.of(at)))
    }

    fn of_finding(&mut self, finding: &Finding) -> Value {
        let hosts =
            if finding.hosts.is_empty() { String::new() } else { format!(" (on {})", finding.hosts_in_brief()) };
        let locations =
            self.first_of([finding.location].into_iter().chain(finding.notes.iter().map(|note| note.location)));
        let related = finding.notes.iter().enumerate().filter_map(|(id, note)| {
            let mut related = self.of(note.location)?;
            (related["id"], related["message"]) = (id.into(), message(secrets::text(&note.message)));
            Some(related)
        });
        json!({
            "ruleId": finding.rule.name,
            "level": "warning",
            "message": message(&format!("{}{hosts}. Help: {}.", secrets::text(&finding.message), finding.help.trim_end_matches(['?', '.']))),
            "locations": locations,
            "relatedLocations": Vec::from_iter(related),
            "properties": {"targets": finding.targets},
        })
    }

    fn of_error(&mut self, error: &Diagnostic) -> Value {
        json!({"level": "error", "message": message(secrets::text(&error.message)), "locations": self.first_of(error.location)})
    }
}

pub fn log(outcome: &Outcome, world: &dyn World) -> Value {
    let mut files =
        [PROJECT_FILE].into_iter().chain(outcome.playbook.as_deref()).map(|name| world.absolute(world.cwd(), name));
    let fallback = files.find(|path| world.is_file(path)).map(|path| FileId::new(&path).whole());
    let mut places = Places { world, files: FileNames::new(world), fallback };
    let errors = Vec::from_iter(outcome.errors.keys().map(|error| places.of_error(error)));
    let mut results = Vec::from_iter(outcome.findings.values().map(|finding| places.of_finding(finding)));
    // Code scanning shows results, and no notifications.
    results.extend(errors.iter().cloned().map(|mut error| {
        error["ruleId"] = LOAD_ERROR.into();
        error
    }));
    let assumed = outcome.assumptions().into_iter().map(|text| format!("Assumed: {text}"));
    let notes = super::text::unexamined(outcome, Verbosity::of(0))
        .chain(assumed)
        .map(|text| json!({"level": "note", "message": message(&text)}));
    let notifications = Vec::from_iter(errors.into_iter().chain(notes));
    let load_error = json!({
        "id": LOAD_ERROR,
        "shortDescription": {"text": "The project cannot be loaded."},
        "fullDescription": {"text": "An error stops the run, so nothing after it was examined."},
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "playsim", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(RULES.iter().map(rule).chain([load_error]))}},
            "invocations": [{"executionSuccessful": outcome.errors.is_empty(), "toolExecutionNotifications": notifications}],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": format!("{} {}", rule.summary, rule.manual.split("\n\n").find(|part| !part.starts_with('|')).unwrap_or_default())},
        "help": {"text": rule.entry(), "markdown": rule.entry()},
        "defaultConfiguration": {"enabled": rule.is_default},
    })
}

/// Even in plain text, SARIF takes brackets for links and braces for placeholders.
fn message(text: &str) -> Value {
    let text = one_line(text, MOST_CHARACTERS).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
