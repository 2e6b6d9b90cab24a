//! Lowers statements, and notes which names they assign.

use std::sync::Arc;

use minijinja::machinery::ast as their;

use super::{Lowering, syntax_error};
use crate::jinja::ast::{Expr, ForLoop, Imported, MacroDef, Stmt, Target};
use crate::jinja::repair;
use crate::name;
use crate::value::{Name, Outcome};

impl Lowering<'_> {
    pub(super) fn statements(&mut self, statements: &[their::Stmt]) -> Outcome<Vec<Stmt>> {
        let mut lowered = statements.iter().map(|statement| self.statement(statement)).collect::<Outcome<Vec<_>>>()?;
        lowered.retain(|statement| !matches!(statement, Stmt::Text(text) if text.is_empty()));
        Ok(lowered)
    }

    /// Runs `lower` for something with names of its own, which Jinja2 resolves only on entering it.
    fn inner_frame<T>(&mut self, lower: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = (std::mem::replace(&mut self.in_inner_frame, true), std::mem::take(&mut self.in_branch));
        let lowered = lower(self);
        (self.in_inner_frame, self.in_branch) = outer;
        lowered
    }

    /// The body of an inner frame. Before 2.19 it starts by resolving all the names that it reads.
    fn frame_body(&mut self, body: &[their::Stmt]) -> Outcome<Vec<Stmt>> {
        let outer = std::mem::take(&mut self.frame_names);
        let mut statements = self.statements(body)?;
        let mut names = std::mem::replace(&mut self.frame_names, outer);
        names.retain(|_, is_read_first| *is_read_first);
        if !names.is_empty() && !self.loader.dialect.lazy_variables() {
            statements.insert(0, Stmt::Resolve(names.into_keys().collect()));
        }
        Ok(statements)
    }

    pub(super) fn branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = std::mem::replace(&mut self.in_branch, self.loader.dialect.missing_plugins_in_branches());
        let lowered = lower(self);
        self.in_branch = outer;
        lowered
    }

    pub(super) fn statement(&mut self, statement: &their::Stmt) -> Outcome<Stmt> {
        use their::Stmt as Their;
        Ok(match statement {
            Their::Template(template) => {
                Stmt::With { bindings: Vec::new(), body: self.statements(&template.children)? }
            }
            Their::EmitRaw(data) => {
                let start = (data.raw.as_ptr() as usize).wrapping_sub(self.masked.as_ptr() as usize);
                let kept = start - usize::from(self.follows_raw_tag(start));
                let text = self.source.get(kept..start.wrapping_add(data.raw.len())).unwrap_or(data.raw);
                Stmt::Text(text.replace('\n', &self.syntax.newline).into())
            }
            Their::EmitExpr(emit) => {
                self.in_emit = true;
                let expr = self.expression(&emit.expr)?;
                self.in_emit = false;
                Stmt::Emit(expr)
            }
            Their::IfCond(branch) => self.branch(|this| {
                let test = this.expression(&branch.expr)?;
                Ok(Stmt::If {
                    test,
                    then: this.statements(&branch.true_body)?,
                    otherwise: this.statements(&branch.false_body)?,
                })
            })?,
            Their::ForLoop(each) => self.for_loop(each)?,
            Their::Set(set) => match (self.expression(&set.expr)?, self.target(&set.target)?) {
                (expr, Target::Name(name)) if name.as_str() == repair::DO_TARGET => {
                    self.require_extension("do", "do")?;
                    Stmt::Do(expr)
                }
                (value, target) => Stmt::Set { target, value },
            },
            Their::Do(statement) => {
                self.require_extension("do", "do")?;
                Stmt::Do(self.call(&statement.call)?)
            }
            Their::SetBlock(set) => Stmt::Capture {
                body: self.inner_frame(|this| this.frame_body(&set.body))?,
                filters: self.optional(&set.filter)?,
                target: Some(self.target(&set.target)?),
            },
            Their::FilterBlock(block) => Stmt::Capture {
                body: self.inner_frame(|this| this.frame_body(&block.body))?,
                filters: Some(self.expression(&block.filter)?),
                target: None,
            },
            Their::WithBlock(with) => {
                if let [(their::Expr::Var(target), their::Expr::Const(scoped))] = with.assignments.as_slice()
                    && let Some(name) = target.id.strip_prefix(repair::BLOCK_PREFIX)
                {
                    return self.block(name, &with.body, scoped.value.is_true());
                }
                let values = self.expressions(with.assignments.iter().map(|(_, value)| value))?;
                self.inner_frame(|this| {
                    let targets = with.assignments.iter().map(|(target, _)| this.target(target));
                    let bindings = targets.collect::<Outcome<Vec<_>>>()?.into_iter().zip(values).collect();
                    Ok(Stmt::With { bindings, body: this.frame_body(&with.body)? })
                })?
            }
            Their::AutoEscape(block) => match &block.enabled {
                their::Expr::Const(enabled) if !enabled.value.is_true() => {
                    Stmt::With { bindings: Vec::new(), body: self.statements(&block.body)? }
                }
                _ => Stmt::Unsupported("{% autoescape %}"),
            },
            Their::Macro(declaration) => {
                self.assigned.push(Name::new(declaration.name));
                Stmt::Macro(self.macro_def(declaration)?)
            }
            Their::CallBlock(block) => {
                Stmt::CallBlock { call: self.call(&block.call)?, caller: self.macro_def(&block.macro_decl)? }
            }
            Their::Block(block) => self.block(block.name, &block.body, self.tag_says(block.span(), &["scoped"]))?,
            Their::Extends(extends) => Stmt::Extends(self.other_file(&extends.name)?),
            Their::Include(include) => Stmt::Include {
                name: self.other_file(&include.name)?,
                ignore_missing: include.ignore_missing,
                with_context: !self.tag_says(include.span(), &["without", "context"]),
            },
            Their::Import(import) => Stmt::Import {
                name: self.other_file(&import.expr)?,
                bind: Imported::Module(self.bound_name(&import.name)?),
                with_context: self.tag_says(import.span(), &["with", "context"]),
            },
            Their::FromImport(import) => {
                let name = self.other_file(&import.expr)?;
                let pairs = import.names.iter().map(|(name, alias)| {
                    Ok((self.bound_name(name)?, self.bound_name(alias.as_ref().unwrap_or(name))?))
                });
                let bind = Imported::Names(pairs.collect::<Outcome<_>>()?);
                Stmt::Import { name, bind, with_context: self.tag_says(import.span(), &["with", "context"]) }
            }
            Their::Break(_) => self.require_extension("loopcontrols", "break").map(|()| Stmt::Break)?,
            Their::Continue(_) => self.require_extension("loopcontrols", "continue").map(|()| Stmt::Continue)?,
        })
    }

    fn block(&mut self, name: &str, body: &[their::Stmt], scoped: bool) -> Outcome<Stmt> {
        let (name, body) = (Name::new(name), self.inner_frame(|this| this.frame_body(body))?);
        self.blocks.push((name, Arc::new(body)));
        // What overrides a scoped block may read `loop`.
        self.read.extend(scoped.then(|| name!("loop")));
        Ok(Stmt::Block { name, scoped })
    }

    /// Whether the offset follows `{% raw %}` and one newline, which minijinja trims and Jinja2 does not.
    fn follows_raw_tag(&self, offset: usize) -> bool {
        let tag = self
            .source
            .get(..offset)
            .and_then(|before| before.strip_suffix('\n')?.strip_suffix(self.syntax.block.1.as_str()));
        let start = tag.and_then(|tag| tag.trim_end().strip_suffix("raw"));
        start.is_some_and(|start| start.trim_end().trim_end_matches(['-', '+']).ends_with(self.syntax.block.0.as_str()))
    }

    /// The other file may change this one's lists.
    fn other_file(&mut self, name: &their::Expr) -> Outcome<Expr> {
        self.mutates = true;
        self.expression(name)
    }

    fn for_loop(&mut self, each: &their::ForLoop) -> Outcome<Stmt> {
        let source = self.expression(&each.iter)?;
        self.inner_frame(|this| {
            let (target, filter) = (this.target(&each.target)?, this.optional(&each.filter_expr)?);
            let read_before = this.read.len();
            let body = this.frame_body(&each.body)?;
            let uses_loop = this.read[read_before..].contains(&name!("loop"));
            let otherwise = this.frame_body(&each.else_body)?;
            Ok(Stmt::For(Arc::new(ForLoop {
                target,
                source,
                filter,
                recursive: each.recursive,
                uses_loop,
                body,
                otherwise,
            })))
        })
    }

    fn macro_def(&mut self, declaration: &their::Macro) -> Outcome<Arc<MacroDef>> {
        self.inner_frame(|this| {
            let without_default = declaration.args.len() - declaration.defaults.len();
            let defaults = this.expressions(&declaration.defaults)?.into_iter().map(Some);
            let defaults = std::iter::repeat_with(|| None).take(without_default).chain(defaults);
            let names = declaration.args.iter().map(|arg| this.bound_name(arg)).collect::<Outcome<Vec<_>>>()?;
            let read_before = this.read.len();
            let body = this.frame_body(&declaration.body)?;
            Ok(Arc::new(MacroDef {
                name: Name::new(declaration.name),
                parameters: names.into_iter().zip(defaults).collect(),
                takes_varargs: this.read[read_before..].contains(&name!("varargs")),
                takes_kwargs: this.read[read_before..].contains(&name!("kwargs")),
                body,
            }))
        })
    }

    fn bound_name(&mut self, target: &their::Expr) -> Outcome<Name> {
        let their::Expr::Var(variable) = target else { return Err(syntax_error("only a name can be assigned here")) };
        let name = Name::new(variable.id);
        self.frame_names.entry(name).or_insert(false);
        if !self.in_inner_frame {
            self.assigned.push(name);
        }
        Ok(name)
    }

    fn target(&mut self, target: &their::Expr) -> Outcome<Target> {
        Ok(match target {
            their::Expr::List(list) => {
                Target::Unpack(list.items.iter().map(|item| self.target(item)).collect::<Outcome<_>>()?)
            }
            their::Expr::GetAttr(attribute) => {
                Target::Attribute(self.bound_name(&attribute.expr)?, attribute.name.into())
            }
            other => Target::Name(self.bound_name(other)?),
        })
    }
}
