//! Finds the tasks that a user asks about in a run, met or not, and explains each.

use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{Occurrence, Reason, Unreached};
use super::evaluation::Evaluation;
use super::failures::Failures;
use super::history::History;
use super::pattern::TaskPattern;
use super::route::{Link, route};
use super::{Findings, Run, scout};
use crate::execute::Verdict;
use crate::expand::Expander;
use crate::playbook::{Modules, Task};
use crate::simulate::{LeftOut, PlayStart, Sink, TaskEvent, tag_names};
use crate::source::{Diagnostic, Location, Warnings};
use crate::value::HostId;
use crate::vars::{Made, ResolutionCache, Stage};

type Key = (usize, Location, Vec<Link>);

/// `scouting` is an environment of its own, so that looking into a role adds no plugins to the run's.
pub fn why<'a>(
    run: Run<'a>,
    scouting: &'a crate::jinja::Environment<'a>,
    pattern: &str,
) -> Result<Findings<Vec<Occurrence>>, Diagnostic> {
    let modules = Modules::default();
    let mut search = Search {
        run,
        pattern: TaskPattern::new(pattern, &run.input.loader),
        expander: Expander::new(run.input, scouting, &modules),
        history: History::default(),
        play: (0, EcoString::new()),
        number: 0,
        expected: Expected::default(),
        left_out: Vec::new(),
        failures: Failures::default(),
        behind: FxHashMap::default(),
        found: IndexMap::new(),
        guesses: Vec::new(),
    };
    let ending = run.simulate(&mut search)?;
    if ending.stopped.is_none() {
        search.settle_expected();
    }
    search.add_guesses();
    let mut found: Vec<_> = search.found.into_values().filter(|one| !one.cases.is_empty()).collect();
    if found.is_empty() {
        return Err(ending.stopped.unwrap_or_else(|| search.pattern.unmatched()));
    }
    found.iter_mut().for_each(Occurrence::drop_idle_flushes);
    search.history.fill(run.input, run.environment, |history| {
        for Occurrence { task, title, play, cases, .. } in &mut found {
            for case in cases {
                case.evaluation.iter_mut().for_each(|evaluation| history.complete(evaluation, *play));
                let idle = case.unreached.as_mut().filter(|one| one.reason == Reason::NotNotified);
                if let Some((unreached, host)) = idle.zip(case.hosts.minimum()) {
                    let end = Made { step: search.number + 1, host: HostId(host as u32) };
                    unreached.notifiers = history.notifiers(task, title, *play, end);
                }
            }
        }
    });
    Ok(ending.with(found))
}

#[derive(Default)]
struct Expected {
    hosts: Vec<HostId>,
    /// The matches, each with whether it is behind an include, which has events of its own once a batch starts.
    tasks: Vec<(Arc<Task>, bool)>,
    started: FxHashSet<HostId>,
    last_batch_has_failure: bool,
}

/// A task that only a computed name could have led to.
struct Guess {
    task: Arc<Task>,
    play: (usize, EcoString),
    hosts: Vec<HostId>,
    unreached: Unreached,
    evaluation: Option<Evaluation>,
}

struct Search<'a, 'p> {
    run: Run<'a>,
    pattern: TaskPattern<'p>,
    expander: Expander<'p>,
    history: History,
    play: (usize, EcoString),
    number: u32,
    /// What the current play should come to, to find those that no event tells of.
    expected: Expected,
    /// Kept until an event brings the variables.
    left_out: Vec<(Arc<Task>, Vec<HostId>, LeftOut)>,
    failures: Failures,
    /// The matches behind each include.
    behind: FxHashMap<Key, Vec<(Arc<Task>, bool)>>,
    found: IndexMap<Key, Occurrence>,
    guesses: Vec<Guess>,
}

impl Search<'_, '_> {
    fn key(&self, task: &Task) -> Key {
        (self.play.0, task.spec.location, route(task, &self.play.1))
    }

    fn occurrence(&mut self, task: &Arc<Task>) -> &mut Occurrence {
        self.found.entry(self.key(task)).or_insert_with_key(|(play, _, route)| Occurrence {
            task: task.clone(),
            title: task.title(&task.spec.name.unrendered().public_text().unwrap_or_default()),
            play: *play,
            route: route.clone(),
            cases: Vec::new(),
        })
    }

    fn matches_behind(&mut self, stage: &Stage, include: &Arc<Task>) -> Vec<(Arc<Task>, bool)> {
        let key = self.key(include);
        if !self.behind.contains_key(&key) {
            let mut tasks = self.expander.tasks_behind(stage.store, stage.play, include);
            tasks.retain(|(task, _)| self.pattern.matches(task));
            self.behind.insert(key.clone(), tasks);
        }
        self.behind[&key].clone()
    }

    /// Notes a task that hosts do not meet, and all that it would have included.
    fn miss(&mut self, stage: &Stage, task: &Arc<Task>, hosts: &[HostId], reason: Reason, cause: Option<&TaskEvent>) {
        if self.pattern.matches(task) {
            let unreached = Unreached { reason: reason.clone(), include: None, notifiers: None };
            let evaluation = cause.map(|event| Evaluation::of(event, 0));
            self.occurrence(task).add_unreached(hosts, unreached, evaluation);
        }
        if task.kind().is_include() {
            self.miss_behind(stage, task, hosts, reason, cause.map(|event| (event, 0)));
        }
    }

    fn miss_behind(
        &mut self,
        stage: &Stage,
        include: &Arc<Task>,
        hosts: &[HostId],
        reason: Reason,
        cause: Option<(&TaskEvent, usize)>,
    ) {
        let tasks = self.matches_behind(stage, include);
        let evaluation = cause.filter(|_| !tasks.is_empty()).map(|(event, position)| Evaluation::of(event, position));
        for (task, is_guess) in tasks {
            let unreached = Unreached { reason: reason.clone(), include: Some(include.clone()), notifiers: None };
            let evaluation = evaluation.clone();
            match is_guess {
                true => self.guesses.push(Guess {
                    task,
                    play: self.play.clone(),
                    hosts: hosts.to_vec(),
                    unreached,
                    evaluation,
                }),
                false => self.occurrence(&task).add_unreached(hosts, unreached, evaluation),
            }
        }
    }

    /// A guess is worth telling only for a host that has no other answer.
    fn add_guesses(&mut self) {
        for Guess { task, play, mut hosts, unreached, evaluation } in std::mem::take(&mut self.guesses) {
            let known: Vec<_> =
                self.found.values().filter(|one| one.task.spec.location == task.spec.location).collect();
            hosts.retain(|host| !known.iter().any(|one| one.has(*host)));
            if !hosts.is_empty() || known.is_empty() {
                self.play = play;
                self.occurrence(&task).add_unreached(&hosts, unreached, evaluation);
            }
        }
    }

    fn miss_failed(&mut self, stage: &Stage, task: &Arc<Task>, hosts: &[HostId], is_rescue_ahead: bool) {
        for (reason, hosts) in self.failures.explain(hosts, is_rescue_ahead, self.failures.of_others()) {
            self.miss(stage, task, &hosts, reason, None);
        }
    }

    fn settle_left_out(&mut self, stage: &Stage, event: Option<&TaskEvent>) {
        for (task, hosts, left_out) in std::mem::take(&mut self.left_out) {
            let reason = match left_out {
                LeftOut::Tags => Reason::Tags(tag_names(&task, stage, self.run.environment).unwrap_or_default()),
                LeftOut::StartAtTask => Reason::StartAtTask,
                LeftOut::RoleHasRun => Reason::RoleHasRun,
                LeftOut::RunOnce => Reason::RunOnce,
                LeftOut::NotNotified => namesake(stage, &task).map_or(Reason::NotNotified, Reason::Shadowed),
                LeftOut::NothingToRescue => Reason::NothingToRescue,
                LeftOut::FactsAreCached => Reason::FactsAreCached,
                LeftOut::Ended => Reason::Ended,
                LeftOut::Failed => {
                    self.miss_failed(stage, &task, &hosts, true);
                    continue;
                }
            };
            let cause = event.filter(|event| left_out == LeftOut::RunOnce && Arc::ptr_eq(event.task, &task));
            self.miss(stage, &task, &hosts, reason, cause);
        }
    }

    /// The hosts of a play that no event has told of: the run or the play has ended before them.
    fn settle_expected(&mut self) {
        let Expected { hosts, tasks, started, last_batch_has_failure } = std::mem::take(&mut self.expected);
        let otherwise = if last_batch_has_failure { self.failures.of_others() } else { Reason::Ended };
        for (task, is_included) in tasks {
            let known = self.found.get(&self.key(&task));
            let is_told =
                |host: &HostId| known.is_some_and(|one| one.has(*host)) || (is_included && started.contains(host));
            let rest: Vec<_> = hosts.iter().copied().filter(|host| !is_told(host)).collect();
            for (reason, hosts) in self.failures.explain(&rest, false, otherwise.clone()) {
                self.occurrence(&task).add_unreached(
                    &hosts,
                    Unreached { reason, include: None, notifiers: None },
                    None,
                );
            }
        }
    }

    fn note_include(&mut self, event: &TaskEvent, positions: &[usize]) {
        let mut closed: IndexMap<_, (Reason, usize, Vec<HostId>)> = IndexMap::new();
        for &position in positions {
            let prediction = &event.predictions[position];
            let (skip, reason) = match &prediction.verdict {
                Verdict::Skip(skip) => (Some(*skip), Reason::IncludeSkipped),
                Verdict::Fail(_) => (None, Reason::IncludeFails),
                _ if !event.task.spec.includes_computed_name() => continue,
                Verdict::Maybe(cause) if prediction.opaque => (None, Reason::UnknownFile(cause.clone())),
                _ if prediction.opaque => (None, Reason::UnknownFile(scout::unknown_name(event, position))),
                _ => (None, Reason::OtherFile),
            };
            let key = (skip, std::mem::discriminant(&reason));
            closed.entry(key).or_insert((reason, position, Vec::new())).2.push(event.hosts[position]);
        }
        for (reason, position, hosts) in closed.into_values() {
            self.miss_behind(&event.step.stage, event.task, &hosts, reason, Some((event, position)));
        }
    }
}

/// The handler that gets the notifications for this one's name, if that is another.
fn namesake(stage: &Stage, handler: &Arc<Task>) -> Option<Location> {
    let name = handler.spec.name.as_str().filter(|name| !name.is_empty() && handler.spec.listen.is_empty())?;
    let mut handlers = stage.play?.roles.handlers.iter().rev().flatten();
    let winner = handlers.find(|other| other.spec.name.as_str() == Some(name))?;
    Some(winner.spec.location).filter(|location| *location != handler.spec.location)
}

impl Sink for Search<'_, '_> {
    fn wants_left_out(&self) -> bool {
        true
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.settle_expected();
        self.play = (start.number, start.name.into());
        let (inventory, mut tasks) = (&start.stage.store.inventory, Vec::new());
        start.play.sections.iter().flatten().for_each(|node| node.each_task(&mut |task| tasks.push(task.clone())));
        tasks.extend(start.play.roles.handlers.iter().flatten().cloned());
        let asked = self.run.host_in(inventory);
        asked.iter().for_each(|host| self.history.watch(*host));
        let hosts: Vec<_> = start
            .hosts
            .iter()
            .map(|(host, _)| *host)
            .filter(|host| self.run.host.is_none() || asked == Some(*host))
            .collect();
        if hosts.is_empty() {
            let selected = inventory.select(start.patterns, &Warnings::default()).unwrap_or_default();
            let is_limited = selected.iter().any(|host| self.run.host.is_none() || asked == Some(*host));
            let reason = if is_limited { Reason::Limit } else { Reason::HostPattern(start.patterns.to_vec()) };
            tasks.iter().for_each(|task| self.miss(start.stage, task, asked.as_slice(), reason.clone(), None));
        } else if !start.is_reached {
            tasks.iter().for_each(|task| self.miss_failed(start.stage, task, &hosts, false));
        } else {
            self.expected.hosts = hosts;
            for task in &tasks {
                self.expected.tasks.extend(self.pattern.matches(task).then(|| (task.clone(), false)));
                if start.batches > 1 && task.kind().is_include() {
                    let certain = self.matches_behind(start.stage, task).into_iter().filter(|(_, is_guess)| !is_guess);
                    self.expected.tasks.extend(certain.map(|(task, _)| (task, true)));
                }
            }
        }
        Continue(())
    }

    fn batch(&mut self, stage: &Stage, hosts: &[HostId], has_ended: bool) -> ControlFlow<()> {
        if has_ended {
            self.settle_left_out(stage, None);
            self.expected.started.extend(hosts);
            self.expected.last_batch_has_failure = hosts.iter().any(|host| self.failures.is_final(*host));
        }
        Continue(())
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        let stage = &event.step.stage;
        self.number = event.number;
        self.settle_left_out(stage, Some(event));
        let is_match = self.pattern.matches_at(event);
        if is_match || event.task.kind().is_include() {
            let (positions, sites) = (self.run.positions(event), ResolutionCache::default());
            if is_match && !positions.is_empty() {
                let occurrence = self.occurrence(event.task);
                occurrence.title = event.title();
                positions.iter().for_each(|position| occurrence.add_met(event, &sites, *position));
            }
            if event.task.kind().is_include() {
                self.note_include(event, &positions);
            }
        }
        self.failures.record(event);
        self.history.record(event);
        Continue(())
    }

    fn left_out(&mut self, task: &Arc<Task>, hosts: &[HostId], reason: LeftOut) {
        if self.pattern.matches(task) || task.kind().is_include() {
            let asked = self.history.watched();
            let hosts: Vec<_> =
                hosts.iter().copied().filter(|host| self.run.host.is_none() || asked.contains(host)).collect();
            if !hosts.is_empty() {
                self.left_out.push((task.clone(), hosts, reason));
            }
        }
    }
}
