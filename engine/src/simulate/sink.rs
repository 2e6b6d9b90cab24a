//! Where a run's events go. The engine keeps none of them.

use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use super::Member;
use crate::execute::{Effects, Prediction, Reads, Step};
use crate::playbook::{Play, Task};
use crate::source::{FileId, Location, Message};
use crate::value::{Cause, HostId, Name, Value};
use crate::vars::{FactLayer, Level, Made, Stage};

pub struct PlayStart<'a> {
    /// From 0, with `import_playbook` flattened.
    pub number: usize,
    /// The one on the command line that it is part of.
    pub playbook: &'a str,
    pub play: &'a Play,
    /// The variables of the play alone.
    pub stage: &'a Stage<'a>,
    pub name: &'a Message,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BatchEdge {
    Start,
    End,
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
    pub effects: &'a [Effects],
    /// Empty unless the sink wants them.
    pub reads: &'a Reads,
    pub(super) runs: &'a super::hosts::Hosts,
    pub(super) blocks: &'a [super::open_blocks::OpenBlock],
}

impl TaskEvent<'_> {
    /// Why the host may not get to this task at all, such as an include whose condition is unknown.
    pub fn doubt(&self, host: HostId) -> Option<&Arc<Cause>> {
        self.runs[host].path.visible_cause()
    }

    /// For each block around it that has a `rescue` or an `always`, outermost first: the section that it is in, and
    /// whether the block has each of the two.
    pub fn sections(&self) -> impl Iterator<Item = [u8; 3]> {
        let shapes = self.blocks.iter().map(|open| {
            [open.section as u8, u8::from(!open.block.rescue.is_empty()), u8::from(!open.block.always.is_empty())]
        });
        shapes.filter(|[_, has_rescue, has_always]| has_rescue + has_always > 0)
    }

    /// As Ansible prints it: rendered for the first host, after the role's name.
    pub fn title(&self) -> Message {
        self.name().map(|name| self.task.title(name))
    }

    pub fn name(&self) -> Message {
        self.hosts.first().map(|host| self.step.name(*host)).unwrap_or_default()
    }
}

/// Something that the last task has set for one host.
pub struct Assignment<'a> {
    /// The task, and the host that ran it.
    pub made: Made,
    /// The host that gets it. That is another one under `run_once` and `delegate_facts`.
    pub host: HostId,
    pub what: Assigned<'a>,
    /// Why it may not happen.
    pub doubt: Option<&'a Arc<Cause>>,
}

pub enum Assigned<'a> {
    Variable { name: Name, level: Level, location: Location },
    Facts(&'a FactLayer),
}

/// One name in a task's `notify`, and a handler that it leads to.
pub struct Notification<'a> {
    /// The task, and the host that met it.
    pub from: Made,
    pub handler: &'a Arc<Task>,
    /// False if the task is skipped, fails or is known to change nothing.
    pub is_sent: bool,
}

/// What a dynamic include brings to some hosts.
pub struct Inclusion<'a> {
    pub include: &'a Task,
    /// Each with the reason why it only maybe gets these tasks. There is at least one.
    pub hosts: &'a [Member],
    /// With imports expanded, and with the handlers of a role.
    pub tasks: &'a [&'a Arc<Task>],
}

/// A file that has given the run something.
pub struct LoadedFile {
    pub file: FileId,
    pub kind: FileKind,
    /// The play, role, import or task that asks for it first.
    pub by: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Plays, tasks, handlers or a role's dependencies.
    Tasks,
    /// Those of a role, of `vars_files` or of `include_vars`.
    Variables,
    /// A template or another file that a task reads. It is told only under [`Wants::READS`].
    Source,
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
    /// It is a handler, and the one at this place gets the notifications for its name.
    Shadowed(Location),
    /// It is in a `rescue`, and nothing has failed.
    NothingToRescue,
    /// Smart gathering finds facts in the cache.
    FactsAreCached,
    Failed,
    /// A `meta` task has ended the play or the role.
    Ended,
}

bitflags::bitflags! {
    /// What a run works out only for a sink that asks.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Wants: u8 {
        /// [`Prediction::resolved`]
        const VALUES = 1;
        /// [`TaskEvent::reads`]
        const READS = 1 << 1;
        /// [`Sink::left_out`]
        const LEFT_OUT = 1 << 2;
        /// [`Sink::assigned`], [`Sink::notified`], [`Sink::included`] and [`Sink::loaded`]
        const RESOLVED = 1 << 3;
        /// [`Resolved::access`](crate::execute::Resolved::access), together with `VALUES`
        const ACCESS = 1 << 4;
        /// [`Resolved::keywords`](crate::execute::Resolved::keywords) and `delivery`, together with `VALUES`
        const KEYWORDS = 1 << 5;
    }
}

/// Turns a value of a prediction into a smaller one that stands for it. It runs on any thread.
pub type Packer = Arc<dyn Fn(&Value) -> Value + Send + Sync>;

/// Hears a run. The calls come in this order, all on the thread that called [`simulate`](super::simulate):
///
/// ```text
/// wants, packer, start
/// for each play:
///     play, loaded...
///     for each batch, if the play is reached:
///         batch(Start)
///         for each task, in the order of the run:
///             left_out...     the hosts that do not meet it
///             task            the hosts that do, if there are any
///             loaded..., assigned...
///             if it is an include, for each group of hosts: included, loaded..., and the included tasks
///         at each flush, before its first handler:
///             notified...
///         notified..., loaded..., batch(End)
/// ```
///
/// A notification is told when its handler is settled: at the next flush of its host, or else at the end of the
/// batch. That of a handler is told right after its `task`.
///
/// An error in the input, or a `Break`, ends the run at once. Nothing is told of the rounds that the engine goes
/// through only to find out what a loop or a race may set.
pub trait Sink {
    fn wants(&self) -> Wants {
        Wants::empty()
    }

    /// For a sink that wants values. A task's event holds those of all its hosts at once, which may be a large file
    /// for each, so they are packed as they are made. That is left out if another sink wants them too.
    fn packer(&self) -> Option<Packer> {
        None
    }

    /// The variables beside the inventory and the cached facts have been read, and no playbook yet.
    fn start(&mut self) {}

    fn play(&mut self, _start: &PlayStart) -> ControlFlow<()> {
        Continue(())
    }

    /// `stage` has the variables of the play alone.
    fn batch(&mut self, _stage: &Stage, _hosts: &[HostId], _edge: BatchEdge) -> ControlFlow<()> {
        Continue(())
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()>;

    fn left_out(&mut self, _task: &Arc<Task>, _hosts: &[HostId], _reason: LeftOut) {}

    fn assigned(&mut self, _assignment: &Assignment) {}

    fn notified(&mut self, _notification: &Notification) {}

    fn included(&mut self, _inclusion: &Inclusion) {}

    /// Once for each file.
    fn loaded(&mut self, _file: &LoadedFile) {}
}
