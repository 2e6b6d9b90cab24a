use std::sync::Arc;

use ecow::EcoString;

use super::{Contents, Parts, Shape, Types, Value};
use crate::source::{Location, Message};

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
        term: Message,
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
    /// A role that is not installed, under `--skip-missing-roles`.
    MissingRole(EcoString),
}

/// Why a value is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub kind: CauseKind,
    /// A noun phrase that completes "waits for ...", such as "the fact ansible_hostname".
    pub description: Message,
    pub location: Option<Location>,
    /// Of an inline vault's ciphertext, which tells whether it has changed.
    pub digest: Option<u64>,
}

impl Cause {
    pub fn new(kind: CauseKind, description: impl Into<Message>) -> Arc<Self> {
        Self::at(kind, description, None)
    }

    pub fn at(kind: CauseKind, description: impl Into<Message>, location: Option<Location>) -> Arc<Self> {
        Arc::new(Self { kind, description: description.into(), location, digest: None })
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
    /// As the value of a dict's key, this means that the key may be absent, unless it `is_written`.
    pub may_be_undefined: bool,
    /// A template under a key gave it, so the key is there even if the value is undefined.
    pub is_written: bool,
    /// If not empty, the value is one of these. One of them may be undefined, or unknown without candidates.
    pub candidates: Vec<Value>,
    /// Where there are candidates, this may say nothing: read [`Self::known_shape`].
    pub shape: Shape,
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
            shape: Shape::ANY,
            truth: None,
        })
    }

    pub fn with_shape(cause: &Arc<Cause>, shape: Shape) -> Arc<Self> {
        Arc::new(Self { truth: shape.truth(), shape, ..Arc::unwrap_or_clone(Self::new(cause.clone())) })
    }

    /// A string that matches a glob.
    pub fn matching(cause: &Arc<Cause>, glob: &str) -> Arc<Self> {
        Self::with_shape(cause, Shape::text(Parts::from_glob(glob, cause)))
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
            false => Value::one_of(&self.cause, candidates).refined(&self.shape),
        }
    }

    /// Any defined value with the same cause: what an operation on this value gives.
    pub fn without_candidates(self: &Arc<Self>) -> Arc<Self> {
        if self.is_bare() && !self.may_be_undefined { self.clone() } else { Self::new(self.cause.clone()) }
    }

    /// Globs of which the value, as a string, matches at least one.
    pub fn patterns(&self) -> Vec<EcoString> {
        if self.candidates.is_empty() {
            let parts = self.shape.parts.as_ref().filter(|_| !self.shape.is_secret);
            return vec![parts.map_or_else(|| "*".into(), Parts::glob)];
        }
        let patterns = |candidate: &Value| match candidate {
            Value::Unknown(unknown) => unknown.patterns(),
            Value::Undefined(_) => Vec::new(),
            known => vec![known.to_text().map_or_else(|_| "*".into(), |text| Parts::from(text.as_str()).glob())],
        };
        self.candidates.iter().flat_map(patterns).collect()
    }

    /// Whether what is known rules out that it equals `other`.
    pub(super) fn cannot_be(&self, other: &Value) -> bool {
        let differs = |one: &Value| one.is_undefined() || matches!(one.equals(other), Ok(false));
        match self.candidates.is_empty() {
            true => !self.shape.is_any() && !self.shape.may_equal(&other.shape()),
            false => !self.may_be_undefined && self.candidates.iter().all(differs),
        }
    }

    /// Whether nothing is known of it.
    pub fn is_bare(&self) -> bool {
        self.candidates.is_empty() && self.shape.is_any() && self.truth.is_none()
    }

    pub(super) fn contents(&self) -> Contents {
        let carried = Contents::SECRET | Contents::OMIT | Contents::OBJECT;
        let own = if self.shape.is_secret { Contents::UNKNOWN | Contents::SECRET } else { Contents::UNKNOWN };
        self.candidates.iter().fold(own, |all, candidate| all | (candidate.contents() & carried))
    }
}

impl Value {
    pub fn unknown(cause: Arc<Cause>) -> Self {
        Self::Unknown(Unknown::new(cause))
    }

    /// A string that matches a glob, which is known if the glob has no gap.
    pub fn matching(cause: &Arc<Cause>, glob: &str) -> Self {
        if glob.contains(['*', '[']) { Self::Unknown(Unknown::matching(cause, glob)) } else { glob.into() }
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
        let may_be_undefined = candidates.iter().any(|one| one.is_undefined() || one.may_be_undefined().is_some());
        // The truth of a template is that of what it renders to.
        let truth = |one: &Value| one.truthy().ok().filter(|_| !one.is_template());
        let mut truths = candidates.iter().map(truth);
        let truth = truths.next().flatten().filter(|&first| truths.all(|truth| truth == Some(first)));
        let (cause, shape) = (cause.clone(), Shape::ANY);
        let mut unknown = Unknown { cause, may_be_undefined, is_written: false, candidates, shape, truth };
        if unknown.candidates.len() > Unknown::MOST_CANDIDATES {
            unknown.shape = unknown.known_shape().into_owned();
            unknown.may_be_undefined |= unknown.candidates.iter().any(|one| one.is_template() || one.is_blank());
            unknown.candidates.clear();
        }
        Self::Unknown(Arc::new(unknown))
    }

    fn is_template(&self) -> bool {
        matches!(self, Self::Template(_)) || matches!(self, Self::Secret(inner) if inner.is_template())
    }

    /// Jinja2's own undefined value, which an `if` without an `else` gives.
    pub(super) fn is_blank(&self) -> bool {
        matches!(self, Self::Object(object) if object.type_name() == "Undefined")
    }

    /// What decides whether an unknown is defined, if it may not be.
    pub fn may_be_undefined(&self) -> Option<&Arc<Cause>> {
        self.as_unknown().filter(|unknown| unknown.may_be_undefined).map(|unknown| &unknown.cause)
    }

    /// As the value of a key that is there even if the value is undefined.
    pub fn written(self) -> Self {
        match self {
            Self::Unknown(unknown) if unknown.may_be_absent() => {
                Self::Unknown(Arc::new(Unknown { is_written: true, ..Arc::unwrap_or_clone(unknown) }))
            }
            other => other,
        }
    }

    /// This value, or an undefined one.
    pub fn or_missing(self, cause: &Arc<Cause>) -> Self {
        let missing = || Self::undefined("a value that it is made of is undefined");
        match self {
            _ if self.is_undefined() || self.may_be_undefined().is_some() => self,
            Self::Unknown(unknown) if unknown.candidates.is_empty() => {
                Self::Unknown(Arc::new(Unknown { may_be_undefined: true, ..Arc::unwrap_or_clone(unknown) }))
            }
            Self::Unknown(unknown) => {
                let mut candidates = unknown.candidates.clone();
                match candidates.iter_mut().find(|one| one.as_unknown().is_some()) {
                    Some(open) => *open = open.clone().or_missing(cause),
                    None => candidates.push(missing()),
                }
                Self::one_of(&unknown.cause, candidates).refined(&unknown.shape)
            }
            known => Self::one_of(cause, [known, missing()]),
        }
    }

    /// As [`Self::one_of`], which keeps of each option only what its candidates say.
    pub fn either(cause: &Arc<Cause>, options: impl IntoIterator<Item = Value>) -> Self {
        let options = Vec::from_iter(options);
        let is_refined =
            |one: &Value| one.as_unknown().is_some_and(|it| !it.candidates.is_empty() && !it.shape.is_any());
        let join = |all: Shape, one: &Value| all.join(&one.shape(), cause, false);
        let shape = options.iter().any(is_refined).then(|| options.iter().fold(Shape::of_type(Types::empty()), join));
        Self::one_of(cause, options).refined(&shape.unwrap_or(Shape::ANY))
    }

    /// For an unknown, with a shape that says more than its candidates have in common.
    pub fn refined(self, shape: &Shape) -> Self {
        match self {
            Self::Unknown(unknown) if !shape.is_any() => {
                let is_secret = shape.is_secret || unknown.contents().contains(Contents::SECRET);
                let shape = Shape { is_secret, ..shape.clone() };
                Self::Unknown(Arc::new(Unknown { shape, ..Arc::unwrap_or_clone(unknown) }))
            }
            other => other,
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn cause() -> Arc<Cause> {
        Cause::new(CauseKind::Clock, "the time")
    }

    #[test]
    fn candidates_are_flat_and_distinct_and_one_alone_is_known() {
        let either = Value::one_of(&cause(), [1_i64.into(), true.into()]);
        let joined = Value::one_of(&cause(), [either, 1_i64.into(), "a".into()]);
        assert_eq!(joined.as_unknown().unwrap().candidates.len(), 3);
        assert!(Value::one_of(&cause(), ["a".into(), "a".into()]).identical(&"a".into()));
    }

    #[test]
    fn too_many_candidates_leave_what_they_have_in_common() {
        let many = Value::one_of(&cause(), (1..=20).map(Value::Int));
        assert!(many.as_unknown().unwrap().candidates.is_empty() && many.shape().is(Types::INT));
        assert!(matches!(many.equals(&Value::Int(5)), Err(crate::value::Fault::Unknown(_))));
        assert!(matches!(many.equals(&"5".into()), Ok(false)));
    }

    #[test]
    fn a_maybe_decides_only_where_the_other_side_does_not() {
        let maybe = || Truth::Maybe(cause());
        assert_eq!([maybe().and(Truth::False), maybe().or(Truth::True)], [Truth::False, Truth::True]);
        assert_eq!([maybe().and(Truth::True), maybe().or(Truth::False), !maybe()], [maybe(), maybe(), maybe()]);
    }
}
