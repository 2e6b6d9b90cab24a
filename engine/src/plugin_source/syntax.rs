//! Python source as statements of token trees, without comments.

use std::ops::Range;

/// Python's own limit.
const DEEPEST: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// A string literal as written, without its quotes.
    Text {
        body: &'a str,
        is_formatted: bool,
        is_raw: bool,
    },
    Operator(&'a str),
    /// An opening bracket, and all up to the closing one.
    Group(char, Vec<Token<'a>>),
}

/// A logical line.
#[derive(Debug)]
pub struct Statement<'a> {
    pub indent: usize,
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Token<'a> {
    /// The value of a string literal that is what it looks like.
    pub fn plain_text(&self) -> Option<&'a str> {
        match self {
            Self::Text { body, is_formatted: false, .. } if !body.contains('\\') => Some(body),
            _ => None,
        }
    }

    /// The value of any string literal that computes nothing.
    pub fn text_value(&self) -> Option<String> {
        match self {
            Self::Text { body, is_formatted: false, is_raw: true } => Some((*body).to_owned()),
            Self::Text { body, is_formatted: false, .. } => {
                let mut text = String::new();
                crate::python::unescape(body, false, &mut text).map(|()| text)
            }
            _ => None,
        }
    }
}

/// `None` if the brackets or quotes do not match.
pub fn parse(source: &str) -> Option<Vec<Statement<'_>>> {
    let (mut statements, mut tokens, mut open) = (Vec::new(), Vec::new(), Vec::new());
    let (mut rest, mut indent) = (source.trim_start_matches('\u{feff}'), 0);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
        let mut length = first.len_utf8();
        match first {
            '#' => length = rest.find('\n').unwrap_or(rest.len()),
            '\\' => length = rest.find('\n')? + 1,
            '\n' | ';' if open.is_empty() => {
                statements
                    .extend((!tokens.is_empty()).then(|| Statement { indent, tokens: std::mem::take(&mut tokens) }));
                if first == '\n' {
                    indent = rest[1..].bytes().take_while(|byte| b" \t".contains(byte)).count();
                }
            }
            '(' | '[' | '{' if open.len() == DEEPEST => return None,
            '(' | '[' | '{' => open.push((first, std::mem::take(&mut tokens))),
            ')' | ']' | '}' => {
                let (bracket, outer) = open.pop()?;
                let group = Token::Group(bracket, std::mem::replace(&mut tokens, outer));
                tokens.push(group);
            }
            _ if first.is_whitespace() => {}
            _ if word.chars().all(|c| "rRbBuUfF".contains(c)) && rest[word.len()..].starts_with(['\'', '"']) => {
                let quoted = &rest[word.len()..];
                let (body, end) = string_literal(quoted)?;
                let (is_formatted, is_raw) = (word.contains(['f', 'F']), word.contains(['r', 'R']));
                tokens.push(Token::Text { body: &quoted[body], is_formatted, is_raw });
                length = word.len() + end;
            }
            _ if !word.is_empty() => {
                tokens.push(Token::Word(word));
                length = word.len();
            }
            _ => {
                if rest.starts_with("**") || ("=!<>+-*/|&%^:".contains(first) && rest[1..].starts_with('=')) {
                    length = 2;
                }
                tokens.push(Token::Operator(&rest[..length]));
            }
        }
        rest = &rest[length..];
    }
    statements.extend((!tokens.is_empty()).then_some(Statement { indent, tokens }));
    open.is_empty().then_some(statements)
}

/// The body of the literal that a string starts with, and where the literal ends.
fn string_literal(text: &str) -> Option<(Range<usize>, usize)> {
    let bytes = text.as_bytes();
    let quote = &bytes[..if bytes.starts_with(&[bytes[0]; 3]) { 3 } else { 1 }];
    let mut at = quote.len();
    while !bytes.get(at..)?.starts_with(quote) {
        at += if bytes.get(at)? == &b'\\' { 2 } else { 1 };
    }
    Some((quote.len()..at, at + quote.len()))
}

/// The parts between commas, other than those among the parameters of a lambda.
pub fn items<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut in_parameters = false;
    let separates = move |token: &Token| {
        in_parameters = *token == Token::Word("lambda") || (in_parameters && *token != Token::Operator(":"));
        !in_parameters && *token == Token::Operator(",")
    };
    tokens.split(separates).filter(|item| !item.is_empty())
}

/// Where a token stands.
#[derive(Clone, Copy)]
pub struct Cursor<'t, 'a> {
    /// The bracket around it.
    pub inside: Option<char>,
    pub before: &'t [Token<'a>],
    pub token: &'t Token<'a>,
    pub after: &'t [Token<'a>],
}

/// Visits every token, at any depth.
pub fn walk<'t, 'a>(tokens: &'t [Token<'a>], inside: Option<char>, visit: &mut dyn FnMut(Cursor<'t, 'a>)) {
    for (at, token) in tokens.iter().enumerate() {
        visit(Cursor { inside, before: &tokens[..at], token, after: &tokens[at + 1..] });
        if let Token::Group(bracket, inner) = token {
            walk(inner, Some(*bracket), visit);
        }
    }
}

/// The keys of `{"a": 1}` or `dict(a=1)`, with `None` for each part that does not show its keys.
pub fn dict_keys<'a>(expression: &[Token<'a>]) -> Vec<Option<&'a str>> {
    let key = |entry: &[Token<'a>]| match entry {
        [key, Token::Operator(":"), ..] => key.plain_text(),
        _ => None,
    };
    match expression {
        [Token::Group('{', entries)] => items(entries).map(key).collect(),
        [Token::Word("dict"), Token::Group('(', arguments)] => argument_keys(arguments),
        _ => vec![None],
    }
}

/// The keys that `dict` or `update` is given.
pub fn argument_keys<'a>(arguments: &[Token<'a>]) -> Vec<Option<&'a str>> {
    let keys = |argument: &[Token<'a>]| match argument {
        [Token::Word(name), Token::Operator("="), ..] => vec![Some(*name)],
        _ => dict_keys(argument),
    };
    items(arguments).flat_map(keys).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_hide_what_is_in_them() {
        let statements = parse("a = '''\n) # ''' # '\nif b:\n  c(\n1); d = r'\\'' \\\n + é\n").unwrap();
        let shapes: Vec<_> = statements.iter().map(|statement| (statement.indent, statement.tokens.len())).collect();
        assert_eq!(shapes, [(0, 3), (0, 3), (2, 2), (2, 5)]);
    }

    #[test]
    fn broken_source_is_refused() {
        for source in ["f(", "f)", "'a", "'a\\", "\\", &"(".repeat(100_000)] {
            assert!(parse(source).is_none(), "{source}");
        }
    }
}
