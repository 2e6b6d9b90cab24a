//! A run, reduced to what a comparison needs. `docs/diff.md` describes it as a file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::trace::Trace;
use super::values::Values;

/// Stands for a value or a string, and is the same in every release of playsim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Print(u64);

impl Print {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        // 53 bits survive any reader of JSON.
        Self(xxhash_rust::xxh3::xxh3_64(bytes.as_ref()) >> 11)
    }

    pub fn of_all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::of(parts.into_iter().flat_map(|part| part.0.to_le_bytes()).collect::<Vec<_>>())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileLine {
    pub file: EcoString,
    /// 0 for the whole file.
    pub line: u32,
}

impl FileLine {
    pub fn whole(file: &EcoString) -> Self {
        Self { file: file.clone(), line: 0 }
    }
}

impl fmt::Display for FileLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 { f.write_str(&self.file) } else { write!(f, "{}:{}", self.file, self.line) }
    }
}

/// What a recording holds. A run is recorded in the format of the saved plan that it is compared with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Without keywords, delivered files, `meta` tasks, or anything about what it leaves unknown.
    One = 1,
    #[default]
    Two = 2,
}

/// The fields with a default are not in format 1.
#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
    #[serde(skip)]
    pub format: Format,
    pub ansible_version: String,
    pub hosts: Vec<Host>,
    /// In the order first met.
    pub tasks: Vec<Task>,
    pub definitions: Vec<Definition>,
    /// For one name: which of `definitions` wins on each host. Tasks share them.
    pub winners: Vec<Winners>,
    /// The error that Ansible stops with.
    pub error: Option<Stop>,
    /// The standing assumptions that it rests on. A plan that an earlier playsim saved has none.
    #[serde(default)]
    pub assumptions: Vec<String>,
    /// The hosts that fail, or that a failure keeps from a play.
    #[serde(default)]
    pub cut_short: BTreeSet<u32>,
    /// Of the members of all groups, in their order.
    #[serde(default)]
    pub groups: Option<Print>,
    #[serde(default)]
    pub unexamined: Vec<Unexamined>,
    /// Whether it may have read a vault, with its password or without.
    #[serde(default)]
    pub has_vaults: bool,
    /// The lines that its templates spell out. One of them is no secret in a file that holds some.
    #[serde(skip)]
    pub literal_lines: FxHashSet<Print>,
    /// For each time that a host which was to be traced meets a task at some place.
    #[serde(skip)]
    pub(super) traces: FxHashMap<(FileLine, EcoString), Vec<Trace>>,
}

/// Something that the run depends on, and whose effect playsim does not work out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unexamined {
    pub file: EcoString,
    pub kind: UnexaminedKind,
    pub print: Print,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnexaminedKind {
    Vault,
    /// A module, a plugin or an inventory script.
    Code,
    Requirements,
    /// One of `ansible.cfg`, by its section and key.
    Setting(EcoString),
}

#[derive(Serialize, Deserialize)]
pub struct Host {
    pub name: EcoString,
    pub groups: Vec<EcoString>,
    pub place: FileLine,
    /// Whether it is the localhost that Ansible supplies.
    pub implicit: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stop {
    pub message: String,
    pub place: Option<FileLine>,
}

/// One time that hosts get to one task.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub title: EcoString,
    /// As it is written.
    pub name: EcoString,
    pub action: EcoString,
    /// `None` for a task that Ansible adds.
    pub place: Option<FileLine>,
    pub is_handler: bool,
    /// What is written for it: the task itself, and each inherited condition.
    pub parts: Vec<(FileLine, Print)>,
    /// The play, roles and imports that it is inside of, outermost first, each with a few words.
    pub within: Vec<(FileLine, EcoString)>,
    /// The position of the dynamic include that brings it.
    pub include: Option<u32>,
    pub outcomes: Vec<Outcome>,
    /// Positions in `outcomes`.
    pub hosts: ByHost,
    /// Each variable that it reads, with a position in [`Recording::winners`].
    pub reads: Vec<(EcoString, u32)>,
    /// The files that it reads, delivers or finds with a glob.
    pub files: Vec<(EcoString, Print)>,
    /// Each keyword that holds for it, its own or inherited, as it is written.
    #[serde(default)]
    pub keywords: Vec<(EcoString, FileLine, Print)>,
    /// As `reads`: the variables that it names and has not read, which an unknown may make it read.
    #[serde(default)]
    pub may_read: Vec<(EcoString, u32)>,
    /// The positions of the tasks that notify it.
    #[serde(default)]
    pub notifiers: BTreeSet<u32>,
    #[serde(default)]
    pub is_meta: bool,
    /// Whether it is in a block with a `rescue`.
    #[serde(default)]
    pub is_rescuable: bool,
    #[serde(default)]
    pub reach: Reach,
}

/// What a task may depend on that the recording cannot list.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reach {
    /// It brings in tasks or hosts that cannot be named.
    pub any_task: bool,
    pub any_variable: bool,
    /// Through `hostvars`.
    pub reads_other_hosts: bool,
    /// Its search path, if it may read a file whose name is unknown.
    #[serde(skip)]
    pub folders: Vec<EcoString>,
    /// The names of files and folders that it mentions, if it runs a lookup or a module on the controller.
    #[serde(skip)]
    pub file_names: FxHashSet<EcoString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Run,
    Skip,
    Maybe,
    Fail,
    /// A failure under `ignore_errors`.
    Ignored,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    /// Why it is skipped, fails or only maybe runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Arc<str>>,
    #[serde(with = "super::saved::as_text")]
    pub values: Values,
    /// Whether some of them are unknown, or left out as secret.
    pub is_partial: bool,
    /// Whether an unknown decides if it fails, or if it reports a change.
    #[serde(default)]
    pub is_unsettled: bool,
}

impl Outcome {
    /// Whether two tasks that both have this outcome may yet turn out differently.
    pub fn is_open(&self) -> bool {
        self.is_partial || self.is_unsettled || self.status == Status::Maybe
    }
}

#[derive(Serialize, Deserialize)]
pub struct Definition {
    /// `None` for what Ansible defines itself.
    pub place: Option<FileLine>,
    /// `None` for a secret that was left out.
    pub print: Option<Print>,
    /// The start of the value as it is written, with secrets masked.
    pub shown: EcoString,
    /// Whether it is a group's.
    pub of_group: bool,
    /// The position of the task that made it.
    pub made_by: Option<u32>,
    /// Whether it holds a template, an unknown or a secret.
    #[serde(default)]
    pub is_computed: bool,
    /// Where several definitions make the value, because dicts merge or one may not apply: each of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<(FileLine, Print)>,
    /// Set for a host's address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<EcoString>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Winners {
    All(Option<u32>),
    Each(ByHost),
}

impl Winners {
    pub fn get(&self, host: usize) -> Option<usize> {
        match self {
            Self::All(winner) => winner.map(|at| at as usize),
            Self::Each(winners) => winners.get(host),
        }
    }
}

/// A number for some hosts. It stays small where few hosts have one.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ByHost {
    Few(BTreeMap<u32, u32>),
    /// Each number plus one, and 0 for none.
    Many(Vec<u32>),
}

impl Default for ByHost {
    fn default() -> Self {
        Self::Few(BTreeMap::new())
    }
}

impl ByHost {
    pub fn get(&self, host: usize) -> Option<usize> {
        match self {
            Self::Few(numbers) => numbers.get(&(host as u32)).map(|number| *number as usize),
            Self::Many(numbers) => (*numbers.get(host)? as usize).checked_sub(1),
        }
    }

    /// `all` is the number of hosts that there are.
    pub fn set(&mut self, host: usize, number: usize, all: usize) {
        match self {
            Self::Few(numbers) if numbers.len() * 128 < all => drop(numbers.insert(host as u32, number as u32)),
            Self::Few(numbers) => {
                let mut many = vec![0; all];
                numbers.iter().for_each(|(host, number)| many[*host as usize] = number + 1);
                many[host] = number as u32 + 1;
                *self = Self::Many(many);
            }
            Self::Many(numbers) => {
                numbers.resize(numbers.len().max(all), 0);
                numbers[host] = number as u32 + 1;
            }
        }
    }

    /// Each host that has a number, with that number.
    pub fn iter(&self) -> Box<dyn Iterator<Item = (usize, usize)> + '_> {
        match self {
            Self::Few(numbers) => Box::new(numbers.iter().map(|(host, number)| (*host as usize, *number as usize))),
            Self::Many(numbers) => Box::new(
                numbers
                    .iter()
                    .enumerate()
                    .filter_map(|(host, number)| Some((host, (*number as usize).checked_sub(1)?))),
            ),
        }
    }
}

impl Task {
    pub(super) fn reads_other_hosts(&self) -> bool {
        self.reach.reads_other_hosts || self.keywords.iter().any(|(name, ..)| name == "delegate_to")
    }

    /// Each variable that it reads or may read, with its position in [`Recording::winners`].
    pub fn variables(&self) -> impl Iterator<Item = &(EcoString, u32)> + Clone {
        self.reads.iter().chain(&self.may_read)
    }

    pub fn winners_of(&self, name: &str) -> Option<u32> {
        self.variables().find(|(known, _)| known == name).map(|(_, winners)| *winners)
    }

    /// For a sentence.
    pub fn described(&self) -> String {
        self.place.as_ref().map_or_else(|| format!("'{}'", self.title), |place| format!("'{}' ({place})", self.title))
    }

    pub fn outcome(&self, host: usize) -> Option<&Outcome> {
        self.hosts.get(host).map(|at| &self.outcomes[at])
    }
}

impl Definition {
    /// Its own, and those of the definitions that it is merged with or that may hold in its place.
    pub(super) fn places(&self) -> impl Iterator<Item = &FileLine> {
        self.place.iter().chain(self.layers.iter().map(|(place, _)| place))
    }
}

impl Recording {
    /// The first task at which the run ends for some host.
    pub(super) fn first_fatal(&self) -> Option<&Task> {
        let fails =
            |task: &&Task| task.outcomes.iter().any(|outcome| outcome.status == Status::Fail) && !task.is_rescuable;
        self.tasks.iter().find(fails).filter(|_| !self.cut_short.is_empty())
    }

    pub fn winner(&self, winners: u32, host: usize) -> Option<&Definition> {
        self.winners[winners as usize].get(host).map(|at| &self.definitions[at])
    }

    /// What a comparison with `base` rests on.
    pub fn assumptions_with(&self, base: &Self) -> Vec<String> {
        let only_in_base = base.assumptions.iter().filter(|assumption| !self.assumptions.contains(assumption));
        self.assumptions.iter().cloned().chain(only_in_base.map(|text| format!("in the base, {text}"))).collect()
    }

    /// Whether every position in it is one that exists.
    pub fn is_consistent(&self) -> bool {
        let fits = |numbers: &ByHost, count: usize| {
            numbers.iter().all(|(host, number)| host < self.hosts.len() && number < count)
        };
        let task_fits = |(at, task): (usize, &Task)| {
            fits(&task.hosts, task.outcomes.len())
                && !task.parts.is_empty()
                && task.include.is_none_or(|include| (include as usize) < at)
                && task.variables().all(|(_, winners)| (*winners as usize) < self.winners.len())
                && task.notifiers.iter().all(|notifier| (*notifier as usize) < self.tasks.len())
        };
        let winners_fit = |winners: &Winners| match winners {
            Winners::All(winner) => winner.is_none_or(|at| (at as usize) < self.definitions.len()),
            Winners::Each(winners) => fits(winners, self.definitions.len()),
        };
        self.tasks.iter().enumerate().all(task_fits)
            && self.winners.iter().all(winners_fit)
            && self
                .definitions
                .iter()
                .filter_map(|definition| definition.made_by)
                .all(|at| (at as usize) < self.tasks.len())
    }
}
