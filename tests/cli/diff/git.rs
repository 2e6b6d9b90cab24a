//! Repositories as people have them.

use super::{assert_report, edited};
use crate::support::{shell, transcript};

const TASK: &str = "- copy: {src: conf/app, dest: /etc/app}";
const FILES: &[(&str, &str)] = &[("files/conf/app", "port 1\nuser a\n")];

#[test]
fn dots_compare_with_the_merge_base() {
    let script = "git branch work; echo port 2 > files/conf/app; git commit -qam ahead; git checkout -q work";
    let folder = edited(TASK, FILES, script);
    assert_report(&folder, "--base main... --strict", 0, &["No difference."]);
    assert_report(&folder, "--base main", 2, &["-port 2", "--base main... compares with"]);
}

#[test]
fn a_submodule_is_read_at_the_commit_of_each_side() {
    let script = "mkdir -p roles/app/tasks; cd roles/app; git init -q; echo '- command: one' > tasks/main.yml; \
        git add .; git commit -qm one; cd ../..; git submodule -q add ./roles/app roles/app; git commit -qm role; \
        cd roles/app; echo '- command: two' > tasks/main.yml; git commit -qam two";
    let folder = edited("- import_role: {name: app}", &[], script);
    assert_report(&folder, "--base HEAD", 2, &["one", "two", "roles/app/tasks/main.yml"]);
}

#[test]
fn converted_line_ends_are_no_edit() {
    let script = "echo '* text eol=crlf' > .gitattributes; git add .; git commit -qm ends; rm files/conf/app; \
        git checkout -q .; touch files/conf/app";
    let folder = edited(TASK, FILES, script);
    assert_report(&folder, "--base HEAD --strict", 0, &["No difference."]);
    shell(folder.path(), "sed -i 's/port 1/port 2/' files/conf/app");
    let run = assert_report(&folder, "--base HEAD", 2, &["+port 2"]);
    assert!(!run.contains("+user a"), "{run}");
}

#[test]
fn a_sparse_checkout_is_read_whole() {
    let script = "echo port 2 > files/conf/app; git commit -qam port; git sparse-checkout set other";
    let folder = edited(TASK, FILES, script);
    assert_report(&folder, "--base HEAD --strict", 0, &["No difference."]);
    assert_report(&folder, "--base HEAD^", 2, &["+port 2"]);
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let script = "echo port 2 > files/conf/app; git commit -qam port; git config uploadpack.allowFilter true; \
        git clone -q --filter=blob:none \"file://$PWD\" clone; ls clone/.git/objects/pack > packs";
    let folder = edited(TASK, FILES, script);
    let run = transcript(&folder.path().join("clone"), "diff --base HEAD^");
    assert!(run.contains("cannot read 'files/conf/app' from git") && run.ends_with("status: 1]\n"), "{run}");
    shell(folder.path(), "ls clone/.git/objects/pack | cmp - packs");
}

#[test]
fn no_filter_of_the_repository_runs() {
    let script = "echo 'app filter=own' > .gitattributes; git add .; git commit -qm filter; \
        git config filter.own.smudge 'touch ran; cat'; git config filter.own.clean 'touch ran; cat'; \
        echo port 2 > files/conf/app";
    let folder = edited(TASK, FILES, script);
    assert_report(&folder, "--base HEAD", 1, &["files/conf/app", "needs git's filter 'own'"]);
    assert!(!folder.path().join("ran").exists());
}

#[test]
fn the_commit_that_adds_the_settings_adds_no_host() {
    let folder = edited(TASK, FILES, "git rm -q --cached playsim.yml; git commit -qm without; git add playsim.yml");
    assert_report(&folder, "--base HEAD --strict", 0, &["No difference."]);
}
