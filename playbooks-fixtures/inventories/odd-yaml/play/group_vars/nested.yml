level: playbook file
