//! What playsim does about each of Ansible's settings and keywords. `docs/settings.md` is generated from this.

use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Mirrored,
    /// It cannot change a prediction.
    NoEffect,
    /// It can, and playsim warns when it is set.
    Warned,
}

/// A treatment, what its names are about, and those names with white space between.
pub type Group = (Treatment, &'static str, &'static str);

pub fn group_of(groups: &'static [Group], name: &str) -> Option<&'static Group> {
    groups.iter().find(|(.., names)| names.split_whitespace().any(|one| one == name))
}

/// For a setting or a keyword that is set.
pub fn warning(groups: &'static [Group], name: &str) -> Option<Diagnostic> {
    let warned = &groups[..groups.partition_point(|(treatment, ..)| *treatment == Warned)];
    let (_, about, _) = group_of(warned, name)?;
    Some(Diagnostic::warning(format!("playsim predicts as if {name} were not set")).help(format!("it changes {about}")))
}

use Treatment::{Mirrored, NoEffect, Warned};

/// Those that are warned of come first.
pub const SETTINGS: &[Group] = &[
    (
        Warned,
        "what templates give",
        "CALLABLE_ACCEPT_LIST DEFAULT_CALLABLE_WHITELIST DEFAULT_NULL_REPRESENTATION STRING_TYPE_FILTERS
        VAULT_ENCRYPT_SALT _TEMPLAR_SANDBOX_MODE _TEMPLAR_UNKNOWN_TYPE_CONVERSION _TEMPLAR_UNKNOWN_TYPE_ENCOUNTERED
        _TEMPLAR_UNTRUSTED_TEMPLATE_BEHAVIOR",
    ),
    (Warned, "whether `include` is an import", "DEFAULT_HANDLER_INCLUDES_STATIC DEFAULT_TASK_INCLUDES_STATIC"),
    (
        Warned,
        "which modules, plugins and collections load",
        "COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH MODULE_IGNORE_EXTS OLD_PLUGIN_CACHE_CLEARING PLUGIN_FILTERS_CFG",
    ),
    (Warned, "whether `ansible_password` is defined", "CONNECTION_PASSWORD_FILE DEFAULT_ASK_PASS"),
    (Warned, "which modules gather facts", "CONNECTION_FACTS_MODULES"),
    (Warned, "the keys of results", "INJECT_INVOCATION"),
    (Warned, "what follows a failure, since the debugger can run the task again", "ENABLE_TASK_DEBUGGER"),
    (
        Mirrored,
        "templates and conditions",
        "ALLOW_BROKEN_CONDITIONALS ALLOW_EMBEDDED_TEMPLATES CONDITIONAL_BARE_VARS DEFAULT_ALLOW_UNSAFE_LOOKUPS
        DEFAULT_JINJA2_EXTENSIONS DEFAULT_JINJA2_NATIVE DEFAULT_MANAGED_STR DEFAULT_UNDEFINED_VAR_BEHAVIOR",
    ),
    (
        Mirrored,
        "variables and facts",
        "CACHE_PLUGIN CACHE_PLUGIN_CONNECTION CACHE_PLUGIN_PREFIX CACHE_PLUGIN_TIMEOUT DEFAULT_FORKS DEFAULT_GATHERING
        DEFAULT_GATHER_SUBSET DEFAULT_HASH_BEHAVIOUR DEFAULT_PRIVATE_ROLE_VARS DEFAULT_VERBOSITY DIFF_ALWAYS
        DUPLICATE_YAML_DICT_KEY FACTS_MODULES INJECT_FACTS_AS_VARS PLAYBOOK_DIR PLAYBOOK_VARS_ROOT RUN_VARS_PLUGINS
        VARIABLE_PLUGINS_ENABLED VARIABLE_PRECEDENCE YAML_FILENAME_EXTENSIONS",
    ),
    (
        Mirrored,
        "which tasks run",
        "ANY_ERRORS_FATAL DEFAULT_FORCE_HANDLERS DEFAULT_SQUASH_ACTIONS DEFAULT_STRATEGY ERROR_ON_MISSING_HANDLER
        INVALID_TASK_ATTRIBUTE_FAILED TAGS_RUN TAGS_SKIP",
    ),
    (
        Mirrored,
        "the inventory",
        "DEFAULT_HOST_LIST HOST_PATTERN_MISMATCH INVENTORY_ANY_UNPARSED_IS_FAILED INVENTORY_ENABLED INVENTORY_EXPORT
        INVENTORY_IGNORE_EXTS INVENTORY_IGNORE_PATTERNS INVENTORY_UNPARSED_IS_FAILED INVENTORY_UNPARSED_WARNING
        TRANSFORM_INVALID_GROUP_CHARS",
    ),
    (
        Mirrored,
        "where roles, collections and plugins are",
        "ANSIBLE_HOME BECOME_PLUGIN_PATH COLLECTIONS_PATHS COLLECTIONS_SCAN_SYS_PATH DEFAULT_ACTION_PLUGIN_PATH
        DEFAULT_CALLBACK_PLUGIN_PATH DEFAULT_CONNECTION_PLUGIN_PATH DEFAULT_FILTER_PLUGIN_PATH
        DEFAULT_LOOKUP_PLUGIN_PATH DEFAULT_MODULE_PATH DEFAULT_MODULE_UTILS_PATH DEFAULT_ROLES_PATH
        DEFAULT_STRATEGY_PLUGIN_PATH DEFAULT_TEST_PLUGIN_PATH DEFAULT_VARS_PLUGIN_PATH",
    ),
    (
        Mirrored,
        "where and as whom a task runs",
        "ANSIBLE_PIPELINING ANSIBLE_SSH_EXECUTABLE DEFAULT_BECOME DEFAULT_BECOME_METHOD DEFAULT_BECOME_USER
        DEFAULT_EXECUTABLE DEFAULT_MODULE_COMPRESSION DEFAULT_PRIVATE_KEY_FILE DEFAULT_REMOTE_PORT DEFAULT_REMOTE_USER
        DEFAULT_TIMEOUT DEFAULT_TRANSPORT",
    ),
    (
        Mirrored,
        "secrets",
        "DEFAULT_ASK_VAULT_PASS DEFAULT_NO_LOG DEFAULT_VAULT_IDENTITY DEFAULT_VAULT_IDENTITY_LIST
        DEFAULT_VAULT_ID_MATCH DEFAULT_VAULT_PASSWORD_FILE",
    ),
    (
        NoEffect,
        "what Ansible prints and logs",
        "ACTION_WARNINGS AGNOSTIC_BECOME_PROMPT ANSIBLE_COW_ACCEPTLIST ANSIBLE_COW_PATH ANSIBLE_COW_SELECTION
        ANSIBLE_COW_WHITELIST ANSIBLE_FORCE_COLOR ANSIBLE_NOCOLOR ANSIBLE_NOCOWS CALLBACKS_ENABLED COLOR_CHANGED
        COLOR_CONSOLE_PROMPT COLOR_DEBUG COLOR_DEPRECATE COLOR_DIFF_ADD COLOR_DIFF_LINES COLOR_DIFF_REMOVE
        COLOR_DOC_CONSTANT COLOR_DOC_DEPRECATED COLOR_DOC_LINK COLOR_DOC_MODULE COLOR_DOC_PLUGIN COLOR_DOC_REFERENCE
        COLOR_ERROR COLOR_HIGHLIGHT COLOR_INCLUDED COLOR_OK COLOR_SKIP COLOR_UNREACHABLE COLOR_VERBOSE COLOR_WARN
        COMMAND_WARNINGS DEFAULT_CALLBACK_WHITELIST DEFAULT_DEBUG DEFAULT_LOAD_CALLBACK_PLUGINS DEFAULT_LOG_FILTER
        DEFAULT_LOG_PATH DEFAULT_NO_TARGET_SYSLOG DEFAULT_STDOUT_CALLBACK DEFAULT_SYSLOG_FACILITY DEPRECATION_WARNINGS
        DEVEL_WARNING DIFF_CONTEXT DISPLAY_ARGS_TO_STDOUT DISPLAY_SKIPPED_HOSTS DISPLAY_TRACEBACK DOCSITE_ROOT_URL
        JINJA2_NATIVE_WARNING LOCALHOST_WARNING LOG_VERBOSITY MAX_FILE_SIZE_FOR_DIFF RETRY_FILES_ENABLED
        RETRY_FILES_SAVE_PATH SHOW_CUSTOM_STATS SYSTEM_WARNINGS TARGET_LOG_INFO TASK_DEBUGGER_IGNORE_ERRORS
        VALIDATE_ACTION_GROUP_METADATA VERBOSE_TO_STDERR _CALLBACK_DISPATCH_ERROR_BEHAVIOR _COLOR_DEFAULTS",
    ),
    (
        NoEffect,
        "how a connection works, which is taken to succeed",
        "ALLOW_WORLD_READABLE_TMPFILES ANSIBLE_CONNECTION_PATH ANSIBLE_SSH_ARGS ANSIBLE_SSH_CONTROL_PATH
        ANSIBLE_SSH_CONTROL_PATH_DIR ANSIBLE_SSH_RETRIES BECOME_ALLOW_SAME_USER BECOME_PASSWORD_FILE
        DEFAULT_BECOME_ASK_PASS DEFAULT_BECOME_EXE DEFAULT_BECOME_FLAGS DEFAULT_CLICONF_PLUGIN_PATH
        DEFAULT_HTTPAPI_PLUGIN_PATH DEFAULT_LIBVIRT_LXC_NOSECLABEL DEFAULT_NETCONF_PLUGIN_PATH DEFAULT_SCP_IF_SSH
        DEFAULT_SFTP_BATCH_MODE DEFAULT_SSH_TRANSFER_METHOD DEFAULT_SU DEFAULT_TERMINAL_PLUGIN_PATH HOST_KEY_CHECKING
        NETCONF_SSH_CONFIG PARAMIKO_HOST_KEY_AUTO_ADD PARAMIKO_LOOK_FOR_KEYS PERSISTENT_COMMAND_TIMEOUT
        PERSISTENT_CONNECT_RETRY_TIMEOUT PERSISTENT_CONNECT_TIMEOUT PERSISTENT_CONTROL_PATH_DIR SSH_AGENT
        SSH_AGENT_EXECUTABLE SSH_AGENT_KEY_LIFETIME USE_PERSISTENT_CONNECTIONS _ANSIBLE_CONNECTION_PATH",
    ),
    (
        NoEffect,
        "how a module runs, whose result is unknown or assumed",
        "DEFAULT_FACT_PATH DEFAULT_GATHER_TIMEOUT DEFAULT_KEEP_REMOTE_FILES DEFAULT_POLL_INTERVAL
        DEFAULT_SELINUX_SPECIAL_FS INTERPRETER_PYTHON INTERPRETER_PYTHON_DISTRO_MAP INTERPRETER_PYTHON_FALLBACK
        MODULE_STRICT_UTF8_RESPONSE NETWORK_GROUP_MODULES PYTHON_MODULE_RLIMIT_NOFILE STRING_CONVERSION_ACTION
        TASK_TIMEOUT WIN_ASYNC_STARTUP_TIMEOUT _INTERPRETER_PYTHON_DISTRO_MAP _MODULE_METADATA",
    ),
    (
        NoEffect,
        "inventory and cache plugins, which are not run and leave unknowns",
        "DEFAULT_CACHE_PLUGIN_PATH DEFAULT_INVENTORY_PLUGIN_PATH INVENTORY_CACHE_ENABLED INVENTORY_CACHE_PLUGIN
        INVENTORY_CACHE_PLUGIN_CONNECTION INVENTORY_CACHE_PLUGIN_PREFIX INVENTORY_CACHE_TIMEOUT",
    ),
    (
        NoEffect,
        "Ansible's own processes",
        "COVERAGE_REMOTE_OUTPUT COVERAGE_REMOTE_PATHS COVERAGE_REMOTE_WHITELIST DEFAULT_INTERNAL_POLL_INTERVAL
        DEFAULT_LOCAL_TMP WORKER_SESSION_ISOLATION WORKER_SHUTDOWN_POLL_COUNT WORKER_SHUTDOWN_POLL_DELAY
        _ANSIBALLZ_COVERAGE_CONFIG _ANSIBALLZ_DEBUGPY_CONFIG _ANSIBALLZ_PYDEVD_CONFIG _DISABLE_BACKPORTED_INSPECTIONS",
    ),
    (
        NoEffect,
        "commands other than `ansible-playbook`",
        "DEFAULT_MODULE_ARGS DEFAULT_MODULE_NAME DEFAULT_VAULT_ENCRYPT_IDENTITY DOC_FRAGMENT_PLUGIN_PATH EDITOR
        GALAXY_CACHE_DIR GALAXY_COLLECTIONS_PATH_WARNING GALAXY_COLLECTION_IMPORT_POLL_FACTOR
        GALAXY_COLLECTION_IMPORT_POLL_INTERVAL GALAXY_COLLECTION_SKELETON GALAXY_COLLECTION_SKELETON_IGNORE
        GALAXY_DISABLE_GPG_VERIFY GALAXY_DISPLAY_PROGRESS GALAXY_GPG_KEYRING GALAXY_IGNORE_CERTS
        GALAXY_IGNORE_INVALID_SIGNATURE_STATUS_CODES GALAXY_REQUIRED_VALID_SIGNATURE_COUNT GALAXY_ROLE_SKELETON
        GALAXY_ROLE_SKELETON_IGNORE GALAXY_SERVER GALAXY_SERVER_LIST GALAXY_SERVER_TIMEOUT GALAXY_TOKEN_PATH PAGER",
    ),
];

/// Those that are warned of come first.
pub const KEYWORDS: &[Group] = &[
    (Warned, "what follows a task, since the debugger can run it again", "debugger"),
    (Warned, "a field of Ansible's own, which playbooks spell `async` or `with_NAME`", "async_val loop_with"),
    (
        Mirrored,
        "plays and roles",
        "allow_duplicates argument_specs collections dependencies force_handlers gather_facts gather_subset handlers
        hosts max_fail_percentage order post_tasks pre_tasks role roles serial strategy tasks validate_argspec
        vars_files vars_prompt",
    ),
    (
        Mirrored,
        "tasks and blocks",
        "action always any_errors_fatal args block changed_when check_mode delegate_facts failed_when ignore_errors
        ignore_unreachable listen module_defaults name no_log notify register rescue retries run_once tags until vars
        when",
    ),
    (Mirrored, "loops", "break_when extended extended_allitems index_var label loop loop_control loop_var"),
    (
        Mirrored,
        "where and as whom a task runs",
        "become become_method become_user connection delegate_to environment port remote_user",
    ),
    (
        Mirrored,
        "how and when a module runs: only whether their values fail the task",
        "async become_exe become_flags delay diff fact_path gather_timeout pause poll throttle timeout",
    ),
    (NoEffect, "`ansible-galaxy`", "galaxy_info"),
];
