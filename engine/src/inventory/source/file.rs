//! Offers one file to each enabled inventory plugin.

use std::cell::OnceCell;
use std::path::Path;

use super::tree::Format;
use super::{Sources, constructed, ini, script, toml, tree};
use crate::limits;
use crate::loader::{Loader, extension_of};
use crate::source::{Diagnostic, FileId};
use crate::standing::Standing;
use crate::value::{Cause, CauseKind, eco_format};
use crate::yaml::Node;

/// How a plugin that took a file fared.
type Parsed = Result<(), Diagnostic>;

struct File<'a> {
    loader: &'a Loader,
    id: FileId,
    extension: &'a str,
    bytes: Vec<u8>,
    encrypted: bool,
    document: OnceCell<Result<Node, Diagnostic>>,
}

impl File<'_> {
    /// The contents as YAML or JSON.
    fn document(&self) -> Result<&Node, Diagnostic> {
        let read = || self.loader.document(self.bytes.clone(), self.encrypted, self.id);
        self.document.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    fn may_be_yaml(&self) -> bool {
        self.extension.is_empty() || self.loader.config.yaml_extensions.iter().any(|known| known == self.extension)
    }

    /// Ansible tries to run any executable file, which fails at once unless it is one of these.
    fn is_program(&self) -> bool {
        (self.bytes.starts_with(b"#!") || self.bytes.starts_with(b"\x7fELF"))
            && self.loader.world.metadata(self.id.path()).is_some_and(|found| found.executable)
    }

    fn saved_listing(&self) -> Option<&Node> {
        let root = self.bytes.trim_ascii_start().starts_with(b"{").then(|| self.document().ok())??;
        root.get("_meta")?.get("hostvars").map(|_| root)
    }

    /// The plugin that the file configures.
    fn named_plugin(&self) -> Option<&str> {
        (self.may_be_yaml() || self.extension == ".config").then(|| self.document().ok()?.get("plugin")?.as_str())?
    }

    /// Whether its author meant it as INI.
    fn seems_ini(&self) -> bool {
        if !self.extension.is_empty() || self.is_program() {
            return !self.is_program() && !self.may_be_yaml() && self.extension != ".toml";
        }
        let text = String::from_utf8_lossy(&self.bytes);
        let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', ';']));
        !first_line.is_some_and(|line| line == "---" || line.ends_with(':') || line.starts_with('{'))
    }
}

impl Sources<'_> {
    /// Tells whether a plugin read the file to its end.
    pub(super) fn file(&mut self, path: &Path) -> Result<bool, Diagnostic> {
        let (loader, id, name) = (self.builder.loader, FileId::new(path), path.to_string_lossy());
        let (bytes, encrypted) = match loader.contents(path) {
            Ok(contents) => contents,
            Err(_) if loader.skipped(path).is_some() => {
                loader.skipped(path).into_iter().for_each(|cause| loader.note_unread(cause));
                loader.relies.on(Standing::AddsNoHosts(eco_format!("the skipped vault {}", loader.show(path))));
                let message = "this inventory is encrypted, so its hosts are missing from the prediction";
                loader.warnings.add(Diagnostic::warning(message).at(id.whole()));
                return Ok(true);
            }
            // Ansible would go on without the file, but a forgotten password is no reason to predict a run on no hosts.
            Err(error) => return Err(error),
        };
        let file = File { loader, id, extension: extension_of(&name), bytes, encrypted, document: OnceCell::new() };
        self.builder.source = Some(id);
        let parsed = match file.saved_listing() {
            Some(listing) => script::read_listing(&mut self.builder, listing).map(|_| true)?,
            None => self.offer(&file)?,
        };
        let (read, folder) = (&mut self.builder.read_directories, path.parent().unwrap_or(path));
        if parsed && read.last().is_none_or(|last| last != folder) {
            read.push(folder.to_owned());
        }
        Ok(parsed)
    }

    fn offer(&mut self, file: &File) -> Result<bool, Diagnostic> {
        let mut failures: Vec<(bool, Diagnostic)> = Vec::new();
        for plugin in self.plugins.clone() {
            match self.attempt(&plugin, file)? {
                None => {}
                Some(Ok(())) => {
                    if let Some((_, error)) = failures.pop().filter(|_| plugin == "ini" && !file.seems_ini()) {
                        file.loader.warnings.add(error.help("Ansible reads the file as an INI inventory instead"));
                    }
                    return Ok(true);
                }
                Some(Err(error)) if limits::is_exceeded(&error) => return Err(error.or_at(file.id.whole())),
                Some(Err(error)) => failures.push((plugin == "ini", error)),
            }
        }
        // Of all the failures, that of the format which the file seems to be in says most.
        let seems_ini = file.seems_ini();
        let telling = failures.into_iter().min_by_key(|(is_ini, _)| *is_ini != seems_ini);
        let error = telling.map_or_else(|| Diagnostic::error("no enabled plugin reads it"), |(_, error)| error);
        let is_miscased = |known: &&String| *known != file.extension && known.eq_ignore_ascii_case(file.extension);
        let error = match file.loader.config.yaml_extensions.iter().find(is_miscased) {
            Some(known) => {
                error.help(format!("Ansible reads it as YAML only if its name ends in {known}, in that case"))
            }
            None => error,
        };
        let message =
            crate::message!("Ansible gives up on this inventory, and keeps what it has read so far: {}", error.message);
        self.unparsed(Diagnostic { message, ..error }.or_at(file.id.whole()))
    }

    /// `None` if the plugin does not take such a file. The outer error stops the run.
    fn attempt(&mut self, plugin: &str, file: &File) -> Result<Option<Parsed>, Diagnostic> {
        let (builder, is_toml) = (&mut self.builder, file.extension == ".toml");
        Ok(match plugin {
            "host_list" | "advanced_host_list" => None,
            "script" => file.is_program().then(|| script::run(builder, file.id.path())).transpose()?,
            "yaml" => file.may_be_yaml().then(|| tree::read(builder, file.document()?, Format::Yaml)),
            "ini" => (!is_toml || file.loader.dialect.reads_toml_as_ini_first())
                .then(|| ini::read(builder, &file.bytes, file.encrypted, file.id)),
            "toml" => is_toml.then(|| {
                tree::read(builder, &toml::parse(file.loader, &file.bytes, file.encrypted, file.id)?, Format::Toml)
            }),
            "auto" if !matches!(file.extension, ".yml" | ".yaml") => None,
            _ => file
                .named_plugin()
                .filter(|named| plugin == "auto" || plugin == named.trim_start_matches("ansible.builtin."))
                .map(|named| self.configured(named, file.document()?)),
        })
    }

    fn configured(&mut self, plugin: &str, root: &Node) -> Parsed {
        let (loader, location) = (self.builder.loader, root.get("plugin").unwrap_or(root).location);
        match plugin.strip_prefix("ansible.builtin.") {
            Some(short) if !loader.dialect.inventory_plugins_have_full_names() => {
                let message = format!("Ansible {} knows this plugin only as '{short}'", loader.dialect.name());
                return Err(Diagnostic::error(message).at(location));
            }
            short if short.unwrap_or(plugin) == "constructed" => {
                return constructed::read(&mut self.builder, root, self.extras);
            }
            _ => {}
        }
        loader.note_unread(Cause::at(CauseKind::Unsupported, format!("the inventory plugin {plugin}"), Some(location)));
        loader.relies.on(Standing::AddsNoHosts(eco_format!("the inventory plugin {plugin}")));
        let message =
            format!("playsim cannot run the inventory plugin {plugin}, so its hosts are missing from the prediction");
        loader.warnings.add(Diagnostic::warning(message).at(location).help(script::SAVE_LISTING));
        Ok(())
    }
}
