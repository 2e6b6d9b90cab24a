//! The graph of a run: its tasks, and how each leads to others.

mod builder;

use std::collections::BTreeSet;
use std::sync::Arc;

use ecow::EcoString;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, Reversed, Walker};

use crate::execute::Verdict;
use crate::explain::{Run, TaskPattern};
use crate::playbook::Task;
use crate::source::{Diagnostic, Message};

pub struct Vertex {
    pub task: Arc<Task>,
    pub title: Message,
    /// Its number and name.
    pub play: (usize, EcoString),
    /// The weightiest on any host that is shown. `None` if none of them meets the task.
    pub verdict: Option<Verdict>,
    /// Whether it is the task that was asked about.
    pub is_focus: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EdgeKind {
    Order,
    Include,
    Notify,
    Variable,
}

pub struct Edge {
    pub kind: EdgeKind,
    /// The variables that flow along it.
    pub names: BTreeSet<EcoString>,
}

pub struct TaskGraph(DiGraph<Vertex, Edge>);

impl TaskGraph {
    /// With `around`, only what leads to the tasks that match it, and what follows from them.
    pub fn of(run: Run, around: Option<&str>) -> Result<Self, Diagnostic> {
        let mut pattern = around.map(|text| TaskPattern::new(text, &run.input.loader));
        let mut builder = builder::Builder::new(run, pattern.as_mut());
        run.simulate(&mut builder)?.stopped.map_or(Ok(()), Err)?;
        let graph = Self(builder.finish());
        let kept = if pattern.is_some() { graph.around_focus() } else { graph.telling() };
        match pattern.filter(|_| kept.is_empty()) {
            Some(pattern) => Err(pattern.unmatched()),
            None => Ok(Self(
                graph.0.filter_map_owned(|at, vertex| kept.contains(&at).then_some(vertex), |_, edge| Some(edge)),
            )),
        }
    }

    /// In the order first met.
    pub fn vertices(&self) -> impl Iterator<Item = &Vertex> {
        self.0.node_weights()
    }

    /// Each with the positions of its ends among the vertices. Those that other edges imply are left out.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, &Edge)> {
        let edges =
            self.0.edge_references().filter(|edge| !self.is_implied(edge.source(), edge.target(), edge.weight().kind));
        edges.map(|edge| (edge.source().index(), edge.target().index(), edge.weight()))
    }

    fn is_implied(&self, from: NodeIndex, to: NodeIndex, kind: EdgeKind) -> bool {
        let kinds = |from, to| self.0.edges_connecting(from, to).map(|edge| edge.weight().kind);
        let has = |from, to, wanted| kinds(from, to).any(|kind| kind == wanted);
        match kind {
            EdgeKind::Order => kinds(from, to).any(|other| other != EdgeKind::Order),
            // One edge to the first of the included tasks is enough, as the order leads on to the rest.
            EdgeKind::Include => self
                .0
                .neighbors(from)
                .any(|other| other < to && has(from, other, kind) && has(other, to, EdgeKind::Order)),
            EdgeKind::Notify | EdgeKind::Variable => false,
        }
    }

    /// A handler that nothing notifies, and a task of another host that feeds nothing here, say nothing.
    fn telling(&self) -> BTreeSet<NodeIndex> {
        let is_telling =
            |at: &NodeIndex| self.0[*at].verdict.is_some() || self.0.neighbors_undirected(*at).next().is_some();
        self.0.node_indices().filter(is_telling).collect()
    }

    fn around_focus(&self) -> BTreeSet<NodeIndex> {
        let causal = EdgeFiltered::from_fn(&self.0, |edge| edge.weight().kind != EdgeKind::Order);
        let mut kept = BTreeSet::new();
        for focus in self.0.node_indices().filter(|at| self.0[*at].is_focus) {
            kept.extend(Dfs::new(&causal, focus).iter(&causal));
            kept.extend(Dfs::new(Reversed(&causal), focus).iter(Reversed(&causal)));
        }
        kept
    }
}
