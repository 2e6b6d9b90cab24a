behaviours! {
    /// An entry of `environment` is also left out if the undefined value is met in a variable whose template names `ansible_env`.
    undefined_errors_quote_variables: V2_9 | V2_18,
    /// `any_errors_fatal` is not rendered, so any template turns it on, and any template in `ignore_errors` turns it off.
    fatal_errors_are_not_rendered: V2_9 | V2_18,
    /// `run_once` is asked of one host after another until it holds. Otherwise the first host decides.
    each_host_decides_run_once: V2_9 | V2_18,
    /// `include` exists, and is an import unless it has a loop or its file name has variables.
    bare_include: V2_9,
    /// An include's arguments are rendered with the rest of its task, so its keywords can fail it, and the variables under `apply` are fixed there.
    includes_render_keywords: V2_21,
    /// Only the `module_defaults` of a task's own module are rendered, so the others cannot fail it.
    lazy_module_defaults: V2_21,
    /// The option `cmd` of `command`, `shell` and `script` becomes their free text.
    cmd_is_free_text: V2_9 | V2_18,
    /// `with_NAME` on a dict hands the lookup its keys, except for `with_dict`.
    loop_terms_are_iterated: V2_9 | V2_18,
    /// `group_by` turns the spaces in a group's name into hyphens.
    group_by_replaces_spaces: V2_9 | V2_18,
    /// `hostvars` lists `localhost` even if the inventory has no such host.
    hostvars_lists_localhost: V2_18,
    /// `set_fact` turns the strings `true`, `false`, `yes` and `no` into booleans.
    set_fact_converts_booleans: V2_9 | V2_18,
    /// A variable's name must be ASCII and no Jinja keyword. Otherwise it must be no Python keyword.
    names_avoid_jinja_keywords: V2_21,
    /// `debug: var=` takes an expression. Otherwise its text is put in braces and rendered.
    debug_var_is_an_expression: V2_21,
    /// `assert` renders its conditions as arguments before it evaluates them.
    assert_renders_conditions: V2_9 | V2_18,
    /// `register` may be a dict from names to expressions.
    register_projections: V2_21,
    /// A skipped task's result names the condition that was false.
    reports_false_condition: V2_18 | V2_21,
    /// A loop's result always has `skipped`, and its `msg` tells whether all items were skipped.
    loop_results_have_skipped: V2_18,
    /// An empty loop's result gives its reason as `skip_reason` too, and `failed` is always set.
    unified_results: V2_21,
    /// An error in one item's templates ends the loop. Otherwise only that item fails.
    errors_end_loops: V2_9 | V2_18,
    /// `set_fact` without variables fails.
    refuses_empty_set_fact: V2_18 | V2_21,
    /// `retries` without `until` repeats a task until it succeeds.
    retries_without_until: V2_18 | V2_21,
    /// `delegate_to` is rendered before `when`, so an undefined name in it fails a task that would be skipped.
    delegates_before_condition: V2_21,
    /// A `delegate_to` that renders to nothing fails the task, even one that would be skipped.
    refuses_empty_delegate: V2_18 | V2_21,
    /// The `vars:` of an entry in `roles:` stay inside that role. Otherwise the whole play sees them.
    role_vars_keyword_is_private: V2_18 | V2_21,
    /// A key of `module_defaults` applies only to tasks that spell the module the same way.
    module_defaults_by_spelling: V2_9,
    /// `meta` has the actions `end_batch` and `end_role`.
    has_newer_meta_actions: V2_18 | V2_21,
    /// `any_errors_fatal` passes over a failure in a block that has a `rescue` or an `always`.
    handled_errors_are_not_fatal: V2_9,
    /// A file of `vars_files` is also looked for in `vars/`.
    finds_vars_files_in_vars: V2_18 | V2_21,
    /// `include_vars` takes `hash_behaviour`, and `include_role` takes `rolespec_validate`.
    has_newer_include_options: V2_18 | V2_21,
    /// A role that is used twice brings its handlers once, at their first place.
    roles_share_handlers: V2_9,
    /// Handlers are flushed once more at the end of a play, so one that a later handler notified last still runs.
    flushes_at_end_of_play: V2_9,
    /// `ansible_role_names` and its kin list a role that was included without `public`.
    lists_private_roles: V2_18 | V2_21,
    /// Only a role under `roles:`, or a dependency of one, counts as having run, so that later uses are passed over.
    only_listed_roles_finish: V2_9,
    /// `private_role_vars` leaves a role's defaults visible to the whole play.
    role_defaults_are_never_private: V2_9,
    /// The `vars:` where a role is used lose to the role's own `vars/`, and those of a dependency reach the role that needs it.
    role_vars_beat_keyword: V2_9,
    /// The `vars:` of a block lose to those of any block or import around it.
    outer_blocks_win: V2_9,
    /// Roles are checked against their argument specs.
    validates_role_arguments: V2_18 | V2_21,
    /// In `import_role`, `tasks_from` and its kin may name a file in a subfolder. Otherwise only the last part counts.
    role_files_in_subfolders: V2_18 | V2_21,
    /// `meta` tasks obey tags. Otherwise they always run.
    meta_obeys_tags: V2_18 | V2_21,
    /// A host still runs its handlers after `meta` has ended its play, or after it has failed and run an `always` section.
    stopped_hosts_run_handlers: V2_9,
    /// The steps that Ansible adds by itself have the tag `always`, so `--skip-tags always` keeps handlers from running, and roles from counting as run.
    implicit_steps_obey_tags: V2_21,
    /// `flush_handlers` obeys its `when`.
    conditional_flush: V2_18 | V2_21,
    /// Handlers are ordinary tasks of the play: they obey `any_errors_fatal`, a block can rescue their failure, and `meta` acts in them.
    handlers_are_tasks: V2_18 | V2_21,
    /// A host whose whole play or batch ends with `meta` leaves `ansible_play_hosts`.
    ended_hosts_leave_play: V2_18 | V2_21,
    /// `inventory_hostname_short` of a host that is named by its address is the whole address.
    addresses_have_no_short_name: V2_18 | V2_21,
    /// A file of `vars_files` that does not exist is passed over.
    ignores_missing_vars_files: V2_18 | V2_21,
    /// An undefined name in `loop_control.label` fails the item, even one that is skipped.
    labels_fail_items: V2_9 | V2_18,
    /// `debug` fails if `var` is a list or a dict, as it is after `var: "{{ users }}"`.
    debug_var_refuses_collections: V2_9 | V2_18,
    /// `add_host` puts a host in `ansible_play_hosts` whenever it changes that host, and not only when the host is new.
    changed_hosts_join_play: V2_18 | V2_21,
    /// An argument spec takes null for an empty text.
    null_argument_is_text: V2_21,
    /// `include_vars` with a `hash_behaviour` that is not the configured one fails unless each variable is a dict, and was one before.
    merges_only_mappings: V2_18,
    /// A loop's failure is ignored only if `ignore_errors` holds for each item that fails, and not just for the first.
    each_failed_item_decides: V2_9 | V2_18,
    /// A host that `clear_host_errors` lets go on waits until the others have finished the play. Otherwise the hosts fall out of step, and may miss tasks.
    cleared_hosts_wait: V2_18 | V2_21,
    /// `clear_host_errors` does not clear a failure in an inner block or an included file.
    nested_failures_are_not_cleared: V2_9,
    /// A failure sets `ansible_failed_task` only if the host's next task is inside a `rescue`, so not if an `always` comes first.
    failed_task_needs_rescue_next: V2_9,
    /// `ansible_failed_task.name` is rendered for the task's first host. Otherwise it is the host's own, or as it is written if the task has a loop.
    first_host_names_task: V2_18 | V2_21,
    /// A task's later items and its own conditions see the facts that it returns in `ansible_facts` too, and not only as variables.
    running_task_updates_ansible_facts: V2_21,
    /// They see those facts even under `delegate_facts`.
    running_task_sees_delegated_facts: V2_9 | V2_18,
    /// `refresh_inventory` repeats every `add_host`, and then every `group_by`. Otherwise it undoes them.
    refresh_keeps_changes: V2_18 | V2_21,
    /// A template file, `debug: var=`, `assert` and the conditions on a result get the connection's variables from its plugin: `ansible_port` follows the keyword `port`, and there is no `ansible_ssh_host` or its kin.
    actions_ask_connection_plugin: V2_18 | V2_21,
    /// A loop's list sees the connection's variables that come from the command line and the settings.
    loops_see_connection_options: V2_9,
    /// `ansible_ssh_executable`, `ansible_ssh_common_args` and their kin are always defined in a task.
    has_ssh_option_variables: V2_9,
    /// In a loop, `ansible_host`, `ansible_user` and their kin keep the first value that an item's connection gives them.
    connection_variables_outlast_item: V2_9,
    /// An item of a loop takes the full name of the connection plugin of the item before it as its `connection`.
    items_inherit_connection: V2_21,
    /// `loop_var` and `index_var` must be valid names, even without a loop. Otherwise `loop_var` is rendered as the default label, which may fail the item.
    loop_control_names_are_checked: V2_21,
    /// A `loop_var` that is a number fails the task.
    loop_var_must_be_text: V2_9,
    /// A task fails if it inherits a tag that is a list, or a template that gives one.
    inherited_tag_lists_fail: V2_9,
    /// A host that is unreachable is in `ansible_play_hosts` again from the next batch on.
    unreachable_hosts_rejoin_lists: V2_9,
    /// An `include_role` whose role does not load is reported as run, although the host fails.
    missing_role_is_reported_as_run: V2_9,
    /// Any error in what an include loads fails its hosts, and does not stop the run.
    broken_includes_fail_host: V2_9,
    /// An `include_role` whose `tasks_from` or its kin names no file fails its hosts, and does not stop the run.
    missing_role_file_fails_host: V2_9 | V2_21,
    /// A flush is one step of its first host. If a handler fails that host, the playbook ends. Unreachable hosts take part, and under `force_handlers` so do failed ones, whatever fails.
    flush_is_one_step: V2_9,
    /// `notify` and `--start-at-task` do not find `ROLE : NAME` if the name contains the role's.
    titles_omit_repeated_role: V2_9,
    /// The tasks of a looped include do not get `ansible_loop_var` and `ansible_index_var`.
    includes_lack_loop_variable_names: V2_9,
    /// An item that is skipped leaves the registered variable as the item before it set it.
    skipped_items_do_not_register: V2_9,
    /// A templated set of arguments that is no dict is passed over.
    passes_over_odd_arguments: V2_9,
    /// An error in `changed_when`, `failed_when` or `until` leaves a result without `changed`.
    errors_lack_changed: V2_9,
    /// The registered result of `include_vars` holds the templates of the file as they are written.
    included_results_are_unsafe: V2_9,
}
