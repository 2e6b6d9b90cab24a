use std::borrow::Cow;
use std::sync::Arc;

use crate::source::Location;
use crate::value::{Definition, Name, Value, VarTable};

/// Tables of variables, of which a later one wins, for uses of an inventory outside any play.
#[derive(Clone)]
pub struct Layers {
    tables: Vec<Arc<VarTable>>,
    /// The setting `hash_behaviour`.
    merges: bool,
}

impl Layers {
    pub fn new(merges: bool) -> Self {
        Self { tables: Vec::new(), merges }
    }

    pub fn extend(&mut self, tables: impl IntoIterator<Item = Arc<VarTable>>) {
        self.tables.extend(tables);
    }

    pub fn add_values<'a>(&mut self, values: impl IntoIterator<Item = (&'a str, Value)>, location: Location) {
        let definitions = values.into_iter().map(|(name, value)| (Name::new(name), Definition { value, location }));
        self.tables.push(Arc::new(definitions.collect()));
    }

    pub fn get(&self, name: Name) -> Option<Cow<'_, Value>> {
        self.combined(self.tables.iter().filter_map(|table| table.get(&name)).map(|definition| &definition.value))
    }

    /// Every variable, by name.
    pub fn sorted(&self) -> Vec<(Name, Cow<'_, Value>)> {
        let all = self.tables.iter().flat_map(|table| table.iter());
        let mut all: Vec<_> = all.map(|(name, definition)| (name.as_str(), *name, &definition.value)).collect();
        all.sort_by_key(|(text, ..)| *text);
        let runs = all.chunk_by(|a, b| a.1 == b.1);
        runs.filter_map(|run| Some((run[0].1, self.combined(run.iter().map(|entry| entry.2))?))).collect()
    }

    fn combined<'a>(&self, values: impl Iterator<Item = &'a Value>) -> Option<Cow<'a, Value>> {
        values
            .map(Cow::Borrowed)
            .reduce(|below, above| if self.merges { Cow::Owned(merged(&below, &above)) } else { above })
    }
}

fn merged(below: &Value, above: &Value) -> Value {
    let (Value::Dict(lower), Value::Dict(upper)) = (below, above) else { return above.clone() };
    let mut entries = lower.known().clone();
    for (key, value) in upper.known() {
        entries.insert(key.clone(), lower.known().get(key).map_or_else(|| value.clone(), |old| merged(old, value)));
    }
    entries.into()
}
