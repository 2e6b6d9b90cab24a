//! A second look for a project with skipped vaults, each of which may define any variable that has no other value.

use rustc_hash::FxHashSet;

use super::compare::{Comparison, Pairing, compare};
use super::entries::{Change, Entry};
use super::recorder::{Recorder, Setup};
use super::recording::Recording;
use crate::builtin::Library;
use crate::input::Input;
use crate::jinja::Environment;

/// Adds what differs if `default` and `is defined` find nothing in those vaults. That is nearly always so, and it shows
/// what a list that starts as `users | default([])` hides otherwise. It proves nothing, so the gaps stay.
pub fn presume(
    comparison: &mut Comparison,
    inputs: [&Input; 2],
    library: &dyn Library,
    head: &Recording,
    setup: &Setup,
    pairing: &Pairing,
) {
    if !comparison.has_doubts || inputs.iter().all(|input| input.loader.skipped_files().is_empty()) {
        return;
    }
    let run = |input: &Input| {
        let mut environment = Environment::new(&input.loader, library);
        environment.guards_ignore_vaults = true;
        Recorder::run(input, &environment, setup.clone())
    };
    let ((base, None), (presumed, None)) = rayon::join(|| run(inputs[0]), || run(inputs[1])) else { return };
    let names = |side: &Recording| Vec::from_iter(side.hosts.iter().map(|host| host.name.clone()));
    if !names(head).starts_with(&names(&presumed)) {
        return;
    }
    let key = |change: &Change| (change.place.clone(), change.title.clone());
    let listed: FxHashSet<_> = comparison.entries.iter().flat_map(|entry| &entry.changes).map(key).collect();
    let mut entries: Vec<Entry> = compare(&base, &presumed, pairing).entries;
    entries.iter_mut().for_each(|entry| entry.changes.retain(|change| !listed.contains(&key(change))));
    entries.retain(|entry| entry.changes.iter().any(|change| !change.follows_failure));
    comparison.if_not_in_vaults = entries;
}
