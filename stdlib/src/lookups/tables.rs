//! Lookups of values in INI and CSV files.

use playsim_engine::kv;

use super::files::find;
use super::{Lookups, switch, whole_number};
use crate::formats::{Csv, Ini, IniSyntax};
use crate::prelude::*;

pub const LOOKUPS: Lookups = &[
    lookup("ini", ini, "Values of an INI or Java properties file."),
    lookup("csvfile", csvfile, "A cell of a CSV or TSV file, from the row with a key."),
];

/// The options given by name, over which those written inside a term are laid.
struct Options {
    names: Vec<&'static str>,
    values: Dict,
}

impl Options {
    fn new(context: &dyn Context, args: Args, names: &'static [&'static str]) -> Self {
        let named = if context.dialect().table_lookups_take_keywords() { args.named } else { &[] };
        let exists = |name: &str| match name {
            "keycol" => context.dialect().csvfile_takes_keycol(),
            "interpolation" => context.dialect().ini_takes_interpolation(),
            _ => true,
        };
        let values = named.iter().filter(|(name, _)| exists(name)).cloned().collect();
        Self { names: names.iter().copied().filter(|name| exists(name)).collect(), values }
    }

    fn set(&mut self, name: &str, value: &str) -> Outcome<()> {
        if !self.names.contains(&name) {
            bail!("'{name}' is not one of the options {}", self.names.join(", "));
        }
        self.values.insert(name, value.into());
        Ok(())
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name).given()
    }

    fn read_file(&self, context: &mut dyn Context, default: &str) -> Outcome<String> {
        let path = find(context, "files", self.get("file").unwrap_or(&default.into()))?;
        python::codec::decode(&context.read_file(&path)?, self.get("encoding").str_or("utf-8")?, "surrogateescape")
    }
}

/// The key of a term such as `user section=db file=app.ini`, where a value runs up to the next option.
fn ini_key(term: &str, options: &mut Options) -> Outcome<String> {
    let mut phrases: Vec<String> = Vec::new();
    for word in text::words(term) {
        match phrases.last_mut().filter(|_| !options.names.iter().any(|name| word.contains(&format!("{name}=")))) {
            Some(phrase) => phrase.extend([" ", word]),
            None => phrases.push(word.into()),
        }
    }
    let mut key = None;
    for phrase in &phrases {
        match phrase.split('=').collect::<Vec<_>>()[..] {
            [name, value] => options.set(name, value)?,
            [only] => key = key.or(Some(only)),
            _ => bail!("an option of the ini lookup has two equals signs"),
        }
    }
    key.map(str::to_owned).ok_or_else(|| Fault::error("the ini lookup needs a key"))
}

fn ini(context: &mut dyn Context, args: Args) -> Outcome {
    let names =
        &["type", "file", "section", "re", "encoding", "default", "case_sensitive", "allow_no_value", "interpolation"];
    let (mut options, mut values) = (Options::new(context, args, names), Vec::new());
    let (case_sensitive, interpolates) =
        (switch(options.get("case_sensitive"), false), switch(options.get("interpolation"), true));
    let allows_bare_keys = switch(options.get("allow_no_value").or(options.get("allow_none")), false);
    let old = !context.dialect().table_lookups_take_keywords();
    for term in args.positional {
        let key = ini_key(term.expect_str()?, &mut options)?;
        let (contents, mut section) =
            (options.read_file(context, "ansible.ini")?, options.get("section").str_or("global")?);
        let mut header = "";
        if options.get("type").str_or("ini")? == "properties" {
            (header, section) = ("[java_properties]\n", "java_properties");
        }
        let file = Ini::parse(&[header, &contents].concat(), IniSyntax { case_sensitive, allows_bare_keys })?;
        let entries =
            file.entries(section).ok_or_else(|| Fault::error(format!("the file has no section '{section}'")))?;
        let value_of = |raw: &Value| {
            if interpolates && !raw.is_none() {
                file.interpolate(raw.expect_str()?, &entries, 0).map(Value::from)
            } else {
                Ok(raw.clone())
            }
        };
        if if old { options.get("re").flag_or(false)? } else { switch(options.get("re"), false) } {
            for (name, raw) in &entries {
                values.extend(
                    pattern(context, &key, None, None)?.matches_start(name.expect_str()?)?.then_some(value_of(raw)?),
                );
            }
            continue;
        }
        let default =
            options.values.get("default").cloned().unwrap_or_else(|| if old { Value::None } else { "".into() });
        extend(&mut values, &entries.get(&file.key(&key)).map_or(Ok(default), value_of)?);
    }
    Ok(values.into())
}

/// Adds a value that was found, or a default, which may be a list or nothing.
fn extend(values: &mut Vec<Value>, found: &Value) {
    values.extend(
        as_plain_list(found)
            .map_or(std::slice::from_ref(found), List::members)
            .iter()
            .filter(|value| !value.is_none())
            .cloned(),
    );
}

fn csvfile(context: &mut dyn Context, args: Args) -> Outcome {
    let names = &["col", "keycol", "default", "delimiter", "file", "encoding"];
    let (mut options, mut values) = (Options::new(context, args, names), Vec::new());
    if args.positional.is_empty() && context.dialect().csvfile_needs_a_term() {
        bail!("the csvfile lookup needs a key");
    }
    for term in args.positional {
        let mut pairs = kv::parse_kv(&term.to_text()?, false).map_err(Fault::error)?;
        let Some((_, key)) = pairs.pop_if(|(name, _)| name == kv::RAW_PARAMS) else {
            bail!("the csvfile lookup needs a key")
        };
        pairs.iter().try_for_each(|(name, value)| options.set(name, value))?;
        let delimiter = match options.get("delimiter").str_or("TAB")? {
            "TAB" => '\t',
            other => other.parse().map_err(|_| Fault::error("the delimiter has to be one character"))?,
        };
        let column = |name, default| options.get(name).map_or(Ok(default), whole_number).map(Value::Int);
        let mut found = options.get("default").cloned().unwrap_or_default();
        for row in (Csv { delimiter, skips_initial_space: false, strict: false })
            .rows(&options.read_file(context, "ansible.csv")?)?
        {
            let row = row.into();
            if index(&row, &column("keycol", 0)?)?.as_str() == Some(&key) {
                found = index(&row, &column("col", 1)?)?;
                break;
            }
        }
        extend(&mut values, &found);
    }
    Ok(values.into())
}
