//! Where the evaluator gets variables from.

use std::borrow::Cow;
use std::path::PathBuf;

use ecow::EcoString;

use crate::value::{Cause, CauseKind, Fault, HostId, Name, Outcome, Value};

/// Whose variables a name is looked up in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The current host, at the current task.
    Task,
    /// A host as `hostvars` shows it.
    Host(HostId),
}

/// A variable as it is written, before any template in it is rendered.
pub struct Read<'a> {
    pub value: Option<Cow<'a, Value>>,
    /// Whether another host or loop item of the same task could get another answer.
    pub varies: bool,
}

/// What a path is to the run, which decides what a program on the controller is taken to do to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// A template, or a file of tasks or variables.
    Source,
    /// A file that a lookup reads or a test looks at, or one that is needed and missing.
    Data,
    /// A folder whose entries are read.
    Listing,
}

pub trait Scope {
    fn variable(&self, owner: Owner, name: Name) -> Read<'_>;

    /// `name[key]` for `ansible_facts` and `groups`, if it can be had without building the whole mapping.
    fn member(&self, _owner: Owner, _name: Name, _key: &str) -> Option<Read<'_>> {
        None
    }

    /// The names of all variables, and the reason why there may be more.
    fn names(&self, owner: Owner) -> (Vec<Name>, Option<std::sync::Arc<Cause>>);

    /// For a name that the task's connection can define: whether nothing else does. `vars` lacks those.
    fn is_only_of_connection(&self, _name: Name) -> Option<bool> {
        None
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

    /// What a compiled template, given by its address, gave for this host at an earlier task, if that still holds.
    fn remembered(&self, _program: usize) -> Option<Value> {
        None
    }

    fn remember(&self, _program: usize, _value: &Value) {}

    /// What the user says that an impure lookup answers.
    fn assumed_lookup(&self, _name: &str, _term: &str) -> Option<Value> {
        None
    }
}

pub(super) fn unanswered_lookup(name: &str, term: &str, shown: &str) -> std::sync::Arc<Cause> {
    Cause::new(CauseKind::Lookup { name: name.into(), term: term.into() }, format!("the {name} lookup{shown}"))
}
