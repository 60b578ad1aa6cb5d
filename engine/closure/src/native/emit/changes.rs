//! Assignments, and the methods that change their receiver.

use cranelift_codegen::ir;
use cranelift_codegen::ir::condcodes::IntCC;
use rhaisin_value::Value;
use smallvec::SmallVec;

use super::Emitter;
use super::arithmetic::join_parts;
use super::homes::Borrow;
use super::operand::{MAX_PARTS, Operand, Word};
use super::parts::Step;
use crate::builtins::{BinaryOp, has_own_method, position_in};
use crate::ir::{Assign, MutateCall, Place};
use crate::native::kinds::Kinds;
use crate::native::services::Answer;

/// What becomes of the value in a place.
#[derive(Clone, Copy)]
pub(super) enum Change<'c> {
    Set,
    /// As `Set`, but it adds no field.
    Replace,
    Update(BinaryOp),
    Call(&'c MutateCall),
}

/// The new value of something that has been changed, and the result of the change.
type Changed = (Operand, Operand);

impl Emitter<'_, '_> {
    pub(super) fn assign(&mut self, Assign { place, op, value, .. }: &Assign) -> Option<()> {
        let (given, steps) = self.steps([value], place)?;
        self.change_place(place, steps, op.map_or(Change::Set, Change::Update), given).map(drop)
    }

    pub(super) fn mutate_call(&mut self, call: &MutateCall) -> Option<Operand> {
        if call.mutator.is_none() && !self.is_cell() {
            return self.obstacle(format!("`{}`", call.function.name));
        }
        let (given, steps) = self.steps(&call.arguments, &call.receiver)?;
        self.change_place(&call.receiver, steps, Change::Call(call), given)
    }

    /// `given` has the value that is assigned, or the arguments.
    pub(super) fn change_place(
        &mut self,
        place: &Place,
        steps: Vec<Step>,
        change: Change,
        given: Vec<Operand>,
    ) -> Option<Operand> {
        let (root, slot) = (self.local(place.slot)?, self.frame + place.slot);
        let may_grow = !self.is_carried(slot);
        // A row keeps its other fields where they are, if that costs only one copy.
        let is_once =
            root.parts().is_some() && !steps.is_empty() && !self.loops.iter().any(|e| e.repeats);
        if is_once || self.fits_registers(&root, &steps, change, &given, may_grow) {
            let (new, result) = self.changed(root, &steps, change, &given)?;
            let new = self.bounded(new)?;
            return self.holding(result, |e| e.set_variable(slot, new)).map(|(result, ())| result);
        } else if self.is_fold() {
            // The total would be copied for every row.
            return self
                .obstacle("a change to a string, or to a map or an array whose size is not fixed");
        }
        match (root, change, &steps[..]) {
            (Operand::Word(word), Change::Update(op), []) if word.kinds != Kinds::BOXED => {
                let (is_boxed, value) = (self.is(word, Kinds::BOXED), given[0].clone());
                let in_memory = |e: &mut Self| {
                    e.path.slots[slot] = Some(e.as_kinds(word, Kinds::BOXED).into());
                    e.change_variable(slot, steps, change, given)
                };
                self.fork(is_boxed, false, in_memory, |e| {
                    let old = e.as_kinds(word, word.kinds - Kinds::BOXED).into();
                    let new = e.binary(op, &old, &value, true)?;
                    e.set_variable(slot, new).map(|()| Operand::unit())
                })
            }
            _ => self.change_variable(slot, steps, change, given),
        }
    }

    fn change_variable(
        &mut self,
        slot: usize,
        mut steps: Vec<Step>,
        change: Change,
        mut given: Vec<Operand>,
    ) -> Option<Operand> {
        let kinds = self.kinds(&self.slot(slot));
        let address = self.own_apart(slot, &mut steps, &mut given)?;
        let result = self.change_at(address, &steps, change, &given)?;
        if steps.is_empty()
            && (kinds != Kinds::BOXED
                || matches!(change, Change::Call(call) if call.function.name == "take"))
        {
            self.reload(slot, Kinds::ANY);
        } else if kinds.meets(Kinds::INT) {
            // Some of its bits may have been set.
            self.reload(slot, kinds);
        }
        Some(result)
    }

    /// As [`Self::own`], with copies of the indexes and the other operands that lie within it.
    pub(super) fn own_apart(
        &mut self,
        slot: usize,
        steps: &mut [Step],
        others: &mut [Operand],
    ) -> Option<ir::Value> {
        let (bit, indexes) = (self.home(slot).bit, steps.iter_mut());
        let indexes = indexes
            .filter_map(|step| if let Step::Index(index) = step { Some(index) } else { None });
        for operand in indexes.chain(others) {
            *operand = self.detach(operand.clone(), bit)?;
        }
        self.own(slot).map(|(address, _)| address)
    }

    /// Whether a change can be made to the parts of a value, with none of them in memory.
    fn fits_registers(
        &mut self,
        target: &Operand,
        steps: &[Step],
        change: Change,
        given: &[Operand],
        may_grow: bool,
    ) -> bool {
        let Some((step, rest)) = steps.split_first() else {
            let kinds = self.kinds(target);
            return match change {
                Change::Set | Change::Replace => true,
                Change::Update(BinaryOp::Add)
                    if let Some(joined) = join_parts(target, &given[0]) =>
                {
                    may_grow || joined.is_built_like(target)
                }
                // A kernel takes a value of any kind for a number, unless it is sure to be none.
                Change::Update(_) => {
                    !kinds.meets(Kinds::BOXED)
                        || !self.is_cell()
                            && kinds != Kinds::BOXED
                            && self.kinds(&given[0]) != Kinds::BOXED
                }
                Change::Call(call) => may_grow && self.call_on_parts(target, call, given).is_some(),
            };
        };
        let fits =
            |e: &mut Self, part: &Operand| e.fits_registers(part, rest, change, given, may_grow);
        match (target, step, key_of(step)) {
            (Operand::Record(shape, fields), _, Some(Value::Str(name))) => {
                fits(self, shape.index_of(&name).map_or(&Operand::unit(), |index| &fields[index]))
            }
            (Operand::Array(items), Step::Index(index), _) => match index.literal_int() {
                Some(index) => {
                    position_in(items.len(), index).is_none_or(|at| fits(self, &items[at]))
                }
                None => self.is_selectable(target) && items.iter().all(|item| fits(self, item)),
            },
            (Operand::Handle, Step::Field(_), _) => true,
            (Operand::Input(..), _, Some(_)) if self.pass.spec.is_trial => true,
            (Operand::Input(..) | Operand::Word(_), Step::Field(property), _) => {
                property.setter.is_some() && rest.is_empty() && !self.is_cell()
            }
            _ => false,
        }
    }

    fn changed(
        &mut self,
        target: Operand,
        steps: &[Step],
        change: Change,
        given: &[Operand],
    ) -> Option<Changed> {
        let Some((step, rest)) = steps.split_first() else {
            let new = match change {
                Change::Set | Change::Replace => given[0].clone(),
                Change::Update(BinaryOp::Add)
                    if let Some(joined) = join_parts(&target, &given[0]) =>
                {
                    joined
                }
                Change::Update(op) if self.fits_registers(&target, &[], change, given, true) => {
                    let old = self.demand(&target, Kinds::ANY - Kinds::BOXED)?;
                    self.binary(op, &old.into(), &given[0], false)?
                }
                Change::Call(call)
                    if let Some(changed) = self.call_on_parts(&target, call, given) =>
                {
                    return Some(changed);
                }
                _ => return self.changed_copy(&target, steps, change, given),
            };
            return Some((new, Operand::unit()));
        };
        let inner = |e: &mut Self| {
            e.follow(&target, step).and_then(|old| e.changed(old, rest, change, given))
        };
        match (&target, step, key_of(step)) {
            (Operand::Record(shape, _), _, Some(Value::Str(name))) => {
                if matches!(change, Change::Replace | Change::Call(_)) && !shape.contains(&name) {
                    return self.fail();
                }
                inner(self).map(|(new, result)| (target.with_field(&name, new), result))
            }
            (Operand::Array(items), Step::Index(index), _)
                if index.literal_int().is_some() || self.is_selectable(&target) =>
            {
                let (new, result) = inner(self)?;
                Some((self.with_item(items, index, &new.kept())?, result))
            }
            (Operand::Handle, Step::Field(property), _) => {
                let (new, result) = inner(self)?;
                self.set_member(property.name.text(), new.kept()).map(|()| (target, result))
            }
            (Operand::Input(..) | Operand::Word(_), Step::Field(property), _)
                if let (Some(setter), [], false) = (property.setter, rest, self.is_cell()) =>
            {
                let (new, result) = match change {
                    Change::Set | Change::Replace => (given[0].clone(), Operand::unit()),
                    _ => inner(self)?,
                };
                self.serve(&[target.clone(), new], Kinds::ANY, move |request| {
                    let (handle, new) = (request.get(0), std::slice::from_ref(request.get(1)));
                    matches!(handle, Value::Opaque(_)).then_some(())?;
                    setter(handle, new).ok().map(Answer::New)
                })?;
                Some((target, result))
            }
            // Rows are nearly always held by field.
            (Operand::Input(..), _, Some(_)) if self.pass.spec.is_trial => self
                .changed(target.clone(), rest, change, given)
                .map(|(_, result)| (target, result)),
            _ => self.changed_copy(&target, steps, change, given),
        }
    }

    fn changed_copy(
        &mut self,
        target: &Operand,
        steps: &[Step],
        change: Change,
        given: &[Operand],
    ) -> Option<Changed> {
        if self.is_fold() {
            return self
                .obstacle("a change to a string, or to a map or an array whose size is not fixed");
        }
        let (word, address) = (self.word(target)?, self.result_home());
        self.put(address, word)?;
        let result = self.change_at(address, steps, change, given)?;
        Some((self.load(address, Kinds::ANY, Borrow::RESULT).into(), result))
    }

    /// The calls that leave the sizes of things known. It emits nothing.
    fn call_on_parts(
        &self,
        target: &Operand,
        call: &MutateCall,
        given: &[Operand],
    ) -> Option<Changed> {
        let method = call.function.name.as_str();
        match (method, target, given) {
            ("remove", Operand::Record(shape, fields), [name]) if !shape.contains(method) => {
                let Value::Str(name) = name.as_literal()? else { return None };
                let removed =
                    shape.index_of(name).map_or_else(Operand::unit, |at| fields[at].clone());
                let kept = || shape.names().zip(&**fields).filter(|(other, _)| *other != name);
                let shape = kept().map(|(name, _)| name.clone()).collect();
                Some((
                    Operand::Record(shape, kept().map(|(_, field)| field.clone()).collect()),
                    removed,
                ))
            }
            ("push", Operand::Array(items), [item]) if items.len() < MAX_PARTS => {
                let items = items.iter().cloned().chain([item.clone().kept()]).collect();
                Some((Operand::Array(items), Operand::unit()))
            }
            _ => None,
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

    /// Nothing in `steps` or `given` may lie within the value at the address.
    fn change_at(
        &mut self,
        mut address: ir::Value,
        steps: &[Step],
        change: Change,
        given: &[Operand],
    ) -> Option<Operand> {
        let words = given.iter().map(|operand| self.word(operand)).collect::<Option<Vec<_>>>()?;
        let adds = matches!(change, Change::Set | Change::Update(_));
        let Some((last, leading)) = steps.split_last() else {
            return self.change_whole(address, change, &words);
        };
        for step in leading {
            address = self.reach(address, step, false)?;
        }
        let in_place = |e: &mut Self, last: &Step| {
            e.reach(address, last, adds).and_then(|part| e.change_whole(part, change, &words))
        };
        let (Step::Index(index), true) = (last, adds) else { return in_place(self, last) };
        let (index, op) =
            (self.word(index)?, if let Change::Update(op) = change { Some(op) } else { None });
        self.commit();
        let has_values = self.has_values(address);
        let copied = |e: &mut Self| e.assign_copied_item(address, index, op, words[0]);
        self.fork(has_values, false, |e| in_place(e, &Step::Index(index.into())), copied)
    }

    fn change_whole(
        &mut self,
        address: ir::Value,
        change: Change,
        words: &[Word],
    ) -> Option<Operand> {
        let given = Vec::from_iter(words.iter().copied().map(Operand::from));
        match change {
            Change::Set | Change::Replace => self.put(address, words[0])?,
            Change::Update(op) => {
                self.update_at(address, op, &given[0], &[Kinds::FLOAT, Kinds::INT])?
            }
            Change::Call(call) if call.function.name == "push" && words.len() == 1 => {
                self.push_to(address, words[0])?;
            }
            Change::Call(call) => return self.call_at(address, call, &given),
        }
        Some(Operand::unit())
    }

    /// Each of the `cases` is a kind that both sides may well have.
    fn update_at(
        &mut self,
        address: ir::Value,
        op: BinaryOp,
        value: &Operand,
        cases: &[Kinds],
    ) -> Option<()> {
        let word = self.word(value)?;
        let Some((&kinds, rest)) = cases.split_first() else {
            let done = self.serve_change(
                address,
                std::slice::from_ref(value),
                Kinds::UNIT,
                move |mut request| {
                    let (target, value) = (request.target.take()?, request.get(0).copy());
                    match request.machine() {
                        Some(machine) => machine.update(op, target, value).ok(),
                        None => op.assign(target, value),
                    }
                    .map(|()| Answer::New(Value::Unit))
                },
            );
            return done.map(drop);
        };
        if !word.kinds.meets(kinds) || kinds == Kinds::FLOAT && !op.keeps_floats() {
            return self.update_at(address, op, value, rest);
        }
        self.commit();
        let (is_new, is_old) = (self.is(word, kinds), self.is_variant(address, kinds.tag().into()));
        let both = self.both(is_new, is_old);
        let in_place = |e: &mut Self| {
            let (old, value) = (e.load(address, kinds, Borrow::LASTING), e.as_kinds(word, kinds));
            let new =
                e.binary(op, &old.into(), &value.into(), false).and_then(|new| e.word(&new))?;
            e.commit();
            e.write_scalar(address, new, false);
            Some(Operand::unit())
        };
        let otherwise = |e: &mut Self| {
            let block = e.block();
            if rest.iter().all(|&other| !word.kinds.meets(other)) {
                e.cursor.func.layout.set_cold(block);
            }
            e.update_at(address, op, value, rest).map(|()| Operand::unit())
        };
        self.fork(both, false, in_place, otherwise).map(drop)
    }

    fn call_at(
        &mut self,
        address: ir::Value,
        call: &MutateCall,
        given: &[Operand],
    ) -> Option<Operand> {
        let call = call.clone();
        let result = self.serve_change(address, given, Kinds::ANY, move |mut request| {
            let mut given: SmallVec<[Value; 3]> = request.from(0).map(Value::copy).collect();
            let receiver = request.target.take()?;
            match request.machine() {
                Some(machine) => machine.mutate(&call, receiver, &mut given).ok(),
                None if has_own_method(receiver, &call.function.name) => None,
                None => call.mutator?(receiver, &mut given),
            }
            .map(Answer::New)
        });
        result.map(Operand::from)
    }
}

fn key_of(step: &Step) -> Option<Value> {
    match step {
        Step::Field(property) => Some(property.name.text().clone().into()),
        Step::Index(index) => index.constant(),
    }
}
