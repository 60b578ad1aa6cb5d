//! Writing what the closure gives to the kernel's buffers.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Block, InstBuilder};

use super::Emitter;
use super::layout::Layout;
use super::memory::PLAIN;
use super::operand::Operand;
use super::words::Test;
use crate::ir::{EachMethod, Expr};
use crate::native::kinds::Kinds;
use crate::native::output::{Buffer, Output};
use crate::native::plan::{Entry, Goal};

/// The slot that counts the items that have been made.
pub(super) const ITEM_COUNT: usize = 0;

/// A gap in the code for storing an item. It is filled once the types of all items are known.
pub(super) struct Site {
    gap: Block,
    next: Block,
    item: Operand,
    index: ir::Value,
}

impl Emitter<'_, '_> {
    /// Delivers the value within each branch, as one may give `()` where another gives an array.
    pub(super) fn deliver_each_way(&mut self, expr: &Expr) -> Option<Operand> {
        match expr {
            Expr::Block(statements) if let [others @ .., last] = &statements[..] => {
                self.scoped(|e| e.effects(others).and_then(|()| e.deliver_each_way(last)))
            }
            Expr::If(parts) => self.if_else(parts, Self::deliver_each_way),
            Expr::Switch(switch) => self.switch(switch, Self::deliver_each_way),
            Expr::Routine(call) => self.routine_call(call, true),
            Expr::Each(each) if each.method == EachMethod::Map => self.deliver_mapped(each),
            _ => self.value(expr).and_then(|result| self.deliver(&result)),
        }
    }

    /// Gives `()`.
    pub(super) fn deliver(&mut self, result: &Operand) -> Option<Operand> {
        match (self.pass.spec.goal, result) {
            (Goal::Selection, _) => {
                let is_kept = self.as_condition(result)?;
                let is_kept = self.flag(is_kept);
                let is_kept = self.single(Kinds::BOOL, is_kept);
                self.deliver_item(&is_kept.into())
            }
            (Goal::Rows | Goal::Pairs, Operand::Array(items)) => {
                items.iter().try_fold(Operand::unit(), |_, item| self.deliver_item(item))
            }
            (Goal::Rows | Goal::Pairs, _) if *result == Operand::unit() => Some(Operand::unit()),
            (Goal::Pairs, _) => self.fail(),
            _ => self.deliver_item(result),
        }
    }

    pub(super) fn deliver_item(&mut self, item: &Operand) -> Option<Operand> {
        let goal = self.pass.spec.goal;
        let is_fit = match (goal, item) {
            (Goal::Rows, _) => matches!(item, Operand::Record(..)),
            (Goal::Pair | Goal::Pairs, _) => {
                matches!(item, Operand::Array(pair) if pair.len() == 2)
            }
            _ => true,
        };
        if !is_fit || !is_plain(item) {
            return self.fail();
        }
        let (item, index) = (self.lasting(item)?, self.demand_int(&self.slot(ITEM_COUNT))?);
        if goal.makes_many() {
            let capacity = self.entry(Entry::Capacity);
            let is_full =
                self.cursor.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, capacity);
            self.forbid(Test::Flag(is_full))?;
        }
        self.commit();
        let (gap, next) = (self.block(), self.new_block());
        self.sites.push(Site { gap, next, item, index });
        self.enter(next);
        let made = self.cursor.ins().iadd_imm_s(index, 1);
        self.path.slots[ITEM_COUNT] = Some(self.of_int(made));
        Some(Operand::unit())
    }

    fn store_source(&mut self, index: ir::Value) {
        self.pass.blueprint.stores_sources = true;
        let sources = self.entry(Entry::Sources);
        let place = self.element(sources, index, 4);
        self.cursor.ins().istore32(PLAIN, self.row, place, 0);
    }

    pub(super) fn store_results(&mut self) {
        let sites = std::mem::take(&mut self.sites);
        let Some(base) = sites.first().map(|site| site.item.clone()) else {
            // No row gives anything, but what is not given must still have the right form.
            self.pass.blueprint.output = Output::Array(vec![Output::default(), Output::default()]);
            return;
        };
        let mut layout = Layout::Same;
        sites.iter().for_each(|site| self.widen(&mut layout, &base, &site.item));
        self.pass.blueprint.output = self.output(&mut layout, &base);
        for Site { gap, next, item, index } in sites {
            self.enter(gap);
            self.path.failure = None;
            let mut registers = Vec::new();
            if self.pack(&layout, &item, &mut registers).is_none() {
                continue;
            }
            self.commit();
            self.store_item(&registers, index);
            if self.pass.spec.goal.makes_many() {
                self.store_source(index);
            }
            self.jump(next, &[]);
        }
    }

    /// Gives a buffer to each part that is worked out, and has the layout carry just those.
    fn output(&mut self, layout: &mut Layout, base: &Operand) -> Output {
        match (&mut *layout, base) {
            (Layout::Same, &Operand::Input(leaf, row)) if row == self.row && !self.is_fold() => {
                Output::Shared(leaf)
            }
            (Layout::Same, _) if let Some(parts @ [_, ..]) = base.parts() => {
                *layout = Layout::Parts(vec![Layout::Same; parts.len()]);
                self.output(layout, base)
            }
            (Layout::Same, _) if let Some(value) = base.constant() => Output::Constant(value),
            (Layout::Same, _) => {
                *layout = Layout::Word(self.kinds(base), None);
                self.output(layout, base)
            }
            (Layout::Word(kinds, _), _) => {
                self.pass.blueprint.buffers.push(*kinds);
                Output::Stored(self.pass.blueprint.buffers.len() - 1)
            }
            (Layout::Parts(layouts), _) => {
                let parts = layouts.iter_mut().zip(base.parts().unwrap_or_default());
                let outputs = parts.map(|(layout, part)| self.output(layout, part)).collect();
                match base {
                    Operand::Record(shape, _) => Output::Record(shape.clone(), outputs),
                    _ => Output::Array(outputs),
                }
            }
        }
    }

    fn store_item(&mut self, registers: &[ir::Value], index: ir::Value) {
        let mut registers = registers.iter().copied();
        for (buffer, kinds) in self.pass.blueprint.buffers.clone().into_iter().enumerate() {
            let (has_bits, has_bytes) = Buffer::parts(kinds);
            let lists = has_bits.then_some((Entry::Bits(buffer), 8)).into_iter();
            let lists = lists.chain(has_bytes.then_some((Entry::Bytes(buffer), 1)));
            for ((list, bytes), mut register) in lists.zip(&mut registers) {
                if self.cursor.func.dfg.value_type(register).bytes() < bytes {
                    register = self.convert(register, I64);
                }
                let list = self.entry(list);
                let place = self.element(list, index, bytes as i32);
                self.cursor.ins().store(PLAIN, register, place, 0);
            }
        }
    }
}

/// No function or range can be stored, and a list is no quicker to build here than portably.
fn is_plain(operand: &Operand) -> bool {
    !matches!(
        operand,
        Operand::Function(..) | Operand::Range(..) | Operand::List(_) | Operand::Handle
    ) && operand.parts().unwrap_or_default().iter().all(is_plain)
}
