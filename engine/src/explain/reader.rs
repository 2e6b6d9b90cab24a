//! Turns the steps of a watched evaluation into the variables that mattered.

use ecow::EcoString;
use rustc_hash::FxHashSet;

use super::origin::origins;
use super::variable::Variable;
use crate::jinja::{Environment, Evaluator, Memo, Owner, Step, StepKind, is_global};
use crate::name;
use crate::value::{Contents, Name, Outcome, Value};
use crate::vars::HostScope;

/// A template that reads one variable of every host is explained for this many of them.
const MOST_OTHER_HOSTS: usize = 3;

/// Whether an expression only picks a variable or a part of it.
pub fn is_path(text: &str) -> bool {
    let mut depth = 0;
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth > 0 || c.is_alphanumeric() || "_.]".contains(c)
        })
}

/// The variable that an expression starts with.
pub(super) fn head(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(text)
}

/// The part of a variable's value that a path picks, as far as its keys are constants.
fn picked_part<'v>(whole: &'v Value, path: &str) -> &'v Value {
    let (mut part, mut rest) = (whole, &path[head(path).len()..]);
    while !rest.is_empty() {
        let (key, after) = match rest.strip_prefix('[') {
            Some(inner) => inner.split_once(']').unwrap_or((inner, "")),
            None => rest.get(1..).map_or(("", ""), |inner| inner.split_at(head(inner).len())),
        };
        let is_constant = rest.starts_with('.') || key.starts_with(['\'', '"']);
        let member = match part.as_list() {
            Some(list) => key.parse().ok().and_then(|at: usize| list.members().get(at)),
            None => part.get(key.trim_matches(['\'', '"'])).filter(|_| is_constant),
        };
        let Some(member) = member else { break };
        (part, rest) = (member, after);
    }
    part
}

pub(super) fn holds_template(value: &Value, text: &str) -> bool {
    match value {
        _ if !value.holds(Contents::TEMPLATE) => false,
        Value::Template(template) => template.text.as_str() == text,
        Value::List(list) => list.members().iter().any(|member| holds_template(member, text)),
        Value::Dict(dict) => dict.known().values().any(|member| holds_template(member, text)),
        _ => false,
    }
}

/// The expression around a variable, if that only picks a part of it, with its value.
type Picked<'s> = Option<(&'s str, &'s Outcome)>;

pub(super) struct Reader<'a> {
    environment: &'a Environment<'a>,
    seen: FxHashSet<(Owner, EcoString)>,
    /// The variables whose values are being rendered.
    open: Vec<(Owner, Name)>,
}

impl<'a> Reader<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        Self { environment, seen: FxHashSet::default(), open: Vec::new() }
    }

    pub fn read(&mut self, scope: &HostScope, steps: &[Step], into: &mut Vec<Variable>) {
        steps.iter().for_each(|step| self.step(scope, step, None, &[], into));
    }

    /// Before 2.19, a template renders every variable that it names before it starts. Such a variable counts where
    /// an expression uses it, or if it is what keeps the template from starting.
    fn template(&mut self, scope: &HostScope, steps: &[Step], into: &mut Vec<Variable>) {
        let is_variable = |step: &&Step| matches!(step.kind, StepKind::Variable { .. });
        let (early, rest) = steps.split_at(steps.iter().take_while(is_variable).count());
        if rest.iter().all(is_secret) {
            return self.read(scope, early, into);
        }
        rest.iter().for_each(|step| self.step(scope, step, None, early, into));
    }

    fn step(&mut self, scope: &HostScope, step: &Step, picked: Picked, early: &[Step], into: &mut Vec<Variable>) {
        match &step.kind {
            StepKind::Expression(text) => {
                let (picked, name) = (is_path(text).then_some((text.as_str(), &step.outcome)), head(text));
                let has_own_step =
                    |inner: &Step| matches!(&inner.kind, StepKind::Expression(text) if head(text) == name);
                let is_it =
                    |one: &&Step| matches!(&one.kind, StepKind::Variable { name: read, .. } if read.as_str() == name);
                if let Some(variable) = early.iter().find(is_it).filter(|_| !step.steps.iter().any(has_own_step)) {
                    self.variable(scope, variable, picked, into);
                }
                step.steps.iter().for_each(|inner| self.step(scope, inner, picked, early, into));
            }
            // Where variables are lazy, a member is rendered only after its variable has been read.
            StepKind::Template { text, .. } => {
                let holds =
                    |one: &&mut Variable| one.origins.iter().any(|origin| holds_template(&origin.written, text));
                match into.iter_mut().rfind(holds) {
                    Some(holder) => self.template(scope, &step.steps, &mut holder.reads),
                    None => self.template(scope, &step.steps, into),
                }
            }
            StepKind::Variable { .. } => self.variable(scope, step, picked, into),
            StepKind::Secret => {}
        }
    }

    fn variable(&mut self, scope: &HostScope, step: &Step, picked: Picked, into: &mut Vec<Variable>) {
        let StepKind::Variable { owner, name, ref member } = step.kind else { return };
        if matches!(step.outcome, Ok(Value::View(_) | Value::Omit)) {
            return;
        }
        let (path, value): (EcoString, _) = match (picked.filter(|(text, _)| head(text) == name.as_str()), member) {
            (Some((text, outcome)), _) => (text.into(), outcome),
            (None, Some(key)) => (ecow::eco_format!("{name}.{key}"), &step.outcome),
            (None, None) => (name.as_str().into(), &step.outcome),
        };
        let of_host = if let Owner::Host(host) = owner { Some(host) } else { None };
        let closes_cycle = self.open.contains(&(owner, name)) && step.steps.is_empty() && !is_usable(&step.outcome);
        if !closes_cycle && !self.seen.insert((owner, path.clone())) {
            return;
        }
        let mut alike = into.iter_mut().filter(|one| of_host.and(one.of_host).is_some() && one.path == path);
        if let Some(last) = alike.nth(MOST_OTHER_HOSTS - 1) {
            last.more_hosts += 1;
            return;
        }
        let origins = origins(scope, owner, name, member.as_deref().filter(|_| name == name!("ansible_facts")));
        if origins.is_empty() && is_global(name) {
            return;
        }
        let matters = |inner: &&Step| match &inner.kind {
            StepKind::Template { text, .. } if path != name.as_str() && is_usable(&inner.outcome) => {
                origins.iter().any(|origin| holds_template(picked_part(&origin.written, &path), text))
            }
            _ => true,
        };
        let mut reads = Vec::new();
        self.open.push((owner, name));
        step.steps.iter().filter(matters).for_each(|inner| self.step(scope, inner, None, &[], &mut reads));
        self.open.pop();
        // A reader of their own, so that the others are the same with and without them.
        let (mut apart, mut secret_reads) = (Self::new(self.environment), Vec::new());
        step.steps.iter().filter(|inner| is_secret(inner)).for_each(|inner| apart.read(scope, &inner.steps, &mut secret_reads));
        let value = match value {
            Ok(raw) if raw.holds(Contents::TEMPLATE) && owner == Owner::Task => {
                Evaluator::new(self.environment, scope, &mut Memo::default()).render_leniently(raw)
            }
            other => other.clone(),
        };
        into.push(Variable { path, of_host, value, reads, secret_reads, closes_cycle, ..Variable::bare(name, origins) });
    }
}

fn is_secret(step: &Step) -> bool {
    matches!(step.kind, StepKind::Secret)
}

fn is_usable(outcome: &Outcome) -> bool {
    outcome.as_ref().is_ok_and(|value| !value.is_undefined())
}
