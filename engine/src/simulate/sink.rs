//! Where a run's events go. The engine keeps none of them.

use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use ecow::EcoString;

use super::Member;
use crate::execute::{Effect, Prediction, Reads, Step};
use crate::playbook::{Play, Task};
use crate::value::{Cause, HostId};
use crate::vars::{PathCondition, Stage};

pub struct PlayStart<'a> {
    /// From 0, with `import_playbook` flattened.
    pub number: usize,
    /// The one on the command line that it is part of.
    pub playbook: &'a str,
    pub play: &'a Play,
    /// The variables of the play alone.
    pub stage: &'a Stage<'a>,
    pub name: &'a str,
    /// `hosts`, rendered.
    pub patterns: &'a [String],
    /// Those that the patterns and `--limit` select, each with the reason why that is not certain.
    pub hosts: &'a [Member],
    /// How many batches `serial` makes of them.
    pub batches: usize,
    /// Why that is unknown. One batch then stands for all.
    pub batches_doubt: Option<&'a Arc<Cause>>,
    /// Whether the run may get this far. It does not once a whole batch has failed.
    pub is_reached: bool,
}

/// One task, with the variables as they are just before it.
pub struct TaskEvent<'a> {
    pub play: usize,
    /// The task's number in the order of the run, which `Made::step` refers to.
    pub number: u32,
    /// It can run the task again for a host, watched.
    pub step: &'a Step<'a>,
    pub task: &'a Arc<Task>,
    /// Each host that meets the task, in the play's order.
    pub hosts: &'a [HostId],
    /// One for each of `hosts`.
    pub predictions: &'a [Prediction],
    /// One list for each of `hosts`.
    pub effects: &'a [Vec<Effect>],
    /// Empty unless the sink wants them.
    pub reads: &'a Reads,
    pub(super) path: &'a dyn Fn(HostId) -> &'a PathCondition,
}

impl TaskEvent<'_> {
    /// Why the host may not get to this task at all, such as an include whose condition is unknown.
    pub fn doubt(&self, host: HostId) -> Option<&Arc<Cause>> {
        (self.path)(host).visible_cause()
    }

    /// As Ansible prints it: rendered for the first host, after the role's name.
    pub fn title(&self) -> String {
        self.task.title(&self.name())
    }

    pub fn name(&self) -> EcoString {
        self.hosts.first().map(|host| self.step.name(*host)).unwrap_or_default()
    }
}

/// Why hosts that are in a play do not meet one of its tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LeftOut {
    Tags,
    StartAtTask,
    /// Its role has run already.
    RoleHasRun,
    /// `run_once` gave it to another host.
    RunOnce,
    /// It is a handler, and nothing has notified it at this flush.
    NotNotified,
    /// It is in a `rescue`, and nothing has failed.
    NothingToRescue,
    /// Smart gathering finds facts in the cache.
    FactsAreCached,
    Failed,
    /// A `meta` task has ended the play or the role.
    Ended,
}

/// Each method can end the run by breaking.
pub trait Sink {
    /// Whether predictions have to carry their arguments and other values.
    fn wants_values(&self) -> bool {
        false
    }

    fn wants_reads(&self) -> bool {
        false
    }

    /// Whether [`Self::left_out`] has to be called.
    fn wants_left_out(&self) -> bool {
        false
    }

    /// The variables beside the inventory and the cached facts have been read, and no playbook yet.
    fn start(&mut self) {}

    fn play(&mut self, _start: &PlayStart) -> ControlFlow<()> {
        Continue(())
    }

    /// One batch of the play's hosts starts, or has ended. `stage` has the variables of the play alone.
    fn batch(&mut self, _stage: &Stage, _hosts: &[HostId], _has_ended: bool) -> ControlFlow<()> {
        Continue(())
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()>;

    fn left_out(&mut self, _task: &Arc<Task>, _hosts: &[HostId], _reason: LeftOut) {}
}
