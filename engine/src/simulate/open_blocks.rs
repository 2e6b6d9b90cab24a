//! The blocks around the current task, and which section of each it is in.

use std::sync::Arc;

use super::{Flow, Simulation};
use crate::playbook::Block;
use crate::value::HostId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Tasks,
    Rescue,
    Always,
}

#[derive(Clone)]
pub(super) struct OpenBlock {
    pub block: Arc<Block>,
    pub section: Section,
    /// How long the batch's list of missed nodes was when the block's own tasks ended.
    missed_by_end_of_tasks: Option<usize>,
}

impl Simulation<'_, '_> {
    pub(super) fn open_block(&mut self, block: &Arc<Block>, hosts: &[HostId]) -> Flow {
        let (first, depth) = (self.batch.missed.len(), self.batch.open_blocks.len());
        let open = OpenBlock { block: block.clone(), section: Section::Tasks, missed_by_end_of_tasks: None };
        self.batch.open_blocks.push(open);
        let flow = self.block(block, hosts);
        let end = self.batch.open_blocks.drain(depth..).next().and_then(|open| open.missed_by_end_of_tasks);
        self.keep_missed_in_block(block, first..end.unwrap_or(self.batch.missed.len()), hosts);
        flow
    }

    pub(super) fn enter_section(&mut self, section: Section) {
        if let Some(open) = self.batch.open_blocks.last_mut() {
            open.section = section;
            open.missed_by_end_of_tasks.get_or_insert(self.batch.missed.len());
        }
    }
}
