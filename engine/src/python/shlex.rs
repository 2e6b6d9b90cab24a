/// Python's `shlex.split` in POSIX mode. With `comments`, a `#` ends the line even inside a word.
pub fn shlex_split(text: &str, comments: bool) -> Result<Vec<String>, String> {
    let dangling = || "the text ends with a backslash that escapes nothing".to_owned();
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            ' ' | '\t' | '\r' | '\n' => words.extend(word.take()),
            '#' if comments => {
                chars.find(|&c| c == '\n');
                words.extend(word.take());
            }
            '\\' => word.get_or_insert_default().push(chars.next().ok_or_else(dangling)?),
            '\'' | '"' => {
                let word = word.get_or_insert_default();
                loop {
                    match chars.next().ok_or_else(|| format!("a {c} quote is not closed"))? {
                        closing if closing == c => break,
                        '\\' if c == '"' => {
                            let escaped = chars.next().ok_or_else(dangling)?;
                            if !matches!(escaped, '"' | '\\') {
                                word.push('\\');
                            }
                            word.push(escaped);
                        }
                        other => word.push(other),
                    }
                }
            }
            other => word.get_or_insert_default().push(other),
        }
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::shlex_split;

    #[test]
    fn splits_as_python_does() {
        assert_eq!(shlex_split(r#"a="b c" '' d\ e "\n\"""#, false).unwrap(), ["a=b c", "", "d e", "\\n\""]);
        assert_eq!(shlex_split("a=b#c d\ne '#'", true).unwrap(), ["a=b", "e", "#"]);
        assert_eq!(shlex_split("a=b#c", false).unwrap(), ["a=b#c"]);
        assert!(shlex_split("a='b", false).is_err());
        assert!(shlex_split("a\\", false).is_err());
    }
}
