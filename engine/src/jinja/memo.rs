//! The results of templates and their parts, kept for other hosts, items and tasks.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::environment::TemplateFile;
use super::evaluator::{Evaluator, Flags};
use super::files::{Overlay, is_file_variable};
use super::scope::{LoggingScope, Owner};
use super::syntax::Syntax;
use crate::reuse::{Class, Input, Inputs, Lookup, ResultTree};
use crate::source::Location;
use crate::value::{Cause, Contents, Name, Outcome, Value};

/// Results that this many tasks in a row have not used are dropped.
const KEPT_FOR_TASKS: u32 = 32;
/// A result with more inputs than this takes too long to check again, so it is kept for one task only.
const MOST_LASTING_INPUTS: usize = 24;
/// So is a larger result.
const MOST_LASTING_PARTS: usize = 256;
/// A result that is no larger is kept for each host, since a later task may ask again, as for a block's condition.
const MOST_PARTS_FOR_EACH_HOST: usize = 16;
/// Of one subject. It bounds the memory where nothing ever comes again.
const MOST_RESULTS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SubjectKind {
    Template,
    /// A list or a dict with templates in it.
    Container,
    Expression,
    Loop,
    /// One round of a loop, whose argument is the item.
    Round,
}

/// What is being evaluated.
pub(super) struct Subject<'s> {
    pub kind: SubjectKind,
    pub address: usize,
    /// Gives what keeps the address from being reused.
    pub holder: &'s dyn Fn() -> Arc<dyn Any + Send + Sync>,
    pub location: Option<Location>,
    /// The values that it gets from the template around it.
    pub arguments: &'s [(Name, Value)],
}

type Key = (SubjectKind, usize, Owner);

/// It belongs to one thread. Between two tasks, [`Self::end_task`] has to be called.
#[derive(Default)]
pub struct Memo {
    entries: FxHashMap<Key, Entry>,
    /// The entries that end with this task.
    expiring: Vec<Key>,
    task: u32,
    /// By subfolder and name. The search path is the same for every host of a task.
    files: FxHashMap<(EcoString, EcoString), Option<PathBuf>>,
    /// Those that globs have found in this task.
    listed: FxHashSet<PathBuf>,
    /// The template file that was rendered last, which is nearly always the next one too.
    pub(super) last_file: Option<(PathBuf, Syntax, Arc<TemplateFile>)>,
    /// The files that lookups would write, until the task takes them.
    pub written: Vec<PathBuf>,
    is_disabled: bool,
}

struct Entry {
    _holder: Arc<dyn Any + Send + Sync>,
    results: ResultTree<Evaluated>,
    last_task: u32,
    /// In that task, and in the busiest one.
    lookups: usize,
    most_lookups: usize,
    has_given_up: bool,
    is_expiring: bool,
}

/// An outcome, and all else that its evaluation has left in the evaluator.
#[derive(Clone)]
struct Evaluated {
    outcome: Outcome,
    flags: Flags,
    undefined_if: Option<Arc<Cause>>,
}

impl Memo {
    /// A memo that keeps nothing.
    pub fn disabled() -> Self {
        Self { is_disabled: true, ..Self::default() }
    }

    pub fn end_task(&mut self) {
        self.expiring.drain(..).for_each(|key| drop(self.entries.remove(&key)));
        self.files.clear();
        self.listed.clear();
        self.task += 1;
        if self.task.is_multiple_of(KEPT_FOR_TASKS / 2) {
            self.entries.retain(|_, entry| self.task - entry.last_task < KEPT_FOR_TASKS);
        }
    }

    pub(super) fn found_file(
        &mut self,
        subfolder: &str,
        name: &str,
        find: impl FnOnce() -> Option<PathBuf>,
    ) -> Option<PathBuf> {
        self.files.entry((subfolder.into(), name.into())).or_insert_with(find).clone()
    }

    pub(super) fn note_listed(&mut self, path: &Path) {
        if !self.listed.contains(path) {
            self.listed.insert(path.to_owned());
        }
    }

    pub fn listed(&self) -> impl Iterator<Item = &PathBuf> {
        self.listed.iter()
    }

    /// The files that this task's templates have looked for and found.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.values().flatten()
    }

    pub(super) fn has_given_up(&self, key: Key) -> bool {
        self.entries.get(&key).is_some_and(|entry| entry.has_given_up)
    }

    fn find(&mut self, key: Key, read: impl FnMut(Input) -> Class) -> Lookup<'_, Evaluated> {
        let Some(entry) = self.entries.get_mut(&key) else { return Lookup::Miss };
        if std::mem::replace(&mut entry.last_task, self.task) != self.task {
            entry.most_lookups = entry.most_lookups.max(std::mem::take(&mut entry.lookups));
            // Most of them were made with values that have changed since.
            if entry.results.result_count() > 2 * entry.most_lookups + 64 {
                entry.results = ResultTree::default();
            }
        }
        entry.lookups += 1;
        let is_full = entry.results.result_count() >= MOST_RESULTS;
        let found = match entry.results.find(read) {
            Lookup::Miss if is_full => Lookup::GivenUp,
            found => found,
        };
        entry.has_given_up = matches!(found, Lookup::GivenUp);
        found
    }

    fn entry(&mut self, key: Key, subject: &Subject, expires: bool) -> &mut Entry {
        let entry = self.entries.entry(key).or_insert_with(|| Entry {
            _holder: (subject.holder)(),
            results: ResultTree::default(),
            last_task: self.task,
            lookups: 1,
            most_lookups: 0,
            has_given_up: false,
            is_expiring: false,
        });
        if expires && !std::mem::replace(&mut entry.is_expiring, true) {
            self.expiring.push(key);
        }
        entry
    }
}

/// Reads an input again, as the evaluator would.
#[inline]
fn class_of(input: Input, scope: &dyn LoggingScope, overlays: &[Overlay], subject: &Subject) -> Class {
    match input {
        Input::Variable(name) if !overlays.is_empty() && is_file_variable(name) => {
            scope.log().note(input);
            scope.classify(name, super::variables::read(scope, overlays, Owner::Task, name).as_deref())
        }
        Input::Argument(at) => subject
            .arguments
            .get(at as usize)
            .map_or(Class::UNAVAILABLE, |(name, value)| scope.classify(*name, Some(value))),
        Input::Location => subject.location.map_or(Class::UNAVAILABLE, Class::from),
        _ => scope.class_of(input),
    }
}

impl<'a> Evaluator<'a> {
    /// The scope, if results may be reused here.
    #[inline]
    pub(super) fn logging_scope(&self) -> Option<&'a dyn LoggingScope> {
        let is_usable = !self.memo.is_disabled && self.trace.is_none() && !self.has_custom_overlay();
        self.scope.logging().filter(|_| is_usable)
    }

    /// For a dependency on the evaluator's own state. The scope notes all others.
    pub(super) fn note(&self, input: Input) {
        if let Some(scope) = self.scope.logging() {
            scope.log().note(input);
        }
    }

    /// The result of `evaluate`, from an earlier evaluation of the subject if that has read the same.
    pub(super) fn memoized(&mut self, subject: &Subject, evaluate: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let Some(scope) = self.logging_scope() else { return evaluate(self) };
        let key = (subject.kind, subject.address, self.owner);
        let evaluated = match self.memo.find(key, |input| class_of(input, scope, &self.overlays, subject)) {
            Lookup::Hit(evaluated) => evaluated.clone(),
            Lookup::GivenUp => return evaluate(self),
            Lookup::Miss => {
                let (evaluated, inputs) = scope.log().record(|| self.evaluate_apart(evaluate));
                self.keep(scope, subject, inputs, &evaluated);
                evaluated
            }
        };
        self.render.read_unsafe |= evaluated.flags.contains(Flags::READ_UNSAFE);
        self.render.read_secret |= evaluated.flags.contains(Flags::READ_SECRET);
        self.flags |= evaluated.flags & Flags::MAY_FAIL;
        self.pass_on(evaluated.undefined_if);
        evaluated.outcome
    }

    /// Evaluates so that what it leaves in the evaluator can be told from what was there.
    fn evaluate_apart(&mut self, evaluate: impl FnOnce(&mut Self) -> Outcome) -> Evaluated {
        use std::mem::{replace, take};
        let outer = (take(&mut self.flags), take(&mut self.render.read_unsafe), take(&mut self.render.read_secret));
        let (outcome, undefined_if) = self.watching_definedness(evaluate);
        let mut flags = replace(&mut self.flags, outer.0);
        flags.set(Flags::READ_UNSAFE, replace(&mut self.render.read_unsafe, outer.1));
        flags.set(Flags::READ_SECRET, replace(&mut self.render.read_secret, outer.2));
        Evaluated { outcome, flags, undefined_if }
    }

    fn keep(&mut self, scope: &dyn LoggingScope, subject: &Subject, mut inputs: Inputs, evaluated: &Evaluated) {
        let (contents, parts) =
            evaluated.outcome.as_ref().map_or((Contents::UNDEFINED, 0), |value| (value.contents(), value.parts()));
        let is_fixed = |input: &Input| {
            !matches!(input, Input::Variable(name) if is_file_variable(*name)) && scope.is_fixed(*input)
        };
        let expires = inputs.len() > MOST_LASTING_INPUTS || parts > MOST_LASTING_PARTS || inputs.contains(&Input::Task);
        if expires {
            inputs.retain(|input| !is_fixed(input));
            inputs.insert(0, Input::Task);
        } else {
            // What all hosts share comes first, so that they share those forks.
            inputs.sort_by_key(|input| !is_fixed(input));
        }
        inputs.iter().for_each(|input| scope.log().note(*input));
        if contents.contains(Contents::OBJECT) {
            return;
        }
        let is_for_each_host = subject.kind == SubjectKind::Template
            && self.is_outermost()
            && !expires
            && parts < MOST_PARTS_FOR_EACH_HOST
            && !scope.has_running_state();
        let may_quote_location = contents.intersects(Contents::UNDEFINED | Contents::UNKNOWN | Contents::TEMPLATE);
        inputs.insert_many(0, may_quote_location.then_some(Input::Location));
        inputs.insert_many(0, (0..subject.arguments.len() as u32).map(Input::Argument));
        let results = &mut self.memo.entry((subject.kind, subject.address, self.owner), subject, expires).results;
        results.patient_forks =
            if is_for_each_host { usize::MAX } else { usize::from(subject.kind == SubjectKind::Round) };
        let read = |input| class_of(input, scope, &self.overlays, subject);
        scope.log().unrecorded(|| results.keep(&inputs, read, evaluated.clone()));
    }
}
