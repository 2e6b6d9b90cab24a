use super::prelude::*;
use crate::value::Dict;

pub const RULE: Rule = Rule {
    name: "decimal-mode",
    summary: "A file's mode arrives as a decimal number.",
    manual: "\
`mode: 644` is the decimal number 644, which is the mode 1204. The other way round, YAML reads `0770` as 504, and a \
template that prints it gives the text `504`, which is then read as octal.

It is reported where the mode that results is a strange one, and the other reading is a usual one.",
    example: Example(
        r#"
-- file: {path: /srv/team, state: directory, mode: 2775}
+- file: {path: /srv/team, state: directory, mode: "2775"}"#,
    ),
    is_default: true,
    start: || Box::new(DecimalMode),
};

struct DecimalMode;

/// The owner reads, nobody writes without reading, and the group may do all that others may.
fn is_usual(mode: i64) -> bool {
    let [owner, group, others] = [6, 3, 0].map(|shift| (mode >> shift) & 7);
    let is_sound = |rights: &i64| ![2, 3].contains(rights);
    mode <= 0o7777
        && owner >= 4
        && [group, others].iter().all(is_sound)
        && group & !owner == 0
        && others & !owner == 0
        && others & !group == 0
}

/// Each with its option.
fn findings(location: Location, args: &Dict) -> impl Iterator<Item = (&'static str, Finding)> {
    ["mode", "directory_mode"].into_iter().filter_map(move |option| {
        let (actual, meant) = match args.lookup(&option.into())? {
            Value::Int(number) => (Some(number), i64::from_str_radix(&number.to_string(), 8).ok()?),
            Value::Str(text) if !text.starts_with('0') => (i64::from_str_radix(&text, 8).ok(), text.parse().ok()?),
            _ => return None,
        };
        let effect = actual.map_or("no mode at all".to_owned(), |actual| format!("{actual:04o}"));
        let (message, help) = (
            format!("{option} comes to {effect}, and not {meant:04o}"),
            format!("write \"{meant:04o}\", in quotes, where the value is defined"),
        );
        (is_usual(meant) && !actual.is_some_and(is_usual))
            .then(|| (option, Finding::new(&RULE, location, message, help)))
    })
}

impl Check for DecimalMode {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (location, args) = (at.written.spec.location, &at.written.spec.arguments);
        if at.event.task.kind().runs_on_host()
            && (["mode", "directory_mode"].iter().any(|option| args.get(option).is_some())
                || !args.templated.is_empty())
        {
            for run in at.runs() {
                for (option, finding) in run.args().into_iter().flat_map(|args| findings(location, args)) {
                    out.add(
                        (location, option),
                        finding.within_task(at.written.place_of(option, &at.input.loader)).on(&run.hosts),
                    );
                }
            }
        }
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let on_hosts =
            whole.written.tasks.values().filter(|task| task.module.as_ref().is_none_or(|it| it.kind.runs_on_host()));
        for (task, spec) in on_hosts.map(|task| (task, &task.spec)) {
            for (option, finding) in
                spec.arguments.written.as_dict().into_iter().flat_map(|args| findings(spec.location, args))
            {
                out.add((spec.location, option), finding.within_task(task.place_of(option, &whole.run.input.loader)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_mode_that_was_read_in_the_wrong_base_is_reported() {
        let is_reported = |mode: Value| {
            let args = Value::dict([("mode", mode)]);
            findings(FileId::label("a test").whole(), args.as_dict().unwrap()).count() > 0
        };
        assert!([644, 600, 400, 440, 755, 750, 700, 777, 2775, 1777].map(Value::Int).into_iter().all(is_reported));
        assert!(!([0o644, 0o600, 0o400, 0o770, 0o777, 0o2775, 0o1733, 0].map(Value::Int).into_iter().any(is_reported)));
        assert!(["420", "504", "493", "384"].map(Value::from).into_iter().all(is_reported));
        assert!(!["644", "0420", "u=rw", "1733", "500"].map(Value::from).into_iter().any(is_reported));
    }
}
