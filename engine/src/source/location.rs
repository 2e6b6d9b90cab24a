use std::fmt;
use std::path::Path;

use super::Diagnostic;
use super::intern::{Holder, PATHS};

/// An interned absolute path, or a label for input that is no file, such as `--extra-vars`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(u32);

impl FileId {
    pub fn new(path: &Path) -> Self {
        Self(PATHS.intern(path, Holder::current()))
    }

    pub fn label(label: &str) -> Self {
        Self::new(Path::new(label))
    }

    pub fn path(self) -> &'static Path {
        PATHS.get(self.0)
    }

    /// A dense number.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_label(self) -> bool {
        !self.path().is_absolute()
    }

    /// The path as a user in `cwd` would write it.
    pub fn relative_to(self, cwd: &Path) -> &'static Path {
        self.path().strip_prefix(cwd).unwrap_or(self.path())
    }

    pub fn whole(self) -> Location {
        self.at(0, 0)
    }

    /// The place of a byte in this file's contents.
    pub fn at_offset(self, contents: &[u8], offset: usize) -> Location {
        let before = &contents[..offset.min(contents.len())];
        let mut lines = before.rsplit(|&byte| byte == b'\n');
        let column = lines.next().map_or(0, |line| String::from_utf8_lossy(line).chars().count());
        self.at(lines.count() as u32 + 1, column as u32 + 1)
    }

    pub fn at(self, line: u32, column: u32) -> Location {
        Location { file: self, line, column }
    }
}

impl fmt::Debug for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().display().fmt(f)
    }
}

/// A place in a file. Lines and columns count characters from 1; 0 means the whole file or the whole line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

impl Location {
    /// `file:line`, for a user in `cwd`.
    pub fn describe(self, cwd: &Path) -> String {
        let path = self.file.relative_to(cwd).display();
        if self.line == 0 { path.to_string() } else { format!("{path}:{}", self.line) }
    }
}

/// A file's contents as UTF-8, which is all that Ansible reads.
pub fn decode(bytes: Vec<u8>, file: FileId) -> Result<String, Diagnostic> {
    String::from_utf8(bytes).map_err(|error| {
        Diagnostic::error("the file is not UTF-8 text")
            .at(file.at_offset(error.as_bytes(), error.utf8_error().valid_up_to()))
            .help("save it with the encoding UTF-8")
    })
}
