//! What tasks have set: `set_fact`, `register` and `include_vars`.

use super::guard::Guards;
use crate::value::{Definition, HostId, Name, NameMap, Unknown, Value};

/// Which run of which task made a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Made {
    /// The task's number in the order of the run.
    pub step: u32,
    pub host: HostId,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub definition: Definition,
    pub made: Made,
    pub guards: Guards,
    /// What holds if this one did not happen.
    pub previous: Option<Box<Assignment>>,
}

impl Assignment {
    /// This one and the earlier ones that may still hold, newest first.
    pub fn history(&self) -> impl Iterator<Item = &Assignment> {
        std::iter::successors(Some(self), |assignment| assignment.previous.as_deref())
    }

    fn over(mut self, mut earlier: Option<Assignment>) -> Self {
        while let Some(replaced) = earlier.take_if(|earlier| self.guards.covers(&earlier.guards)) {
            earlier = replaced.previous.map(|previous| *previous);
        }
        // A long history tells no more than "unknown" does, and would make every read slow.
        if let Some(long) = earlier.as_mut().filter(|earlier| earlier.history().count() > Unknown::MOST_CANDIDATES)
            && let Some(cause) = long.guards.any_cause().cloned()
        {
            long.definition.value = Value::unknown(cause.clone());
            long.guards = if long.history().any(|one| one.guards.is_empty()) {
                Guards::default()
            } else {
                Guards::doubtful(cause)
            };
            long.previous = None;
        }
        self.previous = earlier.map(Box::new);
        self
    }
}

const PAGE: usize = 32;

/// One name's assignments, by host. A task reads it in host order, which keeps it in the processor's cache;
/// pages keep it small where few hosts have the name.
#[derive(Clone, Default)]
struct Column(Vec<Option<Box<[Option<Assignment>; PAGE]>>>);

#[derive(Clone, Default)]
pub struct Assignments(NameMap<Column>);

impl Assignments {
    pub fn has(&self, name: Name) -> bool {
        self.0.contains_key(&name)
    }

    pub fn get(&self, name: Name, host: HostId) -> Option<&Assignment> {
        self.0.get(&name)?.0.get(host.index() / PAGE)?.as_ref()?[host.index() % PAGE].as_ref()
    }

    pub fn set(&mut self, name: Name, host: HostId, assignment: Assignment) {
        let (Column(pages), page) = (self.0.entry(name).or_default(), host.index() / PAGE);
        if pages.len() <= page {
            pages.resize_with(page + 1, || None);
        }
        let slot = &mut pages[page].get_or_insert_with(|| Box::new([const { None }; PAGE]))[host.index() % PAGE];
        *slot = Some(assignment.over(slot.take()));
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.0.keys().copied()
    }

    /// The names that some host has set at or after a step.
    pub fn names_since(&self, step: u32) -> impl Iterator<Item = Name> {
        let is_recent = move |column: &Column| {
            column.0.iter().flatten().flat_map(|page| page.iter().flatten()).any(|one| one.made.step >= step)
        };
        self.0.iter().filter(move |(_, column)| is_recent(column)).map(|(name, _)| *name)
    }
}
