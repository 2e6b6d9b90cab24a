use super::prelude::*;
use crate::playbook::Keyword;

pub const RULE: Rule = Rule {
    name: "reserved-name",
    summary: "A variable or a role's parameter has a name that Ansible keeps for itself.",
    manual: "\
Ansible sets `environment`, `groups` and a few other names itself, whatever the project defines. On an entry of \
`roles:`, `port`, `timeout` and the other keywords are keywords, and never reach the role as variables.

It is reported only where a task reads the name.",
    example: Example(
        r#"
-- command: deploy {{ environment }}
+- command: deploy {{ stage }}
@group_vars/web.yml
-environment: production
+stage: production"#,
    ),
    is_default: true,
    start: || Box::new(ReservedName),
};

struct ReservedName;

impl Check for ReservedName {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let here = at.event.task.spec.location;
        for frame in at.event.task.frame.chain().filter(|frame| frame.is_role()) {
            let is_own = |keyword: &Keyword| {
                frame.keywords.location(*keyword)
                    != frame.parent.as_ref().and_then(|outer| outer.keywords.location(*keyword))
            };
            for keyword in frame.keywords.written().filter(is_own) {
                let name = Name::new(keyword.name());
                let is_given =
                    |origins: Vec<Origin>| origins.first().is_some_and(|winner| winner.level >= Level::RoleVars);
                if let Some(location) = frame
                    .keywords
                    .location(keyword)
                    .filter(|_| at.names.contains(&name) && !is_given(at.origins(0, name)))
                {
                    let message = format!("{name} is a keyword here, so the role does not get it as a variable");
                    let finding = Finding::new(
                        &RULE,
                        location,
                        message,
                        "put it under vars:, or give it the role's name as a prefix",
                    );
                    out.add(
                        location,
                        finding.note(here, format!("this reads {name}")).on(&at.event.hosts.iter().copied().collect()),
                    );
                }
            }
        }
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        for reading in whole.readings.iter().filter(|reading| !reading.name.as_str().starts_with("ansible_")) {
            let [winner, losers @ ..] = &reading.origins[..] else { continue };
            let own = losers.iter().find(|loser| {
                winner.level == Level::Magic && loser.level < Level::Magic && loser.level != Level::Facts
            });
            if let Some((loser, location)) =
                own.filter(|loser| loser.doubt.is_none()).and_then(|loser| Some((loser, loser.location?)))
            {
                let message = format!("Ansible sets {} itself, so this value is never read", reading.name);
                let finding = Finding::new(&RULE, location, message, "rename the variable")
                    .note(reading.task, "this reads Ansible's");
                out.add((reading.name, subject(loser)), finding.on(&reading.hosts));
            }
        }
    }
}
