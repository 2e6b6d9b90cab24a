//! From what a template printed to its value, which is where releases differ most.

use std::sync::Arc;

use super::ast::Program;
use super::conversion::{self, converted_text, for_each_candidate, reshaped};
use super::corners::{as_plain_list, is_iterator};
use super::definedness::undefined_member;
use super::evaluator::{Evaluator, Flags};
use super::objects;
use super::output::Output;
use super::unmirrored::has;
use crate::python::{Literals, literal_eval};
use crate::value::{
    Cause, CauseKind, Contents, Fault, ListKind, Mark, Outcome, Shape, Slot, Slots, Text, Types, Unknown, Value,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conversion {
    /// The result is text.
    #[default]
    Text,
    /// Text that looks like a list, a dict or a boolean becomes one.
    Literals,
    /// The setting `jinja2_native` before 2.19: one value keeps its type, and any text that is a literal is read.
    NativeLiterals,
    /// One value keeps its type, and text stays text.
    Native,
}

/// What a value is made plain for. Inside a string, a type that no variable could hold is simply printed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Result,
    Text,
}

/// Whether the value is the same text alone as inside another text.
pub(super) fn is_plain_text(value: &Value) -> bool {
    match value {
        Value::Str(text) => matches!(text.mark(), Mark::Plain | Mark::Trusted | Mark::Yaml | Mark::Unsafe),
        Value::Unknown(unknown) if unknown.candidates.is_empty() => unknown.shape.is(Types::STR),
        Value::Unknown(unknown) => unknown.candidates.iter().all(|one| one.is_undefined() || is_plain_text(one)),
        _ => false,
    }
}

fn with_final_newlines(value: Value, program: &Program) -> Value {
    let text = match &value {
        Value::Str(text) => text,
        Value::Unknown(unknown) => return conversion::with_final_newlines(unknown, program),
        _ => return value,
    };
    match program.final_newlines.saturating_sub(text.len() - text.trim_end_matches('\n').len()) {
        0 => value,
        missing => {
            Text::new(format!("{}{}", text.as_str(), program.syntax.newline.repeat(missing)), text.mark().inherited())
                .into()
        }
    }
}

/// Whether printing the container and reading the text back gives the same container.
fn survives_as_literal(value: &Value) -> bool {
    let container =
        matches!(value, Value::Dict(_)) || value.as_list().is_some_and(|list| list.kind() == ListKind::List);
    let awkward = Contents::NO_LITERAL | Contents::OBJECT | Contents::EXOTIC_LIST | Contents::UNDEFINED;
    let is_lazy = |it: &Value| it.as_list().is_some_and(is_iterator);
    let is_odd = || value.holds(Contents::NO_LITERAL) || has(value, Contents::EXOTIC_LIST, &is_lazy);
    if value.holds(Contents::UNORDERED) && is_odd() {
        return false;
    }
    // What playsim does not mirror may be an object of any kind.
    let unknown = value.find(Contents::UNKNOWN).and_then(Value::as_unknown);
    container
        && unknown.is_none_or(|unknown| unknown.cause.kind != CauseKind::Unsupported)
        && (!value.holds(awkward) || value.holds(Contents::UNKNOWN | Contents::UNORDERED))
}

fn without_marks(value: Value) -> Value {
    value.map_leaves_of(Contents::MARKED, &|leaf| match leaf {
        Value::Str(text) => text.marked(text.mark().inherited()).into(),
        other => other.clone(),
    })
}

impl Evaluator<'_> {
    /// How this run converts the result of an inline template.
    pub(super) fn conversion(&self) -> Conversion {
        match (self.dialect.native_results(), self.environment.loader.config.jinja2_native) {
            (true, _) => Conversion::Native,
            (false, true) => Conversion::NativeLiterals,
            (false, false) => Conversion::Literals,
        }
    }

    fn literals(&self) -> Literals {
        if self.dialect.evaluates_arithmetic_in_output() { Literals::WithArithmetic } else { Literals::WithJsonNames }
    }

    pub(super) fn prints_constants_as_text(&self) -> bool {
        self.render.conversion == Conversion::NativeLiterals && self.dialect.native_keeps_lone_text()
    }

    /// Prints the value of a `{{ }}`.
    pub(super) fn emit(&mut self, value: Value, output: &mut Output) -> Outcome<()> {
        if let Value::Str(text) = &value {
            self.render.read_unsafe |= text.mark() == Mark::Unsafe;
            return self.push(value, output);
        }
        let value = match self.render.existing_composition() {
            Some(composition) => composition.heap.snapshot(&value)?,
            None => value,
        };
        let value = if value.as_unknown().is_some() { self.open_secret(value) } else { value };
        self.note_use(&value);
        if self.render.conversion == Conversion::Native {
            // None is not printed at all.
            let may_be_none = value.as_unknown().filter(|unknown| unknown.known_shape().may_be(Types::NONE));
            let may_be_none = may_be_none.map(|unknown| unknown.cause.clone());
            return if value.is_none() { Ok(()) } else { self.push_maybe(value, may_be_none, output) };
        }
        self.note_use_of_members(&value);
        let value = for_each_candidate(value, &mut |value| self.printable(value))?;
        self.render.read_unsafe |= value.holds(Contents::UNSAFE);
        self.push(value, output)
    }

    /// What a value is printed as before 2.19.
    fn printable(&mut self, value: Value) -> Outcome {
        let value = match objects::blank_as_text(value) {
            Value::None if self.render.conversion != Conversion::NativeLiterals => "".into(),
            Value::Unknown(unknown) if unknown.shape.may_be(Types::NONE) => return Ok(reshaped(&unknown, Shape::ANY)),
            Value::Unknown(unknown) if unknown.shape.may_be(Types::ITERABLE) => {
                let types = unknown.shape.types | Types::LIST;
                return Ok(reshaped(&unknown, Shape { types, ..unknown.shape.clone() }));
            }
            Value::List(list) if is_iterator(&list) && self.dialect.prints_iterators_as_lists() => {
                as_plain_list(&list, list.members().to_vec())
            }
            other => self.open_views(&other).or_else(|fault| self.settle(fault))?,
        };
        let is_pair = |it: &Value| {
            it.as_list().is_some_and(|list| list.kind() == ListKind::Tuple) && it.holds(Contents::UNDEFINED)
        };
        if self.dialect.nested_undefined_fails() && has(&value, Contents::UNDEFINED, &is_pair) {
            return self.settle(Fault::unsupported("printing a tuple that holds an undefined value"));
        }
        if value.is_undefined() || self.dialect.nested_undefined_fails() {
            value.refuse(Contents::UNDEFINED)?;
        } else if value.holds(Contents::UNDEFINED) {
            return Ok(value.map_leaves_of(Contents::UNDEFINED, &|leaf| {
                if leaf.is_undefined() { objects::value(objects::PrintedUndefined) } else { leaf.clone() }
            }));
        }
        Ok(value)
    }

    pub(super) fn push(&mut self, value: Value, output: &mut Output) -> Outcome<()> {
        self.push_maybe(value, None, output)
    }

    /// Prints a value that with a `doubt` may not be printed at all. Then the one beside it may keep its type.
    #[inline]
    pub(super) fn push_maybe(&mut self, value: Value, doubt: Option<Arc<Cause>>, output: &mut Output) -> Outcome<()> {
        if output.is_empty() {
            (output.only, output.may_be_empty) = (Some(value), doubt);
            return Ok(());
        }
        if doubt.is_some() || output.may_be_empty.is_some() {
            return self.push_with_doubts(value, doubt, output);
        }
        if let Some(first) = output.only.take() {
            self.push_as_text(first, output)?;
        }
        self.push_as_text(value, output)
    }

    fn push_with_doubts(&mut self, second: Value, doubt: Option<Arc<Cause>>, output: &mut Output) -> Outcome<()> {
        let (first, first_doubt) = (output.only.take(), output.may_be_empty.take());
        let mut alone: Vec<_> = first.iter().filter(|_| doubt.is_some()).cloned().collect();
        alone.extend(first_doubt.is_some().then(|| second.clone()));
        alone.retain(|value| !is_plain_text(value));
        for (value, doubt) in first.map(|first| (first, &first_doubt)).into_iter().chain([(second, &doubt)]) {
            let text = match doubt {
                Some(cause) => {
                    let text = self.perhaps(cause, &mut |this| this.as_part_of_text(value.clone()))?;
                    Value::either(cause, [text, "".into()])
                }
                None if alone.is_empty() => self.as_part_of_text(value)?,
                None => self.as_part_of_text(value).or_else(|fault| self.failure_as_value(fault))?,
            };
            output.push_text_of(&text)?;
        }
        let may_be_empty = first_doubt.clone().filter(|_| doubt.is_some());
        if let Some(cause) = first_doubt.or(doubt).filter(|_| may_be_empty.is_some() || !alone.is_empty()) {
            output.only = Some(Value::either(&cause, output.take_value().into_iter().chain(alone)));
            output.may_be_empty = may_be_empty;
        }
        Ok(())
    }

    #[inline]
    fn push_as_text(&mut self, value: Value, output: &mut Output) -> Outcome<()> {
        match value {
            Value::Str(text) => output.push_str(&text),
            Value::Int(number) => output.push_str(itoa::Buffer::new().format(number)),
            other => output.push_text_of(&self.as_part_of_text(other)?),
        }
    }

    pub(super) fn as_part_of_text(&mut self, value: Value) -> Outcome {
        if matches!(value, Value::Str(_)) {
            return Ok(value);
        }
        let value = if objects::check_generator(&value).is_ok() { self.usable(value)? } else { value };
        let value = self.open_views(&value).or_else(|fault| self.settle(fault))?;
        self.note_use_of_members(&value);
        match value {
            Value::Omit => Ok("".into()),
            Value::Unknown(_) if self.render.conversion == Conversion::Native => {
                for_each_candidate(value, &mut |one| {
                    if one.is_none() {
                        Ok("".into())
                    } else if one.as_unknown().is_some() {
                        Ok(one)
                    } else {
                        self.as_part_of_text(one)
                    }
                })
            }
            value if self.render.conversion == Conversion::Native => self.plain(&value, Purpose::Text),
            value => Ok(value),
        }
    }

    /// The value of a whole template.
    pub(super) fn finish(&mut self, output: Output, program: &Program) -> Outcome {
        let newlines = &mut |value| Ok(with_final_newlines(value, program));
        if self.dialect.string_filters_by_spelling() && self.render.conversion != Conversion::NativeLiterals {
            let convert = self.render.conversion == Conversion::Literals && !program.ends_in_string_filter;
            let value = self.convert(output, if convert { Conversion::Literals } else { Conversion::Text })?;
            // The newlines are added first, and `True` with a newline is no literal.
            return for_each_candidate(value, &mut |value| match value {
                Value::Bool(_) if program.final_newlines > 0 => newlines(value.to_text()?.into()),
                Value::Unknown(unknown) if program.final_newlines > 0 && unknown.shape.types == Types::BOOL => {
                    Ok(reshaped(&unknown, Shape::of_type(Types::STR)))
                }
                value => newlines(value),
            });
        }
        let value = self.convert(output, self.render.conversion)?;
        if program.final_newlines == 0 { Ok(value) } else { for_each_candidate(value, newlines) }
    }

    /// The value of a macro or a `set` block.
    pub(super) fn finish_block(&mut self, output: Output) -> Outcome {
        self.convert(output, if self.dialect.converts_blocks() { self.render.conversion } else { Conversion::Text })
    }

    fn convert(&mut self, mut output: Output, conversion: Conversion) -> Outcome {
        let is_native = matches!(conversion, Conversion::Native | Conversion::NativeLiterals);
        let nothing = || if is_native { Value::None } else { "".into() };
        let is_final = conversion == Conversion::Native
            || (is_native && output.only.is_some() && self.dialect.native_keeps_lone_text());
        let mut value = match output.take_value() {
            None => nothing(),
            // Whether it is a lone text or several decides whether it is read as a literal.
            Some(Value::Unknown(unknown)) if is_final && conversion != Conversion::Native => {
                reshaped(&unknown, Shape::ANY)
            }
            Some(value) if is_final => value,
            Some(value) => for_each_candidate(value, &mut |value| self.convert_value(value, conversion))?,
        };
        if let Some(cause) = output.may_be_empty.filter(|_| !(is_native && value.shape().may_be(Types::NONE))) {
            value = Value::either(&cause, [value, nothing()]);
        }
        Ok(output.may_be_undefined.into_iter().fold(value, |value, cause| value.or_missing(&cause)))
    }

    /// As [`Self::convert_value`], for an unknown without candidates.
    fn convert_unknown(&self, unknown: &Arc<Unknown>, conversion: Conversion) -> Outcome {
        let (shape, value) = (&unknown.shape, Value::Unknown(unknown.clone()));
        let keeps = match conversion {
            Conversion::NativeLiterals => !shape.may_be(Types::TEXT),
            _ => conversion == Conversion::Literals && shape.is(Types::BOOL),
        };
        let text = converted_text(value.printed()?, conversion);
        let awkward = Contents::NO_LITERAL | Contents::EXOTIC_LIST;
        let is_literal = |slots: &Slots| {
            !slots.has_gap() && slots.as_slice().iter().filter_map(Slot::value).all(|item| !item.holds(awkward))
        };
        Ok(reshaped(
            unknown,
            match conversion {
                _ if keeps => shape.clone(),
                Conversion::Text => text,
                _ if shape.is(Types::STR) => text,
                Conversion::Literals if shape.is(Types::INT | Types::FLOAT) => Shape::of_type(Types::STR),
                Conversion::Literals
                    if shape.is(Types::LIST)
                        && shape.slots.as_ref().is_some_and(is_literal)
                        && self.prints_as_literal(&value) =>
                {
                    shape.clone()
                }
                // A list stays text if something in it prints as no literal.
                Conversion::Literals if shape.is(Types::LIST) => {
                    Shape { types: Types::LIST | Types::STR, ..shape.clone() }
                }
                Conversion::Literals if shape.is(Types::DICT) && shape.keys.is_some() => {
                    Shape { types: Types::DICT | Types::STR, ..shape.clone() }
                }
                Conversion::Literals if shape.is(text.types | Types::MARKUP) && shape.may_be(Types::TEXT) => {
                    let parts =
                        shape.parts.clone().filter(|_| !shape.may_be(Types::SEQUENCE | Types::DICT | Types::BOOL));
                    Shape { types: text.types | shape.types, parts, ..Shape::ANY }
                }
                _ => Shape::ANY,
            },
        ))
    }

    /// Whether no member of a container may be printed as `AnsibleUndefined`, or as an object of another kind.
    fn prints_as_literal(&self, container: &Value) -> bool {
        let may_be_odd = container.holds(Contents::UNKNOWN) && container.holds(Contents::OBJECT | Contents::NO_LITERAL);
        !may_be_odd && (self.dialect.nested_undefined_fails() || undefined_member(container).is_none())
    }

    fn convert_value(&mut self, value: Value, conversion: Conversion) -> Outcome {
        let keeps_native_text = match conversion {
            Conversion::NativeLiterals => !self.dialect.files_are_native(),
            _ => conversion != Conversion::Text && !self.dialect.string_filters_by_spelling(),
        };
        match &value {
            Value::Str(text) if text.mark() == Mark::Native && keeps_native_text => return Ok(value),
            Value::Str(text)
                if text.mark() == Mark::Markup
                    && keeps_native_text
                    && (!text.starts_with(['{', '[', 'T', 'F']) || literal_eval(text, self.literals()).is_none()) =>
            {
                return Ok(value);
            }
            Value::Str(_) => {}
            // It prints with its address, in angle brackets.
            Value::Object(_)
                if conversion == Conversion::Literals
                    && let Err(Fault::Unknown(unknown)) = value.to_text() =>
            {
                self.flags |= Flags::MAY_FAIL;
                return Ok(Value::of_type(&unknown.cause, Types::STR));
            }
            Value::Unknown(unknown) => return self.convert_unknown(unknown, conversion),
            _ if conversion == Conversion::NativeLiterals => return Ok(value),
            Value::Bool(_) if conversion == Conversion::Literals => return Ok(value),
            _ if conversion == Conversion::Literals
                && self.dialect.has_python_3_8_values()
                && has(&value, Contents::EXOTIC_LIST, &is_empty_set) =>
            {
                return self.as_part_of_text(value)?.to_text().map(Value::from).or_else(|fault| self.settle(fault));
            }
            _ if conversion == Conversion::Literals && survives_as_literal(&value) => {
                return Ok(match value.refuse(Contents::UNKNOWN) {
                    Err(Fault::Unknown(unknown)) if !self.prints_as_literal(&value) => Value::one_of(
                        &unknown.cause,
                        [without_marks(value), Value::of_type(&unknown.cause, Types::STR)],
                    ),
                    _ => without_marks(value),
                });
            }
            _ => {}
        }
        let text = match self.as_part_of_text(value)?.to_text() {
            Ok(text) => text,
            Err(fault) => return self.settle(fault),
        };
        let literal = match conversion {
            Conversion::Literals if text.starts_with(['{', '[']) || text == "True" || text == "False" => {
                literal_eval(&text, self.literals())
            }
            Conversion::NativeLiterals if !text.starts_with([' ', '\t']) => {
                literal_eval(&text, Literals::Python).map(|literal| match &literal {
                    Value::Str(inner) if !self.dialect.native_strips_quotes() => {
                        format!("{0}{1}{0}", &text[..text.ceil_char_boundary(1)], inner.as_str()).into()
                    }
                    _ => literal,
                })
            }
            _ => None,
        };
        Ok(literal.unwrap_or_else(|| text.into()))
    }

    /// The last step for a value that leaves the evaluator: nothing undefined or lazy stays in it.
    pub(super) fn finalize(&mut self, outcome: Outcome) -> Outcome {
        let outcome = outcome.and_then(|value| self.open_views(&value)).and_then(|value| match value {
            Value::Omit => Ok(value),
            _ if self.dialect.native_results() => self.plain(&value, Purpose::Result),
            _ => value.refuse(Contents::UNDEFINED).cloned(),
        });
        match outcome {
            Err(Fault::Undefined(missing)) => {
                Err(missing.deferred.clone().map_or(Fault::Undefined(missing), Fault::Error))
            }
            Err(fault) => self.settle(fault),
            Ok(value) => {
                if !has_only_draws(&value) {
                    self.flags |= Flags::MAY_FAIL;
                }
                Ok(value)
            }
        }
    }

    /// Since 2.19, a result holds only plain lists and dicts, and `omit` drops out of them.
    fn plain(&mut self, value: &Value, purpose: Purpose) -> Outcome {
        let to_change = Contents::UNDEFINED | Contents::OMIT | Contents::EXOTIC_LIST | Contents::OBJECT;
        if let Some(unknown) =
            value.as_unknown().filter(|it| it.candidates.is_empty() && it.shape.may_be(Types::ITERABLE))
        {
            return Ok(reshaped(unknown, Shape { types: unknown.shape.types | Types::LIST, ..unknown.shape.clone() }));
        }
        if !value.holds(to_change) {
            return Ok(value.clone());
        }
        match value {
            Value::Undefined(missing) => Err(Fault::Undefined(missing.clone())),
            Value::List(list)
                if purpose == Purpose::Text
                    && (list.is_group() || !matches!(list.kind(), ListKind::List | ListKind::Tuple)) =>
            {
                Ok(value.clone())
            }
            Value::Object(_) if purpose == Purpose::Text => Ok(value.clone()),
            _ if objects::is_blank(value) => Err(Fault::type_error(
                "an inline `if` with no `else` gives nothing, which cannot be a template's result",
            )),
            Value::Object(_) => {
                Err(Fault::type_error(format!("a {} cannot be a template's result", value.type_name())))
            }
            _ if is_range(value) => Err(Fault::type_error("a range cannot be a template's result; add `| list`")),
            Value::Unknown(_) => for_each_candidate(value.clone(), &mut |one| self.plain(&one, purpose)),
            Value::Secret(inner) => self.plain(inner, purpose).map(Value::secret),
            Value::List(list) => {
                // A list has an unknown length if one of its items may be `omit`.
                if let Some(unknown) =
                    list.members().iter().filter(|item| item.holds(Contents::OMIT)).find_map(Value::as_unknown)
                {
                    return Ok(Value::Unknown(unknown.without_candidates()));
                }
                let kept = list.members().iter().filter(|item| !matches!(item, Value::Omit));
                Ok(as_plain_list(list, kept.map(|item| self.plain(item, purpose)).collect::<Outcome<_>>()?))
            }
            Value::Dict(dict) => {
                let kept = dict.known().iter().filter(|(_, item)| !matches!(item, Value::Omit));
                let kept = kept
                    .map(|(key, item)| Ok((self.plain(key, purpose)?.hashable()?.clone(), self.plain(item, purpose)?)));
                Ok(kept.collect::<Outcome<crate::value::Dict>>()?.with_more(dict.more().cloned()).into())
            }
            other => Ok(other.clone()),
        }
    }
}

/// It prints as `set()`, which Python 3.8 does not read as a literal.
fn is_empty_set(value: &Value) -> bool {
    value.as_list().is_some_and(|list| list.kind() == ListKind::Set && list.members().is_empty())
}

fn is_range(value: &Value) -> bool {
    value.as_list().is_some_and(|list| matches!(list.kind(), ListKind::Range { .. }))
}

/// Whether all that is unknown in a value is random numbers or strings, which cannot fail when they are handed on.
fn has_only_draws(value: &Value) -> bool {
    match value {
        _ if !value.holds(Contents::UNKNOWN) => true,
        Value::Unknown(unknown) => {
            unknown.cause.kind == CauseKind::Random
                && !unknown.may_be_undefined
                && value.shape().is(Types::NUMBER | Types::STR)
        }
        Value::List(list) => list.members().iter().all(has_only_draws),
        Value::Dict(dict) => dict.more().is_none() && dict.known().values().all(has_only_draws),
        _ => false,
    }
}
