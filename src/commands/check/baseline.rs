//! `--base`: which findings are new, although lines move and files are renamed.

use std::collections::HashMap;
use std::path::Path;

use playsim_engine::source::{Diagnostic, World};

use super::outcome::{Finding, Outcome};

/// The rule, the message, the file and the text of the line. A part that need not match is left out.
type Likeness = (&'static str, String, Option<&'static Path>, Option<String>);

/// Without the line numbers that it may quote.
fn timeless(message: &str) -> String {
    message.split(':').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

fn likeness(finding: &Finding, world: &dyn World, [has_file, has_line]: [bool; 2]) -> Likeness {
    let (file, number) = (finding.location.file.path(), finding.location.line as usize);
    let line = || {
        let text = world.read(file).ok()?;
        Some(String::from_utf8_lossy(&text).lines().nth(number.checked_sub(1)?)?.trim().to_owned())
    };
    (finding.rule.name, timeless(finding.message.as_str()), has_file.then_some(file), has_line.then(line).flatten())
}

pub fn keep_what_is_new(head: &mut Outcome, world: &dyn World, base: &Outcome, base_world: &dyn World) {
    let (count, mut left) = (head.findings.len(), Vec::from_iter(base.findings.values()));
    // The surest likeness first. One old finding excuses one new one.
    for parts in [[true, true], [true, false], [false, true]] {
        let mut old = HashMap::<_, Vec<_>>::new();
        left.drain(..).for_each(|finding| old.entry(likeness(finding, base_world, parts)).or_default().push(finding));
        head.findings.retain(|_, finding| {
            let same = old.get_mut(&likeness(finding, world, parts));
            // One finding stands for several places, so a further place is news.
            same.and_then(Vec::pop).is_none_or(|known| places(finding) > places(known))
        });
        left.extend(old.into_values().flatten());
        left.sort_by_key(|finding| (finding.location.file.path(), finding.location.line));
    }
    let has_too = |error: &Diagnostic| {
        base.errors.keys().any(|old| timeless(old.message.as_str()) == timeless(error.message.as_str()))
    };
    for (error, _) in head.errors.extract_if(.., |error, _| has_too(error) && head.runs > 1) {
        head.warnings.insert(Diagnostic {
            severity: playsim_engine::source::Severity::Warning,
            ..error.context("the base stops here too")
        });
    }
    head.old = Some(count - head.findings.len());
}

fn places(finding: &Finding) -> usize {
    finding.notes.iter().filter(|note| note.message.as_str() == playsim_engine::check::SAME_HERE).count()
}
