//! What only the code of a cell has: variables that outlive it, profiles, and portable code to call.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use rhaisin_value::Value;

use super::Emitter;
use super::memory::{PLAIN, VALUE_BYTES};
use super::operand::{ALL_PARTS, Operand, Word};
use super::words::Test;
use crate::ir::Expr;
use crate::is_function;
use crate::lower::slots::RESULT;
use crate::native::kinds::Kinds;
use crate::native::plan::Entry;
use crate::native::services::{Answer, is_early};

impl Emitter<'_, '_> {
    pub(super) fn piece(&mut self) -> Option<Operand> {
        let (root, first) = (self.program.root, self.entry(Entry::Frame));
        self.calls_left = self.entry(Entry::CallsLeft);
        let frame = self.open_frame(root, Vec::new())?;
        for (slot, value) in self.pass.spec.leading.iter().enumerate() {
            let kinds = if self.pass.spec.is_trial { Kinds::ANY } else { Kinds::of(value) };
            self.pass.blueprint.variables.push(kinds);
            if is_function(value) && !self.program.root().parameters[slot].consumed {
                self.path.slots[frame + slot] = Some(Operand::known(value, false, ALL_PARTS));
            } else {
                let address =
                    self.cursor.ins().iadd_imm_s(first, slot as i64 * i64::from(VALUE_BYTES));
                let bit = self.homes.new_bit();
                self.declare_outside(frame + slot, address, bit, kinds);
            }
        }
        let result = self.run_frame(root, frame, false)?;
        self.set_variable(frame + RESULT, result).map(|()| Operand::unit())
    }

    /// A value that is taken to be of the kinds in its profile.
    pub(super) fn observe(&mut self, profile: usize, value: &Expr) -> Option<Operand> {
        let (found, expected) = (self.find(value)?, self.program.profiles[profile].kinds());
        let Some(countdown) = self.pass.spec.speculation else { return self.settle(found) };
        let likely = if expected == Kinds::NONE { Kinds::ANY } else { expected };
        let found = self.locate(found, likely)?;
        self.commit();
        if let Ok((spot, borrow)) = found
            && expected.is_single()
        {
            let variant = self.read_word(spot.variant, 0);
            let relation = if expected == Kinds::BOXED {
                IntCC::UnsignedGreaterThanOrEqual
            } else {
                IntCC::Equal
            };
            let is_expected = self.compare_ints(relation, variant, expected.tag().into());
            self.expect(is_expected, profile, |e| e.load(spot, Kinds::ANY, borrow));
            return Some(self.load(spot, expected, borrow).into());
        }
        let loaded = found.map(|(spot, borrow)| self.load(spot, Kinds::ANY, borrow).into());
        let word = match loaded.unwrap_or_else(|operand| operand) {
            Operand::Word(word) if !word.kinds.is_single() => word,
            known => return Some(known),
        };
        if !word.kinds.meets(expected) {
            self.note(profile, word);
            self.count_down(countdown);
            return Some(word.into());
        }
        let is_expected = self.is(word, expected);
        self.expect(is_expected, profile, |_| word);
        Some(self.as_kinds(word, word.kinds & expected).into())
    }

    /// Unless the test holds, notes the kind of a word and stops.
    fn expect(&mut self, test: Test, profile: usize, word: impl FnOnce(&mut Self) -> Word) {
        let missed = self.new_block();
        self.cursor.func.layout.set_cold(missed);
        self.guard(test, missed);
        let next = self.block();
        self.enter(missed);
        let word = word(self);
        self.note(profile, word);
        self.stop_as_stale();
        self.enter(next);
    }

    fn note(&mut self, profile: usize, word: Word) {
        let (one, tag) = (self.int(1), self.convert(word.tag, I64));
        let kind = self.cursor.ins().ishl(one, tag);
        self.update_entry(Entry::Seen(profile), |e, seen| e.cursor.ins().bor(seen, kind));
    }

    fn count_down(&mut self, from: u64) {
        let left =
            self.update_entry(Entry::Countdown(from), |e, n| e.cursor.ins().iadd_imm_s(n, -1));
        let (over, next) = (self.new_block(), self.new_block());
        self.cursor.func.layout.set_cold(over);
        self.cursor.ins().brif(left, next, &[], over, &[]);
        self.enter(over);
        let arena = self.entry(Entry::Arena);
        let may_stop = self.call_rust(is_early as *const (), &[arena], I8);
        self.guard(Test::Flag(may_stop), next);
        self.stop_as_stale();
        self.enter(next);
    }

    fn stop_as_stale(&mut self) {
        self.update_entry(Entry::IsStale, |e, _| e.int(1));
        self.fail::<()>();
    }

    fn update_entry(
        &mut self,
        entry: Entry,
        update: impl FnOnce(&mut Self, ir::Value) -> ir::Value,
    ) -> ir::Value {
        let (table, offset) = (self.parameters[0], self.offset_of(entry));
        let old = self.cursor.ins().load(I64, PLAIN, table, offset);
        let new = update(self, old);
        self.cursor.ins().store(PLAIN, new, table, offset);
        new
    }

    /// Has portable code run an expression, on the variables that it uses.
    pub(super) fn portably(&mut self, name: &str, expr: &Expr) -> Option<Operand> {
        let (name, known) = (format!("`{name}`"), &mut self.pass.blueprint.portable);
        known.extend((!known.contains(&name)).then_some(name));
        let (mut expr, frame) = (expr.clone(), self.frame);
        let is_in_scope = |slot: &usize| self.path.slots[frame + slot].is_some();
        let mut used = Vec::from_iter(expr.used_slots().into_iter().filter(is_in_scope));
        used.sort_unstable();
        let changes = expr.changed_slots(self.program);
        let (changed, read): (Vec<_>, Vec<_>) =
            used.into_iter().partition(|slot| changes.contains(slot));

        let mut arguments = Vec::new();
        for slot in &changed {
            let (address, _) = self.own(frame + slot)?;
            arguments.push(self.of_int(address));
        }
        arguments.extend(read.iter().map(|slot| self.slot(frame + slot)));
        arguments.push(self.calls_left_here());
        let (size, slots) = (self.program.routines[*self.inlined.last()?].slots, changed.clone());
        let result = self.serve(&arguments, Kinds::ANY, move |mut request| {
            let mut frame = vec![Value::Unit; size];
            read.iter()
                .zip(request.from(slots.len()))
                .for_each(|(&slot, v)| frame[slot] = v.clone());
            let calls_left = request.index(slots.len() + read.len())?;
            for (place, &slot) in slots.iter().enumerate() {
                frame[slot] = request.exchange(place, Value::Unit)?;
            }
            let machine = request.machine()?;
            machine.calls_left = calls_left;
            let result = machine.evaluate(&mut frame, &expr);
            for (place, &slot) in slots.iter().enumerate() {
                request.exchange(place, frame[slot].take())?;
            }
            result.ok().map(Answer::New)
        })?;
        changed.iter().for_each(|slot| self.reload(frame + slot, Kinds::ANY));
        Some(result.into())
    }
}
