use std::hash::Hash;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// Gives each distinct value a dense number. Values live until the process ends.
pub(crate) struct Interner<T: ?Sized + 'static> {
    numbers: RwLock<FxHashMap<&'static T, u32>>,
    values: boxcar::Vec<&'static T>,
}

impl<T: ?Sized + Hash + Eq> Interner<T>
where
    for<'a> Box<T>: From<&'a T>,
{
    pub fn new() -> Self {
        Self { numbers: RwLock::default(), values: boxcar::Vec::new() }
    }

    pub fn find(&self, value: &T) -> Option<u32> {
        self.numbers.read().get(value).copied()
    }

    pub fn intern(&self, value: &T) -> u32 {
        if let Some(number) = self.find(value) {
            return number;
        }
        let mut numbers = self.numbers.write();
        if let Some(&number) = numbers.get(value) {
            return number;
        }
        let stored: &'static T = Box::leak(Box::from(value));
        let number = self.values.push(stored) as u32;
        numbers.insert(stored, number);
        number
    }

    pub fn get(&self, number: u32) -> &'static T {
        self.values[number as usize]
    }
}
