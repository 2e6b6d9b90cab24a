//! Makes a [`Recording`] of a run.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecow::EcoString;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::converter::{Converter, Secrets};
use super::data::Data;
use super::definitions::{Definitions, Target, secret_sources};
use super::delivered::Deliveries;
use super::mentions::Mentions;
use super::outcomes::{Outcomes, identity};
use super::recording::{ByHost, FileLine, Format, Host, Outcome, Print, Reach, Recording, Status, Stop, Task};
use super::trace::Trace;
use super::values::Field;
use super::written::{self, Written, WrittenKeyword};
use crate::input::Input;
use crate::inventory::{GroupId, Inventory};
use crate::jinja::{Environment, Outline};
use crate::playbook::{Frame, FrameKind, ModuleKind, TaskKey};
use crate::simulate::{
    BatchEdge, Ending, Inclusion, Notification, Options, Packer, PlayStart, Sink, TaskEvent, Wants, simulate,
};
use crate::source::{Diagnostic, FileId, FileNames, Location};
use crate::standing::sentences;
use crate::value::{Contents, HostId, Value};
use crate::vars::Stage;
use crate::{vault, workspace};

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
    /// The tasks to evaluate again step by step, by their place and a host's name.
    pub(super) traced: FxHashSet<(FileLine, EcoString)>,
}

impl Setup {
    pub fn new(secrets: Secrets, format: Format) -> Self {
        Self { secrets, format, goes_on: false, traced: FxHashSet::default() }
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

    /// What the templates that the task has read mention. `None` if one of them cannot be read.
    fn mentions_of_files(&mut self, event: &TaskEvent) -> Option<Mentions> {
        let (mut all, environment) = (Mentions::default(), event.step.environment);
        for path in &event.reads.files {
            let outline = self.outlines.entry(FileId::new(path)).or_insert_with(|| {
                let mut mentions = Mentions::default();
                // A file that is no text is no template either.
                let Ok(text) = environment.loader.text(path) else { return Some(mentions.into()) };
                mentions.add_outline(&Outline::of_template(&text, environment)?);
                Some(mentions.into())
            });
            match outline {
                Some(mentions) => all.extend(mentions),
                None if event.task.kind() == ModuleKind::Template => return None,
                None => {}
            }
        }
        Some(all)
    }

    /// For a task that an unknown may make read more than it has, or that runs a module on the controller.
    fn mentions(&mut self, event: &TaskEvent) -> Mentions {
        let mut mentions = Mentions::of_task(event.task, event.step.environment);
        self.play.keywords.iter().for_each(|(_, raw)| mentions.add_value(raw, event.step.environment));
        let renders_files =
            !matches!(event.task.kind(), ModuleKind::Copy | ModuleKind::Command) || mentions.opens_files;
        match renders_files.then(|| self.mentions_of_files(event)) {
            Some(Some(more)) => mentions.extend(&more),
            Some(None) => mentions.computes_names = true,
            None => {}
        }
        mentions
    }

    fn note_variables(&mut self, at: usize, event: &TaskEvent, hosts: &[HostId], first_outcome: usize) {
        let outcomes = &self.recording.tasks[at].outcomes[first_outcome..];
        let has =
            |is_wanted: &dyn Fn(&Outcome) -> bool| self.setup.format != Format::One && outcomes.iter().any(is_wanted);
        let (is_open, is_local) = (has(&Outcome::is_open), has(&runs_on_controller));
        let has_secret =
            outcomes.iter().any(|outcome| outcome.values.find(&|data| matches!(data, Data::Secret(_))).is_some());
        let (lacks_file, lacks_plugin) = (has(&|outcome| has_unknown_source(outcome, event)), has(&has_unknown_plugin));
        let is_quiet = event.task.keywords.may_be_quiet(&self.input.loader);
        let mentions = (is_open || is_local).then(|| self.mentions(event));
        let Self { recording, places, converter, definitions, .. } = self;
        let mut target = Target { recording, at, event, hosts, places, converter };
        definitions.note_reads(&mut target);
        let reads_others = |names: &crate::value::NameSet| names.contains(&crate::name!("hostvars"));
        target.recording.tasks[at].reach.reads_other_hosts |= reads_others(&event.reads.names);
        if is_quiet {
            definitions.hidden.extend(&event.reads.names);
            definitions.hidden.extend(mentions.iter().flat_map(Mentions::names));
        } else if has_secret {
            definitions.hidden.extend(secret_sources(&secret_arguments(event), &target));
        }
        if let Some(mut mentions) = mentions {
            definitions.note_mentions(&mut target, &mut mentions);
            let task = &mut recording.tasks[at];
            task.reach.reads_other_hosts |= reads_others(&mentions.variables);
            let is_unread = |name: &EcoString| {
                name.ends_with(".j2") && !task.files.iter().any(|(file, _)| file.ends_with(name.as_str()))
            };
            let may_render = mentions.opens_files
                && mentions.words.contains("template")
                && mentions.file_names.iter().any(is_unread);
            let is_unrendered = lacks_file && event.task.kind() != ModuleKind::Copy;
            task.reach.any_variable |=
                is_open && (mentions.computes_names || may_render || is_unrendered || lacks_plugin);
            if is_open && (mentions.opens_files || lacks_file) {
                task.reach.folders =
                    event.step.stage.search_path().iter().map(|folder| places.of_path(folder)).collect();
            }
            if is_local || (is_open && (mentions.opens_files || lacks_file)) {
                task.reach.file_names.extend(mentions.file_names);
            }
        }
        if has_secret
            && !is_quiet
            && self.setup.secrets == Secrets::Compared
            && event.task.kind() == ModuleKind::Template
        {
            let stored = event.reads.files.iter().filter_map(|path| self.input.loader.world.read(path).ok());
            for text in stored.filter(|stored| !vault::is_encrypted(stored)) {
                self.recording.literal_lines.extend(String::from_utf8_lossy(&text).lines().map(Print::of));
            }
        }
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

/// The task's arguments as they are written, with the secret ones marked.
fn secret_arguments(event: &TaskEvent) -> Value {
    let written = event.task.spec.arguments.written.as_dict().into_iter().flat_map(|dict| dict.known());
    let marked = |(key, raw): (&Value, &Value)| match key.as_str().is_some_and(|key| event.step.is_secret_argument(key))
    {
        true => raw.clone().secret(),
        false => event.step.environment.loader.secret_names.marked(raw.clone()),
    };
    written.filter(|(_, raw)| raw.holds(Contents::TEMPLATE)).map(marked).collect()
}

fn keyword<'o>(outcome: &'o Outcome, name: &str) -> Option<&'o Data> {
    let mut all = [&outcome.values].into_iter().chain(outcome.values.listed().iter().map(|item| &item.values));
    all.find_map(|values| values.get(Field::Keywords)?.get(name))
}

fn runs_on_controller(outcome: &Outcome) -> bool {
    keyword(outcome, "connection").is_some_and(|name| name.as_text().is_some_and(|name| name == "local"))
}

/// Any variable may be an option of a plugin that playsim has not seen.
fn has_unknown_plugin(outcome: &Outcome) -> bool {
    matches!(keyword(outcome, "port"), Some(Data::Unknown(unknown)) if unknown.cause.starts_with("the options of the plugin"))
}

/// Whether it renders or delivers a file whose name is unknown.
fn has_unknown_source(outcome: &Outcome, event: &TaskEvent) -> bool {
    let lacks_name = |values: &super::values::Values| {
        let source =
            values.get(Field::Args).map(|args| args.get("src").or(args.get(crate::kv::RAW_PARAMS)).unwrap_or(args));
        values.get(Field::Content).is_some_and(Data::is_partial) && source.is_none_or(Data::is_partial)
    };
    let mut all = [&outcome.values].into_iter().chain(outcome.values.listed().iter().map(|item| &item.values));
    outcome.status != Status::Skip
        && (all.any(lacks_name)
            || (event.task.module.is_none()
                && outcome.is_partial
                && event.reads.files.is_empty()
                && keyword(outcome, "connection").is_none()))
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
