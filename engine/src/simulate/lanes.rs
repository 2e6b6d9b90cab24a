//! Evaluating one task for many hosts, on several threads.

use rayon::prelude::*;

use super::Packer;
use super::packing::Packing;
use crate::execute::{Effect, Prediction, Reads, Step};
use crate::value::HostId;
use crate::vars::{Columns, Lanes};

/// Fewer hosts than this are not worth another thread.
const LEAST_PER_THREAD: usize = 128;
/// A column has room for every host, so it is not worth making for a task that this few of them meet.
const LEAST_SHARE: usize = 32;
const LEAST_FOR_COLUMNS: usize = 4;

/// One for each of the task's hosts.
#[derive(Default)]
pub(super) struct Results {
    pub predictions: Vec<Prediction>,
    pub effects: Vec<Vec<Effect>>,
    pub reads: Reads,
}

impl Results {
    fn with_capacity(hosts: usize) -> Self {
        Self { predictions: Vec::with_capacity(hosts), effects: Vec::with_capacity(hosts), reads: Reads::default() }
    }
}

#[derive(Default)]
pub(super) struct Workers {
    /// `None` leaves it to the number of hosts and of processors.
    pub threads: Option<usize>,
    packer: Option<Packer>,
    lanes: Option<Lanes>,
    /// One for each lane.
    columns: Vec<Option<Columns>>,
}

impl Workers {
    pub fn new(threads: Option<usize>, packer: Option<Packer>) -> Self {
        Self { threads, packer, ..Self::default() }
    }

    pub fn execute(&mut self, step: &Step, hosts: &[HostId]) -> Results {
        let all = step.stage.store.inventory.hosts().len();
        let packer = self.packer.as_ref();
        if hosts.len() == 1 {
            return run(step, packer, hosts.iter().copied(), 1, None);
        }
        let worth = |hosts: usize| {
            if hosts < 2 * LEAST_PER_THREAD { 1 } else { rayon::current_num_threads().min(hosts / LEAST_PER_THREAD) }
        };
        let lanes = Lanes::new(self.threads.unwrap_or_else(|| worth(all)), all);
        if self.lanes.replace(lanes) != Some(lanes) {
            self.columns = (0..lanes.count()).map(|_| Some(Columns::new(lanes))).collect();
        }
        let uses_columns = step.reuses()
            && hosts.len() * LEAST_SHARE >= all
            && (self.threads.is_some() || hosts.len() >= LEAST_FOR_COLUMNS);
        let is_parallel = self.threads.unwrap_or_else(|| worth(hosts.len())) > 1;
        if lanes.count() == 1 || !(uses_columns || is_parallel) {
            return run(
                step,
                packer,
                hosts.iter().copied(),
                hosts.len(),
                self.columns.first_mut().filter(|_| uses_columns),
            );
        }
        // Neighbours are nearly always in the same lane, so the results are merged a stretch at a time.
        let mut stretches: Vec<(usize, &[HostId])> = Vec::new();
        stretches.extend(
            hosts
                .chunk_by(|one, next| lanes.is_same_block(*one, *next))
                .map(|stretch| (lanes.lane_of(stretch[0]), stretch)),
        );
        let of_lane = |(lane, columns): (usize, &mut Option<Columns>)| {
            let own = || stretches.iter().filter(move |(known, _)| *known == lane).map(|(_, stretch)| *stretch);
            let results = run(
                step,
                packer,
                own().flatten().copied(),
                own().map(<[_]>::len).sum(),
                uses_columns.then_some(columns),
            );
            (results.predictions.into_iter(), results.effects.into_iter(), results.reads)
        };
        let mut by_lane: Vec<_> = match is_parallel {
            true => self.columns.par_iter_mut().enumerate().map(of_lane).collect(),
            false => self.columns.iter_mut().enumerate().map(of_lane).collect(),
        };
        let mut merged = Results::with_capacity(hosts.len());
        for (lane, stretch) in &stretches {
            merged.predictions.extend(by_lane[*lane].0.by_ref().take(stretch.len()));
            merged.effects.extend(by_lane[*lane].1.by_ref().take(stretch.len()));
        }
        by_lane.into_iter().for_each(|(_, _, reads)| merged.reads.extend(reads));
        merged
    }
}

fn run(
    step: &Step,
    packer: Option<&Packer>,
    hosts: impl Iterator<Item = HostId>,
    count: usize,
    mut columns: Option<&mut Option<Columns>>,
) -> Results {
    let (mut scratch, mut results) =
        (step.scratch_with(columns.as_mut().and_then(|kept| kept.take())), Results::with_capacity(count));
    let mut packing = Packing::new(packer);
    for host in hosts {
        let executed = step.execute(host, &mut scratch);
        results.predictions.push(packing.packed(executed.prediction));
        results.effects.push(executed.effects);
    }
    if step.conditions.keeps_reads {
        results.reads = scratch.reads(step);
    }
    if let Some(kept) = columns {
        *kept = scratch.into_columns(step);
    }
    results
}
