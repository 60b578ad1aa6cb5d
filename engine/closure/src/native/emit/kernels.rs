//! The loop over rows around a closure.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder};

use super::Emitter;
use super::functions::MOST_INLINED;
use super::layout::Layout;
use super::loops::Count;
use super::memory::{FIXED, PLAIN};
use super::operand::{MOST_LEVELS, Operand};
use super::results::MADE;
use crate::native::plan::{Entry, Goal};

impl Emitter<'_, '_> {
    pub(super) fn kernel(&mut self) {
        let (start, end, none) = (self.parameters[1], self.parameters[2], self.int(0));
        let (header, at_header) = self.block_with(&[I64; 2]);
        let (exit, at_exit) = self.block_with(&[I64; 2]);
        self.jump(header, &[start, none]);

        self.enter(header);
        self.row = at_header[0];
        self.path.slots = vec![Some(self.of_int(at_header[1]))];
        if let Some(made) = self.one_row().and_then(|_| self.demand_int(&self.slot(MADE))) {
            self.commit();
            let next = self.cursor.ins().iadd_imm_s(at_header[0], 1);
            let goes_on = self.cursor.ins().icmp(IntCC::UnsignedLessThan, next, end);
            let state = [next, made].map(BlockArg::Value);
            self.cursor.ins().brif(goes_on, header, &state, exit, &state);
            self.pass.blueprint.is_passable = true;
        }
        self.store_results();

        self.enter(self.retreat);
        self.jump(exit, &at_header);
        self.enter(exit);
        self.cursor.ins().store(PLAIN, at_exit[1], self.parameters[0], 0);
        self.cursor.ins().return_(&at_exit[..1]);
    }

    fn one_row(&mut self) -> Option<Operand> {
        let brief = self.pass.brief;
        // Whatever comes near Rhai's limit on the depth of calls is left for Rhai to judge.
        let Some(calls_left) =
            self.program.calls_left(brief.closure.engine).checked_sub(MOST_INLINED)
        else {
            return self.fail();
        };
        self.calls_left = self.entry(Entry::Constant(calls_left as u64));
        let arguments: Vec<_> = brief.forms.iter().map(Operand::input).collect();
        let result = match (brief.goal, &arguments[..]) {
            (Goal::Fold, [total, item]) => {
                let (total, [from, to, step]) = (self.load_all(total)?, self.starts());
                let count = Count { step: Some(step), ..Count::between(from, to) };
                self.fold(total, item, count, |_, position| position)?
            }
            (Goal::Totals, [item]) => {
                let [first, to] = self.starts();
                self.row = self.load_index(Entry::Order, first);
                let (total, from) = (self.load_all(item)?, self.cursor.ins().iadd_imm_s(first, 1));
                self.fold(total, item, Count::between(from, to), |e, position| {
                    e.load_index(Entry::Order, position)
                })?
            }
            (Goal::Rows | Goal::Pairs, _) => return self.call_closure(&arguments, true),
            _ => self.call_closure(&arguments, false)?,
        };
        self.deliver(&result)
    }

    fn call_closure(&mut self, arguments: &[Operand], delivers: bool) -> Option<Operand> {
        let leading = &self.pass.brief.closure.function.leading;
        let leading = leading.iter().map(|value| Operand::known(value, false, MOST_LEVELS));
        self.call(0, leading.chain(arguments.iter().cloned()).collect(), delivers)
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

    fn fold(
        &mut self,
        total: Operand,
        item: &Operand,
        count: Count,
        row_at: fn(&mut Self, ir::Value) -> ir::Value,
    ) -> Option<Operand> {
        self.count(0, Count { polls: false, ..count }, total, |e, position, total| {
            e.row = row_at(e, position);
            let total = e.call_closure(&[total, item.clone()], false)?;
            e.load_all(&total)
        })
    }

    /// The same value with no part left in a column, so that it outlasts its row.
    fn load_all(&mut self, operand: &Operand) -> Option<Operand> {
        let (mut layout, mut registers) = (Layout::spread_over(operand), Vec::new());
        self.widen(&mut layout, operand, operand);
        self.pack(&layout, operand, &mut registers)?;
        Some(self.unpack(&layout, operand, &mut &registers[..]))
    }
}
