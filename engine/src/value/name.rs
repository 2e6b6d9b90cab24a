use std::fmt;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::Interner;

static NAMES: LazyLock<Interner<str>> = LazyLock::new(Interner::new);

/// An interned variable name. It has no order, because its number depends on which thread met it first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);

pub type NameMap<T> = FxHashMap<Name, T>;
pub type NameSet = FxHashSet<Name>;

impl Name {
    pub fn new(name: &str) -> Self {
        Self(NAMES.intern(name))
    }

    pub fn as_str(self) -> &'static str {
        NAMES.get(self.0)
    }

    /// A dense number, for tables that are indexed by name.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The [`Name`] of a literal, interned once.
#[macro_export]
macro_rules! name {
    ($name:literal) => {{
        static NAME: std::sync::LazyLock<$crate::value::Name> =
            std::sync::LazyLock::new(|| $crate::value::Name::new($name));
        *NAME
    }};
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
