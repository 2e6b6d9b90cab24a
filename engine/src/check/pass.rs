//! The one pass over the run, and what it shows to the rules.

use std::ops::ControlFlow::{self, Continue};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::finding::{Collector, Report};
use super::readings::{Reading, Readings, names_read};
use super::rule::Check;
use super::silence::{Selection, Silencer};
use super::{Hosts, RULES};
use crate::execute::{Step, Verdict};
use crate::explain::Run;
use crate::input::Input;
use crate::inventory::Inventory;
use crate::jinja::{Evaluator, Expression, Memo, Outline, PythonPlugin};
use crate::playbook::FrameKind;
use crate::playbook::ModuleKind::{Command, Copy, GatherFacts, Remote, Setup, Template};
use crate::simulate::{FileKind, LoadedFile, PlayStart, Sink, TaskEvent, Wants};
use crate::source::{FileId, Location};
use crate::value::{Name, Truth};
use crate::vars::{HostScope, ResolutionCache};

pub struct AtTask<'a, 'm> {
    pub input: &'a Input,
    pub event: &'a TaskEvent<'m>,
    /// The variables that the task reads on any host.
    pub names: &'a [Name],
    pub readings: &'a Readings,
    /// The Python filters and tests that the task hands unsafe text on any host.
    pub unsafe_calls: &'a [Arc<PythonPlugin>],
}

pub struct Whole<'a> {
    pub run: Run<'a>,
    pub inventory: &'a Inventory,
    pub readings: &'a Readings,
    /// The real folder of each playbook, and whether only imported playbooks are in it.
    pub playbook_folders: &'a IndexMap<PathBuf, bool>,
    /// All that the run has loaded.
    pub files: &'a [(FileId, FileKind)],
    /// False if an error, tags or a limit leave out a part of what the project does.
    pub is_complete: bool,
}

/// A condition that tests whether a name is defined, and holds, on hosts that have the same definitions of the name.
pub struct OpenGuard<'a> {
    condition: Expression,
    pub location: Location,
    pub reading: &'a Reading,
    /// In `event.hosts`. The task is skipped on none of them.
    pub positions: Vec<usize>,
}

impl<'a> AtTask<'a, '_> {
    pub fn hosts(&self, positions: &[usize]) -> Hosts {
        positions.iter().map(|at| self.event.hosts[*at]).collect()
    }

    pub fn is_skipped(&self, position: usize) -> bool {
        matches!(self.event.predictions[position].verdict, Verdict::Skip(_))
    }

    pub fn open_guards(&self) -> Vec<OpenGuard<'a>> {
        let mut guards = Vec::new();
        for condition in self.event.task.keywords.when.iter() {
            let location = condition.location.unwrap_or(self.event.task.spec.location);
            let outline = Outline::of_written(&condition.written, self.event.step.environment);
            for name in outline.iter().flat_map(Outline::tested_variables).filter(|name| self.names.contains(name)) {
                for (reading, mut positions) in self.readings.now(name) {
                    positions.retain(|at| !self.is_skipped(*at));
                    if !positions.is_empty() && reading.winner().is_some() {
                        guards.push(OpenGuard { condition: condition.clone(), location, reading, positions });
                    }
                }
            }
        }
        guards
    }

    /// Whether the task would be skipped, or its guard no longer be certain, if the variable had no definition.
    pub fn depends_on(&self, guard: &OpenGuard) -> bool {
        let (Reading { name, origins, .. }, host) = (guard.reading, self.event.hosts[guard.positions[0]]);
        let holds = |step: &Step| {
            let cache = ResolutionCache::default();
            let scope = HostScope::new(&step.stage, &cache, Some(host));
            matches!(
                Evaluator::new(step.environment, &scope, &mut Memo::default()).condition(&guard.condition),
                Ok(Truth::True)
            )
        };
        let without = self.event.step.without(origins.iter().map(|origin| (*name, origin.location)).collect());
        (holds(self.event.step) && !holds(&without))
            || matches!(without.execute(host, &mut without.scratch()).prediction.verdict, Verdict::Skip(_))
    }
}

pub struct Pass<'a> {
    input: &'a Input,
    checks: Vec<Box<dyn Check>>,
    readings: Readings,
    /// Those that the inventory sets. No template names them, and yet each task on a host uses them.
    connection_variables: Vec<Name>,
    playbook_folders: IndexMap<PathBuf, bool>,
    files: Vec<(FileId, FileKind)>,
    out: Collector<'a>,
}

impl<'a> Pass<'a> {
    pub fn new(input: &'a Input, selection: &'a Selection) -> Self {
        Self {
            input,
            checks: RULES.iter().filter(|rule| selection.has(rule)).map(|rule| (rule.start)()).collect(),
            readings: Readings::default(),
            connection_variables: Vec::new(),
            playbook_folders: IndexMap::new(),
            files: Vec::new(),
            out: Collector::new(Silencer::new(&input.loader, selection)),
        }
    }

    pub fn finish(mut self, run: Run, inventory: &Inventory, has_ended: bool) -> Report {
        let options = &self.input.options;
        let is_complete = has_ended
            && options.limit.is_none()
            && options.start_at_task.is_none()
            && options.tags.iter().all(|tag| tag == "all")
            && options.skip_tags.is_empty();
        let whole = Whole {
            run,
            inventory,
            readings: &self.readings,
            playbook_folders: &self.playbook_folders,
            files: &self.files,
            is_complete,
        };
        self.checks.iter_mut().for_each(|check| check.finish(&whole, &mut self.out));
        self.out.into_report()
    }
}

impl Sink for Pass<'_> {
    fn wants(&self) -> Wants {
        Wants::READS | Wants::RESOLVED
    }

    fn loaded(&mut self, loaded: &LoadedFile) {
        self.files.push((loaded.file, loaded.kind));
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        let world = &self.input.loader.world;
        let is_imported = start.play.frame.chain().any(|frame| matches!(frame.kind, FrameKind::ImportedPlaybook(_)));
        let (folder, given) = (world.real_path(&start.play.folder), world.absolute(world.cwd(), start.playbook));
        let is_apart = is_imported && given.parent().is_some_and(|top| world.real_path(top) != folder);
        *self.playbook_folders.entry(folder).or_insert(true) &= is_apart;
        let is_for_connection =
            |name: &Name| name.as_str().starts_with("ansible_") && name.as_str() != "ansible_group_priority";
        self.connection_variables =
            start.stage.store.names_for_anyone().into_iter().filter(is_for_connection).collect();
        Continue(())
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        let plugins = &event.step.environment.plugins;
        let connects = matches!(event.task.kind(), Remote | Command | Copy | Template | GatherFacts | Setup);
        let implied = if connects { &self.connection_variables[..] } else { &[] };
        let (names, unsafe_calls) = (names_read(event, implied), plugins.take_unsafe_calls());
        if event.hosts.is_empty() {
            return Continue(());
        }
        self.readings.note(event, &names);
        let at =
            AtTask { input: self.input, event, names: &names, readings: &self.readings, unsafe_calls: &unsafe_calls };
        self.checks.iter_mut().for_each(|check| check.task(&at, &mut self.out));
        // A rule may have run the task again.
        plugins.take_unsafe_calls();
        Continue(())
    }
}
