//! What searches cost beyond one pass over the text. A search cannot be interrupted, so this is paid beforehand.

use fancy_regex::{Assertion, Expr, LookAround, Regex, RegexBuilder};

/// The repeats of a pattern that an automaton may run over the same characters again and again, as `a*b|a` does in a
/// text of only `a`. Each is kept as a pattern for the stretches that it can cover.
#[derive(Debug, Default)]
pub struct Rescans {
    /// Those that one search may run from every position: the backtracking engine hands them over without counting.
    in_one_search: Vec<Regex>,
    /// Those that each of several searches may run past the end of its match.
    between_searches: Vec<Regex>,
    /// What a match starts with or follows. At any other position a search gives up at once.
    opening: Option<Regex>,
}

/// Shorter repeats cost no more than a constant factor.
const LONG: usize = 100;

fn needs_backtracking(expr: &Expr) -> bool {
    expr.has_descendant_or_self(|part| {
        matches!(part, Expr::LookAround(..) | Expr::Backref { .. } | Expr::AtomicGroup(_) | Expr::Conditional { .. })
    })
}

fn descendants<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) {
    found.push(expr);
    expr.children_iter().for_each(|child| descendants(child, found));
}

fn all_of(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let mut found = Vec::new();
    descendants(expr, &mut found);
    found.into_iter()
}

fn is_atom(expr: &Expr) -> bool {
    matches!(expr, Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. })
}

fn opening(expr: &Expr) -> Option<Regex> {
    let parts = if let Expr::Concat(parts) = expr { parts } else { std::slice::from_ref(expr) };
    if let Expr::LookAround(before, LookAround::LookBehind) = parts.first()? {
        return opening(before);
    }
    let is_fixed = |part: &&Expr| {
        is_atom(part) || matches!(part, Expr::Assertion(Assertion::StartText | Assertion::StartLine { .. }))
    };
    let mut pattern = String::new();
    parts.iter().take_while(is_fixed).for_each(|part| part.to_str(&mut pattern, 2));
    Regex::new(&pattern).ok().filter(|_| !pattern.is_empty())
}

/// For each long repeat in `expr`, a pattern for any run of the characters in it.
fn stretches(expr: &Expr) -> impl Iterator<Item = Regex> {
    all_of(expr).filter(|part| matches!(part, Expr::Repeat { hi: LONG.., .. })).filter_map(|repeat| {
        let mut pattern = String::new();
        Expr::Alt(all_of(repeat).filter(|part| is_atom(part)).cloned().collect()).to_str(&mut pattern, 0);
        RegexBuilder::new(&format!("(?:{pattern})+")).build().ok()
    })
}

impl Rescans {
    pub fn of(pattern: &str) -> Self {
        let Ok(tree) = Expr::parse_tree(pattern) else { return Self::default() };
        let (root, mut rescans) = (&tree.expr, Self::default());
        for part in all_of(root) {
            match part {
                Expr::LookAround(inner, _) | Expr::AtomicGroup(inner) => rescans.in_one_search.extend(stretches(inner)),
                // What follows the last part that backtracks is handed over whole. Its last repeat cannot fail late.
                Expr::Concat(parts) if needs_backtracking(root) => {
                    let handed_over = parts.iter().rev().take_while(|part| !needs_backtracking(part));
                    rescans.in_one_search.extend(handed_over.skip(1).flat_map(stretches));
                }
                // Only a part that the match can do without is tried past its end.
                Expr::Alt(options) => rescans.between_searches.extend(options.iter().flat_map(stretches)),
                Expr::Repeat { child, .. } => rescans.between_searches.extend(stretches(child)),
                _ => {}
            }
        }
        for stretches in [&mut rescans.in_one_search, &mut rescans.between_searches] {
            stretches.dedup_by(|one, other| one.as_str() == other.as_str());
        }
        Self { opening: if rescans.in_one_search.is_empty() { None } else { opening(root) }, ..rescans }
    }

    pub fn of_one_search(&self, text: &str) -> usize {
        let starts = self.opening.as_ref().map_or(text.len(), |opening| opening.find_iter(text).count());
        squares(&self.in_one_search, text).min(starts.saturating_mul(text.len() * self.in_one_search.len()))
    }

    /// The most that all searches for the matches in a string cost together.
    pub fn of_all_searches(&self, text: &str) -> usize {
        squares(&self.between_searches, text)
    }
}

fn squares(stretches: &[Regex], text: &str) -> usize {
    let runs = stretches.iter().flat_map(|stretch| stretch.find_iter(text).flatten());
    runs.fold(0, |sum, run| sum.saturating_add(run.range().len().pow(2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repeat_that_can_be_run_again_costs_more() {
        let text = "a".repeat(1000);
        let costs = |pattern| {
            let rescans = Rescans::of(pattern);
            (rescans.of_one_search(&text), rescans.of_all_searches(&text))
        };
        assert_eq!(costs("a*b|a"), (0, 1_000_000));
        assert_eq!(costs("a(?:.*b)?"), (0, 1_000_000));
        assert_eq!(costs("(?=a*b)"), (1_000_000, 0));
        assert_eq!(costs("(?<=a)a*b"), (1_000_000, 0));
        assert_eq!(costs("^(?!.*b)"), (1000, 0));
        for pattern in ["(?<=key=).*?end", r"^\s+|\s+$", "(?s)a.*?b", "(?<=a)(.*)", "(?<=a).*?(?=b)"] {
            assert_eq!(costs(pattern), (0, 0), "{pattern}");
        }
    }
}
