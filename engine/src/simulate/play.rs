//! Playbooks, plays and batches.

use std::sync::Arc;

use super::hosts::Status;
use super::walk::{RescueScope, RoleProgress};
use super::{Flow, LeftOut, Member, PlayStart, Simulation, Stop, handlers, heard, tags};
use crate::config::Gathering;
use crate::inventory::limit_patterns;
use crate::jinja::{Evaluator, Memo};
use crate::playbook::{Block, Frame, Keyword, Node, Play, Task, TaskSpec};
use crate::source::{Diagnostic, Location};
use crate::value::{Cause, CauseKind, Contents, Definition, HostId, Value, VarTable};
use crate::vars::{Guard, HostScope, PlayVars, Sites, Stage};

/// What lasts for one batch of one play.
#[derive(Clone, Default)]
pub(super) struct Batch {
    pub patterns: Vec<String>,
    pub roles: RoleProgress,
    pub notified: handlers::Notified,
    /// One for each block around the current task that has a `rescue`, innermost last.
    pub rescues: Vec<RescueScope>,
    /// Whether the innermost block around the current task has an `always` still to run.
    pub has_cleanup: bool,
    /// The frame of the innermost block, if that has a `rescue` or an `always`.
    pub catching: Option<Arc<Frame>>,
    /// Whether the current task is inside a block or an included file.
    pub is_nested: bool,
    /// What failed hosts have missed, which `clear_host_errors` lets them catch up on.
    pub missed: Vec<(Node, fixedbitset::FixedBitSet)>,
    /// To be closed where the current role ends.
    pub role_guards: Vec<Arc<Guard>>,
    /// Each host goes through the play at its own pace.
    pub is_free: bool,
    pub is_flushing: bool,
    /// The play's `vars_files` if a name among them is a template, which new facts or groups can change.
    pub changing_files: Vec<(Vec<Value>, Location)>,
    pub forces_handlers: bool,
    pub max_fail_percentage: Option<f64>,
    /// How many hosts had failed before the batch started.
    pub failed_before: usize,
    /// Why it is not certain which host comes first.
    pub order_doubt: Option<Arc<Cause>>,
    /// `meta: end_play`, if it is certain, or else why it is not.
    pub ends_play: Option<Option<Arc<Cause>>>,
    pub ends_playbook: bool,
}

impl Batch {
    /// Whether a failure of this task leads straight to a `rescue` or an `always`, with no block or file in between.
    pub fn catches(&self, task: &Task) -> bool {
        self.catching.as_ref().is_some_and(|frame| Arc::ptr_eq(frame, &task.frame))
    }
}

impl Simulation<'_, '_> {
    pub(super) fn playbooks(&mut self) -> Flow {
        let (loader, options) = (&self.input.loader, &self.input.options);
        if let Some(limit) = &options.limit {
            let patterns = limit_patterns(loader, limit)?;
            self.store.inventory.name_implicit_localhost(&patterns);
            let inventory = &self.store.inventory;
            if inventory.select(&patterns, &loader.warnings)?.is_empty()
                && inventory.hosts().iter().any(|host| !host.implicit)
            {
                return Err(Diagnostic::error(format!("--limit {limit} leaves no hosts")).into());
            }
            self.limit = Some(patterns);
        }
        if options.playbooks.is_empty() {
            let play = self.expander.empty_play(loader.world.cwd(), &self.store)?;
            return self.play("", &play, true).map(drop);
        }
        options.playbooks.iter().try_for_each(|name| self.expander.find_playbook(name).map(drop))?;
        let mut is_reached = true;
        for name in &options.playbooks {
            let plays = match self.expander.playbook(name, &self.store) {
                Err(_) if !is_reached => break,
                plays => plays?,
            };
            for play in &plays {
                is_reached = match self.play(name, play, is_reached) {
                    Err(Stop::Input(_)) if !is_reached => false,
                    goes_on => goes_on?,
                };
                self.play_number += 1;
            }
            is_reached &= self.hosts.all_failed().is_empty();
        }
        if let Some(name) = self.start_at.filter(|_| !self.options.lists_only) {
            loader.warnings.add(
                Diagnostic::warning(format!("no task matches --start-at-task '{name}'"))
                    .help("it cannot find tasks inside dynamic includes"),
            );
        }
        Ok(())
    }

    /// A keyword of the play, rendered without a host.
    pub(super) fn setting(&self, play: &Play, keyword: &str) -> Result<Option<(Value, Location)>, Diagnostic> {
        let Some((raw, location)) = play.spec.setting(keyword) else { return Ok(None) };
        Ok(Some((self.render_for_play(&raw).map_err(|problem| problem.or_at(location))?.revealed(), location)))
    }

    fn render_for_play(&self, raw: &Value) -> Result<Value, Diagnostic> {
        if !raw.holds(Contents::TEMPLATE) {
            return Ok(raw.clone());
        }
        let (stage, sites) = (Stage::new(self.input, &self.store, Some(&self.play), None), Sites::default());
        Evaluator::new(self.environment, &HostScope::new(&stage, &sites, None), &mut Memo::disabled())
            .render(raw)
            .map_err(|fault| fault.into_diagnostic())
    }

    fn flag_of(&self, play: &Play, keyword: &str) -> Result<Option<bool>, Diagnostic> {
        Ok(self
            .setting(play, keyword)?
            .map(|(value, _)| value.as_ansible_bool().unwrap_or(value.holds(Contents::UNKNOWN))))
    }

    fn prompts(&self, play: &Play) -> Result<Arc<VarTable>, Diagnostic> {
        let mut table = VarTable::default();
        for prompt in play
            .spec
            .prompts
            .iter()
            .filter(|prompt| !self.input.extra_vars.iter().any(|given| given.contains_key(&prompt.name)))
        {
            let unknown = |kind, what: &str| {
                Value::unknown(Cause::at(kind, format!("{what} {}", prompt.name), Some(prompt.location)))
            };
            let value = match &prompt.default {
                _ if !self.input.assumptions.complete => {
                    unknown(CauseKind::Prompt(prompt.name.as_str().into()), "the answer to the prompt for")
                }
                _ if prompt.encrypted => unknown(CauseKind::Random, "the salted hash of"),
                Some(default) => self.render_for_play(default)?.to_text().unwrap_or_default().into(),
                None => "None".into(),
            };
            table.insert(prompt.name, Definition { value, location: prompt.location });
        }
        Ok(Arc::new(table))
    }

    /// Tells whether the playbook goes on.
    fn play(&mut self, playbook: &str, play: &Play, is_reached: bool) -> Result<bool, Stop> {
        self.store.enter_playbook(&play.folder, &self.input.loader);
        self.play = PlayVars::new(play.folder.clone(), play.vars.clone());
        self.play.roles = play.roles.clone();
        self.play.read_files(&play.spec.vars_files, &[], self.input, &self.store, self.environment)?;
        self.play.prompts = self.prompts(play)?;
        let selection = self.select(play)?;
        let name = play
            .spec
            .setting("name")
            .map(|(raw, _)| self.render_for_play(&raw).ok().and_then(|name| name.public_text()).ok_or(raw));
        self.play.name = name.map_or_else(
            || selection.patterns.join(",").into(),
            |name| name.unwrap_or_else(|raw| raw.to_text().unwrap_or_default()),
        );
        self.play.list_hosts(selection.in_inventory_order.clone());
        self.play.hosts_doubt = selection.doubt.clone();
        self.hosts.grow_to(self.store.inventory.hosts().len());
        self.play.survivors_doubt =
            selection.hosts.iter().find_map(|(host, _)| self.hosts[*host].may_have_left.clone());
        let sizes = self.batch_sizes(play, selection.hosts.len())?;
        let stage = Stage::new(self.input, &self.store, Some(&self.play), None);
        let (number, name, patterns, hosts) =
            (self.play_number, &self.play.name, &selection.patterns, &selection.hosts);
        heard(self.sink.play(&PlayStart {
            number,
            playbook,
            play,
            stage: &stage,
            name,
            patterns,
            hosts,
            batches: sizes.len(),
            is_reached,
        }))?;
        if !is_reached || self.options.lists_only {
            return Ok(is_reached);
        }
        if !sizes.is_empty() {
            self.hosts.start_play();
        }
        for (host, _) in selection.hosts.iter().filter(|(host, _)| self.hosts.has_failed(*host)) {
            self.play.set_removed(*host, true);
        }
        let (mut rest, mut ended) = (selection.hosts.as_slice(), None);
        for size in sizes {
            let (batch, later) = rest.split_at(size);
            rest = later;
            let batch: Vec<Member> =
                batch.iter().map(|(host, doubt)| (*host, doubt.clone().or_else(|| ended.clone()))).collect();
            self.start_batch(play, &batch, selection.doubt.clone())?;
            self.batch.patterns.clone_from(&selection.patterns);
            if self.play.hosts.len() > selection.hosts.len() {
                self.drop_added_hosts()?;
            }
            self.run_batch(play, &batch)?;
            let counts = |host: HostId| self.hosts.has_failed(host) || self.hosts[host].is_written_off;
            let failed = batch.iter().filter(|(host, _)| counts(*host)).count();
            if self.batch.ends_playbook || failed.saturating_sub(self.batch.failed_before) == batch.len() {
                return Ok(false);
            }
            match self.batch.ends_play.take() {
                Some(None) => break,
                Some(doubt) => ended = doubt,
                None => {}
            }
        }
        Ok(true)
    }

    fn start_batch(&mut self, play: &Play, batch: &[Member], order_doubt: Option<Arc<Cause>>) -> Flow {
        let hosts: Vec<HostId> = batch.iter().map(|(host, _)| *host).collect();
        self.play.start_batch(hosts.clone(), play.roles.clone());
        if let Some(problem) =
            hosts.iter().filter(|host| self.hosts.is_active(**host)).find_map(|host| self.store.broken_file(*host))
        {
            return Err(problem.clone().into());
        }
        let strategy = self.setting(play, "strategy")?.and_then(|(name, _)| name.to_text().ok());
        let strategy = strategy.as_deref().unwrap_or(&self.input.loader.config.strategy);
        self.check_strategy(strategy, play)?;
        let files = &play.spec.vars_files;
        let may_change = files.iter().flat_map(|(names, _)| names).any(|name| name.holds(Contents::TEMPLATE));
        self.batch = Batch {
            changing_files: if may_change { files.clone() } else { Vec::new() },
            is_free: strategy.ends_with("free") || strategy.ends_with("host_pinned"),
            forces_handlers: self.flag_of(play, "force_handlers")?.unwrap_or(self.input.options.force_handlers),
            max_fail_percentage: self
                .setting(play, "max_fail_percentage")?
                .and_then(|(share, _)| share.to_text().ok()?.trim_end_matches('%').parse().ok()),
            failed_before: hosts.iter().filter(|host| self.hosts.has_failed(**host)).count(),
            order_doubt: order_doubt.filter(|cause| cause.kind == CauseKind::Random),
            ..Batch::default()
        };
        Ok(())
    }

    /// A strategy that is not Ansible's own is taken for a linear one, if there is a place that it can come from.
    fn check_strategy(&self, name: &str, play: &Play) -> Flow {
        const OWN: [&str; 4] = ["linear", "free", "host_pinned", "debug"];
        let loader = &self.input.loader;
        let has_plugins = || {
            loader.config.all().origin("DEFAULT_STRATEGY_PLUGIN_PATH").is_some()
                || loader.world.is_dir(&play.folder.join("strategy_plugins"))
        };
        if OWN.contains(&name) || name.contains('.') || has_plugins() {
            return Ok(());
        }
        Err(Diagnostic::error(format!("there is no strategy '{name}'"))
            .at(play.spec.location)
            .suggest(name, OWN)
            .into())
    }

    fn run_batch(&mut self, play: &Play, batch: &[Member]) -> Flow {
        if self.batch.is_free && batch.len() > 1 {
            // A first pass finds what hosts set during the play, which other hosts cannot count on.
            let before = (self.store.clone(), self.play.clone(), self.hosts.clone(), self.batch.clone(), self.start_at);
            let first_step = self.step;
            let _ = self.silently(|this| this.guarded(batch, |this, hosts| this.sections(play, hosts)));
            let racing = self.store.names_set_since(first_step);
            (self.store, self.play, self.hosts, self.batch, self.start_at) = before;
            self.play.racing = Some(Arc::new(racing));
        }
        self.announce_batch(false)?;
        self.guarded(batch, |this, hosts| this.sections(play, hosts))?;
        self.announce_batch(true)?;
        self.store.close(self.play.batch.iter().flat_map(|host| self.hosts[*host].guards.iter()));
        self.hosts.end_batch(&self.play.batch);
        Ok(())
    }

    pub(super) fn read_changing_files(&mut self) -> Flow {
        if !self.batch.changing_files.is_empty() {
            let hosts = self.play.batch.clone();
            self.play.read_files(&self.batch.changing_files, &hosts, self.input, &self.store, self.environment)?;
        }
        Ok(())
    }

    fn announce_batch(&mut self, has_ended: bool) -> Flow {
        heard(self.sink.batch(
            &Stage::new(self.input, &self.store, Some(&self.play), None),
            &self.play.batch,
            has_ended,
        ))
    }

    fn sections(&mut self, play: &Play, hosts: &[HostId]) -> Flow {
        self.play.read_files(&play.spec.vars_files, hosts, self.input, &self.store, self.environment)?;
        let mut has_start = self.start_at.is_none();
        if let Some(wanted) = self.start_at {
            play.sections
                .iter()
                .flatten()
                .for_each(|node| node.each_task(&mut |task| has_start |= tags::starts_at(task, wanted)));
        }
        if has_start {
            self.gather(play, hosts)?;
        }
        if let Some(check) = self.play_argument_check(play)? {
            self.nodes(&[check], hosts)?;
        }
        for section in &play.sections {
            if self.batch.forces_handlers {
                let block = Block { tasks: section.clone(), rescue: Vec::new(), always: vec![Node::Flush] };
                self.nodes(&[Node::Block(Arc::new(block))], hosts)?;
            } else {
                self.nodes(section, hosts)?;
                self.nodes(&[Node::Flush], hosts)?;
            }
        }
        if self.input.loader.dialect.flushes_at_end_of_play() {
            hosts.iter().for_each(|host| self.hosts[*host].rests_in_always = false);
            self.flush(&self.hosts.with_status(hosts, Status::Active))?;
        }
        Ok(())
    }

    /// A task that Ansible puts before those of the play.
    fn implicit_task(&self, play: &Play, name: &str, action: &str, arguments: Value) -> Result<Node, Diagnostic> {
        let mut spec = TaskSpec::implicit(name, action, arguments, play.spec.location);
        if play.spec.keywords.tags.is_empty() {
            spec.keywords.tags.push("always".into());
        }
        spec.keywords.set(Keyword::RunOnce, false.into());
        Ok(Node::Task(self.expander.task(Arc::new(spec), &play.frame)?))
    }

    fn gather(&mut self, play: &Play, hosts: &[HostId]) -> Flow {
        let gathering = self.input.loader.config.gathering;
        if !self.flag_of(play, "gather_facts")?.unwrap_or(gathering != Gathering::Explicit) {
            return Ok(());
        }
        let options = ["gather_subset", "gather_timeout", "fact_path"]
            .into_iter()
            .filter_map(|option| Some((option, play.spec.setting(option)?.0)));
        let task = [self.implicit_task(play, "Gathering Facts", "gather_facts", Value::dict(options))?];
        let (mut members, mut cached) = (Vec::new(), Vec::new());
        for host in self.hosts.with_status(hosts, Status::Active) {
            match if gathering == Gathering::Smart { self.store.has_gathered(host) } else { false.into() } {
                Value::Unknown(unknown) => members.push((host, Some(unknown.cause.clone()))),
                mark if mark.truthy().unwrap_or(false) => cached.push(host),
                _ => members.push((host, None)),
            }
        }
        self.leave_out(&task, &cached, LeftOut::FactsAreCached);
        let start_at = self.start_at.take();
        self.guarded(&members, |this, hosts| this.nodes(&task, hosts))?;
        self.start_at = start_at;
        Ok(())
    }

    /// `validate_argspec`, whose spec is in `NAME.meta.yml` beside the playbook `NAME.yml`.
    fn play_argument_check(&self, play: &Play) -> Result<Option<Node>, Diagnostic> {
        let Some((wanted, location)) =
            self.setting(play, "validate_argspec")?.filter(|(wanted, _)| wanted.truthy().unwrap_or(false))
        else {
            return Ok(None);
        };
        let (loader, name) = (&self.input.loader, wanted.as_str().unwrap_or(&self.play.name));
        let files = ["yml", "yaml", "json"]
            .map(|extension| play.spec.location.file.path().with_extension(format!("meta.{extension}")));
        let meta = files.iter().find(|file| loader.world.is_file(file)).map(|file| loader.yaml(file)).transpose()?;
        let options = meta.as_ref().and_then(|meta| meta.get("argument_specs")?.get(name)?.get("options"));
        let missing = || {
            Diagnostic::error(format!("there is no argument spec '{name}' in {}", loader.show(&files[0]))).at(location)
        };
        let arguments = Value::dict([("argument_spec", options.ok_or_else(missing)?.to_value())]);
        self.implicit_task(
            play,
            &format!("Validating arguments against arg spec {name}"),
            "validate_argument_spec",
            arguments,
        )
        .map(Some)
    }
}
