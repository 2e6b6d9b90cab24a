//! Runs a project's inventory and password scripts, for `--allow-scripts`.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use playsim_engine::limits;

use super::children::Tracked;

const PATIENCE: Duration = Duration::from_secs(300);

/// What the script prints. Its standard input and error are the user's, since it may ask for a passphrase.
pub fn run(path: &Path, arguments: &[&str]) -> io::Result<Vec<u8>> {
    let (mut child, _tracked) = Tracked::spawn(Command::new(path).args(arguments).stdout(Stdio::piped()), None)?;
    let stdout = child.stdout.take().expect("the output is piped");
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut printed = Vec::new();
        let read = stdout.take(limits::FILE_BYTES.most as u64 + 1).read_to_end(&mut printed);
        sender.send(read.map(|_| printed))
    });
    let printed = match receiver.recv_timeout(PATIENCE) {
        Ok(Ok(printed)) if printed.len() > limits::FILE_BYTES.most => Err(io::Error::other(limits::FILE_BYTES)),
        Ok(read) => read,
        Err(_) => Err(io::Error::other(format!("it gave no answer in {} seconds", PATIENCE.as_secs()))),
    };
    if printed.is_err() {
        // It may have ended by itself.
        let _ = child.kill();
    }
    let status = child.wait()?;
    printed.and_then(|printed| {
        if status.success() { Ok(printed) } else { Err(io::Error::other(format!("it ended with {status}"))) }
    })
}
