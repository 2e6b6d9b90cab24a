//! The version of Ansible that a user has, and the release that mirrors it.

use std::fmt;
use std::str::FromStr;

use super::Dialect;

/// A version of ansible-core, as `ansible_version` holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub revision: u32,
}

impl Version {
    /// Its own release, or the one that behaves most like it. Collections came with 2.10.
    pub fn dialect(self) -> Dialect {
        Dialect::ALL.into_iter().find(|dialect| dialect.version().minor >= self.minor).unwrap_or(Dialect::NEWEST)
    }

    /// Whether no other release has to stand in for it.
    pub fn is_mirrored(self) -> bool {
        self.dialect().version().minor == self.minor
    }
}

impl FromStr for Version {
    type Err = String;

    /// A release's name stands for the revision that playsim mirrors. What follows a revision, such as `rc1`, is dropped.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split('.');
        let [major, minor] = [(); 2].map(|()| parts.next().and_then(|part| part.parse::<u32>().ok()));
        let revision = parts.next().and_then(|part| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
        match (major, minor) {
            (Some(major @ 2), Some(minor)) => {
                let first = Self { major, minor, revision: 0 };
                let usual = if first.is_mirrored() { first.dialect().version() } else { first };
                Ok(Self { revision: revision.unwrap_or(usual.revision), ..first })
            }
            (Some(package @ 3..100), _) => Err(format!(
                "give the version of ansible-core; the package Ansible {package} comes with 2.{}",
                package + 7
            )),
            _ => Err("expected a version of ansible-core, such as 2.16 or 2.16.3".into()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.revision)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_keeps_its_numbers_whichever_release_stands_in() {
        for (text, full, dialect, is_mirrored) in [
            ("2.14", "2.14.18", Dialect::V2_14, true),
            ("2.16.3", "2.16.3", Dialect::V2_16, true),
            ("2.19.0rc1", "2.19.0", Dialect::V2_19, true),
            ("2.7", "2.7.0", Dialect::V2_9, false),
            ("2.10.8", "2.10.8", Dialect::V2_12, false),
            ("2.30", "2.30.0", Dialect::NEWEST, false),
        ] {
            let version: Version = text.parse().unwrap();
            assert_eq!((&*version.to_string(), version.dialect(), version.is_mirrored()), (full, dialect, is_mirrored));
        }
    }

    #[test]
    fn the_number_of_the_package_leads_to_that_of_its_core() {
        assert!("9.2.0".parse::<Version>().unwrap_err().ends_with("comes with 2.16"));
        assert!(["", "2", "latest", "1.9", "2.x"].iter().all(|text| text.parse::<Version>().is_err()));
    }
}
