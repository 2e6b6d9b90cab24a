//! Pairs predicted tasks with recorded ones, and scores the run.

mod task;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use task::judge;
pub use task::{Level, judge_value};

/// Recorded tasks by how they were predicted. A task that was only predicted can add to `undecided` or `wrong`.
#[derive(Debug, Default)]
pub struct Score {
    pub recorded: usize,
    pub agree: usize,
    /// Those whose status was stated and right, whatever their values.
    pub verdicts: usize,
    pub undecided: Vec<String>,
    pub wrong: Vec<String>,
}

fn action(event: &Value) -> &str {
    event["action"].as_str().and_then(|name| name.rsplit('.').next()).unwrap_or_default()
}

fn place(event: &Value) -> String {
    event["file"].as_str().map_or_else(|| action(event).to_owned(), |file| format!("{file}:{}", event["line"]))
}

/// Pairs events at the same place, in order, so that the fewest are wrong (a weighted common subsequence).
fn align(real: &[&Value], ours: &[&Value], must_happen: impl Fn(&Value) -> bool) -> BTreeMap<usize, usize> {
    let [real_places, our_places] = [real, ours].map(|events| Vec::from_iter(events.iter().map(|event| place(event))));
    if real_places == our_places {
        return (0..real.len()).map(|at| (at, at)).collect();
    }
    // A pair, and the link before it.
    let mut links: Vec<(usize, usize, Option<usize>)> = Vec::new();
    // A Fenwick tree of the gain and the last link, over prefixes of `ours`.
    let mut best = vec![(0, None); ours.len() + 1];
    let best_before = |best: &[(u64, Option<usize>)], mut end: usize| {
        let mut found = (0, None);
        while end > 0 {
            found = if best[end].0 > found.0 { best[end] } else { found };
            end &= end - 1;
        }
        found
    };
    for (i, event) in real.iter().enumerate() {
        for j in (0..ours.len()).rev().filter(|&j| our_places[j] == real_places[i]) {
            let (before, link) = best_before(&best, j);
            let gain =
                before + 1000 * u64::from(must_happen(ours[j])) + [1002, 1001, 1][judge(event, ours[j]).0 as usize];
            links.push((i, j, link));
            let mut at = j + 1;
            while at < best.len() {
                if gain > best[at].0 {
                    best[at] = (gain, Some(links.len() - 1));
                }
                at += at & at.wrapping_neg();
            }
        }
    }
    let chain = std::iter::successors(best_before(&best, ours.len()).1, |&link| links[link].2);
    chain.map(|link| (links[link].0, links[link].1)).collect()
}

fn by_play_and_host(events: &[Value]) -> BTreeMap<(u64, &str), Vec<&Value>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for event in events.iter().filter(|event| event["type"] == "task" && action(event) != "meta") {
        groups.entry((event["play"].as_u64().unwrap(), event["host"].as_str().unwrap())).or_default().push(event);
    }
    groups
}

/// `blind`: the prediction was made without the assumptions that the recording ran under. It then holds while no host
/// has failed, and so is judged up to the first failure. `settled`: names of tasks that have to be exact even so.
pub fn compare(mut recording: &[Value], prediction: &[Value], blind: bool, settled: &[String]) -> Score {
    let mut cut = false;
    if blind {
        let failure = recording.iter().position(|event| event["status"] == "fail" && event["ignored"] != true);
        cut = failure.is_some() || recording.last().is_some_and(|end| end["outcome"] == "error");
        recording = failure.map_or(recording, |at| &recording[..=at]);
    }
    let (real_groups, our_groups) = (by_play_and_host(recording), by_play_and_host(prediction));
    let opaque_tasks = prediction.iter().filter(|event| event["type"] == "task" && event["opaque"] == true);
    let first_opaque_play = opaque_tasks.filter_map(|event| event["play"].as_u64()).min();
    let must_happen = |event: &Value| match event["status"].as_str() {
        Some("run" | "fail") => true,
        Some("skip") => !blind && first_opaque_play.is_none(),
        _ => false,
    };
    let mut score = Score::default();
    for key @ (play, host) in real_groups.keys().chain(our_groups.keys()).collect::<BTreeSet<_>>() {
        let [real, ours] = [&real_groups, &our_groups].map(|groups| groups.get(key).map_or(&[][..], Vec::as_slice));
        let pairs = align(real, ours, must_happen);
        score.recorded += real.len();
        let label = |event: &Value, why: &str| format!("play {play} {host} {}: {why}", place(event));
        // An opaque task excuses missing tasks after it on its host, and missing hosts in later plays.
        let mut opaque = ours.is_empty() && first_opaque_play.is_some_and(|first| first < *play);
        for (at, event) in real.iter().enumerate() {
            let (level, why) = match pairs.get(&at) {
                Some(&paired) => {
                    opaque |= ours[..=paired].iter().any(|before| before["opaque"] == true);
                    score.verdicts += usize::from(event["status"] == ours[paired]["status"]);
                    judge(event, ours[paired])
                }
                None => (
                    if opaque { Level::Undecided } else { Level::Wrong },
                    format!("Ansible: {}; not predicted", event["status"]),
                ),
            };
            match level {
                Level::Agree => score.agree += 1,
                Level::Undecided if settled.iter().any(|name| event["name"] == **name) => {
                    score.wrong.push(label(event, &format!("{why}, though it follows from what is known")));
                }
                Level::Undecided => score.undecided.push(label(event, &why)),
                Level::Wrong => score.wrong.push(label(event, &why)),
            }
        }
        let paired: BTreeSet<_> = pairs.into_values().collect();
        let judged = if cut { &ours[..paired.last().map_or(0, |last| last + 1)] } else { ours };
        for (_, event) in judged.iter().enumerate().filter(|(at, _)| !paired.contains(at)) {
            let problem = label(event, &format!("predicted {}; Ansible never got there", event["status"]));
            if must_happen(event) {
                score.wrong.push(problem);
            } else if !blind && event["status"] == "maybe" {
                score.undecided.push(problem);
            }
        }
    }
    score
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn wrong_predictions_are_refused() {
        let task = |line: u32, status: &str, msg: Value| {
            json!({"type": "task", "play": 0, "host": "h", "file": "f", "line": line, "action": "debug", "name": "n",
               "status": status, "args": {"msg": msg}})
        };
        let recording = [task(1, "run", json!(1)), json!({"type": "end", "outcome": "ok"})];
        let counts = |prediction: &[Value], settled: &[String]| {
            let score = compare(&recording, prediction, true, settled);
            (score.wrong.len(), score.undecided.len())
        };
        assert_eq!(counts(&recording, &[]), (0, 0));
        for other in [json!("1"), json!(1.0), json!(true)] {
            assert_eq!(counts(&[task(1, "run", other)], &[]), (1, 0));
        }
        assert_eq!(counts(&[task(1, "skip", json!(1))], &[]), (1, 0));
        assert_eq!(counts(&[task(2, "run", json!(1))], &[]), (2, 0));
        assert_eq!(counts(&[task(1, "run", json!({"$unknown": "why"}))], &[]), (0, 1));
        assert_eq!(counts(&[task(1, "maybe", json!(1))], &["n".to_owned()]), (1, 0));
    }

    #[test]
    fn the_known_parts_of_an_unknown_must_fit() {
        let level = |parts: Value| judge_value(&json!("a*ba"), &json!({"$unknown": "why", "parts": parts}), "").0;
        for parts in [json!(["a", null]), json!([null, "a"]), json!(["a", null, "b", null, "a"]), json!(["a*", "ba"])] {
            assert_eq!(level(parts), Level::Undecided);
        }
        for parts in [json!(["b", null]), json!([null, "b"]), json!(["a*"]), json!(["a*b", null, "ba"])] {
            assert_eq!(level(parts), Level::Wrong);
        }
    }
}
