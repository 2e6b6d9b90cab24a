//! `include_tasks` and `include_role`.

use std::path::PathBuf;
use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::hosts::Status;
use super::lanes::Results;
use super::walk::doubt_of_all;
use super::{Flow, Member, Simulation};
use crate::execute::{Change, Failure, FailureKind, IncludeRequest, Risk, Verdict};
use crate::expand::{Place, RoleUse};
use crate::kv::RAW_PARAMS;
use crate::limits;
use crate::playbook::{FrameKind, ModuleKind, Node, Task, paths};
use crate::source::Diagnostic;
use crate::value::{Cause, Contents, Definition, HostId, Value, VarTable};

/// The hosts that include the same tasks with the same loop variables.
pub(super) struct Inclusion {
    request: IncludeRequest,
    members: Vec<Member>,
    /// The position of each member among the task's hosts.
    positions: Vec<usize>,
    /// Several, if the name is unknown.
    alternatives: Vec<Alternative>,
    /// The positions of the roles that it has added to the play.
    roles: std::ops::Range<usize>,
}

struct Alternative {
    nodes: Result<Vec<Node>, Diagnostic>,
    /// Why it may not be the one.
    doubt: Option<Arc<Cause>>,
    /// It only fits a pattern, so its tasks are not worth showing.
    is_guess: bool,
}

impl Simulation<'_, '_> {
    /// Loads what the hosts include, and fails those whose file or role is missing.
    pub(super) fn load_includes(&mut self, task: &Task, hosts: &[HostId], results: &mut Results) -> Vec<Inclusion> {
        let mut groups: IndexMap<(Value, usize), Inclusion, FxBuildHasher> = IndexMap::default();
        for (position, (host, effects)) in hosts.iter().zip(&results.effects).enumerate() {
            for effect in effects {
                let Change::Include(request) = &effect.change else { continue };
                let key = Value::tuple(
                    [request.arguments.clone()]
                        .into_iter()
                        .chain(request.locals.iter().map(|(_, value)| value.clone()))
                        .collect(),
                );
                // A host that has the same item twice includes twice.
                let has_host = |round: &usize| {
                    groups.get(&(key.clone(), *round)).is_some_and(|group| group.positions.last() == Some(&position))
                };
                let round = (0..).find(|round| !has_host(round)).unwrap_or(0);
                let new = || Inclusion {
                    request: IncludeRequest::clone(request),
                    members: Vec::new(),
                    positions: Vec::new(),
                    alternatives: Vec::new(),
                    roles: 0..0,
                };
                let group = groups.entry((key, round)).or_insert_with(new);
                group.members.push((*host, effect.doubt.clone()));
                group.positions.push(position);
            }
        }
        let mut inclusions: Vec<_> = groups.into_values().collect();
        for inclusion in &mut inclusions {
            let first = self.play.roles.roles.len();
            self.load(task, inclusion, results);
            inclusion.roles = first..self.play.roles.roles.len();
        }
        inclusions
    }

    fn load(&mut self, task: &Task, inclusion: &mut Inclusion, results: &mut Results) {
        let is_certain = |(host, doubt): &Member| doubt.is_none() && self.hosts[*host].guards.visible_cause().is_none();
        let (arguments, is_certain) = (&inclusion.request.arguments, inclusion.members.iter().any(is_certain));
        let is_include = |frame: &&crate::playbook::Frame| {
            matches!(frame.kind, FrameKind::IncludedTasks(_) | FrameKind::IncludedRole(_))
        };
        let rounds = task.frame.chain().filter(is_include).filter(|frame| frame.location == task.spec.location).count();
        let unknown = arguments
            .find(Contents::UNKNOWN)
            .and_then(Value::as_unknown)
            .filter(|_| names_are_unknown(task, arguments))
            .cloned();
        let mut is_opaque = unknown.is_some();
        let loaded = match &unknown {
            // A recursion that an unknown ends: the rounds so far stand for the rest.
            _ if rounds > 0 && !is_certain => {
                is_opaque = true;
                let doubt = inclusion
                    .members
                    .iter()
                    .find_map(|(host, doubt)| doubt.as_ref().or(self.hosts[*host].guards.visible_cause()));
                inclusion.request.repeats = doubt.cloned();
                if rounds > 1 {
                    Ok(Vec::new())
                } else {
                    self.load_named(task, &inclusion.request).map(|one| vec![Alternative { is_guess: true, ..one }])
                }
            }
            Some(unknown) => Ok(self.load_candidates(task, inclusion, &unknown.cause)),
            None => self.load_named(task, &inclusion.request).map(|one| vec![one]),
        };
        for (position, (host, doubt)) in inclusion.positions.iter().zip(&inclusion.members) {
            let prediction = &mut results.predictions[*position];
            prediction.opaque |= is_opaque;
            let Err(problem) = &loaded else { continue };
            let help = problem.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
            let mut failure = Failure::new(FailureKind::Arguments, format!("{}{help}", problem.message));
            if inclusion.request.is_secret {
                failure.withhold();
            }
            let failure = Arc::new(failure);
            match prediction.verdict {
                Verdict::Run if doubt.is_none() => {
                    self.hosts[*host].is_written_off = true;
                    (prediction.verdict, prediction.resolved) = (Verdict::Fail(failure), None)
                }
                _ => prediction.risk = Risk::IfRun(failure),
            }
        }
        inclusion.alternatives = loaded.unwrap_or_default();
    }

    fn variables(task: &Task, request: &IncludeRequest) -> Arc<VarTable> {
        let mut vars = task.spec.include_vars();
        for (name, value) in &request.locals {
            Arc::make_mut(&mut vars).insert(*name, Definition { value: value.clone(), location: task.spec.location });
        }
        vars
    }

    /// The variables under `apply`, as they were rendered with the include's other arguments.
    fn applied(task: &Task, request: &IncludeRequest) -> Option<Arc<VarTable>> {
        let (mut vars, rendered) =
            (task.spec.apply.as_ref()?.vars.clone(), request.arguments.get("apply")?.get("vars")?);
        for (name, definition) in Arc::make_mut(&mut vars) {
            let value = rendered.get(name.as_str()).cloned().unwrap_or(Value::Omit);
            definition.value = if request.is_secret { value.secret() } else { value };
        }
        Some(vars)
    }

    fn folders(&self, task: &Task) -> Vec<PathBuf> {
        paths::include_folders(&task.frame, false, &self.play.folder, &*self.input.loader.world)
    }

    /// The error is one that fails the host. One inside the included file stops the run, unless it is a missing file.
    fn load_named(&mut self, task: &Task, request: &IncludeRequest) -> Result<Alternative, Diagnostic> {
        let (vars, folders) = (Self::variables(task, request), self.folders(task));
        let applied = Self::applied(task, request).filter(|_| self.input.loader.dialect.includes_render_keywords());
        let place = &mut Place { store: &self.store, play: &mut self.play };
        let nodes = if task.kind() == ModuleKind::IncludeRole {
            let role = RoleUse::of_task(&task.spec, &request.arguments, vars, false);
            let folder = self.expander.find_role(&role, &task.frame, place)?;
            self.expander.include_role(task, &role, &folder.path, applied, place)
        } else {
            let name = file_name(&request.arguments).and_then(|name| name.to_text().ok()).unwrap_or_default();
            let world = &*self.input.loader.world;
            let path = paths::first_existing(&folders, &name, world).filter(|path| world.is_file(path));
            let path = path.ok_or_else(|| self.expander.missing_file(&name, &folders))?;
            if self.input.loader.yaml(&path).is_ok_and(|tasks| !tasks.is_null() && tasks.as_seq().is_none()) {
                return Err(Diagnostic::error(format!("'{name}' holds no list of tasks")));
            }
            self.expander.include_tasks(task, name, &path, vars, applied, place)
        };
        let nodes = if std::mem::take(&mut self.expander.lacks_file) { Ok(nodes?) } else { nodes };
        Ok(Alternative { nodes, doubt: None, is_guess: false })
    }

    /// Every file or role that an unknown name could mean.
    fn load_candidates(&mut self, task: &Task, inclusion: &Inclusion, cause: &Arc<Cause>) -> Vec<Alternative> {
        let (request, world) = (&inclusion.request, &*self.input.loader.world);
        let key = ["name", "role", "file", RAW_PARAMS]
            .into_iter()
            .find(|key| request.arguments.get(key).is_some())
            .unwrap_or("name");
        let patterns = request
            .arguments
            .get(key)
            .and_then(Value::as_unknown)
            .map(|unknown| unknown.patterns())
            .unwrap_or_default();
        let is_open = |path: &PathBuf| {
            task.frame.chain().map(|frame| frame.location).chain([task.spec.location]).any(|at| at.file.path() == path)
        };
        let mut names: Vec<(EcoString, bool)> = Vec::new();
        for pattern in &patterns {
            if !pattern.contains('*') {
                names.push((pattern.clone(), false));
            } else if task.kind() == ModuleKind::IncludeTasks {
                let files = paths::matching(&self.folders(task), pattern, world).into_iter();
                names.extend(files.filter(|(_, path)| !is_open(path)).map(|(name, _)| (name.into(), true)));
            }
        }
        let is_anywhere =
            |pattern: &EcoString| pattern == "*" || (pattern.contains('*') && task.kind() == ModuleKind::IncludeRole);
        if names.is_empty() || patterns.iter().any(is_anywhere) {
            inclusion.members.iter().for_each(|(host, _)| self.store.doubt_missing_names(*host, cause.clone()));
        }
        let mut alternatives = Vec::new();
        for (name, is_guess) in names {
            let mut arguments = request.arguments.as_dict().cloned().unwrap_or_default();
            arguments.insert(key, name.into());
            let loaded = self.load_named(task, &IncludeRequest { arguments: arguments.into(), ..request.clone() });
            alternatives.extend(loaded.ok().filter(|one| one.nodes.is_ok()).map(|one| Alternative {
                doubt: Some(cause.clone()),
                is_guess,
                ..one
            }));
        }
        alternatives
    }

    pub(super) fn run_includes(&mut self, task: &Task, inclusions: Vec<Inclusion>) -> Flow {
        for inclusion in &inclusions {
            for problem in inclusion.alternatives.iter().filter_map(|alternative| alternative.nodes.as_ref().err()) {
                let is_certain =
                    |(host, doubt): &Member| doubt.is_none() && self.hosts[*host].guards.visible_cause().is_none();
                if inclusion.members.iter().any(is_certain) || limits::is_exceeded(problem) {
                    return Err(problem.clone().into());
                } else if self.silence == 0 {
                    self.input.loader.warnings.add(problem.clone());
                }
            }
        }
        // A host that has failed on one item gets the tasks of the others ahead of its `rescue` or `always`.
        let members = inclusions.iter().flat_map(|inclusion| &inclusion.members).map(|(host, _)| *host);
        let caught = members.filter(|_| self.batch.catches(task)).collect::<Vec<_>>();
        let failed = self.hosts.with_status(&caught, Status::Failed);
        failed.iter().for_each(|host| self.hosts[*host].status = Status::Active);
        self.run_inclusions(inclusions)?;
        self.hosts
            .with_status(&failed, Status::Active)
            .iter()
            .for_each(|host| self.hosts[*host].status = Status::Failed);
        Ok(())
    }

    fn run_inclusions(&mut self, inclusions: Vec<Inclusion>) -> Flow {
        for Inclusion { request, members, alternatives, roles, .. } in inclusions {
            let which = alternatives.iter().find_map(|alternative| alternative.doubt.clone());
            for Alternative { nodes, doubt, is_guess } in alternatives {
                let nodes = nodes.unwrap_or_default();
                let run = |this: &mut Self, doubt: Option<&Arc<Cause>>| {
                    let members: Vec<Member> =
                        members.iter().map(|(host, own)| (*host, own.as_ref().or(doubt).cloned())).collect();
                    this.guarded(&members, |this, hosts| this.nested(hosts, |this| this.nodes(&nodes, hosts)))
                };
                if let Some(cause) = &request.repeats {
                    // One round stands for all earlier ones.
                    let outer = self.widening.replace(cause.clone());
                    self.silently(|this| run(this, Some(cause)))?;
                    self.widening = outer;
                }
                if request.repeats.is_some() && self.silence > 0 {
                } else if is_guess {
                    self.silently(|this| run(this, doubt.as_ref()))?;
                } else {
                    run(self, doubt.as_ref())?;
                }
            }
            if let Some(cause) = doubt_of_all(&members).or(which.as_ref()) {
                self.play.roles.doubt(roles, cause);
            }
        }
        Ok(())
    }
}

fn file_name(arguments: &Value) -> Option<&Value> {
    arguments.get(RAW_PARAMS).or(arguments.get("file"))
}

/// Whether what is included depends on an unknown. Other arguments, such as `apply`, are rendered later.
fn names_are_unknown(task: &Task, arguments: &Value) -> bool {
    let options: &[&str] = match task.kind() {
        ModuleKind::IncludeRole => &["name", "role", "tasks_from", "vars_from", "defaults_from", "handlers_from"],
        _ => &["file", RAW_PARAMS],
    };
    options.iter().filter_map(|option| arguments.get(option)).any(|name| name.holds(Contents::UNKNOWN))
}
