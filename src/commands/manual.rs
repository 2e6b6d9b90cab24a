//! `playsim completions` and `playsim man`, which both come from the definitions of the arguments.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;

use super::Failure;
use crate::Cli;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  playsim completions bash > ~/.local/share/bash-completion/completions/playsim")]
pub struct CompletionsArgs {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub fn run(self) -> Result<ExitCode, Failure> {
        // The generator would panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
        io::stdout().write_all(&script)?;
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
        let command = Cli::command().disable_help_subcommand(true);
        match self.output {
            Some(folder) => {
                std::fs::create_dir_all(&folder)?;
                clap_mangen::generate_to(command, folder)?;
            }
            None => clap_mangen::Man::new(command).render(&mut io::stdout().lock())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
