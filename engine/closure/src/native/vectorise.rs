//! Gives a kernel whose loop has no branches a second loop of vector instructions.
//!
//! That loop runs first, eight rows a round. At the last few rows, or at a round in which any row
//! may fail, it hands over to the scalar loop, which alone decides what is given up.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, F64X2, I8, I8X16, I16, I16X8, I32X4, I64, I64X2};
use cranelift_codegen::ir::{
    Block, BlockArg, Endianness, Function, Inst, InstBuilder, InstBuilderBase, InstructionData,
    MemFlagsData, Opcode, Type, Value,
};
use foldhash::HashMap;

const LANES: i64 = 2;
const ROUND: i64 = 4 * LANES;

/// Four copies of a longer loop would take longer to compile than they save.
const MAX_INSTRUCTIONS: usize = 2000;

/// Columns are aligned to their items, and not to a vector.
const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

/// The bits of 2⁵² + 2⁵¹. Adding a small integer to them adds it to that float.
const ROUNDING_BIAS: i64 = 0x4338 << 48;

/// The path of one row through the scalar loop.
#[derive(Default)]
struct Trace {
    /// What each parameter of a block is given on that path.
    arguments: HashMap<Value, Value>,
    /// Flags that give the row up.
    failures: Vec<Value>,
    stores: Vec<Inst>,
}

/// Gives `None` if the loop has a branch, a call or an instruction that has no vector form.
pub(super) fn vectorise(scalar: &Function) -> Option<Function> {
    let calls =
        |block| scalar.layout.block_insts(block).any(|i| scalar.dfg.insts[i].opcode().is_call());
    if scalar.layout.blocks().any(calls) || scalar.dfg.num_insts() > MAX_INSTRUCTIONS {
        return None;
    }
    let (mut function, entry) = (scalar.clone(), scalar.layout.entry_block()?);
    let start = scalar.layout.last_inst(entry)?;
    let [(header, first)] = &destinations(scalar, start)[..] else { return None };
    let (trace, exit) = Trace::of(scalar, *header)?;
    let end = scalar.dfg.block_params(entry)[2];

    let [test, body, advance, finish] = [(); 4].map(|()| function.dfg.make_block());
    let state = [(); 2].map(|()| function.dfg.append_block_param(test, I64));
    [test, body, advance, finish]
        .into_iter()
        .for_each(|block| function.layout.insert_block(block, *header));
    function.layout.remove_inst(start);
    let (mut cursor, passed) = (FuncCursor::new(&mut function), state.map(BlockArg::Value));
    cursor.goto_bottom(entry);
    cursor.ins().jump(test, &Vec::from_iter(first.iter().copied().map(BlockArg::Value)));

    cursor.goto_bottom(test);
    let next = state.map(|count| cursor.ins().iadd_imm_s(count, ROUND));
    let fits = cursor.ins().icmp(IntCC::UnsignedLessThanOrEqual, next[0], end);
    cursor.ins().brif(fits, body, &[], finish, &[]);

    cursor.goto_bottom(body);
    let counters = scalar.dfg.block_params(*header).iter().copied().zip(state).collect();
    let may_fail = Lifter::round(&mut cursor, &trace, counters)?;
    cursor.ins().brif(may_fail, *header, &passed, advance, &[]);
    cursor.goto_bottom(advance);
    cursor.ins().jump(test, &next.map(BlockArg::Value));

    cursor.goto_bottom(finish);
    let goes_on = cursor.ins().icmp(IntCC::UnsignedLessThan, state[0], end);
    cursor.ins().brif(goes_on, *header, &passed, exit, &passed);
    Some(function)
}

fn destinations(function: &Function, branch: Inst) -> Vec<(Block, Vec<Value>)> {
    let (dfg, pool) = (&function.dfg, &function.dfg.value_lists);
    let calls = dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
    calls
        .iter()
        .map(|call| (call.block(pool), call.args(pool).filter_map(|a| a.as_value()).collect()))
        .collect()
}

fn constant(function: &Function, value: Value) -> Option<i64> {
    match function.dfg.insts[function.dfg.value_def(value).inst()?] {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits()),
        _ => None,
    }
}

/// The address of a bitmap and a place in it, if `inst` ends `bytes[place >> 3] >> place & 1`.
fn bitmap_read(function: &Function, inst: Inst) -> Option<[Value; 2]> {
    let dfg = &function.dfg;
    let operands = |value, wanted| match dfg.insts[dfg.value_def(value).inst()?] {
        InstructionData::Binary { opcode, args } if opcode == wanted => Some(args),
        _ => None,
    };
    let [shifted, one] = operands(dfg.first_result(inst), Opcode::Band)?;
    let [byte, place] = operands(shifted, Opcode::Ushr)?;
    let load = dfg.insts[dfg.value_def(byte).inst()?];
    let InstructionData::Load { arg: address, .. } = load else { return None };
    let [bytes, offset] = operands(address, Opcode::Iadd)?;
    let [same, three] = operands(offset, Opcode::Ushr)?;
    let is_plain = load.load_store_offset() == Some(0) && load.memflags_data(dfg)?.can_move();
    let constants = [one, three].map(|value| constant(function, value));
    (is_plain && dfg.value_type(byte) == I8 && same == place && constants == [Some(1), Some(3)])
        .then_some([bytes, place])
}

impl Trace {
    /// With the block that follows the loop.
    fn of(function: &Function, header: Block) -> Option<(Self, Block)> {
        let (mut trace, mut block, dfg) = (Self::default(), header, &function.dfg);
        for _ in function.layout.blocks() {
            for inst in function.layout.block_insts(block) {
                match dfg.insts[inst].opcode() {
                    opcode if opcode.is_call() => return None,
                    opcode if opcode.can_store() => trace.stores.push(inst),
                    _ => {}
                }
            }
            let branch = function.layout.last_inst(block)?;
            match (dfg.insts[branch].opcode(), &destinations(function, branch)[..]) {
                (Opcode::Jump, [(next, arguments)]) if *next != header => {
                    trace.arguments.extend(
                        dfg.block_params(*next).iter().copied().zip(arguments.iter().copied()),
                    );
                    block = *next;
                }
                (Opcode::Brif, [(again, counters), (exit, _)]) if *again == header => {
                    let mut counters = counters.iter().zip(dfg.block_params(header));
                    let steps_by_one =
                        counters.all(|(&next, &old)| trace.is_successor(function, next, old));
                    return (steps_by_one && !trace.stores.is_empty()).then_some((trace, *exit));
                }
                (Opcode::Brif, [(bailout, _), (next, _)]) if function.layout.is_cold(*bailout) => {
                    trace.failures.push(dfg.inst_args(branch)[0]);
                    block = *next;
                }
                _ => return None,
            }
        }
        None
    }

    fn resolve(&self, value: Value) -> Value {
        self.arguments.get(&value).map_or(value, |&argument| self.resolve(argument))
    }

    fn is_successor(&self, function: &Function, next: Value, old: Value) -> bool {
        let sum =
            function.dfg.value_def(self.resolve(next)).inst().map(|inst| function.dfg.insts[inst]);
        matches!(sum, Some(InstructionData::Binary { opcode: Opcode::Iadd, args: [count, step] })
            if self.resolve(count) == old && constant(function, step) == Some(1))
    }
}

/// What a scalar value is for the rows of one vector.
#[derive(Clone, Copy)]
enum Lifted {
    Uniform(Value),
    /// That of the first row, and what each further row adds to it.
    Linear(Value, i64),
    /// A byte is widened to a whole lane.
    Lanes(Value),
    /// A flag, as a lane of ones or of zeros.
    Mask(Value),
}

use Lifted::*;

struct Lifter<'l, 'f> {
    cursor: &'l mut FuncCursor<'f>,
    trace: &'l Trace,
    lifted: HashMap<Value, Lifted>,
    /// Where the rows of this vector start in the round.
    first_row: i64,
    /// For each read of a bitmap, the bits of the whole round in every lane.
    bitmaps: HashMap<Inst, Value>,
    /// Set in the lanes that the scalar loop must look at.
    doubts: Vec<Value>,
}

impl<'l, 'f> Lifter<'l, 'f> {
    /// Emits one round, and gives a flag that is set if any of its rows may fail. What it has stored is
    /// then simply stored again.
    fn round(
        cursor: &'l mut FuncCursor<'f>,
        trace: &'l Trace,
        counters: Vec<(Value, Value)>,
    ) -> Option<Value> {
        let (lifted, bitmaps, doubts) = Default::default();
        let mut lifter = Self { cursor, trace, lifted, first_row: 0, bitmaps, doubts };
        let mut flags = HashMap::<Inst, Vec<(Value, Value)>>::default();
        for first in (0..ROUND).step_by(LANES as usize) {
            lifter.lifted.clear();
            lifter.first_row = first;
            for &(old, new) in &counters {
                let count = lifter.cursor.ins().iadd_imm_s(new, first);
                lifter.lifted.insert(old, Linear(count, 1));
            }
            for &store in &trace.stores {
                flags.entry(store).or_default().extend(lifter.store(store)?);
            }
            for &failure in &trace.failures {
                let mask = lifter.mask_of(failure)?;
                lifter.doubts.push(mask);
            }
        }
        trace.stores.iter().for_each(|store| lifter.store_flags(&flags[store]));
        let Self { cursor, doubts, .. } = lifter;
        Some(match doubts.into_iter().reduce(|a, b| cursor.ins().bor(a, b)) {
            Some(doubts) => cursor.ins().vany_true(doubts),
            None => cursor.ins().iconst(I8, 0),
        })
    }

    /// Flags are stored once the whole round has them, so for those it gives the place and the mask.
    fn store(&mut self, store: Inst) -> Option<Option<(Value, Value)>> {
        let data = self.cursor.func.dfg.insts[store];
        let InstructionData::Store { opcode, args: [value, place], .. } = data else { return None };
        let (Linear(place, stride), Some(0)) = (self.lift(place)?, data.load_store_offset()) else {
            return None;
        };
        match (opcode, self.type_of(value), stride, self.lift(value)?) {
            (Opcode::Store, I64 | F64, 8, _) => {
                let lanes = self.lanes_of(value)?;
                self.cursor.ins().store(UNALIGNED, lanes, place, 0);
            }
            (Opcode::Store, I8, 1, Mask(mask)) => return Some(Some((place, mask))),
            (Opcode::Istore32, I64, 4, Linear(first, step)) => {
                for lane in 0..LANES {
                    let number = self.cursor.ins().iadd_imm_s(first, lane * step);
                    self.cursor.ins().istore32(UNALIGNED, number, place, 4 * lane as i32);
                }
            }
            _ => return None,
        }
        Some(None)
    }

    fn store_flags(&mut self, flags: &[(Value, Value)]) {
        let &[(place, a), (_, b), (_, c), (_, d)] = flags else { return };
        let mut narrow = |ty, halves: [Value; 2]| {
            let [low, high] = halves.map(|half| self.cast(ty, half));
            self.cursor.ins().snarrow(low, high)
        };
        let halves = [narrow(I32X4, [a, b]), narrow(I32X4, [c, d])];
        let words = narrow(I32X4, halves);
        let bytes = narrow(I16X8, [words; 2]);
        let bytes = self.cast(I64X2, bytes);
        let bytes = self.cursor.ins().extractlane(bytes, 0);
        let ones = self.cursor.ins().band_imm_s(bytes, 0x0101_0101_0101_0101);
        self.cursor.ins().store(UNALIGNED, ones, place, 0);
    }

    fn lift(&mut self, value: Value) -> Option<Lifted> {
        let value = self.trace.resolve(value);
        if !self.lifted.contains_key(&value) {
            let Some(inst) = self.cursor.func.dfg.value_def(value).inst() else {
                return Some(Uniform(value));
            };
            let (results, lifted) =
                (self.cursor.func.dfg.inst_results(inst).to_vec(), self.lift_inst(inst)?);
            self.lifted.extend(results.into_iter().zip(lifted));
        }
        self.lifted.get(&value).copied()
    }

    fn lift_inst(&mut self, inst: Inst) -> Option<Vec<Lifted>> {
        if let Some(read) = bitmap_read(self.cursor.func, inst) {
            return Some(vec![Mask(self.load_bits(inst, read)?)]);
        }
        let dfg = &self.cursor.func.dfg;
        let (data, ty, given) =
            (dfg.insts[inst], dfg.value_type(dfg.first_result(inst)), dfg.inst_args(inst).to_vec());
        let opcode = data.opcode();
        // The vector loop checks nothing until its end, so it must not do what needs a check first.
        if opcode.can_trap() || opcode.can_load() && !data.memflags_data(dfg)?.can_move() {
            return None;
        }
        let lifted =
            given.iter().map(|&argument| self.lift(argument)).collect::<Option<Vec<_>>>()?;
        let uniform = lifted
            .iter()
            .map(|argument| if let Uniform(same) = *argument { Some(same) } else { None });
        if let Some(arguments) = uniform.collect::<Option<Vec<_>>>() {
            let ty = self.cursor.func.dfg.ctrl_typevar(inst);
            return Some(self.copy(data, ty, &arguments).into_iter().map(Uniform).collect());
        }
        let literal =
            given.get(1).and_then(|&second| constant(self.cursor.func, self.trace.resolve(second)));
        let is_flag = |argument: &Lifted| matches!(argument, Mask(_) | Uniform(_));
        Some(vec![match (opcode, &lifted[..]) {
            (Opcode::Iadd, &[Linear(a, step), Uniform(b)] | &[Uniform(b), Linear(a, step)]) => {
                Linear(self.cursor.ins().iadd(a, b), step)
            }
            (Opcode::Imul, &[Linear(a, step), Uniform(b)]) => {
                Linear(self.cursor.ins().imul(a, b), step.checked_mul(literal?)?)
            }
            (Opcode::Load, &[Linear(place, stride)]) if stride == i64::from(ty.bytes()) => {
                Lanes(self.load(ty, place, data.load_store_offset()?)?)
            }
            (Opcode::SaddOverflow | Opcode::SsubOverflow, _) if ty == I64 => {
                return self.with_overflow(opcode == Opcode::SaddOverflow, given[0], given[1]);
            }
            (Opcode::Band | Opcode::Bor | Opcode::Bxor, all)
                if ty == I8 && all.iter().all(is_flag) =>
            {
                let masks = [self.mask_of(given[0])?, self.mask_of(given[1])?];
                Mask(self.copy(data, I64X2, &masks)[0])
            }
            (Opcode::Icmp, &[Mask(flag), _])
                if (data.cond_code(), literal) == (Some(IntCC::Equal), Some(0)) =>
            {
                Mask(self.cursor.ins().bnot(flag))
            }
            (Opcode::Icmp | Opcode::Fcmp, _) => {
                let is_ordering = !matches!(data.cond_code(), Some(IntCC::Equal | IntCC::NotEqual));
                (self.type_of(given[0]) != I8 || !is_ordering).then_some(())?;
                Mask(self.lanewise(data, &given)?)
            }
            (Opcode::Select, [_, sides @ ..]) => {
                let are_flags = ty == I8
                    && sides.iter().any(|side| matches!(side, Mask(_)))
                    && sides.iter().all(is_flag);
                let side = if are_flags { Self::mask_of } else { Self::lanes_of };
                let (test, a, b) =
                    (self.mask_of(given[0])?, side(self, given[1])?, side(self, given[2])?);
                let test = self.cast(self.type_of(a), test);
                let chosen = self.cursor.ins().bitselect(test, a, b);
                if are_flags { Mask(chosen) } else { Lanes(chosen) }
            }
            (Opcode::Uextend, _) if self.type_of(given[0]) == I8 => Lanes(self.lanes_of(given[0])?),
            (Opcode::Bitcast, &[Lanes(lanes)]) => Lanes(self.cast(vector_of(ty), lanes)),
            (Opcode::FcvtFromSint, _) if self.type_of(given[0]) == I64 => {
                Lanes(self.convert_to_float(given[0])?)
            }
            (Opcode::Band | Opcode::Bor | Opcode::Bxor, _) => Lanes(self.lanewise(data, &given)?),
            (Opcode::Iadd | Opcode::Isub | Opcode::Ineg, _) if ty == I64 => {
                Lanes(self.lanewise(data, &given)?)
            }
            (
                Opcode::Fadd
                | Opcode::Fsub
                | Opcode::Fmul
                | Opcode::Fdiv
                | Opcode::Fneg
                | Opcode::Fabs
                | Opcode::Sqrt,
                _,
            ) => Lanes(self.lanewise(data, &given)?),
            _ => return None,
        }])
    }

    fn load(&mut self, ty: Type, place: Value, offset: i32) -> Option<Value> {
        if ty != I8 {
            return (ty.bytes() == 8)
                .then(|| self.cursor.ins().load(vector_of(ty), UNALIGNED, place, offset));
        }
        let pair = self.cursor.ins().load(I16, UNALIGNED, place, offset);
        let pair = self.cursor.ins().scalar_to_vector(I16X8, pair);
        let bytes = self.cast(I8X16, pair);
        Some((0..3).fold(bytes, |narrow, _| self.cursor.ins().uwiden_low(narrow)))
    }

    fn load_bits(&mut self, read: Inst, [bytes, place]: [Value; 2]) -> Option<Value> {
        let (Uniform(bytes), Linear(place, 1)) = (self.lift(bytes)?, self.lift(place)?) else {
            return None;
        };
        if self.first_row == 0 {
            // The bytes of the first row and of the last may be the same, and both exist.
            let [low, high] = [0, ROUND - 1].map(|row| {
                let place = self.cursor.ins().iadd_imm_s(place, row);
                let offset = self.cursor.ins().ushr_imm_s(place, 3);
                let address = self.cursor.ins().iadd(bytes, offset);
                self.cursor.ins().uload8(I64, UNALIGNED, address, 0)
            });
            let (high, skipped) =
                (self.cursor.ins().ishl_imm_s(high, 8), self.cursor.ins().band_imm_s(place, 7));
            let both = self.cursor.ins().bor(low, high);
            let bits = self.cursor.ins().ushr(both, skipped);
            self.bitmaps.insert(read, self.cursor.ins().splat(I64X2, bits));
        }
        let own: u128 = (1 | 2 << 64) << self.first_row;
        let own = self.cursor.func.dfg.constants.insert(own.to_le_bytes()[..].into());
        let own = self.cursor.ins().vconst(I64X2, own);
        let set = self.cursor.ins().band(*self.bitmaps.get(&read)?, own);
        Some(self.cursor.ins().icmp(IntCC::Equal, set, own))
    }

    fn with_overflow(&mut self, is_sum: bool, a: Value, b: Value) -> Option<Vec<Lifted>> {
        let (a, b) = (self.lanes_of(a)?, self.lanes_of(b)?);
        let result =
            if is_sum { self.cursor.ins().iadd(a, b) } else { self.cursor.ins().isub(a, b) };
        // A sum overflows just if its sign is that of neither term. `a` is the sum of a difference and `b`.
        let (sum, terms) = if is_sum { (result, [a, b]) } else { (a, [result, b]) };
        let [first, second] = terms.map(|term| self.cursor.ins().bxor(sum, term));
        let (signs, zero) = (self.cursor.ins().band(first, second), self.splat(0));
        Some(vec![Lanes(result), Mask(self.cursor.ins().icmp(IntCC::SignedLessThan, signs, zero))])
    }

    /// Few processors convert vectors of integers. Those of more than 51 bits go to the scalar loop.
    fn convert_to_float(&mut self, value: Value) -> Option<Value> {
        let (ints, bias) = (self.lanes_of(value)?, self.splat(ROUNDING_BIAS));
        let biased = self.cursor.ins().iadd(ints, bias);
        let changed = self.cursor.ins().bxor(biased, bias);
        let exponent = self.cursor.ins().ushr_imm_s(changed, 52);
        self.doubts.push(exponent);
        let [biased, bias] = [biased, bias].map(|bits| self.cast(F64X2, bits));
        Some(self.cursor.ins().fsub(biased, bias))
    }

    fn lanewise(&mut self, data: InstructionData, arguments: &[Value]) -> Option<Value> {
        let lanes = arguments
            .iter()
            .map(|&argument| self.lanes_of(argument))
            .collect::<Option<Vec<_>>>()?;
        Some(self.copy(data, self.type_of(lanes[0]), &lanes)[0])
    }

    /// The results of the same instruction on other arguments.
    fn copy(&mut self, mut data: InstructionData, ty: Type, arguments: &[Value]) -> Vec<Value> {
        data.arguments_mut(&mut self.cursor.func.dfg.value_lists).copy_from_slice(arguments);
        let (inst, dfg) = self.cursor.ins().build(data, ty);
        dfg.inst_results(inst).to_vec()
    }

    fn lanes_of(&mut self, value: Value) -> Option<Value> {
        let ty = self.type_of(value);
        Some(match self.lift(value)? {
            Lanes(lanes) => lanes,
            Mask(mask) => self.cursor.ins().ushr_imm_s(mask, 63),
            Uniform(byte) if ty == I8 => {
                let wide = self.cursor.ins().uextend(I64, byte);
                self.cursor.ins().splat(I64X2, wide)
            }
            Uniform(same) => {
                matches!(ty, I64 | F64).then(|| self.cursor.ins().splat(vector_of(ty), same))?
            }
            Linear(first, step) => {
                let (lanes, second) = (
                    self.cursor.ins().splat(I64X2, first),
                    self.cursor.ins().iadd_imm_s(first, step),
                );
                self.cursor.ins().insertlane(lanes, second, 1)
            }
        })
    }

    fn mask_of(&mut self, flag: Value) -> Option<Value> {
        if let Mask(mask) = self.lift(flag)? {
            return Some(mask);
        }
        let (lanes, zero) = (self.lanes_of(flag)?, self.splat(0));
        Some(self.cursor.ins().icmp(IntCC::NotEqual, lanes, zero))
    }

    fn splat(&mut self, bits: i64) -> Value {
        let scalar = self.cursor.ins().iconst(I64, bits);
        self.cursor.ins().splat(I64X2, scalar)
    }

    fn cast(&mut self, ty: Type, vector: Value) -> Value {
        let flags = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.type_of(vector) == ty {
            vector
        } else {
            self.cursor.ins().bitcast(ty, flags, vector)
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.cursor.func.dfg.value_type(value)
    }
}

fn vector_of(ty: Type) -> Type {
    if ty == F64 { F64X2 } else { I64X2 }
}
