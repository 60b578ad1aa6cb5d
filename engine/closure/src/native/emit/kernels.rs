//! The loop over rows around a closure.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder};

use super::Emitter;
use super::functions::MAX_INLINED;
use super::loops::Count;
use super::memory::{FIXED, PLAIN};
use super::operand::{ALL_PARTS, Operand};
use super::results::ITEM_COUNT;
use crate::native::plan::{Entry, Form, Goal};

const ROWS_A_ROUND: i64 = 4;
/// In instructions, with those of the loop.
const SHORT_FOLD: usize = 60;

impl Emitter<'_, '_> {
    pub(super) fn kernel(&mut self) {
        let (start, end, none) = (self.parameters[1], self.parameters[2], self.int(0));
        let (header, at_header) = self.block_with(&[I64; 2]);
        let (exit, at_exit) = self.block_with(&[I64; 2]);
        self.jump(header, &[start, none]);

        self.enter(header);
        self.row = at_header[0];
        self.path.slots = vec![Some(self.of_int(at_header[1]))];
        if let Some(made) = self.one_row().and_then(|_| self.demand_int(&self.slot(ITEM_COUNT))) {
            self.commit();
            let next = self.cursor.ins().iadd_imm_s(at_header[0], 1);
            let goes_on = self.cursor.ins().icmp(IntCC::UnsignedLessThan, next, end);
            let state = [next, made].map(BlockArg::Value);
            self.cursor.ins().brif(goes_on, header, &state, exit, &state);
            self.pass.blueprint.is_passable = true;
        }
        self.store_results();

        self.enter(self.bailout);
        self.jump(exit, &at_header);
        self.enter(exit);
        self.close_homes();
        self.cursor.ins().store(PLAIN, at_exit[1], self.parameters[0], 0);
        self.cursor.ins().return_(&at_exit[..1]);
    }

    fn one_row(&mut self) -> Option<Operand> {
        let spec = self.pass.spec;
        // Whatever comes near Rhai's limit on the depth of calls is left for Rhai to judge.
        let Some(calls_left) = spec.calls_left.checked_sub(MAX_INLINED) else {
            return self.fail();
        };
        self.calls_left = self.entry(Entry::Constant(calls_left as u64));
        let result = match (spec.goal, spec.forms) {
            (Goal::Cell, _) => return self.piece(),
            (Goal::Fold, [total, items]) => {
                let total = self.input(total, self.row);
                self.fold_range(total, items)?
            }
            (Goal::Totals, [items]) => {
                let [first, to] = self.starts();
                let row_at = |e: &mut Self, position| e.load_index(Entry::Order, position);
                let (row, from) = (row_at(self, first), self.cursor.ins().iadd_imm_s(first, 1));
                let total = self.input(items, row);
                self.fold(total, items, Count::between(from, to), row_at)?
            }
            (goal, forms) => {
                let mut arguments: Vec<_> =
                    forms.iter().map(|form| self.input(form, self.row)).collect();
                if let (Goal::Acts(_), [handle, ..]) = (goal, &mut arguments[..]) {
                    self.temporary(std::mem::replace(handle, Operand::Handle));
                    return self.call_closure(&arguments, false);
                } else if goal.makes_many() {
                    return self.call_closure(&arguments, true);
                }
                self.call_closure(&arguments, false)?
            }
        };
        self.deliver(&result)
    }

    fn call_closure(&mut self, arguments: &[Operand], delivers: bool) -> Option<Operand> {
        let leading = self.pass.spec.leading;
        let leading = leading.iter().map(|value| Operand::known(value, false, ALL_PARTS));
        self.call(self.program.root, leading.chain(arguments.iter().cloned()).collect(), delivers)
    }

    /// The entries of [`Entry::Starts`] from this row's on.
    fn starts<const N: usize>(&mut self) -> [ir::Value; N] {
        std::array::from_fn(|offset| {
            let position = self.cursor.ins().iadd_imm_s(self.row, offset as i64);
            self.load_index(Entry::Starts, position)
        })
    }

    fn load_index(&mut self, list: Entry, position: ir::Value) -> ir::Value {
        let list = self.entry(list);
        let place = self.element(list, position, 4);
        self.cursor.ins().uload32(FIXED, place, 0)
    }

    /// A short closure takes several rows a round, as the loop's own work would outweigh it.
    fn fold_range(&mut self, mut total: Operand, items: &Form) -> Option<Operand> {
        let [mut from, to, step] = self.starts();
        if self.pass.findings.is_short_fold {
            let stride = self.cursor.ins().imul_imm_s(step, ROWS_A_ROUND);
            let span = self.cursor.ins().isub(to, from);
            let rest = self.cursor.ins().srem(span, stride);
            let end = self.cursor.ins().isub(to, rest);
            let count = Count { step: Some(stride), polls: false, ..Count::between(from, end) };
            total = self.count(0, count, total, |e, first, total| {
                (0..ROWS_A_ROUND).try_fold(total, |total, turn| {
                    let offset = e.cursor.ins().imul_imm_s(step, turn);
                    let row = e.cursor.ins().iadd(first, offset);
                    let arguments = [total, e.input(items, row)];
                    e.call_closure(&arguments, false)
                })
            })?;
            from = end;
        }
        let before = self.cursor.func.dfg.num_insts();
        let count = Count { step: Some(step), ..Count::between(from, to) };
        let total = self.fold(total, items, count, |_, position| position)?;
        let findings = &mut *self.pass.findings;
        // Only types that have settled show how long the code is.
        if !findings.have_grown
            && !findings.is_short_fold
            && self.cursor.func.dfg.num_insts() - before <= SHORT_FOLD
        {
            (findings.is_short_fold, findings.have_grown) = (true, true);
        }
        Some(total)
    }

    fn fold(
        &mut self,
        total: Operand,
        items: &Form,
        count: Count,
        row_at: fn(&mut Self, ir::Value) -> ir::Value,
    ) -> Option<Operand> {
        self.count(0, Count { polls: false, ..count }, total, |e, position, total| {
            let row = row_at(e, position);
            let arguments = [total, e.input(items, row)];
            e.call_closure(&arguments, false)
        })
    }
}
