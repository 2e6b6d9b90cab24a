//! The facts that the source of a module, an action plugin or one of their helpers can return.

use ecow::{EcoString, eco_format};

use super::syntax::Token::{Group, Operator, Text, Word};
use super::syntax::{Cursor, Statement, Token, argument_keys, dict_keys, items, parse, walk};

const KEY: &str = "ansible_facts";
/// What an action plugin reads its host's variables from.
const INPUTS: [&str; 4] = ["task_vars", "hostvars", "variables", "_task_vars"];
const DOCUMENTATION: [&str; 3] = ["DOCUMENTATION", "EXAMPLES", "RETURN"];

/// Names of facts, with `None` where the source shows none.
type Keys<'a> = Vec<Option<&'a str>>;

#[derive(Debug, Default)]
pub struct ModuleSource {
    /// The names that it can return under `ansible_facts`, or `None` if it does not show them all.
    pub facts: Option<Vec<EcoString>>,
    /// The dotted names of what it imports, with a leading dot for each level of a relative import.
    pub imports: Vec<EcoString>,
    /// The modules that an action plugin runs by name.
    pub runs: Vec<EcoString>,
}

pub fn read_module(source: &str, is_python: bool) -> ModuleSource {
    let Some(mut statements) = is_python.then(|| parse(source)).flatten() else {
        // In any language, a program that returns facts has to spell the key.
        let mut code = source.lines().filter(|line| !line.trim_start().starts_with('#'));
        return ModuleSource { facts: (!code.any(|line| line.contains(KEY))).then(Vec::new), ..Default::default() };
    };
    statements.retain(|statement| !is_documentation(statement));
    let mut cache = Vec::new();
    let is_definition = |statement: &&Statement| matches!(statement.tokens[..], [Word("def"), _, _, Operator(":")]);
    for statement in statements.iter().filter(|statement| !is_definition(statement)) {
        walk(&statement.tokens, None, &mut |cursor| cache.push(cursor));
    }
    let code = Code { statements: &statements, cache: &cache };
    let runs = cache.iter().filter_map(|cursor| match (cursor.token, cursor.after) {
        (Word("module_name"), [Operator("="), name, ..]) => name.plain_text(),
        (Word("_execute_module"), [Group('(', arguments), ..]) => arguments.first()?.plain_text(),
        _ => None,
    });
    ModuleSource {
        facts: cache.iter().flat_map(|cursor| code.returned_at(*cursor)).map(|key| key.map(Into::into)).collect(),
        imports: statements.iter().flat_map(imports).collect(),
        runs: runs.map(Into::into).collect(),
    }
}

fn is_documentation(statement: &Statement) -> bool {
    match &statement.tokens[..] {
        [Word(name), Operator("="), Text { .. }] => DOCUMENTATION.contains(name),
        tokens => tokens.iter().all(|token| matches!(token, Text { .. })),
    }
}

fn imports(statement: &Statement) -> Vec<EcoString> {
    let dotted = |tokens: &[Token]| -> String {
        let name = tokens.iter().take_while(|token| **token != Word("as"));
        name.filter_map(|token| if let Word(part) | Operator(part) = token { Some(*part) } else { None }).collect()
    };
    let mut halves = statement.tokens.splitn(2, |token| *token == Word("import"));
    let (head, members) = match (halves.next().unwrap_or_default(), halves.next()) {
        (head, Some([Group('(', members)])) => (head, &members[..]),
        (head, Some(members)) => (head, members),
        (_, None) => return Vec::new(),
    };
    let Some(from) = head.iter().position(|token| *token == Word("from")) else {
        return items(members).map(|member| dotted(member).into()).collect();
    };
    let origin = dotted(&head[from + 1..]);
    let dot = if origin.ends_with('.') { "" } else { "." };
    items(members)
        .map(|member| eco_format!("{origin}{dot}{}", dotted(member)))
        .chain([origin.as_str().into()])
        .collect()
}

struct Code<'t, 'a> {
    statements: &'t [Statement<'a>],
    cache: &'t [Cursor<'t, 'a>],
}

impl<'a> Code<'_, 'a> {
    fn returned_at(&self, cursor: Cursor<'_, 'a>) -> Keys<'a> {
        match (cursor.token, cursor.after) {
            (Word(KEY), [Operator("="), value @ ..]) if cursor.inside == Some('(') => self.keys(first_item(value)),
            (Word("exit_json"), [Group('(', arguments), ..]) if self.spreads_parsed_text(arguments) => vec![None],
            (Text { body: KEY, .. }, [Operator(":"), value @ ..]) if cursor.inside == Some('{') => {
                self.keys(first_item(value))
            }
            // These are judged as a part of their brackets, below.
            (Text { body: KEY, .. }, _) if cursor.inside.is_some() && cursor.before.is_empty() => Vec::new(),
            (Text { body: KEY, .. }, [Word("in" | "not"), ..]) => Vec::new(),
            (Text { body, .. }, _) if *body == KEY || is_written_json(body) => vec![None],
            (Group(bracket, inner), after) if matches!(inner.first(), Some(Text { body: KEY, .. })) => {
                match (bracket, cursor.before) {
                    ('{', _) | ('(', [.., Word("get" | "pop")]) => Vec::new(),
                    ('[', before) if inner.len() == 1 && is_input(before) => Vec::new(),
                    ('[', _) if inner.len() == 1 => match after {
                        [Operator("="), value @ ..] => self.keys(value),
                        _ => added_by(after),
                    },
                    _ => vec![None],
                }
            }
            _ => Vec::new(),
        }
    }

    /// The keys of a literal, or of a variable that is only ever filled from literals.
    fn keys(&self, value: &[Token<'a>]) -> Keys<'a> {
        let [variable @ Word(_)] = value else { return dict_keys(value) };
        let mut is_parameter = false;
        for statement in self.statements.iter().filter(|statement| statement.tokens[0] == Word("def")) {
            walk(&statement.tokens, None, &mut |cursor| is_parameter |= cursor.token == variable);
        }
        let (mut keys, mut is_assigned) = (Vec::new(), false);
        for cursor in self.cache.iter().filter(|cursor| cursor.token == variable) {
            match (cursor.before, cursor.after) {
                ([.., Operator(".")], _) => {}
                (_, [Operator("="), ..]) if cursor.inside == Some('(') => {}
                ([], [Operator("="), value @ ..]) => {
                    is_assigned = true;
                    keys.extend(dict_keys(value));
                }
                (before, [] | [Operator(","), ..]) if ends_with_key(before, cursor.inside) => {}
                (_, after) => keys.extend(added_by(after)),
            }
        }
        keys.extend((is_parameter || !is_assigned).then_some(None));
        keys
    }

    /// Whether `exit_json(**result)` passes on what was parsed from a string, which may hold any key.
    fn spreads_parsed_text(&self, arguments: &[Token]) -> bool {
        let parses =
            |tokens: &[Token]| matches!(tokens, [.., Word("loads" | "load" | "safe_load" | "from_json"), Group(..)]);
        items(arguments).any(|argument| match argument {
            [Operator("**"), variable @ Word(_)] => {
                self.cache.iter().any(|cursor| match (cursor.token == variable, cursor.after) {
                    (true, [Operator("="), value @ ..]) => parses(value),
                    (true, [Operator("."), Word("update"), Group(_, value)]) => parses(value),
                    _ => false,
                })
            }
            [Operator("**"), value @ ..] => parses(value),
            _ => false,
        })
    }
}

fn first_item<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    items(tokens).next().unwrap_or_default()
}

/// The keys that a dictionary gains by what follows its name. Once it is handed on, anything can be added.
fn added_by<'a>(after: &[Token<'a>]) -> Keys<'a> {
    match after {
        [Group('[', key), Operator("="), ..] => vec![if let [key] = &key[..] { key.plain_text() } else { None }],
        [Group('[', _), Operator(","), ..] => vec![None],
        [Group('[', _), ..] | [Operator("."), Word("get" | "items" | "keys" | "values" | "pop"), ..] => Vec::new(),
        [Operator("."), Word("update"), Group('(', arguments), ..] => argument_keys(arguments),
        _ => vec![None],
    }
}

/// Whether what follows these tokens is the value of the key.
fn ends_with_key(tokens: &[Token], inside: Option<char>) -> bool {
    match tokens {
        [.., Word(KEY), Operator("=")] => inside == Some('('),
        [.., Text { body: KEY, .. }, Operator(":")] => true,
        [.., Group('[', key), Operator("=")] => matches!(key[..], [Text { body: KEY, .. }]),
        _ => false,
    }
}

/// Whether the chain of members and indexes that ends here starts at the host's variables.
fn is_input(before: &[Token]) -> bool {
    match before {
        [.., Word(name)] if INPUTS.contains(name) => true,
        [rest @ .., Group('[' | '(', _)] | [rest @ .., Operator("."), Word(_)] => is_input(rest),
        _ => false,
    }
}

fn is_written_json(text: &str) -> bool {
    text.split(KEY).skip(1).any(|after| {
        after.trim_start_matches('\\').strip_prefix('"').is_some_and(|rest| rest.trim_start().starts_with(':'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(source: &str) -> Option<String> {
        read_module(source, true).facts.map(|names| names.join(" "))
    }

    #[test]
    fn a_mention_sets_nothing() {
        for source in [
            "'''Reads ansible_facts.'''\nEXAMPLES = r'''{\"ansible_facts\": 1}''' # ansible_facts=x",
            "os = task_vars['ansible_facts']['os']\nother = task_vars.get('hostvars')[h]['ansible_facts']",
            "if 'ansible_facts' in result: print(result.get('ansible_facts', {}), '{{ ansible_facts.os }}')",
            "def f(ansible_facts=None):\n  pass",
        ] {
            assert_eq!(facts(source).as_deref(), Some(""), "{source}");
        }
    }

    #[test]
    fn literals_show_the_names() {
        for source in [
            "m.exit_json(ansible_facts={'a': f(1, 2), 'b': lambda x, y: 0}, changed=False)",
            "r = {'ansible_facts': dict(a=1)}\nr['ansible_facts']['b'] = 2",
            "found = {'a': 1}\nfound['b'] = found['a']\nr['ansible_facts'] = found",
            "ansible_facts = {}\nansible_facts.update(a=1, b=2)\nm.exit_json(ansible_facts=ansible_facts)",
        ] {
            assert_eq!(facts(source).as_deref(), Some("a b"), "{source}");
        }
    }

    #[test]
    fn anything_else_may_set_any_name() {
        for source in [
            "m.exit_json(ansible_facts=collect())",
            "m.exit_json(ansible_facts={name: 1})",
            "m.exit_json(ansible_facts={'a': 1, **more})",
            "m.exit_json(ansible_facts={'a_' + name: 1})",
            "found = {}\nfill(found)\nm.exit_json(ansible_facts=found)",
            "found = {}\nansible_facts = found\nansible_facts[k] = 1\nm.exit_json(ansible_facts=found)",
            "def end(found):\n  m.exit_json(ansible_facts=found)",
            "r.setdefault('ansible_facts', {})[name] = 1",
            "KEY = 'ansible_facts'",
            "print('{\"ansible_facts\": %s}' % text)",
            "result = json.loads(out)\nm.exit_json(**result)",
        ] {
            assert_eq!(facts(source), None, "{source}");
        }
    }

    #[test]
    fn imports_name_each_possible_file() {
        let source = "import a.b as c, d\nfrom ..e import (f as g, h)\ntry: from . import i";
        assert_eq!(read_module(source, true).imports.join(" "), "a.b d ..e.f ..e.h ..e .i .");
    }
}
