//! `playsim.yml`, which holds a project's usual arguments.

use playsim_engine::check::Selection;
use playsim_engine::loader::decode;
use playsim_engine::source::{Diagnostic, FileId, World};
use playsim_engine::value::VarTable;
use playsim_engine::yaml::{self, Node};

use super::{RunArgs, parse_release};

const NAME: &str = "playsim.yml";

/// What a file that anyone may have edited must not switch on.
const COMMAND_LINE_ONLY: [&str; 3] = ["allow_scripts", "python", "show_secrets"];

/// How a key's value joins the command line's.
enum Field<'a> {
    /// The command line's list replaces the file's.
    List(&'a mut Vec<String>),
    /// The command line's items come after the file's, and so win over them.
    Layers(&'a mut Vec<String>),
    Text(&'a mut Option<String>),
    Flag(&'a mut bool),
    /// It is no argument of a run. Every command checks it all the same.
    Rules,
}

fn read(world: &dyn World) -> Result<Option<Node>, Diagnostic> {
    let file = FileId::new(&world.cwd().join(NAME));
    if !world.exists(file.path()) {
        return Ok(None);
    }
    let bytes = world.read(file.path()).map_err(|error| Diagnostic::error(format!("cannot read {NAME}: {error}")))?;
    yaml::parse_data(&decode(bytes, file)?, file).map(Some)
}

/// The rules of `playsim check` that the project asks for.
pub fn selected_rules(world: &dyn World) -> Result<Selection, Diagnostic> {
    let root = read(world)?;
    let rules = root.as_ref().and_then(|root| root.get("rules")).filter(|rules| !rules.is_null());
    rules.map_or_else(|| Ok(Selection::default()), Selection::read)
}

/// Fills in what the command line leaves out. Gives the extra variables that the file has as a mapping.
pub fn merge(args: &mut RunArgs, world: &dyn World) -> Result<Option<VarTable>, Diagnostic> {
    let Some(root) = read(world)? else { return Ok(None) };
    for key in COMMAND_LINE_ONLY {
        if let Some(value) = root.get(key) {
            let error = Diagnostic::error(format!("{NAME} cannot set '{key}'")).at(value.location);
            return Err(error.help(format!("give --{} on the command line", key.replace('_', "-"))));
        }
    }
    let (mut release, mut forks) = (None, None);
    let fields = [
        ("playbooks", Field::List(&mut args.playbooks)),
        ("inventory", Field::List(&mut args.inventory)),
        ("extra_vars", Field::Layers(&mut args.extra_vars)),
        ("limit", Field::Text(&mut args.limit)),
        ("tags", Field::List(&mut args.tags)),
        ("skip_tags", Field::List(&mut args.skip_tags)),
        ("check", Field::Flag(&mut args.check)),
        ("start_at_task", Field::Text(&mut args.start_at_task)),
        ("flush_cache", Field::Flag(&mut args.flush_cache)),
        ("force_handlers", Field::Flag(&mut args.force_handlers)),
        ("ansible_version", Field::Text(&mut release)),
        ("assume", Field::Layers(&mut args.assume.assume)),
        ("facts", Field::Layers(&mut args.assume.facts)),
        ("fact", Field::Layers(&mut args.assume.fact)),
        ("os", Field::Text(&mut args.assume.os)),
        ("vault_id", Field::Layers(&mut args.secrets.vault_id)),
        ("vault_password_file", Field::Layers(&mut args.secrets.vault_password_file)),
        ("skip_vault", Field::Flag(&mut args.secrets.skip_vault)),
        ("user", Field::Text(&mut args.ansible.user)),
        ("connection", Field::Text(&mut args.ansible.connection)),
        ("become", Field::Flag(&mut args.ansible.become_enabled)),
        ("become_user", Field::Text(&mut args.ansible.become_user)),
        ("become_method", Field::Text(&mut args.ansible.become_method)),
        ("diff", Field::Flag(&mut args.ansible.diff)),
        ("forks", Field::Text(&mut forks)),
        ("module_path", Field::Layers(&mut args.ansible.module_path)),
        ("rules", Field::Rules),
    ];
    let nodes = root.fields(fields.each_ref().map(|(key, _)| *key))?;
    let mut extra_vars = None;
    for ((key, field), node) in fields.into_iter().zip(nodes) {
        let Some(node) = node else { continue };
        match field {
            _ if key == "extra_vars" && node.as_map().is_some() => {
                extra_vars = Some(node.map_scalars(&|value| value.with_templates(Some(node.location))).to_table()?);
            }
            Field::List(given) if !given.is_empty() => drop(texts(node)?),
            Field::List(given) | Field::Layers(given) => *given = [texts(node)?, std::mem::take(given)].concat(),
            Field::Text(given) => *given = given.take().or(Some(text(node)?)),
            Field::Flag(given) => *given |= node.expect_bool()?,
            Field::Rules => drop(Selection::read(node)?),
        }
    }
    let refuse = |key, cause| Diagnostic::error(cause).at(root.get(key).unwrap_or(&root).location);
    let release = release.map(|text| parse_release(&text).map_err(|cause| refuse("ansible_version", cause)));
    args.ansible_version = args.ansible_version.or(release.transpose()?);
    let forks = forks.map(|text| text.parse().map_err(|_| refuse("forks", "expected a whole number".to_owned())));
    args.ansible.forks = args.ansible.forks.or(forks.transpose()?);
    Ok(extra_vars)
}

fn text(node: &Node) -> Result<String, Diagnostic> {
    node.as_scalar().and_then(|value| value.to_text().ok()).map(String::from).ok_or_else(|| node.mismatch("text"))
}

/// A list, or one item by itself.
fn texts(node: &Node) -> Result<Vec<String>, Diagnostic> {
    node.as_seq().unwrap_or(std::slice::from_ref(node)).iter().map(text).collect()
}
