use std::sync::Arc;

use super::{Cause, CauseKind, Unknown, Value};
use crate::limits::Limit;
use crate::source::{Diagnostic, Location, Message};

pub type Outcome<T = Value> = Result<T, Fault>;

/// Why an operation gave no value. `?` carries all three, so code that uses a value's accessors
/// handles unknown and undefined values without naming them.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Python would raise an exception.
    Error(Arc<Error>),
    /// An undefined value was used.
    Undefined(Arc<Undefined>),
    /// The result depends on something unknown. The evaluator turns this into a value.
    Unknown(Arc<Unknown>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// A value has the wrong type.
    Type,
    /// A template does not parse, or names a filter or test that does not exist.
    Syntax,
    Recursion,
    /// A division by zero, which Ansible does not turn into an error of its own.
    Arithmetic,
    /// A condition that this release refuses.
    Condition,
    Undefined,
    /// Input past one of playsim's limits. It stops the whole run, since it says nothing of Ansible.
    Limit,
    Other,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Message,
    /// The innermost template that was being rendered.
    pub location: Option<Location>,
    /// The value that was refused.
    pub value: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Undefined {
    /// Such as "'port' is undefined".
    pub message: Message,
    /// The variable, where a variable is what is missing.
    pub name: Option<super::Name>,
    pub location: Option<Location>,
    /// Set for a member of a container that did not render. Using the member raises this.
    pub deferred: Option<Arc<Error>>,
    /// Whether a member of it is undefined too. Otherwise asking for one fails.
    pub chains: bool,
}

impl Undefined {
    pub fn new(message: impl Into<Message>) -> Self {
        Self { message: message.into(), name: None, location: None, deferred: None, chains: true }
    }
}

impl Value {
    pub fn undefined(message: impl Into<Message>) -> Self {
        Self::Undefined(Arc::new(Undefined::new(message)))
    }
}

impl Fault {
    pub fn of_kind(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self::Error(Arc::new(Error { kind, message: message.into(), location: None, value: None }))
    }

    pub fn error(message: impl Into<Message>) -> Self {
        Self::of_kind(ErrorKind::Other, message)
    }

    pub fn type_error(message: impl Into<Message>) -> Self {
        Self::of_kind(ErrorKind::Type, message)
    }

    pub fn unknown(cause: Arc<Cause>) -> Self {
        Self::Unknown(Unknown::new(cause))
    }

    /// For what Ansible can do and playsim does not mirror: an unknown that names it, never a guess.
    pub fn unsupported(what: impl std::fmt::Display) -> Self {
        Self::unknown(Cause::new(CauseKind::Unsupported, format!("{what}, which playsim does not mirror")))
    }

    /// Names the value that an error refuses.
    pub fn about(mut self, value: &Value) -> Self {
        if let Self::Error(error) = &mut self {
            Arc::make_mut(error).value = Some(value.clone());
        }
        self
    }

    /// Without the values that its message may quote, which stay as its revealed wording.
    pub fn withheld(self) -> Self {
        const WITHHELD: &str = "(the details could show a secret; --show-secrets prints them)";
        let withhold = |error: &mut Arc<Error>| {
            if !matches!(error.kind, ErrorKind::Limit | ErrorKind::Recursion) {
                let error = Arc::make_mut(error);
                error.message.withhold(format!("a template fails {WITHHELD}"));
                error.value = error.value.take().map(Value::secret);
            }
        };
        match self {
            Self::Error(mut error) => {
                withhold(&mut error);
                Self::Error(error)
            }
            Self::Undefined(mut missing) if missing.deferred.is_some() || missing.name.is_none() => {
                let Undefined { message, deferred, .. } = Arc::make_mut(&mut missing);
                match deferred {
                    Some(error) => {
                        withhold(error);
                        message.clone_from(&error.message);
                    }
                    None => message.withhold(format!("a key or attribute is undefined {WITHHELD}")),
                }
                Self::Undefined(missing)
            }
            other => other,
        }
    }

    /// For a fault that stops the whole run.
    pub fn into_diagnostic(self) -> Diagnostic {
        let is_limit = matches!(&self, Self::Error(error) if error.kind == ErrorKind::Limit);
        let (message, location) = match self {
            Self::Error(error) => (error.message.clone(), error.location),
            Self::Undefined(missing) => (missing.message.clone(), missing.location),
            Self::Unknown(unknown) => {
                (crate::message!("this cannot be read without {}", unknown.cause.description), None)
            }
        };
        Diagnostic { location, is_limit, ..Diagnostic::error(message) }
    }

    /// Gives the fault a place, unless it has one.
    pub fn located(mut self, location: Option<Location>) -> Self {
        match &mut self {
            Self::Error(error) if error.location.is_none() => Arc::make_mut(error).location = location,
            Self::Undefined(missing) if missing.location.is_none() => Arc::make_mut(missing).location = location,
            _ => {}
        }
        self
    }
}

impl Limit {
    /// Call it before allocating.
    #[inline]
    pub fn check(self, amount: usize) -> Outcome<()> {
        if amount > self.most { Err(Fault::of_kind(ErrorKind::Limit, self.message())) } else { Ok(()) }
    }
}

impl From<Diagnostic> for Fault {
    fn from(problem: Diagnostic) -> Self {
        let kind = if problem.is_limit { ErrorKind::Limit } else { ErrorKind::Other };
        Self::of_kind(kind, problem.message).located(problem.location)
    }
}

/// Returns [`Fault::error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::value::Fault::error($crate::value::eco_format!($($format)*)))
    };
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;
    use crate::limits::{FILE_BYTES, HOSTS, from_io, is_exceeded};

    #[test]
    fn the_mark_survives_each_conversion() {
        let fault = HOSTS.check(usize::MAX).unwrap_err();
        assert!(is_exceeded(&Fault::from(fault.into_diagnostic().context("here")).into_diagnostic()));
        assert!(is_exceeded(&from_io(String::new(), &io::Error::other(FILE_BYTES))));
    }

    #[test]
    fn the_words_alone_mark_nothing() {
        assert!(!is_exceeded(&Fault::error(HOSTS.message()).into_diagnostic()));
        assert!(!is_exceeded(&from_io(HOSTS.message(), &io::Error::other(HOSTS.message()))));
    }
}
