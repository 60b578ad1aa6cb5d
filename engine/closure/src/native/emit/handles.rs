//! A handle that is not there: what can be read of it is in columns, and what is done to it is
//! listed.

use rhaisin_value::{Text, Value};

use super::Emitter;
use super::operand::Operand;
use crate::Member;
use crate::native::plan::Goal;

/// The slot with a map of what can be read. It is no variable's, as all copies of a handle are one.
const MEMBERS: usize = super::results::ITEM_COUNT + 1;

impl Emitter<'_, '_> {
    pub(super) fn member(&mut self, field: &str) -> Option<Operand> {
        match self.slot(MEMBERS) {
            Operand::Record(shape, fields) if let Some(index) = shape.index_of(field) => {
                Some(fields[index].clone())
            }
            _ => self.fail(),
        }
    }

    pub(super) fn set_member(&mut self, name: &Text, new: Operand) -> Option<()> {
        let new = self.lasting(&new)?;
        self.path.slots[MEMBERS] = Some(self.slot(MEMBERS).with_field(name, new.clone()));
        self.call_member(&format!("set${name}"), &[new]).map(drop)
    }

    pub(super) fn call_member(&mut self, name: &str, arguments: &[Operand]) -> Option<Operand> {
        let Goal::Acts(methods) = self.pass.spec.goal else { return self.fail() };
        match (methods.iter().position(|&method| method == (name, arguments.len())), arguments) {
            (Some(number), _) => {
                let mut from_last = arguments.iter().rev().cloned();
                let [object, subject] =
                    [(); 2].map(|()| from_last.next().unwrap_or_else(Operand::unit));
                self.deliver_item(&Operand::Array(
                    [Operand::literal(&number.into()), subject, object].into(),
                ))
            }
            (None, [argument]) if let Some(Value::Str(text)) = argument.as_literal() => {
                self.member(&Member { name: name.into(), argument: Some(text.clone()) }.field())
            }
            _ => self.fail(),
        }
    }
}
