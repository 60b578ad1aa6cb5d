//! The values that native code owns, and how long an address stays valid.
//!
//! A value in a column, a plan or the arena lasts as long as the launch. Any other lies in a home, or
//! within the value of one. A home is a variable's, or else takes the results of one place in the
//! code. It is on the function's stack, or outside it if it is a cell's variable or a method's `this`.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder, StackSlot, StackSlotData, StackSlotKind};
use foldhash::HashMap;
use rhaisin_value::layout::{CHAR, PAYLOAD};

use super::Emitter;
use super::memory::{PLAIN, VALUE_BYTES};
use super::operand::{Operand, Word};
use super::words::Test;
use crate::native::kinds::Kinds;
use crate::native::services::Answer;
use crate::native::stores::{self, MOVABLE};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Borrow {
    /// The bits of the homes of the variables that it may lie within. Several may share a bit.
    pub(super) variables: u64,
    /// It may lie within a result, which is replaced when its code runs again.
    pub(super) is_temporary: bool,
    /// It is the whole value of a home, and nothing else will read it.
    pub(super) is_movable: bool,
}

impl Borrow {
    pub(super) const LASTING: Self = Self { variables: 0, is_temporary: false, is_movable: false };
    pub(super) const RESULT: Self = Self { variables: 0, is_temporary: true, is_movable: true };

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            variables: self.variables | other.variables,
            is_temporary: self.is_temporary || other.is_temporary,
            is_movable: self.is_movable && other.is_movable,
        }
    }

    /// That of a part of the value.
    pub(super) fn within(self) -> Self {
        self.or(Self::LASTING)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Stack(i32),
    Outside(ir::Value),
}

#[derive(Clone, Copy)]
pub(super) struct Home {
    pub(super) location: Location,
    pub(super) bit: u64,
}

#[derive(Default)]
pub(super) struct Homes {
    stack: Option<StackSlot>,
    on_stack: i32,
    bits_given: u32,
    /// That of each of the path's slots, once it has needed one.
    pub(super) of_slots: Vec<Option<Home>>,
    /// The bits of the words that are known to be in a home if they are boxed.
    pub(super) residents: HashMap<ir::Value, Location>,
}

impl Homes {
    pub(super) fn of(&self, slot: usize) -> Option<Home> {
        self.of_slots.get(slot).copied().flatten()
    }

    pub(super) fn set(&mut self, slot: usize, home: Home) {
        self.of_slots.resize(self.of_slots.len().max(slot + 1), None);
        self.of_slots[slot] = Some(home);
    }

    pub(super) fn new_bit(&mut self) -> u64 {
        self.bits_given += 1;
        1_u64.rotate_left(self.bits_given)
    }
}

impl Emitter<'_, '_> {
    pub(super) fn new_location(&mut self) -> Location {
        let empty = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3);
        let function = &mut *self.cursor.func;
        let stack =
            *self.homes.stack.get_or_insert_with(|| function.create_sized_stack_slot(empty));
        function.sized_stack_slots[stack].size += VALUE_BYTES as u32;
        self.homes.on_stack += 1;
        Location::Stack((self.homes.on_stack - 1) * VALUE_BYTES)
    }

    pub(super) fn address_of(&mut self, location: Location) -> ir::Value {
        match (location, self.homes.stack) {
            (Location::Stack(offset), Some(stack)) => {
                self.cursor.ins().stack_addr(I64, stack, offset)
            }
            (Location::Outside(address), _) => address,
            (Location::Stack(_), None) => unreachable!("a home on the stack has made room there"),
        }
    }

    /// The address of a home for the results of the code at hand.
    pub(super) fn result_home(&mut self) -> ir::Value {
        let location = self.new_location();
        self.address_of(location)
    }

    /// Fills the homes with `()`, at the start of a function that has been written.
    pub(super) fn open_homes(&mut self, entry: Block) {
        self.cursor.goto_first_insertion_point(entry);
        for index in 0..self.homes.on_stack {
            let (unit, address) = (self.int(0), self.address_of(Location::Stack(0)));
            self.cursor.ins().store(PLAIN, unit, address, index * VALUE_BYTES);
        }
    }

    /// For each way out of a function, once all its other code has been written.
    pub(super) fn close_homes(&mut self) {
        if self.homes.on_stack > 0 {
            let all = [self.address_of(Location::Stack(0)), self.int(self.homes.on_stack.into())];
            self.call_rust(stores::release as *const (), &all, I8);
        }
    }

    /// Whether a new value goes to the arena, which is for code that runs once for each row.
    pub(super) fn uses_arena(&self) -> bool {
        let inner_loops = self.loops.iter().filter(|exits| exits.repeats).count();
        !self.is_cell() && !self.is_recursive && inner_loops <= usize::from(self.is_fold())
    }

    /// A copy that no change to the variables with these bits can touch.
    pub(super) fn detach(&mut self, operand: Operand, variables: u64) -> Option<Operand> {
        if operand.borrow().variables & variables == 0 {
            return Some(operand);
        }
        let word = self.word(&operand)?;
        if word.borrow.variables == 0 {
            return Some(word.into());
        }
        let address = self.result_home();
        self.put(address, word)?;
        Some(self.word_at(word, address, Borrow::RESULT).into())
    }

    /// The same value, with copies in the arena of all that would not last.
    pub(super) fn lasting(&mut self, operand: &Operand) -> Option<Operand> {
        match operand {
            _ if operand.borrow() == Borrow::LASTING => Some(operand.clone()),
            Operand::Record(_, parts) | Operand::Array(parts) => {
                let parts = parts.iter().map(|part| self.lasting(part)).collect::<Option<_>>()?;
                Some(operand.with_parts(parts))
            }
            _ => {
                let kinds = self.kinds(operand);
                let copy = self.serve_lasting(std::slice::from_ref(operand), kinds, |request| {
                    Some(Answer::New(request.get(0).copy()))
                });
                copy.map(Operand::from)
            }
        }
    }

    /// The word of a value that has been put at an address.
    pub(super) fn word_at(&mut self, word: Word, address: ir::Value, borrow: Borrow) -> Word {
        let bits = match self.is(word, Kinds::BOXED) {
            Test::Fixed(false) => return word,
            Test::Fixed(true) => address,
            Test::Flag(is_boxed) => self.cursor.ins().select(is_boxed, address, word.bits),
        };
        Word { bits, borrow, ..word }
    }

    /// Replaces the value at an address. The word may lie within that.
    pub(super) fn put(&mut self, address: ir::Value, word: Word) -> Option<()> {
        self.commit();
        let (slow, done) = (self.new_block(), self.new_block());
        if word.kinds == Kinds::BOXED {
            self.jump(slow, &[]);
        } else {
            let variant = self.cursor.ins().load(I64, PLAIN, address, 0);
            let is_plain = self.compare_ints(IntCC::UnsignedLessThanOrEqual, variant, CHAR);
            let is_scalar = self.is(word, word.kinds - Kinds::BOXED);
            self.cursor.func.layout.set_cold(slow);
            self.guard(is_plain, slow);
            self.guard(is_scalar, slow);
            self.write_scalar(address, word, true);
            self.jump(done, &[]);
        }
        self.enter(slow);
        if word.kinds.meets(Kinds::BOXED) {
            let is_there = Test::Flag(self.cursor.ins().icmp(IntCC::Equal, word.bits, address));
            let is_boxed = self.is(word, Kinds::BOXED);
            let is_done = self.both(is_boxed, is_there);
            let goes_on = self.not(is_done);
            self.guard(goes_on, done);
        }
        self.call_store(stores::store as *const (), address, word)?;
        self.jump(done, &[]);
        self.enter(done);
        Some(())
    }

    /// For a place whose value owns nothing.
    pub(super) fn write_scalar(&mut self, address: ir::Value, word: Word, with_tag: bool) {
        if with_tag {
            let tag = self.convert(word.tag, I64);
            self.cursor.ins().store(PLAIN, tag, address, 0);
        }
        self.cursor.ins().store(PLAIN, word.bits, address, PAYLOAD);
    }

    /// Calls one of the [`stores`].
    pub(super) fn call_store(
        &mut self,
        store: *const (),
        address: ir::Value,
        word: Word,
    ) -> Option<()> {
        let (tag, bits) = (self.convert(word.tag, I64), self.convert(word.bits, I64));
        let tag = self.cursor.ins().iadd_imm_s(tag, MOVABLE * i64::from(word.borrow.is_movable));
        let is_done = self.call_rust(store, &[address, tag, bits], I8);
        self.require(Test::Flag(is_done))?;
        self.commit();
        Some(())
    }
}
