//! `--format html`: one page that needs nothing else. Its script draws the table from the data made here.

use std::io::{self, Write};

use base64::Engine;
use indexmap::IndexSet;
use playsim_engine::explain::{Case, Occurrence};
use playsim_engine::input::Input;
use playsim_engine::inventory::{GroupId, Inventory};
use playsim_engine::simulate::{Ending, PlayStart, TaskEvent, Wants};
use playsim_engine::source::Diagnostic;
use playsim_engine::value::HostId;
use serde_json::{Value, json};

use super::recap::Recap;
use super::{Printer, text};
use crate::commands::explain::CaseWriter;
use crate::report::diagnostic::inert;
use crate::report::hosts::{HostSet, set_of};
use crate::report::secrets;

/// Of one explanation, and of one task's values. It keeps the page small whatever the templates hold.
const MOST_CHARACTERS: usize = 6000;

pub struct Html<'a, W> {
    input: &'a Input,
    host: Option<&'a str>,
    tasks: Vec<Occurrence>,
    out: W,
    plays: Vec<Value>,
    sets: Sets,
}

/// Each set of hosts once.
#[derive(Default)]
struct Sets(IndexSet<String>);

impl Sets {
    /// As pairs of first host and length, or as `b` and a bitmap in Base64, whichever is shorter.
    fn add(&mut self, hosts: &HostSet) -> usize {
        let members: Vec<_> = hosts.ones().collect();
        let stretches: Vec<_> = members.chunk_by(|one, next| one + 1 == *next).collect();
        let bytes = members.last().map_or(0, |last| last / 8 + 1);
        let encoded = if stretches.len() * 6 <= bytes || members.is_empty() {
            stretches.iter().map(|stretch| format!("{},{}", stretch[0], stretch.len())).collect::<Vec<_>>().join(",")
        } else {
            let mut bitmap = vec![0_u8; bytes];
            members.iter().for_each(|host| bitmap[host / 8] |= 1 << (host % 8));
            format!("b{}", base64::engine::general_purpose::STANDARD.encode(bitmap))
        };
        self.0.insert_full(encoded).0
    }
}

fn plain(styled: &str) -> String {
    let text = anstream::adapter::strip_str(styled).to_string();
    text.char_indices()
        .nth(MOST_CHARACTERS)
        .map_or(text.clone(), |(end, _)| format!("{}\n... (cut short)", &text[..end]))
}

impl<'a, W: Write> Html<'a, W> {
    pub fn new(input: &'a Input, host: Option<&'a str>, out: W) -> Self {
        Self { input, host, tasks: Vec::new(), out, plays: Vec::new(), sets: Sets::default() }
    }

    fn task(&mut self, occurrence: &Occurrence, inventory: &Inventory, writer: &mut CaseWriter) -> Value {
        let (input, spec) = (self.input, &occurrence.task.spec);
        let mut case = |case: &Case| {
            let evaluation = case.evaluation.as_ref().filter(|_| case.unreached.is_none());
            let resolved = evaluation.and_then(|evaluation| evaluation.resolved.as_ref());
            json!({
                "verdict": case.verdict(),
                "hosts": self.sets.add(&case.hosts),
                "example": evaluation.map(|evaluation| inert(&inventory.host(evaluation.host).name)),
                "values": resolved.map(|resolved| plain(&text::values(input, &occurrence.task, resolved))),
                "why": plain(&writer.text(occurrence, case)),
            })
        };
        json!({
            "play": occurrence.play,
            "title": inert(secrets::text(&occurrence.title)),
            "place": (!spec.implicit).then(|| inert(&spec.location.describe(input.loader.world.cwd())).into_owned()),
            "cases": occurrence.cases.iter().map(&mut case).collect::<Value>(),
        })
    }
}

impl<W: Write> Printer for Html<'_, W> {
    fn wants(&self) -> Wants {
        Wants::empty()
    }

    fn explained(&mut self, tasks: Vec<Occurrence>) {
        self.tasks = tasks;
    }

    fn play(&mut self, start: &PlayStart) -> io::Result<()> {
        let is_shown =
            |host: &HostId| self.host.is_none_or(|name| start.stage.store.inventory.host(*host).name == name);
        let hosts = self.sets.add(&set_of(start.hosts.iter().map(|(host, _)| *host).filter(is_shown)));
        let place = start.play.spec.location.describe(self.input.loader.world.cwd());
        self.plays.push(json!({"name": inert(secrets::text(start.name)), "place": inert(&place), "hosts": hosts}));
        Ok(())
    }

    fn task(&mut self, _: &TaskEvent, _: Option<HostId>) -> io::Result<()> {
        Ok(())
    }

    fn finish(&mut self, recap: &Recap, ending: Result<&Ending, &Diagnostic>) -> io::Result<()> {
        let Ok(Ending { store, failed }) = ending else { return Ok(()) };
        let (input, inventory, mut found) = (self.input, &store.inventory, std::mem::take(&mut self.tasks));
        found.sort_by_key(|occurrence| (occurrence.play, occurrence.task.frame.in_handlers));
        let mut writer = CaseWriter::new(input, inventory);
        let tasks: Value =
            found.iter().map(|occurrence| Html::task(self, occurrence, inventory, &mut writer)).collect();
        let groups = inventory.groups().iter().zip(0..).skip(1).map(|(group, id)| {
            json!([inert(&group.name), self.sets.add(&set_of(inventory.members(GroupId(id)).iter().copied()))])
        });
        let groups: Value = groups.collect();
        let warnings: Value = crate::report::diagnostic::warnings(&input.loader)
            .iter()
            .take(50)
            .map(|warning| inert(secrets::text(&warning.message)).into_owned())
            .collect();
        let data = json!({
            "title": inert(&input.options.playbooks.join(", ")),
            "release": input.loader.version.to_string(),
            "counts": recap.counts,
            "failed": failed.len(),
            "assumptions": recap.assumptions(input),
            "warnings": warnings,
            "hosts": inventory.hosts().iter().map(|host| inert(&host.name)).collect::<Vec<_>>(),
            "groups": groups,
            "sets": self.sets.0.iter().collect::<Vec<_>>(),
            "plays": self.plays,
            "tasks": tasks,
        });
        // Without `<`, nothing in the data can end its element.
        let data = data.to_string().replace('<', "\\u003c");
        write!(
            self.out,
            include_str!("page.html"),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            data = data
        )?;
        self.out.flush()
    }
}
