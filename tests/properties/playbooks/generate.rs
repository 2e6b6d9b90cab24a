//! Projects with every construct and every templated keyword.

use fastrand::Rng;
use playsim_engine::catalog::{self, Keywords};
use playsim_engine::dialect::Dialect;
use serde_json::{Map, Value, json};

use super::project::Project;
use super::vocabulary::*;

pub fn project(seed: u64) -> Project {
    let mut rng = Rng::with_seed(seed);
    let (release, is_check, is_shared) = (rng.usize(..Dialect::ALL.len()), rng.u8(..12) == 0, rng.u8(..3) > 0);
    let mut author =
        Author { rng, files: Map::new(), dialect: Dialect::ALL[release], is_shared, tasks: 0, in_role: false };
    author.project();
    Project { files: author.files.into(), release, is_check }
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
        if self.one_in(4) {
            let needed = json!({"role": "role_Debian", "when": self.condition()});
            self.files.insert("roles/role_RedHat/meta/main.yml".into(), json!({"dependencies": [needed]}));
        }
        self.files.insert("group_vars/chosen.yml".into(), json!({"x": 4}));
        self.files.insert("os/main.yml".into(), json!({"y": 7}));
        self.files.insert("note.j2".into(), "x={{ x }}\n{% if y is defined %}y={{ y }}{% endif %}\nend\n".into());
        let mut plays = vec![
            json!({"hosts": "all", "tasks": [{"name": "ask", "command": "ask", "register": "answer", "check_mode": false}]}),
        ];
        plays.extend((0..self.rng.usize(1..3)).map(|_| self.play()));
        if self.one_in(15) {
            for family in FAMILIES {
                let play = self.play();
                self.files.insert(format!("play_{family}.yml"), json!([play]));
            }
            plays.push(json!({"import_playbook": format!("play_{}.yml", braces(self.pick(&[STATIC_WORDS])))}));
        }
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
        self.maybe(&mut play, "vars_prompt", 15, |this| json!([{"name": this.pick(&[NAMES]), "default": "2"}]));
        self.maybe(&mut play, "post_tasks", 8, |this| this.tasks(0, false));
        self.maybe(&mut play, "vars", 10, |this| json!({"z": this.pick(&[&["{{ x }}", "{{ ansible_lan.mtu }}"]])}));
        self.maybe(&mut play, "gather_subset", 15, |_| "{{ 'min' if lookup('pipe', 'flag') == 'yes' else 'all' }}");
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
        self.pick(&[
            &["end_host"],
            if self.is_shared {
                &["flush_handlers", "flush_handlers", "end_play", "clear_facts", "clear_host_errors"]
            } else {
                &[]
            },
            if self.is_shared && self.dialect.has_end_batch() { &["end_batch"] } else { &[] },
            if self.in_role && self.dialect.has_end_role() { &["end_role"] } else { &[] },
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
        self.maybe(&mut block, "vars", 10, |this| json!({"z": this.pick(&[&["{{ x }}", "{{ ansible_lan.mtu }}"]])}));
        self.maybe(&mut block, "check_mode", 20, Self::switch);
        self.maybe(
            &mut block,
            "module_defaults",
            15,
            |this| json!({"debug": {"verbosity": 0}, "set_fact": {"cacheable": this.switch()}}),
        );
        if self.is_shared {
            self.maybe(&mut block, "run_once", 20, Self::switch);
            self.maybe(&mut block, "any_errors_fatal", 20, Self::switch);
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
            8 => {
                let files = [format!("absent_{}.yml", self.word()), format!("setup_{}.yml", self.word())];
                return json!({"include_tasks": "{{ item }}", "with_first_found": files});
            }
            9 => {
                let apply = json!({"when": self.condition(), "vars": {"w": self.value()}});
                json!({"include_tasks": {"file": format!("setup_{}.yml", self.word()), "apply": apply}})
            }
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
        self.maybe(&mut control, "pause", 30, |_| "{{ ansible_processor_vcpus * 0 }}");
        self.maybe(&mut control, "label", 10, Self::value);
        if catalog::keywords(self.dialect, Keywords::LoopControl).contains(&"break_when") {
            self.maybe(&mut control, "break_when", 8, Self::condition);
        }
        task["loop_control"] = control;
    }

    fn action(&mut self, is_rescued: bool) -> Value {
        let name = self.pick(&[NAMES]);
        let mut task = match self.rng.u8(..36) {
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
            29 => json!({"set_fact": self.pick(&[&[
                "{{ {'y': 3} if ansible_os_family in ['Debian'] else {'z': x} }}",
                "{{ {'y': 3} if ansible_os_family == 'Debian' else {'z': x} }}",
            ]])}),
            32 => {
                return json!({"command": "remote", "register": "result", "ignore_unreachable": true, "failed_when": false});
            }
            30 => json!({"debug": {}, "args": "{{ {'msg': x} if ansible_os_family == 'Debian' else {'var': 'y'} }}"}),
            31 => {
                let entries = self.pick(&[&[
                    "{{ {'y': ansible_processor_vcpus} }}",
                    "{{ {'y': 1} if x == 1 else {'y': 2, 'z': 3} }}",
                ]]);
                return json!({"set_fact": {"{{ item.key }}": "{{ item.value }}"}, "with_dict": entries});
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
        for switch in ["become", "diff", "ignore_unreachable", "no_log"] {
            self.maybe(task, switch, 50, Self::switch);
        }
        for number in ["async", "poll", "delay", "port", "throttle"] {
            self.maybe(task, number, 150, Self::value);
        }
        for name in ["become_user", "remote_user"] {
            self.maybe(task, name, 80, Self::word);
        }
        self.maybe(task, "connection", 60, |_| "{{ 'local' if ansible_os_family == 'Debian' else 'ssh' }}");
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
