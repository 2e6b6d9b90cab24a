//! Why the tasks behind a dynamic include cannot be named.

use std::sync::Arc;

use crate::execute::Change;
use crate::simulate::TaskEvent;
use crate::value::{Cause, Contents};

/// Why it is unknown what the host at this position includes.
pub(super) fn unknown_name(event: &TaskEvent, position: usize) -> Arc<Cause> {
    let cause = event.effects[position].iter().find_map(|effect| match &effect.change {
        Change::Include(request) => Some(request.arguments.find(Contents::UNKNOWN)?.as_unknown()?.cause.clone()),
        _ => None,
    });
    cause.unwrap_or_else(|| event.task.result_cause("what {} includes"))
}
