- hosts: all
  gather_facts: false
  tasks:
    - deploy_helper: {path: /srv/app, state: present}
    - file: {path: "{{ deploy_helper.new_release_path }}", state: directory}
