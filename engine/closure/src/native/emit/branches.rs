//! Paths that part and meet again.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, Block, BlockArg, InstBuilder, Type};

use super::Emitter;
use super::layout::Layout;
use super::operand::Operand;
use super::words::Test;
use crate::ir::Expr;
use crate::native::kinds::Kinds;

/// What holds at the point that is being emitted.
#[derive(Clone, Default)]
pub(super) struct Path {
    /// `None` for a variable that is not in scope.
    pub(super) slots: Vec<Option<Operand>>,
    /// A flag that is set if the row must be given up.
    pub(super) failure: Option<ir::Value>,
}

/// A path that waits, with its block still open, to be joined to others.
pub(super) struct Edge {
    pub(super) block: Block,
    pub(super) path: Path,
    pub(super) value: Operand,
}

/// How the values of some edges are carried to where they meet.
struct Meeting {
    /// The first edge's slots, and then its value. A slot that any edge lacks is `None`.
    base: Vec<Option<Operand>>,
    layouts: Vec<Layout>,
    /// For each edge that gets there: its last block, and its registers with its failure last.
    arrivals: Vec<(Block, Vec<ir::Value>)>,
    may_have_failed: bool,
}

/// Working out both sides costs less than a wrong guess at a branch, up to about this size.
const MAX_SPECULATED: usize = 80;

impl Emitter<'_, '_> {
    pub(super) fn new_block(&mut self) -> Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        block
    }

    pub(super) fn block_with(&mut self, types: &[Type]) -> (Block, Vec<ir::Value>) {
        let block = self.new_block();
        (
            block,
            types.iter().map(|&ty| self.cursor.func.dfg.append_block_param(block, ty)).collect(),
        )
    }

    pub(super) fn enter(&mut self, block: Block) {
        self.cursor.goto_bottom(block);
    }

    pub(super) fn block(&self) -> Block {
        self.cursor.current_block().expect("the cursor is always in a block")
    }

    pub(super) fn jump(&mut self, block: Block, registers: &[ir::Value]) {
        let arguments: Vec<_> = registers.iter().copied().map(BlockArg::Value).collect();
        self.cursor.ins().jump(block, &arguments);
    }

    pub(super) fn edge(&mut self, value: Operand) -> Edge {
        Edge { block: self.block(), path: self.path.clone(), value }
    }

    pub(super) fn if_else(
        &mut self,
        [condition, then, otherwise]: &[Expr; 3],
        branch: fn(&mut Self, &Expr) -> Option<Operand>,
    ) -> Option<Operand> {
        let test = self.condition(condition)?;
        self.choose(test, |e| branch(e, then), |e| branch(e, otherwise))
    }

    /// `&&`, or with `decisive` as `true`, `||`.
    pub(super) fn logic(&mut self, operands: &[Expr], decisive: bool) -> Option<Operand> {
        let decided = |_: &mut Self| Some(Operand::literal(&decisive.into()));
        match operands {
            [] => Some(Operand::literal(&(!decisive).into())),
            [last] => self.condition(last).map(|test| self.of_test(test)),
            [first, rest @ ..] => match (self.condition(first)?, decisive) {
                (test, true) => self.choose(test, decided, |e| e.logic(rest, decisive)),
                (test, false) => self.choose(test, |e| e.logic(rest, decisive), decided),
            },
        }
    }

    pub(super) fn coalesce(&mut self, operands: &[Expr]) -> Option<Operand> {
        let Some((first, rest)) = operands.split_first() else { return Some(Operand::unit()) };
        let first = self.value(first)?;
        if rest.is_empty() || !self.kinds(&first).meets(Kinds::UNIT) {
            return Some(first);
        }
        let word = self.word(&first)?;
        let is_unit = self.is(word, Kinds::UNIT);
        let present = |e: &mut Self| Some(e.as_kinds(word, word.kinds - Kinds::UNIT).into());
        self.choose(is_unit, |e| e.coalesce(rest), present)
    }

    /// For a test that may be hard to predict.
    pub(super) fn choose(
        &mut self,
        test: Test,
        then: impl FnOnce(&mut Self) -> Option<Operand>,
        otherwise: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        self.fork(test, true, then, otherwise)
    }

    /// With `may_select`, short sides are both worked out, and no branch is taken.
    pub(super) fn fork(
        &mut self,
        test: Test,
        may_select: bool,
        then: impl FnOnce(&mut Self) -> Option<Operand>,
        otherwise: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let flag = match test {
            Test::Fixed(true) => return then(self),
            Test::Fixed(false) => return otherwise(self),
            Test::Flag(flag) => flag,
        };
        self.check_size()?;
        let (origin, path, sides) =
            (self.block(), self.path.clone(), [(); 2].map(|()| self.new_block()));
        self.enter(sides[0]);
        let first = then(self).map(|value| self.edge(value));
        self.path = path;
        self.enter(sides[1]);
        let second = otherwise(self).map(|value| self.edge(value));

        let meeting = self.meeting(first.into_iter().chain(second).collect());
        self.enter(origin);
        match meeting {
            Some(meeting) if may_select && self.can_select(&meeting, sides) => {
                Some(self.select(meeting, flag, sides))
            }
            meeting => {
                self.cursor.ins().brif(flag, sides[0], &[], sides[1], &[]);
                self.join(meeting?)
            }
        }
    }

    pub(super) fn merge(&mut self, edges: Vec<Edge>) -> Option<Operand> {
        self.meeting(edges).and_then(|meeting| self.join(meeting))
    }

    fn meeting(&mut self, edges: Vec<Edge>) -> Option<Meeting> {
        let slots = edges.iter().map(|edge| edge.path.slots.len()).min()?;
        let carried = |edge: &Edge| {
            edge.path.slots[..slots].iter().cloned().chain([Some(edge.value.clone())]).collect()
        };
        let all: Vec<Vec<_>> = edges.iter().map(carried).collect();
        let (mut base, mut layouts) = (all[0].clone(), vec![Layout::Same; slots + 1]);
        for (index, (base, layout)) in base.iter_mut().zip(&mut layouts).enumerate() {
            base.take_if(|_| all.iter().any(|carried| carried[index].is_none()));
            for (base, other) in all.iter().filter_map(|c| base.as_ref().zip(c[index].as_ref())) {
                self.widen(layout, base, other);
            }
        }
        let mut meeting = Meeting { base, layouts, arrivals: Vec::new(), may_have_failed: false };
        for (edge, carried) in edges.into_iter().zip(all) {
            self.enter(edge.block);
            self.path.failure = edge.path.failure;
            let Some(mut registers) = self.pack_all(&meeting.layouts, &carried) else { continue };
            meeting.may_have_failed |= self.path.failure.is_some();
            registers.push(self.flag(self.path.failure.map_or(Test::Fixed(false), Test::Flag)));
            meeting.arrivals.push((self.block(), registers));
        }
        Some(meeting)
    }

    pub(super) fn pack_all(
        &mut self,
        layouts: &[Layout],
        operands: &[Option<Operand>],
    ) -> Option<Vec<ir::Value>> {
        let mut registers = Vec::new();
        for (layout, operand) in layouts.iter().zip(operands) {
            operand.iter().try_for_each(|operand| self.pack(layout, operand, &mut registers))?;
        }
        Some(registers)
    }

    pub(super) fn unpack_all(
        &mut self,
        layouts: &[Layout],
        base: &[Option<Operand>],
        mut registers: &[ir::Value],
    ) -> Vec<Option<Operand>> {
        let slots = layouts.iter().zip(base);
        slots
            .map(|(layout, base)| Some(self.unpack(layout, base.as_ref()?, &mut registers)))
            .collect()
    }

    fn join(&mut self, meeting: Meeting) -> Option<Operand> {
        if let [(block, registers)] = &meeting.arrivals[..] {
            self.enter(*block);
            return Some(self.resume(&meeting, registers));
        }
        meeting.arrivals.first()?;
        let mut types = Vec::new();
        meeting.layouts.iter().for_each(|layout| layout.add_types(&mut types));
        types.push(I8);
        let (joint, registers) = self.block_with(&types);
        for (block, registers) in &meeting.arrivals {
            self.enter(*block);
            self.jump(joint, registers);
        }
        self.enter(joint);
        Some(self.resume(&meeting, &registers))
    }

    fn resume(&mut self, meeting: &Meeting, registers: &[ir::Value]) -> Operand {
        let mut slots = self.unpack_all(&meeting.layouts, &meeting.base, registers);
        let value = slots.pop().flatten().unwrap_or_else(Operand::unit);
        let failure = registers.last().copied().filter(|_| meeting.may_have_failed);
        self.path = Path { slots, failure };
        value
    }

    /// Both sides must be one short block that calls nothing and stores nothing.
    fn can_select(&self, meeting: &Meeting, sides: [Block; 2]) -> bool {
        let function = &*self.cursor.func;
        let [(first, registers), (second, _)] = &meeting.arrivals[..] else { return false };
        let instructions = || sides.iter().flat_map(|&side| function.layout.block_insts(side));
        let is_harmless = |instruction| {
            let opcode: ir::Opcode = function.dfg.insts[instruction].opcode();
            !opcode.is_call() && !opcode.can_store()
        };
        // Floats are selected in integer registers. If the next round waits for them, that is slow.
        let has_floats = registers.iter().any(|&register| function.dfg.value_type(register) == F64);
        [*first, *second] == sides
            && instructions().count() <= MAX_SPECULATED
            && instructions().all(is_harmless)
            && !(has_floats && self.loops.iter().any(|exits| exits.repeats))
    }

    fn select(&mut self, meeting: Meeting, flag: ir::Value, sides: [Block; 2]) -> Operand {
        let origin = self.block();
        let layout = &mut self.cursor.func.layout;
        for side in sides {
            while let Some(instruction) = layout.first_inst(side) {
                layout.remove_inst(instruction);
                layout.append_inst(instruction, origin);
            }
            layout.remove_block(side);
        }
        let pairs = meeting.arrivals[0].1.iter().zip(&meeting.arrivals[1].1);
        let registers: Vec<_> = pairs.map(|(&a, &b)| self.pick(flag, a, b)).collect();
        self.resume(&meeting, &registers)
    }

    /// With no branch, which Cranelift would use to select floats.
    pub(super) fn pick(&mut self, flag: ir::Value, a: ir::Value, b: ir::Value) -> ir::Value {
        let ty = self.cursor.func.dfg.value_type(a);
        let [a, b] = [a, b].map(|side| if ty == F64 { self.convert(side, I64) } else { side });
        let picked = self.cursor.ins().select(flag, a, b);
        self.convert(picked, ty)
    }
}
