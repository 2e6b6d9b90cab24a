behaviours! {
    /// Text read from YAML has the type `AnsibleUnicode`, and `!unsafe` text the type `AnsibleUnsafeText`.
    marks_loaded_text: 9..=18,
    /// A scalar under `!unsafe` is typed as if it had no tag and no quotes, so `!unsafe "5"` is a number.
    types_unsafe_scalars: 19..,
    /// `!unsafe` may stand on a list or a dict.
    has_unsafe_collections: 12..,
    /// `-e` refuses an argument that starts with `/` or `.`, as a file name that lacks its `@`.
    refuses_bare_extra_vars_file: 12..,
    /// A lookup in a subfolder of a role's `tasks` also finds the files in `tasks` itself.
    role_lookups_search_tasks: 16..,
    /// Tuples and sets in an INI inventory become lists.
    ini_sequences_are_lists: 19..,
    /// An inventory named `*.toml` is first tried as INI, which leaves the groups that this attempt made.
    reads_toml_as_ini_first: 9..=18,
    /// A bytes literal in an INI inventory, such as `b'{{ x }}'`, is rendered like any text.
    renders_ini_bytes: 9..=18,
    /// Templates in a TOML inventory, and in text that `constructed` composes, are rendered.
    trusts_inventory_plugins: 9..=18,
    /// An inventory plugin may be named in full.
    inventory_plugins_have_full_names: 13..,
    /// `constructed` has the options `use_vars_plugins` and `use_extra_vars`.
    constructed_reads_more_variables: 12..,
    /// `constructed` has the options `leading_separator`, `trailing_separator` and `default_value`.
    keyed_groups_take_separator_options: 12..,
    /// `ansible-inventory --yaml` writes a group out under each of its parents, even if it is empty.
    repeats_listed_groups: 9..=14,
    /// `ansible-inventory --export` includes the variables under `--playbook-dir`.
    exports_playbook_variables: 12..,
    /// A fact cache holds typed values in files named `s1_HOST`. Files of the older format are ignored.
    tagged_fact_cache: 19..,
    /// A relative `fact_caching_connection` starts at `ansible.cfg`, and not at the working directory.
    fact_cache_is_beside_config: 12..,
    /// `ansible-inventory` sorts hosts and child groups by name.
    sorts_inventory_listing: 9..=13,
    /// `ansible-inventory --list` names its JSON profile under `_meta`.
    inventory_listing_has_profile: 19..,
    /// A keyed group of the `constructed` plugin uses `default_value` when its key is null, and not only when it is empty.
    keyed_group_defaults_null: 19..,
    /// The variable `ansible_config_file` exists.
    has_config_file_variable: 12..,
    /// A collection's playbook can be named, on the command line and in `import_playbook`.
    collections_have_playbooks: 12..,
    /// A variable's name may have letters outside ASCII.
    names_may_be_unicode: 9,
    /// An invalid name in `register` fails the task when it has run. Otherwise the playbook does not load.
    register_name_is_checked_late: 9..=15,
    /// A list or a dict that is written inside the list of `tags` keeps the file from loading.
    tags_are_hashed_when_loaded: 20..,
    /// `vars` may be a list of dicts.
    vars_may_be_a_list: 9..=17,
    /// A file of `vars_files` that does not exist stops the run before its first play, if its own play has roles or imports.
    missing_vars_file_stops_loading: 9,
    /// An `include` in an included file stops the run. In the other releases that lack it, it fails the hosts.
    removed_include_stops_run: 18,
}
