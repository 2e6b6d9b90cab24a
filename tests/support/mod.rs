//! Runs the binary as a user would, in an environment that says nothing about this machine.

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

pub fn json_lines(text: &str) -> serde_json::Result<Vec<serde_json::Value>> {
    text.lines().filter(|line| !line.is_empty()).map(serde_json::from_str).collect()
}

/// A file whose text starts with `#!` is executable.
#[allow(dead_code, reason = "not every test binary makes projects")]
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
