//! Holds a plan that was made without answers to the run that one set of answers gives.

use std::collections::BTreeSet;

use playsim_engine::execute::{Items, Prediction, Risk, Verdict};
use playsim_engine::source::Location;
use playsim_engine::standing::Standing;
use playsim_engine::value::Value;

use super::project::Project;
use super::run::{Event, Run};
use crate::unknowns::allows;

fn describe(prediction: &Prediction) -> String {
    let values =
        prediction.resolved.iter().flat_map(|it| [&it.args, &it.value, &it.content, &it.delegate_to]).flatten();
    let items = match prediction.resolved.as_ref().and_then(|resolved| resolved.items.as_ref()) {
        Some(Items::Listed { items, .. }) => {
            items.iter().map(|item| format!("[{}]", describe(&item.prediction))).collect()
        }
        _ => String::new(),
    };
    let (risk, message) = (prediction.risk.is_some(), prediction.failure().map_or("", |failure| &failure.message));
    let values: String = values.map(crate::unknowns::show).collect();
    format!("{}{} {message}{values}{items}", prediction.verdict.name(), if risk { " (may fail)" } else { "" })
}

fn line(event: &Event) -> String {
    format!("{} on {} in play {}: {}", event.name, event.host, event.play, describe(&event.prediction))
}

pub fn same(one: &Run, other: &Run) -> Result<(), String> {
    let lines = |run: &Run| {
        Vec::from_iter(run.events.iter().map(line).chain(run.error.clone()).chain([format!("{:?}", run.assumed)]))
    };
    match lines(one).into_iter().zip(lines(other)).find(|(one, other)| one != other) {
        Some((one, other)) => Err(format!("reuse gives {one}\nin place of {other}")),
        None => Ok(()),
    }
}

fn items_hold(seen: &Items, real: &Items) -> bool {
    match (seen, real) {
        (Items::Listed { items: seen, ordered }, Items::Listed { items: real, .. }) => {
            let holds = |at: usize, other: usize| {
                allows(&seen[at].value.revealed(), &real[other].value.revealed())
                    && permits(&seen[at].prediction, &real[other].prediction)
            };
            let has_match =
                |at: usize| if *ordered { holds(at, at) } else { (0..seen.len()).any(|other| holds(other, at)) };
            seen.len() == real.len() && (0..real.len()).all(has_match)
        }
        _ => true,
    }
}

/// Whether `real` is one of the outcomes that `seen` allows.
fn permits(seen: &Prediction, real: &Prediction) -> bool {
    match (&seen.verdict, &real.verdict) {
        (Verdict::Fail(seen), Verdict::Fail(real)) => seen.ignored == real.ignored,
        (_, Verdict::Fail(_)) => seen.risk.is_some(),
        (Verdict::Skip(_) | Verdict::Maybe(_), Verdict::Skip(_)) => true,
        (Verdict::Run | Verdict::Maybe(_), Verdict::Run) => {
            let (Some(seen), Some(real)) = (&seen.resolved, &real.resolved) else { return real.resolved.is_none() };
            let holds = |seen: &Option<Value>, real: &Option<Value>| {
                real.as_ref()
                    .is_none_or(|real| seen.as_ref().is_some_and(|seen| allows(&seen.revealed(), &real.revealed())))
            };
            match (&seen.items, &real.items) {
                (Some(seen), Some(real)) => items_hold(seen, real),
                _ => {
                    holds(&seen.args, &real.args)
                        && holds(&seen.value, &real.value)
                        && holds(&seen.content, &real.content)
                        && holds(&seen.delegate_to, &real.delegate_to)
                }
            }
        }
        _ => false,
    }
}

fn is_same_task(seen: &Event, real: &Event) -> bool {
    // A handler is the same whichever use of its role has brought it.
    (seen.location, &seen.name) == (real.location, &real.name) && (real.is_handler || seen.includes == real.includes)
}

fn is_certain(event: &Event) -> bool {
    matches!(event.prediction.verdict, Verdict::Run | Verdict::Fail(_))
}

/// Whether the real events are among those that were seen, in order. With `is_whole`, so is each certain one.
fn align(seen: &[&Event], real: &[&Event], is_whole: bool) -> Result<(), String> {
    // The positions in `seen` that the real events so far can end at.
    let mut ends = BTreeSet::from([0]);
    for event in real {
        let reachable = |start: usize| {
            (start..seen.len()).take_while(move |at| *at == start || !(is_whole && is_certain(seen[at - 1])))
        };
        let fitting = |at: &usize| is_same_task(seen[*at], event) && permits(&seen[*at].prediction, &event.prediction);
        let next: BTreeSet<_> =
            ends.iter().flat_map(|start| reachable(*start)).filter(fitting).map(|at| at + 1).collect();
        if next.is_empty() {
            let predicted = ends.iter().flat_map(|start| reachable(*start)).map(|at| line(seen[at]));
            return Err(format!("real: {}\npredicted there: {:#?}", line(event), Vec::from_iter(predicted.take(4))));
        }
        ends = next;
    }
    match seen[*ends.last().unwrap()..].iter().find(|event| is_whole && is_certain(event)) {
        Some(missing) => Err(format!("never happens: {}", line(missing))),
        None => Ok(()),
    }
}

/// The first real failure that stops a host, and that the plan does not call certain.
fn surprises<'r>(blind: &Run, real: &'r Run) -> Vec<&'r Event> {
    let fails = |event: &Event| match (&event.prediction.verdict, &event.prediction.risk) {
        (Verdict::Fail(failure), _) => !failure.ignored,
        // Ansible 2.9 reports an include of a missing role as run.
        (Verdict::Run, Risk::IfRun(_)) => event.includes_role,
        _ => false,
    };
    let count = |run: &Run, like: &Event| {
        run.events
            .iter()
            .filter(|event| {
                fails(event) && (event.play, &event.host) == (like.play, &like.host) && is_same_task(event, like)
            })
            .count()
    };
    // The task may fail in one way in an early round of an include, and be certain to fail in another in a later one.
    let comes_early = |event: &Event| {
        let kind = |event: &Event| event.prediction.failure().map(|failure| failure.kind);
        let mut rounds = blind.events.iter().filter(|seen| seen.host == event.host && is_same_task(seen, event));
        rounds.next().is_some_and(|first| !fails(first) && first.prediction.risk.is_some())
            && rounds.all(|later| !fails(later) || kind(later) != kind(event))
    };
    let is_surprise = |event: &&Event| fails(event) && (count(blind, event) < count(real, event) || comes_early(event));
    real.events.iter().filter(is_surprise).collect()
}

/// Gives the number of tasks that were compared.
///
/// A plan states that a host which only may fail goes on, and that a verdict holds provided that its host has not
/// failed. So after a failure that it did not call certain, it is held to that host's `rescue` and what follows, and
/// to the other hosts, only where nothing in the project depends on the failed host's having gone on.
pub fn holds(project: &Project, blind: &Run, real: &Run) -> Result<usize, String> {
    let surprises = surprises(blind, real);
    if real.reordered_at.is_some()
        && surprises.is_empty()
        && blind.error.is_none()
        && !blind.assumed.contains(&Standing::ItemsInOrder)
        && blind.events.iter().all(|event| !event.prediction.opaque)
    {
        return Err(
            "a host goes through items out of order, and the plan does not say that it assumes otherwise".into()
        );
    }
    // The oracle is itself unsure under the free strategy, and of the result of a task that it refuses.
    let is_unsure = |it: &Prediction| {
        matches!((&it.verdict, &it.risk), (Verdict::Maybe(_), _) | (Verdict::Skip(_), Risk::Incidental))
    };
    let unsure = real.events.iter().find(|event| is_unsure(&event.prediction)).map(|event| event.step - 1);
    // Whether a batch fails as a whole depends on who has failed before it.
    let at_surprise = surprises.first().filter(|_| project.couples_hosts() || blind.ends_early).map(|event| event.step);
    // The plan says that it takes the tasks which it cannot name to end nothing.
    let is_unseen = |around: &[Location]| {
        blind.events.iter().any(|event| event.prediction.opaque && around.contains(&event.location))
    };
    let ends = real.ends.iter().filter(|_| blind.assumed.contains(&Standing::UnseenTasksEndNothing));
    let unseen_end = ends.filter(|(_, around)| is_unseen(around)).map(|(step, _)| *step).next();
    let last_step = [unsure, real.reordered_at, at_surprise, unseen_end].into_iter().flatten().min();
    let is_cut = last_step.is_some() || real.error.is_some();
    if surprises.is_empty() && !is_cut && (blind.error.is_some() || (blind.has_failed && !real.has_failed)) {
        return Err(format!("the run succeeds, and the plan fails: {:?}", blind.error));
    }
    if let (Some(error), None) = (&blind.error, &real.error) {
        return if is_cut || !surprises.is_empty() { Ok(0) } else { Err(format!("the plan stops: {error}")) };
    }
    let (mut compared, ends_early) = (0, real.ends_early);
    let places: BTreeSet<_> = blind.events.iter().chain(&real.events).map(|event| (event.play, &event.host)).collect();
    for (play, host) in places {
        let surprise = surprises.iter().find(|event| event.host == *host);
        let own_last = surprise.filter(|_| project.runs_after_failure()).map(|event| event.step);
        let is_here = |event: &&Event| (event.play, &event.host) == (play, host);
        let is_judged = |event: &&Event| last_step.into_iter().chain(own_last).all(|last| event.step <= last);
        let real: Vec<_> = real.events.iter().filter(is_here).filter(is_judged).collect();
        compared += real.len();
        let stand_ins = blind
            .events
            .iter()
            .filter(|event| event.play == play && event.host.starts_with('(') && host.starts_with("vm"));
        let seen: Vec<_> = blind.events.iter().filter(is_here).collect();
        // A play whose hosts all fail ends the playbook for the other hosts too.
        let is_stopped = surprise.is_some() || (ends_early && !surprises.is_empty());
        host_holds(&seen, &Vec::from_iter(stand_ins), &real, !is_cut && !is_stopped)?;
    }
    Ok(compared)
}

fn host_holds(seen: &[&Event], stand_ins: &[&Event], real: &[&Event], is_whole: bool) -> Result<(), String> {
    let any = || seen.iter().chain(stand_ins);
    let opaque: Vec<_> = any().filter(|event| event.prediction.opaque).map(|event| event.location).collect();
    // Inside an opaque include, one predicted task stands for any number of real ones, or none is predicted.
    // An opaque include may flush, and a role may bring handlers, anywhere among the others.
    let is_hidden_flush = |event: &Event| event.flushed_after.iter().any(|at| opaque.contains(at));
    let hides_handlers = any().any(|event| event.hides_handlers);
    let brings_handlers = hides_handlers
        || real.iter().any(|event| is_hidden_flush(event))
        || any().chain(real).any(|event| event.is_handler && event.includes.iter().any(|at| opaque.contains(at)));
    let is_loose = |event: &&Event| {
        !stand_ins.is_empty()
            || event.includes.iter().any(|at| opaque.contains(at))
            || (event.is_handler && brings_handlers)
    };
    let (loose, real_rest): (Vec<&Event>, Vec<_>) = real.iter().copied().partition(is_loose);
    for event in loose.iter().filter(|event| !is_hidden_flush(event)) {
        let predicted: Vec<_> = any().filter(|seen| is_same_task(seen, event)).collect();
        let may_be_hidden = event.includes.iter().any(|at| opaque.contains(at)) || (event.is_handler && hides_handlers);
        let is_named = !predicted.is_empty() || !may_be_hidden;
        if is_named && !predicted.iter().any(|seen| permits(&seen.prediction, &event.prediction)) {
            return Err(format!(
                "real: {}\npredicted: {:#?}",
                line(event),
                Vec::from_iter(predicted.iter().map(|it| line(it)))
            ));
        }
    }
    let (seen_loose, seen_rest): (Vec<&Event>, Vec<_>) = seen.iter().copied().partition(is_loose);
    match seen_loose
        .iter()
        .find(|seen| is_whole && is_certain(seen) && !loose.iter().any(|real| is_same_task(seen, real)))
    {
        Some(missing) => Err(format!("never happens: {}", line(missing))),
        None => align(&seen_rest, &real_rest, is_whole),
    }
}
