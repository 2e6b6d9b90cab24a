use super::prelude::*;
use crate::kv::RAW_PARAMS;
use crate::playbook::{Module, ModuleKind};
use crate::plugin_source::{ModuleOption, ModuleSpec};
use crate::source::nearest;
use crate::value::Dict;

pub const RULE: Rule = Rule {
    name: "module-option",
    summary: "A module is given an option that it lacks, misses one, or gets a value outside its choices.",
    manual: "\
The module refuses its arguments on the host. playsim knows the options of `ansible.builtin`, `ansible.posix` and \
`community.general` as they come with each release, and reads those of an installed collection from its documentation. \
The project's own modules are not examined, since nothing holds their documentation to their code.",
    example: Example(
        "
-- file: {path: /srv/app, state: present}
+- file: {path: /srv/app, state: directory}",
    ),
    is_default: true,
    start: || Box::new(ModuleOptions),
};

/// Their actions hand any option on to the module that suits the host.
const DISPATCHERS: [&str; 4] = ["package", "service", "gather_facts", "yum"];

struct ModuleOptions;

fn spec_of<'m>(module: &'m Module, loader: &Loader) -> Option<&'m ModuleSpec> {
    let is_published = module.files.iter().all(|file| file.iter().any(|part| part == "ansible_collections"));
    module.spec(loader).filter(|spec| is_published && module.kind.runs_on_host() && spec.has_all_options)
}

fn is_given(args: &Dict, option: &ModuleOption) -> bool {
    let is_set = |name: &EcoString| args.lookup(&name.clone().into()).is_some_and(|value| !value.is_none());
    option.aliases.iter().chain([&option.name]).any(is_set)
}

/// Whether it is given for certain, and is not empty.
fn has_value(args: &Dict, spec: &ModuleSpec, name: &str) -> bool {
    let names = spec.option(name).into_iter().flat_map(|option| option.aliases.iter().chain([&option.name]));
    let values = names.filter_map(|name| args.lookup(&name.clone().into()));
    values
        .into_iter()
        .any(|it| !it.is_none() && !it.holds(Contents::TEMPLATE | Contents::UNKNOWN) && it.as_str() != Some(""))
}

fn refused_choice(option: &ModuleOption, value: &Value) -> Option<EcoString> {
    // Ansible maps a boolean to a choice such as `yes`, and a null to the default. `*regex*` stands for any text.
    let is_checked = matches!(value, Value::Str(_))
        && !option.choices.is_empty()
        && !option.choices.iter().any(|choice| choice.starts_with('*'));
    let text = value.to_text().ok().filter(|_| is_checked)?;
    let is_choice = |word: &str| option.choices.iter().any(|choice| choice == word.trim());
    let is_switch = value.as_ansible_bool().is_some()
        && option.choices.iter().any(|choice| Value::from(choice.clone()).as_ansible_bool().is_some());
    (!text.is_empty() && !is_switch && !is_choice(&text) && !text.split(',').all(is_choice)).then_some(text)
}

struct Problem {
    option: EcoString,
    message: String,
    help: String,
}

fn unknown_option(module: &Module, spec: &ModuleSpec, key: &str) -> Problem {
    let known = spec.options.iter().flat_map(|one| one.aliases.iter().chain([&one.name]));
    let help = match nearest(key, known.map(EcoString::as_str)).first() {
        Some(near) => format!("did you mean '{near}'?"),
        None => {
            format!("remove it, or move it out to the task if it is a keyword; see ansible-doc {}", module.full_name)
        }
    };
    Problem { option: key.into(), message: format!("{} has no option '{key}'", module.short_name), help }
}

/// `is_whole` says that nothing else adds to `args`.
fn problems(module: &Module, spec: &ModuleSpec, args: &Dict, is_whole: bool) -> Vec<Problem> {
    let (name, mut found) = (&module.short_name, Vec::new());
    let takes_any = DISPATCHERS.contains(&name.as_str()) || module.kind == ModuleKind::Setup;
    for (key, value) in args.known().iter().filter(|(_, value)| !matches!(value, Value::Omit)) {
        let Value::Str(key) = key else { continue };
        match spec.option(key) {
            None if takes_any || key.starts_with('_') || key.contains('{') => {}
            None if value.as_unknown().is_some_and(|unknown| unknown.may_be_absent()) => {}
            // It may be `omit`, which only the values tell.
            None if matches!(value, Value::Template(template) if template.text.contains("omit")) => {}
            None => found.push(unknown_option(module, spec, key)),
            Some(option) => found.extend(refused_choice(option, value).map(|text| Problem {
                option: key.shared().clone(),
                message: format!("{name} does not take '{text}' for {}", option.name),
                help: format!("use one of {}", option.choices.join(", ")),
            })),
        }
    }
    let of_copy = [vec![EcoString::from("src"), "content".into()]];
    let of_action = if module.kind == ModuleKind::Copy { &of_copy[..] } else { &[] };
    let of_module = |message: String, help: &str| Problem { option: EcoString::new(), message, help: help.into() };
    for names in spec.mutually_exclusive.iter().chain(of_action) {
        let given = Vec::from_iter(names.iter().filter(|one| has_value(args, spec, one)).map(EcoString::as_str));
        found.extend(
            (given.len() > 1).then(|| of_module(format!("{name} takes only one of {}", given.join(", ")), "keep one")),
        );
    }
    // A misspelt option is also a missing one.
    if found.is_empty() && is_whole && args.more().is_none() && args.lookup(&RAW_PARAMS.into()).is_none() && !takes_any
    {
        // An option's default can satisfy `required_one_of`, and the catalog has no defaults.
        let required = spec.options.iter().filter(|one| one.is_required && one.name != "free_form");
        let required = Vec::from_iter(required.map(|one| vec![one.name.clone()]));
        for names in required.iter().chain(of_action) {
            if !names.iter().any(|one| spec.option(one).is_none_or(|option| is_given(args, option))) {
                found.push(of_module(format!("{name} needs {}", names.join(" or ")), "add it"));
            }
        }
    }
    found
}

impl Problem {
    fn report(self, task: &Written, hosts: &Hosts, loader: &Loader, out: &mut Collector) {
        let finding = Finding::new(&RULE, task.spec.location, self.message.as_str(), self.help).on(hosts);
        out.add((task.spec.location, &self.message), finding.within_task(task.place_of(&self.option, loader)));
    }
}

impl Check for ModuleOptions {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (spec, loader) = (&at.event.task.spec, &at.input.loader);
        let is_computed = spec.arguments.written.holds(Contents::TEMPLATE) || !spec.arguments.templated.is_empty();
        let module = at.written.module.as_deref().filter(|_| !at.written.may_ignore_errors);
        let module = module.filter(|_| is_computed || at.written.has_defaults);
        let Some((module, options)) = module.and_then(|module| Some((module, spec_of(module, loader)?))) else {
            return;
        };
        for run in at.runs() {
            let found = run.args().map(|args| problems(module, options, args, true)).unwrap_or_default();
            found.into_iter().for_each(|problem| problem.report(at.written, &run.hosts, loader, out));
        }
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let loader = &whole.run.input.loader;
        for task in whole.written.tasks.values().filter(|task| !task.may_ignore_errors) {
            let (Some(module), Some(args)) = (&task.module, task.spec.arguments.written.as_dict()) else { continue };
            let Some(options) = spec_of(module, loader).filter(|_| !out.fails_at(task.spec.location)) else { continue };
            let is_whole = task.spec.arguments.templated.is_empty() && !task.has_defaults;
            for problem in problems(module, options, args, is_whole) {
                problem.report(task, &Hosts::default(), loader, out);
            }
        }
    }
}
