//! A run, reduced to what a comparison needs. `docs/diff.md` describes it as a file.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ecow::EcoString;
use serde::{Deserialize, Serialize};

use super::values::Values;

/// Stands for a value or a string, and is the same in every release of playsim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

impl fmt::Display for FileLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 { f.write_str(&self.file) } else { write!(f, "{}:{}", self.file, self.line) }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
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
    /// The template files that it reads.
    pub files: Vec<(EcoString, Print)>,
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
    pub fn outcome(&self, host: usize) -> Option<&Outcome> {
        self.hosts.get(host).map(|at| &self.outcomes[at])
    }
}

impl Recording {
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
                && task.reads.iter().all(|(_, winners)| (*winners as usize) < self.winners.len())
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
