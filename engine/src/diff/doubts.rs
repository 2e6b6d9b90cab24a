//! What has changed without its effect being known.

use ecow::EcoString;
use indexmap::IndexMap;
use similar::DiffTag;

use super::align::Pair;
use super::causes::Cause;
use super::data::Data;
use super::recording::{Format, Outcome, Recording, Status, Task, Unexamined, UnexaminedKind};
use super::sides::{HostPair, Sides};
use super::text_diff::operations;

const MOST_NAMED_SETTINGS: usize = 6;

/// An entry under "Changed, but not compared".
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Gap {
    /// `None` for what is no file's doing.
    pub file: Option<EcoString>,
    pub reason: String,
}

impl Gap {
    pub fn new(file: Option<&EcoString>, reason: impl Into<String>) -> Self {
        Self { file: file.cloned(), reason: reason.into() }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Doubt {
    /// The task reads as it did, but it holds an unknown and its input has changed.
    Input(Cause),
    /// It runs before or after this other task of the head, and did not.
    Order { other: usize, is_before: bool },
}

/// The head's tasks that a doubt is about, and a host for each.
type Subjects = IndexMap<usize, usize>;
pub(super) type Doubts = IndexMap<Doubt, Subjects>;

fn further(count: usize, noun: &str) -> String {
    match count {
        0 => String::new(),
        1 => format!(" and 1 further {noun}"),
        _ => format!(" and {count} further {noun}s"),
    }
}

/// What keeps an outcome from being known.
fn awaited(outcome: &Outcome) -> String {
    let unknown = |data: &Data| match data {
        Data::Secret(Some(inner)) => inner.is_partial(),
        other => other.is_open(),
    };
    match (outcome.status, &outcome.reason, outcome.values.find(&unknown)) {
        (Status::Maybe, Some(reason), _) => reason.to_string(),
        (.., Some(Data::Unknown(unknown))) if !unknown.cause.is_empty() => format!("waits for {}", unknown.cause),
        (.., Some(Data::Secret(_))) => "holds a secret that is not known".to_owned(),
        _ => "depends on what only a host knows".to_owned(),
    }
}

impl Sides<'_> {
    /// The tasks that run on both sides and have changed places. `pairs` are in the order of the head.
    pub fn reordered(&self, pairs: &[Pair], hosts: HostPair) -> Vec<(Doubt, usize)> {
        let runs = |pair: &&Pair| {
            self.outcomes(**pair, hosts).iter().all(|one| one.is_some_and(|one| one.status != Status::Skip))
        };
        if pairs.iter().filter_map(|(base, head)| base.filter(|_| head.is_some())).is_sorted() {
            return Vec::new();
        }
        let mut shared: Vec<_> = pairs.iter().filter(runs).filter_map(|(base, head)| base.zip(*head)).collect();
        // Which of two equal tasks is the one that the other side lacks cannot be told.
        let one_sided = pairs.iter().filter_map(|pair| match *pair {
            (Some(at), None) => Some(self.base.prints[at]),
            (None, at) => Some(self.head.prints[at?]),
            _ => None,
        });
        let one_sided = rustc_hash::FxHashSet::from_iter(one_sided);
        shared.retain(|(_, head)| !one_sided.contains(&self.head.prints[*head]));
        let mut before = shared.clone();
        before.sort_unstable();
        let moved = operations(&before, &shared).into_iter().filter(|op| op.tag() != DiffTag::Equal);
        let passed = |at: usize| {
            let (own, task) = shared[at];
            let later = shared[at + 1..].iter().find(|(base, _)| *base < own).map(|(_, other)| (*other, true));
            let (other, is_before) = later
                .or_else(|| shared[..at].iter().rfind(|(base, _)| *base > own).map(|(_, other)| (*other, false)))?;
            Some((Doubt::Order { other, is_before }, task))
        };
        moved.filter_map(|op| op.new_range().next()).filter_map(passed).collect()
    }

    /// One for each file.
    pub fn gaps_of(&self, doubts: &Doubts) -> Vec<Gap> {
        let (tasks, mut by_file) = (&self.head.recording.tasks, IndexMap::<_, Vec<_>>::new());
        for (doubt, about) in doubts {
            let (first, is_order) =
                (about.first().map(|(task, _)| &tasks[*task]), matches!(doubt, Doubt::Order { .. }));
            let file = match doubt {
                Doubt::Input(cause) => cause.place.as_ref().map(|place| &place.file),
                Doubt::Order { other, .. } => first.and_then(|first| file_that_orders(first, &tasks[*other])),
            };
            by_file.entry((file, is_order)).or_default().push((doubt, about));
        }
        let gap = |(file, doubts): (Option<&EcoString>, Vec<(&Doubt, &Subjects)>)| {
            let (doubt, (at, host)) = (doubts[0].0, doubts[0].1.first()?);
            let places: rustc_hash::FxHashSet<_> =
                doubts.iter().flat_map(|(_, about)| about.keys()).map(|at| &tasks[*at].place).collect();
            let (task, more) = (&tasks[*at], further(places.len() - 1, "task"));
            Some(Gap::new(
                file,
                match doubt {
                    Doubt::Input(cause) => {
                        let line = cause
                            .place
                            .as_ref()
                            .filter(|place| place.line > 0)
                            .map(|place| format!(" (line {})", place.line));
                        let (line, awaited) = (line.unwrap_or_default(), awaited(task.outcome(*host)?));
                        let more =
                            if more.is_empty() { more } else { format!(";{}", more.replacen(" and", " so may", 1)) };
                        format!("{}{line}. That may change {}, which {awaited}{more}", cause.text, task.described())
                    }
                    Doubt::Order { other, is_before } => {
                        let word = if *is_before { "before" } else { "after" };
                        format!("{}{more} moved: it now runs {word} {}", task.described(), tasks[*other].described())
                    }
                },
            ))
        };
        by_file.into_iter().filter_map(|((file, _), doubts)| gap((file, doubts))).collect()
    }
}

/// The file that says which of the two comes first.
fn file_that_orders<'t>(one: &'t Task, other: &'t Task) -> Option<&'t EcoString> {
    let places = |task: &'t Task| task.within.iter().map(|(place, _)| place).chain(&task.place);
    places(one).zip(places(other)).find(|(one, other)| one != other).map(|(place, _)| &place.file)
}

/// Vaults, code, requirements and settings that differ between the sides.
pub(super) fn of_unexamined(base: &Recording, head: &Recording) -> Vec<Gap> {
    let only = |one: &'_ Recording, other: &Recording| {
        Vec::from_iter(one.unexamined.iter().filter(|input| other.unexamined.binary_search(input).is_err()).cloned())
    };
    let mut by_file = std::collections::BTreeMap::<EcoString, Vec<UnexaminedKind>>::new();
    for Unexamined { file, kind, .. } in [only(base, head), only(head, base)].concat() {
        by_file.entry(file).or_default().push(kind);
    }
    let gap = |(file, mut kinds): (EcoString, Vec<UnexaminedKind>)| {
        let is_edited = kinds.len() > 1;
        kinds.sort();
        kinds.dedup();
        let reason = match &kinds[0] {
            UnexaminedKind::Vault if is_edited => "it is a vault, and its password was not given".to_owned(),
            UnexaminedKind::Vault => {
                "it is a vault that only one side reads, and its password was not given".to_owned()
            }
            UnexaminedKind::Code => {
                "it is a module, a plugin or a script, and playsim does not compare code".to_owned()
            }
            UnexaminedKind::Requirements => {
                "both sides use the roles and collections that are installed now".to_owned()
            }
            UnexaminedKind::Setting(_) => {
                let names = kinds.iter().filter_map(|kind| {
                    if let UnexaminedKind::Setting(name) = kind { Some(name.as_str()) } else { None }
                });
                let named = Vec::from_iter(names.take(MOST_NAMED_SETTINGS)).join(", ");
                let more = further(kinds.len().saturating_sub(MOST_NAMED_SETTINGS), "setting");
                format!("it changes {named}{more}, and a setting can do more than the tasks show")
            }
        };
        Gap::new(Some(&file), reason)
    };
    // A side that stops has read less, which says nothing of the files.
    let stops = base.error.is_some() != head.error.is_some();
    by_file.into_iter().filter(|(_, kinds)| !stops || kinds.len() > 1).map(gap).collect()
}

/// What a saved plan does not hold.
pub(super) fn of_saved_plan(base: &Recording, secrets: usize) -> Vec<Gap> {
    let format = (base.format == Format::One).then(|| {
        "the saved plan has format 1, which holds no keywords, connection, environment, copied files, scripts, vaults, \
        plugins or settings, and nothing of what its unknown values are made of"
            .to_owned()
    });
    let secrets = (secrets > 0)
        .then(|| format!("a saved plan holds no secrets, and {secrets} of the tasks on all hosts have some"));
    format.into_iter().chain(secrets).map(|reason| Gap::new(None, reason)).collect()
}
