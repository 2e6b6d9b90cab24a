//! Arguments, settings, vaults and bad input, as a user meets them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::{self, project};

/// Runs `playsim inventory` with the test's own `bin` as all of `PATH`, and checks all that it prints.
#[track_caller]
fn expect(folder: impl AsRef<Path>, args: &str, status: i32, present: &[&str], absent: &[&str]) {
    let mut command = support::playsim(folder.as_ref());
    let output = command.env("PATH", "bin").arg("inventory").args(args.split_whitespace()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    present.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
    absent.iter().for_each(|part| assert!(!text.contains(part), "{part:?} in:\n{text}"));
}

#[test]
fn the_command_line_wins_over_the_project_file() {
    let folder = project(&[("playsim.yml", "inventory: one,\nextra_vars: {a: file, b: kept}")]);
    expect(&folder, "--host one -e a=typed", 0, &[r#""a": "typed""#, r#""b": "kept""#], &[]);
    expect(&folder, "--graph -i two,", 0, &["two"], &["one"]);
}

#[test]
fn the_project_file_is_strict_and_runs_nothing() {
    expect(project(&[("playsim.yml", "inventroy: x")]), "", 1, &["playsim.yml:1", "did you mean 'inventory'"], &[]);
    expect(project(&[("playsim.yml", "allow_scripts: true")]), "", 1, &["--allow-scripts"], &[]);
}

#[test]
fn the_project_file_is_yaml_as_ansible_reads_it() {
    let text =
        "\u{feff}<<: {inventory: 'one,8,'}\r\nlimit: one\r\nlimit: 010\r\ncheck: yes\r\nos:\r\nextra_vars: {a: on}\r\n";
    expect(project(&[("playsim.yml", text)]), "", 0, &[r#""8": {"#, r#""a": true"#], &[r#""one""#]);
    for (text, line, cause) in [
        ("os:\ncheck: 'yes'", 2, "expected a boolean"),
        ("os:\n\nforks: many", 3, "expected a whole number"),
        ("os:\ntags: [[a]]", 2, "expected a string"),
        ("rules:\n  never-wins: no\n  never-win: no", 3, "never-wins"),
        ("rules:\n  never-wins: {exept: a}", 2, "did you mean 'except'"),
        ("[a]", 1, "expected a dict"),
    ] {
        expect(project(&[("playsim.yml", text)]), "", 1, &[&format!("playsim.yml:{line}"), cause], &[]);
    }
}

#[test]
fn scripts_run_only_when_allowed() {
    let folder = project(&[("hosts.sh", "#!/bin/sh\n: > ran\necho '{}'"), ("pass.sh", "#!/bin/sh\n: > ran\necho x")]);
    expect(&folder, "-i hosts.sh", 1, &["--allow-scripts"], &[]);
    expect(&folder, "-i a, --vault-password-file pass.sh", 1, &["--allow-scripts"], &[]);
    assert!(!folder.path().join("ran").exists());
    expect(&folder, "-i a, --vault-password-file pass.sh --allow-scripts", 0, &[], &[]);
    assert!(folder.path().join("ran").exists());
}

#[test]
fn a_saved_listing_is_an_inventory() {
    let listing =
        r#"{"_meta": {"hostvars": {"w1": {"a": {"__ansible_unsafe": "{{ x }}"}}}}, "web": {"hosts": ["w1"]}}"#;
    expect(project(&[("saved.json", listing)]), "-i saved.json --host web", 0, &["__ansible_unsafe"], &["warning"]);
}

#[test]
fn the_release_follows_the_installed_metadata() {
    let metadata = "lib/python3.11/site-packages/ansible_core-2.16.3.dist-info/METADATA";
    let folder = project(&[("bin/ansible-playbook", "#!/bin/false"), (metadata, "")]);
    expect(&folder, "-i a,", 0, &[], &["profile"]);
    expect(&folder, "-i a, --ansible-version 2.21", 0, &["profile"], &[]);
    expect(&folder, "-i a, --ansible-version 2.16", 0, &[], &["warning"]);
    expect(&folder, "-i a, --ansible-version 2.11.4", 0, &["2.11.4: 2.12 stands in"], &[]);
    expect(&folder, "-i a, --ansible-version 9.2", 1, &["comes with 2.16"], &[]);
}

/// `ansible_version.full` with this `PATH` and further variables, and then any warning.
fn installed_version(folder: &Path, path: &str, env: &[(&str, &str)]) -> String {
    let mut command = support::playsim(folder);
    command.env("PATH", path).envs(env.iter().copied());
    let output = command.args(["eval", "ansible_version.full", "-i", "a,", "--host", "a"]).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn the_release_is_found_behind_shims_links_and_shebangs() {
    let folder = project(&[("pyenv/shims/ansible-playbook", "#!/usr/bin/env bash"), ("pyenv/version", "3.11\n")]);
    let (root, write) = (folder.path(), |name: &str, text: &str| {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    });
    for (prefix, core) in
        [("pyenv/versions/3.11.9", "2.14.1"), ("pyenv/versions/3.11.10", "2.15.2"), ("my tools/ansible", "2.17.3")]
    {
        write(&format!("{prefix}/bin/ansible-playbook"), "");
        write(&format!("{prefix}/bin/python3"), "");
        write(&format!("{prefix}/lib/python3.11/site-packages/ansible_core-{core}.dist-info/METADATA"), "");
    }
    let tools = root.join("my tools/ansible/bin");
    write("long/ansible-playbook", &format!("#!/bin/sh\n'''exec' '{}/python3' \"$0\" \"$@\"\n", tools.display()));
    write("env/ansible-playbook", "#!/usr/bin/env python3\n");
    write("linked/.keep", "");
    symlink(tools.join("ansible-playbook"), root.join("linked/ansible-playbook")).unwrap();
    let finds = |path, env: &[_], wanted| {
        let printed = installed_version(root, path, env);
        assert!(printed.contains(wanted), "{path} {env:?}: {printed}");
    };
    finds("pyenv/shims", &[], "2.15.2");
    finds("pyenv/shims", &[("PYENV_VERSION", "3.8:3.11.9")], "2.14.1");
    finds("pyenv/shims:linked", &[("PYENV_VERSION", "system")], "2.17.3");
    finds("long", &[], "2.17.3");
    finds("env:my tools/ansible/bin", &[], "2.17.3");
    finds("env", &[], "cannot tell which Ansible");
    write(".python-version", "# ours\n3.11.9\r\n");
    finds("pyenv/shims", &[], "2.14.1");
    write("playsim.yml", "ansible_version: 2.20\n");
    finds("pyenv/shims", &[], "2.20.");
}

#[test]
fn an_encrypted_file_is_masked_named_or_skipped() {
    let case = support::fixtures().join("cases/vault/whole-files");
    let password = "-i inventory --vault-password-file vault-pass.txt";
    expect(&case, password, 0, &["********"], &[]);
    expect(&case, &format!("{password} --show-secrets"), 0, &[], &["********"]);
    expect(&case, "-i inventory", 1, &["cannot decrypt 'group_vars/", "no vault password"], &[]);
    expect(&case, "-i inventory --vault-password-file site.yml", 1, &["no vault password that was given fits"], &[]);
    expect(&case, "-i inventory --skip-vault", 0, &["hostvars"], &["********"]);
}

#[test]
fn what_ansible_misreads_gets_a_warning_with_the_cause() {
    let folder = project(&[("hosts", "\u{feff}[web]\nw1\n"), ("bad.yml", "all:\n  hosts:\n    - w1\n")]);
    expect(&folder, "-i hosts", 0, &["byte-order mark", "hosts:1"], &["w1"]);
    expect(&folder, "-i bad.yml", 0, &["bad.yml:3", "must be a dict"], &[]);
    expect(project(&[("ansible.cfg", "[Defaults]\ninventory = x")]), "", 0, &["spelt [defaults]"], &[]);
    expect(project(&[("ansible.cfg", "[defaults]\rinventory = x\r")]), "", 0, &["carriage return"], &[]);
    expect(project(&[("v.yml", "```yaml\na: 1\n```\n")]), "-e @v.yml", 1, &["code fence"], &[]);
    expect(project(&[("hosts.YML", "all:\n  hosts: w1\n")]), "-i hosts.YML", 0, &["ends in .yml"], &[]);
    let folder = project(&[("hosts", "w1\n[all:vars]\nregion=eu # why\nport=80 # why\n")]);
    expect(&folder, "-i hosts", 0, &[r#""eu # why""#, r#""port": 80"#, "as part of region"], &["as part of port"]);
    expect(project(&[("v.yml", "a:\u{a0}1\nb: 2\n")]), "-e @v.yml", 1, &["no-break space"], &[]);
}

#[test]
fn an_excerpt_shows_no_password_and_no_escape() {
    let folder = project(&[("hosts", "w1 note=\x1b[2J ansible_password=hunter2 stray\n")]);
    expect(&folder, "-i hosts", 0, &["not KEY=VALUE"], &["hunter2", "\x1b"]);
}

#[test]
fn huge_ranges_and_link_loops_are_refused() {
    let folder = project(&[("huge", "w[1:99999999999]\n"), ("folder/hosts", "w1\n")]);
    expect(&folder, "-i huge", 1, &["huge:1", "playsim's limit"], &[]);
    symlink(".", folder.path().join("folder/again")).unwrap();
    expect(&folder, "-i folder", 1, &["folder/again", "link"], &[]);
}

#[test]
fn a_fact_cache_is_read_in_the_format_of_the_release() {
    let settings = "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache";
    let folder =
        project(&[("ansible.cfg", settings), ("cache/a", r#"{"colour": "red"}"#), ("cache/b", r#"{"colour""#)]);
    expect(&folder, "-i a, --ansible-version 2.18", 0, &["red"], &[]);
    expect(&folder, "-i a, --ansible-version 2.21", 0, &["ignores cached facts"], &["\"red"]);
    expect(&folder, "-i b, --ansible-version 2.18", 1, &["cache/b", "damaged"], &[]);
    let cache = fs::File::open(folder.path().join("cache/a")).unwrap();
    cache.set_modified(std::time::UNIX_EPOCH).unwrap();
    expect(&folder, "-i a, --ansible-version 2.18", 0, &[], &["red"]);
}

#[test]
fn assumptions_are_checked() {
    let folder =
        project(&[("a.yml", "results:\n  - acton: stat\n    result: {}"), ("b.yml", "facts:\n  - os: debian-7")]);
    expect(&folder, "-i a, --assume a.yml", 1, &["a.yml:2", "did you mean 'action'"], &[]);
    expect(&folder, "-i a, --assume b.yml", 1, &["b.yml:2", "debian-12"], &[]);
    expect(&folder, "-i a, --fact colour", 1, &["KEY=VALUE"], &[]);
}
