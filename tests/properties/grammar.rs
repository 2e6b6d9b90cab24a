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
             §s if §b;§s | regex_search(§s);§s | first;§d | first;§s | from_yaml;§s | mandatory;§s or §s;\
             §s ~ §s;§s | lower;§s[§n:];§s[-1];§s[1:-1];§s[-2:];§s.strip();§s.rstrip();§s.upper();§s | dirname;\
             §s | replace('a,', 'b');§s.replace('1', '');§s.split('.')[0];§s.split(',') | last;'%s:%s' % (§a, §s);\
             §a | to_nice_json;§s | e;§s + '<';§l | first | string",
        ),
        'b' => (
            "b;b;true;false",
            "not §a;§b and §b;§b or §b;§a and §b;§a == §a;§n == §n;§s != §s;§l == §l;§d == §d;§n < §n;§l < §l;\
             §n <= §n < §n;§n in §l;§a not in §l;§s in §s;§s in §d;§a is defined;§a is undefined;§a is none;\
             §a is string;§a is number;§a is mapping;§a is iterable;§a is sequence;§a is sameas true;§a | bool;\
             §s is match(§s);§s is version('1', '>=');§l is subset(§l);§l is superset(§l);§l is contains(§n);\
             §l is any;§l is all;§a is truthy;§s.startswith(§s);§d is failed;§d is changed;§n is in(§l);§n is even;\
             §s.endswith(§s);§s.startswith(('a', '1.'));§s is search('a$');§s is search('^1[.]|b');§s is match('a.*b');\
             §s is regex('[a1]+', match_type='fullmatch');§s is version('1', '>');§s is version('2.1', '<');\
             §s is version('0.1', 'ge', strict=true);§a | length > §n;§s in §d.keys();§s in §l;§n is gt(§n);§a is falsy;\
             §a is integer;§a is boolean;§a is float;§a == none",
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
             [§s] | map('extract', §d) | list;§l if §b else §l;§l | default(§l);query('items', §l);query('dict', §d);\
             [§s, 'a'] | difference(§d.keys() | list);['a', 'A'] | union(§l);[§s, 'a'] | unique;[§s, 'a'] | intersect([§s]);\
             §l | select('gt', §n);§d | dict2items | map(attribute='value') | list;[§a, §l] | flatten(1)",
        ),
        'd' => (
            "d;d;e;{};{'a': 1}",
            "{'a': §a};{§s: §n, 'b': §a};dict(a=§n);dict(§d, b=§n);§d | combine(§d);§d | combine(§d, recursive=true);\
             [§d, §d] | combine;§d | dict2items | items2dict;§d.copy();§d | default(§d);§d if §b else §d",
        ),
        _ => (
            "x;1;{{ n }};{{ s }};{{ l }};[;] ;\n;a\n;{{ none }}",
            "{{ §a }};{{ §a }};§t§t;{% if §a %}§t{% endif %};{% if §b %}§t{% elif §b %}§t{% else %}§t{% endif %};\
             {% for n in §l %}§t{% else %}§t{% endfor %};{% for n in §l if §b %}{{ loop.index }}§t{% endfor %};\
             {% for s, n in §d.items() %}§t{% endfor %};{% set n = §n %}§t;{% set s %}§t{% endset %}§t;\
             {% if §b %}{% set n = §n %}{% endif %}{{ n }};{% macro f(n) %}§t{% endmacro %}{{ f(§n) }};\
             {% set l = [] %}{% if §b %}{% set _ = l.append(§n) %}{% endif %}§t;\
             {% set x = namespace(v=0) %}{% for n in §l %}{% if §b %}{% set x.v = §n %}{% endif %}{% endfor %}{{ x.v }};\
             {% set d = {} %}{% set _ = d.update(§d) %}{{ §d }};{% filter upper %}§t{% endfilter %};§t§t§t;§t\n;\
             {% if §b %}§t{% else %}§t{% endif %}§t;{% for s in §l %}{{ loop.last }}§t{% endfor %}§t;\
             {% if §b %}{% set s = §s %}{% else %}{% set l = §l %}{% endif %}§t;\
             {% for n in §l %}§t{% if §b %}{% break %}{% endif %}§t{% endfor %};\
             {% for n in §l %}{% if §b %}{% continue %}{% endif %}§t{% endfor %};\
             {% set k = [1] %}{% for n in §l %}{% set _ = k.append(§a) %}{% endfor %}{{ §l }}§t;\
             {% set k = [] %}{% set l = §l %}{% set _ = §l.extend(§l) %}{{ k }}{{ l }};\
             {% set l = [] %}{% set k = [l] if §b else [[]] %}{% set _ = l.append(1) %}{{ k }};\
             {% set d = {'a': [], 'b': []} %}{% set _ = §d.get(§s, []).append(1) %}{{ d }};\
             {% set e = {'b': 1} %}{% for n in §l %}{% set _ = e.update({§s: n}) %}{% endfor %}{{ §d }}§t;\
             {% set e = {} %}{% if §b %}{% set _ = e.update(a=1) %}{% endif %}{% set _ = e.update(b=2, a=§n) %}{{ e }};\
             {% set l = [1, 2] %}{{ l.pop() if §b }}{{ §l }};\
             {% set x = namespace(u=0, v=0, w='a') %}{% for n in §l %}{% set x.u = x.v %}{% set x.v = x.v + 1 %}\
             {% set x.w = x.w ~ §s %}{% endfor %}{{ x.u < 2 }}{{ x.w }};\
             {% set c = cycler(1, 2) %}{% set j = joiner() %}{% if §b %}{{ c.next() }}{{ j() }}{% endif %}{{ j() }}{{ c.current }};\
             {% macro f(l) %}{% for n in l %}{{ f(l[1:]) }}§t{% endfor %}{% endmacro %}<{{ f(§l) }}>",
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
