//! The array methods that call back for each item.

use rhaisin_value::Value;

use super::Emitter;
use super::loops::Count;
use super::memory::VALUE_BYTES;
use super::operand::Operand;
use super::words::Test;
use crate::builtins::BinaryOp;
use crate::ir::{Callback, Each, EachMethod, Expr};
use crate::native::kinds::{Kinds, address};
use crate::native::services::Answer;

/// An array with a callback that is ready to be called.
struct Walk<'w> {
    each: &'w Each,
    array: Operand,
    initial: Operand,
    function: Option<Operand>,
}

impl Walk<'_> {
    fn body(&self) -> &Expr {
        let (Callback::Inline { body, .. } | Callback::Value(body)) = &self.each.callback;
        body
    }
}

impl Emitter<'_, '_> {
    pub(super) fn each(&mut self, each: &Each) -> Option<Operand> {
        if each.method == EachMethod::ForEach {
            return self.for_each(each);
        }
        let walk = self.walk(each)?;
        match each.method {
            EachMethod::Reduce => self.reduce(&walk),
            EachMethod::Map => self.map(&walk, [&walk.array]),
            EachMethod::Zip => self.map(&walk, [&walk.array, &walk.initial]),
            EachMethod::Filter => self.filter(&walk),
            method => self.search(&walk, method),
        }
    }

    /// For a `map` whose items are the kernel's results, so that no array is needed.
    pub(super) fn deliver_mapped(&mut self, each: &Each) -> Option<Operand> {
        let walk = self.walk(each)?;
        let round = &mut |e: &mut Self, _, [item]: [Operand; 1], index| {
            let item = e.call_back(&walk, &[item, index])?;
            e.deliver_item(&item)
        };
        self.for_items(address(each), [&walk.array], walk.body(), Operand::unit(), round)
    }

    fn walk<'w>(&mut self, each: &'w Each) -> Option<Walk<'w>> {
        let function =
            if let Callback::Value(function) = &each.callback { Some(function) } else { None };
        let (mut given, steps) =
            self.steps([&each.initial].into_iter().chain(function), &each.array)?;
        let function = function.and_then(|_| given.pop());
        let (initial, array) = (given.pop()?.kept(), self.read_place(&each.array, &steps)?.kept());
        Some(Walk { each, array, initial, function })
    }

    /// The callback takes as many of `offered` as it has parameters.
    fn call_back(&mut self, walk: &Walk, offered: &[Operand]) -> Option<Operand> {
        match (&walk.each.callback, &walk.function) {
            (Callback::Inline { parameters, body }, _) => {
                self.inline_callback(parameters, offered, body)
            }
            (_, Some(Operand::Function(callee, leading)))
                if let Some(routine) =
                    self.program.callback(walk.each.method, callee.name(), leading.len()) =>
            {
                let arity = self.program.routines[routine].parameters.len();
                let arguments = leading.iter().chain(offered).take(arity).cloned().collect();
                self.call(routine, arguments, false)
            }
            _ => self.obstacle(format!("this callback of `{}`", walk.each.otherwise.name)),
        }
    }

    fn inline_callback(
        &mut self,
        parameters: &[usize],
        offered: &[Operand],
        body: &Expr,
    ) -> Option<Operand> {
        self.scoped(|e| {
            for (slot, argument) in parameters.iter().zip(offered) {
                e.declare(e.frame + slot, argument.clone())?;
            }
            e.body(body, false)
        })
    }

    /// The callback changes each item where it lies. It cannot reach the array in any other way.
    fn for_each(&mut self, each: &Each) -> Option<Operand> {
        let (Callback::Inline { parameters, body }, false) = (&each.callback, self.is_fold())
        else {
            return self.obstacle("this callback of `for_each`");
        };
        let ((_, mut steps), slot) = (self.steps([], &each.array)?, self.frame + each.array.slot);
        let root = self.own_apart(slot, &mut steps, &mut [])?;
        let array = steps.iter().try_fold(root, |whole, step| self.reach(whole, step, false))?;
        self.serve_change(array, &[], Kinds::UNIT, |request| {
            let Value::Array(items) = request.target? else { return None };
            items.make_mut();
            Some(Answer::New(Value::Unit))
        })?;
        let (array, bit) = (self.single(Kinds::BOXED, array), self.home(slot).bit);
        let items = self.items(&array.into())?;
        let count = Count::between(self.int(0), items.length);
        self.count(address(each), count, Operand::unit(), |e, index, unit| {
            let (this, item) =
                (e.frame + parameters[0], e.element(items.first.address, index, VALUE_BYTES));
            e.declared.push(this);
            e.declare_outside(this, item, bit, Kinds::ANY);
            let offered = [e.of_int(index)];
            e.inline_callback(&parameters[1..], &offered, body).map(|_| unit)
        })
    }

    fn reduce(&mut self, walk: &Walk) -> Option<Operand> {
        let (site, arrays, body) = (address(walk.each), [&walk.array], walk.body());
        let Callback::Inline { parameters, .. } = &walk.each.callback else {
            let round = &mut |e: &mut Self, total, [item]: [Operand; 1], index| {
                e.call_back(walk, &[total, item, index])
            };
            return self.for_items(site, arrays, body, walk.initial.clone(), round);
        };
        // The parameter itself is the total, so that a `push` to it need not copy it.
        let total = self.frame + parameters[0];
        self.scoped(|e| {
            e.declare(total, walk.initial.clone())?;
            e.for_items(site, arrays, body, Operand::unit(), &mut |e, unit, [item], index| {
                let next = e.inline_callback(&parameters[1..], &[item, index], body)?;
                e.set_variable(total, next).map(|()| unit)
            })?;
            Some(e.slot(total))
        })
    }

    /// Anything but `true` counts as false.
    fn holds(&mut self, result: &Operand) -> Option<Test> {
        self.compare(BinaryOp::Equal, result, &Operand::literal(&true.into()))
    }

    /// Gives the item back, as the callback may have changed what it lies in.
    fn test_item(
        &mut self,
        walk: &Walk,
        item: Operand,
        index: Operand,
    ) -> Option<(Operand, Operand)> {
        self.holding(item.clone(), |e| e.call_back(walk, &[item, index]))
    }

    fn search(&mut self, walk: &Walk, method: EachMethod) -> Option<Operand> {
        let none = Operand::literal(&match method {
            EachMethod::Some => false.into(),
            EachMethod::All => true.into(),
            EachMethod::IndexOf => Value::Int(-1),
            _ => Value::Unit,
        });
        let round = &mut |e: &mut Self, none, [item]: [Operand; 1], index: Operand| {
            let (item, result) = e.test_item(walk, item, index.clone())?;
            let goes_on = match method {
                EachMethod::All => e.holds(&result)?,
                EachMethod::FindMap => e.compare(BinaryOp::Equal, &result, &Operand::unit())?,
                _ => e.holds(&result).map(|holds| e.not(holds))?,
            };
            let found = match method {
                EachMethod::Find => item,
                EachMethod::FindMap => result,
                EachMethod::IndexOf => index,
                _ => Operand::literal(&(method == EachMethod::Some).into()),
            };
            e.stay_while(goes_on, found).map(|()| none)
        };
        self.for_items(address(walk.each), [&walk.array], walk.body(), none, round)
    }

    fn filter(&mut self, walk: &Walk) -> Option<Operand> {
        let fill = &mut |e: &mut Self, array, [item]: [Operand; 1], index| {
            let (item, result) = e.test_item(walk, item, index)?;
            let holds = e.holds(&result)?;
            e.fork(holds, false, |e| e.push_item(array, &item), |_| Some(Operand::unit()))
        };
        self.build_array(address(walk.each), [&walk.array], false, fill).map(Operand::from)
    }

    /// Arrays that are in registers give one that is too.
    fn map<const N: usize>(&mut self, walk: &Walk, arrays: [&Operand; N]) -> Option<Operand> {
        let call = |e: &mut Self, items: [Operand; N], index| {
            e.call_back(walk, &Vec::from_iter(items.into_iter().chain([index])))
        };
        let count = self.fixed_length(&arrays).filter(|&count| self.can_unroll(count, walk.body()));
        let Some(count) = count else {
            let fill = &mut |e: &mut Self, array, items, index| {
                call(e, items, index).and_then(|item| e.push_item(array, &item))
            };
            return self.build_array(address(walk.each), arrays, true, fill).map(Operand::from);
        };
        let parts = arrays.iter().map(|array| self.first_items(array, count, false));
        let (parts, mut results) = (parts.collect::<Option<Vec<_>>>()?, Vec::new());
        let parts = std::array::from_fn(|array| &parts[array][..]);
        self.unroll(parts, Operand::unit(), &mut |e, unit, items, index| {
            let result = call(e, items, index)?;
            results.push(e.detach(result, u64::MAX)?.kept());
            Some(unit)
        })?;
        Some(Operand::Array(results.into()))
    }
}
