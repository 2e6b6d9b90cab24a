//! What a watched evaluation did, step by step.

use ecow::EcoString;

use super::outline::Term;
use super::scope::Owner;
use crate::source::Location;
use crate::value::{Name, Outcome};

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub outcome: Outcome,
    /// What it took to get there, in order.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    /// A sub-expression was evaluated.
    Expression(Term),
    /// A variable was looked up. The outcome is raw unless the release renders variables whole.
    Variable { owner: Owner, name: Name, member: Option<EcoString> },
    /// A template was rendered: a variable's value, an argument, a condition or a file.
    Template { owner: Owner, text: EcoString, location: Option<Location> },
    /// A secret was rendered. The steps below it tell its text.
    Secret,
}
