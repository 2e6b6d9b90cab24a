//! The parts of a task that were evaluated: each condition, the loop, the arguments and so on.

use ecow::EcoString;

use super::reader::{Reader, holds_template};
use super::variable::{Variable, hidden};
use crate::execute::{self, Part, Traced};
use crate::jinja::{Expression, Step, StepKind, Term, TermKind};
use crate::source::Location;
use crate::value::{Contents, HostId, NameSet, Outcome, Value};
use crate::vars::{HostScope, ResolutionCache};

/// One condition, or one other part of a task, such as its arguments.
#[derive(Clone, Debug)]
pub struct Clause {
    pub part: Part,
    /// A condition as it is written, or else the template that fails.
    pub text: Option<EcoString>,
    pub location: Option<Location>,
    /// Of `text`. `None` for a condition that is not evaluated.
    pub value: Option<Outcome>,
    /// The sub-expressions of `text` that were evaluated, outer ones first.
    pub terms: Vec<(Term, Outcome)>,
    pub variables: Vec<Variable>,
    /// As [`Term::mentions`], for all of `text`.
    mentions: Vec<EcoString>,
}

pub(super) fn clauses(step: &execute::Step, host: HostId, trace: &[&Traced]) -> Vec<Clause> {
    let (task, cache, mut reader) = (step.task, ResolutionCache::default(), Reader::new(step.environment));
    let mut clauses: Vec<Clause> = Vec::new();
    let mut clause_of = Vec::new();
    for traced in trace {
        let earlier = clauses.iter().filter(|clause| clause.part == traced.part).count();
        let condition = match traced.part {
            Part::Condition(at) => task.keywords.when.get(at),
            Part::Assertion(at) => task.spec.assertions.get(at),
            Part::ChangedWhen => task.spec.changed_when.get(earlier),
            Part::FailedWhen => task.spec.failed_when.get(earlier),
            Part::Until => task.spec.until.get(earlier),
            _ => None,
        };
        let known = clauses.iter().rposition(|clause| clause.part == traced.part).filter(|_| condition.is_none());
        let at = known.unwrap_or_else(|| {
            clauses.push(Clause::new(traced.part, condition));
            clauses.len() - 1
        });
        clauses[at].note(condition, &traced.steps);
        clause_of.push(at);
    }
    // A variable is explained where it is first read, so what decides the verdict is read first.
    let mut order: Vec<_> = trace.iter().zip(clause_of).collect();
    order.sort_by_key(|(_, at)| !clauses[*at].is_decisive());
    let mut passwords = NameSet::default();
    for (traced, at) in order {
        let mut scope = HostScope::new(&step.stage, &cache, Some(host));
        scope.locals = &traced.locals;
        let variables = &mut clauses[at].variables;
        for one in &traced.steps {
            reader.read(&scope, std::slice::from_ref(one), variables);
            if is_password(step, one) {
                // The common reader passes over what another part of the task has read.
                let mut feeding = Vec::new();
                Reader::new(step.environment).read(&scope, std::slice::from_ref(one), &mut feeding);
                feeding.iter().for_each(|variable| variable.each(&mut |part| passwords.extend([part.name])));
            }
        }
    }
    for variable in clauses.iter_mut().flat_map(|clause| &mut clause.variables) {
        hide_passwords(variable, &mut passwords);
    }
    clauses.iter_mut().for_each(|clause| clause.hide_terms_with(&passwords));
    clauses.retain(|clause| clause.text.is_some() || !clause.variables.is_empty());
    for (at, condition) in task.keywords.when.iter().enumerate() {
        if !clauses.iter().any(|clause| clause.part == Part::Condition(at)) {
            clauses.push(Clause::new(Part::Condition(at), Some(condition)));
        }
    }
    clauses
}

impl Clause {
    fn new(part: Part, condition: Option<&Expression>) -> Self {
        let (text, location) = (condition.map(|one| one.text().into()), condition.and_then(|one| one.location));
        Self { part, text, location, value: None, terms: Vec::new(), variables: Vec::new(), mentions: Vec::new() }
    }

    /// Whether it is what skips the task, fails it or leaves it open.
    pub fn is_decisive(&self) -> bool {
        match (&self.value, self.part) {
            (None, _) => false,
            (Some(Ok(value)), Part::Condition(_) | Part::Assertion(_)) => !matches!(value.truthy(), Ok(true)),
            (Some(Ok(value)), Part::FailedWhen | Part::Until | Part::ChangedWhen) => value.is_undefined(),
            _ => true,
        }
    }

    fn note(&mut self, condition: Option<&Expression>, steps: &[Step]) {
        let is_broken = |step: &&Step| step.outcome.as_ref().map_or(true, Value::is_undefined);
        let mut open = steps.iter().filter(|step| !matches!(step.kind, StepKind::Secret));
        let Some(step) = (if condition.is_some() { open.next_back() } else { open.find(is_broken) }) else {
            self.value = self.value.take().or(condition.map(|constant| Ok(constant.written.clone())));
            return;
        };
        if let (None, StepKind::Template { text, location, .. }) = (condition, &step.kind) {
            let is_file = self.part == Part::Content;
            let innermost = step.outcome.clone().err().and_then(|fault| fault.into_diagnostic().location);
            (self.text, self.location) =
                (Some(text.clone()).filter(|_| !is_file), innermost.filter(|_| is_file).or(*location));
        }
        self.value = Some(step.outcome.clone());
        for inner in steps.iter().flat_map(|step| &step.steps) {
            match &inner.kind {
                StepKind::Expression(term) => self.mentions.extend_from_slice(&term.mentions),
                StepKind::Variable { name, .. } => self.mentions.push(name.as_str().into()),
                _ => {}
            }
        }
        let shown = step.steps.iter().filter(|inner| condition.is_some() || is_broken(inner));
        shown.for_each(|inner| self.add_terms(inner));
    }

    fn add_terms(&mut self, step: &Step) {
        let StepKind::Expression(term) = &step.kind else { return };
        let is_literal = step.steps.is_empty() && matches!(term.kind, TermKind::Literal);
        let mut known = self.terms.iter().map(|(known, _)| known.text()).chain(self.text.as_deref());
        if !is_literal && known.all(|known| known != term.text()) {
            self.terms.push((term.clone(), step.outcome.clone()));
        }
        step.steps.iter().for_each(|inner| self.add_terms(inner));
    }

    fn hide_terms_with(&mut self, names: &NameSet) {
        let whole = self.value.iter_mut().filter(|_| self.text.is_some()).map(|value| (&self.mentions, value));
        for (mentions, outcome) in whole.chain(self.terms.iter_mut().map(|(term, outcome)| (&term.mentions, outcome))) {
            if names.iter().any(|name| mentions.iter().any(|mention| mention == name.as_str()))
                && outcome.as_ref().is_ok_and(|value| !matches!(value, Value::Bool(_) | Value::Undefined(_)))
            {
                *outcome = hidden(outcome);
            }
        }
    }

    pub(super) fn keep_secret(&mut self) {
        let is_plain = |outcome: &Outcome| matches!(outcome, Ok(Value::Bool(_)));
        let outcomes = self.value.iter_mut().chain(self.terms.iter_mut().map(|(_, outcome)| outcome));
        outcomes.filter(|outcome| !is_plain(outcome)).for_each(|outcome| *outcome = hidden(outcome));
        self.variables.iter_mut().for_each(Variable::keep_secret);
    }
}

/// Masks the variables with these names and those that are made of them, whose names it adds.
fn hide_passwords(variable: &mut Variable, names: &mut NameSet) {
    variable.reads.iter_mut().for_each(|read| hide_passwords(read, names));
    if names.contains(&variable.name) || variable.reads.iter().any(|read| names.contains(&read.name)) {
        names.insert(variable.name);
        variable.keep_secret();
    }
}

/// Whether the step renders an argument that a plan masks.
fn is_password(task_step: &execute::Step, step: &Step) -> bool {
    let StepKind::Template { text, .. } = &step.kind else { return false };
    let mut arguments = task_step.task.spec.arguments.written.as_dict().into_iter().flat_map(|dict| dict.known());
    let is_secret = |key: &Value| key.as_str().is_some_and(|key| task_step.is_secret_argument(key));
    arguments.any(|(key, value)| {
        let marked = task_step.environment.loader.secret_names.marked(value.clone());
        (is_secret(key) || marked.holds(Contents::SECRET)) && holds_template(value, text)
    })
}
