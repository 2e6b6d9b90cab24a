- hosts: web1
  gather_facts: false
  collections: [acme.tools]
  module_defaults:
    group/acme.tools.cloud: {region: eu}
    group/acme.tools.wide: {zone: z}
    acme.tools.old_thing: {via: old}
    ansible.legacy.file: {mode: "0600"}
    ansible.builtin.systemd: {daemon_reload: true}
    ansible.builtin.apt: {update_cache: true}
  tasks:
    - thing: {a: 1}
    - acme.tools.old_thing: {a: 1}
    - acme.tools.sub.deep: {a: 1}
    - acme.other.gadget: {a: 1}
    - acme.tools.moved: {a: 1}
    - acme.tools.say: {msg: hello}
    - ansible.builtin.file: {path: /a}
    - systemd_service: {name: a}
    - systemd: {name: a}
    - debug: {msg: "{{ '/a/b' | acme.tools.last_part }} {{ 'a' is acme.tools.like('a') }} {{ query('acme.tools.each', [1, 2]) }}"}
    - {debug: {var: item}, with_acme.tools.each: [1]}
    - include_role: {name: first}
    - import_role: {name: acme.tools.group.nested}
- import_playbook: acme.tools.sub.play
