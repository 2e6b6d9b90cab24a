//! `playsim check`, as a user runs it.

mod estate;
mod examples;
mod incidents;
mod output;
mod reference;
mod rules;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use serde_json::Value as Json;

/// Each finding as `RULE HOSTS PLACE PLACE...`, with the exit status checked against them.
fn findings(folder: &Path, args: &str) -> Vec<String> {
    let output =
        support::playsim(folder).args(["check", "--format", "json"]).args(args.split_whitespace()).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let report: Json = serde_json::from_slice(&output.stdout).expect(&errors);
    let place = |at: &Json| format!("{}:{}", at["file"].as_str().unwrap(), at["line"].as_u64().unwrap_or(0));
    let line = |finding: &Json| {
        let hosts: Vec<_> = finding["hosts"].as_array().unwrap().iter().filter_map(Json::as_str).collect();
        let places: Vec<_> = [finding].into_iter().chain(finding["notes"].as_array().unwrap()).map(place).collect();
        format!("{} [{}] {}", finding["rule"].as_str().unwrap(), hosts.join(" "), places.join(" "))
    };
    let lines: Vec<_> = report["findings"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(output.status.code(), Some(if lines.is_empty() { 0 } else { 2 }), "{errors}");
    lines
}
