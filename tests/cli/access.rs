//! Where and as whom a module runs. The cases under `context` hold the values to Ansible's; these test the rest.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{fixtures, json_lines, playsim, project, transcript};

fn tasks(files: &[(&str, &str)], args: &str) -> Vec<Value> {
    let folder = project(files);
    let args = format!("plan -i inventory site.yml --format jsonl {args}");
    let output = playsim(folder.path()).args(args.split_whitespace()).output().unwrap();
    let lines = json_lines(&String::from_utf8(output.stdout).unwrap()).unwrap();
    lines.into_iter().filter(|line| line["type"] == "task").collect()
}

#[test]
fn a_verbose_plan_shows_what_is_not_usual() {
    let cases = ["become-variable-beats-keyword", "keywords-at-each-level", "local-connection-swallows-delegate"];
    let plan = |case| transcript(&fixtures().join("cases/context").join(case), "plan -i inventory site.yml -v");
    assert_snapshot!(cases.map(plan).join("\n"));
}

#[test]
fn each_setting_has_its_origin() {
    let files = [
        ("inventory", "web ansible_become_user=root"),
        ("ansible.cfg", "[defaults]\nremote_port = 2022"),
        ("site.yml", "- hosts: web\n  become_user: postgres\n  become: true"),
    ];
    let expected = json!({
        "port": {"kind": "setting", "file": "ansible.cfg", "line": 2},
        "remote_user": {"kind": "flag", "name": "--user"},
        "become": {"kind": "keyword", "file": "site.yml", "line": 3},
        "become_user": {"kind": "variable", "name": "ansible_become_user", "outranks": "postgres"},
    });
    assert_eq!(tasks(&files, "-u admin")[0]["origins"], expected);
}

#[test]
fn what_an_unknown_may_decide_is_unknown() {
    let playbook = "
- hosts: web
  remote_user: admin
  tasks:
    - ping:
    - {set_fact: {ansible_user: other}, when: ansible_os_family == 'Debian'}
    - {ping: , become: '{{ ansible_user_uid != 0 }}'}
    - {ping: , delegate_to: '{{ ansible_hostname }}'}
    - {ping: , vars: {ansible_port: '{{ ansible_hostname }}'}}";
    let tasks = tasks(&[("inventory", "web"), ("site.yml", playbook)], "");
    let is_unknown = |at: usize, field: &str| tasks[at][field].get("$unknown").is_some();
    assert_eq!((&tasks[1]["remote_user"], &tasks[1]["address"]), (&json!("admin"), &json!("web")));
    assert!(is_unknown(3, "remote_user") && is_unknown(3, "become_user") && !is_unknown(3, "connection"));
    assert!(is_unknown(4, "connection") && is_unknown(4, "address"));
    assert!(is_unknown(5, "port") && tasks[5]["may_fail"] == true);
}

#[test]
fn secrets_in_the_environment_are_masked() {
    let playbook = "
- hosts: web
  gather_facts: false
  tasks:
    - {ping: , environment: {DB_PASSWORD: hunter2, STAGE: live}}
    - {ping: , environment: {STAGE: live}, no_log: true}";
    let files = [("inventory", "web"), ("site.yml", playbook)];
    let masked = tasks(&files, "");
    assert_eq!(masked[0]["environment"], json!({"DB_PASSWORD": {"$secret": true}, "STAGE": "live"}));
    assert_eq!(masked[1]["environment"], json!({"STAGE": {"$secret": true}}));
    assert_eq!(tasks(&files, "--show-secrets")[0]["environment"]["DB_PASSWORD"], "hunter2");
}

#[test]
fn a_failure_of_the_connection_names_its_cause() {
    let inventory = "a ansible_connection=shh\nb ansible_port=abc\nc ansible_ssh_common_args='-J {{ bastion }}'\n\
        d ansible_connection=acme.net.tunnel";
    let folder = project(&[("inventory", inventory), ("site.yml", "- hosts: all")]);
    assert_snapshot!(transcript(folder.path(), "plan -i inventory site.yml"));
}
