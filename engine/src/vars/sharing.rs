//! Hosts that have been through the same share their state, which saves memory and shows that they are alike.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// State whose copies have the same address.
pub trait Shared: Clone {
    fn address(&self) -> usize;
}

impl<T> Shared for Arc<T> {
    fn address(&self) -> usize {
        Arc::as_ptr(self).addr()
    }
}

impl<T> Shared for Option<Arc<T>> {
    fn address(&self) -> usize {
        self.as_ref().map_or(0, Shared::address)
    }
}

/// One change to the state of many hosts. Those that shared the old state share the new one.
pub struct Transition<S, F> {
    change: F,
    /// The old state is held so that its address is not reused.
    latest: Option<(S, S)>,
    earlier: FxHashMap<usize, (S, S)>,
}

impl<S: Shared, F: FnMut(&S) -> S> Transition<S, F> {
    pub fn new(change: F) -> Self {
        Self { change, latest: None, earlier: FxHashMap::default() }
    }

    #[inline]
    pub fn apply(&mut self, state: &mut S) {
        *state = match &self.latest {
            Some((old, new)) if old.address() == state.address() => new.clone(),
            _ => self.changed(state),
        };
    }

    fn changed(&mut self, old: &S) -> S {
        let new = self.earlier.get(&old.address()).map_or_else(|| (self.change)(old), |(_, new)| new.clone());
        let before = self.latest.replace((old.clone(), new.clone()));
        self.earlier.extend(before.map(|pair| (pair.0.address(), pair)));
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_change_is_made_once_for_each_shared_state() {
        let (one, other, mut calls) = (Arc::new(1), Arc::new(1), 0);
        let mut states = [one.clone(), other.clone(), one, other];
        let mut transition = Transition::new(|old: &Arc<i32>| {
            calls += 1;
            Arc::new(**old + 1)
        });
        states.iter_mut().for_each(|state| transition.apply(state));
        assert!(Arc::ptr_eq(&states[0], &states[2]) && Arc::ptr_eq(&states[1], &states[3]));
        assert_eq!((calls, states.map(|state| *state)), (2, [2; 4]));
    }
}
