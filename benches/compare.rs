//! Compares the working tree with a git revision, and fails on a slowdown or memory growth beyond the noise.

mod fleet;
mod process;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;
use process::{Fallible, build, measure, print_measures, printed, quartiles};

/// The command lines that are compared. One that the revision cannot run is left out.
const WORKLOADS: &[&str] =
    &["inventory -i hosts --list", "inventory -i hosts -i computed.yml --graph", "plan -i hosts site.yml"];

/// What is measured, and the ratio that three rounds in four have to exceed to count as worse.
const MEASURES: [(&str, f64); 3] = [("elapsed ms", 1.10), ("processor ms", 1.05), ("peak MiB", 1.10)];

#[derive(Parser)]
struct Args {
    /// The revision to compare with
    #[arg(default_value = "HEAD")]
    revision: String,
    #[arg(long, default_value_t = 10_000)]
    hosts: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How often each side runs each workload
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(4..))]
    rounds: u32,
    /// The cargo profile of both builds
    #[arg(long, default_value = "release")]
    profile: String,
    /// Run this command line and print its measures. Usage is kept for all children together, so each gets a parent.
    #[arg(last = true, hide = true)]
    measured: Vec<String>,
}

/// The revision's files. They stay between runs, so that cargo builds them once.
fn export(root: &Path, revision: &str, scratch: &Path) -> Fallible<PathBuf> {
    let commit = printed(Command::new("git").current_dir(root).args(["rev-parse", "--verify", revision]))?;
    let (source, stamp, archive) = (scratch.join("source"), scratch.join("source/.commit"), scratch.join("source.tar"));
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&commit) {
        if source.exists() {
            fs::remove_dir_all(&source)?;
        }
        fs::create_dir_all(&source)?;
        printed(Command::new("git").current_dir(root).args(["archive", &commit, "--output"]).arg(&archive))?;
        // With the commit's own dates, cargo would take the files for older than its last build.
        printed(Command::new("tar").current_dir(&source).arg("-xmf").arg(&archive))?;
        fs::write(stamp, commit)?;
    }
    Ok(source)
}

/// Whether the working tree is no worse.
fn compare(args: &Args) -> Fallible<bool> {
    let (root, fleet) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::TempDir::new()?);
    let scratch = root.join("target/compare");
    let old = build(&export(root, &args.revision, &scratch)?, &scratch.join("target"), &args.profile)?;
    let sides = [old, build(root, &root.join("target"), &args.profile)?];
    fleet::Fleet { seed: args.seed, ..fleet::Fleet::of(args.hosts) }.write(fleet.path())?;
    let (mut compared, mut is_worse) = (0, false);
    for workload in WORKLOADS {
        if measure(&sides[0], workload, fleet.path()).is_err() {
            println!("{workload}\n  left out: {} cannot run it", args.revision);
            continue;
        }
        // The sides take turns to go first, so that a change in the machine's load meets both.
        let mut rounds = vec![[[0.0; 3]; 2]; args.rounds as usize];
        for (number, round) in rounds.iter_mut().enumerate() {
            for side in [number % 2, 1 - number % 2] {
                round[side] = measure(&sides[side], workload, fleet.path())?;
            }
        }
        println!("{workload}\n  {:14}{:>10}{:>10}  ratio (quartiles)", "", "revision", "tree");
        for (at, (name, tolerated)) in MEASURES.into_iter().enumerate() {
            let [old, new] = [0, 1].map(|side| quartiles(rounds.iter().map(|round| round[side][at]))[1]);
            let [low, median, high] = quartiles(rounds.iter().map(|[old, new]| new[at] / old[at]));
            let verdict = if low > tolerated { "  WORSE" } else { "" };
            println!("  {name:14}{old:>10.1}{new:>10.1}  {median:.2} ({low:.2} to {high:.2}){verdict}");
            is_worse |= low > tolerated;
        }
        compared += 1;
    }
    if compared == 0 { Err("the revision can run no workload".into()) } else { Ok(!is_worse) }
}

fn main() -> ExitCode {
    let args = Args::parse();
    let outcome =
        args.measured.split_first().map_or_else(|| compare(&args), |(program, rest)| print_measures(program, rest));
    outcome.map(|is_good| u8::from(!is_good).into()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}
