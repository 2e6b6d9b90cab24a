//! Lowers expressions, and notes which names and plugins they need.

use std::sync::{Arc, OnceLock};

use minijinja::machinery::{Span, ast as their};

use super::{Lowering, syntax_error};
use crate::builtin::PluginKind;
use crate::jinja::ast::{Argument, Callee, Expr, ExprKind, Inline, Operator};
use crate::jinja::corners::is_constant;
use crate::jinja::literal;
use crate::python;
use crate::value::{Name, Outcome, Value};

impl Lowering<'_> {
    pub(super) fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e their::Expr<'e>>) -> Outcome<Vec<Expr>> {
        all.into_iter().map(|expr| self.expression(expr)).collect()
    }

    pub(super) fn optional(&mut self, expr: &Option<their::Expr>) -> Outcome<Option<Expr>> {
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

    pub(super) fn call(&mut self, call: &their::Spanned<their::Call>) -> Outcome<Expr> {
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
        Ok(ExprKind::Apply { callee, input, args: self.arguments(args)?, variables: OnceLock::new() })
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
                if self.loader.dialect.has_jinja2_2_syntax()
                    && self.written(span).contains(['x', 'X', 'o', 'O', 'b', 'B']) =>
            {
                return Err(syntax_error(format_args!("'{}' is not a decimal number", self.written(span))));
            }
            ValueKind::Number => python::literal_eval(self.written(span), python::Literals::Python)
                .ok_or_else(|| syntax_error(format_args!("'{}' is not a number", self.written(span))))?,
            _ => Value::None,
        })
    }

    pub(super) fn expression(&mut self, expr: &their::Expr) -> Outcome<Expr> {
        use their::Expr as Their;
        let kind = match expr {
            Their::Call(call) => return self.call(call),
            Their::Const(constant) => ExprKind::Const(self.constant(&constant.value, constant.span())?),
            Their::Var(variable) => {
                let name = Name::new(variable.id);
                self.read.push(name);
                self.frame_names.entry(name).or_insert(true);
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
                let keys = self.expressions(&map.keys)?;
                let is_plain = |key: &Expr| {
                    matches!(
                        key.kind,
                        ExprKind::Const(_) | ExprKind::Negate(_) | ExprKind::Binary(Operator::Concat, ..)
                    )
                };
                self.has_computed_key |= keys.iter().any(|key| !is_plain(key) && is_constant(key));
                ExprKind::Dict(keys.into_iter().zip(self.expressions(&map.values)?).collect())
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
