- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    token: !vault |
      $ANSIBLE_VAULT;1.1;AES256
      63323937303132396538663231383662303764343030633963643030653630343435643566373561
      6538383062303039343064386636393137306631326337630a343663646539613733643633616530
      33666233616337306530323731343930633938633234313165366435383034643737353833373564
      3162666238323735320a316361386165343036653031393762393630373132356639663661326330
      3431
  tasks:
    - debug: {msg: "is {{ token is string }}"}
    - debug: {msg: "is {{ token | type_debug }}"}
    - debug: {msg: "is {{ token | length }}"}
    - debug: {msg: "is {{ token | upper }}"}
    - debug: {msg: "is {{ token.upper() }}"}
    - debug: {msg: "is {{ token + 'x' }}"}
    - debug: {msg: "is {{ token == token ~ '' }}"}
    - debug: {msg: "is {{ {'k': token | string} | to_yaml }}"}
    - debug: {msg: "is {{ {'k': token} | tojson }}"}
    - debug: {msg: "is {{ token | b64encode }}"}
    - debug: {msg: "is {{ token | hash('md5') }}"}
    - debug: {msg: "is {{ token | quote }}"}
    - debug: {msg: "is {{ token | regex_replace('.', 'x') }}"}
    - debug: {msg: "is {{ token is match('.') }}"}
    - debug: {msg: "is {{ [token] | join }}"}
    - debug: {msg: "is {{ [token] }}"}
    - debug: {msg: "is {{ token | int }}"}
    - debug: {msg: "is {{ token | bool }}"}
    - debug: {msg: "is {{ token | trim }}"}
    - debug: {msg: "is {{ token | replace('a', 'b') }}"}
    - debug: {msg: "is {{ token[0] }}"}
    - debug: {msg: "is {{ token | urlencode }}"}
    - debug: {msg: "is {{ 'a' in token }}"}
    - debug: {msg: "is {{ token | password_hash('sha512', 'salt', rounds=5000) }}"}
    - debug: {msg: "is {{ token | from_yaml }}"}
    - debug: {msg: "is {{ token | basename }}"}
