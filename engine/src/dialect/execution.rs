behaviours! {
    /// An entry of `environment` is also left out if the undefined value is met in a variable whose template names `ansible_env`.
    undefined_errors_quote_variables: 9..=18,
    /// `any_errors_fatal` is not rendered, so any template turns it on, and any template in `ignore_errors` turns it off.
    fatal_errors_are_not_rendered: 9..=20,
    /// `run_once` is asked of one host after another until it holds. Otherwise the first host decides.
    each_host_decides_run_once: 9..=20,
    /// `include` exists, and is an import unless it has a loop or its file name has variables.
    bare_include: 9..=15,
    /// An include's arguments are rendered with the rest of its task, so its keywords can fail it, and the variables under `apply` are fixed there.
    includes_render_keywords: 19..,
    /// Only the `module_defaults` of a task's own module are rendered, so the others cannot fail it.
    lazy_module_defaults: 19..,
    /// The option `cmd` of `command`, `shell` and `script` becomes their free text.
    cmd_is_free_text: 9..=18,
    /// `with_NAME` on a dict hands the lookup its keys, except for `with_dict`.
    loop_terms_are_iterated: 9..=18,
    /// `group_by` turns the spaces in a group's name into hyphens.
    group_by_replaces_spaces: 9..=20,
    /// `hostvars` lists `localhost` even if the inventory has no such host.
    hostvars_lists_localhost: 16..=18,
    /// `set_fact` turns the strings `true`, `false`, `yes` and `no` into booleans.
    set_fact_converts_booleans: 9..=18,
    /// A variable's name must be ASCII and no Jinja keyword. Otherwise it must be no Python keyword.
    names_avoid_jinja_keywords: 19..,
    /// `debug: var=` takes an expression. Otherwise its text is put in braces and rendered.
    debug_var_is_an_expression: 19..,
    /// `assert` renders its conditions as arguments before it evaluates them.
    assert_renders_conditions: 9..=18,
    /// `register` may be a dict from names to expressions.
    register_projections: 21..,
    /// A skipped task's result names the condition that was false.
    reports_false_condition: 15..,
    /// A loop's result has `skipped`, and its `msg` tells whether items failed or all were skipped.
    loop_results_tell_outcome: 12..,
    /// A loop's result has `unreachable` if an item's has.
    loop_results_tell_unreachable: 17..,
    /// The result of an unreachable host has a `skip_reason` under `ignore_unreachable`.
    unreachable_results_have_skip_reason: 9..=13,
    /// A loop's result has `skipped` even if it is false.
    loop_results_have_skipped: 12..=20,
    /// The result of a skipped task, a loop or an include has `failed` even if it is false.
    results_always_have_failed: 21..,
    /// An empty loop's result gives its reason as `skip_reason` too.
    empty_loops_have_skip_reason: 21..,
    /// A failed result always has `exception` and `msg`.
    failures_have_exception: 19..,
    /// A `failed_when` that is false renames a result's `exception` to `failed_when_suppressed_exception`.
    failed_when_suppresses_exception: 20..,
    /// A result has `changed_when_result`.
    reports_changed_when_result: 21..,
    /// The result of `include_tasks` names its file under `include`.
    include_results_name_file: 9..=20,
    /// An error in one item's templates ends the loop. Otherwise only that item fails.
    errors_end_loops: 9..=18,
    /// `set_fact` without variables fails.
    refuses_empty_set_fact: 12..,
    /// `retries` without `until` repeats a task until it succeeds.
    retries_without_until: 16..,
    /// `delegate_to` is rendered before `when`, so an undefined name in it fails a task that would be skipped.
    delegates_before_condition: 19..,
    /// A `delegate_to` that renders to nothing fails the task, even one that would be skipped.
    refuses_empty_delegate: 15..,
    /// The `vars:` of an entry in `roles:` stay inside that role. Otherwise the whole play sees them.
    role_vars_keyword_is_private: 15..,
    /// A key of `module_defaults` applies only to tasks that spell the module the same way.
    module_defaults_by_spelling: 9,
    /// `meta: end_batch` exists.
    has_end_batch: 12..,
    /// `meta: end_role` exists.
    has_end_role: 18..,
    /// `any_errors_fatal` passes over a failure in a block that has a `rescue` or an `always`.
    handled_errors_are_not_fatal: 9..=16,
    /// A file of `vars_files` is also looked for in `vars/`.
    finds_vars_files_in_vars: 12..,
    /// `include_vars` takes `hash_behaviour`.
    include_vars_takes_hash_behaviour: 12..,
    /// A role that is used twice brings its handlers once, at their first place.
    roles_share_handlers: 9..=14,
    /// Handlers are flushed once more at the end of a play, so one that a later handler notified last still runs.
    flushes_at_end_of_play: 9..=13,
    /// `ansible_role_names` and its kin list a role that was included without `public`.
    lists_private_roles: 16..,
    /// Only a role under `roles:`, or a dependency of one, counts as having run, so that later uses are passed over.
    only_listed_roles_finish: 9,
    /// `private_role_vars` leaves a role's defaults visible to the whole play.
    role_defaults_are_never_private: 9..=14,
    /// The `vars:` where a role is used lose to the role's own `vars/`, and those of a dependency reach the role that needs it.
    role_vars_beat_keyword: 9..=14,
    /// The `vars:` of a block lose to those of any block or import around it.
    outer_blocks_win: 9,
    /// Roles are checked against their argument specs, unless `rolespec_validate` is off.
    validates_role_arguments: 12..,
    /// In `import_role`, `tasks_from` and its kin may name a file in a subfolder. Otherwise only the last part counts.
    role_files_in_subfolders: 12..,
    /// `meta` tasks obey tags. Otherwise they always run.
    meta_obeys_tags: 12..,
    /// A host still runs its handlers after `meta` has ended its play, or after it has failed and run an `always` section.
    stopped_hosts_run_handlers: 9..=13,
    /// The steps that Ansible adds by itself have the tag `always`, so `--skip-tags always` keeps handlers from running, and roles from counting as run.
    implicit_steps_obey_tags: 19..,
    /// `flush_handlers` obeys its `when`.
    conditional_flush: 14..,
    /// Handlers are ordinary tasks of the play: they obey `any_errors_fatal`, a block can rescue their failure, and `meta` acts in them.
    handlers_are_tasks: 14..,
    /// A host whose whole play or batch ends with `meta` leaves `ansible_play_hosts`.
    ended_hosts_leave_play: 12..,
    /// `inventory_hostname_short` of a host that is named by its address is the whole address.
    addresses_have_no_short_name: 13..,
    /// A file of `vars_files` that does not exist is passed over.
    ignores_missing_vars_files: 15..,
    /// An undefined name in `loop_control.label` fails the item, even one that is skipped.
    labels_fail_items: 9..=20,
    /// `debug` fails if `var` is a list or a dict, as it is after `var: "{{ users }}"`.
    debug_var_refuses_collections: 9..=18,
    /// `add_host` puts a host in `ansible_play_hosts` whenever it changes that host, and not only when the host is new.
    changed_hosts_join_play: 12..,
    /// An argument spec takes null for an empty text.
    null_argument_is_text: 19..,
    /// `include_vars` with a `hash_behaviour` that is not the configured one fails unless each variable is a dict, and was one before.
    merges_only_mappings: 12..=18,
    /// A loop's failure is ignored only if `ignore_errors` holds for each item that fails, and not just for the first.
    each_failed_item_decides: 9..=20,
    /// A host that `clear_host_errors` lets go on waits until the others have finished the play. Otherwise the hosts fall out of step, and may miss tasks.
    cleared_hosts_wait: 14..,
    /// `clear_host_errors` does not clear a failure in an inner block or an included file.
    nested_failures_are_not_cleared: 9..=13,
    /// A failure sets `ansible_failed_task` only if the host's next task is inside a `rescue`, so not if an `always` comes first.
    failed_task_needs_rescue_next: 9..=13,
    /// `ansible_failed_task.name` is rendered for the task's first host. Otherwise it is the host's own, or as it is written if the task has a loop.
    first_host_names_task: 16..,
    /// A task's later items and its own conditions see the facts that it returns in `ansible_facts` too, and not only as variables.
    running_task_updates_ansible_facts: 21..,
    /// They see those facts even under `delegate_facts`.
    running_task_sees_delegated_facts: 9..=20,
    /// `refresh_inventory` repeats every `add_host`, and then every `group_by`. Otherwise it undoes them.
    refresh_keeps_changes: 14..,
    /// A template file, `debug: var=`, `assert` and the conditions on a result get the connection's variables from its plugin: `ansible_port` follows the keyword `port`, and there is no `ansible_ssh_host` or its kin.
    actions_ask_connection_plugin: 13..,
    /// A loop's list sees the connection's variables that come from the command line and the settings.
    loops_see_connection_options: 9,
    /// `ansible_ssh_executable`, `ansible_ssh_common_args` and their kin are always defined in a task.
    has_ssh_option_variables: 9,
    /// In a loop, `ansible_host`, `ansible_user` and their kin keep the first value that an item's connection gives them.
    connection_variables_outlast_item: 9..=12,
    /// An item of a loop takes the full name of the connection plugin of the item before it as its `connection`.
    items_inherit_connection: 21..,
    /// `loop_var` and `index_var` must be valid names, even without a loop. Otherwise `loop_var` is rendered as the default label, which may fail the item.
    loop_control_names_are_checked: 21..,
    /// A `loop_var` that is a number fails the task.
    loop_var_must_be_text: 9..=14,
    /// A task fails if it inherits a tag that is a list, or a template that gives one.
    inherited_tag_lists_fail: 9..=14,
    /// A host that is unreachable is in `ansible_play_hosts` again from the next batch on.
    unreachable_hosts_rejoin_lists: 9,
    /// An `include_role` whose role does not load is reported as run, although the host fails.
    missing_role_is_reported_as_run: 9..=16,
    /// Any error in what an include loads fails its hosts, and does not stop the run.
    broken_includes_fail_host: 9..=12,
    /// An `include_role` whose `tasks_from` or its kin names no file fails its hosts, and does not stop the run.
    missing_role_file_fails_host: 9..=12 | 21..,
    /// A flush is one step of its first host. If a handler fails that host, the playbook ends. Unreachable hosts take part, and under `force_handlers` so do failed ones, whatever fails.
    flush_is_one_step: 9..=13,
    /// `notify` and `--start-at-task` do not find `ROLE : NAME` if the name contains the role's.
    titles_omit_repeated_role: 9,
    /// The tasks of a looped include do not get `ansible_loop_var` and `ansible_index_var`.
    includes_lack_loop_variable_names: 9..=16,
    /// An item that is skipped leaves the registered variable as the item before it set it.
    skipped_items_do_not_register: 9..=15,
    /// A templated set of arguments that is no dict is passed over.
    passes_over_odd_arguments: 9..=12,
    /// An error in `changed_when`, `failed_when` or `until` leaves a result without `changed`.
    errors_lack_changed: 9,
    /// The registered result of `include_vars` holds the templates of the file as they are written.
    included_results_are_unsafe: 9,
    /// The connection `smart` stands for `ssh`.
    has_smart_connection: 9..,
    /// An undefined name in a delegate's connection variable fails the task only if a plugin reads that variable.
    delegates_skip_context: 12..,
    /// A keyword or option that is an integer refuses `2.5`, and takes `"2.0"`. Otherwise it is the other way round.
    integers_refuse_fractions: 18..,
    /// `delay` may have a fraction.
    delay_takes_fractions: 17..,
    /// A `command` or `shell` that check mode skips returns `rc: 0`, its `cmd` and empty output. Otherwise it has only a `msg`.
    skipped_commands_have_output: 12..,
    /// A plugin's options see the variables that the connection defines. So the login is always a string, and the setting `remote_port` beats the keyword `port`.
    plugins_read_context: 9..=12,
    /// The keyword `port` has no effect, and an `ansible_user` that is null hides the keyword and the setting.
    ssh_asks_context: 9,
    /// A become plugin that is named in full does not find its options.
    qualified_become_lacks_options: 9,
    /// An `ansible_pipelining` that is no boolean fails the task.
    pipelining_must_be_boolean: 12..,
    /// In check mode, a task with `async` fails.
    async_refuses_check_mode: 9..=16,
    /// An inherited `remote_user`, `become` or the like that gives `omit` is taken as it is written, braces and all.
    inherited_omit_keeps_template: 14..=18,
    /// A `command` or `shell` that check mode skips is reported as changed.
    skipped_commands_change: 12,
    /// A result gets that `exception` and `msg` only after `failed_when` and `until` have decided.
    failures_are_completed_last: 19..=20,
    /// A loop's `pause` that is no number fails the task only after its first item.
    pause_is_checked_late: 9..=13,
    /// An invalid name in `register` also stops the run, once the task has a result.
    bad_register_name_stops_run: 14..=15,
    /// A module's name that is a template is rendered before the loop, so `item` in it stops the run.
    strategy_renders_action: 12..=20,
    /// `any_errors_fatal`, and a failure under `run_once`, fail the other hosts as if their own task had failed. Otherwise `any_errors_fatal` ends the run at once.
    spread_failure_marks_hosts: 17..,
    /// A notification finds its handler at the flush, and of the listeners that have one name only the first runs.
    notifications_resolve_at_flush: 15..,
    /// A handler under `run_once` stays notified for the other hosts, and runs for the next of them at each later flush.
    handlers_run_once_per_flush: 14,
    /// A host that is rescued from a failed handler falls out of step in its later flushes.
    interrupted_flush_is_erratic: 14..=15,
    /// Under `force_handlers`, a failed host runs its handlers at the next `flush_handlers` of the others.
    failed_hosts_join_flush: 14..=15,
    /// A role that is included again in the same way keeps the `rolespec_validate` of its first use.
    roles_keep_validation: 9..=14,
    /// A host that another's failure has sent into a `rescue` stays out of `ansible_play_hosts`.
    failed_for_all_stay_unlisted: 14..,
    /// `assert` refuses a `quiet` that is no boolean.
    assert_checks_quiet: 19..,
}
