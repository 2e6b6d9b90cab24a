//! The facts that follow from a system's name, such as `ubuntu-24.04`.

use std::sync::{Arc, LazyLock};

use crate::dialect::{Dialect, Version};
use crate::source::Diagnostic;
use crate::value::{Cause, CauseKind, Dict, List, Map, Parts, Unknown, Value};
use crate::yaml;

const ALIASES: [(&str, &str); 6] = [
    ("redhat", "rhel"),
    ("almalinux", "alma"),
    ("rockylinux", "rocky"),
    ("centos", "centos-stream"),
    ("oraclelinux", "oracle"),
    ("opensuse", "opensuse-leap"),
];

static SYSTEMS: LazyLock<Value> =
    LazyLock::new(|| yaml::from_yaml(include_str!("../../data/systems.yml")).expect("the table of systems is valid"));

fn entries(mapping: Option<&Value>) -> impl DoubleEndedIterator<Item = (&str, &Value)> {
    let entries = mapping.and_then(Value::as_dict).into_iter().flat_map(Dict::known);
    entries.filter_map(|(key, value)| Some((key.as_str()?, value)))
}

/// Each system with each of its releases.
pub fn system_names() -> Vec<String> {
    let releases = |(system, table): (&'static str, &'static Value)| {
        entries(table.get("releases")).map(move |(release, _)| format!("{system}-{release}"))
    };
    entries(Some(&SYSTEMS)).flat_map(releases).collect()
}

/// The full name of a system, and its facts. A name without a release means the newest.
pub fn system_facts(name: &str, dialect: Dialect) -> Result<(String, Arc<Dict>), Diagnostic> {
    let lower = name.to_lowercase();
    let (system, wanted) = lower.split_at(lower.find(|c: char| c.is_ascii_digit()).unwrap_or(lower.len()));
    let system = system.trim_end_matches(['-', ' ', '_', ':']);
    let system = ALIASES.iter().find(|(alias, _)| *alias == system).map_or(system, |(_, system)| system);
    let unknown = Diagnostic::error(format!("playsim has no facts for a system named '{name}'"));
    let Some(table) = SYSTEMS.get(system) else {
        let systems: Vec<_> = entries(Some(&SYSTEMS)).map(|(system, _)| system).collect();
        return Err(unknown.help(format!("it has {}", systems.join(", "))).suggest(system, systems));
    };
    let releases = || entries(table.get("releases"));
    let Some((release, own)) = releases().rfind(|(release, _)| wanted.is_empty() || *release == wanted) else {
        let names: Vec<_> = releases().map(|(release, _)| format!("{system}-{release}")).collect();
        return Err(unknown.help(format!("it has {}", names.join(", "))));
    };
    let major = release.split('.').next().unwrap_or(release);
    let common = [("system", "Linux"), ("service_mgr", "systemd"), ("distribution_major_version", major)];
    let common = common.map(|(name, text)| (name, Value::from(text)));
    let applies = |until: &str| until.parse::<Version>().is_ok_and(|until| dialect <= until.dialect());
    let older =
        entries(table.get("until")).filter(|(until, _)| applies(until)).flat_map(|(_, facts)| entries(Some(facts)));
    let listed =
        entries(table.get("facts")).chain(entries(Some(own))).chain(older).map(|(name, value)| (name, value.clone()));
    let mut facts = Dict::default();
    for (name, value) in common.into_iter().chain(listed) {
        let name = format!("ansible_{name}");
        let value = match name.as_str() {
            _ if value.is_none() => {
                facts.remove(&name.as_str().into());
                continue;
            }
            "ansible_python" => {
                let version = format!("3.{value}.*").into();
                facts.insert("ansible_python_version", version_like("ansible_python_version", &version));
                let version = Value::dict([("major", Value::Int(3)), ("minor", value)]);
                Value::dict([("version", version), ("type", "cpython".into())])
            }
            "ansible_distribution_version" => version_like(&name, &value),
            _ => value,
        };
        facts.insert(name.as_str(), known_in_part(&name, &value));
    }
    Ok((format!("{system}-{release}"), Arc::new(facts)))
}

/// A version that matches a glob, or one of a list of globs.
fn version_like(fact: &str, globs: &Value) -> Value {
    let cause = Cause::new(CauseKind::Fact(fact.into()), format!("the fact {fact}"));
    let globs = globs.as_list().map_or(std::slice::from_ref(globs), List::members).iter().filter_map(Value::as_str);
    Value::one_of(&cause, globs.map(|glob| Value::from_parts(Parts::from_glob(glob, &cause))))
}

/// With every dict in it open to further keys.
fn known_in_part(fact: &str, value: &Value) -> Value {
    match value.map_children(|child| known_in_part(fact, child)) {
        Value::Dict(dict) => part_of(fact, dict.known().clone()),
        Value::Str(text) if text.contains('*') => version_like(fact, value),
        other => other,
    }
}

/// Some of the entries of a dict in a fact.
pub(super) fn part_of(fact: &str, entries: Map) -> Value {
    let rest = Cause::new(CauseKind::Fact(fact.into()), format!("the rest of the fact {fact}"));
    Dict::new(entries).with_more(Some(Unknown::new(rest))).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog;

    #[test]
    fn every_system_has_only_facts_that_setup_returns() {
        for name in system_names() {
            let (full, facts) = system_facts(&name, Dialect::NEWEST).unwrap();
            assert_eq!(full, name);
            assert!(facts.get("ansible_os_family").is_some());
            assert!(facts.known().keys().all(|fact| catalog::is_setup_fact(fact.as_str().unwrap())), "{name}");
        }
    }

    #[test]
    fn older_releases_say_other_things_of_a_system() {
        let fact =
            |system, dialect, name| system_facts(system, dialect).unwrap().1.get(name).map(|it| it.to_text().unwrap());
        assert_eq!(fact("fedora", Dialect::V2_14, "ansible_pkg_mgr").unwrap(), "dnf");
        assert_eq!(fact("fedora", Dialect::V2_15, "ansible_pkg_mgr").unwrap(), "dnf5");
        assert_eq!(fact("rocky-9", Dialect::V2_9, "ansible_os_family").unwrap(), "Rocky");
        assert_eq!(fact("centos-stream", Dialect::V2_9, "ansible_distribution_release"), None);
    }

    #[test]
    fn a_point_release_stays_unknown() {
        let (name, facts) = system_facts("Rocky9", Dialect::NEWEST).unwrap();
        let globs = |fact| facts.get(fact).unwrap().as_unknown().unwrap().patterns();
        assert_eq!(name, "rocky-9");
        assert_eq!([globs("ansible_distribution_version"), globs("ansible_python_version")], [["9.*"], ["3.9.*"]]);
        assert_eq!(system_facts("ubunto", Dialect::NEWEST).unwrap_err().help.unwrap(), "did you mean 'ubuntu'?");
    }
}
