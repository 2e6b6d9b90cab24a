//! Mistakes in a project's tasks and variables. One pass over the run feeds every rule.

mod coverage;
mod example;
mod failures;
mod finding;
mod hosts;
mod mentions;
mod pass;
mod readings;
mod rule;
mod rules;
mod silence;
mod view;
mod words;
mod written;

pub use coverage::{Blindness, Unexamined};
pub use example::Example;
pub use finding::{Finding, MOST_NOTES, Note, Report, SAME_HERE, Use};
pub use hosts::Hosts;
pub use rule::Rule;
pub use rules::{RULES, rule_of};
pub use silence::Selection;
pub use words::words;

use crate::explain::{Findings, Run};
use crate::simulate::Options;
use crate::source::Diagnostic;

const OPTIONS: Options = Options { goes_on: true, ..Options::USUAL };

/// If an error stops the run, the report covers what comes before it.
pub fn check(run: Run, selection: &Selection) -> Result<Findings<Report>, Diagnostic> {
    let mut pass = pass::Pass::new(run, selection);
    let ended = run.simulate_with(OPTIONS, &mut pass)?;
    let inventory = ended.inventory(run.input);
    let mut report = pass.finish(inventory, ended.stopped.is_none());
    if let Some(host) = run.host.and_then(|name| inventory.host_named(name)) {
        report.findings.retain(|finding| finding.hosts.contains(host) || finding.hosts.to_bits().is_clear());
    }
    Ok(ended.with(report))
}
