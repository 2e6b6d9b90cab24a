//! `--tags`, `--skip-tags` and `--start-at-task`.

use ecow::EcoString;

use super::Simulation;
use crate::jinja::{Environment, Evaluator, Memo};
use crate::playbook::{ModuleKind, Node, Task};
use crate::python::fnmatch;
use crate::source::Diagnostic;
use crate::value::{Contents, Value};
use crate::vars::{HostScope, Sites, Stage};

/// A task's own and inherited tags, rendered without a host.
pub fn tag_names(task: &Task, stage: &Stage, environment: &Environment) -> Result<Vec<EcoString>, Diagnostic> {
    fn flatten(tag: &Value, names: &mut Vec<EcoString>) {
        match tag.as_list() {
            Some(list) => list.members().iter().for_each(|tag| flatten(tag, names)),
            None => names.extend(tag.to_text().ok().filter(|name| !names.contains(name))),
        }
    }
    let mut names = Vec::new();
    for tag in &task.keywords.tags {
        let sites = Sites::default();
        let rendered =
            Evaluator::new(environment, &HostScope::new(stage, &sites, None), &mut Memo::disabled()).render(tag);
        flatten(&rendered.map_err(|fault| fault.into_diagnostic().or_at(task.spec.location))?.revealed(), &mut names);
    }
    Ok(names)
}

fn has(tags: &[EcoString], tag: &str) -> bool {
    tags.iter().any(|known| known == tag) || (tags.is_empty() && tag == "untagged")
}

fn names(list: &[String], word: &str) -> bool {
    list.iter().any(|tag| tag == word)
}

impl crate::input::RunOptions {
    /// Whether a task with these tags runs.
    pub fn selects(&self, tags: &[EcoString]) -> bool {
        let by_default = names(&self.tags, "all") || (names(&self.tags, "tagged") && !tags.is_empty());
        let is_named = has(tags, "always") || self.tags.iter().any(|tag| has(tags, tag));
        (is_named || (by_default && !has(tags, "never"))) && !self.skips(tags)
    }

    fn skips(&self, tags: &[EcoString]) -> bool {
        match names(&self.skip_tags, "all") {
            true => !has(tags, "always") || names(&self.skip_tags, "always"),
            false => {
                self.skip_tags.iter().any(|tag| has(tags, tag))
                    || (names(&self.skip_tags, "tagged") && !tags.is_empty())
            }
        }
    }
}

impl Simulation<'_, '_> {
    pub(super) fn skips_implicit_steps(&self) -> bool {
        self.input.loader.dialect.implicit_steps_obey_tags() && !self.input.options.selects(&["always".into()])
    }

    /// A `rescue` whose tasks the tags leave out rescues nothing.
    pub(super) fn selects_any(&self, nodes: &[Node]) -> Result<bool, Diagnostic> {
        let mut tasks = Vec::new();
        nodes.iter().for_each(|node| node.each_task(&mut |task| tasks.push(task)));
        tasks.into_iter().try_fold(false, |any, task| Ok(any || self.is_selected(task)?))
    }

    pub(super) fn is_selected(&self, task: &Task) -> Result<bool, Diagnostic> {
        if task.frame.in_handlers || (task.kind() == ModuleKind::Meta && !self.input.loader.dialect.meta_obeys_tags()) {
            return Ok(true);
        }
        // A number is a tag, but no word on the command line equals it.
        let mut tags: Vec<EcoString> =
            task.keywords.tags.iter().map(|tag| tag.as_str().unwrap_or(",").into()).collect();
        if task.keywords.tags.iter().any(|tag| tag.holds(Contents::TEMPLATE) || tag.as_list().is_some()) {
            tags = tag_names(task, &Stage::at_task(self.input, &self.store, &self.play, task), self.environment)?;
        }
        // A bare `include` is opened whatever `--tags` says, since its tasks may have tags of their own.
        let options = &self.input.options;
        Ok(if task.spec.core_action() == "include" { !options.skips(&tags) } else { options.selects(&tags) })
    }
}

pub(super) fn starts_at(task: &Task, wanted: &str) -> bool {
    let name = task.spec.name.as_str().unwrap_or("");
    [name, &task.title(name)].iter().any(|name| !name.is_empty() && (*name == wanted || fnmatch(wanted, name)))
}
