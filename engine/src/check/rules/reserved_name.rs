use super::prelude::*;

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
            let outer = frame.parent.as_ref().map(|outer| &outer.keywords);
            let places = frame.keywords.written().map(|keyword| {
                (keyword.name(), frame.keywords.location(keyword), outer.and_then(|outer| outer.location(keyword)))
            });
            let environment = (
                "environment",
                frame.keywords.environment_location,
                outer.and_then(|outer| outer.environment_location),
            );
            // An environment that is a dict is meant as one.
            let is_text = frame.keywords.environment.last().is_some_and(|value| matches!(value, Value::Str(_)));
            for (keyword, own, inherited) in places.chain(is_text.then_some(environment)) {
                let name = Name::new(keyword);
                let is_given = || {
                    at.origins(0, name)
                        .first()
                        .is_some_and(|winner| (Level::RoleVars..Level::Magic).contains(&winner.level))
                };
                if let Some(location) = own.filter(|_| own != inherited && at.names.contains(&name) && !is_given()) {
                    let message = format!("{name} is a keyword here, so the role does not get it as a variable");
                    let finding = Finding::new(&RULE, location, message, "give it the role's name as a prefix");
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
