//! What a task changes.

use std::sync::Arc;

use ecow::EcoString;

use crate::value::{Cause, Definition, HostId, Name, Value, VarTable};
use crate::vars::{FactLayer, Level};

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
    /// Variables whose names are unknown.
    SetAnything(Arc<Cause>),
    Facts(FactLayer, Target),
    /// The name of a handler, or a topic.
    Notify(Value),
    AddHost {
        name: Value,
        groups: Vec<Value>,
        vars: Arc<VarTable>,
        /// Whether `ansible_play_hosts` lists it from now on, although it runs no task of this play.
        is_listed: bool,
    },
    GroupBy {
        name: Value,
        parents: Vec<EcoString>,
    },
    Include(Box<IncludeRequest>),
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
        matches!(self, Self::Register(..) | Self::FailedWith(_))
    }
}
