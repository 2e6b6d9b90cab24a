//! The walk through a list of tasks, with the hosts that are at that point.

use std::borrow::Cow;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::hosts::Status;
use super::{Flow, LeftOut, Simulation, Wants, tags};
use crate::playbook::{ModuleKind, Role, Task, TaskNode};
use crate::value::{Cause, HostId, Truth};

/// For each role, by its identity: the hosts on which a task of it has run, and those that have finished it.
#[derive(Clone, Default)]
pub(super) struct RoleProgress(Vec<(HostTruths, HostTruths)>);

#[derive(Clone, Default)]
struct HostTruths {
    certain: FixedBitSet,
    possible: FixedBitSet,
    causes: FxHashMap<HostId, Arc<Cause>>,
}

impl HostTruths {
    fn get(&self, host: HostId) -> Truth {
        match self.certain.contains(host.index()) {
            true => Truth::True,
            false => self.causes.get(&host).cloned().map_or(Truth::False, Truth::Maybe),
        }
    }

    /// Makes it true, or with a `doubt` possible.
    #[inline]
    fn raise(&mut self, host: HostId, doubt: Option<&Arc<Cause>>) {
        match doubt {
            None => self.certain.grow_and_insert(host.index()),
            Some(_) if self.possible.contains(host.index()) => {}
            Some(cause) => {
                self.possible.grow_and_insert(host.index());
                self.causes.insert(host, cause.clone());
            }
        }
    }
}

impl RoleProgress {
    fn of(&mut self, role: &Role) -> &mut (HostTruths, HostTruths) {
        if self.0.len() <= role.identity {
            self.0.resize_with(role.identity + 1, Default::default);
        }
        &mut self.0[role.identity]
    }

    #[inline]
    pub fn note_run(&mut self, role: &Role, host: HostId, doubt: Option<&Arc<Cause>>) {
        self.of(role).0.raise(host, doubt);
    }

    fn finish(&mut self, role: &Role, host: HostId, is_here: Truth) {
        let (started, finished) = self.of(role);
        if let Some(doubt) = started.get(host).and(is_here).if_possible() {
            finished.raise(host, doubt.as_ref());
        }
    }

    fn finished_on(&self, identity: usize) -> Option<&HostTruths> {
        let (_, finished) = self.0.get(identity)?;
        (!finished.certain.is_empty() || !finished.causes.is_empty()).then_some(finished)
    }

    fn may_have_finished_anywhere(&self, role: &Role) -> bool {
        self.finished_on(role.identity).is_some() || !role.possible_twins.is_empty()
    }

    fn has_finished(&self, role: &Role, host: HostId) -> Truth {
        let has = |identity| self.finished_on(identity).map_or(Truth::False, |finished| finished.get(host));
        let twins = role.possible_twins.iter().map(|(twin, cause)| has(*twin).and(Truth::Maybe(cause.clone())));
        twins.fold(has(role.identity), Truth::or)
    }
}

impl Simulation<'_, '_> {
    pub(super) fn nodes(&mut self, nodes: &[TaskNode], hosts: &[HostId]) -> Flow {
        for node in nodes {
            if let TaskNode::RoleEnd(role) = node {
                self.end_role(role, hosts);
            }
            let mut active = Cow::Borrowed(hosts);
            if !hosts.iter().all(|host| self.hosts.is_active(*host)) {
                active = self.hosts.with_status(hosts, Status::Active).into();
                self.leave_out_inactive(node, hosts);
                let waits = |host: &&HostId| self.may_resume(**host);
                let waiting: FixedBitSet = hosts.iter().filter(waits).map(|host| host.index()).collect();
                if !waiting.is_clear() {
                    self.batch.missed.push((node.clone(), waiting));
                }
            }
            match node {
                TaskNode::RoleEnd(_) => {}
                _ if active.is_empty() => {}
                TaskNode::Task(task) => self.reach(task, &active)?,
                TaskNode::Block(block) if self.batch.is_nested => {
                    self.nested(&active, |this| this.open_block(block, &active))?
                }
                TaskNode::Block(block) => self.nested(&[], |this| this.open_block(block, &active))?,
                TaskNode::Flush if self.skips_implicit_steps() => {}
                TaskNode::Flush => self.flush(&active)?,
            }
        }
        Ok(())
    }

    /// Runs a block or an included file. One of `hosts` that fails in it keeps its place after it.
    pub(super) fn nested(&mut self, hosts: &[HostId], body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = std::mem::replace(&mut self.batch.is_nested, true);
        crate::stack::with_room(0, || body(self))?;
        self.batch.is_nested = outer;
        for host in self.hosts.with_status(hosts, Status::Failed) {
            self.hosts[host].resumes_at.get_or_insert(self.batch.missed.len());
            self.hosts[host].has_nested_failure = true;
        }
        Ok(())
    }

    pub(super) fn leave_out_inactive(&mut self, node: &TaskNode, hosts: &[HostId]) {
        if self.tells(Wants::LEFT_OUT) {
            let inactive = hosts
                .iter()
                .copied()
                .filter(|host| !matches!(self.hosts[*host].status, Status::Active | Status::Waiting));
            let (failed, ended): (Vec<_>, Vec<_>) = inactive.partition(|host| self.hosts.has_failed(*host));
            self.leave_out(std::slice::from_ref(node), &failed, LeftOut::Failed);
            self.leave_out(std::slice::from_ref(node), &ended, LeftOut::Ended);
        }
    }

    pub(super) fn leave_out(&mut self, nodes: &[TaskNode], hosts: &[HostId], reason: LeftOut) {
        if !hosts.is_empty() && self.tells(Wants::LEFT_OUT) {
            nodes.iter().for_each(|node| node.each_task(&mut |task| self.sink.left_out(task, hosts, reason)));
        }
    }

    pub(super) fn leave_task_out(&mut self, task: &Arc<Task>, hosts: &[HostId], reason: LeftOut) {
        self.leave_out(&[TaskNode::Task(task.clone())], hosts, reason);
    }

    fn reach(&mut self, task: &Arc<Task>, hosts: &[HostId]) -> Flow {
        crate::budget::check().map_err(|error| error.at(task.spec.location))?;
        if self.batch.is_flushing {
            hosts.iter().for_each(|host| self.hosts[*host].handlers_passed += 1);
        }
        let Some(by_tags) = self.is_selected(task)?.if_possible() else {
            self.leave_task_out(task, hosts, LeftOut::Tags);
            return Ok(());
        };
        self.start_at = self.start_at.filter(|wanted| !tags::starts_at(task, wanted, self.input.loader.dialect));
        if self.start_at.is_some() {
            self.leave_task_out(task, hosts, LeftOut::StartAtTask);
            return Ok(());
        }
        let run = |this: &mut Self, hosts: &[HostId]| {
            if task.kind() == ModuleKind::Meta { this.meta(task, hosts) } else { this.task(task, hosts) }
        };
        let runs_once = task.role().filter(|role| !role.allow_duplicates && !task.frame.in_handlers);
        let finished = runs_once.filter(|role| self.batch.roles.may_have_finished_anywhere(role));
        if finished.is_none() && by_tags.is_none() {
            return run(self, hosts);
        }
        let (mut members, mut done) = (Vec::new(), Vec::new());
        for &host in hosts {
            match finished.map_or(Truth::False, |role| self.batch.roles.has_finished(role, host)) {
                Truth::True => done.push(host),
                unsure => members.push((host, unsure.cause().or(by_tags.as_ref()).cloned())),
            }
        }
        self.leave_task_out(task, &done, LeftOut::RoleHasRun);
        self.guarded(&members, run)
    }

    fn end_role(&mut self, role: &Role, hosts: &[HostId]) {
        for host in self.hosts.with_status(hosts, Status::LeavingRole) {
            self.hosts[host].status = Status::Active;
        }
        let regions = std::mem::take(&mut self.batch.role_regions);
        self.close(&regions, hosts);
        if !self.skips_implicit_steps() {
            for host in self.hosts.with_status(hosts, Status::Active) {
                self.batch.roles.finish(role, host, Truth::unless(self.hosts[host].path.any_cause()));
            }
        }
    }
}
