use super::finding::Collector;
use super::view::{AtTask, Whole};
use crate::source::Diagnostic;

pub struct Rule {
    /// Users write it in comments and in `playsim.yml`, so it never changes.
    pub name: &'static str,
    /// One line.
    pub summary: &'static str,
    /// In Markdown.
    pub manual: &'static str,
    pub example: super::Example,
    pub is_default: bool,
    pub(super) start: fn() -> Box<dyn Check>,
}

impl Rule {
    /// In Markdown.
    pub fn entry(&self) -> String {
        format!("{}\n\n{}", self.manual, self.example.shown())
    }

    pub fn named(name: &str) -> Result<&'static Self, Diagnostic> {
        super::RULES.iter().find(|rule| rule.name == name).ok_or_else(|| {
            let error = Diagnostic::error(format!("there is no rule '{name}'"));
            error.help("playsim check --list-rules names them").suggest(name, super::RULES.iter().map(|rule| rule.name))
        })
    }
}

/// A rule's logic, with what it keeps during one run.
pub(super) trait Check {
    fn task(&mut self, _at: &AtTask, _out: &mut Collector) {}

    fn notified(&mut self, _notification: &crate::simulate::Notification) {}

    fn finish(&mut self, _whole: &Whole, _out: &mut Collector) {}
}
