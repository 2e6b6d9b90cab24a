//! `playsim completions` and `playsim man`, which both come from the definitions of the arguments.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;
use playsim_engine::source::Diagnostic;

use super::Failure;
use crate::Cli;
use crate::report::output::{self, OutputFile, Readers};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim completions bash > ~/.local/share/bash-completion/completions/playsim")]
pub struct CompletionsArgs {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub fn run(self) -> Result<ExitCode, Failure> {
        // The generator would panic where it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
        output::print(script)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim man --output ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Write playsim.1 and a page for each command into this folder
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    output: Option<PathBuf>,
}

impl ManArgs {
    pub fn run(self) -> Result<ExitCode, Failure> {
        let mut command = Cli::command().disable_help_subcommand(true);
        match self.output {
            Some(folder) => {
                let refused = |error| Diagnostic::error(format!("cannot write '{}': {error}", folder.display()));
                std::fs::create_dir_all(&folder).map_err(refused)?;
                command.build();
                command.get_subcommands().chain([&command]).try_for_each(|one| write_page(one, &folder))?;
            }
            None => {
                let mut page = Vec::new();
                clap_mangen::Man::new(command).render(&mut page)?;
                output::print(page)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_page(command: &clap::Command, folder: &Path) -> Result<(), Diagnostic> {
    let page = clap_mangen::Man::new(command.clone());
    OutputFile::replacing(&folder.join(page.get_filename()), |_| None)?.write(Readers::Anyone, |out| page.render(out))
}
