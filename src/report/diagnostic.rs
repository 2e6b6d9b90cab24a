//! Errors and warnings, with an excerpt of the file that they are about.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use playsim_engine::loader::Loader;
use playsim_engine::source::{Diagnostic, Location, Severity, World};
use playsim_engine::vault;

use super::secrets;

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
        group = match source_line(location, world) {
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
    let warnings = warnings(loader);
    warnings.iter().take(MOST_WARNINGS).for_each(|warning| print(warning, &*loader.world));
    if warnings.len() > MOST_WARNINGS {
        print(&Diagnostic::warning(format!("and {} more", warnings.len() - MOST_WARNINGS)), &*loader.world);
    }
}

/// The line at a place, with passwords masked. An encrypted file has none to show.
pub fn source_line(location: Location, world: &dyn World) -> Option<String> {
    let index = (location.line as usize).checked_sub(1).filter(|_| !location.file.is_label())?;
    let stored = world.read(location.file.path()).ok().filter(|stored| !vault::is_encrypted(stored))?;
    let line = String::from_utf8_lossy(stored.split(|&byte| byte == b'\n').nth(index)?);
    let line = line.trim_start_matches('\u{feff}').trim_end();
    (!line.is_empty()).then(|| inert(&without_passwords(line)).into_owned())
}

/// From a column to the end of the line; for column 0, all of the line.
fn marked_part(line: &str, column: u32) -> Range<usize> {
    let start = match column.checked_sub(1) {
        Some(before) => line.char_indices().nth(before as usize).map_or(line.len(), |(at, _)| at),
        None => line.len() - line.trim_start().len(),
    };
    start..line.len()
}

/// Cuts the line at the value of a key that is named like a password, unless that value is a template.
fn without_passwords(line: &str) -> Cow<'_, str> {
    let secret = line.match_indices([':', '=']).find(|&(at, _)| {
        let key = line[..at].trim_end_matches([' ', '"', '\'']).rsplit(|c: char| !c.is_alphanumeric()).next();
        let value = line[at + 1..].trim_start_matches([' ', '"', '\'']);
        let is_password =
            key.is_some_and(|key| ["password", "passwd", "pass", "passphrase"].contains(&&*key.to_lowercase()));
        is_password && !value.is_empty() && !value.starts_with("{{") && !value.starts_with(['=', '!', '|'])
    });
    secret.map_or(line.into(), |(at, sign)| {
        format!("{}{sign}{}********", &line[..at], if sign == ":" { " " } else { "" }).into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_passwords_do_not_reach_the_terminal() {
        assert_eq!(inert("a\x1b[2Jb\n"), "a\\u{1b}[2Jb\n");
        assert_eq!(without_passwords("web1 ansible_ssh_pass='a b' x"), "web1 ansible_ssh_pass=********");
        assert_eq!(without_passwords("db_password: \"{{ other }}\""), "db_password: \"{{ other }}\"");
    }
}
