use super::prelude::*;
use crate::check::Use;
use crate::explain::Loss;
use crate::value::NameSet;

pub const RULE: Rule = Rule {
    name: "never-wins",
    summary: "A definition in the inventory loses wherever it is read.",
    manual: "\
Someone set a variable for a group or a host, and it has no effect. Either a definition that is no more specific \
outranks it, as `group_vars/all.yml` outranks `[web:vars]` in the inventory file, or a play or role sets the name in \
`vars`, `vars_files` or `include_vars`, which no inventory can override.

One that wins in any target is not reported. A fallback that more specific definitions replace is not reported. Nor is one that loses to `-e`, a parameter or \
`set_fact`, to the same value, or to a file in `group_vars` that a play names.

Remove the definition that wins, or move it to a role's `defaults`. Or else remove the one that loses.",
    example: Example(
        r#"
 - import_role: {name: app}
@roles/app/tasks/main.yml
 - debug: {var: port}
@roles/app/vars/main.yml
-port: 80
@roles/app/defaults/main.yml
+port: 80
@group_vars/web.yml
 port: 8080"#,
    ),
    is_default: true,
    start: || Box::<NeverWins>::default(),
};

#[derive(Default)]
struct NeverWins {
    /// The names that may be read through `hostvars`, which has no variables of plays and roles.
    through_hostvars: NameSet,
}

impl Check for NeverWins {
    fn task(&mut self, at: &AtTask, _: &mut Collector) {
        if at.event.reads.names.contains(&crate::name!("hostvars")) {
            self.through_hostvars.extend(at.names);
        }
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let specificity =
            |origin: &Origin| match origin.group.as_ref().and_then(|name| whole.inventory.group_named(name)) {
                Some(group) => whole.inventory.group(group).depth,
                None => u32::MAX,
            };
        for reading in whole.readings.iter() {
            let Some((winner, won)) = reading.winner() else { continue };
            for (loser, lost) in reading.overridden().filter(|(loser, _)| loser.lost == Some(Loss::Level)) {
                let is_surprise = match winner.level {
                    // A play that names one of the inventory's own files has chosen it over the others.
                    _ if winner.level > Level::Facts
                        && won.file.path().iter().any(|part| part == "group_vars" || part == "host_vars") =>
                    {
                        false
                    }
                    Level::PlayVars | Level::VarsFiles | Level::RoleVars | Level::IncludeVars => {
                        // A play sets a connection variable in order to override the inventory.
                        whole.is_complete
                            && !reading.name.as_str().starts_with("ansible_")
                            && !self.through_hostvars.contains(&reading.name)
                    }
                    level if is_of_inventory(level) => {
                        specificity(winner) <= specificity(loser)
                            && !super::imported_playbook_vars::is_beside_import(whole, won)
                    }
                    _ => false,
                };
                if !is_surprise {
                    continue;
                }
                let [value, other] = [loser, winner].map(|origin| origin.written.abridged());
                let message = value.map(|value| format!("{} = {value} never wins", reading.name));
                let help =
                    "remove one of the two, or move the one that wins to a lower precedence, such as role defaults";
                let finding =
                    Finding::new(&RULE, lost, message, help).on(&reading.hosts).unless(Use::Wins(reading.name, lost));
                out.add(
                    (reading.name, subject(loser)),
                    finding.note(won, other.map(|other| format!("{other} wins, from {}", level(winner)))),
                );
            }
        }
    }
}
