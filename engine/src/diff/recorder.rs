//! Makes a [`Recording`] of a run.

mod reach;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecow::EcoString;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::converter::{Converter, Secrets};
use super::definitions::Definitions;
use super::delivered::Deliveries;
use super::mentions::Mentions;
use super::outcomes::{Outcomes, identity};
use super::recording::{ByHost, FileLine, Format, Host, Print, Reach, Recording, Stop, Task};
use super::trace::Trace;
use super::written::{self, Written, WrittenKeyword};
use crate::input::Input;
use crate::inventory::{GroupId, Inventory};
use crate::jinja::Environment;
use crate::playbook::{Frame, FrameKind, ModuleKind, TaskKey};
use crate::simulate::{
    BatchEdge, Ending, Inclusion, Notification, Options, Packer, PlayStart, Sink, TaskEvent, Wants, simulate,
};
use crate::source::{Diagnostic, FileId, FileNames, Location};
use crate::standing::sentences;
use crate::value::{HostId, Value};
use crate::vars::Stage;
use crate::workspace;

/// Gives places their names.
pub(super) struct FileLines<'a> {
    files: FileNames<'a>,
    known: FxHashMap<FileId, EcoString>,
}

impl FileLines<'_> {
    pub fn of(&mut self, location: Location) -> FileLine {
        let file = self.known.entry(location.file).or_insert_with(|| self.files.of(location.file).into());
        FileLine { file: file.clone(), line: location.line }
    }

    fn of_path(&mut self, path: &Path) -> EcoString {
        self.of(FileId::new(path).whole()).file
    }
}

/// How to record.
#[derive(Clone)]
pub struct Setup {
    pub secrets: Secrets,
    pub format: Format,
    /// As [`Options::goes_on`].
    pub(super) goes_on: bool,
    /// As [`Environment::guards_ignore_vaults`].
    pub(super) guards_ignore_vaults: bool,
    /// The tasks to evaluate again step by step, by their place and a host's name.
    pub(super) traced: FxHashSet<(FileLine, EcoString)>,
}

impl Setup {
    pub fn new(secrets: Secrets, format: Format) -> Self {
        Self { secrets, format, goes_on: false, guards_ignore_vaults: false, traced: FxHashSet::default() }
    }
}

/// The current play.
#[derive(Default)]
struct Play {
    /// In a few words.
    name: EcoString,
    keywords: Vec<(WrittenKeyword, Value)>,
    /// Those that no batch has started with yet.
    waiting: FxHashSet<HostId>,
    /// For each task: one position for each time that a host gets there.
    rounds: FxHashMap<TaskKey, Vec<usize>>,
    /// The position of the include that has last brought each task.
    includes: FxHashMap<TaskKey, usize>,
    /// The positions of the tasks that have notified each handler.
    notifiers: FxHashMap<TaskKey, FxHashSet<u32>>,
}

pub struct Recorder<'a> {
    input: &'a Input,
    setup: Setup,
    converter: Arc<Converter>,
    recording: Recording,
    places: FileLines<'a>,
    definitions: Definitions,
    deliveries: Deliveries,
    play: Play,
    prints: FxHashMap<FileId, Print>,
    /// `None` for a file that is no template which playsim can read.
    outlines: FxHashMap<FileId, Option<Arc<Mentions>>>,
    modules: FxHashSet<PathBuf>,
}

impl<'a> Recorder<'a> {
    pub fn new(input: &'a Input, setup: Setup) -> Self {
        let (loader, format) = (&input.loader, setup.format);
        let has_vaults = loader.vault.skip || !loader.vault.passwords.is_empty();
        let mut recording =
            Recording { ansible_version: loader.version.to_string(), format, has_vaults, ..Recording::default() };
        recording.groups = Some(groups_print(&input.inventory));
        Self {
            input,
            converter: Arc::new(Converter::new(setup.secrets, format)),
            setup,
            recording,
            places: FileLines { files: FileNames::new(&*loader.world), known: FxHashMap::default() },
            definitions: Definitions::default(),
            deliveries: Deliveries::default(),
            play: Play::default(),
            prints: FxHashMap::default(),
            outlines: FxHashMap::default(),
            modules: FxHashSet::default(),
        }
    }

    /// A whole run, and the error that stops it.
    pub fn run(input: &'a Input, environment: &'a Environment<'a>, setup: Setup) -> (Recording, Option<Diagnostic>) {
        let options = Options { goes_on: setup.goes_on, ..Options::default() };
        let mut recorder = Self::new(input, setup);
        let ending = workspace::Large::new(simulate(input, environment, options, &mut recorder));
        (recorder.finish(ending.as_ref()), ending.as_ref().err().cloned())
    }

    pub fn finish(mut self, ending: Result<&Ending, &Diagnostic>) -> Recording {
        self.note_hosts(ending.map_or(&self.input.inventory, |ending| &ending.store.inventory));
        self.end_play();
        self.recording.cut_short.extend(ending.iter().flat_map(|ending| &ending.failed).map(|host| host.0));
        let stop = |error: &Diagnostic| Stop {
            message: error.message.text(self.converter.secrets.disclosure()).to_owned(),
            place: error.location.map(|at| self.places.of(at)),
        };
        self.recording.error = ending.err().map(stop);
        self.recording.assumptions = sentences(&self.input.loader.relies.all());
        self.recording.unexamined =
            super::unexamined::of_run(&self.input.loader, self.modules.drain(), &mut self.places);
        self.definitions.hide(&mut self.recording, self.setup.secrets);
        self.recording
    }

    fn end_play(&mut self) {
        self.recording.cut_short.extend(std::mem::take(&mut self.play).waiting.into_iter().map(|host| host.0));
    }

    /// A host's groups are those that it has when it is first seen.
    fn note_hosts(&mut self, inventory: &Inventory) {
        for host in inventory.hosts().iter().skip(self.recording.hosts.len()) {
            let groups = host.groups.iter().filter(|group| **group != GroupId::ALL);
            let groups = groups.map(|group| inventory.group(*group).name.clone()).collect();
            let place = self.places.of(host.location);
            self.recording.hosts.push(Host { name: host.name.clone(), groups, place, implicit: host.implicit });
        }
    }

    fn describe(&self, frame: &Frame) -> Option<EcoString> {
        Some(match &frame.kind {
            FrameKind::Play => self.play.name.clone(),
            FrameKind::Role | FrameKind::Dependency => {
                format!("the role {}", frame.role.as_ref()?.folder.full_name()).into()
            }
            FrameKind::ImportedPlaybook(file) | FrameKind::ImportedTasks(file) => {
                format!("the import of {file}").into()
            }
            _ => return None,
        })
    }

    fn new_task(&mut self, event: &TaskEvent) -> Task {
        let (task, spec, written) = (event.task, &event.task.spec, Written { event, converter: &self.converter });
        let mut keywords = if self.setup.format == Format::One { Vec::new() } else { written.keywords() };
        keywords.extend(self.play.keywords.iter().map(|(keyword, _)| keyword.clone()));
        let within: Vec<_> =
            task.frame.chain().filter_map(|frame| Some((frame.location, self.describe(frame)?))).collect();
        let name = spec.name.public_text().unwrap_or_default();
        let title =
            task.meta_action().filter(|_| name.is_empty()).map_or(name.to_string(), |action| format!("meta: {action}"));
        Task {
            title: task.title(&title).into(),
            name,
            action: task.module.as_ref().map_or(spec.core_action().into(), |module| module.short_name.clone()),
            place: (!spec.implicit).then(|| self.places.of(spec.location)),
            is_handler: task.frame.in_handlers,
            parts: written.parts().into_iter().map(|(location, print)| (self.places.of(location), print)).collect(),
            within: within.into_iter().rev().map(|(location, what)| (self.places.of(location), what)).collect(),
            include: self.play.includes.get(&task.key()).map(|at| *at as u32),
            outcomes: Vec::new(),
            hosts: ByHost::default(),
            reads: Vec::new(),
            files: Vec::new(),
            keywords: keywords.into_iter().map(|(name, at, print)| (name, self.places.of(at), print)).collect(),
            may_read: Vec::new(),
            notifiers: Default::default(),
            is_meta: task.kind() == ModuleKind::Meta,
            is_rescuable: event.step.conditions.rescuable,
            reach: Reach::default(),
        }
    }

    fn note_files<'p>(&mut self, at: usize, paths: impl Iterator<Item = &'p PathBuf>) {
        let (world, leaves_out) = (&self.input.loader.world, self.setup.secrets == Secrets::LeftOut);
        let mut files: std::collections::BTreeMap<_, _> = self.recording.tasks[at].files.drain(..).collect();
        for path in paths.filter(|path| !world.is_dir(path)) {
            let print = self.prints.entry(FileId::new(path)).or_insert_with(|| {
                // As it is stored, so that a vault stays encrypted.
                let stored = world.read(path).unwrap_or_default();
                let is_key = || str::from_utf8(&stored).is_ok_and(|text| text.contains("PRIVATE KEY-----"));
                Print::of(if leaves_out && is_key() { &[][..] } else { &stored })
            });
            files.insert(self.places.of_path(path), *print);
        }
        self.recording.tasks[at].files.extend(files);
    }

    /// `positions` are among the event's hosts. It gives the position of the first outcome that it adds.
    fn note_outcomes(&mut self, at: usize, event: &TaskEvent, positions: &[usize]) -> usize {
        let (task, all) = (&mut self.recording.tasks[at], self.recording.hosts.len());
        let (mut known, mut distinct, first) = (FxHashMap::default(), Vec::new(), task.outcomes.len());
        for &position in positions {
            let prediction = &event.predictions[position];
            let number = *known.entry(identity(prediction)).or_insert_with(|| {
                distinct.push(prediction);
                first + distinct.len() - 1
            });
            task.hosts.set(event.hosts[position].index(), number, all);
        }
        let outcomes = Outcomes::new(event.task, &self.input.loader, &self.converter, &self.deliveries);
        task.outcomes.par_extend(distinct.par_iter().with_min_len(256).map(|prediction| outcomes.of(prediction)));
        // An include in a loop of unknown length is opaque too, although its tasks are all there.
        let has_no_name = |values: &crate::execute::Resolved| {
            values.args.as_ref().is_none_or(|args| self.converter.of_task(args).is_partial())
        };
        let is_unnamed =
            |one: &&crate::execute::Prediction| one.opaque && one.resolved.as_deref().is_none_or(has_no_name);
        task.reach.any_task |= distinct.iter().any(is_unnamed);
        let delivered = outcomes.delivered.into_inner();
        let listed = if self.setup.format == Format::One { &[][..] } else { &event.reads.listed };
        self.note_files(at, event.reads.files.iter().chain(listed).chain(&delivered));
        first
    }

    fn note_traces(&mut self, event: &TaskEvent) {
        let place = self.places.of(event.task.spec.location);
        for host in event.hosts {
            let key = (place.clone(), self.recording.hosts[host.index()].name.clone());
            if self.setup.traced.contains(&key) {
                let trace = Trace::of(event, *host, &self.converter, &mut self.places);
                self.recording.traces.entry(key).or_default().push(trace);
            }
        }
    }
}

fn groups_print(inventory: &Inventory) -> Print {
    let of_group = |(at, group): (usize, &crate::inventory::Group)| {
        let members =
            inventory.members(GroupId(at as u32)).iter().map(|host| Print::of(inventory.host(*host).name.as_str()));
        Print::of_all([Print::of(group.name.as_str())].into_iter().chain(members))
    };
    let mut prints: Vec<_> = inventory.groups().iter().enumerate().map(of_group).collect();
    prints.sort_unstable();
    Print::of_all(prints)
}

impl Sink for Recorder<'_> {
    fn wants(&self) -> Wants {
        let keywords = if self.setup.format == Format::One { Wants::empty() } else { Wants::KEYWORDS };
        Wants::VALUES | Wants::READS | Wants::RESOLVED | keywords
    }

    fn packer(&self) -> Option<Packer> {
        let converter = self.converter.clone();
        Some(Arc::new(move |value| Value::Object(Arc::new(converter.of_task(value)))))
    }

    fn included(&mut self, Inclusion { include, hosts, tasks }: &Inclusion) {
        let has_met = |at: &&usize| self.recording.tasks[**at].hosts.get(hosts[0].0.index()).is_some();
        if let Some(&at) = self.play.rounds.get(&include.key()).and_then(|rounds| rounds.iter().rfind(has_met)) {
            self.play.includes.extend(tasks.iter().map(|task| (task.key(), at)));
        }
    }

    fn notified(&mut self, notification: &Notification) {
        let notifier = self.definitions.steps.get(&notification.from.step);
        self.play.notifiers.entry(notification.handler.key()).or_default().extend(notifier);
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.end_play();
        self.play.name = format!("the play on {}", start.patterns.join(",")).into();
        self.play.waiting = start.hosts.iter().map(|(host, _)| *host).collect();
        if self.setup.format != Format::One {
            self.play.keywords = written::of_play(&start.play.spec, &self.converter);
        }
        self.note_hosts(&start.stage.store.inventory);
        ControlFlow::Continue(())
    }

    fn batch(&mut self, _: &Stage, hosts: &[HostId], _: BatchEdge) -> ControlFlow<()> {
        for host in hosts {
            self.play.waiting.remove(host);
        }
        ControlFlow::Continue(())
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        if event.task.kind() == ModuleKind::Meta && (self.setup.format == Format::One || event.task.spec.implicit) {
            return ControlFlow::Continue(());
        }
        self.note_hosts(&event.step.stage.store.inventory);
        let key = event.task.key();
        let mut rounds = self.play.rounds.remove(&key).unwrap_or_default();
        let mut by_round: Vec<(usize, Vec<usize>)> = Vec::new();
        for (position, host) in event.hosts.iter().enumerate() {
            let round = rounds.partition_point(|at| self.recording.tasks[*at].hosts.get(host.index()).is_some());
            match by_round.iter_mut().find(|(known, _)| *known == round) {
                Some((_, positions)) => positions.push(position),
                None => by_round.push((round, vec![position])),
            }
        }
        for (round, positions) in by_round {
            if round == rounds.len() {
                rounds.push(self.recording.tasks.len());
                let task = self.new_task(event);
                self.recording.tasks.push(task);
            }
            let at = rounds[round];
            self.recording.tasks[at].notifiers.extend(self.play.notifiers.get(&key).into_iter().flatten());
            let first_outcome = self.note_outcomes(at, event, &positions);
            let hosts: Vec<_> = positions.iter().map(|position| event.hosts[*position]).collect();
            self.note_variables(at, event, &hosts, first_outcome);
        }
        if event.predictions.iter().any(|prediction| !matches!(prediction.verdict, crate::execute::Verdict::Skip(_))) {
            self.modules.extend(event.task.module.iter().flat_map(|module| module.files.iter().cloned()));
        }
        if !self.setup.traced.is_empty() {
            self.note_traces(event);
        }
        self.play.rounds.insert(key, rounds);
        self.converter.end_task();
        ControlFlow::Continue(())
    }
}
