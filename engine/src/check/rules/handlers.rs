//! The rules about what a notification comes to.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::execute::{Change, Skip, Verdict};
use crate::explain::value_of;
use crate::jinja::{Memo, Outline};
use crate::playbook::{Keyword, Task};
use crate::simulate::Notification;
use crate::value::HostId;
use crate::vars::{HostScope, ResolutionCache, Stage};

pub const SEES_OTHER_USE: Rule = Rule {
    name: "handler-sees-other-use",
    summary: "A role is used several times, and its handler sees the parameters of only one use.",
    manual: "\
A name leads to one handler, which is that of the role's last use. So of three instances that change, only the last \
is restarted. Even `flush_handlers` inside the role does not help, since a loop loads all its roles first.",
    example: Example(
        r#"
 - include_role: {name: app}
   vars: {instance: "{{ item }}"}
   loop: [blue, green]
@roles/app/tasks/main.yml
-- {command: "configure {{ instance }}", notify: Restart}
+- {command: "configure {{ instance }}", register: configured}
+- {service: {name: "app@{{ instance }}", state: restarted}, when: configured is changed}
@roles/app/handlers/main.yml
-- {name: Restart, service: {name: "app@{{ instance }}", state: restarted}}"#,
    ),
    is_default: true,
    start: || Box::<SeesOtherUse>::default(),
};

pub const SKIPPED: Rule = Rule {
    name: "handler-skipped",
    summary: "A handler is notified, and a condition that it inherits skips it.",
    manual: "\
A role's `when` also holds for its handlers, and is evaluated again when they run. If the role has made it false by \
then, or the handler belongs to another use of the role, the restart is lost.",
    example: Example(
        "
@site.yml
 - hosts: web
-  roles: [{role: app, when: installed is undefined}]
+  tasks: [{include_role: {name: app}, when: installed is undefined}]
@roles/app/tasks/main.yml
 - {command: install, notify: Restart}
 - set_fact: {installed: true}
@roles/app/handlers/main.yml
 - {name: Restart, command: restart}",
    ),
    is_default: true,
    start: || Box::<Skipped>::default(),
};

pub const NOTIFY_BY_ITEM: Rule = Rule {
    name: "notify-by-item",
    summary: "A loop's notify depends on the item.",
    manual: "If any item changes, Ansible notifies the handlers of all items. So one edited file restarts every service.",
    example: Example(
        r#"
@site.yml
 - hosts: web
   handlers:
     - {name: Restart a, command: restart a}
     - {name: Restart b, command: restart b}
   tasks:
-    - {copy: {content: x, dest: "/etc/{{ item }}"}, notify: "Restart {{ item }}", loop: [a, b]}
+    - {copy: {content: x, dest: /etc/a}, notify: Restart a}
+    - {copy: {content: x, dest: /etc/b}, notify: Restart b}"#,
    ),
    is_default: true,
    start: || Box::new(NotifyByItem),
};

/// Which tasks have notified each handler that has not run since.
#[derive(Default)]
struct Notifiers {
    by_step: FxHashMap<u32, Arc<Task>>,
    /// By the handler's address: the hosts of each notifying step.
    waiting: FxHashMap<usize, IndexMap<u32, Vec<HostId>>>,
}

impl Notifiers {
    fn notified(&mut self, notification: &Notification) {
        if notification.is_sent {
            let of_handler = self.waiting.entry(Arc::as_ptr(notification.handler).addr()).or_default();
            of_handler.entry(notification.from.step).or_default().push(notification.from.host);
        }
    }

    /// Those of the current task, if it is a handler.
    fn take(&mut self, at: &AtTask) -> Vec<(Arc<Task>, Vec<HostId>)> {
        let event = at.event;
        let notifies =
            |effects: &crate::execute::Effects| effects.iter().any(|one| matches!(one.change, Change::Notify(_)));
        if event.task.keywords.get(Keyword::Notify).is_some() && event.effects.iter().any(notifies) {
            self.by_step.insert(event.number, event.task.clone());
        }
        let steps = self.waiting.remove(&Arc::as_ptr(event.task).addr()).unwrap_or_default();
        steps.into_iter().filter_map(|(step, hosts)| Some((self.by_step.get(&step)?.clone(), hosts))).collect()
    }
}

/// Each finding waits for whether the notifier's own use of the role gets its handler too, as listeners do.
#[derive(Default)]
struct SeesOtherUse {
    notifiers: Notifiers,
    found: Vec<(Arc<Task>, Finding)>,
    served: Vec<(Arc<Task>, Location)>,
}

impl Check for SeesOtherUse {
    fn notified(&mut self, notification: &Notification) {
        self.notifiers.notified(notification);
    }

    fn task(&mut self, at: &AtTask, _: &mut Collector) {
        let (handler, step) = (at.event.task, at.event.step);
        for (notifier, hosts) in self.notifiers.take(at) {
            let (Some(own), Some(theirs), Some(play)) = (handler.role(), notifier.role(), step.stage.play) else {
                continue;
            };
            if own.folder.path != theirs.folder.path {
                continue;
            }
            let there = Stage::at_task(at.input, step.stage.store, play, &notifier);
            let differing = at.names.iter().find_map(|name| {
                let [seen, meant] = [&step.stage, &there].map(|stage| {
                    let cache = ResolutionCache::default();
                    value_of(
                        &HostScope::new(stage, &cache, Some(hosts[0])),
                        step.environment,
                        &mut Memo::disabled(),
                        *name,
                    )
                    .ok()
                });
                let (seen, meant) = seen.zip(meant).filter(|_| !Arc::ptr_eq(own, theirs))?;
                let is_known = !seen.holds(Contents::UNKNOWN) && !meant.holds(Contents::UNKNOWN);
                let is_parameter =
                    !crate::catalog::is_own_variable(name.as_str()) && !notifier.spec.vars.contains_key(name);
                (is_known && is_parameter && seen.revealed().to_string() != meant.revealed().to_string())
                    .then_some((name, seen, meant))
            });
            let Some((name, seen, meant)) = differing else {
                self.served.push((notifier, handler.spec.location));
                continue;
            };
            let message = message!(
                "the handler '{}' runs with {name} = {}, whichever use of the role notifies it",
                at.event.name(),
                seen.abridged()
            );
            let help = "do the work in a task of the role, under 'when: RESULT is changed'";
            let finding =
                Finding::new(&SEES_OTHER_USE, handler.spec.location, message, help).on(&hosts.into_iter().collect());
            let finding =
                finding.note(notifier.spec.location, message!("this notifies it with {name} = {}", meant.abridged()));
            self.found.push((notifier, finding));
        }
    }

    fn finish(&mut self, _: &Whole, out: &mut Collector) {
        let served = rustc_hash::FxHashSet::from_iter(self.served.iter().map(|(task, at)| (Arc::as_ptr(task), *at)));
        for (notifier, finding) in self.found.drain(..) {
            if !served.contains(&(Arc::as_ptr(&notifier), finding.location)) {
                out.add(finding.location, finding);
            }
        }
    }
}

#[derive(Default)]
struct Skipped(Notifiers);

impl Check for Skipped {
    fn notified(&mut self, notification: &Notification) {
        self.0.notified(notification);
    }

    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (handler, notifiers) = (at.event.task, self.0.take(at));
        let Some((notifier, _)) = notifiers.first() else { return };
        for (position, prediction) in at.event.predictions.iter().enumerate() {
            let Verdict::Skip(Skip::Condition(false_one)) = prediction.verdict else { continue };
            let outside = handler.frame.chain().find(|frame| !frame.in_handlers && frame.is_role());
            let inherited = outside
                .or(handler.frame.chain().find(|frame| frame.is_role()))
                .map_or(&[][..], |frame| &frame.keywords.when);
            let Some(condition) = inherited.get(false_one) else { continue };
            let message = message!("the handler '{}' is notified, and then skipped", at.event.name());
            let help = "bring the role in with include_role, whose condition is evaluated once";
            let finding = Finding::new(&SKIPPED, handler.spec.location, message, help).on(&at.hosts(&[position]));
            let finding =
                finding.note(condition.location, format!("it inherits '{}', which is false by then", condition.text()));
            out.add(handler.spec.location, finding.note(notifier.spec.location, "this notifies it"));
        }
    }
}

struct NotifyByItem;

impl Check for NotifyByItem {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        for written in whole.written.tasks.values() {
            let (Some(item), Some(names)) = (written.loop_variable(), written.spec.keywords.get(Keyword::Notify))
            else {
                continue;
            };
            let names = names.as_list().map_or(std::slice::from_ref(names), |list| list.members());
            let outlines = names.iter().filter(|name| name.holds(Contents::TEMPLATE));
            if outlines
                .filter_map(|name| Outline::of_written(name, whole.run.environment))
                .any(|one| one.variables().contains(&item))
            {
                let location = written.spec.keywords.location(Keyword::Notify).unwrap_or(written.spec.location);
                let help = "loop over an include_tasks that holds the task, or register the result and loop over its changed items";
                out.add(
                    location,
                    Finding::new(&NOTIFY_BY_ITEM, location, "if one item changes, the handlers of all items run", help),
                );
            }
        }
    }
}
