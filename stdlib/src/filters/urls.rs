//! Filters on URLs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::prelude::*;

pub const FILTERS: Table = &[
    jinja("urlencode", urlencode, "A text escaped for a URL's path, or pairs as a query."),
    entry("urldecode", urldecode, "The text that a URL's escapes spell."),
    entry("urlsplit", urlsplit, "The parts of a URL, or one of them."),
];

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

fn urlencode(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    no_arguments(args)?;
    let field = |key: &Value, item: &Value| {
        let escaped =
            |part| Outcome::Ok(percent_encode(&encoded_bytes(part)?, IN_QUERY).to_string().replace("%20", "+"));
        Ok(format!("{}={}", escaped(key)?, escaped(item)?))
    };
    let pair = |pair: &Value| match &pair.iterate()?[..] {
        [key, item] => field(key, item),
        _ => Err(pair.mismatch("a pair")),
    };
    Ok(Value::from(match value {
        Value::Dict(dict) => text::join("&", dict.entries()?.iter().map(|(key, item)| field(key, item)))?,
        Value::List(_) | Value::Bytes(_) => text::join("&", value.iterate()?.iter().map(pair))?,
        _ => percent_encode(&encoded_bytes(value)?, IN_PATH).to_string(),
    }))
}

fn urldecode(_: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [encoding, errors] = args.bind(["encoding", "errors"])?;
    refuse_markup(value)?;
    let bytes: Vec<u8> = percent_decode_str(&value.expect_str()?.replace('+', " ")).collect();
    Ok(python::codec::decode(&bytes, encoding.str_or("utf-8")?, errors.str_or("replace")?)?.into())
}

/// What Python's `urlsplit` finds.
pub struct Url {
    pub scheme: String,
    pub netloc: String,
    path: String,
    query: String,
    fragment: String,
}

impl Url {
    pub fn parse(url: &str) -> Outcome<Self> {
        let url = url.trim_start_matches(|c| c <= ' ').replace(['\t', '\r', '\n'], "");
        let is_scheme = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        };
        let (scheme, rest) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", &url));
        let (netloc, rest) = rest
            .strip_prefix("//")
            .map_or(("", rest), |rest| rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len())));
        let bracketed = netloc.split_once('[').and_then(|(_, rest)| rest.split([']', '%']).next());
        if netloc.contains('[') != netloc.contains(']')
            || bracketed.is_some_and(|host| host.parse::<std::net::Ipv6Addr>().is_err() && !host.starts_with('v'))
        {
            bail!("the URL's brackets do not hold an IPv6 address");
        }
        let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        Ok(Self {
            scheme: scheme.to_lowercase(),
            netloc: netloc.into(),
            path: path.into(),
            query: query.into(),
            fragment: fragment.into(),
        })
    }
}

fn urlsplit(context: &mut dyn Context, value: &Value, args: Args) -> Outcome {
    let [wanted, _] = args.bind(["query", "alias"])?;
    if value.as_str().is_none() && !value.truthy()? {
        return Err(Fault::unsupported("urlsplit of an empty value that is not text"));
    }
    refuse_markup(value)?;
    let start = value.expect_str()?.split_once(':').map(|(start, _)| start.trim_start());
    if context.dialect().may_have_old_urlsplit() && start.is_some_and(|start| start.starts_with(char::is_numeric)) {
        return Err(Fault::unsupported("a URL whose scheme starts with a digit, where Python's releases differ"));
    }
    let url = Url::parse(value.expect_str()?)?;
    let (account, address) =
        url.netloc.rsplit_once('@').map_or((None, &*url.netloc), |(account, address)| (Some(account), address));
    let (host, port) = match address.split_once('[').and_then(|(_, rest)| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.split_once(':').map_or("", |(_, port)| port)),
        None => address.split_once(':').unwrap_or((address, "")),
    };
    let port = match port.parse::<u16>() {
        _ if port.is_empty() => Value::None,
        Ok(number) if !port.starts_with('+') => Value::Int(number.into()),
        _ => bail!("the URL's port is not a number from 0 to 65535"),
    };
    let optional = |text: Option<&str>| text.map_or(Value::None, Value::from);
    let parts = Value::dict([
        ("fragment", url.fragment.as_str().into()),
        ("hostname", optional(Some(&*host.to_lowercase()).filter(|host| !host.is_empty()))),
        ("netloc", url.netloc.as_str().into()),
        ("password", optional(account.and_then(|account| Some(account.split_once(':')?.1)))),
        ("path", url.path.as_str().into()),
        ("port", port),
        ("query", url.query.as_str().into()),
        ("scheme", url.scheme.as_str().into()),
        ("username", optional(account.and_then(|account| account.split(':').next()))),
    ]);
    wanted.if_truthy()?.map_or_else(|| Ok(parts.clone()), |name| index(&parts, name))
}
