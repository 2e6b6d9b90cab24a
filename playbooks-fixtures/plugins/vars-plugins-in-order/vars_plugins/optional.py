from ansible.plugins.vars import BaseVarsPlugin


class VarsModule(BaseVarsPlugin):
    REQUIRES_ENABLED = bool("computed")

    def get_vars(self, loader, path, entities, cache=True):
        return {"optional": True}
