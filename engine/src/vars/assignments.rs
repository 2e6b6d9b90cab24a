//! What tasks have set: `set_fact`, `register` and `include_vars`.

use super::path::PathCondition;
use crate::jinja::Owner;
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
    pub path: PathCondition,
    /// What holds if this one did not happen.
    pub previous: Option<Box<Assignment>>,
}

impl Assignment {
    /// This one and the earlier ones that may still hold, newest first.
    pub fn history(&self) -> impl Iterator<Item = &Assignment> {
        std::iter::successors(Some(self), |assignment| assignment.previous.as_deref())
    }

    fn over(mut self, mut earlier: Option<Assignment>) -> Self {
        while let Some(replaced) = earlier.take_if(|earlier| self.path.covers(&earlier.path)) {
            earlier = replaced.previous.map(|previous| *previous);
        }
        // A value that is only maybe set again is still one candidate.
        let is_repeated = |earlier: &mut Assignment| {
            let is_closed = |path: &PathCondition| path.doubt(Owner::Task).is_some();
            is_closed(&earlier.path)
                && earlier.definition.value.identical(&self.definition.value)
                && is_closed(&self.path)
                // Otherwise a later assignment in the same region would replace both.
                && self.path.still_open().covers(&earlier.path)
        };
        if let Some(repeated) = earlier.take_if(is_repeated) {
            earlier = repeated.previous.map(|previous| *previous);
        }
        // A long history tells no more than "unknown" does, and would make every read slow.
        if let Some(long) = earlier.as_mut().filter(|earlier| earlier.history().count() > Unknown::MOST_CANDIDATES)
            && let Some(cause) = long.path.any_cause().cloned()
        {
            long.definition.value = Value::unknown(cause.clone());
            let is_set = long.history().any(|one| one.path.is_empty());
            long.path = if is_set { PathCondition::default() } else { PathCondition::doubtful(cause) };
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
struct ByHost(Vec<Option<Box<[Option<Assignment>; PAGE]>>>);

#[derive(Clone, Default)]
pub struct Assignments(NameMap<ByHost>);

impl Assignments {
    pub fn has(&self, name: Name) -> bool {
        self.0.contains_key(&name)
    }

    pub fn get(&self, name: Name, host: HostId) -> Option<&Assignment> {
        self.0.get(&name)?.0.get(host.index() / PAGE)?.as_ref()?[host.index() % PAGE].as_ref()
    }

    pub fn set(&mut self, name: Name, host: HostId, assignment: Assignment) {
        let (ByHost(pages), page) = (self.0.entry(name).or_default(), host.index() / PAGE);
        if pages.len() <= page {
            pages.resize_with(page + 1, || None);
        }
        let slot = &mut pages[page].get_or_insert_with(|| Box::new([const { None }; PAGE]))[host.index() % PAGE];
        *slot = Some(assignment.over(slot.take()));
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.0.keys().copied()
    }
}
