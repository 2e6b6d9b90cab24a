use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::catalog;
use crate::check::failures::Failures;
use crate::check::written::conditions;
use crate::execute::{FailureKind, Risk, Verdict};
use crate::jinja::{Evaluator, Expression, Memo, Outline, Term};
use crate::value::ErrorKind::{self, Condition, Recursion, Syntax, Type};
use crate::value::{Fault, Types};

pub const RULE: Rule = Rule {
    name: "fails-if-it-runs",
    summary: "A task that may run, or that this run skips, cannot succeed.",
    manual: "\
Whether the task runs depends on something unknown, such as a fact or a command's result. If it does run, it fails: a \
value has the wrong type, a file is missing, or a variable refers to itself. An undefined variable counts only if \
nothing defines it for any host, since a task for one kind of host often uses variables that only such hosts have.

Some faults need no values, and are reported even for a task that no host gets to: a template that does not parse, a \
filter that does not exist, a name that nothing defines and that is one slip away from another, an include whose file does not load, and from 2.19 a condition that gives no boolean.",
    example: Example(
        "
 - {command: probe, register: probe}
-- {command: repair, when: probe.stdout}
+- {command: repair, when: probe.stdout != ''}",
    ),
    is_default: true,
    start: || Box::<FailsIfItRuns>::default(),
};

const BOOLEAN_FACTS: [&str; 9] = [
    "fips",
    "is_chroot",
    "selinux_python_present",
    "distribution_file_parsed",
    "windows_domain_member",
    "reboot_pending",
    "os_install_type",
    "local",
    "module_setup",
];
const TEXT_OR_NUMBER_KEYS: [&str; 7] = ["rc", "stdout", "stderr", "stdout_lines", "stderr_lines", "matched", "files"];
const TEXT_OR_NUMBER_FILTERS: [&str; 9] =
    ["length", "count", "int", "list", "trim", "regex_search", "regex_findall", "intersect", "difference"];

#[derive(Default)]
struct FailsIfItRuns {
    failures: Failures,
    /// By the place of the condition: that of its task, and what it gives.
    not_boolean: IndexMap<Location, (Location, String)>,
}

fn refuses_other_types(loader: &Loader) -> bool {
    loader.dialect.conditions_are_expressions() && !loader.config.allow_broken_conditionals
}

/// What a condition gives that cannot be a boolean, by the way that it is written.
fn written_type(term: &Term, is_result: impl Fn(Name) -> bool) -> Option<String> {
    if let Some(filter) = term.callee.as_deref().filter(|name| TEXT_OR_NUMBER_FILTERS.contains(name)) {
        return Some(format!("the result of {filter}"));
    }
    let path = term.path()?;
    let keys = Vec::from_iter(path.keys.iter().map(|key| key.as_ref().and_then(Value::as_str)));
    let fact = match (path.name.as_str(), &keys[..]) {
        ("ansible_facts", [Some(key)]) => format!("ansible_{key}"),
        (name, []) => name.to_owned(),
        (_, [Some(key)]) if is_result(path.name) && TEXT_OR_NUMBER_KEYS.contains(key) => {
            return Some(format!("a module's {key}"));
        }
        _ => return None,
    };
    let is_fact = fact
        .strip_prefix("ansible_")
        .is_some_and(|short| catalog::setup_facts().contains(&fact.as_str()) && !BOOLEAN_FACTS.contains(&short));
    is_fact.then(|| format!("the fact {fact}"))
}

fn type_on_host(at: &AtTask, condition: &Expression) -> Option<String> {
    let value = at
        .scoped(0, |scope| Evaluator::new(at.event.step.environment, scope, &mut Memo::disabled()).evaluate(condition));
    match value.ok()?.revealed() {
        Value::Unknown(unknown) => {
            (!unknown.shape.types.contains(Types::BOOL)).then(|| "a value that is never a boolean".into())
        }
        // An earlier condition may be there to rule these out.
        Value::Bool(_) | Value::None | Value::Undefined(_) => None,
        other => Some(format!("a value of type {}", other.type_name())),
    }
}

impl Check for FailsIfItRuns {
    fn task(&mut self, at: &AtTask, _: &mut Collector) {
        self.failures.note(at, |prediction| match (&prediction.verdict, &prediction.risk) {
            (Verdict::Maybe(_), Risk::IfRun(failure)) => {
                let is_broken = matches!(
                    failure.kind,
                    FailureKind::Template(Type | Syntax | Recursion | Condition | ErrorKind::Other)
                        | FailureKind::Arguments
                );
                // Another host may have the key that a dict lacks, but no list or text has keys.
                let has_no_keys = failure.kind == FailureKind::Template(ErrorKind::Undefined)
                    && ["the list has no attribute", "the str has no attribute"]
                        .iter()
                        .any(|start| failure.message.as_str().starts_with(start));
                (is_broken || has_no_keys || failure.missing.is_some()).then_some(failure)
            }
            _ => None,
        });
        let (task, item) = (at.event.task, at.written.loop_variable());
        let is_quiet = |one: &crate::execute::Prediction| matches!(one.verdict, Verdict::Run) && !one.risk.is_some();
        if !refuses_other_types(&at.input.loader) || at.written.may_ignore_errors || is_quiet(&at.event.predictions[0])
        {
            return;
        }
        for condition in
            task.keywords.when.iter().chain(&task.spec.assertions).filter(|one| matches!(one.written, Value::Str(_)))
        {
            let reads_item = || {
                Outline::of_written(&condition.written, at.event.step.environment)
                    .is_some_and(|one| item.is_some_and(|item| one.variables().contains(&item)))
            };
            if let Some(location) = condition.location.filter(|at| !self.not_boolean.contains_key(at) && !reads_item())
            {
                self.not_boolean.extend(type_on_host(at, condition).map(|what| (location, (task.spec.location, what))));
            }
        }
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let (environment, results) = (whole.run.environment, whole.written.names_set());
        self.failures.retain(|failure| {
            failure
                .missing
                .is_none_or(|name| !whole.is_defined_somewhere(name) && !name.as_str().starts_with("ansible_"))
        });
        self.failures.report(&RULE, "fails if it runs", whole, out);
        let mut told = FxHashSet::from_iter(whole.written.tasks.keys().copied().filter(|task| out.fails_at(*task)));
        let mut report = |task: Location, place: Option<Location>, reason: crate::source::Message, help: &str| {
            let finding = Finding::new(&RULE, task, message!("this fails if it runs: {}", reason), help);
            let place = place.filter(|at| (at.file, at.line) != (task.file, task.line));
            // The first fault of a task that has failed is the one that was reported.
            if !told.remove(&task) {
                out.add((place.unwrap_or(task), reason.as_str()), finding.note(place, "it fails here"));
            }
        };
        for (include, problem) in &whole.written.broken_includes {
            report(
                *include,
                problem.location,
                problem.message.clone(),
                problem.help.as_deref().unwrap_or("mend the file or its name"),
            );
        }
        for written in whole.written.tasks.values().filter(|written| !written.may_ignore_errors) {
            if let Some((Fault::Error(error), place)) = &written.flaw {
                report(written.spec.location, Some(*place), error.message.clone(), "mend the template");
            }
            for (outline, place) in &written.outlines {
                for name in outline.free_variables().into_iter().filter(|name| !whole.is_defined_somewhere(*name)) {
                    let near = whole
                        .mentions()
                        .needs(name)
                        .then(|| whole.defined_name_near(name))
                        .flatten()
                        .filter(|_| !whole.may_be_unread(name));
                    if let Some(near) = near {
                        let (reason, help) = (format!("nothing defines '{name}'"), format!("did you mean {near}?"));
                        report(written.spec.location, Some(*place), reason.into(), &help);
                    }
                }
            }
            for condition in conditions(&written.spec)
                .filter(|one| refuses_other_types(environment.loader) && matches!(one.written, Value::Str(_)))
            {
                let term = Outline::of_written(&condition.written, environment).and_then(|outline| outline.whole());
                let what = term.and_then(|term| written_type(&term, |name| results.contains(&name)));
                self.not_boolean
                    .extend(condition.location.zip(what).map(|(at, what)| (at, (written.spec.location, what))));
            }
        }
        for (place, (task, what)) in self.not_boolean.drain(..) {
            let reason = format!("a condition must give a boolean, but this gives {what}");
            report(
                task,
                Some(place),
                reason.into(),
                "make the condition a boolean, as with '| bool' or '| length > 0'",
            );
        }
    }
}
