//! `ansible.cfg`, in the syntax of Python's `configparser`.

use rustc_hash::FxHashMap;

use crate::source::{Diagnostic, FileId, Location};

/// The section whose keys count for every section.
const SHARED: &str = "DEFAULT";

#[derive(Clone, Debug, Default)]
pub struct Ini {
    sections: FxHashMap<String, FxHashMap<String, (String, Location)>>,
}

impl Ini {
    pub fn parse(text: &str, file: FileId) -> Result<Self, Diagnostic> {
        let mut ini = Self::default();
        let mut section = None;
        // The key that a further indented line would continue, and its indentation.
        let mut open: Option<(String, usize)> = None;
        for (raw, number) in text.lines().zip(1..) {
            let location = file.at(number, 0);
            let refuse = |message: String| Err(Diagnostic::error(message).at(location));
            let line = without_comment(raw).trim();
            let indent = raw.len() - raw.trim_start().len();
            if line.is_empty() {
                continue;
            }
            let entries = section.and_then(|name| ini.sections.get_mut(name));
            let header = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')).map(|(name, _)| name);
            match (entries, header, open.as_ref().filter(|(_, opened)| indent > *opened)) {
                (Some(entries), _, Some((key, _))) => {
                    entries
                        .entry(key.clone())
                        .and_modify(|(value, _)| *value = format!("{value}\n{line}").trim().into());
                }
                (_, Some(name), _) => {
                    if name != SHARED && ini.sections.contains_key(name) {
                        return refuse(format!("the section [{name}] stands twice"));
                    }
                    ini.sections.entry(name.to_owned()).or_default();
                    (section, open) = (Some(name), None);
                }
                (None, ..) if line.starts_with('\u{feff}') => {
                    let error = Diagnostic::error("Ansible cannot read settings that start with a byte-order mark");
                    return Err(error.at(location).help("save the file as UTF-8 without a byte-order mark"));
                }
                (None, ..) => return refuse("a setting needs a section, such as [defaults], above it".to_owned()),
                (Some(entries), ..) => {
                    let Some((key, value)) = line.split_once(['=', ':']).filter(|(key, _)| !key.is_empty()) else {
                        return refuse("expected 'key = value' or a [section]".to_owned());
                    };
                    let key = key.trim_end().to_lowercase();
                    if entries.insert(key.clone(), (value.trim_start().to_owned(), location)).is_some() {
                        return refuse(format!("'{key}' is set twice in its section"));
                    }
                    open = Some((key, indent));
                }
            }
        }
        Ok(ini)
    }

    pub fn get(&self, section: &str, key: &str) -> Option<&(String, Location)> {
        self.sections.get(section)?.get(key).or_else(|| self.sections.get(SHARED)?.get(key))
    }

    /// Each as its section, its key and its value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.sections.iter().flat_map(|(section, entries)| {
            entries.iter().map(move |(key, (value, _))| (section.as_str(), key.as_str(), value.as_str()))
        })
    }

    /// Each section's name with the place of one of its keys.
    pub fn sections(&self) -> impl Iterator<Item = (&str, Location)> {
        self.sections.iter().filter_map(|(name, entries)| {
            Some((name.as_str(), entries.values().map(|(_, at)| *at).min_by_key(|at| at.line)?))
        })
    }
}

/// A `#` starts a comment only at the start of a line, a `;` also after white space.
fn without_comment(line: &str) -> &str {
    if line.trim_start().starts_with(['#', ';']) {
        return "";
    }
    let mut starts = line.match_indices(';').map(|(at, _)| &line[..at]);
    starts.find(|before| before.ends_with(char::is_whitespace)).unwrap_or(line)
}
