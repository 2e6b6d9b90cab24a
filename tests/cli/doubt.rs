//! What playsim cannot know is neither false nor an error of the input.

use crate::support::{json_lines, playsim, project};

const INVENTORY: (&str, &str) = ("inventory", "[web]\nweb1\nweb2\n[db]\ndb1\n");

/// The exit status, and each verdict of the task `Probe`.
fn probe(site: &str, files: &[(&str, &str)], flags: &[&str]) -> (i32, Vec<String>) {
    let folder = project(&[&[INVENTORY, ("site.yml", site)], files].concat());
    let args = ["plan", "-i", "inventory", "site.yml", "--format", "jsonl"];
    let output = playsim(folder.path()).args(args).args(flags).output().unwrap();
    let lines = json_lines(&String::from_utf8(output.stdout).unwrap()).unwrap();
    let probes = lines.iter().filter(|line| line["type"] == "task" && line["name"] == "Probe");
    (output.status.code().unwrap(), probes.map(|line| line["status"].as_str().unwrap().to_owned()).collect())
}

/// A play in which `answer` is a command's result.
fn after_a_command(tasks: &str) -> String {
    format!("- {{hosts: web, gather_facts: false, tasks: [{{command: ask, register: answer}}, {tasks}]}}\n")
}

#[track_caller]
fn assert_probe(tasks: &str, status: i32, verdicts: &[&str]) {
    assert_eq!(probe(&after_a_command(tasks), &[], &[]), (status, verdicts.iter().map(|&it| it.into()).collect()));
}

#[test]
fn a_file_that_the_run_writes_is_not_missing() {
    let read = r#"{name: Probe, debug: {}, when: "lookup('file', playbook_dir ~ '/out/key') == 'a'"}"#;
    for writer in [
        "{fetch: {src: /etc/key, dest: '{{ playbook_dir }}/out/key', flat: true}}",
        "{copy: {content: a, dest: out/key}, delegate_to: localhost}",
        "{command: keygen, connection: local}",
    ] {
        assert_probe(&format!("{writer}, {read}"), 0, &["maybe"; 2]);
    }
    assert_probe(&format!("{{copy: {{content: a, dest: out/key}}}}, {read}"), 2, &["fail"; 2]);
}

#[test]
fn a_file_that_the_run_writes_proves_nothing_by_what_it_holds_now() {
    let site = after_a_command(
        r#"{fetch: {src: /etc/key, dest: key, flat: true}}, {name: Probe, debug: {}, when: "lookup('file', 'key') == 'a'"}"#,
    );
    assert_eq!(probe(&site, &[("key", "a")], &[]).1, ["maybe"; 2]);
}

#[test]
fn the_system_describes_only_what_is_gathered_from_managed_hosts() {
    let verdicts = |play: &str| {
        let site = format!("- {{{play}, tasks: [{{name: Probe, debug: {{}}, when: ansible_os_family == 'Debian'}}]}}");
        probe(&site, &[], &["--os", "ubuntu-22.04"]).1
    };
    assert_eq!(verdicts("hosts: db"), ["run"]);
    for play in ["hosts: localhost", "hosts: db, connection: local", "hosts: db, gather_subset: ['!all', '!min']"] {
        assert_eq!(verdicts(play), ["maybe"], "{play}");
    }
}

#[test]
fn an_unknown_any_errors_fatal_may_stop_the_other_hosts() {
    let failing = "{fail: {}, when: inventory_hostname == 'web1', any_errors_fatal: '{{ answer.stdout }}'}";
    assert_probe(&format!("{failing}, {{name: Probe, debug: {{}}}}"), 2, &["maybe"]);
}

#[test]
fn an_unknown_run_once_leaves_only_the_first_host_certain() {
    assert_probe("{name: Probe, debug: {}, run_once: '{{ answer.stdout == \"a\" }}'}", 0, &["run", "maybe"]);
}

#[test]
fn an_unknown_serial_is_no_error() {
    let batched = "- {hosts: web, gather_facts: false, serial: '{{ 1 if hostvars.web1.answer is changed else 2 }}', tasks: \
        [{name: Probe, ping: }, {name: Probe, ping: , when: ansible_play_batch | length == 2}]}";
    let (status, verdicts) = probe(&(after_a_command("{ping: }") + batched), &[], &[]);
    assert_eq!((status, verdicts), (0, ["run", "run", "maybe", "maybe"].map(String::from).into()));
}

#[test]
fn any_item_of_an_unordered_loop_may_come_last() {
    let last = |items: &str| {
        format!(
            r#"{{set_fact: {{last: "{{{{ item }}}}"}}, loop: "{{{{ {items} }}}}"}}, {{name: Probe, ping: , when: last == 'b'}}"#
        )
    };
    assert_probe(&last("['a', 'b'] | union(['c'])"), 0, &["maybe"; 2]);
    assert_probe(&last("['a', 'd'] | union(['c'])"), 0, &["skip"; 2]);
}

#[test]
fn each_round_of_a_recursion_is_shown_once() {
    let count =
        "[{set_fact: {depth: '{{ depth | default(0) | int + 1 }}'}}, {name: Probe, ping: , when: depth | int > 5},
        {include_tasks: again.yml, when: depth | int < answer.rc + answer.stdout | int}]";
    let (status, verdicts) = probe(&after_a_command("{include_tasks: again.yml}"), &[("again.yml", count)], &[]);
    assert_eq!((status, verdicts), (0, ["skip", "skip", "skip", "skip", "maybe", "maybe"].map(String::from).into()));
}

#[test]
fn one_name_is_listed_although_the_facts_are_unknown() {
    let site = "- {hosts: db, vars: {port: 1}, tasks: [{name: Probe, ping: , when: \"query('varnames', '^port$') | length > 0\"},
        {name: Probe, ping: , when: \"query('varnames', '^other$') | length > 0\"},
        {name: Probe, ping: , when: \"query('varnames', '^ansible_eth0$') | length > 0\"}]}";
    assert_eq!(probe(site, &[], &[]).1, ["run", "skip", "maybe"]);
}
