//! What differs between two recordings, grouped by cause.

use std::sync::Arc;

use ecow::EcoString;
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::align::{Pair, Side, align};
use super::causes::{Cause, Earlier, HostPair, Sides};
use super::differences::{Detail, Differences};
use super::recording::{FileLine, Outcome, Recording, Status, Stop};

/// Which hosts are compared with each other.
pub enum Pairing {
    /// Each with the one of its name, or only the one host.
    ByName(Option<String>),
    Twins {
        base: usize,
        head: usize,
    },
}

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

/// One task that differs in one way on some hosts.
pub struct Change {
    pub kind: Kind,
    pub title: EcoString,
    pub action: EcoString,
    pub place: Option<FileLine>,
    /// Positions among the head's hosts.
    pub hosts: FixedBitSet,
    /// The rest is about this host, the first.
    pub example: usize,
    pub reason: Option<Arc<str>>,
    pub details: Vec<Detail>,
}

#[derive(Default)]
pub struct Comparison {
    /// Positions among the head's hosts, and among the base's.
    pub added_hosts: Vec<usize>,
    pub removed_hosts: Vec<usize>,
    /// Set where only one side stops with an error: the base's, and the head's.
    pub errors: [Option<Stop>; 2],
    pub entries: Vec<(Vec<Cause>, Vec<Change>)>,
    /// Tasks on hosts that are wholly known on both sides, and those that are not.
    pub compared: usize,
    pub not_compared: usize,
}

impl Comparison {
    pub fn is_empty(&self) -> bool {
        self.added_hosts.is_empty()
            && self.removed_hosts.is_empty()
            && self.entries.is_empty()
            && self.errors.iter().all(Option::is_none)
    }
}

type Found = IndexMap<(Vec<Cause>, Pair, Kind), (FixedBitSet, HostPair), FxBuildHasher>;

/// The differences of some hosts.
#[derive(Default)]
struct Tally {
    found: Found,
    compared: usize,
    not_compared: usize,
}

/// How two outcomes differ, and whether some of it cannot be compared.
fn judge(base: Option<&Outcome>, head: Option<&Outcome>) -> (Option<Kind>, bool) {
    use Status::*;
    let statuses = [base, head].map(|outcome| outcome.map(|outcome| outcome.status));
    let is_open = statuses.contains(&Some(Maybe));
    let kind = match statuses {
        [None, None] | [Some(Skip), Some(Skip)] => None,
        [None | Some(Skip), None | Some(Skip)] => Some(Kind::SkippedOrUnreached),
        [one, other] if one == other => {
            let (Some(base), Some(head)) = (base, head) else { return (None, false) };
            if base.values == head.values {
                return (None, is_open || base.is_partial);
            }
            let found = Differences::between(&base.values, &head.values);
            return ((!found.details.is_empty()).then_some(Kind::Changes), is_open || found.is_partial);
        }
        [_, Some(Fail)] | [None | Some(Run | Skip | Maybe), Some(Ignored)] => Some(Kind::Fails),
        [Some(Fail | Ignored), Some(_)] => Some(Kind::NoLongerFails),
        [_, Some(Run)] => Some(Kind::Starts),
        [None | Some(Skip), _] => Some(Kind::MayStart),
        [Some(Run), Some(Maybe)] => Some(Kind::MayStop),
        _ => Some(Kind::Stops),
    };
    (kind, is_open)
}

fn outcomes<'a>(sides: &Sides<'a>, (base, head): Pair, hosts: HostPair) -> [Option<&'a Outcome>; 2] {
    [
        base.and_then(|at| sides.base.recording.tasks[at].outcome(hosts.0)),
        head.and_then(|at| sides.head.recording.tasks[at].outcome(hosts.1)),
    ]
}

impl Tally {
    fn add_host(
        mut self,
        sides: &Sides,
        hosts: HostPair,
        judged: &mut FxHashMap<[usize; 2], (Option<Kind>, bool)>,
    ) -> Self {
        let (mut earlier, releases_differ) = (Earlier::default(), sides.release().is_some());
        for pair in align(&sides.base, hosts.0, &sides.head, hosts.1) {
            let [base, head] = outcomes(sides, pair, hosts);
            let (kind, is_partial) = match (base, head) {
                (Some(one), Some(other)) if one.values != other.values => *judged
                    .entry([one, other].map(|outcome| std::ptr::from_ref(outcome) as usize))
                    .or_insert_with(|| judge(base, head)),
                _ => judge(base, head),
            };
            *if is_partial { &mut self.not_compared } else { &mut self.compared } += 1;
            let Some(kind) = kind.filter(|kind| *kind != Kind::SkippedOrUnreached || releases_differ) else { continue };
            let causes = sides.of(pair, hosts, &earlier);
            let is_failure = [base, head].iter().flatten().any(|outcome| outcome.status == Status::Fail);
            earlier.add(pair, &causes);
            if is_failure && kind != Kind::Changes {
                earlier.failure.clone_from(&causes);
            }
            self.found
                .entry((causes, pair, kind))
                .or_insert_with(|| (FixedBitSet::new(), hosts))
                .0
                .grow_and_insert(hosts.1);
        }
        self
    }

    fn join(mut self, later: Self) -> Self {
        for (key, (hosts, example)) in later.found {
            self.found.entry(key).or_insert_with(|| (FixedBitSet::new(), example)).0.union_with(&hosts);
        }
        Self { compared: self.compared + later.compared, not_compared: self.not_compared + later.not_compared, ..self }
    }
}

pub fn compare(base: &Recording, head: &Recording, pairing: &Pairing) -> Comparison {
    let mut comparison = Comparison::default();
    let (hosts, moved) = match pairing {
        Pairing::Twins { base, head } => (vec![(*base, *head)], None),
        Pairing::ByName(_) => pair_by_name(base, head, &mut comparison),
    };
    if base.error.is_some() != head.error.is_some() {
        comparison.errors = [base.error.clone(), head.error.clone()];
    }
    let sides = Sides::new(Side::of(base), Side::of(head), hosts, moved);
    let is_wanted = |recording: &Recording, host: usize| !matches!(pairing, Pairing::ByName(Some(name)) if recording.hosts[host].name != name.as_str());
    comparison.added_hosts.retain(|host| is_wanted(head, *host));
    comparison.removed_hosts.retain(|host| is_wanted(base, *host));
    let of_chunk = |chunk: &[HostPair]| {
        let mut judged = FxHashMap::default();
        chunk
            .iter()
            .filter(|hosts| is_wanted(head, hosts.1))
            .fold(Tally::default(), |tally, hosts| tally.add_host(&sides, *hosts, &mut judged))
    };
    let mut tally = sides.hosts.par_chunks(1024).map(of_chunk).reduce(Tally::default, Tally::join);
    tally.found.sort_by_cached_key(|(_, (base, head), _), _| head.or(*base));
    let mut entries: IndexMap<Vec<Cause>, Vec<Change>> = IndexMap::new();
    for ((causes, pair, kind), (hosts, example)) in tally.found {
        let [before, after] = outcomes(&sides, pair, example);
        let task = pair.1.map_or_else(|| &base.tasks[pair.0.unwrap_or_default()], |at| &head.tasks[at]);
        let details = before
            .zip(after)
            .filter(|_| kind == Kind::Changes)
            .map(|(one, other)| Differences::between(&one.values, &other.values).details);
        let reason = after.and_then(|outcome| outcome.reason.clone()).filter(|_| kind != Kind::Changes);
        let (title, action, place) = (task.title.clone(), task.action.clone(), task.place.clone());
        entries.entry(causes).or_default().push(Change {
            kind,
            title,
            action,
            place,
            hosts,
            example: example.1,
            reason,
            details: details.unwrap_or_default(),
        });
    }
    comparison.entries = entries.into_iter().collect();
    comparison.entries.iter_mut().for_each(|(_, changes)| changes.sort_by_key(|change| change.kind != Kind::Fails));
    comparison.entries.sort_by_key(|(_, changes)| changes[0].kind != Kind::Fails);
    Comparison { compared: tally.compared, not_compared: tally.not_compared, ..comparison }
}

/// Also gives the first host that only one side has, as a cause.
fn pair_by_name(base: &Recording, head: &Recording, comparison: &mut Comparison) -> (Vec<HostPair>, Option<Cause>) {
    let mut by_name: IndexMap<&str, usize, FxBuildHasher> =
        base.hosts.iter().enumerate().map(|(at, host)| (host.name.as_str(), at)).collect();
    let mut pairs = Vec::new();
    for (at, host) in head.hosts.iter().enumerate() {
        match by_name.swap_remove(host.name.as_str()) {
            Some(known) => pairs.push((known, at)),
            None => comparison.added_hosts.extend((!host.implicit).then_some(at)),
        }
    }
    comparison.removed_hosts = by_name.into_values().filter(|at| !base.hosts[*at].implicit).collect();
    comparison.removed_hosts.sort_unstable();
    let moved = [(head, comparison.added_hosts.first(), "is new"), (base, comparison.removed_hosts.first(), "is gone")]
        .into_iter()
        .find_map(|(side, at, change)| {
            let host = &side.hosts[*at?];
            Some(Cause { text: format!("the host {} {change}", host.name).into(), place: Some(host.place.clone()) })
        });
    (pairs, moved)
}
