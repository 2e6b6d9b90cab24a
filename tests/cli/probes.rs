//! Results that are known without a host: from `--os`, and from the project's own files.

use crate::support::{self, json_lines, playsim, project};

const OS: &str = "--os ubuntu-24.04";
const MARKER: &str = "{stat: {path: /etc/debian_version}, register: r}";

/// For each condition, the status of a task under it that follows `tasks`.
fn statuses(args: &str, tasks: &[&str], conditions: &[&str], files: &[(&str, &str)]) -> String {
    let asks = conditions.iter().map(|condition| format!("{{debug: {{}}, when: {}}}", serde_json::json!(condition)));
    let tasks: Vec<_> = tasks.iter().map(ToString::to_string).chain(asks).collect();
    let site = format!("- {{hosts: all, gather_facts: false, tasks: [{}]}}", tasks.join(", "));
    let folder = project(&[&[("site.yml", &*site)], files].concat());
    let in_release = |release| {
        let args = format!("plan -i h1, site.yml --format jsonl --ansible-version {release} {args}");
        let output = playsim(folder.path()).args(args.split_whitespace()).output().unwrap();
        let lines = json_lines(&String::from_utf8_lossy(&output.stdout)).unwrap();
        let asked = lines.iter().filter(|line| line["action"] == "debug");
        asked.map(|line| line["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let newest = in_release("2.21");
    assert_eq!(in_release("2.18"), newest);
    newest
}

fn exists(args: &str, tasks: &[&str], files: &[(&str, &str)]) -> String {
    statuses(args, tasks, &["r.stat.exists"], files)
}

#[test]
fn a_system_has_its_own_markers_and_lacks_those_of_others() {
    let ostree = "{stat: {path: /run/ostree-booted, get_mime: false}, register: r}";
    assert_eq!([exists(OS, &[MARKER], &[]), exists(OS, &[ostree], &[])], ["run", "skip"]);
    assert_eq!([exists("--os rocky", &[MARKER], &[]), exists("--os rocky", &[ostree], &[])], ["skip", "maybe"]);
    assert_eq!(exists("", &[MARKER], &[]), "maybe");
}

#[test]
fn the_release_file_is_known_apart_from_the_point_release() {
    let fields = "(r.stdout_lines | select('search', '=') | map('regex_replace', '\"', '') | map('split', '=') \
                  | community.general.dict)";
    let conditions = [
        "'ID=ubuntu' in r.stdout_lines",
        &format!("{fields}.VERSION_ID == '24.04'"),
        "'24.04.1' in r.stdout",
        "'noble\nID=ubuntu' in r.stdout",
        "r.stdout_lines | length == 13",
    ];
    let of = |module| statuses(OS, &[&format!("{{{module}: cat /etc/os-release, register: r}}")], &conditions, &[]);
    assert_eq!([of("command"), of("shell")], ["run run maybe run run"; 2]);
    assert_eq!(of("raw"), "run run maybe maybe maybe");
    let slurp = ["{slurp: {src: /etc/os-release}, register: r}"];
    let conditions = ["'Ubuntu' in r.content | b64decode", "'ID=debian' in r.content | b64decode"];
    assert_eq!(statuses(OS, &slurp, &conditions, &[]), "run maybe");
    assert_eq!(statuses("--os debian-12", &slurp, &conditions, &[]), "skip run");
}

#[test]
fn uname_names_linux_and_no_kernel() {
    let conditions = ["'Linux' in r.stdout", "r.stdout == 'Linux'", "'6.8' in r.stdout"];
    let of = |task| statuses(OS, &[&format!("{{{task}, register: r}}")], &conditions, &[]);
    assert_eq!([of("command: uname"), of("command: uname -a")], ["run run skip", "run skip maybe"]);
    assert_eq!([of("raw: uname"), of("shell: uname | rev")], ["run maybe maybe", "maybe maybe maybe"]);
}

#[test]
fn a_system_says_nothing_where_it_may_not_hold() {
    for keyword in ["delegate_to: other", "connection: local", "ignore_errors: true", "failed_when: false", "async: 9"]
    {
        assert_eq!(exists(OS, &[&MARKER.replace("register", &format!("{keyword}, register"))], &[]), "maybe");
    }
    assert_eq!(exists(&format!("{OS} --fact os_family=RedHat"), &[MARKER], &[]), "maybe");
    assert_eq!(exists(OS, &[MARKER], &[("library/stat.py", "")]), "maybe");
    let unknown = "{command: hostname, register: h}";
    for (earlier, status) in [
        ("{file: {path: /etc/debian_version, state: absent}}", "maybe"),
        ("{shell: rm debian_version, args: {chdir: /etc}}", "maybe"),
        ("{file: {path: '/etc/{{ h.stdout }}_version', state: absent}}", "maybe"),
        ("{file: {path: /etc/motd, state: absent}}", "run"),
    ] {
        assert_eq!(exists(OS, &[unknown, earlier, MARKER], &[]), status, "{earlier}");
    }
}

#[test]
fn assumptions_win_over_a_system() {
    let args = format!("{OS} --assume a.yml");
    let rule = "results: [{action: stat, result: {stat: {exists: false}}}]";
    assert_eq!(exists(&args, &[MARKER], &[("a.yml", rule)]), "skip");
    assert_eq!(exists(&args, &[MARKER], &[("a.yml", "facts: [{os: rocky}]")]), "maybe");
    assert_eq!(statuses(&args, &[MARKER], &["r.stat is defined"], &[("a.yml", "complete: true")]), "skip");
}

#[test]
fn the_controller_has_the_projects_files_until_the_run_may_write_them() {
    let stat = |path: &str| format!("{{stat: {{path: '{path}'}}, delegate_to: localhost, register: r}}");
    let files = [("hooks/a.yml", ""), ("key", "")];
    let after = |earlier: &[&str]| {
        let paths = ["{{ playbook_dir }}/hooks/a.yml", "key", "hooks/b.yml", "/etc/passwd", "~/key"];
        paths.map(|path| exists("", &[earlier, &[&stat(path)]].concat(), &files)).join(" ")
    };
    assert_eq!(after(&[]), "run run skip maybe maybe");
    assert_eq!(after(&["{command: make, delegate_to: localhost}"]), "run maybe maybe maybe maybe");
    assert_eq!(after(&["{command: rm -r hooks/, delegate_to: localhost}"]), "maybe maybe maybe maybe maybe");
    assert_eq!(exists("", &["{fetch: {src: /etc/motd, dest: saved}}", &stat("saved/h1")], &[]), "maybe");
    assert_eq!(after(&["{file: {path: hooks, state: absent}, delegate_to: localhost}"]), "maybe run maybe maybe maybe");
}

#[test]
fn a_module_that_only_looks_changes_nothing() {
    let changed = |task| statuses("", &[&format!("{{{task}, register: r}}")], &["r is changed"], &[]);
    assert_eq!([changed("stat: {path: /srv}"), changed("file: {path: /srv}")], ["skip", "maybe"]);
}

#[test]
fn a_draw_from_a_range_cannot_fail() {
    let site =
        "- {hosts: all, gather_facts: false, tasks: [debug: {msg: ['{{ 60 | random }}', '{{ [1, 2] | random }}']}]}";
    let folder = project(&[("site.yml", site)]);
    let printed = support::transcript(folder.path(), "plan -i h1, site.yml --format jsonl");
    assert!(printed.contains("a random draw") && !printed.contains("\"may_fail\":true"), "{printed}");
    std::fs::write(folder.path().join("site.yml"), site.replace("60 | random", "1 // (60 | random)")).unwrap();
    assert!(support::transcript(folder.path(), "plan -i h1, site.yml --format jsonl").contains("\"may_fail\":true"));
    assert_eq!(
        statuses("", &[], &["60 | random < 60", "60 | random < 59", "9 | random(3, 2) > 2"], &[]),
        "run maybe run"
    );
}
