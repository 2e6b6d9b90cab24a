use super::prelude::*;
use crate::catalog;

pub const RULE: Rule = Rule {
    name: "cached-value",
    summary: "A cached value overrides the inventory, or alone opens a guard.",
    manual: "\
What `set_fact` with `cacheable`, or a module, has put into the fact cache comes back in every later run, and ranks \
above the whole inventory. So a new value in the inventory has no effect, and after a variable is removed, \
`when: NAME is defined` is still true. Facts that `setup` gathers are not reported as guards.

Run once with `--flush-cache`, or delete the host's file from the cache. To keep it from coming back, cache the value \
under a name that the inventory does not use.",
    example: Example(
        r#"
 - {command: "login {{ robot }}", when: robot is defined}
@ansible.cfg
 [defaults]
 fact_caching = jsonfile
 fact_caching_connection = cache
@playsim.yml
 ansible_version: "2.18"
@cache/web1
-{"robot": "old"}"#,
    ),
    is_default: true,
    start: || Box::new(CachedValue),
};

const HELP: &str = "run once with --flush-cache, or delete the cached file";

struct CachedValue;

fn is_cached(origin: &Origin) -> bool {
    matches!(origin.source, Source::Cache { .. })
}

impl Check for CachedValue {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        if !at.event.step.stage.store.has_cached_facts() {
            return;
        }
        for guard in at.open_guards() {
            let (name, origins) = (guard.reading.name, &guard.reading.origins);
            let is_gathered = name.as_str().starts_with("ansible_") || catalog::is_setup_fact(name.as_str());
            if !is_gathered && origins.iter().all(is_cached) && at.depends_on(&guard) {
                let message = message!("only the fact cache defines {name}, and so lets '{}' run", at.event.title());
                let finding = Finding::new(&RULE, guard.location, message, HELP).on(&at.hosts(&guard.positions));
                let cached = message!("cached as {}", origins[0].written.abridged());
                out.add((guard.location, name), finding.note(origins[0].location, cached));
            }
        }
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        for reading in whole.readings.iter() {
            let Some((winner, cache)) = reading.winner().filter(|(winner, _)| is_cached(winner)) else { continue };
            let intended = reading.origins.iter().find(|origin| is_of_inventory(origin.level));
            let is_intended = |(_, at): &(&Origin, Location)| intended.is_some_and(|one| one.location == Some(*at));
            let Some((loser, location)) = reading.overridden().find(is_intended) else { continue };
            let [cached, written] = [winner, loser].map(|origin| origin.written.abridged());
            let message = written.map(|written| format!("the fact cache overrides {} = {written}", reading.name));
            let finding = Finding::new(&RULE, location, message, HELP).on(&reading.hosts);
            out.add(
                (reading.name, subject(loser)),
                finding.note(cache, cached.map(|cached| format!("cached as {cached}"))),
            );
        }
    }
}
