//! The settings that change how a template is read: delimiters, whitespace and the `#jinja2:` header.

use ecow::EcoString;

use crate::value::{ErrorKind, Fault, Outcome, Value};

const HEADER: &str = "#jinja2:";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Syntax {
    pub block: (EcoString, EcoString),
    pub variable: (EcoString, EcoString),
    pub comment: (EcoString, EcoString),
    pub line_statement: Option<EcoString>,
    pub line_comment: Option<EcoString>,
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
    pub keep_trailing_newline: bool,
    pub newline: EcoString,
    /// Ansible takes a backslash in a string inside `{{ }}` literally, except in template files and conditions.
    pub literal_backslashes: bool,
    pub had_header: bool,
    /// In a file that another includes or imports, a header is plain text.
    pub is_included: bool,
}

impl Syntax {
    pub fn for_files() -> Self {
        Self {
            block: ("{%".into(), "%}".into()),
            variable: ("{{".into(), "}}".into()),
            comment: ("{#".into(), "#}".into()),
            line_statement: None,
            line_comment: None,
            trim_blocks: true,
            lstrip_blocks: false,
            keep_trailing_newline: false,
            newline: "\n".into(),
            literal_backslashes: false,
            had_header: false,
            is_included: false,
        }
    }

    pub fn inline() -> Self {
        Self { literal_backslashes: true, ..Self::for_files() }
    }

    /// Applies one of Jinja2's settings. Returns false for a name that is none.
    pub fn set(&mut self, setting: &str, value: &Value) -> Outcome<bool> {
        let optional = || if value.is_none() { Ok(None) } else { value.to_text().map(Some) };
        match setting {
            "block_start_string" => self.block.0 = value.to_text()?,
            "block_end_string" => self.block.1 = value.to_text()?,
            "variable_start_string" => self.variable.0 = value.to_text()?,
            "variable_end_string" => self.variable.1 = value.to_text()?,
            "comment_start_string" => self.comment.0 = value.to_text()?,
            "comment_end_string" => self.comment.1 = value.to_text()?,
            "line_statement_prefix" => self.line_statement = optional()?,
            "line_comment_prefix" => self.line_comment = optional()?,
            "trim_blocks" => self.trim_blocks = value.truthy()?,
            "lstrip_blocks" => self.lstrip_blocks = value.truthy()?,
            "keep_trailing_newline" => self.keep_trailing_newline = value.truthy()?,
            "newline_sequence" => self.newline = value.to_text()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Applies the header, if the text has one, and returns the rest. `strict` refuses unknown settings.
    pub fn take_header<'a>(&mut self, text: &'a str, strict: bool) -> Outcome<&'a str> {
        let Some(rest) = text.strip_prefix(HEADER).filter(|_| !self.is_included) else { return Ok(text) };
        let refuse = |why: &str| Fault::of_kind(ErrorKind::Syntax, format!("the {HEADER} header {why}"));
        let (header, body) = rest.split_once('\n').ok_or_else(|| refuse("must end with a newline"))?;
        for pair in header.split(',') {
            let (setting, literal) = pair.split_once(':').ok_or_else(|| refuse("takes `name: value` pairs"))?;
            let setting = setting.trim();
            let value = crate::python::literal_eval(literal.trim(), crate::python::Literals::Python)
                .ok_or_else(|| refuse(&format!("gives {setting} a value that is no Python literal")))?;
            let mistyped =
                (setting.ends_with("_blocks") || setting.starts_with("keep_")) && !matches!(value, Value::Bool(_));
            if strict && mistyped {
                return Err(refuse(&format!("gives {setting} a value that is not True or False")));
            }
            if !self.set(setting, &value)? && strict {
                return Err(refuse(&format!("names '{setting}', which is no setting")));
            }
        }
        self.had_header = true;
        Ok(body)
    }

    pub fn has_tags(&self, text: &str) -> bool {
        [&self.block.0, &self.variable.0, &self.comment.0].iter().any(|start| text.contains(start.as_str()))
    }
}
