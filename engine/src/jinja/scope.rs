//! Where the evaluator gets variables from.

use std::borrow::Cow;
use std::path::PathBuf;

use ecow::EcoString;

pub use crate::builtin::FileRole;
use crate::reuse::{Class, Input, ReadLog};
use crate::value::{Cause, CauseKind, Fault, HostId, Name, Outcome, Value};

/// Whose variables a name is looked up in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The current host, at the current task.
    Task,
    /// A host as `hostvars` shows it.
    Host(HostId),
}

pub trait Scope {
    /// As it is written, before any template in it is rendered.
    fn variable(&self, owner: Owner, name: Name) -> Option<Cow<'_, Value>>;

    /// `name[key]` for `ansible_facts` and `groups`, if it can be had without building the whole dict.
    fn member(&self, _owner: Owner, _name: Name, _key: &str) -> Option<Option<Cow<'_, Value>>> {
        None
    }

    /// The names of all variables, and the reason why there may be more.
    fn names(&self, owner: Owner) -> (Vec<Name>, Option<std::sync::Arc<Cause>>);

    /// Whether nothing but the task's connection can define the name. `vars` lacks those.
    fn is_only_of_connection(&self, _name: Name) -> bool {
        false
    }

    fn host_named(&self, _name: &str) -> Outcome<Option<HostId>> {
        Ok(None)
    }

    /// The keys of `hostvars`.
    fn hosts(&self) -> Outcome<Vec<(EcoString, HostId)>> {
        Ok(Vec::new())
    }

    fn hosts_matching(&self, _pattern: &str) -> Outcome<Vec<EcoString>> {
        Err(Fault::unsupported("a host pattern outside a play"))
    }

    /// `ansible_search_path`, which ends with the playbook's folder.
    fn search_path(&self) -> &[PathBuf] {
        &[]
    }

    /// Whether the run has written anything on the controller so far.
    fn writes_files(&self) -> bool {
        false
    }

    /// Whether a task writes a path in one of `folders` that fits a glob.
    fn may_write(&self, _folders: &[PathBuf], _glob: &str) -> bool {
        false
    }

    /// Why a path may have been written by now.
    fn written(&self, _path: &std::path::Path, _role: FileRole) -> Option<std::sync::Arc<Cause>> {
        None
    }

    fn is_in_role(&self) -> bool {
        false
    }

    /// The task's module.
    fn action(&self) -> Option<&str> {
        None
    }

    /// Results are reused only in a scope that logs its reads.
    fn logging(&self) -> Option<&dyn LoggingScope> {
        None
    }

    /// What the user says that an impure lookup answers.
    fn assumed_lookup(&self, _name: &str, _term: &str) -> Option<Value> {
        None
    }
}

/// A scope each of whose answers notes what it depends on.
pub trait LoggingScope: Scope {
    fn log(&self) -> &ReadLog;

    /// Reads an input again.
    fn class_of(&self, input: Input) -> Class;

    /// The class that a value would have as that of this variable.
    fn classify(&self, name: Name, value: Option<&Value>) -> Class;

    /// Whether an input has one answer throughout the task, for every host and item.
    fn is_fixed(&self, input: Input) -> bool;

    /// Whether the task has set anything so far, such as a loop's item.
    fn has_running_state(&self) -> bool;
}

pub(super) fn unanswered_lookup(name: &str, term: &str, shown: &str) -> std::sync::Arc<Cause> {
    Cause::new(CauseKind::Lookup { name: name.into(), term: term.into() }, format!("the {name} lookup{shown}"))
}
