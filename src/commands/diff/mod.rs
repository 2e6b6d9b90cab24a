//! `playsim diff`: compares the plans of two revisions, inventories or releases.

mod json;
mod page;

use std::process::ExitCode;
use std::sync::Arc;

use playsim_engine::dialect::Version;
use playsim_engine::diff::{Pairing, Recorder, Recording, Revision, Secrets, compare, load};
use playsim_engine::input::Input;
use playsim_engine::limits;
use playsim_engine::source::{Diagnostic, World, nearest};
use playsim_engine::workspace;

use super::{FOUND_SOMETHING, Failure};
use crate::args::{RunArgs, environment};
use crate::report::secrets;
use crate::report::style::Verbosity;
use crate::report::{diagnostic, output};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim diff --base main -i inventory site.yml")]
#[command(group = clap::ArgGroup::new("some_base").required(true).multiple(true))]
pub struct DiffArgs {
    /// Compare with this git revision; files that git does not track are the same on both sides
    #[arg(long, value_name = "REV", group = "some_base")]
    base: Option<String>,
    /// Compare with a run on this inventory; may be repeated
    #[arg(long, value_name = "SOURCE", group = "some_base")]
    base_inventory: Vec<String>,
    /// Compare with a run of this Ansible release
    #[arg(long, value_name = "RELEASE", group = "some_base")]
    base_ansible_version: Option<Version>,
    /// The Python that runs the project's plugins for the base [default: that of --python]
    #[arg(long, value_name = "PATH")]
    base_python: Option<std::path::PathBuf>,
    /// Compare with a plan that `playsim plan --out` has saved
    #[arg(long, value_name = "FILE", group = "some_base", conflicts_with_all = ["base", "base_inventory", "base_ansible_version"])]
    base_plan: Option<String>,
    /// Compare the host of --host with this one
    #[arg(long, value_name = "HOST", group = "some_base", requires = "host")]
    base_host: Option<String>,
    /// Only this host
    #[arg(long)]
    host: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List every change, and cut nothing short
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(flatten)]
    run: RunArgs,
}

type Recorded = (Recording, Option<Diagnostic>);

fn host_named(name: &str, recordings: &[&Recording]) -> Result<usize, Diagnostic> {
    recordings.iter().find_map(|recording| recording.hosts.iter().position(|host| host.name == name)).ok_or_else(|| {
        let error = Diagnostic::error(format!("there is no host '{name}'"));
        let names = recordings.iter().flat_map(|recording| &recording.hosts).map(|host| host.name.as_str());
        error.suggest(name, nearest(name, names))
    })
}

impl DiffArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        let saved = self.base_plan.as_ref().map(|name| load(name, &*world)).transpose()?;
        let (head, base) = (self.run.open(world.clone())?, self.open_base(&world)?);
        if head.options.playbooks.is_empty() {
            return Err(Diagnostic::error("name a playbook")
                .help("for example: playsim diff --base main -i inventory site.yml")
                .into());
        }
        // A secret is not compared with a saved plan, so it has to be marked as one on this side too.
        let secrets = secrets::in_recording(if saved.is_some() { Secrets::LeftOut } else { Secrets::Compared });
        let record = |input: &Input| Recorder::run(input, &environment(input), secrets);
        let (recorded_head, recorded_base) = match &base {
            Some(base) => rayon::join(|| record(&head), || Some(record(base))),
            None => (record(&head), saved.map(|saved| (saved, None))),
        };
        diagnostic::print_warnings(&head.loader);
        let status = self.report(&recorded_head, recorded_base.as_ref());
        workspace::discard((head, base, recorded_head, recorded_base));
        status
    }

    /// `None` where the base is not a run of its own.
    fn open_base(&self, world: &Arc<dyn World>) -> Result<Option<Input>, Diagnostic> {
        if self.base.is_none() && self.base_inventory.is_empty() && self.base_ansible_version.is_none() {
            return Ok(None);
        }
        let mut args = self.run.clone();
        if !self.base_inventory.is_empty() {
            args.inventory.clone_from(&self.base_inventory);
        }
        args.ansible_version = self.base_ansible_version.or(args.ansible_version);
        args.code.python = self.base_python.clone().or(args.code.python);
        let Some(name) = &self.base else { return args.open(world.clone()).map(Some).map_err(in_base) };
        let revision = Revision::open(world.clone(), name)?;
        let runs_code = args.code.python.is_some() || args.code.allow_scripts;
        let code = revision
            .changed_files()
            .filter(|file| runs_code && file.extension().is_some_and(|kind| kind == "py" || kind == "sh"));
        for path in revision.submodules.iter().map(|path| path.as_path()).chain(code) {
            let shown = path.strip_prefix(world.cwd()).unwrap_or(path).display();
            diagnostic::print(
                &Diagnostic::warning(format!("'{shown}' may differ in {name}, but both sides use the working tree's")),
                &**world,
            );
        }
        args.open(Arc::new(revision)).map(Some).map_err(in_base)
    }

    fn report(&self, (head, head_error): &Recorded, base: Option<&Recorded>) -> Result<ExitCode, Failure> {
        let (base, base_error) = base.map_or((head, head_error), |(base, error)| (base, error));
        // That one release refuses the input is just what an upgrade's comparison is for.
        let is_finding = base.ansible_version != head.ansible_version && base.error.is_none();
        if let Some(error) = head_error.clone().filter(|error| !is_finding || limits::is_exceeded(error)) {
            return Err(error.into());
        }
        if let Some(error) = base_error.clone().filter(limits::is_exceeded) {
            return Err(in_base(error).into());
        }
        let pairing = match (&self.base_host, &self.host) {
            (Some(twin), Some(name)) => {
                Pairing::Twins { base: host_named(twin, &[base])?, head: host_named(name, &[head])? }
            }
            (_, name) => {
                name.iter().try_for_each(|name| host_named(name, &[head, base]).map(drop))?;
                Pairing::ByName(name.clone())
            }
        };
        let comparison = compare(base, head, &pairing);
        let page = page::Page::new(&comparison, base, head, Verbosity::of(self.verbose));
        match self.format {
            Format::Text => output::print_styled(&page.text())?,
            Format::Markdown => output::print(page.markdown())?,
            Format::Json => json::write(&comparison, base, head, output::stdout())?,
        }
        Ok(if comparison.is_empty() { ExitCode::SUCCESS } else { FOUND_SOMETHING.into() })
    }
}

/// The excerpt would come from the working tree, so only the place is named.
fn in_base(error: Diagnostic) -> Diagnostic {
    let place = error
        .location
        .map(|at| format!(" ({})", at.describe(&std::env::current_dir().unwrap_or_default())))
        .unwrap_or_default();
    Diagnostic { message: playsim_engine::message!("in the base{place}: {}", error.message), location: None, ..error }
}
