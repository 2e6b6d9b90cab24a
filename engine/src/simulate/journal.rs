//! What a stretch of tasks writes, for finding a fixpoint.

use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Flow, Simulation, Stop};
use crate::source::Location;
use crate::value::{Cause, HostId, Name, Value};
use crate::vars::{Level, Written};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Write {
    Variable(HostId, Level, Name),
    /// A glob for the names of variables.
    Unnamed(HostId, Level, EcoString),
    /// By `set_fact` with `cacheable`.
    Fact(HostId, Name),
    /// By a module, or cleared.
    Facts(HostId, Location),
    /// A variable or fact that one host sets for another. `None` for any.
    Delegated(Option<Name>),
    /// A glob for the groups that the host joins; `all` if it is added, or gets variables.
    Group(HostId, EcoString),
    File(Written, Arc<Cause>),
    /// A notification, an included role or the end of the play: things that a later round may depend on.
    Other(HostId, Location),
}

/// Each write. For a variable, with the values that it could have before the first.
pub(super) type Journal = IndexMap<Write, Vec<Option<Value>>, FxBuildHasher>;

impl Simulation<'_, '_> {
    /// Call it before the write is applied.
    pub(super) fn note(&mut self, write: impl FnOnce() -> Write) {
        if self.journals.is_empty() {
            return;
        }
        let write = write();
        for journal in &mut self.journals {
            journal.entry(write.clone()).or_insert_with(|| match write {
                Write::Variable(host, level, name) => self.store.possible_values(level, name, host),
                _ => Vec::new(),
            });
        }
    }

    pub(super) fn note_each(&mut self, hosts: &[HostId], write: impl Fn(HostId) -> Write) {
        if !self.journals.is_empty() {
            hosts.iter().for_each(|host| self.note(|| write(*host)));
        }
    }

    /// Goes through `body` only for what it may write. The sink hears nothing of it.
    pub(super) fn journalled(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> (Journal, Result<(), Stop>) {
        self.journals.push(Journal::default());
        let flow = self.silently(body);
        (self.journals.pop().unwrap_or_default(), flow)
    }

    pub(super) fn silently(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.silence += 1;
        let flow = body(self);
        self.silence -= 1;
        flow
    }
}
