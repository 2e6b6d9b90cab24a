//! Generates `docs/builtins.md` from the tables.

use std::fmt::Write;
use std::path::Path;

use playsim_engine::builtin::{Library, PluginKind};
use playsim_engine::catalog::{self, Routing};
use playsim_engine::dialect::Dialect;

use crate::Stdlib;
use crate::library::{BUILTIN, FILTERS, LOOKUPS, Shelves, TESTS};

const INTRODUCTION: &str = "\
# Filters, tests and lookups

<!-- Generated from the tables in stdlib/src. To refresh: UPDATE_DOCS=1 cargo test -p playsim-stdlib -->

playsim has every name below built in, and needs no collection on disk for it. Any other that Ansible or a collection
has gives an unknown that names it. So does an argument that playsim does not mirror.

- A name of a collection is written in full, as in `community.general.dict_kv`. The short names that Ansible redirects,
  such as `json_query` and `ipaddr`, work too.
- Nothing impure runs. A lookup that starts a program, asks the network or writes a file is unknown until an assumption
  answers it. The clock and a random draw with no seed are unknown. A seed gives Python's sequence.
- A list \"in no fixed order\" has known members: `sort`, `length` and `in` are exact, and `first` and `join` are unknown.
- Paths, the environment, the time zone and the locale are those of the machine that playsim runs on.
- `password_hash` gives what Ansible gives with passlib. Where Ansible 2.21 finds libxcrypt, it derives another salt from
  the given one, so the hash differs, for the same password.
";

fn exists(kind: PluginKind, name: &str, dialect: Dialect) -> bool {
    match kind {
        PluginKind::Filter => Stdlib.filter(name, dialect).is_some(),
        PluginKind::Test => Stdlib.test(name, dialect).is_some(),
        PluginKind::Lookup => Stdlib.lookup(name, dialect).is_some(),
    }
}

fn write_shelves<F: Copy>(page: &mut String, kind: PluginKind, title: &str, shelves: Shelves<F>) {
    for (collection, tables) in shelves {
        let owner =
            if *collection == BUILTIN { "Jinja2 and `ansible.builtin`".into() } else { format!("`{collection}`") };
        write!(page, "\n## {title} of {owner}\n\n| name | meaning |\n| --- | --- |\n").unwrap();
        let mut entries: Vec<_> = tables.iter().copied().flatten().collect();
        entries.sort_by_key(|entry| entry.names().next());
        for entry in entries {
            let names: Vec<_> = entry.names().map(|name| format!("`{name}`")).collect();
            let lacking = Dialect::describe(|dialect| {
                *collection == BUILTIN && !entry.names().any(|name| exists(kind, name, dialect))
            });
            let notes = if lacking.is_empty() { lacking } else { format!(" Missing: {lacking}.") };
            writeln!(page, "| {} | {}{notes} |", names.join(", "), entry.about).unwrap();
        }
    }
}

#[test]
fn the_reference_is_current() {
    let mut page = INTRODUCTION.to_owned();
    write_shelves(&mut page, PluginKind::Filter, "Filters", FILTERS);
    write_shelves(&mut page, PluginKind::Test, "Tests", TESTS);
    write_shelves(&mut page, PluginKind::Lookup, "Lookups", LOOKUPS);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/builtins.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/builtins.md is stale: run with UPDATE_DOCS=1");
}

/// 2.9 is left out, since it still had the plugins for clouds and network devices built in.
#[test]
fn every_builtin_of_a_current_release_exists() {
    for dialect in Dialect::ALL.into_iter().skip(1) {
        for kind in [PluginKind::Filter, PluginKind::Test, PluginKind::Lookup] {
            let own = catalog::plugin_names(dialect, kind)
                .filter(|name| catalog::plugin(dialect, kind, name) == Some(Routing::Builtin));
            let missing: Vec<_> = own.filter(|name| !exists(kind, name, dialect)).collect();
            assert!(missing.is_empty(), "{dialect:?} has the {} {missing:?}", kind.name());
        }
    }
}
