//! What the emitter has in place of a value.

use std::rc::Rc;

use cranelift_codegen::ir;
use rhaisin_value::{Record, Shape, Text, Value};

use super::homes::Borrow;
use crate::native::kinds::{Kinds, bits_of};
use crate::native::plan::Form;
use crate::opaque::{Function, Range};

/// A known array or map is taken apart if it has no more parts than this.
pub(in crate::native) const MAX_PARTS: usize = 32;

/// How many parts its parts may have in turn, in all. They share that equally.
pub(in crate::native) const ALL_PARTS: usize = 256;

/// What the emitter knows of a value.
#[derive(Clone, PartialEq)]
pub(super) enum Operand {
    Known(Known),
    /// A leaf of the arguments and a row that it has, which has not been loaded.
    Input(usize, ir::Value),
    List(Rc<List>),
    /// The first argument of a closure whose acts are listed.
    Handle,
    Word(Word),
    Record(Shape, Rc<[Operand]>),
    Array(Rc<[Operand]>),
    /// Its two ends, and whether it includes the second.
    Range(Rc<[Operand; 2]>, bool),
    /// With the first arguments of every call.
    Function(Callee, Rc<[Operand]>),
}

/// A function value, less its first arguments.
#[derive(Clone)]
pub(super) struct Callee(pub(super) Rc<Function>);

impl Callee {
    pub(super) fn name(&self) -> &str {
        self.0.pointer.fn_name()
    }
}

impl From<Function> for Callee {
    fn from(function: Function) -> Self {
        Self(function.into())
    }
}

impl PartialEq for Callee {
    fn eq(&self, other: &Self) -> bool {
        let is_plain = self.0.origin.is_none() && other.0.origin.is_none();
        Rc::ptr_eq(&self.0, &other.0)
            || is_plain && (self.name(), self.0.captured) == (other.name(), other.0.captured)
    }
}

/// A value that is the same for every row.
#[derive(Clone)]
pub(super) struct Known {
    pub(super) value: Rc<Value>,
    /// Otherwise it was captured, and is kept out of the code so that the code can be used again.
    pub(super) is_literal: bool,
}

impl PartialEq for Known {
    fn eq(&self, other: &Self) -> bool {
        let bits = |known: &Self| (Kinds::of(&known.value), bits_of(&known.value));
        Rc::ptr_eq(&self.value, &other.value)
            || self.is_literal && other.is_literal && bits(self) == bits(other)
    }
}

/// An array whose items are some neighbouring rows of columns.
#[derive(PartialEq)]
pub(super) struct List {
    pub(super) start: ir::Value,
    pub(super) length: ir::Value,
    pub(super) items: Form,
}

/// A value in registers.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Word {
    pub(super) kinds: Kinds,
    pub(super) tag: ir::Value,
    pub(super) bits: ir::Value,
    /// How long its address is valid, if it is boxed.
    pub(super) borrow: Borrow,
}

impl Operand {
    pub(super) fn unit() -> Self {
        Self::literal(&Value::Unit)
    }

    pub(super) fn literal(value: &Value) -> Self {
        Self::known(value, true, ALL_PARTS)
    }

    pub(super) fn known(value: &Value, is_literal: bool, room: usize) -> Self {
        let parts = |parts: &[Value]| {
            parts
                .iter()
                .map(|part| Self::known(part, is_literal, (room - 1) / parts.len()))
                .collect()
        };
        let is_small = |count| count <= MAX_PARTS.min(room);
        match value {
            Value::Array(items) if is_small(items.len()) => Self::Array(parts(items)),
            Value::Record(record) if is_small(record.len()) => {
                Self::Record(record.shape().clone(), parts(record.values()))
            }
            _ if let Some(&Range { start, end, inclusive }) = value.downcast() => Self::Range(
                [start, end].map(|end| Self::known(&end.into(), is_literal, 0)).into(),
                inclusive,
            ),
            _ if let Some(function) = value.downcast::<Function>() => {
                let leading =
                    function.leading.iter().map(|value| Self::known(value, is_literal, room));
                Self::Function(
                    Function { leading: Vec::new(), ..function.clone() }.into(),
                    leading.collect(),
                )
            }
            _ => Self::Known(Known { value: value.clone().into(), is_literal }),
        }
    }

    /// The value, if it is the same for every row.
    pub(super) fn constant(&self) -> Option<Value> {
        let all = |parts: &[Self]| parts.iter().map(Self::constant).collect::<Option<Vec<_>>>();
        match self {
            Self::Known(known) => Some(Value::clone(&known.value)),
            Self::Record(shape, fields) => Some(Record::new(shape.clone(), all(fields)?).into()),
            Self::Array(items) => Some(all(items)?.into()),
            _ => None,
        }
    }

    /// What all the addresses in it depend on.
    pub(super) fn borrow(&self) -> Borrow {
        match self {
            Self::Word(word) => word.borrow,
            Self::Record(_, parts) | Self::Array(parts) | Self::Function(_, parts) => {
                parts.iter().fold(Borrow::LASTING, |all, part| all.or(part.borrow()))
            }
            _ => Borrow::LASTING,
        }
    }

    /// The same, for a place from which it may be read more than once.
    pub(super) fn kept(self) -> Self {
        match self {
            Self::Word(word) => Word { borrow: word.borrow.or(Borrow::LASTING), ..word }.into(),
            other => other,
        }
    }

    pub(super) fn as_literal(&self) -> Option<&Value> {
        match self {
            Self::Known(Known { value, is_literal: true }) => Some(value),
            _ => None,
        }
    }

    pub(super) fn literal_int(&self) -> Option<i64> {
        if let Value::Int(n) = self.as_literal()? { Some(*n) } else { None }
    }

    /// The parts of a map or an array that has been taken apart.
    pub(super) fn parts(&self) -> Option<&[Self]> {
        match self {
            Self::Record(_, parts) | Self::Array(parts) => Some(parts),
            _ => None,
        }
    }

    /// Whether it has no more than so many parts at all levels. One that is shared counts each time.
    pub(super) fn is_within(&self, most: usize) -> bool {
        self.room_left(most).is_some()
    }

    fn room_left(&self, room: usize) -> Option<usize> {
        let parts = if let Self::Function(_, leading) = self {
            leading
        } else {
            self.parts().unwrap_or_default()
        };
        parts.iter().try_fold(room, |room, part| part.room_left(room.checked_sub(1)?))
    }

    /// Whether both have parts, and the same ones.
    pub(super) fn is_built_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Record(ours, _), Self::Record(theirs, _)) => ours == theirs,
            (Self::Array(ours), Self::Array(theirs)) => ours.len() == theirs.len(),
            _ => false,
        }
    }

    /// The same map with a field set or added.
    pub(super) fn with_field(&self, name: &Text, field: Self) -> Self {
        let Self::Record(shape, fields) = self else { return self.clone() };
        let (mut shape, mut fields, field) = (shape.clone(), fields.to_vec(), field.kept());
        match shape.index_of(name) {
            Some(index) => fields[index] = field,
            None => {
                shape.push(name.clone());
                fields.push(field);
            }
        }
        Self::Record(shape, fields.into())
    }

    /// The same map or array with other parts.
    pub(super) fn with_parts(&self, parts: Rc<[Self]>) -> Self {
        match self {
            Self::Record(shape, _) => Self::Record(shape.clone(), parts),
            _ => Self::Array(parts),
        }
    }
}

impl From<Word> for Operand {
    fn from(word: Word) -> Self {
        Self::Word(word)
    }
}
