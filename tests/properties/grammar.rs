//! Jinja that is mostly well typed, so that most of it evaluates.
//!
//! In a form, `§n` stands for a number, `§s` a text, `§b` a boolean, `§l` a list, `§d` a mapping, `§a` any of those,
//! and `§t` a template.

use proptest::collection::vec;
use proptest::prelude::*;

/// The leaves of a type, and the forms that nest, each with `;` between them.
fn forms(hole: char) -> (&'static str, &'static str) {
    match hole {
        'n' => (
            "n;n;m;0;1;2;-1;1.5;d.a;l[0]",
            "§n + §n;§n - §n;§n * §n;§n // §n;§n % §n;§n / §n;-§n;§a | int;§a | float;§n | abs;§n | round;§l | length;\
             §s | length;§d | length;§l | first;§l | last;§l | min;§l | max;§l | sum;§l[§n];§d.a;§d[§s];§d.get(§s, §n);\
             §l.index(§n);§l.count(§n);§s.find(§s);§n if §b else §n;§n | default(§n);§n or §n;§n and §n",
        ),
        's' => (
            "s;s;'a';'b';'';'1';'a,b'",
            "§s ~ §a;§s + §s;§s * §n;§a | string;§s | upper;§s | trim;§s[§n];§s[:§n];§l | join(§s);§s.join(§l);\
             §s | replace(§s, §s);§s | regex_replace(§s, §s);§a | to_json;§a | to_yaml;'%s' % §a;'{}'.format(§a);\
             '%s' | format(§a);§a | type_debug;§s | basename;§s | quote;§s | default(§s, true);§b | ternary(§s, §s);\
             §s if §b;§s | regex_search(§s);§s | first;§d | first;§s | from_yaml;§s | mandatory;§s or §s",
        ),
        'b' => (
            "b;b;true;false",
            "not §a;§b and §b;§b or §b;§a and §b;§a == §a;§n == §n;§s != §s;§l == §l;§d == §d;§n < §n;§l < §l;\
             §n <= §n < §n;§n in §l;§a not in §l;§s in §s;§s in §d;§a is defined;§a is undefined;§a is none;\
             §a is string;§a is number;§a is mapping;§a is iterable;§a is sequence;§a is sameas true;§a | bool;\
             §s is match(§s);§s is version('1', '>=');§l is subset(§l);§l is superset(§l);§l is contains(§n);\
             §l is any;§l is all;§a is truthy;§s.startswith(§s);§d is failed;§d is changed;§n is in(§l);§n is even",
        ),
        'l' => (
            "l;l;k;[];[1, 2];['a']",
            "[§n, §n];[§a];[§s, §s];(§a, §a);§l + §l;§l * §n;§l[§n:];§l[::-1];§a | list;§l | sort;§l | unique;\
             §l | reverse | list;§l | flatten;§l | select | list;§l | reject('eq', §n) | list;§l | select('defined') | list;\
             §l | map('string') | list;§l | map('default', §n) | list;§l | union(§l);§l | difference(§l);\
             §l | intersect(§l);§l | zip(§l) | list;§l | product(§l) | list;§l | batch(2) | list;range(§n) | list;\
             §s.split(',');§d.keys() | list;§d.values() | list;§d.items() | list;§d | dict2items;§d | dictsort;\
             [§d, §d] | map(attribute='a') | list;[§d, §d] | selectattr('a', 'defined') | list;\
             [§d, §d] | rejectattr('a', 'eq', §n) | list;[§d, §d] | sort(attribute='a');[§d, §d] | groupby('a');\
             [§s] | map('extract', §d) | list;§l if §b else §l;§l | default(§l);query('items', §l);query('dict', §d)",
        ),
        'd' => (
            "d;d;e;{};{'a': 1}",
            "{'a': §a};{§s: §n, 'b': §a};dict(a=§n);dict(§d, b=§n);§d | combine(§d);§d | combine(§d, recursive=true);\
             [§d, §d] | combine;§d | dict2items | items2dict;§d.copy();§d | default(§d);§d if §b else §d",
        ),
        _ => (
            "x;1;{{ n }};{{ s }};{{ l }};[;] ",
            "{{ §a }};{{ §a }};§t§t;{% if §a %}§t{% endif %};{% if §b %}§t{% elif §b %}§t{% else %}§t{% endif %};\
             {% for n in §l %}§t{% else %}§t{% endfor %};{% for n in §l if §b %}{{ loop.index }}§t{% endfor %};\
             {% for s, n in §d.items() %}§t{% endfor %};{% set n = §n %}§t;{% set s %}§t{% endset %}§t;\
             {% if §b %}{% set n = §n %}{% endif %}{{ n }};{% macro f(n) %}§t{% endmacro %}{{ f(§n) }};\
             {% set l = [] %}{% if §b %}{% set _ = l.append(§n) %}{% endif %}§t;\
             {% set x = namespace(v=0) %}{% for n in §l %}{% if §b %}{% set x.v = §n %}{% endif %}{% endfor %}{{ x.v }};\
             {% set d = {} %}{% set _ = d.update(§d) %}{{ §d }};{% filter upper %}§t{% endfilter %}",
        ),
    }
}

fn expand(hole: char, depth: usize, choices: &mut impl Iterator<Item = usize>) -> String {
    let mut choose = |options: usize| choices.next().unwrap_or(0) % options;
    let is_any = hole == 'a' || (hole != 't' && choose(16) == 15);
    let hole = if is_any { ['n', 's', 'b', 'l', 'd'][choose(5)] } else { hole };
    let (leaves, nested) = forms(hole);
    let nests = depth > 0 && choose(4) > 0;
    let options: Vec<_> = if nests { nested } else { leaves }.split(';').collect();
    let mut parts = options[choose(options.len())].split('§');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        text += &expand(part.chars().next().unwrap(), depth - 1, choices);
        text += &part[1..];
    }
    if nests && hole != 't' { format!("({text})") } else { text }
}

fn source(hole: char) -> impl Strategy<Value = String> {
    (1..=4_usize, vec(0..10_000_usize, 60))
        .prop_map(move |(depth, choices)| expand(hole, depth, &mut choices.into_iter()))
}

/// Over the variables `n`, `m`, `s`, `b`, `l`, `k`, `d` and `e`.
pub fn expression() -> impl Strategy<Value = String> {
    source('a')
}

pub fn template() -> impl Strategy<Value = String> {
    source('t')
}
