use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;
use crate::value::float_repr;

pub const RULE: Rule = Rule {
    name: "type-surprise",
    summary: "INI or YAML gives a value another type than it seems to have.",
    manual: "\
| Written | Read as |
| --- | --- |
| `version: 3.10` | the number 3.1 |
| `no_proxy='a','b'` in an INI `:vars` section | a sequence of two strings |

Only variables that the run reads \
are examined. `text-as-boolean` covers `false` as a string.

Put one pair of quotes around the whole value.",
    example: Example(
        r#"
 - package: {name: "python{{ python }}", state: present}
@group_vars/web.yml
-python: 3.10
+python: "3.10""#,
    ),
    is_default: true,
    start: || Box::new(TypeSurprise),
};

/// How deep numbers are looked for. YAML aliases can make a value huge.
const DEEPEST: usize = 4;
const MOST_PARTS: usize = 10_000;

struct TypeSurprise;

impl Check for TypeSurprise {
    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        let (input, mut files) = (whole.run.input, FxHashMap::<FileId, Vec<String>>::default());
        for reading in whole.readings.iter() {
            let name = reading.name;
            let is_written = |(one, _): &(&Origin, _)| match one.level {
                Level::Facts => name.as_str() == "ansible_local",
                level => level != Level::SetFact,
            };
            let Some((winner, location)) = reading.winner().filter(is_written) else { continue };
            let mut report = |kind: &str, message: crate::source::Message, help: &str| {
                let finding = Finding::new(&RULE, location, message, help).on(&reading.hosts);
                out.add((name, subject(winner), kind), finding);
            };
            let (mut floats, mut budget) = (FxHashSet::default(), MOST_PARTS);
            add_floats(&winner.written, 0, &mut budget, &mut floats);
            let is_ini_list = winner.source == Source::Ini && winner.written.as_list().is_some();
            if location.line == 0 || winner.level == Level::Facts || (floats.is_empty() && !is_ini_list) {
                continue;
            }
            let lines = files
                .entry(location.file)
                .or_insert_with(|| text_of(&input.loader, location.file).lines().map(str::to_owned).collect());
            let written = as_written(lines, location, name, winner.source == Source::Ini);
            if is_ini_list && !written.trim_start_matches([' ', '"', '\'']).starts_with(['[', '(', '{']) {
                let message = message!("the commas make {name} the sequence {}", winner.written.abridged());
                report(
                    "sequence",
                    message,
                    "put one pair of quotes around the whole string, or brackets around a list",
                );
            }
            if let Some((token, number)) = shortened(&written, &floats) {
                let message = message!("{token} in {name} is read as the number {number}");
                report("float", message, "put it in quotes; on a host's line of an INI file, in two pairs: \"'3.10'\"");
            }
        }
    }
}

fn add_floats(value: &Value, depth: usize, budget: &mut usize, floats: &mut FxHashSet<u64>) {
    if depth > DEEPEST || *budget == 0 {
        return;
    }
    *budget -= 1;
    floats.extend(if let Value::Float(number) = value { Some(number.to_bits()) } else { None });
    for member in value.children().filter(|one| matches!(one, Value::Dict(_) | Value::List(_) | Value::Float(_))) {
        add_floats(member, depth + 1, budget, floats);
    }
}

/// The text of a definition after its name, without comments. In YAML, that takes in the lines that belong to it.
fn as_written(lines: &[String], at: Location, name: Name, is_ini: bool) -> String {
    let mut lines = lines.iter().skip(at.line as usize - 1).map(|line| line.split(" #").next().unwrap_or(line));
    let first = lines.next().unwrap_or_default();
    let mut after = first.match_indices(name.as_str()).map(|(at, name)| first[at + name.len()..].trim_start());
    let own = after.find_map(|rest| rest.trim_start_matches(['"', '\'']).strip_prefix(['=', ':'])).unwrap_or("[");
    let indent = |line: &str| line.len() - line.trim_start().len();
    let belongs = |line: &&str| {
        !is_ini && (indent(line) >= at.column as usize || line.trim().is_empty() || line.trim_start().starts_with("- "))
    };
    [own].into_iter().chain(lines.take_while(belongs)).collect::<Vec<_>>().join("\n")
}

/// A number like a version that has lost a zero, and what is left of it. `0.50` and `1.00` are meant as numbers.
fn shortened<'t>(written: &'t str, floats: &FxHashSet<u64>) -> Option<(&'t str, String)> {
    written.split(|c: char| !c.is_alphanumeric() && c != '.').find_map(|token| {
        let number = token.parse::<f64>().ok().filter(|number| floats.contains(&number.to_bits()))?;
        let is_version = token.ends_with('0') && !token.contains(['e', 'E']) && number > 1.0 && number.fract() != 0.0;
        is_version.then(|| (token, float_repr(number)))
    })
}
