//! Plants a secret in each way that one can come in, passes it through each way out, and searches all output for it.

use std::fs;
use std::path::Path;

use playsim_engine::vault;

use crate::support;

const SECRET: &str = "swordfish";
/// The secret, and what the tasks derive from it: reversed, in Base64, and a slice.
const TRACES: [&str; 4] = [SECRET, "hsifdrows", "c3dvcmrmaxno", "ordfis"];

/// Each reads the variable `KEY`.
const TASKS: &[&str] = &[
    r#"debug: {var: KEY}"#,
    r#"debug: {msg: "{{ KEY | upper }} {{ KEY[::-1] }} {{ KEY | b64encode }} {{ KEY[2:8] }}"}"#,
    r#"debug: {msg: "{{ {KEY: [KEY]} | to_json }}"}"#,
    r#"debug: {msg: "{{ {KEY: 1} }}"}"#,
    r#"debug: {msg: "{{ hostvars[inventory_hostname] | dict2items | map(attribute='value') | select('string') | list }}"}"#,
    r#"debug: {msg: "{{ lookup('vars', 'KEY') }} {{ vars['KEY'] }}"}"#,
    r#"debug: {msg: "{{ KEY ~ ansible_hostname }}"}"#,
    r#"debug: {msg: "{{ KEY if ansible_hostname == 'a' else 'other' }}"}"#,
    r#"debug: {msg: "{% for x in ansible_interfaces %}{{ x }}{% endfor %}, {{ KEY }}"}"#,
    r#"debug: {msg: "{{ ([KEY] + ansible_interfaces) | first }}"}"#,
    r#"debug: {msg: "{% set l = [KEY] %}{% if ansible_fqdn %}{% set _ = l.append(1) %}{% endif %}{{ l[0] }}"}"#,
    r#"debug: {msg: "{{ {'a': KEY, 'b': ansible_hostname} | to_json }}"}"#,
    r#"debug: {msg: "{{ lookup('pipe', 'login ' ~ KEY) }}"}"#,
    r#"debug: {msg: "{{ [1] | map(KEY) | list }}"}"#,
    r#"debug: {msg: "{{ {}[KEY] }}"}"#,
    r#"debug: {msg: "{{ KEY | from_json }}"}"#,
    r#"debug: {msg: "{{ KEY + 1 }}"}"#,
    r#"debug: {msg: "{{ missing | mandatory(KEY) }}"}"#,
    r#"debug: {msg: "{{ lookup('file', KEY) }}"}"#,
    r#"debug: {var: "{{ KEY }}"}"#,
    r#"{name: "Log in with {{ KEY }}", command: "login {{ KEY }}", register: login}"#,
    r#"debug: {var: login}"#,
    r#"{set_fact: {copy: "{{ KEY }}"}}"#,
    r#"debug: {var: copy}"#,
    r#"{set_fact: {"{{ KEY }} x": 1}}"#,
    r#"{debug: {var: item}, loop: "{{ [KEY, 'other'] }}", register: looped}"#,
    r#"debug: {var: looped}"#,
    r#"{debug: {var: item}, with_dict: "{{ {KEY: 1} }}"}"#,
    r#"{debug: {}, loop: "{{ KEY }}"}"#,
    r#"{ping: {}, when: KEY}"#,
    r#"{ping: {}, when: "{{ KEY }}"}"#,
    r#"{ping: {}, when: "KEY == 'other'"}"#,
    r#"{ping: {}, delegate_to: "{{ KEY }}"}"#,
    r#"{ping: {}, become: "{{ KEY }}"}"#,
    r#"{ping: {}, args: "{{ {'data': KEY} }}"}"#,
    r#"fail: {msg: "bad {{ KEY }}"}"#,
    r#"assert: {that: "KEY == 'other'", fail_msg: "is {{ KEY }}"}"#,
    r#"template: {src: good.j2, dest: /etc/app}"#,
    r#"template: {src: bad.j2, dest: /etc/app}"#,
    r#"template: {src: "{{ KEY }}", dest: /etc/app}"#,
    r#"copy: {src: "{{ KEY }}", dest: /etc/app}"#,
    r#"include_vars: "{{ KEY }}.yml""#,
    r#"{block: [{fail: {msg: "{{ KEY }}"}, ignore_errors: false}], rescue: [debug: {var: ansible_failed_result}]}"#,
    r#"include_role: {name: checked}"#,
    r#"include_tasks: "{{ KEY }}.yml""#,
];
const FIRST_LINE: usize = 4;
const ARGUMENT_SPEC: &str = "argument_specs: {main: {options: {KEY: {type: str, choices: [other]}}}}";

const COMMANDS: &[&str] = &[
    "plan site.yml",
    "plan site.yml -vv",
    "plan site.yml -vv --host a",
    "plan site.yml --format jsonl",
    "plan site.yml --format html",
    "plan site.yml --list-tasks",
    "plan site.yml --write-assumptions written.yml",
    "var KEY site.yml --host a",
    "var copy site.yml --format json",
    "vars site.yml --host a -v",
    "vars site.yml --host a --format json",
    "eval KEY|upper site.yml --host a",
    "eval {}[KEY] site.yml --host a --format json",
    "render templates/good.j2 site.yml --host a",
    "render templates/bad.j2 site.yml --host a",
    "graph site.yml",
    "diff site.yml --base-ansible-version 2.18 -v",
    "check site.yml",
    "check site.yml --format json",
    "check site.yml --format sarif",
    "inventory --list --render",
    "inventory --list",
    "inventory --list --yaml",
    "inventory --graph --vars",
];

fn encrypted(plain: &str) -> String {
    vault::encrypt(plain.as_bytes(), "open sesame", &[7; 32], "")
}

/// All that the command prints and writes, in lower case.
fn output(folder: &Path, command: &str, flags: &str) -> String {
    let written = folder.join("written.yml");
    let _ = fs::remove_file(&written);
    let args = format!("{command} -i a, --vault-password-file password {flags}");
    let output = support::playsim(folder).args(args.split_whitespace()).output().unwrap();
    let all = [output.stdout, output.stderr, fs::read(written).unwrap_or_default()].concat();
    String::from_utf8(all).unwrap().to_lowercase()
}

/// `source` defines the variable `key`, and `first_task` may.
fn check(key: &str, source: (&str, &str), first_task: &str) {
    let tasks: String = [first_task].iter().chain(TASKS).map(|task| format!("    - {task}\n")).collect();
    let files = [
        ("site.yml", format!("- hosts: all\n  ignore_errors: true\n  tasks:\n{tasks}")),
        ("templates/good.j2", "{% for letter in KEY %}{{ letter }}{% endfor %}".into()),
        ("templates/bad.j2", "{{ KEY | to_datetime }}".into()),
        ("roles/checked/meta/main.yml", ARGUMENT_SPEC.into()),
        ("password", "open sesame".into()),
        (source.0, source.1.into()),
    ];
    let files = files.map(|(name, text)| (name, text.replace("KEY", key)));
    let folder = support::project(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    let assert_hidden = |command: &str, flags: &str| {
        let printed = output(folder.path(), &command.replace("KEY", key), flags);
        let leaks: Vec<_> = printed.lines().filter(|line| TRACES.iter().any(|trace| line.contains(trace))).collect();
        assert!(leaks.is_empty(), "{command} {flags} shows the secret in {leaks:#?}:\n{printed}");
        assert!(!printed.contains("usage:"), "{printed}");
    };
    for line in (FIRST_LINE..).take(TASKS.len() + 1) {
        assert_hidden(&format!("why site.yml:{line} site.yml --host a -v"), "");
    }
    for release in ["2.21", "2.18", "2.9"].map(|release| format!("--ansible-version {release}")) {
        for command in COMMANDS {
            let beside = if command.starts_with("inventory") { "--playbook-dir ." } else { "" };
            assert_hidden(command, &format!("{release} {beside}"));
        }
        // The search would find it, and the run gets to the last task.
        let shown = output(folder.path(), "plan site.yml -vv --show-secrets", &release);
        for trace in TRACES.into_iter().chain(["swordfish.yml"]) {
            assert!(shown.contains(trace), "no {trace} in:\n{shown}");
        }
    }
}

#[test]
fn from_an_encrypted_file() {
    check("token", ("group_vars/all.yml", &encrypted(&format!("token: {SECRET}"))), "ping: {}");
}

#[test]
fn from_an_inline_vault() {
    let indented: String = encrypted(SECRET).lines().map(|line| format!("  {line}\n")).collect();
    check("token", ("group_vars/all.yml", &format!("token: !vault |\n{indented}")), "ping: {}");
}

#[test]
fn from_a_password_variable() {
    check("db_password", ("group_vars/all.yml", &format!("db_password: {SECRET}")), "ping: {}");
}

#[test]
fn from_a_task_under_no_log() {
    let first_task = r#"{set_fact: {token: "{{ lookup('file', 'token.txt') }}"}, no_log: true}"#;
    check("token", ("files/token.txt", SECRET), first_task);
}

#[test]
fn an_excerpt_shows_no_secret() {
    let play = |task: &str| format!("- hosts: all\n  tasks:\n    - {task}\n");
    for (task, variables) in [
        (r#"debug: {msg: "{{ token }}"}"#, encrypted(&format!("token: [{SECRET}"))),
        (r#"debug: {msg: "{{ token }}"}"#, encrypted(&format!("token: '{SECRET} {{{{ missing }}}}'"))),
        (r#"debug: {msg: "{{ token }}"}"#, encrypted(&format!("token: '{{{{ 1 | {SECRET} }}}}'"))),
        (r#"debug: {msg: "{{ db_password }}"}"#, format!("db_password: '{SECRET} {{{{ missing }}}}'")),
        (r#"debug: {msg: "{{ port }}"}"#, format!("db_password: {SECRET}\nport: '{{{{ missing }}}}'")),
        (&*format!(r#"{{command: "login {SECRET} {{{{ missing }}}}", no_log: true}}"#), String::new()),
        (&*format!(r#"{{user: {{password: {SECRET}, name: "{{{{ missing }}}}"}}}}"#), String::new()),
    ] {
        let files = [("site.yml", &*play(task)), ("group_vars/all.yml", &variables), ("password", "open sesame")];
        let folder = support::project(&files);
        for command in ["plan site.yml -vv", "plan site.yml --format jsonl"] {
            let printed = output(folder.path(), command, "");
            assert!(printed.contains("fail") || printed.contains("error"), "{printed}");
            assert!(!printed.contains(SECRET), "{command} shows the secret:\n{printed}");
        }
    }
}

#[test]
fn why_masks_what_feeds_a_password_even_if_a_condition_reads_it_first() {
    let site = "- hosts: all\n  vars: {key: hunter2, loud: '{{ key | upper }}'}\n  tasks:\n    \
        - {user: {name: x, password: '{{ key }}'}, when: [loud | lower != 'x', key | trim != 'x']}\n";
    let folder = support::project(&[("site.yml", site)]);
    let why = |flags| support::transcript(folder.path(), &format!("why user site.yml -i a, -v {flags}")).to_lowercase();
    assert!(why("--show-secrets").contains("hunter2"));
    assert!(!why("").contains("hunter2"), "{}", why(""));
}

#[test]
fn the_flag_reveals_what_names_errors_causes_and_findings_withhold() {
    let site = "\
- hosts: all
  gather_facts: false
  vars: {base: hunter, db_password: '{{ base }}2'}
  tasks:
    - {name: 'As {{ db_password }}', ping: }
    - {name: Ask, ping: , when: \"lookup('pipe', db_password) == 'x'\"}
    - {name: Quiet, fail: {msg: hunter2}, no_log: true, ignore_errors: true}
    - {name: Break, debug: {msg: '{{ {}[db_password] }}'}}
";
    let folder = support::project(&[("site.yml", site)]);
    for (command, revealed) in [
        (
            "plan",
            &[
                "As hunter2",
                "the pipe lookup of 'hunter2'",
                "hunter2\n         site.yml:7",
                "'hunter2'\n         site.yml:8",
            ][..],
        ),
        ("plan --format jsonl", &[r#""name":"As hunter2""#, "lookup of 'hunter2'", r#""msg":"hunter2""#]),
        ("graph", &["As hunter2"]),
        ("why Ask", &["term: \"hunter2\"", "base = 'hunter'"]),
        ("check", &["'hunter2' [certain-failure]"]),
        ("eval {}[db_password]", &["'hunter2'"]),
    ] {
        let run = |flag| support::transcript(folder.path(), &format!("{command} site.yml -i a, {flag}"));
        let (masked, shown) = (run(""), run("--show-secrets"));
        assert!(!masked.contains("hunter"), "{masked}");
        assert!(revealed.iter().all(|text| shown.contains(text)) && !shown.contains("prints them"), "{shown}");
    }
}

#[test]
fn a_plays_name_and_an_argument_spec_keep_the_secret_that_they_quote() {
    let site = "\
- name: 'For {{ db_password }}'
  hosts: all
  gather_facts: false
  vars: {db_password: hunter2}
  tasks:
    - assert: {that: ansible_play_name == 'For ' ~ db_password}
    - validate_argument_spec: {argument_spec: {db_password: {choices: [x]}}}
";
    let folder = support::project(&[("site.yml", site)]);
    let plan = |flag| support::transcript(folder.path(), &format!("plan site.yml -i a, {flag}"));
    let (masked, shown) = (plan(""), plan("--show-secrets"));
    assert!(!masked.contains("hunter2") && masked.contains("1 run, 0 skip, 0 maybe, 1 fail"), "{masked}");
    assert!(shown.contains("PLAY For hunter2") && shown.contains("db_password is 'hunter2', which"), "{shown}");
}
