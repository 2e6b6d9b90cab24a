//! What the rules report.

use std::hash::{BuildHasher, Hash};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::silence::Silencer;
use super::{Hosts, Rule, Unexamined};
use crate::source::{Location, Message};
use crate::value::Name;

/// A finding that stands for many lines names this many.
pub const MOST_NOTES: usize = 6;

/// The note for a further place of one mistake.
pub const SAME_HERE: &str = "the same here";

/// Its strings hold the project's own as they are.
pub struct Finding {
    pub rule: &'static Rule,
    pub location: Location,
    pub message: Message,
    pub notes: Vec<Note>,
    /// How to mend it.
    pub help: String,
    /// Empty for a finding about a file.
    pub hosts: Hosts,
    /// It does not hold if this run or another of the project makes such a use.
    pub unless: Option<Use>,
    /// The task whose failure this tells the cause of.
    explains: Option<Location>,
}

/// What a run does with a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    Read(Name),
    /// The definition at this place has an effect.
    Wins(Name, Location),
}

/// Another place that takes part.
#[derive(Clone)]
pub struct Note {
    pub location: Location,
    pub message: Message,
}

pub struct Report {
    /// By place.
    pub findings: Vec<Finding>,
    /// How many more a comment or `playsim.yml` silences.
    pub silenced: usize,
    pub unexamined: Vec<Unexamined>,
    pub uses: FxHashSet<Use>,
}

impl Finding {
    pub(super) fn new(
        rule: &'static Rule,
        location: Location,
        message: impl Into<Message>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            location,
            message: message.into(),
            notes: Vec::new(),
            help: help.into(),
            hosts: Hosts::default(),
            unless: None,
            explains: None,
        }
    }

    pub(super) fn on(self, hosts: &Hosts) -> Self {
        Self { hosts: hosts.clone(), ..self }
    }

    /// Moves it from its task to a line of that.
    pub(super) fn within_task(self, location: Location) -> Self {
        let task = Some(self.location).filter(|task| task.line != location.line);
        Self { location, ..self }.note(task, "in this task")
    }

    pub(super) fn unless(self, made: Use) -> Self {
        Self { unless: Some(made), ..self }
    }

    pub(super) fn instead_of_failure_at(self, task: Location) -> Self {
        Self { explains: Some(task), ..self }
    }

    fn is_failure(&self) -> bool {
        ["certain-failure", "fails-if-it-runs"].contains(&self.rule.name)
    }

    pub(super) fn note(mut self, location: impl Into<Option<Location>>, message: impl Into<Message>) -> Self {
        self.add_notes(location.into().map(|location| Note { location, message: message.into() }));
        self
    }

    fn add_notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        for note in notes {
            let is_same =
                |known: &Note| (known.location, known.message.as_str()) == (note.location, note.message.as_str());
            if self.notes.len() < MOST_NOTES && !self.notes.iter().any(is_same) {
                self.notes.push(note);
            }
        }
    }
}

pub(super) struct Collector<'a> {
    silencer: Silencer<'a>,
    findings: IndexMap<u64, Finding>,
    silenced: FxHashSet<u64>,
    /// The tasks that are reported to fail, even if that is silenced.
    failing: FxHashSet<Location>,
}

impl<'a> Collector<'a> {
    pub fn new(silencer: Silencer<'a>) -> Self {
        Self { silencer, findings: IndexMap::new(), silenced: FxHashSet::default(), failing: FxHashSet::default() }
    }

    /// The findings of one rule with the same `subject` become one, with the hosts and places of all.
    pub fn add(&mut self, subject: impl Hash, finding: Finding) {
        let key = FxBuildHasher.hash_one((finding.rule.name, subject));
        self.failing.extend(finding.is_failure().then_some(finding.location));
        if self.silencer.silences(&finding) {
            self.silenced.insert(key);
        } else if let Some(first) = self.findings.get_mut(&key) {
            first.hosts.add(&finding.hosts);
            let place = Note { location: finding.location, message: SAME_HERE.into() };
            first.add_notes(Some(place).filter(|place| place.location != first.location));
            first.add_notes(finding.notes);
        } else {
            self.findings.insert(key, finding);
        }
    }

    pub fn fails_at(&self, task: Location) -> bool {
        self.failing.contains(&task)
    }

    pub fn into_report(self, unexamined: Vec<Unexamined>, uses: FxHashSet<Use>) -> Report {
        let mut findings: Vec<_> = self.findings.into_values().collect();
        findings.retain(|one| !one.unless.is_some_and(|made| uses.contains(&made)));
        // A failure stays under its own rule, which programs may count on, and takes the help for its real cause.
        let causes =
            Vec::from_iter(findings.extract_if(.., |one| one.explains.is_some_and(|at| self.failing.contains(&at))));
        for cause in causes {
            if let Some(failure) =
                findings.iter_mut().find(|one| one.is_failure() && Some(one.location) == cause.explains)
            {
                failure.add_notes([Note { location: cause.location, message: cause.message }]);
                failure.help = cause.help;
            }
        }
        findings.sort_by_key(|one| (one.location.file.path(), one.location.line, one.rule.name));
        Report { findings, silenced: self.silenced.len(), unexamined, uses }
    }
}
