//! The answers that the unknowns of a generated project may get.

use fastrand::Rng;
use serde_json::{Value, json};

use super::vocabulary::FAMILIES;

const HOSTS: [&str; 3] = ["a", "b", "c"];

/// One way that all unknowns turn out.
pub struct Filling {
    pub assumptions: Value,
    pub mixed: [i64; 3],
    pub shuffled: &'static str,
    pub summary: String,
}

impl Filling {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let (mut facts, mut results, mut summary) = (Vec::new(), Vec::new(), String::new());
        for host in HOSTS.into_iter().chain(["vm*", "localhost"]) {
            let [family, word] = [(); 2].map(|()| FAMILIES[rng.usize(..2)]);
            let (count, has_lan, status, changed) =
                (rng.u8(..4), rng.u8(..5) > 0, u8::from(rng.u8(..3) == 0), rng.bool());
            let mut values = json!({"ansible_os_family": family, "ansible_processor_vcpus": count});
            if has_lan {
                values["ansible_lan"] = json!({"mtu": count + 1, "ports": Vec::from_iter(1..=count)});
            }
            facts.push(json!({"hosts": host, "values": values}));
            results.push(
                json!({"hosts": host, "action": "command", "result": {"rc": 0, "stdout": word, "changed": changed}}),
            );
            results.push(json!({"hosts": host, "args": {"_raw_params": "risky"}, "result": {"rc": status}}));
            if status == 1 && changed {
                let gone = json!({"unreachable": true});
                results.push(json!({"hosts": host, "args": {"_raw_params": "remote"}, "result": gone}));
            }
            summary += &format!("{host}: {family} {count} lan={has_lan} {word} rc={status} changed={changed}; ");
        }
        let answers = [
            ("flag", ["yes", "no"][rng.usize(..2)].into()),
            ("number", rng.u8(..4).to_string()),
            ("word", FAMILIES[rng.usize(..2)].into()),
        ];
        let lookups = answers.each_ref().map(|(term, result)| json!({"name": "pipe", "term": term, "result": result}));
        let (mut mixed, shuffled) = ([1, 2, 3], ["inventory", "reverse_inventory"][rng.usize(..2)]);
        rng.shuffle(&mut mixed);
        summary += &format!("{answers:?} {mixed:?} {shuffled}");
        let assumptions = json!({"complete": true, "facts": facts, "results": results, "lookups": lookups});
        Self { assumptions, mixed, shuffled, summary }
    }
}
