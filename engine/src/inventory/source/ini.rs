//! INI inventories, whose values are Python literals where they can be.

use std::mem::take;

use indexmap::IndexMap;

use super::Builder;
use crate::budget::Meter;
use crate::inventory::GroupId;
use crate::python::{Literals, is_space, literal_eval, shlex_split};
use crate::source::{Diagnostic, FileId, Location};
use crate::value::{Contents, Definition, List, ListKind, Name, Value, VarTable};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Hosts,
    Vars,
    Children,
}

/// A group that has been mentioned, and has yet to get a section of hosts or children.
struct Undeclared {
    location: Location,
    /// Those that list it as a child. None if it only has variables.
    parents: Vec<(GroupId, Location)>,
}

struct Reader<'a, 'b> {
    builder: &'a mut Builder<'b>,
    encrypted: bool,
    group: GroupId,
    section: Section,
    vars: VarTable,
    undeclared: IndexMap<String, Undeclared>,
}

pub fn read(builder: &mut Builder, bytes: &[u8], encrypted: bool, file: FileId) -> Result<(), Diagnostic> {
    let _meter = Meter::start();
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    let mut reader = Reader {
        builder,
        encrypted,
        group: GroupId::UNGROUPED,
        section: Section::Hosts,
        vars: VarTable::default(),
        undeclared: IndexMap::new(),
    };
    let is_line_end = |c| matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut lines = text.split(is_line_end).map(|line| line.trim_matches(is_space)).zip(1..);
    let outcome = lines.try_for_each(|(line, number)| reader.line(line, file.at(number, 0)));
    reader.store_vars();
    outcome?;
    let Some((name, Undeclared { location, parents })) =
        reader.undeclared.iter().min_by_key(|(_, group)| group.location.line)
    else {
        return Ok(());
    };
    let role = if parents.is_empty() { "has variables" } else { "is listed as a child" };
    let error = Diagnostic::error(format!("the group '{name}' {role}, but is not declared")).at(*location);
    let groups = reader.builder.inventory.groups().iter().map(|group| group.name.as_str());
    Err(error.help(format!("add a section [{name}], which may be empty")).suggest(name, groups))
}

/// A group's name, and the rest of the text.
fn take_name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c| c == ':' || c == ']' || is_space(c)).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

fn is_blank(rest: &str) -> bool {
    rest.trim_start_matches(is_space).chars().next().is_none_or(|c| c == '#')
}

/// The group's name and the word after its colon.
fn header(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = take_name(line.strip_prefix('[')?)?;
    let (tag, rest) = rest.split_once(']')?;
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    let kind = if tag.is_empty() { "hosts" } else { tag.strip_prefix(':').filter(is_word)? };
    is_blank(rest).then_some((name, kind))
}

impl Reader<'_, '_> {
    fn line(&mut self, line: &str, location: Location) -> Result<(), Diagnostic> {
        let refuse = |message: &str| Diagnostic::error(message).at(location);
        if line.is_empty() || line.starts_with(['#', ';']) {
            return Ok(());
        }
        let misread = if line.starts_with('\u{feff}') {
            Some("Ansible takes the byte-order mark for a part of this line")
        } else {
            line.contains(char::REPLACEMENT_CHARACTER).then_some("this line is not UTF-8, so Ansible garbles it")
        };
        if let Some(cause) = misread {
            self.builder.loader.warnings.add(
                refuse(cause)
                    .help("save the file as UTF-8 without a byte-order mark")
                    .harms(crate::source::Harm::LostInput),
            );
        }
        if let Some((name, kind)) = header(line) {
            return self.open_section(name, kind, location);
        }
        if line.starts_with('[') && line.ends_with(']') {
            return Err(refuse("a section's name cannot be empty, or have spaces or a second ':'"));
        }
        match self.section {
            Section::Hosts => self.hosts(line, location),
            Section::Vars => {
                let (key, text) = line.split_once('=').ok_or_else(|| refuse("expected KEY=VALUE"))?;
                let name = Name::new(key.trim_matches(is_space));
                if self.vars.contains_key(&name) {
                    self.store_vars();
                }
                let text = text.trim_matches(is_space);
                if text.contains(" # ") && literal_eval(text, Literals::Python).is_none() {
                    let warning = Diagnostic::warning(format!(
                        "Ansible reads the '#' and what follows as part of {}",
                        name.as_str()
                    ));
                    self.builder.loader.warnings.add(
                        warning
                            .at(location)
                            .help("put a comment on a line of its own")
                            .harms(crate::source::Harm::LostInput),
                    );
                }
                self.vars.insert(name, self.definition(text, location));
                Ok(())
            }
            Section::Children => {
                let (name, _) = take_name(line)
                    .filter(|(_, rest)| is_blank(rest))
                    .ok_or_else(|| refuse("expected one group's name"))?;
                if let Some(child) = self.builder.inventory.group_named(name) {
                    return self.builder.child(self.group, child, location);
                }
                let child =
                    self.undeclared.entry(name.to_owned()).or_insert(Undeclared { location, parents: Vec::new() });
                child.parents.push((self.group, location));
                Ok(())
            }
        }
    }

    fn open_section(&mut self, name: &str, kind: &str, location: Location) -> Result<(), Diagnostic> {
        self.store_vars();
        self.section = match kind {
            "hosts" => Section::Hosts,
            "vars" => Section::Vars,
            "children" => Section::Children,
            _ => {
                let error = Diagnostic::error(format!("a section is of vars or of children, not of '{kind}'"));
                return Err(error.at(location).suggest(kind, ["vars", "children", "hosts"]));
            }
        };
        let known_groups = self.builder.inventory.groups().len();
        self.group = self.builder.inventory.add_group(name);
        let name = self.builder.inventory.group(self.group).name.to_string();
        if self.section != Section::Vars {
            self.declare(self.group)?;
        } else if self.group.index() == known_groups {
            self.undeclared.entry(name).or_insert(Undeclared { location, parents: Vec::new() });
        }
        Ok(())
    }

    /// Gives a group the parents that have been waiting for it.
    fn declare(&mut self, group: GroupId) -> Result<(), Diagnostic> {
        let waiting = self.undeclared.swap_remove(self.builder.inventory.group(group).name.as_str());
        let mut parents = waiting.into_iter().flat_map(|waiting| waiting.parents);
        parents.try_for_each(|(parent, location)| self.builder.child(parent, group, location))
    }

    fn store_vars(&mut self) {
        self.builder.group_vars(self.group, take(&mut self.vars));
    }

    fn hosts(&mut self, line: &str, location: Location) -> Result<(), Diagnostic> {
        let refuse = |message: &str| Diagnostic::error(message).at(location);
        let words = shlex_split(line, true)
            .map_err(|cause| refuse(&format!("the line cannot be split into words: {cause}")))?;
        let Some((entry, assignments)) = words.split_first() else { return Ok(()) };
        if entry.ends_with(':') || entry == "---" {
            return Err(refuse("a host's name cannot be '---' or end with ':'"));
        }
        let mut vars = VarTable::with_capacity_and_hasher(assignments.len(), Default::default());
        for assignment in assignments {
            let (key, text) = assignment.split_once('=').ok_or_else(|| {
                refuse("a word after the host's name is not KEY=VALUE").help("a value with spaces needs quotes")
            })?;
            vars.insert(Name::new(key), self.definition(text, location));
        }
        self.builder.hosts(entry, self.group, vars, location)
    }

    fn definition(&self, text: &str, location: Location) -> Definition {
        let loader = self.builder.loader;
        let mut value = match literal_eval(text, Literals::Python) {
            Some(Value::Bytes(bytes)) if !loader.dialect.renders_ini_bytes() => {
                let value = loader.as_project(|project| project.unsafe_text(&String::from_utf8_lossy(&bytes)));
                return Definition { value: if self.encrypted { value.secret() } else { value }, location };
            }
            Some(Value::Bytes(bytes)) => String::from_utf8_lossy(&bytes).as_ref().into(),
            literal => literal.unwrap_or_else(|| text.into()),
        };
        if loader.dialect.ini_sequences_are_lists() {
            value = with_plain_lists(&value);
        }
        let mark = loader.as_project(|project| project.written_mark());
        value =
            value.map_leaves(&|leaf| if let Value::Str(text) = leaf { text.marked(mark).into() } else { leaf.clone() });
        value = value.with_templates(Some(location));
        if self.encrypted {
            value = value.map_leaves(&|leaf| leaf.clone().secret());
        }
        Definition { value, location }
    }
}

fn with_plain_lists(value: &Value) -> Value {
    match value {
        _ if !value.holds(Contents::EXOTIC_LIST) => value.clone(),
        Value::List(list) => {
            let plain = List::new(ListKind::List, list.members().iter().map(with_plain_lists).collect());
            if list.is_ordered() { plain } else { plain.unordered() }.into()
        }
        other => other.map_children(with_plain_lists),
    }
}
