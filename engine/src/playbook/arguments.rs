//! The many ways to write a task's module and its arguments.

use crate::kv::{self, RAW_PARAMS};
use crate::source::{Diagnostic, Location};
use crate::value::{Dict, Mark, Text, Value};
use crate::yaml::Node;

/// Their text is a command, in which only a few known options are read as `key=value`.
const FREE_FORM: [&str; 6] = ["command", "shell", "raw", "script", "win_command", "win_shell"];
/// They take text that is not `key=value` too.
const TAKE_TEXT: [&str; 10] = [
    "include",
    "include_vars",
    "include_tasks",
    "include_role",
    "import_tasks",
    "import_role",
    "add_host",
    "group_by",
    "set_fact",
    "meta",
];

#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// A dict. Free text is under `_raw_params`.
    pub written: Value,
    /// Templates that give a whole dict of arguments, weakest first. `written` wins over them.
    pub templated: Vec<Value>,
    /// Where each argument's key stands, for those written as YAML.
    pub places: Vec<(Value, Location)>,
    /// Free text was given to a module that takes none.
    pub has_stray_text: bool,
}

/// A module's name without the collection, if that is one of Ansible's own.
pub fn core_name(action: &str) -> &str {
    ["ansible.builtin.", "ansible.legacy.", "ansible.windows."]
        .iter()
        .find_map(|own| action.strip_prefix(own))
        .unwrap_or(action)
}

fn key_values(text: &str, action: &str, node: &Node) -> Result<Dict, Diagnostic> {
    let pairs = kv::parse_kv(text, FREE_FORM.contains(&core_name(action)))
        .map_err(|problem| Diagnostic::error(problem).at(node.location))?;
    let written = node.to_value();
    // Text that is not a template as a whole, such as `!unsafe`, has no template in its parts either.
    let value = |text: String| match written.revealed() {
        Value::Str(whole) if whole.mark() == Mark::Trusted => Text::new(text, Mark::Trusted).into(),
        Value::Template(whole) if whole.text.mark() == Mark::Trusted => {
            Value::renderable(Text::new(text, Mark::Trusted), Some(node.location))
        }
        Value::Str(whole) => Text::new(text, whole.mark().inherited()).into(),
        _ => Value::renderable(Text::new(text, Mark::Plain), Some(node.location)),
    };
    let keep_secret = |value: Value| if matches!(written, Value::Secret(_)) { value.secret() } else { value };
    Ok(pairs.into_iter().map(|(key, text)| (key, keep_secret(value(text)))).collect())
}

impl Arguments {
    /// `module: ARGUMENTS`, with the task's `args:` keyword.
    pub fn read(action: &str, given: &Node, extra: Option<&Node>) -> Result<Self, Diagnostic> {
        let mut arguments = Self::from_keyword(extra)?;
        match given.as_str() {
            Some(text) => arguments.add(&key_values(text, action, given)?),
            None if given.is_null() => {}
            None if given.as_map().is_some() => arguments.add_node(given),
            None => {
                let problem =
                    format!("the arguments of {action} must be a dict or a string, but this is {}", given.describe());
                return Err(Diagnostic::error(problem).at(given.location));
            }
        }
        Ok(arguments.with_text_sorted_out(action))
    }

    /// `action: module ARGUMENTS`, or `action: {module: ..., ...}`. Returns the module too.
    pub fn read_action(given: &Node, extra: Option<&Node>) -> Result<(Value, Self), Diagnostic> {
        let refuse = |problem: String| Diagnostic::error(problem).at(given.location);
        let named = given.get("module").unwrap_or(given);
        let text = named
            .as_str()
            .ok_or_else(|| refuse("an action must be a string, or a dict with the key 'module'".into()))?;
        let words = kv::split_args(text).map_err(refuse)?;
        let (action, rest) = words.split_first().ok_or_else(|| refuse("the action is empty".into()))?;
        let action = action.trim();
        let mut arguments = Self::from_keyword(extra)?;
        arguments.add_node(given);
        arguments.add(&key_values(&rest.join(" "), action, named)?);
        arguments.remove("module");
        match arguments.remove("args") {
            Some(Value::Dict(nested)) => arguments.add(&nested),
            Some(nested) => arguments.add(&key_values(nested.as_str().unwrap_or(""), "", named)?),
            None => {}
        }
        let module = Value::renderable(Text::new(action, Mark::Plain), Some(named.location));
        Ok((module, arguments.with_text_sorted_out(action)))
    }

    fn from_keyword(extra: Option<&Node>) -> Result<Self, Diagnostic> {
        let mut arguments = Self { written: Dict::default().into(), ..Self::default() };
        match extra.map(|node| (node, node.to_value())) {
            Some((node, _)) if node.as_map().is_some() => arguments.add_node(node),
            Some((_, template @ Value::Template(_))) => arguments.templated.push(template),
            Some((node, other)) if !other.is_none() => {
                return Err(Diagnostic::error("args must be a dict, or a template that gives one").at(node.location));
            }
            _ => {}
        }
        Ok(arguments)
    }

    fn add_node(&mut self, node: &Node) {
        let entries = node.as_map().unwrap_or_default().iter();
        self.add(&entries.map(|(key, value)| (key.to_value().revealed(), value.to_value())).collect());
        self.places.extend(node.as_map().unwrap_or(&[]).iter().map(|(key, _)| (key.to_value(), key.location)));
    }

    fn add(&mut self, more: &Dict) {
        let known = self.written.as_dict().into_iter().chain([more]).flat_map(|dict| dict.known().clone());
        self.written = Value::dict(known.map(|(key, value)| (key.unrendered(), value)));
    }

    fn remove(&mut self, key: &str) -> Option<Value> {
        let removed = self.written.get(key)?.clone();
        let kept = self.written.as_dict()?.known().iter().filter(|(known, _)| known.as_str() != Some(key));
        self.written = Value::dict(kept.map(|(key, value)| (key.clone(), value.clone())));
        Some(removed)
    }

    fn with_text_sorted_out(mut self, action: &str) -> Self {
        let name = core_name(action);
        if !FREE_FORM.contains(&name) && !TAKE_TEXT.contains(&name) && !action.contains("{{") {
            match self.written.get(RAW_PARAMS).map(Value::revealed) {
                Some(Value::Template(_)) => {
                    let template = self.remove(RAW_PARAMS);
                    self.templated.extend(template);
                }
                Some(_) => self.has_stray_text = true,
                None => {}
            }
        }
        self
    }

    pub(super) fn take_cmd_as_text(&mut self) -> Result<(), Diagnostic> {
        let Some(command) = self.remove("cmd") else { return Ok(()) };
        if self.get(RAW_PARAMS).is_some_and(|text| text.as_str() != Some("")) {
            return Err(Diagnostic::error("a command is given both as free text and as `cmd`"));
        }
        self.add(&Dict::from_iter([(RAW_PARAMS, command)]));
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.written.get(key)
    }

    pub fn place_of(&self, key: &Value) -> Option<Location> {
        self.places.iter().rfind(|(known, _)| known == key).map(|(_, location)| *location)
    }
}
