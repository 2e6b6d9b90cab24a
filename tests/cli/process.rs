//! playsim as one process among others: its address space, its children, and folders that it may not read.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Output};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{self, project};

const PLAN: [&str; 5] = ["plan", "-i", "a,b,", "site.yml", "-v"];

fn play(message: &str) -> String {
    serde_json::json!([{"hosts": "all", "gather_facts": false, "tasks": [{"debug": {"msg": message}}]}]).to_string()
}

#[track_caller]
fn expect(output: Output, status: i32, parts: &[&str]) {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text:.2000}");
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text:.2000}"));
}

#[test]
#[cfg(target_os = "linux")]
fn it_runs_in_a_small_address_space_with_any_number_of_threads() {
    let folder = project(&[("site.yml", &play("{{ 6 * 7 }}"))]);
    for threads in ["1", "16", "255"] {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -v 1048576 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_playsim")]).args(PLAN);
        shell.args(["--threads", threads]).current_dir(&folder).env("RAYON_NUM_THREADS", threads);
        expect(shell.output().unwrap(), 0, &["42", "2 run"]);
    }
}

#[test]
fn the_deepest_templates_that_are_allowed_do_not_overflow_the_stack() {
    let branches = format!("{{% if false %}}{}{{% else %}}9990{{% endif %}}", "{% elif false %}".repeat(9990));
    let chain = "{% set n = namespace(v=0) %}{% for _ in range(10 ** 5) %}{% set n.v = cycler(n.v) %}{% endfor %}9990";
    for template in [
        format!("{{{{ 0{} }}}}", " + 1".repeat(9990)),
        format!("{{{{ 9990{} }}}}", " | abs".repeat(4990)),
        format!("{{{{ {}9990{} }}}}", "(".repeat(70), ")".repeat(70)),
        branches,
        chain.to_owned(),
    ] {
        expect(
            support::playsim(project(&[("site.yml", &play(&template))]).path()).args(PLAN).output().unwrap(),
            0,
            &["9990"],
        );
    }
}

#[test]
fn deep_templates_that_call_each_other_end_in_an_error() {
    let template = format!("{{% macro f() %}}{{{{ f(){} }}}}{{% endmacro %}}{{{{ f() }}}}", " + 1".repeat(9990));
    let output = support::playsim(project(&[("site.yml", &play(&template))]).path()).args(PLAN).output().unwrap();
    expect(output, 1, &["site.yml", "MiB of stack"]);
}

#[test]
fn sigterm_ends_the_python_child() {
    // It says where its scratch folder is, through a pipe that stays open for as long as it lives.
    let python = "#!/bin/sh\nexec 3> alive\necho \"$4\" >&3\nexec sleep 600";
    let filters = "class FilterModule:\n    def filters(self):\n        return {'own': str}\n";
    let folder =
        project(&[("site.yml", &play("{{ 1 | own }}")), ("filter_plugins/own.py", filters), ("python", python)]);
    assert!(Command::new("mkfifo").arg(folder.path().join("alive")).status().unwrap().success());
    let mut playsim = support::playsim(folder.path()).args(PLAN).args(["--python", "./python"]).spawn().unwrap();
    let mut lines = BufReader::new(fs::File::open(folder.path().join("alive")).unwrap()).lines();
    let scratch = lines.next().unwrap().unwrap();
    assert!(Path::new(&scratch).is_dir());
    kill(Pid::from_raw(playsim.id() as i32), Signal::SIGTERM).unwrap();
    assert_eq!(playsim.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
    assert!(lines.next().is_none() && !Path::new(&scratch).exists());
}

/// The values and the failures are those of Ansible 2.21.
#[test]
fn an_unreadable_folder_is_empty_or_stops_the_run_as_in_ansible() {
    let site = "- hosts: h\n  gather_facts: false\n  roles: [r]\n  tasks:\n    - include_vars: {dir: vars.d}\n    - debug:\n        msg: \"got {% for name in 'abcde' %}{{ lookup('vars', name, default=0) }}{% endfor %}\"";
    let folder = project(&[
        ("site.yml", site),
        ("inventory/hosts", "h"),
        ("group_vars/all/a.yml", "a: 1"),
        ("host_vars/h.yml", "b: 1"),
        ("roles/r/defaults/main/c.yml", "c: 1"),
        ("roles/r/vars/main.yml", "d: 1"),
        ("vars.d/e.yml", "e: 1"),
    ]);
    // Root reads everything, and another user may not reach the build folder.
    let (is_root, program) = (folder.path().metadata().unwrap().uid() == 0, folder.path().join("playsim"));
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_playsim")).arg(&program).status().unwrap().success());
    let permit =
        |name: &str, mode| fs::set_permissions(folder.path().join(name), Permissions::from_mode(mode)).unwrap();
    permit("", 0o755);
    for (name, mode, got) in [
        ("group_vars", 0o000, Some("got 01111")),
        ("group_vars", 0o444, Some("got 01111")),
        ("group_vars", 0o111, Some("got 11111")),
        ("host_vars", 0o000, Some("got 10111")),
        ("roles/r/vars", 0o000, Some("got 11101")),
        ("vars.d", 0o000, Some("got 11110")),
        ("group_vars/all", 0o000, None),
        ("roles/r/defaults/main", 0o000, None),
        ("inventory", 0o000, None),
    ] {
        let mut command = Command::new(&program);
        command.args(["plan", "-v", "-i", "inventory", "site.yml"]).current_dir(&folder).env_clear();
        if is_root {
            command.uid(65534).gid(65534);
        }
        permit(name, mode);
        let output = command.output().unwrap();
        permit(name, 0o755);
        let warning = format!("cannot read the folder '{name}'");
        expect(output, got.is_none().into(), &[&warning, got.unwrap_or("error")]);
    }
}
