//! What tasks have set: `set_fact`, `register` and `include_vars`.

use std::sync::Arc;

use super::path::PathCondition;
use super::sharing::{Shared, Transition};
use crate::jinja::Owner;
use crate::value::{Definition, HostId, Name, NameMap, Unknown, Value};

/// Which run of which task made a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Made {
    /// The task's number in the order of the run.
    pub step: u32,
    pub host: HostId,
}

/// As [`Made`], in a form that hosts can share.
#[derive(Clone, Copy, Debug)]
pub struct MadeBy {
    pub step: u32,
    /// `None` for the host that has the definition.
    pub other_host: Option<HostId>,
}

impl MadeBy {
    pub fn own(step: u32) -> Self {
        Self { step, other_host: None }
    }

    pub fn for_host(self, host: HostId) -> Made {
        Made { step: self.step, host: self.other_host.unwrap_or(host) }
    }
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub definition: Definition,
    pub made: MadeBy,
    pub path: PathCondition,
    /// What holds if this one did not happen.
    previous: Option<Arc<Assignment>>,
}

impl Assignment {
    pub fn new(definition: Definition, made: MadeBy, path: PathCondition) -> Self {
        Self { definition, made, path, previous: None }
    }

    /// This one and the earlier ones that may still hold, newest first.
    pub fn history(&self) -> impl Iterator<Item = &Assignment> {
        std::iter::successors(Some(self), |assignment| assignment.previous.as_deref())
    }

    fn over(mut self, mut earlier: Option<&Arc<Assignment>>) -> Self {
        while let Some(replaced) = earlier.filter(|earlier| self.path.covers(&earlier.path)) {
            earlier = replaced.previous.as_ref();
        }
        // A value that is only maybe set again is still one candidate.
        let is_repeated = |earlier: &&Arc<Assignment>| {
            let is_closed = |path: &PathCondition| path.doubt(Owner::Task).is_some();
            is_closed(&earlier.path)
                && earlier.definition.value.identical(&self.definition.value)
                && is_closed(&self.path)
                // Otherwise a later assignment in the same region would replace both.
                && self.path.still_open().covers(&earlier.path)
        };
        if let Some(repeated) = earlier.filter(is_repeated) {
            earlier = repeated.previous.as_ref();
        }
        self.previous = earlier.map(Self::shortened);
        self
    }

    /// A long history tells no more than "unknown" does, and would make every read slow.
    fn shortened(self: &Arc<Self>) -> Arc<Self> {
        match self.path.any_cause() {
            Some(cause) if self.history().count() > Unknown::MOST_CANDIDATES => {
                let is_set = self.history().any(|one| one.path.is_empty());
                let path = if is_set { PathCondition::default() } else { PathCondition::doubtful(cause.clone()) };
                let definition = Definition { value: Value::unknown(cause.clone()), ..self.definition };
                Arc::new(Self::new(definition, self.made, path))
            }
            _ => self.clone(),
        }
    }
}

const PAGE: usize = 32;

/// One name's assignments, by host. A task reads it in host order, which keeps it in the processor's cache;
/// pages keep it small where few hosts have the name.
#[derive(Clone, Default)]
struct ByHost(Vec<Option<Box<Page>>>);

type Page = [Option<Arc<Assignment>>; PAGE];

impl ByHost {
    fn get(&self, host: HostId) -> Option<&Arc<Assignment>> {
        self.0.get(host.index() / PAGE)?.as_ref()?[host.index() % PAGE].as_ref()
    }

    fn slot(&mut self, host: HostId) -> &mut Option<Arc<Assignment>> {
        let page = host.index() / PAGE;
        if self.0.len() <= page {
            self.0.resize_with(page + 1, || None);
        }
        &mut self.0[page].get_or_insert_with(|| Box::new([const { None }; PAGE]))[host.index() % PAGE]
    }
}

#[derive(Clone, Default)]
pub struct Assignments(NameMap<ByHost>);

impl Assignments {
    pub fn has(&self, name: Name) -> bool {
        self.0.contains_key(&name)
    }

    pub fn get(&self, name: Name, host: HostId) -> Option<&Assignment> {
        self.0.get(&name)?.get(host).map(Arc::as_ref)
    }

    /// Whether two hosts share their assignments of the name.
    pub fn is_same(&self, name: Name, one: HostId, other: HostId) -> bool {
        self.0.get(&name).is_none_or(|all| all.get(one).map(Shared::address) == all.get(other).map(Shared::address))
    }

    /// `new` gives the assignment from the one before it.
    pub fn set(&mut self, name: Name, hosts: &[HostId], new: impl Fn(Option<&Assignment>) -> Assignment) {
        let by_host = self.0.entry(name).or_default();
        let mut transition =
            Transition::new(|old: &Option<Arc<Assignment>>| Some(Arc::new(new(old.as_deref()).over(old.as_ref()))));
        hosts.iter().for_each(|host| transition.apply(by_host.slot(*host)));
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.0.keys().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::FileId;
    use crate::value::{Cause, CauseKind};
    use crate::vars::{Region, RegionKind};

    const HOSTS: [HostId; 2] = [HostId(0), HostId(40)];

    /// The candidates after each number has been assigned under its path, newest first.
    fn candidates(steps: &[(i64, &PathCondition)]) -> Vec<Value> {
        let (mut all, name) = (Assignments::default(), Name::new("port"));
        for (number, path) in steps {
            let definition = Definition { value: (*number).into(), location: FileId::label("test").whole() };
            all.set(name, &HOSTS, |_| Assignment::new(definition.clone(), MadeBy::own(0), (*path).clone()));
        }
        assert!(all.is_same(name, HOSTS[0], HOSTS[1]) && !all.is_same(name, HOSTS[0], HostId(1)));
        all.get(name, HOSTS[1]).unwrap().history().map(|one| one.definition.value.clone()).collect()
    }

    #[test]
    fn an_earlier_value_stays_a_candidate_until_one_is_certain_to_replace_it() {
        let cause = Cause::new(CauseKind::Clock, "the time");
        let (certain, maybe) = (PathCondition::default(), PathCondition::doubtful(cause.clone()));
        let inside = certain.with(Region::open(cause.clone(), RegionKind::Conditional));
        let numbers = |all: &[i64]| all.iter().copied().map(Value::Int).collect::<Vec<_>>();
        assert_eq!(candidates(&[(1, &certain), (2, &maybe), (2, &maybe)]), numbers(&[2, 1]));
        assert_eq!(candidates(&[(1, &maybe), (2, &inside), (3, &certain)]), numbers(&[3]));
        assert_eq!(candidates(&[(1, &maybe), (1, &inside.and_maybe(Some(&cause))), (2, &inside)]), numbers(&[2, 1]));
    }
}
