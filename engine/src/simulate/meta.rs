//! `meta` tasks.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::hosts::Status;
use super::journal::Write;
use super::{Flow, Member, Simulation};
use crate::execute::Verdict;
use crate::playbook::Task;
use crate::source::Diagnostic;
use crate::value::{HostId, Truth};
use crate::vars::{FactLayer, MadeBy, PathCondition};

const FOR_EACH_HOST: [&str; 5] = ["noop", "reset_connection", "flush_handlers", "end_host", "end_role"];
const FOR_THE_BATCH: [&str; 5] = ["refresh_inventory", "clear_facts", "clear_host_errors", "end_batch", "end_play"];

impl Simulation<'_, '_> {
    pub(super) fn meta(&mut self, task: &Arc<Task>, hosts: &[HostId]) -> Flow {
        let (action, dialect, location) =
            (task.meta_action().unwrap_or(""), self.input.loader.dialect, task.spec.location);
        let is_too_new =
            (action == "end_batch" && !dialect.has_end_batch()) || (action == "end_role" && !dialect.has_end_role());
        if is_too_new || (!FOR_EACH_HOST.contains(&action) && !FOR_THE_BATCH.contains(&action)) {
            let problem = Diagnostic::error(format!("'{action}' is not an action of meta")).at(location);
            return Err(problem.suggest(action, FOR_EACH_HOST.into_iter().chain(FOR_THE_BATCH)).into());
        }
        if task.frame.in_handlers && !dialect.handlers_are_tasks() {
            return Ok(());
        }
        if action == "flush_handlers" && !dialect.conditional_flush() {
            return self.flush_everyone(hosts);
        }
        if action == "flush_handlers" && self.batch.is_flushing {
            return Err(Diagnostic::error("flush_handlers cannot be a handler").at(location).into());
        }
        let is_for_batch = FOR_THE_BATCH.contains(&action);
        let turns = if is_for_batch { self.turns(hosts, || Truth::True).0 } else { Vec::new() };
        let asked = if is_for_batch { turns.len() } else { hosts.len() };
        let mut members: Vec<Member> = Vec::new();
        for (host, prediction) in hosts.iter().zip(self.evaluate(task, &hosts[..asked])?.predictions) {
            match prediction.verdict {
                // It ignores its condition.
                _ if action == "refresh_inventory" => {
                    members.push((*host, self.hosts[*host].path.any_cause().cloned()))
                }
                // A host that may have failed may be in a `rescue` instead.
                Verdict::Run => members.push((*host, self.hosts[*host].path.any_cause().cloned())),
                Verdict::Maybe(cause) => members.push((*host, Some(cause))),
                Verdict::Skip(_) => {}
                Verdict::Fail(_) if ["noop", "reset_connection"].contains(&action) => {}
                Verdict::Fail(failure) => {
                    return Err(Diagnostic {
                        is_limit: failure.is_fatal(),
                        ..Diagnostic::error(failure.message.clone())
                    }
                    .at(failure.location.unwrap_or(location))
                    .into());
                }
            }
        }
        let Some((first, _)) = members.first().cloned() else { return Ok(()) };
        members.iter().for_each(|(host, _)| self.note(|| Write::Other(*host, location)));
        // It is certain if whichever host is asked says so.
        let is_certain = members.len() == asked && members.iter().any(|(_, doubt)| doubt.is_none());
        let unsure = members.iter().chain(&turns).find_map(|member| self.doubt_of(member)).filter(|_| !is_certain);
        let doubt = self.batch.schedule.race().filter(|_| self.play.roster.batch().len() > 1).or(unsure.cloned());
        let doubt_for = |host: HostId| doubt.clone().or_else(|| self.hosts[host].absence.clone());
        let everyone: Vec<Member> =
            self.play.roster.batch().iter().filter(|_| is_for_batch).map(|host| (*host, doubt_for(*host))).collect();
        match action {
            "flush_handlers" => {
                // A host that is only maybe here is in a region already.
                for (host, doubt) in &mut members {
                    let path = &self.hosts[*host].path;
                    doubt.take_if(|cause| path.iter().any(|region| Arc::ptr_eq(&region.cause, cause)));
                }
                self.guarded(&members, |this, hosts| this.flush(hosts))?;
                if members.iter().any(|member| self.doubt_of(member).is_none()) {
                    self.flush_failed_hosts()?;
                }
                self.rewind_handlers(&members.iter().map(|(host, _)| *host).collect::<Vec<_>>());
            }
            "end_host" => self.end(&members, Status::Ended, true),
            "end_role" => self.end(&members, Status::LeavingRole, false),
            "end_batch" | "end_play" => {
                self.end(&everyone, Status::Ended, dialect.ended_hosts_leave_play());
                let ends_play = Truth::unless(doubt.as_ref()).and((action == "end_play").into());
                (self.batch.ends_play, self.batch.has_ended) = (self.batch.ends_play.clone().or(ends_play), true);
            }
            "refresh_inventory" => self.refresh_inventory(first, doubt.as_ref())?,
            "clear_facts" => {
                let made = MadeBy { step: self.step, other_host: Some(first) };
                for (host, doubt) in everyone {
                    self.note(|| Write::Facts(host, location));
                    self.note(|| Write::Delegated(None));
                    self.note(|| Write::Delegated(Some(crate::name!("ansible_facts"))));
                    let path = PathCondition::default().and_maybe(doubt.as_ref());
                    self.store.add_facts(&[host], FactLayer::Cleared, &path, made, &self.input.loader);
                }
                self.read_changing_files()?;
            }
            "clear_host_errors" => everyone.into_iter().try_for_each(|(host, doubt)| self.clear_errors(host, doubt))?,
            _ => {}
        }
        Ok(())
    }

    /// In some releases, one host that gets to `flush_handlers` runs the handlers of all.
    fn flush_everyone(&mut self, hosts: &[HostId]) -> Flow {
        let doubts: Option<Vec<_>> = hosts.iter().map(|host| self.hosts[*host].path.any_cause()).collect();
        let doubt = doubts.and_then(|doubts| doubts.first().copied().cloned());
        let here: FxHashSet<_> = hosts.iter().filter(|_| doubt.is_some()).collect();
        let active = self.hosts.with_status(self.play.roster.batch(), Status::Active);
        let everyone: Vec<Member> =
            active.into_iter().map(|host| (host, doubt.clone().filter(|_| !here.contains(&host)))).collect();
        self.guarded(&everyone, |this, hosts| this.flush(hosts))
    }

    fn end(&mut self, members: &[Member], status: Status, leaves_play: bool) {
        for (host, _) in members.iter().filter(|(_, doubt)| doubt.is_none()) {
            if matches!(self.hosts[*host].status, Status::Active | Status::Waiting) {
                self.hosts[*host].status = status;
                if leaves_play {
                    self.play.roster.set_removed(*host, Truth::True);
                }
            }
        }
        let regions = self.open(members);
        if status == Status::LeavingRole {
            return self.batch.role_regions.extend(regions);
        }
        self.batch.end_regions.extend(regions);
        for (host, cause) in members.iter().filter_map(|(host, doubt)| Some((*host, doubt.as_ref()?))) {
            if leaves_play {
                self.play.roster.set_removed(host, Truth::Maybe(cause.clone()));
            }
        }
    }
}
