//! The tasks behind a dynamic include, without running it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Expander, PlayContext, RoleUse};
use crate::candidates;
use crate::playbook::{ModuleKind, Task, TaskNode, paths};
use crate::source::Location;
use crate::value::{Template, Value};
use crate::vars::{PlayVars, Store};

impl Expander<'_> {
    /// Every task that an include could bring, at any depth, each with whether only a computed name leads to it.
    /// A file that does not load brings none: the run never reads it either.
    pub fn tasks_behind(
        &mut self,
        store: &Store,
        play: Option<&PlayVars>,
        include: &Arc<Task>,
    ) -> Vec<(Arc<Task>, bool)> {
        let mut play = play.map(PlayVars::without_hosts).unwrap_or_default();
        let (mut found, mut opened) = (vec![(include.clone(), false)], FxHashSet::<Location>::default());
        let mut next = 0;
        while let Some((task, is_guess)) = found.get(next).cloned() {
            next += 1;
            if task.kind().is_include() && opened.insert(task.spec.location) {
                let is_guess = is_guess || task.spec.includes_computed_name();
                for node in self.peek(&mut PlayContext { store, play: &mut play }, &task) {
                    node.each_task(&mut |inner| found.push((inner.clone(), is_guess)));
                }
            }
        }
        found.split_off(1)
    }

    /// What one include could bring, going by what is written.
    pub fn peek(&mut self, place: &mut PlayContext, task: &Task) -> Vec<TaskNode> {
        let nodes = if task.kind() == ModuleKind::IncludeRole {
            self.peek_role(place, task)
        } else {
            self.peek_files(place, task)
        };
        self.lacks_file = false;
        nodes
    }

    fn peek_role(&mut self, place: &mut PlayContext, task: &Task) -> Vec<TaskNode> {
        let role = RoleUse::of_task(&task.spec, &task.spec.arguments.written, task.spec.include_vars(), false);
        let folder = self.find_role(&role, &task.frame, place);
        folder.and_then(|folder| self.include_role(task, &role, &folder.path, None, place)).unwrap_or_default()
    }

    fn peek_files(&mut self, place: &mut PlayContext, task: &Task) -> Vec<TaskNode> {
        let (spec, world) = (&task.spec, &*self.input.loader.world);
        let name = spec.included_file().map(Value::unrendered).and_then(|name| name.public_text()).unwrap_or_default();
        let folders = paths::include_folders(&task.frame, false, &place.play.folder, world);
        let files = match Template::is_in(&name) {
            true => candidates::matching(&folders, &crate::assume::as_glob(&name), world),
            false => Vec::from_iter(paths::first_existing(&folders, &name, world).map(|path| (name.to_string(), path))),
        };
        let files = files.into_iter().filter(|(_, path)| !task.is_inside(path));
        files
            .flat_map(|(name, path)| {
                self.include_tasks(task, name.into(), &path, spec.include_vars(), None, place).unwrap_or_default()
            })
            .collect()
    }
}
