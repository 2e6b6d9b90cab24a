//! Ends the project's programs when playsim is told to end. Ctrl-C reaches them by itself, and SIGTERM does not.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

struct Children {
    /// Each with its scratch folder.
    running: Vec<(Pid, Option<PathBuf>)>,
    is_listening: bool,
}

fn children() -> MutexGuard<'static, Children> {
    static CHILDREN: Mutex<Children> = Mutex::new(Children { running: Vec::new(), is_listening: false });
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Until it is dropped, its process ends with playsim.
pub struct Tracked(Pid);

impl Tracked {
    pub fn spawn(command: &mut Command, scratch: Option<&Path>) -> io::Result<(Child, Self)> {
        let mut children = children();
        if !children.is_listening {
            let mut signals = Signals::new([SIGTERM])?;
            thread::Builder::new().spawn(move || signals.forever().for_each(end_all))?;
            children.is_listening = true;
        }
        let child = command.spawn()?;
        let id = Pid::from_raw(child.id() as i32);
        children.running.push((id, scratch.map(Path::to_owned)));
        Ok((child, Self(id)))
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        children().running.retain(|(id, _)| *id != self.0);
    }
}

fn end_all(signal: i32) {
    // The lock is kept to the end, so that no other child starts. Any of these may be gone already.
    let children = children();
    for (id, scratch) in &children.running {
        let _ = kill(*id, Signal::SIGKILL);
        scratch.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
