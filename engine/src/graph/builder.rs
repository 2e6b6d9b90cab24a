//! The sink that builds the graph.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexMap;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, EdgeKind, Vertex};
use crate::execute::Verdict;
use crate::explain::{Run, TaskPattern};
use crate::name;
use crate::playbook::{Task, TaskKey};
use crate::simulate::{Assigned, Assignment, Inclusion, LeftOut, Notification, PlayStart, Sink, TaskEvent, Wants};
use crate::source::Message;
use crate::value::{HostId, Name, NameMap};
use crate::vars::{FactLayer, FactSource};

pub(super) struct Builder<'a, 'p> {
    run: Run<'a>,
    /// The host of `run`, once it exists.
    asked: Option<HostId>,
    pattern: Option<&'p mut TaskPattern<'a>>,
    graph: DiGraph<Vertex, Edge>,
    edges: IndexMap<(NodeIndex, NodeIndex, EdgeKind), BTreeSet<EcoString>>,
    play: CurrentPlay,
    /// The task that each host has met last.
    last: FxHashMap<HostId, NodeIndex>,
    /// For each name: the tasks whose value may still hold, by host.
    setters: NameMap<FxHashMap<HostId, Vec<NodeIndex>>>,
}

#[derive(Default)]
struct CurrentPlay {
    number: usize,
    name: EcoString,
    vertices: FxHashMap<TaskKey, NodeIndex>,
    /// By a task's number in the run.
    steps: FxHashMap<u32, NodeIndex>,
    /// The include that brings each task.
    includes: FxHashMap<TaskKey, NodeIndex>,
    /// A handler gets its vertex only after it is notified.
    notifications: IndexMap<(NodeIndex, usize), Arc<Task>>,
}

fn weight(verdict: &Verdict) -> u8 {
    match verdict {
        Verdict::Skip(_) => 0,
        Verdict::Maybe(_) => 1,
        Verdict::Run => 2,
        Verdict::Fail(_) => 3,
    }
}

impl<'a, 'p> Builder<'a, 'p> {
    pub fn new(run: Run<'a>, pattern: Option<&'p mut TaskPattern<'a>>) -> Self {
        let (graph, edges, play, last, setters) = Default::default();
        Self { run, asked: None, pattern, graph, edges, play, last, setters }
    }

    pub fn finish(mut self) -> DiGraph<Vertex, Edge> {
        self.end_play();
        for ((from, to, kind), names) in self.edges {
            self.graph.add_edge(from, to, Edge { kind, names });
        }
        self.graph
    }

    fn is_shown(&self, host: HostId) -> bool {
        self.run.host.is_none() || self.asked == Some(host)
    }

    fn vertex(&mut self, task: &Arc<Task>, title: impl FnOnce() -> Message) -> NodeIndex {
        *self.play.vertices.entry(task.key()).or_insert_with(|| {
            let is_focus = self.pattern.as_mut().is_some_and(|pattern| pattern.matches(task));
            let play = (self.play.number, self.play.name.clone());
            self.graph.add_node(Vertex { task: task.clone(), title: title(), play, verdict: None, is_focus })
        })
    }

    fn link(&mut self, from: NodeIndex, to: NodeIndex, kind: EdgeKind, name: Option<Name>) {
        if from != to {
            self.edges.entry((from, to, kind)).or_default().extend(name.map(|name| name.as_str().into()));
        }
    }

    fn end_play(&mut self) {
        let play = std::mem::take(&mut self.play);
        for ((notifier, _), handler) in &play.notifications {
            if let Some(handler) = play.vertices.get(&handler.key()) {
                self.link(*notifier, *handler, EdgeKind::Notify, None);
            }
        }
    }

    fn link_reads(&mut self, event: &TaskEvent, vertex: NodeIndex, hosts: &[HostId]) {
        let reads_others = event.reads.names.contains(&name!("hostvars"));
        let mut flows = FxHashSet::default();
        for (name, setters) in event.reads.names.iter().filter_map(|name| Some((*name, self.setters.get(name)?))) {
            let own = hosts.iter().filter_map(|host| setters.get(host));
            flows.extend(own.chain(setters.values().filter(|_| reads_others)).flatten().map(|setter| (*setter, name)));
        }
        let mut flows = Vec::from_iter(flows);
        flows.sort_unstable_by_key(|(setter, _)| *setter);
        flows.into_iter().for_each(|(setter, name)| self.link(setter, vertex, EdgeKind::Variable, Some(name)));
    }
}

impl Sink for Builder<'_, '_> {
    fn wants(&self) -> Wants {
        Wants::READS | Wants::LEFT_OUT | Wants::RESOLVED
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.end_play();
        (self.play.number, self.play.name) = (start.number, start.name.as_str().into());
        self.asked = self.run.host_in(&start.stage.store.inventory);
        Continue(())
    }

    fn left_out(&mut self, task: &Arc<Task>, _: &[HostId], reason: LeftOut) {
        if matches!(reason, LeftOut::NotNotified | LeftOut::Shadowed(_)) {
            self.vertex(task, || task.title(&task.spec.name.public_text().unwrap_or_default()).into());
        }
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        let vertex = self.vertex(event.task, || event.title());
        self.play.steps.insert(event.number, vertex);
        self.graph[vertex].is_focus |= self.pattern.as_mut().is_some_and(|pattern| pattern.matches_at(event));
        let (mut hosts, mut before) = (Vec::new(), None);
        for position in self.run.positions(event) {
            let (host, verdict) = (event.hosts[position], &event.predictions[position].verdict);
            let weightiest = &mut self.graph[vertex].verdict;
            if weightiest.as_ref().map(weight) < Some(weight(verdict)) {
                *weightiest = Some(verdict.clone());
            }
            if let Some(last) = self.last.insert(host, vertex).filter(|last| before.replace(*last) != Some(*last)) {
                self.link(last, vertex, EdgeKind::Order, None);
            }
            hosts.push(host);
        }
        if !hosts.is_empty() {
            if let Some(include) = self.play.includes.get(&event.task.key()) {
                self.link(*include, vertex, EdgeKind::Include, None);
            }
            self.link_reads(event, vertex, &hosts);
        }
        Continue(())
    }

    fn assigned(&mut self, Assignment { made, host, what, doubt }: &Assignment) {
        let name = match what {
            Assigned::Variable { name, .. } => *name,
            Assigned::Facts(FactLayer::Open(_) | FactLayer::Known { source: FactSource::Assumed, .. }) => {
                name!("ansible_facts")
            }
            Assigned::Facts(_) => return,
        };
        let Some(&vertex) = self.play.steps.get(&made.step) else { return };
        let setters = self.setters.entry(name).or_default().entry(*host).or_default();
        setters.retain(|earlier| doubt.is_some() && *earlier != vertex);
        setters.push(vertex);
    }

    fn notified(&mut self, Notification { from, handler, .. }: &Notification) {
        if let Some(&notifier) = self.play.steps.get(&from.step).filter(|_| self.is_shown(from.host)) {
            self.play
                .notifications
                .entry((notifier, Arc::as_ptr(handler) as usize))
                .or_insert_with(|| Arc::clone(handler));
        }
    }

    fn included(&mut self, inclusion: &Inclusion) {
        if let Some(&include) = self.play.vertices.get(&inclusion.include.key()) {
            self.play.includes.extend(inclusion.tasks.iter().map(|task| (task.key(), include)));
        }
    }
}
