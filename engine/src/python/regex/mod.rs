//! Python's `re` module, on fancy-regex.

mod cost;
mod partial;
mod replacement;
mod translate;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fancy_regex::{Regex, RegexBuilder, RegexInput};
use rustc_hash::FxHashMap;

use self::cost::Rescans;
pub use self::partial::MatchType;
use self::translate::{Subject, translate};
use crate::budget;
use crate::limits::{self, Limit};
use crate::value::{ErrorKind, Fault, Outcome};

const BACKTRACKING: Limit = Limit { what: "backtracking steps in one regular expression", most: 5_000_000 };
/// The engine does not say how far it backtracked. So a search gets each of these limits in turn, and pays for those
/// that it has used up.
const TIERS: [usize; 6] = [1 << 8, 1 << 11, 1 << 14, 1 << 17, 1 << 20, BACKTRACKING.most];
/// In a shorter text, scanning again costs little.
const LONG_TEXT: usize = 512;
const MOST_CACHED: usize = 2048;

bitflags::bitflags! {
    /// With the values that Python gives them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const IGNORECASE = 2;
        const MULTILINE = 8;
        const DOTALL = 16;
        const UNICODE = 32;
        const VERBOSE = 64;
        const ASCII = 256;
        /// Allows `(?i)` in the middle of a pattern, as Python did before 3.11.
        const LATE_GLOBAL_FLAGS = 1 << 15;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Search,
    Start,
    Whole,
    /// At the start, and not empty.
    Advancing,
}

type Program = OnceLock<Result<Box<Regex>, String>>;

#[derive(Debug)]
pub struct Pattern {
    source: String,
    flags: Flags,
    groups: Vec<Option<String>>,
    /// One program for each tier, mode and kind of subject, built when first needed.
    programs: [[Program; 12]; TIERS.len()],
    rescans: OnceLock<Rescans>,
}

/// The spans of a match, from group 0.
#[derive(Clone, Debug)]
pub struct Match<'t> {
    text: &'t str,
    spans: Vec<Option<Range<usize>>>,
}

impl<'t> Match<'t> {
    /// In bytes.
    pub fn range(&self) -> Range<usize> {
        self.spans[0].clone().unwrap_or_default()
    }

    pub fn as_str(&self) -> &'t str {
        &self.text[self.range()]
    }

    /// `None` for a group that took no part in the match.
    pub fn group(&self, number: usize) -> Option<&'t str> {
        Some(&self.text[self.spans.get(number)?.clone()?])
    }

    /// From group 1.
    pub fn groups(&self) -> impl Iterator<Item = Option<&'t str>> {
        (1..self.spans.len()).map(|number| self.group(number))
    }
}

/// Python's `re.compile`. Each thread keeps its own patterns, so that none waits for another.
pub fn compile(pattern: &str, flags: Flags) -> Outcome<Arc<Pattern>> {
    thread_local! {
        static CACHE: RefCell<FxHashMap<Flags, FxHashMap<String, Arc<Pattern>>>> = RefCell::default();
    }
    CACHE.with_borrow_mut(|cache| {
        let cache = cache.entry(flags).or_default();
        if let Some(compiled) = cache.get(pattern) {
            return Ok(compiled.clone());
        }
        let checked = translate(pattern, flags, Subject { ascii: true, ends_with_newline: false });
        let groups = checked.map_err(|why| Fault::error(format!("bad regular expression: {why}")))?.groups;
        let compiled = Arc::new(Pattern {
            source: pattern.into(),
            flags,
            groups,
            programs: Default::default(),
            rescans: OnceLock::new(),
        });
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        cache.insert(pattern.into(), compiled.clone());
        Ok(compiled)
    })
}

/// Python's `re.escape`.
pub fn escape(text: &str) -> String {
    let backslash = |c| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c).then_some('\\');
    text.chars().flat_map(|c| backslash(c).into_iter().chain([c])).collect()
}

impl Subject {
    fn of(text: &str) -> Self {
        Self { ascii: text.is_ascii(), ends_with_newline: text.ends_with('\n') }
    }
}

impl Pattern {
    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.groups.iter().position(|group| group.as_deref() == Some(name)).map(|at| at + 1)
    }

    fn program(&self, tier: usize, mode: Mode, subject: Subject) -> Outcome<&Regex> {
        let slot = (mode as usize).saturating_sub(1) * 4
            + usize::from(subject.ascii) * 2
            + usize::from(subject.ends_with_newline);
        let program = self.programs[tier][slot].get_or_init(|| {
            let pattern = translate(&self.source, self.flags, subject)?.pattern;
            let end = match mode {
                Mode::Whole => r"\z",
                Mode::Advancing => r"(?!\G)",
                Mode::Search | Mode::Start => "",
            };
            let built = RegexBuilder::new(&(pattern + end)).backtrack_limit(TIERS[tier]).build();
            built.map(Box::new).map_err(|error| error.to_string())
        });
        program.as_deref().map_err(|why| Fault::unsupported(format!("a regular expression ({why})")))
    }

    fn attempt<T>(
        &self,
        mode: Mode,
        subject: Subject,
        search: impl Fn(&Regex) -> fancy_regex::Result<T>,
    ) -> Outcome<T> {
        for (tier, steps) in TIERS.into_iter().enumerate() {
            if let Ok(found) = search(self.program(tier, mode, subject)?) {
                return Ok(found);
            }
            budget::spend(100 * steps)?;
        }
        Err(Fault::of_kind(ErrorKind::Limit, BACKTRACKING.message()))
    }

    /// `None` for a short text.
    fn rescans(&self, text: &str) -> Option<&Rescans> {
        let analyse = || {
            let translated = translate(&self.source, self.flags, Subject { ascii: false, ends_with_newline: false });
            translated.map_or_else(|_| Rescans::default(), |translated| Rescans::of(&translated.pattern))
        };
        (text.len() > LONG_TEXT).then(|| self.rescans.get_or_init(analyse))
    }

    /// Pays for one pass over a string.
    fn enter(&self, text: &str, mode: Mode) -> Outcome<Subject> {
        let again = self.rescans(text).filter(|_| mode == Mode::Search).map_or(0, |it| it.of_one_search(text));
        budget::spend(again.saturating_add(2 * text.len()))?;
        Ok(Subject::of(text))
    }

    fn test(&self, text: &str, mode: Mode) -> Outcome<bool> {
        self.attempt(mode, self.enter(text, mode)?, |program| match mode {
            Mode::Search => program.is_match(text),
            _ => program.find_input(RegexInput::new(text).anchored(true)).map(|found| found.is_some()),
        })
    }

    fn run<'t>(&self, text: &'t str, subject: Subject, from: usize, mode: Mode) -> Outcome<Option<Match<'t>>> {
        budget::spend(100)?;
        let input = || RegexInput::new(text).from_pos(from).anchored(mode != Mode::Search);
        let captures = self.attempt(mode, subject, |program| program.captures_input(input()))?;
        Ok(captures.map(|captures| {
            let spans = (0..=self.groups.len()).map(|number| captures.get(number).map(|group| group.range()));
            Match { text, spans: spans.collect() }
        }))
    }

    /// Whether `re.search` finds anything.
    pub fn is_found_in(&self, text: &str) -> Outcome<bool> {
        self.test(text, Mode::Search)
    }

    /// Whether `re.match` does.
    pub fn matches_start(&self, text: &str) -> Outcome<bool> {
        self.test(text, Mode::Start)
    }

    /// Whether `re.fullmatch` does.
    pub fn matches_whole(&self, text: &str) -> Outcome<bool> {
        self.test(text, Mode::Whole)
    }

    pub fn search<'t>(&self, text: &'t str) -> Outcome<Option<Match<'t>>> {
        self.run(text, self.enter(text, Mode::Search)?, 0, Mode::Search)
    }

    /// Python's `re.match`.
    pub fn match_start<'t>(&self, text: &'t str) -> Outcome<Option<Match<'t>>> {
        self.run(text, self.enter(text, Mode::Start)?, 0, Mode::Start)
    }

    /// Python's `re.finditer`: an empty match may touch the match before it, and a longer one may start where it is.
    pub fn find_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Outcome<Match<'t>>> {
        let subject = self.enter(text, Mode::Search);
        let mut unpaid = self.rescans(text).map_or(0, |rescans| rescans.of_all_searches(text));
        let mut previous: Option<Range<usize>> = None;
        let mut step = move || {
            let mut from = previous.as_ref().map_or(0, |range| range.end);
            let (subject, due) = (subject.clone()?, unpaid.min(2 * (text.len() - from)));
            unpaid -= due;
            budget::spend(due)?;
            let mut found = None;
            if previous.as_ref().is_some_and(Range::is_empty) {
                let Some(next) = text[from..].chars().next() else { return Ok(None) };
                found = self.run(text, subject, from, Mode::Advancing)?;
                from += next.len_utf8();
            }
            if found.is_none() {
                found = self.run(text, subject, from, Mode::Search)?;
            }
            previous = Some(found.as_ref().map_or(text.len()..text.len(), Match::range));
            Ok(found)
        };
        std::iter::from_fn(move || step().transpose())
    }

    /// Python's `re.subn`: the text with at most `most` matches replaced, and their number.
    pub fn substitute(&self, text: &str, replacement: &str, most: usize) -> Outcome<(String, usize)> {
        let pieces = replacement::parse(replacement, self)?;
        let (mut out, mut copied, mut count) = (String::new(), 0, 0);
        for found in self.find_iter(text).take(most) {
            let found = found?;
            out.push_str(&text[copied..found.range().start]);
            for piece in &pieces {
                let piece = piece.text(&found);
                limits::TEXT_BYTES.check(out.len() + piece.len())?;
                out.push_str(piece);
            }
            (copied, count) = (found.range().end, count + 1);
        }
        out.push_str(&text[copied..]);
        Ok((out, count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sub(pattern: &str, replacement: &str, text: &str) -> String {
        compile(pattern, Flags::empty()).unwrap().substitute(text, replacement, usize::MAX).unwrap().0
    }

    #[test]
    fn replaces_as_python_does() {
        assert_eq!(sub("(.*)", r"<\1>", "ab"), "<ab><>");
        assert_eq!(sub("x*", "-", "abxd"), "-a-b--d-");
        assert_eq!(sub("|a", "-", "a"), "---");
        assert_eq!(sub("^", "#", "ab"), "#ab");
        assert_eq!(sub("b$", r"\n", "ab\n"), "a\n\n");
        assert_eq!(sub(r"(?i)(?P<x>[[\w])(?P=x){,2}", r"\g<x>", "aAa[[éé"), "a[é");
        assert_eq!(sub(r"(?x) a \  b # c", r"\.", "a b"), r"\.");
        assert_eq!(sub(r"(?<=a)\b{x}", "", "a{x}"), "a");
    }

    #[test]
    fn anchors_by_mode() {
        let pattern = compile("b|bc", Flags::empty()).unwrap();
        assert!(pattern.is_found_in("abc").unwrap() && !pattern.matches_start("abc").unwrap());
        assert!(pattern.matches_whole("bc").unwrap() && !pattern.matches_whole("bcd").unwrap());
    }

    #[test]
    fn refuses_what_python_refuses() {
        for pattern in ["*a", "a**", "(", ")", "[a", r"\q", r"\1", "(?<=a+)b", "(?<n>a)", "a(?i)", "[z-a]", r"\p{L}"] {
            assert!(compile(pattern, Flags::empty()).is_err(), "{pattern}");
        }
    }

    #[test]
    fn backtracking_is_bounded() {
        let outcome = compile(r"(a*)*\1b", Flags::empty()).unwrap().is_found_in(&("a".repeat(60) + "cb"));
        assert!(matches!(outcome, Err(Fault::Error(error)) if error.kind == ErrorKind::Limit));
    }
}
