//! Why a task differs on one host. A cause is something that differs in the task's own input, or there is none.

use ecow::{EcoString, eco_format};
use rustc_hash::{FxHashMap, FxHashSet};

use super::align::Pair;
use super::recording::{Definition, FileLine, Print, Task};
use super::sides::{HostPair, Moved, Sides, Suspect};

/// The variables that Ansible makes of the inventory's hosts and groups.
const OF_INVENTORY: [&str; 6] = [
    "groups",
    "ansible_play_hosts",
    "ansible_play_hosts_all",
    "ansible_play_batch",
    "play_hosts",
    "ansible_current_hosts",
];
/// The keywords that can change a task's verdict, arguments or items.
const SHAPING: [&str; 14] = [
    "check_mode",
    "delegate_to",
    "environment",
    "failed_when",
    "gather_subset",
    "gather_timeout",
    "fact_path",
    "ignore_errors",
    "loop_control",
    "module_defaults",
    "run_once",
    "serial",
    "until",
    "with_*",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Cause {
    /// What has changed, as a sentence.
    pub text: EcoString,
    #[serde(flatten)]
    pub place: Option<FileLine>,
    /// What it says together with those of its kind: the same variable on other hosts, or other tasks of its file.
    #[serde(skip)]
    pub(super) general: Option<(EcoString, Option<FileLine>)>,
    /// A further file that has a part in it, such as that of a definition which no longer wins.
    #[serde(skip)]
    pub(super) other_file: Option<EcoString>,
}

impl Cause {
    pub(super) fn new(text: impl Into<EcoString>, place: Option<&FileLine>) -> Self {
        Self { text: text.into(), place: place.cloned(), general: None, other_file: None }
    }

    pub(super) fn unknown() -> Self {
        Self::new("the cause is not known", None)
    }

    /// One of several edits to a file.
    fn in_file(text: impl Into<EcoString>, place: &FileLine, together: &str) -> Self {
        Self { general: Some((together.into(), Some(FileLine::whole(&place.file)))), ..Self::new(text, Some(place)) }
    }

    fn of_edit(text: impl Into<EcoString>, place: &FileLine) -> Self {
        Self::in_file(text, place, "tasks are edited")
    }

    pub(super) fn generalized(&self) -> Self {
        self.general.as_ref().map_or_else(|| self.clone(), |(text, place)| Self::new(text, place.as_ref()))
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &EcoString> {
        self.place.iter().map(|place| &place.file).chain(&self.other_file)
    }
}

/// The causes of one host's differences and doubts so far.
#[derive(Default)]
pub(super) struct Earlier {
    /// For each side, by the task's position.
    by_task: [FxHashMap<usize, Vec<Cause>>; 2],
    /// Those of the latest difference in whether a task fails.
    pub failure: Vec<Cause>,
}

impl Earlier {
    pub fn add(&mut self, (base, head): Pair, causes: &[Cause]) {
        for (known, at) in self.by_task.iter_mut().zip([base, head]) {
            known.extend(at.map(|at| (at, causes.to_vec())));
        }
    }

    fn of(&self, side: usize, tasks: impl IntoIterator<Item = u32>) -> Vec<Cause> {
        tasks.into_iter().filter_map(|at| self.by_task[side].get(&(at as usize))).flatten().cloned().collect()
    }
}

/// A task that both sides have, on one host.
pub(super) struct Both<'a, 's> {
    pub base: &'a Task,
    pub head: &'a Task,
    pub hosts: HostPair,
    pub suspects: &'s [Suspect<'a>],
    pub earlier: &'s Earlier,
}

/// What a cause has to be able to explain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sought {
    /// A verdict, arguments, items or a file.
    Values,
    Keywords,
    Both,
    /// Whatever an unknown may hide.
    Anything,
}

pub(super) fn distinct(mut causes: Vec<Cause>) -> Vec<Cause> {
    let mut seen = FxHashSet::default();
    causes.retain(|cause| seen.insert(cause.clone()));
    causes
}

impl<'a> Sides<'a> {
    /// `who` is what the text calls the host.
    pub fn membership(&self, (base, head): HostPair, who: &str) -> Option<Moved> {
        let (base, head) = (&self.base.recording.hosts[base], &self.head.recording.hosts[head]);
        let only = |one: &[EcoString], other: &[EcoString]| {
            Vec::from_iter(one.iter().filter(|group| !other.contains(group)).cloned())
        };
        let changes = [("is in", only(&head.groups, &base.groups)), ("is not in", only(&base.groups, &head.groups))];
        let said = changes.iter().filter(|(_, groups)| !groups.is_empty());
        let said: Vec<_> = said.map(|(verb, groups)| format!("{verb} {}", groups.join(", "))).collect();
        let cause = Cause::new(format!("{who} now {}", said.join(" and ")), Some(&FileLine::whole(&head.place.file)));
        (!said.is_empty()).then(|| Moved { cause, groups: changes.map(|(_, groups)| groups).concat() })
    }

    /// `side` is the one that has the task: 0 for the base.
    pub fn of_absence(&self, side: usize, at: usize, hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let (own, change) = [(&self.base, "is gone"), (&self.head, "is new")][side];
        let (task, is_shared) = (&own.recording.tasks[at], self.prints[1 - side].contains(&own.prints[at]));
        let includes = std::iter::successors(task.include, |at| own.recording.tasks[*at as usize].include);
        let inherited = includes.map(|at| earlier.of(side, [at])).find(|causes| !causes.is_empty());
        let notified = || Some(earlier.of(side, task.notifiers.iter().copied())).filter(|causes| !causes.is_empty());
        if let Some(causes) = inherited.or_else(notified) {
            return causes;
        }
        // The other side has stopped before it, or has the same files.
        if self.recording(1 - side).error.is_some()
            || self.releases_differ()
            || (task.is_handler && task.notifiers.is_empty())
        {
            return Vec::new();
        }
        // An include that names another file has no difference of its own.
        let renamed = task.include.map(|at| self.of_include(side, at as usize, hosts, earlier));
        if let Some(causes) = renamed.filter(|causes| !causes.is_empty()) {
            return causes;
        }
        let frame = task.within.iter().find(|(_, what)| !self.frames[1 - side].contains(what.as_str()));
        let has_frames =
            |other: &Task| other.within.iter().map(|(_, what)| what).eq(task.within.iter().map(|(_, what)| what));
        let others = || {
            let other = [&self.head, &self.base][side];
            other
                .recording
                .tasks
                .iter()
                .zip(&other.prints)
                .filter(|(_, print)| **print == own.prints[at])
                .map(|(task, _)| task)
        };
        let moved = || self.membership(hosts, "the host").map(|moved| moved.cause);
        let cause = match frame {
            // A play that had no host, and so no task on that side, is not new.
            Some((_, what)) if what.starts_with("the play") && moved().is_some() => moved(),
            Some((place, what)) => Some(Cause::new(format!("{what} {change}"), Some(place))),
            None if is_shared && others().any(has_frames) => {
                moved().or_else(|| self.of_repeat(task, side, hosts, others()))
            }
            None if is_shared && task.within.len() > 1 => task.within.last().map(|(place, what)| {
                Cause::new(format!("{what} {} here", ["is no longer used", "is now used"][side]), Some(place))
            }),
            None => task.parts.first().map(|(place, _)| Cause::of_edit(format!("the task {change}"), place)),
        };
        cause.map_or_else(|| earlier.failure.clone(), |cause| vec![cause])
    }

    /// For a task that the other side has too, but not on this host or not as often.
    fn of_repeat(
        &self,
        task: &Task,
        side: usize,
        hosts: HostPair,
        others: impl Iterator<Item = &'a Task>,
    ) -> Option<Cause> {
        let (mut others, host) = (others.peekable(), [hosts.1, hosts.0][side]);
        let keywords = |task: &Task| {
            Vec::from_iter(task.keywords.iter().filter(|(name, ..)| name == "run_once" || name == "serial").cloned())
        };
        let (own, theirs) = (keywords(task), keywords(others.peek()?));
        let lacks = |all: &[(EcoString, FileLine, Print)], (name, _, print): &(EcoString, FileLine, Print)| {
            !all.iter().any(|(known, _, other)| known == name && other == print)
        };
        let edited = own.iter().find(|one| lacks(&theirs, one)).or_else(|| theirs.iter().find(|one| lacks(&own, one)));
        if let Some((name, place, _)) = edited {
            return Some(Cause::of_edit(format!("{name} is edited"), place));
        }
        let places: FxHashSet<_> =
            others.filter(|other| other.hosts.get(host).is_some()).map(|other| &other.place).collect();
        let is_own = |other: &&Task| other.parts.iter().map(|part| part.1).eq(task.parts.iter().map(|part| part.1));
        let own_places: FxHashSet<_> = self.recording(side).tasks.iter().filter(is_own).map(|own| &own.place).collect();
        let is_copy = !places.is_empty() && own_places.len() > places.len();
        task.place
            .as_ref()
            .filter(|_| is_copy)
            .map(|place| Cause::of_edit(["the task is gone", "the task is new"][side], place))
    }

    fn of_include(&self, side: usize, at: usize, hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let (include, other_host) = (&self.recording(side).tasks[at], [hosts.1, hosts.0][side]);
        let is_twin = |task: &&Task| {
            task.title == include.title && task.action == include.action && task.hosts.get(other_host).is_some()
        };
        let twins = || self.recording(1 - side).tasks.iter().filter(is_twin);
        let Some(twin) = twins().find(|twin| twin.parts[0].1 == include.parts[0].1).or_else(|| twins().next()) else {
            return Vec::new();
        };
        let [base, head] = if side == 0 { [include, twin] } else { [twin, include] };
        self.of_change(&Both { base, head, hosts, suspects: &self.suspects(base, head), earlier }, Sought::Values)
    }

    /// The edits to the task, to its keywords and to its files, which are the same for all its hosts.
    pub fn edits(&self, base: &Task, head: &Task, sought: Sought) -> Vec<Cause> {
        let mut causes = Vec::new();
        if sought != Sought::Keywords {
            let lacks = |task: &Task, print: &Print| !task.parts.iter().any(|(_, known)| known == print);
            let edited = head.parts.iter().enumerate().filter(|(_, (_, print))| lacks(base, print));
            causes.extend(edited.map(|(at, (place, _))| {
                Cause::of_edit(if at == 0 { "the task is edited" } else { "a condition is new or edited" }, place)
            }));
            if causes.is_empty() {
                let gone = base.parts.iter().filter(|(_, print)| lacks(head, print));
                causes.extend(gone.map(|(place, _)| Cause::of_edit("a condition is gone", place)));
            }
            let edited = head
                .files
                .iter()
                .filter(|(file, print)| base.files.iter().any(|known| known.0 == *file && known.1 != *print));
            causes.extend(edited.map(|(file, _)| Cause::new("the file is edited", Some(&FileLine::whole(file)))));
        }
        // Some releases render what an include's `apply` gives, so its print says nothing between them.
        let counts = |name: &str| match sought {
            _ if self.releases_differ() => false,
            Sought::Values => SHAPING.contains(&name),
            Sought::Keywords | Sought::Both => {
                !["register", "listen", "vars_files", "vars_prompt", "hosts"].contains(&name)
            }
            Sought::Anything => true,
        };
        let print_of =
            |task: &Task, name: &str| task.keywords.iter().find(|(known, ..)| known == name).map(|(.., print)| *print);
        for (name, place, print) in head.keywords.iter().filter(|(name, ..)| counts(name)) {
            let change = match print_of(base, name) {
                Some(old) if old == *print => continue,
                Some(_) => "is edited",
                None => "is new",
            };
            causes.push(Cause::of_edit(format!("{name} {change}"), place));
        }
        let gone = base.keywords.iter().filter(|(name, ..)| counts(name) && print_of(head, name).is_none());
        causes.extend(gone.map(|(name, place, _)| Cause::of_edit(format!("{name} is gone"), place)));
        causes
    }

    pub fn of_change(&self, both: &Both, sought: Sought) -> Vec<Cause> {
        let Both { base, head, hosts, suspects, earlier } = *both;
        let mut causes = self.edits(base, head, sought);
        let counts = |suspect: &&Suspect| match sought {
            Sought::Anything => true,
            _ if !suspect.is_read => false,
            // A variable of the connection is among those that a task reads only for what it says of the connection.
            Sought::Values => {
                !is_of_connection(suspect.name) || suspects.iter().all(|other| is_of_connection(other.name))
            }
            Sought::Keywords | Sought::Both => true,
        };
        let own = suspects.iter().filter(counts).flat_map(|suspect| self.of_variable(suspect, hosts, earlier));
        let own: Vec<_> = own.collect();
        // An edit of the keyword explains it, whatever else the task reads.
        if sought != Sought::Keywords || causes.is_empty() {
            causes.extend(own);
        }
        causes.extend(
            earlier.of(1, head.notifiers.iter().copied()).into_iter().filter(|_| both.has_other_notifiers(sought)),
        );
        if self.releases_differ() || (!causes.is_empty() && sought != Sought::Anything) {
            return causes;
        }
        let reads = |name: &str| head.winners_of(name).is_some();
        let reads_others = head.reads_other_hosts();
        for suspect in suspects.iter().filter(counts).filter(|suspect| reads_others && suspect.anywhere != hosts) {
            causes.extend(self.of_variable(suspect, suspect.anywhere, &Earlier::default()));
        }
        if causes.is_empty() {
            let [found, lost] = [(head, base), (base, head)].map(|(one, other)| Vec::from_iter(only_files(one, other)));
            causes.extend(
                found.iter().map(|file| Cause::new("the task now finds this file", Some(&FileLine::whole(file)))),
            );
            causes.extend(
                lost.iter().map(|file| Cause::new("the task no longer finds this file", Some(&FileLine::whole(file)))),
            );
        }
        let has_other_groups = self.base.recording.groups != self.head.recording.groups;
        if causes.is_empty() && has_other_groups && (reads_others || OF_INVENTORY.into_iter().any(reads)) {
            causes.extend(self.of_inventory());
        }
        causes
    }

    /// One host's move, if that is all that differs in the groups.
    fn of_inventory(&self) -> Option<Cause> {
        let place = self.moved.first().map_or_else(
            || self.head.recording.hosts.iter().find(|host| !host.implicit).map(|host| &host.place),
            |moved| moved.cause.place.as_ref(),
        )?;
        Some(match &self.moved[..] {
            [only] => only.cause.clone(),
            [] => Cause::new("the groups list their hosts in another order", Some(&FileLine::whole(&place.file))),
            several => {
                let groups = FxHashSet::from_iter(several.iter().flat_map(|moved| &moved.groups)).len();
                Cause::new(
                    format!("{} hosts have joined or left {groups} of the groups", several.len()),
                    Some(&FileLine::whole(&place.file)),
                )
            }
        })
    }

    fn of_variable(&self, suspect: &Suspect, hosts: HostPair, earlier: &Earlier) -> Vec<Cause> {
        let (name, Some(both)) = (suspect.name, self.winners(suspect.lists, hosts)) else { return Vec::new() };
        let made = |side: usize| earlier.of(side, both[side].and_then(|definition| definition.made_by));
        if let Some(causes) = [made(1), made(0)].into_iter().find(|causes| !causes.is_empty()) {
            return causes;
        }
        let follows_groups = name == "group_names" || both.iter().flatten().any(|definition| definition.of_group);
        if let Some(moved) = self.membership(hosts, "the host").filter(|_| follows_groups && !self.are_twins()) {
            return vec![moved.cause];
        }
        let is_ansibles = both.iter().flatten().all(|definition| definition.place.is_none());
        // What Ansible defines, and what a task makes from the same input, follows from something else.
        if self.releases_differ()
            || (is_ansibles && !(self.are_twins() && ["inventory_hostname", "group_names"].contains(&name)))
        {
            return Vec::new();
        }
        let mut files = FxHashSet::default();
        let layers = super::sides::own_layers(both).filter(|place| files.insert(&place.file));
        let causes = Vec::from_iter(layers.map(|place| Cause::new(format!("{name} has changed"), Some(place))));
        if causes.is_empty() { vec![self.of_winners(name, both)] } else { causes }
    }

    fn of_winners(&self, name: &str, [base, head]: [Option<&Definition>; 2]) -> Cause {
        let place = head.or(base).and_then(|definition| definition.place.as_ref());
        let other_file =
            base.and_then(|base| base.place.as_ref()).filter(|old| place.is_some_and(|new| new.file != old.file));
        let text = match (base, head) {
            (Some(base), Some(head)) => {
                let from = other_file.map(|place| format!(" from {place}")).unwrap_or_default();
                // The old value may be the one that a vault holds now.
                let may_be_secret = head.is_computed
                    && (self.head.recording.has_vaults || head.shown.contains(crate::value::Value::MASK));
                let is_cut = [base, head].iter().any(|definition| definition.shown.ends_with("..."));
                match base.shown == head.shown || may_be_secret || is_cut {
                    true if from.is_empty() => eco_format!("{name} has changed"),
                    true => eco_format!("{name} has changed, and no longer comes{from}"),
                    false => eco_format!("{name} is {} in place of {}{from}", head.shown, base.shown),
                }
            }
            (_, Some(head)) if head.shown.ends_with("...") => eco_format!("{name} is now defined"),
            (_, Some(head)) => eco_format!("{name} is now defined, as {}", head.shown),
            (_, None) => eco_format!("{name} is no longer defined"),
        };
        let general = Some((eco_format!("{name} has changed"), place.cloned()));
        Cause { general, other_file: other_file.map(|place| place.file.clone()), ..Cause::new(text, place) }
    }
}

impl Both<'_, '_> {
    /// A handler's verdict follows from those of the tasks that notify it, and its values do not.
    fn has_other_notifiers(&self, sought: Sought) -> bool {
        let status = |task: &Task, host| task.outcome(host).map(|outcome| outcome.status);
        sought != Sought::Anything && status(self.base, self.hosts.0) != status(self.head, self.hosts.1)
    }
}

fn only_files<'t>(one: &'t Task, other: &'t Task) -> impl Iterator<Item = &'t EcoString> {
    one.files.iter().map(|(file, _)| file).filter(|file| !other.files.iter().any(|(known, _)| known == *file))
}

fn is_of_connection(name: &str) -> bool {
    name.starts_with("ansible_") && crate::catalog::is_own_variable(name)
}
