//! One simulation of a generated project, as a list of events.

use std::ops::ControlFlow;
use std::sync::Arc;

use playsim_engine::assume::Assumptions;
use playsim_engine::execute::{Change, Prediction, Verdict};
use playsim_engine::input::{Input, RunOptions};
use playsim_engine::inventory::{Extras, Inventory};
use playsim_engine::jinja::Environment;
use playsim_engine::playbook::{FrameKind, Keyword, ModuleKind};
use playsim_engine::simulate::{Options, PlayStart, Sink, TaskEvent, Wants, simulate};
use playsim_engine::source::{FileId, Location, World};
use playsim_engine::standing::Standing;
use playsim_engine::value::{Definition, List, ListKind, Name, Value, VarTable};
use playsim_stdlib::Stdlib;

use super::filling::Filling;
use super::project::Project;
use crate::sandbox::Sandbox;

/// One task on one host.
#[derive(Debug)]
pub struct Event {
    pub play: usize,
    pub host: String,
    /// The same for all hosts of one task.
    pub step: u32,
    pub name: String,
    pub location: Location,
    /// The includes around it, innermost first.
    pub includes: Vec<Location>,
    pub is_handler: bool,
    pub includes_role: bool,
    /// For a handler: the last task before it, and the includes around that.
    pub flushed_after: Vec<Location>,
    /// Whether it is opaque for an import of unknown name, or for notifying handlers that such a role may have.
    pub hides_handlers: bool,
    pub prediction: Prediction,
}

#[derive(Default)]
pub struct Run {
    pub events: Vec<Event>,
    /// The step at which a host first goes through the items of an include out of their order.
    pub reordered_at: Option<u32>,
    /// Each step at which `meta` ends something, and the includes around it.
    pub ends: Vec<(u32, Vec<Location>)>,
    pub error: Option<String>,
    pub has_failed: bool,
    /// Whether failures have ended the playbook before one of its plays.
    pub ends_early: bool,
    pub assumed: Vec<Standing>,
    /// The last task that is no handler, and the includes around it.
    last_place: Vec<Location>,
}

/// Ansible runs the items that hosts include in the order in which they first appear.
fn reorders_items(moment: &TaskEvent) -> bool {
    let mut seen: Vec<(Value, usize)> = Vec::new();
    moment.effects.iter().any(|effects| {
        let mut own: Vec<Value> = Vec::new();
        let requests = effects
            .iter()
            .filter_map(|effect| if let Change::Include(one) = &effect.change { Some(one) } else { None });
        let positions = requests.map(|request| {
            let item: Value =
                request.locals.iter().map(|(_, value)| value.clone()).chain([request.arguments.clone()]).collect();
            let key = (item.clone(), own.iter().filter(|earlier| **earlier == item).count());
            own.push(item);
            seen.iter().position(|known| *known == key).unwrap_or_else(|| {
                seen.push(key);
                seen.len() - 1
            })
        });
        !positions.collect::<Vec<_>>().is_sorted()
    })
}

impl Sink for Run {
    fn wants(&self) -> Wants {
        Wants::VALUES
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.ends_early |= !start.is_reached;
        ControlFlow::Continue(())
    }

    fn task(&mut self, moment: &TaskEvent) -> ControlFlow<()> {
        let (task, inventory) = (moment.task, &moment.step.stage.store.inventory);
        if reorders_items(moment) {
            self.reordered_at.get_or_insert(moment.number);
        }
        // An import whose name is unknown is predicted as an include.
        let includes = task.frame.chain().filter(|frame| {
            use FrameKind::*;
            matches!(
                frame.kind,
                IncludedTasks(_) | IncludedRole(_) | ImportedTasks(_) | ImportedRole(_) | ImportedPlaybook(_) | Role
            )
        });
        let mut includes: Vec<_> = includes.map(|frame| frame.location).collect();
        includes.dedup();
        let runs = moment.predictions.iter().any(|prediction| matches!(prediction.verdict, Verdict::Run));
        if runs && task.meta_action().is_some_and(|action| action.starts_with("end_")) {
            self.ends.push((moment.number, includes.clone()));
        }
        if !task.frame.in_handlers {
            self.last_place = [&includes[..], &[task.spec.location]].concat();
        }
        for (host, prediction) in
            moment.hosts.iter().zip(moment.predictions).filter(|_| task.kind() != ModuleKind::Meta)
        {
            self.events.push(Event {
                play: moment.play,
                host: inventory.host(*host).name.to_string(),
                step: moment.number,
                name: task.spec.name.to_text().unwrap().into(),
                location: task.spec.location,
                includes: includes.clone(),
                is_handler: task.frame.in_handlers,
                includes_role: task.kind() == ModuleKind::IncludeRole,
                flushed_after: if task.frame.in_handlers { self.last_place.clone() } else { Vec::new() },
                hides_handlers: task.spec.stands_for_import
                    || (prediction.opaque && task.keywords.get(Keyword::Notify).is_some()),
                prediction: prediction.clone(),
            });
        }
        ControlFlow::Continue(())
    }
}

pub fn world(project: &Project, filling: Option<&Filling>) -> Arc<dyn World> {
    let mut files = project.texts();
    files.extend(filling.map(|filling| ("assume.json".to_owned(), filling.assumptions.to_string())));
    Sandbox::with(&Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_bytes()))))
}

/// `world` holds the project's files.
pub fn input(project: &Project, filling: Option<&Filling>, world: Arc<dyn World>) -> Input {
    let (loader, mut assumptions) = (crate::sandbox::loader_in(project.release, world), Assumptions::default());
    if filling.is_some() {
        assumptions.add_file(&loader, "/project/assume.json".as_ref()).unwrap();
    }
    // No assumption decides the order of a set or a shuffle, so these two come as extra variables.
    let numbers = |order: [i64; 3]| List::new(ListKind::List, order.map(Value::Int).into());
    let (mixed, shuffled) =
        filling.map_or((numbers([1, 2, 3]).unordered(), "shuffle"), |it| (numbers(it.mixed), it.shuffled));
    let location = FileId::label("-e").whole();
    let given = [("mixed", mixed.into()), ("shuffled", shuffled.into())];
    let given: VarTable =
        given.into_iter().map(|(name, value)| (Name::new(name), Definition { value, location })).collect();
    let extra_vars = vec![Arc::new(given)];
    let inventory =
        Inventory::load(&loader, &["inventory".into()], Extras { library: &Stdlib, extra_vars: &extra_vars }).unwrap();
    let run_options = RunOptions {
        playbooks: vec!["site.yml".into()],
        tags: vec!["all".into()],
        skip_tags: vec!["Debian".into()],
        check: project.is_check,
        ..RunOptions::default()
    };
    Input { loader, inventory, extra_vars, assumptions, options: run_options }
}

pub fn plan(project: &Project, filling: Option<&Filling>, options: Options) -> Run {
    let (input, mut run) = (input(project, filling, world(project, filling)), Run::default());
    match simulate(&input, &Environment::new(&input.loader, &Stdlib), options, &mut run) {
        Ok(ending) => run.has_failed = !ending.failed.is_empty(),
        Err(error) => run.error = Some(error.message.to_string()),
    }
    Run { assumed: input.loader.relies.all(), ..run }
}
