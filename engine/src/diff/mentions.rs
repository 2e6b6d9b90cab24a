//! What a task or a definition names, in any branch. It bounds what an unknown may make it read.

use ecow::EcoString;
use rustc_hash::FxHashSet;

use crate::jinja::{Environment, Expression, Outline};
use crate::playbook::{ModuleKind, Task};
use crate::value::{Contents, Name, NameSet, Value};

/// The lookups of `with_NAME` that read no file.
const LIST_LOOKUPS: [&str; 10] = [
    "dict",
    "flattened",
    "indexed_items",
    "inventory_hostnames",
    "items",
    "list",
    "nested",
    "sequence",
    "subelements",
    "together",
];

#[derive(Clone, Default)]
pub(super) struct Mentions {
    pub variables: NameSet,
    /// Its attributes and strings. Behind `hostvars` or `vars`, each may be a variable's name.
    pub words: FxHashSet<EcoString>,
    /// The last parts of what may be paths: each may be a file or a folder.
    pub file_names: FxHashSet<EcoString>,
    pub computes_names: bool,
    /// Whether it runs a lookup, or includes a file that it does not spell out.
    pub opens_files: bool,
}

impl Mentions {
    pub fn of_task(task: &Task, environment: &Environment) -> Self {
        let (mut mentions, spec, keywords) = (Self::default(), &task.spec, &task.keywords);
        let options = spec.each.iter().flat_map(|each| {
            [&each.variable, &each.index_variable, &each.extended, &each.all_items, &each.label, &each.pause]
        });
        let single = keywords.written().flat_map(|keyword| keywords.values(keyword));
        let values = [&spec.action, &spec.arguments.written].into_iter().chain(&spec.arguments.templated);
        let values = values.chain(spec.each.iter().map(|each| &each.items)).chain(options.flatten()).chain(single);
        let values = values.chain(&keywords.environment).chain(&keywords.module_defaults).chain(&keywords.tags);
        values.chain(spec.timing.iter().map(|(_, raw)| raw)).for_each(|raw| mentions.add_value(raw, environment));
        let conditions =
            [&keywords.when, &spec.changed_when, &spec.failed_when, &spec.until, &spec.assertions].into_iter();
        let conditions = conditions.chain(spec.each.iter().map(|each| &each.break_when)).flatten();
        let projections = spec.register.iter().filter_map(|register| register.projection.as_ref());
        let shown = spec.arguments.get("var").filter(|_| task.kind() == ModuleKind::Debug);
        for written in conditions.chain(projections).map(|one: &Expression| &one.written).chain(shown) {
            Outline::of_written(&written.revealed(), environment)
                .iter()
                .for_each(|outline| mentions.add_outline(outline));
        }
        // A key may be a template too, and a variable may be given by a name that is one.
        for key in spec.arguments.written.as_dict().into_iter().flat_map(|dict| dict.known().keys()) {
            mentions.add_value(&key.with_templates(None), environment);
        }
        mentions.computes_names |= shown.is_some_and(|name| name.holds(Contents::TEMPLATE));
        if task.kind() == ModuleKind::ValidateArgumentSpec {
            let options = spec.arguments.get("argument_spec").and_then(Value::as_dict).into_iter();
            mentions
                .variables
                .extend(options.flat_map(|all| all.known().keys()).filter_map(Value::as_str).map(Name::new));
        }
        let lookup = spec.each.as_ref().and_then(|each| each.lookup.as_ref()?.rsplit('.').next());
        mentions.opens_files |= lookup.is_some_and(|name| !LIST_LOOKUPS.contains(&name));
        mentions.computes_names |= lookup.is_some_and(|name| name == "vars" || name == "varnames");
        mentions
    }

    pub fn add_value(&mut self, raw: &Value, environment: &Environment) {
        match raw {
            Value::Template(template) => {
                self.add_paths(&template.text, false);
                Outline::of_template(&template.text, environment).iter().for_each(|outline| self.add_outline(outline));
            }
            Value::Str(text) => self.add_paths(text, false),
            Value::Secret(inner) if inner.holds(Contents::TEMPLATE) => self.add_value(inner, environment),
            Value::List(_) | Value::Dict(_) => raw.children().for_each(|item| self.add_value(item, environment)),
            Value::Unknown(unknown) => unknown.candidates.iter().for_each(|one| self.add_value(one, environment)),
            _ => {}
        }
    }

    pub fn add_outline(&mut self, outline: &Outline) {
        let variables = outline.variables();
        self.opens_files |=
            outline.computes_files() || variables.iter().any(|name| ["lookup", "query", "q"].contains(&name.as_str()));
        self.computes_names |= outline.computes_names();
        self.variables.extend(variables);
        for word in outline.mentions() {
            self.add_paths(&word, true);
            self.words.extend(word.split('.').map(EcoString::from));
        }
    }

    /// `may_go_on` is for a text that more may be joined to.
    fn add_paths(&mut self, text: &str, may_go_on: bool) {
        let is_outside = |c: char| !c.is_alphanumeric() && !"._-/+".contains(c);
        for piece in text.split_inclusive(is_outside) {
            let path = piece.trim_end_matches(is_outside);
            let is_url = path.starts_with("//") && !path.starts_with("///");
            // The start of a name may be followed by a gap, and then only its folder is named in full.
            let is_cut = piece.ends_with(['{', '*', '?', '[', '$', '%']) || (may_go_on && path == piece);
            let parts = path.rsplit('/').filter(|part| !part.trim_matches('.').is_empty());
            let wanted = if is_url || !path.contains(['.', '/']) { 0 } else { 1 + usize::from(is_cut) };
            self.file_names.extend(parts.take(wanted).map(EcoString::from));
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.variables.extend(&other.variables);
        self.words.extend(other.words.iter().cloned());
        self.file_names.extend(other.file_names.iter().cloned());
        self.computes_names |= other.computes_names;
        self.opens_files |= other.opens_files;
    }

    /// Every variable that it may read by name.
    pub fn names(&self) -> Vec<Name> {
        let is_view = |name: &Name| matches!(name.as_str(), "hostvars" | "vars" | "ansible_facts");
        let is_indirect = self.variables.iter().any(is_view) || (self.opens_files && self.words.contains("vars"));
        let is_name = |word: &&EcoString| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
        let words = self.words.iter().filter(|_| is_indirect).filter(is_name).map(|word| Name::new(word));
        self.variables.iter().copied().chain(words).collect()
    }
}
