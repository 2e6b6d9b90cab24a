plugin: constructed
compose:
  twice: from_web * 2 > 3
  missing: nothing + 1
groups:
  sees_all: from_all is defined
  in-web: "'web' in group_names"
keyed_groups:
  - {key: zone, prefix: zone, parent_group: zones}
  - {key: roles}
  - {key: tags, prefix: tag, separator: "__"}
  - {key: absent}
