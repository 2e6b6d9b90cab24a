//! Reuse of a whole task's outcome between hosts.
//!
//! A task's outcome depends only on what it reads. So the outcomes so far form a tree: each fork asks for the host's
//! class in one column, and a host that gets to a leaf would read all that the host of that leaf has read.

use rustc_hash::FxHashMap;

use super::TaskResult;
use crate::vars::ColumnId;

/// A fork with more branches than this has to pay off, or hosts that get to it are simply evaluated.
const PATIENCE: usize = 48;

enum Node {
    Leaf(TaskResult),
    Fork { column: ColumnId, branches: Branches, visits: usize },
}

/// Classes below this are found by position. Both classes and forks can grow with the hosts, so the rest are hashed.
const LISTED_CLASSES: u32 = 32;

/// The node for each class so far. The root is nobody's branch.
#[derive(Default)]
struct Branches {
    listed: Vec<u32>,
    others: FxHashMap<u32, u32>,
    count: usize,
}

impl Branches {
    fn get(&self, class: u32) -> Option<usize> {
        let node = if class < LISTED_CLASSES { self.listed.get(class as usize) } else { self.others.get(&class) };
        node.filter(|node| **node > 0).map(|node| *node as usize)
    }

    fn get_or_add(&mut self, class: u32, node: usize) -> usize {
        self.get(class).unwrap_or_else(|| {
            if class < LISTED_CLASSES {
                self.listed.resize(self.listed.len().max(class as usize + 1), 0);
                self.listed[class as usize] = node as u32;
            } else {
                self.others.insert(class, node as u32);
            }
            self.count += 1;
            node
        })
    }
}

#[derive(Default)]
pub(super) struct Outcomes(Vec<Node>);

pub(super) enum Found<'a> {
    Hit(&'a TaskResult),
    Miss,
    /// Hosts that get this far all differ.
    GivenUp,
}

impl Outcomes {
    #[inline]
    pub fn find(&mut self, class: impl Fn(ColumnId) -> u32) -> Found<'_> {
        let mut at = 0;
        while let Some(Node::Fork { column, branches, visits }) = self.0.get_mut(at) {
            if branches.count > PATIENCE && 3 * branches.count > 2 * *visits {
                return Found::GivenUp;
            }
            *visits += 1;
            match branches.get(class(*column)) {
                Some(next) => at = next,
                None => return Found::Miss,
            }
        }
        match self.0.get(at) {
            Some(Node::Leaf(executed)) => Found::Hit(executed),
            _ => Found::Miss,
        }
    }

    /// After a miss: keeps the outcome of a host that has read `reads`.
    pub fn keep(&mut self, mut reads: Vec<ColumnId>, class: impl Fn(ColumnId) -> u32, executed: TaskResult) {
        let (mut at, end) = (0, self.0.len());
        while let Some(Node::Fork { column, branches, .. }) = self.0.get_mut(at) {
            reads.retain(|read| read != column);
            at = branches.get_or_add(class(*column), end);
        }
        for column in reads {
            let mut branches = Branches::default();
            branches.get_or_add(class(column), self.0.len() + 1);
            self.0.push(Node::Fork { column, branches, visits: 1 });
        }
        self.0.push(Node::Leaf(executed));
    }
}
