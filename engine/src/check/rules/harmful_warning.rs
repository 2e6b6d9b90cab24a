//! The rules whose findings the run itself comes across, and gives as warnings to the other commands.

use super::prelude::*;
use crate::inventory::GroupId;
use crate::source::Harm;

pub const MISSING_HANDLER: Rule = Rule {
    name: "missing-handler",
    summary: "A task notifies a handler that does not exist.",
    manual: "\
Ansible looks for the handler only when the task reports a change, and then ends the whole run. So the mistake can \
wait for months on hosts that are up to date. A name has to match exactly, in case too.",
    example: Example(
        "
@site.yml
 - hosts: web
   handlers:
     - {name: Restart nginx, service: {name: nginx, state: restarted}}
   tasks:
     - copy: {content: x, dest: /etc/nginx/nginx.conf}
-      notify: restart nginx
+      notify: Restart nginx",
    ),
    is_default: true,
    start: || Box::new(Warned(Harm::MissingHandler)),
};

pub const LOST_INPUT: Rule = Rule {
    name: "lost-input",
    summary: "Ansible drops or misreads an argument, a setting or a file.",
    manual: "\
A value of `-e` ends at its first space, a `#` after a setting is part of its value, and of a repeated YAML key only \
the last counts. An inventory file that does not parse is given up halfway, and some releases pass over a file of \
`vars_files` that does not exist. The run goes on with other values than were written.",
    example: Example(
        r#"
 - debug: {var: greeting}
@playsim.yml
-extra_vars: greeting=good morning
+extra_vars: greeting="good morning""#,
    ),
    is_default: true,
    start: || Box::new(Warned(Harm::LostInput)),
};

pub const INVENTORY_CLASH: Rule = Rule {
    name: "inventory-clash",
    summary: "A host is listed with two ports, or is named like a group.",
    manual: "\
A name is one host, with the port of its first listing. A host with the name of a group hides that group from patterns \
and gives its variables to it.",
    example: Example(
        "
 - ping:
@hosts
 [web]
-gateway:2201
-gateway:2202
+web1 ansible_host=gateway ansible_port=2201
+web2 ansible_host=gateway ansible_port=2202",
    ),
    is_default: true,
    start: || Box::new(Warned(Harm::InventoryClash)),
};

pub const STATIC_NAME: Rule = Rule {
    name: "static-name",
    summary: "The name of a static import reads a variable of the inventory.",
    manual: "\
`import_tasks`, `import_role` and `roles:` are resolved before any host runs. The name then takes a default, and the \
inventory's value is ignored without a word.",
    example: Example(
        r#"
-- import_tasks: "{{ engine | default('apache') }}.yml"
+- include_tasks: "{{ engine | default('apache') }}.yml"
@group_vars/web.yml
 engine: nginx
@apache.yml
 - ping:
@nginx.yml
 - ping:"#,
    ),
    is_default: true,
    start: || Box::new(Warned(Harm::StaticName)),
};

/// With the help for a warning that has none.
pub fn rule_of(harm: Harm) -> (&'static Rule, &'static str) {
    match harm {
        Harm::MissingHandler => (&MISSING_HANDLER, "add the handler, or take the name out of notify"),
        Harm::LostInput => (&LOST_INPUT, "write it so that Ansible reads what you mean, or remove it"),
        Harm::InventoryClash => (&INVENTORY_CLASH, "rename the host or the group"),
        Harm::StaticName => (&STATIC_NAME, "use an include"),
    }
}

struct Warned(Harm);

impl Check for Warned {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let (rule, usual_help) = rule_of(self.0);
        for warning in whole.run.input.loader.warnings.sorted().into_iter().filter(|one| one.harm == Some(self.0)) {
            let location = warning.location.unwrap_or(FileId::label("the settings").whole());
            let help = warning.help.as_deref().unwrap_or(usual_help);
            // The tasks of one file that notify one name are one mistake.
            let subject = ((self.0 == Harm::MissingHandler).then_some(location.file), warning.message.as_str());
            out.add(subject, Finding::new(rule, location, warning.message.clone(), help));
        }
        for (at, group) in whole.inventory.groups().iter().enumerate().filter(|_| self.0 == Harm::InventoryClash) {
            let Some(id) = whole.inventory.host_named(&group.name) else { continue };
            let host = whole.inventory.host(id);
            // A group of just that host means the same as the host.
            if host.name == group.name
                && !host.implicit
                && whole.inventory.members(GroupId(at as u32)).iter().any(|one| *one != id)
            {
                let finding =
                    Finding::new(rule, host.location, format!("{} is a host and a group", host.name), usual_help);
                out.add(&host.name, finding.on(&Hosts::from_iter([id])));
            }
        }
    }
}
