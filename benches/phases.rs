//! Criterion benchmarks for each phase of a run, on fleets of several sizes.

mod fleet;

use std::hint::black_box;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use criterion::{Bencher, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fleet::Fleet;
use playsim_engine::config::Config;
use playsim_engine::dialect::Dialect;
use playsim_engine::input::{Input, RunOptions};
use playsim_engine::inventory::{Extras, GroupId, Inventory, Layers, VarsDirectory};
use playsim_engine::jinja::{Environment, Evaluator, Expression, Memo, Owner, Scope};
use playsim_engine::loader::Loader;
use playsim_engine::simulate::{Options, Sink, TaskEvent, simulate};
use playsim_engine::source::SystemWorld;
use playsim_engine::value::{Name, Value};
use playsim_engine::vars::{HostScope, ResolutionCache, Stage, Store};
use playsim_stdlib::Stdlib;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZES: [usize; 3] = [100, 1_000, 10_000];

/// Measures something on the fleet in a folder.
type Phase = fn(&mut Bencher, &Path);

const PHASES: &[(&str, Phase)] = &[
    ("load/inventory", load_inventory),
    ("load/variables", load_variables),
    ("resolve", resolve),
    ("evaluate", evaluate),
    ("plan", plan),
];

fn open(folder: &Path) -> (Loader, Inventory) {
    let world = Arc::new(SystemWorld::new(folder.to_owned()));
    let config = Config::load(&*world, Dialect::V2_21).unwrap();
    let loader = Loader::new(world, Dialect::V2_21, config);
    let inventory = Inventory::load(&loader, &["hosts".into()], Extras { library: &Stdlib, extra_vars: &[] }).unwrap();
    (loader, inventory)
}

/// Each host's variables, not yet rendered.
fn variables(loader: &Loader, inventory: &Inventory) -> Vec<Layers> {
    let directory = VarsDirectory::open(loader, loader.world.cwd());
    let of_groups: Vec<_> =
        inventory.groups().iter().map(|group| directory.group(loader, &group.name).unwrap()).collect();
    let layers = inventory.members(GroupId::ALL).iter().map(|&id| {
        let (mut layers, host) = (Layers::new(false), inventory.host(id));
        layers.extend(host.groups.iter().flat_map(|&group| inventory.group(group).vars.iter().cloned()));
        layers.extend(host.groups.iter().flat_map(|group| of_groups[group.index()].iter().cloned()));
        layers.extend(host.vars.iter().cloned().chain(directory.host(loader, &host.name).unwrap()));
        layers
    });
    layers.collect()
}

fn load_inventory(bencher: &mut Bencher, folder: &Path) {
    bencher.iter(|| open(folder));
}

fn load_variables(bencher: &mut Bencher, folder: &Path) {
    let read = |(loader, inventory): &mut (Loader, Inventory)| variables(loader, inventory);
    bencher.iter_batched_ref(|| open(folder), read, criterion::BatchSize::PerIteration);
}

/// Every template and condition for every host, on one thread and with no reuse of results.
fn evaluate(bencher: &mut Bencher, folder: &Path) {
    let (loader, inventory) = open(folder);
    let (environment, hosts) = (Environment::new(&loader, &Stdlib), variables(&loader, &inventory));
    let templates = fleet::TEMPLATES.map(|text| Value::from(text).with_templates(None));
    let conditions = fleet::CONDITIONS.map(|text| Expression::new(text.into(), None));
    bencher.iter(|| {
        for host in &hosts {
            let mut memo = Memo::disabled();
            let mut evaluator = Evaluator::new(&environment, host, &mut memo);
            templates.iter().for_each(|template| drop(black_box(evaluator.render(template).unwrap())));
            conditions.iter().for_each(|condition| drop(black_box(evaluator.condition(condition).unwrap())));
        }
    });
}

fn input(folder: &Path) -> Input {
    let (loader, inventory) = open(folder);
    let options = RunOptions { playbooks: vec!["site.yml".into()], tags: vec!["all".into()], ..RunOptions::default() };
    Input { loader, inventory, extra_vars: Vec::new(), assumptions: Default::default(), options }
}

/// Names from `all`, from other groups, from hosts and from nowhere, through all levels, for every host.
fn resolve(bencher: &mut Bencher, folder: &Path) {
    let input = input(folder);
    let store = Store::new(&input).unwrap();
    let (stage, names) = (
        Stage::new(&input, &store, None, None),
        ["domain", "port", "disks", "memory_mb", "draining", "missing"].map(Name::new),
    );
    bencher.iter(|| {
        let sites = ResolutionCache::default();
        for host in input.inventory.members(GroupId::ALL) {
            let scope = HostScope::new(&stage, &sites, Some(*host));
            names.iter().for_each(|name| drop(black_box(scope.variable(Owner::Task, *name))));
        }
    });
}

/// From the files to the last verdict, with nothing printed.
fn plan(bencher: &mut Bencher, folder: &Path) {
    struct Discard;
    impl Sink for Discard {
        fn task(&mut self, event: &TaskEvent) -> ControlFlow<()> {
            black_box(event.predictions);
            ControlFlow::Continue(())
        }
    }
    bencher.iter(|| {
        let input = input(folder);
        simulate(&input, &Environment::new(&input.loader, &Stdlib), Options::default(), &mut Discard).unwrap().failed
    });
}

fn phases(criterion: &mut Criterion) {
    let fleets = SIZES.map(|hosts| {
        let folder = tempfile::TempDir::new().unwrap();
        Fleet::of(hosts).write(folder.path()).unwrap();
        (hosts, folder)
    });
    for (name, phase) in PHASES {
        let mut group = criterion.benchmark_group(*name);
        for (hosts, folder) in &fleets {
            group.sample_size(20).throughput(Throughput::Elements(*hosts as u64));
            group.bench_with_input(BenchmarkId::from_parameter(hosts), folder.path(), phase);
        }
    }
}

criterion_group!(benches, phases);
criterion_main!(benches);
