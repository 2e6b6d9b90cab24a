//! `playsim graph`. `INSTA_UPDATE=always cargo test --test cli graph::` rewrites the snapshots.

use insta::assert_snapshot;

use crate::support::{project, transcript};

const PLAYBOOK: &str = r#"
- name: Deploy
  hosts: all
  tasks:
    - {name: Look for a lock, stat: {path: /lock}, register: lock}
    - {name: Unrelated, ping: }
    - {name: Decide, set_fact: {go: '{{ not lock.stat.exists }}'}}
    - {name: Roll out, include_tasks: roll.yml, when: inventory_hostname == 'web1'}
    - {name: "A \"quote\", \\N, &lt; and \e[2J", debug: {var: ansible_facts.os_family}}
  handlers:
    - {name: Restart, service: {name: app, state: restarted}}
    - {name: Unused, ping: }
"#;

#[test]
fn graphs() {
    let included = "- {name: Copy, copy: {content: x, dest: /x}, when: go, notify: Restart}\n- {name: Wait, ping: }\n";
    let folder = project(&[("hosts", "web1\nweb2\n"), ("site.yml", PLAYBOOK), ("roll.yml", included)]);
    let runs = ["", "--host web1 --around copy", "--around Cpy", "--host web3"];
    assert_snapshot!(runs.map(|args| transcript(folder.path(), &format!("graph -i hosts site.yml {args}"))).join("\n"));
}

/// The labels of the two ends of each edge with this label.
fn edges(site: &str, args: &str, label: &str) -> Vec<(String, String)> {
    let role = [("roles/db/tasks/main.yml", "[]"), ("roles/db/handlers/main.yml", "- {name: restart, ping: }")];
    let folder = project(&[("site.yml", site), role[0], role[1]]);
    let dot = transcript(folder.path(), &format!("graph -i a,b site.yml {args}"));
    let place = |vertex: &str| {
        let line = dot.lines().find(|line| line.starts_with(&format!("    {vertex} ["))).unwrap();
        line.split('"').nth(1).unwrap().split("\\n").nth(1).unwrap().to_owned()
    };
    let lines = dot.lines().filter(|line| line.contains(" -> ") && line.contains(&format!("label=\"{label}\"")));
    lines
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .map(|words| (place(words[0]), place(words[2])))
        .collect()
}

#[test]
fn a_notification_leads_to_the_handler_that_the_plan_runs() {
    let site = "\
- hosts: all
  gather_facts: false
  vars: {what: start}
  tasks:
    - {command: x, notify: restart}
    - include_role: {name: db}
  handlers:
    - {name: 're{{ what }}', ping: }
    - {name: 'web : restart', ping: }
";
    // 2.9 resolves the name at once, and later releases at the flush, when the role has brought its own.
    for (release, handler) in [("2.9", "site.yml:8"), ("2.21", "roles/db/handlers/main.yml:1")] {
        let found = edges(site, &format!("--ansible-version {release}"), "notifies");
        assert_eq!(found, [("site.yml:5".to_owned(), handler.to_owned())], "{release}");
    }
}

#[test]
fn a_delegated_fact_flows_to_the_delegate() {
    let site = "\
- hosts: all
  gather_facts: false
  tasks:
    - {set_fact: {x: 1}, delegate_to: b, delegate_facts: true, when: inventory_hostname == 'a'}
    - {debug: {msg: '{{ x | default(0) }}'}}
";
    assert_eq!(edges(site, "--host b", "x"), [("site.yml:4".to_owned(), "site.yml:5".to_owned())]);
    assert_eq!(edges(site, "--host a", "x"), []);
}
