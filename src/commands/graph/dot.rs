//! The task graph in Graphviz's language.

use std::fmt::Write;
use std::path::Path;

use indexmap::IndexMap;
use petgraph::visit::EdgeRef;

use super::build::{Graph, Link, Node};
use crate::report::style::one_line;

const WIDTH: usize = 60;
const MOST_NAMES: usize = 3;

/// Lines of the project's text as a string of DOT, in which no quote, escape or entity acts.
fn quoted<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let escaped =
        |line: &str| one_line(line, 2 * WIDTH).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escaped).collect::<Vec<_>>().join("\\n"))
}

fn attributes(node: &Node, has_outcomes: bool, cwd: &Path) -> String {
    let place = if node.task.spec.implicit { String::new() } else { node.task.spec.location.describe(cwd) };
    let verdict = node.verdict.unwrap_or(if node.task.frame.in_handlers { "not notified" } else { "on another host" });
    let title = one_line(&node.title, WIDTH);
    let lines = [title.as_str(), &place, if has_outcomes { verdict } else { "" }];
    let mut text = format!("label={}", quoted(lines.into_iter().filter(|line| !line.is_empty())));
    let colours = [("run", "#c8ecd0"), ("skip", "#e4e7eb"), ("maybe", "#fdeeb3"), ("fail", "#f8c4c0")];
    if let Some((_, colour)) = colours.iter().find(|(name, _)| has_outcomes && *name == verdict) {
        text += &format!(", fillcolor=\"{colour}\"");
    }
    if node.task.frame.in_handlers {
        text += ", style=\"filled,rounded\"";
    }
    if node.is_focus {
        text += ", penwidth=3";
    }
    text
}

pub fn write(graph: &Graph, has_outcomes: bool, cwd: &Path) -> String {
    let mut out =
        "digraph playsim {\n  node [shape=box, style=filled, fillcolor=white, fontname=Helvetica, fontsize=11];\n"
            .to_owned();
    out += "  edge [fontname=Helvetica, fontsize=10];\n  fontname=Helvetica;\n";
    let mut plays: IndexMap<_, Vec<_>> = IndexMap::new();
    graph.node_indices().for_each(|node| plays.entry(&graph[node].play).or_default().push(node));
    for ((number, name), nodes) in plays {
        let _ =
            writeln!(out, "  subgraph cluster_{number} {{\n    label={};\n    color=gray;", quoted([name.as_str()]));
        nodes.iter().for_each(|node| {
            _ = writeln!(out, "    t{} [{}];", node.index(), attributes(&graph[*node], has_outcomes, cwd))
        });
        out += "  }\n";
    }
    for edge in graph.edge_references() {
        let (from, to, (link, names)) = (edge.source(), edge.target(), edge.weight());
        let has = |from, to, wanted: &[Link]| {
            graph.edges_connecting(from, to).any(|other| wanted.contains(&other.weight().0))
        };
        let style = match link {
            Link::Order if has(from, to, &[Link::Include, Link::Notify, Link::Variable]) => continue,
            Link::Order => "color=gray50, weight=4".to_owned(),
            // One edge to the first of the included tasks is enough, as the order leads on to the rest.
            Link::Include
                if graph.neighbors(from).any(|other| {
                    has(from, other, &[Link::Include]) && other < to && has(other, to, &[Link::Order])
                }) =>
            {
                continue;
            }
            Link::Include => "label=\"includes\", style=bold, weight=4".to_owned(),
            Link::Notify => "label=\"notifies\", style=dashed, color=\"#b35900\", fontcolor=\"#b35900\"".to_owned(),
            Link::Variable => {
                let names = names.iter().copied().take(MOST_NAMES).chain((names.len() > MOST_NAMES).then_some("..."));
                format!("label={}, style=dotted, color=\"#1f5fbf\", fontcolor=\"#1f5fbf\"", quoted(names))
            }
        };
        let _ = writeln!(out, "  t{} -> t{} [{style}];", from.index(), to.index());
    }
    out + "}\n"
}
