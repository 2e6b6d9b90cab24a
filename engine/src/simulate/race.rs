//! Hosts that are not in lockstep: what one sets, another may see at any time or never.

use std::sync::Arc;

use ecow::EcoString;

use super::effects::Receivers;
use super::failure::Tolerance;
use super::hosts::Survival;
use super::journal::Write;
use super::{Flow, Member, Simulation, Stop};
use crate::catalog::ModuleFacts;
use crate::execute::Change;
use crate::fixpoint::{self, Writes};
use crate::name;
use crate::playbook::{Keyword, ModuleKind, Play, Task, TaskNode};
use crate::source::Location;
use crate::value::{Cause, HostId, Name, Template, Truth, Value};
use crate::vars::{HostList, MadeBy, PathCondition, Race, Written};

/// What a play does that another host may or may not have seen yet.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Raced {
    /// `None` for any name.
    Variable(Option<Name>),
    Delegated(Option<Name>),
    Facts,
    Group(EcoString),
    File(Written, Arc<Cause>),
    /// Hosts join or leave `ansible_play_hosts`.
    Roster(HostList),
    /// The host at this position of the batch may keep the others from starting.
    Stop(usize),
    Failure,
}

/// A change that one host makes to the variables of another, during a race.
#[derive(Clone)]
pub(super) struct Overtaking {
    pub hosts: Vec<HostId>,
    pub made: MadeBy,
    pub location: Location,
    pub change: Change,
}

fn race_of<'r>(cause: &Arc<Cause>, all: impl IntoIterator<Item = &'r Raced>) -> Race {
    let mut race = Race::new(cause.clone());
    for raced in all {
        match raced {
            Raced::Variable(name) => race.names.add(*name),
            Raced::Delegated(name) => race.delegated.add(*name),
            Raced::Facts => race.gathers = true,
            Raced::Group(glob) => race.groups.push(glob.clone()),
            Raced::File(..) | Raced::Roster(_) | Raced::Stop(_) | Raced::Failure => {}
        }
    }
    race
}

impl Simulation<'_, '_> {
    /// Goes through a play until all that it writes is known, and makes that unknown to the other hosts.
    pub(super) fn start_race(&mut self, play: &Play, batch: &mut [Member], cause: &Arc<Cause>) -> Flow {
        let before = (
            self.store.clone(),
            self.play.clone(),
            self.hosts.clone(),
            self.batch.clone(),
            self.start_at,
            self.inventory_changes.clone(),
        );
        let raced = fixpoint::widen(|raced| {
            let mut batch = batch.to_vec();
            self.enter_race(raced, &mut batch, cause);
            let roster = self.play.roster.clone();
            let (journal, flow) =
                self.journalled(|this| this.guarded(&batch, |this, hosts| this.sections(play, hosts)));
            let mut new: Vec<_> = journal.into_keys().flat_map(|write| self.as_raced(write)).collect();
            new.extend(self.play.roster.changed_since(&roster).map(Raced::Roster));
            new.extend((!self.batch.ends_play.is_false() || self.batch.has_ended).then_some(Raced::Stop(0)));
            let stops = |host: HostId| {
                self.hosts.has_failed(host)
                    || self.hosts[host].is_written_off
                    || matches!(self.hosts[host].survival, Survival::Unknown(_))
            };
            let had_stopped =
                |host: HostId| before.2.has_failed(host) || matches!(before.2[host].survival, Survival::Unknown(_));
            if let Some(first) = batch.iter().position(|(host, _)| stops(*host) && !had_stopped(*host))
                && self.batch.schedule.is_together.cause().is_some()
            {
                new.extend([Raced::Stop(first), Raced::Failure]);
            }
            (self.store, self.play, self.hosts, self.batch, self.start_at, self.inventory_changes) = before.clone();
            match flow {
                Err(Stop::Input(error)) if error.is_limit => Err(Stop::Input(error)),
                // The real round stops there too.
                _ => Ok(new),
            }
        })?;
        self.enter_race(&raced, batch, cause);
        Ok(())
    }

    fn as_raced(&self, write: Write) -> Vec<Raced> {
        match write {
            Write::Variable(_, _, name) => vec![Raced::Variable(Some(name))],
            Write::Unnamed(..) => vec![Raced::Variable(None)],
            Write::Fact(_, name) => vec![Raced::Variable(Some(name)), Raced::Facts],
            Write::Facts(host, _) => {
                self.store.names_of_facts(host).map(Raced::Variable).chain([Raced::Facts]).collect()
            }
            Write::Delegated(name) => vec![Raced::Delegated(name)],
            Write::Group(_, glob) => self
                .store
                .names_of_groups(&glob)
                .map(Some)
                .map(Raced::Variable)
                .chain([Raced::Group(glob.clone())])
                .collect(),
            Write::File(written, cause) => vec![Raced::File(written, cause)],
            Write::Other(..) => Vec::new(),
        }
    }

    fn enter_race(&mut self, raced: &Writes<Raced>, batch: &mut [Member], cause: &Arc<Cause>) {
        self.store.set_race(Some(Arc::new(Race { spares_own_hostvars: true, ..race_of(cause, raced) })));
        for one in raced {
            match one {
                Raced::File(written, cause) => self.store.written.add(written, cause),
                Raced::Roster(list) => self.play.roster.doubt(*list, cause),
                Raced::Failure => self.batch.ends_playbook = Truth::Maybe(cause.clone()),
                Raced::Stop(first) => {
                    let is_first_safe = matches!(self.batch.schedule.is_in_order, Truth::True)
                        && self.batch.schedule.is_free.is_false();
                    for (_, doubt) in &mut batch[if is_first_safe { first + 1 } else { 0 }..] {
                        doubt.get_or_insert_with(|| cause.clone());
                    }
                }
                _ => {}
            }
        }
    }

    /// Runs the files that an include brings, where it is unknown which hosts go through which first.
    pub(super) fn racing_through(
        &mut self,
        include: &Arc<Task>,
        loaded: &[&[TaskNode]],
        hosts: impl Iterator<Item = HostId>,
        cause: &Arc<Cause>,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if self.store.race().is_some() {
            return body(self);
        }
        let mut own = vec![include];
        loaded.iter().copied().flatten().for_each(|node| node.each_task(&mut |task| own.push(task)));
        let includes = own.iter().filter(|task| task.kind().is_include());
        let behind: Vec<_> =
            includes.flat_map(|task| self.expander.tasks_behind(&self.store, Some(&self.play), task)).collect();
        let tasks = || behind.iter().map(|(task, _)| task).chain(own.iter().copied());
        // A host that goes first may stop the others before they get here.
        let may_stop = !matches!(self.batch.tolerance, Tolerance::Any)
            || self.input.loader.config.any_errors_fatal
            || tasks().any(|task| {
                is_on(task, Keyword::AnyErrorsFatal) || matches!(task.meta_action(), Some("end_play" | "end_batch"))
            });
        let doubted: Writes<HostId> = hosts.filter(|_| may_stop).collect();
        let doubted = Vec::from_iter(doubted.into_iter().map(|host| (host, Some(cause.clone()))));
        let body = |this: &mut Self| if may_stop { this.guarded(&doubted, |this, _| body(this)) } else { body(this) };
        // It may also have left the play by then.
        if tasks().any(|task| task.kind() == ModuleKind::Fail || task.meta_action() == Some("end_host")) {
            self.play.roster.doubt(HostList::Remaining, cause);
        }
        let raced: Vec<_> = tasks().flat_map(|task| may_write(task)).collect();
        if raced.is_empty() {
            return body(self);
        }
        if tasks().any(|task| task.kind() == ModuleKind::AddHost) {
            self.play.roster.doubt(HostList::All, cause);
        }
        self.store.set_race(Some(Arc::new(race_of(cause, &raced))));
        body(self)?;
        self.end_race();
        Ok(())
    }

    /// What one host has set for another may have come after all that the other has set for itself.
    pub(super) fn end_race(&mut self) {
        let Some(race) = self.store.race().cloned() else { return };
        self.store.set_race(None);
        for Overtaking { hosts, made, location, change } in std::mem::take(&mut self.batch.overtaking) {
            let path = PathCondition::doubtful(race.cause.clone());
            self.store_change(&change, &Receivers { hosts: hosts.into(), path, made }, location);
        }
    }
}

fn is_on(task: &Task, keyword: Keyword) -> bool {
    task.keywords.get(keyword).is_some_and(|flag| !matches!(flag, Value::Bool(false)))
}

/// What a task may write, going by what is written.
fn may_write(task: &Task) -> Vec<Raced> {
    let spec = &task.spec;
    let mut names: Vec<_> = spec.register.iter().map(|register| Some(register.name)).collect();
    let mut others = Vec::new();
    match (task.kind(), &task.module) {
        (ModuleKind::SetFact, _) => {
            let literal = |key: &Value| match key {
                Value::Str(key) if !Template::is_in(key) => Some(Name::new(key)),
                _ => None,
            };
            names
                .extend(spec.arguments.written.as_dict().into_iter().flat_map(|dict| dict.known().keys()).map(literal));
            names.extend((!spec.arguments.templated.is_empty()).then_some(None));
            others.extend(spec.arguments.get("cacheable").map(|_| Raced::Facts));
        }
        (ModuleKind::AddHost, _) => {
            others.extend([Raced::Group("*".into()), Raced::Group("all".into()), Raced::Variable(None)])
        }
        (ModuleKind::GroupBy, _) => others.extend([Raced::Group("*".into()), Raced::Variable(None)]),
        (ModuleKind::GatherFacts | ModuleKind::Setup | ModuleKind::Meta, _) => others.push(Raced::Facts),
        (ModuleKind::IncludeRole, _) if spec.arguments.written.holds(crate::value::Contents::TEMPLATE) => {
            names.push(None)
        }
        (ModuleKind::IncludeVars, _) | (_, None) => names.push(None),
        (_, Some(module)) if matches!(module.facts, ModuleFacts::Named { .. } | ModuleFacts::Any) => {
            names.extend([None, Some(name!("ansible_facts"))]);
        }
        _ => {}
    }
    if is_on(task, Keyword::RunOnce) || is_on(task, Keyword::DelegateFacts) {
        others.extend(names.iter().copied().map(Raced::Delegated));
    }
    names.into_iter().map(Raced::Variable).chain(others).collect()
}
