//! The command line of playsim.

mod args;
mod commands;
mod report;
mod watchdog;

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};

use clap::Parser;
use commands::{Command, Failure};
use playsim_engine::source::{Diagnostic, SystemWorld, World};
use watchdog::Watchdog;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Templates and includes nest deeply before they meet a limit. Only the part that is used takes memory.
const STACK_BYTES: usize = 512 << 20;

/// The exit status for input that cannot be used.
const UNUSABLE: u8 = 1;

/// Predicts what an Ansible playbook would do, without connecting to any host.
#[derive(Parser)]
#[command(version, infer_long_args = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Let a file or template take any time, and the run any memory
    #[arg(long, global = true, help_heading = "Limits")]
    no_watchdog: bool,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { UNUSABLE.into() } else { ExitCode::SUCCESS };
        }
    };
    start(cli).unwrap_or_else(|error| {
        anstream::eprintln!("error: cannot start: {error}");
        UNUSABLE.into()
    })
}

fn start(cli: Cli) -> io::Result<ExitCode> {
    let world = Arc::new(SystemWorld::new(std::env::current_dir()?));
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global().map_err(io::Error::other)?;
    let (mut watchdog, (alive, ended), workers_world) = (Watchdog::new(), mpsc::channel::<()>(), world.clone());
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _alive = alive;
        run(cli.command, workers_world)
    })?;
    while !cli.no_watchdog && ended.recv_timeout(watchdog::INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if let Some(error) = watchdog.look() {
            report::diagnostic::print(&error, &*world);
            return Ok(UNUSABLE.into());
        }
    }
    Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

fn run(command: Command, world: Arc<dyn World>) -> ExitCode {
    let error = match command.run(world.clone()) {
        Ok(status) => return status,
        Err(Failure::Output(error)) => Diagnostic::error(format!("cannot write the output: {error}")),
        Err(Failure::Input(error)) => error,
    };
    report::diagnostic::print(&error, &*world);
    UNUSABLE.into()
}
