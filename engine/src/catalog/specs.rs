//! What the modules of `ansible.builtin`, `ansible.posix` and `community.general` take and give.
//!
//! `tools/module-catalog` generates the table. A line has a module's full name, the entries that the same releases
//! share, and the marks of those releases. An entry is a letter for its kind, and names after `|`.

use ecow::EcoString;

use super::rows_in;
use crate::dialect::Dialect;
use crate::plugin_source::{CheckMode, ModuleOption, ModuleSpec};

const TABLE: &str = include_str!("../../data/modules.tsv");

const CHECK_MODES: [(&str, CheckMode); 5] = [
    ("runs", CheckMode::Runs),
    ("may-skip", CheckMode::MaySkip),
    ("unsupported", CheckMode::Unsupported),
    ("action-skips", CheckMode::SkippedByAction),
    ("unknown", CheckMode::Unknown),
];

/// The name under which the table has one of ansible-core's fragments of documentation.
pub fn fragment_name(name: &str) -> String {
    format!("fragment {}", name.trim_start_matches("ansible.builtin.").to_lowercase())
}

/// A module's entries in the table.
pub fn spec_entries(spec: &ModuleSpec) -> Vec<String> {
    let mut entries = Vec::new();
    let mut add = |kind: &str, first: Option<&str>, rest: &[EcoString]| {
        let names = Vec::from_iter(first.into_iter().chain(rest.iter().map(EcoString::as_str)));
        // A list of choices that cannot be written down is left out, which allows any value.
        if names.iter().all(|name| name.is_ascii() && !name.contains(['|', '\t', '\n'])) {
            entries.push(format!("{kind}|{}", names.join("|")));
        }
    };
    for ModuleOption { name, aliases, choices, is_required, is_secret } in &spec.options {
        add("o", Some(name), aliases);
        let marks = [("c", !choices.is_empty(), &choices[..]), ("r", *is_required, &[]), ("s", *is_secret, &[])];
        marks.into_iter().filter(|(_, holds, _)| *holds).for_each(|(kind, _, rest)| add(kind, Some(name), rest));
    }
    for (kind, rules) in [("x", &spec.mutually_exclusive), ("1", &spec.required_one_of), ("t", &spec.required_together)]
    {
        rules.iter().for_each(|rule| add(kind, None, rule));
    }
    spec.results.iter().for_each(|key| add("k", Some(key), &[]));
    add("m", CHECK_MODES.iter().find(|(_, mode)| *mode == spec.check_mode).map(|(name, _)| *name), &[]);
    if !spec.has_all_options {
        add("?", None, &[]);
    }
    entries
}

/// `None` if the table has no module of that full name in this release.
pub fn module_spec(dialect: Dialect, full_name: &str) -> Option<ModuleSpec> {
    let mut entries = Vec::from_iter(rows_in(TABLE, dialect, &[full_name]).flat_map(|row| row.split('\t')));
    // Options come before what is said of them.
    entries.sort_by_key(|entry| (!entry.starts_with('o'), entry.split('|').nth(1), *entry));
    let mut spec = (!entries.is_empty()).then(|| ModuleSpec { has_all_options: true, ..ModuleSpec::default() })?;
    for (kind, names) in entries.iter().filter_map(|entry| entry.split_once('|')) {
        let names = Vec::from_iter(names.split('|').map(EcoString::from));
        let (first, rest) = (names[0].clone(), names[1..].to_vec());
        match (kind, spec.options.iter_mut().find(|option| option.name == first)) {
            ("o", _) => spec.options.push(ModuleOption { name: first, aliases: rest, ..ModuleOption::default() }),
            ("c", Some(option)) => option.choices = rest,
            ("r", Some(option)) => option.is_required = true,
            ("s", Some(option)) => option.is_secret = true,
            ("x", _) => spec.mutually_exclusive.push(names),
            ("1", _) => spec.required_one_of.push(names),
            ("t", _) => spec.required_together.push(names),
            ("k", _) => spec.results.push(first),
            ("m", _) => spec.check_mode = CHECK_MODES.iter().find(|(name, _)| *name == first)?.1,
            _ => spec.has_all_options = false,
        }
    }
    Some(spec)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_release_describes_its_modules() {
        for dialect in Dialect::ALL {
            let spec = |name| module_spec(dialect, &format!("ansible.builtin.{name}")).unwrap();
            let (file, lineinfile) = (spec("file"), spec("lineinfile"));
            assert!(file.has_all_options && file.option("dest").unwrap().is_required && file.option("mode").is_some());
            assert!(file.option("state").unwrap().choices.contains(&"touch".into()));
            assert!(lineinfile.mutually_exclusive.contains(&vec!["insertbefore".into(), "insertafter".into()]));
            assert!(spec("user").option("password").unwrap().is_secret);
            assert_eq!(spec("stat").results, ["stat"]);
            assert_eq!((file.check_mode, spec("tempfile").check_mode), (CheckMode::Runs, CheckMode::Unsupported));
        }
        for name in ["ansible.posix.sysctl", "community.general.ufw"] {
            assert!(module_spec(Dialect::V2_14, name).unwrap().option("state").is_some());
        }
        assert_eq!(module_spec(Dialect::NEWEST, "community.general.not_yet_written"), None);
    }
}
