/// Python's `fnmatch.fnmatchcase`: `*`, `?`, `[set]` and `[!set]`, with no special place for `/` or a leading dot.
pub fn fnmatch(pattern: &str, text: &str) -> bool {
    if pattern == "*" {
        return true;
    }
    let (mut pattern, mut text) = (pattern, text);
    // Only the latest star ever has to take more, so matching stays quadratic at worst.
    let mut last_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            last_star = Some((rest, text));
            continue;
        }
        let Some(c) = text.chars().next() else { return pattern.is_empty() };
        if let Some(rest) = match_one(pattern, c) {
            (pattern, text) = (rest, &text[c.len_utf8()..]);
        } else if let Some((after_star, from)) = last_star {
            let mut later = from.chars();
            later.next();
            (pattern, text) = (after_star, later.as_str());
            last_star = Some((pattern, text));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first element matches `c`.
fn match_one(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let first = chars.next()?;
    let rest = chars.as_str();
    if first == '[' {
        let set = rest.strip_prefix('!').unwrap_or(rest);
        if let Some((end, _)) = set.char_indices().skip(1).find(|&(_, c)| c == ']') {
            return (set_has(&set[..end], c) != rest.starts_with('!')).then(|| &set[end + 1..]);
        }
    }
    (first == '?' || first == c).then_some(rest)
}

fn set_has(set: &str, c: char) -> bool {
    let mut chars = set.chars();
    while let Some(low) = chars.next() {
        let mut ahead = chars.clone();
        let mut high = low;
        if let (Some('-'), Some(end)) = (ahead.next(), ahead.next()) {
            (chars, high) = (ahead, end);
        }
        if (low..=high).contains(&c) {
            return true;
        }
    }
    false
}

/// A glob that matches only this text.
pub fn glob_literal(text: &str) -> String {
    text.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")
}

#[cfg(test)]
mod tests {
    use super::fnmatch;

    #[test]
    fn matches_as_python_does() {
        for (pattern, text) in
            [("w*b?", "we/b1"), ("[a-c-]x", "-x"), ("[!a]", "b"), ("[]]", "]"), ("[a", "[a"), ("*", "")]
        {
            assert!(fnmatch(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("web", "Web"), ("[!a]", "a"), ("a*b", "abc"), ("?", ""), ("[z-a]", "m")] {
            assert!(!fnmatch(pattern, text), "{pattern} {text}");
        }
    }
}
