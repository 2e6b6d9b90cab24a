//! What a filter, test or lookup is to the engine, and what it may ask of the evaluator.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecow::EcoString;

use crate::dialect::Dialect;
use crate::source::World;
use crate::value::{Cause, Fault, Outcome, Value};

/// Filters that give a defined value for any defined input. Any other may make an unknown undefined, as `first` can.
pub const ALWAYS_DEFINED: [&str; 24] = [
    "b64decode",
    "b64encode",
    "basename",
    "bool",
    "combine",
    "count",
    "dirname",
    "float",
    "from_json",
    "from_yaml",
    "int",
    "join",
    "length",
    "list",
    "lower",
    "quote",
    "regex_replace",
    "replace",
    "split",
    "string",
    "ternary",
    "to_json",
    "trim",
    "upper",
];

/// The arguments of a call. For a filter or test, the piped value is not among them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args<'a> {
    pub positional: &'a [Value],
    pub named: &'a [(EcoString, Value)],
}

impl<'a> Args<'a> {
    pub fn of(positional: &'a [Value]) -> Self {
        Self { positional, named: &[] }
    }

    pub fn get(self, name: &str) -> Option<&'a Value> {
        self.named.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    pub fn all(self) -> impl Iterator<Item = &'a Value> + Clone {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }

    /// Matches the arguments to parameters as Python does. Surplus, unknown and repeated ones are errors.
    pub fn bind<const N: usize>(self, parameters: [&str; N]) -> Outcome<[Option<&'a Value>; N]> {
        if self.positional.len() > N {
            return Err(Fault::type_error(format!("takes at most {N} arguments, got {}", self.positional.len())));
        }
        let mut bound = std::array::from_fn(|at| self.positional.get(at));
        for (name, value) in self.named {
            let Some(at) = parameters.iter().position(|parameter| name == parameter) else {
                return Err(Fault::type_error(format!("got an unexpected keyword argument '{name}'")));
            };
            if bound[at].replace(value).is_some() {
                return Err(Fault::type_error(format!("got multiple values for argument '{name}'")));
            }
        }
        Ok(bound)
    }
}

bitflags::bitflags! {
    /// The special values that a builtin handles itself, in its input and in its arguments.
    /// For any other, the evaluator answers without calling it: unknown for unknown, undefined for undefined.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Accepts: u8 {
        /// A value that is itself undefined.
        const UNDEFINED = 1;
        /// A value that is itself unknown.
        const UNKNOWN = 1 << 1;
        /// Containers that hold undefined values, unknown values or views, or that are known only in part.
        const PARTIAL = 1 << 2;
        /// Lists in unknown order.
        const UNORDERED = 1 << 3;
        /// A value that is itself a view, to be read with [`Context::item`]. Otherwise it arrives as a dict.
        const VIEW = 1 << 4;
    }
}

/// A filter or a test.
pub type Function = fn(&mut dyn Context, &Value, Args) -> Outcome;
/// A lookup takes terms and options, and gives a list, or whatever else the plugin's `run` returns.
pub type LookupFunction = fn(&mut dyn Context, Args) -> Outcome;

#[derive(Clone, Copy)]
pub struct Builtin<F> {
    pub run: F,
    pub accepts: Accepts,
    /// Asked only where the result of `run` is unknown.
    pub estimate: Option<Estimate>,
}

/// What is known of the result of a filter or a test, provided that it does not fail. `None` if nothing is.
pub type Estimate = fn(&mut dyn Context, UnknownCall) -> Option<Value>;

/// A call whose result is unknown. Its operands may hold any special value but secrets.
#[derive(Clone, Copy)]
pub struct UnknownCall<'a> {
    pub run: Function,
    pub input: &'a Value,
    pub args: Args<'a>,
    pub cause: &'a Arc<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PluginKind {
    Filter,
    Test,
    Lookup,
}

impl PluginKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Test => "test",
            Self::Lookup => "lookup",
        }
    }
}

/// Finds builtins by any name that the release knows them under: short, fully qualified or redirected.
pub trait Library: Send + Sync {
    fn filter(&self, name: &str, dialect: Dialect) -> Option<Builtin<Function>>;
    fn test(&self, name: &str, dialect: Dialect) -> Option<Builtin<Function>>;
    fn lookup(&self, name: &str, dialect: Dialect) -> Option<Builtin<LookupFunction>>;
}

/// What a path is to the run, which decides what a program on the controller is taken to do to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// A template, or a file of tasks or variables.
    Source,
    /// A file that a lookup reads or a test looks at, or one that is needed and missing.
    Data,
    /// A folder whose entries are read.
    Listing,
}

/// The evaluator, as a builtin sees it.
pub trait Context {
    fn dialect(&self) -> Dialect;
    fn world(&self) -> &dyn World;
    /// A setting of `ansible.cfg`, by the name that `ansible-config` lists.
    fn setting(&self, name: &str) -> Option<Value>;

    /// Calls by name, as a template would. An unknown result comes back as a value.
    fn call_filter(&mut self, name: &str, input: &Value, args: Args) -> Outcome;
    fn call_test(&mut self, name: &str, input: &Value, args: Args) -> Outcome;
    fn has_plugin(&mut self, kind: PluginKind, name: &str) -> Outcome<bool>;
    /// Jinja's `value[key]`: the item, else the attribute, else undefined.
    fn item(&mut self, value: &Value, key: &Value) -> Outcome;
    /// Whether the filter's input comes straight from `from_json`, and so has only Python's own types.
    fn input_is_parsed_json(&self) -> bool;
    /// Whether a list or dict stands for equal ones in the facts of several hosts, which are distinct in Python.
    fn is_shared_by_hosts(&self, container: &Value) -> bool;
    /// Jinja2's own undefined value, which prints as nothing.
    fn blank(&self) -> Value;
    /// Python's `getattr`, or undefined.
    fn attribute(&mut self, value: &Value, name: &str) -> Outcome;

    /// A variable, rendered; undefined if there is none.
    fn variable(&mut self, name: &str) -> Outcome;
    fn variable_names(&mut self) -> Outcome<Vec<EcoString>>;
    fn has_variable(&mut self, name: &str) -> Outcome<bool>;
    /// Renders a string as an inline template.
    fn render(&mut self, text: &str) -> Outcome;
    /// Renders a file as the `template` lookup does, with that lookup's options.
    fn render_file(&mut self, path: &Path, options: &[(EcoString, Value)]) -> Outcome;

    /// Where the task looks for files, as `ansible_search_path` has it.
    fn search_path(&mut self) -> Vec<PathBuf>;
    /// Finds a file as Ansible does: in `subfolder` of each entry of the search path, then in the entry itself.
    /// It is unknown if the run may have written it. `if_missing` is [`FileRole::Data`] for a file that is needed.
    fn find_file(&mut self, subfolder: &str, name: &str, if_missing: FileRole) -> Outcome<Option<PathBuf>>;
    /// Is unknown if the run may have written the path by now. Ask before looking at [`Self::world`].
    fn unwritten(&self, path: &Path, role: FileRole) -> Outcome<()>;
    /// The files in `folders` that an unknown name may mean. It is unknown if there may be others.
    fn files_fitting(&mut self, folders: &[PathBuf], name: &crate::value::Unknown) -> Outcome<Vec<PathBuf>>;
    /// Says that a glob has found a file, which is thus part of what the task reads.
    fn has_listed(&mut self, path: &Path);
    /// Says that the real lookup writes a file, which is relative to the playbook.
    fn will_write(&mut self, name: &str);
    /// A file's contents, decrypted if it is a vault.
    fn read_file(&mut self, path: &Path) -> Outcome<Vec<u8>>;
    /// Decrypts vault text, with `password` or else the run's own passwords.
    fn decrypt(&mut self, vault: &str, password: Option<&str>) -> Outcome<Vec<u8>>;
    /// The module of the task that is being rendered.
    fn task_action(&self) -> Option<&str>;
    /// The task's module, if the lookup is its `with_*` loop.
    fn looping_action(&self) -> Option<&str>;

    fn hosts_matching(&mut self, pattern: &str) -> Outcome<Vec<EcoString>>;
    /// The answer that the assumptions give for an impure lookup, or an unknown.
    fn assumed_lookup(&mut self, name: &str, term: &str) -> Value;
}
