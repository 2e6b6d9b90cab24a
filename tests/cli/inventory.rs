//! `playsim inventory` against recordings of `ansible-inventory`.

use std::fs;

use playsim_engine::dialect::Dialect;
use playsim_engine::source::FileId;
use playsim_engine::yaml;
use serde_json::Value;

use crate::support;

/// Whether two outputs hold the same data.
fn agree(args: &[&str], real: &str, ours: &str) -> bool {
    if args.contains(&"--graph") {
        real == ours
    } else if args.contains(&"--yaml") {
        // Plain YAML does not know these tags, so they are counted apart.
        let read = |text: &str| {
            let text = text.replace("!unsafe ", "!!str ").replace("!vault ", "!!str ");
            yaml::parse_data(&text, FileId::label("output")).map(|node| node.to_value())
        };
        let tags = |text: &str| ["!unsafe ", "!vault "].map(|tag| text.matches(tag).count());
        tags(real) == tags(ours) && read(ours).is_ok_and(|ours| ours.equals(&read(real).unwrap()).unwrap())
    } else {
        serde_json::from_str::<Value>(ours).is_ok_and(|ours| ours == serde_json::from_str::<Value>(real).unwrap())
    }
}

fn differences(version: &str) -> Vec<String> {
    let recordings = fs::read_to_string(support::fixtures().join("inventories/listings.jsonl")).unwrap();
    let mut differences = Vec::new();
    for recording in support::json_lines(&recordings).unwrap() {
        if !support::releases_in(recording["releases"].as_str().unwrap()).contains(&version) {
            continue;
        }
        let folder = support::fixtures().join(recording["case"].as_str().unwrap());
        let args: Vec<_> = recording["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        if version == "2.9" && args.iter().any(|arg| arg.ends_with(".toml")) {
            // That release reads TOML only with a Python package that its recording lacked.
            continue;
        }
        let flags = ["--ansible-version", version, "--allow-scripts", "--show-secrets"];
        let output = support::playsim(&folder).arg("inventory").args(&args).args(flags).output().unwrap();
        let ours = String::from_utf8(output.stdout).unwrap().replace(folder.to_str().unwrap(), "$ROOT");
        let real = recording["stdout"].as_str().unwrap();
        if output.status.success() != (recording["status"] == 0)
            || (output.status.success() && !agree(&args, real, &ours))
        {
            let first = real.lines().zip(ours.lines()).position(|(real, ours)| real != ours).unwrap_or(0);
            let [real, ours] = [real, &ours].map(|text| Vec::from_iter(text.lines().skip(first).take(8)).join("\n"));
            differences.push(format!("{version} {} {args:?}\nAnsible:\n{real}\nplaysim:\n{ours}", recording["case"]));
        }
    }
    differences
}

#[test]
fn prints_what_each_release_prints() {
    let differences = Dialect::ALL.map(|dialect| differences(dialect.name())).concat();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
