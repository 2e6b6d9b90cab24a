//! The files and folders that tasks take to their hosts, as data.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::converter::Converter;
use super::data::Data;
use super::recording::Print;
use crate::limits;
use crate::loader::Loader;

/// A larger file is only said to have changed.
const MOST_SHOWN_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Delivered {
    /// A file's contents, or a dict of those below a folder by their paths.
    pub data: Data,
    pub files: Vec<PathBuf>,
}

/// Each is read once.
#[derive(Default)]
pub(super) struct Deliveries(Mutex<FxHashMap<(PathBuf, bool), std::sync::Arc<Delivered>>>);

impl Deliveries {
    pub fn get(
        &self,
        path: &Path,
        keeps_mode: bool,
        loader: &Loader,
        converter: &Converter,
    ) -> std::sync::Arc<Delivered> {
        let read = || {
            let one = |file: &Path| file_data(file, keeps_mode, loader, converter);
            if !loader.world.is_dir(path) {
                return Delivered { data: one(path), files: vec![path.to_owned()] };
            }
            let Some(files) = files_under(path, loader) else {
                return Delivered { data: Data::unknown(limits::FOLDER_ENTRIES.message()), files: Vec::new() };
            };
            let name = |file: &Path| file.strip_prefix(path).unwrap_or(file).to_string_lossy().as_ref().into();
            Delivered { data: Data::dict(files.iter().map(|file| (name(file), one(file))), None), files }
        };
        self.0.lock().entry((path.to_owned(), keeps_mode)).or_insert_with(|| read().into()).clone()
    }
}

/// In the order of their names. `None` if there are too many.
pub(super) fn files_under(top: &Path, loader: &Loader) -> Option<Vec<PathBuf>> {
    let (world, mut files, mut pending) = (&loader.world, Vec::new(), vec![top.to_owned()]);
    let mut entered = rustc_hash::FxHashSet::default();
    while let Some(path) = pending.pop() {
        limits::FOLDER_ENTRIES.check(files.len() + entered.len() + pending.len()).ok()?;
        if !world.is_dir(&path) {
            files.extend(world.exists(&path).then_some(path));
        } else if entered.insert(world.real_path(&path)) {
            let names = world.list(&path).unwrap_or_default().into_iter().rev();
            pending.extend(names.filter(|name| name != ".git" && name != "__pycache__").map(|name| path.join(name)));
        }
    }
    Some(files)
}

fn file_data(path: &Path, keeps_mode: bool, loader: &Loader, converter: &Converter) -> Data {
    let (bytes, is_encrypted) = match loader.contents(path) {
        Ok(contents) => contents,
        Err(_) if let Some(cause) = loader.skipped(path) => return Data::unknown(cause.description.as_str()),
        Err(error) => return Data::unknown(format!("the file {}: {}", loader.show(path), error.message)),
    };
    let text = str::from_utf8(&bytes).ok().filter(|text| text.len() <= MOST_SHOWN_BYTES && !text.contains('\0'));
    let plain =
        || text.map_or_else(|| Data::Binary(bytes.len() as u64, Print::of(&bytes)), |text| converter.text(text));
    // What lies outside the project is the controller's own, such as a user's keys.
    let is_project = |folder: &Path| path.starts_with(folder);
    let is_inside = is_project(loader.world.cwd()) || loader.plugin_owners.read().keys().any(|owner| is_project(owner));
    let is_secret = is_encrypted || !is_inside || text.is_some_and(|text| text.contains("PRIVATE KEY-----"));
    let data = if is_secret { converter.secret(plain) } else { plain() };
    match loader.world.metadata(path).filter(|found| keeps_mode && found.executable) {
        Some(_) => Data::dict([("executable".into(), data)], None),
        None => data,
    }
}
