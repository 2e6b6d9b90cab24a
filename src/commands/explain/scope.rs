//! `playsim vars`, `eval` and `render`: what one host sees at one point of the run.

use std::process::ExitCode;
use std::sync::Arc;

use playsim_engine::explain::{self, Origin, Point, Variable, View, origins, value_of};
use playsim_engine::jinja::{Memo, Owner, Scope, find_in_search_path};
use playsim_engine::source::{FileId, World};
use playsim_engine::value::{Dict, Fault, HostId, Mark, Name, Outcome, Template, Text, Value};

use serde_json::{Value as Document, json};

use super::json::joined;
use super::page::Page;
use super::tree::Detail;
use super::{Question, Shape, words};
use crate::commands::Failure;
use crate::report::diagnostic::inert;
use crate::report::phrases;
use crate::report::secrets;
use crate::report::style::{BOLD, DIM, one_line};

#[derive(clap::Args)]
struct ScopeArgs {
    /// Look just before this task: part of its name, or FILE:LINE [default: the end of the host's last play]
    #[arg(long, value_name = "TASK")]
    at: Option<String>,
    #[command(flatten)]
    question: Question,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim vars --host web2 -i inventory site.yml")]
pub struct VarsArgs {
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim eval 'groups.web | length' --host web2 -i inventory")]
pub struct EvalArgs {
    /// As in `when`
    expression: String,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim render agent.conf.j2 --at 'Write the settings' --host web2")]
pub struct RenderArgs {
    /// A file, or a string with Jinja in it
    template: String,
    #[command(flatten)]
    scope: ScopeArgs,
}

struct Listing {
    host: HostId,
    point: Point,
    variables: Vec<(Name, Outcome, Origin)>,
    /// Why there may be more.
    more: Option<String>,
}

impl VarsArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        let ScopeArgs { at, question } = &self.scope;
        let list = |view: &View| {
            let ((names, more), mut memo) = (view.scope.names(Owner::Task), Memo::default());
            let variable = |name| {
                let winner = origins(&view.scope, Owner::Task, name, None).into_iter().next()?;
                let is_wanted = question.verbose > 0 || winner.location.is_some();
                is_wanted.then(|| (name, value_of(&view.scope, view.environment, &mut memo, name), winner))
            };
            let (variables, more) = (
                names.into_iter().filter_map(variable).collect(),
                more.map(|cause| secrets::text(&cause.description).to_owned()),
            );
            Listing { host: view.host, point: view.point.clone(), variables, more }
        };
        question.ask(world, |run| {
            question.print(
                run,
                Shape::Explanation,
                explain::at_point(run, at.as_deref(), list)?,
                print_listing,
                |json, listing| {
                    let variable = |(name, value, origin): &(Name, Outcome, Origin)| {
                        joined([json!({"name": name.as_str(), "definition": json.origin(origin)}), json.outcome(value)])
                    };
                    json!({
                        "host": json.host(listing.host),
                        "point": json.point(&listing.point),
                        "variables": listing.variables.iter().map(variable).collect::<Document>(),
                        "more": listing.more,
                    })
                },
            )
        })
    }
}

fn print_listing(page: &mut Page, listing: &Listing) {
    page.line(
        0,
        format!("The variables of {}, {}:", page.host(listing.host), page.text(&words::point(&listing.point))),
    );
    for (name, value, origin) in &listing.variables {
        page.line(
            1,
            format!("{BOLD}{}{BOLD:#} {}  from {}", inert(name.as_str()), page.outcome(value), page.origin(origin)),
        );
    }
    if let Some(cause) = &listing.more {
        page.line(1, format!("{DIM}There may be more: they wait for {}.{DIM:#}", page.text(cause)));
    }
}

struct Computed {
    host: HostId,
    point: Point,
    value: Outcome,
    reads: Vec<Variable>,
}

impl ScopeArgs {
    /// Prints a value. One that fails is an error, after the JSON or the variables of `-v`.
    fn compute(
        &self,
        world: Arc<dyn World>,
        shape: Shape,
        compute: impl Fn(&View) -> (Outcome, Vec<Variable>),
    ) -> Result<ExitCode, Failure> {
        let question = &self.question;
        question.ask(world, |run| {
            let findings = explain::at_point(run, self.at.as_deref(), |view| {
                let (value, reads) = compute(view);
                Computed { host: view.host, point: view.point.clone(), value, reads }
            })?;
            let fault = findings.answer.value.clone().and_then(|value| match value {
                Value::Undefined(missing) => Err(Fault::Undefined(missing)),
                _ => Ok(()),
            });
            question.print(
                run,
                shape,
                findings,
                |page, computed| print_value(page, computed, shape),
                |json, computed| {
                    let reads: Document = computed.reads.iter().map(|read| json.variable(read)).collect();
                    let fields =
                        json!({"host": json.host(computed.host), "point": json.point(&computed.point), "reads": reads});
                    joined([fields, json.outcome(&computed.value)])
                },
            )?;
            fault.map_err(|fault| fault.into_diagnostic().into())
        })
    }
}

fn print_value(page: &mut Page, computed: &Computed, shape: Shape) {
    let value = computed.value.clone().map(|value| secrets::value(&value).into_owned());
    let lines = value.as_ref().ok().filter(|_| shape == Shape::File).and_then(phrases::file_lines);
    match (value, lines) {
        (Err(_) | Ok(Value::Undefined(_)), _) => {}
        (_, Some(lines)) => lines.into_iter().for_each(|line| page.line(0, line)),
        (Ok(ref value @ Value::Unknown(ref unknown)), _) => {
            if unknown.shown_parts().is_some_and(|parts| parts.whole().is_none()) {
                page.line(0, one_line(&secrets::repr(value), usize::MAX));
            }
            page.line(0, format!("unknown: it waits for {}", page.text(secrets::text(&unknown.cause.description))));
            super::evaluation::advice(page, &unknown.cause);
        }
        (Ok(value), _) => page.line(0, one_line(&secrets::repr(&value), usize::MAX)),
    }
    if page.verbose {
        page.gap();
        page.line(
            0,
            format!("On {}, {}, it reads:", page.host(computed.host), page.text(&words::point(&computed.point))),
        );
        page.variables(1, Vec::from_iter(&computed.reads), Detail { depth: usize::MAX, types: true, verdict: None });
    }
}

impl EvalArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        self.scope.compute(world, Shape::Value, |view| {
            view.watch(|evaluator| evaluator.evaluate(&View::expression(&self.expression, view.environment)))
        })
    }
}

impl RenderArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        self.scope.compute(world, Shape::File, |view| {
            let (stage, name) = (view.scope.stage, self.template.as_str());
            if Template::is_in(name) {
                let text =
                    Value::renderable(Text::new(name, Mark::Plain), Some(FileId::label("the command line").whole()));
                return view.watch(|evaluator| evaluator.render(&text));
            }
            let world = &*stage.input.loader.world;
            let given = Some(world.absolute(world.cwd(), name)).filter(|path| world.is_file(path));
            let Some(path) = given.or_else(|| find_in_search_path(world, stage.search_path(), "templates", name))
            else {
                let message = format!("there is no template '{name}'; a role's are found with --at, or by their path");
                return (Err(Fault::error(message)), Vec::new());
            };
            view.watch(|evaluator| {
                // The options of a `template` task, such as `trim_blocks`, shape its file.
                let task = stage.task.filter(|task| task.spec.core_action() == "template");
                let arguments = task.and_then(|task| evaluator.render(&task.spec.arguments.written).ok());
                drop(evaluator.take_steps());
                let mut arguments: Dict = arguments.as_ref().and_then(Value::as_dict).cloned().unwrap_or_default();
                arguments.insert("src", name.into());
                evaluator.render_module_file(&path, &arguments)
            })
        })
    }
}
