//! `--write-assumptions`

use std::fmt::Write as _;

use indexmap::IndexMap;
use playsim_engine::assume::Advice;
use playsim_engine::source::{Diagnostic, World};

use super::recap::Recap;
use crate::report::output::{OutputFile, Readers};
use crate::report::secrets;
use crate::report::style::{counted, one_line};

const HEAD: &str = "\
# Assumptions for `playsim plan --assume FILE`. The unknowns that hold back the most tasks come first.
# Remove the # before an entry, and put in what your hosts answer. `hosts: GLOB` limits an entry to some hosts.
# Then plan again: deciding one unknown can bring up the next.

# With `complete: true`, what is not listed does not exist, and a module changes nothing.
complete: false
";

pub fn write(file: &OutputFile, recap: &Recap, world: &dyn World) -> Result<(), Diagnostic> {
    let mut sections: IndexMap<&str, String> = IndexMap::new();
    let mut others = String::new();
    for (cause, count) in recap.unknowns() {
        let place = cause.location.map(|location| format!(" ({})", location.describe(world.cwd()))).unwrap_or_default();
        let about = one_line(&format!("{}: {}{place}", counted(count, "task"), secrets::text(&cause.description)), 300);
        let _ = match secrets::advice(cause) {
            Advice::Rule { section, entry, .. } => {
                writeln!(sections.entry(section).or_default(), "  ## {about}\n  # - {entry}")
            }
            Advice::Flag(flag) => writeln!(others, "## {about}; use {}", one_line(&flag, 100)),
            Advice::Nothing => writeln!(others, "## {about}"),
        };
    }
    let mut text = HEAD.to_owned();
    sections.iter().for_each(|(section, entries)| text += &format!("\n{section}:\n{entries}"));
    if !others.is_empty() {
        text += &format!("\n## This file cannot decide the rest.\n{others}");
    }
    file.write(Readers::Anyone, |out| out.write_all(text.as_bytes()))
}
