//! The walk through a list of tasks, with the hosts that are at that point.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hosts::Status;
use super::{Flow, LeftOut, Member, Simulation, tags};
use crate::playbook::{Block, FrameKind, ModuleKind, Node, Role, Task};
use crate::value::{Cause, HostId, Truth};
use crate::vars::Guard;

/// The hosts that may have failed inside a block with a `rescue`.
#[derive(Clone, Default)]
pub(super) struct RescueScope {
    /// Each with the guard that its latest possible failure has opened.
    pub may_have_failed: FxHashMap<HostId, Arc<Guard>>,
    pub guards: Vec<Arc<Guard>>,
}

/// For each role, by its identity: the hosts on which a task of it has run, and those that have finished it.
#[derive(Clone, Default)]
pub(super) struct RoleProgress(Vec<(HostTruths, HostTruths)>);

#[derive(Clone, Default)]
struct HostTruths {
    certain: fixedbitset::FixedBitSet,
    possible: FxHashMap<HostId, Arc<Cause>>,
}

impl HostTruths {
    fn get(&self, host: HostId) -> Truth {
        match self.certain.contains(host.index()) {
            true => Truth::True,
            false => self.possible.get(&host).cloned().map_or(Truth::False, Truth::Maybe),
        }
    }

    fn raise(&mut self, host: HostId, truth: Truth) {
        match truth {
            Truth::True => self.certain.grow_and_insert(host.index()),
            Truth::Maybe(cause) => drop(self.possible.entry(host).or_insert(cause)),
            Truth::False => {}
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
    pub fn has_started(&self, role: &Role, host: HostId) -> bool {
        self.0.get(role.identity).is_some_and(|(started, _)| started.certain.contains(host.index()))
    }

    pub fn note_run(&mut self, role: &Role, host: HostId, has_run: Truth) {
        self.of(role).0.raise(host, has_run);
    }

    fn finish(&mut self, role: &Role, hosts: &[HostId]) {
        let (started, finished) = self.of(role);
        hosts.iter().for_each(|host| finished.raise(*host, started.get(*host)));
    }

    fn finished(&self, role: &Role) -> Option<&HostTruths> {
        self.0
            .get(role.identity)
            .map(|(_, finished)| finished)
            .filter(|finished| !finished.certain.is_empty() || !finished.possible.is_empty())
    }
}

impl Simulation<'_, '_> {
    pub(super) fn nodes(&mut self, nodes: &[Node], hosts: &[HostId]) -> Flow {
        for node in nodes {
            if let Node::RoleEnd(role) = node {
                self.end_role(role, hosts);
            }
            let mut active = Cow::Borrowed(hosts);
            if !hosts.iter().all(|host| self.hosts.is_active(*host)) {
                active = self.hosts.with_status(hosts, Status::Active).into();
                self.leave_out_inactive(node, hosts);
                let waits = |host: &&HostId| self.hosts.has_failed(**host) && self.hosts[**host].resumes_at.is_some();
                let waiting: fixedbitset::FixedBitSet = hosts.iter().filter(waits).map(|host| host.index()).collect();
                if !waiting.is_clear() {
                    self.batch.missed.push((node.clone(), waiting));
                }
            }
            match node {
                Node::RoleEnd(_) => {}
                _ if active.is_empty() => {}
                Node::Task(task) => self.reach(task, &active)?,
                Node::Block(block) if self.batch.is_nested => {
                    self.nested(&active, |this| this.block(block, &active))?
                }
                Node::Block(block) => self.nested(&[], |this| this.block(block, &active))?,
                Node::Flush if self.skips_implicit_steps() => {}
                Node::Flush => self.flush(&active)?,
            }
        }
        Ok(())
    }

    /// Runs a block or an included file. One of `hosts` that fails in it keeps its place after it.
    pub(super) fn nested(&mut self, hosts: &[HostId], body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = std::mem::replace(&mut self.batch.is_nested, true);
        body(self)?;
        self.batch.is_nested = outer;
        for host in self.hosts.with_status(hosts, Status::Failed) {
            self.hosts[host].resumes_at.get_or_insert(self.batch.missed.len());
        }
        Ok(())
    }

    pub(super) fn leave_out_inactive(&mut self, node: &Node, hosts: &[HostId]) {
        if self.sink.wants_left_out() {
            let inactive = hosts.iter().copied().filter(|host| !self.hosts.is_active(*host));
            let (failed, ended): (Vec<_>, Vec<_>) = inactive.partition(|host| self.hosts.has_failed(*host));
            self.leave_out(std::slice::from_ref(node), &failed, LeftOut::Failed);
            self.leave_out(std::slice::from_ref(node), &ended, LeftOut::Ended);
        }
    }

    pub(super) fn leave_out(&mut self, nodes: &[Node], hosts: &[HostId], reason: LeftOut) {
        if self.silence == 0 && !hosts.is_empty() && self.sink.wants_left_out() {
            nodes.iter().for_each(|node| node.each_task(&mut |task| self.sink.left_out(task, hosts, reason)));
        }
    }

    pub(super) fn leave_task_out(&mut self, task: &Arc<Task>, hosts: &[HostId], reason: LeftOut) {
        self.leave_out(&[Node::Task(task.clone())], hosts, reason);
    }

    fn reach(&mut self, task: &Arc<Task>, hosts: &[HostId]) -> Flow {
        if self.batch.is_flushing {
            hosts.iter().for_each(|host| self.hosts[*host].handlers_passed += 1);
        }
        if !self.is_selected(task)? {
            self.leave_task_out(task, hosts, LeftOut::Tags);
            return Ok(());
        }
        self.start_at = self.start_at.filter(|wanted| !tags::starts_at(task, wanted));
        if self.start_at.is_some() {
            self.leave_task_out(task, hosts, LeftOut::StartAtTask);
            return Ok(());
        }
        let run = |this: &mut Self, hosts: &[HostId]| {
            if task.kind() == ModuleKind::Meta { this.meta(task, hosts) } else { this.task(task, hosts) }
        };
        let runs_once = task.role().filter(|role| !role.allow_duplicates && !task.frame.in_handlers);
        let Some(finished) = runs_once.and_then(|role| self.batch.roles.finished(role)) else {
            return run(self, hosts);
        };
        let (mut members, mut done) = (Vec::new(), Vec::new());
        for &host in hosts {
            match finished.get(host) {
                Truth::True => done.push(host),
                unsure => members.push((host, unsure.cause().cloned())),
            }
        }
        self.leave_task_out(task, &done, LeftOut::RoleHasRun);
        self.guarded(&members, run)
    }

    fn end_role(&mut self, role: &Role, hosts: &[HostId]) {
        for host in self.hosts.with_status(hosts, Status::LeavingRole) {
            self.hosts[host].status = Status::Active;
        }
        let guards = std::mem::take(&mut self.batch.role_guards);
        self.close(&guards, hosts);
        if !self.skips_implicit_steps() {
            self.batch.roles.finish(role, &self.hosts.with_status(hosts, Status::Active));
        }
    }

    pub(super) fn block(&mut self, block: &Block, hosts: &[HostId]) -> Flow {
        let has_rescue = self.selects_any(&block.rescue)?;
        let has_cleanup = !matches!(block.always[..], [] | [Node::Flush]);
        let outer = std::mem::replace(&mut self.batch.has_cleanup, has_cleanup);
        let own_frame = block.tasks.iter().find_map(|node| match node {
            Node::Task(task) if matches!(task.frame.kind, FrameKind::Block) => Some(&task.frame),
            _ => None,
        });
        let catching = own_frame.filter(|_| has_cleanup || has_rescue).cloned();
        let outer_catching = std::mem::replace(&mut self.batch.catching, catching);
        if !has_rescue {
            self.nodes(&block.tasks, hosts)?;
            self.leave_out(&block.rescue, hosts, LeftOut::Tags);
        } else {
            self.batch.rescues.push(RescueScope::default());
            self.nodes(&block.tasks, hosts)?;
            let scope = self.batch.rescues.pop().unwrap_or_default();
            self.close(&scope.guards, hosts);
            self.batch.catching = None;
            self.rescue(&block.rescue, hosts, &scope)?;
        }
        (self.batch.has_cleanup, self.batch.catching) = (outer, outer_catching);
        if block.always.is_empty() {
            return Ok(());
        }
        let mut failed = self.hosts.with_status(hosts, Status::Failed);
        failed.retain(|host| !std::mem::take(&mut self.hosts[*host].misses_section));
        failed.iter().for_each(|host| self.hosts[*host].status = Status::Active);
        self.nodes(&block.always, hosts)?;
        for host in failed {
            self.hosts[host].rests_in_always = self.hosts.is_active(host);
            self.hosts[host].resumes_at = self.hosts.is_active(host).then_some(self.batch.missed.len());
            if self.hosts[host].status != Status::Unreachable {
                self.hosts[host].status = Status::Failed;
            }
        }
        Ok(())
    }

    fn rescue(&mut self, tasks: &[Node], hosts: &[HostId], scope: &RescueScope) -> Flow {
        let (mut members, mut others) = (Vec::new(), Vec::new());
        for &host in hosts {
            let misses_it = std::mem::take(&mut self.hosts[host].misses_section);
            match (self.hosts[host].status, scope.may_have_failed.get(&host)) {
                (Status::Failed, _) if !misses_it => {
                    self.hosts[host].status = Status::Active;
                    self.play.set_removed(host, self.hosts[host].is_written_off);
                    members.push((host, None));
                }
                (Status::Active, Some(guard)) => members.push((host, Some(guard.cause.clone()))),
                _ => others.push(host),
            }
        }
        self.leave_out(tasks, &others, LeftOut::NothingToRescue);
        self.guarded(&members, |this, hosts| this.nodes(tasks, hosts))
    }

    /// Runs `body` on the members. For those with a doubt, its tasks are `maybe` and what it sets is a candidate.
    pub(super) fn guarded(&mut self, members: &[Member], body: impl FnOnce(&mut Self, &[HostId]) -> Flow) -> Flow {
        let (hosts, guards): (Vec<_>, _) = (members.iter().map(|(host, _)| *host).collect(), self.open(members));
        let roles = self.play.roles.roles.len();
        if !hosts.is_empty() {
            body(self, &hosts)?;
        }
        if let Some(cause) = doubt_of_all(members) {
            self.play.roles.doubt(roles..self.play.roles.roles.len(), cause);
        }
        self.close(&guards, &hosts);
        Ok(())
    }

    /// Puts the members with a doubt under a guard, until that is closed.
    pub(super) fn open(&mut self, members: &[Member]) -> Vec<Arc<Guard>> {
        let mut guards: FxHashMap<&Cause, Arc<Guard>> = FxHashMap::default();
        for (host, cause) in members.iter().filter_map(|(host, doubt)| Some((*host, doubt.as_ref()?))) {
            let guard = guards.entry(cause).or_insert_with(|| Guard::open(cause.clone(), true));
            self.hosts[host].guards = self.hosts[host].guards.with(guard.clone());
        }
        guards.into_values().collect()
    }

    fn close(&mut self, guards: &[Arc<Guard>], hosts: &[HostId]) {
        if !guards.is_empty() {
            self.store.close(guards);
            hosts.iter().for_each(|host| self.hosts[*host].guards = self.hosts[*host].guards.still_open());
        }
    }

    pub(super) fn silently(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.silence += 1;
        let flow = body(self);
        self.silence -= 1;
        flow
    }

    pub(super) fn fail(&mut self, host: HostId, status: Status) {
        self.hosts[host].status = status;
        self.hosts[host].rests_in_always = false;
        self.hosts[host].resumes_at = (status == Status::Unreachable).then_some(self.batch.missed.len());
        if self.batch.rescues.is_empty() || status == Status::Unreachable {
            self.play.set_removed(host, true);
        }
    }
}

/// Why it may be that none of the members takes part.
pub(super) fn doubt_of_all(members: &[Member]) -> Option<&Arc<Cause>> {
    members.first()?.1.as_ref().filter(|_| members.iter().all(|(_, doubt)| doubt.is_some()))
}
