//! The files that tell a system from others, such as `/etc/os-release`.

use std::sync::LazyLock;

use crate::value::{List, Value};
use crate::yaml;

const OS_RELEASE: &str = "/etc/os-release";

static FILES: LazyLock<Value> = LazyLock::new(|| {
    yaml::from_yaml(include_str!("../../data/system-files.yml")).expect("the table of system files is valid")
});

#[derive(Clone, Copy, Debug)]
pub enum SystemFile {
    Absent,
    /// With its text, where a `*` stands for any text within a line, and a line of only `*` for any lines.
    Present(Option<&'static str>),
}

/// By path. `name` is a system's full name, such as `ubuntu-24.04`.
pub(super) fn system_files(name: &str) -> Vec<(&'static str, SystemFile)> {
    let Some((table, release)) =
        name.rsplit_once('-').and_then(|(system, release)| Some((FILES.get(system)?, release)))
    else {
        return Vec::new();
    };
    let listed = |key, file| {
        let paths = table.get(key).and_then(Value::as_list).into_iter().flat_map(List::members);
        paths.filter_map(move |path| Some((path.as_str()?, file)))
    };
    let text = table.get("os-release").and_then(|texts| texts.as_str().or_else(|| texts.get(release)?.as_str()));
    let others = listed("present", SystemFile::Present(None)).chain(listed("absent", SystemFile::Absent));
    others.chain([(OS_RELEASE, SystemFile::Present(text))]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_system_has_a_release_file_and_lists_no_path_twice() {
        for name in crate::assume::system_names() {
            let files = system_files(&name);
            assert!(matches!(files.last(), Some((OS_RELEASE, SystemFile::Present(Some(_))))), "{name}");
            assert!(files.iter().all(|(path, _)| files.iter().filter(|(other, _)| other == path).count() == 1));
        }
    }
}
