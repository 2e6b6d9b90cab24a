# The variables that generated expressions read.
word: Hello
phrase: "the quick-brown Fox, jumps  over it's dog"
lines: "one\n  two\n\nthree\n"
accented: "Café ÜBER straße"
empty: ""
digits: "42"
decimal: "2.50"
toggle: "yes"
file_path: /etc/app/conf.d/site.tar.gz
link: "https://bob:pw@Example.com:8443/a/b?x=1&y=2#top"
markup: "<b>a &amp; b</b> <!-- c --> www.example.com, bob@example.com"
json_text: '{"b": [1, 2.5, null], "a": "x"}'
yaml_text: "a: 1\nb: [yes, 010]\n"
list_text: "[1, 2]"
release: 1.10.2
derived: "{{ word }}-{{ three }}"
derived_number: "{{ three + 1 }}"
derived_list: "{{ names }}"
broken: "{{ missing }}"
zero: 0
three: 3
negative: -7
huge: 18446744073709551617
half: 0.5
ratio: 1234.5678
enabled: true
disabled: false
nothing: null
day: 2024-02-29
moment: 2024-03-01 06:00:30
numbers: [3, 1, 2, 3, -5]
names: [web, DB, api, Web, db]
mixed: [1, a, null, 2.5, true, [x], {k: v}]
nested: [[1, 2], [], [3, [4, null]], "None"]
pairs: [[a, 1], [b, 2]]
no_items: []
holed: [a, "{{ missing }}"]
users:
  - {name: bob, uid: 1002, admin: false, groups: [dev], home: {path: /srv/bob}, shell: /bin/zsh}
  - {name: Alice, uid: 1001, admin: true, groups: [wheel, dev], home: {path: /home/alice}}
  - {name: carol, uid: 998, admin: false, groups: [], home: {path: /home/carol}, shell: null}
entries: [{key: a, value: 1}, {key: b, value: [2]}]
ports: {ssh: 22, http: 80, DNS: 53}
settings: {name: app, opts: {gzip: true, level: 2}, tags: [a, b], proxy: null}
overrides: {opts: {level: 9}, tags: [b, c], port: "{{ three }}"}
by_number: {2: b, 1: a}
no_keys: {}
addresses: [192.0.2.1, 10.1.0.0/16, example.com, "2001:db8::5/64", 10.1.2.3/16, ""]
