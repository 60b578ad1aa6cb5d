//! Reading fields and items.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use rhaisin_value::Value;

use super::Emitter;
use super::heap::Found;
use super::operand::{ALL_PARTS, Known, MAX_PARTS, Operand};
use super::words::Test;
use crate::builtins::{field_of, position_in};
use crate::ir::{Access, Expr, Place, Property};
use crate::native::kinds::Kinds;

/// A step into a place, with its index worked out.
pub(super) enum Step<'s> {
    Field(&'s Property),
    Index(Operand),
}

/// In a cell, a longer array goes to memory for an index that is worked out.
const MAX_SELECTED_IN_CELL: usize = 4;

impl Emitter<'_, '_> {
    pub(super) fn find(&mut self, expr: &Expr) -> Option<Found> {
        match expr {
            Expr::Field(target, property) => {
                let target = self.find(target)?;
                self.field(target, property)
            }
            Expr::Index(operands) => {
                let index = self.value(&operands[1])?;
                let (index, target) = self.holding(index.clone(), |e| {
                    // The variable goes to memory once, and not for each index.
                    if let Some(slot) = operands[0].slot().map(|slot| e.frame + slot)
                        && let array @ Operand::Array(_) = e.slot(slot)
                        && index.literal_int().is_none()
                        && array.constant().is_none()
                        && !e.is_selectable(&array)
                    {
                        e.own(slot)?;
                    }
                    e.find(&operands[0])
                })?;
                if !self.program.passes_nulls {
                    return self.index(target, &index);
                }
                let target = [self.settle(target)?];
                let step = Step::Index(index);
                self.unless_null(&target, |e| e.follow(&target[0], &step)).map(Found::Operand)
            }
            _ => self.value(expr).map(Found::Operand),
        }
    }

    fn field(&mut self, target: Found, property: &Property) -> Option<Found> {
        let (name, getter) = (property.name.text(), &property.getter);
        Some(Found::Operand(match &target {
            Found::Operand(Operand::Handle) => self.member(name)?,
            Found::Operand(Operand::Record(shape, fields)) => {
                shape.index_of(name).map_or_else(Operand::unit, |index| fields[index].clone())
            }
            Found::Operand(Operand::Known(Known { value, is_literal }))
                if let Some(field) = field_of(value, &property.name) =>
            {
                Operand::known(field, *is_literal, ALL_PARTS)
            }
            Found::Operand(target)
                if matches!(target, Operand::Array(_) | Operand::List(_))
                    || !self.kinds(target).meets(Kinds::BOXED) =>
            {
                self.read(getter, std::slice::from_ref(target), false)?
            }
            _ if name == "len" => {
                let target = self.target(target)?;
                self.length_in(target, |e| {
                    e.field_in(target, property).and_then(|found| e.settle(found))
                })?
            }
            _ => return self.target(target).and_then(|target| self.field_in(target, property)),
        }))
    }

    fn index(&mut self, target: Found, index: &Operand) -> Option<Found> {
        if let Found::Operand(target) = &target
            && let Some(item) = self.index_in_registers(target, index)
        {
            return item.map(Found::Operand);
        }
        Some(Found::Item(self.target(target)?, self.word(index)?))
    }

    /// Gives `None`, having emitted nothing, for a target that must be looked at in memory.
    fn index_in_registers(&mut self, target: &Operand, index: &Operand) -> Option<Option<Operand>> {
        let may_be_int = self.kinds(index).meets(Kinds::INT);
        Some(match (target, index.as_literal(), index.constant()) {
            (Operand::Record(shape, fields), _, Some(Value::Str(name))) => Some(
                shape.index_of(&name).map_or_else(Operand::unit, |index| fields[index].clone()),
            ),
            (Operand::Array(items), Some(&Value::Int(index)), _) => {
                position_in(items.len(), index).map(|at| items[at].clone()).or_else(|| self.fail())
            }
            (Operand::List(list), ..) if may_be_int => {
                self.position(index, list.length).map(|position| {
                    self.commit();
                    self.list_item(list, position)
                })
            }
            _ if may_be_int
                && matches!(target.constant(), Some(Value::Array(items)) if !items.is_empty()) =>
            {
                self.items(target).and_then(|items| {
                    self.position(index, items.length).map(|at| self.load_item(items, at).into())
                })
            }
            (Operand::Array(items), ..) if may_be_int && self.is_selectable(target) => {
                let length = self.int(items.len() as i64);
                self.position(index, length).and_then(|position| {
                    let loaded = self.load_among(items, position).map(Operand::from);
                    loaded.or_else(|| self.item_at(items, position))
                })
            }
            _ => return None,
        })
    }

    /// The place that an index names in an array. If there is none, the row fails and 0 stands in.
    pub(super) fn position(&mut self, index: &Operand, length: ir::Value) -> Option<ir::Value> {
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
    pub(super) fn is_selectable(&self, array: &Operand) -> bool {
        let most = if self.is_cell() { MAX_SELECTED_IN_CELL } else { MAX_PARTS };
        array.parts().is_some_and(|items| !items.is_empty()) && array.is_within(most)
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

    /// Works out some expressions, and then the indexes of a place.
    pub(super) fn steps<'s>(
        &mut self,
        others: impl IntoIterator<Item = &'s Expr>,
        place: &'s Place,
    ) -> Option<(Vec<Operand>, Vec<Step<'s>>)> {
        let index =
            |access: &'s Access| if let Access::Index(index) = access { Some(index) } else { None };
        let mut values =
            self.values(others.into_iter().chain(place.path.iter().filter_map(index)))?;
        let step = |access: &'s Access| match access {
            Access::Field(property) => Some(Step::Field(property)),
            Access::Index(_) => values.pop().map(Step::Index),
        };
        let mut steps = place.path.iter().rev().map(step).collect::<Option<Vec<_>>>()?;
        steps.reverse();
        Some((values, steps))
    }

    pub(super) fn read_place(&mut self, place: &Place, steps: &[Step]) -> Option<Operand> {
        let root = Found::Operand(self.local(place.slot)?);
        steps
            .iter()
            .try_fold(root, |target, step| self.step(target, step))
            .and_then(|f| self.settle(f))
    }

    pub(super) fn follow(&mut self, target: &Operand, step: &Step) -> Option<Operand> {
        self.step(Found::Operand(target.clone()), step).and_then(|found| self.settle(found))
    }

    fn step(&mut self, target: Found, step: &Step) -> Option<Found> {
        match step {
            Step::Field(property) => self.field(target, property),
            Step::Index(index) => self.index(target, index),
        }
    }
}
