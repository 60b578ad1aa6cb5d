//! The table, and calls out of native code.

use std::any::Any;
use std::sync::Arc;

use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Type};
use rhaisin_value::Value;

use super::homes::Borrow;
use super::operand::{Operand, Word};
use super::words::{Test, type_for};
use super::{Emitter, signature};
use crate::builtins::BinaryOp;
use crate::native::kinds::{Kinds, address};
use crate::native::plan::Entry;
use crate::native::services::{Answer, BITS_OFFSET, CELL_BYTES, Request, Serve, Service};

pub(super) const PLAIN: MemFlagsData = MemFlagsData::trusted();
/// For a word that may start at any byte, as in an array of booleans.
pub(super) const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();
/// For memory that does not change during a launch.
pub(super) const FIXED: MemFlagsData = PLAIN.with_readonly();
/// For such memory at an address that is valid wherever it can be computed.
pub(super) const ANYWHERE: MemFlagsData = FIXED.with_can_move();

pub(super) const VALUE_BYTES: i32 = size_of::<Value>() as i32;

/// Where a service puts a new value that is boxed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    Arena,
    Home,
}

impl Keep {
    pub(super) fn borrow(self) -> Borrow {
        if self == Self::Arena { Borrow::LASTING } else { Borrow::RESULT }
    }
}

impl Emitter<'_, '_> {
    pub(super) fn entry(&mut self, entry: Entry) -> ir::Value {
        self.entry_as(I64, entry)
    }

    pub(super) fn entry_as(&mut self, ty: Type, entry: Entry) -> ir::Value {
        let offset = self.offset_of(entry);
        self.cursor.ins().load(ty, ANYWHERE, self.parameters[0], offset)
    }

    pub(super) fn offset_of(&mut self, entry: Entry) -> i32 {
        let table = &mut self.pass.blueprint.table;
        // Constants that happen to be equal stay apart, or the code would depend on that.
        let known = match entry {
            Entry::Constant(_) => None,
            _ => table.iter().position(|known| *known == entry),
        };
        table.extend(known.is_none().then_some(entry));
        8 * known.unwrap_or(table.len() - 1) as i32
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

    pub(super) fn keeping(&self) -> Keep {
        if self.uses_arena() { Keep::Arena } else { Keep::Home }
    }

    /// Has Rust work out a new value. The row is given up unless that is of one of the kinds.
    pub(super) fn serve<F>(
        &mut self,
        arguments: &[Operand],
        answers: Kinds,
        serve: F,
    ) -> Option<Word>
    where
        F: for<'v> Fn(Request<'v, '_>) -> Option<Answer<'v>> + Send + Sync + 'static,
    {
        self.serve_in(self.keeping(), None, arguments, Service { serve, answers })
    }

    /// As [`Self::serve`], wherever it is called.
    pub(super) fn serve_lasting<F>(
        &mut self,
        arguments: &[Operand],
        answers: Kinds,
        serve: F,
    ) -> Option<Word>
    where
        F: for<'v> Fn(Request<'v, '_>) -> Option<Answer<'v>> + Send + Sync + 'static,
    {
        self.serve_in(Keep::Arena, None, arguments, Service { serve, answers })
    }

    /// As [`Self::serve`], with the address of a value for it to change.
    pub(super) fn serve_change<F>(
        &mut self,
        target: ir::Value,
        arguments: &[Operand],
        answers: Kinds,
        serve: F,
    ) -> Option<Word>
    where
        F: for<'v> Fn(Request<'v, '_>) -> Option<Answer<'v>> + Send + Sync + 'static,
    {
        self.serve_in(self.keeping(), Some(target), arguments, Service { serve, answers })
    }

    /// Gives the address of the answer, which may be a part of an argument.
    pub(super) fn serve_address<F>(
        &mut self,
        arguments: &[Operand],
        keep: Keep,
        serve: F,
    ) -> Option<ir::Value>
    where
        F: for<'v> Fn(Request<'v, '_>) -> Option<Answer<'v>> + Send + Sync + 'static,
    {
        let cell =
            self.call_service(keep, None, arguments, Service { serve, answers: Kinds::ANY })?;
        let [tag, bits] = [0, BITS_OFFSET].map(|at| self.cursor.ins().load(I64, PLAIN, cell, at));
        let boxed = self.int(Kinds::BOXED.tag().into());
        let is_scalar = self.cursor.ins().isub(tag, boxed);
        Some(self.cursor.ins().select(is_scalar, cell, bits))
    }

    pub(super) fn serve_operator(
        &mut self,
        op: BinaryOp,
        sides: &[Operand],
        answers: Kinds,
    ) -> Option<Word> {
        self.serve(sides, answers, move |mut request| {
            let (left, right) = (request.get(0).clone(), request.get(1).clone());
            match request.machine() {
                Some(machine) => machine.operate(op, left, right).ok(),
                None => op.apply(left, right),
            }
            .map(Answer::New)
        })
    }

    pub(super) fn serve_in<F: Serve>(
        &mut self,
        keep: Keep,
        target: Option<ir::Value>,
        arguments: &[Operand],
        service: Service<F>,
    ) -> Option<Word> {
        let answers = service.answers;
        let cell = self.call_service(keep, target, arguments, service)?;
        let tag = self.cursor.ins().load(I8, PLAIN, cell, 0);
        let bits = self.cursor.ins().load(type_for(answers), PLAIN, cell, BITS_OFFSET);
        Some(self.as_kinds(Word { kinds: answers, tag, bits, borrow: keep.borrow() }, answers))
    }

    /// Gives the address of the cell with the answer.
    fn call_service<F: Serve>(
        &mut self,
        keep: Keep,
        target: Option<ir::Value>,
        arguments: &[Operand],
        service: Service<F>,
    ) -> Option<ir::Value> {
        let words: Vec<Word> = arguments.iter().map(|a| self.word(a)).collect::<Option<_>>()?;
        // A service may be slow, and a kernel has thousands of rows.
        if !self.is_cell() {
            self.poll()?;
        }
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
        let needs_home = keep == Keep::Home && service.answers.meets(Kinds::BOXED);
        let (count, none) = (self.int(words.len() as i64), self.int(0));
        let (home, target) =
            (if needs_home { self.result_home() } else { none }, target.unwrap_or(none));
        let given = [self.keep(service), self.entry(Entry::Arena), cells, count, home, target];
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
