//! What differs between two recordings, host by host.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ecow::EcoString;
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::align::{Pair, align};
use super::causes::{Both, Cause, Earlier, Sought, distinct};
use super::data::Data;
use super::definitions::ADDRESSES;
use super::differences::{Context, Detail, Differences};
use super::doubts::{self, Doubt, Doubts, Gap};
use super::entries::{Entry, Failure, Found, Kind, Why};
use super::recording::{Format, Outcome, Recording, Status, Stop, Task};
use super::sides::{HostPair, Moved, Sides, Suspect};
use super::upgrade::Explained;
use super::values::Field;

/// Which hosts are compared with each other.
pub enum Pairing {
    /// Each with the one of its name, or only the one host.
    ByName(Option<String>),
    Twins {
        base: usize,
        head: usize,
    },
}

#[derive(Default)]
pub struct Comparison {
    /// Positions among the head's hosts, and among the base's.
    pub added_hosts: Vec<usize>,
    pub removed_hosts: Vec<usize>,
    /// Set where only one side stops with an error: the base's, and the head's.
    pub errors: [Option<Stop>; 2],
    pub entries: Vec<Entry>,
    /// What else would differ if the tasks that fail did not end their hosts.
    pub behind_failures: Vec<Entry>,
    /// The task that fails on both sides only if `default` and `is defined` find nothing in the skipped vaults.
    pub fails_if_not_in_vaults: Option<String>,
    /// What differs, or differs otherwise, if `default` and `is defined` find nothing in the skipped vaults.
    pub if_not_in_vaults: Vec<Entry>,
    /// What has changed without its effect being known.
    pub gaps: Vec<Gap>,
    /// Tasks on hosts that are wholly known on both sides, and those that are not.
    pub compared: usize,
    pub not_compared: usize,
    /// The files that have a part in some difference.
    pub(super) involved: BTreeSet<EcoString>,
    /// Further ones, each with a task that holds an unknown and may read what has changed in it.
    pub(super) suspected: BTreeMap<EcoString, String>,
    /// Whether a host is new, gone or in other groups.
    pub(super) has_moved_hosts: bool,
    /// Whether the input of a task that holds an unknown has changed.
    pub(super) has_doubts: bool,
}

impl Comparison {
    pub fn changes(&self) -> impl Iterator<Item = &super::Change> {
        self.entries.iter().flat_map(|entry| &entry.changes)
    }

    /// Whether it has found no difference. There may still be gaps.
    pub fn is_empty(&self) -> bool {
        self.added_hosts.is_empty()
            && self.removed_hosts.is_empty()
            && self.entries.is_empty()
            && self.behind_failures.is_empty()
            && self.if_not_in_vaults.is_empty()
            && self.errors.iter().all(Option::is_none)
    }
}

/// The differences of some hosts.
#[derive(Default)]
struct Tally {
    found: Found,
    doubts: Doubts,
    /// The tasks that those are about.
    doubted: BTreeSet<Pair>,
    compared: usize,
    not_compared: usize,
    /// Of the latter, those with a secret that was left out.
    with_secrets: usize,
}

/// How two outcomes differ.
#[derive(Clone, Copy)]
struct Verdict {
    kind: Option<Kind>,
    /// Whether some of it cannot be compared.
    is_partial: bool,
    sought: Sought,
}

/// What one thread has found out that holds for many hosts.
#[derive(Default)]
struct Known<'a> {
    verdicts: FxHashMap<[usize; 2], Verdict>,
    /// With whether the task, its keywords or its files are edited.
    suspects: FxHashMap<Pair, (Arc<[Suspect<'a>]>, bool)>,
}

fn by_status(statuses: [Option<Status>; 2]) -> Option<Kind> {
    use Status::*;
    match statuses {
        [one, other] if one == other => None,
        [None | Some(Skip), None | Some(Skip)] => Some(Kind::SkippedOrUnreached),
        [_, Some(Fail)] | [None | Some(Run | Skip | Maybe), Some(Ignored)] => Some(Kind::Fails),
        [Some(Fail | Ignored), Some(_)] => Some(Kind::NoLongerFails),
        [_, Some(Run)] => Some(Kind::Starts),
        [None | Some(Skip), _] => Some(Kind::MayStart),
        [Some(Run), Some(Maybe)] => Some(Kind::MayStop),
        _ => Some(Kind::Stops),
    }
}

impl<'a> Sides<'a> {
    fn context(&self, describes: bool) -> Context<'a> {
        Context { sides: [self.base.recording, self.head.recording], describes }
    }

    fn judge(&self, outcomes: [Option<&Outcome>; 2], known: &mut Known) -> Verdict {
        let statuses = outcomes.map(|outcome| outcome.map(|outcome| outcome.status));
        let verdict = Verdict {
            kind: by_status(statuses),
            is_partial: statuses.contains(&Some(Status::Maybe)),
            sought: Sought::Values,
        };
        let ([Some(base), Some(head)], None) = (outcomes, verdict.kind) else { return verdict };
        if base.values == head.values {
            return Verdict { is_partial: verdict.is_partial || base.is_partial, ..verdict };
        }
        *known.verdicts.entry([base, head].map(|outcome| std::ptr::from_ref(outcome) as usize)).or_insert_with(|| {
            let found = Differences::between(&base.values, &head.values, self.context(false));
            let sought = match found.details.iter().filter(|detail| detail.keyword().is_some()).count() {
                0 => Sought::Values,
                count if count == found.details.len() => Sought::Keywords,
                _ => Sought::Both,
            };
            Verdict {
                kind: (!found.details.is_empty()).then_some(Kind::Changes),
                is_partial: verdict.is_partial || found.is_partial,
                sought,
            }
        })
    }

    /// Where the task connects to, unless it runs on the controller or on no host.
    fn address(&self, side: usize, task: &Task, host: usize) -> Option<Data> {
        let (recording, values) = (self.recording(side), &task.outcome(host)?.values);
        let keywords = values.get(Field::Keywords)?;
        keywords.get("connection").filter(|name| name.as_text().is_some_and(|name| name != "local"))?;
        if let Some(computed) = keywords.get("address") {
            return Some(computed.clone());
        }
        let written = ADDRESSES.into_iter().find_map(|name| recording.winner(task.winners_of(name)?, host));
        written
            .map_or(Some(recording.hosts[host].name.clone()), |definition| definition.address.clone())
            .map(Data::Text)
    }

    /// A plain address is no part of an outcome, so that hosts can share that.
    fn other_address(&self, pair: Pair, hosts: HostPair) -> Option<Detail> {
        let [Some(base), Some(head)] = self.tasks(pair) else { return None };
        let (base, head) = (self.address(0, base, hosts.0)?, self.address(1, head, hosts.1)?);
        let differs =
            base != head && !base.is_partial() && !head.is_partial() && !base.has_secret() && !head.has_secret();
        let detail =
            || Detail { path: "keywords.address".into(), base: Some(base), head: Some(head), ..Detail::default() };
        (differs && !self.are_twins()).then(detail)
    }

    pub(super) fn details(&self, pair: Pair, hosts: HostPair, kind: Kind) -> Vec<Detail> {
        let has_values =
            |outcome: &&Outcome| kind == Kind::Changes || matches!(outcome.status, Status::Run | Status::Maybe);
        match self.outcomes(pair, hosts).map(|outcome| outcome.filter(has_values)) {
            [Some(base), Some(head)] => {
                let mut details = Differences::between(&base.values, &head.values, self.context(true)).details;
                let is_listed = details.iter().any(|detail| detail.keyword() == Some("address"));
                details.extend(self.other_address(pair, hosts).filter(|_| !is_listed));
                details
            }
            [None, Some(head)] if kind != Kind::NoLongerFails => Differences::of_new(&head.values, self.context(true)),
            _ => Vec::new(),
        }
    }
}

/// One host's way through both runs.
struct Walk<'a, 's> {
    sides: &'s Sides<'a>,
    hosts: HostPair,
    earlier: Earlier,
    /// For each side: the task at which the host has failed there, and not on the other side.
    failed_at: [Option<usize>; 2],
    /// For each side: whether the host meets no further task there.
    has_ended: [bool; 2],
}

impl<'a> Walk<'a, '_> {
    /// The failure that keeps the host from a task that only the other side has.
    fn failure_before(&self, pair: Pair) -> Option<Failure> {
        let (side, at) = match pair {
            (Some(at), None) => (1, at),
            (None, at) => (0, at?),
            _ => return None,
        };
        let (recording, host) = (self.sides.recording(side), [self.hosts.0, self.hosts.1][side]);
        let is_cut_short = recording.cut_short.contains(&(host as u32)) || recording.format == Format::One;
        match self.failed_at[side] {
            Some(failed) if is_cut_short || self.sides.recording(1 - side).tasks[at].is_rescuable => {
                Some((side, failed))
            }
            None if is_cut_short && self.has_ended[side] && recording.format != Format::One => {
                let fails = |task: &Task| task.outcomes.iter().any(|outcome| outcome.status == Status::Fail);
                Some((side, recording.tasks.iter().rposition(fails)?))
            }
            _ => None,
        }
    }

    fn causes(&self, pair: Pair, verdict: Verdict, suspects: &[Suspect<'a>]) -> Vec<Cause> {
        let (sides, hosts, earlier) = (self.sides, self.hosts, &self.earlier);
        let mut causes = match (sides.tasks(pair), pair) {
            ([Some(base), Some(head)], _) => {
                sides.of_change(&Both { base, head, hosts, suspects, earlier }, verdict.sought)
            }
            (_, (Some(at), _)) => sides.of_absence(0, at, hosts, earlier),
            (_, (_, at)) => sides.of_absence(1, at.unwrap_or_default(), hosts, earlier),
        };
        if causes.is_empty() {
            causes.extend(sides.explained.cause_of(sides, pair, hosts));
        }
        // A `rescue` becomes certain, or is no longer needed.
        if causes.is_empty() && verdict.kind != Some(Kind::Changes) {
            causes.clone_from(&earlier.failure);
        }
        if causes.is_empty() {
            let stop = [1, 0]
                .into_iter()
                .find_map(|side| sides.recording(side).error.as_ref())
                .filter(|_| pair.0.is_none() || pair.1.is_none());
            let stop = stop.map(|stop| Cause::new(format!("one run stops: {}", stop.message), stop.place.as_ref()));
            let [base, head] = [0, 1].map(|side| &sides.recording(side).ansible_version);
            let release = sides.releases_differ().then(|| Cause::new(format!("Ansible {base} becomes {head}"), None));
            causes.push(stop.or(release).unwrap_or_else(Cause::unknown));
        }
        distinct(causes)
    }

    fn add(&mut self, pair: Pair, tally: &mut Tally, known: &mut Known<'a>) {
        let (sides, hosts, outcomes) = (self.sides, self.hosts, self.sides.outcomes(pair, self.hosts));
        let mut verdict = sides.judge(outcomes, known);
        let (suspects, is_edited) = match sides.tasks(pair) {
            [Some(base), Some(head)] => {
                let find = || {
                    (
                        sides.suspects(base, head),
                        !sides.edits(base, head, Sought::Anything).is_empty() || !base.files.iter().eq(&head.files),
                    )
                };
                known.suspects.entry(pair).or_insert_with(find).clone()
            }
            _ => Default::default(),
        };
        let has_other_variables = sides
            .tasks(pair)
            .map(|task| task.map(|task| task.reads.len()))
            .windows(2)
            .any(|lengths| lengths[0] != lengths[1]);
        if verdict.kind.is_none()
            && (has_other_variables || !suspects.is_empty())
            && sides.other_address(pair, hosts).is_some()
        {
            (verdict.kind, verdict.sought) = (Some(Kind::Changes), Sought::Keywords);
        }
        *if verdict.is_partial { &mut tally.not_compared } else { &mut tally.compared } += 1;
        let is_left_out = |outcome: &Outcome| outcome.values.find(&|data| *data == Data::Secret(None)).is_some();
        tally.with_secrets += usize::from(verdict.is_partial && outcomes[0].is_some_and(is_left_out));
        let is_meta = sides.tasks(pair).iter().flatten().any(|task| task.is_meta);
        let counts = |kind: &Kind| if sides.releases_differ() { !is_meta } else { *kind != Kind::SkippedOrUnreached };
        let Some(kind) = verdict.kind.filter(counts) else {
            let may_differ =
                is_edited || !suspects.is_empty() || sides.base.recording.groups != sides.head.recording.groups;
            if may_differ && outcomes.iter().flatten().any(|outcome| outcome.is_open()) {
                self.add_doubts(pair, &suspects, tally);
            }
            return;
        };
        let why =
            self.failure_before(pair).map_or_else(|| Why::Causes(self.causes(pair, verdict, &suspects)), Why::Follows);
        if let Why::Causes(causes) = &why {
            self.earlier.add(pair, causes);
            let fails = outcomes.map(|outcome| outcome.is_some_and(|outcome| outcome.status == Status::Fail));
            if let Some(side) = [0, 1].into_iter().find(|side| fails[*side] && !fails[1 - side]) {
                self.failed_at[side] = [pair.0, pair.1][side];
                self.earlier.failure.clone_from(causes);
            }
        }
        tally.found.entry((why, pair, kind)).or_insert_with(|| (FixedBitSet::new(), hosts)).0.grow_and_insert(hosts.1);
    }

    /// For a task that reads the same on both sides and holds an unknown.
    fn add_doubts(&mut self, pair: Pair, suspects: &[Suspect<'a>], tally: &mut Tally) {
        let (sides, hosts, earlier) = (self.sides, self.hosts, &self.earlier);
        let (causes, at) = match (sides.tasks(pair), pair.1) {
            _ if sides.base.recording.format == Format::One => return,
            ([Some(base), Some(head)], Some(at)) => {
                (distinct(sides.of_change(&Both { base, head, hosts, suspects, earlier }, Sought::Anything)), at)
            }
            _ => return,
        };
        tally.doubted.extend((!causes.is_empty()).then_some(pair));
        for cause in &causes {
            tally.doubts.entry(Doubt::Input(cause.clone())).or_default().entry(at).or_insert(hosts.1);
        }
        self.earlier.add(pair, &causes);
    }
}

impl Tally {
    fn add_host<'a>(&mut self, sides: &Sides<'a>, hosts: HostPair, known: &mut Known<'a>) {
        let pairs = align(&sides.base, hosts.0, &sides.head, hosts.1);
        let last = [pairs.iter().rposition(|pair| pair.0.is_some()), pairs.iter().rposition(|pair| pair.1.is_some())];
        let mut walk = Walk { sides, hosts, earlier: Earlier::default(), failed_at: [None; 2], has_ended: [false; 2] };
        for (at, pair) in pairs.iter().enumerate() {
            walk.has_ended = last.map(|last| last.is_none_or(|last| last < at));
            walk.add(*pair, self, known);
        }
        for (doubt, task) in sides.reordered(&pairs, hosts) {
            self.doubts.entry(doubt).or_default().entry(task).or_insert(hosts.1);
        }
    }

    fn join(mut self, later: Self) -> Self {
        self.doubted.extend(later.doubted);
        for (key, (hosts, example)) in later.found {
            self.found.entry(key).or_insert_with(|| (FixedBitSet::new(), example)).0.union_with(&hosts);
        }
        for (doubt, tasks) in later.doubts {
            let known = self.doubts.entry(doubt).or_default();
            for (task, host) in tasks {
                known.entry(task).or_insert(host);
            }
        }
        let (compared, not_compared) = (self.compared + later.compared, self.not_compared + later.not_compared);
        Self { compared, not_compared, with_secrets: self.with_secrets + later.with_secrets, ..self }
    }
}

pub fn compare(base: &Recording, head: &Recording, pairing: &Pairing) -> Comparison {
    compare_with(base, head, pairing, &Explained::default())
}

pub(super) fn compare_with(base: &Recording, head: &Recording, pairing: &Pairing, explained: &Explained) -> Comparison {
    let mut comparison = Comparison::default();
    let hosts = match pairing {
        Pairing::Twins { base, head } => vec![(*base, *head)],
        Pairing::ByName(_) => pair_by_name(base, head, &mut comparison),
    };
    if base.error.is_some() != head.error.is_some() {
        comparison.errors = [base.error.clone(), head.error.clone()];
    }
    let mut sides = Sides::new(base, head, hosts, explained);
    sides.moved = moved_hosts(&sides, &comparison);
    let is_wanted = |recording: &Recording, host: usize| !matches!(pairing, Pairing::ByName(Some(name)) if recording.hosts[host].name != name.as_str());
    comparison.added_hosts.retain(|host| is_wanted(head, *host));
    comparison.removed_hosts.retain(|host| is_wanted(base, *host));
    let of_chunk = |chunk: &[HostPair]| {
        let (mut tally, mut known) = (Tally::default(), Known::default());
        chunk
            .iter()
            .filter(|hosts| is_wanted(head, hosts.1))
            .for_each(|hosts| tally.add_host(&sides, *hosts, &mut known));
        tally
    };
    let tally = sides.hosts.par_chunks(1024).map(of_chunk).reduce(Tally::default, Tally::join);
    comparison.gaps = doubts::of_saved_plan(base, tally.with_secrets);
    if base.format != Format::One {
        comparison.gaps.extend(doubts::of_unexamined(base, head));
    }
    comparison.gaps.extend(sides.gaps_of(&tally.doubts));
    comparison.has_doubts = tally.doubts.keys().any(|doubt| matches!(doubt, Doubt::Input(_)));
    comparison.involved = involved_files(&sides, &tally.found, &comparison);
    let differing = BTreeSet::from_iter(tally.found.keys().map(|(_, pair, _)| *pair));
    for pair in differing.union(&tally.doubted) {
        let Some(task) = sides.tasks(*pair)[1] else { continue };
        for (file, is_read) in sides.files_of_suspects(*pair) {
            if is_read && differing.contains(pair) {
                comparison.involved.insert(file.clone());
            } else {
                comparison.suspected.entry(file.clone()).or_insert_with(|| task.described());
            }
        }
    }
    let (compared, not_compared, has_moved_hosts) = (tally.compared, tally.not_compared, !sides.moved.is_empty());
    Comparison { entries: sides.entries(tally.found), compared, not_compared, has_moved_hosts, ..comparison }
}

fn pair_by_name(base: &Recording, head: &Recording, comparison: &mut Comparison) -> Vec<HostPair> {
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
    pairs
}

fn moved_hosts(sides: &Sides, comparison: &Comparison) -> Vec<Moved> {
    let one_sided = [(1, &comparison.added_hosts, "is new"), (0, &comparison.removed_hosts, "is gone")];
    let one_sided = one_sided.into_iter().flat_map(|(side, hosts, change)| {
        hosts.iter().map(move |at| &sides.recording(side).hosts[*at]).map(move |host| Moved {
            cause: Cause::new(format!("the host {} {change}", host.name), Some(&host.place)),
            groups: host.groups.clone(),
        })
    });
    let regrouped =
        sides.hosts.iter().filter_map(|hosts| sides.membership(*hosts, &sides.head.recording.hosts[hosts.1].name));
    one_sided.chain(regrouped.filter(|_| !sides.are_twins())).collect()
}

/// Those of the causes, and all that goes into a task which only one side runs, or into a host that only one side has.
fn involved_files(sides: &Sides, found: &Found, comparison: &Comparison) -> BTreeSet<EcoString> {
    let mut files = FxHashSet::<&EcoString>::default();
    let mut add = |side: usize, at: usize, hosts: &mut dyn Iterator<Item = usize>| {
        let (recording, task) = (sides.recording(side), &sides.recording(side).tasks[at]);
        let hosts: Vec<_> =
            hosts.filter(|host| task.outcome(*host).is_some_and(|outcome| outcome.status != Status::Skip)).collect();
        let winners =
            hosts.iter().flat_map(|host| task.variables().filter_map(|(_, winners)| recording.winner(*winners, *host)));
        let places = task.within.iter().map(|(place, _)| place).chain(&task.place).filter(|_| !hosts.is_empty());
        files.extend(winners.flat_map(super::recording::Definition::places).chain(places).map(|place| &place.file));
        files.extend(task.files.iter().map(|(file, _)| file).filter(|_| !hosts.is_empty()));
    };
    for (side, hosts) in [(0, &comparison.removed_hosts), (1, &comparison.added_hosts)] {
        (0..sides.recording(side).tasks.len()).for_each(|at| add(side, at, &mut hosts.iter().copied()));
    }
    for ((_, pair, kind), (_, example)) in found.iter().filter(|((_, _, kind), _)| *kind != Kind::Changes) {
        let side = usize::from(!matches!(kind, Kind::Stops | Kind::MayStop) && pair.1.is_some());
        [pair.0, pair.1][side]
            .into_iter()
            .for_each(|at| add(side, at, &mut [[example.0, example.1][side]].into_iter()));
    }
    for (why, pair, _) in found.keys() {
        if let Why::Causes(causes) = why {
            files.extend(causes.iter().flat_map(Cause::files));
        }
        if let [Some(base), Some(head)] = sides.tasks(*pair) {
            let differing = |one: &'_ Task, other: &Task| {
                Vec::from_iter((0..one.files.len()).filter(|at| !other.files.contains(&one.files[*at])))
            };
            files.extend(differing(base, head).into_iter().map(|at| &base.files[at].0));
            files.extend(differing(head, base).into_iter().map(|at| &head.files[at].0));
        }
    }
    files.into_iter().cloned().collect()
}
