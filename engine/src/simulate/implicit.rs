//! The tasks that Ansible puts before those of a play.

use std::sync::Arc;

use super::hosts::Status;
use super::{Flow, LeftOut, Simulation};
use crate::config::Gathering;
use crate::playbook::{Keyword, Play, TaskNode, TaskSpec};
use crate::source::Diagnostic;
use crate::value::{HostId, Truth, Value};

impl Simulation<'_, '_> {
    fn implicit_task(&self, play: &Play, name: &str, action: &str, arguments: Value) -> Result<TaskNode, Diagnostic> {
        let mut spec = TaskSpec::implicit(name, action, arguments, play.spec.location);
        if play.spec.keywords.tags.is_empty() {
            spec.keywords.tags.push("always".into());
        }
        spec.keywords.set(Keyword::RunOnce, false.into());
        Ok(TaskNode::Task(self.expander.task(Arc::new(spec), &play.frame)?))
    }

    pub(super) fn gather(&mut self, play: &Play, hosts: &[HostId]) -> Flow {
        let gathering = self.input.loader.config.gathering;
        let Some(doubt) = self.flag_of(play, "gather_facts", gathering != Gathering::Explicit)?.if_possible() else {
            return Ok(());
        };
        let options = ["gather_subset", "gather_timeout", "fact_path"]
            .into_iter()
            .filter_map(|option| Some((option, play.spec.setting(option)?.0)));
        let task = [self.implicit_task(play, "Gathering Facts", "gather_facts", Value::dict(options))?];
        let (mut members, mut cached) = (Vec::new(), Vec::new());
        for host in self.hosts.with_status(hosts, Status::Active) {
            match if gathering == Gathering::Smart { self.store.has_gathered(host) } else { Truth::False } {
                Truth::True => cached.push(host),
                unsure => members.push((host, unsure.cause().or(doubt.as_ref()).cloned())),
            }
        }
        self.leave_out(&task, &cached, LeftOut::FactsAreCached);
        let start_at = self.start_at.take();
        self.guarded(&members, |this, hosts| this.nodes(&task, hosts))?;
        self.start_at = start_at;
        Ok(())
    }

    /// `validate_argspec`, whose spec is in `NAME.meta.yml` beside the playbook `NAME.yml`.
    pub(super) fn play_argument_check(&self, play: &Play) -> Result<Option<(TaskNode, Truth)>, Diagnostic> {
        let Some((wanted, location)) = self.setting(play, "validate_argspec")? else { return Ok(None) };
        let check = |name: &str, options: Value| {
            let title = format!("Validating arguments against arg spec {name}");
            self.implicit_task(play, &title, "validate_argument_spec", Value::dict([("argument_spec", options)]))
        };
        let (loader, name) = match &wanted {
            Value::Unknown(unknown) => {
                return Ok(Some((check(&self.play.name, wanted.clone())?, Truth::Maybe(unknown.cause.clone()))));
            }
            _ if !matches!(wanted.truthy(), Ok(true)) => return Ok(None),
            Value::Str(name) => (&self.input.loader, name.as_str()),
            _ => (&self.input.loader, self.play.name.as_str()),
        };
        let files = ["yml", "yaml", "json"]
            .map(|extension| play.spec.location.file.path().with_extension(format!("meta.{extension}")));
        let meta = files.iter().find(|file| loader.world.is_file(file)).map(|file| loader.yaml(file)).transpose()?;
        let options = meta.as_ref().and_then(|meta| meta.get("argument_specs")?.get(name)?.get("options"));
        let missing = || {
            Diagnostic::error(format!("there is no argument spec '{name}' in {}", loader.show(&files[0]))).at(location)
        };
        Ok(Some((check(name, options.ok_or_else(missing)?.to_value())?, Truth::True)))
    }
}
