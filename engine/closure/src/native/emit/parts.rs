//! Reading and changing fields and items.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use rhaisin_value::{FieldName, Value};

use super::Emitter;
use super::arithmetic::join_parts;
use super::memory::FIXED;
use super::operand::{ALL_PARTS, Known, MAX_PARTS, Operand};
use super::words::Test;
use crate::builtins::{self, BinaryOp, field_of, item_of, position_in};
use crate::ir::{Access, Assign, Place, Property};
use crate::native::kinds::Kinds;
use crate::native::services::Answer;

/// A step into a place, with its index worked out.
pub(super) enum Step<'s> {
    Field(&'s Property),
    Index(Operand),
}

/// What becomes of the value in a place.
pub(super) enum Change<'c, E> {
    Set(Operand),
    /// As `Set`, but it adds no field.
    Replace(Operand),
    Update(&'c mut dyn FnMut(&mut E, Operand) -> Option<Operand>),
}

impl Emitter<'_, '_> {
    pub(super) fn field(&mut self, target: &Operand, property: &Property) -> Option<Operand> {
        let (name, getter) = (property.name.text(), &property.getter);
        match target {
            Operand::Handle => self.member(name),
            Operand::Record(shape, fields) => {
                Some(shape.index_of(name).map_or_else(Operand::unit, |index| fields[index].clone()))
            }
            Operand::Known(Known { value, is_literal })
                if let Some(field) = field_of(value, &property.name) =>
            {
                Some(Operand::known(field, *is_literal, ALL_PARTS))
            }
            _ if target.parts().is_some()
                || matches!(target, Operand::List(_))
                || !self.kinds(target).meets(Kinds::BOXED) =>
            {
                self.read(getter, std::slice::from_ref(target), false)
            }
            _ => {
                let (name, getter) = (FieldName::new(name), getter.clone());
                let field = self.serve(std::slice::from_ref(target), Kinds::ANY, move |request| {
                    match field_of(request.get(0), &name) {
                        Some(field) => Some(Answer::Part(field)),
                        None => getter.read(request.get(0), &[]).map(Answer::New),
                    }
                });
                field.map(Operand::from)
            }
        }
    }

    pub(super) fn index(&mut self, target: &Operand, index: &Operand) -> Option<Operand> {
        let may_be_int = self.kinds(index).meets(Kinds::INT);
        match (target, index.as_literal(), index.constant()) {
            (Operand::Record(shape, fields), _, Some(Value::Str(name))) => Some(
                shape.index_of(&name).map_or_else(Operand::unit, |index| fields[index].clone()),
            ),
            (Operand::Array(items), Some(&Value::Int(index)), _) => {
                match position_in(items.len(), index) {
                    Some(position) => Some(items[position].clone()),
                    None => self.fail(),
                }
            }
            (Operand::List(list), ..) if may_be_int => {
                let position = self.position(index, list.length)?;
                self.commit();
                Some(self.list_item(list, position))
            }
            _ if may_be_int
                && matches!(target.constant(), Some(Value::Array(items)) if !items.is_empty()) =>
            {
                let items = self.items(target)?;
                let position = self.position(index, items.length)?;
                Some(self.load_item(items.first, position, items.kinds, FIXED).into())
            }
            (Operand::Array(items), ..) if may_be_int && !items.is_empty() => {
                self.check_selectable(target)?;
                let length = self.int(items.len() as i64);
                let position = self.position(index, length)?;
                self.item_at(items, position)
            }
            _ => {
                let item =
                    self.serve(&[target.clone(), index.clone()], Kinds::ANY, |request| {
                        match (request.get(0), request.get(1)) {
                            (Value::Str(text), index) => {
                                builtins::index_text(text, index).map(Answer::New)
                            }
                            (target, index) => item_of(target, index).map(Answer::Part),
                        }
                    });
                item.map(Operand::from)
            }
        }
    }

    /// The place that an index names in an array. If there is none, the row fails and 0 stands in.
    fn position(&mut self, index: &Operand, length: ir::Value) -> Option<ir::Value> {
        let index = self.demand_int(index)?;
        let is_negative = self.cursor.ins().icmp_imm_s(IntCC::SignedLessThan, index, 0);
        let from_end = self.cursor.ins().iadd(index, length);
        let position = self.cursor.ins().select(is_negative, from_end, index);
        let is_outside =
            self.cursor.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, position, length);
        self.forbid(Test::Flag(is_outside))?;
        let zero = self.int(0);
        Some(self.cursor.ins().select(is_outside, zero, position))
    }

    /// An index that is worked out selects among all the parts of an array that is in registers.
    fn check_selectable(&mut self, array: &Operand) -> Option<()> {
        match array.is_within(MAX_PARTS) {
            true => Some(()),
            false => self.obstacle(format!(
                "an index into a changing array of more than {MAX_PARTS} values"
            )),
        }
    }

    fn item_at(&mut self, items: &[Operand], position: ir::Value) -> Option<Operand> {
        match items {
            [others @ .., last] if !others.is_empty() => {
                let is_last = self.compare_ints(IntCC::Equal, position, others.len() as i64);
                self.choose(is_last, |_| Some(last.clone()), |e| e.item_at(others, position))
            }
            _ => items.first().cloned(),
        }
    }

    pub(super) fn steps<'s>(&mut self, place: &'s Place) -> Option<Vec<Step<'s>>> {
        let step = |access: &'s Access| match access {
            Access::Field(property) => Some(Step::Field(property)),
            Access::Index(index) => self.value(index).map(Step::Index),
        };
        place.path.iter().map(step).collect()
    }

    pub(super) fn read_place(&mut self, place: &Place, steps: &[Step]) -> Option<Operand> {
        steps.iter().try_fold(self.local(place.slot)?, |target, step| self.follow(&target, step))
    }

    fn follow(&mut self, target: &Operand, step: &Step) -> Option<Operand> {
        match step {
            Step::Field(property) => self.field(target, property),
            Step::Index(index) => self.index(target, index),
        }
    }

    pub(super) fn assign(&mut self, Assign { place, op, value, .. }: &Assign) -> Option<()> {
        let value = self.value(value)?;
        let steps = self.steps(place)?;
        let Some(op) = *op else { return self.change_place(place, &steps, Change::Set(value)) };
        let mut update = |e: &mut Self, old| match op {
            BinaryOp::Add if let Some(joined) = join_parts(&old, &value) => Some(joined),
            _ if e.kinds(&old) == Kinds::BOXED => {
                e.obstacle(format!("`{}=` on a string, an array or a map", op.symbol()))
            }
            _ => {
                let old = e.demand(&old, Kinds::ANY - Kinds::BOXED)?;
                e.binary(op, &old.into(), &value, false)
            }
        };
        self.change_place(place, &steps, Change::Update(&mut update))
    }

    pub(super) fn change_place(
        &mut self,
        place: &Place,
        steps: &[Step],
        change: Change<Self>,
    ) -> Option<()> {
        let root = self.local(place.slot)?;
        let new = self.changed(root, steps, change)?;
        self.path.slots[self.frame + place.slot] = Some(self.bounded(new)?);
        Some(())
    }

    fn changed(
        &mut self,
        target: Operand,
        steps: &[Step],
        change: Change<Self>,
    ) -> Option<Operand> {
        let Some((step, rest)) = steps.split_first() else {
            return match change {
                Change::Set(new) | Change::Replace(new) => Some(new),
                Change::Update(update) => update(self, target),
            };
        };
        let key = match step {
            Step::Field(property) => Some(property.name.text().clone().into()),
            Step::Index(index) => index.constant(),
        };
        match (&target, step, key) {
            (Operand::Record(shape, _), _, Some(Value::Str(name))) => {
                if matches!(change, Change::Replace(_)) && !shape.contains(&name) {
                    return self.fail();
                }
                let old = self.follow(&target, step)?;
                Some(target.with_field(&name, self.changed(old, rest, change)?))
            }
            (Operand::Array(items), Step::Index(index), _) if !items.is_empty() => {
                if index.literal_int().is_none() {
                    self.check_selectable(&target)?;
                }
                let old = self.index(&target, index)?;
                let new = self.changed(old, rest, change)?;
                self.with_item(items, index, &new)
            }
            (Operand::Handle, Step::Field(property), _) => {
                let old = self.member(property.name.text())?;
                let new = self.changed(old, rest, change)?;
                self.set_member(property.name.text(), new).map(|()| target)
            }
            (Operand::Input(..) | Operand::Word(_), Step::Field(property), _)
                if let (Some(setter), []) = (property.setter, rest) =>
            {
                let new = match change {
                    Change::Set(new) | Change::Replace(new) => new,
                    Change::Update(update) => {
                        self.field(&target, property).and_then(|old| update(self, old))?
                    }
                };
                let sides = [target.clone(), new];
                self.serve(&sides, Kinds::ANY, move |request| {
                    let (handle, new) = (request.get(0), std::slice::from_ref(request.get(1)));
                    matches!(handle, Value::Opaque(_)).then_some(())?;
                    setter(handle, new).ok().map(Answer::New)
                })?;
                Some(target)
            }
            // Rows are nearly always held by field.
            (Operand::Input(..), _, Some(_)) if self.pass.spec.is_trial => {
                self.changed(target.clone(), rest, change).map(|_| target)
            }
            _ => self.obstacle("a change to a map or an array whose size is not fixed"),
        }
    }

    fn with_item(&mut self, items: &[Operand], index: &Operand, new: &Operand) -> Option<Operand> {
        let mut items = items.to_vec();
        if let Some(position) = index.literal_int().and_then(|n| position_in(items.len(), n)) {
            items[position] = new.clone();
            return Some(Operand::Array(items.into()));
        }
        let length = self.int(items.len() as i64);
        let position = self.position(index, length)?;
        for (item, place) in items.iter_mut().zip(0..) {
            let is_here = self.compare_ints(IntCC::Equal, position, place);
            *item = self.choose(is_here, |_| Some(new.clone()), |_| Some(item.clone()))?;
        }
        Some(Operand::Array(items.into()))
    }
}
