//! Findings and rules, for people.

use indexmap::IndexSet;
use playsim_engine::check::{Blindness, RULES, Rule};
use playsim_engine::source::{Diagnostic, Location, World};

use super::outcome::{Outcome, wording};
use crate::report::style::{BOLD, DIM, MAYBE, Verbosity, counted, one_line, some_of};
use crate::report::{assumed, secrets};

const MOST_CHARACTERS: usize = 400;
const MOST_NAMED: usize = 3;
/// A misspelt one has to be among them.
const MOST_VAULT_NAMES: usize = 200;

pub fn in_targets(error: &Diagnostic, targets: &IndexSet<String>, runs: usize) -> Diagnostic {
    if runs > 1 { error.clone().context(format!("in {}", some_of(targets.iter(), MOST_NAMED))) } else { error.clone() }
}

/// One sentence for each reason.
pub fn unexamined(outcome: &Outcome, verbosity: Verbosity) -> impl Iterator<Item = String> {
    outcome.unexamined.iter().map(move |(why, subjects)| {
        let most = match why {
            _ if verbosity == Verbosity::Full => usize::MAX,
            Blindness::OnlyInVaults => MOST_VAULT_NAMES,
            _ => MOST_NAMED,
        };
        format!("Not examined: {}", wording(*why).replace("{}", &some_of(subjects.iter(), most)))
    })
}

pub fn report(outcome: &Outcome, world: &dyn World, verbosity: Verbosity) -> String {
    let (mut page, is_full) = (String::new(), verbosity == Verbosity::Full);
    let line = |text: &str| one_line(text, MOST_CHARACTERS);
    let place = |at: Location| line(&at.describe(world.cwd()));
    for finding in outcome.findings.values() {
        let (at, message, rule) = (place(finding.location), line(secrets::text(&finding.message)), finding.rule.name);
        page += &format!("{BOLD}{at}: {message}{BOLD:#} {MAYBE}[{rule}]{MAYBE:#}\n");
        if !finding.hosts.is_empty() {
            let all = || Vec::from_iter(finding.hosts.iter().map(|host| host.as_str())).join(", ");
            page +=
                &format!("  on {}\n", one_line(&if is_full { all() } else { finding.hosts_in_brief() }, usize::MAX));
        }
        if outcome.runs > 1 {
            let targets = some_of(finding.targets.iter(), if is_full { usize::MAX } else { MOST_NAMED });
            page += &format!("  in {}\n", one_line(&targets, usize::MAX));
        }
        for note in &finding.notes {
            page += &format!("  {}: {}\n", place(note.location), line(secrets::text(&note.message)));
        }
        page += &format!("  {DIM}help:{DIM:#} {}\n\n", line(&finding.help));
    }
    let noun = if outcome.old.is_some() { "new finding" } else { "finding" };
    let count = if outcome.findings.is_empty() { format!("No {noun}s") } else { counted(outcome.findings.len(), noun) };
    let extent = match (outcome.runs, outcome.errors.values().map(IndexSet::len).sum::<usize>()) {
        (1, 0) => String::new(),
        (1, _) => " before the error".to_owned(),
        (runs, 0) => format!(" in {runs} runs"),
        (runs, stopped) => format!(" in {runs} runs, of which an error stops {stopped}"),
    };
    let others = [(outcome.silenced, "silenced"), (outcome.old.unwrap_or(0), "that the base has too")];
    let others: String =
        others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", and {count} {what}")).collect();
    let hint = if outcome.findings.is_empty() { "" } else { " playsim check --explain RULE says more." };
    page += &format!("{count}{extent}{others}.{hint}\n");
    page.extend(unexamined(outcome, verbosity).map(|sentence| one_line(&sentence, usize::MAX) + "\n"));
    page + &assumed::lines(&outcome.assumptions())
}

fn default(rule: &Rule) -> &'static str {
    if rule.is_default { "" } else { " Off by default." }
}

pub fn rules() -> String {
    RULES.iter().map(|rule| format!("{BOLD}{:24}{BOLD:#}{}{}\n", rule.name, rule.summary, default(rule))).collect()
}

pub fn entry(rule: &Rule) -> String {
    format!("{BOLD}{}{BOLD:#}: {}{}\n\n{}\n", rule.name, rule.summary, default(rule), rule.entry())
}
