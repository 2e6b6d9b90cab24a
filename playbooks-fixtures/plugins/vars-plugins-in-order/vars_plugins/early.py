import os

from ansible.inventory.host import Host
from ansible.plugins.vars import BaseVarsPlugin


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities, cache=True):
        super().get_vars(loader, path, entities)
        found = {}
        for entity in entities:
            if isinstance(entity, Host):
                groups = sorted(group.name for group in entity.get_groups())
                found.update(own="plugin", place=[entity.vars["rack"], groups], greeting="{{ inventory_hostname }}")
            elif entity.name == "web" and os.path.basename(path) == "inventory":
                found.update(early_or_file="early", late_or_file="early")
            elif entity.name == "web":
                found.update(both="early")
        return found
