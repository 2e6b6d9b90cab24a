//! `playsim diff`. `INSTA_UPDATE=always cargo test --test cli diff::` rewrites the snapshots.

mod completeness;
mod git;
mod reading;
mod secrets;

use std::fs;
use std::io::Read;

use insta::assert_snapshot;
use tempfile::TempDir;

use crate::support::{fixtures, playsim, project, shell, transcript};

const TASKS: &str = "\
- name: Count the workers
  set_fact: {threads: '{{ workers * 2 }}'}
- name: Write the settings
  template: {src: app.j2, dest: /etc/app.conf}
- name: Log in
  command: login {{ user }}
  when: user is defined
- name: Set the password
  user: {name: app, password: '{{ app_password }}'}
- include_tasks: '{{ flavour }}.yml'
";

fn repository() -> TempDir {
    let folder = project(&[
        ("playsim.yml", "{playbooks: [site.yml], inventory: [hosts], ansible_version: '2.21'}"),
        ("hosts", "[web]\nweb[0001:2000]\n[db]\ndb1 user=robot\ndb2\n"),
        ("group_vars/all.yml", "workers: 2\nflavour: plain\napp_password: hunter2\n"),
        ("group_vars/web.yml", "workers: 4\n"),
        ("site.yml", "- hosts: all\n  gather_facts: false\n  roles: [app]\n"),
        ("roles/app/tasks/main.yml", TASKS),
        ("roles/app/tasks/plain.yml", "- {name: Plain, ping: }"),
        ("roles/app/tasks/fancy.yml", "- {name: Fancy, ping: {data: x}}"),
        ("roles/app/templates/app.j2", "name {{ inventory_hostname }}\nthreads {{ threads }}\n"),
        ("roles/extra/tasks/main.yml", "- {name: Extra, ping: }"),
    ]);
    shell(folder.path(), "git init -q && git add . && git commit -qm base");
    folder
}

/// A project whose play on `web` has these tasks. It is committed, and then `script` edits it.
fn edited(tasks: &str, files: &[(&str, &str)], script: &str) -> TempDir {
    let site = format!("- hosts: web\n  gather_facts: false\n  tasks:\n{}", indented(tasks));
    let usual = [
        ("playsim.yml", "{playbooks: [site.yml], inventory: [hosts], ansible_version: '2.21'}"),
        ("hosts", "[web]\nweb1\nweb2\n[db]\ndb1\n"),
        ("site.yml", &site),
    ];
    let folder = project(&[&usual, files].concat());
    shell(folder.path(), &format!("git init -qb main && git add . && git commit -qm base && {script}"));
    folder
}

fn indented(tasks: &str) -> String {
    tasks.lines().map(|line| format!("    {line}\n")).collect()
}

#[track_caller]
fn assert_report(folder: &TempDir, args: &str, status: u8, shown: &[&str]) -> String {
    let run = transcript(folder.path(), &format!("diff {args}"));
    assert!(run.ends_with(&format!("status: {status}]\n")), "{run}");
    shown.iter().for_each(|text| assert!(run.contains(text), "no {text:?} in\n{run}"));
    run
}

fn edit(folder: &TempDir, file: &str, old: &str, new: &str) {
    let text = fs::read_to_string(folder.path().join(file)).unwrap();
    assert!(text.contains(old));
    fs::write(folder.path().join(file), text.replacen(old, new, 1)).unwrap();
}

#[test]
fn each_edit_is_one_entry_with_its_cause() {
    let edits = [
        ("group_vars/web.yml", "4", "8"),
        ("group_vars/all.yml", "hunter2", "hunter3"),
        ("group_vars/all.yml", "plain", "fancy"),
        ("group_vars/all.yml", "workers: 2\n", ""),
        ("hosts", " user=robot", ""),
        ("hosts", "[db]\ndb1 user=robot\ndb2\n", "db2\n[db]\ndb1 user=robot\ndb3\n"),
        ("roles/app/templates/app.j2", "name", "host"),
        ("roles/app/tasks/main.yml", "user is defined", "lookup('pipe', 'id') == 'root'"),
        ("site.yml", "[app]", "[app, extra]"),
    ];
    let runs = edits.map(|(file, old, new)| {
        let folder = repository();
        edit(&folder, file, old, new);
        format!("# {file}: {old:?} becomes {new:?}\n{}", transcript(folder.path(), "diff --base HEAD"))
    });
    assert!(!runs[1].split_once('\n').unwrap().1.contains("hunter"));
    assert_snapshot!(runs.join("\n"));
}

#[test]
fn moved_lines_and_comments_are_no_change_and_an_untracked_file_is_not_compared() {
    let folder = repository();
    edit(&folder, "roles/app/tasks/main.yml", "- name: Log in\n", "\n# Only robots.\n- name: Log in now\n");
    edit(
        &folder,
        "roles/app/tasks/main.yml",
        "{src: app.j2, dest: /etc/app.conf}",
        "\n    dest: /etc/app.conf\n    src: app.j2",
    );
    shell(folder.path(), "git mv group_vars/web.yml group_vars/web.yaml");
    let run = transcript(folder.path(), "diff --base HEAD --strict");
    assert!(run.contains("No difference.") && run.ends_with("status: 0]\n"), "{run}");
    fs::write(folder.path().join("group_vars/db.yml"), "workers: 9").unwrap();
    let run = transcript(folder.path(), "diff --base HEAD");
    assert!(run.contains("git does not track it") && run.ends_with("status: 0]\n"), "{run}");
    shell(folder.path(), "git add group_vars/db.yml");
    assert!(
        transcript(folder.path(), "diff --base HEAD")
            .contains("workers is 9 in place of 2 from group_vars/all.yml:1  group_vars/db.yml:1")
    );
}

#[test]
fn a_revision_keeps_the_folders_and_links_that_the_tree_has_lost() {
    let folder = repository();
    let link = folder.path().join("group_vars/db.yml");
    std::os::unix::fs::symlink("web.yml", &link).unwrap();
    shell(folder.path(), "git add . && git commit -qm link && git rm -qr roles/app group_vars/db.yml");
    edit(&folder, "site.yml", "[app]", "[extra]");
    assert!(transcript(folder.path(), "diff --base HEAD --host db2").contains("the role app is gone"));
    shell(folder.path(), "git checkout HEAD site.yml roles");
    assert!(transcript(folder.path(), "diff --base HEAD --host db2").contains("workers is 2 in place of 4"));
    assert!(transcript(folder.path(), "diff --base nowhere").contains("cannot read the git revision 'nowhere'"));
}

#[test]
fn other_bases_and_formats() {
    let folder = repository();
    fs::write(folder.path().join("old"), "[web]\nweb0001 user='`@x</b>'\n[db]\ndb1\ndb9\n").unwrap();
    edit(&folder, "hosts", "0001:2000", "0001:0002");
    let runs = [
        "diff --base-host db1 --host web0001",
        "diff --base-inventory old --format markdown",
        "diff --base-inventory old --host db1 --format json",
    ];
    assert_snapshot!(runs.map(|args| transcript(folder.path(), args)).join("\n"));
}

#[test]
fn a_saved_plan_holds_no_secret_and_still_names_causes() {
    let folder = repository();
    assert!(playsim(folder.path()).args(["plan", "--out", "saved"]).output().unwrap().status.success());
    let (stored, mut text) = (fs::read(folder.path().join("saved")).unwrap(), String::new());
    flate2::read::GzDecoder::new(stored.as_slice()).read_to_string(&mut text).unwrap();
    edit(&folder, "group_vars/all.yml", "hunter2", "hunter3");
    assert!(playsim(folder.path()).args(["plan", "--out", "other"]).output().unwrap().status.success());
    assert!(
        !text.contains("hunter") && stored == fs::read(folder.path().join("other")).unwrap(),
        "not even a hash of it"
    );
    edit(&folder, "group_vars/web.yml", "4", "8");
    fs::write(folder.path().join("cut"), &stored[..stored.len() / 2]).unwrap();
    assert_snapshot!(
        ["saved", "cut"].map(|file| transcript(folder.path(), &format!("diff --base-plan {file}"))).join("\n")
    );
}

#[test]
fn a_plan_saved_in_format_1_opens() {
    let run = transcript(&fixtures().join("example"), "diff --base-plan ../saved-plans/format-1.json.gz --flush-cache");
    assert!(
        run.contains("registry_user is no longer defined  facts/s1_web2") && run.contains("no longer runs on web2"),
        "{run}"
    );
    let same = transcript(&fixtures().join("example"), "diff --base-plan ../saved-plans/format-1.json.gz");
    assert!(same.contains("Nothing differs in what") && same.contains("format 1, which holds no keywords"), "{same}");
}

#[test]
fn a_plan_saved_in_format_2_opens() {
    let compared = |flags| {
        transcript(&fixtures().join("example"), &format!("diff --base-plan ../saved-plans/format-2.json.gz {flags}"))
    };
    let (same, other) = (compared(""), compared("--flush-cache"));
    assert!(same.contains("No difference."), "{same}");
    assert!(other.contains("registry_user is no longer defined  facts/s1_web2"), "{other}");
}

#[test]
fn a_long_file_is_compared_on_each_host_whether_simulated_or_saved() {
    let template = "127.0.1.1 {{ inventory_hostname }} {{ alias | default('') }}\n{% for h in groups.all %}10.0.0.{{ loop.index }} {{ h }}\n{% endfor %}";
    let site = "- hosts: all\n  gather_facts: false\n  tasks:\n    - template: {src: hosts.j2, dest: /etc/hosts}\n    \
        - file: {path: /x, size: 123456789012345678901234567890, share: 0.30000000000000004, since: 2020-01-02}\n";
    let folder = project(&[
        ("site.yml", site),
        ("hosts.j2", template),
        ("old", "w[1:300]\n"),
        ("new", "w[1:300]\nw7 alias=x\n"),
    ]);
    assert!(transcript(folder.path(), "plan site.yml -i old --out saved").ends_with("status: 0]\n"));
    let same = transcript(folder.path(), "diff site.yml -i old --base-plan saved");
    assert!(same.contains("No difference. Of the tasks on all hosts, 600 were compared."), "{same}");
    for base in ["--base-inventory old", "--base-plan saved"] {
        let run = transcript(folder.path(), &format!("diff site.yml -i new {base}"));
        assert!(run.contains("+127.0.1.1 w7 x") && run.contains("1 change on 1 host."), "{run}");
    }
}
