/// Ansible's 22 levels of precedence, weakest first, and the two kinds of variable that stand above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    CommandLine,
    RoleDefaults,
    InventoryGroup,
    InventoryGroupVarsAll,
    PlaybookGroupVarsAll,
    InventoryGroupVars,
    PlaybookGroupVars,
    InventoryHost,
    InventoryHostVars,
    PlaybookHostVars,
    Facts,
    PlayVars,
    Prompt,
    VarsFiles,
    RoleVars,
    BlockVars,
    TaskVars,
    IncludeVars,
    SetFact,
    RoleParams,
    IncludeParams,
    ExtraVars,
    /// What Ansible itself defines, such as `groups`.
    Magic,
    /// A loop's item, and what the running task has set so far.
    RunningTask,
}

impl Level {
    /// Its number in Ansible's documentation.
    pub fn number(self) -> Option<u8> {
        (self <= Self::ExtraVars).then_some(self as u8 + 1)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::CommandLine => "command line or keyword",
            Self::RoleDefaults => "role defaults",
            Self::InventoryGroup => "inventory file group vars",
            Self::InventoryGroupVarsAll => "inventory group_vars/all",
            Self::PlaybookGroupVarsAll => "playbook group_vars/all",
            Self::InventoryGroupVars => "inventory group_vars",
            Self::PlaybookGroupVars => "playbook group_vars",
            Self::InventoryHost => "inventory file host vars",
            Self::InventoryHostVars => "inventory host_vars",
            Self::PlaybookHostVars => "playbook host_vars",
            Self::Facts => "facts",
            Self::PlayVars => "play vars",
            Self::Prompt => "vars_prompt",
            Self::VarsFiles => "vars_files",
            Self::RoleVars => "role vars",
            Self::BlockVars => "block vars",
            Self::TaskVars => "task vars",
            Self::IncludeVars => "include_vars",
            Self::SetFact => "set_fact or register",
            Self::RoleParams => "role params",
            Self::IncludeParams => "include params",
            Self::ExtraVars => "extra vars",
            Self::Magic => "set by Ansible",
            Self::RunningTask => "loop or running task",
        }
    }
}
