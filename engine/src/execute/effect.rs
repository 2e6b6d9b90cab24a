//! What a task changes.

use std::sync::Arc;

use super::Named;
use crate::value::{Cause, Definition, HostId, Name, Truth, Value, VarTable};
use crate::vars::{FactLayer, Level, Wildcard, Written};

#[derive(Clone, Debug)]
pub struct Effect {
    pub change: Change,
    /// Why it may not happen although the host gets to the task.
    pub doubt: Option<Arc<Cause>>,
}

/// Whose variables change.
#[derive(Clone, Debug)]
pub enum Target {
    Own,
    /// With `delegate_facts`.
    Delegate(HostId),
    /// With `delegate_facts`, for a delegate that is unknown.
    Anyone(Arc<Cause>),
    /// A delegate outside the inventory.
    Nobody,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// `register`, which happens whatever the outcome.
    Register(Name, Definition),
    /// The result of a task that fails or may fail, for a `rescue` to read.
    FailedWith(Value),
    /// `level` is that of `set_fact` or of `include_vars`.
    Set {
        level: Level,
        name: Name,
        definition: Definition,
        target: Target,
    },
    /// Variables whose names are unknown, or known in part.
    SetUnnamed(Wildcard, Target),
    /// A file of variables that cannot be read. It makes unknown the names that have no value.
    Unread(Arc<Cause>),
    Facts(FactLayer, Target),
    /// The name of a handler, or a topic.
    Notify(Value),
    AddHost(Box<AddedHost>),
    GroupBy {
        groups: Vec<Named>,
        parents: Vec<Named>,
    },
    /// A path on the controller, and the task that writes it.
    Write(Written, Arc<Cause>),
    Include(Box<IncludeRequest>),
}

#[derive(Clone, Debug)]
pub struct AddedHost {
    /// A text, or an unknown one.
    pub name: Value,
    pub groups: Vec<Named>,
    pub vars: Arc<VarTable>,
    /// Why it may get further variables.
    pub more_vars: Option<Arc<Cause>>,
    /// Whether `ansible_play_hosts` lists it from now on, although it runs no task of this play.
    pub is_listed: Truth,
    /// Why its place among the members of its groups is unknown.
    pub order_doubt: Option<Arc<Cause>>,
}

#[derive(Clone, Debug)]
pub struct IncludeRequest {
    /// Rendered.
    pub arguments: Value,
    /// The loop's variables.
    pub locals: Vec<(Name, Value)>,
    /// Why it may happen any number of times.
    pub repeats: Option<Arc<Cause>>,
    /// Whether the arguments are made of a secret, which no error may quote.
    pub is_secret: bool,
}

impl Change {
    /// Whether it happens on a task that fails.
    pub fn outlasts_failure(&self) -> bool {
        matches!(self, Self::Register(..) | Self::FailedWith(_) | Self::Write(..))
    }
}
