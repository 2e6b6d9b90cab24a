//! Rewrites the few forms that Jinja2 accepts and minijinja's parser does not. Lines keep their numbers.

use std::ops::Range;

/// What `{% do x %}` is assigned to, since minijinja's `do` takes only a plain call.
pub const DO_TARGET: &str = "__do__";

/// A block inside a macro, which minijinja refuses, is spelt `{% with PREFIXname = scoped %}`.
pub const BLOCK_PREFIX: &str = "__block__";

/// A token of one tag, as far as the rewriting cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piece<'a> {
    Word(&'a str),
    Literal,
    Open,
    Close,
    Comma,
    Plus,
    Operator,
}

/// The inside of one `{{ }}` or `{% %}`.
pub struct Tag<'a> {
    pub is_statement: bool,
    pub pieces: Vec<(Piece<'a>, Range<usize>)>,
}

type Edit = (Range<usize>, String);

const OPERATOR_WORDS: [&str; 8] = ["and", "or", "not", "in", "is", "if", "elif", "else"];

/// The source with bare tuples, `do` of any expression, unary plus and blocks in macros spelt another way.
pub fn repaired(source: &str, tags: &[Tag]) -> Option<String> {
    let mut edits = Vec::new();
    let mut macro_depth = 0usize;
    for tag in tags {
        let pieces = tag.pieces.as_slice();
        let (Some((first, start)), Some((_, end))) = (pieces.first(), pieces.last()) else { continue };
        match (tag.is_statement, first) {
            (false, _) => parenthesize_tuple(pieces, &mut edits),
            (true, Piece::Word("if" | "elif")) => parenthesize_tuple(&pieces[1..], &mut edits),
            (true, Piece::Word("for")) => parenthesize_tuple(iterated(pieces), &mut edits),
            (true, Piece::Word("do")) => edits.push((start.clone(), format!("set {DO_TARGET} ="))),
            (true, Piece::Word("macro")) => macro_depth += 1,
            (true, Piece::Word("endmacro")) => macro_depth = macro_depth.saturating_sub(1),
            (true, Piece::Word("block")) if macro_depth > 0 => {
                if let [_, (Piece::Word(name), _), options @ ..] = pieces {
                    let scoped = options.iter().any(|(option, _)| *option == Piece::Word("scoped"));
                    edits.push((start.start..end.end, format!("with {BLOCK_PREFIX}{name} = {scoped}")));
                }
            }
            (true, Piece::Word("endblock")) if macro_depth > 0 => edits.push((start.start..end.end, "endwith".into())),
            _ => {}
        }
        for (at, (piece, range)) in pieces.iter().enumerate() {
            let follows_operand = match at.checked_sub(1).map(|before| pieces[before].0) {
                Some(Piece::Word(word)) => !OPERATOR_WORDS.contains(&word),
                before => matches!(before, Some(Piece::Literal | Piece::Close)),
            };
            if *piece == Piece::Plus && !follows_operand {
                edits.push((range.clone(), " - -".into()));
            }
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut text, mut done) = (String::new(), 0);
    for (range, replacement) in &edits {
        text.extend([source.get(done..range.start)?, replacement]);
        done = range.end;
    }
    (!edits.is_empty()).then(|| text + &source[done..])
}

/// The pieces that are inside no bracket, with their positions.
fn outermost<'a>(pieces: &[(Piece<'a>, Range<usize>)]) -> impl Iterator<Item = (usize, Piece<'a>)> {
    let mut depth = 0;
    pieces.iter().map(|(piece, _)| *piece).enumerate().filter(move |(_, piece)| {
        depth += i32::from(*piece == Piece::Open) - i32::from(*piece == Piece::Close);
        depth == 0
    })
}

/// What stands between `in` and the loop's filter.
fn iterated<'p, 'a>(pieces: &'p [(Piece<'a>, Range<usize>)]) -> &'p [(Piece<'a>, Range<usize>)] {
    let start = outermost(pieces).find(|(_, piece)| *piece == Piece::Word("in")).map_or(pieces.len(), |(at, _)| at + 1);
    let rest = &pieces[start..];
    let end = outermost(rest).find(|(_, piece)| matches!(piece, Piece::Word("if" | "recursive")));
    &rest[..end.map_or(rest.len(), |(at, _)| at)]
}

fn parenthesize_tuple(pieces: &[(Piece, Range<usize>)], edits: &mut Vec<Edit>) {
    if outermost(pieces).any(|(_, piece)| piece == Piece::Comma) {
        let (start, end) = (pieces[0].1.start, pieces[pieces.len() - 1].1.end);
        edits.extend([(start..start, "(".into()), (end..end, ")".into())]);
    }
}
