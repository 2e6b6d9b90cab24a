//! The judge, for the tools that are written in Python: each line of JSON gets one line back.

use std::io;

use playsim_judge::{compare, judge_value};
use serde_json::{Value, json};

fn answer(question: &Value) -> Value {
    let list = |key: &str| question[key].as_array().map_or(&[][..], Vec::as_slice);
    if question.get("recording").is_none() {
        let (level, why) = judge_value(&question["real"], &question["ours"], "");
        return json!([level as u8, why]);
    }
    let settled: Vec<_> = list("settled").iter().filter_map(Value::as_str).map(String::from).collect();
    let score = compare(list("recording"), list("prediction"), question["blind"] == true, &settled);
    json!({
        "recorded": score.recorded,
        "agree": score.agree,
        "verdicts": score.verdicts,
        "undecided": score.undecided,
        "wrong": score.wrong,
    })
}

fn main() -> io::Result<()> {
    for line in io::stdin().lines() {
        println!("{}", answer(&serde_json::from_str(&line?)?));
    }
    Ok(())
}
