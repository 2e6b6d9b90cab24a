- debug: {msg: "{{ [role_name, ansible_role_name, ansible_collection_name, ansible_role_names | sort] }}"}
  changed_when: true
  notify: ["acme.tools.second : h", "second : g"]
