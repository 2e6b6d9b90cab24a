//! Explanations, as plain data. They come from the evaluator that a plan uses, with one host and task watched.
//!
//! Inside any pass, [`Evaluation::of`] explains a task and [`origins`] a definition. A [`History`] that has seen the
//! earlier tasks follows their values through `set_fact`.

mod case;
mod clause;
mod elsewhere;
mod evaluation;
mod failures;
mod history;
mod origin;
mod pattern;
mod point;
mod reader;
mod route;
mod scout;
mod sighting;
mod var;
mod variable;
mod why;

use std::borrow::Cow;

pub use case::{Case, Occurrence, Reason, Unreached};
pub use clause::Clause;
pub use elsewhere::{Absence, Elsewhere};
pub use evaluation::{Evaluation, Item};
pub use history::{History, Notifier, Setting};
pub use origin::{Loss, Origin, Source, origins};
pub use pattern::TaskPattern;
pub use point::{Point, View, at_point};
pub use reader::is_path;
pub use route::{Link, route};
pub use sighting::Sighting;
pub use var::{Change, VarReport, var};
pub use variable::{Variable, Without, value_of};
pub use why::why;

use crate::input::Input;
use crate::inventory::Inventory;
use crate::jinja::Environment;
use crate::simulate::{Options, Sink, TaskEvent, simulate};
use crate::source::Diagnostic;
use crate::value::HostId;
use crate::vars::Store;

/// The run that a question is about.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub input: &'a Input,
    pub environment: &'a Environment<'a>,
    /// The one host that is asked about. All are still simulated.
    pub host: Option<&'a str>,
}

/// An answer, with the hosts that it speaks of.
pub struct Findings<T> {
    pub answer: T,
    /// The error that stops the run. The answer covers what comes before it.
    pub stopped: Option<Diagnostic>,
    store: Option<Store>,
    /// As the last play before an error had it.
    inventory: Option<Inventory>,
}

impl<T> Findings<T> {
    /// With the hosts that the run adds.
    pub fn inventory<'a>(&'a self, input: &'a Input) -> &'a Inventory {
        self.store.as_ref().map(|store| &store.inventory).or(self.inventory.as_ref()).unwrap_or(&input.inventory)
    }

    pub(crate) fn with<U>(self, answer: U) -> Findings<U> {
        Findings { answer, stopped: self.stopped, store: self.store, inventory: self.inventory }
    }
}

impl Run<'_> {
    fn host_in(&self, inventory: &Inventory) -> Option<HostId> {
        inventory.host_named(self.host?)
    }

    /// Of the hosts that are asked about, in `moment.hosts`.
    fn positions(&self, event: &TaskEvent) -> Vec<usize> {
        match self.host.map(|_| self.host_in(&event.step.stage.store.inventory)) {
            None => (0..event.hosts.len()).collect(),
            Some(asked) => Vec::from_iter(event.hosts.iter().position(|host| Some(*host) == asked)),
        }
    }

    /// The error is for a host that does not exist.
    pub(crate) fn simulate(&self, sink: &mut dyn Sink) -> Result<Findings<()>, Diagnostic> {
        let mut sink = KeepsInventory { sink, inventory: Cow::Borrowed(&self.input.inventory) };
        let (store, stopped) = match simulate(self.input, self.environment, Options::default(), &mut sink) {
            Ok(ending) => (Some(ending.store), None),
            Err(error) => (None, Some(error)),
        };
        let inventory = if let Cow::Owned(grown) = sink.inventory { Some(grown) } else { None };
        let findings = Findings { answer: (), stopped, store, inventory };
        let inventory = findings.inventory(self.input);
        match self.host.filter(|name| inventory.host_named(name).is_none()) {
            Some(name) => Err(inventory.no_host(name)),
            None => Ok(findings),
        }
    }
}

/// An error takes the run's inventory with it, and the answer so far may name hosts that the run has added.
struct KeepsInventory<'a, 's> {
    sink: &'s mut dyn Sink,
    inventory: Cow<'a, Inventory>,
}

impl KeepsInventory<'_, '_> {
    fn keep(&mut self, current: &Inventory) {
        if current.hosts().len() != self.inventory.hosts().len() {
            self.inventory = Cow::Owned(current.clone());
        }
    }
}

impl Sink for KeepsInventory<'_, '_> {
    fn wants_reads(&self) -> bool {
        self.sink.wants_reads()
    }

    fn wants_left_out(&self) -> bool {
        self.sink.wants_left_out()
    }

    fn play(&mut self, start: &crate::simulate::PlayStart) -> std::ops::ControlFlow<()> {
        self.keep(&start.stage.store.inventory);
        self.sink.play(start)
    }

    fn batch(&mut self, stage: &crate::vars::Stage, hosts: &[HostId], has_ended: bool) -> std::ops::ControlFlow<()> {
        self.sink.batch(stage, hosts, has_ended)
    }

    fn task(&mut self, event: &TaskEvent) -> std::ops::ControlFlow<()> {
        self.keep(&event.step.stage.store.inventory);
        self.sink.task(event)
    }

    fn left_out(
        &mut self,
        task: &std::sync::Arc<crate::playbook::Task>,
        hosts: &[HostId],
        reason: crate::simulate::LeftOut,
    ) {
        self.sink.left_out(task, hosts, reason);
    }
}
