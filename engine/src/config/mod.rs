//! Ansible's settings, from `ansible.cfg` and the `ANSIBLE_*` variables.

pub mod coverage;
mod ini;
mod settings;

use std::path::PathBuf;

use ini::Ini;
use settings::Settings;
pub use settings::resolve_path;

use crate::catalog::PluginOption;
use crate::dialect::Dialect;
use crate::source::{Diagnostic, FileId, Location, World, decode, extension_of};
use crate::value::Value;
use crate::yaml::DuplicateKeys;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathering {
    Implicit,
    Explicit,
    Smart,
}

/// The settings that can change a prediction. [`Config::setting`] has all the others.
#[derive(Clone, Debug)]
pub struct Config {
    pub file: Option<PathBuf>,
    pub hash_behaviour_merge: bool,
    pub gathering: Gathering,
    pub inject_facts_as_vars: bool,
    pub inventory: Vec<PathBuf>,
    pub roles_path: Vec<PathBuf>,
    pub collections_paths: Vec<PathBuf>,
    pub module_paths: Vec<PathBuf>,
    pub action_plugin_paths: Vec<PathBuf>,
    pub filter_plugin_paths: Vec<PathBuf>,
    pub test_plugin_paths: Vec<PathBuf>,
    pub lookup_plugin_paths: Vec<PathBuf>,
    pub vars_plugin_paths: Vec<PathBuf>,
    pub private_role_vars: bool,
    pub jinja2_native: bool,
    pub jinja2_extensions: Vec<String>,
    pub allow_broken_conditionals: bool,
    pub allow_embedded_templates: bool,
    pub error_on_undefined_vars: bool,
    pub error_on_missing_handler: bool,
    pub force_handlers: bool,
    pub any_errors_fatal: bool,
    pub strategy: String,
    /// Only if it is set.
    pub ansible_managed: Option<String>,
    pub tags_run: Vec<String>,
    pub tags_skip: Vec<String>,
    pub variable_precedence: Vec<String>,
    /// `top`, `bottom` or `all`.
    pub playbook_vars_root: String,
    pub invalid_task_attribute_failed: bool,
    pub conditional_bare_vars: bool,
    pub forks: usize,
    pub verbosity: i64,
    pub no_log: bool,
    pub allow_unsafe_lookups: bool,
    pub transport: String,
    pub remote_user: Option<String>,
    pub duplicate_keys: DuplicateKeys,
    /// With their dots.
    pub yaml_extensions: Vec<String>,
    /// The option `stage` of the plugin that reads `group_vars` and `host_vars`.
    pub vars_files_stage: Option<String>,
    /// What Ansible would silently misread.
    pub warnings: Vec<Diagnostic>,
    settings: Lookup,
    ini: Ini,
}

/// Typed access to settings. One that the release does not have is false or empty.
#[derive(Clone, Debug)]
pub struct Lookup(Settings);

impl Lookup {
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.0.get(name).map(|setting| &setting.value)
    }

    /// Where a setting was given; `None` if it has its default.
    pub fn origin(&self, name: &str) -> Option<Location> {
        self.0.get(name)?.origin
    }

    pub fn flag(&self, name: &str) -> bool {
        self.flag_or(name, false)
    }

    pub fn flag_or(&self, name: &str, otherwise: bool) -> bool {
        self.value(name).map_or(otherwise, |value| value.truthy().unwrap_or(otherwise))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_str()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        let items: Vec<_> = match self.value(name) {
            Some(Value::List(list)) => list.members().iter().filter_map(Value::as_str).collect(),
            Some(Value::Str(text)) => text.split(',').map(str::trim).collect(),
            _ => Vec::new(),
        };
        items.into_iter().filter(|item| !item.is_empty()).map(String::from).collect()
    }

    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        self.list(name).into_iter().map(PathBuf::from).collect()
    }
}

impl Config {
    pub fn load(world: &dyn World, dialect: Dialect) -> Result<Self, Diagnostic> {
        let mut warnings = Vec::new();
        let file = find_file(world, &mut warnings);
        let ini = file
            .as_ref()
            .map_or_else(|| Ok(Ini::default()), |path| read_file(world, FileId::new(path), &mut warnings))?;
        let is_near_miss =
            |name: &str| name != "defaults" && ["defaults", "default"].contains(&&*name.trim().to_lowercase());
        for (name, location) in ini.sections().filter(|(name, _)| *name != "DEFAULT" && is_near_miss(name)) {
            let warning = Diagnostic::warning(format!("Ansible ignores the settings under [{name}]"))
                .at(location)
                .harms(crate::source::Harm::LostInput);
            warnings.push(warning.help("the section is spelt [defaults]"));
        }
        let all = Lookup(settings::resolve(world, dialect, &ini, &mut warnings)?);
        let text = |name| all.text(name).map(String::from);
        Ok(Self {
            file,
            hash_behaviour_merge: all.text("DEFAULT_HASH_BEHAVIOUR") == Some("merge"),
            gathering: match all.text("DEFAULT_GATHERING") {
                Some("explicit") => Gathering::Explicit,
                Some("smart") => Gathering::Smart,
                _ => Gathering::Implicit,
            },
            inject_facts_as_vars: all.flag("INJECT_FACTS_AS_VARS"),
            inventory: all.paths("DEFAULT_HOST_LIST"),
            roles_path: all.paths("DEFAULT_ROLES_PATH"),
            collections_paths: all.paths("COLLECTIONS_PATHS"),
            module_paths: all.paths("DEFAULT_MODULE_PATH"),
            action_plugin_paths: all.paths("DEFAULT_ACTION_PLUGIN_PATH"),
            filter_plugin_paths: all.paths("DEFAULT_FILTER_PLUGIN_PATH"),
            test_plugin_paths: all.paths("DEFAULT_TEST_PLUGIN_PATH"),
            lookup_plugin_paths: all.paths("DEFAULT_LOOKUP_PLUGIN_PATH"),
            vars_plugin_paths: all.paths("DEFAULT_VARS_PLUGIN_PATH"),
            private_role_vars: all.flag("DEFAULT_PRIVATE_ROLE_VARS"),
            jinja2_native: all.flag("DEFAULT_JINJA2_NATIVE"),
            jinja2_extensions: all.list("DEFAULT_JINJA2_EXTENSIONS"),
            allow_broken_conditionals: all.flag_or("ALLOW_BROKEN_CONDITIONALS", true),
            allow_embedded_templates: all.flag_or("ALLOW_EMBEDDED_TEMPLATES", true),
            error_on_undefined_vars: all.flag("DEFAULT_UNDEFINED_VAR_BEHAVIOR"),
            error_on_missing_handler: all.flag("ERROR_ON_MISSING_HANDLER"),
            force_handlers: all.flag("DEFAULT_FORCE_HANDLERS"),
            any_errors_fatal: all.flag("ANY_ERRORS_FATAL"),
            strategy: text("DEFAULT_STRATEGY").unwrap_or_default(),
            ansible_managed: all.origin("DEFAULT_MANAGED_STR").and_then(|_| text("DEFAULT_MANAGED_STR")),
            tags_run: all.list("TAGS_RUN"),
            tags_skip: all.list("TAGS_SKIP"),
            variable_precedence: all.list("VARIABLE_PRECEDENCE"),
            playbook_vars_root: text("PLAYBOOK_VARS_ROOT").unwrap_or_default(),
            invalid_task_attribute_failed: all.flag("INVALID_TASK_ATTRIBUTE_FAILED"),
            conditional_bare_vars: all.flag("CONDITIONAL_BARE_VARS"),
            forks: all.value("DEFAULT_FORKS").and_then(Value::as_int).unwrap_or_default().max(1) as usize,
            verbosity: all.value("DEFAULT_VERBOSITY").and_then(Value::as_int).unwrap_or_default(),
            no_log: all.flag("DEFAULT_NO_LOG"),
            allow_unsafe_lookups: all.flag("DEFAULT_ALLOW_UNSAFE_LOOKUPS"),
            transport: text("DEFAULT_TRANSPORT").unwrap_or_default(),
            remote_user: text("DEFAULT_REMOTE_USER"),
            duplicate_keys: match all.text("DUPLICATE_YAML_DICT_KEY") {
                Some("error") => DuplicateKeys::Error,
                Some("warn") => DuplicateKeys::Warn,
                _ => DuplicateKeys::Ignore,
            },
            yaml_extensions: all.list("YAML_FILENAME_EXTENSIONS"),
            vars_files_stage: (world.env("ANSIBLE_VARS_PLUGIN_STAGE"))
                .or_else(|| Some(ini.get("vars_host_group_vars", "stage")?.0.clone())),
            warnings,
            settings: all,
            ini,
        })
    }

    /// A setting by the name that `ansible-config` lists, or `None` if this release has no such setting.
    pub fn setting(&self, name: &str) -> Option<Value> {
        if name == "CONFIG_FILE" {
            return Some(self.file.as_ref().map_or(Value::None, |file| file.to_string_lossy().as_ref().into()));
        }
        self.settings.value(name).cloned()
    }

    /// What the environment or `ansible.cfg` says of a plugin's option, and where.
    pub fn plugin_setting(&self, world: &dyn World, option: &PluginOption) -> Option<(String, Location)> {
        let from_env = |name: &ecow::EcoString| Some((world.env(name)?, FileId::label(&format!("${name}")).whole()));
        option.env.iter().rev().find_map(from_env).or_else(|| {
            let mut keys = option.ini.iter().rev().filter_map(|entry| entry.split_once('.'));
            let (text, location) = keys.find_map(|(section, key)| self.ini.get(section, key))?;
            Some((crate::kv::unquote(text).to_owned(), *location))
        })
    }

    /// All that [`Self::file`] says, as sections, keys and values.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.ini.entries()
    }

    pub fn all(&self) -> &Lookup {
        &self.settings
    }

    /// The extensions that a file of variables may have, the bare name first.
    pub fn vars_extensions(&self) -> Vec<&str> {
        std::iter::once("").chain(self.yaml_extensions.iter().map(String::as_str)).collect()
    }
}

fn find_file(world: &dyn World, warnings: &mut Vec<Diagnostic>) -> Option<PathBuf> {
    let cwd = world.cwd();
    if let Some(named) = world.env("ANSIBLE_CONFIG").map(|name| resolve_path(world, cwd, &name)) {
        let path = if world.is_dir(&named) { named.join("ansible.cfg") } else { named };
        if world.exists(&path) {
            return Some(path);
        }
        warnings
            .push(Diagnostic::warning(format!("Ansible ignores ANSIBLE_CONFIG: '{}' does not exist", path.display())));
    }
    let local = cwd.join("ansible.cfg");
    if world.exists(&local) {
        if !world.metadata(cwd).is_some_and(|found| found.world_writable) {
            return Some(local);
        }
        let warning =
            Diagnostic::warning("Ansible ignores ansible.cfg here, because everyone may write to this folder");
        warnings.push(warning.help("name the file in ANSIBLE_CONFIG, or run 'chmod o-w .'"));
    }
    [world.absolute(cwd, "~/.ansible.cfg"), "/etc/ansible/ansible.cfg".into()]
        .into_iter()
        .find(|path| world.exists(path))
}

fn read_file(world: &dyn World, file: FileId, warnings: &mut Vec<Diagnostic>) -> Result<Ini, Diagnostic> {
    let refuse = |cause: String| Diagnostic::error(format!("cannot read the settings: {cause}")).at(file.whole());
    if !matches!(extension_of(&file.path().to_string_lossy()), ".cfg" | ".ini") {
        return Err(refuse("Ansible wants a name that ends with .cfg or .ini".to_owned()));
    }
    let bytes = world.read(file.path()).map_err(|error| refuse(error.to_string()))?;
    let text = decode(bytes, file)?;
    if text.lines().any(|line| line.trim_end().contains('\r')) {
        let warning = Diagnostic::warning(
            "Ansible does not take a lone carriage return for a line end, and misses settings here",
        );
        warnings.push(warning.at(file.whole()).help("save the file with LF or CRLF line ends"));
    }
    Ini::parse(&text, file)
}
