//! `playsim graph`. `INSTA_UPDATE=always cargo test --test graph` rewrites the snapshots.

mod support;

use insta::assert_snapshot;
use support::{project, transcript};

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
