//! What the runs of one project share, and what is freed when they are done.

use std::cell::OnceCell;
use std::io;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::budget::{self, Budgets};
use super::intern::{self, Holder};
use super::stack;

/// Owns the threads that runs use, with the caches of each; the names and paths that runs intern; and the keys and
/// hashes that they derive. A run's files and passwords belong to its `Loader`, which cannot outlast this.
pub struct Workspace {
    pool: Option<rayon::ThreadPool>,
    threads: Vec<JoinHandle<()>>,
    shared: Arc<Shared>,
}

/// The part of a workspace that its threads see.
pub(super) struct Shared {
    pub holder: Holder,
    pub budgets: Budgets,
    pub is_cancelled: AtomicBool,
    /// The memory that the process held before, which is not this workspace's.
    pub bytes_before: isize,
    pub hosts: AtomicUsize,
    derived: Mutex<FxHashMap<Vec<Vec<u8>>, Derived>>,
}

type Derived = Arc<OnceLock<Vec<u8>>>;

thread_local! {
    static CURRENT: OnceCell<Arc<Shared>> = const { OnceCell::new() };
}

/// `None` on a thread of no workspace.
pub(super) fn current<T>(read: impl FnOnce(&Shared) -> T) -> Option<T> {
    CURRENT.with(|current| current.get().map(|shared| read(shared)))
}

impl Workspace {
    /// # Safety
    /// A `Name` or a `FileId` that is made in this workspace, and the `&'static` text or path that it gives, must not
    /// be used after the workspace is dropped. So a run turns its results into text, or drops them first.
    #[allow(unsafe_code)]
    pub unsafe fn new(thread_count: usize, budgets: Budgets) -> io::Result<Self> {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let shared = Arc::new(Shared {
            holder: Holder::Workspace(LAST.fetch_add(1, Relaxed)),
            budgets,
            is_cancelled: AtomicBool::new(false),
            bytes_before: budget::live_bytes(),
            hosts: AtomicUsize::new(0),
            derived: Mutex::default(),
        });
        let mut threads = Vec::new();
        let spawn = |worker: rayon::ThreadBuilder| {
            let shared = shared.clone();
            threads.push(thread::Builder::new().stack_size(stack::THREAD_BYTES).spawn(move || {
                CURRENT.with(|current| drop(current.set(shared)));
                worker.run();
            })?);
            Ok(())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).spawn_handler(spawn).build();
        Ok(Self { pool: Some(pool.map_err(io::Error::other)?), threads, shared })
    }

    /// Does `work` on the workspace's threads, and waits for it.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.as_ref().expect("only dropping takes the pool").install(|| stack::for_a_run(work))
    }

    /// From now on, every run here ends soon with an error. Any thread may call it.
    pub fn cancel(&self) {
        self.shared.is_cancelled.store(true, Relaxed);
    }
}

impl Drop for Workspace {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        self.pool = None;
        // A panic has reached whoever called `run`.
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
        // SAFETY: its threads have ended, and the caller of `new` has promised the rest.
        unsafe { intern::release(self.shared.holder) }
    }
}

/// Frees a large value on another thread, so that nobody waits for that.
pub fn discard(value: impl Send + 'static) {
    rayon::spawn(move || stack::free(4 * super::limits::TAG_OPERATORS.most, value));
}

/// A value that is [discarded](discard) when it is dropped.
pub struct Large<T: Send + 'static>(Option<T>);

impl<T: Send> Large<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: Send> Deref for Large<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only dropping takes the value")
    }
}

impl<T: Send> Drop for Large<T> {
    fn drop(&mut self) {
        discard(self.0.take());
    }
}

/// The result of a function that is slow by design, such as a password hash. It is computed once for each workspace,
/// and only then are its `rounds` spent. The first of `inputs` names the function.
pub fn derived(
    inputs: &[&[u8]],
    rounds: budget::Rounds,
    derive: impl FnOnce() -> Vec<u8>,
) -> Result<Vec<u8>, super::Diagnostic> {
    let key = inputs.iter().map(|input| input.to_vec()).collect();
    let slot = current(|shared| shared.derived.lock().entry(key).or_default().clone()).unwrap_or_default();
    if slot.get().is_none() {
        budget::spend_rounds(rounds)?;
    }
    Ok(slot.get_or_init(derive).clone())
}
