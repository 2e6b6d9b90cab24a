//! Makes a [`Recording`] of a run.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use ecow::EcoString;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::converter::{Converter, Secrets};
use super::definitions::Definitions;
use super::recording::{ByHost, FileLine, Host, Outcome, Print, Recording, Status, Stop, Task};
use super::values::Values;
use crate::execute::{Prediction, Verdict};
use crate::explain::reason;
use crate::input::Input;
use crate::inventory::{GroupId, Inventory};
use crate::jinja::Environment;
use crate::playbook::{self, Frame, FrameKind, Keyword, ModuleKind, TaskKey};
use crate::simulate::{Ending, Inclusion, Options, Packer, PlayStart, Sink, TaskEvent, Wants, simulate};
use crate::source::{Diagnostic, FileId, FileNames, Location};
use crate::standing::sentences;
use crate::value::Value;
use crate::vars::is_password_name;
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
}

pub struct Recorder<'a> {
    input: &'a Input,
    converter: Arc<Converter>,
    recording: Recording,
    places: FileLines<'a>,
    definitions: Definitions,
    /// The current play, in a few words.
    play: EcoString,
    /// For each task of the current play: one position for each time that a host gets there.
    rounds: FxHashMap<TaskKey, Vec<usize>>,
    /// The position of the include that has last brought each task.
    includes: FxHashMap<TaskKey, usize>,
    files: FxHashMap<FileId, Print>,
}

impl<'a> Recorder<'a> {
    pub fn new(input: &'a Input, secrets: Secrets) -> Self {
        Self {
            input,
            converter: Arc::new(Converter::new(secrets)),
            recording: Recording { ansible_version: input.loader.version.to_string(), ..Recording::default() },
            places: FileLines { files: FileNames::new(&*input.loader.world), known: FxHashMap::default() },
            definitions: Definitions::default(),
            play: EcoString::new(),
            rounds: FxHashMap::default(),
            includes: FxHashMap::default(),
            files: FxHashMap::default(),
        }
    }

    /// A whole run, and the error that stops it.
    pub fn run(
        input: &'a Input,
        environment: &'a Environment<'a>,
        secrets: Secrets,
    ) -> (Recording, Option<Diagnostic>) {
        let mut recorder = Self::new(input, secrets);
        let ending = workspace::Large::new(simulate(input, environment, Options::default(), &mut recorder));
        (recorder.finish(ending.as_ref()), ending.as_ref().err().cloned())
    }

    pub fn finish(mut self, ending: Result<&Ending, &Diagnostic>) -> Recording {
        self.note_hosts(ending.map_or(&self.input.inventory, |ending| &ending.store.inventory));
        let stop = |error: &Diagnostic| Stop {
            message: error.message.text(self.converter.secrets.disclosure()).to_owned(),
            place: error.location.map(|at| self.places.of(at)),
        };
        self.recording.error = ending.err().map(stop);
        self.recording.assumptions = sentences(&self.input.loader.relies.all());
        self.recording
    }

    /// A host's groups are those that it has when it is first seen.
    fn note_hosts(&mut self, inventory: &Inventory) {
        for host in inventory.hosts().iter().skip(self.recording.hosts.len()) {
            let groups = host
                .groups
                .iter()
                .filter(|group| **group != GroupId::ALL)
                .map(|group| inventory.group(*group).name.clone());
            let place = self.places.of(host.location);
            self.recording.hosts.push(Host {
                name: host.name.clone(),
                groups: groups.collect(),
                place,
                implicit: host.implicit,
            });
        }
    }

    /// All that is written for the task itself, apart from its name and conditions.
    fn written(&self, task: &playbook::Task) -> Print {
        let spec = &task.spec;
        let is_quiet = task.keywords.get(Keyword::NoLog).is_some();
        let masked = |(key, value): (&Value, &Value)| {
            let is_secret = is_quiet || key.as_str().is_some_and(is_password_name);
            self.converter
                .print(&Value::tuple(vec![key.clone(), if is_secret { value.clone().secret() } else { value.clone() }]))
        };
        let mut arguments: Vec<_> =
            spec.arguments.written.as_dict().into_iter().flat_map(|dict| dict.known()).collect();
        arguments.sort_by_key(|(key, _)| key.as_str());
        let checks =
            [&spec.changed_when, &spec.failed_when, &spec.until].into_iter().flatten().map(|check| &check.written);
        let keywords = [Keyword::DelegateTo, Keyword::RunOnce, Keyword::IgnoreErrors, Keyword::CheckMode]
            .map(|keyword| task.keywords.get(keyword));
        let others = spec
            .each
            .iter()
            .map(|each| &each.items)
            .filter(|_| !is_quiet)
            .chain(&spec.arguments.templated)
            .chain(checks);
        let others = others
            .chain(keywords.into_iter().flatten())
            .chain(&task.keywords.module_defaults)
            .map(|value| self.converter.print(value));
        Print::of_all(arguments.into_iter().map(masked).chain(others))
    }

    fn describe(&self, frame: &Frame) -> Option<EcoString> {
        Some(match &frame.kind {
            FrameKind::Play => self.play.clone(),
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
        let (task, spec) = (event.task, &event.task.spec);
        let without_spaces =
            |condition: String| Print::of(condition.split_whitespace().collect::<String>().replace('"', "'"));
        let conditions =
            task.keywords.when.iter().map(|when| (when.location.unwrap_or(spec.location), without_spaces(when.text())));
        let parts: Vec<_> = [(spec.location, self.written(task))].into_iter().chain(conditions).collect();
        let within: Vec<_> =
            task.frame.chain().filter_map(|frame| Some((frame.location, self.describe(frame)?))).collect();
        let name = spec.name.public_text().unwrap_or_default();
        Task {
            title: task.title(&name).into(),
            name,
            action: task.module.as_ref().map_or(spec.core_action().into(), |module| module.short_name.clone()),
            place: (!spec.implicit).then(|| self.places.of(spec.location)),
            is_handler: task.frame.in_handlers,
            parts: parts.into_iter().map(|(location, print)| (self.places.of(location), print)).collect(),
            within: within.into_iter().rev().map(|(location, what)| (self.places.of(location), what)).collect(),
            include: self.includes.get(&task.key()).map(|at| *at as u32),
            outcomes: Vec::new(),
            hosts: ByHost::default(),
            reads: Vec::new(),
            files: Vec::new(),
        }
    }

    fn note_file(&mut self, at: usize, path: &Path) {
        let file = FileId::new(path);
        // As it is stored, so that a vault stays encrypted.
        let print = *self
            .files
            .entry(file)
            .or_insert_with(|| Print::of(self.input.loader.world.read(path).unwrap_or_default()));
        let (entry, files) = ((self.places.of(file.whole()).file, print), &mut self.recording.tasks[at].files);
        if !files.contains(&entry) {
            files.push(entry);
        }
    }

    /// `positions` are among the event's hosts.
    fn note_outcomes(&mut self, at: usize, event: &TaskEvent, positions: &[usize]) {
        let (task, all) = (&mut self.recording.tasks[at], self.recording.hosts.len());
        let (mut known, mut distinct) = (FxHashMap::default(), Vec::new());
        for &position in positions {
            let prediction = &event.predictions[position];
            let number = *known.entry(identity(prediction)).or_insert_with(|| {
                distinct.push(prediction);
                task.outcomes.len() + distinct.len() - 1
            });
            task.hosts.set(event.hosts[position].index(), number, all);
        }
        let (converter, spec) = (&*self.converter, &**event.task);
        task.outcomes.par_extend(
            distinct.into_par_iter().with_min_len(256).map(|prediction| outcome(spec, prediction, converter)),
        );
    }
}

/// Equal for predictions that are copies of each other.
fn identity(prediction: &Prediction) -> (usize, usize) {
    let verdict = match &prediction.verdict {
        Verdict::Run => 0,
        Verdict::Skip(crate::execute::Skip::Condition(at)) => return (2 + at, 0),
        Verdict::Skip(_) => return (1, 0),
        Verdict::Fail(failure) => Arc::as_ptr(failure) as usize,
        Verdict::Maybe(cause) => Arc::as_ptr(cause) as usize,
    };
    (verdict, prediction.resolved.as_ref().map_or(0, |resolved| Arc::as_ptr(resolved) as usize))
}

fn outcome(task: &playbook::Task, prediction: &Prediction, converter: &Converter) -> Outcome {
    let status = match &prediction.verdict {
        Verdict::Run => Status::Run,
        Verdict::Skip(_) => Status::Skip,
        Verdict::Maybe(_) => Status::Maybe,
        Verdict::Fail(failure) if failure.ignored => Status::Ignored,
        Verdict::Fail(_) => Status::Fail,
    };
    // What an include brings shows in the tasks after it, but not which of its items fail.
    let values = if task.kind().is_include() && !matches!(prediction.verdict, Verdict::Fail(_)) {
        Values::default()
    } else {
        Values::of(prediction, converter)
    };
    Outcome {
        status,
        reason: reason(task, prediction).map(|reason| reason.text(converter.secrets.disclosure()).into()),
        is_partial: values.is_partial(),
        values,
    }
}

impl Sink for Recorder<'_> {
    fn wants(&self) -> Wants {
        Wants::VALUES | Wants::READS | Wants::RESOLVED
    }

    fn packer(&self) -> Option<Packer> {
        let converter = self.converter.clone();
        Some(Arc::new(move |value| Value::Object(Arc::new(converter.of_task(value)))))
    }

    fn included(&mut self, Inclusion { include, hosts, tasks }: &Inclusion) {
        let has_met = |at: &&usize| self.recording.tasks[**at].hosts.get(hosts[0].0.index()).is_some();
        if let Some(&at) = self.rounds.get(&include.key()).and_then(|rounds| rounds.iter().rfind(has_met)) {
            self.includes.extend(tasks.iter().map(|task| (task.key(), at)));
        }
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.play = format!("the play on {}", start.patterns.join(",")).into();
        self.rounds.clear();
        self.includes.clear();
        self.note_hosts(&start.stage.store.inventory);
        ControlFlow::Continue(())
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        if event.task.kind() == ModuleKind::Meta {
            return ControlFlow::Continue(());
        }
        let key = event.task.key();
        let mut rounds = self.rounds.remove(&key).unwrap_or_default();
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
            self.note_outcomes(at, event, &positions);
            event.reads.files.iter().for_each(|path| self.note_file(at, path));
            let hosts: Vec<_> = positions.iter().map(|position| event.hosts[*position]).collect();
            self.definitions.note(&mut self.recording, at, event, &hosts, &mut self.places, &self.converter);
        }
        self.rounds.insert(key, rounds);
        self.converter.end_task();
        ControlFlow::Continue(())
    }
}
