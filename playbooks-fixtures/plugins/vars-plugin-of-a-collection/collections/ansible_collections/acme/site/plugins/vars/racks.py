import os

from ansible.plugins.vars import BaseVarsPlugin
from ansible.release import __version__

DOCUMENTATION = """
name: racks
short_description: Reads racks/NAME.yml
options:
  stage:
    description: When it runs.
    ini:
      - {section: racks, key: stage}
"""

TRUST = {} if __version__.startswith("2.18") else {"trusted_as_template": True}


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities, cache=True):
        found = {}
        for entity in entities:
            for file in loader.find_vars_files(os.path.join(path, "racks"), entity.name):
                found.update(loader.load_from_file(file, **TRUST))
        return found
