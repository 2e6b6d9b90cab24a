//! Projects with every construct and every templated keyword, and the answers that their unknowns may get.

use std::fmt;

use fastrand::Rng;
use playsim_engine::dialect::Dialect;
use serde_json::{Map, Value, json};

const HOSTS: [&str; 3] = ["a", "b", "c"];
const FAMILIES: [&str; 2] = ["Debian", "RedHat"];
const NAMES: &[&str] = &["x", "y", "z"];

/// What needs no host: it may stand in the keywords of a play and in imports.
const STATIC_CONDITIONS: &[&str] =
    &["true", "false", "lookup('pipe', 'flag') == 'yes'", "lookup('pipe', 'number') | int > 1"];
const STATIC_WORDS: &[&str] =
    &["'Debian'", "lookup('pipe', 'word')", "('Debian' if lookup('pipe', 'flag') == 'yes' else 'RedHat')"];
const CONDITIONS: &[&str] = &[
    "ansible_os_family == 'Debian'",
    "ansible_facts.processor_vcpus > 1",
    "ansible_os_family == 'Debian' and inventory_hostname == 'a'",
    "ansible_processor_vcpus > 1 or y is defined",
    "ansible_lan is defined",
    "ansible_lan.mtu > 1 and false",
    "inventory_hostname == 'a'",
    "inventory_hostname != 'b'",
    "x == 1",
    "x | int > 2",
    "y is defined",
    "z is undefined",
    "y | default(0) == 2",
    "item | default(0) == 2",
    "ansible_facts.y is defined",
    "answer.stdout | default('') == 'Debian'",
    "result is defined and result is skipped",
    "result is defined and result is changed",
    "result is defined and result is failed",
    "result.attempts | default(0) > 1",
    "'chosen' in group_names",
    "'os_Debian' in group_names",
    "group_names | length > 1",
];
const SHARED_CONDITIONS: &[&str] = &[
    "hostvars.a.y is undefined",
    "hostvars.b.x | default(1) == 1",
    "groups.chosen | default([]) | length == 1",
    "'vm1' in hostvars",
    "ansible_play_hosts | length == 3",
    "inventory_hostname == ansible_play_batch[0]",
];
const VALUES: &[&str] = &[
    "1",
    "2",
    "x",
    "y",
    "y | default(1)",
    "z | default(3)",
    "x | int + 1",
    "y | default(0) | int + 1",
    "item | default(0)",
    "ansible_processor_vcpus",
    "ansible_lan.mtu",
    "ansible_facts.y | default(0)",
    "ansible_loop.index | default(0)",
    "2 if ansible_os_family == 'Debian' else omit",
    "result.results | default([]) | length",
    "ansible_failed_task.name | default('') | length",
];
const SHARED_VALUES: &[&str] =
    &["hostvars.b.x | default(0)", "hostvars.a.y | default(0)", "groups.chosen | default([]) | length"];
const WORDS: &[&str] =
    &["ansible_os_family", "answer.stdout | default('RedHat')", "('Debian' if x == 1 else 'RedHat')"];
const LISTS: &[&str] = &[
    "[1, 2]",
    "[]",
    "[2]",
    "mixed",
    "range(ansible_processor_vcpus) | list",
    "[1, ansible_processor_vcpus, 2]",
    "[1, 2] if ansible_os_family == 'Debian' else [3]",
    "[2] if ansible_os_family == 'Debian' else []",
    "ansible_lan.ports",
];
/// What lets one host's failure, or what it sets, reach another.
const COUPLINGS: &[&str] = &[
    "hostvars",
    "groups",
    "play_hosts",
    "play_batch",
    "run_once",
    "delegate_facts",
    "any_errors_fatal",
    "serial",
    "max_fail",
    "add_host",
    "end_play",
    "end_batch",
    "clear_",
    "flush_handlers",
    "_role",
];

#[derive(Clone)]
pub struct Project {
    /// By path: a text, or data to be written as JSON.
    pub files: Value,
    pub release: usize,
    pub is_check: bool,
}

impl Project {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (release, is_check, is_shared) = (rng.usize(..Dialect::ALL.len()), rng.u8(..12) == 0, rng.u8(..3) > 0);
        let mut author =
            Author { rng, files: Map::new(), dialect: Dialect::ALL[release], is_shared, tasks: 0, in_role: false };
        author.project();
        Self { files: author.files.into(), release, is_check }
    }

    pub fn texts(&self) -> Vec<(String, String)> {
        let text = |data: &Value| data.as_str().map_or_else(|| format!("{data:#}"), String::from);
        let inventory = ("inventory".to_owned(), "[web]\na\nb\n[db]\nc\n[all:vars]\nx=1\n".to_owned());
        self.files
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, data)| (name.clone(), text(data)))
            .chain([inventory])
            .collect()
    }

    pub fn couples_hosts(&self) -> bool {
        let text = self.files.to_string();
        COUPLINGS.iter().any(|word| text.contains(word))
    }

    /// Whether a host that has failed, and is not rescued, may still run tasks.
    pub fn runs_after_failure(&self) -> bool {
        let text = self.files.to_string();
        text.contains("\"always\"") || text.contains("force_handlers")
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Ansible {}{}", Dialect::ALL[self.release], if self.is_check { " with --check" } else { "" })?;
        self.files.as_object().unwrap().iter().try_for_each(|(name, data)| writeln!(f, "{name}: {data}"))
    }
}

/// One way that all unknowns turn out.
pub struct Filling {
    pub assumptions: Value,
    pub mixed: [i64; 3],
    pub shuffled: &'static str,
    pub summary: String,
}

impl Filling {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let (mut facts, mut results, mut summary) = (Vec::new(), Vec::new(), String::new());
        for host in HOSTS.into_iter().chain(["vm*", "localhost"]) {
            let [family, word] = [(); 2].map(|()| FAMILIES[rng.usize(..2)]);
            let (count, has_lan, status, changed) =
                (rng.u8(..4), rng.u8(..5) > 0, u8::from(rng.u8(..3) == 0), rng.bool());
            let mut values = json!({"ansible_os_family": family, "ansible_processor_vcpus": count});
            if has_lan {
                values["ansible_lan"] = json!({"mtu": count + 1, "ports": Vec::from_iter(1..=count)});
            }
            facts.push(json!({"hosts": host, "values": values}));
            results.push(
                json!({"hosts": host, "action": "command", "result": {"rc": 0, "stdout": word, "changed": changed}}),
            );
            results.push(json!({"hosts": host, "args": {"_raw_params": "risky"}, "result": {"rc": status}}));
            summary += &format!("{host}: {family} {count} lan={has_lan} {word} rc={status} changed={changed}; ");
        }
        let answers = [
            ("flag", ["yes", "no"][rng.usize(..2)].into()),
            ("number", rng.u8(..4).to_string()),
            ("word", FAMILIES[rng.usize(..2)].into()),
        ];
        let lookups = answers.each_ref().map(|(term, result)| json!({"name": "pipe", "term": term, "result": result}));
        let (mut mixed, shuffled) = ([1, 2, 3], ["inventory", "reverse_inventory"][rng.usize(..2)]);
        rng.shuffle(&mut mixed);
        summary += &format!("{answers:?} {mixed:?} {shuffled}");
        let assumptions = json!({"complete": true, "facts": facts, "results": results, "lookups": lookups});
        Self { assumptions, mixed, shuffled, summary }
    }
}

struct Author {
    rng: Rng,
    files: Map<String, Value>,
    dialect: Dialect,
    /// Whether hosts may read and stop each other.
    is_shared: bool,
    tasks: usize,
    in_role: bool,
}

fn braces(expression: &str) -> String {
    format!("{{{{ {expression} }}}}")
}

impl Author {
    fn pick(&mut self, lists: &[&[&'static str]]) -> &'static str {
        self.rng.choice(lists.concat()).unwrap()
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn condition(&mut self) -> &'static str {
        self.pick(&[CONDITIONS, STATIC_CONDITIONS, if self.is_shared { SHARED_CONDITIONS } else { &[] }])
    }

    fn value(&mut self) -> String {
        braces(self.pick(&[VALUES, if self.is_shared { SHARED_VALUES } else { &[] }]))
    }

    fn word(&mut self) -> String {
        braces(self.pick(&[WORDS, STATIC_WORDS]))
    }

    /// A boolean keyword: plain, or a template.
    fn switch(&mut self) -> Value {
        if self.one_in(3) { true.into() } else { braces(self.condition()).into() }
    }

    fn static_switch(&mut self) -> Value {
        braces(self.pick(&[STATIC_CONDITIONS])).into()
    }

    /// Gives `owner` the key, one time in `odds`.
    fn maybe<T: Into<Value>>(&mut self, owner: &mut Value, key: &str, odds: u8, value: impl FnOnce(&mut Self) -> T) {
        if self.one_in(odds) {
            owner[key] = value(self).into();
        }
    }

    fn project(&mut self) {
        for (family, number) in FAMILIES.into_iter().zip(5..) {
            let other = NAMES[number - 4];
            self.files.insert(format!("vars/{family}.yml"), json!({"x": number, other: "{{ x | int + 1 }}"}));
            self.files.insert(format!("os/{family}/main.yml"), json!({other: number}));
            self.files.insert(format!("group_vars/os_{family}.yml"), json!({other: number + 2}));
            let tasks = self.tasks(0, false);
            self.files.insert(format!("setup_{family}.yml"), tasks);
            self.in_role = true;
            let role = [
                ("tasks/main.yml", self.tasks(0, false)),
                ("tasks/for_Debian.yml", self.tasks(0, false)),
                ("tasks/for_RedHat.yml", self.tasks(0, false)),
                ("defaults/main.yml", json!({other: 9})),
                ("handlers/main.yml", json!([{"name": "again", "debug": {"msg": family}}])),
            ];
            self.in_role = false;
            self.files.extend(role.map(|(name, data)| (format!("roles/role_{family}/{name}"), data)));
        }
        self.files.insert("group_vars/chosen.yml".into(), json!({"x": 4}));
        self.files.insert("os/main.yml".into(), json!({"y": 7}));
        self.files.insert("note.j2".into(), "x={{ x }}\n{% if y is defined %}y={{ y }}{% endif %}\nend\n".into());
        let mut plays = vec![
            json!({"hosts": "all", "tasks": [{"name": "ask", "command": "ask", "register": "answer", "check_mode": false}]}),
        ];
        plays.extend((0..self.rng.usize(1..3)).map(|_| self.play()));
        let mut shown = ["x", "y | default(0)", "z | default(0)", "group_names"].map(braces).to_vec();
        shown.extend(self.is_shared.then(|| braces("groups.chosen | default([])")));
        plays
            .push(json!({"hosts": "all", "gather_facts": false, "tasks": [{"name": "last", "debug": {"msg": shown}}]}));
        self.files.insert("site.yml".into(), plays.into());
    }

    fn play(&mut self) -> Value {
        let hosts = match self.rng.u8(..10) {
            0 => self.pick(&[&["chosen", "os_Debian", "web:!chosen", "chosen:db", "parent", "vm*", "chosen[0]"]]),
            1 => self.pick(&[&[
                "{{ 'web' if lookup('pipe', 'flag') == 'yes' else 'db:a' }}",
                "os_{{ lookup('pipe', 'word') }}",
            ]]),
            _ => "all",
        };
        let handlers = json!([
            {"name": "first", "set_fact": {"z": "{{ x }}"}, "listen": "Debian", "changed_when": self.condition(), "notify": "again"},
            {"name": "again", "debug": {"msg": self.value()}, "listen": "RedHat"},
            {"name": format!("for {}", braces(self.pick(&[STATIC_WORDS]))), "debug": {"msg": "named"}},
            {"name": "fallback", "debug": {"msg": "topic"}, "listen": ["for Debian", "for RedHat"]},
        ]);
        let mut play =
            json!({"hosts": hosts, "gather_facts": false, "tasks": self.tasks(2, false), "handlers": handlers});
        self.maybe(&mut play, "gather_facts", 5, Self::static_switch);
        self.maybe(&mut play, "force_handlers", 10, Self::static_switch);
        self.maybe(&mut play, "pre_tasks", 5, |this| this.tasks(1, false));
        self.maybe(&mut play, "roles", 10, |this| json!([format!("role_{}", braces(this.pick(&[STATIC_WORDS])))]));
        self.maybe(&mut play, "vars_files", 8, |this| json!([[format!("vars/{}.yml", this.word()), "os/main.yml"]]));
        self.maybe(&mut play, "order", 8, |this| this.pick(&[&["{{ shuffled }}", "reverse_sorted"]]));
        if self.is_shared {
            let number = "{{ lookup('pipe', 'number') }}";
            self.maybe(&mut play, "serial", 5, |this| {
                this.pick(&[&["1", "2", "50%", number, "{{ 1 if lookup('pipe', 'flag') == 'yes' else 2 }}"]])
            });
            self.maybe(&mut play, "max_fail_percentage", 10, |this| {
                this.pick(&[&["0", "40", "{{ lookup('pipe', 'number') | int * 25 }}"]])
            });
            self.maybe(&mut play, "any_errors_fatal", 10, Self::switch);
            self.maybe(&mut play, "strategy", 20, |_| "{{ 'linear' if lookup('pipe', 'flag') == 'yes' else 'free' }}");
        }
        play
    }

    /// `is_rescued`: a module may fail here.
    fn tasks(&mut self, depth: usize, is_rescued: bool) -> Value {
        let count = self.rng.usize(1..3 + depth);
        (0..count).map(|_| self.task(depth, is_rescued)).collect()
    }

    fn task(&mut self, depth: usize, is_rescued: bool) -> Value {
        self.tasks += 1;
        let name = format!("task{}", self.tasks);
        let mut task = match self.rng.u8(..if depth == 0 { 14 } else { 21 }) {
            0..=12 => self.action(is_rescued),
            13 => json!({"meta": self.meta()}),
            14..=16 => self.block(depth - 1, is_rescued),
            _ => self.include(&name, depth - 1, is_rescued),
        };
        self.maybe(&mut task, "when", 3, |this| {
            if this.one_in(4) { json!([this.condition(), this.condition()]) } else { this.condition().into() }
        });
        self.maybe(&mut task, "tags", 30, |this| braces(this.pick(&[STATIC_WORDS])));
        task["name"] = name.into();
        task
    }

    fn meta(&mut self) -> &'static str {
        let newer = self.dialect.has_newer_meta_actions();
        self.pick(&[
            &["end_host"],
            if self.is_shared {
                &["flush_handlers", "flush_handlers", "end_play", "clear_facts", "clear_host_errors"]
            } else {
                &[]
            },
            if self.is_shared && newer { &["end_batch"] } else { &[] },
            if self.in_role && newer { &["end_role"] } else { &[] },
        ])
    }

    fn block(&mut self, depth: usize, is_rescued: bool) -> Value {
        let has_rescue = self.rng.bool();
        let mut block = json!({"block": self.tasks(depth, is_rescued || has_rescue)});
        if has_rescue {
            block["rescue"] = self.tasks(depth, is_rescued);
            // One task that no tag leaves out keeps the rescue in force.
            let last = if self.one_in(4) {
                json!({"name": "give up", "fail": {}})
            } else {
                json!({"name": "recover", "debug": {}})
            };
            block["rescue"].as_array_mut().unwrap().push(last);
        }
        self.maybe(&mut block, "always", 4, |this| this.tasks(depth, is_rescued));
        block
    }

    fn include(&mut self, name: &str, depth: usize, is_rescued: bool) -> Value {
        let (file, static_word) = (format!("{name}.yml"), braces(self.pick(&[STATIC_WORDS])));
        let mut task = match self.rng.u8(..14) {
            0 => return json!({"import_tasks": format!("setup_{static_word}.yml")}),
            1 if self.is_shared => return json!({"import_role": {"name": format!("role_{static_word}")}}),
            2 | 3 => json!({"include_tasks": format!("setup_{}.yml", self.word())}),
            4..=6 if self.is_shared => {
                let mut role = json!({"name": if self.rng.bool() { "role_Debian".into() } else { format!("role_{}", self.word()) }});
                self.maybe(&mut role, "tasks_from", 4, |this| format!("for_{}", this.word()));
                self.maybe(&mut role, "public", 2, Self::switch);
                self.maybe(&mut role, "allow_duplicates", 4, |this| braces(this.condition()));
                json!({"include_role": role})
            }
            7 => {
                // It calls itself until a counter of its own gets to an unknown.
                let (counter, mut tasks) = (format!("depth_{name}"), self.tasks(0, is_rescued));
                let again = json!({"name": "recur", "include_tasks": file, "when": format!("{counter} | int < ansible_processor_vcpus")});
                let list = tasks.as_array_mut().unwrap();
                list.insert(self.rng.usize(..=list.len()), again);
                list.insert(0, json!({"name": "count", "set_fact": {&counter: braces(&format!("{counter} | default(0) | int + 1"))}}));
                self.files.insert(file.clone(), tasks);
                return json!({"include_tasks": file});
            }
            _ => {
                let tasks = self.tasks(depth, is_rescued);
                self.files.insert(file.clone(), tasks);
                json!({"include_tasks": file})
            }
        };
        if self.rng.bool() {
            self.add_loop(&mut task);
        }
        self.maybe(
            &mut task,
            "vars",
            8,
            |this| json!({"z": this.pick(&[&["{{ x }}", "{{ ansible_processor_vcpus }}"]])}),
        );
        task
    }

    fn add_loop(&mut self, task: &mut Value) {
        task[if self.one_in(5) { "with_items" } else { "loop" }] = braces(self.pick(&[LISTS])).into();
        let mut control = json!({});
        self.maybe(&mut control, "loop_var", 10, |this| {
            this.pick(&[&["y", "{{ 'y' if ansible_os_family == 'Debian' else 'item' }}"]])
        });
        self.maybe(&mut control, "index_var", 10, |_| "z");
        self.maybe(&mut control, "extended", 8, Self::switch);
        self.maybe(&mut control, "label", 10, Self::value);
        if self.dialect.has_newer_meta_actions() {
            self.maybe(&mut control, "break_when", 8, Self::condition);
        }
        task["loop_control"] = control;
    }

    fn action(&mut self, is_rescued: bool) -> Value {
        let name = self.pick(&[NAMES]);
        let mut task = match self.rng.u8(..32) {
            0..=4 => json!({"debug": {"msg": self.value()}}),
            5 => json!({"debug": {"var": name, "verbosity": self.pick(&[&["0", "{{ ansible_processor_vcpus }}"]])}}),
            6..=12 => {
                let mut facts = json!({name: self.value()});
                self.maybe(&mut facts, "cacheable", 5, Self::switch);
                json!({"set_fact": facts})
            }
            13 => {
                let key = self.pick(&[&[
                    "'x' if ansible_os_family == 'Debian' else 'y'",
                    "{'Debian': 'y', 'RedHat': 'z'}[ansible_os_family]",
                ]]);
                json!({"set_fact": {braces(key): self.value()}})
            }
            14..=16 => json!({"command": "work", "register": "result"}),
            17 if is_rescued => json!({"command": "risky", "register": "result"}),
            17 | 18 => {
                let mut task = json!({"command": "risky", "register": "result"});
                let (key, value) = if self.rng.bool() {
                    ("ignore_errors", true.into())
                } else {
                    ("failed_when", self.condition().into())
                };
                task[key] = value;
                return task;
            }
            19 => json!({"fail": {}, "when": self.condition()}),
            20 => json!({"assert": {"that": [self.condition()]}}),
            21 | 22 => {
                let mut group =
                    json!({"key": if self.rng.bool() { "chosen".into() } else { format!("os_{}", self.word()) }});
                self.maybe(&mut group, "parents", 4, |this| {
                    this.pick(&[&["parent", "{{ 'parent' if ansible_os_family == 'Debian' else 'all' }}"]])
                });
                json!({"group_by": group})
            }
            23 if self.is_shared => {
                let groups = [
                    "chosen",
                    "{{ ['db'] + (['chosen'] if ansible_os_family == 'Debian' else []) }}",
                    "db,os_{{ ansible_os_family }}",
                ];
                let host = self.pick(&[&["vm1", "c", "vm{{ ansible_processor_vcpus }}", "vm{{ item | default(1) }}"]]);
                json!({"add_host": {"name": host, "groups": self.pick(&[&groups]), name: self.value()}})
            }
            24 => json!({"include_vars": format!("{}.yml", self.word())}),
            25 => json!({"include_vars": match self.rng.u8(..3) {
                0 => json!({"dir": format!("os/{}", self.word())}),
                1 => json!({"file": "os/main.yml", "name": "{{ 'y' if ansible_os_family == 'Debian' else 'w' }}"}),
                _ => json!("{{ lookup('first_found', {'files': ['main.yml'], 'paths': ['os/' ~ ansible_os_family ~ ansible_lan.x | default(''), 'os']}) }}"),
            }}),
            26 => json!({"template": {"src": "note.j2", "dest": "/note"}}),
            27 => {
                json!({"setup": {"filter": self.pick(&[&["ansible_lan", "{{ 'ansible_lan' if x == 1 else 'ansible_os*' }}"]])}})
            }
            28 => {
                json!({"action": {"module": "{{ 'set_fact' if ansible_os_family == 'Debian' else 'command' }}", name: 8}})
            }
            _ => json!({"debug": {"msg": braces(self.condition())}}),
        };
        self.add_keywords(&mut task);
        task
    }

    fn add_keywords(&mut self, task: &mut Value) {
        if self.one_in(4) {
            self.add_loop(task);
        }
        self.maybe(task, "register", 5, |_| "result");
        self.maybe(task, "ignore_errors", 6, Self::switch);
        self.maybe(task, "failed_when", 15, Self::condition);
        self.maybe(task, "check_mode", 20, Self::switch);
        self.maybe(task, "become", 30, Self::switch);
        self.maybe(task, "environment", 30, |this| json!({"A": this.value()}));
        if self.one_in(5) {
            self.maybe(task, "changed_when", 1, Self::condition);
            let names = [
                "first",
                "again",
                "{{ ansible_os_family }}",
                "for {{ ansible_os_family }}",
                "for Debian",
                "{{ ['first'] if x == 1 else ['again', 'RedHat'] }}",
            ];
            task["notify"] = self.pick(&[&names]).into();
        }
        if self.one_in(15) {
            (task["until"], task["register"]) = (self.condition().into(), "result".into());
            self.maybe(task, "retries", 2, |_| "{{ ansible_processor_vcpus }}");
        }
        if self.is_shared {
            self.maybe(task, "run_once", 8, Self::switch);
            self.maybe(task, "any_errors_fatal", 15, Self::switch);
            if self.one_in(12) {
                task["delegate_to"] =
                    self.pick(&[&["b", "{{ 'a' if ansible_os_family == 'Debian' else 'c' }}"]]).into();
                self.maybe(task, "delegate_facts", 1, Self::switch);
            }
        }
    }
}
