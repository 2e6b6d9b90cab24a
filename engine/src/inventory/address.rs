//! Host names with ports and ranges, such as `web[01:20].example.com:2222`.

use std::net::Ipv6Addr;

use crate::limits;
use crate::source::Diagnostic;
use crate::value::Fault;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A valid host name or address, which may have ranges, and its port. `None` for anything else.
pub fn split_port(address: &str) -> Option<(&str, Option<i64>)> {
    fn at_port(text: &str) -> Option<(&str, i64)> {
        let (host, port) = text.rsplit_once(':').filter(|(_, port)| is_number(port))?;
        Some((host, port.parse().ok()?))
    }
    let (mut host, mut port) = (address, None);
    if let Some((before, number)) = at_port(host)
        && let Some(inside) = before.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
    {
        (host, port) = (inside, Some(number));
    }
    // Ansible looks for a port again in what the brackets held, and so misreads `[01:03]:22`.
    if let Some((before, number)) = at_port(host)
        && without_ranges(before, |_| true).is_some_and(|flat| !flat.contains(':'))
    {
        (host, port) = (before, Some(number));
    }
    (is_host_name(host) || is_ipv6(host)).then_some((host, port))
}

/// With `0` in place of each range, if all are valid.
fn without_ranges(text: &str, is_valid: impl Fn(&[&str]) -> bool) -> Option<String> {
    let (mut flat, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('[') {
        let (range, tail) = after.split_once(']')?;
        is_valid(&range.split(':').collect::<Vec<_>>()).then_some(())?;
        flat.extend([before, "0"]);
        rest = tail;
    }
    Some(flat + rest).filter(|flat| !flat.contains(']'))
}

fn is_range(parts: &[&str], are_bounds: impl Fn(&str, &str) -> bool) -> bool {
    matches!(parts, [first, last, step @ ..] if are_bounds(first, last) && step.len() < 2 && step.iter().all(|s| is_number(s)))
}

fn is_host_name(host: &str) -> bool {
    let is_letter = |bound: &str| bound.len() == 1 && LETTERS.contains(bound);
    let are_bounds = |a: &str, b: &str| (is_number(a) && is_number(b)) || (is_letter(a) && is_letter(b));
    let is_label = |label: &str| {
        label.ends_with(char::is_alphanumeric)
            && !label.starts_with('-')
            && label.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    without_ranges(host, |parts| is_range(parts, are_bounds)).is_some_and(|flat| flat.split('.').all(is_label))
}

fn is_ipv6(host: &str) -> bool {
    let is_hex = |bound: &str| !bound.is_empty() && bound.bytes().all(|byte| byte.is_ascii_hexdigit());
    without_ranges(host, |parts| is_range(parts, |a, b| is_hex(a) && is_hex(b)))
        .is_some_and(|flat| flat.parse::<Ipv6Addr>().is_ok())
}

/// The names that an inventory's entry stands for, and their port.
pub(super) fn expand(entry: &str) -> Result<(Vec<String>, Option<i64>), Diagnostic> {
    if !entry.contains([':', '[']) {
        return Ok((vec![entry.to_owned()], None));
    }
    let (mut rest, port) = split_port(entry).unwrap_or((entry, None));
    let mut names = vec![String::new()];
    limits::NESTING.check(entry.matches('[').count()).map_err(Fault::into_diagnostic)?;
    while let Some((before, after)) = rest.split_once('[') {
        let (range, tail) = after
            .split_once(']')
            .filter(|_| !before.contains(']'))
            .ok_or_else(|| Diagnostic::error("the brackets of a range of hosts do not pair up"))?;
        let steps = range_steps(range)?;
        check_size(names.len().saturating_mul(steps.len()), entry.len())?;
        names = names.iter().flat_map(|name| steps.iter().map(move |step| format!("{name}{before}{step}"))).collect();
        rest = tail;
    }
    names.iter_mut().for_each(|name| name.push_str(rest));
    Ok((names, port))
}

fn check_size(names: usize, length: usize) -> Result<(), Diagnostic> {
    limits::HOSTS.check(names).map_err(Fault::into_diagnostic)?;
    limits::TEXT_BYTES.check(names * length).map_err(Fault::into_diagnostic)
}

fn range_steps(range: &str) -> Result<Vec<String>, Diagnostic> {
    let malformed =
        || Diagnostic::error(format!("'[{range}]' is not a range of hosts, such as [1:9], [01:20:2] or [a:f]"));
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] if !last.is_empty() => (first, last, "1"),
        [first, last, step] if !last.is_empty() => (first, last, step),
        _ => return Err(malformed()),
    };
    let first = if first.is_empty() { "0" } else { first };
    let step = step.trim().parse::<usize>().ok().filter(|step| *step > 0).ok_or_else(malformed)?;
    if let (Some(from), Some(to)) = (LETTERS.find(first), LETTERS.find(last)) {
        let letters = LETTERS
            .get(from..=to)
            .filter(|_| from <= to)
            .ok_or_else(|| Diagnostic::error("a range of letters cannot run backwards"))?;
        return Ok(letters.chars().step_by(step).map(String::from).collect());
    }
    let width = if first.starts_with('0') && first.len() > 1 { first.len() } else { 0 };
    if width > 0 && width != last.len() {
        return Err(Diagnostic::error(format!(
            "in '[{range}]', a start with leading zeros must be as long as the end"
        )));
    }
    let [from, to] = [first, last].map(|bound| bound.trim().parse::<i64>().map_err(|_| malformed()));
    let numbers = (from?..=to?).step_by(step);
    check_size(numbers.size_hint().0, last.len())?;
    Ok(numbers.map(|number| format!("{number:0width$}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_follows_only_a_valid_address() {
        assert_eq!(split_port("web[1:3].example.com:22"), Some(("web[1:3].example.com", Some(22))));
        assert_eq!(split_port("[2001:db8::1]:22"), Some(("2001:db8::1", Some(22))));
        assert_eq!(split_port("2001:db8::22"), Some(("2001:db8::22", None)));
        assert_eq!(split_port("web:db"), None);
        assert_eq!(split_port("[01:03]:22"), Some(("01", Some(3))));
    }

    #[test]
    fn ranges_multiply_and_meet_a_limit() {
        assert_eq!(expand("[a:b]-[08:12:4]").unwrap().0, ["a-08", "a-12", "b-08", "b-12"]);
        assert!(expand("h[1:9999999999]").unwrap_err().is_limit);
        assert!(expand("h[1:9999][1:9999]").unwrap_err().is_limit);
    }
}
