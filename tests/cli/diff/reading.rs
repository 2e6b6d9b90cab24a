//! A report is short, and leads to the cause.

use super::{assert_report, edited};

#[test]
fn only_the_item_that_differs_is_shown() {
    let files = [("group_vars/all.yml", "users:\n- {name: ann, uid: 1}\n- {name: bob, uid: 2}\n")];
    let task = "- user: {name: '{{ item.name }}', uid: '{{ item.uid }}'}\n  loop: '{{ users }}'";
    let folder = edited(task, &files, "echo '- {name: mallory, uid: 0}' >> group_vars/all.yml");
    let run = assert_report(&folder, "--base HEAD", 2, &["mallory"]);
    assert!(!run.contains("bob"), "{run}");
}

#[test]
fn one_edit_is_one_entry_however_many_plays_it_reaches() {
    let site = "- {hosts: web, gather_facts: false, roles: [app]}\n- {hosts: db, gather_facts: false, roles: [app]}";
    let files = [("site.yml", site), ("roles/app/tasks/main.yml", "- command: one")];
    let folder = edited("", &files, "echo '- command: two' > roles/app/tasks/main.yml");
    assert_report(&folder, "--base HEAD", 2, &["1 change on 3 hosts"]);
}

#[test]
fn a_new_file_in_a_glob_is_its_own_cause() {
    let task = "- copy: {src: '{{ item }}', dest: /etc/}\n  with_fileglob: ['*.conf']";
    let folder = edited(task, &[("files/a.conf", "a")], "echo b > files/b.conf; echo db2 >> hosts; git add .");
    let run = assert_report(&folder, "--base HEAD --format json", 2, &[]);
    let report: serde_json::Value =
        serde_json::from_str(&run[run.find('{').unwrap()..=run.rfind('}').unwrap()]).unwrap();
    let causes = report["entries"][0]["causes"].as_array().unwrap();
    assert_eq!(Vec::from_iter(causes.iter().map(|cause| &cause["file"])), ["files/b.conf"]);
}

#[test]
fn the_consequences_of_a_failure_take_one_line() {
    let tasks = "- debug: {msg: '{{ port }}'}\n- {name: Second, ping: }\n- {name: Third, ping: }";
    let folder = edited(tasks, &[("group_vars/all.yml", "port: 1")], "echo 'other: 1' > group_vars/all.yml");
    let run =
        assert_report(&folder, "--base HEAD", 2, &["now fails", "so 2 later tasks on 2 hosts are no longer reached"]);
    assert!(!run.contains("Third"), "{run}");
}

#[test]
fn an_upgrade_names_the_behaviour_and_every_place_that_breaks() {
    let files = [("group_vars/all.yml", "flag: '{% if proxy is defined %}--proxy{% endif %}'\nname_of_db: main\n")];
    let tasks = "- command: {cmd: ufw status}\n- command: {argv: [fetch, '{{ flag }}']}\n\
        - {name: First, ping: , when: name_of_db}\n- {name: Second, ping: , when: name_of_db | length}";
    let folder = edited(tasks, &files, "true");
    let run = assert_report(
        &folder,
        "--base-ansible-version 2.18",
        2,
        &["flag", "from 2.19", "prints nothing", "First", "Second"],
    );
    assert!(!run.contains("ufw"), "{run}");
}

#[test]
fn markdown_fits_in_a_comment_and_says_what_it_left_out() {
    let task = |number| {
        format!("- {{name: Task {number}, copy: {{dest: /x, content: \"{}\"}}}}\n", "old line of a file\\n".repeat(40))
    };
    let tasks: String = (0..400).map(task).collect();
    let folder = edited(&tasks, &[], "sed -i s/old/new/g site.yml");
    let run = assert_report(
        &folder,
        "--base HEAD --format markdown -v",
        2,
        &["400 changes on 2 hosts", "<details", "left out"],
    );
    assert!(run.chars().count() < 65_536);
}
