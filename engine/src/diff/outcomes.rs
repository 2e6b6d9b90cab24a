//! From a prediction to the [`Outcome`] that a recording keeps.

use std::path::PathBuf;
use std::sync::Arc;

use ecow::EcoString;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::converter::Converter;
use super::data::Data;
use super::delivered::Deliveries;
use super::recording::{Format, Outcome, Status};
use super::values::{Field, Item, ItemVerdict, Items, Values};
use crate::execute::{self, Delivery, Prediction, Skip, Verdict};
use crate::explain::reason;
use crate::loader::Loader;
use crate::playbook::{ModuleKind, Task};
use crate::value::{Contents, Value};

/// The keys whose value names an item, the likeliest first.
const NAMING_KEYS: [&str; 10] = ["name", "key", "username", "user", "id", "dest", "path", "src", "file", "regexp"];
const MOST_LABEL_CHARACTERS: usize = 80;

/// Equal for predictions that are copies of each other.
pub(super) fn identity(prediction: &Prediction) -> (usize, usize, bool) {
    let values = prediction.resolved.as_ref().map_or(0, |resolved| Arc::as_ptr(resolved) as usize);
    let (verdict, values) = match &prediction.verdict {
        Verdict::Run => (0, values),
        Verdict::Skip(Skip::Condition(at)) => (2 + at, 0),
        Verdict::Skip(_) => (1, 0),
        Verdict::Fail(failure) => (Arc::as_ptr(failure) as usize, values),
        Verdict::Maybe(cause) => (Arc::as_ptr(cause) as usize, values),
    };
    (verdict, values, prediction.risk.is_some())
}

/// Makes the outcomes of one task, on any thread.
pub(super) struct Outcomes<'a> {
    task: &'a Task,
    loader: &'a Loader,
    converter: &'a Converter,
    deliveries: &'a Deliveries,
    /// Nearly all hosts have the same.
    keywords: Mutex<FxHashSet<Data>>,
    /// The files that it delivers to any of them.
    pub delivered: Mutex<FxHashSet<PathBuf>>,
}

impl<'a> Outcomes<'a> {
    pub fn new(task: &'a Task, loader: &'a Loader, converter: &'a Converter, deliveries: &'a Deliveries) -> Self {
        Self { task, loader, converter, deliveries, keywords: Mutex::default(), delivered: Mutex::default() }
    }

    pub fn of(&self, prediction: &Prediction) -> Outcome {
        let status = match &prediction.verdict {
            Verdict::Run => Status::Run,
            Verdict::Skip(_) => Status::Skip,
            Verdict::Maybe(_) => Status::Maybe,
            Verdict::Fail(failure) if failure.ignored => Status::Ignored,
            Verdict::Fail(_) => Status::Fail,
        };
        let (spec, all) = (&self.task.spec, self.values(prediction));
        let has_checks = !(spec.changed_when.is_empty() && spec.failed_when.is_empty() && spec.until.is_empty());
        // What it does is not among its values.
        let acts_unseen =
            matches!(self.task.kind(), ModuleKind::IncludeVars | ModuleKind::AddHost | ModuleKind::GroupBy)
                && (all.is_partial() || prediction.opaque);
        let is_unsettled = prediction.risk.is_some()
            || (status != Status::Skip && (has_checks || acts_unseen || prediction.opaque || all.is_partial()));
        // What an include brings shows in the tasks after it, but not which of its items fail.
        let is_hidden = self.task.kind().is_include() && !matches!(prediction.verdict, Verdict::Fail(_));
        let values = if is_hidden { Values::default() } else { all };
        let reason =
            reason(self.task, prediction).map(|reason| reason.text(self.converter.secrets.disclosure()).into());
        Outcome { status, reason, is_partial: values.is_partial(), is_unsettled, values }
    }

    fn values(&self, prediction: &Prediction) -> Values {
        let Some(resolved) = prediction.resolved.as_ref().filter(|_| !matches!(prediction.verdict, Verdict::Skip(_)))
        else {
            return Values::default();
        };
        let mut items = match &resolved.items {
            Some(execute::Items::Listed { items, ordered }) if !items.is_empty() => {
                Some(Items::Listed { items: items.iter().map(|item| self.item(item)).collect(), is_ordered: *ordered })
            }
            Some(execute::Items::Unknown(_)) => Some(Items::Unknown),
            _ => None,
        };
        let mut shared = items.as_mut().and_then(shared_keywords);
        let data = |value: &Option<Value>| value.as_ref().map(|value| self.converter.of_task(value));
        let field = |field| {
            let data = match field {
                // Whether a failing task gets as far as its arguments says nothing about the fleet.
                Field::Keywords if shared.is_some() => shared.take(),
                _ if matches!(prediction.verdict, Verdict::Fail(_)) => None,
                Field::Args => data(&resolved.args),
                Field::Content => data(&resolved.content).or_else(|| Some(self.delivery(resolved.delivery.as_ref()?))),
                Field::DelegateTo => data(&resolved.delegate_to),
                Field::Value => data(&resolved.value),
                Field::Keywords => data(&resolved.keywords).and_then(|keywords| self.interned(keywords)),
            };
            Some((field, data?))
        };
        Values::new(Vec::from_iter(Field::ALL.into_iter().filter_map(field)), items)
    }

    fn interned(&self, keywords: Data) -> Option<Data> {
        if matches!(&keywords, Data::Dict(dict) if dict.entries.is_empty()) {
            return None;
        }
        let mut known = self.keywords.lock();
        Some(known.get(&keywords).cloned().unwrap_or_else(|| {
            known.insert(keywords.clone());
            keywords
        }))
    }

    fn delivery(&self, delivery: &Delivery) -> Data {
        match delivery {
            Delivery::Unknown(cause) => Data::unknown(cause.description.text(self.converter.secrets.disclosure())),
            Delivery::Secret(inner) => {
                let data = self.delivery(inner);
                self.converter.secret(|| data)
            }
            Delivery::Path { path, keeps_mode } => {
                let delivered = self.deliveries.get(path, *keeps_mode, self.loader, self.converter);
                let mut files = self.delivered.lock();
                if !delivered.files.iter().all(|file| files.contains(file)) {
                    files.extend(delivered.files.iter().cloned());
                }
                delivered.data.clone()
            }
        }
    }

    fn item(&self, item: &execute::Item) -> Item {
        let values = self.values(&item.prediction);
        // A label must not give away what an argument masks.
        let is_public = |label: &EcoString| {
            let is_shown = |data: &Data| data.as_text().is_some_and(|text| text.contains(label.as_str()));
            values.find(&|data| matches!(data, Data::Secret(_))).is_none() || values.find(&is_shown).is_some()
        };
        let label = (self.converter.format != Format::One).then(|| self.label(&item.value)).flatten().filter(is_public);
        Item { verdict: ItemVerdict::of(&item.prediction.verdict), label, values }
    }

    fn label(&self, item: &Value) -> Option<EcoString> {
        let text = match &*item.disclosed(self.converter.secrets.disclosure()) {
            Value::Dict(dict) => return NAMING_KEYS.iter().find_map(|key| self.label(dict.get(key)?)),
            Value::List(list) => {
                let parts = list.members().iter().take(3).filter(|part| part.as_list().is_none());
                Vec::from_iter(parts.filter_map(|part| self.label(part))).join(", ").into()
            }
            other if other.holds(Contents::UNKNOWN) => return None,
            other => other.public_text()?,
        };
        let in_project = std::path::Path::new(text.as_str()).strip_prefix(self.loader.world.cwd()).ok();
        let text = in_project.map_or(text.as_str().into(), |path| path.to_string_lossy());
        Some(text.chars().take(MOST_LABEL_CHARACTERS).collect::<EcoString>()).filter(|label| !label.is_empty())
    }
}

/// Takes the keywords that all items have alike, which are then the task's.
fn shared_keywords(items: &mut Items) -> Option<Data> {
    let Items::Listed { items, .. } = items else { return None };
    let runs = |item: &&Item| matches!(item.verdict, ItemVerdict::Run | ItemVerdict::Maybe);
    let mut all = items.iter().filter(runs).map(|item| item.values.get(Field::Keywords));
    let first = all.next()??.clone();
    all.all(|other| other == Some(&first))
        .then(|| items.iter_mut().for_each(|item| drop(item.values.take(Field::Keywords))))?;
    Some(first)
}
