use super::prelude::*;

pub const RULE: Rule = Rule {
    name: "imported-playbook-vars",
    summary: "Variables beside an imported playbook override the inventory, for that playbook alone.",
    manual: "\
Ansible reads the `group_vars` and `host_vars` beside the playbook that a play is written in, and they rank above \
the inventory's. With `import_playbook` from another folder, a variable then has one value in those plays and another \
in the rest. `ansible-inventory` and a `debug` task in the main playbook show only the inventory's value.

Move the definition into the inventory. If it is meant as a default, make it a role default.",
    example: Example(
        r#"
@site.yml
 - import_playbook: app/deploy.yml
@app/deploy.yml
 - {hosts: web, tasks: [debug: {var: port}]}
@app/group_vars/web.yml
-port: 8080
@group_vars/web.yml
 port: 80"#,
    ),
    is_default: true,
    start: || Box::new(ImportedPlaybookVars),
};

struct ImportedPlaybookVars;

pub fn is_beside_import(whole: &Whole, location: Location) -> bool {
    let imported = whole.playbook_folders.iter().filter(|(_, is_imported)| **is_imported).map(|(folder, _)| folder);
    let mut own = imported.filter(|folder| !whole.inventory.source_directories().contains(folder));
    own.any(|folder| ["group_vars", "host_vars"].iter().any(|name| location.file.path().starts_with(folder.join(name))))
}

impl Check for ImportedPlaybookVars {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        for reading in whole.readings.iter().filter(|reading| reading.origins.len() > 1) {
            let Some((winner, location)) = reading.winner().filter(|(_, at)| is_beside_import(whole, *at)) else {
                continue;
            };
            let is_elsewhere = |one: &&Origin| one.location.is_some_and(|at| !is_beside_import(whole, at));
            let otherwise = reading.origins.iter().find(is_elsewhere).and_then(|origin| origin.location);
            let Some((loser, lost)) = reading.overridden().find(|(_, at)| Some(*at) == otherwise) else { continue };
            let [value, other] = [winner, loser].map(|origin| origin.written.abridged());
            let message =
                value.map(|value| format!("{} is {value} in the playbooks of this folder alone", reading.name));
            let finding = Finding::new(&RULE, location, message, "remove it, or move it into the inventory");
            let finding = finding
                .on(&reading.hosts)
                .note(lost, other.map(|other| format!("it overrides {other}, from {}", level(loser))));
            out.add((reading.name, subject(winner)), finding);
        }
    }
}
