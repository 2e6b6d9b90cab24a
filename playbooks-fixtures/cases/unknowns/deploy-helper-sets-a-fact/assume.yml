complete: true
results:
  - {action: deploy_helper, result: {ansible_facts: {deploy_helper: {new_release_path: /srv/app/releases/1}}}}
