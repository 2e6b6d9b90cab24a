//! `playsim why`: why a task runs, or does not.

use std::process::ExitCode;
use std::sync::Arc;

use playsim_engine::assume::Advice;
use playsim_engine::execute::{Part, Risk, Verdict};
use playsim_engine::explain::{self, Case, Clause, Evaluation, Link, Notifier, Occurrence, Reason, is_path};
use playsim_engine::source::{Diagnostic, World};
use playsim_engine::value::{Cause, Value};

use super::page::Page;
use super::tree::Detail;
use super::{Question, words};
use crate::args::environment;
use crate::commands::Failure;
use crate::report::phrases;
use crate::report::style::{self, BOLD, DIM, FAIL, MAYBE, SKIP, counted};

/// Without `-v`: answers come with their reasons until this many lines are used, and a few more come without.
const MOST_LINES: usize = 40;
const MOST_BARE_ANSWERS: usize = 8;
const MOST_TERMS: usize = 6;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim why 'registry' --host web2 -i inventory site.yml")]
pub struct WhyArgs {
    /// Part of a task's name, or FILE:LINE
    task: String,
    #[command(flatten)]
    question: Question,
}

impl WhyArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        self.question.ask(world, |run| {
            if run.input.options.playbooks.is_empty() {
                let help = "for example: playsim why TASK -i inventory site.yml";
                return Err(Diagnostic::error("name a playbook").help(help).into());
            }
            let scouting = environment(run.input);
            let findings = explain::why(run, &scouting, &self.task)?;
            self.question.print(run, findings, |page, found| print(page, found), |json, found| json.why(found))
        })
    }
}

fn print(page: &mut Page, found: &[Occurrence]) {
    let mut cases: Vec<_> = found.iter().flat_map(|one| one.cases.iter().map(move |case| (one, case))).collect();
    // Where the task does something comes first; the rest keeps the order of the run.
    cases.sort_by_key(|(_, case)| {
        ["fail", "run", "maybe", "skip", "unreached"].iter().position(|name| *name == case.verdict())
    });
    if !page.verbose {
        let all = cases.len();
        cases.dedup_by(|(one, case), (other, before)| {
            std::ptr::eq(*one, *other)
                && case.unreached.is_none()
                && case.hosts == before.hosts
                && case.verdict() == before.verdict()
        });
        page.is_cut |= cases.len() < all;
    }
    let (mut rest, mut last_route): (_, &[Link]) = (&cases[..], &[]);
    while let Some(((occurrence, case), later)) =
        rest.split_first().filter(|_| page.verbose || page.lines() < MOST_LINES)
    {
        page.gap();
        answer(page, occurrence, case, false);
        page.line(1, format!("{DIM}task{DIM:#} {}", page.place(occurrence.task.spec.location)));
        route(page, &occurrence.route, last_route);
        reasons(page, occurrence, case);
        (rest, last_route) = (later, &occurrence.route);
    }
    if !rest.is_empty() {
        page.gap();
        page.is_cut = true;
        rest.iter().take(MOST_BARE_ANSWERS).for_each(|(occurrence, case)| answer(page, occurrence, case, true));
    }
    if rest.len() > MOST_BARE_ANSWERS {
        page.line(0, format!("and {}", counted(rest.len() - MOST_BARE_ANSWERS, "more answer")));
    }
}

/// The one sentence.
fn answer(page: &mut Page, occurrence: &Occurrence, case: &Case, with_place: bool) {
    let (verb, colour, reason) = match (&case.unreached, &case.evaluation) {
        (Some(unreached), _) => {
            let (verb, colour) =
                if case.verdict() == "maybe" { ("maybe runs", MAYBE) } else { ("is never reached", SKIP) };
            (verb, colour, Some(words::unreached(page.input, unreached).1))
        }
        (None, Some(Evaluation { prediction, task, .. })) => {
            let reason = match &prediction.verdict {
                Verdict::Skip(playsim_engine::execute::Skip::Condition(at)) => {
                    Some(format!("`{}` is false", task.keywords.when[*at].text()))
                }
                Verdict::Maybe(cause) => Some(format!("it waits for {}", cause.description)),
                Verdict::Run => match &task.keywords.when[..] {
                    [] => None,
                    [only] => Some(format!("`{}` is true", only.text())),
                    all => Some(format!("its {} conditions are true", all.len())),
                },
                _ => phrases::reason(task, prediction),
            };
            (words::verb(&prediction.verdict), style::of_verdict(&prediction.verdict), reason)
        }
        (None, None) => return,
    };
    let reason = reason.map(|reason| format!(": {}", page.text(reason.trim_end_matches('.')))).unwrap_or_default();
    let title =
        case.evaluation.as_ref().filter(|_| case.unreached.is_none()).map_or(&occurrence.title, |one| &one.title);
    let (title, hosts) = (page.text(title), page.hosts(&case.hosts));
    let place =
        if with_place { format!("  {DIM}{}{DIM:#}", page.place(occurrence.task.spec.location)) } else { String::new() };
    page.line(0, format!("{BOLD}'{title}'{BOLD:#} {colour}{verb}{colour:#} on {hosts}{reason}.{place}"));
}

/// Leaves out the links that the answer before has shown.
fn route(page: &mut Page, links: &[Link], before: &[Link]) {
    let is_shown = |link: &&Link| page.verbose || !matches!(link.kind, "block" | "import_playbook");
    let (links, before): (Vec<_>, Vec<_>) =
        (links.iter().filter(is_shown).collect(), before.iter().filter(is_shown).collect());
    let shared = links.iter().zip(&before).take_while(|(one, other)| one == other).count();
    let shared = if shared > 1 || shared == links.len() { shared } else { 0 };
    if shared > 0 && links != before {
        page.line(
            1,
            format!("{DIM}via {} {}, as above{DIM:#}", links[shared - 1].kind, page.text(&links[shared - 1].name)),
        );
    }
    for link in &links[shared..] {
        let name = if link.kind == "play" { format!("'{}'", link.name) } else { link.name.to_string() };
        let (name, place) = (page.text(format!("{} {name}", link.kind).trim_end()), page.place(link.location));
        page.line(1, format!("{DIM}via{DIM:#} {name}  {DIM}{place}{DIM:#}"));
    }
}

fn reasons(page: &mut Page, occurrence: &Occurrence, case: &Case) {
    if let Some(unreached) = &case.unreached {
        notifiers(page, unreached.notifiers.as_deref());
        match (&unreached.reason, occurrence.route.iter().rfind(|link| link.is_dynamic())) {
            (Reason::Tags(_), Some(link)) if unreached.include.is_none() => {
                let place = page.place(link.location);
                page.line(1, format!("The {} at {place} passes on only the tags under its `apply`.", link.kind));
            }
            (Reason::UnknownFile(cause), _) => advice(page, cause),
            _ => {}
        }
    }
    let Some(evaluation) = &case.evaluation else { return };
    let (host, verb) = (page.host(evaluation.host), words::verb(&evaluation.prediction.verdict));
    match &case.unreached {
        Some(unreached) if unreached.reason == Reason::RunOnce => {
            page.line(1, format!("On {host}, the first host, it {verb}:"))
        }
        Some(_) => page.line(1, format!("On {host}, that include {verb}:")),
        None if case.repeats => page.line(1, format!("It is met more than once. The first time, on {host}:")),
        None if case.hosts.count_ones(..) > 1 && !evaluation.clauses.is_empty() => {
            page.line(1, format!("On {host}, for one:"))
        }
        None => {}
    }
    details(page, evaluation);
}

fn notifiers(page: &mut Page, notifiers: Option<&[Notifier]>) {
    let mut notifiers: Vec<_> = notifiers.into_iter().flatten().collect();
    notifiers.sort_by_key(|one| !one.notifies);
    for one in &notifiers[..page.most(notifiers.len(), MOST_TERMS)] {
        let (title, place) = (page.text(&one.title), page.place(one.task.spec.location));
        let line = match (&one.verdict, one.notifies) {
            (_, true) => format!("notified by '{title}'"),
            (Verdict::Run | Verdict::Maybe(_), _) => format!("not notified by '{title}', which changes nothing"),
            (verdict, _) => format!("not notified by '{title}', which {}", words::verb(verdict)),
        };
        page.line(1, format!("{line}  {DIM}{place}{DIM:#}"));
    }
}

fn details(page: &mut Page, evaluation: &Evaluation) {
    let prediction = &evaluation.prediction;
    notifiers(page, evaluation.notifiers.as_deref());
    if let Some(item) = &evaluation.item {
        let count = |name: &str| item.verdicts.iter().filter(|verdict| verdict.name() == name).count();
        let counts = ["run", "skip", "maybe", "fail"].into_iter().filter(|name| count(name) > 0);
        let counts: Vec<_> = counts.map(|name| format!("{} {name}", count(name))).collect();
        let (items, value) = (counted(item.verdicts.len(), "item"), page.value(&item.value));
        page.line(1, format!("{items}: {}. For the item {value}:", counts.join(", ")));
    }
    let has_cause = evaluation.clauses.iter().any(Clause::is_decisive);
    page.shows_marks = page.verbose || prediction.failure().is_some();
    let is_moot = |clause: &&Clause| !page.verbose && clause.text.is_some() && clause.value.is_none();
    let (moot, clauses): (Vec<_>, Vec<_>) = evaluation.clauses.iter().partition(is_moot);
    clauses.into_iter().for_each(|one| clause(page, evaluation, one, has_cause));
    if !moot.is_empty() {
        page.is_cut = true;
        page.line(1, format!("{DIM}and {}, not evaluated{DIM:#}", counted(moot.len(), "later condition")));
    }
    if let Some(failure) = prediction.failure() {
        if let Some(value) = &failure.value {
            let mut line = format!("The offending value is {} ({})", page.value(value), value.type_name());
            if let Some((variable, path)) = evaluation.culprit() {
                let (path, origin) =
                    (page.text(&format!("{}{path}", variable.path)), page.origin(&variable.origins[0]));
                line += &format!(": {path}, from {origin}");
            }
            page.line(1, format!("{FAIL}{line}{FAIL:#}"));
        }
        let link = |one: &&explain::Variable| match one.origins.first().and_then(|origin| origin.location) {
            Some(location) if !one.closes_cycle => format!("{} ({})", one.name, page.place(location)),
            _ => one.name.to_string(),
        };
        let cycle: Vec<_> = evaluation.cycle().iter().map(link).collect();
        if !cycle.is_empty() {
            page.line(1, format!("{FAIL}The cycle:{FAIL:#} {}", cycle.join(" -> ")));
        }
        if failure.ignored {
            page.line(1, "The failure is ignored, so the host goes on.");
        }
    }
    if let Some(risk) = phrases::risk(prediction) {
        page.line(1, format!("{MAYBE}It {}{MAYBE:#}", page.text(&risk)));
    }
    if let (Verdict::Maybe(cause), _) | (_, Risk::Check(cause)) = (&prediction.verdict, &prediction.risk) {
        if evaluation.is_reach_doubtful {
            let place = cause.location.map(|location| format!("  {DIM}{}{DIM:#}", page.place(location)));
            let line = format!(
                "Whether the host gets here waits for {}{}",
                page.text(&cause.description),
                place.unwrap_or_default()
            );
            page.line(1, line);
        }
        advice(page, cause);
    }
}

fn clause(page: &mut Page, evaluation: &Evaluation, clause: &Clause, has_cause: bool) {
    let (verdict, fails) = (&evaluation.prediction.verdict, evaluation.prediction.failure().is_some());
    let depth = match clause.part {
        _ if clause.is_decisive() => 4,
        _ if fails => 3,
        _ if has_cause && matches!(verdict, Verdict::Skip(_)) => 0,
        Part::Condition(_) | Part::Variable | Part::Assertion(_) => 3,
        Part::Arguments | Part::Loop => 2,
        Part::Content | Part::Keyword(_) if clause.variables.iter().any(|one| !one.origins.is_empty()) => 1,
        _ => 0,
    };
    if depth == 0 && clause.text.is_none() && !page.verbose {
        page.is_cut = true;
        return;
    }
    let mut line = words::part(clause.part).to_owned();
    if let Some(text) = &clause.text {
        let value = match &clause.value {
            None => format!("{DIM}is not evaluated{DIM:#}"),
            Some(Ok(Value::Bool(flag))) => format!("is {flag}"),
            Some(Ok(Value::Unknown(_))) => format!("is {MAYBE}unknown{MAYBE:#}"),
            Some(Err(_) | Ok(Value::Undefined(_))) => format!("{FAIL}fails{FAIL:#}"),
            Some(outcome) => page.outcome(outcome),
        };
        line += &format!(" `{}` {value}", page.text(text));
    }
    if let Some(location) = clause.location {
        let is_inherited = matches!(clause.part, Part::Condition(at)
            if at + evaluation.task.spec.keywords.when.len() < evaluation.task.keywords.when.len());
        line += &format!("  {DIM}{}{}{DIM:#}", if is_inherited { "inherited from " } else { "" }, page.place(location));
    }
    page.line(1, line);
    let is_news = |text: &str| {
        !is_path(text)
            && !clause
                .text
                .as_ref()
                .is_some_and(|whole| whole.trim_matches(['{', '}', '(', ')', ' ']) == text.trim_matches(['(', ')']))
    };
    let terms: Vec<_> = clause.terms.iter().filter(|(text, _)| is_news(text)).collect();
    for (text, outcome) in &terms[..page.most(terms.len(), if depth > 0 { MOST_TERMS } else { 0 })] {
        page.line(2, format!("`{}` {}", page.text(text), page.outcome(outcome)));
    }
    page.variables(2, &clause.variables, Detail { depth, types: fails, verdict: Some(verdict) });
}

pub fn advice(page: &mut Page, cause: &Cause) {
    match Advice::on(cause) {
        Advice::Rule { section, entry, flag } => {
            let flag = flag.map(|flag| format!("give {}, or ", page.text(&flag))).unwrap_or_default();
            page.line(1, format!("To decide it, {flag}put your answer in a file for --assume:"));
            page.line(2, format!("{section}: [{}]", style::one_line(&entry, usize::MAX)));
        }
        Advice::Flag(flag) => page.line(1, format!("To decide it, give {}", page.text(&flag))),
        Advice::Nothing => page.line(1, "Only the real run can decide it."),
    }
}
