//! The variables of `--extra-vars`.

use std::sync::Arc;

use crate::kv;
use crate::loader::Loader;
use crate::source::{Diagnostic, FileId};
use crate::value::{Definition, Name, Text, Value, VarTable};

/// One table for each argument, in their order: a later one wins.
pub fn load(loader: &Loader, arguments: &[String]) -> Result<Vec<Arc<VarTable>>, Diagnostic> {
    arguments
        .iter()
        .filter(|argument| !argument.is_empty())
        .map(|argument| match argument.strip_prefix('@').map(|name| loader.path(loader.world.cwd(), name)) {
            Some(path) if loader.skipped(&path).is_some() => loader.vars_file(&path),
            _ => table(loader, argument).map(Arc::new),
        })
        .collect()
}

fn table(loader: &Loader, argument: &str) -> Result<VarTable, Diagnostic> {
    let label = FileId::label("--extra-vars");
    if let Some(name) = argument.strip_prefix('@') {
        let path = loader.path(loader.world.cwd(), name);
        let node = loader.yaml(&path)?;
        if node.is_null() {
            return Err(Diagnostic::error("a file of extra variables cannot be empty").at(FileId::new(&path).whole()));
        }
        return loader.table(&node);
    }
    if argument.starts_with(['[', '{']) {
        return loader.table(&loader.parse(argument, label)?);
    }
    let location = label.whole();
    if argument.starts_with(['/', '.']) && loader.dialect.refuses_bare_extra_vars_file() {
        let error = Diagnostic::error(format!("'{argument}' looks like a file's name")).at(location);
        return Err(error.help(format!("write '@{argument}' to read variables from it")));
    }
    let pairs = kv::parse_kv(argument, false).map_err(|cause| Diagnostic::error(cause).at(location))?;
    if pairs.iter().any(|(key, _)| key == kv::RAW_PARAMS) {
        let warning = Diagnostic::warning("Ansible sets no variable from a word that is not KEY=VALUE").at(location);
        loader.warnings.add(
            warning
                .help("a value with spaces needs quotes of its own, and a file's name an '@'")
                .harms(crate::source::Harm::LostInput),
        );
    }
    let definition = |(key, value): (String, String)| {
        let value =
            Value::renderable(Text::new(value, loader.as_project(|project| project.written_mark())), Some(location));
        (Name::new(&key), Definition { value, location })
    };
    Ok(pairs.into_iter().map(definition).collect())
}
