use std::path::Path;

use indexmap::IndexSet;

use super::prelude::*;
use crate::inventory::VarsDirectory;
use crate::loader::{Loader, extension_of};

pub const RULE: Rule = Rule {
    name: "backup-file",
    summary: "Ansible reads a file that looks like a backup.",
    manual: "\
Ansible reads every file in an inventory folder, and every YAML file in a folder such as `group_vars/web/`. A copy \
named `hosts.old` or `main.bak.yml` is read too, and if it sorts after the original, its old values win. Setting \
`inventory_ignore_extensions` replaces the default list, which lets in `.bak`, `.orig` and `~` as well.

Move the copy out of the folder.",
    example: Example(
        r#"
 - debug: {var: port}
@group_vars/web/app.yml
 port: 80
@group_vars/web/app.yml.old.yml
-port: 80"#,
    ),
    is_default: true,
    start: || Box::new(BackupFile),
};

pub const ENDINGS: [&str; 10] =
    ["bak", "backup", "old", "orig", "save", "swp", "rpmsave", "rpmnew", "dpkg-old", "dpkg-dist"];
const SUFFIXES: [&str; 9] = ["_old", "-old", "_bak", "-bak", "_orig", "-orig", "_copy", " copy", " (1)"];

struct BackupFile;

impl Check for BackupFile {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let (loader, inventory) = (&whole.run.input.loader, whole.inventory);
        let mut report = |path: &Path, setting: Option<Location>| {
            let message = "Ansible reads this file, which looks like a backup".to_owned();
            let finding = Finding::new(&RULE, FileId::new(path).whole(), message, "move it out of this folder");
            out.add(path, finding.note(setting, "this replaces the default list of endings to ignore"));
        };
        let (hosts, groups) = (inventory.hosts(), inventory.groups());
        let tables = hosts.iter().flat_map(|host| &host.vars).chain(groups.iter().flat_map(|group| &group.vars));
        let places = tables.filter_map(|table| Some(table.first()?.1.location));
        let files: IndexSet<_> = places.chain(hosts.iter().map(|host| host.location)).map(|at| at.file).collect();
        let is_named = |path: &Path| inventory.sources().iter().any(|one| loader.path(loader.world.cwd(), one) == path);
        for path in files.iter().filter(|file| !file.is_label()).map(|file| file.path()) {
            if is_backup(loader, path) && !is_named(path) {
                report(path, loader.config.all().origin("INVENTORY_IGNORE_EXTS"));
            }
        }
        for folder in inventory.source_directories().iter().chain(whole.playbook_folders.keys()) {
            let directory = VarsDirectory::open(loader, folder);
            let of_groups = groups.iter().flat_map(|group| directory.group_files(loader, &group.name));
            // A file directly in these folders is named after its group or host, whatever that looks like.
            let is_nested =
                |path: &Path| path.parent().is_some_and(|up| !up.ends_with("group_vars") && !up.ends_with("host_vars"));
            for path in of_groups.chain(hosts.iter().flat_map(|host| directory.host_files(loader, &host.name))) {
                if is_nested(&path) && is_backup(loader, &path) {
                    report(&path, None);
                }
            }
        }
    }
}

fn is_backup(loader: &Loader, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.split_at(name.len() - extension_of(&name).len());
    let mut originals = SUFFIXES.iter().filter_map(|suffix| stem.strip_suffix(suffix));
    name.ends_with('~')
        || name.split('.').skip(1).any(|part| ENDINGS.contains(&part))
        || originals.any(|original| loader.world.is_file(&path.with_file_name(format!("{original}{extension}"))))
}
