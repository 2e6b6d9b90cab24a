//! `--list-tasks`, `--list-hosts`, `--list-tags` and `--syntax-check`, laid out as `ansible-playbook` does.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use ecow::EcoString;
use playsim_engine::input::Input;
use playsim_engine::jinja::Environment;
use playsim_engine::playbook::{Task, TaskNode};
use playsim_engine::simulate::{Options, PlayStart, Sink, TaskEvent, simulate, tag_names};
use playsim_engine::source::Diagnostic;

use crate::commands::Failure;
use crate::report::diagnostic::inert;
use crate::report::output;
use crate::report::secrets;

#[derive(clap::Args)]
#[command(next_help_heading = "Instead of a plan")]
pub struct ListArgs {
    /// List the tasks that the tags select, without opening dynamic includes
    #[arg(long)]
    list_tasks: bool,
    /// List the hosts of each play
    #[arg(long)]
    list_hosts: bool,
    /// List the tags of each play
    #[arg(long)]
    list_tags: bool,
    /// Only read the playbooks, with their roles and imports
    #[arg(long)]
    syntax_check: bool,
}

struct Lister<'a> {
    args: &'a ListArgs,
    environment: &'a Environment<'a>,
    text: String,
    /// The current playbook, and the number of its first play.
    playbook: Option<(String, usize)>,
    error: Option<Diagnostic>,
}

impl ListArgs {
    pub fn is_wanted(&self) -> bool {
        self.list_tasks || self.list_hosts || self.list_tags || self.syntax_check
    }

    pub fn print<'a>(&'a self, input: &'a Input, environment: &'a Environment<'a>) -> Result<(), Failure> {
        let mut lister = Lister { args: self, environment, text: String::new(), playbook: None, error: None };
        simulate(input, environment, Options { lists_only: true, ..Options::default() }, &mut lister)?;
        lister.error.map_or(Ok(()), Err)?;
        Ok(output::print(&*inert(&lister.text))?)
    }
}

/// Ansible lists neither `rescue` nor `always`.
fn listed_tasks<'a>(nodes: &'a [TaskNode], tasks: &mut Vec<&'a Task>) {
    for node in nodes {
        match node {
            TaskNode::Task(task) => tasks.push(task),
            TaskNode::Block(block) => listed_tasks(&block.tasks, tasks),
            TaskNode::RoleEnd(_) | TaskNode::Flush => {}
        }
    }
}

fn joined(tags: &BTreeSet<EcoString>) -> String {
    tags.iter().map(EcoString::as_str).collect::<Vec<_>>().join(", ")
}

impl Lister<'_> {
    fn list(&mut self, start: &PlayStart) -> Result<(), Diagnostic> {
        if self.playbook.as_ref().is_none_or(|(name, _)| name != start.playbook) {
            self.text += &format!("\nplaybook: {}\n", start.playbook);
            self.playbook = Some((start.playbook.to_owned(), start.number));
        }
        if self.args.syntax_check {
            return Ok(());
        }
        let number = start.number + 1 - self.playbook.as_ref().map_or(0, |(_, first)| *first);
        let own_tags: BTreeSet<_> =
            start.play.frame.keywords.tags.iter().filter_map(|tag| tag.to_text().ok()).collect();
        self.text += &format!(
            "\n  play #{number} ({}): {}\tTAGS: [{}]\n",
            start.patterns.join(","),
            secrets::text(start.name),
            joined(&own_tags).replace(", ", ",")
        );
        if self.args.list_hosts {
            let patterns: playsim_engine::value::Value =
                start.patterns.iter().map(|pattern| pattern.as_str().into()).collect();
            self.text += &format!("    pattern: {patterns}\n    hosts ({}):\n", start.hosts.len());
            start.hosts.iter().for_each(|(host, _)| {
                self.text += &format!("      {}\n", start.stage.store.inventory.host(*host).name)
            });
        }
        if self.args.list_tasks {
            self.text += "    tasks:\n";
        }
        let (mut tasks, mut all_tags) = (Vec::new(), BTreeSet::new());
        start.play.sections.iter().for_each(|section| listed_tasks(section, &mut tasks));
        for task in tasks {
            let stage = start
                .stage
                .play
                .map(|play| playsim_engine::vars::Stage::at_task(start.stage.input, start.stage.store, play, task));
            let tags = tag_names(task, stage.as_ref().unwrap_or(start.stage), self.environment)?;
            if !start.stage.input.options.selects(&tags) {
                continue;
            }
            let (tags, name) = (BTreeSet::from_iter(tags), task.spec.name.public_text().unwrap_or_default());
            if self.args.list_tasks {
                let title = if name.is_empty() {
                    task.spec.action.as_str().unwrap_or("").to_owned()
                } else {
                    task.title(&name)
                };
                self.text += &format!("      {title}\tTAGS: [{}]\n", joined(&tags));
            }
            all_tags.extend(tags);
        }
        if self.args.list_tags {
            self.text += &format!("      TASK TAGS: [{}]\n", joined(&all_tags));
        }
        Ok(())
    }
}

impl Sink for Lister<'_> {
    fn play(&mut self, start: &PlayStart) -> ControlFlow<()> {
        self.error = self.list(start).err();
        if self.error.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn task(&mut self, _: &TaskEvent) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
