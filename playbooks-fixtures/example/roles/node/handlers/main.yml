- name: Restart the agent
  ansible.builtin.service:
    name: node-agent
    state: restarted
