//! What the last steps of a template do to a value of which only the shape is known.

use std::sync::Arc;

use super::ast::Program;
use super::finish::Conversion;
use crate::value::{Contents, Outcome, Part, Parts, Shape, Types, Unknown, Value};

/// What reading a string as a literal can give.
const LITERALS: Types = Types::SEQUENCE.union(Types::DICT).union(Types::BOOL);

/// The unknown with another shape, and as undefined as before.
pub(super) fn reshaped(unknown: &Unknown, shape: Shape) -> Value {
    let shape = Shape { is_secret: unknown.shape.is_secret, ..shape };
    let (may_be_undefined, is_written) = (unknown.may_be_undefined, unknown.is_written);
    let changed = Arc::unwrap_or_clone(Unknown::with_shape(&unknown.cause, shape));
    Value::Unknown(Arc::new(Unknown { may_be_undefined, is_written, ..changed }))
}

/// Applies `change` to a value, or to each thing that an unknown may be.
pub(super) fn for_each_candidate(value: Value, change: &mut dyn FnMut(Value) -> Outcome) -> Outcome {
    let Some(unknown) = value.as_unknown().filter(|unknown| !unknown.candidates.is_empty()) else {
        return change(value);
    };
    let changed = unknown.candidates.iter().map(|candidate| match candidate {
        Value::Undefined(_) => candidate.clone(),
        _ => change(candidate.clone()).unwrap_or_else(|_| Value::Unknown(unknown.or_undefined())),
    });
    let changed = Value::one_of(&unknown.cause, changed.collect::<Vec<_>>());
    if !unknown.shape.is(Types::STR) || changed.holds(Contents::OBJECT) {
        return Ok(changed);
    }
    // The parts of the whole text may say more than its candidates have in common.
    let whole = change(Value::Unknown(Unknown::with_shape(&unknown.cause, unknown.shape.clone())))?;
    let (types, parts) = (changed.shape().types, whole.shape().parts.clone());
    let is_secret = unknown.shape.is_secret;
    Ok(if parts.is_some() { changed.refined(&Shape { parts, is_secret, ..Shape::of_type(types) }) } else { changed })
}

/// Ansible adds newlines until a string ends in as many as its template.
pub(super) fn with_final_newlines(unknown: &Unknown, program: &Program) -> Value {
    let Some(parts) = unknown.shape.parts.as_ref().filter(|_| program.final_newlines > 0) else {
        return reshaped(unknown, unknown.shape.clone());
    };
    let last_line = parts.end().trim_end_matches('\n');
    let missing = program.final_newlines.saturating_sub(parts.end().len() - last_line.len());
    let mut ended = parts.clone();
    // The gaps at the end may be empty, and then the newlines before them count.
    let before_gaps = parts.texts().rev().nth(usize::from(!parts.end().is_empty()));
    if missing == 0 || !last_line.is_empty() || !matches!(parts.as_slice(), [.., Part::Gap(_)] | [.., Part::Gap(_), _])
    {
        ended.push_text(&program.syntax.newline.repeat(missing));
    } else if program.syntax.newline != "\n" {
        ended.push_gap(&unknown.cause);
    } else if before_gaps.is_none_or(|text| !text.ends_with('\n')) {
        ended.push_text(&"\n".repeat(missing));
    }
    let types =
        if unknown.shape.may_be(Types::MARKUP) { unknown.shape.types | Types::STR } else { unknown.shape.types };
    reshaped(unknown, Shape { parts: Some(ended), types, ..unknown.shape.clone() })
}

/// The shape of a printed text once `conversion` has had the chance to read it as a literal.
pub(super) fn converted_text(parts: Parts, conversion: Conversion) -> Shape {
    let start = parts.start();
    match conversion {
        Conversion::Literals
            if start.is_empty() || start.starts_with(['{', '[']) || parts.can_be("True") || parts.can_be("False") =>
        {
            Shape { types: Types::STR | LITERALS, ..Shape::text(parts) }
        }
        // Any literal counts here, even a quoted text.
        Conversion::NativeLiterals => {
            let is_word =
                start.get(..3).is_some_and(|word| word != "set" && word.chars().all(|c| c.is_ascii_lowercase()));
            if is_word || start.starts_with('/') { Shape::text(parts) } else { Shape::ANY }
        }
        _ => Shape::text(parts),
    }
}
