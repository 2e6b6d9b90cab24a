//! Evaluating one task for many hosts, on several threads.

use rayon::prelude::*;

use super::Packer;
use super::packing::Packing;
use crate::execute::{Effects, Prediction, Reads, Scratch, Step};
use crate::jinja::Memo;
use crate::value::HostId;
use crate::vars::{Columns, Lanes, ResolutionCache};

/// Fewer hosts than this are not worth another thread.
const LEAST_PER_THREAD: usize = 1024;
/// Room for every host in a column is not worth making for a task that less than one in this many meets.
const LEAST_SHARE: usize = 32;

/// One for each of the task's hosts.
#[derive(Default)]
pub(super) struct Results {
    pub predictions: Vec<Prediction>,
    pub effects: Vec<Effects>,
    pub reads: Reads,
}

impl Results {
    /// Those of the first hosts.
    pub fn first(mut self, hosts: usize) -> Self {
        self.predictions.truncate(hosts);
        self.effects.truncate(hosts);
        self
    }

    fn with_capacity(hosts: usize) -> Self {
        Self { predictions: Vec::with_capacity(hosts), effects: Vec::with_capacity(hosts), reads: Reads::default() }
    }
}

/// What one thread keeps from task to task.
type Lane = Option<(Columns, Memo)>;

#[derive(Default)]
pub(super) struct Workers {
    /// `None` leaves it to the number of hosts and of processors.
    pub threads: Option<usize>,
    packer: Option<Packer>,
    lanes: Option<Lanes>,
    kept: Vec<Lane>,
}

impl Workers {
    pub fn new(threads: Option<usize>, packer: Option<Packer>) -> Self {
        Self { threads, packer, ..Self::default() }
    }

    pub fn execute(&mut self, step: &Step, hosts: &[HostId]) -> Results {
        let (all, packer) = (step.stage.store.inventory.hosts().len(), self.packer.as_ref());
        let worth = |hosts: usize| {
            if hosts < 2 * LEAST_PER_THREAD { 1 } else { rayon::current_num_threads().min(hosts / LEAST_PER_THREAD) }
        };
        let lanes = Lanes::new(self.threads.unwrap_or_else(|| worth(all)), all);
        if self.lanes.replace(lanes) != Some(lanes) {
            self.kept = (0..lanes.count()).map(|_| Some((Columns::new(lanes), Memo::default()))).collect();
        }
        let room = (hosts.len() > 1 && hosts.len() * LEAST_SHARE >= all).then_some(all);
        // Neighbours are nearly always in the same lane, so the results are merged a stretch at a time.
        let stretches = hosts.chunk_by(|one, next| lanes.count() == 1 || lanes.is_same_block(*one, *next));
        let stretches: Vec<_> = stretches.map(|stretch| (lanes.lane_of(stretch[0]), stretch)).collect();
        if let [(lane, _)] = stretches[..] {
            return run(step, packer, &[hosts], &mut self.kept[lane], room);
        }
        let of_lane = |(lane, kept): (usize, &mut Lane)| {
            let own = stretches.iter().filter(|(known, _)| *known == lane).map(|(_, stretch)| *stretch);
            let results = run(step, packer, &Vec::from_iter(own), kept, room);
            (results.predictions.into_iter(), results.effects.into_iter(), results.reads)
        };
        let mut by_lane: Vec<_> = match self.threads.unwrap_or_else(|| worth(4 * hosts.len())) > 1 {
            true => self.kept.par_iter_mut().enumerate().map(of_lane).collect(),
            false => self.kept.iter_mut().enumerate().map(of_lane).collect(),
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

fn run(step: &Step, packer: Option<&Packer>, stretches: &[&[HostId]], lane: &mut Lane, room: Option<usize>) -> Results {
    let mut results = Results::with_capacity(stretches.iter().map(|stretch| stretch.len()).sum());
    let mut scratch = match lane.take_if(|_| step.conditions.reuses) {
        Some((columns, memo)) => Scratch { cache: ResolutionCache::over(columns, room), memo },
        None => step.scratch(),
    };
    let mut packing = Packing::new(packer);
    step.execute_all(stretches.iter().copied().flatten().copied(), &mut scratch, |result| {
        results.predictions.push(packing.packed(result.prediction));
        results.effects.push(result.effects);
    });
    if step.conditions.keeps_reads {
        results.reads = scratch.reads(step);
    }
    scratch.memo.end_task();
    *lane = scratch.cache.into_columns().map(|columns| (columns, scratch.memo));
    results
}
