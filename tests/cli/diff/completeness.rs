//! What differs is shown, and what cannot be compared is said.

use playsim_engine::vault::encrypt;

use super::{assert_report, edited};

#[test]
fn the_text_that_a_task_delivers_is_compared() {
    let files = [("files/conf/sshd", "PermitRootLogin no\n"), ("files/conf/other", "x\n")];
    let tasks = [
        "- copy: {src: conf/sshd, dest: /etc/sshd}",
        "- copy: {src: conf/, dest: /etc/}",
        "- script: conf/sshd --now {{ lookup('pipe', 'id') }}",
        "- assemble: {src: conf, dest: /etc/sshd, remote_src: false}",
        "- copy: {src: '{{ item }}', dest: /etc/}\n  with_fileglob: ['conf/*']",
        "- command: check {{ lookup('file', 'conf/sshd') }}",
    ];
    for task in tasks {
        let folder = edited(task, &files, "echo PermitRootLogin yes > files/conf/sshd");
        assert_report(&folder, "--base HEAD", 2, &["PermitRootLogin yes", "files/conf/sshd"]);
    }
}

#[test]
fn the_content_of_copy_is_no_secret() {
    let folder = edited("- copy: {dest: /x, content: PermitRootLogin no}", &[], "sed -i 's/ no}/ yes}/' site.yml");
    assert_report(&folder, "--base HEAD", 2, &["PermitRootLogin yes"]);
}

#[test]
fn each_file_that_an_unknown_name_may_mean_is_accounted_for() {
    let site = "- {hosts: web, vars_files: ['vars/{{ ansible_hostname }}.yml'], tasks: [debug: {var: port | abs}]}";
    let files = [("site.yml", site), ("vars/a.yml", "port: 1"), ("vars/b.yml", "port: 1")];
    let folder = edited("", &files, "sed -i s/1/2/ vars/*");
    let run = assert_report(&folder, "--base HEAD --strict", 2, &["vars/a.yml", "vars/b.yml"]);
    assert!(!run.contains("no effect"), "{run}");
}

#[test]
fn a_program_on_the_controller_may_read_the_files_and_folders_that_it_names() {
    let task =
        "- {shell: 'deploy jobs/$NAME.hcl setup.ini https://example.org/keys/a /home/docs/.rc', connection: local}";
    let files = [("jobs/a.hcl", ""), ("setup.ini", ""), ("keys/b", ""), ("docs/c", "")];
    let folder = edited(task, &files, "echo x | tee jobs/* setup.ini keys/* docs/*");
    assert_report(&folder, "--base HEAD", 0, &["jobs/a.hcl: ", "setup.ini: ", "does not read 2 changed files"]);
}

#[test]
fn no_file_that_has_a_part_in_a_difference_is_called_harmless() {
    let task = "- command: peers {{ groups.all | map('extract', hostvars, 'key') | join(' ') }}";
    let files = ["host_vars/web1", "host_vars/web2", "host_vars/db1"].map(|file| (file, "key: one"));
    let run = assert_report(&edited(task, &files, "sed -i s/one/two/ host_vars/*"), "--base HEAD", 2, &[]);
    assert!(!run.contains("no effect"), "{run}");
    let script = "echo 'port: 1' > group_vars/web.yml; sed -i 's/serve/serve {{ port }}/' site.yml";
    let run = assert_report(&edited("- command: serve", &[("group_vars/web.yml", "")], script), "--base HEAD", 2, &[]);
    assert!(!run.contains("no effect"), "{run}");
}

#[test]
fn a_binary_file_is_said_to_have_changed() {
    let (task, files) = ("- unarchive: {src: app.tgz, dest: /srv}", [("files/app.tgz", "\0one")]);
    let run = assert_report(&edited(task, &files, r"printf '\0two' > files/app.tgz"), "--base HEAD", 2, &["binary"]);
    assert!(!run.contains("two"), "{run}");
}

#[test]
fn the_known_parts_of_a_template_are_compared() {
    let files = [("sshd.j2", "ListenAddress {{ ansible_default_ipv4.address }}\nPermitRootLogin no\n")];
    let site = [("site.yml", "- {hosts: web, tasks: [template: {src: sshd.j2, dest: /etc/sshd}]}")];
    let folder = edited("", &[files, site].concat(), "sed -i 's/no$/yes/' sshd.j2");
    assert_report(&folder, "--base HEAD", 2, &["+PermitRootLogin yes"]);
}

#[test]
fn keywords_and_the_connection_are_compared() {
    let site = "- hosts: web\n  gather_facts: false\n  #play\n  handlers: [{name: restart, ping: }]\n  tasks:\n    \
        - command: id\n      #task\n";
    let of_task = [
        "notify: restart",
        "ignore_errors: true",
        "no_log: true",
        "check_mode: false",
        "become: true",
        "environment: {A: b}",
        "failed_when: false",
        "run_once: true",
        "remote_user: other",
        "throttle: 1",
    ];
    let of_play = ["serial: 1", "any_errors_fatal: true", "connection: local", "max_fail_percentage: 10"];
    for (place, keywords) in [("task", &of_task[..]), ("play", &of_play)] {
        for keyword in keywords {
            let folder = edited("", &[("site.yml", site)], &format!("sed -i 's/#{place}/{keyword}/' site.yml"));
            assert_report(&folder, "--base HEAD", 2, &[keyword.split(':').next().unwrap()]);
        }
    }
    let folder = edited("- ping:", &[], "sed -i 's/web1/web1 ansible_host=10.0.0.9/' hosts");
    assert_report(&folder, "--base HEAD", 2, &["10.0.0.9", "1 change on 1 host"]);
}

#[test]
fn data_that_looks_like_a_verdict_is_data() {
    let folder = edited("- uri: {url: u, body: {status: maybe, port: 8080}}", &[], "sed -i s/8080/9090/ site.yml");
    assert_report(&folder, "--base HEAD", 2, &["9090"]);
}

#[test]
fn what_cannot_be_compared_is_listed_in_every_format() {
    let vaults = ["word: one", "word: two"].map(|plain| encrypt(plain.as_bytes(), "pw", b"salt", ""));
    let files = [
        ("group_vars/web.yml", vaults[0].as_str()),
        ("new-vault", &vaults[1]),
        ("library/own.py", "one"),
        ("requirements.yml", "roles: [a]"),
        ("host_vars/web1.yml", "key: one"),
        ("host_vars/db1.yml", "key: one"),
    ];
    let tasks = "- own: {word: '{{ word }}'}\n- command: \"{{ lookup('pipe', 'id')[key] }}\"";
    let edits = [
        ("cp new-vault group_vars/web.yml", "its password was not given"),
        ("echo two > library/own.py", "does not compare code"),
        ("echo 'roles: [b]' > requirements.yml", "installed now"),
        ("echo 'other: 1' > host_vars/web2.yml", "git does not track it"),
        ("echo 'key: two' > host_vars/web1.yml", "That may change"),
    ];
    for (script, reason) in edits {
        let folder = edited(tasks, &files, script);
        let file = script.rsplit(' ').next().unwrap();
        for format in ["text", "markdown", "json"] {
            let run = assert_report(&folder, &format!("--base HEAD --skip-vault --format {format}"), 0, &[reason]);
            assert!(run.replace('\\', "").contains(file) && !run.contains("No difference"), "{run}");
        }
        assert_report(&folder, "--base HEAD --skip-vault --strict", 2, &["Changed, but not compared"]);
    }
}

#[test]
fn a_file_without_effect_is_named() {
    let files = [("group_vars/web.yml", "port: 1\nspare: 1\n"), ("README.md", "")];
    let folder =
        edited("- debug: {var: port}", &files, "sed -i 's/spare: 1/spare: 2/' group_vars/web.yml; echo x > README.md");
    let shown =
        ["No difference.", "with no effect on these hosts", "group_vars/web.yml", "does not read 1 changed file"];
    assert_report(&folder, "--base HEAD --strict", 0, &shown);
}

#[test]
fn nothing_behind_a_failure_on_both_sides_is_called_the_same() {
    let folder = edited("- debug: {msg: '{{ nothing }}'}\n- command: one", &[], "sed -i s/one/two/ site.yml");
    assert_report(
        &folder,
        "--base HEAD --strict",
        2,
        &["hosts fail on both sides", "Once the failures are mended", "two"],
    );
}

#[test]
fn a_default_is_followed_although_a_skipped_vault_may_define_its_name() {
    let vault = encrypt(b"word: one", "pw", b"salt", "");
    let files = [("group_vars/all/vault.yml", vault.as_str()), ("group_vars/all/users.yml", "admins: [ann]")];
    let task = "- user: {name: '{{ item }}'}\n  loop: '{{ (guests | default([]) + admins) | sort }}'";
    let folder = edited(task, &files, "echo 'admins: [ann, mallory]' > group_vars/all/users.yml");
    assert_report(&folder, "--base HEAD --skip-vault", 2, &["If no skipped vault defines", "mallory"]);
}
