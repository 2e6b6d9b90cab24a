//! Reuse of results between hosts.
//!
//! Within one task, an evaluation depends only on the varying variables that it read. So its result is kept with
//! those reads, and serves every other host that would read the same values.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHasher};

use super::environment::TemplateFile;
use super::evaluator::{Evaluator, Flags};
use super::scope::Owner;
use super::syntax::Syntax;
use crate::value::{Cause, Contents, Name, Outcome, Template, Value};

/// An evaluation that reads more varying variables than this is not worth looking up.
const MOST_READS: usize = 40;
/// Branches make a template read different variables for different hosts.
const MOST_SHAPES: usize = 4;
/// How many more misses than hits it takes to give up on a template.
const PATIENCE: i32 = 48;

#[derive(Clone, PartialEq)]
pub(super) struct Query {
    pub name: Name,
    pub member: Option<EcoString>,
}

/// Results of one task. It must not outlive the task, since the variables that do not vary are not compared.
#[derive(Default)]
pub struct Memo {
    entries: FxHashMap<(usize, Owner), Entry>,
    /// By subfolder and name. The search path is the same for every host of a task.
    files: FxHashMap<(EcoString, EcoString), Option<PathBuf>>,
    /// By the address of their expression.
    pub(super) sweeps: FxHashMap<usize, Vec<super::sweeps::Sweep>>,
    /// The template file that was rendered last, which is nearly always the next one too.
    pub(super) last_file: Option<(PathBuf, Syntax, Arc<TemplateFile>)>,
    /// For a loop's address and one of its items: something whose address stands for that round.
    pub(super) rounds: FxHashMap<(usize, EcoString), Value>,
    /// The files that lookups would write, until the task takes them.
    pub written: Vec<PathBuf>,
    disabled: bool,
    /// The varying reads of the evaluations in progress, innermost last.
    reads: Vec<(Query, Option<Value>)>,
    innermost: usize,
    /// How many evaluations in progress would keep their result, and so need the reads.
    listeners: usize,
    /// Counts the events that make a result unfit for reuse.
    spoilt: u64,
}

struct Entry {
    /// Keeps the address that identifies the entry from being reused.
    _subject: Value,
    shapes: Vec<Shape>,
    credit: i32,
}

struct Shape {
    queries: Vec<Query>,
    results: FxHashMap<u64, Kept>,
}

struct Kept {
    answers: Vec<Option<Value>>,
    outcome: Outcome,
    flags: Flags,
    undefined_if: Option<Arc<Cause>>,
}

/// Short containers are compared by content, since hosts often hold equal copies. Long ones go by address.
fn is_short(value: &Value) -> bool {
    matches!(value, Value::List(list) if list.members().len() <= 8 && list.members().iter().all(|item| item.address().is_none()))
}

fn hash_answer(answer: Option<&Value>, hasher: &mut FxHasher) {
    match answer.map(|value| (value, value.address())) {
        Some((value, Some(address))) if !is_short(value) => address.hash(hasher),
        Some((value, _)) => value.hash(hasher),
        None => hasher.write_u8(0),
    }
}

fn same_answer(kept: Option<&Value>, given: Option<&Value>) -> bool {
    match (kept, given) {
        (Some(kept), Some(given)) if kept.address().is_some() && !is_short(kept) => kept.address() == given.address(),
        (Some(kept), Some(given)) => kept.identical(given),
        _ => kept.is_none() && given.is_none(),
    }
}

impl Memo {
    /// A memo that keeps nothing.
    pub fn disabled() -> Self {
        Self { disabled: true, ..Self::default() }
    }

    pub(super) fn found_file(
        &mut self,
        subfolder: &str,
        name: &str,
        find: impl FnOnce() -> Option<PathBuf>,
    ) -> Option<PathBuf> {
        self.files.entry((subfolder.into(), name.into())).or_insert_with(find).clone()
    }

    /// The files that templates have looked for and found.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.values().flatten()
    }

    pub(super) fn has_given_up(&self, address: usize, owner: Owner) -> bool {
        self.entries.get(&(address, owner)).is_some_and(|entry| entry.credit <= 0)
    }

    pub(super) fn is_disabled(&self) -> bool {
        self.disabled
    }

    /// It changes whenever an evaluation does something that makes its result unfit for reuse.
    pub fn spoilt(&self) -> u64 {
        self.spoilt
    }

    pub(super) fn is_listening(&self) -> bool {
        self.listeners > 0
    }

    pub(super) fn note(&mut self, query: Query, answer: Option<&Value>) {
        let own = &self.reads[self.innermost..];
        if own.iter().any(|(known, _)| *known == query) {
        } else if own.len() < MOST_READS {
            self.reads.push((query, answer.cloned()));
        } else {
            self.spoil();
        }
    }

    /// Keeps every evaluation in progress from being reused.
    pub(super) fn spoil(&mut self) {
        self.spoilt += 1;
    }

    /// Runs `evaluate` where `shadowed` names have values that the evaluations around it cannot see.
    pub(super) fn shadowing<'a, T>(
        evaluator: &mut Evaluator<'a>,
        shadowed: impl Fn(Name) -> bool,
        evaluate: impl FnOnce(&mut Evaluator<'a>) -> T,
    ) -> T {
        let outer = evaluator.memo.enter();
        let result = evaluate(evaluator);
        evaluator.memo.leave(outer, |query| !shadowed(query.name));
        result
    }

    fn enter(&mut self) -> usize {
        std::mem::replace(&mut self.innermost, self.reads.len())
    }

    /// Hands the innermost evaluation's reads on to the one around it.
    fn leave(&mut self, outer: usize, keep: impl Fn(&Query) -> bool) {
        let first = std::mem::replace(&mut self.innermost, outer);
        let mut kept = first;
        for at in first..self.reads.len() {
            let query = &self.reads[at].0;
            if self.listeners > 0 && keep(query) && !self.reads[outer..kept].iter().any(|(known, _)| known == query) {
                self.reads.swap(kept, at);
                kept += 1;
            }
        }
        self.reads.truncate(kept);
    }
}

impl Evaluator<'_> {
    /// The result of `evaluate`, which renders `subject`, from an earlier host if possible.
    pub(super) fn reusing(&mut self, subject: &Value, evaluate: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.reusing_at(subject.address(), || subject.clone(), evaluate)
    }

    pub(super) fn reusing_template(
        &mut self,
        template: &Arc<Template>,
        evaluate: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        self.reusing_at(Some(Arc::as_ptr(template) as usize), || Value::Template(template.clone()), evaluate)
    }

    pub(super) fn reusing_at(
        &mut self,
        address: Option<usize>,
        subject: impl FnOnce() -> Value,
        evaluate: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let usable = !self.memo.disabled && self.trace.is_none() && !self.has_custom_overlay();
        let Some(address) = address.filter(|_| usable) else { return evaluate(self) };
        let key = (address, self.owner);
        match self.recall(key) {
            Recalled::Hit(outcome) => return outcome,
            Recalled::GivenUp => return evaluate(self),
            Recalled::Miss => {}
        }
        let (outer, spoilt, outer_flags) = (self.memo.enter(), self.memo.spoilt, std::mem::take(&mut self.flags));
        self.memo.listeners += 1;
        let (outcome, undefined_if) = self.watching_definedness(evaluate);
        self.memo.listeners -= 1;
        let memo = &mut *self.memo;
        let entry = || Entry { _subject: subject(), shapes: Vec::new(), credit: PATIENCE };
        let entry = memo.entries.entry(key).or_insert_with(entry);
        entry.credit -= 1;
        if spoilt == memo.spoilt && !outcome.as_ref().is_ok_and(|value| value.holds(Contents::OBJECT)) {
            entry.keep(&memo.reads[memo.innermost..], outcome.clone(), self.flags, undefined_if.clone());
        }
        memo.leave(outer, |_| true);
        self.flags |= outer_flags;
        self.pass_on(undefined_if);
        outcome
    }

    fn recall(&mut self, key: (usize, Owner)) -> Recalled {
        let Some(entry) = self.memo.entries.get_mut(&key) else { return Recalled::Miss };
        if entry.credit <= 0 {
            return Recalled::GivenUp;
        }
        let mut answers = smallvec::SmallVec::<[_; 8]>::new();
        for shape in &entry.shapes {
            answers.clear();
            let mut hasher = FxHasher::default();
            for query in &shape.queries {
                let answer = super::variables::replay(self.scope, &self.overlays, query);
                hash_answer(answer.as_deref(), &mut hasher);
                answers.push(answer);
            }
            let Some(kept) = shape.results.get(&hasher.finish()) else { continue };
            if !kept.answers.iter().zip(&answers).all(|(kept, given)| same_answer(kept.as_ref(), given.as_deref())) {
                continue;
            }
            entry.credit += 2;
            self.flags |= kept.flags;
            let outcome = kept.outcome.clone();
            if self.undefined_if.is_none() {
                self.undefined_if.clone_from(&kept.undefined_if);
            }
            if self.memo.listeners > 0 {
                for (query, answer) in shape.queries.clone().into_iter().zip(&answers) {
                    self.memo.note(query, answer.as_deref());
                }
            }
            return Recalled::Hit(outcome);
        }
        Recalled::Miss
    }
}

enum Recalled {
    Hit(Outcome),
    Miss,
    GivenUp,
}

impl Entry {
    fn keep(
        &mut self,
        reads: &[(Query, Option<Value>)],
        outcome: Outcome,
        flags: Flags,
        undefined_if: Option<Arc<Cause>>,
    ) {
        let queries = || reads.iter().map(|(query, _)| query);
        let at = self.shapes.iter().position(|shape| shape.queries.iter().eq(queries())).unwrap_or(self.shapes.len());
        if at == MOST_SHAPES {
            return;
        }
        if at == self.shapes.len() {
            self.shapes.push(Shape { queries: queries().cloned().collect(), results: FxHashMap::default() });
        }
        let mut hasher = FxHasher::default();
        reads.iter().for_each(|(_, answer)| hash_answer(answer.as_ref(), &mut hasher));
        let answers = reads.iter().map(|(_, answer)| answer.clone()).collect();
        self.shapes[at].results.insert(hasher.finish(), Kept { answers, outcome, flags, undefined_if });
    }
}
