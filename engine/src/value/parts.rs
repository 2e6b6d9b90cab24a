//! A string that is known in part.

use std::sync::Arc;

use ecow::EcoString;

use super::Cause;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Text(EcoString),
    /// Any text, even none.
    Gap(Arc<Cause>),
}

/// Known strings and gaps in turn. No text is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parts(Vec<Part>);

impl From<&str> for Parts {
    fn from(text: &str) -> Self {
        let mut parts = Self::default();
        parts.push_text(text);
        parts
    }
}

impl Parts {
    pub fn gap(cause: &Arc<Cause>) -> Self {
        Self(vec![Part::Gap(cause.clone())])
    }

    /// The strings that a glob matches, and more where it has `?` or a set of several characters.
    pub fn from_glob(mut glob: &str, cause: &Arc<Cause>) -> Self {
        let mut parts = Self::default();
        while let Some(first) = glob.chars().next() {
            let (own, rest) = glob.split_at(first.len_utf8());
            let first_member = usize::from(rest.starts_with('!'));
            let closing = || rest.char_indices().skip(first_member + 1).find(|&(_, c)| c == ']');
            glob = rest;
            match (first, if first == '[' { closing() } else { None }) {
                ('*' | '?', _) => parts.push_gap(cause),
                (_, Some((end, _))) => {
                    if rest[..end].chars().count() == 1 {
                        parts.push_text(&rest[..end])
                    } else {
                        parts.push_gap(cause)
                    }
                    glob = &rest[end + 1..];
                }
                _ => parts.push_text(own),
            }
        }
        parts
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Part::Text(last)) => last.push_str(text),
            _ => self.0.push(Part::Text(text.into())),
        }
    }

    /// Two gaps in a row are one, which keeps the first cause.
    pub fn push_gap(&mut self, cause: &Arc<Cause>) {
        if !matches!(self.0.last(), Some(Part::Gap(_))) {
            self.0.push(Part::Gap(cause.clone()));
        }
    }

    pub fn append(&mut self, other: &Self) {
        other.0.iter().for_each(|part| self.push(part));
    }

    pub fn push(&mut self, part: &Part) {
        match part {
            Part::Text(text) => self.push_text(text),
            Part::Gap(cause) => self.push_gap(cause),
        }
    }

    pub fn as_slice(&self) -> &[Part] {
        &self.0
    }

    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None })
    }

    /// The cause of the first gap.
    pub fn cause(&self) -> Option<&Arc<Cause>> {
        self.0.iter().find_map(|part| if let Part::Gap(cause) = part { Some(cause) } else { None })
    }

    /// The text, if there is no gap.
    pub fn whole(&self) -> Option<&str> {
        self.cause().is_none().then(|| self.start())
    }

    /// What comes before the first gap.
    pub fn start(&self) -> &str {
        if let Some(Part::Text(text)) = self.0.first() { text } else { "" }
    }

    /// What comes after the last gap.
    pub fn end(&self) -> &str {
        if let Some(Part::Text(text)) = self.0.last() { text } else { "" }
    }

    pub fn has_text(&self) -> bool {
        self.texts().next().is_some()
    }

    pub fn known_bytes(&self) -> usize {
        self.texts().map(str::len).sum()
    }

    /// Whether some filling of the gaps gives `text`.
    pub fn can_be(&self, text: &str) -> bool {
        if let Some(whole) = self.whole() {
            return whole == text;
        }
        let Some(inside) = text.strip_prefix(self.start()).and_then(|rest| rest.strip_suffix(self.end())) else {
            return false;
        };
        let inner = self.0.get(1..self.0.len() - 1).unwrap_or_default();
        let after = |rest: &'_ str, part: &Part| match part {
            Part::Text(text) => rest.find(text.as_str()).map(|at| at + text.len()),
            Part::Gap(_) => Some(0),
        };
        inner.iter().try_fold(0, |from, part| Some(from + after(&inside[from..], part)?)).is_some()
    }

    /// Whether the known starts and ends allow the two to be the same text.
    pub fn may_equal(&self, other: &Self) -> bool {
        match (self.whole(), other.whole()) {
            (Some(text), _) => other.can_be(text),
            (_, Some(text)) => self.can_be(text),
            _ => {
                (self.start().starts_with(other.start()) || other.start().starts_with(self.start()))
                    && (self.end().ends_with(other.end()) || other.end().ends_with(self.end()))
            }
        }
    }

    /// With each known text replaced by what `change` makes of it.
    pub fn map_texts(&self, mut change: impl FnMut(&str) -> Self) -> Self {
        let mut changed = Self::default();
        for part in &self.0 {
            match part {
                Part::Text(text) => changed.append(&change(text)),
                gap => changed.push(gap),
            }
        }
        changed
    }

    /// With a gap in place of each character for which `hides` holds.
    pub fn hiding(&self, hides: impl Fn(char) -> bool, cause: &Arc<Cause>) -> Self {
        self.map_texts(|text| {
            let mut kept = Self::default();
            for (at, piece) in text.split(&hides).enumerate() {
                if at > 0 {
                    kept.push_gap(cause);
                }
                kept.push_text(piece);
            }
            kept
        })
    }

    /// Without as many bytes of [`Self::start`], and then of [`Self::end`].
    pub fn cut(&self, from_start: usize, from_end: usize) -> Self {
        let mut parts = self.0.clone();
        if let Some(Part::Text(text)) = parts.first_mut() {
            *text = text[from_start..].into();
        }
        if let Some(Part::Text(text)) = parts.last_mut() {
            text.truncate(text.len() - from_end);
        }
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Self(parts)
    }

    /// What holds for both: their common start and end, around a gap.
    pub fn join(&self, other: &Self, cause: &Arc<Cause>) -> Self {
        let alike =
            |(one, other): &(&Part, &Part)| matches!((one, other), (Part::Gap(_), Part::Gap(_))) || one == other;
        let head = self.0.iter().zip(&other.0).take_while(alike).count();
        if head == self.0.len() && head == other.0.len() {
            return self.clone();
        }
        let tail = self.0[head..].iter().rev().zip(other.0[head..].iter().rev()).take_while(alike).count();
        let [one, other] = [self, other].map(|parts| Self(parts.0[head..parts.0.len() - tail].to_vec()));
        let start = common_bytes(one.start().chars(), other.start().chars());
        let mut joined = Self(self.0[..head].to_vec());
        joined.push_text(&one.start()[..start]);
        joined.push_gap(cause);
        let (one, other) = (one.cut(start, 0), other.cut(start, 0));
        let end = common_bytes(one.end().chars().rev(), other.end().chars().rev());
        joined.push_text(&one.end()[one.end().len() - end..]);
        self.0[self.0.len() - tail..].iter().for_each(|part| joined.push(part));
        joined
    }

    /// A glob that matches the same strings.
    pub fn glob(&self) -> EcoString {
        let mut glob = EcoString::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => glob.push_str(&text.replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")),
                Part::Gap(_) => glob.push('*'),
            }
        }
        glob
    }
}

fn common_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(c, _)| c.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::CauseKind;

    fn cause() -> Arc<Cause> {
        Cause::new(CauseKind::Clock, "the time")
    }

    fn parts(glob: &str) -> Parts {
        Parts::from_glob(glob, &cause())
    }

    #[test]
    fn known_texts_come_in_order_and_do_not_overlap() {
        assert!(parts("a*b*c").can_be("abc") && parts("a*b*c").can_be("a-b-bc") && parts("*").can_be(""));
        assert!(!parts("a*a").can_be("a") && !parts("*b*a*").can_be("ab") && !parts("*b*b").can_be("b"));
    }

    #[test]
    fn a_join_keeps_the_common_start_and_end() {
        for (one, other, joined) in
            [("x=1;", "x=22;", "x=*;"), ("aa", "a", "a*"), ("a*b=1\n", "a*b=2\n", "a*b=*\n"), ("é*", "è*", "*")]
        {
            assert_eq!(parts(one).join(&parts(other), &cause()).glob(), joined);
        }
    }

    #[test]
    fn a_glob_escapes_known_text() {
        let known = Parts::from("[a]*?");
        assert_eq!(known.glob(), "[[]a][*][?]");
        assert_eq!(parts(&known.glob()), known);
        assert_eq!(parts("web[0-9]x").glob(), "web*x");
    }
}
