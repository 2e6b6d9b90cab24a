//! The lines in which two texts differ, where they may be known only in part or may hold secrets.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use super::data::Data;
use crate::python::{fnmatch, glob_literal};
use crate::value::Value;

/// Stands for an unknown part. Unicode keeps it for a program's own use.
const GAP: char = '\u{fdd0}';
const CONTEXT_LINES: usize = 2;
/// Finding the shortest diff takes time with the square of the lines that differ.
const MOST_ALIGNED: usize = 5000;

pub(super) struct Text(String);

impl Text {
    pub fn of(data: &Data) -> Option<Self> {
        let Data::Unknown(unknown) = data else { return data.as_text().map(|text| Self(text.into_owned())) };
        Some(Self(unknown.parts()?.into_iter().map(|part| part.unwrap_or(GAP.into())).collect()))
    }

    pub fn gaps(&self) -> usize {
        self.0.matches(GAP).count()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    pub fn has_lines(&self) -> bool {
        self.0.trim_end().contains('\n')
    }

    pub fn empty() -> Self {
        Self(String::new())
    }
}

/// As `similar` has them, but one replacement where nearly all differs.
pub(super) fn operations<T: Eq + std::hash::Hash>(base: &[T], head: &[T]) -> Vec<DiffOp> {
    let lacking = |one: &[T], other: &[T]| {
        let known = FxHashSet::from_iter(other);
        one.iter().filter(|member| !known.contains(member)).count()
    };
    if base.len().min(head.len()) > MOST_ALIGNED && lacking(base, head).max(lacking(head, base)) > MOST_ALIGNED {
        return vec![DiffOp::Replace { old_index: 0, old_len: base.len(), new_index: 0, new_len: head.len() }];
    }
    capture_diff_slices(Algorithm::Myers, base, head)
}

/// Which lines may be shown.
#[derive(Clone, Copy)]
pub(super) struct Masking<'a> {
    /// For a text that holds a secret: whether a line is free of it.
    pub is_public: Option<&'a dyn Fn(&str) -> bool>,
    /// Whether an unknown that takes the place of a known text may be a vault that now holds it.
    pub has_vaults: bool,
}

#[derive(Default)]
pub(super) struct LineDiff {
    /// In the unified format. It is empty if unknowns can make up for all that differs.
    pub text: String,
    pub shows_a_change: bool,
    pub hides_base: bool,
}

/// Whether the side with more unknown parts may turn out as the other.
fn may_be_same(base: &str, head: &str) -> bool {
    let glob = |text: &str| text.split(GAP).map(glob_literal).collect::<Vec<_>>().join("*");
    match base.matches(GAP).count().cmp(&head.matches(GAP).count()) {
        std::cmp::Ordering::Less => fnmatch(&glob(head), base),
        std::cmp::Ordering::Greater => fnmatch(&glob(base), head),
        std::cmp::Ordering::Equal => false,
    }
}

impl LineDiff {
    pub fn between(base: &Text, head: &Text, masking: Masking) -> Self {
        let [old, new] = [base, head].map(|text| Vec::from_iter(text.0.split_inclusive('\n')));
        let is_public =
            |line: &str| masking.is_public.is_none_or(|is_public| is_public(line.trim_end_matches(['\r', '\n'])));
        let differs = |op: &DiffOp| {
            op.tag() != DiffTag::Equal && !may_be_same(&old[op.old_range()].concat(), &new[op.new_range()].concat())
        };
        let mut diff = Self::default();
        for hunk in group_diff_ops(operations(&old, &new), CONTEXT_LINES).iter().filter(|hunk| hunk.iter().any(differs))
        {
            let _ = writeln!(diff.text, "{}", UnifiedHunkHeader::new(hunk));
            for op in hunk {
                let (removed, added) = (&old[op.old_range()], &new[op.new_range()]);
                if !differs(op) {
                    added.iter().for_each(|line| diff.add(' ', line, is_public(line)));
                    continue;
                }
                let gaps = |lines: &[&str]| lines.iter().map(|line| line.matches(GAP).count()).sum::<usize>();
                let is_encrypted_now =
                    (masking.has_vaults && gaps(added) > gaps(removed)) || !added.iter().all(|line| is_public(line));
                diff.hides_base |= is_encrypted_now && !removed.is_empty();
                removed.iter().for_each(|line| diff.add('-', line, is_public(line) && !is_encrypted_now));
                added.iter().for_each(|line| diff.add('+', line, is_public(line)));
            }
        }
        diff
    }

    fn add(&mut self, sign: char, line: &str, is_public: bool) {
        self.shows_a_change |= is_public && sign != ' ';
        let shown =
            if is_public { line.trim_end_matches('\n').replace(GAP, "<unknown>") } else { Value::MASK.to_owned() };
        let _ = writeln!(self.text, "{sign}{shown}");
        if !line.ends_with('\n') && sign != ' ' {
            self.text.push_str("\\ No newline at end of file\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(base: &str, head: &str, is_public: Option<&dyn Fn(&str) -> bool>) -> String {
        let [base, head] = [base, head].map(|text| Text(text.replace('?', &GAP.to_string())));
        let text = LineDiff::between(&base, &head, Masking { is_public, has_vaults: true }).text;
        text.lines().skip(1).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn the_known_lines_around_an_unknown_are_compared() {
        assert_eq!(diff("a ?\nroot no\n", "a ?\nroot yes\n", None), " a <unknown>|-root no|+root yes");
        assert_eq!(diff("a ?:80\n", "a ?:81\n", None), "-a <unknown>:80|+a <unknown>:81");
        assert_eq!(diff("a 1\nb\n", "a ?\nb\n", None), "");
    }

    #[test]
    fn what_an_unknown_or_a_secret_replaces_is_masked() {
        assert_eq!(diff("key=old\n", "token = ?\n", None), "-********|+token = <unknown>");
        let is_public = |line: &str| line != "key=new";
        assert_eq!(diff("key=old\nx\na\n", "key=new\nx\nb\n", Some(&is_public)), "-********|+********| x|-a|+b");
    }
}
