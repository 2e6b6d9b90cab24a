//! What an action answers, and the dict that `register` makes of it.

use std::sync::Arc;

use super::prediction::{Failure, FailureKind, Skip};
use super::{Execution, Resolved};
use crate::source::Message;
use crate::value::{Absent, Cause, CauseKind, Contents, Dict, Fault, Truth, Unknown, Value};

pub(super) enum ActionStatus {
    Ok,
    Skipped(Skip),
    Failed(Box<Failure>),
    /// A module whose failure the playbook expects.
    ModuleMayFail(Arc<Cause>),
    CheckMayFail(Arc<Cause>),
}

pub(super) struct ActionResult {
    pub status: ActionStatus,
    /// Why the action may skip itself, as in check mode. The rest is what it answers if it does not.
    pub may_skip: Option<Arc<Cause>>,
    pub changed: Truth,
    /// The rest of the result. Actions may leave it empty unless the step needs it.
    pub fields: Dict,
    /// It was an exception, so `changed_when`, `failed_when` and `until` are not looked at.
    pub raised: bool,
    /// Whether its result is an error's, with no `changed`.
    pub lacks_changed: bool,
    /// Its result says `failed`, whatever its fate.
    pub reports_failure: Truth,
    pub opaque: bool,
    /// Only if the step keeps values.
    pub resolved: Option<Arc<Resolved>>,
}

impl ActionResult {
    pub fn of(status: ActionStatus) -> Self {
        Self {
            status,
            may_skip: None,
            changed: Truth::False,
            fields: Dict::default(),
            raised: false,
            lacks_changed: false,
            reports_failure: Truth::False,
            opaque: false,
            resolved: None,
        }
    }

    pub fn ok() -> Self {
        Self::of(ActionStatus::Ok)
    }

    /// `msg` is the message as Ansible's result has it.
    pub fn failed(failure: Failure, msg: Value) -> Self {
        Self { fields: Dict::from_iter([("msg", msg)]), ..Self::of(ActionStatus::Failed(Box::new(failure))) }
    }

    /// For a failure whose result playsim knows only in part.
    pub fn refused(failure: Failure) -> Self {
        let mut answer = Self::failed(failure, Value::unknown(error_wording()));
        answer.fields = answer.fields.with_more(Some(Unknown::new(error_wording()))).without(NEVER_RETURNED);
        answer
    }

    pub fn bad_arguments(message: impl Into<Message>) -> Self {
        Self::refused(Failure::new(FailureKind::Arguments, message))
    }

    pub fn raised(fault: Fault) -> Self {
        Self { raised: true, ..Self::refused(fault.into()) }
    }

    pub fn without_secrets(mut self) -> Self {
        if let ActionStatus::Failed(failure) = &mut self.status {
            failure.withhold();
        }
        self
    }

    pub fn has_failed(&self) -> Truth {
        match &self.status {
            ActionStatus::Ok | ActionStatus::Skipped(_) => Truth::False,
            ActionStatus::Failed(failure) => (failure.kind != FailureKind::Unreachable).into(),
            ActionStatus::ModuleMayFail(cause) | ActionStatus::CheckMayFail(cause) => Truth::Maybe(cause.clone()),
        }
    }
}

/// A module that runs, on a host that is reachable, has neither of these in its result.
pub(super) const NEVER_RETURNED: Absent = Absent::Keys(&["skipped", "unreachable"]);

/// The result of a task that runs, of which nothing else is known.
pub(super) fn open_fields(cause: &Arc<Cause>) -> Dict {
    Dict::default().with_more(Some(Unknown::new(cause.clone()))).without(NEVER_RETURNED)
}

pub(super) fn error_wording() -> Arc<Cause> {
    Cause::new(CauseKind::Unsupported, "the wording of Ansible's error message")
}

impl Execution<'_> {
    /// Adds a field to the result, if anything reads that.
    pub(super) fn field(&self, answer: &mut ActionResult, key: &str, value: impl FnOnce() -> Value) {
        if self.step.needs_result {
            answer.fields.insert(key, value());
        }
    }

    pub(super) fn resolved<'r>(&self, answer: &'r mut ActionResult) -> Option<&'r mut Resolved> {
        self.step.conditions.keeps_values.then(|| Arc::make_mut(answer.resolved.get_or_insert_default()))
    }

    pub(super) fn result_of(&self, answer: &ActionResult) -> Dict {
        let mut result = answer.fields.clone();
        if !answer.lacks_changed {
            result.insert("changed", answer.changed.clone().into());
        }
        result.insert("failed", answer.has_failed().or(answer.reports_failure.clone()).into());
        if matches!(answer.status, ActionStatus::Skipped(_)) {
            result.insert("skipped", true.into());
        }
        let absent = Absent::Keys(&["changed", "skipped", "unreachable"]);
        result.without(if answer.lacks_changed { absent } else { answer.fields.absent() })
    }

    /// The result of a task or an item that does not get as far as its action.
    pub(super) fn skipped_result(&self, fields: impl IntoIterator<Item = (&'static str, Value)>) -> Dict {
        let failed = self.step.dialect().results_always_have_failed().then(|| ("failed", false.into()));
        [("changed", false.into())].into_iter().chain(failed).chain([("skipped", true.into())]).chain(fields).collect()
    }

    pub(super) fn false_condition_result(&self, condition: impl FnOnce() -> Value) -> Dict {
        let named = self.step.dialect().reports_false_condition().then(|| ("false_condition", condition()));
        self.skipped_result([("skip_reason", "Conditional result was False".into())].into_iter().chain(named))
    }

    /// Since 2.19, a failed result has a stand-in for the traceback, and always a message.
    pub(super) fn complete_failure(&self, answer: &mut ActionResult) {
        if !self.step.needs_result || !self.step.dialect().failures_have_exception() || answer.fields.more().is_some() {
            return;
        }
        let if_failed = |value: Value| match answer.has_failed() {
            Truth::True => Some(value),
            Truth::False => None,
            Truth::Maybe(cause) => Some(Value::Unknown(Unknown::new(cause).or_undefined())),
        };
        let Some(exception) = if_failed(NO_TRACEBACK.into()) else { return };
        let message = answer.fields.lookup(&"msg".into()).or_else(|| if_failed(NO_MESSAGE.into()));
        answer.fields.insert("exception", exception);
        message.into_iter().for_each(|message| answer.fields.insert("msg", message));
    }

    /// A message of the playbook's own, for people.
    pub(super) fn message_of(&self, value: &Value) -> Message {
        Message::of(|disclosure| {
            let value = value.disclosed(disclosure);
            let lines = value.as_list().filter(|_| !value.holds(Contents::SECRET));
            let lines = lines.map_or(std::slice::from_ref(&*value), |lines| lines.members());
            lines.iter().map(|line| line.to_message().text(disclosure).to_owned()).collect::<Vec<_>>().join("\n")
        })
    }
}

pub(super) const NO_MESSAGE: &str = "Task failed: Action failed: Unknown error.";
pub(super) const NO_TRACEBACK: &str = "(traceback unavailable)";
