//! The array methods that call back for each item.

use rhaisin_value::Value;

use super::Emitter;
use super::operand::Operand;
use super::words::Test;
use crate::builtins::BinaryOp;
use crate::ir::{Callback, Each, EachMethod};
use crate::native::kinds::address;

/// An array with a callback that is ready to be called.
struct Walk<'w> {
    each: &'w Each,
    array: Operand,
    function: Option<Operand>,
}

impl Emitter<'_, '_> {
    pub(super) fn each(&mut self, each: &Each) -> Option<Operand> {
        use EachMethod::*;
        if each.method.changes_array() {
            return self.obstacle(format!("`{}`", each.otherwise.name));
        }
        let (walk, initial) = self.walk(each)?;
        match each.method {
            Reduce => self.for_items(
                address(walk.each),
                &walk.array,
                initial,
                &mut |e, total, [item, index]| e.call_back(&walk, &[total, item, index]),
            ),
            Map | Filter => self.collect(&walk),
            method => self.search(&walk, method),
        }
    }

    /// For a `map` whose items are the kernel's results, so that no array is needed.
    pub(super) fn deliver_mapped(&mut self, each: &Each) -> Option<Operand> {
        let (walk, _) = self.walk(each)?;
        self.for_items(address(walk.each), &walk.array, Operand::unit(), &mut |e, _, offered| {
            let item = e.call_back(&walk, &offered)?;
            e.deliver_item(&item)
        })
    }

    fn walk<'w>(&mut self, each: &'w Each) -> Option<(Walk<'w>, Operand)> {
        let steps = self.steps(&each.array)?;
        let function = match &each.callback {
            Callback::Inline { .. } => None,
            Callback::Value(function) => Some(self.value(function)?),
        };
        let initial = self.value(&each.initial)?;
        Some((Walk { each, array: self.read_place(&each.array, &steps)?, function }, initial))
    }

    /// The callback takes as many of `offered` as it has parameters.
    fn call_back(&mut self, walk: &Walk, offered: &[Operand]) -> Option<Operand> {
        match (&walk.each.callback, &walk.function) {
            (Callback::Inline { parameters, body }, _) => {
                for (slot, argument) in parameters.iter().zip(offered) {
                    self.path.slots[self.frame + slot] = Some(argument.clone());
                }
                self.body(body, false)
            }
            (_, Some(Operand::Function(name, leading)))
                if let Some(routine) =
                    self.program.callback(walk.each.method, name, leading.len()) =>
            {
                let arity = self.program.routines[routine].parameters.len();
                self.call(
                    routine,
                    leading.iter().chain(offered).take(arity).cloned().collect(),
                    false,
                )
            }
            _ => self.obstacle(format!("this callback of `{}`", walk.each.otherwise.name)),
        }
    }

    /// Anything but `true` counts as false.
    fn holds(&mut self, result: &Operand) -> Option<Test> {
        self.compare(BinaryOp::Equal, result, &Operand::literal(&true.into()))
    }

    fn search(&mut self, walk: &Walk, method: EachMethod) -> Option<Operand> {
        let none = Operand::literal(&match method {
            EachMethod::Some => false.into(),
            EachMethod::All => true.into(),
            EachMethod::IndexOf => Value::Int(-1),
            _ => Value::Unit,
        });
        self.for_items(address(walk.each), &walk.array, none, &mut |e, none, offered| {
            let result = e.call_back(walk, &offered)?;
            let goes_on = match method {
                EachMethod::All => e.holds(&result)?,
                EachMethod::FindMap => e.compare(BinaryOp::Equal, &result, &Operand::unit())?,
                _ => e.holds(&result).map(|holds| e.not(holds))?,
            };
            let [item, index] = offered;
            let found = match method {
                EachMethod::Find => item,
                EachMethod::FindMap => result,
                EachMethod::IndexOf => index,
                _ => Operand::literal(&(method == EachMethod::Some).into()),
            };
            e.stay_while(goes_on, found).map(|()| none)
        })
    }

    fn collect(&mut self, walk: &Walk) -> Option<Operand> {
        let array = self.build_array(address(walk.each), &walk.array, &mut |e, offered| {
            let result = e.call_back(walk, &offered)?;
            if walk.each.method == EachMethod::Map {
                return e.push_item(result);
            }
            let (holds, [item, _]) = (e.holds(&result)?, offered);
            e.choose(holds, |e| e.push_item(item), |_| Some(Operand::unit()))
        });
        array.map(Operand::from)
    }
}
