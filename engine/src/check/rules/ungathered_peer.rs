use super::prelude::*;
use crate::catalog;
use crate::explain::Evaluation;

pub const RULE: Rule = Rule {
    name: "ungathered-peer",
    summary: "A task reads the facts of a host that --limit or tags have kept from being gathered.",
    manual: "\
`hostvars` has facts only for the hosts that have been gathered. Under `--limit`, a template that lists its peers \
fails, or behind `default` and `is defined` leaves them out without a word.",
    example: Example(
        r#"
+- {setup: , delegate_to: web2, delegate_facts: true}
 - copy: {content: "{{ hostvars.web2.ansible_fqdn | default('') }}", dest: /etc/peer}
@playsim.yml
 limit: web1"#,
    ),
    is_default: true,
    start: || Box::new(UngatheredPeer),
};

struct UngatheredPeer;

impl Check for UngatheredPeer {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (event, options) = (at.event, &at.input.options);
        let has_tags = options.tags.iter().any(|tag| tag != "all") || !options.skip_tags.is_empty();
        let Some(cause) = options.limit.as_ref().map(|_| "--limit").or(has_tags.then_some("the tags")) else { return };
        let is_fact = |name: Name| catalog::is_setup_fact(name.as_str()) || name == crate::name!("ansible_facts");
        if !event.reads.names.contains(&crate::name!("hostvars")) || !event.reads.names.iter().copied().any(is_fact) {
            return;
        }
        let positions = Vec::from_iter((0..event.hosts.len()).filter(|position| !at.is_skipped(*position)));
        let (Some(&first), store, mut found) = (positions.first(), event.step.stage.store, None) else { return };
        let evaluation = Evaluation::of(event, first);
        evaluation.each_variable(&mut |variable| {
            let is_missing = |peer: &crate::value::HostId| !store.has_run_setup(*peer) && is_fact(variable.name);
            // It stands for the further hosts of a loop too.
            let others =
                store.inventory.members(crate::inventory::GroupId::ALL).iter().copied().filter(|_| {
                    variable.more_hosts + 1 >= store.inventory.members(crate::inventory::GroupId::ALL).len()
                });
            let peer =
                variable.of_host.into_iter().chain(others.filter(|_| variable.of_host.is_some())).find(is_missing);
            found = found.or(peer.map(|peer| (peer, variable.name)));
        });
        if let Some((peer, name)) = found {
            let (location, peer) = (event.task.spec.location, &store.inventory.host(peer).name);
            let message =
                message!("'{}' reads {name} of {peer}, whose facts are not gathered under {cause}", event.title());
            let help =
                "gather them with setup, delegate_to and delegate_facts under the tag always, or keep a fact cache";
            out.add(
                location,
                Finding::new(&RULE, location, message, help).on(&at.hosts(&positions)).instead_of_failure_at(location),
            );
        }
    }
}
