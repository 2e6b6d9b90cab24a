beside_playbook: 1
