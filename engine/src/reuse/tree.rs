//! The results of one task, template or expression, by what each has read.

use rustc_hash::FxHashMap;

use super::{Class, Input};

/// A fork with more branches than this has to pay off, or whoever gets to it is simply evaluated.
const PATIENCE: u32 = 48;

enum TreeNode {
    /// The position of a result.
    Leaf(u32),
    /// The branch for `first` is the next node.
    Fork { input: Input, first: Class, branches: u32, visits: u32 },
}

/// Each fork reads one input, and whoever gets to a leaf would read all that the evaluation of that leaf has read.
pub struct ResultTree<T> {
    nodes: Vec<TreeNode>,
    /// The branches after the first, by fork and class.
    branches: FxHashMap<(u32, Class), u32>,
    results: Vec<T>,
    hits: usize,
    /// How many of the first forks of a path may have any number of branches.
    pub patient_forks: usize,
}

pub enum Lookup<'a, T> {
    Hit(&'a T),
    Miss,
    /// Those that get this far all differ, so their results are not worth keeping.
    GivenUp,
}

impl<T> Default for ResultTree<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), branches: FxHashMap::default(), results: Vec::new(), hits: 0, patient_forks: 0 }
    }
}

impl<T> ResultTree<T> {
    pub fn result_count(&self) -> usize {
        self.results.len()
    }

    #[inline]
    pub fn find(&mut self, mut read: impl FnMut(Input) -> Class) -> Lookup<'_, T> {
        let (mut at, mut depth) = (0, 0);
        loop {
            let (input, first, branches, visits) = match self.nodes.get_mut(at as usize) {
                None => return Lookup::Miss,
                Some(TreeNode::Leaf(result)) => {
                    self.hits += 1;
                    return Lookup::Hit(&self.results[*result as usize]);
                }
                Some(TreeNode::Fork { input, first, branches, visits }) => (*input, *first, *branches, visits),
            };
            if branches > PATIENCE && branches / 2 > *visits / 3 && depth >= self.patient_forks {
                return Lookup::GivenUp;
            }
            (*visits, depth) = (visits.saturating_add(1), depth + 1);
            at = match read(input) {
                class if class == first => at + 1,
                class if let Some(next) = self.branches.get(&(at, class)) => *next,
                // Small forks below one another may all differ too.
                _ if self.patient_forks == 0 && self.results.len() > 2 * (PATIENCE as usize + self.hits) => {
                    return Lookup::GivenUp;
                }
                _ => return Lookup::Miss,
            };
        }
    }

    /// Keeps the result of an evaluation that has read `inputs`.
    pub fn keep(&mut self, inputs: &[Input], mut read: impl FnMut(Input) -> Class, result: T) {
        if inputs.contains(&Input::Unrepeatable) {
            return;
        }
        let (mut at, end, mut passed) = (0, self.nodes.len() as u32, super::Inputs::new());
        while at != end {
            let TreeNode::Fork { input, first, branches, .. } = &mut self.nodes[at as usize] else { return };
            passed.push(*input);
            at = match read(*input) {
                class if class == *first => at + 1,
                class => *self.branches.entry((at, class)).or_insert(end),
            };
            *branches += u32::from(at == end);
        }
        for &input in inputs.iter().filter(|input| !passed.contains(input)) {
            self.nodes.push(TreeNode::Fork { input, first: read(input), branches: 1, visits: 1 });
        }
        self.nodes.push(TreeNode::Leaf(self.results.len() as u32));
        self.results.push(result);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::HostId;

    /// Reads the argument at each position as that digit.
    fn digits(answers: &[u32]) -> impl FnMut(Input) -> Class {
        move |input| if let Input::Argument(at) = input { HostId(answers[at as usize]).into() } else { unreachable!() }
    }

    fn found(tree: &mut ResultTree<&'static str>, answers: &[u32]) -> &'static str {
        match tree.find(digits(answers)) {
            Lookup::Hit(result) => result,
            Lookup::Miss => "miss",
            Lookup::GivenUp => "given up",
        }
    }

    #[test]
    fn a_result_serves_whoever_has_the_same_answers_to_what_it_has_read() {
        let mut tree = ResultTree::default();
        tree.keep(&[Input::Argument(0)], digits(&[0, 0, 0]), "short");
        tree.keep(&[Input::Argument(0), Input::Argument(2)], digits(&[1, 0, 0]), "long");
        tree.keep(&[Input::Argument(0), Input::Unrepeatable], digits(&[2, 0, 0]), "never");
        let answers = [[0, 7, 7], [1, 7, 0], [1, 0, 7], [2, 0, 0]];
        assert_eq!(answers.map(|answers| found(&mut tree, &answers)), ["short", "long", "miss", "miss"]);
    }

    #[test]
    fn only_the_fork_at_which_all_differ_is_given_up() {
        let mut tree = ResultTree::default();
        tree.keep(&[Input::Argument(0)], digits(&[0, 0]), "skipped");
        for host in 0..=PATIENCE {
            assert_eq!(found(&mut tree, &[1, host]), "miss");
            tree.keep(&[Input::Argument(0), Input::Argument(1)], digits(&[1, host]), "own");
        }
        assert_eq!([found(&mut tree, &[1, 0]), found(&mut tree, &[0, 0])], ["given up", "skipped"]);
        tree.patient_forks = 2;
        assert_eq!(found(&mut tree, &[1, 0]), "own");
    }
}
