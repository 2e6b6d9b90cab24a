//! Prints of what is written for a task, which tell an edit from a moved line.

use ecow::EcoString;

use super::converter::Converter;
use super::recording::{Format, Print};
use crate::jinja::Expression;
use crate::kv::RAW_PARAMS;
use crate::playbook::{FrameKind, Keyword, PlaySpec, Task};
use crate::simulate::TaskEvent;
use crate::source::Location;
use crate::value::{Contents, Value};

pub(super) type WrittenKeyword = (EcoString, Location, Print);

/// The keywords of a play that its tasks do not inherit.
const OF_PLAYS: [&str; 12] = [
    "fact_path",
    "force_handlers",
    "gather_facts",
    "gather_subset",
    "gather_timeout",
    "hosts",
    "max_fail_percentage",
    "order",
    "serial",
    "strategy",
    "vars_files",
    "vars_prompt",
];

pub(super) struct Written<'a> {
    pub event: &'a TaskEvent<'a>,
    pub converter: &'a Converter,
}

pub(super) fn of_play(play: &PlaySpec, converter: &Converter) -> Vec<(WrittenKeyword, Value)> {
    let own = play.settings().filter(|(name, value, _)| match *name {
        // What a known name selects shows in the tasks and in their variables.
        "hosts" | "vars_files" | "gather_facts" => value.holds(Contents::TEMPLATE),
        name => OF_PLAYS.contains(&name),
    });
    // A prompt's default may be a password.
    let print = |name, value: &Value| {
        converter.print(&if name == "vars_prompt" { value.clone().secret() } else { value.clone() })
    };
    own.map(|(name, value, location)| ((name.into(), location, print(name, &value)), value)).collect()
}

impl Written<'_> {
    fn task(&self) -> &Task {
        self.event.task
    }

    fn is_quiet(&self) -> bool {
        match self.converter.format {
            Format::One => self.task().keywords.get(Keyword::NoLog).is_some(),
            Format::Two => self.task().keywords.may_be_quiet(self.event.step.environment.loader),
        }
    }

    fn print(&self, value: &Value) -> Print {
        let marked = self.event.step.environment.loader.secret_names.marked(value.clone());
        self.converter.print(&if self.is_quiet() { marked.secret() } else { marked })
    }

    fn condition(&self, condition: &Expression) -> Print {
        match condition.marked() {
            secret @ Value::Secret(_) => self.converter.print(&secret),
            _ => Print::of(condition.text().split_whitespace().collect::<String>().replace('"', "'")),
        }
    }

    /// That of the task itself, apart from its name and keywords, and then that of each condition.
    pub fn parts(&self) -> Vec<(Location, Print)> {
        let (task, location) = (self.task(), self.task().spec.location);
        let conditions =
            task.keywords.when.iter().map(|when| (when.location.unwrap_or(location), self.condition(when)));
        [(location, self.own())].into_iter().chain(conditions).collect()
    }

    fn own(&self) -> Print {
        let (task, spec, is_first_format) = (self.task(), &self.task().spec, self.converter.format == Format::One);
        let masked = |(key, value): (&Value, &Value)| {
            let is_secret = self.is_quiet() || key.as_str().is_some_and(|key| self.event.step.is_secret_argument(key));
            let value = self.event.step.environment.loader.secret_names.marked(value.clone());
            // Some releases make free text of it.
            let key = if key.as_str() == Some("cmd") && !is_first_format { RAW_PARAMS.into() } else { key.clone() };
            let name = key.as_str().map(String::from);
            (name, self.converter.print(&Value::tuple(vec![key, if is_secret { value.secret() } else { value }])))
        };
        let mut arguments: Vec<_> =
            spec.arguments.written.as_dict().into_iter().flat_map(|dict| dict.known()).map(masked).collect();
        arguments.sort();
        let items = spec.each.iter().map(|each| &each.items).filter(|_| !(is_first_format && self.is_quiet()));
        let mut others: Vec<_> = items.chain(&spec.arguments.templated).collect();
        if !is_first_format {
            let prints =
                others.into_iter().chain(task.module.is_none().then_some(&spec.action)).map(|value| self.print(value));
            return Print::of_all(arguments.into_iter().map(|(_, print)| print).chain(prints));
        }
        others.extend(
            [&spec.changed_when, &spec.failed_when, &spec.until].into_iter().flatten().map(|check| &check.written),
        );
        let keywords = [Keyword::DelegateTo, Keyword::RunOnce, Keyword::IgnoreErrors, Keyword::CheckMode];
        others.extend(
            keywords.into_iter().filter_map(|keyword| task.keywords.get(keyword)).chain(&task.keywords.module_defaults),
        );
        Print::of_all(
            arguments
                .into_iter()
                .map(|(_, print)| print)
                .chain(others.into_iter().map(|value| self.converter.print(value))),
        )
    }

    /// Those of the task and of what it is inside of, but not those that only plays have.
    pub fn keywords(&self) -> Vec<WrittenKeyword> {
        let (task, spec, keywords) = (self.task(), &self.task().spec, &self.task().keywords);
        let mut all: Vec<WrittenKeyword> = Vec::new();
        let mut add = |name: &str, location: Option<Location>, prints: Vec<Print>| {
            all.extend(
                (!prints.is_empty()).then(|| (name.into(), location.unwrap_or(spec.location), Print::of_all(prints))),
            );
        };
        let public =
            |values: &mut dyn Iterator<Item = &Value>| values.map(|value| self.converter.print(value)).collect();
        let conditions = |list: &[Expression]| list.iter().map(|one| self.condition(one)).collect();
        for keyword in keywords.written() {
            add(keyword.name(), keywords.location(keyword), public(&mut keywords.values(keyword)));
        }
        add(
            "environment",
            keywords.environment_location,
            keywords.environment.iter().map(|level| self.print(level)).collect(),
        );
        let with_defaults = task.frame.chain().filter(|frame| !frame.keywords.module_defaults.is_empty()).last();
        let location = with_defaults.filter(|_| spec.keywords.module_defaults.is_empty()).map(|frame| frame.location);
        add("module_defaults", location, keywords.module_defaults.iter().map(|level| self.print(level)).collect());
        add("tags", None, public(&mut keywords.tags.iter().filter(|tag| tag.holds(Contents::TEMPLATE))));
        for (name, list) in
            [("changed_when", &spec.changed_when), ("failed_when", &spec.failed_when), ("until", &spec.until)]
        {
            add(name, list.first().and_then(|first| first.location), conditions(list));
        }
        spec.timing.iter().for_each(|(name, value)| add(name, None, vec![self.converter.print(value)]));
        for register in &spec.register {
            let name = Print::of(register.name.as_str());
            add("register", Some(register.location), [vec![name], conditions(register.projection.as_slice())].concat());
        }
        add("listen", None, spec.listen.iter().map(|topic| Print::of(topic.as_str())).collect());
        if let Some(each) = &spec.each {
            let options =
                [&each.variable, &each.index_variable, &each.extended, &each.all_items, &each.label, &each.pause];
            let options = options
                .into_iter()
                .enumerate()
                .filter_map(|(at, value)| Some(Value::tuple(vec![at.into(), value.clone()?])));
            add(
                "loop_control",
                None,
                [public(&mut Vec::from_iter(options).iter()), conditions(&each.break_when)].concat(),
            );
            add("with_*", None, each.lookup.iter().map(|name| Print::of(name.as_str())).collect());
        }
        let block = task.frame.chain().find(|frame| matches!(frame.kind, FrameKind::Block)).map(|frame| frame.location);
        add("rescue or always", block, self.event.sections().map(Print::of).collect());
        all
    }
}
