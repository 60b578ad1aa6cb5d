//! Operators, for each pair of kinds that their operands may have.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{self, InstBuilder};
use rhaisin_value::Value;

use super::Emitter;
use super::operand::{Operand, Word};
use super::words::Test;
use crate::builtins::{BinaryOp, UnaryOp};
use crate::native::kinds::Kinds;

/// Up to this power, a product takes the place of a call.
const MAX_FACTORS: i64 = 8;

type Case<'c, E> = &'c dyn Fn(&mut E, Kinds, [Word; 2]) -> Option<Operand>;
type Otherwise<'c, E> = &'c dyn Fn(&mut E) -> Option<Operand>;

impl Emitter<'_, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Operand) -> Option<Operand> {
        match op {
            UnaryOp::Not => {
                let test = self.truth(operand)?;
                let opposite = self.not(test);
                Some(self.of_test(opposite))
            }
            UnaryOp::Plus => self.demand(operand, Kinds::NUMBER).map(Operand::from),
            UnaryOp::Negate => self.by_number(
                operand,
                |e, n| e.unless_least(n).map(|()| e.cursor.ins().ineg(n)),
                |e, x| e.cursor.ins().fneg(x),
            ),
        }
    }

    /// For a function that gives an integer for an integer, and a float for a float.
    pub(super) fn by_number(
        &mut self,
        operand: &Operand,
        of_int: impl FnOnce(&mut Self, ir::Value) -> Option<ir::Value>,
        of_float: impl FnOnce(&mut Self, ir::Value) -> ir::Value,
    ) -> Option<Operand> {
        let word = self.demand(operand, Kinds::NUMBER)?;
        let is_int = self.is(word, Kinds::INT);
        let float = |e: &mut Self| {
            let x = e.convert(word.bits, F64);
            let result = of_float(e, x);
            Some(e.of_float(result))
        };
        self.fork(is_int, false, |e| of_int(e, word.bits).map(|n| e.of_int(n)), float)
    }

    /// The least integer has no opposite.
    pub(super) fn unless_least(&mut self, n: ir::Value) -> Option<()> {
        let is_least = self.compare_ints(IntCC::Equal, n, i64::MIN);
        self.forbid(is_least)
    }

    /// With `may_copy`, `+` also joins strings and arrays, into new ones.
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &Operand,
        right: &Operand,
        may_copy: bool,
    ) -> Option<Operand> {
        use BinaryOp::*;
        let cases: &[Kinds] = match op {
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => {
                return self.compare(op, left, right).map(|test| self.of_test(test));
            }
            Range | RangeInclusive => return self.range(op, left, right),
            Add if let Some(joined) = join_parts(left, right) => return Some(joined),
            Multiply | Divide if let Some(scaled) = self.scale(op, left, right) => return scaled,
            Add | Subtract | Multiply | Divide | Remainder | Power => &[Kinds::INT, Kinds::NUMBER],
            And | Or | Xor => &[Kinds::INT, Kinds::BOOL],
            ShiftLeft | ShiftRight => &[Kinds::INT],
        };
        let sides = [self.word(left)?, self.word(right)?];
        let [a, b] = sides.map(|side| side.kinds);
        // Allowing for an array in every product would keep the types of all of them open.
        let joins = match op {
            Add => may_copy && (a | b).meets(Kinds::BOXED),
            _ => a == Kinds::BOXED || b == Kinds::BOXED,
        };
        let answers = if op == Subtract { Kinds::ANY } else { Kinds::BOXED };
        let join = |e: &mut Self| {
            e.serve_operator(op, &sides.map(Operand::from), answers).map(Operand::from)
        };
        let literal = right.literal_int();
        let is_square = op == Power && right.as_literal().and_then(Value::as_number) == Some(2.0);
        let case = |e: &mut Self, kinds, [a, b]: [Word; 2]| match kinds {
            Kinds::INT => e.on_ints(op, a.bits, b.bits, literal).map(|n| e.of_int(n)),
            Kinds::NUMBER if is_square => e.square(a, b),
            Kinds::NUMBER => Some(e.on_floats(op, a, b)),
            _ => e.on_ints(op, a.bits, b.bits, None).map(|flag| e.of_test(Test::Flag(flag))),
        };
        self.by_kinds(sides, cases, &case, joins.then_some(&join))
    }

    /// Emits the first of the cases that both sides are of. Failing all, `otherwise` applies.
    pub(super) fn by_kinds(
        &mut self,
        sides: [Word; 2],
        cases: &[Kinds],
        case: Case<Self>,
        otherwise: Option<Otherwise<Self>>,
    ) -> Option<Operand> {
        let [a, b] = sides.map(|side| side.kinds);
        // Two integers are a case of their own, which comes first.
        let is_possible = |&kinds: &Kinds| {
            a.meets(kinds)
                && b.meets(kinds)
                && (kinds != Kinds::NUMBER || (a | b).meets(Kinds::FLOAT))
        };
        let cases: Vec<Kinds> = cases.iter().copied().filter(is_possible).collect();
        let Some((&kinds, rest)) = cases.split_first() else {
            return match otherwise {
                Some(otherwise) => otherwise(self),
                None => self.fail(),
            };
        };
        let [first, second] = sides.map(|side| self.is(side, kinds));
        let applies = self.both(first, second);
        let this_case = |e: &mut Self| {
            let narrowed = sides.map(|side| e.as_kinds(side, side.kinds & kinds));
            case(e, kinds, narrowed)
        };
        if rest.is_empty() && otherwise.is_none() {
            self.require(applies)?;
            return this_case(self);
        }
        // Rows seldom differ in type, but which of them are `()` is anyone's guess.
        let may_select = rest.is_empty() && !(a | b).meets(Kinds::BOXED);
        self.fork(applies, may_select, this_case, |e| e.by_kinds(sides, rest, case, otherwise))
    }

    fn range(&mut self, op: BinaryOp, from: &Operand, to: &Operand) -> Option<Operand> {
        if !self.kinds(from).meets(Kinds::INT) || !self.kinds(to).meets(Kinds::INT) {
            return self
                .serve_operator(op, &[from.clone(), to.clone()], Kinds::BOXED)
                .map(Into::into);
        }
        let mut end = |end: &Operand| match end.literal_int() {
            Some(_) => Some(end.clone()),
            None => self.demand(end, Kinds::INT).map(Operand::from),
        };
        Some(Operand::Range([end(from)?, end(to)?].into(), op == BinaryOp::RangeInclusive))
    }

    /// `literal` is the value of `b`, if that is written in the code.
    pub(super) fn on_ints(
        &mut self,
        op: BinaryOp,
        a: ir::Value,
        b: ir::Value,
        literal: Option<i64>,
    ) -> Option<ir::Value> {
        let (result, overflows) = match (op, literal) {
            (BinaryOp::Add, _) => self.cursor.ins().sadd_overflow(a, b),
            (BinaryOp::Subtract, _) => self.cursor.ins().ssub_overflow(a, b),
            (BinaryOp::Multiply, _) => self.cursor.ins().smul_overflow(a, b),
            (BinaryOp::Divide | BinaryOp::Remainder, _) => {
                let b =
                    if matches!(literal, Some(0 | -1) | None) { self.divisor(a, b)? } else { b };
                return Some(match op {
                    BinaryOp::Divide => self.cursor.ins().sdiv(a, b),
                    _ => self.cursor.ins().srem(a, b),
                });
            }
            (BinaryOp::Power, Some(factors @ 1..=MAX_FACTORS)) => {
                return (1..factors)
                    .try_fold(a, |so_far, _| self.on_ints(BinaryOp::Multiply, so_far, a, None));
            }
            (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, _) => {
                let is_too_far = self.cursor.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, b, 63);
                match op {
                    BinaryOp::ShiftLeft => (self.cursor.ins().ishl(a, b), is_too_far),
                    _ => (self.cursor.ins().sshr(a, b), is_too_far),
                }
            }
            (BinaryOp::And, _) => return Some(self.cursor.ins().band(a, b)),
            (BinaryOp::Or, _) => return Some(self.cursor.ins().bor(a, b)),
            (BinaryOp::Xor, _) => return Some(self.cursor.ins().bxor(a, b)),
            _ => {
                let sides = [self.of_int(a), self.of_int(b)];
                return Some(self.serve_operator(op, &sides, Kinds::INT)?.bits);
            }
        };
        self.forbid(Test::Flag(overflows)).map(|()| result)
    }

    /// Where dividing would trap, the row fails and 1 stands in.
    fn divisor(&mut self, a: ir::Value, b: ir::Value) -> Option<ir::Value> {
        let [is_zero, is_minus_one, is_least] =
            [(b, 0), (b, -1), (a, i64::MIN)].map(|(n, is)| self.compare_ints(IntCC::Equal, n, is));
        let overflows = self.both(is_least, is_minus_one);
        let traps = self.either(is_zero, overflows);
        self.forbid(traps)?;
        let (traps, one) = (self.flag(traps), self.int(1));
        Some(self.cursor.ins().select(traps, one, b))
    }

    /// Rhai calls `pow`, which takes twenty times as long as a product. For a result between 1e-40
    /// and 1e40, Linux's is right to 0.516 of the last place. So the two agree unless the exact
    /// square lies almost midway between two floats.
    fn square(&mut self, base: Word, two: Word) -> Option<Operand> {
        if !cfg!(target_os = "linux") {
            return Some(self.on_floats(BinaryOp::Power, base, two));
        }
        let x = self.float(base);
        let product = self.cursor.ins().fmul(x, x);
        let opposite = self.cursor.ins().fneg(product);
        let error = self.cursor.ins().fma(x, x, opposite);
        let [margin, least, most] = [1.04, 1e-40, 1e40].map(|x| self.cursor.ins().f64const(x));
        let nudged = self.cursor.ins().fma(error, margin, product);
        let is_close = Test::Flag(self.cursor.ins().fcmp(FloatCC::NotEqual, nudged, product));
        let is_tiny = Test::Flag(self.cursor.ins().fcmp(FloatCC::LessThan, product, least));
        let is_huge = Test::Flag(self.cursor.ins().fcmp(FloatCC::GreaterThan, product, most));
        let is_extreme = self.either(is_tiny, is_huge);
        let is_unsure = self.either(is_close, is_extreme);
        let power = |e: &mut Self| Some(e.on_floats(BinaryOp::Power, base, two));
        self.fork(is_unsure, false, power, |e| Some(e.of_float(product)))
    }

    pub(super) fn on_floats(&mut self, op: BinaryOp, a: Word, b: Word) -> Operand {
        extern "C" fn remainder(a: f64, b: f64) -> f64 {
            a % b
        }
        extern "C" fn power(a: f64, b: f64) -> f64 {
            a.powf(b)
        }
        let (a, b) = (self.float(a), self.float(b));
        let result = match op {
            BinaryOp::Add => self.cursor.ins().fadd(a, b),
            BinaryOp::Subtract => self.cursor.ins().fsub(a, b),
            BinaryOp::Multiply => self.cursor.ins().fmul(a, b),
            BinaryOp::Divide => self.cursor.ins().fdiv(a, b),
            BinaryOp::Remainder => self.call_rust(remainder as *const (), &[a, b], F64),
            _ => self.call_rust(power as *const (), &[a, b], F64),
        };
        self.of_float(result)
    }
}

/// `+` on two arrays or two maps that are held as their parts.
pub(super) fn join_parts(left: &Operand, right: &Operand) -> Option<Operand> {
    match (left, right) {
        (Operand::Array(ours), Operand::Array(theirs))
            if ours.len() + theirs.len() <= super::MAX_PARTS =>
        {
            Some(Operand::Array(ours.iter().chain(&**theirs).cloned().collect::<Rc<_>>()))
        }
        (Operand::Record(..), Operand::Record(names, fields)) => {
            let fields = names.names().zip(&**fields);
            Some(
                fields.fold(left.clone(), |record, (name, field)| {
                    record.with_field(name, field.clone())
                }),
            )
        }
        _ => None,
    }
}
