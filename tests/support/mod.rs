//! Runs the binary as a user would, in an environment that says nothing about this machine.

#![allow(dead_code, reason = "each test binary uses a part of it")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("playbooks-fixtures").canonicalize().unwrap()
}

pub fn playsim(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_playsim"));
    command.current_dir(folder).env_clear().env("PATH", "/bin:/usr/bin").env("HOME", env!("CARGO_TARGET_TMPDIR"));
    command.env("LANG", "C.UTF-8").env("TZ", "UTC");
    command
}

/// Runs a script that must succeed, with a git that knows nothing of this machine's user.
pub fn shell(folder: &Path, script: &str) {
    let mut shell = Command::new("sh");
    shell.current_dir(folder).env_clear().env("PATH", "/bin:/usr/bin").env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "t").env(format!("GIT_{role}_EMAIL"), "t@example.com");
    }
    let output = shell.args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn json_lines(text: &str) -> serde_json::Result<Vec<serde_json::Value>> {
    text.lines().filter(|line| !line.is_empty()).map(serde_json::from_str).collect()
}

/// A file whose text starts with `#!` is executable.
pub fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(if text.starts_with("#!") { 0o755 } else { 0o644 }))
            .unwrap();
    }
    folder
}

/// A command line, all that it prints and its exit status. `args` are split at spaces.
pub fn transcript(folder: &Path, args: &str) -> String {
    let output = playsim(folder).args(args.split_whitespace()).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let printed = printed.replace(folder.canonicalize().unwrap().to_str().unwrap(), "$ROOT");
    format!("$ playsim {}\n{printed}[{}]\n", args.trim(), output.status)
}

/// The releases of a name such as `2.9,2.12-2.16`.
pub fn releases_in(name: &str) -> Vec<&'static str> {
    let all = playsim_engine::dialect::Dialect::ALL.map(|dialect| dialect.name());
    let position = |version| all.iter().position(|one| *one == version).unwrap();
    let spans = name.split(',').map(|span| span.split_once('-').unwrap_or((span, span)));
    spans.flat_map(|(first, last)| all[position(first)..=position(last)].to_vec()).collect()
}
