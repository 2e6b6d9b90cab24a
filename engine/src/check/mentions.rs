//! The names that the files of a run may use, even in a task that is skipped or a branch that is not taken.

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::Whole;
use super::words::text_of;
use crate::jinja::{Environment, Outline};
use crate::kv::parse_kv;
use crate::simulate::FileKind;
use crate::source::Location;
use crate::value::{Name, NameSet, Value};
use crate::yaml::Node;

#[derive(Default)]
pub struct Mentions {
    in_jinja: FxHashSet<EcoString>,
    /// The variables of its templates, and those of them under `default` or `is defined`.
    variables: NameSet,
    guarded: NameSet,
    /// The keys of YAML files, with their places.
    keys: FxHashMap<EcoString, Vec<Location>>,
}

impl Mentions {
    pub fn of(whole: &Whole) -> Self {
        let (mut mentions, environment, loader) = (Self::default(), whole.run.environment, &whole.run.input.loader);
        for (file, kind) in whole.files {
            match kind {
                FileKind::Source => mentions.add(Outline::of_template(&text_of(loader, *file), environment)),
                _ => loader.yaml(file.path()).iter().for_each(|root| mentions.add_yaml(root, environment)),
            }
        }
        let of_inventory = whole.readings.iter().filter_map(|reading| reading.origins.first());
        of_inventory.for_each(|winner| mentions.add_value(&winner.written, environment));
        mentions
    }

    /// Apart from its own definitions, which are at these places.
    pub fn has(&self, name: &str, definitions: impl Iterator<Item = Location>) -> bool {
        let own: FxHashSet<_> = definitions.map(|at| (at.file, at.line)).collect();
        self.in_jinja.contains(name)
            || self.keys.get(name).into_iter().flatten().any(|at| !own.contains(&(at.file, at.line)))
    }

    /// Whether some template reads it, and none allows for its absence.
    pub fn needs(&self, name: Name) -> bool {
        self.variables.contains(&name) && !self.guarded.contains(&name)
    }

    pub fn is_key(&self, name: &str) -> bool {
        self.keys.contains_key(name)
    }

    fn add(&mut self, outline: Option<Outline>) {
        self.variables.extend(outline.iter().flat_map(Outline::variables));
        self.guarded.extend(outline.iter().flat_map(Outline::guarded_variables));
        self.in_jinja.extend(outline.iter().flat_map(Outline::mentions));
    }

    fn add_value(&mut self, value: &Value, environment: &Environment) {
        match value {
            _ if !value.holds(crate::value::Contents::TEMPLATE) => {}
            Value::Secret(inner) => self.add_value(inner, environment),
            Value::List(_) | Value::Dict(_) => value.children().for_each(|item| self.add_value(item, environment)),
            template => self.add(Outline::of_written(template, environment)),
        }
    }

    fn add_yaml(&mut self, node: &Node, environment: &Environment) {
        node.as_seq().into_iter().flatten().for_each(|item| self.add_yaml(item, environment));
        for (key, value) in node.as_map().into_iter().flatten() {
            key.as_str().into_iter().for_each(|name| self.keys.entry(name.into()).or_default().push(key.location));
            self.add_yaml(value, environment);
        }
        // Which strings are conditions depends on where they are used, so each that parses as one counts.
        let outline = node.as_scalar().and_then(|written| Outline::of_written(written, environment));
        if let (None, Some(Value::Str(text))) = (&outline, node.as_scalar()) {
            // As in `debug: var=port`.
            for (_, value) in parse_kv(text, false).unwrap_or_default().iter().filter(|(key, _)| key == "var") {
                self.add(Outline::of_expression(value, environment));
            }
        }
        self.add(outline);
    }
}
