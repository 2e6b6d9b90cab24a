//! `playsim.yml`, which holds a project's usual arguments.

use indexmap::IndexMap;
use playsim_engine::check::{Rule, Selection};
use playsim_engine::dialect::Version;
use playsim_engine::source::{Diagnostic, FileId, World, decode};
use playsim_engine::value::VarTable;
use playsim_engine::yaml::{self, Node};
use serde::Deserialize;
use serde::de::{Deserializer, Error};
use yaml_serde::Value;

use super::RunArgs;
use super::typed_yaml::{self, Text, Texts};

const NAME: &str = "playsim.yml";

/// What a file that anyone may have edited must not switch on.
const COMMAND_LINE_ONLY: [&str; 3] = ["allow_scripts", "python", "show_secrets"];

/// A key whose value is null counts as absent.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a dict")]
struct ProjectFile {
    playbooks: Option<Texts>,
    inventory: Option<Texts>,
    extra_vars: Option<ExtraVars>,
    limit: Option<Text>,
    tags: Option<Texts>,
    skip_tags: Option<Texts>,
    check: Option<bool>,
    start_at_task: Option<Text>,
    flush_cache: Option<bool>,
    force_handlers: Option<bool>,
    ansible_version: Option<Release>,
    assume: Option<Texts>,
    facts: Option<Texts>,
    fact: Option<Texts>,
    os: Option<Text>,
    vault_id: Option<Texts>,
    vault_password_file: Option<Texts>,
    skip_vault: Option<bool>,
    secret_names: Option<Texts>,
    user: Option<Text>,
    connection: Option<Text>,
    r#become: Option<bool>,
    become_user: Option<Text>,
    become_method: Option<Text>,
    diff: Option<bool>,
    forks: Option<Count>,
    module_path: Option<Texts>,
    rules: Option<IndexMap<String, RuleSetting>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a dict of variables, or arguments as for --extra-vars")]
enum ExtraVars {
    Arguments(Texts),
    /// They are taken from the file's nodes, which have Ansible's types and their places.
    Variables(#[allow(dead_code, reason = "it only checks the type")] yaml_serde::Mapping),
}

#[derive(Deserialize)]
#[serde(try_from = "Text")]
struct Release(Version);

impl TryFrom<Text> for Release {
    type Error = String;

    fn try_from(Text(text): Text) -> Result<Self, String> {
        // YAML reads 2.20 as the number 2.2.
        let zero = if matches!(text.as_str(), "2.1" | "2.2" | "2.3") { "0" } else { "" };
        (text + zero).parse().map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Text")]
struct Count(usize);

impl TryFrom<Text> for Count {
    type Error = &'static str;

    fn try_from(Text(text): Text) -> Result<Self, Self::Error> {
        text.parse().map(Self).map_err(|_| "expected a whole number")
    }
}

enum RuleSetting {
    Switch(bool),
    On(RuleOptions),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "true, false or a dict")]
struct RuleOptions {
    except: Option<Texts>,
}

/// Not `untagged`, which would hide what is wrong with the options.
impl<'de> Deserialize<'de> for RuleSetting {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Value::deserialize(from)? {
            Value::Bool(is_on) => Ok(Self::Switch(is_on)),
            Value::Null => Err(D::Error::custom("expected true, false or a dict")),
            options => RuleOptions::deserialize(options).map(Self::On).map_err(D::Error::custom),
        }
    }
}

struct Project {
    file: ProjectFile,
    rules: Selection,
    extra_vars: Option<VarTable>,
}

fn read(world: &dyn World) -> Result<Option<Project>, Diagnostic> {
    let id = FileId::new(&world.cwd().join(NAME));
    if !world.exists(id.path()) {
        return Ok(None);
    }
    let bytes = world.read(id.path()).map_err(|error| Diagnostic::error(format!("cannot read {NAME}: {error}")))?;
    let root = yaml::parse_data(&decode(bytes, id)?, id)?;
    for key in COMMAND_LINE_ONLY {
        if let Some(value) = root.get(key) {
            let error = Diagnostic::error(format!("{NAME} cannot set '{key}'")).at(value.location);
            return Err(error.help(format!("give --{} on the command line", key.replace('_', "-"))));
        }
    }
    let mut file = typed_yaml::read::<Option<ProjectFile>>(&root)?.unwrap_or_default();
    let mut rules = Selection::default();
    let written = root.get("rules").and_then(Node::as_map).unwrap_or_default();
    for ((name, setting), (key, _)) in file.rules.take().into_iter().flatten().zip(written) {
        let rule = Rule::named(&name).map_err(|error| error.at(key.location))?;
        if matches!(setting, RuleSetting::Switch(false)) {
            rules.disable(rule)
        } else {
            rules.enable(rule)
        }
        if let RuleSetting::On(RuleOptions { except: Some(Texts(patterns)) }) = setting {
            patterns.into_iter().for_each(|pattern| rules.except(rule, pattern));
        }
    }
    let variables = root.get("extra_vars").filter(|node| node.as_map().is_some());
    let table = |node: &Node| node.map_scalars(&|value| value.with_templates(Some(node.location))).to_table();
    Ok(Some(Project { file, rules, extra_vars: variables.map(table).transpose()? }))
}

/// The rules of `playsim check` that the project asks for.
pub fn selected_rules(world: &dyn World) -> Result<Selection, Diagnostic> {
    Ok(read(world)?.map(|project| project.rules).unwrap_or_default())
}

/// Fills in what the command line leaves out. Gives the extra variables that the file has as a dict.
pub fn merge(args: &mut RunArgs, world: &dyn World) -> Result<Option<VarTable>, Diagnostic> {
    let Some(Project { file, extra_vars, .. }) = read(world)? else { return Ok(None) };
    // The command line's items come after the file's, and so override them.
    let prepend = |given: &mut Vec<String>, own: Option<Texts>| drop(given.splice(..0, own.unwrap_or_default().0));
    let default_list = |given: &mut Vec<String>, own| {
        if given.is_empty() {
            prepend(given, own);
        }
    };
    let default = |given: &mut Option<String>, own: Option<Text>| *given = given.take().or(own.map(|text| text.0));

    default_list(&mut args.playbooks, file.playbooks);
    default_list(&mut args.inventory, file.inventory);
    default_list(&mut args.tags, file.tags);
    default_list(&mut args.skip_tags, file.skip_tags);
    if let Some(ExtraVars::Arguments(own)) = file.extra_vars {
        prepend(&mut args.extra_vars, Some(own));
    }
    prepend(&mut args.assume.assume, file.assume);
    prepend(&mut args.assume.facts, file.facts);
    prepend(&mut args.assume.fact, file.fact);
    prepend(&mut args.secrets.vault_id, file.vault_id);
    prepend(&mut args.secrets.vault_password_file, file.vault_password_file);
    prepend(&mut args.secrets.secret_names, file.secret_names);
    prepend(&mut args.ansible.module_path, file.module_path);
    default(&mut args.limit, file.limit);
    default(&mut args.start_at_task, file.start_at_task);
    default(&mut args.assume.os, file.os);
    default(&mut args.ansible.user, file.user);
    default(&mut args.ansible.connection, file.connection);
    default(&mut args.ansible.become_user, file.become_user);
    default(&mut args.ansible.become_method, file.become_method);
    args.ansible_version = args.ansible_version.or(file.ansible_version.map(|release| release.0));
    args.ansible.forks = args.ansible.forks.or(file.forks.map(|count| count.0));
    args.check |= file.check == Some(true);
    args.flush_cache |= file.flush_cache == Some(true);
    args.force_handlers |= file.force_handlers == Some(true);
    args.secrets.skip_vault |= file.skip_vault == Some(true);
    args.ansible.become_enabled |= file.r#become == Some(true);
    args.ansible.diff |= file.diff == Some(true);
    Ok(extra_vars)
}
