//! A line of the project, to quote beside an error, without the secrets that it may spell out.

use std::borrow::Cow;
use std::sync::OnceLock;

use playsim_engine::secret_names::SecretNames;
use playsim_engine::source::{Location, World};
use playsim_engine::vault;

use super::diagnostic::inert;
use super::secrets;

/// An error may outlast the input that it is about, so this is the process's.
static HIDDEN: OnceLock<(SecretNames, bool)> = OnceLock::new();

/// `is_all_quiet` is Ansible's setting `no_log`.
pub fn hide(names: SecretNames, is_all_quiet: bool) {
    HIDDEN.get_or_init(|| (names, is_all_quiet));
}

pub fn is_secret_name(name: &str) -> bool {
    HIDDEN.get().map_or_else(|| SecretNames::default().has(name), |(names, _)| names.has(name))
}

/// An encrypted file has none to show, and neither has what is under `no_log`, which `is_quiet` may tell.
pub fn line(location: Location, is_quiet: bool, world: &dyn World) -> Option<String> {
    let index = (location.line as usize).checked_sub(1).filter(|_| !location.file.is_label())?;
    let stored = world.read(location.file.path()).ok().filter(|stored| !vault::is_encrypted(stored))?;
    let text = String::from_utf8_lossy(&stored);
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').split('\n').map(str::trim_end).collect();
    let line = inert(&without_passwords(lines.get(index).filter(|line| !line.is_empty())?)).into_owned();
    let is_quiet = is_quiet || HIDDEN.get().is_some_and(|(_, is_all_quiet)| *is_all_quiet);
    if is_quiet || is_under_no_log(&lines, index) { secrets::if_shown(line) } else { Some(line) }
}

/// By indentation, since the file may not parse: whether the line, or a dict around it, has the key `no_log`.
fn is_under_no_log(lines: &[&str], index: usize) -> bool {
    let is_on = |line: &str| {
        let value =
            line.split_once("no_log").and_then(|(_, rest)| rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(':'));
        value.is_some_and(|value| !["false", "no"].iter().any(|off| value.trim_start().to_lowercase().starts_with(off)))
    };
    let is_blank = |line: &str| line.trim_start().is_empty() || line.trim_start().starts_with('#');
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let column_of_key = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    // The lines of an entry that has `no_log`: from the dash before that key to the next line left of the keys.
    let covers = |at: usize| {
        let column = column_of_key(lines[at]);
        let is_outside = |line: &&str| !is_blank(line) && indent(line) < column;
        let first = lines[..=at].iter().rposition(is_outside).unwrap_or(0);
        let end = lines[at + 1..].iter().position(is_outside).map_or(lines.len(), |more| at + 1 + more);
        (first..end).contains(&index)
    };
    (0..lines.len()).any(|at| !is_blank(lines[at]) && is_on(lines[at]) && covers(at))
}

/// Cuts the line at the value of a key that is named like a secret, unless that value is a template.
fn without_passwords(line: &str) -> Cow<'_, str> {
    let secret = line.match_indices([':', '=']).find(|&(at, _)| {
        let before = line[..at].trim_end_matches([' ', '"', '\'']);
        let key = before.rsplit(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).next();
        let value = line[at + 1..].trim_start_matches([' ', '"', '\'']);
        key.is_some_and(is_secret_name)
            && !value.is_empty()
            && !value.starts_with("{{")
            && !value.starts_with(['=', '!', '|'])
    });
    secret.map_or(line.into(), |(at, sign)| {
        format!("{}{sign}{}********", &line[..at], if sign == ":" { " " } else { "" }).into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_at_a_secret() {
        assert_eq!(without_passwords("web1 ansible_ssh_pass='a b' x"), "web1 ansible_ssh_pass=********");
        assert_eq!(without_passwords("{name: a, apiToken: b}"), "{name: a, apiToken: ********");
        assert_eq!(without_passwords("db_password: \"{{ other }}\""), "db_password: \"{{ other }}\"");
    }

    #[test]
    fn no_log_covers_its_own_entry_and_what_is_inside() {
        let text = "- ping:\n- block:\n    - shell: a\n\n  no_log: true\n- {shell: b, no_log: yes}\n- shell: c\n  no_log: false";
        let lines: Vec<_> = text.lines().collect();
        let quiet: Vec<_> = (0..lines.len()).filter(|at| is_under_no_log(&lines, *at)).collect();
        assert_eq!(quiet, [1, 2, 3, 4, 5]);
    }
}
