//! Tests of paths on the machine that runs Ansible.

use std::path::Path;

use playsim_engine::source::World;
use playsim_engine::vault;

use crate::paths::on_disk;
use crate::prelude::*;

pub const TESTS: Table = &[
    entry(
        "exists",
        |context, value, args| ask(context, value, args, |world, path| world.exists(path)),
        "The path exists on this machine.",
    ),
    entry(
        "file is_file",
        |context, value, args| ask(context, value, args, is_regular_file),
        "It is a file on this machine.",
    ),
    entry(
        "directory is_dir",
        |context, value, args| ask(context, value, args, |world, path| world.is_dir(path)),
        "It is a folder on this machine.",
    ),
    entry(
        "link is_link",
        |context, value, args| ask(context, value, args, |world, path| world.is_symlink(path)),
        "It is a symbolic link on this machine.",
    ),
    entry(
        "link_exists",
        |context, value, args| ask(context, value, args, |world, path| world.exists(path) || world.is_symlink(path)),
        "The path exists, or is a broken link.",
    ),
    entry(
        "mount is_mount",
        |context, value, args| ask(context, value, args, is_mount),
        "It is a mount point on this machine.",
    ),
    entry(
        "abs is_abs",
        |_, value, args| no_arguments(args).and_then(|()| Ok(value.expect_str()?.starts_with('/').into())),
        "It is an absolute path.",
    ),
    entry("same_file is_same_file", same_file, "It leads to the same file as another path."),
    entry("vaulted_file", vaulted_file, "The file is a vault."),
];

fn ask(context: &dyn Context, value: &Value, args: Args, holds: fn(&dyn World, &Path) -> bool) -> Outcome {
    no_arguments(args)?;
    if value.as_int().is_some() {
        return Err(Fault::unsupported("a number as a file descriptor"));
    }
    context.unwritten(value.expect_str()?.as_ref(), FileRole::Data)?;
    Ok(on_disk(context.world(), value.expect_str()?).is_some_and(|path| holds(context.world(), &path)).into())
}

fn is_regular_file(world: &dyn World, path: &Path) -> bool {
    world.metadata(path).is_some_and(|found| found.kind == playsim_engine::source::FileKind::File)
}

/// As Python decides it: the folder above is on another device, or there is none.
fn is_mount(world: &dyn World, path: &Path) -> bool {
    let (real, device) = (world.real_path(path), |path: &Path| world.status(path).map(|status| status.device));
    !world.is_symlink(path) && world.exists(path) && real.parent().is_none_or(|above| device(above) != device(&real))
}

fn existing(context: &dyn Context, value: &Value) -> Outcome<std::path::PathBuf> {
    context.unwritten(value.expect_str()?.as_ref(), FileRole::Data)?;
    let world = context.world();
    let path = on_disk(world, value.expect_str()?).filter(|path| world.exists(path));
    path.map(|path| world.real_path(&path)).ok_or_else(|| Fault::error("there is no such file").about(value))
}

fn same_file(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    Ok((existing(context, value)? == existing(context, one_argument(args, "f2")?)?).into())
}

fn vaulted_file(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let data = context.world().read(&existing(context, value)?);
    Ok(vault::is_encrypted(
        &data.map_err(|error| Fault::error(format!("the file cannot be read: {error}")).about(value))?,
    )
    .into())
}
