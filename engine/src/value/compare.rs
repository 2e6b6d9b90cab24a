//! Equality, order and hashing.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Contents, DateTime, Dict, Fault, List, ListKind, Outcome, Value};

impl DateTime {
    /// In UTC, or as it is if it has no offset.
    pub fn instant(&self) -> chrono::NaiveDateTime {
        self.offset.and_then(|offset| self.local.checked_sub_offset(offset)).unwrap_or(self.local)
    }
}

/// False if any comparison is false, even after an unknown one.
fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Outcome<bool> {
    let mut verdict = Ok(true);
    for (left, right) in pairs {
        match left.equals(right) {
            Ok(true) => {}
            Err(fault @ Fault::Unknown(_)) => verdict = Err(fault),
            decided => return decided,
        }
    }
    verdict
}

fn is_set_like(list: &List) -> bool {
    matches!(list.kind(), ListKind::Set | ListKind::DictKeys | ListKind::DictItems)
}

fn is_subset(left: &List, right: &List) -> Outcome<bool> {
    left.members().iter().try_fold(true, |all, member| Ok(all && right.contains(member)?))
}

fn lists_equal(left: &List, right: &List) -> Outcome<bool> {
    if left.members().len() != right.members().len() {
        return Ok(false);
    }
    if is_set_like(left) && is_set_like(right) {
        return is_subset(left, right);
    }
    let by_identity = matches!(left.kind(), ListKind::Generator | ListKind::DictValues);
    if by_identity || left.kind().type_name() != right.kind().type_name() {
        return Ok(false);
    }
    let ordered = left.is_ordered() && right.is_ordered();
    if !(ordered || is_subset(left, right)? && is_subset(right, left)?) {
        return Ok(false);
    }
    all_equal(left.items()?.iter().zip(right.items()?))
}

fn dicts_equal(left: &Dict, right: &Dict) -> Outcome<bool> {
    let lacks_a_key_of = |one: &Dict, other: &Dict| {
        let is_there = |value: &Value| value.as_unknown().is_none_or(|unknown| !unknown.may_be_absent());
        other.known().iter().any(|(key, value)| is_there(value) && one.lookup(key).is_none())
    };
    let is_open = (left.contents() | right.contents()).contains(Contents::UNKNOWN);
    if is_open && (lacks_a_key_of(left, right) || lacks_a_key_of(right, left)) {
        return Ok(false);
    }
    let (left, right) = (left.entries()?, right.entries()?);
    if left.len() != right.len() || !left.keys().all(|key| right.contains_key(key)) {
        return Ok(false);
    }
    all_equal(left.iter().map(|(key, value)| (value, &right[key])))
}

/// `None` unless both are numbers; the inner `None` is for NaN.
fn compare_numbers(left: &Value, right: &Value) -> Option<Option<Ordering>> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return Some(Some(left.cmp(&right)));
    }
    if matches!(left, Value::Float(_)) || matches!(right, Value::Float(_)) {
        return Some(left.as_float()?.partial_cmp(&right.as_float()?));
    }
    Some(Some(left.as_big_int()?.cmp(&right.as_big_int()?)))
}

impl Value {
    /// Python's `==`.
    pub fn equals(&self, other: &Self) -> Outcome<bool> {
        Ok(match (self, other) {
            (Self::Str(left), Self::Str(right)) => left.as_str() == right.as_str(),
            (Self::Undefined(missing), _) | (_, Self::Undefined(missing)) => {
                return Err(Fault::Undefined(missing.clone()));
            }
            (Self::Unknown(unknown), other) | (other, Self::Unknown(unknown)) if unknown.cannot_be(other) => false,
            (Self::Unknown(unknown), _) | (_, Self::Unknown(unknown)) => {
                return Err(Fault::Unknown(unknown.without_candidates()));
            }
            (Self::Secret(inner), other) | (other, Self::Secret(inner)) => inner.equals(other)?,
            (Self::Template(template), other) | (other, Self::Template(template)) => {
                other.as_str() == Some(&template.text)
            }
            (Self::None, Self::None) | (Self::Omit, Self::Omit) => true,
            (Self::Bytes(left), Self::Bytes(right)) => left == right,
            (Self::List(left), Self::List(right)) => {
                let open = left.contents().intersects(Contents::UNKNOWN | Contents::UNDEFINED);
                let are_equal = (Arc::ptr_eq(left, right) && !open) || lists_equal(left, right)?;
                // A lazy list renders all its members before it finds a difference.
                if !are_equal && (left.contents() | right.contents()).contains(Contents::UNDEFINED) {
                    return Err(Fault::unsupported("comparing lists that differ before an undefined item"));
                }
                are_equal
            }
            (Self::Dict(left), Self::Dict(right)) => dicts_equal(left, right)?,
            (Self::Date(left), Self::Date(right)) => left == right,
            (Self::DateTime(left), Self::DateTime(right)) => {
                left.offset.is_some() == right.offset.is_some() && left.instant() == right.instant()
            }
            (Self::TimeDelta(left), Self::TimeDelta(right)) => left == right,
            (Self::View(left), Self::View(right)) => left == right,
            (Self::Object(left), Self::Object(right)) => Arc::ptr_eq(left, right),
            // A lazy container renders its members before it looks at the other side.
            _ if self.holds(Contents::UNDEFINED) || other.holds(Contents::UNDEFINED) => {
                return Err(Fault::unsupported(
                    "comparing another type with a container that holds an undefined value",
                ));
            }
            _ => compare_numbers(self, other) == Some(Some(Ordering::Equal)),
        })
    }

    /// Python's `<` and its kin. `None` where neither is less and they are not equal: NaN, or two sets.
    pub fn compare(&self, other: &Self) -> Outcome<Option<Ordering>> {
        Ok(Some(match (self.known()?, other.known()?) {
            (Self::Str(left), Self::Str(right)) => left.as_str().cmp(right),
            (Self::Bytes(left), Self::Bytes(right)) => left.cmp(right),
            (Self::Date(left), Self::Date(right)) => left.cmp(right),
            (Self::TimeDelta(left), Self::TimeDelta(right)) => left.cmp(right),
            // Python refuses it, unless both are of Ansible's tagged subclasses.
            (Self::Date(_), Self::DateTime(_)) | (Self::DateTime(_), Self::Date(_)) => {
                return Err(Fault::unsupported("the order of a date and a datetime"));
            }
            (Self::DateTime(left), Self::DateTime(right)) if left.offset.is_some() == right.offset.is_some() => {
                left.instant().cmp(&right.instant())
            }
            (Self::List(left), Self::List(right)) if is_set_like(left) && is_set_like(right) => {
                let by_size = left.members().len().cmp(&right.members().len());
                return Ok((is_subset(left, right)? || is_subset(right, left)?).then_some(by_size));
            }
            (Self::List(left), Self::List(right))
                if left.kind() == right.kind() && matches!(left.kind(), ListKind::List | ListKind::Tuple) =>
            {
                for (left, right) in left.items()?.iter().zip(right.items()?) {
                    if !left.equals(right)? {
                        return left.compare(right);
                    }
                }
                left.members().len().cmp(&right.members().len())
            }
            _ => {
                return compare_numbers(self, other).ok_or_else(|| {
                    let (left, right) = (self.type_name(), other.type_name());
                    Fault::type_error(format!("{left} and {right} cannot be ordered")).about(self)
                });
            }
        }))
    }

    /// Whether nothing could tell the two apart: same types, marks, order and unknowns.
    pub fn identical(&self, other: &Self) -> bool {
        let all = |left: &[Self], right: &[Self]| {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left.identical(right))
        };
        match (self, other) {
            (Self::Str(left), Self::Str(right)) => {
                left.mark() == right.mark() && (std::ptr::eq(left.as_str(), right.as_str()) || **left == **right)
            }
            (Self::Int(left), Self::Int(right)) => left == right,
            (Self::Float(left), Self::Float(right)) => left.to_bits() == right.to_bits(),
            (Self::List(left), Self::List(right)) => {
                let alike = left.kind() == right.kind() && left.is_ordered() == right.is_ordered();
                Arc::ptr_eq(left, right) || (alike && all(left.members(), right.members()))
            }
            (Self::Dict(left), Self::Dict(right)) => {
                let alike = left.known().len() == right.known().len()
                    && left.more().map(|more| &more.cause) == right.more().map(|more| &more.cause)
                    && left.absent().is_same(right.absent());
                let mut pairs = left.known().iter().zip(right.known());
                Arc::ptr_eq(left, right) || (alike && pairs.all(|(a, b)| a.0.identical(b.0) && a.1.identical(b.1)))
            }
            (Self::Undefined(left), Self::Undefined(right)) => left.message == right.message,
            (Self::Unknown(left), Self::Unknown(right)) if Arc::ptr_eq(left, right) => true,
            (Self::Unknown(left), Self::Unknown(right)) => {
                left.cause == right.cause
                    && (left.may_be_undefined, left.is_written, left.truth)
                        == (right.may_be_undefined, right.is_written, right.truth)
                    && left.shape.identical(&right.shape)
                    && all(&left.candidates, &right.candidates)
            }
            (Self::Secret(left), Self::Secret(right)) => left.identical(right),
            (Self::Template(left), Self::Template(right)) => {
                Arc::ptr_eq(left, right)
                    || (left.location == right.location && left.text.as_str() == right.text.as_str())
            }
            (Self::DateTime(left), Self::DateTime(right)) => left == right,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other) && self == other,
        }
    }

    /// Fails for what Python cannot use as a dictionary key or a member of a set.
    pub fn hashable(&self) -> Outcome<&Self> {
        match self.known()? {
            Self::List(list) if list.kind() == ListKind::Tuple => {
                list.members().iter().try_for_each(|item| item.hashable().map(drop))?;
                Ok(self)
            }
            Self::List(list) if matches!(list.kind(), ListKind::Range { .. } | ListKind::Generator) => Ok(self),
            Self::List(_) | Self::Dict(_) => {
                Err(Fault::type_error(format!("unhashable type: '{}'", self.type_name())).about(self))
            }
            _ => Ok(self),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other).unwrap_or(false)
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Str(text) => text.as_str().hash(state),
            Self::Template(template) => template.text.as_str().hash(state),
            Self::Secret(inner) => inner.hash(state),
            Self::Bytes(bytes) => bytes.hash(state),
            Self::Date(date) => date.hash(state),
            // No unknown equals another value, so any hash will do. This one tells hosts' strings apart.
            Self::Unknown(unknown) => (&unknown.shape.parts, &unknown.candidates).hash(state),
            Self::List(list) if list.is_ordered() && !is_set_like(list) => list.members().hash(state),
            Self::Dict(dict) => {
                // A sum, because equal dicts may differ in order.
                let hash = |entry| std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, entry);
                dict.known().iter().map(hash).fold(0, u64::wrapping_add).hash(state);
            }
            // Adding zero makes -0.0 hash as 0.0 does.
            other => other.as_float().map(|number| (number + 0.0).to_bits().swap_bytes()).hash(state),
        }
    }
}
