//! Comparing two releases: every place that breaks, and the expression and the behaviour behind each difference.

use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::align::Pair;
use super::causes::Cause;
use super::compare::{Comparison, compare, compare_with};
use super::data::Data;
use super::doubts::Gap;
use super::entries::{Change, Kind};
use super::recorder::Setup;
use super::recording::{FileLine, Recording, Status};
use super::second_look::{Runs, behind_failures};
use super::sides::{HostPair, Sides};
use super::trace::{Note, Subject, Trace};
use crate::dialect::Dialect;

/// Further differences have only the release for their cause.
const MOST_TRACED: usize = 2000;
const MOST_QUOTED_CHARACTERS: usize = 60;

/// The cause of a task's difference, by its place and by why the head skips or fails it.
#[derive(Default)]
pub(super) struct Explained(FxHashMap<(FileLine, Option<Arc<str>>), Cause>);

impl Explained {
    pub fn cause_of(&self, sides: &Sides, pair: Pair, hosts: HostPair) -> Option<Cause> {
        let ([Some(_), Some(head)], [Some(before), Some(after)]) = (sides.tasks(pair), sides.outcomes(pair, hosts))
        else {
            return None;
        };
        let reason = after.reason.clone().filter(|_| before.status != after.status);
        self.0.get(&(head.place.clone()?, reason)).cloned()
    }
}

impl Runs<'_> {
    /// For two releases.
    pub fn compare_releases(&self) -> Comparison {
        let Self { inputs, recordings: [base, head], setup, pairing, .. } = *self;
        let fails =
            |side: &Recording| side.tasks.iter().flat_map(|task| &task.outcomes).any(|one| one.status == Status::Fail);
        let going_on = Setup { goes_on: true, ..setup.clone() };
        let further = (fails(base) || fails(head)).then(|| self.record(&going_on));
        let first = compare(base, head, pairing);
        let second = further.as_ref().map(|[base, head]| (compare(base, head, pairing), head));
        let found = [(&first, head)].into_iter().chain(second.as_ref().map(|(comparison, head)| (comparison, *head)));
        let wanted: Vec<_> =
            found.flat_map(|(comparison, head)| own_changes(comparison).map(move |change| (change, head))).collect();
        let key = |(change, head): &(&Change, &Recording)| {
            Some((change.place.clone()?, head.hosts[change.example].name.clone()))
        };
        let traced: FxHashSet<_> = wanted.iter().filter_map(key).take(MOST_TRACED).collect();
        let (mut explained, dialects) = (Explained::default(), inputs.map(|input| input.loader.dialect));
        if !traced.is_empty() {
            let [base, head] = self.record(&Setup { traced, ..going_on });
            for (key, change) in wanted.iter().filter_map(|one| Some((key(one)?, one.0))) {
                let rounds =
                    base.traces.get(&key).into_iter().flatten().zip(head.traces.get(&key).into_iter().flatten());
                let cause =
                    rounds.into_iter().find_map(|(base, head)| Releases { dialects, change }.explain(base, head));
                explained.0.extend(cause.map(|cause| ((key.0, change.reason.clone()), cause)));
            }
        }
        let mut comparison = compare_with(base, head, pairing, &explained);
        if let Some([base, head]) = &further {
            comparison.behind_failures =
                behind_failures(compare_with(base, head, pairing, &explained).entries, &comparison);
        }
        if comparison.not_compared > 0 {
            let (count, release) = (comparison.not_compared, &head.ansible_version);
            let reason = format!(
                "{count} of the tasks on all hosts hold an unknown, which Ansible {release} may treat differently"
            );
            comparison.gaps.push(Gap::new(None, reason));
        }
        comparison
    }
}

fn own_changes(comparison: &Comparison) -> impl Iterator<Item = &Change> {
    comparison.changes().filter(|change| !change.follows_failure)
}

/// The base's notes, by what they are about.
type Counterparts<'t> = FxHashMap<(&'t Subject, Option<&'t FileLine>), Vec<&'t Note>>;

/// A variable is the same wherever it is read.
fn key(note: &Note) -> (&Subject, Option<&FileLine>) {
    (&note.subject, note.place.as_ref().filter(|_| !matches!(note.subject, Subject::Variable(_))))
}

fn index<'t>(notes: &'t [Note], all: &mut Counterparts<'t>) {
    for note in notes {
        all.entry(key(note)).or_default().push(note);
        index(&note.notes, all);
    }
}

/// A note of the head whose outcome the base has not had.
#[derive(Clone, Copy)]
struct Parting<'t> {
    base: &'t Note,
    head: &'t Note,
    /// The variable that it is the value of.
    variable: Option<&'t str>,
}

impl<'t> Parting<'t> {
    fn among(notes: &'t [Note], base: &Counterparts<'t>, variable: Option<&'t str>) -> Option<Self> {
        let mut found = Vec::new();
        for note in notes {
            let is_known = |note: &Note| {
                note.outcome.as_ref().is_some_and(|outcome| !outcome.as_ref().is_ok_and(Data::is_partial))
            };
            let others: Vec<_> = base.get(&key(note)).into_iter().flatten().filter(|other| is_known(other)).collect();
            let variable = match &note.subject {
                Subject::Variable(name) => Some(name.as_str()),
                Subject::Template(_) => variable,
                Subject::Expression(..) => None,
            };
            let is_same = |other: &&&Note| {
                other.outcome == note.outcome || [*other, &note].iter().all(|one| matches!(one.outcome, Some(Err(_))))
            };
            found.extend(match others.first().filter(|_| is_known(note)) {
                Some(_) if others.iter().any(is_same) => None,
                Some(other) => {
                    Self::among(&note.notes, base, variable).or(Some(Self { base: other, head: note, variable }))
                }
                None => Self::among(&note.notes, base, variable),
            });
        }
        // A number in place of its text is harmless wherever it is only printed.
        found.iter().find(|parting| !parting.prints_the_same()).or(found.first()).copied()
    }

    fn prints_the_same(&self) -> bool {
        let printed = |note: &Note| match note.outcome.as_ref()?.as_ref().ok()? {
            Data::Int(number) => Some(number.to_string()),
            Data::Float(bits) => Some(crate::value::float_repr(f64::from_bits(*bits))),
            other => other.as_text().map(String::from),
        };
        printed(self.base).is_some_and(|text| Some(text) == printed(self.head))
    }
}

fn quoted(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    text.char_indices().nth(MOST_QUOTED_CHARACTERS).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
}

/// Its type, and never the value: that may go into a secret.
fn kind_of(outcome: &Result<Data, EcoString>) -> &'static str {
    match outcome {
        Err(_) => "an error",
        Ok(Data::Null) => "null",
        Ok(Data::Bool(true)) => "true",
        Ok(Data::Bool(false)) => "false",
        Ok(Data::Int(_) | Data::BigInt(_) | Data::Float(_)) => "a number",
        Ok(Data::Text(_) | Data::LongText(_)) => "a string",
        Ok(Data::List(_) | Data::AnyOrder(_)) => "a list",
        Ok(Data::Dict(_)) => "a dict",
        Ok(Data::Undefined) => "undefined",
        Ok(Data::Secret(_) | Data::Unknown(_) | Data::Binary(..)) => "a value",
    }
}

struct Releases<'c> {
    /// The base's and the head's.
    dialects: [Dialect; 2],
    change: &'c Change,
}

impl Releases<'_> {
    /// The first release after the older one in which the behaviour is as in the newer one.
    fn boundary(&self, holds: fn(Dialect) -> bool) -> Option<&'static str> {
        let (older, newer) = (self.dialects[0].min(self.dialects[1]), self.dialects[0].max(self.dialects[1]));
        let mut between = Dialect::ALL.into_iter().filter(|dialect| (older..=newer).contains(dialect));
        between.find(|dialect| holds(*dialect) == holds(newer)).filter(|first| *first != older).map(Dialect::name)
    }

    fn explain(&self, base: &Trace, head: &Trace) -> Option<Cause> {
        let mut counterparts = Counterparts::default();
        index(&base.notes, &mut counterparts);
        Parting::among(&head.notes, &counterparts, None)
            .and_then(|parting| self.of_parting(parting))
            .or_else(|| self.of_condition(head))
    }

    /// The expression gives the same in both releases, and one of them refuses that.
    fn of_condition(&self, head: &Trace) -> Option<Cause> {
        let (text, place) = head.last_condition.as_ref()?;
        let refusal = self
            .change
            .reason
            .as_ref()
            .filter(|reason| self.change.kind == Kind::Fails && reason.starts_with("a condition must"))?;
        let release = self.boundary(Dialect::conditions_are_expressions).unwrap_or(self.dialects[1].name());
        let rule = refusal.split(',').next().unwrap_or(refusal);
        Some(Cause::new(format!("`{}` is refused from {release}, because {rule}", quoted(text)), place.as_ref()))
    }

    fn of_parting(&self, Parting { base, head, variable }: Parting) -> Option<Cause> {
        let subject = match (&head.subject, variable) {
            (Subject::Expression(text, _), _) => quoted(text),
            (_, Some(name)) => name.to_owned(),
            (Subject::Template(text), _) if text.is_empty() => head.place.as_ref()?.file.to_string(),
            (Subject::Template(text) | Subject::Variable(text), _) => quoted(text),
        };
        let mut outcomes = [base.outcome.as_ref()?, head.outcome.as_ref()?];
        let mut names = self.dialects.map(Dialect::name);
        if self.dialects[0] > self.dialects[1] {
            outcomes.reverse();
            names.reverse();
        }
        let ([old, new], is_template) =
            (outcomes, matches!(&head.subject, Subject::Template(text) if !text.is_empty()));
        let is_text = |outcome: &Result<Data, EcoString>| outcome.as_ref().is_ok_and(|data| data.as_text().is_some());
        let text = match (self.boundary(Dialect::native_results).filter(|_| is_template), old, new) {
            (Some(release), Ok(_), Ok(Data::Null)) if is_text(old) => {
                format!("`{subject}` is null from {release}, because its template prints nothing")
            }
            (Some(release), Ok(Data::List(_) | Data::Dict(_) | Data::Bool(_)), Ok(_)) if is_text(new) => {
                let kind = if matches!(old, Ok(Data::Bool(_))) { "a boolean" } else { kind_of(old) };
                format!(
                    "`{subject}` stays a string from {release}, because output that looks like {kind} is no longer read as one"
                )
            }
            (Some(release), Ok(_), Ok(_)) if is_text(old) && !is_text(new) => {
                format!(
                    "`{subject}` is {} from {release}, because a template of one expression keeps its type",
                    kind_of(new)
                )
            }
            (_, Ok(_), Err(message)) => {
                format!("`{subject}` fails under {}: {message}{}", names[1], self.behaviour_of(head))
            }
            (_, Err(message), Ok(_)) => {
                format!("`{subject}` fails only under {}: {message}{}", names[0], self.behaviour_of(head))
            }
            _ if kind_of(old) == kind_of(new) => {
                format!("`{subject}` has another value under {}{}", names[1], self.behaviour_of(head))
            }
            _ => format!(
                "`{subject}` is {} under {}, and {} under {}{}",
                kind_of(new),
                names[1],
                kind_of(old),
                names[0],
                self.behaviour_of(head)
            ),
        };
        Some(Cause::new(text, head.place.as_ref()))
    }

    /// The one behaviour of a filter or a test in which the two releases differ, if there is just one.
    fn behaviour_of(&self, note: &Note) -> String {
        let Subject::Expression(_, Some(callee)) = &note.subject else { return String::new() };
        let name = format!("`{}`", callee.rsplit('.').next().unwrap_or(callee));
        let all = Dialect::behaviours().into_iter().flat_map(|(_, behaviours)| behaviours);
        let differing = all.filter(|one| one.description.contains(&name) && self.boundary(one.holds).is_some());
        match differing.collect::<Vec<_>>()[..] {
            [only] => format!(". In {}:{}", Dialect::describe(only.holds), only.description.trim_end_matches('.')),
            _ => String::new(),
        }
    }
}
