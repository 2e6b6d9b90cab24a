//! Errors and warnings, with an excerpt of the file that they are about.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use playsim_engine::loader::Loader;
use playsim_engine::source::{Diagnostic, Severity, World};

use super::{excerpt, secrets};

/// Further warnings are only counted.
const MOST_WARNINGS: usize = 50;

/// Text for a terminal: control characters, other than line ends and tabs, are written as escapes.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// With colour, which a stream of `anstream` strips where it is not wanted.
pub fn render(diagnostic: &Diagnostic, world: &dyn World) -> String {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(inert(secrets::text(&diagnostic.message))));
    if let Some(location) = diagnostic.location {
        let path = inert(&location.file.relative_to(world.cwd()).to_string_lossy()).into_owned();
        group = match excerpt::line(location, diagnostic.is_quiet, world) {
            Some(line) => {
                let marked = AnnotationKind::Primary.span(marked_part(&line, location.column));
                group.element(Snippet::source(line).line_start(location.line as usize).path(path).annotation(marked))
            }
            None if location.line > 0 => group.element(Origin::path(path).line(location.line as usize)),
            None => group.element(Origin::path(path)),
        };
    }
    if let Some(help) = &diagnostic.help {
        group = group.element(Level::HELP.message(inert(help)));
    }
    Renderer::styled().render(&[group])
}

pub fn print(diagnostic: &Diagnostic, world: &dyn World) {
    super::output::print_aside(&(render(diagnostic, world) + "\n"));
}

/// Those that a run has collected, in the order of their places. Of those that read the same, one is enough.
pub fn warnings(loader: &Loader) -> Vec<Diagnostic> {
    let mut warnings = loader.warnings.sorted();
    warnings
        .dedup_by_key(|warning| (warning.location, secrets::text(&warning.message).to_owned(), warning.help.clone()));
    warnings
}

pub fn print_warnings(loader: &Loader) {
    print_all(&warnings(loader), &*loader.world);
}

pub fn print_all(warnings: &[Diagnostic], world: &dyn World) {
    warnings.iter().take(MOST_WARNINGS).for_each(|warning| print(warning, world));
    if warnings.len() > MOST_WARNINGS {
        print(&Diagnostic::warning(format!("and {} more", warnings.len() - MOST_WARNINGS)), world);
    }
}

/// From a column to the end of the line; for column 0, all of the line.
fn marked_part(line: &str, column: u32) -> Range<usize> {
    let start = match column.checked_sub(1) {
        Some(before) => line.char_indices().nth(before as usize).map_or(line.len(), |(at, _)| at),
        None => line.len() - line.trim_start().len(),
    };
    start..line.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_do_not_reach_the_terminal() {
        assert_eq!(inert("a\x1b[2Jb\n"), "a\\u{1b}[2Jb\n");
    }
}
