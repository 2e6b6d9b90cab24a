use indexmap::IndexMap;

use super::prelude::*;
use crate::check::readings::boolean_in;

pub const RULE: Rule = Rule {
    name: "mixed-types",
    summary: "A variable or a key has different types on different hosts.",
    manual: "\
A task that was tried with a number, or with a list, then meets a string on some other host. Comparisons turn false, and \
a loop goes over nothing or fails.

The rule compares what the inventory, role defaults and `ansible_local` give, and their keys three levels deep. It \
passes over templates, and over null, the empty string and `false`, which often stand for \"not set\". A string such as `'no'` \
over a role's boolean default is left to `text-as-boolean`, since roles tend to read their switches through `| bool`.

Write the value in the same way for all hosts.",
    example: Example(
        r#"
 - debug: {var: port}
@group_vars/web.yml
 port: 80
@host_vars/web2.yml
-port: "8080"
+port: 8080"#,
    ),
    is_default: true,
    start: || Box::new(MixedTypes),
};

const DEEPEST: usize = 3;
const MOST_PARTS: usize = 1000;

struct MixedTypes;

/// One type at one path, with its first definition.
struct Sample<'a> {
    kind: &'static str,
    value: &'a Value,
    origin: &'a Origin,
    location: Location,
    hosts: Hosts,
}

fn kind(value: &Value) -> Option<&'static str> {
    match value {
        Value::Bool(_) => Some("a boolean"),
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => Some("a number"),
        Value::Str(text) if !text.is_empty() => Some("a string"),
        Value::List(_) => Some("a list"),
        Value::Dict(_) => Some("a dict"),
        _ => None,
    }
}

fn is_harmless(odd: &Sample, usual: &Sample) -> bool {
    let has = |test: fn(&Value) -> bool| test(odd.value) || test(usual.value);
    match has(|value| matches!(value, Value::Bool(_))) && has(|value| boolean_in(value).is_some()) {
        true => usual.origin.level == Level::RoleDefaults,
        false => has(|value| matches!(value, Value::Bool(false))),
    }
}

impl Check for MixedTypes {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let mut samples = IndexMap::<(Name, Vec<&Value>), Vec<Sample>>::new();
        for reading in whole.readings.iter() {
            // Ansible converts its own variables, such as `ansible_port`.
            let is_compared = |(one, _): &(&Origin, _)| match reading.name.as_str().strip_prefix("ansible_") {
                Some(rest) => rest == "local",
                None => is_of_inventory(one.level) || one.level == Level::RoleDefaults,
            };
            let Some((origin, location)) = reading.winner().filter(is_compared) else { continue };
            let mut pending = vec![(Vec::new(), &origin.written)];
            for _ in 0..MOST_PARTS {
                let Some((path, value)) = pending.pop() else { break };
                let Some(kind) = kind(value) else { continue };
                let members =
                    value.as_dict().filter(|_| path.len() < DEEPEST).into_iter().flat_map(|dict| dict.known());
                pending.extend(members.map(|(key, member)| ([&path[..], &[key]].concat(), member)));
                let known = samples.entry((reading.name, path)).or_default();
                match known.iter_mut().find(|sample| sample.kind == kind) {
                    Some(sample) => sample.hosts.add(&reading.hosts),
                    None => known.push(Sample { kind, value, origin, location, hosts: reading.hosts.clone() }),
                }
            }
        }
        for ((name, keys), mut samples) in samples.into_iter().filter(|(_, samples)| samples.len() > 1) {
            // The odd one out comes first. A default sets the norm, however few hosts keep it.
            samples.sort_by_cached_key(|one| {
                (one.origin.level == Level::RoleDefaults, one.hosts.to_bits().count_ones(..))
            });
            let Some((usual, odd)) = samples.split_last() else { continue };
            let path = keys.iter().fold(name.to_string(), |path, key| format!("{path}[{key}]"));
            let is_apart = |one: &&Sample| one.hosts.to_bits().is_disjoint(&usual.hosts.to_bits());
            for one in odd.iter().filter(|one| one.origin.level != Level::RoleDefaults).filter(is_apart) {
                if is_harmless(one, usual) {
                    continue;
                }
                let [value, other] = [one, usual].map(|sample| sample.value.abridged());
                let message = value
                    .map(|value| format!("{path} is {} here, {value}, and {} on other hosts", one.kind, usual.kind));
                let finding = Finding::new(&RULE, one.location, message, "give it the same type on all hosts");
                let finding =
                    finding.note(usual.location, other.map(|other| format!("{other}, from {}", level(usual.origin))));
                out.add((&path, one.kind), finding.on(&one.hosts));
            }
        }
    }
}
