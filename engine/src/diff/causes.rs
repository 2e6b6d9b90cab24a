//! Why a task differs on one host.

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Pair, Side};
use super::recording::{Definition, FileLine, Print, Task};

/// For one difference. Further ones are left out.
const MOST_CAUSES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Cause {
    /// What has changed, as a sentence.
    pub text: EcoString,
    #[serde(flatten)]
    pub place: Option<FileLine>,
}

fn cause(text: impl Into<EcoString>, place: Option<&FileLine>) -> Cause {
    Cause { text: text.into(), place: place.cloned() }
}

/// What holds for all hosts of a comparison.
pub(super) struct Sides<'a> {
    pub base: Side<'a>,
    pub head: Side<'a>,
    /// The base's host for each host of the head that both have.
    pub hosts: Vec<HostPair>,
    /// For each side: what it has anywhere.
    prints: [FxHashSet<Print>; 2],
    frames: [FxHashSet<&'a str>; 2],
    /// The first host that is new, gone or in other groups.
    moved: Option<Cause>,
    /// For two lists of winners: a host on which they differ.
    elsewhere: std::sync::Mutex<FxHashMap<(u32, u32), Option<HostPair>>>,
}

/// One host's position in the base, and in the head.
pub(super) type HostPair = (usize, usize);

/// The differences of one host so far.
#[derive(Default)]
pub(super) struct Earlier {
    /// For each side, by the task's position.
    by_task: [FxHashMap<usize, Vec<Cause>>; 2],
    /// Those of the latest difference, and of the latest one in whether the host fails.
    latest: Vec<Cause>,
    pub failure: Vec<Cause>,
}

impl Earlier {
    pub fn add(&mut self, (base, head): Pair, causes: &[Cause]) {
        for (known, at) in self.by_task.iter_mut().zip([base, head]) {
            known.extend(at.map(|at| (at, causes.to_vec())));
        }
        self.latest = causes.to_vec();
    }
}

impl<'a> Sides<'a> {
    pub fn new(base: Side<'a>, head: Side<'a>, hosts: Vec<HostPair>, moved: Option<Cause>) -> Self {
        let prints = [&base, &head].map(|side| side.prints.iter().copied().collect());
        let frames = [&base, &head].map(|side| {
            side.recording.tasks.iter().flat_map(|task| &task.within).map(|(_, what)| what.as_str()).collect()
        });
        let mut sides = Self { base, head, hosts, prints, frames, moved, elsewhere: Default::default() };
        sides.moved = sides.moved.take().or_else(|| {
            sides.hosts.iter().find_map(|hosts| sides.membership(*hosts, &sides.head.recording.hosts[hosts.1].name))
        });
        sides
    }

    pub fn release(&self) -> Option<Cause> {
        let (base, head) = (&self.base.recording.ansible_version, &self.head.recording.ansible_version);
        (base != head).then(|| cause(format!("Ansible {base} becomes {head}"), None))
    }

    pub fn of(&self, pair: Pair, hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let mut causes = match pair {
            (Some(base), Some(head)) => {
                self.of_change(&self.base.recording.tasks[base], &self.head.recording.tasks[head], hosts, earlier)
            }
            (Some(at), None) => self.of_absence(0, at, hosts, earlier),
            (None, at) => self.of_absence(1, at.unwrap_or_default(), hosts, earlier),
        };
        if causes.is_empty() {
            let stop = [&self.head, &self.base].into_iter().find_map(|side| side.recording.error.as_ref());
            causes.extend(
                self.release().or_else(|| {
                    stop.map(|stop| cause(format!("one run stops: {}", stop.message), stop.place.as_ref()))
                }),
            );
        }
        if causes.is_empty() {
            causes.clone_from(&earlier.latest);
        }
        if causes.is_empty() {
            causes.push(
                self.moved
                    .clone()
                    .unwrap_or_else(|| cause("the tags, the settings or another host's run differ", None)),
            );
        }
        let mut seen = FxHashSet::default();
        causes.retain(|cause| seen.insert(cause.clone()));
        causes.truncate(MOST_CAUSES);
        causes
    }

    /// `who` is what the text calls the host.
    fn membership(&self, (base, head): HostPair, who: &str) -> Option<Cause> {
        let (base, head) = (&self.base.recording.hosts[base], &self.head.recording.hosts[head]);
        let only = |one: &[EcoString], other: &[EcoString]| {
            one.iter().filter(|group| !other.contains(group)).cloned().collect::<Vec<_>>().join(", ")
        };
        let changes = [("is in", only(&head.groups, &base.groups)), ("is not in", only(&base.groups, &head.groups))];
        let changes: Vec<_> = changes
            .iter()
            .filter(|(_, groups)| !groups.is_empty())
            .map(|(verb, groups)| format!("{verb} {groups}"))
            .collect();
        let place = FileLine { line: 0, ..head.place.clone() };
        (!changes.is_empty()).then(|| cause(format!("{who} now {}", changes.join(" and ")), Some(&place)))
    }

    /// `side` is the one that has the task: 0 for the base.
    fn of_absence(&self, side: usize, at: usize, hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let (own, change) = [(&self.base, "is gone"), (&self.head, "is new")][side];
        let task = &own.recording.tasks[at];
        let includes = std::iter::successors(task.include, |at| own.recording.tasks[*at as usize].include);
        let mut inherited = includes
            .filter_map(|at| earlier.by_task[side].get(&(at as usize)))
            .chain(Some(&earlier.failure).filter(|causes| !causes.is_empty()));
        if let Some(causes) = inherited.next() {
            return causes.clone();
        }
        if let Some(moved) = self.membership(hosts, "the host") {
            return vec![moved];
        }
        let other_stops = [&self.head, &self.base][side].recording.error.is_some();
        if other_stops || self.release().is_some() || (task.is_handler && !earlier.latest.is_empty()) {
            return Vec::new();
        }
        // An include that names another file has no difference of its own.
        let renamed = task
            .include
            .map(|at| self.of_include(side, at as usize, hosts, earlier))
            .filter(|causes| !causes.is_empty());
        let frame = task.within.iter().find(|(_, what)| !self.frames[1 - side].contains(what.as_str()));
        renamed.unwrap_or_else(|| match frame {
            Some((place, what)) => vec![cause(format!("{what} {change}"), Some(place))],
            None if self.prints[1 - side].contains(&own.prints[at]) => Vec::from_iter(
                task.within.last().map(|(place, what)| cause(format!("{what} has changed"), Some(place))),
            ),
            None => vec![cause(format!("the task {change}"), task.parts.first().map(|(place, _)| place))],
        })
    }

    fn of_include(&self, side: usize, at: usize, hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let (own, other, other_host) = [(&self.base, &self.head, hosts.1), (&self.head, &self.base, hosts.0)][side];
        let include = &own.recording.tasks[at];
        let is_twin = |task: &&Task| {
            task.title == include.title && task.action == include.action && task.hosts.get(other_host).is_some()
        };
        let twins = || other.recording.tasks.iter().filter(is_twin);
        match twins().find(|twin| twin.parts[0].1 == include.parts[0].1).or_else(|| twins().next()) {
            Some(twin) if side == 0 => self.of_change(include, twin, hosts, earlier),
            Some(twin) => self.of_change(twin, include, hosts, earlier),
            None => Vec::new(),
        }
    }

    fn of_change(&self, base: &Task, head: &Task, hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let lacks = |task: &Task, print: &Print| !task.parts.iter().any(|(_, known)| known == print);
        let edited = head.parts.iter().enumerate().filter(|(_, (_, print))| lacks(base, print));
        let mut causes: Vec<_> = edited
            .map(|(at, (place, _))| {
                cause(if at == 0 { "the task is edited" } else { "a condition is new or edited" }, Some(place))
            })
            .collect();
        if causes.is_empty() {
            causes.extend(
                base.parts
                    .iter()
                    .filter(|(_, print)| lacks(head, print))
                    .map(|(place, _)| cause("a condition is gone", Some(place))),
            );
        }
        let edited_files = head
            .files
            .iter()
            .filter(|(file, print)| base.files.iter().any(|known| known.0 == *file && known.1 != *print));
        causes.extend(
            edited_files.map(|(file, _)| cause("the file is edited", Some(&FileLine { file: file.clone(), line: 0 }))),
        );
        let both = || {
            head.reads
                .iter()
                .filter_map(|(name, ours)| Some((name, base.reads.iter().find(|(known, _)| known == name)?.1, *ours)))
        };
        causes.extend(both().flat_map(|(name, base, head)| self.of_variable(name, (base, head), hosts, earlier)));
        if causes.is_empty() && self.release().is_none() {
            // It may have read another host's variable.
            for (name, base, head) in both() {
                let differs = |hosts: &HostPair| self.winners((base, head), *hosts).is_some();
                let found = *self
                    .elsewhere
                    .lock()
                    .expect("no thread panics")
                    .entry((base, head))
                    .or_insert_with(|| self.hosts.iter().copied().find(differs));
                causes.extend(
                    found
                        .into_iter()
                        .flat_map(|hosts| self.of_variable(name, (base, head), hosts, &Earlier::default())),
                );
            }
            let reads_groups = head.reads.iter().any(|(name, _)| name == "groups" || name.starts_with("ansible_play_"));
            causes.extend(self.moved.clone().filter(|_| reads_groups && causes.is_empty()));
        }
        causes
    }

    /// The definitions on both sides, if their values differ.
    fn winners(&self, (base, head): (u32, u32), hosts: HostPair) -> Option<[Option<&'a Definition>; 2]> {
        let winner = |side: &Side<'a>, winners: u32, host| {
            side.recording.winners[winners as usize].get(host).map(|at| &side.recording.definitions[at])
        };
        match [winner(&self.base, base, hosts.0), winner(&self.head, head, hosts.1)] {
            [Some(base), Some(head)] if base.print.zip(head.print).is_none_or(|(base, head)| base == head) => None,
            [None, None] => None,
            both => Some(both),
        }
    }

    fn of_variable(&self, name: &str, lists: (u32, u32), hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let Some(both) = self.winners(lists, hosts) else { return Vec::new() };
        let made = |side: usize| earlier.by_task[side].get(&(both[side]?.made_by? as usize));
        if let Some(causes) = made(1).or(made(0)) {
            return causes.clone();
        }
        let follows_groups = name == "group_names" || both.iter().flatten().any(|definition| definition.of_group);
        if let Some(moved) = self
            .membership(hosts, "the host")
            .filter(|_| follows_groups && !std::ptr::eq(self.base.recording, self.head.recording))
        {
            return vec![moved];
        }
        match both {
            // What Ansible defines, and what a task makes from the same input, follows from something else.
            _ if self.release().is_some() => Vec::new(),
            [Some(base), Some(head)]
                if head.place.is_none()
                    && base.place.is_none()
                    && name != "inventory_hostname"
                    && name != "group_names" =>
            {
                Vec::new()
            }
            [Some(base), Some(head)] => {
                let files = base.place.as_ref().zip(head.place.as_ref()).filter(|(base, head)| base.file != head.file);
                let from = files.map(|(base, _)| format!(" from {base}")).unwrap_or_default();
                let text = if base.shown == head.shown {
                    format!("{name} has changed")
                } else {
                    format!("{name} is {} in place of {}{from}", head.shown, base.shown)
                };
                vec![cause(text, head.place.as_ref())]
            }
            [_, Some(head)] => vec![cause(format!("{name} is now defined, as {}", head.shown), head.place.as_ref())],
            [base, None] => {
                vec![cause(format!("{name} is no longer defined"), base.and_then(|base| base.place.as_ref()))]
            }
        }
    }
}
