//! Which names are facts.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::rows_of_any_release;
use crate::python::fnmatch;

/// What `setup` returns under names that its source does not spell out, or only on Windows.
const FURTHER_FACTS: &str = include_str!("../../data/further-facts.txt");

/// The names that network interfaces have, where they do not end with a number.
const INTERFACES: [&str; 17] = [
    "lo",
    "enx*",
    "wlx*",
    "br_*",
    "veth*",
    "cali*",
    "lxc*",
    "cilium_*",
    "docker_gwbridge",
    "kube_*",
    "ovs_system",
    "vxlan*",
    "nodelocaldns",
    "weave",
    "datapath",
    "zt*",
    "*_nic",
];

static FIXED: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let further = FURTHER_FACTS.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let mut names: Vec<_> = rows_of_any_release(&["fact"]).chain(further).collect();
    names.sort_unstable();
    names.dedup();
    names
});

static FIXED_SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| FIXED.iter().copied().collect());

/// The names that `setup` can return, sorted, apart from those of network interfaces.
pub fn setup_facts() -> &'static [&'static str] {
    &FIXED
}

/// Whether `setup` can return a name, which has its `ansible_` prefix.
pub fn is_setup_fact(name: &str) -> bool {
    match name.strip_prefix("ansible_") {
        Some(short) => FIXED_SET.contains(name) || is_interface(short),
        None => {
            name.starts_with("facter_") || name.starts_with("ohai_") || matches!(name, "module_setup" | "gather_subset")
        }
    }
}

fn is_interface(name: &str) -> bool {
    // A number ends the first word, as in `eth0_1` and `enp3s0f1`, or is the second, as in `flannel_1`.
    let mut words = name.split(['_', '.']);
    let first = words.next().unwrap_or_default();
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let numbered = first.ends_with(|c: char| c.is_ascii_digit()) || words.next().is_some_and(is_number);
    let is_setting = ["python", "ec2", "libssh2", "krb5"].iter().any(|word| first.starts_with(word))
        || ["lxc_host", "lxc_remote"].contains(&name);
    !is_setting && (numbered || INTERFACES.iter().any(|pattern| fnmatch(pattern, name)))
}

/// Whether a fact changes from one gathering to the next, with or without its `ansible_` prefix.
pub fn is_volatile_fact(name: &str) -> bool {
    matches!(
        name.strip_prefix("ansible_").unwrap_or(name),
        "date_time"
            | "uptime_seconds"
            | "memfree_mb"
            | "memory_mb"
            | "swapfree_mb"
            | "swap_allocated_mb"
            | "swap_reserved_mb"
            | "loadavg"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_are_told_from_connection_variables() {
        for name in [
            "hostname",
            "os_family",
            "default_ipv4",
            "env",
            "local",
            "memtotal_mb",
            "eth0",
            "enp3s0f1",
            "lo",
            "user_id",
        ] {
            assert!(is_setup_fact(&format!("ansible_{name}")), "{name}");
        }
        for name in
            ["user", "host", "port", "become", "python_interpreter", "ssh_host", "version", "managed", "limit", "facts"]
        {
            assert!(!is_setup_fact(&format!("ansible_{name}")), "{name}");
        }
    }
}
