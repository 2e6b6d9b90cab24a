//! All definitions of a name in a project, whether they apply to a host or not.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use ecow::EcoString;
use indexmap::{IndexMap, IndexSet};

use crate::input::Input;
use crate::inventory::{Inventory, VarsDirectory, ignored_entry};
use crate::jinja::Owner;
use crate::loader::Loader;
use crate::simulate::{Assigned, Assignment, TaskEvent};
use crate::source::{FileId, Location, Message};
use crate::value::{Definition, HostId, Name, NameSet, Value, VarTable};
use crate::vars::{Holder, Stage};

#[derive(Clone, Debug)]
pub struct Elsewhere {
    pub location: Location,
    /// `None` for a file that the run does not read.
    pub written: Option<Value>,
    pub absence: Absence,
}

/// Whom or what a definition is for, which is why it does not apply to others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    Group(EcoString),
    Host(EcoString),
    /// With the folder of the playbook.
    OtherPlaybook(PathBuf),
    Play(EcoString),
    Role(EcoString),
    /// The variables of a task, a block or an include, or the parameters of a role.
    Tasks,
    /// The task with this title sets it when it runs.
    SetBy(Message),
    /// With the reason why Ansible ignores the file.
    Ignored(String),
}

/// Where a file has its definitions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// At the start of a line.
    Variables,
    /// Anywhere in a line.
    Inventory,
}

/// Collects them as the run goes.
pub(super) struct Census {
    name: Name,
    found: IndexMap<Location, Elsewhere>,
    folders: IndexSet<PathBuf>,
    /// The title of the last task that had effects.
    title: Message,
    /// Every other name that was seen, to suggest one.
    pub names: NameSet,
}

impl Census {
    pub fn new(name: Name) -> Self {
        Self {
            name,
            found: IndexMap::new(),
            folders: IndexSet::new(),
            title: Message::default(),
            names: NameSet::default(),
        }
    }

    fn add(&mut self, definition: &Definition, absence: impl FnOnce() -> Absence) {
        let (location, written) = (definition.location, Some(definition.value.clone()));
        self.found.entry(location).or_insert_with(|| Elsewhere { location, written, absence: absence() });
    }

    fn table(&mut self, table: &VarTable, absence: impl FnOnce() -> Absence) {
        if let Some(definition) = table.get(&self.name) {
            self.add(definition, absence);
        }
    }

    pub fn note_play(&mut self, stage: &Stage) {
        let (store, Some(play)) = (stage.store, stage.play) else { return };
        for (at, host) in
            store.inventory.hosts().iter().enumerate().filter(|_| self.folders.is_empty()).collect::<Vec<_>>()
        {
            store.fact_definitions(HostId(at as u32), &[self.name.as_str()], Owner::Task, &mut |found| {
                let cached = found.location.map(|location| Definition { value: found.value.into_owned(), location });
                cached.iter().for_each(|cached| self.add(cached, || Absence::Host(host.name.clone())));
                ControlFlow::Break(())
            });
        }
        if self.folders.insert(play.folder.clone()) {
            for (owner, definition) in store.definitions_for_anyone(self.name) {
                self.add(definition, || match owner {
                    Holder::Group(group) => Absence::Group(store.inventory.group(group).name.clone()),
                    Holder::Host(host) => Absence::Host(store.inventory.host(host).name.clone()),
                });
            }
        }
        for table in play.vars.iter().chain([&play.prompts]).chain(play.files.iter().map(|file| &file.table)) {
            self.table(table, || Absence::Play(play.name.as_str().into()));
        }
    }

    pub fn note_task(&mut self, event: &TaskEvent) {
        let task = event.task;
        for table in task.frame.chain().map(|frame| &frame.vars).chain([&task.spec.vars]) {
            self.table(table, || Absence::Tasks);
        }
        for role in task.role().into_iter().flat_map(|role| role.chain()) {
            [&role.params, &role.use_vars].into_iter().for_each(|table| self.table(table, || Absence::Tasks));
            role.defaults
                .iter()
                .chain(&role.vars)
                .for_each(|table| self.table(table, || Absence::Role(role.folder.full_name())));
        }
        let registered = task.spec.register.iter().find(|register| register.name == self.name).map(|one| one.location);
        let key = (task.kind() == crate::playbook::ModuleKind::SetFact)
            .then(|| task.spec.arguments.place_of(&self.name.as_str().into()));
        let written = registered.or(key.flatten());
        if written.is_some() || event.effects.iter().any(|effects| !effects.is_empty()) {
            self.title = event.title();
        }
        written.into_iter().for_each(|location| self.add_setter(location));
    }

    pub fn note_assignment(&mut self, assignment: &Assignment) {
        if let Assigned::Variable { name, location, .. } = assignment.what
            && name == self.name
        {
            self.add_setter(location);
        }
    }

    fn add_setter(&mut self, location: Location) {
        let absence = || Absence::SetBy(self.title.clone());
        self.found.entry(location).or_insert_with(|| Elsewhere { location, written: None, absence: absence() });
    }

    /// Adds the files that the run does not read.
    pub fn finish(mut self, input: &Input, inventory: &Inventory) -> Vec<Elsewhere> {
        let (loader, world) = (&input.loader, &*input.loader.world);
        let entries = |folder: &Path| -> Vec<_> {
            world.list(folder).unwrap_or_default().into_iter().map(|name| (folder.join(&name), name)).collect()
        };
        let playbooks = std::mem::take(&mut self.folders);
        for folder in inventory.source_directories().iter().chain(&playbooks).collect::<IndexSet<_>>() {
            for file in VarsDirectory::open(loader, folder).ignored_files(loader, inventory) {
                self.scan(loader, &file.path, Layout::Variables, Absence::Ignored(file.reason));
            }
        }
        for (path, name) in inventory.sources().iter().flat_map(|source| entries(Path::new(source))) {
            ignored_entry(loader, &name)
                .into_iter()
                .for_each(|reason| self.scan(loader, &path, Layout::Inventory, Absence::Ignored(reason)));
        }
        let role_folders =
            playbooks.iter().map(|folder| folder.join("roles")).chain(loader.config.roles_path.iter().cloned());
        for (role, name) in role_folders.collect::<IndexSet<_>>().iter().flat_map(|folder| entries(folder)) {
            for part in ["defaults", "vars"] {
                for file in loader.find_vars_files(&role.join(part), "main", &[".yml", ".yaml", ".json", ""], true) {
                    self.scan(loader, &file, Layout::Variables, Absence::Role(name.as_str().into()));
                }
            }
        }
        let hides = loader.secret_names.has(self.name.as_str());
        let mut found: Vec<_> = self.found.into_values().collect();
        found.iter_mut().filter(|_| hides).for_each(|one| one.written = one.written.take().map(Value::secret));
        found
    }

    /// Goes by the text, since a file that Ansible does not read need not be valid.
    fn scan(&mut self, loader: &Loader, path: &Path, layout: Layout, absence: Absence) {
        let (file, name) = (FileId::new(path), self.name.as_str());
        if !loader.world.is_file(path) || self.found.keys().any(|known| known.file == file) {
            return;
        }
        let bytes = loader.world.read(path).unwrap_or_default();
        let defines =
            |text: &str| text.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with([':', '=']));
        for (at, line) in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().enumerate() {
            let in_inventory = || {
                defines(line.trim_start())
                    || line.split_whitespace().take_while(|word| !word.starts_with(['#', ';'])).any(defines)
            };
            if defines(line) || (layout == Layout::Inventory && in_inventory()) {
                let location = file.at(at as u32 + 1, 0);
                self.found.insert(location, Elsewhere { location, written: None, absence: absence.clone() });
            }
        }
    }
}
