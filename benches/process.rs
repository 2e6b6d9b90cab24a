//! Building playsim, and measuring one run of a program.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

pub type Fallible<T> = Result<T, Box<dyn Error>>;

pub fn printed(command: &mut Command) -> Fallible<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

pub fn build(source: &Path, target: &Path, profile: &str) -> Fallible<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    printed(cargo.current_dir(source).args(["build", "--locked", "--profile", profile, "--target-dir"]).arg(target))?;
    Ok(target.join(if profile == "dev" { "debug" } else { profile }).join("playsim"))
}

pub fn print_measures(program: &str, args: &[String]) -> Fallible<bool> {
    let start = Instant::now();
    let status = Command::new(program).args(args).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    let (elapsed, usage) = (start.elapsed(), getrusage(UsageWho::RUSAGE_CHILDREN)?);
    let processor = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3;
    let peak = usage.max_rss() as f64 / if cfg!(target_vendor = "apple") { 1_048_576.0 } else { 1024.0 };
    println!("{:?}", [elapsed.as_secs_f64() * 1e3, processor, peak]);
    Ok(status.success())
}

/// Elapsed milliseconds, processor milliseconds and peak MiB. The calling program has to hand what follows its `--`
/// to [`print_measures`].
pub fn measure(binary: &Path, workload: &str, fleet: &Path) -> Fallible<[f64; 3]> {
    let mut parent = Command::new(std::env::current_exe()?);
    Ok(serde_json::from_str(&printed(parent.current_dir(fleet).arg("--").arg(binary).args(workload.split(' ')))?)?)
}

pub fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut sorted: Vec<_> = values.collect();
    sorted.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| sorted[(sorted.len() - 1) * quarter / 4])
}
