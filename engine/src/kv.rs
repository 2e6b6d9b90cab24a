//! Ansible's `key=value` syntax for task arguments and extra variables.

/// The key under which free text is returned.
pub const RAW_PARAMS: &str = "_raw_params";

/// The keys that are options even among the words of a command.
const COMMAND_OPTIONS: [&str; 8] =
    ["creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends"];

const JINJA_BRACKETS: [(&str, &str); 3] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}")];

/// The pairs in `text`, each key once, and then any other words under [`RAW_PARAMS`].
/// With `check_raw`, the text is a command, and only the options of `command` are taken as pairs.
pub fn parse_kv(text: &str, check_raw: bool) -> Result<Vec<(String, String)>, String> {
    let mut pairs = indexmap::IndexMap::new();
    let mut free_words = Vec::new();
    for word in split_args(text)? {
        let decoded = decode_escapes(&word);
        let mut signs = decoded.match_indices('=').map(|(at, _)| (&decoded[..at], &decoded[at + 1..]));
        match signs.find(|(key, _)| !key.is_empty() && !key.ends_with('\\')) {
            Some((key, value)) if !check_raw || COMMAND_OPTIONS.contains(&key) => {
                pairs.insert(key.trim().to_owned(), unquote(value.trim()).to_owned());
            }
            None if decoded.contains('=') => free_words.push(decoded.replace("\\=", "=")),
            _ => free_words.push(word),
        }
    }
    if !free_words.is_empty() {
        pairs.insert(RAW_PARAMS.to_owned(), join_args(&free_words));
    }
    Ok(pairs.into_iter().collect())
}

/// The reverse of [`split_args`].
pub fn join_args(words: &[String]) -> String {
    let mut joined = String::new();
    for word in words {
        if !joined.is_empty() && !joined.ends_with('\n') {
            joined.push(' ');
        }
        joined.push_str(word);
    }
    joined
}

/// Splits at spaces and line ends that are outside quotes and Jinja. Line ends and extra spaces stay on the word
/// before them, so that a command can be put together again.
pub fn split_args(text: &str) -> Result<Vec<String>, String> {
    fn extend_last(words: &mut Vec<String>, more: &str) {
        match words.last_mut() {
            Some(last) => last.push_str(more),
            None => words.push(more.to_owned()),
        }
    }
    let (mut words, mut open) = (Vec::new(), Open::default());
    let mut lines = text.split('\n').peekable();
    while let Some(line) = lines.next() {
        let mut continued = false;
        for (position, piece) in line.split(' ').enumerate() {
            if piece == "\\" && open.quote.is_none() {
                continued = true;
                continue;
            }
            if piece.is_empty() || open.any() {
                if position > 0 {
                    extend_last(&mut words, " ");
                }
                if !piece.is_empty() {
                    extend_last(&mut words, piece);
                }
            } else {
                words.push(piece.to_owned());
            }
            open.pass(piece);
        }
        if lines.peek().is_some() && !continued {
            extend_last(&mut words, "\n");
        }
    }
    match open.quote {
        Some(quote) => Err(format!("the arguments cannot be split into words: a {quote} quote is not closed")),
        None if open.any() => Err("the arguments cannot be split into words: a Jinja bracket is not closed".to_owned()),
        None => Ok(words),
    }
}

/// What has been opened and not closed yet.
#[derive(Default)]
struct Open {
    quote: Option<char>,
    brackets: [usize; 3],
}

impl Open {
    fn any(&self) -> bool {
        self.quote.is_some() || self.brackets != [0; 3]
    }

    fn pass(&mut self, piece: &str) {
        for (at, quote) in piece.char_indices().filter(|(_, c)| matches!(c, '"' | '\'')) {
            if !piece[..at].ends_with('\\') && self.quote.is_none_or(|open| open == quote) {
                self.quote = self.quote.xor(Some(quote));
            }
        }
        for (depth, (opening, closing)) in self.brackets.iter_mut().zip(JINJA_BRACKETS) {
            *depth = (*depth + piece.matches(opening).count()).saturating_sub(piece.matches(closing).count());
        }
    }
}

/// Without the quotes that enclose it, if any do.
pub fn unquote(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).filter(|inner| !inner.ends_with('\\')).unwrap_or(text)
}

/// Decodes those of Python's escapes that are well formed, and keeps any other backslash.
fn decode_escapes(word: &str) -> String {
    let (mut decoded, mut rest) = (String::with_capacity(word.len()), word);
    while let Some((before, after)) = rest.split_once('\\') {
        let (character, length) = escape(after).unwrap_or(('\\', 0));
        decoded.push_str(before);
        decoded.push(character);
        rest = &after[length..];
    }
    decoded + rest
}

/// The character that the text after a backslash stands for, and that text's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let digits = match text.chars().next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        letter => return Some((b"\\'\"\x07\x08\x0c\n\r\t\x0b"["\\'\"abfnrtv".find(letter)?] as char, 1)),
    };
    let code = text.get(1..=digits).filter(|code| !code.starts_with('+'))?;
    Some((char::from_u32(u32::from_str_radix(code, 16).ok()?)?, digits + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str, check_raw: bool) -> Vec<String> {
        parse_kv(text, check_raw).unwrap().iter().map(|(key, value)| format!("{key}:{value}")).collect()
    }

    #[test]
    fn quotes_and_jinja_keep_a_value_together() {
        assert_eq!(pairs(r#"a="x y" b={{ c | d('e f') }} g=h\ni"#, false), ["a:x y", "b:{{ c | d('e f') }}", "g:h\ni"]);
    }

    #[test]
    fn a_command_keeps_its_spacing_and_gives_up_its_options() {
        assert_eq!(pairs("A=1 run  it\n  next chdir=/tmp", true), ["chdir:/tmp", "_raw_params:A=1 run  it\n  next"]);
    }

    #[test]
    fn what_is_left_open_is_an_error() {
        assert!(split_args("echo it's").is_err());
        assert!(split_args("a={{ b").is_err());
    }
}
