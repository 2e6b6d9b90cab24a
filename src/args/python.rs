//! The child process that runs a project's plugins, for `--python`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use playsim_engine::bridge::{CHILD_MODULES, CHILD_PROGRAM, Channel};
use playsim_engine::limits;
use tempfile::TempDir;

use super::children::Tracked;

/// Where the child's standard error goes until it is ready. After that it could hold a secret, and is dropped.
const STARTUP_LOG: &str = "startup.log";

/// It starts at the first call, so a run that meets no plugin pays nothing.
pub struct Python {
    program: PathBuf,
    patience: Duration,
    /// After a failure, every call gets that failure.
    child: Option<Result<Running, String>>,
}

struct Running {
    process: Child,
    requests: Sender<String>,
    answers: Receiver<String>,
    scratch: TempDir,
    _tracked: Tracked,
}

impl Python {
    pub fn new(program: PathBuf, patience: Duration) -> Self {
        Self { program, patience, child: None }
    }
}

impl Channel for Python {
    fn exchange(&mut self, line: &str) -> Result<String, String> {
        let child = self.child.get_or_insert_with(|| Running::start(&self.program, self.patience));
        let running = child.as_mut().map_err(|problem| problem.clone())?;
        // If it has ended, the missing answer says so.
        let _ = running.requests.send(format!("{line}\n"));
        running.receive(self.patience).inspect_err(|problem| *child = Err(problem.clone()))
    }
}

impl Running {
    fn start(program: &Path, patience: Duration) -> Result<Self, String> {
        let mut running = Self::spawn(program).map_err(|error| format!("cannot be started ({error})"))?;
        let greeting = running.receive(patience).map_err(|problem| {
            let log = fs::read_to_string(running.scratch.path().join(STARTUP_LOG)).unwrap_or_default();
            log.lines().last().map_or(problem.clone(), |last| format!("{problem} after it printed {last:?}"))
        })?;
        match serde_json::from_str::<[String; 2]>(&greeting) {
            Ok([word, _]) if word == "ready" => Ok(running),
            Ok([_, why]) => Err(format!("cannot load Ansible ({why})")),
            Err(_) => Err(format!("printed {:?} as it started, where it has to be silent", greeting.trim_end())),
        }
    }

    fn spawn(program: &Path) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("playsim-")?;
        CHILD_MODULES.iter().try_for_each(|(name, text)| fs::write(scratch.path().join(name), text))?;
        // With -B no __pycache__ appears in the project. A fixed seed keeps the order of sets the same in each run.
        let mut command = Command::new(program);
        command
            .args(["-B", "-c", CHILD_PROGRAM])
            .arg(scratch.path())
            .env("PYTHONHASHSEED", std::env::var_os("PYTHONHASHSEED").unwrap_or_else(|| "0".into()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(scratch.path().join(STARTUP_LOG))?);
        let (mut process, tracked) = Tracked::spawn(&mut command, Some(scratch.path()))?;
        // A thread for each direction, since a child that hangs blocks writing as well as reading.
        let mut input = process.stdin.take().expect("the input is piped");
        let (requests, to_write) = mpsc::channel::<String>();
        std::thread::spawn(move || to_write.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        let mut output = BufReader::new(process.stdout.take().expect("the output is piped"));
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while (&mut output).take(limits::FILE_BYTES.most as u64).read_until(b'\n', &mut line).is_ok_and(|n| n > 0)
                && sender.send(String::from_utf8_lossy(&line).into_owned()).is_ok()
            {
                line.clear();
            }
        });
        Ok(Self { process, requests, answers, scratch, _tracked: tracked })
    }

    fn receive(&mut self, patience: Duration) -> Result<String, String> {
        self.answers.recv_timeout(patience).map_err(|problem| match problem {
            RecvTimeoutError::Timeout => {
                format!("gave no answer in {} seconds (see --python-timeout)", patience.as_secs())
            }
            RecvTimeoutError::Disconnected => {
                // It closes its output a moment before it ends.
                let mut polls = (0..100).map(|_| std::thread::sleep(Duration::from_millis(20)));
                let status = polls.find_map(|()| self.process.try_wait().ok().flatten());
                status.map_or("closed its output".into(), |status| format!("ended with {status}"))
            }
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // The folder goes first: playsim may exit at any moment, and only a live child tidies up after that.
        let _ = fs::remove_dir_all(self.scratch.path());
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
