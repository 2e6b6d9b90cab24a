//! What differs between Ansible releases. Code asks for a named behaviour and never compares releases.

use std::fmt;

/// An Ansible release that playsim mirrors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    V2_9,
    V2_18,
    V2_21,
}

/// One difference between releases, for the generated reference.
pub struct Behaviour {
    pub name: &'static str,
    pub description: &'static str,
    pub holds: fn(Dialect) -> bool,
}

/// Declares a method of [`Dialect`] for each behaviour, and lists them all in `BEHAVIOURS`.
macro_rules! behaviours {
    ($($(#[doc = $doc:literal])+ $name:ident: $($release:ident)|+,)*) => {
        impl super::Dialect {
            $($(#[doc = $doc])+
            pub fn $name(self) -> bool {
                matches!(self, $(Self::$release)|+)
            })*
        }

        pub(super) const BEHAVIOURS: &[super::Behaviour] = &[$(super::Behaviour {
            name: stringify!($name),
            description: concat!($($doc),+),
            holds: super::Dialect::$name,
        }),*];
    };
}

mod builtins;
mod execution;
mod loading;
mod templating;

impl Dialect {
    pub const ALL: [Self; 3] = [Self::V2_9, Self::V2_18, Self::V2_21];

    /// As `--ansible-version` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::V2_9 => "2.9",
            Self::V2_18 => "2.18",
            Self::V2_21 => "2.21",
        }
    }

    /// Major, minor and revision of the release that the recordings were made with.
    pub fn version(self) -> [u32; 3] {
        match self {
            Self::V2_9 => [2, 9, 27],
            Self::V2_18 => [2, 18, 19],
            Self::V2_21 => [2, 21, 6],
        }
    }

    /// Every behaviour, by topic.
    pub fn behaviours() -> [(&'static str, &'static [Behaviour]); 4] {
        [
            ("Loading", loading::BEHAVIOURS),
            ("Templating", templating::BEHAVIOURS),
            ("Execution", execution::BEHAVIOURS),
            ("Filters, tests and lookups", builtins::BEHAVIOURS),
        ]
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, revision] = self.version();
        write!(f, "{major}.{minor}.{revision}")
    }
}
