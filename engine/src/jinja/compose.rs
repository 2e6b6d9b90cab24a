//! Templates made of several files: `include`, `import`, `extends` and blocks.

use std::sync::Arc;

use super::ast::{Expr, Imported, Program};
use super::environment::TemplateFile;
use super::evaluator::Evaluator;
use super::locals::FrameId;
use super::objects::{self, Block, Module};
use super::output::Output;
use super::syntax::Syntax;
use crate::source::Location;
use crate::stack;
use crate::value::{Fault, Name, Outcome, Value};
use crate::{bail, name};

impl Evaluator<'_> {
    /// Runs the current program, and then the template that it extends.
    pub(super) fn run_template_body(&mut self, output: &mut Output) -> Outcome<()> {
        let Some(program) = self.render.program.clone() else { return Ok(()) };
        for (name, body) in &program.blocks {
            self.render.composition().blocks.push((*name, program.clone(), body.clone()));
        }
        self.run_statements(&program.body, output)?;
        match self.render.existing_composition().and_then(|composition| composition.parent.take()) {
            Some((parent, location)) => {
                self.nested(|this| this.as_program(Some(parent), Some(location), |this| this.run_template_body(output)))
            }
            None => Ok(()),
        }
    }

    pub(super) fn as_program<T>(
        &mut self,
        program: Option<Arc<Program>>,
        location: Option<Location>,
        run: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let depth = program.as_ref().map_or(0, |program| program.depth);
        let outer = (
            std::mem::replace(&mut self.render.program, program),
            std::mem::replace(&mut self.render.location, location),
        );
        let outcome = stack::with_room(depth, || run(self));
        (self.render.program, self.render.location) = outer;
        outcome
    }

    /// The first of the named templates that exists.
    fn load(&mut self, names: &Expr) -> Outcome<Result<Arc<TemplateFile>, Value>> {
        let given = self.operand(names)?;
        let names =
            if given.known()?.as_list().is_some() { given.iterate()?.into_owned() } else { vec![given.clone()] };
        let folders = self.include_path();
        let syntax = self.render.program.as_ref().map_or_else(Syntax::for_files, |program| program.syntax.clone());
        for name in &names {
            // Jinja2's loader takes every name as relative, and refuses to leave its folders.
            let name = name.expect_str()?.trim_start_matches('/');
            let mut paths = folders.iter().map(|folder| crate::source::normalize(&folder.join(name)));
            if self.scope.writes_files()
                && let Some(cause) = paths.clone().find_map(|path| self.scope.written(&path, super::FileRole::Source))
            {
                return Err(crate::value::Fault::unknown(cause));
            }
            let found = paths.find(|path| self.environment.loader.world.is_file(path));
            if let Some(path) = found.filter(|_| !name.split('/').any(|part| part == "..")) {
                self.memo.found_file("", &path.to_string_lossy(), || Some(path.clone()));
                let file = self.environment.template_file(
                    &path,
                    Syntax { literal_backslashes: false, had_header: false, is_included: true, ..syntax },
                )?;
                self.check_plugins(&file.program)?;
                self.render.read_secret |= file.encrypted;
                return Ok(Ok(file));
            }
        }
        Ok(Err(given))
    }

    fn require(&mut self, names: &Expr) -> Outcome<Arc<TemplateFile>> {
        self.load(names)?.or_else(|name| bail!("there is no template {name}"))
    }

    pub(super) fn extend(&mut self, name: &Expr) -> Outcome<()> {
        if let Some(cause) = self.render.conditions.last() {
            return Err(Fault::unknown(cause.clone()));
        }
        let file = self.require(name)?;
        self.render.composition().parent = Some((file.program.clone(), file.id.whole()));
        Ok(())
    }

    /// Runs another file in a frame of its own, with blocks of its own, and returns the names that it set.
    fn run_other(
        &mut self,
        file: &TemplateFile,
        with_context: bool,
        output: &mut Output,
    ) -> Outcome<Vec<(Name, Value)>> {
        let parent = with_context.then(|| self.render.current_frame());
        let composition = self.render.composition();
        let outer = (std::mem::take(&mut composition.blocks), composition.parent.take());
        let names = self.nested(|this| {
            this.as_program(Some(file.program.clone()), Some(file.id.whole()), |this| {
                this.in_frame(parent, |this| this.run_template_body(output).map(|()| this.render.own_names().to_vec()))
            })
        });
        let composition = self.render.composition();
        (composition.blocks, composition.parent) = outer;
        // Jinja2 looks a name up where its scope starts, even if the branch that reads it is not taken.
        if names.is_ok()
            && !with_context
            && self.dialect.isolated_files_cannot_read_names()
            && !file.program.free_names.is_empty()
        {
            bail!("a file that is included or imported without context cannot read '{}'", file.program.free_names[0]);
        }
        names
    }

    pub(super) fn include(
        &mut self,
        name: &Expr,
        ignore_missing: bool,
        with_context: bool,
        output: &mut Output,
    ) -> Outcome<()> {
        match self.load(name)? {
            Ok(file) => {
                let address = Arc::as_ptr(&file.program) as usize;
                self.recursing(address, |this| this.run_other(&file, with_context, output).map(drop))
            }
            Err(_) if ignore_missing => Ok(()),
            Err(name) => bail!("there is no template {name}"),
        }
    }

    pub(super) fn import(&mut self, name: &Expr, bind: &Imported, with_context: bool) -> Outcome<()> {
        let file = self.require(name)?;
        let mut output = Output::default();
        let mut exports = self.run_other(&file, with_context, &mut output)?;
        exports.retain(|(name, _)| !name.as_str().starts_with('_'));
        match bind {
            Imported::Module(alias) => {
                output.flatten()?;
                self.render.assign(*alias, objects::value(Module { exports, output: output.into_text() }));
            }
            Imported::Names(names) => {
                for (name, alias) in names {
                    let export = exports.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone());
                    let missing = || Value::undefined(format!("the imported template does not define '{name}'"));
                    self.render.assign(*alias, export.unwrap_or_else(missing));
                }
            }
        }
        Ok(())
    }

    pub(super) fn run_block(&mut self, name: Name, version: usize, scoped: bool, output: &mut Output) -> Outcome<()> {
        let versions = self.render.composition().blocks.iter().filter(|(known, ..)| *known == name);
        let Some((_, program, body)) = versions.clone().nth(version).cloned() else {
            bail!("no template here or above defines the block '{name}'");
        };
        let parent = if scoped { self.render.current_frame() } else { FrameId::default() };
        self.nested(|this| {
            this.as_program(Some(program), this.render.location, |this| {
                this.in_frame(Some(parent), |this| {
                    this.render.assign(name!("super"), objects::value(Block { name, version: version + 1 }));
                    this.run_statements(&body, output).map(drop)
                })
            })
        })
    }

    /// `super()` or `self.name()`
    pub(super) fn call_block(&mut self, block: &Block) -> Outcome {
        let frame = self.render.current_frame();
        self.printed_by(Some(frame), |this, output| this.run_block(block.name, block.version, true, output))
    }
}
