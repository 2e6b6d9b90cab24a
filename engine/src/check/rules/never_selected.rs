use super::prelude::*;

pub const RULE: Rule = Rule {
    name: "never-selected",
    summary: "A task that is tagged never runs, because of a tag that it inherits.",
    manual: "\
Any tag of a task selects it, and it has the tags of its play, role and blocks. So `--tags app` also runs the task in \
the role `app` that was to run only under `--tags wipe`. An inherited `always` runs it with no `--tags` at all.",
    example: Example(
        r#"
 - tags: app
   block:
     - file: {path: /srv/app, state: absent}
-      tags: [never, wipe]
+      when: "'wipe' in ansible_run_tags"
@playsim.yml
 tags: app"#,
    ),
    is_default: true,
    start: || Box::new(NeverSelected),
};

struct NeverSelected;

impl Check for NeverSelected {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (task, chosen) = (at.event.task, &at.input.options.tags);
        let names = |tags: &[Value]| Vec::from_iter(tags.iter().filter_map(Value::public_text));
        let all = names(&task.keywords.tags);
        if !all.iter().any(|tag| tag == "never") {
            return;
        }
        let mut around = task.frame.chain().map(|frame| (frame, names(&frame.keywords.tags)));
        let Some((frame, outer)) = around.find(|(_, tags)| !tags.iter().any(|tag| tag == "never")) else { return };
        let selects = |tag: &&EcoString| *tag == "always" || chosen.iter().any(|one| one == tag.as_str());
        let own = all.iter().filter(|tag| !outer.contains(tag)).cloned().chain(names(&task.spec.keywords.tags));
        let positions = Vec::from_iter((0..at.event.hosts.len()).filter(|position| !at.is_skipped(*position)));
        if let Some(tag) =
            outer.iter().find(selects).filter(|_| !positions.is_empty() && !own.into_iter().any(|tag| selects(&&tag)))
        {
            let giver = frame.chain().take_while(|frame| names(&frame.keywords.tags).contains(tag)).last();
            let message = message!("'{}' is tagged never, and the inherited tag {tag} selects it", at.event.title());
            let finding =
                Finding::new(&RULE, task.spec.location, message, "guard it with when: \"'TAG' in ansible_run_tags\"");
            out.add(
                task.spec.location,
                finding.note(giver.map(|frame| frame.location), "it has the tag from here").on(&at.hosts(&positions)),
            );
        }
    }
}
