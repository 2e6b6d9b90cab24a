both: playbook file
