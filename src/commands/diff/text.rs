//! A comparison in the terminal.

use std::fmt::Write;

use super::page::{GAPS, Line, Page, Section, WITHOUT_EFFECT};
use crate::report::assumed;
use crate::report::style::{BOLD, DIM, FAIL, MAYBE, RUN};

fn dimmed(place: &Option<String>) -> String {
    place.as_ref().map(|place| format!("  {DIM}{place}{DIM:#}")).unwrap_or_default()
}

fn of_section(section: &Section) -> String {
    let mut out = String::new();
    for (text, place) in &section.headings {
        let _ = writeln!(out, "{BOLD}{text}{BOLD:#}{}", dimmed(place));
    }
    if !section.targets.is_empty() {
        let _ = writeln!(out, "  {DIM}in {}{DIM:#}", section.named_targets());
    }
    for line in &section.lines {
        let _ = match line {
            Line::Change { verb: (verb, colour), title, place, hosts, .. } => {
                writeln!(out, "  {title}{}\n    {colour}{verb}{colour:#} on {hosts}", dimmed(place))
            }
            Line::Detail(text) => writeln!(out, "    {text}"),
            Line::Diff(lines) => lines.iter().try_for_each(|line| {
                let colour = [('+', RUN), ('-', FAIL)].into_iter().find(|(sign, _)| line.starts_with(*sign));
                let colour = colour.map_or(DIM, |(_, colour)| colour);
                writeln!(out, "      {colour}{line}{colour:#}")
            }),
            Line::More(text) => writeln!(out, "  {DIM}{text}{DIM:#}"),
        };
    }
    out
}

pub fn of(page: &Page) -> String {
    let mut paragraphs: Vec<_> = page.sections.iter().map(of_section).collect();
    paragraphs.extend(page.more.iter().map(|more| format!("{DIM}{more}{DIM:#}\n")));
    for (title, sections) in &page.conditional {
        paragraphs.push(format!("{MAYBE}{title}:{MAYBE:#}\n"));
        paragraphs.extend(sections.iter().map(of_section));
    }
    let gap = |(file, reason): &(Option<String>, String)| match file {
        Some(file) => format!("  {BOLD}{file}{BOLD:#}: {reason}\n"),
        None => format!("  {reason}\n"),
    };
    let gaps: String = page.gaps.iter().map(gap).collect();
    paragraphs.extend((!gaps.is_empty()).then(|| format!("{MAYBE}{GAPS}:{MAYBE:#}\n{gaps}")));
    let harmless: String = page.without_effect.iter().map(|file| format!("  {file}\n")).collect();
    paragraphs.extend((!harmless.is_empty()).then(|| format!("{DIM}{WITHOUT_EFFECT}:{DIM:#}\n{harmless}")));
    let notes: String = page.notes.iter().map(|note| format!("Note: {note}\n")).collect();
    paragraphs.push(format!("{}\n{notes}{}", page.summary, assumed::lines(&page.assumptions)));
    paragraphs.join("\n")
}
