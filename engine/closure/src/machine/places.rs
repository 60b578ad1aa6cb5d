//! Reading and changing the parts of variables.

use rhaisin_value::{FieldName, Record, Shape, Value};
use smallvec::SmallVec;

use super::scalars::{Kind, Scalar};
use super::{Flow, Machine, OrDefer, Stop, store};
use crate::builtins::{self, BinaryOp, field_of, item_of, position_in};
use crate::ir::{Access, Assign, Expr, Place, Property};

/// The evaluated indexes of a place, in order.
pub(super) type Indexes = SmallVec<[Value; 2]>;

/// The value of an expression that only names something that exists already. Borrowing it leaves
/// alone the reference counts that other threads may share.
#[inline(always)]
pub(super) fn peek<'v>(frame: &'v [Value], expr: &'v Expr) -> Option<&'v Value> {
    match expr {
        Expr::Local(slot) => Some(&frame[*slot]),
        Expr::Const(value) => Some(value),
        Expr::Field(target, property) if let Expr::Local(slot) = **target => {
            field_of(&frame[slot], &property.name)
        }
        Expr::Field(..) | Expr::Index(_) => peek_part(frame, expr),
        _ => None,
    }
}

#[inline(never)]
fn peek_part<'v>(frame: &'v [Value], expr: &'v Expr) -> Option<&'v Value> {
    match expr {
        Expr::Field(target, property) => field_of(peek(frame, target)?, &property.name),
        Expr::Index(operands) => item_of(peek(frame, &operands[0])?, peek(frame, &operands[1])?),
        _ => None,
    }
}

/// What a place holds, if all its steps are through maps and arrays.
pub(super) fn look<'v>(frame: &'v [Value], place: &Place, indexes: &[Value]) -> Option<&'v Value> {
    follow(&frame[place.slot], &place.path, indexes)
}

fn follow<'v>(root: &'v Value, path: &[Access], indexes: &[Value]) -> Option<&'v Value> {
    let mut indexes = indexes.iter();
    path.iter().try_fold(root, |target, access| match access {
        Access::Field(property) => field_of(target, &property.name),
        Access::Index(_) => match (target, indexes.next()?) {
            (Value::Array(items), Value::Int(index)) => {
                items.get(position_in(items.len(), *index)?)
            }
            (target, index) => item_of(target, index),
        },
    })
}

/// As [`look`], to change it. Every step must exist.
pub(super) fn reach<'v>(
    root: &'v mut Value,
    path: &[Access],
    indexes: &[Value],
) -> Option<&'v mut Value> {
    let mut indexes = indexes.iter();
    path.iter().try_fold(root, |target, access| match (target, access) {
        (Value::Record(record), Access::Field(property)) => {
            let index = property.name.index_in(record.shape())?;
            Some(&mut record.values_mut()[index])
        }
        (target, Access::Index(_)) => match (target, indexes.next()?) {
            (Value::Array(items), Value::Int(index)) => {
                let index = position_in(items.len(), *index)?;
                Some(&mut items.make_mut()[index])
            }
            (Value::Record(record), Value::Str(name)) => {
                let index = record.shape().index_of(name)?;
                Some(&mut record.values_mut()[index])
            }
            _ => None,
        },
        _ => None,
    })
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn field(
        &mut self,
        frame: &mut [Value],
        target: &Expr,
        property: &Property,
    ) -> Flow {
        let owned;
        let target = match peek(frame, target) {
            Some(target) => target,
            None => {
                owned = self.compound(frame, target)?;
                &owned
            }
        };
        match field_of(target, &property.name) {
            Some(value) => Ok(value.copy()),
            None => self.read_native(&property.getter, target, &[]),
        }
    }

    #[inline(never)]
    pub(super) fn index(&mut self, frame: &mut [Value], [target, index]: &[Expr; 2]) -> Flow {
        let index = self.value(frame, index)?;
        let owned;
        let target = match peek(frame, target) {
            Some(target) => target,
            None => {
                owned = self.compound(frame, target)?;
                &owned
            }
        };
        self.item(target, &index)
    }

    #[inline]
    pub(crate) fn item(&mut self, target: &Value, index: &Value) -> Flow {
        match (item_of(target, index), target) {
            (Some(item), _) => Ok(item.copy()),
            (None, Value::Unit) if self.program.passes_nulls => Ok(Value::Unit),
            (None, Value::Opaque(_)) => self.call_rhai(0, "index$get$", [target, index]),
            _ => builtins::copy_item(target, index)
                .ok_or_else(|| self.defer_at("indexing", &[target, index])),
        }
    }

    pub(super) fn indexes(&mut self, frame: &mut [Value], place: &Place) -> Flow<Indexes> {
        let mut indexes = Indexes::new();
        for access in &place.path {
            if let Access::Index(index) = access {
                indexes.push(self.value(frame, index)?);
            }
        }
        Ok(indexes)
    }

    #[inline(never)]
    pub(super) fn assign(&mut self, frame: &mut [Value], assign: &Assign) -> Flow<()> {
        let scalar = self.scalar(frame, &assign.value);
        if assign.place.path.is_empty() && scalar.kind != Kind::Held {
            let target = &mut frame[assign.place.slot];
            let result = match assign.op {
                None => Some(scalar),
                Some(op) => Scalar::of(target).and_then(|old| old.apply(op, scalar)),
            };
            if let Some(result) = result {
                result.store(target);
                return Ok(());
            }
        }
        let value = self.release(scalar)?;
        let indexes = self.indexes(frame, &assign.place)?;
        self.change(&mut frame[assign.place.slot], &assign.place.path, |machine, root, path| {
            let (last, leading) = path.split_last().map_or((None, path), |(a, b)| (Some(a), b));
            let parent = reach(root, leading, &indexes).or_defer()?;
            let target = match (last, indexes.last()) {
                (Some(Access::Index(_)), Some(index)) if builtins::copies_items(parent) => {
                    return builtins::assign_item(parent, index, assign.op, value)
                        .ok_or_else(|| machine.defer_at("assigning an item", &[parent, index]));
                }
                (Some(last), index) => machine.assigned_part(parent, last, index, assign)?,
                (None, _) => parent,
            };
            match assign.op {
                Some(op) => machine.update(op, target, value)?,
                None => store(target, value),
            }
            Ok(())
        })
    }

    /// `target op= value`.
    #[inline]
    pub(crate) fn update(&mut self, op: BinaryOp, target: &mut Value, value: Value) -> Flow<()> {
        op.assign(target, value)
            .ok_or_else(|| self.defer_at(&format!("`{}=`", op.symbol()), &[target]))
    }

    /// Hands `change` a variable and the path into it. If that starts with the property of a
    /// handle, it gets the property's value and the rest of the path, and the property is then set.
    #[inline(always)]
    pub(super) fn change<T>(
        &mut self,
        root: &mut Value,
        path: &[Access],
        change: impl FnOnce(&mut Self, &mut Value, &[Access]) -> Flow<T>,
    ) -> Flow<T> {
        let (Value::Opaque(_), [Access::Field(property), rest @ ..]) = (&*root, path) else {
            return change(self, root, path);
        };
        let (set, mut part) =
            (property.setter.or_defer()?, self.read_native(&property.getter, root, &[])?);
        let result = change(self, &mut part, rest)?;
        set(root, &[part]).map(|_| result).map_err(|_| Stop::Defer)
    }

    /// What a place holds, through the property of a handle too.
    pub(super) fn read_place(&mut self, frame: &[Value], place: &Place, indexes: &[Value]) -> Flow {
        match (&frame[place.slot], &place.path[..]) {
            (root @ Value::Opaque(_), [Access::Field(property), rest @ ..]) => {
                follow(&self.read_native(&property.getter, root, &[])?, rest, indexes).cloned()
            }
            _ => look(frame, place, indexes).cloned(),
        }
        .or_defer()
    }

    /// The last step of an assignment adds the field if it is missing.
    #[inline(never)]
    fn assigned_part<'v>(
        &mut self,
        parent: &'v mut Value,
        last: &Access,
        index: Option<&Value>,
        &Assign { growth_site, .. }: &Assign,
    ) -> Flow<&'v mut Value> {
        match (parent, last, index) {
            (Value::Record(record), Access::Field(property), _) => {
                Ok(match property.name.index_in(record.shape()) {
                    Some(index) => &mut record.values_mut()[index],
                    None => self.growths[growth_site].add(record, &property.name),
                })
            }
            (Value::Record(record), _, Some(Value::Str(name))) => Ok(record.entry(name)),
            (parent, _, Some(index)) => {
                reach(parent, std::slice::from_ref(last), std::slice::from_ref(index)).or_defer()
            }
            _ => Err(Stop::Defer),
        }
    }
}

/// The last shape that a field was added to, and the result. So rows that gain the same field go on
/// sharing a shape.
#[derive(Clone, Default)]
pub(crate) struct Growth(Option<(Shape, Shape)>);

impl Growth {
    pub(crate) fn add<'v>(&mut self, record: &'v mut Record, name: &FieldName) -> &'v mut Value {
        self.0.take_if(|(from, _)| from != record.shape());
        let (_, grown) = self.0.get_or_insert_with(|| {
            let mut grown = record.shape().unshared();
            grown.push(name.text().clone());
            (record.shape().clone(), grown)
        });
        record.grow(grown.clone())
    }
}
