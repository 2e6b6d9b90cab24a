//! Which rules apply, and where they do not.

use rustc_hash::FxHashMap;

use super::{Finding, Rule};
use crate::loader::Loader;
use crate::python::fnmatch;
use crate::source::{Diagnostic, FileId, Location};

const MARKER: &str = "playsim: ignore";

#[derive(Default)]
pub struct Selection {
    switched: FxHashMap<&'static str, bool>,
    /// A rule, and a pattern for the files that it leaves alone.
    exceptions: Vec<(&'static str, String)>,
}

impl Selection {
    /// Leaves the files that match `pattern` alone.
    pub fn except(&mut self, rule: &Rule, pattern: String) {
        self.exceptions.push((rule.name, pattern));
    }

    pub fn enable(&mut self, rule: &Rule) {
        self.switched.insert(rule.name, true);
    }

    pub fn disable(&mut self, rule: &Rule) {
        self.switched.insert(rule.name, false);
    }

    pub fn has(&self, rule: &Rule) -> bool {
        self.switched.get(rule.name).copied().unwrap_or(rule.is_default)
    }
}

/// With no rules, it is for all.
struct Comment {
    lines: std::ops::RangeInclusive<u32>,
    rules: Option<Vec<&'static str>>,
}

pub(super) struct Silencer<'a> {
    loader: &'a Loader,
    selection: &'a Selection,
    comments: FxHashMap<FileId, Vec<Comment>>,
}

impl<'a> Silencer<'a> {
    pub fn new(loader: &'a Loader, selection: &'a Selection) -> Self {
        Self { loader, selection, comments: FxHashMap::default() }
    }

    pub fn silences(&mut self, finding: &Finding) -> bool {
        let (rule, path) = (finding.rule.name, self.loader.show(finding.location.file.path()).to_string());
        let mut places = [finding.location].into_iter().chain(finding.notes.iter().map(|note| note.location));
        self.selection.exceptions.iter().any(|(name, pattern)| *name == rule && fnmatch(pattern, &path))
            || places.any(|place| self.has_comment(place, rule))
    }

    fn has_comment(&mut self, place: Location, rule: &str) -> bool {
        let comments = self.comments.entry(place.file).or_insert_with(|| comments_in(self.loader, place.file));
        let is_for_rule = |comment: &Comment| comment.rules.as_ref().is_none_or(|rules| rules.contains(&rule));
        comments.iter().any(|comment| comment.lines.contains(&place.line.max(1)) && is_for_rule(comment))
    }
}

fn comments_in(loader: &Loader, file: FileId) -> Vec<Comment> {
    let text = super::words::text_of(loader, file);
    let comment = |(line, number): (&str, u32)| {
        let (before, after) = line.split_once(MARKER)?;
        let code = before.trim_end().strip_suffix(['#', ';'])?.trim_start_matches('\u{feff}').trim();
        let known = |name: &str| {
            let rule = Rule::named(name.trim());
            rule.map_err(|error| loader.warnings.add(error.at(file.at(number, 0)))).ok().map(|rule| rule.name)
        };
        let rules = match after.trim_start().strip_prefix('[') {
            Some(list) => Some(list.split(']').next()?.split(',').filter_map(known).collect()),
            None if matches!(after.trim(), "" | "#}") => None,
            None => {
                let warning = Diagnostic::warning("this comment silences nothing").at(file.at(number, 0));
                loader.warnings.add(warning.help(format!("write '# {MARKER}[RULE]'")));
                return None;
            }
        };
        Some(Comment { lines: number..=number + u32::from(matches!(code, "" | "{")), rules })
    };
    text.lines().zip(1..).filter_map(comment).collect()
}
