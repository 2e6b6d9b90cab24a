//! The small project that shows a rule's mistake and its repair.

/// A line starts with `-` if only the bad project has it, with `+` if only the good one has it, and otherwise with a
/// space. `@NAME` starts a file. Before the first of those stand the tasks of a play on `web`.
#[derive(Clone, Copy)]
pub struct Example(pub(super) &'static str);

impl Example {
    /// Each file with its name, which is empty for the tasks.
    pub fn files(self, is_good: bool) -> Vec<(&'static str, String)> {
        let mut files = vec![("", String::new())];
        for line in self.0.lines().filter(|line| !line.is_empty()) {
            match (line.split_at(1), files.last_mut()) {
                (("@", name), _) => files.push((name, String::new())),
                ((sign, text), Some((_, file))) if sign != if is_good { "-" } else { "+" } => {
                    *file += &format!("{text}\n")
                }
                _ => {}
            }
        }
        files.retain(|(_, text)| !text.is_empty());
        files
    }

    /// In Markdown. Of the good project, it has only what differs.
    pub fn shown(self) -> String {
        let (bad, good) = (self.files(false), self.files(true));
        let file =
            |(name, text): &(&str, String)| if name.is_empty() { text.clone() } else { format!("# {name}\n{text}") };
        let gone = bad.iter().filter(|(name, _)| !good.iter().any(|(other, _)| other == name));
        let gone: String = gone.map(|(name, _)| format!("# {name} is gone\n")).collect();
        let mended: String = good.iter().filter(|one| !bad.contains(one)).map(file).collect();
        format!(
            "Bad:\n\n```yaml\n{}```\n\nGood:\n\n```yaml\n{gone}{mended}```",
            bad.iter().map(file).collect::<String>()
        )
    }
}
