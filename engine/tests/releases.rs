//! Generates the tables at the end of `docs/releases.md`.

use std::fmt::Write;
use std::path::Path;

use playsim_engine::dialect::Dialect;

#[test]
fn the_differences_are_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/releases.md");
    let saved = std::fs::read_to_string(&path).unwrap();
    let mut page = saved.split("\n### ").next().unwrap().to_owned();
    for (topic, behaviours) in Dialect::behaviours() {
        writeln!(page, "\n### {topic}\n\n| Holds in | Behaviour |\n| --- | --- |").unwrap();
        for behaviour in behaviours {
            let (releases, description) = (Dialect::describe(behaviour.holds), behaviour.description.trim());
            writeln!(page, "| {releases} | {} |", description.replace('|', "\\|")).unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, page).unwrap();
    }
    assert!(saved == page, "docs/releases.md is stale: run with UPDATE_DOCS=1");
}
