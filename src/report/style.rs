//! Colours and small phrases. A stream of `anstream` strips the colours where they are not wanted.

use anstyle::{AnsiColor, Style};
use playsim_engine::execute::Verdict;

use super::diagnostic::inert;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RUN: Style = AnsiColor::Green.on_default();
pub const SKIP: Style = AnsiColor::Cyan.on_default();
pub const MAYBE: Style = AnsiColor::Yellow.on_default();
pub const FAIL: Style = AnsiColor::Red.on_default().bold();

/// Whether long lists and values are cut short.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Brief,
    Full,
}

impl Verbosity {
    /// By how often `-v` is given.
    pub fn of(flags: u8) -> Self {
        if flags > 0 { Self::Full } else { Self::Brief }
    }
}

pub fn of_verdict(verdict: &Verdict) -> Style {
    match verdict {
        Verdict::Run => RUN,
        Verdict::Skip(_) => SKIP,
        Verdict::Maybe(_) => MAYBE,
        Verdict::Fail(_) => FAIL,
    }
}

/// `1 host`, `12,000 hosts`
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// The first few, and how many more there are.
pub fn some_of<'a>(all: impl ExactSizeIterator<Item = &'a String>, most: usize) -> String {
    let rest = all.len().checked_sub(most).filter(|rest| *rest > 0).map(|rest| format!(" and {rest} more"));
    Vec::from_iter(all.take(most).map(String::as_str)).join(", ") + &rest.unwrap_or_default()
}

/// The user's text on one line, inert, and cut after `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", inert(&line[..end])),
        None => inert(&line).into_owned(),
    }
}
