//! The expressions that generated projects are made of.

pub const FAMILIES: [&str; 2] = ["Debian", "RedHat"];
pub const NAMES: &[&str] = &["x", "y", "z"];

/// What needs no host: it may stand in the keywords of a play and in imports.
pub const STATIC_CONDITIONS: &[&str] =
    &["true", "false", "lookup('pipe', 'flag') == 'yes'", "lookup('pipe', 'number') | int > 1"];
pub const STATIC_WORDS: &[&str] =
    &["'Debian'", "lookup('pipe', 'word')", "('Debian' if lookup('pipe', 'flag') == 'yes' else 'RedHat')"];
pub const CONDITIONS: &[&str] = &[
    "ansible_os_family == 'Debian'",
    "ansible_facts.processor_vcpus > 1",
    "ansible_os_family == 'Debian' and inventory_hostname == 'a'",
    "ansible_processor_vcpus > 1 or y is defined",
    "ansible_lan is defined",
    "ansible_lan.mtu > 1 and false",
    "inventory_hostname == 'a'",
    "inventory_hostname != 'b'",
    "x == 1",
    "x | int > 2",
    "y is defined",
    "z is undefined",
    "y | default(0) == 2",
    "item | default(0) == 2",
    "ansible_facts.y is defined",
    "answer.stdout | default('') == 'Debian'",
    "result is defined and result is skipped",
    "result is defined and result is changed",
    "result is defined and result is failed",
    "result.attempts | default(0) > 1",
    "result is defined and result.unreachable is defined",
    "'chosen' in group_names",
    "'os_Debian' in group_names",
    "group_names | length > 1",
];
pub const SHARED_CONDITIONS: &[&str] = &[
    "hostvars.a.y is undefined",
    "hostvars.b.x | default(1) == 1",
    "groups.chosen | default([]) | length == 1",
    "'vm1' in hostvars",
    "ansible_play_hosts | length == 3",
    "inventory_hostname == ansible_play_batch[0]",
];
pub const VALUES: &[&str] = &[
    "1",
    "2",
    "x",
    "y",
    "y | default(1)",
    "z | default(3)",
    "x | int + 1",
    "y | default(0) | int + 1",
    "item | default(0)",
    "ansible_processor_vcpus",
    "ansible_lan.mtu",
    "ansible_facts.y | default(0)",
    "ansible_loop.index | default(0)",
    "2 if ansible_os_family == 'Debian' else omit",
    "result.results | default([]) | length",
    "ansible_failed_task.name | default('') | length",
];
pub const SHARED_VALUES: &[&str] =
    &["hostvars.b.x | default(0)", "hostvars.a.y | default(0)", "groups.chosen | default([]) | length"];
pub const WORDS: &[&str] =
    &["ansible_os_family", "answer.stdout | default('RedHat')", "('Debian' if x == 1 else 'RedHat')"];
pub const LISTS: &[&str] = &[
    "[1, 2]",
    "[]",
    "[2]",
    "mixed",
    "range(ansible_processor_vcpus) | list",
    "[1, ansible_processor_vcpus, 2]",
    "[1, 2] if ansible_os_family == 'Debian' else [3]",
    "[2] if ansible_os_family == 'Debian' else []",
    "ansible_lan.ports",
];
