//! What is known of an unknown value, provided that it is defined.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use super::{Cause, Fault, ListKind, Mark, OMIT_PLACEHOLDER, Outcome, Parts, Slot, Slots, Unknown, Value};

bitflags::bitflags! {
    /// The Python types that a value may have.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Types: u16 {
        const NONE = 1;
        const BOOL = 1 << 1;
        const INT = 1 << 2;
        const FLOAT = 1 << 3;
        const STR = 1 << 4;
        /// A string that escapes whatever is added to it.
        const MARKUP = 1 << 5;
        const LIST = 1 << 6;
        /// Any other [`ListKind`], such as a tuple or a generator.
        const ITERABLE = 1 << 7;
        const DICT = 1 << 8;
        const OTHER = 1 << 9;

        const NUMBER = Self::BOOL.bits() | Self::INT.bits() | Self::FLOAT.bits();
        const TEXT = Self::STR.bits() | Self::MARKUP.bits();
        const SEQUENCE = Self::LIST.bits() | Self::ITERABLE.bits();
    }
}

/// Each field beside `types` holds if the value is of the type that the field is about.
#[derive(Clone, Debug)]
pub struct Shape {
    pub types: Types,
    /// Of a string.
    pub parts: Option<Parts>,
    /// Of a sequence.
    pub slots: Option<Slots>,
    /// Of a dict: it has no other keys.
    pub keys: Option<Arc<[Value]>>,
    /// The least and the greatest that an integer can be. The ends of `i64` stand for no bound.
    pub range: (i64, i64),
    /// Whether output has to mask the fields above.
    pub is_secret: bool,
}

impl Shape {
    const UNBOUNDED: (i64, i64) = (i64::MIN, i64::MAX);
    const MOST_KEYS: usize = 256;
    pub const ANY: Self = Self::of_type(Types::all());

    pub const fn of_type(types: Types) -> Self {
        Self { types, parts: None, slots: None, keys: None, range: Self::UNBOUNDED, is_secret: false }
    }

    pub fn text(parts: Parts) -> Self {
        Self { parts: Some(parts), ..Self::of_type(Types::STR) }
    }

    pub fn sequence(types: Types, slots: Slots) -> Self {
        Self { slots: Some(Slots::kept(slots.as_slice().iter().cloned(), slots.is_ordered())), ..Self::of_type(types) }
    }

    pub fn integer(range: (i64, i64)) -> Self {
        Self { range, ..Self::of_type(Types::INT) }
    }

    fn of_known(value: &Value) -> Self {
        match value {
            Value::None => Self::of_type(Types::NONE),
            Value::Bool(_) => Self::of_type(Types::BOOL),
            Value::Int(number) => Self::integer((*number, *number)),
            Value::BigInt(_) => Self::of_type(Types::INT),
            Value::Float(_) => Self::of_type(Types::FLOAT),
            Value::Str(text) => match text.mark() {
                Mark::Vault | Mark::Address => Self::of_type(Types::OTHER),
                Mark::Markup => Self { types: Types::MARKUP, ..Self::text(text.as_str().into()) },
                _ if text.as_str() == OMIT_PLACEHOLDER => Self::of_type(Types::STR),
                _ => Self::text(text.as_str().into()),
            },
            Value::List(list) => Self {
                slots: Some(Slots::kept(list.members().iter().cloned().map(Slot::Item), list.is_ordered())),
                ..Self::of_type(if list.kind() == ListKind::List { Types::LIST } else { Types::ITERABLE })
            },
            Value::Dict(dict) if dict.more().is_none() && dict.known().len() <= Self::MOST_KEYS => {
                let plain = |key: &Value| matches!(key, Value::Str(_)).then(|| key.clone());
                Self { keys: dict.known().keys().map(plain).collect(), ..Self::of_type(Types::DICT) }
            }
            Value::Dict(_) | Value::View(_) => Self::of_type(Types::DICT),
            Value::Secret(inner) => Self { is_secret: true, ..inner.shape().into_owned() },
            Value::Undefined(_) => Self::of_type(Types::empty()),
            Value::Template(_) | Value::Object(_) | Value::Unknown(_) => Self::ANY,
            _ => Self::of_type(Types::OTHER),
        }
    }

    pub fn is_any(&self) -> bool {
        self.types.is_all() && !self.has_details()
    }

    pub(super) fn has_details(&self) -> bool {
        self.parts.is_some() || self.slots.is_some() || self.keys.is_some() || self.range != Self::UNBOUNDED
    }

    /// Whether the value is certain to have one of these types.
    pub fn is(&self, types: Types) -> bool {
        !self.types.is_empty() && types.contains(self.types)
    }

    pub fn may_be(&self, types: Types) -> bool {
        self.types.intersects(types)
    }

    /// The parts that it has if it is a string.
    pub fn parts_or_gap(&self, cause: &Arc<Cause>) -> Parts {
        self.parts.clone().unwrap_or_else(|| Parts::gap(cause))
    }

    /// What `dict2items` may give, if the keys that it may have are known.
    pub fn entries(&self, cause: &Arc<Cause>) -> Option<Slots> {
        let keys = self.keys.as_ref().filter(|_| self.is(Types::DICT | Types::STR) && !self.is_secret)?;
        let value = Value::Unknown(Unknown::new(cause.clone()).or_undefined()).written();
        let entry = |key: &Value| Slot::Optional(Value::dict([("key", key.clone()), ("value", value.clone())]));
        Some(Slots::new(keys.iter().map(entry), false))
    }

    fn joined_keys(&self, other: &Self, widens: bool) -> Option<Arc<[Value]>> {
        let own = |side: &Self| match side.types {
            Types::DICT => side.keys.clone(),
            types => types.is_empty().then(Arc::default),
        };
        let (old, new) = (own(self)?, own(other)?);
        let added = Vec::from_iter(new.iter().filter(|key| !old.iter().any(|known| known.identical(key))));
        let is_kept =
            old.len() + added.len() <= Self::MOST_KEYS && (!widens || added.is_empty() || self.types.is_empty());
        (is_kept && self.types | other.types == Types::DICT).then(|| old.iter().chain(added).cloned().collect())
    }

    /// The least and the greatest that Python's `len()` can give.
    pub fn lengths(&self) -> (i64, i64) {
        match (&self.parts, &self.slots) {
            (Some(parts), _) if self.is(Types::TEXT) => {
                let known = parts.texts().map(|text| text.chars().count() as i64).sum();
                (known, if parts.whole().is_some() { known } else { i64::MAX })
            }
            (_, Some(slots)) if self.is(Types::SEQUENCE) => slots.lengths(),
            _ => (0, i64::MAX),
        }
    }

    /// Python's `bool()`, where that follows.
    pub(super) fn truth(&self) -> Option<bool> {
        let is_true = match self.is(Types::INT) {
            true => self.range.0 > 0 || self.range.1 < 0,
            false => self.lengths().0 > 0,
        };
        is_true.then_some(true)
    }

    /// Whether a value of this shape can equal one of the other.
    pub(super) fn may_equal(&self, other: &Self) -> bool {
        let both = |types| self.may_be(types) && other.may_be(types);
        let overlap = |one: (i64, i64), other: (i64, i64)| one.0 <= other.1 && other.0 <= one.1;
        let are_integers = !(self.types | other.types).intersects(Types::BOOL | Types::FLOAT);
        (self.types | other.types).contains(Types::OTHER)
            || both(Types::NONE)
            || both(Types::DICT)
            || (both(Types::NUMBER) && (!are_integers || overlap(self.range, other.range)))
            || (both(Types::TEXT) && self.parts.as_ref().zip(other.parts.as_ref()).is_none_or(|(a, b)| a.may_equal(b)))
            || (both(Types::SEQUENCE) && overlap(self.lengths(), other.lengths()))
    }

    /// The ways in which two integers can compare.
    pub fn orderings(&self, other: &Self) -> Option<Vec<Ordering>> {
        let ((least, most), (low, high)) = (self.range, other.range);
        let is_open = |bound| bound == i64::MIN || bound == i64::MAX;
        let below = |one, other| one < other || is_open(one) || is_open(other);
        let possible = [
            (Ordering::Less, below(least, high)),
            (Ordering::Equal, least <= high && low <= most),
            (Ordering::Greater, below(low, most)),
        ];
        (self.is(Types::INT) && other.is(Types::INT))
            .then(|| possible.into_iter().filter_map(|(order, is_possible)| is_possible.then_some(order)).collect())
    }

    /// What holds for both. With `widens`, repeated joins come to rest.
    pub fn join(&self, other: &Self, cause: &Arc<Cause>, widens: bool) -> Self {
        fn either<T: Clone>(sides: [(bool, &Option<T>); 2], join: impl FnOnce(&T, &T) -> T) -> Option<T> {
            match sides {
                [(false, _), (_, only)] | [(_, only), (false, _)] => only.clone(),
                [(_, one), (_, other)] => Some(join(one.as_ref()?, other.as_ref()?)),
            }
        }
        let sides = [self, other];
        let range = either(
            [(self.may_be(Types::INT), &Some(self.range)), (other.may_be(Types::INT), &Some(other.range))],
            |old, new| {
                let (least, most) = if widens { Self::UNBOUNDED } else { *new };
                (if new.0 < old.0 { least } else { old.0 }, if new.1 > old.1 { most } else { old.1 })
            },
        );
        Self {
            types: self.types | other.types,
            parts: either(sides.map(|side| (side.may_be(Types::TEXT), &side.parts)), |a, b| a.join(b, cause)),
            slots: either(sides.map(|side| (side.may_be(Types::SEQUENCE), &side.slots)), |a, b| a.join(b, widens)),
            keys: self.joined_keys(other, widens),
            range: range.unwrap_or(Self::UNBOUNDED),
            is_secret: self.is_secret || other.is_secret,
        }
    }

    pub(super) fn identical(&self, other: &Self) -> bool {
        (self.types, &self.parts, &self.keys, self.range, self.is_secret)
            == (other.types, &other.parts, &other.keys, other.range, other.is_secret)
            && match (&self.slots, &other.slots) {
                (Some(one), Some(other)) => one.identical(other),
                (one, other) => one.is_none() && other.is_none(),
            }
    }
}

impl Unknown {
    /// All that holds for every candidate, or what the field says if that is more.
    pub fn known_shape(&self) -> Cow<'_, Shape> {
        if self.candidates.is_empty() || !self.shape.is_any() {
            return Cow::Borrowed(&self.shape);
        }
        let join = |all: Shape, one: &Value| all.join(&one.shape(), &self.cause, false);
        Cow::Owned(self.candidates.iter().fold(Shape::of_type(Types::empty()), join))
    }

    /// The known parts of a string, unless they are secret.
    pub fn shown_parts(&self) -> Option<Parts> {
        let shape = self.known_shape();
        // Before 2.19 a string may turn out to be a literal, and then its parts say nothing.
        let is_text = |parts: &Parts| shape.is(Types::TEXT) || (parts.whole().is_none() && !shape.may_be(Types::OTHER));
        shape.parts.clone().filter(|parts| parts.has_text() && is_text(parts) && !shape.is_secret)
    }
}

impl Value {
    pub fn shape(&self) -> Cow<'_, Shape> {
        match self {
            Self::Unknown(unknown) => unknown.known_shape(),
            known => Cow::Owned(Shape::of_known(known)),
        }
    }

    /// A value of that shape, which is known if only one has it.
    pub fn shaped(cause: &Arc<Cause>, shape: Shape) -> Self {
        let only = match (shape.types, &shape.parts, &shape.slots) {
            (Types::STR, Some(parts), _) => parts.whole().map(Self::from),
            (Types::INT, ..) if shape.range.0 == shape.range.1 => Some(shape.range.0.into()),
            (Types::LIST, _, Some(slots)) if slots.lengths().0 == slots.lengths().1 => {
                let list = super::List::new(ListKind::List, slots.certain().cloned().collect());
                Some(if slots.is_ordered() { list } else { list.unordered() }.into())
            }
            _ => None,
        };
        match only {
            Some(only) if shape.is_secret => only.secret(),
            Some(only) => only,
            None => Self::Unknown(Unknown::with_shape(cause, shape)),
        }
    }

    pub fn of_type(cause: &Arc<Cause>, types: Types) -> Self {
        Self::shaped(cause, Shape::of_type(types))
    }

    pub fn from_parts(parts: Parts) -> Self {
        match parts.cause().cloned() {
            Some(cause) => Self::shaped(&cause, Shape::text(parts)),
            None => parts.start().into(),
        }
    }

    /// What is known of Python's `str()`. The value holds no secret.
    pub fn printed(&self) -> Outcome<Parts> {
        match (self, self.to_text()) {
            (_, Ok(text)) => Ok(text.as_str().into()),
            (Self::Unknown(unknown), _) if !unknown.candidates.is_empty() && !unknown.shape.is(Types::TEXT) => {
                let options = unknown.candidates.iter().filter_map(|candidate| candidate.printed().ok());
                let joined = options.reduce(|all, one| all.join(&one, &unknown.cause));
                Ok(joined.unwrap_or_else(|| Parts::gap(&unknown.cause)))
            }
            (Self::Unknown(unknown), _) if unknown.shape.is(Types::TEXT) => {
                Ok(unknown.shape.parts_or_gap(&unknown.cause))
            }
            (_, Err(Fault::Unknown(unknown))) => Ok(Parts::gap(&unknown.cause)),
            (_, Err(fault)) => Err(fault),
        }
    }

    /// What is known of the items that Python's iteration gives.
    pub fn walked(&self) -> Outcome<Slots> {
        match self {
            Self::Unknown(unknown) => {
                let shape = unknown.known_shape();
                Ok(shape.slots.clone().filter(|_| shape.is(Types::SEQUENCE)).unwrap_or_else(Slots::gap))
            }
            Self::Dict(dict) => Ok(dict.slots(|key, _| key.clone())),
            other => {
                let is_ordered = other.as_list().is_none_or(super::List::is_ordered);
                Ok(Slots::new(other.members()?.iter().cloned().map(Slot::Item), is_ordered))
            }
        }
    }
}

impl super::Dict {
    /// One slot for each entry, which `item` makes from its key and its value.
    pub fn slots(&self, item: impl Fn(&Value, &Value) -> Value) -> Slots {
        let slot = |(key, value): (&Value, &Value)| match value.as_unknown() {
            Some(unknown) if unknown.may_be_absent() => Slot::Optional(item(key, value)),
            _ => Slot::Item(item(key, value)),
        };
        Slots::new(self.known().iter().map(slot).chain(self.more().map(|_| Slot::Gap)), self.more().is_none())
    }
}
