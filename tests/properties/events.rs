//! A sink hears a run in the order that the trait documents, and hears the same beside any other sink.

use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use playsim_engine::dialect::Dialect;
use playsim_engine::input::{Input, RunOptions};
use playsim_engine::inventory::{Extras, Inventory};
use playsim_engine::jinja::Environment;
use playsim_engine::playbook::Task;
use playsim_engine::simulate::{
    Assigned, Assignment, BatchEdge, Fanout, Inclusion, LeftOut, LoadedFile, Notification, Options, PlayStart, Sink,
    TaskEvent, Wants, simulate,
};
use playsim_engine::source::Location;
use playsim_engine::value::HostId;
use playsim_engine::vars::Stage;
use playsim_stdlib::Stdlib;

const SITE: &str = "\
- hosts: all
  gather_facts: false
  vars_files: [play.yml]
  tasks:
    - {set_fact: {x: 1}, run_once: true}
    - {include_role: {name: app}, when: inventory_hostname == 'b'}
    - {template: {src: t.j2, dest: /t}, notify: restart, when: inventory_hostname == 'b'}
  handlers:
    - {name: restart, ping: }
";

struct Log(Wants, Vec<String>);

fn place(location: Location) -> String {
    location.describe("/project".as_ref())
}

impl Sink for Log {
    fn wants(&self) -> Wants {
        self.0
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.1.push(format!("play {}", start.name));
        Continue(())
    }

    fn batch(&mut self, _: &Stage, _: &[HostId], edge: BatchEdge) -> ControlFlow<()> {
        self.1.push(format!("batch {edge:?}"));
        Continue(())
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        let values = if event.predictions.iter().any(|one| one.resolved.is_some()) { " with values" } else { "" };
        self.1.push(format!("task {} {}{values}", event.number, place(event.task.spec.location)));
        Continue(())
    }

    fn left_out(&mut self, task: &Arc<Task>, _: &[HostId], _: LeftOut) {
        self.1.push(format!("left out {}", place(task.spec.location)));
    }

    fn assigned(&mut self, Assignment { made, host, what, .. }: &Assignment) {
        if let Assigned::Variable { name, location, .. } = what {
            self.1.push(format!("assigned {name} of host {} by host {} at {}", host.0, made.host.0, place(*location)));
        }
    }

    fn notified(&mut self, Notification { from, handler, is_sent }: &Notification) {
        self.1.push(format!(
            "notified {} by task {} on host {}: {is_sent}",
            place(handler.spec.location),
            from.step,
            from.host.0
        ));
    }

    fn included(&mut self, inclusion: &Inclusion) {
        let tasks: Vec<_> = inclusion.tasks.iter().map(|task| place(task.spec.location)).collect();
        self.1.push(format!("included {} on host {}", tasks.join(" "), inclusion.hosts[0].0.0));
    }

    fn loaded(&mut self, LoadedFile { file, kind, by }: &LoadedFile) {
        self.1.push(format!("loaded {kind:?} {} by {}", place(file.whole()), place(*by)));
    }
}

fn run(sink: &mut dyn Sink) {
    let files = [
        ("inventory", "a\nb"),
        ("site.yml", SITE),
        ("play.yml", "y: 1"),
        ("t.j2", "{{ x }}"),
        ("roles/app/defaults/main.yml", "z: 1"),
        ("roles/app/tasks/main.yml", "- include_vars: more.yml"),
        ("roles/app/vars/more.yml", "w: 1"),
        ("roles/app/handlers/main.yml", "- {name: restart, ping: }"),
    ];
    let loader = crate::sandbox::loader(Dialect::ALL.len() - 1, &files.map(|(name, text)| (name, text.as_bytes())));
    assert_eq!(loader.dialect.name(), "2.21");
    let inventory =
        Inventory::load(&loader, &["inventory".into()], Extras { library: &Stdlib, extra_vars: &[] }).unwrap();
    let options = RunOptions { playbooks: vec!["site.yml".into()], tags: vec!["all".into()], ..RunOptions::default() };
    let input = Input { loader, inventory, extra_vars: Vec::new(), assumptions: Default::default(), options };
    simulate(&input, &Environment::new(&input.loader, &Stdlib), Options::default(), sink).unwrap();
}

#[test]
fn resolved_events_come_in_the_documented_order() {
    let mut log = Log(Wants::RESOLVED | Wants::READS, Vec::new());
    run(&mut log);
    insta::assert_snapshot!(log.1.join("\n"));
}

#[test]
fn a_sink_hears_the_same_beside_others() {
    let logs = || [Wants::empty(), Wants::VALUES, Wants::LEFT_OUT, Wants::RESOLVED].map(|wants| Log(wants, Vec::new()));
    let (mut alone, mut together) = (logs(), logs());
    alone.iter_mut().for_each(|log| run(log));
    run(&mut Fanout::new(together.iter_mut().map(|log| log as &mut dyn Sink)));
    assert_eq!(alone.map(|log| log.1), together.map(|log| log.1));
}
