//! The tasks behind a dynamic include that the run does not open.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::execute::Change;
use crate::expand::{Expander, Place, RoleUse};
use crate::playbook::{ModuleKind, Node, Task, paths};
use crate::simulate::Moment;
use crate::source::Location;
use crate::value::{Cause, Contents, Template, Value};
use crate::vars::Stage;

/// Whether an include's file or role depends on variables.
pub(super) fn is_computed(include: &Task) -> bool {
    let spec = &include.spec;
    spec.included_file().or(spec.included_role()).is_some_and(|name| name.holds(Contents::TEMPLATE))
}

/// Every task that an include could bring, at any depth, each with whether only a computed name leads to it.
/// A file that does not load brings none: the run never reads it either.
pub(super) fn tasks_behind(expander: &mut Expander, stage: &Stage, include: &Arc<Task>) -> Vec<(Arc<Task>, bool)> {
    let mut play = stage.play.cloned().unwrap_or_default();
    let (mut found, mut opened) = (vec![(include.clone(), false)], FxHashSet::<Location>::default());
    let mut next = 0;
    while let Some((task, is_guess)) = found.get(next).cloned() {
        next += 1;
        if task.kind().is_include() && opened.insert(task.spec.location) {
            let is_guess = is_guess || is_computed(&task);
            for node in open(expander, stage, &mut Place { store: stage.store, play: &mut play }, &task) {
                node.each_task(&mut |inner| found.push((inner.clone(), is_guess)));
            }
        }
    }
    found.split_off(1)
}

fn open(expander: &mut Expander, stage: &Stage, place: &mut Place, task: &Task) -> Vec<Node> {
    let (spec, world) = (&task.spec, &*stage.input.loader.world);
    if task.kind() == ModuleKind::IncludeRole {
        let role = RoleUse::of_task(spec, &spec.arguments.written, spec.include_vars(), false);
        let folder = expander.find_role(&role, &task.frame, place);
        return folder
            .and_then(|folder| expander.include_role(task, &role, &folder.path, None, place))
            .unwrap_or_default();
    }
    let name = spec.included_file().map(Value::unrendered).and_then(|name| name.public_text()).unwrap_or_default();
    let folders = paths::include_folders(&task.frame, false, &place.play.folder, world);
    let files = match Template::is_in(&name) {
        true => paths::matching(&folders, &crate::assume::as_glob(&name), world),
        false => Vec::from_iter(paths::first_existing(&folders, &name, world).map(|path| (name.to_string(), path))),
    };
    let is_open = |path: &std::path::Path| {
        task.frame.chain().map(|frame| frame.location).chain([spec.location]).any(|at| at.file.path() == path)
    };
    let files = files.into_iter().filter(|(_, path)| !is_open(path));
    files
        .flat_map(|(name, path)| {
            expander.include_tasks(task, name.into(), &path, spec.include_vars(), None, place).unwrap_or_default()
        })
        .collect()
}

/// Why it is unknown what the host at this position includes.
pub(super) fn unknown_name(moment: &Moment, position: usize) -> Arc<Cause> {
    let cause = moment.effects[position].iter().find_map(|effect| match &effect.change {
        Change::Include(request) => Some(request.arguments.find(Contents::UNKNOWN)?.as_unknown()?.cause.clone()),
        _ => None,
    });
    cause.unwrap_or_else(|| moment.task.result_cause("what {} includes"))
}
