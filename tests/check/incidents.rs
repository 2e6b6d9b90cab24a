//! Each recorded incident is traced to its cause, and a mended copy has no finding.

use std::fs;
use std::path::Path;

use playsim_engine::dialect::Dialect;
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::{findings, support};

enum Mend {
    Replace(&'static str, &'static str, &'static str),
    Remove(&'static str),
}
use Mend::{Remove, Replace};

struct Incident {
    name: &'static str,
    /// A finding has this rule, and names this place, at each release where the case goes wrong.
    cause: (&'static str, &'static str),
    harmless_at: Option<&'static str>,
    mends: &'static [Mend],
}

const fn incident(name: &'static str, rule: &'static str, place: &'static str, mends: &'static [Mend]) -> Incident {
    Incident { name, cause: (rule, place), harmless_at: None, mends }
}

const NO_PROXY: &str = "\ncluster_no_proxy='localhost','.example.com','.svc'";

const INCIDENTS: &[Incident] = &[
    incident(
        "integer-label-in-ini",
        "certain-failure",
        "inventory:3",
        &[Replace("inventory", ": 4}", ": '4'}"), Replace("inventory", "{1:", "{'1':")],
    ),
    incident(
        "integer-label-saved-on-host",
        "certain-failure",
        "assume.yml:7",
        &[Replace("assume.yml", ": 4", ": '4'")],
    ),
    incident(
        "no-proxy-becomes-a-sequence",
        "type-surprise",
        "inventory:7",
        &[Replace("inventory", NO_PROXY, "\ncluster_no_proxy='localhost,.example.com,.svc'")],
    ),
    incident(
        "old-user-beside-imported-playbook",
        "imported-playbook-vars",
        "playbooks/node/host_vars/node1.yml:1",
        &[Remove("playbooks/node/host_vars")],
    ),
    incident("old-user-in-fact-cache", "cached-value", "node2:0", &[Remove("facts")]),
    incident(
        "old-user-in-group-vars",
        "never-wins",
        "cluster/group_vars/all.yml:3",
        &[Replace("cluster/group_vars/all.yml", "registry_user: old-installer", "")],
    ),
    incident(
        "old-user-in-inventory-backup",
        "backup-file",
        "inventory/hosts.bak:0",
        &[Replace("ansible.cfg", ".ini", ".ini, .bak")],
    ),
    Incident {
        harmless_at: Some("2.19-2.21"),
        ..incident(
            "provider-list-turns-unsafe",
            "certain-failure",
            "assume.yml:4",
            &[Replace("site.yml", "| type_debug == 'str'", "is string")],
        )
    },
    incident(
        "recursion-for-one-provider-kind",
        "certain-failure",
        "roles/master/vars/main.yml:7",
        &[Replace("roles/master/vars/main.yml", "oauth_fields + ['client_id']", "base_fields + ['client_id']")],
    ),
];

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn mended(case: &Path, mends: &[Mend]) -> TempDir {
    let folder = TempDir::new().unwrap();
    copy(case, folder.path());
    for mend in mends {
        match mend {
            Remove(name) => fs::remove_dir_all(folder.path().join(name)).unwrap(),
            Replace(name, old, new) => {
                let text = fs::read_to_string(folder.path().join(name)).unwrap();
                assert!(text.contains(old), "{name} lacks {old}");
                fs::write(folder.path().join(name), text.replace(old, new)).unwrap();
            }
        }
    }
    folder
}

#[test]
fn each_cause_is_found_and_each_mended_copy_is_clean() {
    for entry in fs::read_dir(support::fixtures().join("cases/incidents")).unwrap().map(Result::unwrap) {
        let (case, name) = (entry.path(), entry.file_name().into_string().unwrap());
        let incident = INCIDENTS.iter().find(|incident| incident.name == name).expect(&name);
        let settings: Json = serde_json::from_slice(&fs::read(case.join("case.json")).unwrap()).unwrap();
        let texts =
            |key: &str| settings[key].as_array().map(|all| all.iter().filter_map(Json::as_str).collect::<Vec<_>>());
        let args = texts("args").map_or("-i inventory site.yml".into(), |args| args.join(" "));
        let assume = if case.join("assume.yml").exists() { "--assume assume.yml" } else { "" };
        let mended = mended(&case, incident.mends);
        for release in Dialect::ALL.map(Dialect::name) {
            let args = format!("{args} {assume} --ansible-version {release}");
            let (found, (rule, place)) = (findings(&case, &args), incident.cause);
            let names_cause = |line: &String| line.starts_with(rule) && line.split(' ').any(|at| at.ends_with(place));
            match incident.harmless_at.is_some_and(|releases| support::releases_in(releases).contains(&release)) {
                true => assert_eq!(found, [""; 0], "{name} at {release}"),
                false => assert!(found.iter().any(names_cause), "{name} at {release}: {found:#?}"),
            }
            assert_eq!(findings(mended.path(), &args), [""; 0], "{name}, mended, at {release}");
        }
    }
}
