//! What a module takes and gives: by its documentation, and by what its code hands to `AnsibleModule`.

use ecow::EcoString;

use super::syntax::{self, Statement, Token, items, walk};
use crate::source::FileId;
use crate::yaml::{self, Node};

/// What `--check` does to a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CheckMode {
    Runs,
    /// It supports check mode, and skips itself in some cases.
    MaySkip,
    /// `AnsibleModule` skips it, with a result that is the same for all modules.
    Unsupported,
    /// Its action plugin skips it.
    SkippedByAction,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleOption {
    pub name: EcoString,
    pub aliases: Vec<EcoString>,
    /// Empty if it takes any value.
    pub choices: Vec<EcoString>,
    pub is_required: bool,
    pub is_secret: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleSpec {
    /// Sorted by name.
    pub options: Vec<ModuleOption>,
    /// Whether there are no others. That takes the documentation, with all the fragments that it extends.
    pub has_all_options: bool,
    /// Of each list, at most one may be given.
    pub mutually_exclusive: Vec<Vec<EcoString>>,
    pub required_one_of: Vec<Vec<EcoString>>,
    pub required_together: Vec<Vec<EcoString>>,
    pub check_mode: CheckMode,
    /// The keys that its documentation lists. A result may have more.
    pub results: Vec<EcoString>,
}

/// The YAML that a plugin's source assigns to a name, such as `DOCUMENTATION`.
pub fn documentation(source: &str, name: &str) -> Option<Node> {
    assigned_yaml(&syntax::parse(source)?, name)
}

fn assigned_yaml(statements: &[Statement], name: &str) -> Option<Node> {
    statements.iter().find_map(|statement| match &statement.tokens[..] {
        [Token::Word(target), Token::Operator("="), text] if *target == name => {
            yaml::parse_data(&text.text_value()?, FileId::label("documentation")).ok()
        }
        _ => None,
    })
}

fn texts(node: Option<&Node>) -> Vec<EcoString> {
    let Some(node) = node.filter(|node| !node.is_null()) else { return Vec::new() };
    let members = match (node.as_seq(), node.as_map()) {
        (Some(members), _) => members.iter().collect(),
        (_, Some(entries)) => entries.iter().map(|(key, _)| key).collect(),
        _ => vec![node],
    };
    members.into_iter().filter_map(|member| member.to_value().to_text().ok()).collect()
}

impl ModuleSpec {
    /// `fragment` gives what a name under `extends_documentation_fragment` documents.
    pub fn read(module: &str, action: Option<&str>, fragment: &dyn Fn(&str) -> Option<Self>) -> Self {
        let code = syntax::parse(module).unwrap_or_default();
        let documented = assigned_yaml(&code, "DOCUMENTATION");
        let mut spec = documented.as_ref().map(Self::documented).unwrap_or_default();
        for name in texts(documented.as_ref().and_then(|node| node.get("extends_documentation_fragment"))) {
            match fragment(&name) {
                Some(more) => more.options.into_iter().for_each(|option| spec.add_inherited(option)),
                None => spec.has_all_options = false,
            }
        }
        spec.options.sort_by(|one, other| one.name.cmp(&other.name));
        spec.results = texts(assigned_yaml(&code, "RETURN").as_ref().filter(|node| node.as_map().is_some()));
        spec.results.sort();
        code.iter().for_each(|statement| spec.read_arguments(&statement.tokens));
        let support = documented.as_ref().and_then(|node| node.get("attributes")?.get("check_mode")?.get("support"));
        spec.check_mode = check_mode(&code, action, support.and_then(Node::as_str));
        spec
    }

    /// The options of a module's documentation, or of a fragment.
    pub fn documented(documentation: &Node) -> Self {
        let option = |(name, option): &(Node, Node)| {
            Some(ModuleOption {
                name: name.to_value().to_text().ok()?,
                aliases: texts(option.get("aliases")),
                choices: texts(option.get("choices")),
                is_required: option.get("required").is_some_and(|flag| flag.to_value().as_ansible_bool() == Some(true)),
                is_secret: false,
            })
        };
        let options = documentation.get("options").and_then(Node::as_map).unwrap_or_default();
        Self { options: options.iter().filter_map(option).collect(), has_all_options: true, ..Self::default() }
    }

    /// By its name or an alias.
    pub fn option(&self, name: &str) -> Option<&ModuleOption> {
        self.options.iter().find(|option| option.name == name || option.aliases.iter().any(|alias| alias == name))
    }

    fn add_inherited(&mut self, inherited: ModuleOption) {
        match self.options.iter_mut().find(|own| own.name == inherited.name) {
            Some(own) if own.aliases.is_empty() => own.aliases = inherited.aliases,
            Some(_) => {}
            None => self.options.push(inherited),
        }
    }

    /// Takes what only the code says. A rule that names anything but the module's own options is about suboptions.
    fn read_arguments(&mut self, tokens: &[Token]) {
        walk(tokens, None, &mut |at| {
            let Some((name, value)) = binding(at.token, at.after) else { return };
            let Some(Token::Group(_, inner)) = value.iter().take(2).find(|token| **token != Token::Word("dict")) else {
                return;
            };
            let is_secret =
                |entry: &[Token]| matches!(binding(&entry[0], &entry[1..]), Some(("no_log", [Token::Word("True")])));
            if let Some(option) = self.options.iter_mut().find(|option| option.name == name) {
                option.is_secret |= items(inner).any(is_secret);
            }
            let names = |rule: &[Token]| match rule {
                [Token::Group(_, names)] => items(names)
                    .map(|name| name[0].plain_text().filter(|name| self.option(name).is_some()).map(EcoString::from))
                    .collect::<Option<Vec<_>>>(),
                _ => None,
            };
            let rules = Vec::from_iter(items(inner).filter_map(names));
            let list = match name {
                "mutually_exclusive" => &mut self.mutually_exclusive,
                "required_one_of" => &mut self.required_one_of,
                "required_together" => &mut self.required_together,
                _ => return,
            };
            list.extend(rules);
            list.sort();
            list.dedup();
        });
    }
}

/// `name = ...` or `"name": ...`, with all that follows the sign.
fn binding<'t, 'a>(name: &Token<'a>, after: &'t [Token<'a>]) -> Option<(&'a str, &'t [Token<'a>])> {
    match (name, after) {
        (Token::Word(name), [Token::Operator("="), value @ ..]) => Some((name, value)),
        (text, [Token::Operator(":"), value @ ..]) => Some((text.plain_text()?, value)),
        _ => None,
    }
}

/// Each value that the code gives a name: `None` for one that is no literal.
fn flags(code: &[Statement], wanted: &str) -> Vec<Option<bool>> {
    let mut flags = Vec::new();
    for statement in code {
        walk(&statement.tokens, None, &mut |at| {
            let value = binding(at.token, at.after).filter(|(name, _)| *name == wanted);
            flags.extend(value.map(|(_, value)| match value.first() {
                Some(Token::Word("True")) => Some(true),
                Some(Token::Word("False")) => Some(false),
                _ => None,
            }));
        });
    }
    flags
}

fn mentions(tokens: &[Token], words: &[&str]) -> bool {
    let mut found = false;
    walk(tokens, None, &mut |at| {
        found |= words.iter().any(|word| *at.token == Token::Word(word) || at.token.plain_text() == Some(word));
    });
    found
}

/// The conditions on check mode under which the code reports a skip.
fn skipping_conditions<'s, 'a>(code: &'s [Statement<'a>]) -> impl Iterator<Item = &'s [Token<'a>]> {
    code.iter().enumerate().filter_map(|(at, statement)| {
        let [Token::Word("if" | "elif"), condition @ .., Token::Operator(":")] = &statement.tokens[..] else {
            return None;
        };
        let mut body = code[at + 1..].iter().take_while(|inner| inner.indent > statement.indent);
        let skips = mentions(condition, &["check_mode"])
            && !mentions(condition, &["not"])
            && body.any(|inner| mentions(&inner.tokens, &["skipped", "AnsibleActionSkip"]));
        skips.then_some(condition)
    })
}

fn check_mode(code: &[Statement], action: Option<&str>, documented: Option<&str>) -> CheckMode {
    let mut has_plain_constructor = false;
    for statement in code.iter().filter(|statement| statement.tokens[0] != Token::Word("class")) {
        walk(&statement.tokens, None, &mut |at| {
            if let (Token::Word("AnsibleModule"), [Token::Group('(', arguments), ..]) = (at.token, at.after) {
                has_plain_constructor |= !arguments.contains(&Token::Operator("**"));
            }
        });
    }
    let given = flags(code, "supports_check_mode");
    let of_module = match (&given[..], documented) {
        ([], _) if has_plain_constructor => CheckMode::Unsupported,
        ([_, ..], _) if given.iter().all(|flag| *flag == Some(false)) => CheckMode::Unsupported,
        ([_, ..], _) if given.iter().all(|flag| *flag == Some(true)) => CheckMode::Runs,
        (_, Some("full" | "partial")) => CheckMode::Runs,
        (_, Some("none")) if action.is_none() => CheckMode::Unsupported,
        _ => CheckMode::Unknown,
    };
    let may_skip = |code| if skipping_conditions(code).next().is_some() { CheckMode::MaySkip } else { CheckMode::Runs };
    let Some(action) = action else { return if of_module == CheckMode::Runs { may_skip(code) } else { of_module } };
    let Some(action) = syntax::parse(action) else { return CheckMode::Unknown };
    let is_bare = |condition: &[Token]| {
        condition.iter().all(|token| {
            matches!(token, Token::Word("self" | "_task" | "_play_context" | "check_mode") | Token::Operator("."))
        })
    };
    let runs_module = action.iter().any(|statement| mentions(&statement.tokens, &["_execute_module"]));
    if flags(&action, "_supports_check_mode") == [Some(false)] || skipping_conditions(&action).any(is_bare) {
        CheckMode::SkippedByAction
    } else if of_module == CheckMode::Unsupported {
        if runs_module { CheckMode::SkippedByAction } else { CheckMode::Unknown }
    } else if may_skip(code) == CheckMode::MaySkip {
        CheckMode::MaySkip
    } else {
        may_skip(&action)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"
DOCUMENTATION = '''
options:
  name: {required: true, aliases: [title]}
  state: {choices: [up, down]}
  token: {}
extends_documentation_fragment: acme.net.login
'''
RETURN = r"""
address: {type: str}
"""
module = AnsibleModule(
    argument_spec=dict(token=dict(no_log=True), name={"no_log": False}, inner=dict(mutually_exclusive=[["a", "b"]])),
    mutually_exclusive=[("title", "token")],
)
"#;

    #[test]
    fn documentation_and_code_each_give_their_part() {
        let login = |_: &str| Some(ModuleSpec::documented(&documentation("A = 'options: {user: {}}'", "A")?));
        let spec = ModuleSpec::read(MODULE, None, &login);
        let named = |wanted: fn(&ModuleOption) -> bool| {
            Vec::from_iter(spec.options.iter().filter(|option| wanted(option)).map(|option| option.name.as_str()))
        };
        assert_eq!(named(|_| true), ["name", "state", "token", "user"]);
        assert_eq!((named(|one| one.is_secret), named(|one| one.is_required)), (vec!["token"], vec!["name"]));
        assert_eq!(spec.option("state").unwrap().choices, ["up", "down"]);
        assert_eq!(spec.mutually_exclusive, [["title", "token"]]);
        assert_eq!((spec.results, spec.has_all_options), (vec!["address".into()], true));
        assert!(!ModuleSpec::read(MODULE, None, &|_| None).has_all_options);
    }

    #[test]
    fn only_the_source_proves_what_check_mode_does() {
        for (module, action, expected) in [
            ("AnsibleModule({})", None, CheckMode::Unsupported),
            ("AnsibleModule({}, supports_check_mode=True)", None, CheckMode::Runs),
            ("AnsibleModule({}, supports_check_mode=wanted)", None, CheckMode::Unknown),
            ("AnsibleModule(**options)", None, CheckMode::Unknown),
            ("Helper()", None, CheckMode::Unknown),
            (
                "M(supports_check_mode=True)\nif m.check_mode and big:\n  m.exit_json(skipped=True)",
                None,
                CheckMode::MaySkip,
            ),
            ("", Some("self._supports_check_mode = False"), CheckMode::SkippedByAction),
            ("", Some("if self._task.check_mode:\n  raise AnsibleActionSkip()"), CheckMode::SkippedByAction),
            ("", Some("pass"), CheckMode::Runs),
        ] {
            assert_eq!(ModuleSpec::read(module, action, &|_| None).check_mode, expected, "{module} {action:?}");
        }
    }
}
