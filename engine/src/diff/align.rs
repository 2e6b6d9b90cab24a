//! Which task of one run is which task of the other. Moved lines are no change.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::recording::{Print, Recording};

/// Positions among each side's tasks. One side may lack the task.
pub(super) type Pair = (Option<usize>, Option<usize>);

pub(super) struct Side<'a> {
    pub recording: &'a Recording,
    /// For each task: its module and all that is written for it.
    pub prints: Vec<Print>,
}

impl<'a> Side<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let print = |task: &super::recording::Task| {
            Print::of_all(
                [Print::of(task.action.as_str())].into_iter().chain(task.parts.iter().map(|(_, print)| *print)),
            )
        };
        Self { recording, prints: recording.tasks.iter().map(print).collect() }
    }

    /// The tasks that a host meets.
    fn tasks_of(&self, host: usize) -> Vec<usize> {
        (0..self.prints.len()).filter(|at| self.recording.tasks[*at].hosts.get(host).is_some()).collect()
    }
}

/// The pairs for one host, in the order of the run. The surest likeness is tried first.
pub(super) fn align(base: &Side, base_host: usize, head: &Side, head_host: usize) -> Vec<Pair> {
    let (ours, theirs) = (base.tasks_of(base_host), head.tasks_of(head_host));
    let is_same = |(one, other): (&usize, &usize)| {
        base.prints[*one] == head.prints[*other]
            && base.recording.tasks[*one].title == head.recording.tasks[*other].title
    };
    if ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_same) {
        return ours.into_iter().zip(theirs).map(|(one, other)| (Some(one), Some(other))).collect();
    }
    let mut matching =
        Matching { sides: [(base, base_host), (head, head_host)], left: [ours, theirs], pairs: Vec::new() };
    matching.by(|side, at, host| {
        let task = &side.recording.tasks[at];
        (side.prints[at], &task.title, task.outcome(host).map(|outcome| (outcome.status, &outcome.values)))
    });
    matching.by(|side, at, _| (side.prints[at], &side.recording.tasks[at].title));
    matching.by(|side, at, _| side.prints[at]);
    // A task that both sides have as it is, on whichever host, is no edit of another.
    let written: [FxHashSet<_>; 2] = [base, head].map(|side| side.prints.iter().collect());
    let unedited = |print: Print| written.iter().all(|side| side.contains(&print)).then_some(print);
    matching.by(|side, at, _| {
        (&side.recording.tasks[at].action, &side.recording.tasks[at].title, unedited(side.prints[at]))
    });
    // An edit that changes the name too keeps the place.
    matching.by(|side, at, _| {
        let task = &side.recording.tasks[at];
        (&task.action, &task.place, unedited(side.prints[at]))
    });
    let Matching { left: [removed, added], mut pairs, .. } = matching;
    pairs.sort_unstable();
    // A task that only the base has goes after the one that it follows there.
    let position =
        |at: usize| pairs[..pairs.partition_point(|(base, _)| *base < at)].last().map_or(0, |(_, head)| head + 1);
    let mut ordered: Vec<((usize, bool), Pair)> =
        removed.iter().map(|at| ((position(*at), false), (Some(*at), None))).collect();
    ordered.extend(added.into_iter().map(|at| ((at, true), (None, Some(at)))));
    ordered.extend(pairs.iter().map(|&(base, head)| ((head, true), (Some(base), Some(head)))));
    ordered.sort_unstable();
    ordered.into_iter().map(|(_, pair)| pair).collect()
}

struct Matching<'a> {
    sides: [(&'a Side<'a>, usize); 2],
    left: [Vec<usize>; 2],
    pairs: Vec<(usize, usize)>,
}

impl<'a> Matching<'a> {
    /// Pairs the tasks with equal keys, in their order.
    fn by<K: Eq + Hash>(&mut self, key: impl Fn(&'a Side<'a>, usize, usize) -> K) {
        let ([(base, base_host), (head, head_host)], [ours, theirs]) = (self.sides, &mut self.left);
        let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        ours.drain(..).for_each(|at| waiting.entry(key(base, at, base_host)).or_default().push_back(at));
        theirs.retain(|&at| {
            let found = waiting.get_mut(&key(head, at, head_host)).and_then(VecDeque::pop_front);
            self.pairs.extend(found.map(|ours| (ours, at)));
            found.is_none()
        });
        ours.extend(waiting.into_values().flatten());
        ours.sort_unstable();
    }
}
