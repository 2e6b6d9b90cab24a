//! Template files, for the `template` module and lookup.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use ecow::EcoString;

use super::environment::TemplateFile;
use super::evaluator::Evaluator;
use super::finish::Conversion;
use super::output::Output;
use super::scope::{Owner, Scope};
use super::syntax::Syntax;
use super::trace::StepKind;
use crate::dialect::Dialect;
use crate::value::{Cause, CauseKind, Dict, Mark, Name, Outcome, Text, Value};
use crate::{bail, name};

static FILE_VARIABLES: LazyLock<[Name; 8]> = LazyLock::new(|| {
    [
        "ansible_managed",
        "template_host",
        "template_uid",
        "template_path",
        "template_fullpath",
        "template_destpath",
        "template_mtime",
        "template_run_date",
    ]
    .map(Name::permanent)
});

/// Whether rendering a file gives this name a value of its own.
pub(super) fn is_file_variable(name: Name) -> bool {
    FILE_VARIABLES.contains(&name)
}

/// Who renders a file.
#[derive(Clone, Copy)]
pub enum FileUse<'a> {
    /// The `template` module, with its arguments.
    Module(&'a Dict),
    /// The `template` lookup, with its term as `src`, and then its options.
    Lookup(&'a [(EcoString, Value)]),
}

impl FileUse<'_> {
    fn option(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Module(args) => args.get(name),
            Self::Lookup(options) => options.iter().find(|(given, _)| given == name).map(|(_, value)| value),
        }
    }

    pub(super) fn syntax(&self, dialect: Dialect) -> Outcome<Syntax> {
        let mut syntax = Syntax::for_files();
        let kinds =
            &["block", "variable", "comment"][..if dialect.template_takes_comment_delimiters() { 3 } else { 2 }];
        for kind in kinds.iter().filter(|_| !matches!(self, Self::Lookup([_]))) {
            for setting in [format!("{kind}_start_string"), format!("{kind}_end_string")] {
                self.option(&setting).map(|value| syntax.set(&setting, value)).transpose()?;
            }
        }
        for setting in ["trim_blocks", "lstrip_blocks"] {
            if let Some(value) = self.option(setting) {
                syntax.set(setting, &value.known()?.as_ansible_bool().unwrap_or(false).into())?;
            }
        }
        if let Some(newline) = self.option("newline_sequence") {
            syntax.newline = newline.to_text()?.replace("\\r", "\r").replace("\\n", "\n");
            if !["\n", "\r", "\r\n"].contains(&syntax.newline.as_str()) {
                bail!("newline_sequence must be \\n, \\r or \\r\\n");
            }
        }
        Ok(syntax)
    }
}

/// The variables that exist only while a file renders.
pub(super) struct Overlay {
    file: Arc<TemplateFile>,
    source: Value,
    destination: Value,
    managed: Option<EcoString>,
    variable_wins: bool,
    custom: Vec<(Name, Value)>,
    for_lookup: bool,
    /// Set where the options change how the variables that the file reads are rendered.
    pub syntax_of_variables: Option<Syntax>,
}

impl Overlay {
    pub fn variable(&self, name: Name, scope: &dyn Scope) -> Option<Value> {
        if let Some((_, value)) = self.custom.iter().find(|(known, _)| *known == name) {
            return Some(value.clone());
        }
        if !is_file_variable(name) {
            return None;
        }
        let unknown = |kind, what| Value::unknown(Cause::new(kind, what));
        Some(match name.as_str() {
            "template_host" => unknown(CauseKind::Controller, "the name of the machine that runs Ansible"),
            "template_uid" => unknown(CauseKind::Controller, "the owner of the template file"),
            "template_mtime" => unknown(CauseKind::Controller, "the time of the template file"),
            "template_run_date" => unknown(CauseKind::Clock, "the time of the run"),
            "template_path" => self.source.clone(),
            "template_destpath" => self.destination.clone(),
            "template_fullpath" => self.file.id.path().to_string_lossy().as_ref().into(),
            _ if self.variable_wins && scope.variable(Owner::Task, name!("ansible_managed")).is_some() => {
                return None;
            }
            _ => match &self.managed {
                None => "Ansible managed".into(),
                Some(format) if format.contains('%') => unknown(CauseKind::Controller, "the time of the template file"),
                Some(format) => {
                    let fields = [("{host}", "template_host"), ("{uid}", "template_uid"), ("{file}", "template_path")];
                    let text = format.replace("{{", "{").replace("}}", "}");
                    let text = fields
                        .iter()
                        .fold(text, |text, (field, name)| text.replace(field, &format!("{{{{ {name} }}}}")));
                    Value::renderable(Text::new(text, Mark::Plain), None)
                }
            },
        })
    }
}

impl Evaluator<'_> {
    pub(super) fn has_custom_overlay(&self) -> bool {
        self.overlays.iter().any(|overlay| !overlay.custom.is_empty() || overlay.syntax_of_variables.is_some())
    }

    /// Where `include`, `import` and `extends` look.
    pub(super) fn include_path(&self) -> Vec<PathBuf> {
        let search_path = self.scope.search_path();
        let Some(overlay) = self.overlays.last() else { return search_path.last().cloned().into_iter().collect() };
        let own_folder = overlay.file.id.path().parent().map(Path::to_owned);
        let both = |folder: &PathBuf| [folder.join("templates"), folder.clone()];
        if overlay.for_lookup {
            own_folder.into_iter().chain(search_path.iter().flat_map(both)).collect()
        } else {
            search_path.iter().chain(&own_folder).flat_map(both).collect()
        }
    }

    /// A file's text as the `template` module would write it.
    pub fn render_module_file(&mut self, path: &Path, args: &Dict) -> Outcome {
        let outcome = self.render_template_file(path, FileUse::Module(args));
        let value = self.finalize(outcome)?;
        let text = match value.revealed() {
            Value::None => "".into(),
            Value::Unknown(unknown) => {
                let mut output = Output::default();
                output.push_text_of(&self.as_part_of_text(unknown.defined())?)?;
                output.into_text()
            }
            other => other.to_text().map(Value::from).or_else(|fault| self.settle(fault))?,
        };
        Ok(if value.holds(crate::value::Contents::SECRET) { text.secret() } else { text })
    }

    pub(super) fn render_template_file(&mut self, path: &Path, used: FileUse) -> Outcome {
        let syntax = used.syntax(self.dialect)?;
        let file = match &self.memo.last_file {
            Some((known, known_syntax, file)) if known.as_os_str() == path.as_os_str() && *known_syntax == syntax => {
                file.clone()
            }
            _ => {
                let file = self.environment.template_file(path, syntax.clone())?;
                self.memo.last_file.insert((path.to_owned(), syntax, file)).2.clone()
            }
        };
        let for_lookup = matches!(used, FileUse::Lookup(_));
        let converts = used.option("convert_data").map_or(Ok(true), Value::truthy)?;
        let wants_native = used.option("jinja2_native").map_or(Ok(false), Value::truthy)?;
        let conversion = match self.conversion() {
            Conversion::Native => Conversion::Native,
            Conversion::NativeLiterals if wants_native || self.dialect.files_are_native() => Conversion::NativeLiterals,
            Conversion::Literals | Conversion::NativeLiterals if for_lookup && converts => Conversion::Literals,
            _ => Conversion::Text,
        };
        let syntax = &file.program.syntax;
        let is_plain = match for_lookup && self.dialect.template_lookup_needs_a_tag() {
            true => !used.syntax(self.dialect)?.has_tags(&file.text),
            false => !syntax.had_header && !syntax.has_tags(&file.text),
        };
        let value = if (for_lookup || conversion == Conversion::Native) && is_plain {
            file.text.clone().into()
        } else {
            self.run_file(&file, used, conversion)?
        };
        let value = match value {
            Value::Unknown(_) | Value::Secret(_) => value,
            _ if !for_lookup && conversion == Conversion::NativeLiterals => value.to_text()?.into(),
            _ if for_lookup && (conversion == Conversion::Text || conversion != self.conversion()) => {
                Text::new(value.to_text()?, Mark::Native).into()
            }
            other => other,
        };
        Ok(if file.encrypted { value.secret() } else { value })
    }

    fn run_file(&mut self, file: &Arc<TemplateFile>, used: FileUse, conversion: Conversion) -> Outcome {
        let custom = used.option("template_vars").map(|given| given.expect_dict()?.entries()).transpose()?;
        let custom =
            custom.into_iter().flatten().map(|(name, value)| Ok((Name::new(name.expect_str()?), value.clone())));
        let custom = custom.collect::<Outcome<Vec<_>>>()?;
        let whole_path = || file.id.path().to_string_lossy().as_ref().into();
        self.overlays.push(Overlay {
            file: file.clone(),
            source: used
                .option("src")
                .filter(|_| !self.dialect.template_path_is_absolute())
                .cloned()
                .unwrap_or_else(whole_path),
            destination: used.option("dest").cloned().unwrap_or_default(),
            managed: self.environment.loader.config.ansible_managed.as_deref().map(EcoString::from),
            variable_wins: self.dialect.ansible_managed_is_a_variable(),
            custom,
            for_lookup: matches!(used, FileUse::Lookup(_)),
            syntax_of_variables: Some(Syntax { literal_backslashes: true, ..used.syntax(self.dialect)? })
                .filter(|syntax| self.dialect.file_options_apply_to_variables() && *syntax != Syntax::inline()),
        });
        let location = Some(file.id.whole());
        let outer_location = std::mem::replace(&mut self.render.next_location, location);
        let kind = |this: &Self| StepKind::Template { owner: this.owner, text: EcoString::new(), location };
        let outcome = self.traced(kind, |this| match used {
            FileUse::Lookup(_) => this.nested(|this| this.run_inline(&file.program, conversion)),
            FileUse::Module(_) => this.nested(|this| this.run(&file.program, conversion)),
        });
        self.render.next_location = outer_location;
        self.overlays.pop();
        outcome.map_err(|fault| fault.located(location))
    }
}
