//! Generates the tables of `docs/settings.md`, and fails on a setting or a keyword that they lack.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use playsim_engine::catalog::{self, Keywords};
use playsim_engine::config::coverage::{self, Group, Treatment};
use playsim_engine::dialect::Dialect;

fn table(title: &str, groups: &'static [Group], names_in: impl Fn(Dialect) -> Vec<&'static str>) -> String {
    let mut releases = BTreeMap::<&str, BTreeSet<Dialect>>::new();
    for dialect in Dialect::ALL {
        for name in names_in(dialect) {
            releases.entry(name).or_default().insert(dialect);
        }
    }
    let listed = Vec::from_iter(groups.iter().flat_map(|(.., names)| names.split_whitespace()));
    let missing = Vec::from_iter(releases.keys().filter(|name| !listed.contains(name)));
    assert!(missing.is_empty(), "engine/src/config/coverage.rs does not say what becomes of {missing:?}");
    assert_eq!(listed.len(), releases.len(), "a name is listed twice, or no release has it");
    let mut text = format!("\n## {title}\n\n| Treatment | About | Names |\n| --- | --- | --- |\n");
    for (treatment, about, names) in groups {
        let shown = |name| {
            assert_eq!(coverage::warning(groups, name).is_some(), *treatment == Treatment::Warned, "{name}");
            match releases[name].len() == Dialect::ALL.len() {
                true => format!("`{name}`"),
                false => format!("`{name}` ({})", Dialect::describe(|one| releases[name].contains(&one))),
            }
        };
        let treatment = ["mirrored", "no effect", "warning"][*treatment as usize];
        writeln!(
            text,
            "| {treatment} | {about} | {} |",
            Vec::from_iter(names.split_whitespace().map(shown)).join(", ")
        )
        .unwrap();
    }
    text
}

#[test]
fn every_setting_and_keyword_is_accounted_for() {
    use Keywords::*;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/settings.md");
    let saved = std::fs::read_to_string(&path).unwrap();
    let settings = |dialect| catalog::settings(dialect).map(|setting| setting.name).collect();
    let keywords = |dialect| {
        [Play, Block, Task, Handler, Role, RoleMeta, LoopControl].map(|of| catalog::keywords(dialect, of)).concat()
    };
    let page = saved.split("\n## ").next().unwrap().to_owned()
        + &table("Settings", coverage::SETTINGS, settings)
        + &table("Keywords", coverage::KEYWORDS, keywords);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, page).unwrap();
    }
    assert!(saved == page, "docs/settings.md is stale: run with UPDATE_DOCS=1");
}
