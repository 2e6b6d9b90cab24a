//! The task graph in Graphviz's language.

use std::fmt::Write;
use std::path::Path;

use indexmap::IndexMap;
use playsim_engine::execute::Verdict;
use playsim_engine::graph::{Edge, EdgeKind, TaskGraph, Vertex};

use crate::report::secrets;
use crate::report::style::one_line;

const WIDTH: usize = 60;
const MOST_NAMES: usize = 3;

/// Lines of the project's text as a string of DOT, in which no quote, escape or entity acts.
fn quoted<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let escaped =
        |line: &str| one_line(line, 2 * WIDTH).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escaped).collect::<Vec<_>>().join("\\n"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    Plain,
    /// As a word and a colour, which makes sense for one host.
    WithVerdicts,
}

fn colour(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Run => "#c8ecd0",
        Verdict::Skip(_) => "#e4e7eb",
        Verdict::Maybe(_) => "#fdeeb3",
        Verdict::Fail(_) => "#f8c4c0",
    }
}

fn attributes(vertex: &Vertex, labels: Labels, cwd: &Path) -> String {
    let (task, title) = (&vertex.task, one_line(secrets::text(&vertex.title), WIDTH));
    let place = if task.spec.implicit { String::new() } else { task.spec.location.describe(cwd) };
    let (verdict, fill) = match &vertex.verdict {
        _ if labels == Labels::Plain => ("", None),
        Some(verdict) => (verdict.name(), Some(colour(verdict))),
        None if task.frame.in_handlers => ("not notified", None),
        None => ("on another host", None),
    };
    let mut text = format!("label={}", quoted([&title, &place, verdict].into_iter().filter(|line| !line.is_empty())));
    if let Some(colour) = fill {
        text += &format!(", fillcolor=\"{colour}\"");
    }
    if task.frame.in_handlers {
        text += ", style=\"filled,rounded\"";
    }
    if vertex.is_focus {
        text += ", penwidth=3";
    }
    text
}

fn style(Edge { kind, names }: &Edge) -> String {
    match kind {
        EdgeKind::Order => "color=gray50, weight=4".to_owned(),
        EdgeKind::Include => "label=\"includes\", style=bold, weight=4".to_owned(),
        EdgeKind::Notify => "label=\"notifies\", style=dashed, color=\"#b35900\", fontcolor=\"#b35900\"".to_owned(),
        EdgeKind::Variable => {
            let more = (names.len() > MOST_NAMES).then_some("...");
            let names = names.iter().map(|name| name.as_str()).take(MOST_NAMES).chain(more);
            format!("label={}, style=dotted, color=\"#1f5fbf\", fontcolor=\"#1f5fbf\"", quoted(names))
        }
    }
}

pub fn write(graph: &TaskGraph, labels: Labels, cwd: &Path) -> String {
    let mut out =
        "digraph playsim {\n  node [shape=box, style=filled, fillcolor=white, fontname=Helvetica, fontsize=11];\n"
            .to_owned();
    out += "  edge [fontname=Helvetica, fontsize=10];\n  fontname=Helvetica;\n";
    let mut plays: IndexMap<_, String> = IndexMap::new();
    for (at, vertex) in graph.vertices().enumerate() {
        let _ = writeln!(plays.entry(&vertex.play).or_default(), "    t{at} [{}];", attributes(vertex, labels, cwd));
    }
    for ((number, name), vertices) in plays {
        let label = quoted([name.as_str()]);
        let _ = writeln!(out, "  subgraph cluster_{number} {{\n    label={label};\n    color=gray;\n{vertices}  }}");
    }
    for (from, to, edge) in graph.edges() {
        let _ = writeln!(out, "  t{from} -> t{to} [{}];", style(edge));
    }
    out + "}\n"
}
