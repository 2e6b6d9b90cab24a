//! How a task was evaluated for one host, free of the run, so that two releases can be laid side by side.

use ecow::EcoString;

use super::converter::Converter;
use super::data::Data;
use super::recorder::FileLines;
use super::recording::FileLine;
use crate::execute::Part;
use crate::jinja::{Step, StepKind};
use crate::simulate::TaskEvent;
use crate::value::{Contents, Fault, HostId};

/// Of one task. A long loop or template has more, and the rest is left out.
const MOST_NOTES: usize = 4000;
const MOST_PARTS: usize = 1000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Variable(EcoString),
    /// With the filter or test that it ends with.
    Expression(EcoString, Option<EcoString>),
    /// Its text is empty for a file.
    Template(EcoString),
}

pub(super) struct Note {
    pub subject: Subject,
    /// That of the template which it is, or is part of.
    pub place: Option<FileLine>,
    /// `None` if it is not rendered yet, or too large. An error is its message.
    pub outcome: Option<Result<Data, EcoString>>,
    pub notes: Vec<Note>,
}

#[derive(Default)]
pub(super) struct Trace {
    pub notes: Vec<Note>,
    /// The condition that was evaluated last, if nothing came after it.
    pub last_condition: Option<(EcoString, Option<FileLine>)>,
}

struct Reader<'r, 'w> {
    converter: &'r Converter,
    places: &'r mut FileLines<'w>,
    room: usize,
}

impl Trace {
    pub fn of(event: &TaskEvent, host: HostId, converter: &Converter, places: &mut FileLines) -> Self {
        let (task, traced) = (event.task, event.step.trace(host).1);
        if task.keywords.may_be_quiet(event.step.environment.loader) {
            return Self::default();
        }
        let condition = traced.last().and_then(|last| match last.part {
            Part::Condition(at) => task.keywords.when.get(at),
            Part::Assertion(at) => task.spec.assertions.get(at),
            Part::ChangedWhen => task.spec.changed_when.last(),
            Part::FailedWhen => task.spec.failed_when.last(),
            Part::Until => task.spec.until.last(),
            _ => None,
        });
        let last_condition = condition.map(|one| (one.text().into(), one.location.map(|at| places.of(at))));
        let mut reader = Reader { converter, places, room: MOST_NOTES };
        Self { notes: traced.iter().flat_map(|part| reader.notes(&part.steps, None)).collect(), last_condition }
    }
}

impl Reader<'_, '_> {
    fn notes(&mut self, steps: &[Step], around: Option<&FileLine>) -> Vec<Note> {
        steps
            .iter()
            .filter_map(|step| crate::stack::with_room(0, || Ok::<_, Fault>(self.note(step, around))).ok()?)
            .collect()
    }

    fn note(&mut self, step: &Step, around: Option<&FileLine>) -> Option<Note> {
        self.room = self.room.checked_sub(1)?;
        let (subject, own) = match &step.kind {
            StepKind::Secret => return None,
            StepKind::Expression(term) => (Subject::Expression(term.text().into(), term.callee.clone()), None),
            StepKind::Variable { name, member: None, .. } => (Subject::Variable(name.as_str().into()), None),
            StepKind::Variable { name, member: Some(key), .. } => {
                (Subject::Variable(format!("{name}.{key}").into()), None)
            }
            StepKind::Template { text, location, .. } => {
                (Subject::Template(text.clone()), location.map(|at| self.places.of(at)))
            }
        };
        let is_raw = Contents::TEMPLATE | Contents::VIEW | Contents::OBJECT;
        let outcome = match &step.outcome {
            Ok(value) if value.holds(is_raw) || value.parts() > MOST_PARTS => None,
            Ok(value) => Some(match value.find(Contents::UNDEFINED).map(|missing| missing.known()) {
                Some(Err(Fault::Undefined(missing))) if missing.deferred.is_some() => {
                    Err(missing.message.as_str().into())
                }
                _ => Ok(self.converter.of_task(value)),
            }),
            Err(Fault::Unknown(_)) => None,
            Err(Fault::Undefined(missing)) if missing.deferred.is_none() => Some(Ok(Data::Undefined)),
            Err(fault) => Some(Err(fault.clone().into_diagnostic().message.into())),
        };
        let place = own.or_else(|| around.cloned());
        Some(Note { subject, outcome, notes: self.notes(&step.steps, place.as_ref()), place })
    }
}
