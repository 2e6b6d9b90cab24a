//! Notifications, and the flush that runs their handlers.

use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::hosts::{HostRun, Status};
use super::{Flow, LeftOut, Member, Simulation};
use crate::execute::{Change, Effect};
use crate::jinja::{Evaluator, Memo, Owner};
use crate::playbook::{Node, Task};
use crate::python::fnmatch;
use crate::source::Diagnostic;
use crate::value::{Cause, Contents, HostId, Value};
use crate::vars::{Guard, Guards, HostScope, Sites, Stage};

#[derive(Clone, Default)]
pub(super) struct Notified {
    /// By the handler's address.
    hosts: FxHashMap<usize, FxHashMap<HostId, Guards>>,
    /// What each name has led to, while the play has this many groups of handlers and this many doubtful roles.
    found: ((usize, usize), FxHashMap<EcoString, Vec<Reached>>),
}

/// A handler that a notification leads to, and why it may not.
type Reached = (Arc<Task>, Option<Arc<Cause>>);

fn address(handler: &Arc<Task>) -> usize {
    Arc::as_ptr(handler) as usize
}

/// Of two notifications, the more certain one counts.
fn keep_surer(kept: &mut Guards, new: Guards) {
    if kept.doubt(Owner::Task).is_some() || new.is_empty() {
        *kept = new;
    }
}

impl Simulation<'_, '_> {
    /// Rendered without a host. One that does not render has no name.
    fn handler_name(&self, handler: &Task) -> Option<EcoString> {
        if !handler.spec.name.holds(Contents::TEMPLATE) {
            return handler.spec.name.to_text().ok();
        }
        let (stage, sites) = (Stage::at_task(self.input, &self.store, &self.play, handler), Sites::default());
        let name = Evaluator::new(self.environment, &HostScope::new(&stage, &sites, None), &mut Memo::disabled())
            .render(&handler.spec.name);
        name.ok()?.to_text().ok()
    }

    fn handlers_for(&mut self, notification: &EcoString) -> Vec<Reached> {
        let roles = &self.play.roles;
        let state = (roles.handlers.len(), roles.doubts.len());
        if self.batch.notified.found.0 != state {
            self.batch.notified.found = (state, FxHashMap::default());
        }
        if let Some(known) = self.batch.notified.found.1.get(notification) {
            return known.clone();
        }
        let is_named = |handler: &&Arc<Task>| {
            let Some(name) = self.handler_name(handler).filter(|name| !name.is_empty()) else { return false };
            let prefixes =
                handler.role().into_iter().flat_map(|role| [role.folder.name.clone(), role.folder.full_name()]);
            name == *notification
                || prefixes.into_iter().any(|role| *notification == format!("{role} : {name}").as_str())
        };
        let all = || roles.handlers.iter().rev().flatten();
        let mut found = self.first_of(all().filter(is_named));
        let mut listeners = indexmap::IndexMap::<_, Vec<_>>::new();
        for (at, listener) in all().filter(|handler| handler.spec.listen.contains(notification)).enumerate() {
            let name = self
                .handler_name(listener)
                .filter(|name| !name.is_empty() && self.input.loader.dialect.handlers_are_tasks());
            listeners.entry(name.ok_or(at)).or_default().push(listener);
        }
        found.extend(listeners.into_values().flat_map(|namesakes| self.first_of(namesakes.into_iter())));
        self.batch.notified.found.1.insert(notification.clone(), found.clone());
        found
    }

    /// The first of some handlers with one name, and each that is first if the roles before it were not included.
    fn first_of<'h>(&self, namesakes: impl Iterator<Item = &'h Arc<Task>>) -> Vec<Reached> {
        let source = |handler: &Task| (handler.spec.location, handler.role().map(|role| role.identity));
        let mut found: Vec<Reached> = Vec::new();
        for handler in namesakes {
            found.retain(|(other, _)| source(other) != source(handler));
            let own = self.play.roles.doubt_of(handler).cloned();
            let is_last = own.is_none();
            found.push((handler.clone(), own.or_else(|| found.first()?.1.clone())));
            if is_last {
                break;
            }
        }
        found
    }

    fn mark_all(&mut self, handlers: Vec<Reached>, host: HostId, guards: &Guards) {
        for (handler, doubt) in handlers {
            self.mark(&handler, host, doubt.map_or_else(|| guards.clone(), |cause| guards.with(Guard::closed(cause))));
        }
    }

    pub(super) fn notify(&mut self, host: HostId, name: &Value, guards: Guards) {
        if let Value::Unknown(unknown) = name {
            let (patterns, guards) = (unknown.patterns(), guards.with(Guard::closed(unknown.cause.clone())));
            let may_match = |name: &EcoString| patterns.iter().any(|pattern| fnmatch(pattern, name));
            for handler in self.play.roles.handlers.concat() {
                if self.handler_name(&handler).iter().chain(&handler.spec.listen).any(may_match) {
                    self.mark(&handler, host, guards.clone());
                }
            }
            return;
        }
        let name = name.to_text().unwrap_or_default();
        let handlers = self.handlers_for(&name);
        // Since 2.14, a name is resolved at the flush, when the play may have more handlers.
        if self.batch.is_flushing || !self.input.loader.dialect.handlers_are_tasks() {
            self.mark_all(handlers, host, &guards);
            return;
        }
        let waiting = &mut self.hosts[host].notifications;
        match waiting.iter_mut().find(|(known, _)| *known == name) {
            Some((_, kept)) => keep_surer(kept, guards),
            None => waiting.push((name, guards)),
        }
    }

    pub(super) fn check_notifications(&mut self, task: &Task, host: HostId, effects: &[Effect]) -> Flow {
        for Effect { change, doubt } in effects {
            if let Change::Notify(name) = change
                && let Ok(name) = name.to_text()
                && self.handlers_for(&name).is_empty()
            {
                self.missing_handler(task, &name, doubt.is_none() && self.hosts[host].guards.is_empty())?;
            }
        }
        Ok(())
    }

    fn missing_handler(&self, task: &Task, name: &str, is_certain: bool) -> Flow {
        let known: Vec<_> =
            self.play.roles.handlers.iter().flatten().filter_map(|handler| self.handler_name(handler)).collect();
        let problem =
            Diagnostic::error(format!("no handler is named '{name}' or listens to it")).at(task.spec.location);
        let problem = problem.suggest(name, known.iter().map(EcoString::as_str));
        if is_certain && self.input.loader.config.error_on_missing_handler {
            return Err(problem.into());
        }
        if self.silence == 0 {
            self.input.loader.warnings.add(problem);
        }
        Ok(())
    }

    fn mark(&mut self, handler: &Arc<Task>, host: HostId, guards: Guards) {
        let hosts = self.batch.notified.hosts.entry(address(handler)).or_default();
        hosts.entry(host).and_modify(|kept| keep_surer(kept, guards.clone())).or_insert(guards);
    }

    pub(super) fn flush(&mut self, hosts: &[HostId]) -> Flow {
        if !self.input.loader.dialect.stopped_hosts_run_handlers() {
            return self.run_handlers(hosts);
        }
        let takes_part =
            |run: &HostRun| run.status == Status::Ended || (run.status == Status::Failed && run.rests_in_always);
        let stopped = self.play.batch.iter().filter(|host| takes_part(&self.hosts[**host]));
        let (stopped, statuses): (Vec<_>, Vec<_>) = stopped.map(|host| (*host, self.hosts[*host].status)).unzip();
        stopped.iter().for_each(|host| self.hosts[*host].status = Status::Active);
        let flow = self.run_handlers(&[hosts, &stopped].concat());
        for (host, status) in stopped.into_iter().zip(statuses) {
            if self.hosts.is_active(host) {
                self.hosts[host].status = status;
            }
        }
        flow
    }

    fn run_handlers(&mut self, hosts: &[HostId]) -> Flow {
        for &host in hosts {
            for (name, guards) in std::mem::take(&mut self.hosts[host].notifications) {
                let handlers = self.handlers_for(&name);
                self.mark_all(handlers, host, &guards);
            }
        }
        if self.batch.notified.hosts.is_empty() {
            if self.sink.wants_left_out() {
                let handlers = self.play.roles.handlers.concat();
                handlers.iter().for_each(|handler| self.leave_task_out(handler, hosts, LeftOut::NotNotified));
            }
            return Ok(());
        }
        let resumes = self.input.loader.dialect.handlers_are_tasks();
        let mut starts: Vec<_> = hosts.iter().map(|host| (*host, self.hosts[*host].handlers_passed)).collect();
        starts.retain(|(_, start)| resumes && *start > 0);
        let was_flushing = std::mem::replace(&mut self.batch.is_flushing, true);
        let start_at = self.start_at.take();
        for (at, handler) in self.play.roles.handlers.concat().into_iter().enumerate() {
            let mut here = self.hosts.with_status(hosts, Status::Active);
            here.retain(|host| !starts.iter().any(|(late, start)| late == host && at < *start));
            let (members, others) = self.take_notified(&handler, &here);
            others.iter().for_each(|host| self.hosts[*host].handlers_passed += 1);
            self.leave_out_inactive(&Node::Task(handler.clone()), hosts);
            self.leave_task_out(&handler, &others, LeftOut::NotNotified);
            self.guarded(&members, |this, hosts| this.nodes(&[Node::Task(handler.clone())], hosts))?;
        }
        (self.batch.is_flushing, self.start_at) = (was_flushing, start_at);
        self.rewind_handlers(hosts);
        Ok(())
    }

    /// The hosts that have got through a flush start the next one at the first handler.
    pub(super) fn rewind_handlers(&mut self, hosts: &[HostId]) {
        self.hosts.with_status(hosts, Status::Active).iter().for_each(|host| self.hosts[*host].handlers_passed = 0);
    }

    /// The hosts that a handler runs on now, and the others.
    fn take_notified(&mut self, handler: &Arc<Task>, hosts: &[HostId]) -> (Vec<Member>, Vec<HostId>) {
        let (mut members, mut others) = (Vec::new(), Vec::new());
        let mut notified = self.batch.notified.hosts.remove(&address(handler)).unwrap_or_default();
        for &host in hosts {
            let Some(guards) = notified.remove(&host) else {
                others.push(host);
                continue;
            };
            members.push((host, guards.doubt(Owner::Task).cloned()));
            // A flush that only maybe happens leaves the notification for the next one.
            if let Some(cause) =
                self.hosts[host].guards.any_cause().filter(|_| !self.hosts[host].guards.covers(&guards))
            {
                notified.insert(host, Guards::doubtful(cause.clone()));
            }
        }
        if !notified.is_empty() {
            self.batch.notified.hosts.insert(address(handler), notified);
        }
        (members, others)
    }
}
