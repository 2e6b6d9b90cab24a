//! What a template has printed so far.

use std::sync::Arc;

use crate::limits;
use crate::value::{Cause, Fault, Outcome, Unknown, Value};

/// Most texts fit in this, and so never have to grow.
const USUAL_BYTES: usize = 256;

#[derive(Default)]
pub struct Output {
    /// The only thing printed so far. It is not made text yet, since alone it may keep its type.
    pub only: Option<Value>,
    /// Whether there is more than that.
    has_text: bool,
    /// Everything since the last unknown part.
    text: String,
    open: Option<Box<Open>>,
}

/// The text up to and including the last unknown part.
struct Open {
    cause: Arc<Cause>,
    pattern: String,
    /// Every text that it can be, or none if there are too many.
    candidates: Vec<String>,
    may_be_undefined: bool,
}

fn glob_literal(text: &str) -> String {
    text.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")
}

impl Output {
    pub fn is_empty(&self) -> bool {
        self.only.is_none() && !self.has_text
    }

    pub fn is_uncertain(&self) -> bool {
        self.open.is_some()
    }

    pub fn push(&mut self, value: Value) -> Outcome<()> {
        if self.is_empty() {
            self.only = Some(value);
            return Ok(());
        }
        self.push_text_of(&value)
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
            Value::Unknown(unknown) => self.push_unknown(unknown),
            other => match other.to_text() {
                Ok(text) => self.text.push_str(&text),
                Err(Fault::Unknown(unknown)) => self.push_unknown(&unknown),
                Err(fault) => return Err(fault),
            },
        }
        limits::TEXT_BYTES.check(self.text.len())
    }

    /// Makes text of the only value, if there is one.
    pub fn flatten(&mut self) -> Outcome<()> {
        self.only.take().map_or(Ok(()), |only| self.push_text_of(&only))
    }

    fn push_unknown(&mut self, unknown: &Unknown) {
        let start = || Open {
            cause: unknown.cause.clone(),
            pattern: String::new(),
            candidates: vec![String::new()],
            may_be_undefined: false,
        };
        let open = self.open.get_or_insert_with(|| Box::new(start()));
        let known = std::mem::take(&mut self.text);
        // A pattern only serves to narrow the name of a file or a group.
        if open.pattern.len() < 1024 {
            open.pattern.push_str(&glob_literal(&known));
            open.pattern.push_str(unknown.pattern.as_deref().unwrap_or("*"));
        }
        open.may_be_undefined |= unknown.may_be_undefined;
        let endings: Option<Vec<_>> = unknown.candidates.iter().map(|candidate| candidate.to_text().ok()).collect();
        let endings =
            endings.filter(|all| all.len() * open.candidates.len() <= Unknown::MOST_CANDIDATES).unwrap_or_default();
        let extended = open
            .candidates
            .iter()
            .flat_map(|start| endings.iter().map(|end| format!("{start}{known}{end}")).collect::<Vec<_>>());
        open.candidates = extended.collect();
    }

    /// The text, or an unknown that keeps what is known of it. [`Self::flatten`] comes first.
    pub fn into_text(self) -> Value {
        let Some(open) = self.open else { return self.text.into() };
        if !open.candidates.is_empty() {
            return Value::one_of(
                &open.cause,
                open.candidates.iter().map(|start| format!("{start}{}", self.text).into()),
            );
        }
        let pattern =
            (open.pattern.len() < 1024).then(|| format!("{}{}", open.pattern, glob_literal(&self.text)).into());
        let unknown = Arc::unwrap_or_clone(Unknown::new(open.cause));
        Value::Unknown(Arc::new(Unknown { pattern, may_be_undefined: open.may_be_undefined, ..unknown }))
    }
}
