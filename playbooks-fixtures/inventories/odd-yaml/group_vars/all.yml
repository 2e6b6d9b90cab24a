level: inventory file
