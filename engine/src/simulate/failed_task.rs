//! `ansible_failed_task` and `ansible_failed_result`, for a `rescue` to read.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Simulation;
use super::lanes::Results;
use super::open_blocks::{OpenBlock, Section};
use crate::execute::{Change, Effect, FailureKind, Prediction, Target, Verdict};
use crate::name;
use crate::playbook::{ModuleKind, Task, TaskNode};
use crate::value::{Cause, CauseKind, Contents, Definition, Dict, HostId, Outcome, Truth, Unknown, Value};
use crate::vars::Level;

fn unmirrored() -> Arc<Cause> {
    Cause::new(CauseKind::Unsupported, "Ansible's own record of the failed task")
}

impl Simulation<'_, '_> {
    /// The assignments of the two variables, for each host that fails or may fail.
    pub(super) fn failure_records(
        &self,
        task: &Task,
        hosts: &[HostId],
        results: &Results,
        render_name: impl Fn(HostId) -> Outcome,
    ) -> FxHashMap<HostId, Vec<Effect>> {
        let (dialect, mut records) = (self.input.loader.dialect, FxHashMap::default());
        if self.batch.open_blocks.is_empty() {
            return records;
        }
        let (is_recorded, shared_name) = (OnceCell::new(), OnceCell::new());
        let rendered = |host| render_name(host).unwrap_or_else(|_| Value::unknown(unmirrored()));
        for ((&host, prediction), effects) in hosts.iter().zip(&results.predictions).zip(&results.effects) {
            let given = effects.iter().find_map(|Effect { change, doubt }| match change {
                Change::FailedWith(result) => Some((result.clone(), doubt.clone())),
                _ => None,
            });
            // Inside a `rescue`, some releases record a failure that nothing catches.
            let is_uncaught = || {
                let fails =
                    |failure: &crate::execute::Failure| !failure.ignored && failure.kind != FailureKind::Unreachable;
                matches!(&prediction.verdict, Verdict::Fail(failure) if fails(failure))
                    && dialect.failed_task_needs_rescue_next()
                    && !task.kind().is_include()
            };
            let Some((result, doubt)) = given.or_else(|| is_uncaught().then(|| (Value::unknown(unmirrored()), None)))
            else {
                continue;
            };
            let Some(unsure) = is_recorded.get_or_init(|| self.records_failure()).clone().if_possible() else { break };
            let name = match &task.spec.name {
                name if !name.holds(Contents::TEMPLATE) => name.clone(),
                _ if dialect.first_host_names_task() => {
                    shared_name.get_or_init(|| self.name_of_first(hosts, rendered)).clone()
                }
                _ => own_name(task, prediction, || rendered(host)),
            };
            let is_first = self.batch.rescues.last().is_none_or(|scope| !scope.may_have_failed.contains_key(&host));
            let assignment = |(name, value)| {
                let value =
                    if is_first { value } else { Value::unknown(task.result_cause("which task fails, such as {}")) };
                let definition = Definition { value, location: task.spec.location };
                let change = Change::Set { level: Level::SetFact, name, definition, target: Target::Own };
                Effect { change, doubt: doubt.clone().or(unsure.clone()) }
            };
            let both = [(name!("ansible_failed_task"), describe(task, name)), (name!("ansible_failed_result"), result)];
            records.insert(host, both.map(assignment).into());
        }
        records
    }

    /// The name stays as the first host to meet the task has rendered it, which may have been in an earlier batch.
    fn name_of_first(&self, hosts: &[HostId], rendered: impl Fn(HostId) -> Value) -> Value {
        let (may_be_first, roster) = (self.turns(hosts, || Truth::True).0, &self.play.roster);
        match &may_be_first[..] {
            [(first, None)] if roster.batch().len() == roster.hosts().len() => rendered(*first),
            _ => Value::unknown(Cause::new(CauseKind::Timing, "which host is the first to render the task's name")),
        }
    }

    /// Whether a failure at this point sets the variables.
    fn records_failure(&self) -> Truth {
        if !self.input.loader.dialect.failed_task_needs_rescue_next() {
            return Truth::True;
        }
        let has = |nodes: &[TaskNode]| self.selects_any(nodes).unwrap_or_else(|_| Truth::True);
        let mut is_recorded = Truth::False;
        // An inner block gets the host first, so it overrules those around it.
        for (depth, OpenBlock { block, section, .. }) in self.batch.open_blocks.iter().enumerate() {
            // Ansible looks for a `rescue` from the outside in, and no further than the first other section.
            let around =
                self.batch.open_blocks[..depth].iter().map(|open| open.section).find(|one| *one != Section::Tasks);
            if *section != Section::Always {
                is_recorded = choose(has(&block.always), (around == Some(Section::Rescue)).into(), is_recorded);
            }
            if *section == Section::Tasks {
                let is_hidden = around == Some(Section::Always) && !matches!(block.rescue[..], [TaskNode::Task(_), ..]);
                let is_seen = if is_hidden { Truth::Maybe(unmirrored()) } else { Truth::True };
                is_recorded = choose(has(&block.rescue), is_seen, is_recorded);
            }
        }
        is_recorded
    }
}

fn choose(condition: Truth, then: Truth, otherwise: Truth) -> Truth {
    condition.clone().and(then).or((!condition).and(otherwise))
}

/// A task's name is rendered with its arguments, and in a loop only on a copy of the task.
fn own_name(task: &Task, prediction: &Prediction, rendered: impl FnOnce() -> Value) -> Value {
    let written = task.spec.name.unrendered();
    match prediction.failure().map(|failure| failure.kind) {
        _ if task.spec.each.is_some() => written,
        Some(FailureKind::Check | FailureKind::Module) => rendered(),
        _ => Value::one_of(&unmirrored(), [written, rendered()]),
    }
}

fn describe(task: &Task, name: Value) -> Value {
    let (spec, more) = (&task.spec, || Some(Unknown::new(unmirrored())));
    let plain =
        |value: &Value| if value.holds(Contents::TEMPLATE) { Value::unknown(unmirrored()) } else { value.clone() };
    // Defaults add arguments, and so may an action plugin. `set_fact` takes one away.
    let is_left_alone = matches!(task.kind(), ModuleKind::Fail | ModuleKind::Assert | ModuleKind::Debug)
        || spec.core_action() == "command";
    let is_whole = is_left_alone && task.keywords.module_defaults.is_empty() && spec.arguments.templated.is_empty();
    let arguments = match &spec.arguments.written {
        Value::Dict(written)
            if task.kind() != ModuleKind::SetFact && !spec.arguments.written.holds(Contents::TEMPLATE) =>
        {
            Dict::clone(written).with_more(more().filter(|_| !is_whole)).into()
        }
        _ => Value::unknown(unmirrored()),
    };
    Dict::from_iter([("name", name), ("action", plain(&spec.action)), ("args", arguments)]).with_more(more()).into()
}
