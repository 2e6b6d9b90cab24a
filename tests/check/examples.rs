//! The examples of the manual do what it says.

use playsim_engine::check::{RULES, Rule};

use crate::{findings, support};

fn rules_that_report(rule: &Rule, is_good: bool) -> Vec<String> {
    let file = |(name, text): (&'static str, String)| match name {
        "" => (
            "site.yml",
            text.lines().fold("- hosts: web\n  tasks:\n".to_owned(), |play, line| play + "  " + line + "\n"),
        ),
        _ => (name, text),
    };
    let files = Vec::from_iter(
        [("hosts", "[web]\nweb1\nweb2\n".into())].into_iter().chain(rule.example.files(is_good).into_iter().map(file)),
    );
    let folder = support::project(&Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_str()))));
    let mut names = Vec::from_iter(
        findings(folder.path(), "site.yml -i hosts").iter().map(|line| line.split(' ').next().unwrap().to_owned()),
    );
    names.dedup();
    names
}

#[test]
fn each_bad_example_has_just_its_finding_and_each_good_one_none() {
    let outcomes = RULES.iter().map(|rule| (rule.name, rules_that_report(rule, false), rules_that_report(rule, true)));
    let wrong = Vec::from_iter(outcomes.filter(|(name, bad, good)| bad != &[*name] || !good.is_empty()));
    assert!(wrong.is_empty(), "{wrong:#?}");
}
