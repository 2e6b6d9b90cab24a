//! Hazards that only show with values. One pass over the run feeds every rule.

mod failures;
mod finding;
mod hosts;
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
use crate::input::Input;
use crate::jinja::Environment;
use crate::source::Diagnostic;

/// If an error stops the run, the report covers what comes before it.
pub fn check(input: &Input, environment: &Environment, selection: &Selection) -> Result<Findings<Report>, Diagnostic> {
    let mut pass = pass::Pass::new(input, selection);
    let run = Run { input, environment, host: None };
    let ended = run.simulate(&mut pass)?;
    let report = pass.finish(run, ended.inventory(input), ended.stopped.is_none());
    Ok(ended.with(report))
}
