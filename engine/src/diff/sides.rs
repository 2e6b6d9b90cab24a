//! The two recordings of a comparison, and what differs in the input of a task that both have.

use std::sync::Arc;

use ecow::EcoString;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Pair, Side};
use super::causes::Cause;
use super::recording::{Definition, FileLine, Outcome, Print, Recording, Task};
use super::upgrade::Explained;

/// One host's position in the base, and in the head.
pub(super) type HostPair = (usize, usize);
/// Positions in the [`Recording::winners`] of each side. A side may not name the variable.
pub(super) type Lists = (Option<u32>, Option<u32>);

pub(super) struct Sides<'a> {
    pub base: Side<'a>,
    pub head: Side<'a>,
    /// The base's host for each host of the head that both have.
    pub hosts: Vec<HostPair>,
    /// For each side: the tasks, and the plays, roles and imports, that it has anywhere.
    pub prints: [FxHashSet<Print>; 2],
    pub frames: [FxHashSet<&'a str>; 2],
    /// The hosts that are new, gone or in other groups.
    pub moved: Vec<Moved>,
    pub explained: &'a Explained,
    elsewhere: Mutex<FxHashMap<Lists, Option<HostPair>>>,
}

pub(super) struct Moved {
    pub cause: Cause,
    /// Those that it has joined or left.
    pub groups: Vec<EcoString>,
}

/// A variable of a task whose winners differ on some host.
pub(super) struct Suspect<'a> {
    pub name: &'a str,
    pub lists: Lists,
    /// The first such host.
    pub anywhere: HostPair,
    /// Whether a side has read it, and does not merely name it.
    pub is_read: bool,
}

impl<'a> Sides<'a> {
    pub fn new(base: &'a Recording, head: &'a Recording, hosts: Vec<HostPair>, explained: &'a Explained) -> Self {
        let (base, head) = (Side::of(base), Side::of(head));
        let prints = [&base, &head].map(|side| side.prints.iter().copied().collect());
        let frames = [&base, &head].map(|side| {
            side.recording.tasks.iter().flat_map(|task| &task.within).map(|(_, what)| what.as_str()).collect()
        });
        Self { base, head, hosts, prints, frames, moved: Vec::new(), explained, elsewhere: Mutex::default() }
    }

    /// 0 is the base.
    pub fn recording(&self, side: usize) -> &'a Recording {
        [self.base.recording, self.head.recording][side]
    }

    pub fn releases_differ(&self) -> bool {
        self.base.recording.ansible_version != self.head.recording.ansible_version
    }

    /// Whether two hosts of one run are compared.
    pub fn are_twins(&self) -> bool {
        self.hosts
            .first()
            .is_some_and(|hosts| self.recording(0).hosts[hosts.0].name != self.recording(1).hosts[hosts.1].name)
    }

    pub fn tasks(&self, (base, head): Pair) -> [Option<&'a Task>; 2] {
        [base.map(|at| &self.base.recording.tasks[at]), head.map(|at| &self.head.recording.tasks[at])]
    }

    pub fn outcomes(&self, pair: Pair, hosts: HostPair) -> [Option<&'a Outcome>; 2] {
        let [base, head] = self.tasks(pair);
        [base.and_then(|task| task.outcome(hosts.0)), head.and_then(|task| task.outcome(hosts.1))]
    }

    /// The definitions on both sides, if their values differ.
    pub fn winners(&self, (base, head): Lists, hosts: HostPair) -> Option<[Option<&'a Definition>; 2]> {
        match [self.base.recording.winner(base?, hosts.0), self.head.recording.winner(head?, hosts.1)] {
            [Some(base), Some(head)] if base.print.zip(head.print).is_none_or(|(base, head)| base == head) => None,
            [None, None] => None,
            both => Some(both),
        }
    }

    pub fn suspects(&self, base: &'a Task, head: &'a Task) -> Arc<[Suspect<'a>]> {
        let of_base: FxHashMap<_, _> = base.variables().map(|(name, winners)| (name.as_str(), *winners)).collect();
        let suspect = |(name, own): &'a (EcoString, u32)| {
            let is_read = [base, head].iter().any(|task| task.reads.iter().any(|(read, _)| read == name));
            let lists = (of_base.get(name.as_str()).copied(), Some(*own));
            Some(Suspect { name, lists, anywhere: self.differs_on(lists)?, is_read })
        };
        head.variables().filter_map(suspect).collect()
    }

    /// The files of all the definitions that differ and may reach a task, each with whether the task has read it.
    pub fn files_of_suspects(&self, pair: Pair) -> FxHashSet<(&'a EcoString, bool)> {
        let ([Some(base), Some(head)], mut files) = (self.tasks(pair), FxHashSet::default()) else {
            return FxHashSet::default();
        };
        let meets = |hosts: &&HostPair| head.reads_other_hosts() || head.hosts.get(hosts.1).is_some();
        for suspect in self.suspects(base, head).iter() {
            let differing = self.hosts.iter().filter(meets).filter_map(|hosts| self.winners(suspect.lists, *hosts));
            let places = differing.flat_map(|both| match Vec::from_iter(own_layers(both)) {
                layers if layers.is_empty() => {
                    both.into_iter().flatten().filter_map(|one| one.place.as_ref()).collect()
                }
                layers => layers,
            });
            files.extend(places.map(|place| (&place.file, suspect.is_read)));
        }
        // An edited task may read a variable that it did not, which the same change has defined.
        for (side, task, other) in [(0, base, head), (1, head, base)] {
            for (_, winners) in task.reads.iter().filter(|(name, _)| other.winners_of(name).is_none()) {
                let hosts = self.hosts.iter().filter(meets).map(|hosts| [hosts.0, hosts.1][side]);
                let definitions = hosts.filter_map(|host| self.recording(side).winner(*winners, host));
                files.extend(definitions.flat_map(Definition::places).map(|place| (&place.file, true)));
            }
        }
        files
    }

    fn differs_on(&self, lists: Lists) -> Option<HostPair> {
        let differs = |hosts: &HostPair| self.winners(lists, *hosts).is_some();
        let is_shared = |side: usize, list: Option<u32>| {
            list.is_none_or(|at| matches!(self.recording(side).winners[at as usize], super::recording::Winners::All(_)))
        };
        if is_shared(0, lists.0) && is_shared(1, lists.1) {
            return self.hosts.first().copied().filter(differs);
        }
        *self.elsewhere.lock().entry(lists).or_insert_with(|| self.hosts.iter().copied().find(differs))
    }
}

/// Where several definitions make a value: the places of those that the other side lacks.
pub(super) fn own_layers([base, head]: [Option<&Definition>; 2]) -> impl Iterator<Item = &FileLine> {
    let has = |side: Option<&Definition>, (place, print): &(FileLine, Print)| {
        side.is_some_and(|side| match side.layers.as_slice() {
            [] => side.print == Some(Print::of_all([*print])),
            layers => layers.iter().any(|(known_place, known)| known == print && known_place.file == place.file),
        })
    };
    let own = [(head, base), (base, head)].into_iter().flat_map(move |(one, other)| {
        one.into_iter().flat_map(|one| &one.layers).filter(move |layer| !has(other, layer))
    });
    own.map(|(place, _)| place)
}
