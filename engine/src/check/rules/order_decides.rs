use super::prelude::*;
use crate::explain::Loss;

pub const RULE: Rule = Rule {
    name: "order-decides",
    summary: "Only the alphabet or the load order decides between two values.",
    manual: "\
Two definitions in the inventory disagree and have the same rank. Between groups of the same depth and priority, the \
one that is later in the alphabet wins, whichever group the play names. Between files, the one that is loaded later \
wins. Renaming a group or a file then changes the value.

An order that someone has spelt out is not reported: files whose names start with a digit, and separate `-i` sources.

Remove one definition, make one group a child of the other, or set `ansible_group_priority` in the inventory file.",
    example: Example(
        r#"
 - debug: {var: port}
@hosts
 [web]
 web1
 [berlin]
 web1
+[berlin:vars]
+ansible_group_priority=2
@group_vars/berlin.yml
 port: 8080
@group_vars/web.yml
 port: 80"#,
    ),
    is_default: true,
    start: || Box::new(OrderDecides),
};

struct OrderDecides;

impl Check for OrderDecides {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let world = &whole.run.input.loader.world;
        let sources = whole.inventory.sources().iter().map(|source| world.absolute(world.cwd(), source));
        let sources: Vec<_> = sources.chain(whole.inventory.source_directories().iter().cloned()).collect();
        let source_of = |at: Location| sources.iter().position(|source| at.file.path().starts_with(source));
        let is_numbered =
            |at: Location| at.file.path().file_name().is_some_and(|name| name.as_encoded_bytes()[0].is_ascii_digit());
        for reading in whole.readings.iter() {
            let Some((winner, won)) = reading.winner() else { continue };
            for (loser, lost) in reading.overridden() {
                let is_spelt_out = || {
                    won.file != lost.file
                        && (is_numbered(won) || is_numbered(lost) || source_of(won) != source_of(lost))
                };
                let (why, help) = match (loser.lost, &winner.group, &loser.group) {
                    (Some(Loss::Alphabet), Some(later), Some(earlier)) => (
                        format!("{later} comes after {earlier} in the alphabet"),
                        "define it for one of the groups only, or set ansible_group_priority",
                    ),
                    (Some(Loss::LoadOrder), ..) if !is_spelt_out() => {
                        ("this is loaded later".to_owned(), "remove one of the definitions")
                    }
                    _ => continue,
                };
                let (name, from) = (reading.name, level(loser));
                let message = message!("{name} is {} only because {why}", winner.written.abridged());
                let other = message!("{} loses, from {from}", loser.written.abridged());
                let finding = Finding::new(&RULE, won, message, help).on(&reading.hosts).note(lost, other);
                out.add((reading.name, subject(winner)), finding);
            }
        }
    }
}
