behaviours! {
    /// Jinja2's own filters and tests also go by `ansible.builtin.NAME`.
    qualifies_jinja_builtins: 19..,
    /// `map`, `select`, `zip` and their kin give generators, which need `| list` to be measured, indexed or shown.
    filters_return_generators: 9,
    /// A filter or test is called with an undefined value, which it may not notice: `missing is string` is false.
    builtins_see_undefined: 9..=18,
    /// A filter that walks a list stops at an undefined item, and `map` keeps an item's error until the item is used.
    builtins_trip_on_items: 19..,
    /// The result of `string`, `to_json` and `to_yaml` stays text even if it looks like a list or a dictionary.
    has_string_type_filters: 12..=18,
    /// Filters and tests are those of Jinja2 2.11, and lack the arguments and checks that came later.
    has_jinja2_2_filters: 9,
    /// `flatten` takes `skip_nulls`.
    flatten_takes_skip_nulls: 12..,
    /// `password_hash` takes `ident`.
    password_hash_takes_ident: 12..,
    /// `min` and `max` are Python's, so they tell case apart and take no `attribute`.
    min_and_max_are_pythons: 9,
    /// `human_to_bytes` ignores what follows a size, and a misspelt unit.
    human_to_bytes_is_lenient: 9..=17,
    /// `quote` makes an empty string of null.
    quote_of_none_is_empty: 12..,
    /// `to_nice_json` writes as `to_json` does where it would fail, as on keys that cannot be sorted.
    nice_json_falls_back: 9,
    /// `regex_search` and `regex_findall` refuse input that is no string.
    regex_filters_need_strings: 9,
    /// `regex_replace` takes `multiline`.
    regex_replace_takes_multiline: 12..,
    /// `regex_replace` takes `count` and `mandatory_count`.
    regex_replace_takes_count: 17..,
    /// `combine` takes `list_merge`, and flattens a list of dicts.
    combine_takes_list_merge: 12..,
    /// `zip` takes `strict`, as from Python 3.10.
    zip_takes_strict: 12..,
    /// `strftime` takes `utc`.
    strftime_takes_utc: 14..,
    /// `to_uuid` takes `namespace`.
    to_uuid_takes_namespace: 12..,
    /// `first_found` ignores keyword arguments, and splits names at spaces.
    first_found_reads_only_terms: 9,
    /// `first_found` takes a string for one whole name, and lets a dict without `paths` replace the terms before it.
    first_found_keeps_terms_whole: 9..=15,
    /// `first_found` works with the option `files` alone.
    first_found_needs_no_term: 15..,
    /// `first_found` ignores keyword arguments if it has a term.
    first_found_terms_hide_options: 16,
    /// Called as `lookup` or `query`, `first_found` does not look in `files`.
    first_found_lookup_skips_files: 19..=20,
    /// The `env` lookup takes `default`.
    env_takes_default: 13..,
    /// The `inventory_hostnames` lookup takes wildcards.
    inventory_hostnames_takes_patterns: 12..,
    /// Once one pattern of `fileglob` has matched, later ones search only their first folder.
    fileglob_stops_after_earlier_terms: 9,
    /// The `ini` and `csvfile` lookups take keyword arguments, and `ini` gives an empty string for a missing key.
    table_lookups_take_keywords: 12..,
    /// The `csvfile` lookup fails without a term.
    csvfile_needs_a_term: 16..,
    /// The `sequence` lookup takes keyword arguments, and reads its numbers as decimal.
    sequence_takes_keywords: 17..,
    /// The `version` test takes `version_type`.
    version_takes_type: 12..,
    /// The `version` test refuses null and 0 as empty.
    version_refuses_false_values: 12..,
    /// Tests give true or false, and never the value that they looked at.
    tests_are_boolean: 19..,
    /// `bool` turns null into false, and does not leave it null.
    bool_of_none_is_false: 16 | 19..,
    /// `default` refuses a second argument that is not a boolean.
    default_checks_its_flag: 19..,
    /// `b64encode` and `b64decode` take `urlsafe`.
    has_urlsafe_base64: 19..,
    /// `flatten` ends a list at its first null.
    flatten_stops_at_null: 9,
    /// `union`, `intersect` and the differences keep the order of lists.
    set_filters_keep_order: 9..=15,
    /// `extract` fails for a missing first key, and does not give an undefined value.
    extract_needs_its_key: 9,
    /// `groupby` gives pairs whose parts are also named `grouper` and `list`.
    groups_have_names: 13..,
    /// `groupby` takes `default` and `case_sensitive`.
    groupby_takes_options: 13..,
    /// `hash` gives null for an algorithm that does not exist.
    hash_ignores_bad_algorithm: 9,
    /// `password_hash` defaults to 5,000 rounds, and not to several hundred thousand.
    password_hash_has_few_rounds: 9,
    /// `strftime` formats a datetime, so `%f` works and `%z` is empty unless `utc` is set.
    strftime_uses_datetime: 21..,
    /// `to_json` and `to_yaml` write any collection, such as a set or a dictionary's keys, as a list.
    serializes_any_collection: 19..,
    /// `to_yaml` uses PyYAML's own emitter, which ends a lone plain scalar with `...`.
    yaml_is_written_in_python: 9,
    /// `from_yaml_all` of null is an empty list.
    yaml_stream_of_none_is_empty: 16 | 19..,
    /// The IP filters are Ansible's own. They take values of any type, and `host/prefix` gives nothing for a lone address.
    has_own_ip_filters: 9,
    /// The functions of `json_query` refuse text that comes from YAML or from a host.
    json_query_refuses_marked_text: 9,
    /// `(?i)` may stand in the middle of a regular expression.
    allows_late_regex_flags: 9,
    /// The `nested`, `together` and `subelements` lookups take a lone text or number for a list of one.
    lookups_listify_terms: 9..=18,
    /// `first_found` looks in `templates` or `vars` for the tasks that read those, also when called as `lookup`.
    first_found_follows_action: 21..,
    /// The `vars` lookup's `default` also covers a variable whose own value is undefined.
    vars_default_covers_values: 9..=18,
    /// The `sequence` lookup works with options alone, and needs no term.
    sequence_needs_no_term: 19..,
    /// Ansible's own filters and tests also go by `ansible.legacy.NAME`.
    has_legacy_filter_names: 14..,
    /// `union` and its kin take strings that differ only in case for one, and `unique` makes a set of a string.
    set_filters_ignore_case: 9,
    /// The `version` test takes the type `pep440`.
    version_takes_pep440: 14..,
    /// The `vault` and `unvault` filters call their option `vault_id`, and not `vaultid`.
    vault_filters_spell_vault_id: 15..,
    /// The `csvfile` lookup takes `keycol`.
    csvfile_takes_keycol: 17..,
    /// The `ini` lookup takes `interpolation`.
    ini_takes_interpolation: 18..,
    /// `string` leaves an inline vault as it is, so `to_yaml` still writes it encrypted.
    string_keeps_vaults: 19..=20,
    /// The IP filters may run on a netaddr before 1.0, which reads `10.1` as an address and has other private ranges. playsim calls those answers unknown.
    may_have_old_netaddr: 12..=16,
    /// `ipaddr`, `ipv4` and `ipv6` refuse a number.
    ip_filters_refuse_numbers: 12,
    /// `urlsplit` may run on a Python before 3.11, which takes a scheme that starts with a digit. playsim calls that unknown.
    may_have_old_urlsplit: 9..=13,
    /// A lookup's option that is a string in quotes may lose them. playsim calls that unknown.
    lookup_options_lose_quotes: 12..=14,
    /// An undefined value among a lookup's terms fails it, at any depth.
    lookup_terms_refuse_undefined: 12..,
}
