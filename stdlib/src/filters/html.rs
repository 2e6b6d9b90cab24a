//! Filters that write or read HTML.

use crate::prelude::*;

pub const FILTERS: Table = &[
    jinja("escape e", escape, "The text with HTML's special characters escaped, unless it is marked safe."),
    jinja("forceescape", forceescape, "The text with HTML's special characters escaped, even if it is marked safe."),
    jinja("safe", safe, "The text, marked as needing no escaping."),
    jinja("striptags", striptags, "The text without tags, and with single spaces."),
    jinja("xmlattr", xmlattr, "A dict as the attributes of a tag.").accepting(Accepts::PARTIAL),
    jinja("urlize", urlize, "The text with its addresses turned into links."),
];

fn escaped(value: &Value) -> Outcome<Text> {
    Ok(text::escape_html(&*soft_text(value)?))
}

fn escape(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(escaped(value)?.into())
}

fn forceescape(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    escape(context, &value.to_text()?.into(), args)
}

fn safe(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    Ok(soft_text(value)?.marked(Mark::Markup).into())
}

fn striptags(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let mut plain = value.to_text()?.to_string();
    // The older filter takes a comment of several lines for a tag, which ends at the first `>`.
    let old = context.dialect().has_jinja2_2_filters();
    let passes: &[&str] = if old { &["<!--.*?-->|<[^>]*>"] } else { &["(?s)<!--.*?-->", "<[^>]*>"] };
    for markup in passes {
        plain = fixed_pattern(markup)?.substitute(&plain, "", usize::MAX)?.0;
    }
    let spaced = text::join(" ", text::words(&plain).map(Ok))?;
    Ok(html_escape::decode_html_entities(&spaced).as_ref().into())
}

fn xmlattr(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [autospace] = args.bind(["autospace"])?;
    let mut attributes = String::new();
    for (name, item) in value.expect_dict()?.entries()? {
        if unless_intercepted(context, item)?.is_undefined() || item.is_none() {
            continue;
        }
        if !context.dialect().has_jinja2_2_filters()
            && name.expect_str()?.contains(|c: char| c.is_ascii_whitespace() || "/>=".contains(c))
        {
            bail!("{name} cannot name an attribute");
        }
        attributes.extend([" ", &escaped(name)?, "=\"", &escaped(item)?, "\""]);
    }
    Ok(if autospace.flag_or(true)? { &attributes } else { attributes.strip_prefix(' ').unwrap_or("") }.into())
}

/// Splits a word into opening brackets, what may be an address, and closing punctuation that it does not need.
fn unwrapped(word: &str) -> (&str, &str, &str) {
    let (mut start, mut end) = (0, word.len());
    while let Some(opening) = ["(", "&lt;"].iter().find(|opening| word[start..].starts_with(**opening)) {
        start += opening.len();
    }
    while let Some(closing) = [")", ".", ",", "&gt;"].iter().find(|closing| word[start..end].ends_with(**closing)) {
        end -= closing.len();
    }
    for (opening, closing) in [("(", ")"), ("&lt;", "&gt;")] {
        let [opened, closed] = [opening, closing].map(|bracket| word[start..end].matches(bracket).count());
        if let Some((at, _)) = word[end..].match_indices(closing).take(if opened > closed { opened } else { 0 }).last()
        {
            end += at + closing.len();
        }
    }
    (&word[..start], &word[start..end], &word[end..])
}

fn urlize(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [limit, nofollow, target, rel, schemes] =
        args.bind(["trim_url_limit", "nofollow", "target", "rel", "extra_schemes"])?;
    if context.dialect().has_jinja2_2_filters() || schemes.given().is_some() {
        return Err(Fault::unsupported("urlize with extra schemes, or in Jinja2 2.11"));
    }
    let named = r"(https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[\w%]{2,59})";
    let well_known = r"([\w%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)";
    let numeric = r"https?://(\d{1,3}(\.\d{1,3}){3}|\[([\da-f]{0,4}:){2}([\da-f]{0,4}:?){1,6}\])";
    let web = fixed_pattern(&format!(r"(?i)({named}|{well_known}|{numeric})(:\d{{1,5}})?([/?#]\S*)?"))?;
    let mail = fixed_pattern(r"\S+@\w[\w.-]*\.\w+")?;
    let mut relations: std::collections::BTreeSet<_> =
        text::words(rel.if_truthy()?.str_or("")?).chain(["noopener"]).collect();
    relations.extend(nofollow.flag_or(false)?.then_some("nofollow"));
    let mut attributes = format!(" rel=\"{}\"", &*escaped(&Vec::from_iter(relations).join(" ").into())?);
    if let Some(target) = target.if_truthy()? {
        attributes += &format!(" target=\"{}\"", &*escaped(target)?);
    }
    let limit = limit.given().int_or(i64::MAX)?;
    let mut linked = String::new();
    for piece in escaped(value)?.split_inclusive(python::is_space) {
        let word = piece.trim_end_matches(python::is_space);
        let (head, middle, tail) = unwrapped(word);
        let mailbox = middle
            .strip_prefix("mailto:")
            .or(Some(middle).filter(|bare| !bare.contains(':') && !bare.starts_with("www.") && !bare.starts_with('@')));
        let link = if web.matches_whole(middle)? {
            let scheme = if middle.starts_with("http://") || middle.starts_with("https://") { "" } else { "https://" };
            let shown = ops::slice(&middle.into(), &Value::None, &limit.into(), &Value::None)?.to_text()?;
            let ellipsis = if middle.chars().count() as i64 > limit { "..." } else { "" };
            format!("<a href=\"{scheme}{middle}\"{attributes}>{shown}{ellipsis}</a>")
        } else if let Some(mailbox) = mailbox
            && mail.matches_whole(mailbox)?
        {
            format!("<a href=\"mailto:{mailbox}\">{mailbox}</a>")
        } else {
            middle.into()
        };
        linked.extend([head, &link, tail, &piece[word.len()..]]);
    }
    Ok(linked.into())
}
