//! A comparison as a comment on a pull request. The project's text stands only in code, where no markup, link or
//! mention acts.

use std::fmt::Write;

use super::page::{GAPS, Line, Page, Section, WITHOUT_EFFECT};
use crate::report::assumed;
use crate::report::style::counted;

/// GitHub takes 65,536 characters. This counts bytes, and leaves room for what a workflow adds.
const MOST_BYTES: usize = 60_000;
/// The shares of that: so that one part cannot push out the others.
const MOST_SECTION_BYTES: usize = 12_000;
const MOST_GAP_BYTES: usize = 20_000;
const MOST_LIST_BYTES: usize = 4_000;
const MOST_CODE_CHARACTERS: usize = 1_000;

fn shortened(text: &str) -> String {
    text.char_indices().nth(MOST_CODE_CHARACTERS).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// More backticks in a row than the text has.
fn backticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

fn code(text: &str) -> String {
    let text = shortened(text);
    let (fence, padding) = (backticks(&text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn at(place: &Option<String>) -> String {
    place.as_ref().map(|place| format!(" at {}", code(place))).unwrap_or_default()
}

/// As many of the pieces as fit, and how many do not.
fn fitting(pieces: impl IntoIterator<Item = String>, most: usize) -> (String, usize) {
    let (mut text, mut left_out) = (String::new(), 0);
    for piece in pieces {
        if left_out == 0 && text.len() + piece.len() <= most { text += &piece } else { left_out += 1 }
    }
    (text, left_out)
}

fn list(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let (text, left_out) = fitting(items.into_iter().map(|item| format!("- {item}\n")), most);
    if left_out == 0 { text } else { format!("{text}- and {left_out} more, left out to fit into a comment\n") }
}

fn folded(summary: &str, is_open: bool, body: &str) -> String {
    format!("<details{}><summary>{summary}</summary>\n\n{body}\n</details>\n", if is_open { " open" } else { "" })
}

fn of_line(line: &Line) -> String {
    match line {
        Line::Change { verb, title, place, hosts, .. } => {
            format!("- {}{} **{}** on {}\n", code(title), at(place), verb.0, code(hosts))
        }
        Line::Detail(text) => format!("  - {}\n", code(text)),
        Line::Diff(lines) => {
            let (body, left_out) =
                fitting(lines.iter().map(|line| format!("    {}\n", shortened(line))), MOST_SECTION_BYTES / 2);
            let (fence, rest) = (backticks(&body, 3), counted(left_out, "further line"));
            let rest =
                if left_out > 0 { format!("  - {rest} left out to fit into a comment\n") } else { String::new() };
            format!("    {fence}diff\n{body}    {fence}\n{rest}")
        }
        Line::More(text) => format!("- {text}\n"),
    }
}

fn of_section(section: &Section) -> String {
    let mut out: String =
        section.headings.iter().map(|(text, place)| format!("\n#### {}{}\n", code(text), at(place))).collect();
    let (mut body, left_out) = fitting(section.lines.iter().map(of_line), MOST_SECTION_BYTES);
    if left_out > 0 {
        let _ = writeln!(body, "- {} left out to fit into a comment", counted(left_out, "further line"));
    }
    if !section.targets.is_empty() {
        let _ = writeln!(out, "\nIn {}", code(&section.named_targets()));
    }
    if !body.is_empty() {
        let _ = write!(out, "\n{}", folded(&section.extent, section.has_failure, &body));
    }
    out
}

pub fn of(page: &Page) -> String {
    let mut start = format!("### playsim diff\n\n{}\n", page.summary);
    start.extend(page.notes.iter().map(|note| format!("\nNote: {}\n", code(note))));
    if !page.gaps.is_empty() {
        let gap = |(file, reason): &(Option<String>, String)| {
            file.as_ref().map_or_else(|| code(reason), |file| format!("{}: {}", code(file), code(reason)))
        };
        let _ = write!(start, "\n**{GAPS}:**\n\n{}", list(page.gaps.iter().map(gap), MOST_GAP_BYTES));
    }
    let mut end = String::new();
    let assumed = Vec::from_iter(page.assumptions.iter().map(|assumption| assumed::shown(assumption)));
    for (title, items) in [(WITHOUT_EFFECT, &page.without_effect), ("Assumed", &assumed)] {
        if !items.is_empty() {
            let body = list(items.iter().map(|item| code(item)), MOST_LIST_BYTES);
            let _ = write!(end, "\n{}", folded(&format!("{title}: {}", items.len()), false, &body));
        }
    }
    let behind = page.conditional.iter().flat_map(|(title, sections)| {
        let title = move |at: usize| if at == 0 { format!("\n**{title}:**\n") } else { String::new() };
        sections.iter().enumerate().map(move |(at, section)| title(at) + &of_section(section))
    });
    let room = MOST_BYTES.saturating_sub(start.len() + end.len());
    let (mut middle, left_out) = fitting(page.sections.iter().map(of_section).chain(behind), room);
    if left_out > 0 {
        let _ = writeln!(
            middle,
            "\n**Left out to fit into a comment:** {}. `playsim diff` in a terminal has all.",
            counted(left_out, "further cause")
        );
    }
    middle.extend(page.more.iter().map(|more| format!("\n{more}\n")));
    start + &middle + &end
}
