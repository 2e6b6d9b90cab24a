//! Fact caches on disk, which are read and never written.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use crate::loader::{Loader, decode};
use crate::source::{Diagnostic, FileId};
use crate::value::{Cause, CauseKind, Dict, Mark, Value};
use crate::yaml::{self, json};

/// What the name of a file in the format since 2.19 has before the host's name.
const SCHEMA: &str = "s1_";

#[derive(Clone, Debug)]
pub struct CachedFacts {
    pub facts: Arc<Dict>,
    pub file: FileId,
    pub modified: SystemTime,
}

#[derive(Default)]
pub struct FactCache {
    directory: PathBuf,
    files: FxHashSet<String>,
    is_yaml: bool,
    prefix: String,
    timeout: Option<Duration>,
}

impl FactCache {
    /// The cache that the settings name. It is empty if they name none, or one that playsim cannot read.
    pub fn open(loader: &Loader) -> Result<Self, Diagnostic> {
        let settings = loader.config.all();
        let (plugin, location) = (settings.text("CACHE_PLUGIN").unwrap_or("memory"), settings.origin("CACHE_PLUGIN"));
        let is_yaml = match plugin.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.") {
            "memory" | "" => return Ok(Self::default()),
            "jsonfile" => false,
            "yaml" | "community.general.yaml" => true,
            _ => {
                loader.note_unread(Cause::at(CauseKind::Unsupported, format!("the fact cache in {plugin}"), location));
                let message = format!("playsim cannot read a fact cache in {plugin}, so what it holds is unknown");
                loader.warnings.add(Diagnostic { location, ..Diagnostic::warning(message) });
                return Ok(Self::default());
            }
        };
        let Some(connection) = settings.text("CACHE_PLUGIN_CONNECTION").filter(|path| !path.is_empty()) else {
            let message =
                format!("Ansible keeps facts in memory only, because the {plugin} cache lacks fact_caching_connection");
            loader.warnings.add(Diagnostic { location, ..Diagnostic::warning(message) });
            return Ok(Self::default());
        };
        let config_file = settings.origin("CACHE_PLUGIN_CONNECTION").map(|at| at.file).filter(|file| !file.is_label());
        let base =
            config_file.and_then(|file| file.path().parent()).filter(|_| loader.dialect.fact_cache_is_beside_config());
        let directory = loader.path(base.unwrap_or(loader.world.cwd()), connection);
        let prefix = settings.origin("CACHE_PLUGIN_PREFIX").and_then(|_| settings.text("CACHE_PLUGIN_PREFIX"));
        let seconds = settings.value("CACHE_PLUGIN_TIMEOUT").and_then(Value::as_int).filter(|seconds| *seconds != 0);
        Ok(Self {
            files: loader.world.list(&directory).unwrap_or_default().into_iter().collect(),
            directory,
            is_yaml,
            prefix: prefix.unwrap_or_default().to_owned(),
            timeout: seconds.map(|seconds| Duration::from_secs(seconds.max(0) as u64)),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn file_name(&self, host: &str, tagged: bool) -> String {
        let key = format!("{}{host}", if tagged { SCHEMA } else { "" });
        if tagged && (key.contains(['/', '<', '>', '|']) || key.contains("..")) {
            let width = key.chars().count().max(12);
            return format!("{}{:.width$}", self.prefix, hex::encode(Sha256::digest(&key)));
        }
        self.prefix.clone() + &key
    }

    /// A host's facts, unless it has none or they have expired.
    pub fn read(&self, loader: &Loader, host: &str) -> Result<Option<CachedFacts>, Diagnostic> {
        if self.is_empty() {
            return Ok(None);
        }
        let tagged = loader.dialect.tagged_fact_cache();
        let name = self.file_name(host, tagged);
        if !self.files.contains(&name) {
            if self.files.contains(&self.file_name(host, !tagged)) {
                let (shown, writer) = (loader.show(&self.directory), if tagged { "before" } else { "since" });
                let message = format!(
                    "Ansible {} ignores cached facts in '{shown}' that are in the format used {writer} 2.19",
                    loader.dialect.name()
                );
                loader.warnings.add(Diagnostic::warning(message).help("--ansible-version picks the release to mirror"));
            }
            return Ok(None);
        }
        let path = self.directory.join(name);
        let Some(modified) = loader.world.metadata(&path).map(|found| found.modified) else { return Ok(None) };
        if self
            .timeout
            .is_some_and(|timeout| loader.world.now().duration_since(modified).is_ok_and(|age| age > timeout))
        {
            return Ok(None);
        }
        let file = FileId::new(&path);
        let text = decode(loader.bytes(&path)?, file)?;
        let facts = if tagged { self.tagged_facts(loader, &text, file) } else { self.plain_facts(loader, &text, file) };
        let damaged = |cause: Diagnostic| {
            let error = cause.context(format!("the cached facts of {host} are damaged"));
            error.at(file.whole()).help("Ansible stops here too; delete the file, or use --flush-cache")
        };
        let facts = facts.map_err(damaged)?;
        match loader.fact_pool.add(&facts) {
            Value::Dict(facts) => Ok(Some(CachedFacts { facts, file, modified })),
            _ => Err(damaged(Diagnostic::error("they are not a dict"))),
        }
    }

    /// The format before 2.19. Those releases take all cached text for unsafe.
    fn plain_facts(&self, loader: &Loader, text: &str, file: FileId) -> Result<Value, Diagnostic> {
        if self.is_yaml {
            return Ok(loader.parse(text, file)?.to_value().marked_unsafe());
        }
        json::parse_value(text, file, Mark::Unsafe, &|object| {
            Ok(match (object.get("__ansible_unsafe"), object.get("__ansible_vault").and_then(Value::as_str)) {
                (Some(inner), _) => inner.clone(),
                (_, Some(vault)) => loader.inline_vault(vault, file.whole()),
                _ => object,
            })
        })
    }

    /// The format since 2.19: JSON in a string, in which a value with tags is an object that names its type.
    fn tagged_facts(&self, loader: &Loader, text: &str, file: FileId) -> Result<Value, Diagnostic> {
        let outer = if self.is_yaml {
            loader.parse(text, file)?.to_value()
        } else {
            json::parse_value(text, file, Mark::Plain, &Ok)?
        };
        let payload =
            outer.get("__payload__").and_then(Value::as_str).ok_or_else(|| Diagnostic::error("there is no payload"))?;
        json::parse_value(payload, file, Mark::Plain, &|object| {
            fn type_of(object: &Value) -> Option<&str> {
                object.get("__ansible_type")?.as_str()
            }
            let Some(kind) = type_of(&object) else { return Ok(object) };
            let tags = object.get("tags").and_then(Value::as_list).map_or(&[][..], |tags| tags.members());
            let has_tag = |name: &str| tags.iter().any(|tag| type_of(tag) == Some(name));
            let value = match (object.get("value"), object.get("iso8601").and_then(Value::as_str)) {
                (Some(Value::Str(vault)), _) if kind == "EncryptedString" => loader.inline_vault(vault, file.whole()),
                (Some(Value::Str(text)), _) if has_tag("TrustedAsTemplate") => {
                    Value::renderable(text.marked(Mark::Trusted), Some(file.whole()))
                }
                (Some(value), _) => value.clone(),
                (None, Some(stamp)) => yaml::parse_timestamp(stamp).unwrap_or_else(|| stamp.into()),
                // One of the tags themselves.
                (None, None) => return Ok(object),
            };
            Ok(if has_tag("VaultedValue") { value.secret() } else { value })
        })
    }
}
