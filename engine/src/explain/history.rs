//! What earlier tasks did on the hosts that are watched, so that a value can be followed through `set_fact`.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluation::{Evaluation, hides_values};
use super::reader::{Reader, holds_template};
use super::variable::Variable;
use crate::execute::{Change, Part, Traced, Verdict};
use crate::input::Input;
use crate::jinja::{Environment, StepKind};
use crate::playbook::{Keyword, ModuleKind, Task};
use crate::simulate::{Options, Sink, TaskEvent, simulate};
use crate::value::{Contents, HostId, Name};
use crate::vars::{HostScope, Made, ResolutionCache};

/// A variable that a loop of includes builds up is followed through this many tasks.
const MOST_LINKS: usize = 16;
/// Each further pass follows values to hosts that the last one did not watch.
const MOST_PASSES: usize = 3;

/// The run of a task that set a variable.
#[derive(Clone, Debug)]
pub struct Setting {
    pub task: Arc<Task>,
    pub title: String,
    pub host: HostId,
    pub verdict: Verdict,
    pub is_register: bool,
    /// The task whose value for the same name it wrote over.
    pub replaces: Option<Arc<Task>>,
}

/// A task whose `notify` names a handler.
#[derive(Clone, Debug)]
pub struct Notifier {
    pub task: Arc<Task>,
    pub title: String,
    pub verdict: Verdict,
    /// False if the task does not run, or is known to change nothing.
    pub notifies: bool,
    names: Vec<EcoString>,
    number: u32,
    play: usize,
}

#[derive(Default)]
pub struct History {
    settings: FxHashMap<(Made, Name), (Setting, Vec<Variable>)>,
    latest: FxHashMap<(HostId, Name), Made>,
    notifiers: FxHashMap<HostId, Vec<Notifier>>,
    /// The hosts that are watched at every task.
    hosts: FxHashSet<HostId>,
    /// The hosts that something was asked about in vain, and the last task that matters.
    missed: (FxHashSet<HostId>, u32),
}

impl History {
    /// From the next task on.
    pub fn watch(&mut self, host: HostId) {
        self.hosts.insert(host);
    }

    pub(super) fn watched(&self) -> &FxHashSet<HostId> {
        &self.hosts
    }

    /// To be called for each task of the run.
    pub fn record(&mut self, event: &TaskEvent) {
        let sets = !event.task.spec.register.is_empty() || event.task.kind() != ModuleKind::Remote;
        if self.hosts.is_empty() || !(sets || event.task.keywords.get(Keyword::Notify).is_some()) {
            return;
        }
        for (position, host) in event.hosts.iter().enumerate() {
            if self.hosts.contains(host) {
                self.record_settings(event, position);
                self.record_notifier(event, position);
            }
        }
    }

    fn record_settings(&mut self, event: &TaskEvent, position: usize) {
        let (task, host) = (event.task, event.hosts[position]);
        let (made, mut trace, mut title) = (Made { step: event.number, host }, None, None);
        for effect in &event.effects[position] {
            let (Change::Register(name, _) | Change::Set { name, .. }) = effect.change else { continue };
            if self.settings.contains_key(&(made, name)) {
                continue;
            }
            let is_register = matches!(effect.change, Change::Register(..));
            let mut reads = Vec::new();
            if task.kind() == ModuleKind::SetFact && !is_register && !hides_values(event.step, host) {
                reads = reads_for(name, event, host, trace.get_or_insert_with(|| event.step.trace(host).1));
            }
            let earlier = self.latest.insert((host, name), made).and_then(|made| self.settings.get(&(made, name)));
            let setting = Setting {
                task: task.clone(),
                title: title.get_or_insert_with(|| task.title(&event.step.name(host))).clone(),
                host,
                verdict: event.predictions[position].verdict.clone(),
                is_register,
                replaces: earlier.map(|(setting, _)| setting.task.clone()),
            };
            self.settings.insert((made, name), (setting, reads));
        }
    }

    fn record_notifier(&mut self, event: &TaskEvent, position: usize) {
        let Some(written) = event.task.keywords.get(Keyword::Notify) else { return };
        let changes = event.effects[position].iter().map(|effect| &effect.change);
        let sent: Vec<_> =
            changes.filter_map(|change| if let Change::Notify(name) = change { Some(name) } else { None }).collect();
        let written = written.as_list().map_or(std::slice::from_ref(written), |list| list.members());
        self.notifiers.entry(event.hosts[position]).or_default().push(Notifier {
            task: event.task.clone(),
            title: event.title(),
            verdict: event.predictions[position].verdict.clone(),
            notifies: !sent.is_empty(),
            names: sent.into_iter().chain(written).filter_map(|name| name.to_text().ok()).collect(),
            number: event.number,
            play: event.play,
        });
    }

    /// The tasks of a play, before the one with this number, that name the handler. `None` if the host is not watched.
    pub fn notifiers(&mut self, handler: &Task, title: &str, play: usize, before: Made) -> Option<Vec<Notifier>> {
        if !self.hosts.contains(&before.host) {
            self.miss(before);
            return None;
        }
        let is_for_it =
            |name: &EcoString| name == title || handler.title(name) == title || handler.spec.listen.contains(name);
        let all = self.notifiers.get(&before.host).into_iter().flatten();
        Some(
            all.filter(|one| one.play == play && one.number < before.step && one.names.iter().any(is_for_it))
                .cloned()
                .collect(),
        )
    }

    fn miss(&mut self, made: Made) {
        self.missed.0.insert(made.host);
        self.missed.1 = self.missed.1.max(made.step);
    }

    /// Fills in what the watched hosts tell about an evaluation of this play.
    pub fn complete(&mut self, evaluation: &mut Evaluation, play: usize) {
        let mut seen = FxHashSet::default();
        for variable in evaluation.clauses.iter_mut().flat_map(|clause| &mut clause.variables) {
            self.descend(variable, &mut seen, 0);
        }
        if evaluation.task.frame.in_handlers {
            let at = Made { step: evaluation.number, host: evaluation.host };
            evaluation.notifiers = self.notifiers(&evaluation.task, &evaluation.title, play, at);
        }
    }

    /// Follows a variable through the tasks that set it, to where its value was first written.
    pub fn follow(&mut self, variable: &mut Variable) {
        self.descend(variable, &mut FxHashSet::default(), 0);
    }

    fn descend(&mut self, variable: &mut Variable, seen: &mut FxHashSet<(Made, Name)>, mut links: usize) {
        let winner = variable.origins.first().filter(|origin| origin.level != crate::vars::Level::Facts);
        if let Some((made, is_secret)) = winner.and_then(|one| Some((one.made?, one.written.holds(Contents::SECRET)))) {
            let is_new = seen.insert((made, variable.name)) && links < MOST_LINKS && !is_secret;
            links += 1;
            match self.settings.get(&(made, variable.name)) {
                _ if variable.setting.is_some() => {}
                Some((setting, reads)) => {
                    variable.reads.extend(reads.iter().filter(|_| is_new).cloned());
                    // The value that it wrote over is gone, so resolving again does not find what would hold.
                    variable.without = variable.without.take().filter(|_| setting.replaces.is_none());
                    variable.setting = Some(setting.clone());
                }
                None if self.hosts.contains(&made.host) => {}
                None => self.miss(made),
            }
        }
        variable.reads.iter_mut().for_each(|read| self.descend(read, seen, links));
    }

    /// Calls `fill`, and simulates again, as far as needed, while that asks about hosts that were not watched.
    pub(crate) fn fill<'a>(
        mut self,
        input: &'a Input,
        environment: &'a Environment<'a>,
        mut fill: impl FnMut(&mut Self),
    ) {
        fill(&mut self);
        for _ in 0..MOST_PASSES {
            let (hosts, last) = std::mem::take(&mut self.missed);
            if hosts.is_empty() {
                break;
            }
            let mut pass = Pass { history: Self { hosts, ..Self::default() }, last };
            // An error has ended the first pass at the same place, and is reported from there.
            std::mem::forget(simulate(input, environment, Options::default(), &mut pass));
            self.settings.extend(pass.history.settings);
            self.notifiers.extend(pass.history.notifiers);
            self.hosts.extend(pass.history.hosts);
            fill(&mut self);
        }
    }
}

/// What `set_fact` read for one of its names, on the first item that set it.
fn reads_for(name: Name, event: &TaskEvent, host: HostId, trace: &[Traced]) -> Vec<Variable> {
    let written = event.task.spec.arguments.get(name.as_str());
    let item = trace.iter().find(|traced| traced.part == Part::Arguments).and_then(|traced| traced.item);
    let (sites, mut reader, mut reads) = (ResolutionCache::default(), Reader::new(event.step.environment), Vec::new());
    for traced in trace.iter().filter(|one| one.part == Part::Loop || (one.part == Part::Arguments && one.item == item))
    {
        let mut scope = HostScope::new(&event.step.stage, &sites, Some(host));
        scope.locals = &traced.locals;
        for step in &traced.steps {
            let is_for_name = match (&step.kind, written) {
                (StepKind::Template { text, .. }, Some(written)) => holds_template(written, text),
                _ => true,
            };
            if is_for_name || traced.part == Part::Loop {
                reader.read(&scope, std::slice::from_ref(step), &mut reads);
            }
        }
    }
    reads
}

struct Pass {
    history: History,
    last: u32,
}

impl Sink for Pass {
    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        self.history.record(event);
        if event.number >= self.last { Break(()) } else { Continue(()) }
    }
}
