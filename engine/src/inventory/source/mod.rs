//! Reading inventory sources. Each is offered to the enabled plugins in turn, and what a plugin has added before it
//! fails stays, as in Ansible.

mod builder;
mod constructed;
mod ini;
mod script;
mod toml;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use builder::Builder;

use super::Inventory;
use super::vars_directory::note_configured_vars_plugins;
use crate::builtin::Library;
use crate::config::resolve_path;
use crate::limits;
use crate::loader::{Loader, extension_of};
use crate::python::regex;
use crate::source::{Diagnostic, FileId, Severity};
use crate::value::{Cause, CauseKind, VarTable};

const DEFAULT_SOURCE: &str = "/etc/ansible/hosts";

/// What the `constructed` plugin evaluates its expressions with.
#[derive(Clone, Copy)]
pub struct Extras<'a> {
    pub library: &'a dyn Library,
    pub extra_vars: &'a [Arc<VarTable>],
}

struct Sources<'a> {
    builder: Builder<'a>,
    extras: Extras<'a>,
    plugins: Vec<String>,
    /// The real paths of the directories that are being read.
    entered: Vec<PathBuf>,
    visited: usize,
}

impl Inventory {
    /// Reads files, directories and lists of hosts, in order.
    pub fn load(loader: &Loader, sources: &[String], extras: Extras) -> Result<Self, Diagnostic> {
        let (world, settings) = (&*loader.world, loader.config.all());
        let short = |name: &String| name.trim_start_matches("ansible.builtin.").to_owned();
        let plugins = settings.list("INVENTORY_ENABLED").iter().map(short).collect();
        let mut reader = Sources { builder: Builder::new(loader), extras, plugins, entered: Vec::new(), visited: 0 };
        let mut any_parsed = false;
        for source in sources.iter().filter(|source| !source.is_empty()) {
            let path = resolve_path(world, world.cwd(), source);
            let is_list = source.contains(',') && !world.exists(&path);
            any_parsed |= if is_list { reader.host_list(source)? } else { reader.path(&path)? };
            let inventory = &mut reader.builder.inventory;
            inventory.sources.push(if source.contains(',') { source.clone() } else { path.display().to_string() });
            if !is_list {
                inventory
                    .source_directories
                    .extend(if world.is_dir(&path) { Some(&*path) } else { path.parent() }.map(Path::to_owned));
            }
        }
        note_configured_vars_plugins(loader);
        let mut inventory = reader.builder.inventory;
        inventory.ensure_localhost();
        if any_parsed {
            inventory.reconcile();
        } else if settings.flag("INVENTORY_UNPARSED_IS_FAILED") {
            let cause = loader.warnings.sorted().pop().unwrap_or_else(|| Diagnostic::error("no inventory was given"));
            return Err(made_fatal(cause, "unparsed_is_failed"));
        } else {
            // Ansible then leaves the groups of a half-read source outside `all`.
            inventory.refresh();
            if settings.flag_or("INVENTORY_UNPARSED_WARNING", true) && inventory.host_ids.is_empty() {
                let warning = Diagnostic::warning("no inventory was read, so there is only the implicit localhost");
                loader.warnings.add(warning.help("name one with -i"));
            }
        }
        Ok(inventory)
    }
}

fn made_fatal(cause: Diagnostic, setting: &str) -> Diagnostic {
    Diagnostic { severity: Severity::Error, ..cause }.help(format!("the setting {setting} makes this an error"))
}

impl Sources<'_> {
    fn host_list(&mut self, list: &str) -> Result<bool, Diagnostic> {
        let Some(plugin) = self.plugins.iter().find(|name| matches!(name.as_str(), "host_list" | "advanced_host_list"))
        else {
            return self.unparsed(Diagnostic::error(format!("no enabled inventory plugin reads the list '{list}'")));
        };
        match self.builder.host_list(list, plugin == "advanced_host_list") {
            Ok(()) => Ok(true),
            Err(error) => self.unparsed(error),
        }
    }

    /// Tells whether anything at the path was read to its end.
    fn path(&mut self, path: &Path) -> Result<bool, Diagnostic> {
        let loader = self.builder.loader;
        self.visited += 1;
        limits::FOLDER_ENTRIES.check_at(self.visited, FileId::new(path).whole())?;
        if loader.world.is_dir(path) {
            self.directory(path)
        } else if loader.world.exists(path) {
            self.file(path)
        } else if path == Path::new(DEFAULT_SOURCE) {
            Ok(false)
        } else {
            let siblings = path.parent().and_then(|parent| loader.world.list(parent).ok()).unwrap_or_default();
            let missing = Diagnostic::error(format!("the inventory '{}' does not exist", loader.show(path)));
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            self.unparsed(missing.suggest(&name, siblings.iter().map(String::as_str)))
        }
    }

    fn directory(&mut self, path: &Path) -> Result<bool, Diagnostic> {
        let loader = self.builder.loader;
        let (real, shown) = (loader.world.real_path(path), loader.show(path));
        if self.entered.contains(&real) {
            return Err(Diagnostic::error(format!("'{shown}' is a link to a folder that holds it")));
        }
        let names =
            loader.world.list(path).map_err(|error| Diagnostic::error(format!("cannot list '{shown}': {error}")))?;
        self.entered.push(real);
        let mut any_parsed = false;
        for name in names {
            match ignored_entry(loader, &name) {
                None => any_parsed |= self.path(&path.join(name))?,
                Some(reason) if name.ends_with(".ini") => {
                    loader
                        .warnings
                        .add(Diagnostic::warning(format!("Ansible does not read '{shown}/{name}': {reason}")));
                }
                Some(_) => {}
            }
        }
        self.entered.pop();
        if any_parsed {
            Ok(true)
        } else {
            self.unparsed(Diagnostic::error(format!("the folder '{shown}' holds no usable inventory")))
        }
    }

    fn file(&mut self, path: &Path) -> Result<bool, Diagnostic> {
        let (loader, file) = (self.builder.loader, FileId::new(path));
        let (bytes, encrypted) = match loader.contents(path) {
            Ok(contents) => contents,
            Err(_) if loader.skipped(path).is_some() => {
                let warning =
                    Diagnostic::warning("this inventory is encrypted, so its hosts are missing from the prediction");
                loader.warnings.add(warning.at(file.whole()));
                return Ok(true);
            }
            // Ansible would go on without the file, but a forgotten password is no reason to predict a run on no hosts.
            Err(error) => return Err(error),
        };
        self.builder.source = Some(file);
        let name = path.to_string_lossy();
        let extension = extension_of(&name);
        let may_be_yaml = extension.is_empty() || loader.config.yaml_extensions.iter().any(|known| known == extension);
        let is_program = (bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF"))
            && loader.world.metadata(path).is_some_and(|found| found.executable);
        let document = std::cell::LazyCell::new(|| loader.document(bytes.clone(), encrypted, file));
        if bytes.trim_ascii_start().starts_with(b"{")
            && let Ok(saved) = &*document
            && saved.get("_meta").is_some_and(|meta| meta.get("hostvars").is_some())
        {
            return script::read_listing(&mut self.builder, saved).map(|_| true);
        }
        let named_plugin =
            || document.as_ref().ok()?.get("plugin")?.as_str().map(|name| name.trim_start_matches("ansible.builtin."));
        let mut failures = Vec::new();
        for plugin in self.plugins.clone() {
            let outcome = match plugin.as_str() {
                "script" if is_program => script::run(&mut self.builder, path)?,
                "yaml" if may_be_yaml => {
                    document.clone().and_then(|root| tree::read(&mut self.builder, &root, tree::Format::Yaml))
                }
                "ini" if extension != ".toml" || loader.dialect.reads_toml_as_ini_first() => {
                    ini::read(&mut self.builder, &bytes, encrypted, file)
                }
                "toml" if extension == ".toml" => toml::parse(&bytes, encrypted, file)
                    .and_then(|root| tree::read(&mut self.builder, &root, tree::Format::Toml)),
                "auto" if matches!(extension, ".yml" | ".yaml") && named_plugin().is_some() => {
                    self.plugin_config(named_plugin().unwrap_or_default(), &document.clone()?)
                }
                name if (may_be_yaml || extension == ".config")
                    && name.len() > 4
                    && name != "script"
                    && !name.ends_with("host_list")
                    && named_plugin() == Some(name) =>
                {
                    self.plugin_config(name, &document.clone()?)
                }
                _ => continue,
            };
            match outcome {
                Ok(()) => {
                    if let Some((_, error)) = failures.into_iter().find(|_| plugin == "ini" && !extension.is_empty()) {
                        loader
                            .warnings
                            .add(Diagnostic::help(error, "Ansible reads the file as an INI inventory instead"));
                    }
                    let (read, folder) = (&mut self.builder.read_directories, path.parent().unwrap_or(path));
                    if read.last().is_none_or(|last| last != folder) {
                        read.push(folder.to_owned());
                    }
                    return Ok(true);
                }
                Err(error) if limits::is_exceeded(&error) => return Err(error.or_at(file.whole())),
                Err(error) => failures.push((plugin, error)),
            }
        }
        // Of all the failures, report that of the format which the file seems to be in.
        let text = String::from_utf8_lossy(&bytes);
        let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', ';']));
        let looks_like_yaml =
            first_line.is_some_and(|line| line == "---" || line.ends_with(':') || line.starts_with('{'));
        let is_ini =
            !is_program && if extension.is_empty() { !looks_like_yaml } else { !may_be_yaml && extension != ".toml" };
        failures.sort_by_key(|(plugin, _)| (plugin == "ini") != is_ini);
        let error = failures
            .into_iter()
            .next()
            .map_or_else(|| Diagnostic::error("no enabled plugin reads it"), |(_, error)| error);
        let message =
            format!("Ansible gives up on this inventory, and keeps what it has read so far: {}", error.message);
        self.unparsed(Diagnostic { message, ..error }.or_at(file.whole()))
    }

    /// A file that configures an inventory plugin.
    fn plugin_config(&mut self, plugin: &str, root: &crate::yaml::Node) -> Result<(), Diagnostic> {
        let (loader, location) = (self.builder.loader, root.get("plugin").unwrap_or(root).location);
        if plugin == "constructed" {
            return constructed::read(&mut self.builder, root, self.extras);
        }
        loader.note_unread(Cause::at(CauseKind::Unsupported, format!("the inventory plugin {plugin}"), Some(location)));
        let message =
            format!("playsim cannot run the inventory plugin {plugin}, so its hosts are missing from the prediction");
        loader.warnings.add(Diagnostic::warning(message).at(location).help(script::SAVE_LISTING));
        Ok(())
    }

    fn unparsed(&self, cause: Diagnostic) -> Result<bool, Diagnostic> {
        let loader = self.builder.loader;
        if limits::is_exceeded(&cause) {
            return Err(cause);
        }
        if loader.config.all().flag("INVENTORY_ANY_UNPARSED_IS_FAILED") {
            return Err(made_fatal(cause, "any_unparsed_is_failed"));
        }
        loader.warnings.add(cause);
        Ok(false)
    }
}

/// Why Ansible skips an entry of an inventory directory, if it does.
pub fn ignored_entry(loader: &Loader, name: &str) -> Option<String> {
    let settings = loader.config.all();
    if name.starts_with('.') || matches!(name, "host_vars" | "group_vars" | "vars_plugins") {
        return Some("its name is reserved, or starts with '.'".to_owned());
    }
    if let Some(ending) = settings.list("INVENTORY_IGNORE_EXTS").iter().find(|ending| name.ends_with(*ending)) {
        return Some(format!("'{ending}' is in the setting inventory_ignore_extensions"));
    }
    let matches = |pattern: &&String| {
        regex::compile(pattern, regex::Flags::empty()).and_then(|pattern| pattern.is_found_in(name)).unwrap_or(false)
    };
    let patterns = settings.list("INVENTORY_IGNORE_PATTERNS");
    patterns.iter().find(matches).map(|pattern| format!("'{pattern}' is in the setting inventory_ignore_patterns"))
}
