- id: playsim-check
  name: playsim check
  description: Find the hazards of an Ansible project that only show with each host's values.
  entry: playsim check
  language: rust
  # A change to any file can change what a host gets, so the whole run is checked.
  pass_filenames: false
  always_run: true
