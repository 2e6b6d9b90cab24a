//! Hazards that only show with values. One pass over the run feeds every rule.

mod failures;
mod finding;
mod hosts;
mod mentions;
mod pass;
mod readings;
mod rule;
mod rules;
mod silence;
mod words;

pub use finding::{Finding, Note, Report};
pub use hosts::Hosts;
pub use rule::Rule;
pub use rules::RULES;
pub use silence::Selection;

use crate::explain::{Findings, Run};
use crate::source::Diagnostic;

/// If an error stops the run, the report covers what comes before it.
pub fn check(run: Run, selection: &Selection) -> Result<Findings<Report>, Diagnostic> {
    let mut pass = pass::Pass::new(run.input, selection);
    let ended = run.simulate(&mut pass)?;
    let inventory = ended.inventory(run.input);
    let mut report = pass.finish(run, inventory, ended.stopped.is_none());
    if let Some(host) = run.host.and_then(|name| inventory.host_named(name)) {
        report.findings.retain(|finding| finding.hosts.contains(host) || finding.hosts.to_bits().is_clear());
    }
    Ok(ended.with(report))
}
