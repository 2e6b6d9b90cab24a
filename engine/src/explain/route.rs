//! How a task is reached.

use ecow::EcoString;

use crate::playbook::{FrameKind, Task};
use crate::source::Location;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// The keyword that makes it, such as `include_tasks`, or `play`, `role`, `dependency` or `block`.
    pub kind: &'static str,
    /// The play, file or role. A block has none.
    pub name: EcoString,
    pub location: Location,
}

impl Link {
    /// Whether it is followed only when a host gets there.
    pub fn is_dynamic(&self) -> bool {
        self.kind.starts_with("include_")
    }
}

/// From the outermost playbook in. `play` is the name of the task's play.
pub fn route(task: &Task, play: &str) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    for frame in task.frame.chain() {
        let role = || frame.role.as_ref().map(|role| role.folder.full_name()).unwrap_or_default();
        let (kind, name) = match &frame.kind {
            FrameKind::ImportedPlaybook(file) => ("import_playbook", file.clone()),
            FrameKind::Play => ("play", play.into()),
            FrameKind::Role => ("role", role()),
            FrameKind::Dependency => ("dependency", role()),
            FrameKind::Block if frame.in_handlers => continue,
            FrameKind::Block => ("block", EcoString::new()),
            FrameKind::ImportedTasks(file) => ("import_tasks", file.clone()),
            FrameKind::StaticInclude(file) => ("include", file.clone()),
            FrameKind::IncludedTasks(file) => ("include_tasks", file.clone()),
            // The role's own frame, just inside, has its name.
            FrameKind::ImportedRole(_) | FrameKind::IncludedRole(_) => {
                let inner = links.iter().rposition(|link| link.kind == "role");
                let name = inner.map(|at| links.remove(at).name).unwrap_or_default();
                (if matches!(frame.kind, FrameKind::ImportedRole(_)) { "import_role" } else { "include_role" }, name)
            }
        };
        links.push(Link { kind, name, location: frame.location });
    }
    links.reverse();
    links
}
