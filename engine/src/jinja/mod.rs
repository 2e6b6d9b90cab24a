//! Jinja2 as Ansible runs it: minijinja's parser, and an evaluator with Python's semantics that carries unknowns.

mod access;
mod ast;
mod call;
mod compose;
mod condition;
mod context;
mod environment;
mod evaluator;
mod expression;
mod files;
mod finish;
mod globals;
mod heap;
mod literal;
mod locals;
mod lookup;
mod memo;
mod objects;
mod output;
mod parse;
mod plugins;
mod repair;
mod scope;
mod statement;
mod syntax;
mod trace;
mod variables;

pub use condition::Expression;
pub use environment::Environment;
pub use evaluator::Evaluator;
pub use files::{FileUse, find_in_search_path};
pub use globals::is_global;
pub use memo::Memo;
pub use plugins::{Plugin, Plugins, PythonPlugin};
pub use scope::{Owner, Read, Scope};
pub use trace::{Step, StepKind};
