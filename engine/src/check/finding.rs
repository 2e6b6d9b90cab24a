//! What the rules report.

use std::hash::{BuildHasher, Hash};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::silence::Silencer;
use super::{Hosts, Rule};
use crate::source::{Location, Message};

/// A finding that stands for many lines names this many.
const MOST_NOTES: usize = 6;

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
}

/// Another place that takes part.
pub struct Note {
    pub location: Location,
    pub message: Message,
}

pub struct Report {
    /// By place.
    pub findings: Vec<Finding>,
    /// How many more a comment or `playsim.yml` silences.
    pub silenced: usize,
}

impl Finding {
    pub(super) fn new(
        rule: &'static Rule,
        location: Location,
        message: impl Into<Message>,
        help: impl Into<String>,
    ) -> Self {
        Self { rule, location, message: message.into(), notes: Vec::new(), help: help.into(), hosts: Hosts::default() }
    }

    pub(super) fn on(self, hosts: &Hosts) -> Self {
        Self { hosts: hosts.clone(), ..self }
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
}

impl<'a> Collector<'a> {
    pub fn new(silencer: Silencer<'a>) -> Self {
        Self { silencer, findings: IndexMap::new(), silenced: FxHashSet::default() }
    }

    /// The findings of one rule with the same `subject` become one, with the hosts and places of all.
    pub fn add(&mut self, subject: impl Hash, finding: Finding) {
        let key = FxBuildHasher.hash_one((finding.rule.name, subject));
        if self.silencer.silences(&finding) {
            self.silenced.insert(key);
        } else if let Some(first) = self.findings.get_mut(&key) {
            first.hosts.add(&finding.hosts);
            let place = Note { location: finding.location, message: "the same here".into() };
            first.add_notes(Some(place).filter(|place| place.location != first.location));
            first.add_notes(finding.notes);
        } else {
            self.findings.insert(key, finding);
        }
    }

    pub fn into_report(self) -> Report {
        let mut findings: Vec<_> = self.findings.into_values().collect();
        findings.sort_by_key(|one| (one.location.file.path(), one.location.line, one.rule.name));
        Report { findings, silenced: self.silenced.len() }
    }
}
