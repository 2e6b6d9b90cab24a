//! From a clone to an answer: targets, `init`, vaults, missing roles and `--base`.

use std::fs;

use playsim_engine::vault::encrypt;
use tempfile::TempDir;

use crate::findings;
use crate::support::{project, shell, transcript};

#[track_caller]
fn assert_prints(folder: &TempDir, args: &str, status: u8, shown: &[&str]) -> String {
    let run = transcript(folder.path(), args);
    assert!(run.ends_with(&format!("status: {status}]\n")), "{run}");
    shown.iter().for_each(|text| assert!(run.contains(text), "no {text:?} in\n{run}"));
    run
}

fn estate(settings: &str) -> TempDir {
    project(&[
        ("playsim.yml", settings),
        ("production", "[web]\nweb1 backup_host=vault1\n"),
        ("staging", "[web]\ntest1\n"),
        ("group_vars/all.yml", "admin: postgres\n"),
        (
            "site.yml",
            "- hosts: web\n  tasks:\n    - command: backup {{ backup_host }} {{ admin }} {{ ansible_os_family }}\n",
        ),
        ("upgrade.yml", "- hosts: web\n  vars: {admin: root}\n  tasks:\n    - command: upgrade {{ admin }}\n"),
    ])
}

const TARGETS: &str = "inventory: production\ntargets:\n  production: {playbooks: site.yml}\n  \
    staging: {playbooks: site.yml, inventory: staging}\n  upgrade: {playbooks: upgrade.yml}\n";

#[test]
fn check_covers_all_targets_and_judges_definitions_across_them() {
    let folder = estate(TARGETS);
    assert_eq!(findings(folder.path(), ""), ["certain-failure [test1] site.yml:3"]);
    assert_prints(&folder, "check", 2, &["in staging\n", "1 finding in 3 runs"]);
    assert_prints(&folder, "check --target upgrade", 2, &["never-wins"]);
}

#[test]
fn other_commands_take_one_run() {
    let folder = estate(TARGETS);
    assert_prints(&folder, "plan --target production", 0, &["web1"]);
    assert_prints(&folder, "plan upgrade.yml", 0, &["web1"]);
    assert_prints(&folder, "plan", 1, &["3 runs", "production, staging, upgrade", "--target"]);
    assert_prints(&folder, "plan --target stagin", 1, &["did you mean 'staging'?"]);
    assert_prints(&estate("targets: {a: {python: x}}"), "check", 1, &["cannot set 'python'"]);
}

#[test]
fn a_glob_and_a_list_of_systems_are_one_run_for_each() {
    let folder = estate("targets: {all: {playbooks: '*.yml', inventory: staging, os: [debian-12, rocky-9]}}");
    assert_prints(&folder, "check", 2, &["in all site.yml debian-12, all site.yml rocky-9", "in 4 runs"]);
    assert_prints(&folder, "eval ansible_os_family --host test1 --target all upgrade.yml --os rocky-9", 0, &["RedHat"]);
}

#[test]
fn a_target_overrides_what_is_shared() {
    let settings = "{playbooks: site.yml, inventory: staging, check: true, extra_vars: [a=1, b=1], \
        targets: {own: {check: false, extra_vars: {b: 2}}}}";
    assert_prints(&estate(settings), "eval a~b~ansible_check_mode --host test1 --target own", 0, &["12False"]);
}

#[test]
fn diff_merges_what_targets_share() {
    let folder = estate(TARGETS);
    shell(folder.path(), "sed -i 's/test1/test1 backup_host=b/' staging; git init -q; git add .; git commit -qm base");
    assert_prints(&folder, "diff --base HEAD --strict", 0, &["No difference. All 3 runs"]);
    shell(folder.path(), "echo 'admin: other' > group_vars/all.yml");
    let run = assert_prints(&folder, "diff --base HEAD", 2, &["in production, staging", "Differences in 2 of 3 runs"]);
    assert!(run.matches("in place of").count() == 1 && !run.contains("no effect"), "{run}");
    assert_prints(&folder, "diff --base HEAD --format json", 2, &["\"staging\""]);
    shell(folder.path(), "git checkout -q .; sed -i /upgrade/d playsim.yml");
    assert_prints(&folder, "diff --base HEAD --strict", 2, &["only the base has the target upgrade"]);
}

#[test]
fn init_writes_settings_that_work_and_replaces_none() {
    let vault = encrypt(b"vault_word: x", "pw", b"salt", "");
    let folder = project(&[
        ("requirements.txt", "ansible==11.2.0\n"),
        ("inventories/production/hosts", "[app_live]\na\n"),
        ("inventories/test/hosts", "[app_live]\nb\n"),
        ("group_vars/all/vault.yml", &vault),
        ("site.yml", "- import_playbook: plays/app.yml\n"),
        ("plays/app.yml", "- {hosts: \"app_{{ stage | default('live') }}\", tasks: [ping: ]}\n"),
        ("plays/reboot.yml", "- {hosts: '{{ victim }}', tasks: [ping: ]}\n"),
        ("plays/remove.yml", "# Give -e unwanted=NAME.\n- {hosts: all, tasks: [command: 'rm {{ unwanted }}']}\n"),
        ("roles/app/tests/test.yml", "- hosts: all\n"),
    ]);
    assert_prints(&folder, "init", 0, &["3 playbooks"]);
    insta::assert_snapshot!(fs::read_to_string(folder.path().join("playsim.yml")).unwrap());
    assert_prints(&folder, "check", 0, &["No findings in 4 runs, and 2 silenced"]);
    assert_prints(&folder, "init", 1, &["it exists already"]);
}

#[test]
fn the_names_of_vaults_stand_in_for_their_password() {
    let [vault, other] =
        ["db_word: swordfish", "db_word: other"].map(|plain| encrypt(plain.as_bytes(), "pw", b"salt", ""));
    let site = "- hosts: all\n  tasks:\n    - command: login {{ db_word }} {{ extra | default('') }}\n    - command: open {{ sshd_port }}\n";
    let settings = "{playbooks: site.yml, inventory: 'h,', skip_vault: true}";
    let folder =
        project(&[("playsim.yml", settings), ("site.yml", site), ("group_vars/all.yml", &vault), ("pw", "pw")]);
    assert_prints(&folder, "check", 0, &["defined nowhere else: db_word, sshd_port."]);
    assert_eq!(findings(folder.path(), "--vault-defines db_*"), ["certain-failure [h] site.yml:4"]);
    assert_prints(&folder, "vault-names", 1, &["cannot decrypt"]);
    assert_prints(&folder, "vault-names --vault-password-file pw", 0, &["1 vault"]);
    assert!(!fs::read_to_string(folder.path().join("playsim-vault-names.yml")).unwrap().contains("swordfish"));
    fs::write(folder.path().join("group_vars/all.yml"), vault.replace('\n', "\r\n")).unwrap();
    assert_eq!(findings(folder.path(), ""), ["certain-failure [h] site.yml:4"]);
    fs::write(folder.path().join("group_vars/all.yml"), other).unwrap();
    assert_prints(&folder, "check", 0, &["has changed since its names were listed", "sshd_port"]);
}

#[test]
fn a_list_of_vault_names_in_format_1_opens() {
    let vault = encrypt(b"word: x", "pw", b"salt", "");
    let digest = playsim_engine::vault_names::digest(vault.as_bytes());
    let listed =
        format!("playsim_vault_names: 1\nvaults:\n  group_vars/all.yml: {{digest: '{digest}', names: [word]}}\n");
    let folder = project(&[("group_vars/all.yml", &vault), ("playsim-vault-names.yml", &listed)]);
    assert_prints(&folder, "eval [word|default(1),other|default(2)] -i h, --host h --skip-vault", 0, &["unknown", "2"]);
}

#[test]
fn roles_that_are_not_installed() {
    let site = "- hosts: all\n  roles: [acme.proxy]\n  tasks:\n    - import_role: {name: acme.cache}\n    \
        - include_role: {name: acme.queue}\n    - {name: Afterwards, file: {path: /x, state: present}, notify: theirs}\n";
    let folder = project(&[
        ("site.yml", site),
        ("requirements.yml", "roles: [acme.proxy, {src: 'https://example.org/acme.cache.git'}]"),
    ]);
    assert_prints(
        &folder,
        "plan site.yml -i h,",
        1,
        &["'acme.proxy', nor acme.cache", "ansible-galaxy install -r requirements.yml"],
    );
    assert_prints(&folder, "plan site.yml -i h, --skip-missing-roles", 0, &["Afterwards"]);
    let shown = [
        "1 finding",
        "module-option",
        "not installed, after which any variable is unknown: acme.cache, acme.proxy, acme.queue",
    ];
    assert_prints(&folder, "check site.yml -i h, --skip-missing-roles", 2, &shown);
}

#[test]
fn with_a_base_only_what_is_new_counts() {
    let site = "- hosts: all\n  tasks:\n    - command: echo {{ old_name }}\n";
    let folder = project(&[("playsim.yml", "{playbooks: site.yml, inventory: 'h,'}"), ("site.yml", site)]);
    shell(folder.path(), "git init -q; git add .; git commit -qm base; sed -i '1i # moved' site.yml");
    assert_prints(&folder, "check --base HEAD", 0, &["No new findings, and 1 that the base has too"]);
    shell(folder.path(), "echo '    - command: dump {{ new_name }}' >> site.yml");
    assert_eq!(findings(folder.path(), "--base HEAD"), ["certain-failure [h] site.yml:5"]);
    shell(folder.path(), "git commit -qam more; echo '    - shell: again {{ old_name }}' >> site.yml");
    assert_eq!(findings(folder.path(), "--base HEAD"), ["certain-failure [h] site.yml:4 site.yml:6"]);
}

#[test]
fn one_run_lists_every_broken_place_and_no_consequence() {
    let site = "- hosts: all\n  vars: {a: [1], off_: false}\n  tasks:\n    \
        - {ping: , when: a}\n    - set_fact: {b: '{{ nothing }}'}\n    - debug: {var: b.key}\n    \
        - {ping: , when: ansible_all_ipv6_addresses}\n    - {debug: {msg: '{{ a | lenght }}'}, when: off_}\n    \
        - {template: {src: broken.j2, dest: /x}, when: off_}\n    - {copy: {src: gone, dest: /x}, when: off_}\n    \
        - {include_tasks: more.yml, when: off_}\n    - {include_tasks: gone.yml, when: off_}\n    - {ping: , when: [off_, a]}\n";
    let folder = project(&[("site.yml", site), ("broken.j2", "\n{% if %}"), ("more.yml", "- {ping: , when: a ==}")]);
    let found = [
        "fails-if-it-runs [] more.yml:1",
        "certain-failure [h] site.yml:4 site.yml:2",
        "certain-failure [h] site.yml:5",
        "fails-if-it-runs [] site.yml:7",
        "fails-if-it-runs [] site.yml:8",
        "fails-if-it-runs [] site.yml:9 broken.j2:0",
        "missing-source [] site.yml:10",
        "fails-if-it-runs [] site.yml:12",
        "fails-if-it-runs [] site.yml:13",
    ];
    assert_eq!(findings(folder.path(), "site.yml -i h,"), found);
}

#[test]
fn sarif_places_load_errors_and_arguments_in_real_files() {
    let folder = project(&[("site.yml", "- hosts: all\n  roles: [gone]\n")]);
    let output = crate::support::playsim(folder.path())
        .args(["check", "site.yml", "-i", "h,", "-e", "a=b c", "--format", "sarif"])
        .output()
        .unwrap();
    let log: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let place = |result: &serde_json::Value| {
        let at = &result["locations"][0]["physicalLocation"];
        format!("{} {} {}", result["ruleId"], at["artifactLocation"]["uri"], at["region"])
    };
    let expected = [
        r#""lost-input" "site.yml" {"endColumn":13,"startColumn":1,"startLine":1}"#,
        r#""load-error" "site.yml" {"endColumn":16,"startColumn":11,"startLine":2}"#,
    ];
    assert_eq!(Vec::from_iter(log["runs"][0]["results"].as_array().unwrap().iter().map(place)), expected);
}
