from ansible.plugins.connection.local import Connection as Local

DOCUMENTATION = """
name: relay
short_description: A plugin for this case
description: It connects nowhere.
options:
  remote_user:
    description: The login.
    default: guest
    vars: [{name: ansible_user}, {name: relay_login}]
"""


class Connection(Local):
    transport = "relay"
