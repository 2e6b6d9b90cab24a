playbooks: [site.yml]
inventory: [inventory]
ansible_version: "2.21"
