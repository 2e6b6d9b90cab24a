//! What `playsim plan` prints for people. `INSTA_UPDATE=always cargo test --test cli plan::` rewrites the snapshots.

use std::io::Read;
use std::process::Stdio;

use insta::assert_snapshot;

use crate::support::{self, fixtures, json_lines, playsim, project, transcript};

const FLEET: &str = "[web]\nweb[01:30]\n[db]\ndb[1:4]\n[db:vars]\nport=5432\n";

fn plan(files: &[(&str, &str)], args: &str) -> String {
    let folder = project(&[&[("inventory", FLEET)], files].concat());
    transcript(folder.path(), &format!("plan -i inventory site.yml {args}"))
}

#[test]
fn the_example() {
    let folder = fixtures().join("example");
    let runs = [
        "plan",
        "plan -vv --os debian-12 --host web2",
        "plan --list-hosts --list-tasks --list-tags",
        "plan --syntax-check",
    ];
    assert_snapshot!(runs.map(|args| transcript(&folder, args)).join("\n"));
}

#[test]
fn a_text_is_shown_around_its_unknowns() {
    let folder = fixtures().join("cases/unknowns/text-around-an-unknown");
    let runs = ["plan -i inventory site.yml -vv", "render app.j2 -i inventory site.yml --at site.yml:6"];
    assert_snapshot!(runs.map(|args| transcript(&folder, args)).join("\n"));
}

#[test]
fn failures_show_their_cause_and_hosts() {
    let playbook = "
- hosts: all
  gather_facts: false
  vars:
    url: 'http://{{ inventory_hostname }}:{{ port }}'
  tasks:
    - assert: {that: inventory_hostname != 'db2', fail_msg: db2 is retired}
    - {command: probe, register: probe, failed_when: \"'bad' in probe.stdout\"}
    - {fail: {msg: the disk is full}, when: probe.stdout == 'full'}
    - {debug: {msg: '{{ [] | first }}'}, ignore_errors: true, run_once: true}
    - {name: Show the address, debug: {msg: '{{ url }}'}}
    - fail:
- hosts: localhost
  tasks: [{debug: }]
";
    assert_snapshot!(plan(&[("site.yml", playbook)], ""));
}

#[test]
fn batches_and_includes_do_not_lengthen_the_output() {
    let playbook = "
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - {include_tasks: '{{ group_names[0] }}.yml', loop: ['{{ inventory_hostname }}']}
    - {name: Last, debug: {msg: '{{ inventory_hostname }}'}, when: inventory_hostname != 'web07'}
";
    let files =
        [("site.yml", playbook), ("web.yml", "- {name: Web, ping: }"), ("db.yml", "- {name: Database, ping: }")];
    assert_snapshot!(plan(&files, ""));
}

#[test]
fn loops_list_their_items() {
    let playbook = "
- hosts: db
  gather_facts: false
  tasks:
    - user: {name: '{{ item }}', password: hunter2}
      loop: [ann, bob]
      when: item != 'bob'
    - {find: {paths: /tmp}, register: found}
    - {file: {path: '{{ item.path }}', state: absent}, loop: '{{ found.files }}'}
";
    assert_snapshot!(plan(&[("site.yml", playbook)], "-v"));
}

#[test]
fn refused_input_names_the_place_and_the_nearest_name() {
    let playbooks = [
        "- hosts: all\n  tasks:\n    - templat: {src: a, dest: b}\n",
        "- hosts: all\n  tasks:\n    - ping:\n      wehn: true\n",
        "- hosts: all\n  roles: [ngnix]\n",
        "- hosts: all\n  tasks:\n    - import_tasks: setpu.yml\n",
        "- hosts: all\n  tasks:\n   - ping:\n  - ping:\n",
        "- hosts: db1\n  gather_facts: false\n  tasks:\n    - {debug: , changed_when: true, notify: restrat}\n  handlers:\n    - {name: restart, ping: }\n",
    ];
    let others = [("roles/nginx/tasks/main.yml", "[]"), ("setup.yml", "[]")];
    let mut runs = playbooks.map(|playbook| plan(&[&[("site.yml", playbook)], &others[..]].concat(), "")).to_vec();
    runs.extend(["--limit wbe", "--host db11", "missing.yml"].map(|args| plan(&[("site.yml", "- hosts: db1")], args)));
    assert_snapshot!(runs.join("\n"));
}

#[test]
fn written_assumptions_decide_the_plan_once_they_are_filled_in() {
    let playbook = "
- hosts: db
  tasks:
    - {name: 'Look for {{ port }}', stat: {path: /x}, register: found}
    - {ping: , when: found.stat.exists}
    - {ping: , when: not found.stat.exists}
    - {ping: , when: ansible_os_family == 'Debian'}
    - {ping: , when: \"lookup('pipe', 'whoami') == 'root'\"}
";
    let folder = project(&[("inventory", FLEET), ("site.yml", playbook)]);
    let counts = |args: &[&str]| {
        let output = playsim(folder.path())
            .args(["plan", "-i", "inventory", "site.yml", "--format", "jsonl"])
            .args(args)
            .output()
            .unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()));
        json_lines(&String::from_utf8(output.stdout).unwrap()).unwrap().pop().unwrap()["counts"]["maybe"].clone()
    };
    assert_eq!(counts(&["--write-assumptions", "assume.yml"]), 16);
    assert_eq!(counts(&["--assume", "assume.yml"]), 16);
    let written = std::fs::read_to_string(folder.path().join("assume.yml")).unwrap();
    assert_snapshot!(written);
    std::fs::write(folder.path().join("assume.yml"), written.replace("  # - ", "  - ")).unwrap();
    assert_eq!(counts(&["--assume", "assume.yml"]), 0);
    assert!(
        transcript(folder.path(), "plan -i inventory site.yml --write-assumptions assume.yml")
            .contains("cannot write 'assume.yml'")
    );
}

#[test]
fn colour_is_only_for_terminals_that_want_it() {
    let has_colour = |variables: &[(&str, &str)]| {
        playsim(&fixtures().join("example"))
            .arg("plan")
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = project(&[("inventory", "h[1:5000]"), ("site.yml", "- {hosts: all, tasks: [ping: , ping: ]}")]);
    let mut command = playsim(folder.path());
    command
        .args(["plan", "-i", "inventory", "site.yml", "--format", "jsonl"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_group_is_not_offered_for_a_host() {
    let folder = support::project(&[("hosts", "[database]\ndb1\n"), ("site.yml", "- hosts: all\n")]);
    let plan = |host| support::transcript(folder.path(), &format!("plan -i hosts site.yml --host {host}"));
    assert!(!plan("databse").contains("did you mean"));
    assert!(plan("database").contains("that is a group"));
    assert!(plan("db2").contains("did you mean 'db1'"));
}
