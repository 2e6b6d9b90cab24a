use super::prelude::*;
use crate::explain::Evaluation;
use crate::kv::RAW_PARAMS;
use crate::playbook::ModuleKind;

pub const RULE: Rule = Rule {
    name: "python-spelling",
    summary: "None, or the printed form of a Python list, ends up in a file or a command.",
    manual: "\
A list that is printed gives `['a', 'b']`, and a null that is joined to text gives `None`. Few programs read either.

A list is not reported in a file whose language may read it, such as YAML, TOML or Python, going by the ending of its \
name.",
    example: Example(
        r#"
-- command: apt-get install {{ tools }}
+- command: apt-get install {{ tools | join(' ') }}
@group_vars/web.yml
 tools: [git, curl]"#,
    ),
    is_default: true,
    start: || Box::<PythonSpelling>::default(),
};

const MARKS: [&str; 3] = ["None", "['", "[u'"];
const READ_LISTS: [&str; 12] =
    [".yml", ".yaml", ".toml", ".py", ".rb", ".js", ".php", ".groovy", ".lua", ".pp", ".ts", ".exs"];
/// Of one task. Hosts with texts of their own mostly print the same variable.
const MOST_TRACED: usize = 8;

/// Of a long text, only the lines that this rule looks at, so that a run need not keep the rest for each host.
pub fn packed(value: &Value) -> Value {
    const LONGEST_KEPT: usize = 4096;
    match known_text(value) {
        Some(text) if text.len() > LONGEST_KEPT => {
            let has_mark = |text: &&str| MARKS.iter().any(|mark| text.contains(mark));
            Some(text.as_str())
                .filter(has_mark)
                .into_iter()
                .flat_map(str::lines)
                .filter(has_mark)
                .collect::<Vec<_>>()
                .join("\n")
                .into()
        }
        _ => value.clone(),
    }
}

fn known_text(value: &Value) -> Option<EcoString> {
    match value {
        Value::Str(text) => Some(text.shared().clone()),
        Value::Secret(inner) => known_text(inner),
        Value::Unknown(unknown) => {
            let parts = unknown.shown_parts()?;
            Some(
                parts
                    .as_slice()
                    .iter()
                    .map(|part| if let crate::value::Part::Text(text) = part { text.as_str() } else { "\n" })
                    .collect::<String>()
                    .into(),
            )
        }
        _ => None,
    }
}

#[derive(Default)]
struct PythonSpelling;

impl Check for PythonSpelling {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (event, spec) = (at.event, &at.event.task.spec);
        let options: &[&str] = match (event.task.kind(), at.written.action()) {
            (ModuleKind::Command, _) => &[RAW_PARAMS, "cmd"],
            (ModuleKind::Template, _) => &[],
            (_, "copy" | "lineinfile" | "blockinfile") => &["content", "line", "block"],
            _ => return,
        };
        let texts = |run: &Ran| {
            let args = options.iter().filter_map(|option| run.args()?.lookup(&(*option).into()));
            let texts = args.chain(run.resolved.content.clone()).filter_map(|value| known_text(&value));
            Vec::from_iter(texts.filter(|text| MARKS.iter().any(|mark| text.contains(mark))))
        };
        let marked = at.runs().iter().map(|run| (run, texts(run))).filter(|(_, texts)| !texts.is_empty());
        let sources = std::cell::LazyCell::new(|| {
            let files = event.reads.files.iter().map(|file| text_of(&at.input.loader, FileId::new(file)));
            files.chain([spec.arguments.written.to_string()]).collect::<String>()
        });
        for (run, texts) in marked.take(MOST_TRACED) {
            let destination = run.args().and_then(|args| args.lookup(&"dest".into()).or(args.lookup(&"path".into())));
            let names = destination.iter().map(Value::to_string).chain(at.written.literal("src").map(String::from));
            let names = Vec::from_iter(names.map(|name| name.trim_matches('\'').trim_end_matches(".j2").to_owned()));
            let ends_in =
                |endings: &[&str]| names.iter().any(|name| endings.iter().any(|ending| name.ends_with(ending)));
            let evaluation = Evaluation::of(event, run.position);
            let mut variables = Vec::new();
            evaluation.each_variable(&mut |variable| variables.push(variable));
            let spells_none = words(&sources).any(|word| word == "None")
                || variables.iter().filter_map(|one| known_text(one.value.as_ref().ok()?)).any(|text| text == "None");
            for variable in variables {
                let (what, help) = match variable.value.as_ref().map(Value::revealed) {
                    Ok(Value::None)
                        if !spells_none
                            && !ends_in(&[".py"])
                            && texts.iter().any(|text| words(text).any(|word| word == "None")) =>
                    {
                        ("is null, and is printed as None", "give it a value, or use default('', true)")
                    }
                    Ok(list @ Value::List(_))
                        if !ends_in(&READ_LISTS)
                            && list.to_string().starts_with("['")
                            && texts.iter().any(|text| text.contains(&list.to_string())) =>
                    {
                        ("is a list, and is printed as Python spells it", "use join, or to_json")
                    }
                    _ => continue,
                };
                let finding = Finding::new(
                    &RULE,
                    spec.location,
                    event.title().map(|title| format!("in '{title}', {} {what}", variable.path)),
                    help,
                );
                let place = variable.origins.first().and_then(|origin| origin.location);
                out.add((spec.location, variable.name), finding.note(place, "it is defined here").on(&run.hosts));
            }
        }
    }
}
