use std::sync::Arc;

use super::prelude::*;
use crate::value::{Cause, CauseKind};

pub const RULE: Rule = Rule {
    name: "fact-overrides",
    summary: "A module's fact replaces a variable of the inventory.",
    manual: "\
Facts are variables too, and rank above the whole inventory. After `service_facts`, `services` is the host's list and \
no longer yours. The same goes for `packages`, and for `ansible_hostname` once facts are gathered.",
    example: Example(
        r#"
 - package_facts:
-- debug: {var: packages}
+- debug: {var: app_packages}
@group_vars/web.yml
-packages: [nginx]
+app_packages: [nginx]"#,
    ),
    is_default: true,
    start: || Box::new(FactOverrides),
};

struct FactOverrides;

impl Check for FactOverrides {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        for reading in whole.readings.iter() {
            let [winner, losers @ ..] = &reading.origins[..] else { continue };
            // A module that may return any fact at all is no sign that it returns this one.
            let is_named_after_it = |cause: &Arc<Cause>| match &cause.kind {
                CauseKind::Result { action, .. } => {
                    action.strip_suffix("_facts").is_some_and(|start| reading.name.as_str().starts_with(start))
                }
                _ => false,
            };
            let is_returned = winner.level == Level::Facts
                && !matches!(winner.source, Source::Cache { .. })
                && winner.doubt.as_ref().is_none_or(is_named_after_it);
            let own = losers
                .iter()
                .find(|loser| is_returned && loser.level != Level::Facts)
                .filter(|it| is_of_inventory(it.level));
            if let Some((loser, location)) = own.and_then(|loser| Some((loser, loser.location?))) {
                let finding =
                    Finding::new(&RULE, location, format!("a fact replaces {}", reading.name), "rename the variable");
                let finding =
                    finding.note(winner.location, "this returns the fact").note(reading.task, "this reads the fact");
                out.add((reading.name, subject(loser)), finding.on(&reading.hosts));
            }
        }
    }
}
