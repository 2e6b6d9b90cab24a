//! What a task has read, what it may read once its unknowns are known, and which of that is secret.

use ecow::EcoString;

use super::Recorder;
use crate::diff::converter::Secrets;
use crate::diff::data::Data;
use crate::diff::definitions::{Target, secret_sources};
use crate::diff::mentions::Mentions;
use crate::diff::recording::{Format, Outcome, Print, Status};
use crate::diff::values::{Field, Values};
use crate::jinja::Outline;
use crate::playbook::ModuleKind;
use crate::simulate::TaskEvent;
use crate::source::FileId;
use crate::value::{Contents, HostId, Value};
use crate::vault;

impl Recorder<'_> {
    /// What the templates that the task has read mention. `None` if one of them cannot be read.
    fn mentions_of_files(&mut self, event: &TaskEvent) -> Option<Mentions> {
        let (mut all, environment) = (Mentions::default(), event.step.environment);
        for path in &event.reads.files {
            let outline = self.outlines.entry(FileId::new(path)).or_insert_with(|| {
                let mut mentions = Mentions::default();
                // A file that is no text is no template either.
                let Ok(text) = environment.loader.text(path) else { return Some(mentions.into()) };
                mentions.add_outline(&Outline::of_template(&text, environment)?);
                Some(mentions.into())
            });
            match outline {
                Some(mentions) => all.extend(mentions),
                None if event.task.kind() == ModuleKind::Template => return None,
                None => {}
            }
        }
        Some(all)
    }

    /// For a task that an unknown may make read more than it has, or that runs a module on the controller.
    fn mentions(&mut self, event: &TaskEvent) -> Mentions {
        let mut mentions = Mentions::of_task(event.task, event.step.environment);
        self.play.keywords.iter().for_each(|(_, raw)| mentions.add_value(raw, event.step.environment));
        let renders_files =
            !matches!(event.task.kind(), ModuleKind::Copy | ModuleKind::Command) || mentions.opens_files;
        match renders_files.then(|| self.mentions_of_files(event)) {
            Some(Some(more)) => mentions.extend(&more),
            Some(None) => mentions.computes_names = true,
            None => {}
        }
        mentions
    }

    pub(super) fn note_variables(&mut self, at: usize, event: &TaskEvent, hosts: &[HostId], first_outcome: usize) {
        let outcomes = &self.recording.tasks[at].outcomes[first_outcome..];
        let has =
            |is_wanted: &dyn Fn(&Outcome) -> bool| self.setup.format != Format::One && outcomes.iter().any(is_wanted);
        let (is_open, is_local) = (has(&Outcome::is_open), has(&runs_on_controller));
        let has_secret =
            outcomes.iter().any(|outcome| outcome.values.find(&|data| matches!(data, Data::Secret(_))).is_some());
        let (lacks_file, lacks_plugin) = (has(&|outcome| has_unknown_source(outcome, event)), has(&has_unknown_plugin));
        let is_quiet = event.task.keywords.may_be_quiet(&self.input.loader);
        let mentions = (is_open || is_local).then(|| self.mentions(event));
        let Self { recording, places, converter, definitions, .. } = self;
        let mut target = Target { recording, at, event, hosts, places, converter };
        definitions.note_reads(&mut target);
        let reads_others = |names: &crate::value::NameSet| names.contains(&crate::name!("hostvars"));
        target.recording.tasks[at].reach.reads_other_hosts |= reads_others(&event.reads.names);
        if is_quiet {
            definitions.hidden.extend(&event.reads.names);
            definitions.hidden.extend(mentions.iter().flat_map(Mentions::names));
        } else if has_secret {
            definitions.hidden.extend(secret_sources(&secret_arguments(event), &target));
        }
        if let Some(mut mentions) = mentions {
            definitions.note_mentions(&mut target, &mut mentions);
            let task = &mut recording.tasks[at];
            task.reach.reads_other_hosts |= reads_others(&mentions.variables);
            let is_unread = |name: &EcoString| {
                name.ends_with(".j2") && !task.files.iter().any(|(file, _)| file.ends_with(name.as_str()))
            };
            let may_render = mentions.opens_files
                && mentions.words.contains("template")
                && mentions.file_names.iter().any(is_unread);
            let is_unrendered = lacks_file && event.task.kind() != ModuleKind::Copy;
            task.reach.any_variable |=
                is_open && (mentions.computes_names || may_render || is_unrendered || lacks_plugin);
            if is_open && (mentions.opens_files || lacks_file) {
                task.reach.folders =
                    event.step.stage.search_path().iter().map(|folder| places.of_path(folder)).collect();
            }
            if is_local || (is_open && (mentions.opens_files || lacks_file)) {
                task.reach.file_names.extend(mentions.file_names);
            }
        }
        if has_secret
            && !is_quiet
            && self.setup.secrets == Secrets::Compared
            && event.task.kind() == ModuleKind::Template
        {
            let stored = event.reads.files.iter().filter_map(|path| self.input.loader.world.read(path).ok());
            for text in stored.filter(|stored| !vault::is_encrypted(stored)) {
                self.recording.literal_lines.extend(String::from_utf8_lossy(&text).lines().map(Print::of));
            }
        }
    }
}

/// The task's arguments as they are written, with the secret ones marked.
fn secret_arguments(event: &TaskEvent) -> Value {
    let written = event.task.spec.arguments.written.as_dict().into_iter().flat_map(|dict| dict.known());
    let marked = |(key, raw): (&Value, &Value)| match key.as_str().is_some_and(|key| event.step.is_secret_argument(key))
    {
        true => raw.clone().secret(),
        false => event.step.environment.loader.secret_names.marked(raw.clone()),
    };
    written.filter(|(_, raw)| raw.holds(Contents::TEMPLATE)).map(marked).collect()
}

fn keyword<'o>(outcome: &'o Outcome, name: &str) -> Option<&'o Data> {
    let mut all = [&outcome.values].into_iter().chain(outcome.values.listed().iter().map(|item| &item.values));
    all.find_map(|values| values.get(Field::Keywords)?.get(name))
}

fn runs_on_controller(outcome: &Outcome) -> bool {
    keyword(outcome, "connection").is_some_and(|name| name.as_text().is_some_and(|name| name == "local"))
}

/// Any variable may be an option of a plugin that playsim has not seen.
fn has_unknown_plugin(outcome: &Outcome) -> bool {
    matches!(keyword(outcome, "port"), Some(Data::Unknown(unknown)) if unknown.cause.starts_with("the options of the plugin"))
}

/// Whether it renders or delivers a file whose name is unknown.
fn has_unknown_source(outcome: &Outcome, event: &TaskEvent) -> bool {
    let lacks_name = |values: &Values| {
        let source =
            values.get(Field::Args).map(|args| args.get("src").or(args.get(crate::kv::RAW_PARAMS)).unwrap_or(args));
        values.get(Field::Content).is_some_and(Data::is_partial) && source.is_none_or(Data::is_partial)
    };
    let mut all = [&outcome.values].into_iter().chain(outcome.values.listed().iter().map(|item| &item.values));
    outcome.status != Status::Skip
        && (all.any(lacks_name)
            || (event.task.module.is_none()
                && outcome.is_partial
                && event.reads.files.is_empty()
                && keyword(outcome, "connection").is_none()))
}
