use std::cell::RefCell;
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::intern::{Holder, NAMES};

/// An interned variable name. It has no order, because its number depends on which thread met it first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);

pub type NameMap<T> = FxHashMap<Name, T>;
pub type NameSet = FxHashSet<Name>;

impl Name {
    pub fn new(name: &str) -> Self {
        // Templates name keys of `hostvars` at run time, and threads would fight over the lock of all names.
        thread_local! {
            static SEEN: RefCell<FxHashMap<&'static str, Name>> = RefCell::default();
        }
        SEEN.with_borrow_mut(|seen| {
            seen.get(name).copied().unwrap_or_else(|| {
                let interned = Self(NAMES.intern(name, Holder::current()));
                seen.insert(interned.as_str(), interned);
                interned
            })
        })
    }

    /// A name that outlasts every workspace, as one in a `static` must.
    pub fn permanent(name: &'static str) -> Self {
        Self(NAMES.intern(name, Holder::Process))
    }

    /// `None` if nothing so far has that name.
    pub fn find(name: &str) -> Option<Self> {
        NAMES.find(name, Holder::current()).map(Self)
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
            std::sync::LazyLock::new(|| $crate::value::Name::permanent($name));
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
