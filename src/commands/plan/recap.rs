//! The totals of a plan, and what it rests on.

use std::sync::Arc;

use indexmap::IndexMap;
use playsim_engine::execute::{Risk, Verdict};
use playsim_engine::input::Input;
use playsim_engine::playbook::ModuleKind;
use playsim_engine::simulate::Moment;
use playsim_engine::standing::Standing;
use playsim_engine::value::{Cause, HostId};

use crate::report::assumed;

/// Each is a number of tasks on hosts.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Counts {
    pub run: usize,
    pub skip: usize,
    pub maybe: usize,
    pub fail: usize,
    /// Failures under `ignore_errors`, which `fail` leaves out.
    pub ignored: usize,
}

#[derive(Default)]
pub struct Recap {
    pub counts: Counts,
    /// How many tasks on hosts each unknown leaves open.
    unknowns: IndexMap<Arc<Cause>, usize>,
    runs_modules: bool,
    gathers_again: bool,
}

impl Counts {
    pub fn total(self) -> usize {
        self.run + self.skip + self.maybe + self.fail + self.ignored
    }
}

impl Recap {
    pub fn add(&mut self, moment: &Moment, shown: Option<HostId>) {
        use ModuleKind::*;
        let (kind, before) = (moment.task.kind(), self.counts);
        if kind == Meta {
            return;
        }
        for (_, prediction) in
            moment.hosts.iter().zip(moment.predictions).filter(|(host, _)| shown.is_none_or(|shown| shown == **host))
        {
            match &prediction.verdict {
                Verdict::Run => self.counts.run += 1,
                Verdict::Skip(_) => self.counts.skip += 1,
                Verdict::Maybe(_) => self.counts.maybe += 1,
                Verdict::Fail(failure) if failure.ignored => self.counts.ignored += 1,
                Verdict::Fail(_) => self.counts.fail += 1,
            }
            if let (Verdict::Maybe(cause), _) | (Verdict::Run, Risk::Check(cause)) =
                (&prediction.verdict, &prediction.risk)
            {
                *self.unknowns.entry(cause.clone()).or_default() += 1;
            }
        }
        if self.counts.run + self.counts.maybe > before.run + before.maybe {
            self.runs_modules |= matches!(kind, Command | Copy | GatherFacts | Setup | Template | Remote);
            self.gathers_again =
                self.gathers_again || matches!(kind, GatherFacts | Setup) && moment.step.stage.store.has_cached_facts();
        }
    }

    /// Those that leave the most tasks open come first.
    pub fn unknowns(&self) -> Vec<(&Cause, usize)> {
        let mut all: Vec<_> = self.unknowns.iter().map(|(cause, count)| (&**cause, *count)).collect();
        all.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        all
    }

    pub fn assumptions(&self, input: &Input) -> Vec<String> {
        let by_tasks = [(self.runs_modules, Standing::ModulesSucceed), (self.gathers_again, Standing::CachedFactsHold)];
        for (_, assumption) in by_tasks.into_iter().filter(|(is_used, _)| *is_used && !input.assumptions.complete) {
            input.loader.relies.on(assumption);
        }
        [assumed::by_run(&input.loader), input.assumptions.describe()].concat()
    }
}
