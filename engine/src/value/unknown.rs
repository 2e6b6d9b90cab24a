use std::sync::Arc;

use ecow::EcoString;

use super::{Contents, Value};
use crate::source::Location;

/// What kind of answer would decide an unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CauseKind {
    /// A gathered fact, by its full name; empty for the facts as a whole.
    Fact(EcoString),
    /// What a module returns.
    Result {
        action: EcoString,
        task: EcoString,
    },
    /// A lookup that runs a program, asks the network or draws at random.
    Lookup {
        name: EcoString,
        term: EcoString,
    },
    /// A `vars_prompt` variable.
    Prompt(EcoString),
    /// A filter, test or lookup that exists only in Python.
    PythonPlugin(EcoString),
    /// A part of Ansible that playsim does not mirror.
    Unsupported,
    Vault,
    Clock,
    Random,
    /// The order of a set or a directory listing.
    Order,
    /// Which host gets somewhere first.
    Timing,
    /// The machine that will run Ansible.
    Controller,
}

/// Why a value is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub kind: CauseKind,
    /// A noun phrase that completes "waits for ...", such as "the fact ansible_hostname".
    pub description: EcoString,
    pub location: Option<Location>,
}

impl Cause {
    pub fn new(kind: CauseKind, description: impl Into<EcoString>) -> Arc<Self> {
        Self::at(kind, description, None)
    }

    pub fn at(kind: CauseKind, description: impl Into<EcoString>, location: Option<Location>) -> Arc<Self> {
        Arc::new(Self { kind, description: description.into(), location })
    }

    /// Whether what it hides is one word, such as a distribution or a host name, and so no path and no list.
    pub fn hides_a_word(&self) -> bool {
        const FREE_TEXT: [&str; 8] = ["env", "local", "mounts", "python", "user_dir", "user_shell", "cmdline", "lvm"];
        let is_word = |fact: &str| fact.strip_prefix("ansible_").is_some_and(|short| !FREE_TEXT.contains(&short));
        matches!(&self.kind, CauseKind::Fact(fact) if is_word(fact))
    }
}

/// A value that playsim cannot know.
#[derive(Clone, Debug)]
pub struct Unknown {
    pub cause: Arc<Cause>,
    /// As the value of a mapping's key, this means that the key may be absent, unless it `is_written`.
    pub may_be_undefined: bool,
    /// A template under a key gave it, so the key is there even if the value is undefined.
    pub is_written: bool,
    /// If not empty, the value is one of these. One of them may be undefined, or unknown without candidates.
    pub candidates: Vec<Value>,
    /// For a text with known parts: a glob that it matches.
    pub pattern: Option<EcoString>,
    /// What `bool()` gives, where that is known although the value is not, as for `unknown and false`.
    pub truth: Option<bool>,
}

impl Unknown {
    /// More candidates than this are dropped, so that their number cannot double at each task.
    pub const MOST_CANDIDATES: usize = 8;

    pub fn new(cause: Arc<Cause>) -> Arc<Self> {
        Arc::new(Self {
            cause,
            may_be_undefined: false,
            is_written: false,
            candidates: Vec::new(),
            pattern: None,
            truth: None,
        })
    }

    /// A text that matches a glob.
    pub fn matching(cause: &Arc<Cause>, glob: &str) -> Value {
        match glob.contains('*') {
            true => {
                Value::Unknown(Arc::new(Self { pattern: Some(glob.into()), ..Self::clone(&Self::new(cause.clone())) }))
            }
            false => glob.into(),
        }
    }

    pub fn or_undefined(self: &Arc<Self>) -> Arc<Self> {
        if self.may_be_absent() && self.is_bare() {
            return self.clone();
        }
        Arc::new(Self { may_be_undefined: true, ..Arc::unwrap_or_clone(Self::new(self.cause.clone())) })
    }

    pub fn may_be_absent(&self) -> bool {
        self.may_be_undefined && !self.is_written
    }

    /// What it is if using it has not failed.
    pub fn defined(&self) -> Value {
        let defined = |one: &Value| one.as_unknown().map_or_else(|| one.clone(), |unknown| unknown.defined());
        let candidates: Vec<_> = self.candidates.iter().filter(|one| !one.is_undefined()).map(defined).collect();
        match candidates.is_empty() {
            true => Value::Unknown(Arc::new(Self { may_be_undefined: false, candidates, ..self.clone() })),
            false => Value::one_of(&self.cause, candidates),
        }
    }

    /// Any defined value with the same cause: what an operation on this value gives.
    pub fn without_candidates(self: &Arc<Self>) -> Arc<Self> {
        if self.is_bare() && !self.may_be_undefined { self.clone() } else { Self::new(self.cause.clone()) }
    }

    /// Globs of which the value, as a text, matches at least one.
    pub fn patterns(&self) -> Vec<EcoString> {
        if self.candidates.is_empty() {
            return vec![self.pattern.clone().unwrap_or_else(|| "*".into())];
        }
        let patterns = |candidate: &Value| match candidate {
            Value::Unknown(unknown) => unknown.patterns(),
            known => known.to_text().into_iter().collect(),
        };
        self.candidates.iter().flat_map(patterns).collect()
    }

    /// Whether the known start and end of the value rule out this text.
    pub(super) fn cannot_be(&self, text: &str) -> bool {
        let Some(pattern) = self.pattern.as_ref().filter(|pattern| !pattern.contains(['[', '?'])) else { return false };
        match (pattern.split_once('*'), pattern.rsplit_once('*')) {
            (Some((start, _)), Some((_, end))) => !text.starts_with(start) || !text.ends_with(end),
            _ => pattern != text,
        }
    }

    fn is_bare(&self) -> bool {
        self.candidates.is_empty() && self.pattern.is_none() && self.truth.is_none()
    }

    pub(super) fn contents(&self) -> Contents {
        let carried = Contents::SECRET | Contents::OMIT | Contents::OBJECT;
        self.candidates.iter().fold(Contents::UNKNOWN, |all, candidate| all | (candidate.contents() & carried))
    }
}

impl Value {
    pub fn unknown(cause: Arc<Cause>) -> Self {
        Self::Unknown(Unknown::new(cause))
    }

    /// One of `options`, where `cause` decides which. If they all agree, that is a known value.
    pub fn one_of(cause: &Arc<Cause>, options: impl IntoIterator<Item = Value>) -> Self {
        let mut candidates: Vec<Value> = Vec::new();
        for option in options {
            let inner = option.as_unknown().map(|unknown| unknown.candidates.as_slice());
            for candidate in inner.filter(|inner| !inner.is_empty()).unwrap_or(std::slice::from_ref(&option)) {
                if !candidates.iter().any(|seen| seen.identical(candidate)) {
                    candidates.push(candidate.clone());
                }
            }
        }
        if candidates.len() == 1 {
            return candidates.remove(0);
        }
        let may_be_undefined = candidates.iter().any(|candidate| match candidate {
            Self::Unknown(unknown) => unknown.may_be_undefined,
            other => matches!(other, Self::Undefined(_)),
        });
        let mut truths = candidates.iter().map(|candidate| candidate.truthy().ok());
        let truth = truths.next().flatten().filter(|&first| truths.all(|truth| truth == Some(first)));
        if candidates.len() > Unknown::MOST_CANDIDATES {
            candidates.clear();
        }
        Self::Unknown(Arc::new(Unknown {
            cause: cause.clone(),
            may_be_undefined,
            is_written: false,
            candidates,
            pattern: None,
            truth,
        }))
    }
}

/// Three-valued logic.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Truth {
    True,
    #[default]
    False,
    Maybe(Arc<Cause>),
}

impl Truth {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::False, _) | (_, Self::False) => Self::False,
            (Self::True, other) | (other, _) => other,
        }
    }

    pub fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::True)
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Self::False)
    }

    /// True, unless there is a doubt.
    pub fn unless(doubt: Option<&Arc<Cause>>) -> Self {
        doubt.cloned().map_or(Self::True, Self::Maybe)
    }

    /// `None` if it is false, and otherwise why it may not be true.
    pub fn if_possible(self) -> Option<Option<Arc<Cause>>> {
        match self {
            Self::True => Some(None),
            Self::False => None,
            Self::Maybe(cause) => Some(Some(cause)),
        }
    }

    pub fn cause(&self) -> Option<&Arc<Cause>> {
        match self {
            Self::Maybe(cause) => Some(cause),
            _ => None,
        }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::True => Self::False,
            Self::False => Self::True,
            maybe => maybe,
        }
    }
}

impl From<bool> for Truth {
    fn from(flag: bool) -> Self {
        if flag { Self::True } else { Self::False }
    }
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Self {
        match truth {
            Truth::Maybe(cause) => Self::one_of(&cause, [true.into(), false.into()]),
            certain => certain.is_true().into(),
        }
    }
}
