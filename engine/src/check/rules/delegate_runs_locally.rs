use super::prelude::*;
use crate::execute::{Aspect, Origin as Decider};
use crate::playbook::Keyword;

pub const RULE: Rule = Rule {
    name: "delegate-runs-locally",
    summary: "A task that is delegated to a remote host runs on the controller.",
    manual: "\
`connection: local` on a play or a block, like `-c local`, also holds for its delegated tasks, unless the delegate has an \
`ansible_connection` of its own. Ansible's output names the delegate all the same.",
    example: Example(
        "
@site.yml
 - hosts: localhost
-  connection: local
   tasks:
     - {file: {path: /var/lib/data, state: absent}, delegate_to: web1}",
    ),
    is_default: true,
    start: || Box::new(DelegateRunsLocally),
};

struct DelegateRunsLocally;

impl Check for DelegateRunsLocally {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let spec = &at.event.task.spec;
        // On the task itself, it is meant.
        if at.event.task.keywords.get(Keyword::DelegateTo).is_none() || spec.keywords.get(Keyword::Connection).is_some()
        {
            return;
        }
        for run in at.runs() {
            let Some(delegate) = run.resolved.delegate_to.as_ref().and_then(Value::public_text) else { continue };
            let Some(connection) = run.setting(Aspect::Connection) else { continue };
            let place = match &connection.origin {
                Decider::Keyword(place) => *place,
                Decider::Flag(_) => None,
                // The delegate's own variable is meant, and a play's or a role's holds for it by accident.
                Decider::Variable(name) => match at.origins(run.position, Name::new(name)).first() {
                    Some(winner) if (Level::PlayVars..=Level::RoleVars).contains(&winner.level) => winner.location,
                    _ => continue,
                },
                Decider::Config(_) | Decider::Default => continue,
            };
            let is_local = connection.value.as_str().is_some_and(|name| name.rsplit('.').next() == Some("local"));
            let own = &at.event.step.stage.store.inventory.host(at.event.hosts[run.position]).name;
            if is_local && !["localhost", "127.0.0.1", "::1", "", own].contains(&delegate.as_str()) {
                let message = message!("'{}' is delegated to {delegate}, and runs on the controller", at.event.title());
                let help = "give the task 'vars: {ansible_connection: ssh}', or take the local connection away: localhost needs none";
                let finding =
                    Finding::new(&RULE, spec.location, message, help).note(place, "this holds for the delegate too");
                out.add(spec.location, finding.on(&run.hosts));
            }
        }
    }
}
