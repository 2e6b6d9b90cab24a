//! CSV and INI text, as Python's `csv` and `configparser` read it.

use indexmap::IndexMap;

use crate::prelude::*;

pub struct Csv {
    pub delimiter: char,
    pub skips_initial_space: bool,
    /// Whether text after a closing quote, or a quote that is not closed, is an error.
    pub strict: bool,
}

impl Csv {
    /// The rows that are not empty.
    pub fn rows(&self, text: &str) -> Outcome<Vec<Vec<Value>>> {
        let (mut rows, mut row, mut rest) = (Vec::new(), Vec::new(), text);
        while !rest.is_empty() || !row.is_empty() {
            if row.is_empty() && rest.starts_with(['\r', '\n']) {
                rest = &rest[1..];
                continue;
            }
            row.push(self.cell(&mut rest)?.into());
            match rest.strip_prefix(self.delimiter) {
                Some(later) => rest = later,
                None => rows.push(std::mem::take(&mut row)),
            }
        }
        Ok(rows)
    }

    fn cell(&self, rest: &mut &str) -> Outcome<String> {
        if self.skips_initial_space {
            *rest = rest.trim_start_matches(' ');
        }
        let (mut cell, quoted) = (String::new(), rest.starts_with('"'));
        while let Some(inside) = rest.strip_prefix('"') {
            if self.strict && !inside.contains('"') {
                bail!("a quote in the CSV text is not closed");
            }
            let (part, later) = inside.split_once('"').unwrap_or((inside, ""));
            cell.extend([part, if later.starts_with('"') { "\"" } else { "" }]);
            *rest = later;
        }
        let (plain, later) = rest.split_at(rest.find([self.delimiter, '\r', '\n']).unwrap_or(rest.len()));
        if self.strict && quoted && !plain.is_empty() {
            bail!("text follows a closing quote in the CSV text");
        }
        *rest = later;
        Ok(cell + plain)
    }
}

#[derive(Clone, Copy)]
pub struct IniSyntax {
    pub case_sensitive: bool,
    pub allows_bare_keys: bool,
}

pub struct Ini {
    /// A key with no value has a null one.
    pub sections: IndexMap<String, Map>,
    case_sensitive: bool,
}

impl Ini {
    /// The section whose keys count for every section.
    pub const SHARED: &str = "DEFAULT";
    const MOST_INTERPOLATIONS: usize = 10;

    pub fn parse(text: &str, IniSyntax { case_sensitive, allows_bare_keys }: IniSyntax) -> Outcome<Self> {
        let mut ini = Self { sections: IndexMap::new(), case_sensitive };
        let (mut section, mut blank_lines) = (None::<usize>, 0);
        // The key that a further indented line would continue, and its indentation.
        let mut open: Option<(Value, usize)> = None;
        for (raw, number) in text.lines().zip(1..) {
            let (line, indent) = (raw.trim(), raw.len() - raw.trim_start().len());
            if line.is_empty() || line.starts_with(['#', ';']) {
                blank_lines += usize::from(line.is_empty());
                continue;
            }
            let breaks = "\n".repeat(1 + std::mem::take(&mut blank_lines));
            if let (Some((key, _)), Some(at)) = (open.as_ref().filter(|(_, outer)| indent > *outer), section) {
                let value = &mut ini.sections[at][key];
                *value = [value.expect_str()?, &breaks, line].concat().into();
            } else if let Some((name, _)) =
                line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')).filter(|(name, _)| !name.is_empty())
            {
                if name != Self::SHARED && ini.sections.contains_key(name) {
                    bail!("line {number} of the INI text repeats a section");
                }
                let entry = ini.sections.entry(name.into());
                (section, open) = (Some(entry.index()), None);
                entry.or_default();
            } else {
                let Some(at) = section else { bail!("line {number} of the INI text comes before any section") };
                let pair = line.split_once(['=', ':']).map(|(key, value)| (key.trim_end(), value.trim_start().into()));
                let Some((key, value)) =
                    pair.or(allows_bare_keys.then_some((line, Value::None))).filter(|(key, _)| !key.is_empty())
                else {
                    bail!("line {number} of the INI text is not a key with a value");
                };
                let key = ini.key(key);
                open = Some((key.clone(), indent));
                if ini.sections[at].insert(key, value).is_some() {
                    bail!("line {number} of the INI text repeats a key");
                }
            }
        }
        Ok(ini)
    }

    pub fn key(&self, written: &str) -> Value {
        if self.case_sensitive { written.into() } else { written.to_lowercase().into() }
    }

    /// A section's entries, after the shared ones.
    pub fn entries(&self, section: &str) -> Option<Map> {
        let mut entries = self.sections.get(Self::SHARED).cloned().unwrap_or_default();
        if section != Self::SHARED {
            entries.extend(self.sections.get(section)?.clone());
        }
        Some(entries)
    }

    /// Replaces each `%(key)s` by that entry, and `%%` by `%`.
    pub fn interpolate(&self, mut rest: &str, entries: &Map, depth: usize) -> Outcome<String> {
        let mut out = String::new();
        while let Some((plain, after)) = rest.split_once('%') {
            out.push_str(plain);
            if let Some(later) = after.strip_prefix('%') {
                out.push('%');
                rest = later;
                continue;
            }
            let reference = after
                .strip_prefix('(')
                .and_then(|inside| inside.split_once(")s"))
                .filter(|_| depth < Self::MOST_INTERPOLATIONS);
            let Some((value, later)) = reference.and_then(|(key, later)| Some((entries.get(&self.key(key))?, later)))
            else {
                bail!("a % in the INI text is neither doubled nor the start of a reference to another key");
            };
            out.push_str(&self.interpolate(value.expect_str()?, entries, depth + 1)?);
            limits::TEXT_BYTES.check(out.len())?;
            rest = later;
        }
        Ok(out + rest)
    }
}
