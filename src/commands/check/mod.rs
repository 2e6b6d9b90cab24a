//! `playsim check`: hazards that only show with values.

mod json;
mod sarif;
mod text;

use std::process::ExitCode;
use std::sync::Arc;

use playsim_engine::check::{RULES, Rule, check};
use playsim_engine::explain::Run;
use playsim_engine::inventory::{GroupId, Inventory};
use playsim_engine::source::{Diagnostic, World};
use playsim_engine::workspace;

use super::{FOUND_SOMETHING, Failure};
use crate::args::{RunArgs, environment, selected_rules};
use crate::report::hosts::{HostNames, set_of};
use crate::report::style::Verbosity;
use crate::report::{assumed, diagnostic, output};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim check -i inventory site.yml --os ubuntu-24.04")]
pub struct CheckArgs {
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Only the findings that concern this host; all hosts are still simulated
    #[arg(long)]
    host: Option<String>,
    /// Name every host of a finding
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
    /// Print a rule's manual entry
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
    /// Name all rules
    #[arg(long)]
    list_rules: bool,
    /// Apply only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    rule: Vec<String>,
    /// Do not apply these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    skip_rule: Vec<String>,
    #[command(flatten)]
    run: RunArgs,
}

impl CheckArgs {
    pub fn run(self, world: Arc<dyn World>) -> Result<ExitCode, Failure> {
        if self.list_rules || self.explain.is_some() {
            let rule = self.explain.as_deref().map(Rule::named).transpose()?;
            output::print_styled(&rule.map_or_else(text::rules, text::entry))?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut selection = selected_rules(&*world)?;
        RULES.iter().filter(|_| !self.rule.is_empty()).for_each(|rule| selection.disable(rule));
        self.rule.iter().try_for_each(|name| Rule::named(name).map(|rule| selection.enable(rule)))?;
        self.skip_rule.iter().try_for_each(|name| Rule::named(name).map(|rule| selection.disable(rule)))?;
        let input = workspace::Large::new(self.run.open(world)?);
        if input.options.playbooks.is_empty() {
            return Err(Diagnostic::error("there is no playbook to check")
                .help("name one, here or in playsim.yml")
                .into());
        }
        let run = Run { input: &input, environment: &environment(&input), host: self.host.as_deref() };
        let checked = workspace::Large::new(check(run, &selection)?);
        let (report, inventory, stopped) = (&checked.answer, checked.inventory(&input), checked.stopped.as_ref());
        let (world, assumptions) = (&*input.loader.world, assumed::by_run(&input.loader));
        match self.format {
            Format::Text => {
                let page = text::report(report, inventory, world, stopped, Verbosity::of(self.verbose));
                output::print_styled(&(page + &assumed::lines(&assumptions)))
            }
            Format::Json => {
                output::print(format!("{:#}\n", json::report(report, inventory, world, stopped, &assumptions)))
            }
            Format::Sarif => {
                output::print(format!("{:#}\n", sarif::log(report, inventory, world, stopped, &assumptions)))
            }
        }?;
        diagnostic::print_warnings(&input.loader);
        match stopped {
            Some(error) => Err(error.clone().into()),
            None if report.findings.is_empty() => Ok(ExitCode::SUCCESS),
            None => Ok(FOUND_SOMETHING.into()),
        }
    }
}

fn host_names(inventory: &Inventory) -> HostNames<'_> {
    let all = inventory.members(GroupId::ALL).iter().copied();
    HostNames::new(inventory, set_of(all))
}
