def finish(module, **found):
    module.exit_json(ansible_facts=found)
