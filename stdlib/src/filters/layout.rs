//! Filters that lay text out in lines and columns.

use std::collections::VecDeque;

use crate::prelude::*;

pub const FILTERS: Table = &[
    jinja("center", center, "The text in the middle of a field."),
    jinja("indent", indent, "The text with its lines indented, apart from the first."),
    jinja("truncate", truncate, "The text cut to a length, with `...` at its end."),
    jinja("wordwrap", wordwrap, "The text broken into lines of a width.").accepting(Accepts::PARTIAL),
    entry("comment", comment, "The text as a comment, in one of several styles."),
];

fn center(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let source = soft_text(value)?;
    Ok(text::like(&source, text::center(&source, args.bind(["width"])?[0].int_or(80)?, ' ')?))
}

fn indent(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [width, first, blank, indentfirst] = args.bind(["width", "first", "blank", "indentfirst"])?;
    let old = context.dialect().has_jinja2_2_filters();
    if indentfirst.is_some() && !old {
        return Err(Fault::type_error("'indentfirst' is now called 'first'"));
    }
    let margin = match width.and_then(Value::as_str).filter(|_| !old) {
        Some(margin) => margin.into(),
        None => text::pad("", width.int_or(4)?, ' ', |_| 0)?,
    };
    let (first, blank) = (indentfirst.given().or(first).flag_or(false)?, blank.flag_or(false)?);
    let whole = value.expect_str()?.to_owned() + "\n";
    let lines = text::split_lines(&whole, false).enumerate().map(|(at, line)| {
        let indented = if at == 0 { first } else { blank || !line.is_empty() };
        Ok([if indented { &margin } else { "" }, line].concat())
    });
    Ok(text::like(&*soft_text(value)?, text::join("\n", lines)?))
}

fn truncate(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [length, killwords, end, leeway] = args.bind(["length", "killwords", "end", "leeway"])?;
    let (length, end, leeway) = (length.int_or(255)?, end.str_or("...")?, leeway.given().int_or(5)?);
    let (Ok(room), Ok(leeway)) =
        (usize::try_from(length.saturating_sub(end.chars().count() as i64)), usize::try_from(leeway))
    else {
        bail!("the length is shorter than the ending, or the leeway is negative");
    };
    if value.length()? <= length as usize + leeway {
        return Ok(value.clone());
    }
    let cut: String = value.expect_str()?.chars().take(room).collect();
    let kept = if killwords.flag_or(false)? { &cut } else { cut.rsplit_once(' ').map_or(&*cut, |(words, _)| words) };
    Ok(text::like(&*soft_text(value)?, [kept, end].concat()))
}

/// Runs of blanks, and words, which may also end after a hyphen or around a dash.
fn chunks(line: &[char], at_hyphens: bool) -> VecDeque<&[char]> {
    let is = |at: usize, offset: isize, holds: &dyn Fn(char) -> bool| {
        at.checked_add_signed(offset).and_then(|at| line.get(at)).is_some_and(|&c| holds(c))
    };
    let blank = |c: char| c.is_ascii_whitespace() || c == '\x0b';
    let word = |c: char| c.is_alphanumeric() || c == '_';
    let (letter, hyphen) = (|c: char| word(c) && !c.is_numeric(), |c: char| c == '-');
    let dash_at = |at: usize| {
        let length = line[at..].iter().take_while(|&&c| c == '-').count();
        (length > 1 && is(at, -1, &|c| word(c) || "!\"'&.,?".contains(c)) && is(at + length, 0, &word))
            .then_some(length)
    };
    let after_hyphen = |at: usize| {
        let before = is(at, -2, &letter) && (is(at, -3, &letter) || (is(at, -3, &hyphen) && is(at, -4, &letter)));
        let after = is(at, 0, &letter) && (is(at, 1, &letter) || (is(at, 1, &hyphen) && is(at, 2, &letter)));
        is(at, -1, &hyphen) && before && after
    };
    let (mut chunks, mut start) = (VecDeque::new(), 0);
    while start < line.len() {
        let ends = |&at: &usize| {
            blank(line[at]) != blank(line[start]) || (at_hyphens && (after_hyphen(at) || dash_at(at).is_some()))
        };
        let dash = dash_at(start).filter(|_| at_hyphens).map(|length| start + length);
        let end = dash.or_else(|| (start + 1..line.len()).find(ends)).unwrap_or(line.len());
        chunks.push_back(&line[start..end]);
        start = end;
    }
    chunks
}

struct Wrapping {
    width: usize,
    breaks_long_words: bool,
    at_hyphens: bool,
    /// Whether a word that is too long is cut at a hyphen, if it has one.
    cuts_at_hyphens: bool,
}

impl Wrapping {
    /// Python's `textwrap.wrap`.
    fn wrap(&self, line: &str) -> Vec<String> {
        let chars: Vec<char> = line.chars().collect();
        let is_blank = |chunk: &&[char]| chunk.iter().all(|&c| python::is_space(c));
        let (mut rest, mut lines) = (chunks(&chars, self.at_hyphens), Vec::new());
        while !rest.is_empty() {
            if !lines.is_empty() && rest.front().is_some_and(is_blank) {
                rest.pop_front();
            }
            let (mut taken, mut room) = (Vec::new(), self.width);
            while let Some(chunk) = rest.front().filter(|chunk| chunk.len() <= room) {
                room -= chunk.len();
                taken.extend(rest.pop_front());
            }
            if let Some(long) = rest.front_mut().filter(|chunk| chunk.len() > self.width) {
                if self.breaks_long_words {
                    let hyphen = long[..room].iter().rposition(|&c| c == '-');
                    let hyphen = hyphen.filter(|&at| self.cuts_at_hyphens && long[..at].iter().any(|&c| c != '-'));
                    let (head, tail) = long.split_at(hyphen.map_or(room, |at| at + 1));
                    taken.push(head);
                    *long = tail;
                } else if taken.is_empty() {
                    taken.extend(rest.pop_front());
                }
            }
            taken.pop_if(|last| is_blank(last));
            if !taken.is_empty() {
                lines.push(taken.concat().into_iter().collect());
            }
        }
        lines
    }
}

fn wordwrap(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [width, long_words, newline, hyphens] =
        args.bind(["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    if long_words.is_some_and(Value::is_undefined) {
        return Err(Fault::unsupported("wordwrap with an undefined option, which only a long word would meet"));
    }
    let old = context.dialect().has_jinja2_2_filters();
    let newline = if old { newline.if_truthy()? } else { newline.given() }.str_or("\n")?;
    let paragraphs = text::split_lines(value.expect_str()?, false).map(|paragraph| {
        let wrapping = Wrapping {
            width: width
                .int_or(79)?
                .try_into()
                .ok()
                .filter(|&width| width > 0)
                .ok_or_else(|| Fault::error("the width has to be positive"))?,
            breaks_long_words: long_words.flag_or(true)?,
            at_hyphens: matches!(hyphens, None | Some(Value::Bool(true))),
            cuts_at_hyphens: !old && hyphens.flag_or(true)?,
        };
        text::join(newline, wrapping.wrap(paragraph).into_iter().map(Ok))
    });
    Ok(text::join(newline, paragraphs)?.into())
}

fn comment(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let style = Args::of(args.positional).bind(["style"])?[0].or(args.get("style"));
    let (beginning, decoration, end) = match style.str_or("plain")? {
        "plain" => ("", "# ", ""),
        "erlang" => ("", "% ", ""),
        "c" => ("", "// ", ""),
        "cblock" => ("/*", " * ", " */"),
        "xml" => ("<!--", " - ", "-->"),
        other => bail!("'{other}' is not a style of comment"),
    };
    let (decoration, newline) = (args.get("decoration").str_or(decoration)?, args.get("newline").str_or("\n")?);
    let bare = decoration.trim_end_matches(python::is_space);
    let line = |name, default: &str| match args.get(name) {
        Some(given) => Outcome::Ok(if given.truthy()? { given.to_text()?.to_string() } else { String::new() }),
        None => Ok(default.to_owned()),
    };
    let repeated = |text: String, count: &Value| ops::mul(&text.into(), count)?.to_text();
    let terminated = |line: String| if line.is_empty() { line } else { line + newline };
    let prefix = Some(line("prefix", bare)?).filter(|prefix| prefix != newline).map_or(newline.into(), terminated);
    let prefix_count = args.get("prefix_count").map_or(Ok(Value::Int(1)), |count| {
        super::numbers::float_of(count)?.map_or_else(|| Err(count.mismatch("a number")), python::float_to_int)
    })?;
    let body =
        decoration.to_owned() + &text::replace(value.expect_str()?, newline, &[newline, decoration].concat(), -1)?;
    let postfix = [newline, args.get("postfix").str_or(bare)?].concat();
    let end = line("end", end)?;
    let parts = [
        &*terminated(line("beginning", beginning)?),
        &repeated(prefix, &prefix_count)?,
        &body.replace(&[decoration, newline].concat(), &[bare, newline].concat()),
        &repeated(postfix, args.get("postfix_count").unwrap_or(&Value::Int(1)))?,
        if end.is_empty() { "" } else { newline },
        &end,
    ];
    Ok(parts.concat().into())
}
