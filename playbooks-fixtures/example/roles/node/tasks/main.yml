- name: Install the agent
  ansible.builtin.apt:
    name: node-agent
  when: ansible_facts.os_family == 'Debian'

- name: Log in to the registry
  ansible.builtin.command: podman login --username {{ registry_user }} {{ registry }}
  when: registry_user is defined

- name: Write the settings
  ansible.builtin.template:
    src: agent.conf.j2
    dest: /etc/agent.conf
  notify: Restart the agent
