//! The tables of builtins, and the names that each release finds them under.

use std::sync::OnceLock;

use playsim_engine::builtin::{Accepts, Builtin, Function, Library, LookupFunction, PluginKind};
use playsim_engine::catalog::{self, Routing};
use playsim_engine::dialect::Dialect;
use rustc_hash::FxHashMap;

use crate::{collections, estimates, filters, lookups, predicates};

pub struct Entry<F> {
    /// Separated by spaces.
    names: &'static str,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generated reference shows it"))]
    pub about: &'static str,
    builtin: Builtin<F>,
    /// Whether Jinja2 supplies it and Ansible has none of that name.
    from_jinja: bool,
}

pub type Table<F = Function> = &'static [Entry<F>];
/// Tables by the collection that they belong to.
pub type Shelves<F = Function> = &'static [(&'static str, &'static [Table<F>])];

pub const BUILTIN: &str = "ansible.builtin";

pub const fn entry(names: &'static str, run: Function, about: &'static str) -> Entry<Function> {
    Entry { names, about, builtin: Builtin { run, accepts: Accepts::empty(), estimate: None }, from_jinja: false }
}

pub const fn jinja(names: &'static str, run: Function, about: &'static str) -> Entry<Function> {
    Entry { from_jinja: true, ..entry(names, run, about) }
}

pub const fn lookup(names: &'static str, run: LookupFunction, about: &'static str) -> Entry<LookupFunction> {
    Entry { names, about, builtin: Builtin { run, accepts: Accepts::empty(), estimate: None }, from_jinja: false }
}

impl<F: Copy> Entry<F> {
    pub const fn accepting(mut self, accepts: Accepts) -> Self {
        self.builtin.accepts = self.builtin.accepts.union(accepts);
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<F> {
        self.names.split(' ')
    }
}

pub const FILTERS: Shelves = &[
    (BUILTIN, filters::TABLES),
    ("ansible.utils", collections::UTILS_FILTERS),
    ("community.crypto", collections::CRYPTO_FILTERS),
    ("community.general", collections::GENERAL_FILTERS),
];
pub const TESTS: Shelves = &[(BUILTIN, predicates::TABLES), ("ansible.utils", collections::UTILS_TESTS)];
pub const LOOKUPS: Shelves<LookupFunction> =
    &[(BUILTIN, lookups::TABLES), ("community.general", collections::GENERAL_LOOKUPS)];

type Index<F> = FxHashMap<String, Builtin<F>>;

fn index<F: Copy>(shelves: Shelves<F>, kind: PluginKind, dialect: Dialect) -> Index<F> {
    let mut index = Index::default();
    let mut by_short_name = FxHashMap::default();
    for (collection, tables) in shelves {
        for (name, entry) in
            tables.iter().copied().flatten().flat_map(|entry| entry.names().map(move |name| (name, entry)))
        {
            // What has since moved to a collection is still built into an old release.
            by_short_name.entry(name).or_insert(entry);
            if *collection != BUILTIN {
                let estimate = estimates::find(collection, kind, name);
                index.insert(format!("{collection}.{name}"), Builtin { estimate, ..entry.builtin });
            }
            if *collection == "ansible.utils" && collections::is_in_netcommon(kind, name, dialect) {
                index.insert(format!("ansible.netcommon.{name}"), entry.builtin);
            }
        }
    }
    for name in catalog::plugin_names(dialect, kind) {
        let found = match catalog::plugin(dialect, kind, name) {
            Some(Routing::Builtin) => {
                let with_estimate = |builtin| Builtin { estimate: estimates::find(BUILTIN, kind, name), ..builtin };
                by_short_name.get(name).map(|entry| (with_estimate(entry.builtin), entry.from_jinja))
            }
            Some(Routing::Redirect(target)) => index.get(target).map(|&builtin| (builtin, false)),
            Some(Routing::Removed) | None => None,
        };
        let Some((builtin, from_jinja)) = found else { continue };
        index.insert(name.into(), builtin);
        if !from_jinja || dialect.qualifies_jinja_builtins() {
            index.insert(format!("{BUILTIN}.{name}"), builtin);
        }
        if !from_jinja && (kind == PluginKind::Lookup || dialect.has_legacy_filter_names()) {
            index.insert(format!("ansible.legacy.{name}"), builtin);
        }
    }
    index
}

fn filter_index(dialect: Dialect) -> Index<Function> {
    let mut index = index(FILTERS, PluginKind::Filter, dialect);
    if dialect.has_string_type_filters() {
        for (name, run) in filters::STRING_TYPE_FILTERS {
            index.entry((*name).into()).and_modify(|builtin| builtin.run = *run);
        }
    }
    index
}

type PerRelease<F> = [OnceLock<Index<F>>; Dialect::ALL.len()];

pub struct Stdlib;

impl Library for Stdlib {
    fn filter(&self, name: &str, dialect: Dialect) -> Option<Builtin<Function>> {
        static INDEX: PerRelease<Function> = [const { OnceLock::new() }; Dialect::ALL.len()];
        INDEX[dialect as usize].get_or_init(|| filter_index(dialect)).get(name).copied()
    }

    fn test(&self, name: &str, dialect: Dialect) -> Option<Builtin<Function>> {
        static INDEX: PerRelease<Function> = [const { OnceLock::new() }; Dialect::ALL.len()];
        INDEX[dialect as usize].get_or_init(|| index(TESTS, PluginKind::Test, dialect)).get(name).copied()
    }

    fn lookup(&self, name: &str, dialect: Dialect) -> Option<Builtin<LookupFunction>> {
        static INDEX: PerRelease<LookupFunction> = [const { OnceLock::new() }; Dialect::ALL.len()];
        INDEX[dialect as usize].get_or_init(|| index(LOOKUPS, PluginKind::Lookup, dialect)).get(name).copied()
    }
}
