//! `block`, `rescue` and `always`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hosts::Status;
use super::open_blocks::Section;
use super::{Flow, LeftOut, Simulation};
use crate::expand::PlayContext;
use crate::playbook::{Block, FrameKind, Keyword, ModuleKind, Task, TaskNode};
use crate::value::{Cause, HostId, Truth};
use crate::vars::{PathCondition, Region, RegionKind};

/// How many files deep a `rescue` is searched for the failure that it ends in.
const MOST_PEEKED: usize = 3;

/// The hosts that may have failed inside a block with a `rescue`.
#[derive(Clone, Default)]
pub(super) struct RescueScope {
    rescue: Vec<TaskNode>,
    /// The `fail` task that the `rescue` always comes to, once that has been looked for.
    ending: Option<Option<Arc<Task>>>,
    /// Each with the region that its latest possible failure has opened.
    pub may_have_failed: FxHashMap<HostId, Arc<Region>>,
    regions: Vec<Arc<Region>>,
}

impl Simulation<'_, '_> {
    pub(super) fn block(&mut self, block: &Block, hosts: &[HostId]) -> Flow {
        let has_rescue = self.selects_any(&block.rescue)?;
        let has_cleanup = !matches!(block.always[..], [] | [TaskNode::Flush]);
        let outer = std::mem::replace(&mut self.batch.has_cleanup, has_cleanup);
        let own_frame = block.tasks.iter().find_map(|node| match node {
            TaskNode::Task(task) if matches!(task.frame.kind, FrameKind::Block) => Some(&task.frame),
            _ => None,
        });
        let catching = own_frame.filter(|_| has_cleanup || !has_rescue.is_false()).cloned();
        let outer_catching = std::mem::replace(&mut self.batch.catching, catching);
        if let Some(doubt) = has_rescue.if_possible() {
            self.batch.rescues.push(RescueScope { rescue: block.rescue.clone(), ..RescueScope::default() });
            self.nodes(&block.tasks, hosts)?;
            let scope = self.batch.rescues.pop().unwrap_or_default();
            self.batch.catching = None;
            self.rescue(&scope, hosts, doubt)?;
        } else {
            self.nodes(&block.tasks, hosts)?;
            self.leave_out(&block.rescue, hosts, LeftOut::Tags);
        }
        (self.batch.has_cleanup, self.batch.catching) = (outer, outer_catching);
        self.always(&block.always, hosts, None)
    }

    /// `doubt` is why the hosts that have failed may not run it.
    pub(super) fn always(&mut self, tasks: &[TaskNode], hosts: &[HostId], doubt: Option<&Arc<Cause>>) -> Flow {
        if tasks.is_empty() {
            return Ok(());
        }
        self.enter_section(Section::Always);
        let mut failed = self.hosts.with_status(hosts, Status::Failed);
        failed.retain(|host| !std::mem::take(&mut self.hosts[*host].misses_section));
        failed.iter().for_each(|host| self.hosts[*host].status = Status::Active);
        let regions = self.open(&Vec::from_iter(failed.iter().map(|host| (*host, doubt.cloned()))));
        self.nodes(tasks, hosts)?;
        self.close(&regions, &failed);
        for host in failed {
            self.hosts[host].rests_in_always = self.hosts.is_active(host);
            self.hosts[host].resume_doubt = doubt.cloned();
            self.hosts[host].resumes_at = self.hosts.is_active(host).then_some(self.batch.missed.len());
            if self.hosts[host].status != Status::Unreachable {
                self.hosts[host].status = Status::Failed;
            }
        }
        Ok(())
    }

    /// `doubt` is why the tags may leave all of it out, so that it rescues nothing.
    fn rescue(&mut self, scope: &RescueScope, hosts: &[HostId], doubt: Option<Arc<Cause>>) -> Flow {
        self.enter_section(Section::Rescue);
        self.close(&scope.regions, hosts);
        let (mut members, mut others, mut rescued, mut ended) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &host in hosts {
            let misses_it = std::mem::take(&mut self.hosts[host].misses_section);
            match (self.hosts[host].status, scope.may_have_failed.get(&host)) {
                (Status::Failed, _) if !misses_it => {
                    self.hosts[host].status = Status::Active;
                    self.hosts[host].has_nested_failure = false;
                    let stays_out = (self.hosts[host].is_written_off || self.hosts[host].has_failed_with_another)
                        && self.input.loader.dialect.failed_for_all_stay_unlisted();
                    self.play.roster.set_removed(host, stays_out.into());
                    members.push((host, None));
                    rescued.push(host);
                }
                (Status::Active, Some(region)) => members.push((host, Some(region.cause.clone()))),
                // It may have failed before it got to the `meta` task that has ended it.
                (status @ (Status::Ended | Status::LeavingRole), Some(region)) => {
                    self.hosts[host].status = Status::Active;
                    members.push((host, Some(region.cause.clone())));
                    ended.push((host, status));
                }
                _ => others.push(host),
            }
        }
        doubt.iter().for_each(|cause| self.doubt_the_rest(&rescued, cause));
        self.leave_out(&scope.rescue, &others, LeftOut::NothingToRescue);
        self.guarded(&members, |this, hosts| this.nodes(&scope.rescue, hosts))?;
        ended.into_iter().for_each(|(host, status)| self.hosts[host].status = status);
        // A host that goes on has not been through a `rescue` that fails, so it has been through the whole block.
        let survived = scope.regions.iter().filter(|region| region.kind == RegionKind::BeforeFatalRescue);
        self.store.confirm(survived.clone());
        self.batch.rescues.last_mut().into_iter().for_each(|outer| outer.regions.extend(survived.clone().cloned()));
        Ok(())
    }

    /// From here to the end of the block, what these hosts set is only maybe set when the `rescue` runs.
    /// `region` is the one that other hosts have got at this task.
    pub(super) fn note_possible_failure(&mut self, task: &Task, hosts: &[HostId], region: &mut Option<Arc<Region>>) {
        if self.batch.rescues.is_empty() {
            return;
        }
        let is_new = region.is_none();
        let region = region.get_or_insert_with(|| {
            let is_fatal = (0..self.batch.rescues.len()).all(|at| self.is_fatal_rescue(at, task));
            let kind = if is_fatal { RegionKind::BeforeFatalRescue } else { RegionKind::BeforeRescue };
            Region::open(task.result_cause("whether the task {} fails"), kind)
        });
        let Some(scope) = self.batch.rescues.last_mut() else { return };
        scope.regions.extend(is_new.then(|| region.clone()));
        let mut latest: Option<(PathCondition, Option<Arc<Region>>, PathCondition)> = None;
        for &host in hosts {
            let (earlier, path) = (scope.may_have_failed.insert(host, region.clone()), &mut self.hosts[host].path);
            // The new region says all that the earlier one did, unless it counts for less.
            let replaced = earlier.filter(|earlier| earlier.kind == region.kind);
            latest.take_if(|(old, other, _)| {
                !old.is_same(path) || other.as_ref().map(Arc::as_ptr) != replaced.as_ref().map(Arc::as_ptr)
            });
            let new = || (path.clone(), replaced.clone(), path.without(replaced.as_ref()).with(region.clone()));
            *path = latest.get_or_insert_with(new).2.clone();
        }
    }

    /// Whether a `rescue` fails whenever `failed` has led to it.
    fn is_fatal_rescue(&mut self, at: usize, failed: &Task) -> bool {
        if self.batch.rescues[at].ending.is_none() {
            let rescue = self.batch.rescues[at].rescue.clone();
            self.batch.rescues[at].ending = Some(self.ending_of(&rescue, MOST_PEEKED));
        }
        self.batch.rescues[at].ending.iter().flatten().any(|ending| {
            let (needed, held) = (&ending.keywords.when, &failed.keywords.when);
            needed.len() <= held.len()
                && needed.iter().zip(held).all(|(one, other)| one.written.identical(&other.written))
        })
    }

    /// The `fail` task that these tasks always come to, if they hold no way around it.
    fn ending_of(&mut self, nodes: &[TaskNode], depth: usize) -> Option<Arc<Task>> {
        let mut has_way_out = false;
        nodes.iter().for_each(|node| node.each_task(&mut |task| has_way_out |= task.kind() == ModuleKind::Meta));
        let tasks = nodes.iter().filter_map(|node| if let TaskNode::Task(task) = node { Some(task) } else { None });
        for task in tasks.filter(|_| !has_way_out) {
            let spec = &task.spec;
            let is_plain = spec.keywords.when.is_empty()
                && spec.each.is_none()
                && spec.failed_when.is_empty()
                && [Keyword::IgnoreErrors, Keyword::RunOnce]
                    .iter()
                    .all(|keyword| task.keywords.get(*keyword).is_none())
                && matches!(self.is_selected(task), Ok(Truth::True));
            match task.kind() {
                ModuleKind::Fail if is_plain => return Some(task.clone()),
                ModuleKind::IncludeTasks if is_plain && depth > 0 && !spec.includes_computed_name() => {
                    let place = &mut PlayContext { store: &self.store, play: &mut self.play.without_hosts() };
                    let included = self.expander.peek(place, task);
                    return self.ending_of(&included, depth - 1);
                }
                kind if kind.is_include() => return None,
                _ => {}
            }
        }
        None
    }
}
