//! Finds an installed Ansible by its package metadata, without running it.

use std::path::{Path, PathBuf};

use playsim_engine::dialect::Dialect;
use playsim_engine::source::World;

pub struct Installed {
    pub dialect: Dialect,
    /// The folder of Python packages, which may hold collections too.
    pub packages: PathBuf,
}

/// The mirrored release that behaves most like a version. Collections came with 2.10, and new templating with 2.19.
pub fn nearest_release(version: &str) -> Option<Dialect> {
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse::<u32>);
    match (numbers.next()?.ok()?, numbers.next()?.ok()?) {
        (2, ..=10) => Some(Dialect::V2_9),
        (2, ..=18) => Some(Dialect::V2_18),
        (2, _) => Some(Dialect::V2_21),
        _ => None,
    }
}

/// A program as a shell would find it.
pub fn find_program(world: &dyn World, name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return Some(world.cwd().join(name)).filter(|path| world.is_file(path));
    }
    std::env::split_paths(&world.env("PATH")?)
        .map(|folder| world.cwd().join(folder).join(name))
        .find(|path| world.is_file(path))
}

pub fn on_path(world: &dyn World) -> Option<Installed> {
    let program = world.real_path(&find_program(world, Path::new("ansible-playbook"))?);
    beside(world, &program).or_else(|| {
        let script = world.read(&program).ok()?;
        let interpreter = str::from_utf8(&script).ok()?.strip_prefix("#!")?.split_whitespace().next()?;
        beside(world, Path::new(interpreter))
    })
}

/// The Ansible in the environment whose `bin` holds a program.
pub fn beside(world: &dyn World, program: &Path) -> Option<Installed> {
    let prefix = program.parent()?.parent()?;
    let pythons = ["lib", "lib64"].into_iter().flat_map(|lib| {
        let names = world.list(&prefix.join(lib)).unwrap_or_default().into_iter();
        names.filter(|name| name.starts_with("python")).map(move |name| prefix.join(lib).join(name))
    });
    pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name))).find_map(|packages| {
        let names = world.list(&packages).ok()?;
        let dialect = ["ansible_core-", "ansible_base-", "ansible-"].iter().find_map(|package| {
            names
                .iter()
                .filter(|name| name.ends_with("-info"))
                .find_map(|name| nearest_release(name.strip_prefix(package)?))
        })?;
        Some(Installed { dialect, packages })
    })
}
