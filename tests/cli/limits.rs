//! Input past a limit is refused, with the file's name and the limit. So is a damaged file.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use playsim_engine::limits::{self, Limit};

use crate::support::{self, project};

const VARS: &str = "group_vars/all.yml";

#[track_caller]
fn refused(folder: impl AsRef<Path>, args: &str, parts: &[&str]) {
    let output = support::playsim(folder.as_ref())
        .args(["inventory", "--no-watchdog"])
        .args(args.split_whitespace())
        .output()
        .unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{args}: {text}");
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[track_caller]
fn file_exceeds(limit: Limit, name: &str, text: &str) {
    refused(project(&[(name, text)]), if name == VARS { "-i a," } else { "-i hosts" }, &[name, &limit.message()]);
}

/// The constructed plugin evaluates templates while the inventory is read.
#[track_caller]
fn template_fails(template: &str, cause: &str) {
    let hosts = serde_json::json!({"all": {"hosts": {"a": {"x": template}}}}).to_string();
    let settings = "[inventory]\nany_unparsed_is_failed = true";
    let files = [
        ("a.json", &*hosts),
        ("b.yml", "plugin: constructed\nstrict: true\ncompose: {y: x}"),
        ("ansible.cfg", settings),
    ];
    refused(project(&files), "-i a.json -i b.yml", &["b.yml:3", cause]);
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

#[test]
fn aliases_that_double() {
    let lists = lines(60, |n| format!("a{n}: &a{n} [*a{0}, *a{0}]", n - 1));
    let merges = lines(60, |n| format!("a{n}: &a{n} {{<<: [*a{0}, *a{0}], k{n}: 1}}", n - 1));
    for doubling in [lists, merges] {
        file_exceeds(limits::ALIASED_VALUES, VARS, &format!("a0: &a0 {{k: 1}}\n{doubling}"));
    }
}

#[test]
fn deep_nesting() {
    for opening in ["[", "- ", "{\"a\":"] {
        file_exceeds(limits::NESTING, VARS, &opening.repeat(5000));
    }
    file_exceeds(limits::NESTING, "hosts", &lines(1000, |n| format!("[g{}:children]\ng{n}", n - 1)));
    for (before, after) in [("(", ")"), ("[", "]"), ("not ", ""), ("-", ""), ("1 + ", ""), ("", " | abs"), ("", ".a")] {
        let template = format!("{{{{ {}n{} }}}}", before.repeat(20_000), after.repeat(20_000));
        template_fails(&template, &limits::TAG_OPERATORS.message());
    }
    for parser in ["from_yaml", "from_json"] {
        template_fails(&format!("{{{{ ('[' * 5000) | {parser} }}}}"), &limits::NESTING.message());
    }
}

#[test]
fn host_ranges() {
    file_exceeds(limits::HOSTS, "hosts", "a[1:99999999999]");
    file_exceeds(limits::HOSTS, "hosts", &format!("a{}", "[a:z]".repeat(20)));
}

#[test]
fn huge_results() {
    let texts = [
        "'x' * 10 ** 12",
        "'x' | center(10 ** 12)",
        "'x'.zfill(10 ** 12)",
        "'%999999999999s' % 1",
        "'{:999999999999}'.format(1)",
        "'x' | indent(10 ** 12, true)",
        "[[1]] | to_json(indent=10 ** 12)",
        "('x' * 10 ** 4) | replace('x', 'y' * 10 ** 5)",
    ];
    let lists = [
        "range(10 ** 12) | list",
        "[1] * 10 ** 12",
        "[1] | batch(10 ** 12, 0) | list",
        "[1] | slice(10 ** 12) | list",
        "range(999) | product(repeat=9) | list",
        "range(99) | permutations | list",
        "query('sequence', 'end=99999999999')",
    ];
    for (limit, expressions) in [
        (limits::TEXT_BYTES, &texts[..]),
        (limits::LIST_ITEMS, &lists),
        (limits::INTEGER_BITS, &["9 ** (9 ** 9)"]),
        (limits::VALUE_WEIGHT, &["[[1] * 10 ** 4] * 10 ** 4", "['x' * 10 ** 5] * 10 ** 5"]),
    ] {
        expressions.iter().for_each(|source| template_fails(&format!("{{{{ {source} }}}}"), &limit.message()));
    }
}

#[test]
fn values_that_grow_in_a_loop() {
    for (limit, next) in [
        (limits::NESTING, "[n.v]"),
        (limits::VALUE_WEIGHT, "[n.v, n.v]"),
        (limits::VALUE_WEIGHT, "{'a': n.v, 'b': n.v}"),
        (limits::INTEGER_BITS, "n.v * n.v"),
    ] {
        let template = "{% set n = namespace(v=9) %}{% for _ in range(999) %}{% set n.v = NEXT %}{% endfor %}";
        template_fails(&template.replace("NEXT", next), &limit.message());
    }
}

#[test]
fn a_chain_of_namespaces() {
    let template = "{% set n = namespace(v=0) %}{% for _ in range(10 ** 5) %}{% set n.v = NEXT %}{% endfor %}";
    let next = format!("namespace(v={}n.v{})", "[".repeat(20), "]".repeat(20));
    template_fails(&template.replace("NEXT", &next), &limits::OBJECT_USES.message());
}

#[test]
fn calls_without_end() {
    template_fails("{{ x }}", "refers to itself");
    template_fails("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "without end");
    template_fails("{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}", "without end");
    template_fails("{% set l = [] %}{% set _ = l.append(l) %}{{ l }}", &limits::NESTING.message());
    template_fails(r"{{ ('a' * 50) is match('(a|aa)+(?=b)\\1') }}", "backtracking steps");
}

/// The exit status and all that is printed, for one task with this message.
fn planned(message: &str, files: &[(&str, &str)], flags: &str) -> String {
    let site = serde_json::json!([{"hosts": "all", "gather_facts": false, "tasks": [{"debug": {"msg": message}}]}]);
    let folder = project(&[&[("site.yml", &*site.to_string())], files].concat());
    support::transcript(folder.path(), &format!("plan -v -i a, site.yml {flags}"))
}

#[track_caller]
fn shows(printed: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(printed.contains(part), "no {part:?} in:\n{printed:.2000}"));
}

#[test]
fn steps_that_add_up() {
    // Each is charged for the whole of `s`, though it ends at the first item.
    for step in ["[i, s] == [-1, s]", "[i, s] is eq [-1, s]", "[i, s].index(i)"] {
        let template =
            "{% set s = [[1] * 4000] * 4000 %}{% for i in range(99) %}{% if STEP %}{% endif %}{% endfor %}done";
        let template = template.replace("STEP", step);
        shows(&planned(&template, &[], ""), &["site.yml", &limits::WORK.message(), "--no-watchdog", "status: 1"]);
        shows(&planned(&template, &[], "--no-watchdog"), &["done", "status: 0"]);
    }
    let long_password = "('x' * 10 ** 6) | password_hash('sha512', 'salt')";
    for expression in ["('a' * 10 ** 5) is search('(?=a*b)')", long_password] {
        shows(&planned(&format!("{{{{ {expression} }}}}"), &[], ""), &[&limits::WORK.message(), "status: 1"]);
    }
}

#[test]
fn a_large_value_on_many_hosts() {
    // Indentation makes it large, since that is the quickest to write.
    let variables = format!("a: &a [{}]\nb: {}*a, *a{}", "1,".repeat(1000), "[".repeat(190), "]".repeat(190));
    let folder = project(&[("hosts", "h[1:5000]"), (VARS, &variables)]);
    shows(
        &support::transcript(folder.path(), "inventory -i hosts --list"),
        &[&limits::LISTING_BYTES.message(), "status: 1"],
    );
}

#[test]
fn forty_password_hashes_are_ordinary() {
    let template =
        "{% for u in range(40) %}{{ ('p' ~ u) | password_hash('sha512', 'salt', rounds=5000) }} {% endfor %}";
    assert_eq!(planned(template, &[], "--show-secrets --format jsonl").matches("$6$salt$").count(), 40);
}

/// Each has a salt of its own, and together they are past the budget for hashing.
#[test]
fn only_the_vault_values_that_are_read_are_decrypted() {
    let entry = |name: &str, vault: &str| format!("{name}: !vault |\n  {}", vault.trim_end().replace('\n', "\n  "));
    let unread = |number| {
        let body = String::from_iter(format!("{number:08}\n00\n00").bytes().map(|byte| format!("{byte:02x}")));
        entry(&format!("v{number}"), &format!("$ANSIBLE_VAULT;1.1;AES256\n{body}"))
    };
    let read = entry("read", &playsim_engine::vault::encrypt(b"{{ plain }}", "key", &[7; 32], ""));
    let variables = lines(limits::HASH_ROUNDS.most / 10_000, unread) + &read;
    let (files, flags) = ([(VARS, &*variables), ("key", "key")], "--vault-password-file key --show-secrets");
    shows(&planned("{{ read }}", &files, flags), &["{{ plain }}", "status: 0"]);
    shows(&planned("{{ v1 }}", &files, flags), &["cannot decrypt the value at group_vars/all.yml:1", "status: 2"]);
}

#[test]
fn a_huge_file() {
    let folder = project(&[(VARS, "")]);
    fs::File::create(folder.path().join(VARS)).unwrap().set_len(1 << 30).unwrap();
    refused(&folder, "-i a,", &[VARS, &limits::FILE_BYTES.message()]);
}

#[test]
fn a_pipe_or_a_device_in_place_of_a_file() {
    for (name, args) in [
        (VARS, ""),
        ("ansible.cfg", ""),
        ("playsim.yml", ""),
        ("hosts", "-i hosts"),
        ("extra.yml", "-e @extra.yml"),
        ("assume.yml", "--assume assume.yml"),
        ("facts/a", "--facts facts"),
        ("retry", "--limit @retry"),
    ] {
        let (folder, args) = (project(&[(name, "")]), format!("-i a, {args}"));
        let path = folder.path().join(name);
        fs::remove_file(&path).unwrap();
        assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        refused(&folder, &args, &[name, "a pipe or a device"]);
        fs::remove_file(&path).unwrap();
        symlink("/dev/zero", &path).unwrap();
        refused(&folder, &args, &[name, "a pipe or a device"]);
    }
}

#[test]
fn truncated_files() {
    let vault = playsim_engine::vault::encrypt(b"a: 1\n", "password", &[7; 32], "label");
    let facts = r#"{"ansible_facts": {"ansible_os_family": "Debian"}}"#;
    let settings = "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache";
    for (name, whole, args) in [
        (VARS, vault.trim_end(), "--vault-password-file password"),
        ("facts/a", facts, "--facts facts"),
        ("cache/a", facts, "--ansible-version 2.18"),
    ] {
        for kept in [15, whole.len() / 2, whole.len() - 2, whole.len() - 1] {
            let folder = project(&[(name, &whole[..kept]), ("password", "password"), ("ansible.cfg", settings)]);
            refused(&folder, &format!("-i a, {args}"), &[name]);
        }
    }
}

#[test]
fn the_manual_states_each_limit() {
    let manual = include_str!("../../docs/limits.md").replace(',', "");
    for line in include_str!("../../engine/src/source/limits.rs").split("what: \"").skip(1) {
        let what = line.split('"').next().unwrap().replace(',', "");
        assert!(manual.contains(&what), "docs/limits.md lacks '{what}'");
    }
}
