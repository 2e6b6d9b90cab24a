//! One difference of a value, in words.

use playsim_engine::diff::{Data, Detail};
use playsim_engine::value::Value;

use crate::report::style::one_line;

/// How much of what two long values have in common stands beside the place where they differ.
const CONTEXT: usize = 30;

/// As JSON, with words for what JSON cannot say.
fn written(data: &Data) -> String {
    let list = |members: &[Data]| format!("[{}]", Vec::from_iter(members.iter().map(written)).join(", "));
    let quoted = |text: &str| serde_json::json!(text).to_string();
    match data {
        Data::List(members) | Data::AnyOrder(members) => list(members),
        Data::Dict(dict) => {
            let entries = dict.entries.iter().map(|(key, value)| format!("{key}: {}", written(value)));
            format!("{{{}}}", Vec::from_iter(entries.chain(dict.more.iter().map(|_| "...".into()))).join(", "))
        }
        Data::Unknown(unknown) => match unknown.parts() {
            Some(parts) => quoted(&parts.iter().map(|part| part.as_deref().unwrap_or("<unknown>")).collect::<String>()),
            None => "<unknown>".to_owned(),
        },
        Data::Undefined => "undefined".to_owned(),
        Data::Secret(_) => Value::MASK.to_owned(),
        Data::Binary(size, _) => format!("a binary or very large file of {size} bytes"),
        other => serde_json::json!(other).to_string(),
    }
}

/// Without most of their common start, so that what differs is not cut off.
fn from_difference([base, head]: [String; 2], most: usize) -> [String; 2] {
    let common = base.chars().zip(head.chars()).take_while(|(one, other)| one == other).count();
    let is_cut = [&base, &head].iter().any(|text| text.chars().count() > most);
    let skipped = if is_cut { common.saturating_sub(CONTEXT) } else { 0 };
    [base, head].map(|text| {
        one_line(
            &format!("{}{}", if skipped > 0 { "..." } else { "" }, String::from_iter(text.chars().skip(skipped))),
            most,
        )
    })
}

/// What the detail is about: `become_user`, `args.mode` or `item alice: args.shell`.
pub fn subject(detail: &Detail) -> String {
    let own = detail.keyword().unwrap_or(detail.path_in_item());
    let own = own.replace("args._raw_params", "args.cmd");
    let own = own.strip_prefix("content.").map_or(own.clone(), |file| format!("content of {file}"));
    let position =
        detail.path.strip_prefix("items[").and_then(|rest| rest.split_once(']')).map(|(at, _)| format!("#{at}"));
    match (detail.item.as_ref().map(|label| format!("'{label}'")).or(position), own.is_empty()) {
        (Some(item), true) => format!("item {item}"),
        (Some(item), false) => format!("item {item}, {own}"),
        (None, _) => own,
    }
}

/// What has become of it. `most` is for each value.
pub fn change(detail: &Detail, most: usize) -> String {
    let is_item = detail.path_in_item().is_empty();
    // Of an item as a whole, its arguments say the most.
    let shown = |data: &Data| one_line(&written(data.get("args").filter(|_| is_item).unwrap_or(data)), most);
    let is_member = is_item || detail.path.ends_with(']');
    match (&detail.base, &detail.head) {
        (Some(_), Some(head)) if detail.is_reordered => format!("the order is now {}", shown(head)),
        (Some(Data::Secret(_)), Some(Data::Secret(_))) => "differs, and holds a secret".to_owned(),
        (Some(Data::Binary(old, _)), Some(Data::Binary(new, _))) => {
            format!("a binary or very large file has changed, {old} -> {new} bytes")
        }
        (Some(base), Some(head)) => from_difference([base, head].map(written), most).join(" -> "),
        (Some(_), None) if detail.path.contains("content.") => "is gone".to_owned(),
        (Some(base), None) if is_member => format!("removed {}", shown(base)),
        (Some(base), None) => format!("{} -> nothing", shown(base)),
        (None, Some(head)) if is_member => format!("added {}", shown(head)),
        (None, Some(head)) if ["args", "content"].contains(&detail.path_in_item()) => shown(head),
        (None, Some(head)) => format!("nothing -> {}", shown(head)),
        (None, None) => String::new(),
    }
}

/// A line of a diff that is too long, cut around the place where it differs from `other`.
pub fn diff_line(line: &str, other: Option<&str>, most: usize) -> String {
    let (sign, text) = line.split_at(line.ceil_char_boundary(1));
    let inert = |text: &str| crate::report::diagnostic::inert(text).into_owned();
    match other.filter(|_| text.chars().count() > most) {
        Some(other) => format!("{sign}{}", from_difference([text.to_owned(), other[1..].to_owned()], most)[0]),
        None => {
            line.char_indices().nth(most).map_or_else(|| inert(line), |(end, _)| format!("{}...", inert(&line[..end])))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_shown_where_they_differ() {
        let [base, head] = ["no", "yes"].map(|end| format!("{} root {end}", "x".repeat(500)));
        let [base, head] = from_difference([base, head], 80);
        assert!(base.starts_with("...x") && base.ends_with("root no") && head.ends_with("root yes"));
    }
}
