//! `meta` tasks.

use std::sync::Arc;

use super::hosts::Status;
use super::{Flow, Member, Simulation};
use crate::execute::Verdict;
use crate::playbook::Task;
use crate::source::Diagnostic;
use crate::value::{Cause, HostId, Truth};
use crate::vars::{FactLayer, Guards, Made};

const FOR_EACH_HOST: [&str; 5] = ["noop", "reset_connection", "flush_handlers", "end_host", "end_role"];
const FOR_THE_BATCH: [&str; 5] = ["refresh_inventory", "clear_facts", "clear_host_errors", "end_batch", "end_play"];

impl Simulation<'_, '_> {
    pub(super) fn meta(&mut self, task: &Arc<Task>, hosts: &[HostId]) -> Flow {
        let (action, dialect, location) =
            (task.meta_action().unwrap_or(""), self.input.loader.dialect, task.spec.location);
        let is_too_new = ["end_batch", "end_role"].contains(&action) && !dialect.has_newer_meta_actions();
        if is_too_new || (!FOR_EACH_HOST.contains(&action) && !FOR_THE_BATCH.contains(&action)) {
            let problem = Diagnostic::error(format!("'{action}' is not an action of meta")).at(location);
            return Err(problem.suggest(action, FOR_EACH_HOST.into_iter().chain(FOR_THE_BATCH)).into());
        }
        if action == "flush_handlers" && !dialect.conditional_flush() {
            let everyone = self.hosts.with_status(&self.play.batch, Status::Active);
            return self.flush(&everyone);
        }
        if action == "flush_handlers" && self.batch.is_flushing {
            return Err(Diagnostic::error("flush_handlers cannot be a handler").at(location).into());
        }
        let asked = if FOR_THE_BATCH.contains(&action) && !self.batch.is_free {
            self.candidates_for_once(hosts, &Truth::True).len()
        } else {
            hosts.len()
        };
        let mut members: Vec<Member> = Vec::new();
        for (host, prediction) in hosts.iter().zip(self.evaluate(task, &hosts[..asked])?.predictions) {
            match prediction.verdict {
                Verdict::Run => members.push((*host, None)),
                Verdict::Maybe(cause) => members.push((*host, Some(cause))),
                Verdict::Skip(_) => {}
                Verdict::Fail(_) if ["noop", "reset_connection", "refresh_inventory"].contains(&action) => {}
                Verdict::Fail(failure) => {
                    return Err(Diagnostic {
                        is_limit: failure.is_fatal(),
                        ..Diagnostic::error(failure.message.as_str())
                    }
                    .at(failure.location.unwrap_or(location))
                    .into());
                }
            }
        }
        let Some((first, doubt)) = members.first().cloned() else { return Ok(()) };
        let doubt = doubt.or_else(|| self.hosts[hosts[0]].guards.visible_cause().cloned());
        let everyone: Vec<Member> = self
            .play
            .batch
            .iter()
            .filter(|_| FOR_THE_BATCH.contains(&action))
            .map(|host| (*host, doubt.clone()))
            .collect();
        match action {
            "flush_handlers" => {
                // A host that is only maybe here is under a guard already.
                members.iter_mut().for_each(|(host, doubt)| {
                    drop(doubt.take_if(|cause| self.hosts[*host].guards.visible_cause() == Some(cause)))
                });
                self.guarded(&members, |this, hosts| this.flush(hosts))?;
                self.rewind_handlers(&members.iter().map(|(host, _)| *host).collect::<Vec<_>>());
            }
            "end_host" => self.end(&members, Status::Ended, true),
            "end_role" => self.end(&members, Status::LeavingRole, false),
            "end_batch" => self.end(&everyone, Status::Ended, dialect.ended_hosts_leave_play()),
            "end_play" => {
                self.end(&everyone, Status::Ended, dialect.ended_hosts_leave_play());
                self.batch.ends_play = Some(doubt);
            }
            "refresh_inventory" => self.drop_added_hosts()?,
            "clear_facts" => {
                let (guards, made) =
                    (doubt.map_or_else(Guards::default, Guards::doubtful), Made { step: self.step, host: first });
                everyone.iter().for_each(|(host, _)| {
                    self.store.add_facts(*host, FactLayer::Cleared, guards.clone(), made, &self.input.loader)
                });
                self.read_changing_files()?;
            }
            "clear_host_errors" => everyone.into_iter().try_for_each(|(host, doubt)| self.clear_errors(host, doubt))?,
            _ => {}
        }
        Ok(())
    }

    /// A host goes on from where it stopped if it can, and else takes part again from the next play on.
    fn clear_errors(&mut self, host: HostId, doubt: Option<Arc<Cause>>) -> Flow {
        let run = &mut self.hosts[host];
        run.is_written_off = false;
        let has_failed = matches!(run.status, Status::Failed | Status::Unreachable);
        if let Some(first) = run.resumes_at.take().filter(|_| has_failed) {
            (run.status, run.rests_in_always) = (Status::Active, false);
            let missed = self.batch.missed[first..].iter().filter(|(_, hosts)| hosts.contains(host.index()));
            let missed: Vec<_> = missed.map(|(node, _)| node.clone()).collect();
            self.open(&[(host, doubt)]);
            return self.nodes(&missed, &[host]);
        }
        if has_failed {
            run.status = Status::Ended;
        }
        Ok(())
    }

    fn end(&mut self, members: &[Member], status: Status, leaves_play: bool) {
        for (host, _) in members.iter().filter(|(_, doubt)| doubt.is_none()) {
            if self.hosts.is_active(*host) {
                self.hosts[*host].status = status;
                if leaves_play {
                    self.play.set_removed(*host, true);
                }
            }
        }
        let guards = self.open(members);
        if status == Status::LeavingRole {
            self.batch.role_guards.extend(guards);
        } else if let Some(guard) = guards.first().filter(|_| leaves_play) {
            self.play.hosts_doubt.get_or_insert_with(|| guard.cause.clone());
        }
    }
}
