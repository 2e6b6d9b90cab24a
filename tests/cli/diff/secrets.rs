//! A report may be posted where anyone can read it.

use playsim_engine::vault::encrypt;

use super::{assert_report, edited};

fn assert_hidden(folder: &tempfile::TempDir, args: &str, status: u8) {
    for format in ["text", "markdown", "json"] {
        let run = assert_report(folder, &format!("--base HEAD -v --format {format} {args}"), status, &[]);
        assert!(!run.contains("swordfish"), "{run}");
    }
}

#[test]
fn a_changed_secret_is_reported_without_its_values() {
    let spec = "argument_specs: {main: {options: {pin: {no_log: true}}}}";
    let role = [("roles/app/meta/argument_specs.yml", spec), ("roles/app/tasks/main.yml", "- command: x {{ pin }}")];
    let cases = [
        ("users: [{name: a, password: swordfish1}]", "- {debug: {var: item}, loop: '{{ users }}'}"),
        ("adminPassword: swordfish1", "- command: x {{ adminPassword }}"),
        ("app: {oauth: {client_secret: swordfish1}}", "- copy: {dest: /x, content: '{{ app | to_nice_yaml }}'}"),
        ("sentry_dsn: swordfish1", "- command: x {{ sentry_dsn }}"),
        ("word: swordfish1", "- {command: 'x {{ word }}', no_log: true}"),
        ("word: swordfish1", "- user: {name: a, ssh_key_passphrase: '{{ word }}'}"),
        ("other: 1", "- {command: 'x {{ word }}', vars: {word: swordfish1}, no_log: true}"),
        ("other: 1", "- uri: {url: u, body: {api_token: swordfish1}}"),
        ("pin: swordfish1", "- import_role: {name: app}"),
    ];
    for (vars, task) in cases {
        let files = [&role[..], &[("group_vars/all.yml", vars)]].concat();
        let folder = edited(task, &files, "sed -i s/swordfish1/swordfish2/ group_vars/all.yml site.yml");
        assert_hidden(&folder, "--secret-name *_dsn", 2);
        assert_report(&folder, "--base HEAD --show-secrets", 2, &["swordfish2"]);
    }
}

#[test]
fn the_commit_that_encrypts_a_value_does_not_show_it() {
    let vault = |plain: &str| encrypt(plain.as_bytes(), "pw", b"salt", "");
    let (same, changed, moved) = (vault("api: swordfish1"), vault("api: swordfish2"), vault("vault_api: swordfish2"));
    let inline = format!("api: !vault |\n{}", super::indented(&vault("swordfish2")));
    let files = [
        ("group_vars/all/main.yml", "api: swordfish1"),
        ("app.j2", "key {{ api }}\n"),
        ("same", &same),
        ("changed", &changed),
        ("moved", &moved),
        ("inline", &inline),
        ("pw", "pw"),
    ];
    let tasks = "- command: call {{ api }}\n- template: {src: app.j2, dest: /x}\n- {ping: , when: api == 'x'}";
    let edits = [
        ("cp same group_vars/all/main.yml", 0),
        ("cp changed group_vars/all/main.yml", 2),
        ("cp inline group_vars/all/main.yml", 2),
        ("cp moved group_vars/all/vault.yml; echo \"api: '{{ vault_api }}'\" > group_vars/all/main.yml; git add .", 2),
    ];
    for (script, status) in edits {
        let folder = edited(tasks, &files, script);
        assert_hidden(&folder, "--vault-password-file pw", status);
        assert_hidden(&folder, "--skip-vault --strict", 2);
    }
}

#[test]
fn a_vault_stays_hidden_as_a_key_a_condition_and_the_name_of_an_unknown() {
    let vault = encrypt(b"table: {swordfish: 1}\nword: swordfish\ntest: swordfish is defined", "pw", b"salt", "");
    let files = [("group_vars/all.yml", vault.as_str()), ("pw", "pw")];
    let tasks = [
        "debug: {var: table}",
        "debug: {msg: \"{{ {word: 1} }}\"}",
        "{ping: , when: \"{{ test }}\"}",
        "{ping: , when: \"lookup('pipe', word) == 'x'\"}",
        "{ping: , when: \"lookup('vars', word)\"}",
    ];
    for task in tasks {
        let folder = edited("- ping: {data: x}", &files, &format!("cat >> site.yml <<'END'\n    - {task}\nEND"));
        for format in ["text", "json"] {
            let args = format!("diff --base HEAD -v --vault-password-file pw --format {format}");
            let run = crate::support::transcript(folder.path(), &args);
            assert!(!run.contains("swordfish") && !run.ends_with("status: 1]\n"), "{run}");
        }
    }
}
