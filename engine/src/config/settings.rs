//! The value of each of Ansible's settings: from the environment, else from `ansible.cfg`, else its default.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::coverage;
use super::ini::Ini;
use crate::dialect::Dialect;
use crate::source::{Diagnostic, FileId, Location, World};
use crate::value::Value;
use crate::{catalog, kv, yaml};

/// Stands for the setting `ANSIBLE_HOME` in a default.
const HOME_MARK: &str = "<home>";

#[derive(Clone, Debug)]
pub struct Setting {
    pub value: Value,
    /// Where it was set; `None` for a default.
    pub origin: Option<Location>,
}

pub type Settings = FxHashMap<&'static str, Setting>;

pub fn resolve(
    world: &dyn World,
    dialect: Dialect,
    ini: &Ini,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Settings, Diagnostic> {
    let mut settings = Settings::default();
    // ANSIBLE_HOME sorts before the settings whose defaults use it.
    for definition in catalog::settings(dialect) {
        let from_env = definition.env.rsplit(',').filter(|name| !name.is_empty()).find_map(|name| {
            // An empty variable that is not a valid number counts as unset.
            let text =
                world.env(name).filter(|text| !text.is_empty() || !matches!(definition.kind, "int" | "float"))?;
            Some((text, FileId::label(&format!("${name}")).whole()))
        });
        let from_file = || {
            let mut keys = definition.ini.rsplit(',').filter_map(|entry| entry.split_once('.'));
            keys.find_map(|(section, key)| ini.get(section, key)).cloned()
        };
        let setting = match from_env.or_else(from_file) {
            Some((text, origin)) => {
                let value = given(world, &definition, &text, origin, warnings)?;
                if !value.identical(&default(world, &definition, "")) {
                    warnings.extend(coverage::warning(coverage::SETTINGS, definition.name).map(|it| it.at(origin)));
                }
                Setting { value, origin: Some(origin) }
            }
            None => {
                let home = settings.get("ANSIBLE_HOME").and_then(|home| home.value.as_str());
                Setting { value: default(world, &definition, home.unwrap_or_default()), origin: None }
            }
        };
        settings.insert(definition.name, setting);
    }
    Ok(settings)
}

fn default(world: &dyn World, definition: &catalog::SettingDefinition, home: &str) -> Value {
    let value = yaml::from_json(definition.default).unwrap_or_default();
    if !definition.kind.starts_with("path") {
        return value;
    }
    value.map_leaves(&|leaf| match leaf.as_str() {
        Some(path) => path_value(world, world.cwd(), &path.replace(HOME_MARK, home)),
        None => leaf.clone(),
    })
}

fn given(
    world: &dyn World,
    definition: &catalog::SettingDefinition,
    text: &str,
    origin: Location,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Value, Diagnostic> {
    let name = definition.name;
    let refuse = |expected: &str| {
        Diagnostic::error(format!("the setting {name} is '{text}', and must be {expected}")).at(origin)
    };
    let base = origin.file.path().parent().filter(|_| !origin.file.is_label()).unwrap_or(world.cwd());
    if !origin.file.is_label() && text.contains(" #") {
        let warning = Diagnostic::warning(format!("Ansible reads the '#' and what follows as part of {name}"))
            .harms(crate::source::Harm::LostInput);
        warnings.push(warning.at(origin).help("a comment after a value starts with ';'"));
    }
    let value = match definition.kind {
        "bool" => Value::from(text)
            .as_ansible_bool()
            .unwrap_or_else(|| {
                if !text.is_empty() {
                    warnings.push(
                        Diagnostic::warning(format!("Ansible reads '{text}' as false for {name}"))
                            .at(origin)
                            .harms(crate::source::Harm::LostInput),
                    );
                }
                false
            })
            .into(),
        "int" => {
            let whole = text.trim().parse::<f64>().ok().filter(|number| number.fract() == 0.0);
            Value::Int(whole.ok_or_else(|| refuse("a whole number"))? as i64)
        }
        "float" => Value::Float(text.trim().parse().map_err(|_| refuse("a number"))?),
        "list" => text.split(',').map(|item| kv::unquote(item.trim()).into()).collect(),
        "path" => path_value(world, base, text),
        "pathspec" => text.split(':').map(|path| path_value(world, base, path)).collect(),
        "pathlist" => text.split(',').map(|path| path_value(world, base, path.trim())).collect(),
        _ if origin.file.is_label() => text.into(),
        _ => kv::unquote(text).into(),
    };
    let is_choice = |chosen: &str| definition.choices.split(',').any(|choice| choice == chosen);
    if !definition.choices.is_empty() && !value.as_str().is_none_or(is_choice) {
        return Err(refuse(&format!("one of {}", definition.choices.replace(',', ", "))));
    }
    Ok(value)
}

fn path_value(world: &dyn World, base: &Path, path: &str) -> Value {
    let path = match path.contains("{{CWD}}") {
        true => resolve_path(world, base, &path.replace("{{CWD}}", &world.cwd().to_string_lossy())),
        false => resolve_path(world, base, path),
    };
    path.to_string_lossy().as_ref().into()
}

/// Expands `$NAME`, `${NAME}` and `~`, and makes the path absolute. A variable that is not set stays as written.
pub fn resolve_path(world: &dyn World, base: &Path, path: &str) -> PathBuf {
    let (mut expanded, mut rest) = (String::new(), path);
    while let Some((before, after)) = rest.split_once('$') {
        let bare =
            || after.split_at(after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()));
        let (name, tail) = after.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or_else(bare);
        let value = Some(name).filter(|name| !name.is_empty()).and_then(|name| world.env(name));
        expanded.push_str(before);
        expanded.push_str(value.as_deref().unwrap_or("$"));
        rest = if value.is_some() { tail } else { after };
    }
    world.absolute(base, &(expanded + rest))
}
