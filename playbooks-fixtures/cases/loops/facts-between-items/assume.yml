complete: true
facts:
  - values: {ansible_os_family: Debian}
results:
  - {action: command, args: {_raw_params: "probe a*"}, result: {ansible_facts: {colour: red, shade: dark, ansible_size: 1}}}
  - {action: command, args: {_raw_params: "probe b*"}, result: {ansible_facts: {shade: light}}}
  - {action: command, args: {_raw_params: single}, result: {ansible_facts: {fresh: 1}}}
  - {action: command, args: {_raw_params: "elsewhere a*"}, result: {ansible_facts: {remote: there}}}
  - {action: command, args: {_raw_params: single again}, result: {ansible_facts: {newer: 1}}}
