//! Runs the commands that the README and the docs show, in a copy of the example project, and compares what they print
//! with what the page shows. In a transcript, `...` stands for any lines.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const FROM_CHECKOUT: &str = "cd playbooks-fixtures/example && cargo run --quiet -- ";

/// The base that the pages compare with, and the facts that they have Ansible save.
const SET_UP: &str = r#"
cp -R "$EXAMPLE/." .
touch -d '41 days ago' facts/*
mkdir saved && echo '{"ansible_facts": {"ansible_os_family": "Debian"}}' > saved/web1
git init --quiet --initial-branch main
sed -i.now 's/node_workers: 8/node_workers: 4/' group_vars/web.yml
git add . ':!*.now' && git -c user.name=test -c user.email=test@example.com commit --quiet --message base
mv group_vars/web.yml.now group_vars/web.yml
"#;

/// The programs at the other end of a pipe need not be installed.
const STAND_INS: &str = "dot() { cat; }; man() { cat; }";

struct Shown {
    command: String,
    output: Option<String>,
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain([Path::new(ROOT).join("README.md")])
        .collect()
}

fn commands(page: &str) -> Vec<Shown> {
    let mut shown = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        let text = text.replace(FROM_CHECKOUT, "playsim ");
        match (language, text.strip_prefix("$ ").and_then(|transcript| transcript.split_once('\n'))) {
            ("text", Some((command, output))) => {
                shown.push(Shown { command: command.into(), output: Some(output.into()) })
            }
            // `--python` needs Ansible, so `tools/check-plugins` covers it.
            ("sh", _) => shown.extend(
                text.lines()
                    .filter(|line| line.starts_with("playsim ") && !line.contains("--python"))
                    .map(|line| Shown { command: line.into(), output: None }),
            ),
            _ => {}
        }
    }
    shown
}

fn shell(folder: &Path, script: &str) -> std::process::Output {
    let programs = Path::new(env!("CARGO_BIN_EXE_playsim")).parent().unwrap();
    Command::new("bash")
        .args(["-e", "-o", "pipefail", "-c", script])
        .current_dir(folder)
        .env_clear()
        .env("PATH", format!("{}:/bin:/usr/bin:/usr/local/bin", programs.display()))
        .env("HOME", folder)
        .env("EXAMPLE", support::fixtures().join("example"))
        .output()
        .unwrap()
}

fn fits(printed: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...\n") else { return printed.trim_end() == shown.trim_end() };
    printed.strip_prefix(start).is_some_and(|printed| {
        rest.is_empty() || printed.match_indices('\n').any(|(end, _)| fits(&printed[end + 1..], rest))
    })
}

#[test]
fn the_commands_work_as_shown() {
    let (mut count, mut wrong) = (0, Vec::new());
    for page in pages() {
        for Shown { command, output } in commands(&fs::read_to_string(&page).unwrap()) {
            let folder = TempDir::new().unwrap();
            let ready = shell(folder.path(), SET_UP);
            assert!(ready.status.success(), "{ready:?}");
            let done = shell(folder.path(), &format!("{STAND_INS}\n{command}"));
            let (printed, errors) = (String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap());
            let has_answered = matches!(done.status.code(), Some(0 | 2)) && !errors.contains("error");
            if !has_answered || output.is_some_and(|output| !fits(&printed, &output)) {
                wrong.push(format!("{}: {command}\n{printed}{errors}", page.display()));
            }
            count += 1;
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(count >= 12, "only {count} commands were found");
}
