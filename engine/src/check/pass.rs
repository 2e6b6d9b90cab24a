//! The one pass over the run.

use std::ops::ControlFlow::{self, Continue};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::RULES;
use super::coverage::{Blindness, Coverage};
use super::finding::{Collector, Report};
use super::readings::{Readings, names_read};
use super::rule::Check;
use super::silence::{Selection, Silencer};
use super::view::{AtTask, Whole};
use super::written::AllWritten;
use crate::explain::Run;
use crate::input::Input;
use crate::inventory::Inventory;
use crate::playbook::FrameKind;
use crate::playbook::ModuleKind::{Command, Copy, GatherFacts, Remote, Setup, Template};
use crate::simulate::{
    BatchEdge, FileKind, Inclusion, LoadedFile, Notification, Packer, PlayStart, Sink, TaskEvent, Wants,
};
use crate::source::FileId;
use crate::value::{HostId, Name};
use crate::vars::Stage;

pub struct Pass<'a> {
    input: &'a Input,
    run: Run<'a>,
    checks: Vec<Box<dyn Check>>,
    written: AllWritten<'a>,
    coverage: Coverage,
    /// What the inventory and the plays define for any host.
    defined: FxHashSet<Name>,
    /// The addresses of the roles' tables whose names are in `defined`. The loader keeps them.
    tables: FxHashSet<usize>,
    /// Of the current play.
    folder: PathBuf,
    readings: Readings,
    /// Those that the inventory sets. No template names them, and yet each task on a host uses them.
    connection_variables: Vec<Name>,
    playbook_folders: IndexMap<PathBuf, bool>,
    files: Vec<(FileId, FileKind)>,
    out: Collector<'a>,
}

impl<'a> Pass<'a> {
    pub fn new(run: Run<'a>, selection: &'a Selection) -> Self {
        let input = run.input;
        Self {
            input,
            run,
            written: AllWritten::new(run.environment),
            coverage: Coverage::default(),
            defined: FxHashSet::default(),
            tables: FxHashSet::default(),
            folder: PathBuf::new(),
            checks: RULES.iter().filter(|rule| selection.has(rule)).map(|rule| (rule.start)()).collect(),
            readings: Readings::default(),
            connection_variables: Vec::new(),
            playbook_folders: IndexMap::new(),
            files: Vec::new(),
            out: Collector::new(Silencer::new(&input.loader, selection)),
        }
    }

    /// A role that has only variables is in no task's frames, and so among no loaded files.
    fn note_roles(&mut self, stage: &Stage) {
        for role in stage.play.iter().flat_map(|play| &play.roles.roles).map(|used| &used.role) {
            let inherited = role.dependencies();
            for table in [&role.defaults, &role.vars, &inherited.defaults, &inherited.vars].into_iter().flatten() {
                if self.tables.insert(Arc::as_ptr(table).addr()) {
                    self.defined.extend(table.keys());
                }
            }
        }
    }

    pub fn finish(mut self, inventory: &Inventory, has_ended: bool) -> Report {
        let options = &self.input.options;
        let is_complete = has_ended
            && options.limit.is_none()
            && options.start_at_task.is_none()
            && options.tags.iter().all(|tag| tag == "all")
            && options.skip_tags.is_empty();
        for include in self.written.follow_skipped_includes() {
            self.coverage.note(Blindness::SkippedInclude, include);
        }
        self.defined.extend(self.written.names_set());
        self.defined.extend(
            self.readings.iter().filter(|one| one.origins.iter().any(|it| it.doubt.is_none())).map(|one| one.name),
        );
        let whole = Whole {
            run: self.run,
            written: &self.written,
            defined: self.defined,
            mentions: Default::default(),
            near: Default::default(),
            inventory,
            readings: &self.readings,
            playbook_folders: &self.playbook_folders,
            files: &self.files,
            is_complete,
        };
        self.checks.iter_mut().for_each(|check| check.finish(&whole, &mut self.out));
        self.out.into_report(self.coverage.finish(&whole), self.readings.uses().collect())
    }
}

impl Sink for Pass<'_> {
    fn wants(&self) -> Wants {
        Wants::READS | Wants::RESOLVED | Wants::VALUES | Wants::ACCESS
    }

    fn packer(&self) -> Option<Packer> {
        Some(Arc::new(super::rules::packed))
    }

    fn batch(&mut self, stage: &Stage, _: &[HostId], _: BatchEdge) -> ControlFlow<()> {
        self.note_roles(stage);
        Continue(())
    }

    fn notified(&mut self, notification: &Notification) {
        self.checks.iter_mut().for_each(|check| check.notified(notification));
    }

    fn included(&mut self, inclusion: &Inclusion) {
        self.written.note_followed(inclusion.include);
        inclusion.tasks.iter().for_each(|task| drop(self.written.add(task, &self.folder)));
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
        self.folder.clone_from(&start.play.folder);
        self.coverage.play(start);
        self.note_roles(start.stage);
        let mut add = |task: &Arc<crate::playbook::Task>| drop(self.written.add(task, &self.folder));
        start.play.sections.iter().flatten().for_each(|node| node.each_task(&mut add));
        start.stage.play.iter().flat_map(|play| play.roles.handlers.iter().flatten()).for_each(add);
        let of_inventory = start.stage.store.names_for_anyone();
        self.defined.extend(&of_inventory);
        let is_for_connection =
            |name: &Name| name.as_str().starts_with("ansible_") && name.as_str() != "ansible_group_priority";
        self.connection_variables = of_inventory.into_iter().filter(is_for_connection).collect();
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
        self.coverage.task(event);
        if event.predictions.iter().any(|one| {
            one.opaque
                && one
                    .resolved
                    .as_ref()
                    .and_then(|it| it.args.as_ref())
                    .is_none_or(|args| args.holds(crate::value::Contents::UNKNOWN))
        }) && event.task.kind().is_include()
            && !event.task.spec.stands_for_import
        {
            self.coverage.note(Blindness::UnnamedInclude, event.task.spec.location);
        }
        let written = self.written.add(event.task, &self.folder);
        if event.task.kind().is_include() && event.predictions.iter().any(|one| one.opaque || one.failure().is_some()) {
            self.written.note_followed(event.task);
        }
        let at = AtTask {
            input: self.input,
            event,
            names: &names,
            readings: &self.readings,
            unsafe_calls: &unsafe_calls,
            written: &written,
            runs: Default::default(),
        };
        self.checks.iter_mut().for_each(|check| check.task(&at, &mut self.out));
        // A rule may have run the task again.
        plugins.take_unsafe_calls();
        Continue(())
    }
}
