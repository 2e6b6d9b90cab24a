//! Projects of the shapes that make Ansible quadratic, at any size.

use std::path::Path;
use std::{fs, io};

pub struct Shape {
    pub name: &'static str,
    /// What N counts.
    pub unit: &'static str,
    pub small: usize,
    pub command: &'static str,
    /// Those that follow the inventory and the playbook.
    pub arguments: &'static str,
    files: fn(usize) -> Vec<(String, String)>,
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn inventory(hosts: usize) -> (String, String) {
    (
        "hosts".into(),
        format!(
            "[web]\n{}",
            lines(hosts, |n| format!("h{n} address=10.{}.{}.{} number={n}", n >> 16, n >> 8 & 255, n & 255))
        ),
    )
}

fn project(hosts: usize, keywords: &str, tasks: &str) -> Vec<(String, String)> {
    vec![
        inventory(hosts),
        ("site.yml".into(), format!("- hosts: all\n  gather_facts: false\n  {keywords}\n  tasks:\n{tasks}\n")),
    ]
}

fn printing(hosts: usize, template: &str) -> Vec<(String, String)> {
    project(hosts, "", &format!("  - debug: {{msg: {template:?}}}"))
}

/// About 25 kB, as a server with a few disks and interfaces gives.
fn cached_facts(host: usize) -> String {
    let features = |prefix: &str| {
        (0..60).map(|n| (format!("{prefix}_feature_{n}"), "off [fixed]".into())).collect::<serde_json::Map<_, _>>()
    };
    let mut facts = serde_json::Map::new();
    facts.extend(
        (0..80).map(|n| (format!("ansible_detail_{n}"), format!("value {}", if n % 8 == 0 { host } else { n }).into())),
    );
    for n in 0..8 {
        let interface =
            serde_json::json!({"macaddress": format!("{host:010x}{n:02x}"), "mtu": 1500, "features": features("tx")});
        facts.insert(format!("ansible_eth{n}"), interface);
    }
    let mounts = (0..12).map(|n| serde_json::json!({"mount": format!("/data{n}"), "size_available": host * 4096 + n, "fstype": "ext4", "uuid": format!("{host:032x}")}));
    facts.insert("ansible_mounts".into(), mounts.collect());
    serde_json::json!({"__payload__": serde_json::Value::from(facts).to_string()}).to_string()
}

const fn of_hosts(name: &'static str, small: usize, files: fn(usize) -> Vec<(String, String)>) -> Shape {
    Shape { name, unit: "hosts", small, command: "plan", arguments: "", files }
}

pub const SHAPES: &[Shape] = &[
    of_hosts("a template loops over `groups['all']` with `hostvars`", 5000, |n| {
        printing(n, "{% for host in groups['all'] %}{{ hostvars[host].address }} {{ host }}\n{% endfor %}")
    }),
    of_hosts("a task loops over `groups['all']` with `hostvars`", 5000, |n| {
        project(n, "", "  - debug: {msg: '{{ hostvars[item].address }}'}\n    loop: \"{{ groups['all'] }}\"")
    }),
    of_hosts("`map('extract', hostvars)`, in a template that differs by host", 5000, |n| {
        printing(n, "{{ number }} of {{ groups['all'] | map('extract', hostvars, 'number') | max }}")
    }),
    of_hosts("`x in groups[...]`", 5000, |n| {
        project(n, "", "  - debug:\n    when: inventory_hostname in groups['web']")
    }),
    of_hosts("`serial: 1`, 20 tasks", 2000, |n| {
        project(n, "serial: 1", &lines(20, |_| "  - set_fact: {next: '{{ number + 1 }}'}".into()))
    }),
    of_hosts("`add_host` for every host", 5000, |n| {
        project(
            n,
            "",
            "  - add_host: {name: 'twin-{{ item }}', groups: twins}\n    loop: \"{{ groups['all'] }}\"\n- hosts: twins",
        )
    }),
    of_hosts("`group_by` on every host, each to a group of its own", 5000, |n| {
        project(n, "", "  - group_by: {key: 'own_{{ number }}'}\n  - debug: {msg: '{{ group_names }}'}")
    }),
    of_hosts("one group for each host", 5000, |n| {
        let mut files = printing(0, "{{ groups[own] }} {{ group_names }}");
        files[0].1 = lines(n, |n| format!("[g{n}]\nh{n}\n[g{n}:vars]\nown=g{n}"));
        files
    }),
    of_hosts("a value of a small group, then one of the host's own", 5000, |n| {
        let mut files = printing(0, "{{ cell }} {{ number }}");
        files[0].1 = lines(n, |n| format!("h{n} cell={} number={n}", n / 10));
        files
    }),
    Shape {
        unit: "tasks",
        ..of_hosts("`set_fact`, each on the one before, for 100 hosts", 1000, |n| {
            let tasks = lines(n, |n| format!("  - set_fact: {{f{}: '{{{{ f{n} + 1 }}}}'}}", n + 1));
            project(100, "vars: {f0: '{{ number }}'}", &tasks)
        })
    },
    of_hosts("a looped include whose items hold an unknown", 5000, |n| {
        let items = lines(10, |n| format!("    - {{path: /m{n}, source: \"{{{{ lookup('pipe', 'date') }}}}\"}}"));
        let mut files = project(n, "", &format!("  - include_tasks: one.yml\n    loop:\n{items}"));
        files.push(("one.yml".into(), "- debug: {msg: '{{ item.path }}'}\n".into()));
        files
    }),
    of_hosts("`run_once` on hosts that only maybe get to it", 2000, |n| {
        let mut files = project(n, "", "  - include_tasks: once.yml\n    when: lookup('pipe', 'date')");
        files.push(("once.yml".into(), "- {command: date, register: now, run_once: true}".into()));
        files
    }),
    of_hosts("an include of any file, then 200 handlers", 1000, |n| {
        let handlers = lines(200, |n| format!("  - {{name: h{n}, command: 'restart {{{{ unit{n} }}}}'}}"));
        project(n, &format!("handlers:\n{handlers}"), "  - include_tasks: \"{{ lookup('pipe', 'date') }}\"")
    }),
    Shape {
        arguments: "--ansible-version 2.9",
        ..of_hosts("`hostvars[inventory_hostname]` as an argument, at 2.9", 2000, |n| {
            printing(n, "{{ hostvars[inventory_hostname] }}")
        })
    },
    Shape {
        unit: "items",
        ..of_hosts("a list built by a `set_fact` loop, which copies it each time", 1000, |n| {
            let task = "  - set_fact: {all: '{{ all | default([]) + [item] }}'}";
            project(1, "", &format!("{task}\n    loop: '{{{{ range({n}) | list }}}}'"))
        })
    },
    Shape {
        command: "diff",
        arguments: "--base-ansible-version 2.18",
        ..of_hosts("`diff` of an `/etc/hosts` template", 500, |n| {
            let all = "{% for host in groups.all %}{{ hostvars[host].address }} {{ host }}\n{% endfor %}";
            let mut files = project(n, "", "  - template: {src: hosts.j2, dest: /etc/hosts}");
            files.push(("hosts.j2".into(), format!("127.0.1.1 {{{{ inventory_hostname }}}}\n{all}")));
            files
        })
    },
    of_hosts("a fact cache of 25 kB files", 1000, |n| {
        let settings =
            "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = facts\nfact_caching_timeout = 0\n";
        let cache = (0..n).map(|host| (format!("facts/s1_h{host}"), cached_facts(host)));
        printing(n, "{{ ansible_facts.eth0.macaddress }}")
            .into_iter()
            .chain([("ansible.cfg".into(), settings.into())])
            .chain(cache)
            .collect()
    }),
];

impl Shape {
    /// The inventory is `hosts` and the playbook `site.yml`.
    pub fn write(&self, folder: &Path, size: usize) -> io::Result<()> {
        fs::create_dir_all(folder.join("facts"))?;
        (self.files)(size).into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
    }
}
