//! A comparison for people, as lines that the terminal and Markdown both lay out.

use anstyle::Style;
use indicatif::HumanCount;
use playsim_engine::diff::{
    Account, Cause, Change, Comparison, Detail, Effect, Entry, FileLine, Kind, Print, Recording,
};
use playsim_engine::inventory::Inventory;
use playsim_engine::source::FileId;

use super::{Report, words};
use crate::report::hosts::{HostNames, HostSet};
use crate::report::style::{DIM, FAIL, MAYBE, RUN, SKIP, Verbosity, counted, one_line, some_of};

const MOST_ENTRIES: usize = 25;
const MOST_CHANGES: usize = 8;
const MOST_DETAILS: usize = 6;
const MOST_DIFF_LINES: usize = 24;
const MOST_NAMES: usize = 10;
const WIDTH: usize = 160;

/// All text in it is inert.
#[derive(Default)]
pub struct Page {
    pub summary: String,
    /// Advice on the comparison itself.
    pub notes: Vec<String>,
    pub sections: Vec<Section>,
    /// How many entries were left out.
    pub more: Option<String>,
    /// Further entries, under the condition that they hold on.
    pub conditional: Vec<(&'static str, Vec<Section>)>,
    /// Each with its file, if it has one.
    pub gaps: Vec<(Option<String>, String)>,
    pub without_effect: Vec<String>,
    pub assumptions: Vec<String>,
}

/// One entry: its causes, each with its place, and what they change.
#[derive(Default)]
pub struct Section {
    pub headings: Vec<(String, Option<String>)>,
    /// Such as "2 tasks on 40 hosts".
    pub extent: String,
    pub has_failure: bool,
    pub lines: Vec<Line>,
    /// Empty unless there are several.
    pub targets: Vec<String>,
}

impl Section {
    pub fn named_targets(&self) -> String {
        some_of(self.targets.iter(), MOST_NAMES)
    }
}

pub enum Line {
    Change {
        verb: (&'static str, Style),
        title: String,
        place: Option<String>,
        hosts: String,
        /// Equal where two targets show the same.
        signature: Print,
    },
    Detail(String),
    Diff(Vec<String>),
    /// playsim's own words.
    More(String),
}

pub const NO_DIFFERENCE: &str = "No difference.";
pub const NONE_FOUND: &str = "Nothing differs in what could be compared.";
pub const GAPS: &str = "Changed, but not compared";
pub const WITHOUT_EFFECT: &str = "Changed, with no effect on these hosts";
const BEHIND_FAILURES: &str = "Once the failures are mended, these differ too";
const IF_NOT_IN_VAULTS: &str = "If no skipped vault defines a name under `default` or `is defined`";

fn verb(change: &Change) -> (&'static str, Style) {
    match change.kind {
        Kind::Fails => ("now fails", FAIL),
        Kind::NoLongerFails => ("no longer fails", RUN),
        Kind::Starts => ("now runs", RUN),
        Kind::Stops => ("no longer runs", SKIP),
        Kind::MayStart => ("may now run", MAYBE),
        Kind::MayStop => ("may no longer run", MAYBE),
        Kind::Changes if change.may_not_run => ("changes, if it runs,", MAYBE),
        Kind::Changes => ("changes", MAYBE),
        Kind::SkippedOrUnreached => ("is reached, and skipped, on one side only", DIM),
    }
}

fn place(place: Option<&FileLine>) -> Option<String> {
    place.map(|place| one_line(&place.to_string(), usize::MAX))
}

/// Enough of an inventory to name the recording's hosts by their groups.
fn inventory_of(recording: &Recording) -> Inventory {
    let mut inventory = Inventory::default();
    inventory.add_group("all");
    inventory.add_group("ungrouped");
    for host in &recording.hosts {
        // A host that is added may have the name of the implicit localhost, and needs a place of its own.
        let is_taken = inventory.host_named(&host.name).is_some_and(|known| inventory.host(known).name == host.name);
        let padding = if is_taken { " " } else { "" };
        let id = inventory.add_host(&format!("{}{padding}", host.name), FileId::label("a recording").whole());
        for name in &host.groups {
            let group = inventory.add_group(name);
            inventory.add_member(group, id);
        }
    }
    inventory.reconcile();
    inventory
}

fn hosts_of<'c>(changes: impl IntoIterator<Item = &'c Change>) -> usize {
    let mut hosts = HostSet::new();
    changes.into_iter().for_each(|change| hosts.union_with(&change.hosts));
    hosts.count_ones(..)
}

struct Layout<'a> {
    names: HostNames<'a>,
    head: &'a Recording,
    verbosity: Verbosity,
    last_wait: Option<std::sync::Arc<str>>,
}

impl Page {
    pub fn new(report: &Report, verbosity: Verbosity) -> Self {
        let Report { comparison, base, head, accounts, .. } = report;
        let inventory = if comparison.is_empty() { Inventory::default() } else { inventory_of(head) };
        let everyone = head.hosts.iter().enumerate().filter(|(_, host)| !host.implicit).map(|(at, _)| at).collect();
        let mut layout = Layout { names: HostNames::new(&inventory, everyone), head, verbosity, last_wait: None };
        let mut sections = layout.of_whole_runs(comparison, base);
        let entries = unconditional(comparison);
        // Every place that breaks is listed.
        let failing = entries.iter().filter(|(_, changes)| changes[0].kind == Kind::Fails).count();
        let listed = layout.most(MOST_ENTRIES).max(failing);
        sections.extend(entries.iter().take(listed).map(|(causes, changes)| layout.of_entry(causes, changes)));
        let conditional =
            [(BEHIND_FAILURES, &comparison.behind_failures), (IF_NOT_IN_VAULTS, &comparison.if_not_in_vaults)];
        let conditional = conditional.into_iter().filter(|(_, entries)| !entries.is_empty());
        let conditional = conditional
            .map(|(title, entries)| {
                (
                    title,
                    entries
                        .iter()
                        .map(|entry| layout.of_entry(&entry.causes, &Vec::from_iter(&entry.changes)))
                        .collect(),
                )
            })
            .collect();
        let gap = |gap: &playsim_engine::diff::Gap| {
            (gap.file.as_ref().map(|file| one_line(file, usize::MAX)), one_line(&gap.reason, layout.most(3 * WIDTH)))
        };
        let harmless = accounts.iter().filter(|account| account.effect == Effect::None);
        Self {
            summary: summary(comparison, accounts),
            notes: report.notes.iter().map(|note| one_line(note, usize::MAX)).collect(),
            sections,
            more: more(entries.len(), listed, "further cause"),
            gaps: comparison.gaps.iter().map(gap).collect(),
            conditional,
            without_effect: harmless.map(|account| one_line(&account.file, usize::MAX)).collect(),
            assumptions: head.assumptions_with(base),
        }
    }
}

/// The entries, without the undecided tasks that the look past the skipped vaults tells more of.
fn unconditional(comparison: &Comparison) -> Vec<(&[Cause], Vec<&Change>)> {
    let presumed = comparison.if_not_in_vaults.iter().flat_map(|entry| &entry.changes);
    let presumed = std::collections::HashSet::<_>::from_iter(presumed.map(Change::task));
    let is_told_better = |change: &Change| {
        (change.may_not_run || matches!(change.kind, Kind::Stops | Kind::MayStop)) && presumed.contains(&change.task())
    };
    let all = comparison.entries.iter().map(|Entry { causes, changes }| {
        (causes.as_slice(), Vec::from_iter(changes.iter().filter(|change| !is_told_better(change))))
    });
    all.filter(|(_, changes)| !changes.is_empty()).collect()
}

fn more(count: usize, listed: usize, noun: &str) -> Option<String> {
    (count > listed).then(|| format!("and {}; -v lists all", counted(count - listed, noun)))
}

impl Layout<'_> {
    fn most(&self, limit: usize) -> usize {
        if self.verbosity == Verbosity::Full { usize::MAX } else { limit }
    }

    /// An error that only one side stops with, and the hosts that only one side has.
    fn of_whole_runs(&self, comparison: &Comparison, base: &Recording) -> Vec<Section> {
        let heading = |text: String, at| Section {
            headings: vec![(one_line(&text, self.most(3 * WIDTH)), place(at))],
            ..Section::default()
        };
        let stops = comparison.errors.iter().zip(["no longer", "now"]).filter_map(|(stop, when)| {
            stop.as_ref().map(|stop| heading(format!("The run {when} stops: {}", stop.message), stop.place.as_ref()))
        });
        let hosts = [(self.head, &comparison.added_hosts, "added"), (base, &comparison.removed_hosts, "removed")];
        let hosts = hosts.into_iter().filter(|(_, hosts, _)| !hosts.is_empty()).map(|(side, hosts, change)| {
            let names: Vec<_> =
                hosts.iter().take(self.most(MOST_NAMES)).map(|at| side.hosts[*at].name.as_str()).collect();
            let rest = if names.len() < hosts.len() { ", ..." } else { "" };
            heading(
                format!("{} {change}: {}{rest}", counted(hosts.len(), "host"), names.join(", ")),
                Some(&side.hosts[hosts[0]].place),
            )
        });
        stops.chain(hosts).collect()
    }

    fn of_entry(&mut self, causes: &[Cause], changes: &[&Change]) -> Section {
        self.last_wait = None;
        let (consequences, own): (Vec<&Change>, Vec<_>) =
            changes.iter().copied().partition(|change| change.follows_failure);
        // A keyword that a play or a host has changes each of its tasks alike.
        let mut alike = indexmap::IndexMap::<_, Vec<&Change>>::new();
        for (at, change) in own.iter().enumerate() {
            let is_shared =
                !change.details.is_empty() && change.details.iter().all(|detail| detail.keyword().is_some());
            alike
                .entry(if is_shared { Ok((change.kind, change.signature())) } else { Err(at) })
                .or_default()
                .push(change);
        }
        let failing = own.iter().filter(|change| change.kind == Kind::Fails).count();
        let (mut lines, listed) = (Vec::new(), self.most(MOST_CHANGES).max(failing));
        for group in alike.values().take(listed) {
            let shown = group.len().min(self.most(1));
            group[..shown].iter().for_each(|change| self.add_change(change, &mut lines));
            if group.len() > shown {
                let (tasks, hosts) =
                    (counted(group.len() - shown, "further task"), counted(hosts_of(group.iter().copied()), "host"));
                lines.push(Line::More(format!("and the same in {tasks}, on {hosts} in all")));
            }
        }
        lines.extend(more(alike.len(), listed, "further task").map(Line::More));
        for (kinds, verb) in
            [([Kind::Stops, Kind::MayStop], "no longer reached"), ([Kind::Starts, Kind::MayStart], "now reached")]
        {
            let following: Vec<_> =
                consequences.iter().copied().filter(|change| kinds.contains(&change.kind)).collect();
            if !following.is_empty() {
                let (tasks, hosts) =
                    (counted(following.len(), "later task"), counted(hosts_of(following.iter().copied()), "host"));
                lines.push(Line::More(format!(
                    "so {tasks} on {hosts} {} {verb}",
                    if following.len() == 1 { "is" } else { "are" }
                )));
            }
        }
        // A task that fails once it is reached is no mere consequence.
        consequences
            .iter()
            .filter(|change| change.kind == Kind::Fails)
            .for_each(|change| self.add_change(change, &mut lines));
        Section {
            headings: causes
                .iter()
                .map(|cause| (one_line(&cause.text, self.most(3 * WIDTH)), place(cause.place.as_ref())))
                .collect(),
            extent: format!(
                "{} on {}",
                counted(own.len().max(1), "task"),
                counted(hosts_of(changes.iter().copied()), "host")
            ),
            has_failure: failing > 0,
            targets: Vec::new(),
            lines,
        }
    }

    fn add_change(&mut self, change: &Change, lines: &mut Vec<Line>) {
        let (verb, title, hosts) = (verb(change), one_line(&change.title, WIDTH), self.names.of(&change.hosts));
        lines.push(Line::Change {
            verb,
            title,
            place: place(change.place.as_ref()),
            hosts,
            signature: change.signature(),
        });
        // Tasks in a row mostly wait for the same.
        let is_new = !change.may_not_run || self.last_wait != change.reason || self.verbosity == Verbosity::Full;
        self.last_wait.clone_from(&change.reason);
        let reason = change.reason.iter().filter(|_| is_new);
        lines.extend(reason.map(|reason| Line::Detail(one_line(reason, self.most(2 * WIDTH)))));
        let example =
            (change.hosts.count_ones(..) > 1).then(|| format!(" on {}", self.head.hosts[change.example].name));
        for detail in change.details.iter().take(self.most(MOST_DETAILS)) {
            self.add_detail(detail, example.as_deref().unwrap_or_default(), lines);
        }
        lines.extend(more(change.details.len(), self.most(MOST_DETAILS), "further value").map(Line::More));
    }

    fn add_detail(&self, detail: &Detail, example: &str, lines: &mut Vec<Line>) {
        let subject = one_line(&format!("{}{example}:", words::subject(detail)), self.most(2 * WIDTH));
        let Some(diff) = &detail.diff else {
            return lines.push(Line::Detail(format!("{subject} {}", words::change(detail, self.most(WIDTH)))));
        };
        let all: Vec<_> = diff.lines().collect();
        // A line that replaces just one other is shown where it differs from that.
        let counterpart = |at: usize| match all[at].as_bytes().first() {
            Some(b'-') => all.get(at + 1).filter(|next| next.starts_with('+')).copied(),
            Some(b'+') => all[..at].last().filter(|before| before.starts_with('-')).copied(),
            _ => None,
        };
        let is_context = |at: &usize| !all[*at].starts_with(['+', '-']);
        let mut shown: Vec<_> = (0..all.len()).collect();
        // The lines that differ come before those around them.
        shown.retain(|at| all.len() <= self.most(MOST_DIFF_LINES) || !is_context(at) || all[*at].starts_with('@'));
        let count = shown.len();
        shown.truncate(self.most(MOST_DIFF_LINES));
        lines.push(Line::Detail(subject));
        lines.push(Line::Diff(
            shown.into_iter().map(|at| words::diff_line(all[at], counterpart(at), self.most(2 * WIDTH))).collect(),
        ));
        lines.extend(more(count, self.most(MOST_DIFF_LINES), "further line").map(Line::More));
    }
}

fn summary(comparison: &Comparison, accounts: &[Account]) -> String {
    let extent = |changes: Vec<&Change>| {
        let count = changes.iter().filter(|change| !change.follows_failure).count();
        (count > 0).then(|| format!("{} on {}", counted(count, "change"), counted(hosts_of(changes), "host")))
    };
    let of_entries = |entries: &[Entry]| extent(entries.iter().flat_map(|entry| &entry.changes).collect());
    let found = [
        (extent(unconditional(comparison).into_iter().flat_map(|(_, changes)| changes).collect()), ""),
        (of_entries(&comparison.behind_failures), " behind failures"),
        (of_entries(&comparison.if_not_in_vaults), " unless a skipped vault decides otherwise"),
    ];
    let found = Vec::from_iter(found.into_iter().filter_map(|(extent, condition)| Some(extent? + condition)));
    let found = match found.as_slice() {
        [] if comparison.is_empty() && comparison.gaps.is_empty() => NO_DIFFERENCE.to_owned(),
        [] if comparison.is_empty() => NONE_FOUND.to_owned(),
        [] => "No task differs on the hosts that both sides have.".to_owned(),
        parts => parts.join(", and ") + ".",
    };
    let gaps = match comparison.gaps.len() {
        0 => String::new(),
        count => format!(" {} {} not compared.", counted(count, "item"), if count == 1 { "was" } else { "were" }),
    };
    let open = match comparison.not_compared {
        0 => String::new(),
        count => format!(
            ", and {} not compared, or only in part, because of unknowns or unsaved secrets",
            HumanCount(count as u64)
        ),
    };
    let unrelated = match accounts.iter().filter(|account| account.effect == Effect::Unrelated).count() {
        0 => String::new(),
        count => format!(" The run does not read {}.", counted(count, "changed file")),
    };
    format!(
        "{found}{gaps} Of the tasks on all hosts, {} {} compared{open}.{unrelated}",
        HumanCount(comparison.compared as u64),
        if comparison.compared == 1 { "was" } else { "were" }
    )
}
