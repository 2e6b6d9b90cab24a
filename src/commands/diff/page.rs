//! A comparison for people: in the terminal, or as Markdown.

use std::fmt::Write;

use anstyle::Style;
use indicatif::HumanCount;
use playsim_engine::diff::{Cause, Change, Comparison, Data, Detail, FileLine, Kind, Recording};
use playsim_engine::inventory::Inventory;
use playsim_engine::source::FileId;
use playsim_engine::value::Value;

use crate::report::assumed;
use crate::report::diagnostic::inert;
use crate::report::hosts::{HostNames, HostSet};
use crate::report::style::{BOLD, DIM, FAIL, MAYBE, RUN, SKIP, Verbosity, counted, one_line};

const MOST_ENTRIES: usize = 25;
const MOST_CHANGES: usize = 5;
const MOST_DETAILS: usize = 4;
const MOST_DIFF_LINES: usize = 24;
const MOST_NAMES: usize = 10;
const WIDTH: usize = 160;

/// All text in them is inert.
pub struct Page {
    lines: Vec<Line>,
    summary: String,
    assumptions: Vec<String>,
}

enum Line {
    Heading { text: String, place: Option<String> },
    Change { kind: Kind, title: String, place: Option<String>, hosts: String },
    Detail(String),
    Diff(Vec<String>),
    More(String),
}

fn verb(kind: Kind) -> (&'static str, Style) {
    match kind {
        Kind::Fails => ("now fails", FAIL),
        Kind::NoLongerFails => ("no longer fails", RUN),
        Kind::Starts => ("now runs", RUN),
        Kind::Stops => ("no longer runs", SKIP),
        Kind::MayStart => ("may now run", MAYBE),
        Kind::MayStop => ("may no longer run", MAYBE),
        Kind::Changes => ("changes", MAYBE),
        Kind::SkippedOrUnreached => ("is reached, and skipped, on one side only", DIM),
    }
}

/// For a rendered file, or any other text of several lines.
pub fn unified_diff(detail: &Detail) -> Option<String> {
    let (base, head) = (detail.base.as_ref()?.as_text()?, detail.head.as_ref()?.as_text()?);
    let is_long = detail.path.ends_with("content") || [&base, &head].iter().any(|text| text.trim_end().contains('\n'));
    is_long.then(|| similar::TextDiff::from_lines(&*base, &*head).unified_diff().context_radius(2).to_string())
}

fn shown(value: &Option<Data>) -> String {
    let text = value.as_ref().map_or("nothing".to_owned(), |data| serde_json::json!(data).to_string());
    text.replace(r#"{"$secret":true}"#, Value::MASK).replace(r#"{"$undefined":true}"#, "undefined")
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
        let padding = if inventory.host_named(&host.name).is_some_and(|known| inventory.host(known).name == host.name) {
            " "
        } else {
            ""
        };
        let id = inventory.add_host(&format!("{}{padding}", host.name), FileId::label("a recording").whole());
        for name in &host.groups {
            let group = inventory.add_group(name);
            inventory.add_member(group, id);
        }
    }
    inventory.reconcile();
    inventory
}

impl Page {
    pub fn new(comparison: &Comparison, base: &Recording, head: &Recording, verbosity: Verbosity) -> Self {
        let most = |limit| if verbosity == Verbosity::Full { usize::MAX } else { limit };
        let mut lines = Vec::new();
        for (stop, when) in
            comparison.errors.iter().zip(["no longer", "now"]).filter_map(|(stop, when)| Some((stop.as_ref()?, when)))
        {
            lines.push(Line::Heading {
                text: one_line(&format!("The run {when} stops: {}", stop.message), most(2 * WIDTH)),
                place: place(stop.place.as_ref()),
            });
        }
        for (side, hosts, change) in
            [(head, &comparison.added_hosts, "added"), (base, &comparison.removed_hosts, "removed")]
        {
            let Some(first) = hosts.first() else { continue };
            let names: Vec<_> = hosts.iter().take(most(MOST_NAMES)).map(|at| side.hosts[*at].name.as_str()).collect();
            let text = format!(
                "{} {change}: {}{}",
                counted(hosts.len(), "host"),
                names.join(", "),
                if names.len() < hosts.len() { ", ..." } else { "" }
            );
            lines.push(Line::Heading {
                text: one_line(&text, usize::MAX),
                place: place(Some(&side.hosts[*first].place)),
            });
        }
        let inventory = if comparison.entries.is_empty() { Inventory::default() } else { inventory_of(head) };
        let everyone = head.hosts.iter().enumerate().filter(|(_, host)| !host.implicit).map(|(at, _)| at).collect();
        let (mut names, mut page) = (
            HostNames::new(&inventory, everyone),
            Self { lines, summary: summary(comparison), assumptions: head.assumptions_with(base) },
        );
        for (causes, changes) in comparison.entries.iter().take(most(MOST_ENTRIES)) {
            page.add_entry(causes, changes, &mut names, head, &most);
        }
        page.add_more(comparison.entries.len(), most(MOST_ENTRIES), "further cause");
        page
    }

    fn add_more(&mut self, count: usize, listed: usize, noun: &str) {
        if count > listed {
            self.lines.push(Line::More(format!("and {}; -v lists all", counted(count - listed, noun))));
        }
    }

    fn add_entry(
        &mut self,
        causes: &[Cause],
        changes: &[Change],
        names: &mut HostNames,
        head: &Recording,
        most: &dyn Fn(usize) -> usize,
    ) {
        self.lines.extend(causes.iter().map(|cause| Line::Heading {
            text: one_line(&cause.text, most(2 * WIDTH)),
            place: place(cause.place.as_ref()),
        }));
        for change in changes.iter().take(most(MOST_CHANGES)) {
            let (kind, title) = (change.kind, one_line(&change.title, WIDTH));
            self.lines.push(Line::Change {
                kind,
                title,
                place: place(change.place.as_ref()),
                hosts: names.of(&change.hosts),
            });
            self.lines.extend(change.reason.iter().map(|reason| Line::Detail(one_line(reason, most(2 * WIDTH)))));
            let example = if change.hosts.count_ones(..) > 1 {
                format!(" on {}", head.hosts[change.example].name)
            } else {
                String::new()
            };
            for detail in change.details.iter().take(most(MOST_DETAILS)) {
                let (base, head) = (shown(&detail.base), shown(&detail.head));
                let Some(diff) = unified_diff(detail) else {
                    let values = if base == head {
                        "a secret has changed".to_owned()
                    } else {
                        format!("{} -> {}", one_line(&base, most(WIDTH)), one_line(&head, most(WIDTH)))
                    };
                    self.lines.push(Line::Detail(one_line(&format!("{}{example}: {values}", detail.path), usize::MAX)));
                    continue;
                };
                self.lines.push(Line::Detail(one_line(&format!("{}{example}:", detail.path), WIDTH)));
                self.lines.push(Line::Diff(
                    diff.lines().take(most(MOST_DIFF_LINES)).map(|line| inert(line).into_owned()).collect(),
                ));
                self.add_more(diff.lines().count(), most(MOST_DIFF_LINES), "further line");
            }
            self.add_more(change.details.len(), most(MOST_DETAILS), "further value");
        }
        self.add_more(changes.len(), most(MOST_CHANGES), "further task");
    }

    pub fn text(&self) -> String {
        let (mut out, mut was_heading) = (String::new(), true);
        let dimmed =
            |place: &Option<String>| place.as_ref().map(|place| format!("  {DIM}{place}{DIM:#}")).unwrap_or_default();
        for line in &self.lines {
            let _ = match line {
                Line::Heading { text, place } => {
                    writeln!(out, "{}{BOLD}{text}{BOLD:#}{}", if was_heading { "" } else { "\n" }, dimmed(place))
                }
                Line::Change { kind, title, place, hosts } => {
                    let (verb, colour) = verb(*kind);
                    writeln!(out, "  {title}{}\n    {colour}{verb}{colour:#} on {hosts}", dimmed(place))
                }
                Line::Detail(text) => writeln!(out, "    {text}"),
                Line::Diff(lines) => lines.iter().try_for_each(|line| {
                    let colour = [('+', RUN), ('-', FAIL)]
                        .into_iter()
                        .find(|(sign, _)| line.starts_with(*sign))
                        .map_or(DIM, |(_, colour)| colour);
                    writeln!(out, "      {colour}{line}{colour:#}")
                }),
                Line::More(text) => writeln!(out, "  {DIM}{text}{DIM:#}"),
            };
            was_heading = matches!(line, Line::Heading { text, .. } if !text.starts_with(|c: char| c.is_ascii_digit()));
        }
        let gap = if out.is_empty() { "" } else { "\n" };
        format!("{out}{gap}{}\n{}", self.summary, assumed::lines(&self.assumptions))
    }

    /// The project's text stands only in code spans and blocks, where no markup, link or mention acts.
    pub fn markdown(&self) -> String {
        let mut out = format!("### playsim diff\n\n{}\n", self.summary);
        for assumption in &self.assumptions {
            let _ = writeln!(out, "\nAssumed: {}", code(&assumed::shown(assumption)));
        }
        let at =
            |place: &Option<String>| place.as_ref().map(|place| format!(" at {}", code(place))).unwrap_or_default();
        for line in &self.lines {
            let _ = match line {
                Line::Heading { text, place } => writeln!(out, "\n#### {}{}\n", code(text), at(place)),
                Line::Change { kind, title, place, hosts } => {
                    writeln!(out, "- {}{} **{}** on {}", code(title), at(place), verb(*kind).0, code(hosts))
                }
                Line::Detail(text) => writeln!(out, "  - {}", code(text)),
                Line::Diff(lines) => {
                    let fence = backticks(&lines.concat(), 3);
                    writeln!(out, "    {fence}diff\n    {}\n    {fence}", lines.join("\n    "))
                }
                Line::More(text) => writeln!(out, "- {text}"),
            };
        }
        out
    }
}

/// More backticks in a row than the text has.
fn backticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

fn code(text: &str) -> String {
    let (fence, padding) = (backticks(text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn summary(comparison: &Comparison) -> String {
    let changes = || comparison.entries.iter().flat_map(|(_, changes)| changes);
    let mut hosts = HostSet::new();
    changes().for_each(|change| hosts.union_with(&change.hosts));
    let found = match changes().count() {
        0 if comparison.is_empty() => "No difference.".to_owned(),
        0 => "No task differs on the hosts that both sides have.".to_owned(),
        count => format!("{} on {}.", counted(count, "change"), counted(hosts.count_ones(..), "host")),
    };
    let open = match comparison.not_compared {
        0 => String::new(),
        count => format!(
            ", and {} not compared, or only in part, because of unknowns or unsaved secrets",
            HumanCount(count as u64)
        ),
    };
    format!("{found} Of the tasks on all hosts, {} were compared{open}.", HumanCount(comparison.compared as u64))
}
