//! A seeded Ansible project of any size: an INI inventory, variables of groups and hosts, roles and a playbook.

use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

const SITES: [&str; 5] = ["ams", "fra", "nrt", "sfo", "syd"];
const SERVICES: [&str; 6] = ["proxy", "shop", "ledger", "mail", "index", "metrics"];
const HOSTS_IN_A_CELL: usize = 32;
const TASKS_IN_A_ROLE: usize = 20;

/// What tasks ask. They need only the variables of the inventory.
pub const CONDITIONS: [&str; 4] = [
    "service == 'shop' or site in ['ams', 'fra']",
    "memory_mb > 4096 and not (draining | default(false))",
    "release is version('2.4', '>=')",
    "overrides is defined and overrides.workers > 2",
];

/// What tasks print. The first four are the same for many hosts.
pub const TEMPLATES: [&str; 7] = [
    "{{ base_url }}/health",
    "{{ packages | map('regex_replace', '$', '=' ~ release) | list }}",
    "{{ tuning | combine(overrides | default({}), recursive=true) }}",
    "{{ accounts | selectattr('sudo') | map(attribute='name') | sort | join(',') }}",
    "{{ ansible_host }}:{{ port + 1 }}",
    "{{ (memory_mb * 0.75) | int }}m on {{ serial_number | upper }}",
    "{% for disk in range(disks) %}/dev/sd{{ 'abcdefgh'[disk] }} {{ serial_number }}-{{ loop.index }};{% endfor %}",
];

const COMMON: &str = "\
domain: example.com
base_url: 'https://{{ service }}.{{ site }}.{{ domain }}:{{ port }}'
packages: [curl, rsync, chrony, '{{ service }}-server']
tuning: {workers: 2, limits: {files: 1024, memory: soft}}
accounts: [{name: deploy, sudo: true}, {name: backup, sudo: false}, {name: admin, sudo: true}]
";

pub struct Fleet {
    pub hosts: usize,
    pub roles: usize,
    pub seed: u64,
}

impl Fleet {
    pub fn of(hosts: usize) -> Self {
        Self { hosts, roles: 10, seed: 1 }
    }

    /// The inventory is `hosts` and the playbook `site.yml`. `computed.yml` is a further inventory source, which
    /// evaluates the conditions and a few filters for each host.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let files = [self.inventory(&mut random), self.playbook(&mut random), vec![computed()]];
        files.into_iter().flatten().try_for_each(|(name, text)| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)
        })
    }

    fn inventory(&self, random: &mut fastrand::Rng) -> Vec<(String, String)> {
        let mut files = vec![("group_vars/all.yml".to_owned(), COMMON.to_owned())];
        let mut cells = String::new();
        let mut sites = SITES.map(|site| format!("[{site}:vars]\nsite={site}\n[{site}:children]\n"));
        let mut services = SERVICES.map(|service| format!("[{service}]\n"));
        for number in 0..self.hosts {
            let (name, cell) = (format!("node{number:06}"), number / HOSTS_IN_A_CELL);
            if number % HOSTS_IN_A_CELL == 0 {
                writeln!(cells, "[cell{cell}]").unwrap();
                writeln!(sites[random.usize(..SITES.len())], "cell{cell}").unwrap();
                files.push((format!("group_vars/cell{cell}.yml"), format!("disks: {}\n", random.u8(1..=8))));
            }
            let [_, a, b, c] = (number as u32).to_be_bytes();
            let (memory, serial) = (1024 << random.u8(..6), random.u32(..));
            writeln!(cells, "{name} ansible_host=10.{a}.{b}.{c} memory_mb={memory} serial_number=sn{serial:x}")
                .unwrap();
            writeln!(services[random.usize(..SERVICES.len())], "{name}").unwrap();
            if random.u8(..8) == 0 {
                let text = format!("draining: {}\noverrides:\n  workers: {}\n", random.bool(), random.u8(1..9));
                files.push((format!("host_vars/{name}.yml"), text));
            }
        }
        for service in SERVICES {
            let text =
                format!("service: {service}\nport: {}\nrelease: '2.{}'\n", random.u16(8000..9000), random.u8(..9));
            files.push((format!("group_vars/{service}.yml"), text));
        }
        files.push(("hosts".to_owned(), cells + &sites.concat() + &services.concat()));
        files
    }

    fn playbook(&self, random: &mut fastrand::Rng) -> Vec<(String, String)> {
        let (mut files, mut play) = (Vec::new(), "- hosts: all\n  gather_facts: false\n  roles:\n".to_owned());
        for role in 0..self.roles {
            let mut tasks = String::new();
            for task in 0..TASKS_IN_A_ROLE {
                let template = TEMPLATES[random.usize(..TEMPLATES.len())];
                let action =
                    if random.u8(..5) == 0 { format!("set_fact:\n    fact{role}") } else { "debug:\n    msg".into() };
                writeln!(tasks, "- name: Step {task}\n  {action}: {template:?}").unwrap();
                if let Some(condition) = CONDITIONS.get(random.usize(..2 * CONDITIONS.len())) {
                    writeln!(tasks, "  when: {condition:?}").unwrap();
                }
            }
            writeln!(play, "    - role{role}").unwrap();
            files.push((format!("roles/role{role}/tasks/main.yml"), tasks));
        }
        files.push(("site.yml".to_owned(), play));
        files
    }
}

fn computed() -> (String, String) {
    let mut text = "plugin: constructed\nstrict: true\nuse_vars_plugins: true\ngroups:\n".to_owned();
    for (number, condition) in CONDITIONS.iter().enumerate() {
        writeln!(text, "  meets{number}: {condition:?}").unwrap();
    }
    text += "compose:\n  computed: '[base_url, packages | sort, accounts | map(attribute=\"name\") | join(\",\")]'\n";
    ("computed.yml".to_owned(), text)
}
