//! What the class of a filter, test or vars plugin plainly says.

use ecow::EcoString;

use super::syntax::Token::{Group, Operator, Text, Word};
use super::syntax::{Statement, Token, dict_keys, parse, walk};

/// The filters or tests of one file.
#[derive(Debug, Default)]
pub struct Table {
    pub names: Vec<EcoString>,
    /// Whether it is proven to have no others.
    pub is_complete: bool,
}

/// The keys of what a class's method returns, such as `FilterModule.filters`.
pub fn read_table(source: &str, class: &str, method: &str) -> Table {
    let Some(file) = parse(source) else { return Table::default() };
    let imports_all = |statement: &Statement| matches!(statement.tokens[..], [.., Word("import"), Operator("*")]);
    if mentions(&file, class) == 0 {
        // A helper beside the plugins, which Ansible passes over.
        return Table { names: Vec::new(), is_complete: !file.iter().any(imports_all) };
    }
    let keys = returned_keys(&file, class, method).unwrap_or_else(|| vec![None]);
    Table { names: keys.iter().flatten().copied().map(Into::into).collect(), is_complete: !keys.contains(&None) }
}

fn returned_keys<'a>(file: &[Statement<'a>], class: &str, method: &str) -> Option<Vec<Option<&'a str>>> {
    let members = class_body(file, class)?;
    let is_method =
        |statement: &Statement| matches!(statement.tokens[..], [Word("def"), Word(name), ..] if name == method);
    let at = only_member(members, is_method).filter(|_| mentions(members, method) == 1)?;
    let on_same_line = members[at].tokens.splitn(2, |token| *token == Operator(":")).nth(1)?;
    let lines = block(members, at).iter().map(|statement| &statement.tokens[..]);
    let is_code = |line: &&[Token]| !line.iter().all(|token| matches!(token, Text { .. }));
    Some(match [on_same_line].into_iter().chain(lines).filter(is_code).collect::<Vec<_>>()[..] {
        // A constant counts if nothing else in the file can reach it.
        [[Word("return"), Word("self"), Operator("."), Word(name)]] if mentions(file, name) == 2 => {
            dict_keys(assigned(members, name)?)
        }
        [[Word("return"), Word(name)]] if mentions(file, name) == 2 => dict_keys(assigned(file, name)?),
        [[Word("return"), value @ ..]] => dict_keys(value),
        [[Word(name), Operator("="), value @ ..], [Word("return"), Word(returned)]] if name == returned => {
            dict_keys(value)
        }
        [[Word(_), Operator("="), value @ ..], ..] => [dict_keys(value), vec![None]].concat(),
        _ => return None,
    })
}

/// Whether a vars plugin is proven to run only where the settings enable it.
pub fn requires_enabling(source: &str) -> bool {
    const FLAG: &str = "REQUIRES_ENABLED";
    parse(source).is_some_and(|file| {
        let value = class_body(&file, "VarsModule").and_then(|members| assigned(members, FLAG));
        mentions(&file, FLAG) == 1 && value == Some(&[Word("True")])
    })
}

/// Whether a callback plugin reaches for what it takes to change a variable.
pub fn may_set_variables(source: &str) -> bool {
    let means = ["get_variable_manager", "_variable_manager", "variable_manager", "set_variable", "vars", "extra_vars"];
    parse(source).is_none_or(|file| means.iter().any(|name| mentions(&file, name) > 0))
}

/// How often a name stands in code.
fn mentions(statements: &[Statement], name: &str) -> usize {
    let mut count = 0;
    for statement in statements {
        walk(&statement.tokens, None, &mut |site| count += usize::from(*site.token == Word(name)));
    }
    count
}

/// The body of a class that is defined once, without a condition, and that no other code names.
fn class_body<'s, 'a>(file: &'s [Statement<'a>], class: &str) -> Option<&'s [Statement<'a>]> {
    let is_class = |statement: &Statement| match statement.tokens[..] {
        [Word("class"), Word(name), Operator(":")] | [Word("class"), Word(name), Group(..), Operator(":")] => {
            name == class
        }
        _ => false,
    };
    let at = only_member(file, is_class).filter(|_| mentions(file, class) == 1)?;
    Some(block(file, at))
}

/// The position of a statement that is directly in a body, and has no decorator.
fn only_member(body: &[Statement], is_wanted: impl Fn(&Statement) -> bool) -> Option<usize> {
    let at = body.iter().position(|statement| statement.indent == body[0].indent && is_wanted(statement))?;
    body[..at].last().is_none_or(|before| before.tokens[0] != Operator("@")).then_some(at)
}

fn assigned<'s, 'a>(body: &'s [Statement<'a>], name: &str) -> Option<&'s [Token<'a>]> {
    let at = only_member(body, |statement| statement.tokens.starts_with(&[Word(name), Operator("=")]))?;
    Some(&body[at].tokens[2..])
}

/// The statements that are indented under one.
fn block<'s, 'a>(statements: &'s [Statement<'a>], head: usize) -> &'s [Statement<'a>] {
    let rest = &statements[head + 1..];
    &rest[..rest.iter().take_while(|statement| statement.indent > statements[head].indent).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(before: &str, body: &str, after: &str) -> (String, bool) {
        let source =
            format!("{before}\nclass FilterModule(object):\n  '''x'''\n  def filters(self):\n    {body}\n{after}");
        let table = read_table(&source, "FilterModule", "filters");
        (table.names.join(" "), table.is_complete)
    }

    #[test]
    fn a_literal_proves_its_names() {
        for (before, body, after) in [
            ("# 'c': 1", "'''doc'''\n    return {'a': f, # 'c': g,\n \"b\" : lambda x, y: {'c': 1}}", ""),
            ("", "return dict(a=f, b=g)", "def other(): return {'c': 1}"),
            ("", "found = {'a': f, 'b': g}\n    return found", ""),
            ("ALL = {'a': f, 'b': g}", "return ALL", ""),
            ("", "return self.all", "  all = {'a': f, 'b': g}"),
        ] {
            assert_eq!(table(before, body, after), ("a b".into(), true), "{body}");
        }
        assert!(read_table("def helper(): return {'a': 1}", "FilterModule", "filters").is_complete);
    }

    #[test]
    fn code_proves_nothing() {
        for (before, body, after) in [
            ("", "return package.table()", ""),
            ("", "return {'a': f, **more}", ""),
            ("", "return {'a': f} | more", ""),
            ("", "return {name: f for name in names}", ""),
            ("", "return {'a' 'b': f}", ""),
            ("", "found = {'a': f}\n    found.update(more)\n    return found", ""),
            ("", "if new: return more\n    return {'a': f}", ""),
            ("ALL = {'a': f}\nALL['b'] = g", "return ALL", ""),
            ("@extended", "return {'a': f}", ""),
            ("", "return {'a': f}", "FilterModule.filters = other"),
            ("(", "return {'a': f}", ""),
        ] {
            assert!(!table(before, body, after).1, "{body}");
        }
        for source in ["from package import FilterModule", "from package import *", "class FilterModule(Base): pass"] {
            assert!(!read_table(source, "FilterModule", "filters").is_complete, "{source}");
        }
    }

    #[test]
    fn only_the_attribute_makes_a_vars_plugin_optional() {
        assert!(requires_enabling("class VarsModule(Base):\n  REQUIRES_ENABLED=True"));
        assert!(!requires_enabling("class VarsModule(Base):\n  # REQUIRES_ENABLED = True\n  pass"));
        assert!(!requires_enabling("REQUIRES_ENABLED = True\nclass VarsModule(Base):\n  pass"));
    }
}
