//! Filters with regular expressions.

use crate::prelude::*;

pub const FILTERS: Table = &[
    entry("regex_replace", replace, "The text with the matches of a pattern replaced."),
    entry("regex_search", search, "The first match of a pattern or the groups named, or null."),
    entry("regex_findall", findall, "Every match of a pattern, or its groups."),
    entry("regex_escape", escape, "The text as a pattern that matches only itself."),
];

fn subject<'a>(context: &dyn Context, value: &'a Value) -> Outcome<std::borrow::Cow<'a, Text>> {
    if context.dialect().regex_filters_need_strings() {
        value.expect_str()?;
    }
    decoded_text(value)
}

fn replace(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [source, replacement, ignorecase, multiline, count, mandatory] =
        args.bind(["pattern", "replacement", "ignorecase", "multiline", "count", "mandatory_count"])?;
    absent_if(!context.dialect().regex_replace_takes_multiline(), &[multiline])?;
    absent_if(!context.dialect().regex_replace_takes_count(), &[count, mandatory])?;
    let most = match count.int_or(0)? {
        0 => usize::MAX,
        count => count.try_into().unwrap_or(0),
    };
    refuse_markup(value)?;
    let subject = decoded_text(value)?;
    let (replaced, made) = pattern(context, source.str_or("")?, ignorecase, multiline)?.substitute(
        &subject,
        replacement.str_or("")?,
        most,
    )?;
    match mandatory.if_truthy()? {
        Some(wanted) if *wanted != made.into() => bail!("the pattern has to match {wanted} times, and matches {made}"),
        _ => Ok(replaced.into()),
    }
}

fn search(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let source = args.positional.first().or(args.get("regex")).required("regex")?.expect_str()?;
    let group_name = |reference| {
        let found = fixed_pattern(r"\\g<(\S+)>|\\(\d+)")?.match_start(Value::expect_str(reference)?)?;
        let found = found.ok_or_else(|| reference.mismatch(r"a group such as \1 or \g<name>"))?;
        Outcome::Ok((found.group(1), found.group(2)))
    };
    let references = args.positional.iter().skip(1).map(group_name).collect::<Outcome<Vec<_>>>()?;
    let (pattern, subject) =
        (pattern(context, source, args.get("ignorecase"), args.get("multiline"))?, subject(context, value)?);
    let Some(found) = pattern.search(&subject)? else { return Ok(Value::None) };
    if references.is_empty() {
        return Ok(found.as_str().into());
    }
    let group = |(name, number): (Option<&str>, Option<&str>)| {
        let number = name.map_or_else(|| number?.parse().ok(), |name| pattern.group_named(name));
        match number.filter(|&number| number <= pattern.group_count()) {
            Some(number) => Ok(found.group(number).map_or(Value::None, Value::from)),
            None => bail!("the pattern has no such group"),
        }
    };
    references.into_iter().map(group).collect()
}

fn findall(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [source, multiline, ignorecase] = args.bind(["regex", "multiline", "ignorecase"])?;
    let (pattern, subject) =
        (pattern(context, source.required("regex")?.expect_str()?, ignorecase, multiline)?, subject(context, value)?);
    let item = |found: python::regex::Match| match pattern.group_count() {
        only @ (0 | 1) => found.group(only).unwrap_or("").into(),
        _ => Value::tuple(found.groups().map(|group| group.unwrap_or("").into()).collect()),
    };
    pattern.find_iter(&subject).map(|found| found.map(item)).collect()
}

fn escape(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    match args.bind(["re_type"])?[0].str_or("python")? {
        "python" => Ok(python::regex::escape(&subject(context, value)?).into()),
        "posix_basic" => {
            let backslash = |c| "[].^$*\\".contains(c).then_some('\\');
            Ok(decoded_text(value)?
                .chars()
                .flat_map(|c| backslash(c).into_iter().chain([c]))
                .collect::<String>()
                .into())
        }
        other => bail!("Ansible cannot escape for '{other}'"),
    }
}
