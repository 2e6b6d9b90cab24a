//! String literals, which Ansible and Jinja2 read differently from minijinja.

/// Hides every backslash, and the quote that it escapes, from minijinja's lexer. Offsets stay the same,
/// so literals and template data can be cut from the original.
pub fn mask_escapes(source: &str) -> String {
    let mut masked = String::with_capacity(source.len());
    let mut escaped = false;
    for c in source.chars() {
        masked.push(if c == '\\' || (escaped && matches!(c, '\'' | '"')) { '$' } else { c });
        escaped = c == '\\' && !escaped;
    }
    masked
}

/// Whether a backslash stands before the kind of quote that the literal is written in.
pub fn escapes_its_quote(written: &str) -> bool {
    let quote = written.chars().next().unwrap_or('"');
    written.replace("\\\\", "").contains(&format!("\\{quote}"))
}

/// The value of one or more adjacent string literals.
pub fn decode(written: &str, literal_backslashes: bool) -> Result<String, &'static str> {
    let mut value = String::with_capacity(written.len());
    let mut chars = written.chars().peekable();
    let mut quote = None;
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            (_, None) => {}
            (_, Some(open)) if c == open => quote = None,
            ('\\', _) if literal_backslashes => value.extend([c].into_iter().chain(chars.next())),
            ('\\', _) => push_escape(&mut value, &mut chars)?,
            _ => value.push(c),
        }
    }
    Ok(value)
}

/// Python's `unicode-escape`, after the backslash.
fn push_escape(value: &mut String, chars: &mut std::iter::Peekable<std::str::Chars>) -> Result<(), &'static str> {
    let Some(c) = chars.next() else { return Ok(()) };
    let code = match c {
        '\n' => return Ok(()),
        '\\' | '\'' | '"' => c as u32,
        'a' => 7,
        'b' => 8,
        't' => 9,
        'n' => 10,
        'v' => 11,
        'f' => 12,
        'r' => 13,
        '0'..='7' => std::iter::from_fn(|| chars.next_if(|digit| digit.is_digit(8)))
            .take(2)
            .fold(c as u32 - '0' as u32, |code, digit| code * 8 + (digit as u32 - '0' as u32)),
        'x' | 'u' | 'U' => {
            let digits = if c == 'x' {
                2
            } else if c == 'u' {
                4
            } else {
                8
            };
            (0..digits)
                .try_fold(0u32, |code, _| Some(code << 4 | chars.next()?.to_digit(16)?))
                .ok_or("a string has an escape with too few hexadecimal digits")?
        }
        _ => {
            value.push('\\');
            c as u32
        }
    };
    value.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_pythons_unless_backslashes_are_literal() {
        assert_eq!(decode(r#"'a\n\1\.' "\x41\'""#, false).unwrap(), "a\n\u{1}\\.A'");
        assert_eq!(decode(r"'a\n\1'", true).unwrap(), r"a\n\1");
        assert!(decode(r"'\x4'", false).is_err());
    }

    #[test]
    fn masking_keeps_offsets_and_closing_quotes() {
        assert_eq!(mask_escapes(r"'é\'\\' \d"), "'é$$$$' $d");
    }
}
