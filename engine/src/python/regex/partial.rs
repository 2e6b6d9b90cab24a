//! Whether a pattern matches a string that is known in part, whatever fills its gaps.

use regex_automata::Anchored;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;

use super::Pattern;
use super::translate::{END_BEFORE_NEWLINE, Subject, translate};
use crate::value::{Part, Parts};

/// A gap leads to every state that any text does. A pattern with more states than this is left undecided.
const MOST_STATES: usize = 256;

/// Runs an automaton over all fillings at once.
struct Fillings<'a> {
    automaton: &'a DFA,
    cache: Cache,
    /// Of the fillings that are still undecided.
    states: Vec<LazyStateID>,
    can_match: bool,
    can_miss: bool,
}

impl Fillings<'_> {
    /// Adds where a byte leads from `from`. `None` where the automaton gives up.
    fn follow(&mut self, from: LazyStateID, byte: u8) -> Option<()> {
        let next = self.automaton.next_state(&mut self.cache, from, byte).ok()?;
        self.can_match |= next.is_match();
        self.can_miss |= next.is_dead();
        if !(next.is_match() || next.is_dead() || self.states.contains(&next)) {
            self.states.push(next);
        }
        // Clearing the cache gives the states other numbers.
        (!next.is_quit() && self.cache.clear_count() == 0 && self.states.len() <= MOST_STATES).then_some(())
    }

    fn read(&mut self, part: &Part) -> Option<()> {
        let Part::Text(text) = part else {
            let mut done = 0;
            while let Some(&state) = self.states.get(done) {
                (0..=u8::MAX).try_for_each(|byte| self.follow(state, byte))?;
                done += 1;
            }
            return Some(());
        };
        let step = |byte| std::mem::take(&mut self.states).into_iter().try_for_each(|state| self.follow(state, byte));
        text.bytes().try_for_each(step)
    }
}

/// Whether some filling matches, and whether some does not. `None` for a pattern that needs backtracking.
fn outcomes(pattern: &str, parts: &Parts) -> Option<(bool, bool)> {
    let automaton = DFA::new(pattern).ok()?;
    let mut cache = automaton.create_cache();
    let first = automaton.start_state(&mut cache, &start::Config::new().anchored(Anchored::No)).ok()?;
    let mut fillings =
        Fillings { automaton: &automaton, cache, states: vec![first], can_match: false, can_miss: false };
    parts.as_slice().iter().try_for_each(|part| fillings.read(part))?;
    let Fillings { mut cache, states, mut can_match, mut can_miss, .. } = fillings;
    for state in states {
        let last = automaton.next_eoi_state(&mut cache, state).ok().filter(|_| cache.clear_count() == 0)?;
        *(if last.is_match() { &mut can_match } else { &mut can_miss }) = true;
    }
    Some((can_match, can_miss))
}

/// The function of Python's `re` that is asked.
#[derive(Clone, Copy)]
pub enum MatchType {
    Search,
    Match,
    FullMatch,
}

impl Pattern {
    /// Whether the pattern matches, if that is the same for every filling.
    pub fn decides(&self, parts: &Parts, how: MatchType) -> Option<bool> {
        let ends_with_newline = parts.end().is_empty() || parts.end().ends_with('\n');
        let pattern = translate(&self.source, self.flags, Subject { ascii: false, ends_with_newline }).ok()?.pattern;
        let pattern = match how {
            MatchType::Search => pattern,
            MatchType::Match => format!(r"\A(?:{pattern})"),
            MatchType::FullMatch => format!(r"\A(?:{pattern})\z"),
        };
        // An automaton cannot look ahead for `$`, so one anchor that matches less and one that matches more stand in.
        let with_end = |anchor| outcomes(&pattern.replace(END_BEFORE_NEWLINE, anchor), parts);
        let (can_match, can_miss) = with_end(r"\z")?;
        let can_match = can_match || (pattern.contains(END_BEFORE_NEWLINE) && with_end("(?m:$)")?.0);
        (can_match != can_miss).then_some(can_match)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Flags, compile};
    use crate::value::{Cause, CauseKind, Parts};

    #[test]
    fn only_what_holds_for_every_filling_is_decided() {
        for (pattern, glob, verdict) in [
            ("[.]tgz$", "tool-*.tgz", Some(true)),
            ("[.]zip$", "tool-*.tgz", Some(false)),
            ("^lib", "tool-*", Some(false)),
            ("^a$", "a\n*", None),
            ("x86", "tool-*.tgz", None),
            ("^tool.*tgz", "tool-*.tgz", None),
            ("(?i)TOOL", "*tool*", Some(true)),
            (r"(a)\1", "aa*", None),
        ] {
            let parts = Parts::from_glob(glob, &Cause::new(CauseKind::Clock, "the time"));
            assert_eq!(
                compile(pattern, Flags::empty()).unwrap().decides(&parts, super::MatchType::Search),
                verdict,
                "{pattern}"
            );
        }
    }
}
