//! The table, values in memory, and calls out of native code.

use std::any::Any;
use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Type};
use rhaisin_value::Value;

use super::operand::{Operand, Word};
use super::words::{Test, type_for};
use super::{Emitter, signature};
use crate::builtins::BinaryOp;
use crate::native::kinds::{Kinds, address};
use crate::native::plan::Entry;
use crate::native::services::{
    Answer, BITS_OFFSET, CELL_BYTES, LENGTH_OFFSET, Request, Serve, Service,
};

pub(super) const PLAIN: MemFlagsData = MemFlagsData::trusted();
/// For memory that does not change during a launch.
pub(super) const FIXED: MemFlagsData = PLAIN.with_readonly();
/// For such memory at an address that is valid wherever it can be computed.
pub(super) const ANYWHERE: MemFlagsData = FIXED.with_can_move();

/// The items of an array in memory.
#[derive(Clone, Copy)]
pub(super) struct Items {
    pub(super) first: ir::Value,
    pub(super) length: ir::Value,
    pub(super) kinds: Kinds,
}

impl Emitter<'_, '_> {
    pub(super) fn entry(&mut self, entry: Entry) -> ir::Value {
        self.entry_as(I64, entry)
    }

    pub(super) fn entry_as(&mut self, ty: Type, entry: Entry) -> ir::Value {
        let table = &mut self.pass.blueprint.table;
        // Constants that happen to be equal stay apart, or the code would depend on that.
        let is_same = |known: &Entry| *known == entry && !matches!(entry, Entry::Constant(_));
        let index = table.iter().position(is_same).unwrap_or_else(|| {
            table.push(entry);
            table.len() - 1
        });
        self.cursor.ins().load(ty, ANYWHERE, self.parameters[0], 8 * index as i32)
    }

    /// The address of something that lives as long as the plan.
    pub(super) fn keep(&mut self, kept: impl Any + Send + Sync) -> ir::Value {
        let kept = Arc::new(kept);
        let entry = Entry::Constant(address(&raw const *kept));
        self.pass.blueprint.kept.push(kept);
        self.entry(entry)
    }

    pub(super) fn element(&mut self, first: ir::Value, index: ir::Value, bytes: i32) -> ir::Value {
        let offset = self.cursor.ins().imul_imm_s(index, i64::from(bytes));
        self.cursor.ins().iadd(first, offset)
    }

    /// One of some `Value`s that lie side by side.
    pub(super) fn load_item(
        &mut self,
        first: ir::Value,
        index: ir::Value,
        kinds: Kinds,
        flags: MemFlagsData,
    ) -> Word {
        let place = self.element(first, index, size_of::<Value>() as i32);
        let (variant, boxed) =
            (self.cursor.ins().load(I8, flags, place, 0), self.tag(Kinds::BOXED));
        let is_boxed = self.cursor.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, variant, boxed);
        let own_bits = self.cursor.ins().load(type_for(kinds), flags, place, BITS_OFFSET);
        let (tag, bits) = match kinds {
            Kinds::BOXED => (boxed, place),
            _ if kinds.meets(Kinds::BOXED) => (
                self.cursor.ins().select(is_boxed, boxed, variant),
                self.cursor.ins().select(is_boxed, place, own_bits),
            ),
            _ => (variant, own_bits),
        };
        self.as_kinds(Word { kinds, tag, bits }, kinds)
    }

    /// Has Rust work something out. The row is given up unless the answer is of one of the kinds.
    pub(super) fn serve<F>(
        &mut self,
        arguments: &[Operand],
        answers: Kinds,
        serve: F,
    ) -> Option<Word>
    where
        F: for<'v> Fn(Request<'v, '_>) -> Option<Answer<'v>> + Send + Sync + 'static,
    {
        let cell = self.call_service(arguments, Service { serve, answers })?;
        let tag = self.cursor.ins().load(I8, PLAIN, cell, 0);
        let bits = self.cursor.ins().load(type_for(answers), PLAIN, cell, BITS_OFFSET);
        Some(self.as_kinds(Word { kinds: answers, tag, bits }, answers))
    }

    pub(super) fn serve_operator(
        &mut self,
        op: BinaryOp,
        sides: &[Operand],
        answers: Kinds,
    ) -> Option<Word> {
        self.serve(sides, answers, move |request| {
            op.apply(request.get(0).clone(), request.get(1).clone()).map(Answer::New)
        })
    }

    /// Gives the row up if the operand is no array.
    pub(super) fn items(&mut self, array: &Operand) -> Option<Items> {
        if let Some(Value::Array(items)) = array.constant() {
            let kinds = items.iter().fold(Kinds::NONE, |all, item| all | Kinds::of(item));
            let view = Items {
                first: self.entry(Entry::Constant(address(items.as_ptr()))),
                length: self.entry(Entry::Constant(items.len() as u64)),
                kinds: if items.is_empty() { Kinds::UNIT } else { kinds },
            };
            self.pass.blueprint.kept.push(Arc::new(items));
            return Some(view);
        }
        fn serve<'v>(request: Request<'v, '_>) -> Option<Answer<'v>> {
            if let Value::Array(items) = request.get(0) { Some(Answer::Items(items)) } else { None }
        }
        let service = Service { serve, answers: Kinds::INT };
        let cell = self.call_service(std::slice::from_ref(array), service)?;
        let [first, length] = [BITS_OFFSET, LENGTH_OFFSET]
            .map(|offset| self.cursor.ins().load(I64, PLAIN, cell, offset));
        Some(Items { first, length, kinds: Kinds::ANY })
    }

    /// Gives the address of the cell with the answer.
    fn call_service<F: Serve>(
        &mut self,
        arguments: &[Operand],
        service: Service<F>,
    ) -> Option<ir::Value> {
        let words: Vec<Word> = arguments.iter().map(|a| self.word(a)).collect::<Option<_>>()?;
        // A service may be slow, and a kernel has thousands of rows.
        self.poll()?;
        self.commit();
        let bytes = CELL_BYTES as u32 * words.len().max(1) as u32;
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 3);
        let slot = self.cursor.func.create_sized_stack_slot(slot);
        let cells = self.cursor.ins().stack_addr(I64, slot, 0);
        for (word, offset) in words.iter().zip((0..).step_by(CELL_BYTES as usize)) {
            let tag = self.convert(word.tag, I64);
            self.cursor.ins().store(PLAIN, tag, cells, offset);
            self.cursor.ins().store(PLAIN, word.bits, cells, offset + BITS_OFFSET);
        }
        let given =
            [self.keep(service), self.entry(Entry::Arena), cells, self.int(words.len() as i64)];
        let is_answered = self.call_rust(Service::<F>::enter as *const (), &given, I8);
        self.require(Test::Flag(is_answered))?;
        self.commit();
        Some(cells)
    }

    /// Calls an `extern "C"` function that takes and gives these types.
    pub(super) fn call_rust(
        &mut self,
        function: *const (),
        arguments: &[ir::Value],
        result: Type,
    ) -> ir::Value {
        let types: Vec<_> = arguments.iter().map(|&a| self.cursor.func.dfg.value_type(a)).collect();
        let signature = signature(self.pass.convention, &types, &[result]);
        let signature = self.cursor.func.import_signature(signature);
        let callee = self.int(address(function) as i64);
        let call = self.cursor.ins().call_indirect(signature, callee, arguments);
        self.cursor.func.dfg.first_result(call)
    }

    /// An interrupt gives the row up, and portable code then sees it.
    pub(super) fn poll(&mut self) -> Option<()> {
        let place = self.entry(Entry::Interrupt);
        let is_raised = self.cursor.ins().atomic_load(I8, PLAIN, place);
        self.forbid(Test::Flag(is_raised))
    }
}
