//! One run for several sinks.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::{
    Assignment, BatchEdge, Inclusion, LeftOut, LoadedFile, Notification, Packer, PlayStart, Sink, TaskEvent, Wants,
};
use crate::execute::Prediction;
use crate::playbook::Task;
use crate::value::HostId;
use crate::vars::Stage;

/// Tells each sink, in their order, what it would hear if it were alone. Any of them can end the run.
pub struct Fanout<'s> {
    sinks: Vec<&'s mut dyn Sink>,
}

impl<'s> Fanout<'s> {
    pub fn new(sinks: impl IntoIterator<Item = &'s mut dyn Sink>) -> Self {
        Self { sinks: sinks.into_iter().collect() }
    }

    fn wanting(&mut self, wanted: Wants) -> impl Iterator<Item = &mut &'s mut dyn Sink> {
        self.sinks.iter_mut().filter(move |sink| sink.wants().contains(wanted))
    }
}

impl Sink for Fanout<'_> {
    fn wants(&self) -> Wants {
        self.sinks.iter().map(|sink| sink.wants()).collect()
    }

    fn packer(&self) -> Option<Packer> {
        let mut readers = self.sinks.iter().filter(|sink| sink.wants().contains(Wants::VALUES));
        readers.next()?.packer().filter(|_| readers.next().is_none())
    }

    fn start(&mut self) {
        self.sinks.iter_mut().for_each(|sink| sink.start());
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.sinks.iter_mut().try_for_each(|sink| sink.play(start))
    }

    fn batch(&mut self, stage: &Stage, hosts: &[HostId], edge: BatchEdge) -> ControlFlow<()> {
        self.sinks.iter_mut().try_for_each(|sink| sink.batch(stage, hosts, edge))
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        let has_values = self.wants().contains(Wants::VALUES);
        self.sinks.iter_mut().try_for_each(|sink| {
            if !has_values || sink.wants().contains(Wants::VALUES) {
                return sink.task(event);
            }
            let bare = event.predictions.iter().map(|prediction| Prediction { resolved: None, ..prediction.clone() });
            sink.task(&TaskEvent { predictions: &bare.collect::<Vec<_>>(), ..*event })
        })
    }

    fn left_out(&mut self, task: &Arc<Task>, hosts: &[HostId], reason: LeftOut) {
        self.wanting(Wants::LEFT_OUT).for_each(|sink| sink.left_out(task, hosts, reason));
    }

    fn assigned(&mut self, assignment: &Assignment) {
        self.wanting(Wants::RESOLVED).for_each(|sink| sink.assigned(assignment));
    }

    fn notified(&mut self, notification: &Notification) {
        self.wanting(Wants::RESOLVED).for_each(|sink| sink.notified(notification));
    }

    fn included(&mut self, inclusion: &Inclusion) {
        self.wanting(Wants::RESOLVED).for_each(|sink| sink.included(inclusion));
    }

    fn loaded(&mut self, file: &LoadedFile) {
        self.wanting(Wants::RESOLVED).for_each(|sink| sink.loaded(file));
    }
}
