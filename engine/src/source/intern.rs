//! The tables behind `Name` and `FileId`. They are the process's, so that a number needs no context to be read, but
//! each entry belongs to the workspaces that have asked for it and is freed with the last of them.
#![allow(unsafe_code)]

use std::hash::Hash;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use fixedbitset::FixedBitSet;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::workspace;

pub(crate) static NAMES: LazyLock<Interner<str>> = LazyLock::new(Interner::new);
pub(super) static PATHS: LazyLock<Interner<Path>> = LazyLock::new(Interner::new);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    /// For the literals in playsim's own code, and whatever is interned outside a workspace.
    Process,
    Workspace(u64),
}

impl Holder {
    pub fn current() -> Self {
        workspace::current(|shared| shared.holder).unwrap_or(Self::Process)
    }
}

/// Gives each distinct value a dense number.
pub(crate) struct Interner<T: ?Sized + 'static> {
    index: RwLock<Index<T>>,
    /// By number, and null where that is free. Reading takes no lock.
    values: boxcar::Vec<AtomicPtr<Box<T>>>,
}

struct Index<T: ?Sized + 'static> {
    numbers: FxHashMap<&'static T, u32>,
    held: FxHashMap<Holder, FixedBitSet>,
    free: Vec<u32>,
    additions: u64,
}

impl<T: ?Sized> Index<T> {
    fn holds(&self, holder: Holder, number: u32) -> bool {
        self.held.get(&holder).is_some_and(|held| held.contains(number as usize))
    }
}

impl<T: ?Sized + Hash + Eq> Interner<T>
where
    for<'a> Box<T>: From<&'a T>,
{
    fn new() -> Self {
        let index = Index { numbers: FxHashMap::default(), held: FxHashMap::default(), free: Vec::new(), additions: 0 };
        Self { index: RwLock::new(index), values: boxcar::Vec::new() }
    }

    /// The value's number, if that lasts as long as `holder`.
    pub fn find(&self, value: &T, holder: Holder) -> Option<u32> {
        let index = self.index.read();
        let number = *index.numbers.get(value)?;
        (index.holds(holder, number) || index.holds(Holder::Process, number)).then_some(number)
    }

    pub fn intern(&self, value: &T, holder: Holder) -> u32 {
        if let Some(number) = self.find(value, holder) {
            return number;
        }
        let mut index = self.index.write();
        let number = index.numbers.get(value).copied().unwrap_or_else(|| {
            let number = index.free.pop().unwrap_or_else(|| self.values.push(AtomicPtr::default()) as u32);
            self.values[number as usize].store(Box::into_raw(Box::new(Box::from(value))), Ordering::Release);
            index.numbers.insert(self.get(number), number);
            number
        });
        index.held.entry(holder).or_default().grow_and_insert(number as usize);
        index.additions += 1;
        number
    }

    /// While it stays the same, [`Self::find`] finds nothing new.
    pub fn additions(&self) -> u64 {
        self.index.read().additions
    }

    pub fn get(&self, number: u32) -> &'static T {
        // SAFETY: the pointer is null or from a live box, which `release` frees only once nobody uses it.
        let value = unsafe { self.values[number as usize].load(Ordering::Acquire).as_ref() };
        value.expect("a name or a path does not outlast its workspace")
    }

    /// # Safety
    /// Nothing that only `holder` holds is used again.
    unsafe fn release(&self, holder: Holder) {
        let mut index = self.index.write();
        let Some(mut unused) = index.held.remove(&holder) else { return };
        index.held.values().for_each(|held| unused.difference_with(held));
        for number in unused.ones().rev() {
            index.numbers.remove(self.get(number as u32));
            index.free.push(number as u32);
            // SAFETY: `intern` made the box, and the index no longer borrows from it.
            drop(unsafe { Box::from_raw(self.values[number].swap(std::ptr::null_mut(), Ordering::AcqRel)) });
        }
    }
}

/// # Safety
/// No name or path that only `holder` holds is used again.
pub(super) unsafe fn release(holder: Holder) {
    // SAFETY: the caller's promise.
    unsafe {
        NAMES.release(holder);
        PATHS.release(holder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_lasts_as_long_as_its_last_holder() {
        let (table, [first, second]) = (Interner::<str>::new(), [1, 2].map(Holder::Workspace));
        let [own, common, literal] = ["own", "common", "literal"].map(|name| table.intern(name, first));
        assert_eq!((table.intern("common", second), table.intern("literal", Holder::Process)), (common, literal));
        assert_eq!(table.find("own", second), None);
        // SAFETY: "own" is not read again.
        unsafe { table.release(first) };
        assert_eq!((table.get(common), table.get(literal)), ("common", "literal"));
        assert_eq!(table.intern("new", second), own);
    }
}
