//! What a template has printed so far.

use std::sync::Arc;

use crate::limits;
use crate::value::{Cause, Fault, Outcome, Parts, Shape, Unknown, Value};

/// Most strings fit in this, and so never have to grow.
const USUAL_BYTES: usize = 256;
/// A string of more parts than this is not worth a copy for each way that it can turn out.
const MOST_COPIED_PARTS: usize = 16;

#[derive(Default)]
pub struct Output {
    /// The only thing printed so far. It is not made text yet, since alone it may keep its type.
    pub only: Option<Value>,
    /// Set if [`Self::only`] may not have been printed at all.
    pub may_be_empty: Option<Arc<Cause>>,
    /// Set if the template may have met an undefined value on the way.
    pub may_be_undefined: Option<Arc<Cause>>,
    /// Whether there is more than that.
    has_text: bool,
    /// Everything since the last unknown part.
    text: String,
    open: Option<Box<Open>>,
}

/// The text up to and including the last unknown part.
struct Open {
    cause: Arc<Cause>,
    parts: Parts,
    bytes: usize,
    /// The ways that it can turn out, or none if there is one or there are too many.
    candidates: Vec<Parts>,
}

impl Open {
    fn push_text(&mut self, text: &str) {
        self.bytes += text.len();
        self.candidates.iter_mut().chain([&mut self.parts]).for_each(|parts| parts.push_text(text));
    }

    fn push_one_of(&mut self, endings: &[Parts], common: &Parts) {
        if self.candidates.is_empty() && endings.len() > 1 && self.parts.as_slice().len() < MOST_COPIED_PARTS {
            self.candidates.push(self.parts.clone());
        }
        if self.candidates.len() * endings.len() > Unknown::MOST_CANDIDATES {
            self.candidates.clear();
        }
        if let [] | [_] = endings {
            self.candidates.iter_mut().for_each(|start| start.append(common));
        } else {
            let pairs = self.candidates.iter().flat_map(|start| endings.iter().map(move |end| (start.clone(), end)));
            let extended = pairs.map(|(mut start, end)| {
                start.append(end);
                start
            });
            self.candidates = extended.collect();
        }
        self.bytes += common.known_bytes();
        self.parts.append(common);
    }
}

impl Output {
    /// For what a branch prints after this output.
    pub fn continued(&self) -> Self {
        Self { has_text: self.is_text(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.only.is_none() && !self.has_text
    }

    pub fn is_uncertain(&self) -> bool {
        self.open.is_some()
    }

    /// Whether it is text already, so that more text can simply be added.
    pub fn is_text(&self) -> bool {
        self.has_text && self.only.is_none()
    }

    /// Only where there is no [`Self::only`].
    #[inline]
    pub fn push_str(&mut self, text: &str) -> Outcome<()> {
        if !std::mem::replace(&mut self.has_text, true) {
            self.text.reserve(USUAL_BYTES);
        }
        self.text.push_str(text);
        limits::TEXT_BYTES.check(self.text.len())
    }

    pub fn push_text_of(&mut self, value: &Value) -> Outcome<()> {
        self.flatten()?;
        self.has_text = true;
        match value {
            Value::Str(text) => self.text.push_str(text),
            Value::Unknown(unknown) => self.push_unknown(unknown)?,
            other => match other.to_text() {
                Ok(text) => self.text.push_str(&text),
                Err(Fault::Unknown(unknown)) => self.push_unknown(&unknown)?,
                Err(fault) => return Err(fault),
            },
        }
        limits::TEXT_BYTES.check(self.text.len())
    }

    /// Makes text of the only value, if there is one.
    pub fn flatten(&mut self) -> Outcome<()> {
        let Some(only) = self.only.take() else { return Ok(()) };
        let cause = self.may_be_empty.take();
        self.push_text_of(&cause.map_or(only.clone(), |cause| Value::either(&cause, [only, "".into()])))
    }

    fn push_unknown(&mut self, unknown: &Arc<Unknown>) -> Outcome<()> {
        let start = || Open { cause: unknown.cause.clone(), parts: Parts::default(), bytes: 0, candidates: Vec::new() };
        let open = self.open.get_or_insert_with(|| Box::new(start()));
        open.push_text(&std::mem::take(&mut self.text));
        let endings: Vec<_> = unknown.candidates.iter().filter_map(|candidate| candidate.printed().ok()).collect();
        open.push_one_of(&endings, &Value::Unknown(unknown.clone()).printed()?);
        if unknown.may_be_undefined {
            self.may_be_undefined.get_or_insert_with(|| unknown.cause.clone());
        }
        limits::TEXT_BYTES.check(open.bytes)
    }

    /// The text, or an unknown that keeps what is known of it. [`Self::flatten`] comes first.
    pub fn into_text(self) -> Value {
        let text = match self.open {
            None => self.text.into(),
            Some(mut open) => {
                open.push_text(&self.text);
                let Open { cause, parts, candidates, .. } = *open;
                match candidates.is_empty() {
                    true => Value::from_parts(parts),
                    false => Value::one_of(&cause, candidates.into_iter().map(Value::from_parts))
                        .refined(&Shape::text(parts)),
                }
            }
        };
        match self.may_be_undefined {
            Some(cause) => text.or_missing(&cause),
            None => text,
        }
    }

    /// The only value or else the text, unless nothing was printed. It leaves the two doubts in place.
    pub fn take_value(&mut self) -> Option<Value> {
        let (has_text, text, open) =
            (std::mem::take(&mut self.has_text), std::mem::take(&mut self.text), self.open.take());
        self.only.take().or_else(|| has_text.then(|| Self { has_text, text, open, ..Self::default() }.into_text()))
    }
}
