//! Properties that hold for all input. The seed is fixed; `docs/limits.md` says how to search further.

mod damage;
mod events;
mod grammar;
mod parsers;
mod playbooks;
mod sandbox;
#[path = "../support/mod.rs"]
mod support;
mod unknowns;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

/// Tries `property` on `cases` inputs, and panics with the smallest one that fails.
fn holds<S: Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 20_000, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    if let Err(failure) = TestRunner::new(config).run(&inputs, property) {
        panic!("{failure}");
    }
}
