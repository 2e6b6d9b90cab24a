//! Builds the task graph from a run.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexMap;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, Reversed, Walker};
use playsim_engine::execute::Change;
use playsim_engine::explain::TaskPattern;
use playsim_engine::playbook::{FrameKind, Keyword, Task};
use playsim_engine::simulate::{LeftOut, PlayStart, Sink, TaskEvent};
use playsim_engine::source::{Diagnostic, Location};
use playsim_engine::value::{HostId, Name, NameMap, Value};
use playsim_engine::vars::{FactLayer, FactSource};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::grouped::place_of;

pub struct Node {
    pub task: Arc<Task>,
    pub title: String,
    /// Its number and name.
    pub play: (usize, EcoString),
    /// The weightiest on any host that is shown. `None` for a handler that nothing notifies.
    pub verdict: Option<&'static str>,
    /// Whether `--around` names it.
    pub is_focus: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Link {
    Order,
    Include,
    Notify,
    Variable,
}

/// An edge has the names of the variables that flow along it.
pub type Graph = DiGraph<Node, (Link, BTreeSet<&'static str>)>;

pub struct Builder<'a> {
    host: Option<&'a str>,
    pattern: Option<TaskPattern<'a>>,
    graph: Graph,
    edges: IndexMap<(NodeIndex, NodeIndex, Link), BTreeSet<&'static str>>,
    play: (usize, EcoString),
    /// The current play's nodes, by their place.
    nodes: FxHashMap<Vec<Location>, NodeIndex>,
    /// What each of its tasks notifies.
    notifications: Vec<(NodeIndex, EcoString)>,
    /// The task that each host has met last.
    last: FxHashMap<HostId, NodeIndex>,
    /// For each name: the tasks whose value may still hold, by host.
    setters: NameMap<FxHashMap<HostId, Vec<NodeIndex>>>,
}

impl<'a> Builder<'a> {
    pub fn new(host: Option<&'a str>, pattern: Option<TaskPattern<'a>>) -> Self {
        let (graph, edges, play, nodes, notifications, last, setters) = Default::default();
        Self { host, pattern, graph, edges, play, nodes, notifications, last, setters }
    }

    fn node(&mut self, task: &Arc<Task>, title: impl FnOnce() -> String) -> NodeIndex {
        *self.nodes.entry(place_of(task)).or_insert_with(|| {
            let is_focus = self.pattern.as_mut().is_some_and(|pattern| pattern.matches(task));
            self.graph.add_node(Node {
                task: task.clone(),
                title: title(),
                play: self.play.clone(),
                verdict: None,
                is_focus,
            })
        })
    }

    fn link(&mut self, from: NodeIndex, to: NodeIndex, link: Link, name: Option<Name>) {
        if from != to {
            self.edges.entry((from, to, link)).or_default().extend(name.map(Name::as_str));
        }
    }

    fn end_play(&mut self) {
        let mut handlers: Vec<_> =
            self.nodes.drain().map(|(_, node)| node).filter(|node| self.graph[*node].task.frame.in_handlers).collect();
        handlers.sort_unstable();
        for (notifier, name) in std::mem::take(&mut self.notifications) {
            let answers = |Node { task, title, .. }: &Node| {
                task.spec.listen.contains(&name) || name == *title || title.ends_with(&format!(" : {name}"))
            };
            for handler in handlers.iter().copied().filter(|handler| answers(&self.graph[*handler])).collect::<Vec<_>>()
            {
                self.link(notifier, handler, Link::Notify, None);
            }
        }
    }

    fn note_reads(&mut self, event: &TaskEvent, node: NodeIndex, hosts: &[HostId]) {
        let reads_others = event.reads.names.contains(&playsim_engine::name!("hostvars"));
        let mut flows = FxHashSet::default();
        for (name, setters) in event.reads.names.iter().filter_map(|name| Some((*name, self.setters.get(name)?))) {
            let own = hosts.iter().filter_map(|host| setters.get(host));
            flows.extend(own.chain(setters.values().filter(|_| reads_others)).flatten().map(|setter| (*setter, name)));
        }
        let mut flows = Vec::from_iter(flows);
        flows.sort_unstable_by_key(|(setter, _)| *setter);
        flows.into_iter().for_each(|(setter, name)| self.link(setter, node, Link::Variable, Some(name)));
    }

    fn note_effects(&mut self, event: &TaskEvent, node: NodeIndex, is_shown: impl Fn(HostId) -> bool) {
        let goes_to_all =
            event.task.keywords.get(Keyword::RunOnce).is_some_and(|flag| flag.as_ansible_bool() != Some(false));
        let batch = event.step.stage.play.map_or(&[][..], |play| play.roster.batch());
        let mut notified: Vec<Value> = Vec::from_iter(event.task.keywords.get(Keyword::Notify).cloned());
        for (host, effect) in event
            .hosts
            .iter()
            .zip(event.effects)
            .flat_map(|(host, effects)| effects.iter().map(move |effect| (*host, effect)))
        {
            let name = match &effect.change {
                Change::Register(name, _) | Change::Set { name, .. } => *name,
                Change::Facts(FactLayer::Open(_) | FactLayer::Known { source: FactSource::Assumed, .. }, _) => {
                    playsim_engine::name!("ansible_facts")
                }
                Change::Notify(name) if is_shown(host) && !notified.contains(name) => {
                    notified.push(name.clone());
                    continue;
                }
                _ => continue,
            };
            let is_certain = effect.doubt.is_none() && event.doubt(host).is_none();
            for receiver in if goes_to_all && event.hosts.len() == 1 { batch } else { std::slice::from_ref(&host) } {
                let setters = self.setters.entry(name).or_default().entry(*receiver).or_default();
                setters.retain(|earlier| !is_certain && *earlier != node);
                setters.push(node);
            }
        }
        let names = notified
            .iter()
            .flat_map(|names| names.as_list().map_or(std::slice::from_ref(names), |list| list.members()));
        self.notifications.extend(names.filter_map(|name| Some((node, name.to_text().ok()?))));
    }

    pub fn finish(mut self) -> Result<Graph, Diagnostic> {
        self.end_play();
        let mut graph = self.graph;
        self.edges.into_iter().for_each(|((from, to, link), names)| _ = graph.add_edge(from, to, (link, names)));
        let Some(pattern) = self.pattern else {
            // A handler that nothing notifies, and a task of another host that feeds nothing here, say nothing.
            let is_telling =
                |node: NodeIndex| graph[node].verdict.is_some() || graph.neighbors_undirected(node).next().is_some();
            let kept: BTreeSet<_> = graph.node_indices().filter(|node| is_telling(*node)).collect();
            return Ok(only(graph, &kept));
        };
        let (causal, mut kept) =
            (EdgeFiltered::from_fn(&graph, |edge| edge.weight().0 != Link::Order), BTreeSet::new());
        for focus in graph.node_indices().filter(|node| graph[*node].is_focus) {
            kept.extend(Dfs::new(&causal, focus).iter(&causal));
            kept.extend(Dfs::new(Reversed(&causal), focus).iter(Reversed(&causal)));
        }
        if kept.is_empty() {
            return Err(pattern.unmatched());
        }
        Ok(only(graph, &kept))
    }
}

fn only(graph: Graph, kept: &BTreeSet<NodeIndex>) -> Graph {
    graph.filter_map_owned(|at, node| kept.contains(&at).then_some(node), |_, edge| Some(edge))
}

impl Sink for Builder<'_> {
    fn wants_reads(&self) -> bool {
        true
    }

    fn wants_left_out(&self) -> bool {
        true
    }

    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.end_play();
        self.play = (start.number, start.name.into());
        Continue(())
    }

    fn left_out(&mut self, task: &Arc<Task>, _: &[HostId], reason: LeftOut) {
        if reason == LeftOut::NotNotified {
            self.node(task, || task.title(&task.spec.name.public_text().unwrap_or_default()));
        }
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        let shown = self.host.map(|name| event.step.stage.store.inventory.host_named(name));
        let is_shown = |host: HostId| shown.is_none_or(|shown| shown == Some(host));
        let node = self.node(event.task, || event.title());
        self.graph[node].is_focus |= self.pattern.as_mut().is_some_and(|pattern| pattern.matches_at(event));
        let (mut hosts, mut before) = (Vec::new(), None);
        for (host, prediction) in event.hosts.iter().zip(event.predictions).filter(|(host, _)| is_shown(**host)) {
            let weight = |verdict: &str| ["skip", "maybe", "run", "fail"].iter().position(|name| *name == verdict);
            let verdict = &mut self.graph[node].verdict;
            *verdict = verdict.iter().copied().chain([prediction.verdict.name()]).max_by_key(|verdict| weight(verdict));
            if let Some(last) = self.last.insert(*host, node).filter(|last| before.replace(*last) != Some(*last)) {
                self.link(last, node, Link::Order, None);
            }
            hosts.push(*host);
        }
        if !hosts.is_empty() {
            let is_include =
                |kind: &FrameKind| matches!(kind, FrameKind::IncludedTasks(_) | FrameKind::IncludedRole(_));
            let include = event.task.frame.chain().find(|frame| is_include(&frame.kind));
            let is_it = |task: &Task| include.is_some_and(|frame| task.spec.location == frame.location);
            if let Some(include) =
                include.and_then(|_| self.graph.node_indices().rev().find(|node| is_it(&self.graph[*node].task)))
            {
                self.link(include, node, Link::Include, None);
            }
            self.note_reads(event, node, &hosts);
        }
        self.note_effects(event, node, is_shown);
        Continue(())
    }
}
