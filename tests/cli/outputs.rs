//! Closed pipes, and the files that commands write.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use tempfile::TempDir;

use crate::support::{self, playsim, project, transcript};

const SITE: &str = "- hosts: all\n  gather_facts: false\n  tasks:\n    - debug: {msg: '{{ missing }}'}\n";

fn failing_project() -> TempDir {
    project(&[
        ("playsim.yml", "{playbooks: site.yml, inventory: hosts}"),
        ("hosts", "w[1:500]\n"),
        ("group_vars/all.yml", "port: 80\n"),
        ("site.yml", SITE),
    ])
}

#[test]
fn a_closed_pipe_changes_no_status_and_loses_no_file() {
    let folder = failing_project();
    for (args, status) in [
        ("plan --timings", 2),
        ("plan --format html", 2),
        ("plan --format jsonl --out saved --write-assumptions assumed.yml", 2),
        ("plan --list-hosts", 0),
        ("check", 2),
        ("check --format sarif", 2),
        ("diff --base-inventory other,", 2),
        ("diff --base-inventory other, --format json", 2),
        ("eval missing --host w1 --format json", 1),
        ("why debug", 0),
        ("graph", 0),
        ("inventory", 0),
        ("completions bash", 0),
        ("man", 0),
    ] {
        let closed = || std::io::pipe().unwrap().1;
        let run = || {
            let mut command = playsim(folder.path());
            command.args(args.split(' ')).stdout(closed());
            command
        };
        let output = run().output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{args}");
        assert!(!String::from_utf8_lossy(&output.stderr).contains("cannot write"), "{args}");
        if !args.contains("--write-assumptions") {
            assert_eq!(run().stderr(closed()).status().unwrap().code(), Some(status), "{args} 2>&1");
        }
    }
    assert!(transcript(folder.path(), "diff --base-plan saved").contains("No difference."));
    assert!(fs::read_to_string(folder.path().join("assumed.yml")).unwrap().contains("complete: false"));
}

#[test]
fn no_flag_replaces_an_input() {
    let folder = failing_project();
    symlink("site.yml", folder.path().join("link")).unwrap();
    for flag in ["plan --out", "plan --write-assumptions", "inventory --output"] {
        for name in ["site.yml", "link", "hosts", "playsim.yml", "group_vars/all.yml", "group_vars"] {
            let before = fs::read(folder.path().join(name)).ok();
            let run = transcript(folder.path(), &format!("{flag} {name}"));
            assert!(run.contains(&format!("cannot write '{name}'")) && run.ends_with("status: 1]\n"), "{run}");
            assert!(!run.contains("PLAY"), "it is refused before the work starts: {run}");
            assert_eq!(fs::read(folder.path().join(name)).ok(), before);
        }
    }
}

#[test]
fn an_earlier_output_is_replaced_through_its_link_and_keeps_its_permissions() {
    for flag in ["plan --out", "inventory --output"] {
        let folder = failing_project();
        let file = folder.path().join("earlier");
        // As `mktemp` leaves it.
        fs::write(&file, "").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("earlier", folder.path().join("link")).unwrap();
        let written = ["a,", "b,"].map(|hosts| {
            let run = transcript(folder.path(), &format!("{flag} link -i {hosts}"));
            assert!(!run.contains("cannot write"), "{run}");
            fs::read(&file).unwrap()
        });
        assert!(!written[0].is_empty() && written[0] != written[1]);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn a_pipe_can_be_named_as_the_output_file() {
    let run = transcript(failing_project().path(), "inventory --host w1 --output /dev/stdout");
    assert!(run.contains(r#""port": 80"#), "{run}");
}

#[test]
fn saving_the_plan_changes_nothing_that_is_printed_and_no_format_changes_the_saved_plan() {
    let folder = tempfile::tempdir().unwrap();
    let saved = ["text", "jsonl", "html"].map(|format| {
        let (file, plan) = (folder.path().join(format), format!("plan --format {format}"));
        let run = |args: &str| transcript(&support::fixtures().join("example"), args);
        assert_eq!(
            run(&format!("{plan} --out {}", file.display())),
            run(&plan).replacen(&plan, &format!("{plan} --out {}", file.display()), 1)
        );
        fs::read(file).unwrap()
    });
    assert!(saved[0] == saved[1] && saved[0] == saved[2]);
}
