use super::prelude::*;
use crate::explain::origins;
use crate::jinja::Owner;
use crate::vars::{HostScope, ResolutionCache};

pub const RULE: Rule = Rule {
    name: "unrelated-default",
    summary: "Only the default of an unrelated role opens a guard.",
    manual: "\
Every role under `roles:` shares its defaults with the whole play, even with the roles before it. So a task under \
`when: port is defined` starts to run when someone adds another role that happens to have a default named `port`.

Sharing that looks intended is not reported: the other role is a dependency, the variable starts with that role's \
name, or either role's name has the word `defaults`, `common`, `facts`, `vars` or `settings`.

Give each role's variables the role's name as a prefix, or bring the other role in with `include_role`.",
    example: Example(
        r#"
@site.yml
 - {hosts: web, roles: [firewall, metrics]}
@roles/firewall/tasks/main.yml
 - {command: "open {{ listen_port }}", when: listen_port is defined}
@roles/metrics/defaults/main.yml
-listen_port: 9100
+metrics_listen_port: 9100"#,
    ),
    is_default: true,
    start: || Box::new(UnrelatedDefault),
};

const SHARING_WORDS: [&str; 5] = ["defaults", "common", "facts", "vars", "settings"];

struct UnrelatedDefault;

fn is_for_sharing(role: &str) -> bool {
    role.rsplit(['.', '/']).next().unwrap_or(role).split(['_', '-']).any(|word| SHARING_WORDS.contains(&word))
}

impl Check for UnrelatedDefault {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (event, Some(own)) = (at.event, at.event.task.role().filter(|own| !is_for_sharing(&own.folder.name)))
        else {
            return;
        };
        for guard in at.open_guards().iter().filter(|guard| guard.reading.origins[0].level == Level::RoleDefaults) {
            let (name, cache) = (guard.reading.name, ResolutionCache::default());
            // Which role is another one depends on the task, so the reading's own origins do not tell.
            let scope = HostScope::new(&event.step.stage, &cache, Some(event.hosts[guard.positions[0]]));
            let origins = origins(&scope, Owner::Task, name, None);
            let unrelated = |origin: &Origin| {
                let Source::OtherRole(role) = &origin.source else { return None };
                let short = role.rsplit(['.', '/']).next().unwrap_or(role);
                let is_needed = |needed: &ecow::EcoString| needed.rsplit(['.', '/']).next() == Some(short);
                let is_intended = own.chain().any(|link| link.dependencies().names.iter().any(is_needed))
                    || name.as_str().starts_with(&short.replace('-', "_"))
                    || is_for_sharing(short);
                (!is_intended).then(|| role.clone())
            };
            let roles: Option<Vec<_>> = origins.iter().map(unrelated).collect();
            let Some(role) = roles.as_ref().and_then(|roles| roles.first()).filter(|_| at.depends_on(guard)) else {
                continue;
            };
            let message =
                message!("only a default of the role {role} defines {name}, and so lets '{}' run", event.title());
            let help = "rename one of the variables, with its role's name as a prefix";
            let finding = Finding::new(&RULE, guard.location, message, help).on(&at.hosts(&guard.positions));
            let default = message!("the default is {}", origins[0].written.abridged());
            out.add((name, own.folder.full_name()), finding.note(origins[0].location, default));
        }
    }
}
