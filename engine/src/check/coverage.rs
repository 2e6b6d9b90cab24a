//! What a check has not examined, and why.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::mentions::Mentions;
use super::view::Whole;
use crate::execute::Verdict;
use crate::simulate::{PlayStart, TaskEvent};
use crate::source::Location;
use crate::value::{CauseKind, Name};

/// A reason why `check` is silent on some part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Blindness {
    /// A name is defined nowhere, unless a skipped vault has it.
    OnlyInVaults,
    MissingRole,
    UnnamedInclude,
    SkippedInclude,
    PlayWithoutHosts,
    HostsStop,
    /// Tags, a limit or `--start-at-task` leave a part out.
    Narrowed,
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unexamined {
    pub why: Blindness,
    /// A name or a place.
    pub subject: String,
}

#[derive(Default)]
pub(super) struct Coverage {
    places: IndexSet<(Blindness, Location)>,
    /// The tasks that are not `maybe` on some host, and whose values are then examined.
    decided: FxHashSet<Location>,
}

impl Coverage {
    pub fn play(&mut self, start: &PlayStart) {
        if start.hosts.is_empty() {
            self.note(Blindness::PlayWithoutHosts, start.play.spec.location);
        }
    }

    pub fn note(&mut self, why: Blindness, location: Location) {
        self.places.insert((why, location));
    }

    pub fn task(&mut self, event: &TaskEvent) {
        let (location, mut has_run, mut is_maybe) = (event.task.spec.location, false, false);
        for prediction in event.predictions {
            match &prediction.verdict {
                Verdict::Fail(failure)
                    if !failure.is_accident() && !failure.ignored && !event.step.conditions.rescuable =>
                {
                    self.note(Blindness::HostsStop, location)
                }
                Verdict::Maybe(_) => is_maybe = true,
                Verdict::Run | Verdict::Fail(_) => has_run = true,
                Verdict::Skip(_) => {}
            }
        }
        if has_run {
            self.decided.insert(location);
        } else if is_maybe && !event.task.frame.in_handlers {
            self.note(Blindness::Undecided, location);
        }
    }

    pub fn finish(mut self, whole: &Whole) -> Vec<Unexamined> {
        let loader = &whole.run.input.loader;
        self.places.retain(|(why, location)| *why != Blindness::Undecided || !self.decided.contains(location));
        let places = self.places.into_iter().map(|(why, at)| (why, at.describe(loader.world.cwd())));
        let names = only_in_vaults(whole).into_iter().map(|name| (Blindness::OnlyInVaults, name.to_string()));
        let all = places
            .chain(names)
            .chain(loader.missing_roles().into_iter().map(|role| (Blindness::MissingRole, role.into())));
        let options = &whole.run.input.options;
        let flags = [
            (
                "--limit",
                options
                    .limit
                    .as_ref()
                    .is_some_and(|limit| !limit.split(',').any(|part| part == "all") || limit.contains(['!', '&'])),
            ),
            ("--tags", options.tags.iter().any(|tag| tag != "all")),
            ("--skip-tags", !options.skip_tags.is_empty()),
            ("--start-at-task", options.start_at_task.is_some()),
        ];
        let flags =
            flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| (Blindness::Narrowed, flag.into()));
        all.chain(flags).map(|(why, subject)| Unexamined { why, subject }).collect()
    }
}

/// The names that the run needs, and that only a skipped vault whose names are not known can define.
fn only_in_vaults(whole: &Whole) -> Vec<Name> {
    let loader = &whole.run.input.loader;
    if !loader.vault_names.globs.is_empty() || !loader.has_unlisted_vault() {
        return Vec::new();
    }
    let mentions: &Mentions = whole.mentions();
    let is_vaults = |cause: &&crate::value::Cause| cause.kind == CauseKind::Vault;
    let undefined = whole.readings.iter().filter(|reading| reading.unread.as_deref().filter(is_vaults).is_some());
    let mut names = Vec::from_iter(undefined.map(|reading| reading.name));
    names.retain(|name| mentions.needs(*name) && !whole.is_defined_somewhere(*name));
    names
}
