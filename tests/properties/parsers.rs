//! No input makes a parser or a builtin panic.

use std::path::Path;

use playsim_engine::assume::Assumptions;
use playsim_engine::config::Config;
use playsim_engine::dialect::Dialect;
use playsim_engine::inventory::{Extras, Inventory};
use playsim_engine::python::Literals;
use playsim_engine::value::Value;
use playsim_engine::{extra_vars, kv, python, vault, yaml};
use playsim_stdlib::Stdlib;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::damage::damaged;
use crate::sandbox::RELEASES;
use crate::sandbox::{Sandbox, evaluate, loader};
use crate::{grammar, holds};

fn survives<T>(cases: u32, samples: &'static [&'static str], read: impl Fn(&str, usize) -> T) {
    holds(cases, (damaged(select(samples)), 0..RELEASES), |(text, release)| {
        read(&text, release);
        Ok(())
    });
}

fn inventory(release: usize, name: &str, text: &str) -> Option<Inventory> {
    let extras = Extras { library: &Stdlib, extra_vars: &[] };
    Inventory::load(&loader(release, &[(name, text.as_bytes())]), &[name.to_owned()], extras).ok()
}

fn render(release: usize, template: &str, variables: &[(&'static str, Value)]) {
    let template = Value::from(template).with_templates(None);
    drop(evaluate(release, variables, |evaluator| evaluator.render(&template)));
}

#[test]
fn yaml_and_json() {
    const SAMPLES: &[&str] = &[
        "a: &x {b: [1, 0x1f, 0o7, 017, 1:30, 1_0.5e+3, .inf]}\nc: {<<: *x, ? [d] : ~}\n",
        "- 2001-12-14t21:59:43.10-05:00\n- 2002-12-14\n- 190:20:30.15\n- -0b101\n",
        "- !!binary aGk=\n- !!set {a}\n- !!omap [a: 1]\n- !!int '1'\n- !!float '1'\n- !!timestamp 2001-1-1 1:00:00",
        "a: !unsafe '{{ x }}'\nb: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  6162\nc: >-\n  x\n---\n",
        r#"{"a": [1, -2.5e3, true, null, NaN], "b": "\ud83d\ude00\n", "c": {"__ansible_unsafe": "x"}}"#,
    ];
    let loaders = Dialect::ALL.map(|dialect| dialect as usize).map(|release| loader(release, &[]));
    let file = playsim_engine::source::FileId::label("a sample");
    survives(3000, SAMPLES, |text, release| {
        (
            loaders[release].parse(text, file).map(|node| node.to_table()),
            yaml::from_yaml_all(text),
            yaml::from_json(text),
        )
    });
}

#[test]
fn inventories() {
    const INI: &[&str] = &[
        "a:22 x=1 y='[1, 2]' # c\n[web]\nw[01:03:2].x db-[a:c] \n[::1]:22\n[all:children]\nweb\n[web:vars]\nz={'a': 1}\n",
        "[a:children]\nb\n[b]\nh[1:2]:22 ansible_group_priority=1\n[b:vars]\nansible_group_priority=2\n",
    ];
    const YAML: &[&str] = &[
        "all:\n  hosts:\n    w[1:2]:22: {a: 1}\n  children:\n    db: {hosts: d, vars: {ansible_group_priority: 2}}\n",
        r#"{"_meta": {"hostvars": {"w": {"a": 1}}}, "web": {"hosts": ["w"], "children": ["x"], "vars": {}}}"#,
    ];
    const TOML: &[&str] = &["[web]\nchildren = ['db']\nvars = {a = 1979-05-27T07:32:00Z}\n[db.hosts]\nd = {p = 1.5}\n"];
    survives(600, INI, |text, release| inventory(release, "hosts", text));
    survives(300, YAML, |text, release| inventory(release, "hosts.yml", text));
    survives(150, TOML, |text, release| inventory(release, "hosts.toml", text));
}

#[test]
fn host_patterns() {
    let hosts = inventory(2, "hosts", "[web]\nw[1:5]\n[db]\nd1\n").unwrap();
    survives(2000, &["web[0:2]:&all:!d*", "web[-1],~(w|d)\\d+,db[1:]", "[::1]:22,w?"], |text, _| {
        hosts.select(&[text.to_owned()], &Default::default())
    });
}

#[test]
fn settings() {
    const SAMPLES: &[&str] = &[
        "[defaults]\nforks = 5 ; c\nroles_path: ~/a:$HOME/${b}\n  more\ngathering=smart\n[inventory]\nenable_plugins=ini, yaml",
    ];
    survives(300, SAMPLES, |text, release| {
        Config::load(&*Sandbox::with(&[("ansible.cfg", text.as_bytes())]), Dialect::ALL[release])
    });
}

#[test]
fn assumptions() {
    const SAMPLES: &[&str] = &[
        "facts: [{hosts: w*, os: debian-12, values: {a: 1}}]\nresults: [{args: {p: 1}, result: {rc: 1}}]",
        "default_ipv4.address=10.0.0.5",
    ];
    survives(300, SAMPLES, |text, release| {
        let (loader, mut all) = (loader(release, &[("a.yml", text.as_bytes())]), Assumptions::default());
        (all.add_file(&loader, Path::new("/project/a.yml")), all.add_fact(text))
    });
}

#[test]
fn arguments_and_literals() {
    const SAMPLES: &[&str] = &[
        r#"a=1 b="x y" c='{{ d | e("f") }}' {% if x %} g\=h \x41\u00e9 creates=/x"#,
        r#"{'a': [1, -0x1F, 1_0.5e3, (None,), {2}], "b": b'\x00\101' r'\n', 'c': '''\u00e9\N{DASH}''', 1: 1+2j}"#,
        "[!a-c]*?[]]",
    ];
    let loader = loader(Dialect::ALL.len() - 1, &[]);
    survives(4000, SAMPLES, |text, release| {
        drop((kv::parse_kv(text, release == 0), kv::unquote(text), extra_vars::load(&loader, &[text.to_owned()])));
        (
            python::literal_eval(
                text,
                [Literals::Python, Literals::WithJsonNames, Literals::WithArithmetic][release % 3],
            ),
            python::shlex_split(text, true),
            python::fnmatch(text, "d1x]"),
        )
    });
}

#[test]
fn a_damaged_vault_never_gives_other_text() {
    let sealed = vault::encrypt(b"secret", "password", &[7; 32], "label");
    holds(60, damaged(Just(sealed)), |text| {
        prop_assert!(vault::decrypt(&text, "password").ok().is_none_or(|plain| plain == b"secret"));
        Ok(())
    });
}

#[test]
fn templates() {
    let special = select(
        &[
            "#jinja2:trim_blocks:False,variable_start_string:'[%'\n[% 'a\\n\\x41' }} {#- c -#} {%+ raw %}{{{% endraw %}",
            "{% for x in 'a', \"b\" recursive %}{{- loop.cycle(1, 2) -}}{% endfor %}{{ 1_0.5e1 ** 2 }}{{ l[::2].0 }}",
            "{% macro m(a=1) %}{{ caller() }}{% endmacro %}{% call m() %}{% block b %}{% endblock %}{% endcall %}",
        ][..],
    );
    let samples = prop_oneof![grammar::template(), special.prop_map(String::from)];
    holds(4000, (damaged(samples), 0..RELEASES), |(text, release)| {
        render(release, &text, &[("n", 1_i64.into()), ("s", "é".into()), ("l", [1_i64.into()].into_iter().collect())]);
        Ok(())
    });
}

/// The small languages that filters, tests, lookups and methods parse.
#[test]
fn the_languages_of_builtins() {
    const USES: &[(&str, &str)] = &[
        ("'aé b1' | regex_findall(x)", r"(?i)(?P<n>[^\W\d-]+?)(?<=é)\s{1,2}(?P=n)?(?(1)b|\x41)\Z|$"),
        ("'aé b' | regex_replace('(?P<n>a)(.)', x)", r"\g<n>\2\n\101\g<0>"),
        ("x % {'a': 1.5}", "%(a)-+08.3f %(a)r %% %(a)5d"),
        ("x % (3, 1, 'é', 65)", "%*x %.1s %c"),
        ("x.format([1], 2.5, a='é')", "{0[0]:*^+#9,d} {1:.{0[0]}e} {a!r:>5} {{}}"),
        ("x | strftime(0, utc=true)", "%Y-%m-%d %-H:%M %j %%"),
        ("'2020-01-02 03:04 +0100' | to_datetime(x)", "%Y-%m-%d %H:%M %z"),
        ("x | to_datetime", "2020-01-02 03:04:05"),
        ("[x is version('1.0', '<'), x is version('1.0.0', '<', version_type='semver')]", "1.2.3-rc.1+b"),
        ("x is version('1.0', '<', strict=true)", "1.2.3a1"),
        ("x | human_to_bytes", "1.5 GB"),
        ("x | urlsplit", "https://u:p@[::1]:80/a?b#c"),
        ("[x | int(base=16), x | float]", " -0x1_f.5 "),
        ("x | ansible.utils.ipaddr('net')", "10.0.0.0/255.0.0.0"),
        ("'10.0.0.0/8' | ansible.utils.ipaddr(x)", "-1"),
        ("x | ansible.utils.ipmath(1)", "2001:db8::1/64"),
        ("{'a': [{'b': 1}]} | community.general.json_query(x)", "a[?b > `0`].{c: b} | [0:2:1] | sort_by(@, &c)[-1]"),
        ("query('sequence', x)", "start=1 end=0x10 stride=2 format=a%02d"),
        ("query('sequence', x)", "2-10/2:a%d"),
        ("[x | striptags, x | urlize, x | wordwrap(3), x | title]", "<a>b &amp; www.c.org-d</a><!-- e -->"),
    ];
    let uses = select(USES).prop_flat_map(|(usage, sample)| (Just(usage), damaged(Just(sample))));
    holds(4000, (uses, 0..RELEASES), |((usage, text), release)| {
        render(release, &format!("{{{{ {usage} }}}}"), &[("x", text.as_str().into())]);
        Ok(())
    });
}

#[test]
fn every_filter_and_test_on_odd_arguments() {
    const ODD: &[&str] = &[
        "0",
        "1",
        "-1",
        "3",
        "9223372036854775807",
        "(-9223372036854775807 - 1)",
        "(10 ** 30)",
        "0.5",
        "1e308",
        "('nan' | float)",
        "('-inf' | float)",
        "none",
        "true",
        "''",
        "'é😀 ß'",
        "'a'",
        "'10.0.0.0/30'",
        "'::/0'",
        "[]",
        "[[]]",
        "[1, 'a', none]",
        "[2, 1]",
        "{}",
        "{'a': {'a': 1}}",
        "[{'a': 1}, {}]",
        "missing",
    ];
    let mut calls = Vec::new();
    for section in
        include_str!("../../docs/builtins.md").split("\n## ").filter(|section| !section.starts_with("Lookups"))
    {
        let (operator, collection) = (if section.starts_with("Tests") { "is" } else { "|" }, section.split('`').nth(1));
        let prefix =
            collection.filter(|&name| name != "ansible.builtin").map_or(String::new(), |name| format!("{name}."));
        let names = section.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next());
        calls.extend(names.map(|name| format!("{operator} {prefix}{name}")));
    }
    assert!(calls.len() > 200, "{calls:?}");
    holds(8000, (select(ODD), select(calls), vec(select(ODD), 0..4), 0..RELEASES), |(input, call, args, release)| {
        render(release, &format!("{{{{ {input} {call}({}) }}}}", args.join(", ")), &[]);
        Ok(())
    });
}
