//! The comparisons of several targets as one report.

use std::collections::{BTreeSet, HashSet};

use ecow::EcoString;
use indexmap::IndexMap;
use playsim_engine::diff::Effect;
use playsim_engine::source::{Diagnostic, World};
use playsim_engine::standing::{Standing, sentences};
use serde_json::{Value, json};

use super::page::{Line, Page, Section};
use super::{Report, json};
use crate::report::diagnostic;
use crate::report::style::{Verbosity, counted, one_line};

const ENTRIES: [&str; 3] = ["entries", "behind_failures", "if_not_in_vaults"];
const LISTS: [&str; 5] = ["hosts_added", "hosts_removed", "changed_but_not_compared", "notes", "assumptions"];

pub struct Merged {
    pub has_gaps: bool,
    /// Of the first target that cannot be compared.
    pub error: Option<Diagnostic>,
    /// Of all runs, so that each is put in one sentence.
    pub assumptions: BTreeSet<Standing>,
    runs: usize,
    pub differing_runs: usize,
    verbosity: Verbosity,
    page: Page,
    json: Option<Value>,
    effects: IndexMap<EcoString, Effect>,
    warned: HashSet<Diagnostic>,
}

fn extend_with_new<T: PartialEq>(all: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}

fn list<'j>(report: &'j mut Value, key: &str) -> &'j mut Vec<Value> {
    if !report[key].is_array() {
        report[key] = json!([]);
    }
    report[key].as_array_mut().expect("it has just been made one")
}

/// A change that both have is shown once, with the hosts of both.
fn merge_lines(all: &mut Vec<Line>, more: Vec<Line>) {
    let mut is_known = false;
    for line in more {
        if let Line::Change { verb, title, place, hosts, signature } = &line {
            let known = all.iter_mut().find_map(|known| match known {
                Line::Change { verb: a, title: b, place: c, hosts, signature: d }
                    if (a.0, &*b, &*c, &*d) == (verb.0, title, place, signature) =>
                {
                    Some(hosts)
                }
                _ => None,
            });
            is_known = known.is_some();
            if let Some(known) = known.filter(|known| !known.split("; ").any(|part| part == hosts)) {
                *known += &format!("; {hosts}");
            }
        }
        all.extend((!is_known).then_some(line));
    }
}

fn merge_sections(all: &mut Vec<Section>, more: Vec<Section>, label: &str) {
    for section in more {
        let at = all.iter().position(|known| known.headings == section.headings).unwrap_or_else(|| {
            all.push(Section { headings: section.headings, extent: section.extent, ..Section::default() });
            all.len() - 1
        });
        let known = &mut all[at];
        merge_lines(&mut known.lines, section.lines);
        known.has_failure |= section.has_failure;
        extend_with_new(&mut known.targets, [one_line(label, usize::MAX)]);
        if known.targets.len() > 1 {
            known.extent = format!("in {}", counted(known.targets.len(), "run"));
        }
    }
}

impl Merged {
    pub fn new(runs: usize, is_json: bool, verbosity: Verbosity) -> Self {
        let (has_gaps, error, differing_runs, page, effects, warned, assumptions) = Default::default();
        Self {
            has_gaps,
            error,
            assumptions,
            runs,
            differing_runs,
            verbosity,
            page,
            json: is_json.then(|| json!({})),
            effects,
            warned,
        }
    }

    /// Prints those that no earlier target had.
    pub fn warn(&mut self, mut warnings: Vec<Diagnostic>, world: &dyn World) {
        warnings.retain(|warning| self.warned.insert(warning.clone()));
        diagnostic::print_all(&warnings, world);
    }

    pub fn add_gap(&mut self, reason: String) {
        self.has_gaps = true;
        self.page.gaps.push((None, one_line(&reason, usize::MAX)));
        self.json
            .iter_mut()
            .for_each(|all| list(all, "changed_but_not_compared").push(json!({"file": null, "reason": reason})));
    }

    pub fn add(&mut self, label: &str, report: &Report) {
        self.differing_runs += usize::from(!report.comparison.is_empty());
        self.has_gaps |= !report.comparison.gaps.is_empty();
        let weight = |effect: &Effect| {
            [Effect::Unrelated, Effect::None, Effect::Cause].iter().position(|one| one == effect).unwrap_or(usize::MAX)
        };
        for account in &report.accounts {
            let known = self.effects.entry(account.file.clone()).or_insert(account.effect);
            *known = std::cmp::max_by_key(*known, account.effect, weight);
        }
        match &mut self.json {
            Some(all) => add_json(all, json::of(report), label),
            None if self.runs == 1 => self.page = Page::new(report, self.verbosity),
            None => self.add_page(Page::new(report, self.verbosity), label),
        }
    }

    fn add_page(&mut self, page: Page, label: &str) {
        let all = &mut self.page;
        merge_sections(&mut all.sections, page.sections, label);
        for (title, sections) in page.conditional {
            let at = all.conditional.iter().position(|(known, _)| *known == title).unwrap_or_else(|| {
                all.conditional.push((title, Vec::new()));
                all.conditional.len() - 1
            });
            merge_sections(&mut all.conditional[at].1, sections, label);
        }
        for (file, reason) in page.gaps {
            if !all.gaps.iter().any(|known| known.0 == file && (file.is_some() || known.1.starts_with(&reason))) {
                all.gaps.push((file, format!("{reason} (in {})", one_line(label, usize::MAX))));
            }
        }
        all.more = all.more.take().or(page.more);
        extend_with_new(&mut all.notes, page.notes);
    }

    pub fn into_page(mut self) -> Page {
        let (runs, gaps) = (self.runs, self.page.gaps.len());
        if runs == 1 {
            // A gap that is no run's own has come after the summary.
            if self.has_gaps {
                self.page.summary = self.page.summary.replace(super::page::NO_DIFFERENCE, super::page::NONE_FOUND);
            }
            return self.page;
        }
        let with = |effect| {
            self.effects.iter().filter(move |(_, own)| **own == effect).map(|(file, _)| one_line(file, usize::MAX))
        };
        let found = match (self.differing_runs, gaps) {
            (0, 0) => format!("{} All {runs} runs were compared.", super::page::NO_DIFFERENCE),
            (0, _) => super::page::NONE_FOUND.to_owned(),
            (count, _) => format!("Differences in {count} of {runs} runs."),
        };
        let gaps = (gaps > 0).then(|| format!(" Not compared: {}.", counted(gaps, "item")));
        let unread = Some(with(Effect::Unrelated).count()).filter(|count| *count > 0);
        let unread = unread.map(|count| format!(" No run reads {}.", counted(count, "changed file")));
        let summary = [Some(found), gaps, unread].into_iter().flatten().collect();
        self.page.sections.sort_by_key(|section| !section.has_failure);
        let assumptions = sentences(&Vec::from_iter(self.assumptions));
        Page { summary, assumptions, without_effect: with(Effect::None).collect(), ..self.page }
    }

    pub fn into_json(self) -> Value {
        let mut all = self.json.unwrap_or_default();
        if self.runs > 1 {
            all["assumptions"] = sentences(&Vec::from_iter(self.assumptions)).into();
        }
        all["changed_files"] =
            self.effects.iter().map(|(file, effect)| json!({"file": file, "effect": effect})).collect();
        all
    }
}

fn add_json(all: &mut Value, mut own: Value, label: &str) {
    let targets = json!(Vec::from_iter(Some(label).filter(|label| !label.is_empty())));
    for key in ENTRIES {
        let (known, earlier) = (list(all, key), std::mem::take(list(&mut own, key)));
        let count = known.len();
        for mut entry in earlier {
            match known[..count].iter_mut().find(|known| known["causes"] == entry["causes"]) {
                Some(known) => {
                    extend_with_new(list(known, "changes"), std::mem::take(list(&mut entry, "changes")));
                    extend_with_new(list(known, "targets"), [label.into()]);
                }
                None => {
                    entry["targets"] = targets.clone();
                    known.push(entry);
                }
            }
        }
    }
    for key in LISTS {
        let (known, more) = (list(all, key), std::mem::take(list(&mut own, key)));
        let seen = HashSet::<_>::from_iter(known.iter().map(Value::to_string));
        known.extend(more.into_iter().filter(|item| !seen.contains(&item.to_string())));
    }
    for key in ["compared", "not_compared"] {
        all[key] = (all[key].as_u64().unwrap_or(0) + own[key].as_u64().unwrap_or(0)).into();
    }
    for side in ["base", "head"] {
        if all[side]["error"].is_null() {
            all[side] = own[side].take();
        }
    }
}
