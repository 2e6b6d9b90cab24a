//! Nothing leaves: a run writes only what was asked for, opens no socket, and runs none of the project's code.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::support::{playsim, project};

const COMMANDS: &[&str] = &[
    "plan -vv",
    "plan --format jsonl --flush-cache",
    "plan --format html",
    "why tempt",
    "var kept",
    "vars --host web1",
    "eval lookup('pipe','touch\tran') --host web1",
    "diff --base-ansible-version 2.18",
    "graph",
    "check",
];

fn files(folder: &Path, found: &mut BTreeMap<PathBuf, (SystemTime, Vec<u8>)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        found.insert(path.clone(), (path.metadata().unwrap().modified().unwrap(), fs::read(&path).unwrap_or_default()));
        if path.is_dir() {
            files(&path, found);
        }
    }
}

#[test]
fn a_project_that_asks_for_everything_gets_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let (address, port) = (server.local_addr().unwrap(), server.local_addr().unwrap().port());
    let playbook = format!(
        "
- hosts: all
  tasks:
    - name: Tempt
      debug:
        msg:
          - \"{{{{ lookup('pipe', 'touch ran') }}}} {{{{ lookup('lines', 'touch ran') }}}} {{{{ lookup('password', 'made') }}}}\"
          - \"{{{{ lookup('url', 'http://{address}/') }}}} {{{{ 1 | own }}}} {{{{ lookup('own') }}}}\"
    - set_fact: {{kept: 1, cacheable: true}}
    - {{local_action: command touch ran}}
    - {{copy: {{content: x, dest: made}}, delegate_to: localhost}}
    - uri: {{url: 'http://{address}/'}}
    - own:
"
    );
    let python = "open('ran', 'w')\nclass FilterModule:\n    def filters(self):\n        return {'own': str}\n";
    let settings = "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = facts\nlog_path = log\nretry_files_enabled = true\n";
    let folder = project(&[
        ("ansible.cfg", settings),
        ("hosts", &format!("web1 ansible_host=127.0.0.1 ansible_port={port}\n")),
        ("site.yml", &playbook),
        ("facts/s1_web1", r#"{"__payload__": "{}"}"#),
        ("filter_plugins/own.py", python),
        ("lookup_plugins/own.py", python),
        ("library/own.py", python),
        ("script", "#!/bin/sh\ntouch ran\n"),
        ("home/.keep", ""),
    ]);
    let run = |args: &str| {
        let (mut command, home) = (playsim(folder.path()), folder.path().join("home"));
        command
            .env("HOME", &home)
            .env("TMPDIR", &home)
            .args(args.split(' '))
            .args(["-i", "hosts", "site.yml"])
            .output()
            .unwrap()
    };
    let (mut before, mut after) = Default::default();
    files(folder.path(), &mut before);
    for command in COMMANDS {
        let output = run(command);
        assert!(matches!(output.status.code(), Some(0 | 2)), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    }
    for script in ["-i script", "--vault-password-file script"] {
        assert!(String::from_utf8(run(&format!("plan {script}")).stderr).unwrap().contains("--allow-scripts"));
    }
    files(folder.path(), &mut after);
    assert!(before == after, "{:?}", after.keys());
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    assert!(run("plan --out saved --write-assumptions assume.yml").status.success());
    files(folder.path(), &mut after);
    after.retain(|path, file| before.get(path) != Some(file));
    assert!(after.into_keys().eq(["assume.yml", "saved"].map(|name| folder.path().join(name))));
}

/// A program can open a socket only through these, unless it makes system calls itself, which takes `unsafe`.
#[cfg(target_os = "linux")]
#[test]
fn the_binary_imports_nothing_that_reaches_a_network() {
    use object::Object;
    let bytes = fs::read(env!("CARGO_BIN_EXE_playsim")).unwrap();
    let binary = object::File::parse(&*bytes).unwrap();
    let names: Vec<_> = binary
        .imports()
        .unwrap()
        .filter_map(|import| String::from_utf8(import.ok()?.name().into_name()?.to_vec()).ok())
        .collect();
    assert!(names.iter().any(|name| name == "read"));
    assert!(!names.iter().any(|name| ["socket", "connect", "getaddrinfo", "sendto"].contains(&&**name)), "{names:?}");
}
