use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::jinja::{Environment, FileRole};
use crate::kv::RAW_PARAMS;
use crate::source::nearest;
use crate::value::Dict;

pub const RULE: Rule = Rule {
    name: "missing-source",
    summary: "A task takes a file from the project, and the project lacks it.",
    manual: "\
`copy`, `template`, `script`, `unarchive` and `patch` look for a relative name in the role and beside the playbook. A \
name that is spelt out is examined even where the task is skipped. One that an earlier task may write is not reported.",
    example: Example(
        "
-- script: setup.sh
+- script: set-up.sh
@files/set-up.sh
 echo ready",
    ),
    is_default: true,
    start: || Box::<MissingSource>::default(),
};

#[derive(Default)]
struct MissingSource {
    /// The tasks before which something may write their file.
    excused: FxHashSet<Location>,
    computed: Vec<(EcoString, Finding)>,
}

/// The subfolder and the name of a file on the controller.
fn source(written: &Written, args: &Dict) -> Option<(&'static str, EcoString)> {
    let given = |option: &str| args.lookup(&option.into());
    let is_off = |option, default: bool| given(option).map_or(!default, |flag| flag.as_ansible_bool() == Some(false));
    let text = |option| given(option).filter(|value| matches!(value, Value::Str(_)))?.to_text().ok();
    let name = match written.action() {
        "template" => text("src")?,
        "copy" | "patch" | "ansible.posix.patch" if is_off("remote_src", false) => text("src")?,
        "unarchive" if is_off("remote_src", false) && given("copy").is_none() => text("src")?,
        "script" => {
            text(RAW_PARAMS).or_else(|| text("cmd"))?.split_whitespace().next()?.trim_matches(['"', '\'']).into()
        }
        _ => return None,
    };
    let is_in_project = !name.is_empty() && !name.starts_with(['/', '~', '$']) && !name.contains("://");
    let subfolder = if written.action() == "template" { "templates" } else { "files" };
    (is_in_project && !written.may_ignore_errors && args.more().is_none()).then_some((subfolder, name))
}

fn finding(written: &Written, subfolder: &str, name: &str, environment: &Environment) -> Option<Finding> {
    if written.find(subfolder, name, environment).is_some() {
        return None;
    }
    let (loader, folder) = (environment.loader, written.search_path.first()?.join(subfolder));
    let present = loader.world.list(folder.join(name).parent()?).unwrap_or_default();
    let help = match nearest(name.rsplit('/').next()?, present.iter().map(String::as_str)).first() {
        Some(near) => format!("did you mean '{near}'?"),
        None if written.action() == "template" || written.action() == "script" => {
            format!("add it to {}", loader.show(&folder))
        }
        None => format!("add it to {}, or set remote_src if it is on the host", loader.show(&folder)),
    };
    Some(Finding::new(
        &RULE,
        written.spec.location,
        format!("the project has no file '{name}' for {}", written.action()),
        help,
    ))
}

impl Check for MissingSource {
    fn task(&mut self, at: &AtTask, _: &mut Collector) {
        let (written, step) = (at.written, at.event.step);
        let own = written.spec.arguments.written.as_dict().and_then(|args| source(written, args));
        let may_be_written = |(subfolder, name): &(&str, EcoString)| {
            let paths = written.search_path.iter().flat_map(|top| [top.join(subfolder), top.clone()]);
            let mut paths = paths.map(|folder| crate::source::normalize(&folder.join(name.as_str())));
            step.conditions.rescuable
                || paths.any(|path| step.stage.store.written.doubt(&path, FileRole::Data, at.input).is_some())
        };
        if let Some(own) = own {
            return self.excused.extend(may_be_written(&own).then_some(written.spec.location));
        }
        // The simulation itself fails `copy` and `template`.
        if matches!(written.action(), "script" | "unarchive" | "patch" | "ansible.posix.patch") {
            for run in at.runs() {
                let Some(found) = run.args().and_then(|args| source(written, args)) else { continue };
                let finding = finding(written, found.0, &found.1, step.environment).filter(|_| !may_be_written(&found));
                self.computed.extend(finding.map(|finding| (found.1, finding.on(&run.hosts))));
            }
        }
    }

    fn finish(&mut self, whole: &Whole, out: &mut Collector) {
        for written in whole.written.tasks.values().filter(|one| one.spec.arguments.templated.is_empty()) {
            let location = written.spec.location;
            let own = written.spec.arguments.written.as_dict().and_then(|args| source(written, args));
            let Some((subfolder, name)) = own.filter(|_| !self.excused.contains(&location) && !out.fails_at(location))
            else {
                continue;
            };
            self.computed
                .extend(finding(written, subfolder, &name, whole.run.environment).map(|finding| (name, finding)));
        }
        self.computed.drain(..).for_each(|(name, finding)| out.add((finding.location, name), finding));
    }
}
