//! Comparing again where the first comparison is blind. What that finds holds on a condition, so the gaps stay.

use super::compare::{Comparison, Pairing, compare};
use super::entries::{Change, Entry, Kind};
use super::recorder::{Recorder, Setup};
use super::recording::Recording;
use crate::builtin::Library;
use crate::input::Input;
use crate::jinja::Environment;

/// The base and the head, and how they were first recorded.
pub struct Runs<'a> {
    pub inputs: [&'a Input; 2],
    pub recordings: [&'a Recording; 2],
    pub library: &'a dyn Library,
    pub setup: &'a Setup,
    pub pairing: &'a Pairing,
}

impl Runs<'_> {
    pub(super) fn record(&self, setup: &Setup) -> [Recording; 2] {
        let run = |input: &Input| {
            let mut environment = Environment::new(&input.loader, self.library);
            environment.guards_ignore_vaults = setup.guards_ignore_vaults;
            Recorder::run(input, &environment, setup.clone()).0
        };
        rayon::join(|| run(self.inputs[0]), || run(self.inputs[1])).into()
    }

    /// Those of `recordings` whose hosts the first head can name.
    fn entries(&self, [base, head]: &[Recording; 2]) -> Vec<Entry> {
        let names = |side: &Recording| Vec::from_iter(side.hosts.iter().map(|host| host.name.clone()));
        let is_usable =
            base.error.is_none() && head.error.is_none() && names(self.recordings[1]).starts_with(&names(head));
        if is_usable { compare(base, head, self.pairing).entries } else { Vec::new() }
    }

    /// For two states of a project.
    pub fn compare(&self) -> Comparison {
        let mut comparison = compare(self.recordings[0], self.recordings[1], self.pairing);
        if self.recordings.iter().all(|side| side.first_fatal().is_some()) {
            let entries = self.entries(&self.record(&Setup { goes_on: true, ..self.setup.clone() }));
            comparison.behind_failures = behind_failures(entries, &comparison);
        }
        comparison
    }

    /// A skipped vault may define any variable that has no other value. This adds what differs if `default` and
    /// `is defined` find nothing there, which is nearly always so.
    pub fn presume(&self, comparison: &mut Comparison) {
        let is_blurred = comparison.has_doubts || (!comparison.entries.is_empty() && comparison.not_compared > 0);
        let may_hide_files = self.recordings[1].tasks.iter().any(|task| !task.reach.folders.is_empty());
        if !(is_blurred || may_hide_files) || self.inputs.iter().all(|input| input.loader.skipped_files().is_empty()) {
            return;
        }
        let recordings = self.record(&Setup { guards_ignore_vaults: true, ..self.setup.clone() });
        let fatal = recordings[1].first_fatal().filter(|_| recordings[0].first_fatal().is_some());
        comparison.fails_if_not_in_vaults =
            fatal.filter(|_| self.recordings[1].first_fatal().is_none()).map(|task| task.described().to_string());
        let is_listed = |change: &Change| {
            comparison.changes().any(|known| {
                (known.task(), known.kind, &known.hosts) == (change.task(), change.kind, &change.hosts)
                    && known.signature() == change.signature()
            })
        };
        let mut entries = self.entries(&recordings);
        entries.iter_mut().for_each(|entry| entry.changes.retain(|change| !is_listed(change)));
        entries.retain(|entry| entry.changes.iter().any(|change| !change.follows_failure));
        comparison.if_not_in_vaults = entries;
    }
}

/// Of the entries of two runs that went on past their failures, what the first comparison lacks.
pub(super) fn behind_failures(mut entries: Vec<Entry>, first: &Comparison) -> Vec<Entry> {
    let own = first.changes().filter(|change| !change.follows_failure);
    let listed = rustc_hash::FxHashSet::from_iter(own.map(|change| (&change.place, change.kind)));
    // What a failed task would have set is unknown there, which is no difference.
    let is_certain = |change: &Change| {
        !change.follows_failure && !matches!(change.kind, Kind::MayStart | Kind::MayStop | Kind::SkippedOrUnreached)
    };
    for entry in &mut entries {
        entry.changes.retain(|change| is_certain(change) && !listed.contains(&(&change.place, change.kind)));
    }
    entries.retain(|entry| !entry.changes.is_empty());
    entries
}
