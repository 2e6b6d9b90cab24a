//! The variables that a watched evaluation read, each with those that it is made of.

use ecow::EcoString;
use rustc_hash::FxHashSet;

use super::history::Setting;
use super::origin::{Origin, origins};
use crate::execute::Prediction;
use crate::jinja::{Environment, Evaluator, Memo, Owner, Step, StepKind, is_global};
use crate::name;
use crate::value::{Contents, HostId, Name, Outcome, Value};
use crate::vars::HostScope;

/// A template that reads one variable of every host is explained for this many of them.
const MOST_OTHER_HOSTS: usize = 3;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    /// The part that was read, such as `users[0].name`, or else the name.
    pub path: EcoString,
    /// The host, where it was read through `hostvars`.
    pub of_host: Option<HostId>,
    /// How many further hosts it was read of.
    pub more_hosts: usize,
    /// Of `path`, rendered.
    pub value: Outcome,
    /// The winner first.
    pub origins: Vec<Origin>,
    /// What the winner's templates read, or the `set_fact` that made it. None is listed twice in one explanation.
    pub reads: Vec<Variable>,
    /// It is read while its own value is being rendered.
    pub closes_cycle: bool,
    /// The task that made the winner, once a [`History`](super::History) has filled it in.
    pub setting: Option<Setting>,
    pub without: Option<Without>,
}

/// What the same point of the run would give if the winning definition were not there.
#[derive(Clone, Debug)]
pub struct Without {
    /// Of the whole variable.
    pub value: Outcome,
    pub prediction: Option<Prediction>,
}

impl Variable {
    /// With no value yet.
    pub(super) fn bare(name: Name, origins: Vec<Origin>) -> Self {
        let (path, value, reads) = (name.as_str().into(), Ok(Value::None), Vec::new());
        Self {
            name,
            path,
            of_host: None,
            more_hosts: 0,
            value,
            origins,
            reads,
            closes_cycle: false,
            setting: None,
            without: None,
        }
    }

    /// This one and all that it is made of, each before its own parts.
    pub fn each<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.reads.iter().for_each(|read| read.each(visit));
    }

    pub(super) fn keep_secret(&mut self) {
        self.value = hidden(&self.value);
        self.origins.iter_mut().for_each(|origin| origin.written = origin.written.clone().secret());
        self.without.iter_mut().for_each(|without| without.value = hidden(&without.value));
        self.reads.iter_mut().for_each(Self::keep_secret);
    }
}

/// For `no_log`. The message of an error may quote a value.
pub(super) fn hidden(outcome: &Outcome) -> Outcome {
    match outcome {
        Ok(value) => Ok(value.clone().secret()),
        Err(_) => Err(crate::value::Fault::error("it fails under no_log")),
    }
}

/// A variable's value with its templates rendered.
pub fn value_of(scope: &HostScope, environment: &Environment, memo: &mut Memo, name: Name) -> Outcome {
    match crate::jinja::Scope::variable(scope, Owner::Task, name).value {
        Some(raw) => Evaluator::new(environment, scope, memo).render_leniently(&raw),
        None => Ok(Value::undefined(format!("'{name}' is undefined"))),
    }
}

/// Whether an expression only picks a variable or a part of it.
pub fn is_path(text: &str) -> bool {
    let mut depth = 0;
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth > 0 || c.is_alphanumeric() || "_.]".contains(c)
        })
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

/// Turns steps into variables.
pub(super) struct Reader<'a> {
    environment: &'a Environment<'a>,
    seen: FxHashSet<(Owner, EcoString)>,
    used_whole: crate::value::NameSet,
    /// The variables whose values are being rendered.
    open: Vec<(Owner, Name)>,
}

impl<'a> Reader<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        Self { environment, seen: FxHashSet::default(), used_whole: Default::default(), open: Vec::new() }
    }

    pub fn read(&mut self, scope: &HostScope, steps: &[Step], into: &mut Vec<Variable>) {
        steps.iter().for_each(|step| self.step(scope, step, None, into));
    }

    /// `picked` is the expression right around the step, if that only picks a part of a variable.
    fn step(&mut self, scope: &HostScope, step: &Step, picked: Option<(&str, &Outcome)>, into: &mut Vec<Variable>) {
        match &step.kind {
            StepKind::Expression(text) => {
                let picked = is_path(text).then_some((text.as_str(), &step.outcome));
                step.steps.iter().for_each(|inner| self.step(scope, inner, picked, into));
                if picked.is_some() && !self.environment.loader.dialect.lazy_variables() {
                    self.narrow(text, &step.outcome, into);
                }
            }
            // Where variables are lazy, a member is rendered only after its variable has been read.
            StepKind::Template { text, .. } => {
                let holds =
                    |one: &&mut Variable| one.origins.iter().any(|origin| holds_template(&origin.written, text));
                match into.iter_mut().rfind(holds) {
                    Some(holder) => self.read(scope, &step.steps, &mut holder.reads),
                    None => self.read(scope, &step.steps, into),
                }
            }
            StepKind::Variable { .. } if matches!(step.outcome, Ok(Value::View(_) | Value::Omit)) => {}
            StepKind::Variable { owner, name, member } => {
                let is_of_name = |text: &str| text.split(['.', '[']).next() == Some(name.as_str());
                let (path, value) = match (picked.filter(|(text, _)| is_of_name(text) && *owner == Owner::Task), member)
                {
                    (Some((text, outcome)), _) => (text.into(), outcome),
                    (None, Some(key)) => (ecow::eco_format!("{name}.{key}"), &step.outcome),
                    (None, None) => (name.as_str().into(), &step.outcome),
                };
                let fact = member.as_deref().filter(|_| *name == name!("ansible_facts"));
                self.variable(scope, (*owner, *name, fact), path, value, &step.steps, into);
            }
        }
    }

    /// Before 2.19 a variable is rendered whole, before the template picks a part of it. The part says more.
    fn narrow(&mut self, path: &EcoString, value: &Outcome, into: &mut Vec<Variable>) {
        let name = path.split(['.', '[']).next().unwrap_or_default();
        let Some(at) = into.iter().rposition(|one| one.name.as_str() == name && one.of_host.is_none()) else { return };
        if path == name {
            self.used_whole.insert(into[at].name);
        } else if self.used_whole.contains(&into[at].name) || !self.seen.insert((Owner::Task, path.clone())) {
        } else if into[at].path == name {
            (into[at].path, into[at].value) = (path.clone(), value.clone());
        } else if !name.starts_with("ansible_facts") && name != "groups" {
            let other = Variable { path: path.clone(), value: value.clone(), reads: Vec::new(), ..into[at].clone() };
            into.push(other);
        }
    }

    fn variable(
        &mut self,
        scope: &HostScope,
        (owner, name, fact): (Owner, Name, Option<&str>),
        path: EcoString,
        value: &Outcome,
        steps: &[Step],
        into: &mut Vec<Variable>,
    ) {
        let of_host = if let Owner::Host(host) = owner { Some(host) } else { None };
        let closes_cycle = self.open.contains(&(owner, name));
        if !closes_cycle && !self.seen.insert((owner, path.clone())) {
            return;
        }
        let mut alike = into.iter_mut().filter(|one| of_host.and(one.of_host).is_some() && one.path == path);
        if let Some(last) = alike.nth(MOST_OTHER_HOSTS - 1) {
            last.more_hosts += 1;
            return;
        }
        let origins = origins(scope, owner, name, fact);
        if origins.is_empty() && is_global(name) {
            return;
        }
        let mut reads = Vec::new();
        self.open.push((owner, name));
        self.read(scope, steps, &mut reads);
        self.open.pop();
        let value = match value {
            Ok(raw) if raw.holds(Contents::TEMPLATE) && owner == Owner::Task => {
                Evaluator::new(self.environment, scope, &mut Memo::default()).render_leniently(raw)
            }
            other => other.clone(),
        };
        into.push(Variable { path, of_host, value, reads, closes_cycle, ..Variable::bare(name, origins) });
    }
}
