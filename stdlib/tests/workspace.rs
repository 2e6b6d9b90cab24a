//! A workspace frees what its runs have made, and can be cancelled. This is a program of its own, to count bytes.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{fs, process};

use playsim_engine::assume::Assumptions;
use playsim_engine::budget::{Budgets, Metered, Rounds};
use playsim_engine::config::Config;
use playsim_engine::dialect::Dialect;
use playsim_engine::execute::Verdict;
use playsim_engine::input::{Input, RunOptions};
use playsim_engine::inventory::{Extras, Inventory};
use playsim_engine::jinja::Environment;
use playsim_engine::loader::Loader;
use playsim_engine::simulate::{Options, Sink, TaskEvent, Wants, simulate};
use playsim_engine::source::SystemWorld;
use playsim_engine::workspace::{self, Workspace};
use playsim_stdlib::Stdlib;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[global_allocator]
static ALLOCATOR: Metered<Counting> = Metered(Counting);

struct Counting;

// SAFETY: each call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size() as isize, SeqCst);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, SeqCst);
        unsafe { System.dealloc(block, layout) }
    }
}

/// Each `#` becomes the number of the run, so that no name, path, pattern or password comes twice.
const PROJECT: [(&str, &str); 6] = [
    ("hosts", "[group#]\nhost#\n"),
    ("group_vars/group#.yml", "name#: \"{{ 'a#' | regex_replace('a#', 'b') }}\"\n"),
    ("site.yml", "- {hosts: all, gather_facts: false, roles: [role#]}\n"),
    (
        "roles/role#/tasks/main.yml",
        "- set_fact: {fact#: \"{{ {'key#': name#} | json_query('key#') }}\"}\n\
         - {template: {src: t#.j2, dest: /t}, changed_when: true, notify: handler#}\n",
    ),
    ("roles/role#/handlers/main.yml", "- {name: handler#, assert: {that: fact# == 'b'}}\n"),
    ("roles/role#/templates/t#.j2", "{% macro m#() %}{{ fact# }}{% endmacro %}{{ m#() }}\n"),
];

struct Counter<'a> {
    ran: usize,
    after_each: &'a (dyn Fn() + Sync),
}

impl Sink for Counter<'_> {
    fn wants(&self) -> Wants {
        Wants::VALUES
    }

    fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
        self.ran += event.predictions.iter().filter(|it| matches!(it.verdict, Verdict::Run)).count();
        (self.after_each)();
        ControlFlow::Continue(())
    }
}

/// How many tasks ran, and the error if there was one.
fn run(number: usize, after_each: impl Fn(&Workspace) + Sync) -> (usize, Option<String>) {
    let numbered = |text: &str| text.replace('#', &format!("{number:04}"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(numbered(&format!("workspace-{}-#", process::id())));
    for (name, text) in PROJECT {
        let path = folder.join(numbered(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, numbered(text)).unwrap();
    }
    // SAFETY: only a number and a string leave it.
    let workspace = unsafe { Workspace::new(2, Budgets::Enforced) }.unwrap();
    let result = workspace.run(|| {
        let world = Arc::new(SystemWorld::new(folder.clone()));
        let config = Config::load(&*world, Dialect::V2_21).unwrap();
        let loader = Loader::new(world, Dialect::V2_21, config);
        let inventory =
            Inventory::load(&loader, &["hosts".into()], Extras { library: &Stdlib, extra_vars: &[] }).unwrap();
        let options = RunOptions { playbooks: vec!["site.yml".into()], tags: vec!["all".into()], ..Default::default() };
        let input = Input { loader, inventory, extra_vars: Vec::new(), assumptions: Assumptions::default(), options };
        let password = numbered("password#");
        workspace::derived(&[password.as_bytes()], Rounds(1), || vec![0; 80]).unwrap();
        let mut counter = Counter { ran: 0, after_each: &|| after_each(&workspace) };
        let ending = simulate(&input, &Environment::new(&input.loader, &Stdlib), Options::default(), &mut counter);
        workspace::discard(input);
        (counter.ran, ending.err().map(|error| error.message.to_string()))
    });
    fs::remove_dir_all(folder).unwrap();
    result
}

#[test]
fn a_thousand_runs_stay_flat_in_memory() {
    let _alone = ONE_AT_A_TIME.lock();
    let live_after = |number| {
        assert_eq!(run(number, |_| {}), (3, None));
        LIVE_BYTES.load(SeqCst)
    };
    // The thread pool frees its queues in batches, so the lowest count of many runs is the steady one.
    let lowest: Vec<_> = (0..10).map(|batch| (100 * batch..100 * (batch + 1)).map(live_after).min().unwrap()).collect();
    // Less than a name or a path in each run.
    assert!(lowest[9] - lowest[1] < 800 * 8, "{lowest:?}");
}

#[test]
fn a_cancelled_run_ends_with_an_error() {
    let _alone = ONE_AT_A_TIME.lock();
    assert_eq!(run(9999, Workspace::cancel), (1, Some("the run was cancelled".to_owned())));
}

#[test]
fn a_run_that_holds_too_much_memory_ends_with_an_error() {
    let (_alone, hoard, limit) = (ONE_AT_A_TIME.lock(), Mutex::new(Vec::new()), playsim_engine::limits::memory(1));
    let (ran, error) = run(9998, |_| hoard.lock().unwrap().push(Vec::<u8>::with_capacity((limit.most << 20) * 2 / 3)));
    assert_eq!(ran, 2);
    assert!(error.unwrap().contains(&limit.message()));
}

#[test]
fn a_slow_function_is_computed_once_in_a_workspace() {
    let _alone = ONE_AT_A_TIME.lock();
    let derive = |input: &[u8], result| workspace::derived(&[input], Rounds(1), || vec![result]);
    // SAFETY: it interns nothing.
    let results = unsafe { Workspace::new(1, Budgets::Enforced) }
        .unwrap()
        .run(|| [(b"a", 1), (b"b", 2), (b"a", 3)].map(|(input, result)| derive(input, result).unwrap()[0]));
    assert_eq!(results, [1, 2, 1]);
}
