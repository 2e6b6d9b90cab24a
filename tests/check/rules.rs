//! Each rule, on a project that has its hazard beside what only looks like it.

use playsim_engine::vault;

use crate::{findings, support};

const HOSTS: (&str, &str) = ("hosts", "[web]\na\nb\n[db]\nb\nc\n");

/// A play on all hosts, whose tasks start on line 4.
fn play(tasks: &[&str]) -> String {
    tasks
        .iter()
        .fold("- hosts: all\n  gather_facts: false\n  tasks:\n".into(), |play, task| play + "    - " + task + "\n")
}

#[track_caller]
fn assert_finds(files: &[(&str, &str)], args: &str, expected: &[&str]) {
    let folder = support::project(files);
    assert_eq!(findings(folder.path(), &format!("site.yml -i hosts {args}")), expected);
}

#[test]
fn failures_that_the_playbook_does_not_expect() {
    let site = play(&[
        "{debug: {msg: '{{ nothing }}'}, ignore_errors: true}",
        "{block: [fail: {}], rescue: [ping: {}]}",
        "{command: probe, register: probe}",
        "{debug: {msg: '{{ 1 + [] }}'}, when: probe.stdout == 'x'}",
        "{debug: {msg: '{{ only_on_a }}'}, when: probe.stdout == 'y'}",
        "{debug: {msg: '{{ nothing }}'}, when: inventory_hostname == 'c'}",
        "{debug: {msg: '{{ nowhere }}'}, when: probe.stdout == 'z'}",
    ]);
    let found = [
        "fails-if-it-runs [a b c] site.yml:7",
        "certain-failure [c] site.yml:9",
        "fails-if-it-runs [a b c] site.yml:10",
    ];
    assert_finds(&[HOSTS, ("site.yml", &site), ("host_vars/a.yml", "only_on_a: 1")], "", &found);
}

#[test]
fn a_condition_that_only_the_new_release_refuses() {
    let files = [HOSTS, ("group_vars/all.yml", "users: [x]"), ("site.yml", &play(&["{ping: {}, when: users}"]))];
    assert_finds(&files, "--ansible-version 2.18", &[]);
    assert_finds(&files, "", &["certain-failure [a b c] site.yml:4 group_vars/all.yml:1"]);
}

#[test]
fn a_cached_value_opens_a_guard_but_a_gathered_fact_may() {
    let site = play(&[
        "{ping: {}, when: user is defined}",
        "{ping: {}, when: ansible_fqdn is defined}",
        "{ping: {}, when: user is defined or true}",
    ]);
    let config = "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\n";
    let files =
        [HOSTS, ("ansible.cfg", config), ("cache/a", r#"{"user": "x", "ansible_fqdn": "a"}"#), ("site.yml", &site)];
    assert_finds(&files, "--ansible-version 2.18", &["cached-value [a] site.yml:4 cache/a:0"]);
    assert_finds(&files, "--ansible-version 2.18 --flush-cache", &[]);
}

#[test]
fn ties_that_nobody_has_decided() {
    let site = play(&["debug: {msg: '{{ port }} {{ same }} {{ zone }} {{ size }}'}"]);
    let mut files = vec![
        HOSTS,
        ("site.yml", &site),
        ("group_vars/web.yml", "port: 1\nsame: 1"),
        ("group_vars/db.yml", "port: 2\nsame: 1"),
        ("group_vars/all/00-base.yml", "zone: a"),
        ("group_vars/all/10-site.yml", "zone: b"),
        ("group_vars/all/main.yml", "size: 1"),
        ("group_vars/all/extra.yml", "size: 2"),
    ];
    let by_files = "order-decides [a b c] group_vars/all/main.yml:1 group_vars/all/extra.yml:1";
    assert_finds(&files, "", &[by_files, "order-decides [b] group_vars/web.yml:1 group_vars/db.yml:1"]);
    files[0].1 = "[web]\na\nb\n[db]\nb\nc\n[db:vars]\nansible_group_priority=5\n";
    assert_finds(&files, "", &[by_files]);
}

#[test]
fn text_as_a_boolean_only_where_it_matters() {
    let site = play(&[
        "{ping: {}, when: wipe | bool}",
        "{ping: {}, when: wipe == 'false'}",
        "service: {name: x, enabled: '{{ wipe }}'}",
        "template: {src: app.j2, dest: /app}",
    ]);
    let files =
        [("hosts", "a wipe=false\nb wipe=False"), ("app.j2", "{% if wipe %}wipe{% endif %}"), ("site.yml", &site)];
    assert_finds(&files, "--rule text-as-boolean", &["text-as-boolean [a] hosts:1 site.yml:7"]);
}

#[test]
fn numbers_and_sequences_that_are_meant_as_text() {
    let site = play(&["debug: {msg: '{{ [python, quoted, ratio, nested, pair, listed, weights] }}'}"]);
    let all =
        "python: 3.10\nquoted: '3.10'\nratio: 0.50\nnested:\n  tool:\n  - 1.20\nweights: {a: 1} # 2.10\nunread: 3.10\n";
    let files =
        [("hosts", "a\n[all:vars]\npair='x','y'\nlisted=['x','y']"), ("group_vars/all.yml", all), ("site.yml", &site)];
    let found = [
        "type-surprise [a] group_vars/all.yml:1",
        "type-surprise [a] group_vars/all.yml:4",
        "type-surprise [a] hosts:3",
    ];
    assert_finds(&files, "", &found);
}

#[test]
fn types_that_differ_between_hosts() {
    let files = [
        HOSTS,
        ("site.yml", &play(&["debug: {msg: '{{ app }} {{ proxy }}'}"])),
        ("group_vars/all.yml", "app: {port: 80}\nproxy: false"),
        ("host_vars/c.yml", "app: {port: '80'}\nproxy: gateway"),
    ];
    assert_finds(&files, "", &["mixed-types [c] host_vars/c.yml:1 group_vars/all.yml:1"]);
}

#[test]
fn unsafe_text_for_a_filter_that_minds() {
    let plugin = "import yaml\ndef dump(x):\n    return yaml.safe_dump(x)\ndef strict(x):\n    return dump(x)\n\
        def lax(x):\n    return x\nclass FilterModule:\n    def filters(self):\n        return {'strict': strict, 'lax': lax}\n";
    let site =
        "- hosts: all\n  tasks:\n    - debug: {msg: '{{ who | lax }}'}\n    - debug: {msg: '{{ who | strict }}'}\n";
    let files = [
        ("hosts", "a who=me\nb who='{{ ansible_fqdn }}'"),
        ("assume.yml", "facts: [values: {ansible_fqdn: b.example.com}]"),
        ("filter_plugins/own.py", plugin),
        ("site.yml", site),
    ];
    let found = ["unsafe-text [b] site.yml:4 filter_plugins/own.py:3 assume.yml:1"];
    assert_finds(&files, "--assume assume.yml --ansible-version 2.18", &found);
    assert_finds(&files, "--assume assume.yml", &[]);
}

#[test]
fn files_that_are_ignored_or_read_by_mistake() {
    let site = play(&["ping: {}"]);
    let names = [
        "group_vars/web/main.yml",
        "group_vars/web/main.old.yml",
        "group_vars/web/backup.yml",
        "group_vars/web/main.yml.bak",
        "group_vars/web.yml",
        "group_vars/DB.yml",
        "group_vars/all.yml.sample",
        "group_vars/staging.yml",
        "host_vars/a.ini",
        "host_vars/b.example.com.yml",
        "host_vars/d.yml",
    ];
    let files = [&[HOSTS, ("site.yml", &site)][..], &names.map(|name| (name, "x: 1"))].concat();
    let found = [
        "ignored-file [] group_vars/DB.yml:0",
        "backup-file [] group_vars/web/main.old.yml:0",
        "ignored-file [] group_vars/web.yml:0",
        "ignored-file [] host_vars/a.ini:0",
        "ignored-file [] host_vars/b.example.com.yml:0",
    ];
    assert_finds(&files, "", &found);
}

#[test]
fn an_inventory_value_under_role_vars_but_no_mere_fallback() {
    let files = [
        ("hosts", "a size=2"),
        ("group_vars/all.yml", "port: 1\nsize: 1"),
        ("roles/app/vars/main.yml", "port: 2"),
        ("roles/app/tasks/main.yml", "- debug: {msg: '{{ port }} {{ size }}'}"),
        ("site.yml", "- {hosts: all, roles: [app]}"),
        ("other.yml", &play(&["debug: {var: port}"])),
    ];
    assert_finds(&files, "", &["never-wins [a] group_vars/all.yml:1 roles/app/vars/main.yml:1"]);
    assert_finds(&files, "other.yml", &[]);
}

#[test]
fn a_slip_in_a_name_but_not_a_name_that_is_used() {
    let site = play(&[
        "debug: {msg: '{{ http_port | default(1) }} {{ disk1 | default(1) }} {{ admin_user | default(1) }}'}",
        "{debug: {var: admin_users}, when: false}",
    ]);
    let files =
        [HOSTS, ("group_vars/web.yml", "htpp_port: 1\ndisk2: 1\nl_http_port: 1\nadmin_users: []"), ("site.yml", &site)];
    assert_finds(&files, "", &["misspelt-name [a b] group_vars/web.yml:1 site.yml:4"]);
}

#[test]
fn a_name_is_used_where_jinja_has_it_and_not_where_a_comment_or_a_title_does() {
    let slip = ["misspelt-name [a b] group_vars/web.yml:1 site.yml:4"];
    for (task, expected) in [
        ("{name: Set htpp_port, ping: {data: 'htpp_port {# htpp_port #}'}} # htpp_port", &slip[..]),
        ("{debug: {msg: '{% if x %}{{ hostvars.a.htpp_port }}{% endif %}'}, when: false}", &[]),
        ("{ping: {}, when: [false, htpp_port > 1]}", &[]),
        ("{debug: var=htpp_port, tags: never}", &[]),
    ] {
        let site = play(&["debug: {msg: '{{ http_port | default(80) }}'}", task]);
        assert_finds(&[HOSTS, ("group_vars/web.yml", "htpp_port: 1"), ("site.yml", &site)], "", expected);
    }
}

#[test]
fn a_guard_is_found_however_it_is_spelt() {
    for guard in ["(port) is  defined", "port is not undefined", "not port is undefined"] {
        let tasks = format!("- ping:\n  when: {guard}");
        let files = [
            ("hosts", "a"),
            ("roles/shop/tasks/main.yml", &tasks),
            ("roles/metrics/defaults/main.yml", "port: 1"),
            ("site.yml", "- {hosts: all, roles: [shop, metrics]}"),
        ];
        assert_finds(
            &files,
            "",
            &["unrelated-default [a] roles/shop/tasks/main.yml:2 roles/metrics/defaults/main.yml:1"],
        );
    }
}

#[test]
fn a_default_of_a_role_that_is_no_dependency() {
    let mut files = vec![
        ("hosts", "a"),
        (
            "roles/shop/tasks/main.yml",
            "- {ping: {}, when: port is defined}\n- {ping: {}, when: metrics_port is defined}",
        ),
        ("roles/metrics/defaults/main.yml", "port: 1\nmetrics_port: 1"),
        ("site.yml", "- {hosts: all, roles: [shop, metrics]}"),
    ];
    assert_finds(&files, "", &["unrelated-default [a] roles/shop/tasks/main.yml:1 roles/metrics/defaults/main.yml:1"]);
    files.push(("roles/shop/meta/main.yml", "dependencies: [metrics]"));
    assert_finds(&files, "", &[]);
}

#[test]
fn secrets_that_ansible_would_print() {
    let site = play(&[
        "debug: {msg: 'it is {{ word }}'}",
        "{debug: {var: word}, no_log: true}",
        "debug: {msg: '{{ word | length }}'}",
        "{name: 'Use {{ db_password }}', ping: {}, no_log: true}",
        "{name: 'Use {{ word | length }} letters', command: 'login {{ word }}'}",
    ]);
    let files = [
        ("hosts", "a db_password=hunter2\nb db_password=hunter2 word=public"),
        ("host_vars/a.yml", &vault::encrypt(b"word: s3cret", "key", &[7; 32], "")),
        ("key", "key"),
        ("site.yml", &site),
    ];
    let found = ["secret-in-output [a] site.yml:4 host_vars/a.yml:1", "secret-in-output [a] site.yml:7 hosts:1"];
    assert_finds(&files, "--vault-password-file key", &found);
    assert_finds(&files, "--vault-password-file key --show-secrets", &found);
}

#[test]
fn the_lines_of_many_hosts_make_one_finding() {
    let hosts: String = (0..300).map(|at| format!("h{at} python=3.10 slot={at}\n")).collect();
    let site = play(&["debug: {msg: '{{ python }}'}", "debug: {msg: \"{{ '-'.join([slot]) }}\"}"]);
    let found = findings(support::project(&[("hosts", &hosts), ("site.yml", &site)]).path(), "-i hosts site.yml");
    assert_eq!(found.len(), 2);
    assert!(found.iter().all(|line| line.contains("h299]") && line.matches("hosts:").count() < 10), "{found:#?}");
}

#[test]
fn connection_variables_count_as_read() {
    let files = [
        HOSTS,
        ("site.yml", &play(&["ping: {}"])),
        ("group_vars/web.yml", "ansible_user: www"),
        ("group_vars/db.yml", "ansible_user: pg"),
    ];
    let found = ["order-decides [b] group_vars/web.yml:1 group_vars/db.yml:1"];
    assert_finds(&files, "", &found);
    assert_finds(&files, "--host b", &found);
    assert_finds(&files, "--host a", &[]);
}

#[test]
fn a_rescue_that_gives_up_names_what_failed_first() {
    let site = play(&["block:\n        - debug: {msg: '{{ nothing }}'}\n      rescue:\n        - fail: {}"]);
    assert_finds(&[("hosts", "a"), ("site.yml", &site)], "", &["certain-failure [a] site.yml:7 site.yml:5"]);
}

#[test]
fn what_a_module_refuses_beside_what_it_takes() {
    let site = play(&[
        "file: {path: /a, stat: touch}",
        "file: {path: /a, state: '{{ wanted }}'}",
        "lineinfile: {line: x}",
        "copy: {content: x, src: site.yml, dest: /b}",
        "lineinfile: {dest: /a, line: x, insertafter: '^any'}",
        "apt: {clean: true}",
        "service: {name: a, state: started, daemon_reload: true}",
        "file: {path: /a, colour: '{{ omit }}'}",
        "{file: {path: /a, state: gone}, ignore_errors: true}",
        "{lineinfile: {line: x}, module_defaults: {lineinfile: {path: /a}}}",
    ]);
    let found = [
        "module-option [] site.yml:4",
        "module-option [c] site.yml:5",
        "module-option [] site.yml:6",
        "module-option [] site.yml:7",
    ];
    let wanted = [("group_vars/all.yml", "wanted: touch"), ("host_vars/c.yml", "wanted: present")];
    assert_finds(&[HOSTS, ("site.yml", &site), wanted[0], wanted[1]], "", &found);
}

#[test]
fn a_mode_that_an_older_release_prints_as_a_decimal() {
    let site = play(&["{file: {path: /a, mode: '{{ item.mode }}'}, loop: [mode: 0770]}"]);
    assert_finds(&[HOSTS, ("site.yml", &site)], "--ansible-version 2.18", &["decimal-mode [a b c] site.yml:4"]);
    assert_finds(&[HOSTS, ("site.yml", &site)], "", &[]);
}

#[test]
fn a_keyword_of_a_play_may_be_a_fallback() {
    let site = "- {hosts: all, remote_user: admin, tasks: [ping: ]}";
    assert_finds(&[HOSTS, ("site.yml", site), ("host_vars/c.yml", "ansible_user: root")], "", &[]);
    let found = ["keyword-loses [a b c] site.yml:1 group_vars/all.yml:1"];
    assert_finds(&[HOSTS, ("site.yml", site), ("group_vars/all.yml", "ansible_user: root")], "", &found);
}

#[test]
fn a_keyword_on_a_role_is_no_parameter() {
    let role = ("roles/app/tasks/main.yml", "- command: serve {{ port | default(80) }}");
    let found = ["reserved-name [a b c] site.yml:1 roles/app/tasks/main.yml:1"];
    assert_finds(&[HOSTS, role, ("site.yml", "- {hosts: all, roles: [{role: app, port: 8080}]}")], "", &found);
    assert_finds(&[HOSTS, role, ("site.yml", "- {hosts: all, roles: [{role: app, vars: {port: 8080}}]}")], "", &[]);
}

#[test]
fn slips_in_tasks_that_only_may_run() {
    let site = play(&[
        "{command: probe, register: probe, loop: [1]}",
        "{ping: {}, when: [probe.changed, \"'a' in inventory_hostnamee\"]}",
        "{ping: {}, when: probe.rc | default(0) > 0}",
        "debug: {msg: \"{{ ansible_facts['default_ipv4.address'] | default('') }}\"}",
        "command: run {{ 'at ' ~ nothing }}",
    ]);
    let found = findings(
        support::project(&[HOSTS, ("site.yml", &site), ("group_vars/all.yml", "nothing:")]).path(),
        "site.yml -i hosts",
    );
    let rules = Vec::from_iter(found.iter().map(|line| line.split(' ').next().unwrap()));
    assert_eq!(rules, ["fails-if-it-runs", "result-key", "misspelt-fact", "python-spelling"], "{found:?}");
}

#[test]
fn a_play_that_names_a_file_of_the_inventory_means_it_to_win() {
    let site = "- {hosts: web, vars_files: [group_vars/web/live.yml], tasks: [debug: {var: port}]}";
    let files =
        [HOSTS, ("site.yml", site), ("group_vars/web/live.yml", "port: 1"), ("group_vars/web/test.yml", "port: 2")];
    assert_finds(&files, "--rule never-wins", &[]);
}

#[test]
fn input_that_ansible_gives_up_on() {
    let files = [
        ("hosts", "a\n[web:children]\ngone\n"),
        ("group_vars/all.yml", "a: 1\na: 1\nb: 1\nb: 2\n"),
        ("site.yml", &play(&["ping: {}"])),
    ];
    assert_finds(&files, "", &["lost-input [] group_vars/all.yml:4", "lost-input [] hosts:3"]);
}

#[test]
fn a_role_without_tasks_still_defines_its_names() {
    let site = "- {hosts: all, roles: [settings], vars: {download: 1}, tasks: [{debug: {msg: '{{ downloads }}'}, when: false}]}";
    assert_finds(&[HOSTS, ("site.yml", site), ("roles/settings/defaults/main.yml", "downloads: 1")], "", &[]);
}

#[test]
fn further_forms_of_the_same_mistakes() {
    let rules = |site: &str, more: &[(&str, &str)], args: &str| {
        let folder = support::project(&[&[HOSTS, ("site.yml", site)], more].concat());
        let found = findings(folder.path(), &format!("site.yml -i hosts {args}"));
        Vec::from_iter(found.iter().map(|line| line.split(' ').next().unwrap().to_owned()))
    };
    let reads = |tasks| [("roles/app/tasks/main.yml", tasks)];
    let site = "- {hosts: a, roles: [{role: app, environment: live}]}";
    assert_eq!(rules(site, &reads("- debug: {var: environment}"), ""), ["reserved-name"]);
    let site = "- {hosts: a, roles: [{role: app, size: 1}]}";
    assert_eq!(rules(site, &reads("- set_fact: {size: 2}\n- debug: {var: size}"), ""), ["set-fact-loses"]);
    assert_eq!(rules(site, &reads("- set_fact: {size: '{{ size }}'}\n- debug: {var: size}"), ""), [""; 0]);
    let site = play(&["service_facts:", "debug: {var: services}"]);
    assert_eq!(rules(&site, &[("group_vars/all.yml", "services: [a]")], ""), ["fact-overrides"]);
    let site = "- {hosts: localhost, vars: {ansible_connection: local}, tasks: [{ping: , delegate_to: c}]}";
    assert_eq!(rules(site, &[], ""), ["delegate-runs-locally"]);
    let site = "- {hosts: a, tasks: [{ping: , delegate_to: c}]}";
    assert_eq!(rules(site, &[], "-c local"), ["delegate-runs-locally"]);
    assert_eq!(rules(site, &[("host_vars/c.yml", "ansible_connection: local")], ""), [""; 0]);
    let site = play(&[
        "command: x\n      register: r\n      changed_when: r.stdout\n      failed_when: r.rc",
        "debug: {var: r.stdot}",
    ]);
    assert_eq!(rules(&site, &[], ""), ["fails-if-it-runs", "fails-if-it-runs", "result-key"]);
    let files = [
        ("roles/outer/meta/main.yml", "dependencies: [inner]"),
        ("roles/outer/vars/Debian.yml", "a: 1"),
        ("roles/inner/vars/default.yml", "a: 2"),
        ("roles/inner/tasks/main.yml", "- {include_vars: '{{ item }}', with_first_found: [Debian.yml, default.yml]}"),
    ];
    assert_eq!(rules("- {hosts: a, roles: [outer]}", &files, ""), ["foreign-file"]);
}
