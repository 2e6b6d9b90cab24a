//! What evaluations in progress have read.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use crate::value::Name;

/// Something that an evaluation can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A variable of the current host, as it is written.
    Variable(Name),
    /// One key of `ansible_facts` or `groups`.
    Member(Name, Name),
    /// Anything else about the current host.
    Host,
    /// Anything else that holds for one task: its files, its search path, the inventory, other hosts' variables.
    Task,
    /// The verdict of the task's `when` at this position.
    Condition(u32),
    /// The value at this position among those that the caller hands to a part of a template.
    Argument(u32),
    /// Where the template is written, which errors quote.
    Location,
    /// Something that cannot be read again, such as the depth of the call stack. Such a result is not kept.
    Unrepeatable,
}

/// Each once, in the order of their first reads.
pub type Inputs = SmallVec<[Input; 8]>;

#[derive(Default)]
pub struct ReadLog {
    inputs: RefCell<Vec<Input>>,
    /// Where those of the innermost evaluation start, if one is being recorded.
    innermost: Cell<Option<usize>>,
}

impl ReadLog {
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.innermost.get().is_some()
    }

    #[inline]
    pub fn note(&self, input: Input) {
        if let Some(start) = self.innermost.get() {
            self.add(start, input);
        }
    }

    fn add(&self, start: usize, input: Input) {
        let mut inputs = self.inputs.borrow_mut();
        if !inputs[start..].contains(&input) {
            inputs.push(input);
        }
    }

    /// Also gives what `evaluate` has read. It is the caller's to [`Self::note`] that for the evaluation around it.
    pub fn record<T>(&self, evaluate: impl FnOnce() -> T) -> (T, Inputs) {
        let start = self.inputs.borrow().len();
        let outer = self.innermost.replace(Some(start));
        let result = evaluate();
        self.innermost.set(outer);
        (result, self.inputs.borrow_mut().drain(start..).collect())
    }

    /// For working out the answer to an input that has been noted.
    #[inline]
    pub fn unrecorded<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        let outer = self.innermost.take();
        let result = evaluate();
        self.innermost.set(outer);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_evaluation_gets_its_own_reads_once_and_in_order() {
        let log = ReadLog::default();
        log.note(Input::Location);
        let (inner, outer) = log.record(|| {
            [Input::Task, Input::Host, Input::Task].into_iter().for_each(|input| log.note(input));
            log.unrecorded(|| log.note(Input::Unrepeatable));
            log.record(|| log.note(Input::Host)).1
        });
        assert_eq!((&inner[..], &outer[..]), (&[Input::Host][..], &[Input::Task, Input::Host][..]));
        assert!(!log.is_recording());
    }
}
