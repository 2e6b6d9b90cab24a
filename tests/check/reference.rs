//! Generates `docs/checks.md` from `introduction.md` and the rules.

use std::path::Path;

use playsim_engine::check::RULES;

#[test]
fn the_reference_is_current() {
    let mut page = format!("{}\n## Rules\n\n| Rule | Reports |\n| --- | --- |\n", include_str!("introduction.md"));
    for rule in RULES {
        let default = if rule.is_default { "" } else { " Off by default." };
        page += &format!("| [`{0}`](#{0}) | {1}{default} |\n", rule.name, rule.summary);
    }
    for rule in RULES {
        page += &format!("\n### {}\n\n{}\n\n{}\n", rule.name, rule.summary, rule.entry());
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/checks.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/checks.md is stale: run with UPDATE_DOCS=1");
}
