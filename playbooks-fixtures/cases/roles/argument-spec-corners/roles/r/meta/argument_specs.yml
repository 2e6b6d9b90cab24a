argument_specs:
  other: {options: {needed: {required: true}}}
  main:
    options:
      name_: {type: str, required: true}
      port: {type: int, default: 1}
      flag: {type: bool}
      size: {type: bytes}
      ratio: {type: float}
      j: {type: json}
      state: {choices: ["yes", "no"]}
      l: {type: list, elements: str, choices: [a, b]}
      d: {type: dict}
      users:
        type: list
        elements: dict
        mutually_exclusive: [[uid, system]]
        required_together: [[shell, home]]
        required_if: [[kind, key, [home]]]
        options: {name: {required: true, aliases: [login]}, uid: {type: int}, system: {type: bool}, shell: {}, home: {type: path}, kind: {}}
