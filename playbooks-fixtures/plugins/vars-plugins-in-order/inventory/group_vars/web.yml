early_or_file: inventory file
late_or_file: inventory file
