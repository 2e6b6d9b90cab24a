use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::execute::{Aspect, Origin as Decider};
use crate::playbook::FrameKind;

pub const RULE: Rule = Rule {
    name: "keyword-loses",
    summary: "become, become_user or remote_user loses to a variable with another value.",
    manual: "\
`ansible_become`, `ansible_become_user` and `ansible_user` outrank the keywords, wherever they are defined. So with \
`ansible_become_user: root` in the inventory, a task under `become_user: postgres` runs as root.

A play's keyword is reported only if it wins on none of its hosts. A variable that is given with `-e`, or on the task \
or a block around it, is taken as meant.",
    example: Example(
        "
 - command: createdb app
   become: true
-  become_user: postgres
+  vars: {ansible_become_user: postgres}
@group_vars/web.yml
 ansible_become_user: root",
    ),
    is_default: true,
    start: || Box::<KeywordLoses>::default(),
};

#[derive(Default)]
struct KeywordLoses {
    /// Each with whether the keyword is a play's.
    lost: indexmap::IndexMap<(Location, EcoString), (Finding, bool)>,
    effective: FxHashSet<Location>,
}

impl Check for KeywordLoses {
    fn task(&mut self, at: &AtTask, _: &mut Collector) {
        let task = at.event.task;
        for aspect in [Aspect::Become, Aspect::BecomeUser, Aspect::RemoteUser] {
            let Some(keyword) = aspect.keyword() else { continue };
            let Some(location) = task.keywords.location(keyword) else { continue };
            for run in at.runs() {
                let Some(setting) = run.setting(aspect) else { continue };
                let (Some(own), Decider::Variable(variable)) = (&setting.outranked, &setting.origin) else {
                    self.effective.insert(location);
                    continue;
                };
                if let Some((known, _)) = self.lost.get_mut(&(location, variable.clone())) {
                    known.hosts.add(&run.hosts);
                    continue;
                }
                let origins = at.origins(run.position, Name::new(variable));
                let is_meant = origins
                    .first()
                    .is_some_and(|winner| winner.level >= Level::BlockVars && winner.level != Level::SetFact);
                if is_meant || own.holds(Contents::UNKNOWN) || setting.value.holds(Contents::UNKNOWN) {
                    continue;
                }
                let (name, value) = (keyword.name(), setting.value.abridged());
                let message = message!("{name}: {} has no effect, because {variable} is {}", own.abridged(), value);
                let help = format!("set {variable} in the vars beside it, or keep {variable} out of the inventory");
                let place =
                    origins.first().filter(|_| run.resolved.delegate_to.is_none()).and_then(|winner| winner.location);
                let finding =
                    Finding::new(&RULE, location, message, help).note(place, format!("{variable} is set here"));
                let is_plays = |frame: &crate::playbook::Frame| {
                    matches!(frame.kind, FrameKind::Play) && frame.keywords.location(keyword) == Some(location)
                };
                self.lost
                    .insert((location, variable.clone()), (finding.on(&run.hosts), task.frame.chain().any(is_plays)));
            }
        }
    }

    fn finish(&mut self, _: &Whole, out: &mut Collector) {
        for (subject, (finding, is_plays)) in self.lost.drain(..) {
            if !(is_plays && self.effective.contains(&subject.0)) {
                out.add(subject, finding);
            }
        }
    }
}
