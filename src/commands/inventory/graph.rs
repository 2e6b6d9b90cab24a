//! The tree of `--graph`.

use playsim_engine::input::Input;
use playsim_engine::inventory::GroupId;
use playsim_engine::limits;
use playsim_engine::source::Diagnostic;

use super::contents;
use super::encode::masked;
use super::variables::{Sorted, Variables};
use crate::report::diagnostic::inert;

pub fn draw(input: &Input, top: GroupId, variables: Option<&Variables>) -> Result<String, Diagnostic> {
    let mut graph = Graph { input, variables, text: String::new() };
    graph.group(top, 0)?;
    Ok(graph.text)
}

struct Graph<'a> {
    input: &'a Input,
    variables: Option<&'a Variables<'a>>,
    text: String,
}

impl Graph<'_> {
    fn line(&mut self, label: &str, depth: usize) {
        let branch = if depth == 0 { String::new() } else { "  |".repeat(depth) + "--" };
        self.text.extend(["\n", &branch, &inert(label)]);
    }

    fn variable_lines(&mut self, vars: &Sorted, depth: usize) {
        for (name, value) in vars {
            let value = masked(*name, value).unrendered();
            let text = value.to_text().map_or_else(|_| value.to_string(), String::from);
            self.line(&format!("{{{name} = {text}}}"), depth);
        }
    }

    fn group(&mut self, id: GroupId, depth: usize) -> Result<(), Diagnostic> {
        // A group is drawn under each of its parents, so the tree can be far larger than the inventory.
        if self.text.len() > limits::FILE_BYTES.most {
            return Err(Diagnostic::error(format!("the graph has {}", limits::FILE_BYTES.message())));
        }
        let (inventory, (children, hosts)) = (&self.input.inventory, contents(self.input, id));
        self.line(&format!("@{}:", inventory.group(id).name), depth);
        children.into_iter().try_for_each(|child| self.group(child, depth + 1))?;
        for host in hosts {
            self.line(&inventory.host(host).name, depth + 1);
            if let Some(variables) = self.variables {
                variables.host(host, |vars| self.variable_lines(vars, depth + 2))?;
            }
        }
        self.variables.map_or(Ok(()), |variables| variables.group(id, |vars| self.variable_lines(vars, depth + 1)))
    }
}
