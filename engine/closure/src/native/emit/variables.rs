//! Declaring and setting variables.
//!
//! A variable borrows its value for as long as that is safe. Before one changes, all that borrow from
//! it get copies of their own, and so does an operand that waits while another is worked out.

use cranelift_codegen::ir;

use super::Emitter;
use super::homes::{Borrow, Home, Location};
use super::operand::{Operand, Word};
use crate::ir::Expr;
use crate::native::kinds::Kinds;

impl Emitter<'_, '_> {
    pub(super) fn local(&mut self, slot: usize) -> Option<Operand> {
        self.path.slots[self.frame + slot].clone().or_else(|| self.fail())
    }

    /// The last use of a variable.
    pub(super) fn take(&mut self, slot: usize) -> Option<Operand> {
        match (self.local(slot)?, self.homes.of(self.frame + slot)) {
            (Operand::Word(word), Some(Home { location: location @ Location::Stack(_), .. }))
                if self.homes.residents.get(&word.bits) == Some(&location) =>
            {
                self.release(self.frame + slot)?;
                self.path.slots[self.frame + slot] = Some(Operand::unit());
                Some(Word { borrow: Borrow::RESULT, ..word }.into())
            }
            (value, _) => Some(value),
        }
    }

    pub(super) fn temporary(&mut self, value: Operand) -> usize {
        self.homes.of_slots.truncate(self.path.slots.len());
        self.path.slots.push(Some(value.kept()));
        self.path.slots.len() - 1
    }

    pub(super) fn slot(&self, slot: usize) -> Operand {
        self.path.slots[slot].clone().unwrap_or_else(Operand::unit)
    }

    pub(super) fn values<'x>(
        &mut self,
        exprs: impl IntoIterator<Item = &'x Expr>,
    ) -> Option<Vec<Operand>> {
        let (mut values, mut waiting) = (Vec::<Operand>::new(), Vec::new());
        for expr in exprs {
            if let Some(last) = values.last().filter(|last| last.borrow().variables != 0) {
                waiting.push((values.len() - 1, self.temporary(last.clone())));
            }
            values.push(self.value(expr)?);
        }
        for &(place, slot) in waiting.iter().rev() {
            values[place] = self.slot(slot);
            self.path.slots.truncate(slot);
        }
        Some(values)
    }

    /// Keeps an operand valid while other code runs, and gives it back.
    pub(super) fn holding<T>(
        &mut self,
        operand: Operand,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(Operand, T)> {
        if operand.borrow().variables == 0 {
            return work(self).map(|result| (operand, result));
        }
        let slot = self.temporary(operand);
        let (result, operand) = (work(self)?, self.slot(slot));
        self.path.slots.truncate(slot);
        Some((operand, result))
    }

    /// The variables that `work` declares end with it.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.declared.len();
        let result = work(self);
        self.forget_since(outer);
        self.declared.truncate(outer);
        result
    }

    pub(super) fn forget_since(&mut self, declared: usize) {
        for &slot in &self.declared[declared..] {
            self.path.slots.get_mut(slot).into_iter().for_each(|variable| *variable = None);
        }
    }

    pub(super) fn declare(&mut self, slot: usize, value: Operand) -> Option<()> {
        self.declared.push(slot);
        self.set_variable(slot, value)
    }

    /// Makes the value at an address a variable, which changes it there.
    pub(super) fn declare_outside(
        &mut self,
        slot: usize,
        address: ir::Value,
        bit: u64,
        kinds: Kinds,
    ) {
        self.homes.set(slot, Home { location: Location::Outside(address), bit });
        self.reload(slot, kinds);
    }

    /// For a variable whose home has been written.
    pub(super) fn reload(&mut self, slot: usize, kinds: Kinds) {
        let home = self.home(slot);
        let address = self.address_of(home.location);
        let word = self.load(address, kinds, Borrow { variables: home.bit, ..Borrow::LASTING });
        self.homes.residents.insert(word.bits, home.location);
        self.path.slots[slot] = Some(word.into());
    }

    /// Whether a variable was declared outside the innermost loop.
    pub(super) fn is_carried(&self, slot: usize) -> bool {
        let innermost = self.loops.iter().rfind(|exits| exits.repeats);
        innermost.is_some_and(|e| slot < e.slots && !self.declared[e.declared..].contains(&slot))
    }

    pub(super) fn set_variable(&mut self, slot: usize, new: Operand) -> Option<()> {
        let (home, borrow) = (self.homes.of(slot), new.borrow());
        let is_outside = home.is_some_and(|home| matches!(home.location, Location::Outside(_)));
        // Where paths meet, a cell has no arena in which to build what they do not agree on.
        let outlives_round = self.is_carried(slot)
            && (borrow != Borrow::LASTING
                || self.is_cell() && !stays_apart(&self.slot(slot), &new));
        if is_outside
            || outlives_round
            || borrow.is_movable
            || home.is_some_and(|home| borrow.variables & home.bit != 0)
        {
            let word = self.word(&new)?;
            self.release(slot)?;
            return self.move_home(slot, word, is_outside);
        }
        self.release(slot)?;
        self.path.slots[slot] = Some(new);
        Some(())
    }

    /// The address at which a variable can be changed, and the bit of its home.
    pub(super) fn own(&mut self, slot: usize) -> Option<(ir::Value, u64)> {
        let (home, word) = (self.home(slot), self.word(&self.slot(slot))?);
        self.release(slot)?;
        if let Location::Stack(_) = home.location {
            self.move_home(slot, word, true)?;
        }
        Some((self.address_of(home.location), home.bit))
    }

    pub(super) fn home(&mut self, slot: usize) -> Home {
        self.homes.of(slot).unwrap_or_else(|| {
            let home = Home { location: self.new_location(), bit: self.homes.new_bit() };
            self.homes.set(slot, home);
            home
        })
    }

    /// Gives each variable that borrows from this one a copy.
    fn release(&mut self, slot: usize) -> Option<()> {
        let Some(Home { bit, .. }) = self.homes.of(slot) else { return Some(()) };
        for other in (0..self.path.slots.len()).filter(|&other| other != slot) {
            let is_outside = |home: Home| matches!(home.location, Location::Outside(_));
            let borrower = self.path.slots[other].clone().filter(|value| {
                value.borrow().variables & bit != 0 && !self.homes.of(other).is_some_and(is_outside)
            });
            if let Some(borrower) = borrower {
                let word = self.word(&borrower)?;
                self.move_home(other, word, false)?;
            }
        }
        Some(())
    }

    /// Nothing may borrow from the variable. A scalar stays in registers, unless `always` is set.
    fn move_home(&mut self, slot: usize, mut word: Word, always: bool) -> Option<()> {
        if always || word.kinds.meets(Kinds::BOXED) {
            let (home, old) = (self.home(slot), self.path.slots[slot].clone());
            let address = self.address_of(home.location);
            let old = old.filter(|_| matches!(home.location, Location::Outside(_)));
            match old
                .map(|old| self.kinds(&old))
                .filter(|&old| !(old | word.kinds).meets(Kinds::BOXED))
            {
                Some(old) => {
                    self.commit();
                    self.write_scalar(address, word, !(old | word.kinds).is_single());
                }
                None if self.homes.residents.get(&word.bits) == Some(&home.location)
                    && (word.kinds == Kinds::BOXED || !always)
                    && word.borrow.variables == home.bit =>
                {
                    self.path.slots[slot] = Some(word.into());
                    return Some(());
                }
                None => self.put(address, word)?,
            }
            word = self.word_at(word, address, Borrow { variables: home.bit, ..Borrow::LASTING });
            self.homes.residents.insert(word.bits, home.location);
        }
        self.path.slots[slot] = Some(word.into());
        Some(())
    }
}

/// Whether a variable can go from one operand to the other with nothing to build.
fn stays_apart(old: &Operand, new: &Operand) -> bool {
    match (old.parts(), new.parts()) {
        (Some(olds), Some(news)) => {
            old.is_built_like(new) && olds.iter().zip(news).all(|(old, new)| stays_apart(old, new))
        }
        _ => matches!(new, Operand::Word(_) | Operand::Known(_)),
    }
}
