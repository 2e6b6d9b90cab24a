//! `--python`. The ignored tests need Ansible: `tools/check-plugins` installs it and runs them.

use std::path::Path;

use serde_json::Value as Json;
use tempfile::TempDir;

use crate::support::{self, project};

const FILTERS: &str = r#"
import datetime, itertools, os, random, subprocess, time, uuid

counter = itertools.count()

def write(path):
    try:
        open(path, "w").close()
    except Exception:
        return "hidden"

def refuse(value):
    raise ValueError("cannot use " + value)

class FilterModule:
    def filters(self):
        return {
            "shout": str.upper,
            "refuse": refuse,
            "write": write,
            "run": lambda _: subprocess.call(["touch", "ran"]),
            "year": lambda _: datetime.datetime.now().year,
            "day": lambda _: time.strftime("%d"),
            "coin": lambda _: random.random() < 2,
            "fresh_id": lambda _: len(str(uuid.uuid4())),
            "next_number": lambda _: next(counter),
            "die": os._exit,
        }
"#;
const LOOKUP: &str = r#"
from ansible.plugins.lookup import LookupBase

class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        return [variables[term] for term in terms]
"#;

fn with_messages(messages: &[&str], more: &[(&str, &str)]) -> TempDir {
    let tasks = messages.iter().map(|message| format!("    - debug: {{msg: \"{{{{ {message} }}}}\"}}\n"));
    let site = format!("- hosts: all\n  ignore_errors: true\n  tasks:\n{}", String::from_iter(tasks));
    let files = [("site.yml", &*site), ("filter_plugins/own.py", FILTERS), ("lookup_plugins/own.py", LOOKUP)];
    project(&[&files, more].concat())
}

struct Run {
    status: Option<i32>,
    printed: String,
    debug_tasks: Vec<Json>,
}

fn plan(folder: &Path, args: &str) -> Run {
    let mut command = support::playsim(folder);
    let output = command.args(["plan", "site.yml", "--format", "jsonl"]).args(args.split(' ')).output().unwrap();
    let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let mut debug_tasks = support::json_lines(&stdout).unwrap();
    debug_tasks.retain(|event| event["type"] == "task" && event["action"] == "debug");
    Run { status: output.status.code(), printed: stdout + &stderr, debug_tasks }
}

#[track_caller]
fn assert_stops(run: &Run, parts: &[&str]) {
    assert_eq!(run.status, Some(1), "{}", run.printed);
    parts.iter().for_each(|part| assert!(run.printed.contains(part), "no {part:?} in:\n{}", run.printed));
}

#[track_caller]
fn assert_unknown(task: &Json, why: &str) {
    assert!(task["args"]["msg"]["$unknown"].as_str().is_some_and(|cause| cause.contains(why)), "no {why:?} in {task}");
}

/// The flags for each release, from `PLAYSIM_TEST_PYTHONS="RELEASE=PATH ..."`.
fn releases() -> Vec<String> {
    let given = std::env::var("PLAYSIM_TEST_PYTHONS").expect("run tools/check-plugins");
    given.split_whitespace().map(|pair| format!("--ansible-version {}", pair.replacen('=', " --python ", 1))).collect()
}

#[test]
fn without_the_flag_a_plugin_is_unknown_and_a_lookup_can_be_assumed() {
    let answers = ("assume.yml", "lookups: [{name: own, term: port, result: 80}]");
    let folder = with_messages(&["'a' | shout", "lookup('own', 'other')", "lookup('own', 'port') + 1"], &[answers]);
    let run = plan(folder.path(), "-i a, --assume assume.yml");
    assert_unknown(&run.debug_tasks[0], "the Python filter 'shout'");
    assert_unknown(&run.debug_tasks[1], "the Python lookup 'own'");
    assert_eq!(run.debug_tasks[2]["args"]["msg"], 81);
}

#[test]
fn a_name_is_missing_only_if_every_table_is_a_literal() {
    let messages = ["'a' | whisper", "'a' | upper", "'whisper' is filter"];
    let run = plan(with_messages(&messages, &[]).path(), "-i a,");
    assert!(run.debug_tasks[0]["msg"].as_str().unwrap().contains("no filter named 'whisper'"), "{}", run.printed);
    assert!(!run.printed.contains("overrides no builtin"), "{}", run.printed);

    let imported = ("filter_plugins/imported.py", "from package import FilterModule");
    let run = plan(with_messages(&messages, &[imported]).path(), "-i a,");
    assert_unknown(&run.debug_tasks[0], "filter_plugins/imported.py may define");
    assert_eq!(run.debug_tasks[1]["args"]["msg"], "A");
    assert_unknown(&run.debug_tasks[2], "filter_plugins/imported.py may define");
    assert!(run.printed.contains("filter_plugins/imported.py overrides no builtin"), "{}", run.printed);
}

fn vars_plugin(body: &str) -> String {
    let head = "import subprocess, time\nfrom ansible.plugins.vars import BaseVarsPlugin\n";
    format!("{head}class VarsModule(BaseVarsPlugin):\n  def get_vars(self, loader, path, entities):\n    {body}\n")
}

#[test]
fn without_the_flag_a_vars_plugin_is_named() {
    let plugin = vars_plugin("return {}");
    let optional = format!("{plugin}  REQUIRES_ENABLED = True\n");
    let folder = with_messages(&["port | default(80)"], &[("vars_plugins/own.py", &plugin)]);
    let run = plan(folder.path(), "-i a,");
    assert_unknown(&run.debug_tasks[0], "the vars plugin own");
    assert!(run.printed.contains("the vars plugin own was not run"), "{}", run.printed);
    let folder = with_messages(&["port | default(80)"], &[("vars_plugins/own.py", &optional)]);
    assert_eq!(plan(folder.path(), "-i a,").debug_tasks[0]["args"]["msg"], 80);
    assert_unknown(&plan(folder.path(), "-i a, --ansible-version 2.9").debug_tasks[0], "the vars plugin own");
}

#[test]
#[ignore = "needs Ansible"]
fn a_vars_plugin_that_trips_a_guard_is_unknown() {
    for (body, why) in [
        ("return {'port': subprocess.call(['touch', 'ran'])}", "runs a program"),
        ("return {'port': time.time()}", "reads the clock"),
        ("return entities[0].set_variable('port', 1) or {}", "changes the inventory"),
        ("return {'port': len(getattr(entities[0], 'hosts', []))}", "reads 'hosts' of a group"),
        ("return {'port': entities[0].vars.get('db_password')}", "reads the value of db_password"),
    ] {
        let files = [("vars_plugins/own.py", &*vars_plugin(body)), ("hosts", "a db_password=swordfish")];
        let folder = with_messages(&["missing | default(80)"], &files);
        for release in releases() {
            let run = plan(folder.path(), &format!("-i hosts {release}"));
            assert_unknown(&run.debug_tasks[0], "the vars plugin own");
            assert!(run.printed.contains(why) && !folder.path().join("ran").exists(), "{}", run.printed);
        }
    }
}

#[test]
fn a_child_that_misbehaves_stops_the_run_and_says_how() {
    let ready = r#"echo '["ready", "2.21.6"]'"#;
    for (script, cause) in [
        ("echo Welcome; exec cat".to_owned(), "printed \"Welcome\" as it started"),
        ("echo 'no such library' >&2; exit 3".to_owned(), "exit status: 3 after it printed \"no such library\""),
        (format!("{ready}; read request; exit 4"), "ended with exit status: 4"),
        (format!("{ready}; read request; echo noise"), "an answer that cannot be read"),
        (format!("{ready}; exec sleep 600"), "no answer in 2 seconds"),
    ] {
        let folder = with_messages(&["'a' | shout"], &[("child", &format!("#!/bin/sh\n{script}\n"))]);
        assert_stops(&plan(folder.path(), "-i a,b --python ./child --python-timeout 2"), &[cause, "'shout'"]);
    }
}

#[test]
#[ignore = "needs Ansible"]
fn what_is_impure_is_unknown_and_changes_nothing() {
    let impure = [
        ("'made' | write", "writes a file"),
        ("0 | run", "runs a program"),
        ("0 | year", "reads the clock"),
        ("0 | day", "reads the clock"),
        ("0 | coin", "draws at random"),
        ("0 | fresh_id", "draws at random"),
        ("0 | next_number", "another answer each time"),
        ("ansible_hostname | shout", "ansible_hostname"),
        ("lookup('own', 'ansible_hostname')", "ansible_hostname"),
    ];
    let settings = "[defaults]\nlog_path = ansible.log\nlocal_tmp = scratch\n";
    let folder = with_messages(&impure.map(|(message, _)| message), &[("ansible.cfg", settings)]);
    let listing = || std::process::Command::new("find").arg(folder.path()).output().unwrap().stdout;
    let before = listing();
    for release in releases() {
        let run = plan(folder.path(), &format!("-i a, {release}"));
        assert_eq!(run.debug_tasks.len(), impure.len(), "{}", run.printed);
        run.debug_tasks.iter().zip(impure).for_each(|(task, (_, why))| assert_unknown(task, why));
        assert_eq!(listing(), before);
    }
}

#[test]
#[ignore = "needs Ansible"]
fn each_host_gets_its_own_answer() {
    let folder = with_messages(&["lookup('own', 'inventory_hostname') | shout"], &[("hosts", "h[000:299]")]);
    for release in releases() {
        let run = plan(folder.path(), &format!("-i hosts {release}"));
        assert_eq!(run.debug_tasks.len(), 300, "{}", run.printed);
        for task in &run.debug_tasks {
            assert_eq!(task["args"]["msg"], task["host"].as_str().unwrap().to_uppercase());
        }
    }
}

#[test]
#[ignore = "needs Ansible"]
fn secrets_stay_hidden_through_plugins() {
    let messages = ["ansible_password | shout", "ansible_password | refuse", "lookup('own', 'ansible_password')"];
    let folder = with_messages(&messages, &[("hosts", "a ansible_password=swordfish")]);
    for release in releases() {
        let hidden = plan(folder.path(), &format!("-i hosts {release}")).printed;
        assert!(!hidden.to_lowercase().contains("swordfish"), "{hidden}");
        let shown = plan(folder.path(), &format!("-i hosts --show-secrets {release}")).printed;
        assert!(shown.contains("SWORDFISH") && shown.contains("ValueError: cannot use swordfish"), "{shown}");
    }
}

#[test]
#[ignore = "needs Ansible"]
fn a_plugin_that_ends_the_child_stops_the_run() {
    for release in releases() {
        let run = plan(with_messages(&["7 | die"], &[]).path(), &format!("-i a, {release}"));
        assert_stops(&run, &["ended with exit status: 7", "the Python filter 'die'"]);
    }
}

#[test]
#[ignore = "needs Ansible"]
fn diff_runs_each_sides_plugins_in_its_own_python() {
    let release = |name: &str| releases().into_iter().find(|flags| flags.contains(&format!(" {name} "))).unwrap();
    let (base, new) =
        (release("2.9").replace("--ansible", "--base-ansible").replace("--python", "--base-python"), release("2.18"));
    let folder = support::fixtures().join("plugins/unsafe-text-reaches-a-filter");
    let printed = support::transcript(&folder, &format!("diff -i inventory site.yml --assume assume.yml {base} {new}"));
    assert!(printed.contains("Translate the saved providers  site.yml:8\n    now fails on master1"), "{printed}");
    assert!(printed.contains("1 change on 1 host") && printed.ends_with("[exit status: 2]\n"), "{printed}");
}

const MEMBERSHIP: &str = r#"
import jinja2

with_context = getattr(jinja2, "pass_context", None) or jinja2.contextfilter

class FilterModule:
    def filters(self):
        return {
            "joined": with_context(lambda context, name: name in context.get("group_names")),
            "how_many": with_context(lambda context, _: len(context["group_names"])),
            "is_plain": with_context(lambda context, _: type(context["group_names"]) is list),
        }
"#;

#[test]
#[ignore = "needs Ansible"]
fn a_plugin_may_ask_what_is_in_a_list_that_is_known_in_part() {
    let messages = ["'web' | joined", "'db' | joined", "'a_x' | joined", "0 | how_many", "0 | is_plain"];
    let tasks = messages.map(|message| format!("    - debug: {{msg: \"{{{{ {message} }}}}\"}}\n")).concat();
    let joins = ["a", "b", "c", "d"].map(|start| format!("    - group_by: key={start}_{{{{ ansible_hostname }}}}\n"));
    for count in [1, joins.len()] {
        let site = format!("- hosts: all\n  tasks:\n{}{tasks}", joins[..count].concat());
        let folder = project(&[("site.yml", &site), ("hosts", "[web]\nh1"), ("filter_plugins/own.py", MEMBERSHIP)]);
        for release in releases() {
            let run = plan(folder.path(), &format!("-i hosts {release}"));
            let known = Vec::from_iter(run.debug_tasks.iter().map(|task| task["args"]["msg"].as_bool()));
            assert_eq!(known[..3], [Some(true), Some(false), None], "{}", run.printed);
            run.debug_tasks[2..].iter().for_each(|task| assert_unknown(task, "ansible_hostname"));
        }
    }
}
