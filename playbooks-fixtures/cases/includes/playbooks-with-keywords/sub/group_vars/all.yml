sub_group: 1
