//! Reading and changing packed arrays. Only a cell has them, and a service does what is rare.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Block, InstBuilder};
use rhaisin_value::Value;
use rhaisin_value::layout::*;

use super::Emitter;
use super::heap::Spot;
use super::homes::Borrow;
use super::memory::PLAIN;
use super::operand::{Operand, Word};
use super::words::Test;
use crate::builtins::{BinaryOp, assign_item};
use crate::native::kinds::Kinds;
use crate::native::services::Answer;

const PACKABLE: [Kinds; 3] = [Kinds::FLOAT, Kinds::INT, Kinds::BOOL];

impl Emitter<'_, '_> {
    /// Whether code for packed arrays could be of use for items of these kinds.
    pub(super) fn may_be_packed(&self, kinds: Kinds) -> bool {
        self.is_cell() && PACKABLE.iter().any(|&kind| kinds.meets(kind))
    }

    /// For the address of an array, gives that of its first item. If it is packed, goes to `otherwise`.
    pub(super) fn first_value(&mut self, array: ir::Value, otherwise: Block) -> ir::Value {
        let first = self.read_word(array, PAYLOAD);
        let has_values = self.compare_ints(IntCC::NotEqual, first, 0);
        self.guard(has_values, otherwise);
        first
    }

    /// Goes to `slow` unless a packed array has an item at the index.
    pub(super) fn packed_item(&mut self, array: ir::Value, index: ir::Value, slow: Block) -> Spot {
        let packed = self.read_word(array, PACKED);
        self.guard_below(index, packed, PACKED_LENGTH, slow);
        let shift = self.read_word(packed, PACKED_SHIFT);
        let (first, offset) = (self.first_packed(packed), self.cursor.ins().ishl(index, shift));
        Spot { address: self.cursor.ins().iadd(first.address, offset), ..first }
    }

    pub(super) fn first_packed(&mut self, packed: ir::Value) -> Spot {
        let first = self.read_word(packed, PACKED_FIRST);
        Spot {
            variant: self.cursor.ins().iadd_imm_s(packed, i64::from(PACKED_VARIANT)),
            address: self.cursor.ins().iadd_imm_s(first, -i64::from(PAYLOAD)),
        }
    }

    /// Whether there is a map at the address, or an array whose items are held as values.
    pub(super) fn has_values(&mut self, whole: ir::Value) -> Test {
        let (is_array, is_record) = (self.is_variant(whole, ARRAY), self.is_variant(whole, RECORD));
        let (is_either, payload) =
            (self.either(is_array, is_record), self.read_word(whole, PAYLOAD));
        let is_plain = self.compare_ints(IntCC::NotEqual, payload, 0);
        self.both(is_either, is_plain)
    }

    /// `whole[index] op= value`, where the test of [`Self::has_values`] has failed.
    pub(super) fn assign_copied_item(
        &mut self,
        whole: ir::Value,
        index: Word,
        op: Option<BinaryOp>,
        value: Word,
    ) -> Option<Operand> {
        self.commit();
        let done = self.new_block();
        // An integer may be added to a float.
        let keeps_floats = op.is_some_and(BinaryOp::keeps_floats);
        let suits = |kind: &Kinds| match (op, *kind) {
            (None, _) => value.kinds.meets(*kind),
            (_, Kinds::FLOAT) => keeps_floats && value.kinds.meets(Kinds::NUMBER),
            _ => *kind == Kinds::INT && value.kinds.meets(Kinds::INT),
        };
        let may_be_quick = self.is_cell() && index.kinds.meets(Kinds::INT);
        for kind in PACKABLE.into_iter().filter(suits).filter(|_| may_be_quick) {
            let next = self.new_block();
            let given = if keeps_floats && kind == Kinds::FLOAT { Kinds::NUMBER } else { kind };
            let tests =
                [self.is(index, Kinds::INT), self.is(value, given), self.is_variant(whole, ARRAY)];
            tests.into_iter().for_each(|test| self.guard(test, next));
            let (packed, index) = (self.writable(whole, kind, next), self.convert(index.bits, I64));
            self.guard_below(index, packed, PACKED_LENGTH, next);
            let (place, mut new) = (
                self.packed_place(packed, index, kind),
                Some(self.as_kinds(value, value.kinds & given)),
            );
            if let (Some(op), Some(value)) = (op, new) {
                let old = self.load(place, kind, Borrow::LASTING);
                new = self
                    .binary(op, &old.into(), &value.into(), false)
                    .and_then(|new| self.demand(&new, kind));
            }
            if let Some(new) = new {
                self.commit();
                self.write_scalar(place, new, false);
                self.jump(done, &[]);
            }
            self.enter(next);
            self.path.failure = None;
        }
        let block = self.block();
        self.cursor.func.layout.set_cold(block);
        let given = [index.into(), value.into()];
        self.serve_change(whole, &given, Kinds::UNIT, move |mut request| {
            let (target, index, value) = (request.target.take()?, request.get(0), request.get(1));
            if assign_item(target, index, op, value.copy()).is_none() {
                request.machine()?.defer_at("assigning an item", &[target, index]);
                return None;
            }
            Some(Answer::New(Value::Unit))
        })
        .inspect(|_| self.jump(done, &[]));
        self.enter(done);
        self.path.failure = None;
        Some(Operand::unit())
    }

    /// For the address of a packed array. It goes to `slow` if the item does not fit in place.
    pub(super) fn push_packed(&mut self, array: ir::Value, item: Word, done: Block, slow: Block) {
        for kind in PACKABLE.into_iter().filter(|&kind| item.kinds.meets(kind)) {
            let (next, is_kind) = (self.new_block(), self.is(item, kind));
            self.guard(is_kind, next);
            let packed = self.writable(array, kind, slow);
            let length = self.read_word(packed, PACKED_LENGTH);
            self.guard_below(length, packed, PACKED_CAPACITY, slow);
            let (place, item) =
                (self.packed_place(packed, length, kind), self.as_kinds(item, kind));
            self.write_scalar(place, item, false);
            let longer = self.cursor.ins().iadd_imm_s(length, 1);
            self.cursor.ins().store(PLAIN, longer, packed, PACKED_LENGTH);
            self.jump(done, &[]);
            self.enter(next);
        }
        self.jump(slow, &[]);
    }

    /// Goes to `otherwise` unless a packed array has items of this kind, which are its alone.
    fn writable(&mut self, array: ir::Value, kind: Kinds, otherwise: Block) -> ir::Value {
        let packed = self.read_word(array, PACKED);
        self.guard_owner(packed, PACKED_OWNERS, otherwise);
        let variant = self.read_word(packed, PACKED_WRITABLE);
        let is_kind = self.compare_ints(IntCC::Equal, variant, kind.tag().into());
        self.guard(is_kind, otherwise);
        packed
    }

    /// As the address of a [`Spot`].
    fn packed_place(&mut self, packed: ir::Value, index: ir::Value, kind: Kinds) -> ir::Value {
        let first = self.first_packed(packed).address;
        self.element(first, index, if kind == Kinds::BOOL { 1 } else { 8 })
    }

    fn guard_below(&mut self, index: ir::Value, packed: ir::Value, limit: i32, otherwise: Block) {
        let limit = self.read_word(packed, limit);
        let is_below = self.cursor.ins().icmp(IntCC::UnsignedLessThan, index, limit);
        self.guard(Test::Flag(is_below), otherwise);
    }
}
