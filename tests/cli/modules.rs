//! What playsim says of modules and settings that it does not know, or does not mirror.

use crate::support::{project, transcript};

fn plan(files: &[(&str, &str)], task: &str, args: &str) -> String {
    let playbook = format!("- hosts: all\n  gather_facts: false\n  tasks:\n    - {task}\n");
    let folder = project(&[&[("inventory", "web"), ("site.yml", &playbook)], files].concat());
    transcript(folder.path(), &format!("plan -i inventory site.yml {args}"))
}

#[test]
fn a_misspelt_module_is_an_error_only_where_its_collection_is_on_disk() {
    let warned = plan(&[], "community.general.timezon:", "");
    assert!(warned.contains("has no module named 'timezon'") && warned.contains("did you mean 'timezone'"), "{warned}");
    assert!(warned.ends_with("[exit status: 0]\n"));
    let module = "collections/ansible_collections/community/general/plugins/modules/timezone.py";
    let refused = plan(&[(module, "")], "community.general.timezon:", "");
    assert!(refused.contains("did you mean 'timezone'") && refused.ends_with("[exit status: 1]\n"), "{refused}");
}

#[test]
fn check_mode_follows_a_module_on_disk_and_is_assumed_of_an_unseen_one() {
    let module = "collections/ansible_collections/acme/net/plugins/modules/route.py";
    let skipped = plan(&[(module, "AnsibleModule(argument_spec={})")], "acme.net.route:", "--check");
    assert!(skipped.contains("0 run, 1 skip"), "{skipped}");
    let assumed = plan(&[], "acme.net.route:", "--check");
    assert!(assumed.contains("1 run") && assumed.contains("Assumed: acme.net.route supports check mode"), "{assumed}");
    assert!(!plan(&[], "acme.net.route:", "").contains("check mode"));
}

#[test]
fn what_is_not_mirrored_gets_a_warning_when_it_is_set() {
    let with = |setting: &str| plan(&[("ansible.cfg", &format!("[defaults]\n{setting}"))], "ping:", "");
    let warned = with("enable_task_debugger = true");
    assert!(warned.contains("as if ENABLE_TASK_DEBUGGER were not set") && warned.contains("ansible.cfg:2"), "{warned}");
    assert!(!with("enable_task_debugger = false\nnocows = true").contains("warning"));
    assert!(plan(&[], "{ping: , debugger: on_failed}", "").contains("as if debugger were not set"));
    assert!(!plan(&[], "{ping: , debugger: never}", "").contains("warning"));
}

#[test]
fn the_setting_no_log_masks_every_task_that_does_not_say_otherwise() {
    let files = [("ansible.cfg", "[defaults]\nno_log = true")];
    assert!(!plan(&files, "command: reveal", "-v").contains("reveal"));
    assert!(plan(&files, "{command: reveal, no_log: false}", "-v").contains("reveal"));
}
