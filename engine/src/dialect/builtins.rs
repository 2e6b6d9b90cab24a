behaviours! {
    /// Jinja2's own filters and tests also go by `ansible.builtin.NAME`.
    qualifies_jinja_builtins: V2_21,
    /// `map`, `select`, `zip` and their kin give generators, which need `| list` to be measured, indexed or shown.
    filters_return_generators: V2_9,
    /// A filter or test is called with an undefined value, which it may not notice: `missing is string` is false.
    builtins_see_undefined: V2_9 | V2_18,
    /// A filter that walks a list stops at an undefined item, and `map` keeps an item's error until the item is used.
    builtins_trip_on_items: V2_21,
    /// The result of `string`, `to_json` and `to_yaml` stays text even if it looks like a list or a dictionary.
    has_string_type_filters: V2_18,
    /// Filters and tests are those of Jinja2 2.11, and lack the arguments and checks that came later.
    has_jinja2_2_filters: V2_9,
    /// Filters, tests and lookups lack the arguments and checks that came after 2.9, such as `list_merge` and `version_type`.
    has_old_builtin_arguments: V2_9,
    /// Tests give true or false, and never the value that they looked at.
    tests_are_boolean: V2_21,
    /// `bool` turns null into false, and does not leave it null.
    bool_of_none_is_false: V2_21,
    /// `default` refuses a second argument that is not a boolean.
    default_checks_its_flag: V2_21,
    /// `b64encode` and `b64decode` take `urlsafe`.
    has_urlsafe_base64: V2_21,
    /// `flatten` ends a list at its first null.
    flatten_stops_at_null: V2_9,
    /// `union`, `intersect` and the differences keep the order of lists, and take strings that differ only in case for one.
    set_filters_keep_order: V2_9,
    /// `extract` fails for a missing first key, and does not give an undefined value.
    extract_needs_its_key: V2_9,
    /// `groupby` gives pairs whose parts are also named `grouper` and `list`.
    groups_have_names: V2_18 | V2_21,
    /// `hash` gives null for an algorithm that does not exist.
    hash_ignores_bad_algorithm: V2_9,
    /// `password_hash` defaults to 5,000 rounds, and not to several hundred thousand.
    password_hash_has_few_rounds: V2_9,
    /// `strftime` formats a datetime, so `%f` works and `%z` is empty unless `utc` is set.
    strftime_uses_datetime: V2_21,
    /// `to_json` and `to_yaml` write any collection, such as a set or a dictionary's keys, as a list.
    serializes_any_collection: V2_21,
    /// `to_yaml` uses PyYAML's own emitter, which ends a lone plain scalar with `...`.
    yaml_is_written_in_python: V2_9,
    /// `from_yaml_all` of null is an empty list.
    yaml_stream_of_none_is_empty: V2_21,
    /// The IP filters are Ansible's own. They take values of any type, and `host/prefix` gives nothing for a lone address.
    has_own_ip_filters: V2_9,
    /// `ansible.netcommon`, where the short names lead, has all IP filters, and not only `ipaddr`, `ipv4` and `ipv6`.
    netcommon_has_all_ip_filters: V2_9 | V2_18,
    /// The functions of `json_query` refuse text that comes from YAML or from a host.
    json_query_refuses_marked_text: V2_9,
    /// `(?i)` may stand in the middle of a regular expression.
    allows_late_regex_flags: V2_9,
    /// The `nested`, `together` and `subelements` lookups take a lone text or number for a list of one.
    lookups_listify_terms: V2_9 | V2_18,
    /// `first_found` looks in `templates` or `vars` for the tasks that read those, also when called as `lookup`.
    first_found_follows_action: V2_21,
    /// The `vars` lookup's `default` also covers a variable whose own value is undefined.
    vars_default_covers_values: V2_9 | V2_18,
    /// The `sequence` lookup works with options alone, and needs no term.
    sequence_needs_no_term: V2_21,
    /// Ansible's own filters and tests also go by `ansible.legacy.NAME`.
    has_legacy_filter_names: V2_18 | V2_21,
}
