requires_ansible: ">=2.9"
action_groups:
  cloud: [thing, sub.deep, acme.other.gadget]
  wide: [{metadata: {extend_group: [cloud]}}]
plugin_routing:
  modules:
    old_thing: {redirect: acme.tools.thing}
    moved: {redirect: acme.other.gadget}
    say: {redirect: ansible.builtin.debug}
  action:
    say: {redirect: ansible.builtin.debug}
  filter: {last_part: {redirect: ansible.builtin.basename}}
  test: {like: {redirect: ansible.builtin.match}}
  lookup: {each: {redirect: ansible.builtin.items}}
