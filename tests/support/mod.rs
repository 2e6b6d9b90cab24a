//! Runs the binary as a user would, in an environment that says nothing about this machine.

use std::path::{Path, PathBuf};
use std::process::Command;

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("playbooks-fixtures").canonicalize().unwrap()
}

pub fn playsim(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_playsim"));
    command.current_dir(folder).env_clear().env("PATH", "/bin:/usr/bin").env("HOME", env!("CARGO_TARGET_TMPDIR"));
    command.env("LANG", "C.UTF-8").env("TZ", "UTC");
    command
}

pub fn json_lines(text: &str) -> serde_json::Result<Vec<serde_json::Value>> {
    text.lines().filter(|line| !line.is_empty()).map(serde_json::from_str).collect()
}
