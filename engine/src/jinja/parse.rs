//! Lowers minijinja's syntax tree into ours. No other module knows minijinja.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, OnceLock};

use minijinja::machinery::{self, Span, Token, ast as their};
use minijinja::syntax::SyntaxConfig;

use super::ast::{
    Argument, Callee, Expr, ExprKind, ForLoop, Imported, Inline, MacroDef, Operator, Program, Stmt, Target,
};
use super::literal;
use super::repair::{self, Piece, Tag};
use super::syntax::Syntax;
use crate::builtin::PluginKind;
use crate::loader::Loader;
use crate::value::{ErrorKind, Fault, Name, Outcome, Value};
use crate::{limits, name, python};

/// Whether 2.9 keeps the result text: a string filter that stands on the first line ends a tag.
fn ends_in_string_filter(source: &str) -> bool {
    const FILTER: &str = r"^.*?\|\s*(?:string|to_json|to_nice_json|to_yaml|ppretty|json)(?:\([^|]*\))?\s*\)?\s*\}\}";
    static PATTERN: LazyLock<fancy_regex::Regex> = LazyLock::new(|| FILTER.parse().expect("the pattern is valid"));
    PATTERN.is_match(source).unwrap_or(false)
}

fn syntax_error(message: impl std::fmt::Display) -> Fault {
    Fault::of_kind(ErrorKind::Syntax, format!("the template does not parse: {message}"))
}

pub fn parse(text: &str, mut syntax: Syntax, loader: &Loader) -> Outcome<Program> {
    let final_newlines = text.len() - text.trim_end_matches('\n').len();
    let body = syntax.take_header(text, loader.dialect.native_results())?;
    let mut source = body.replace("\r\n", "\n").replace('\r', "\n");
    if !syntax.keep_trailing_newline && source.ends_with('\n') {
        source.pop();
    }
    let config = lexer_config(&syntax).map_err(syntax_error)?;
    let lower = |source: &str| {
        let masked = literal::mask_escapes(source);
        check_length_of_tags(&masked, &config)?;
        if loader.dialect.has_old_template_syntax() && has_plus_at_end_of_block(&masked, &config) {
            return Err(syntax_error("Jinja2 2.11 has no `+` at the end of a tag"));
        }
        let tree = machinery::parse(&masked, "", config.clone()).map_err(|error| {
            let detail = error.detail().unwrap_or("invalid syntax");
            match error.line().filter(|_| source.contains('\n')) {
                Some(line) => {
                    syntax_error(format_args!("{detail}, on its line {}", line + usize::from(syntax.had_header)))
                }
                None => syntax_error(detail),
            }
        })?;
        Lowering::new(source, &masked, &syntax, loader).program(&tree, final_newlines)
    };
    lower(&source).or_else(|error| {
        let masked = literal::mask_escapes(&source);
        repair::repaired(&source, &tags(&masked, &config)).map_or(Err(error), |repaired| lower(&repaired))
    })
}

fn lexer_config(syntax: &Syntax) -> Result<SyntaxConfig, minijinja::Error> {
    let mut builder = SyntaxConfig::builder();
    builder
        .block_delimiters(syntax.block.0.to_string(), syntax.block.1.to_string())
        .variable_delimiters(syntax.variable.0.to_string(), syntax.variable.1.to_string())
        .comment_delimiters(syntax.comment.0.to_string(), syntax.comment.1.to_string())
        .trim_blocks(syntax.trim_blocks)
        .lstrip_blocks(syntax.lstrip_blocks)
        .keep_trailing_newline(true);
    if let Some(prefix) = &syntax.line_statement {
        builder.line_statement_prefix(prefix.to_string());
    }
    if let Some(prefix) = &syntax.line_comment {
        builder.line_comment_prefix(prefix.to_string());
    }
    builder.build()
}

fn has_plus_at_end_of_block(masked: &str, config: &SyntaxConfig) -> bool {
    let ends = machinery::tokenize(masked, false, config.clone()).map_while(Result::ok);
    let mut ends = ends.filter(|(token, _)| matches!(token, Token::BlockEnd));
    masked.contains("+%") && ends.any(|(_, span)| masked[span.start_offset as usize..].starts_with('+'))
}

/// minijinja bounds nesting, but not a chain such as `1+1+...`, whose tree is as deep as the chain is long.
fn check_length_of_tags(masked: &str, config: &SyntaxConfig) -> Outcome<()> {
    if masked.len() <= limits::TAG_OPERATORS.most {
        return Ok(());
    }
    let is_link = |piece| !matches!(piece, Piece::Comma | Piece::Literal | Piece::Close);
    let tags = tags(masked, config);
    let branches = tags.iter().filter(|tag| tag.pieces.first().is_some_and(|first| first.0 == Piece::Word("elif")));
    limits::TAG_OPERATORS.check(branches.count())?;
    tags.iter()
        .try_for_each(|tag| limits::TAG_OPERATORS.check(tag.pieces.iter().filter(|piece| is_link(piece.0)).count()))
}

fn tags<'a>(masked: &'a str, config: &SyntaxConfig) -> Vec<Tag<'a>> {
    let mut tags: Vec<Tag> = Vec::new();
    for (token, span) in machinery::tokenize(masked, false, config.clone()).map_while(Result::ok) {
        let piece = match token {
            Token::VariableStart | Token::BlockStart => {
                tags.push(Tag { is_statement: matches!(token, Token::BlockStart), pieces: Vec::new() });
                continue;
            }
            Token::TemplateData(_) | Token::VariableEnd | Token::BlockEnd => continue,
            Token::Ident(word) => Piece::Word(word),
            Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Int128(_) | Token::Float(_) => Piece::Literal,
            Token::BracketOpen | Token::ParenOpen | Token::BraceOpen => Piece::Open,
            Token::BracketClose | Token::ParenClose | Token::BraceClose => Piece::Close,
            Token::Comma => Piece::Comma,
            Token::Plus => Piece::Plus,
            _ => Piece::Operator,
        };
        if let Some(tag) = tags.last_mut() {
            tag.pieces.push((piece, span.start_offset as usize..span.end_offset as usize));
        }
    }
    tags
}

struct Lowering<'a> {
    source: &'a str,
    masked: &'a str,
    syntax: &'a Syntax,
    loader: &'a Loader,
    blocks: Vec<(Name, Arc<Vec<Stmt>>)>,
    required: Vec<Arc<Callee>>,
    free_names: Vec<Name>,
    assigned: Vec<Name>,
    /// Every name read so far, to see which special names a loop or macro uses.
    read: Vec<Name>,
    mutates: bool,
    in_emit: bool,
    in_branch: bool,
    in_inner_frame: bool,
}

impl<'a> Lowering<'a> {
    fn new(source: &'a str, masked: &'a str, syntax: &'a Syntax, loader: &'a Loader) -> Self {
        Self {
            source,
            masked,
            syntax,
            loader,
            blocks: Vec::new(),
            required: Vec::new(),
            free_names: Vec::new(),
            assigned: Vec::new(),
            read: Vec::new(),
            mutates: false,
            in_emit: false,
            in_branch: false,
            in_inner_frame: false,
        }
    }

    fn program(mut self, tree: &their::Stmt, final_newlines: usize) -> Outcome<Program> {
        let body = match tree {
            their::Stmt::Template(template) => self.statements(&template.children)?,
            other => vec![self.statement(other)?],
        };
        let inside = self.source.strip_prefix(self.syntax.variable.0.as_str());
        let inside = inside.and_then(|rest| rest.strip_suffix(self.syntax.variable.1.as_str())).map(str::trim);
        let only_name = self.read.first().copied().filter(|name| inside == Some(name.as_str()) && final_newlines < 2);
        Ok(Program {
            source: self.source.into(),
            syntax: self.syntax.clone(),
            body,
            blocks: self.blocks,
            free_names: self.free_names,
            required: self.required,
            required_found: AtomicBool::new(false),
            mutates: self.mutates,
            final_newlines,
            only_name,
            ends_in_string_filter: self.loader.dialect.string_filters_by_spelling()
                && ends_in_string_filter(self.source),
        })
    }

    fn written(&self, span: Span) -> &'a str {
        self.source.get(span.start_offset as usize..span.end_offset as usize).unwrap_or("")
    }

    /// Whether the statement's own tag has these words in it. minijinja drops `scoped` and `with context`.
    fn tag_says(&self, span: Span, words: &[&str]) -> bool {
        let tag = self.written(span).split(self.syntax.block.1.as_str()).next().unwrap_or("");
        let written: Vec<_> = tag.split_whitespace().map(|word| word.trim_end_matches('-')).collect();
        written.windows(words.len()).any(|window| window == words)
    }

    fn require_extension(&self, extension: &str, keyword: &str) -> Outcome<()> {
        let aliases = [extension, if extension == "do" { "ExprStmtExtension" } else { "LoopControlExtension" }];
        let mut enabled = self.loader.config.jinja2_extensions.iter().filter_map(|name| name.rsplit('.').next());
        if enabled.any(|name| aliases.contains(&name)) {
            return Ok(());
        }
        Err(syntax_error(format_args!("'{keyword}' needs jinja2.ext.{extension} in the setting jinja2_extensions")))
    }

    fn statements(&mut self, statements: &[their::Stmt]) -> Outcome<Vec<Stmt>> {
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

    fn branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = std::mem::replace(&mut self.in_branch, self.loader.dialect.missing_plugins_in_branches());
        let lowered = lower(self);
        self.in_branch = outer;
        lowered
    }

    fn statement(&mut self, statement: &their::Stmt) -> Outcome<Stmt> {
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
                body: self.inner_frame(|this| this.statements(&set.body))?,
                filters: self.optional(&set.filter)?,
                target: Some(self.target(&set.target)?),
            },
            Their::FilterBlock(block) => Stmt::Capture {
                body: self.inner_frame(|this| this.statements(&block.body))?,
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
                    Ok(Stmt::With { bindings, body: this.statements(&with.body)? })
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
        let (name, body) = (Name::new(name), self.inner_frame(|this| this.statements(body))?);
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
            let body = this.statements(&each.body)?;
            let uses_loop = this.read[read_before..].contains(&name!("loop"));
            let otherwise = this.statements(&each.else_body)?;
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
            let body = this.statements(&declaration.body)?;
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

    fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e their::Expr<'e>>) -> Outcome<Vec<Expr>> {
        all.into_iter().map(|expr| self.expression(expr)).collect()
    }

    fn optional(&mut self, expr: &Option<their::Expr>) -> Outcome<Option<Expr>> {
        expr.as_ref().map(|expr| self.expression(expr)).transpose()
    }

    fn boxed(&mut self, expr: &their::Expr) -> Outcome<Box<Expr>> {
        self.expression(expr).map(Box::new)
    }

    fn arguments(&mut self, args: &[their::CallArg]) -> Outcome<Vec<Argument>> {
        let lower = |arg: &their::CallArg| match arg {
            their::CallArg::Pos(expr) => self.expression(expr).map(Argument::Positional),
            their::CallArg::Kwarg(name, expr) => {
                self.expression(expr).map(|expr| Argument::Named((*name).into(), expr))
            }
            their::CallArg::PosSplat(expr) => self.expression(expr).map(Argument::Splat),
            their::CallArg::KwargSplat(expr) => self.expression(expr).map(Argument::NamedSplat),
        };
        args.iter().map(lower).collect()
    }

    fn call(&mut self, call: &their::Spanned<their::Call>) -> Outcome<Expr> {
        let function = self.boxed(&call.expr)?;
        if let ExprKind::Attribute(_, method) = &function.kind {
            self.mutates |= method.as_str().is_some_and(python::methods::is_mutating);
        }
        let span = (function.span.0, call.span().end_offset);
        Ok(Expr { kind: ExprKind::Call(function, self.arguments(&call.args)?), span })
    }

    fn apply(&mut self, kind: PluginKind, name: &str, input: Box<Expr>, args: &[their::CallArg]) -> Outcome<ExprKind> {
        let name: String = name.split_whitespace().collect();
        let inline = match (
            kind,
            name.strip_prefix("ansible.builtin.")
                .filter(|_| self.loader.dialect.qualifies_jinja_builtins())
                .unwrap_or(&name),
        ) {
            (PluginKind::Filter, "default" | "d") => Some(Inline::Default),
            (PluginKind::Test, "defined") if args.is_empty() => Some(Inline::Defined),
            (PluginKind::Test, "undefined") if args.is_empty() => Some(Inline::Undefined),
            _ => None,
        };
        let callee = Arc::new(Callee { kind, name: name.into(), inline, found: OnceLock::new() });
        if !self.in_branch && inline.is_none() {
            self.required.push(callee.clone());
        }
        Ok(ExprKind::Apply { callee, input, args: self.arguments(args)?, sweep: OnceLock::new() })
    }

    fn constant(&self, value: &minijinja::Value, span: Span) -> Outcome {
        use minijinja::value::ValueKind;
        Ok(match value.kind() {
            ValueKind::String => {
                let literal_backslashes = self.syntax.literal_backslashes && self.in_emit;
                let written = self.written(span).replace('\n', &self.syntax.newline);
                if literal_backslashes
                    && self.loader.dialect.refuses_escaped_quotes()
                    && literal::escapes_its_quote(&written)
                {
                    return Err(syntax_error("a backslash does not escape a quote here; use the other kind of quotes"));
                }
                literal::decode(&written, literal_backslashes).map_err(syntax_error)?.into()
            }
            ValueKind::Bool => value.is_true().into(),
            ValueKind::Number
                if self.loader.dialect.has_old_template_syntax()
                    && self.written(span).contains(['x', 'X', 'o', 'O', 'b', 'B']) =>
            {
                return Err(syntax_error(format_args!("'{}' is not a decimal number", self.written(span))));
            }
            ValueKind::Number => python::literal_eval(self.written(span), false)
                .ok_or_else(|| syntax_error(format_args!("'{}' is not a number", self.written(span))))?,
            _ => Value::None,
        })
    }

    fn expression(&mut self, expr: &their::Expr) -> Outcome<Expr> {
        use their::Expr as Their;
        let kind = match expr {
            Their::Call(call) => return self.call(call),
            Their::Const(constant) => ExprKind::Const(self.constant(&constant.value, constant.span())?),
            Their::Var(variable) => {
                let name = Name::new(variable.id);
                self.read.push(name);
                if !(self.in_inner_frame || self.assigned.contains(&name) || self.free_names.contains(&name)) {
                    self.free_names.push(name);
                }
                ExprKind::Var(name)
            }
            Their::GetAttr(get) => ExprKind::Attribute(self.boxed(&get.expr)?, get.name.into()),
            Their::GetItem(get) => ExprKind::Item(self.boxed(&get.expr)?, self.boxed(&get.subscript_expr)?),
            Their::Slice(slice) => ExprKind::Slice(
                self.boxed(&slice.expr)?,
                Box::new([self.optional(&slice.start)?, self.optional(&slice.stop)?, self.optional(&slice.step)?]),
            ),
            Their::UnaryOp(unary) => match unary.op {
                their::UnaryOpKind::Not => ExprKind::Not(self.boxed(&unary.expr)?),
                their::UnaryOpKind::Neg => ExprKind::Negate(self.boxed(&unary.expr)?),
            },
            Their::BinOp(binary) => binary_kind(&binary.op, self.boxed(&binary.left)?, self.boxed(&binary.right)?),
            Their::Compare(chain) => {
                let first = self.boxed(&chain.expr)?;
                let links = chain.ops.iter().map(|link| Ok((comparison(&link.op), self.expression(&link.expr)?)));
                ExprKind::Chain(first, links.collect::<Outcome<_>>()?)
            }
            Their::IfExpr(choice) => self.branch(|this| {
                let (then, test) = (this.boxed(&choice.true_expr)?, this.boxed(&choice.test_expr)?);
                Ok(ExprKind::Conditional { test, then, otherwise: this.optional(&choice.false_expr)?.map(Box::new) })
            })?,
            Their::Filter(filter) => {
                let start = filter.span().start_offset;
                let input =
                    self.optional(&filter.expr)?.unwrap_or(Expr { kind: ExprKind::Captured, span: (start, start) });
                self.apply(PluginKind::Filter, filter.name, Box::new(input), &filter.args)?
            }
            Their::Test(test) => {
                let input = self.boxed(&test.expr)?;
                self.apply(PluginKind::Test, test.name, input, &test.args)?
            }
            Their::List(list) => ExprKind::List(self.expressions(&list.items)?),
            Their::Tuple(tuple) => ExprKind::Tuple(self.expressions(&tuple.items)?),
            Their::Map(map) => {
                ExprKind::Dict(self.expressions(&map.keys)?.into_iter().zip(self.expressions(&map.values)?).collect())
            }
        };
        // minijinja starts the span of an infix or postfix form at some other token.
        let span = expr.span();
        let start = match &kind {
            ExprKind::Not(operand) if self.written(span).starts_with("not") => span.start_offset.min(operand.span.0),
            ExprKind::Not(first)
            | ExprKind::Attribute(first, _)
            | ExprKind::Item(first, _)
            | ExprKind::Slice(first, _)
            | ExprKind::And(first, _)
            | ExprKind::Or(first, _)
            | ExprKind::Binary(_, first, _)
            | ExprKind::Chain(first, _)
            | ExprKind::Conditional { then: first, .. }
            | ExprKind::Apply { input: first, .. } => first.span.0,
            _ => span.start_offset,
        };
        Ok(Expr { kind, span: (start, span.end_offset) })
    }
}

fn binary_kind(operator: &their::BinOpKind, left: Box<Expr>, right: Box<Expr>) -> ExprKind {
    use their::BinOpKind as Their;
    let operator = match operator {
        Their::ScAnd => return ExprKind::And(left, right),
        Their::ScOr => return ExprKind::Or(left, right),
        Their::Eq => Operator::Equal,
        Their::Ne => Operator::NotEqual,
        Their::Lt => Operator::Less,
        Their::Lte => Operator::LessOrEqual,
        Their::Gt => Operator::Greater,
        Their::Gte => Operator::GreaterOrEqual,
        Their::In => Operator::In,
        Their::Add => Operator::Add,
        Their::Sub => Operator::Subtract,
        Their::Mul => Operator::Multiply,
        Their::Div => Operator::Divide,
        Their::FloorDiv => Operator::FloorDivide,
        Their::Rem => Operator::Remainder,
        Their::Pow => Operator::Power,
        Their::Concat => Operator::Concat,
    };
    ExprKind::Binary(operator, left, right)
}

fn comparison(operator: &their::CompareOpKind) -> Operator {
    use their::CompareOpKind as Their;
    match operator {
        Their::Eq => Operator::Equal,
        Their::Ne => Operator::NotEqual,
        Their::Lt => Operator::Less,
        Their::Lte => Operator::LessOrEqual,
        Their::Gt => Operator::Greater,
        Their::Gte => Operator::GreaterOrEqual,
        Their::In => Operator::In,
        Their::NotIn => Operator::NotIn,
    }
}
