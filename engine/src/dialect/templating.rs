behaviours! {
    /// A template of one expression gives that expression's value. Otherwise the result is text, and text that
    /// looks like a list, a dict or a boolean becomes one.
    native_results: 19..,
    /// Output that starts like a list or a dict is evaluated with its `+`, `-`, `*` and `/`, so `"{{ a }} + {{ b }}"` joins two lists.
    evaluates_arithmetic_in_output: 9..=12,
    /// A variable's members are rendered when they are read, so a dict may refer to itself, and a broken member
    /// or a failed filter matters only if its value is used. Otherwise every variable that a template names is
    /// rendered whole before the template runs, even in a branch that is not taken.
    lazy_variables: 19..,
    /// Text with Jinja in it is rendered whenever it is read, wherever it came from, unless it is marked unsafe.
    /// Otherwise only text that was written in the project is a template.
    unsafe_text: 9..=18,
    /// `omit` is a piece of text that removes the argument that equals it. Otherwise it is a value of its own,
    /// which drops out of any list or dict.
    omit_is_text: 9..=18,
    /// The output of macros and `set` blocks is converted as a template's result is.
    converts_blocks: 13..,
    /// A filter at the end of the template, such as `string` or `to_json`, is what keeps its result text.
    string_filters_by_spelling: 9..=12,
    /// A missing filter or test inside an `if` matters only when it is reached.
    missing_plugins_in_branches: 12..=13 | 19..,
    /// Generators and dictionary views become lists when they are printed.
    prints_iterators_as_lists: 12..,
    /// A list or dict that holds an undefined value fails when it is printed. Otherwise it prints as
    /// `AnsibleUndefined`.
    nested_undefined_fails: 13..,
    /// A condition that is only a variable's name is replaced by that variable's text, which is then evaluated.
    bare_conditions: 9,
    /// A condition is evaluated as an expression, unless it is wholly inside `{{ }}`. Otherwise it is rendered as a
    /// template first, and the result is evaluated.
    conditions_are_expressions: 19..,
    /// A condition that renders to unsafe text is refused.
    refuses_unsafe_conditions: 14..=18,
    /// A variable named `ansible_managed` wins over the setting of that name.
    ansible_managed_is_a_variable: 19..,
    /// A variable whose own template meets an undefined name fails every template that names it, so neither
    /// `default` nor `is defined` helps.
    undefined_inside_variables_fails: 9..=13,
    /// A template that raises while Jinja2 folds its constants is left as it is written.
    keeps_uncompilable_text: 9..=18,
    /// `keys()`, `values()` and `items()` give lists, and a method that is given an undefined value gives that.
    wraps_calls: 19..,
    /// Under `jinja2_native`, a lone text stays text and is not read as a literal, and a constant becomes text.
    native_keeps_lone_text: 9,
    /// `jinja2_native` also applies to template files.
    files_are_native: 9,
    /// Templates are those of Jinja2 2.11, with no `+%}` and no `0x`, `0o` or `0b` numbers.
    has_jinja2_2_syntax: 9,
    /// Values are those of Python 3.8, so a string has no `removeprefix` or `removesuffix`.
    has_python_3_8_values: 9,
    /// `template` has options for the delimiters of comments.
    template_takes_comment_delimiters: 12..,
    /// `template_path` is absolute, and not the name as it was given.
    template_path_is_absolute: 9,
    /// A member of a host that `hostvars` lacks fails at once, so `default` does not help.
    missing_hosts_do_not_chain: 9,
    /// A condition is the test of an `{% if %}`, so `a if b else c` needs parentheses.
    conditions_are_if_tests: 9..=15,
    /// That object has no length, items or methods, does not support `+` or `in`, and `to_json` writes it encrypted.
    vault_objects_are_opaque: 9,
    /// An inline vault is an object that is no `str`, which `password_hash` and some other filters refuse. `| string` makes it text.
    vaults_are_objects: 9..=18,
    /// `a if b`, with no `else` and a false `b`, is refused as a whole result, and `default` does not replace it.
    refuses_blank_results: 19..,
    /// A number plus unsafe text, such as a module's output, is the text `NotImplemented` and no error.
    number_plus_unsafe_is_text: 14..=18,
    /// A list's `count()` misses the items that the template has not read yet.
    counts_only_read_items: 19..,
    /// The `undef` function exists.
    undef_function: 12..,
    /// Special methods, such as `__setitem__`, are undefined, so calling one does nothing.
    hides_special_methods: 19..,
    /// Reading a variable makes a list of each tuple in it.
    variables_lose_tuples: 9..=18,
    /// Inside `{{ }}` outside a template file, `\'` ends a string in single quotes, so that the template does not parse.
    refuses_escaped_quotes: 9..=18,
    /// A file that is included or imported without context fails when it reads a name that it has not set, even that of a function.
    isolated_files_cannot_read_names: 9,
    /// The options of `template`, such as delimiters and `trim_blocks`, also apply to the variables that the file reads.
    file_options_apply_to_variables: 9..=14,
    /// The `template` lookup leaves a file as it is, with its header, unless it has a tag in the delimiters that hold before the header.
    template_lookup_needs_a_tag: 9..=14,
    /// A string is evaluated as a condition, or by `debug: var=`, only if it is as it was written in the project.
    expressions_need_trust: 19..,
    /// A template in a dict's key is rendered once a loop or `set_fact` has made a value of it.
    keys_are_rendered_as_values: 19..,
    /// A condition that is a list or a dict is an error.
    conditions_refuse_collections: 9,
    /// Under `jinja2_native`, a result in quotes loses them.
    native_strips_quotes: 9..=13,
    /// `debug: var=` with unsafe text, such as an item of `with_items`, prints that text in braces.
    debug_var_skips_unsafe_text: 14..=18,
    /// `to_nice_yaml` is among the filters whose result stays a string.
    nice_yaml_stays_text: 12..,
}
