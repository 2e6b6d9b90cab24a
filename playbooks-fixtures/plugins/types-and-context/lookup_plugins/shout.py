from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        with open(self.find_file_in_search_path(variables, "files", terms[0])) as file:
            return [file.read().upper()]
