//! Where and as whom a task would run that had no keywords or variables of its own.

use std::sync::Arc;

use super::{Access, Conditions, Execution, Step};
use crate::playbook::{FrameKind, Task, TaskSpec};
use crate::value::{Dict, HostId};
use crate::vars::Stage;

impl Step<'_> {
    /// For a task that stands directly in this step's play. It is empty for a host on which that would fail.
    pub fn usual_access(&self, hosts: &[HostId]) -> Vec<Access> {
        let mut frames = std::iter::successors(Some(&self.task.frame), |frame| frame.parent.as_ref());
        let frame = frames.find(|frame| matches!(frame.kind, FrameKind::Play));
        let Some((frame, play)) = frame.zip(self.stage.play) else { return vec![Access::default(); hosts.len()] };
        let spec = Arc::new(TaskSpec::implicit("", "ping", Dict::default().into(), frame.location));
        let task = Task { spec, frame: frame.clone(), keywords: frame.keywords.clone(), module: None };
        let stage = Stage::at_task(self.stage.input, self.stage.store, play, &task);
        let conditions = Conditions { keeps_access: true, ..self.conditions };
        let step = Step::new(stage, &task, self.environment, self.modules, conditions);
        let mut scratch = step.scratch();
        let access = |host: &HostId| {
            let mut execution = Execution::new(&step, scratch.parts(), *host);
            execution.is_connected = true;
            execution.access().ok().flatten().unwrap_or_default()
        };
        hosts.iter().map(access).collect()
    }
}
