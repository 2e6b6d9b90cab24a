//! The differences of all hosts, as one entry for each edit.

use std::sync::Arc;

use ecow::EcoString;
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::align::Pair;
use super::causes::Cause;
use super::differences::Detail;
use super::recording::{FileLine, Print, Status};
use super::sides::{HostPair, Sides};

/// For one entry. Further ones are left out.
const MOST_CAUSES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Fails,
    NoLongerFails,
    Starts,
    Stops,
    MayStart,
    MayStop,
    Changes,
    /// It is skipped on one side and never reached on the other. Only a change of release reports this.
    SkippedOrUnreached,
}

/// One task that differs in one way on some hosts, in however many plays.
pub struct Change {
    pub kind: Kind,
    pub title: EcoString,
    pub action: EcoString,
    pub place: Option<FileLine>,
    /// Positions among the head's hosts.
    pub hosts: FixedBitSet,
    /// Whether one side does not get to it because of a failure.
    pub follows_failure: bool,
    /// The rest is about this host, the first.
    pub example: usize,
    /// Whether the head's verdict is `maybe`.
    pub may_not_run: bool,
    pub reason: Option<Arc<str>>,
    pub details: Vec<Detail>,
}

impl Change {
    /// What it is a change of.
    pub fn task(&self) -> (Option<&FileLine>, &str) {
        (self.place.as_ref(), &self.title)
    }

    /// The same for changes whose details say the same, whatever stands around the lines that differ.
    pub fn signature(&self) -> Print {
        let of_detail = |detail: &Detail| match &detail.diff {
            Some(diff) => Print::of_all(diff.lines().filter(|line| line.starts_with(['+', '-'])).map(Print::of)),
            None => Print::of(
                serde_json::to_vec(&(detail.path_in_item(), &detail.item, &detail.base, &detail.head))
                    .unwrap_or_default(),
            ),
        };
        Print::of_all(self.details.iter().map(of_detail))
    }
}

pub struct Entry {
    /// At least one, which may say that it is not known.
    pub causes: Vec<Cause>,
    pub changes: Vec<Change>,
}

/// A task of one side: 0 for the base.
pub(super) type Failure = (usize, usize);

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Why {
    Causes(Vec<Cause>),
    Follows(Failure),
}

pub(super) type Found = IndexMap<(Why, Pair, Kind), (FixedBitSet, HostPair), FxBuildHasher>;

#[derive(Default)]
struct Draft {
    /// As they were found, before those of a kind are joined.
    causes: Vec<Vec<Cause>>,
    changes: IndexMap<Sameness, Change>,
}

/// What the changes that are joined into one have in common.
type Sameness = (Kind, [bool; 2], EcoString, Option<FileLine>, Print);

impl Draft {
    fn add(&mut self, change: Change) {
        let key = (
            change.kind,
            [change.follows_failure, change.may_not_run],
            change.title.clone(),
            change.place.clone(),
            change.signature(),
        );
        match self.changes.get_mut(&key) {
            Some(known) => known.hosts.union_with(&change.hosts),
            None => drop(self.changes.insert(key, change)),
        }
    }

    fn finish(self, general: Vec<Cause>) -> Entry {
        let is_one_edit = self.causes.iter().all(|causes| Some(causes) == self.causes.first());
        let mut causes = self.causes.into_iter().next().filter(|_| is_one_edit).unwrap_or(general);
        causes.truncate(MOST_CAUSES);
        let mut changes: Vec<_> = self.changes.into_values().collect();
        changes.sort_by_key(|change| (change.follows_failure, change.kind != Kind::Fails));
        Entry { causes, changes }
    }
}

impl Sides<'_> {
    pub(super) fn entries(&self, mut found: Found) -> Vec<Entry> {
        found.sort_by_cached_key(|(why, (base, head), _), _| (matches!(why, Why::Follows(_)), head.or(*base)));
        let (mut drafts, mut of_failure) = (IndexMap::<Vec<Cause>, Draft>::new(), IndexMap::<Failure, usize>::new());
        for ((why, pair, kind), (hosts, example)) in found {
            let change = self.change(pair, kind, hosts, example, matches!(why, Why::Follows(_)));
            let causes = match why {
                Why::Causes(causes) => causes,
                Why::Follows(failure) if let Some(at) = of_failure.get(&failure) => {
                    drafts[*at].add(change);
                    continue;
                }
                Why::Follows((side, at)) => {
                    let task = &self.recording(side).tasks[at];
                    vec![Cause::new(
                        format!("'{}' fails, and ends the run at another point", task.title),
                        task.place.as_ref(),
                    )]
                }
            };
            let entry = drafts.entry(super::causes::distinct(causes.iter().map(Cause::generalized).collect()));
            for failure in [pair.0.map(|at| (0, at)), pair.1.map(|at| (1, at))].into_iter().flatten() {
                of_failure.entry(failure).or_insert(entry.index());
            }
            let draft = entry.or_default();
            draft.causes.extend((!draft.causes.contains(&causes) && draft.causes.len() < 2).then_some(causes));
            draft.add(change);
        }
        let mut entries: Vec<_> = drafts.into_iter().map(|(general, draft)| draft.finish(general)).collect();
        entries.sort_by_key(|entry| entry.changes[0].kind != Kind::Fails);
        entries
    }

    fn change(&self, pair: Pair, kind: Kind, hosts: FixedBitSet, example: HostPair, follows_failure: bool) -> Change {
        let [base, head] = self.tasks(pair);
        let task = head.or(base).expect("one side has the task");
        let reason = self.outcomes(pair, example)[1]
            .and_then(|outcome| outcome.reason.clone())
            .filter(|_| kind != Kind::Changes);
        let details = if follows_failure { Vec::new() } else { self.details(pair, example, kind) };
        let (title, action, place) = (task.title.clone(), task.action.clone(), task.place.clone());
        let may_not_run = self.outcomes(pair, example)[1].is_some_and(|outcome| outcome.status == Status::Maybe);
        Change { may_not_run, kind, title, action, place, hosts, follows_failure, example: example.1, reason, details }
    }
}
