//! Findings and rules, for people.

use playsim_engine::check::{RULES, Report, Rule};
use playsim_engine::inventory::Inventory;
use playsim_engine::source::{Diagnostic, Location, World};

use crate::report::hosts::listed;
use crate::report::secrets;
use crate::report::style::{BOLD, DIM, MAYBE, Verbosity, counted, one_line};

const MOST_CHARACTERS: usize = 400;

pub fn report(
    report: &Report,
    inventory: &Inventory,
    world: &dyn World,
    stopped: Option<&Diagnostic>,
    verbosity: Verbosity,
) -> String {
    let (mut page, mut names) = (String::new(), super::host_names(inventory));
    let line = |text: &str| one_line(text, MOST_CHARACTERS);
    let place = |at: Location| line(&at.describe(world.cwd()));
    for finding in &report.findings {
        let (at, message, rule) = (place(finding.location), line(secrets::text(&finding.message)), finding.rule.name);
        page += &format!("{BOLD}{at}: {message}{BOLD:#} {MAYBE}[{rule}]{MAYBE:#}\n");
        let hosts = finding.hosts.to_bits();
        if !hosts.is_clear() {
            let hosts =
                if verbosity == Verbosity::Full { listed(inventory, &hosts, usize::MAX) } else { names.of(&hosts) };
            page += &format!("  on {}\n", one_line(&hosts, usize::MAX));
        }
        for note in &finding.notes {
            page += &format!("  {}: {}\n", place(note.location), line(secrets::text(&note.message)));
        }
        page += &format!("  {DIM}help:{DIM:#} {}\n\n", line(&finding.help));
    }
    let count =
        if report.findings.is_empty() { "No findings".into() } else { counted(report.findings.len(), "finding") };
    let extent = if stopped.is_some() { " before the error" } else { "" };
    let silenced = if report.silenced > 0 { format!(", and {} silenced", report.silenced) } else { String::new() };
    let hint = if report.findings.is_empty() { "" } else { " playsim check --explain RULE says more." };
    page + &format!("{count}{extent}{silenced}.{hint}\n")
}

fn default(rule: &Rule) -> &'static str {
    if rule.is_default { "" } else { " Off by default." }
}

pub fn rules() -> String {
    RULES.iter().map(|rule| format!("{BOLD}{:24}{BOLD:#}{}{}\n", rule.name, rule.summary, default(rule))).collect()
}

pub fn entry(rule: &Rule) -> String {
    format!("{BOLD}{}{BOLD:#}: {}{}\n\n{}\n", rule.name, rule.summary, default(rule), rule.manual)
}
