//! Formats, silencing and exit statuses.

use serde_json::{Value as Json, json};

use crate::findings;
use crate::support::{self, project, transcript};

const SITE: (&str, &str) = ("site.yml", "- hosts: all\n  tasks:\n    - debug: {msg: '{{ [a, b, c, d] }}'}\n");

#[test]
fn text_and_refusals() {
    let folder = support::fixtures().join("cases/incidents/no-proxy-becomes-a-sequence");
    let commands = [
        "check -i inventory site.yml",
        "check -i inventory site.yml --rule never-wins",
        "check -i inventory site.yml --skip-rule mixed-type",
        "check -i inventory missing.yml",
        "check -i inventory",
        "check --explain backup-file",
        "check --list-rules",
    ];
    insta::assert_snapshot!(commands.map(|args| transcript(&folder, args)).join("\n"));
}

#[test]
fn comments_silence_their_line_or_the_next() {
    let all = "a: 1.10 # playsim: ignore[never-wins, type-surprise] as shipped\nb: 1.10 # playsim: ignore[never-wins]\n\
        # playsim: ignore\nc: 1.10\nd: 1.10 # playsim: ignore[type-suprise]\n";
    let folder = project(&[SITE, ("group_vars/all.yml", &all.replace('\n', "\r\n"))]);
    let left = ["type-surprise [h] group_vars/all.yml:2", "type-surprise [h] group_vars/all.yml:5"];
    assert_eq!(findings(folder.path(), "-i h, site.yml"), left);
    let printed = transcript(folder.path(), "check -i h, site.yml");
    assert!(
        printed.contains("2 findings, and 2 silenced") && printed.contains("did you mean 'type-surprise'"),
        "{printed}"
    );
}

#[test]
fn the_project_file_selects_rules_and_the_command_line_wins() {
    let count = |rules: &str, args: &str| {
        let settings = format!("playbooks: site.yml\ninventory: h,\nrules: {rules}");
        let variables = [("group_vars/all.yml", "{a: 1.10, b: 1, c: 1}"), ("host_vars/h.yml", "d: 1.10")];
        findings(project(&[SITE, ("playsim.yml", &settings), variables[0], variables[1]]).path(), args).len()
    };
    assert_eq!(count("{}", ""), 2);
    assert_eq!(count("{type-surprise: {except: [host_vars/*]}}", ""), 1);
    assert_eq!(count("{type-surprise: false}", ""), 0);
    assert_eq!(count("{type-surprise: false}", "--rule type-surprise"), 2);
    assert_eq!(count("{type-surprise: true}", "--skip-rule type-surprise"), 0);
}

#[test]
fn the_projects_text_stays_inert() {
    let site = "- hosts: all\n  tasks:\n    - {name: \"\\e[2J [click](https://example.com) {0}\", fail: {}}\n";
    let folder = project(&[("my site#.yml", site)]);
    let run = |format| {
        let mut command = support::playsim(folder.path());
        command.args(["check", "-i", "h,", "my site#.yml", "--format", format]).env("CLICOLOR_FORCE", "1");
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    assert!(run("text").contains(r"\u{1b}[2J") && !run("text").contains("\x1b[2J"));
    let log: Json = serde_json::from_str(&run("sarif")).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!((&log["version"], &result["ruleId"]), (&json!("2.1.0"), &json!("certain-failure")));
    let place = json!({"artifactLocation": {"uri": "my%20site%23.yml"}, "region": {"startLine": 3, "startColumn": 7, "endColumn": 65}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[click\](https://example.com) {{0}}"), "{result}");
}
