//! What differs between Ansible releases. Code asks for a named behaviour and never compares releases.

mod version;

pub use version::Version;

/// An Ansible release that playsim mirrors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    V2_9,
    V2_12,
    V2_13,
    V2_14,
    V2_15,
    V2_16,
    V2_17,
    V2_18,
    V2_19,
    V2_20,
    V2_21,
}

/// Each release's name, with the minor number and the revision that the recordings were made with.
const RELEASES: [(&str, u32, u32); Dialect::ALL.len()] = [
    ("2.9", 9, 27),
    ("2.12", 12, 10),
    ("2.13", 13, 13),
    ("2.14", 14, 18),
    ("2.15", 15, 13),
    ("2.16", 16, 20),
    ("2.17", 17, 14),
    ("2.18", 18, 19),
    ("2.19", 19, 15),
    ("2.20", 20, 10),
    ("2.21", 21, 6),
];

/// One difference between releases, for the generated reference.
pub struct Behaviour {
    pub name: &'static str,
    pub description: &'static str,
    pub holds: fn(Dialect) -> bool,
}

/// Declares a method of [`Dialect`] for each behaviour, and lists them all in `BEHAVIOURS`. A behaviour's pattern
/// matches the minor numbers of the releases that have it, so `14..=18` is 2.14 to 2.18.
macro_rules! behaviours {
    ($($(#[doc = $doc:literal])+ $name:ident: $minors:pat,)*) => {
        impl super::Dialect {
            $($(#[doc = $doc])+
            #[inline]
            pub fn $name(self) -> bool {
                matches!(self.version().minor, $minors)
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
    pub const ALL: [Self; 11] = [
        Self::V2_9,
        Self::V2_12,
        Self::V2_13,
        Self::V2_14,
        Self::V2_15,
        Self::V2_16,
        Self::V2_17,
        Self::V2_18,
        Self::V2_19,
        Self::V2_20,
        Self::V2_21,
    ];
    pub const NEWEST: Self = Self::V2_21;

    /// As `--ansible-version` spells it.
    pub fn name(self) -> &'static str {
        RELEASES[self as usize].0
    }

    /// The version that the recordings were made with.
    #[inline]
    pub fn version(self) -> Version {
        let (_, minor, revision) = RELEASES[self as usize];
        Version { major: 2, minor, revision }
    }

    /// The releases for which something holds, as in "2.9, 2.14 to 2.16, 2.19 and later".
    pub fn describe(holds: impl Fn(Self) -> bool) -> String {
        let spans = Self::ALL.chunk_by(|one, next| holds(*one) == holds(*next)).filter(|span| holds(span[0]));
        let words = |span: &[Self]| match span {
            [first, .., Self::NEWEST] => format!("{} and later", first.name()),
            [Self::V2_9, .., last] => format!("up to {}", last.name()),
            [first, .., last] => format!("{} to {}", first.name(), last.name()),
            _ => span[0].name().to_owned(),
        };
        Vec::from_iter(spans.map(words)).join(", ")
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
