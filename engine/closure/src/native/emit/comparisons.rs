//! Comparisons, with a relative tolerance for floats.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{self, InstBuilder};
use rhaisin_value::{Value, short_view};

use super::Emitter;
use super::operand::{Operand, Word};
use super::words::Test;
use crate::builtins::BinaryOp;
use crate::native::kinds::Kinds;
use crate::native::plan::Entry;
use crate::native::services::Answer;

impl Emitter<'_, '_> {
    pub(super) fn compare(
        &mut self,
        op: BinaryOp,
        left: &Operand,
        right: &Operand,
    ) -> Option<Test> {
        let (a, b) = (self.kinds(left), self.kinds(right));
        // Values of different types are unequal, and neither is the greater.
        let unlike = op == BinaryOp::NotEqual;
        if left.parts().is_some() && !b.meets(Kinds::BOXED)
            || right.parts().is_some() && !a.meets(Kinds::BOXED)
        {
            return Some(Test::Fixed(unlike));
        }
        if let Some(test) = self.compare_in_place(op, [left, right]) {
            return test;
        }
        if let Some(test) = self
            .equals_short_text(op, left, right)
            .or_else(|| self.equals_short_text(op, right, left))
        {
            return test;
        }
        let range = true_range(op, right)
            .map(|range| (0, range))
            .or_else(|| Some((1, true_range(op.mirrored()?, left)?)));
        let sides = [self.word(left)?, self.word(right)?];
        let case = |e: &mut Self, kinds, [a, b]: [Word; 2]| {
            let test = match kinds {
                Kinds::UNIT => Test::Fixed(op == BinaryOp::Equal),
                Kinds::NUMBER if let Some((side, range)) = range => {
                    let x = e.float([a, b][side]);
                    let [least, most] =
                        range.map(|end| e.entry_as(F64, Entry::Constant(end.to_bits())));
                    let [above, below] = [(least, x), (x, most)].map(|(a, b)| {
                        Test::Flag(e.cursor.ins().fcmp(FloatCC::LessThanOrEqual, a, b))
                    });
                    e.both(above, below)
                }
                Kinds::NUMBER => {
                    let sides = [e.float(a), e.float(b)];
                    e.compare_floats(op, sides)
                }
                _ => Test::Flag(e.cursor.ins().icmp(relation(op), a.bits, b.bits)),
            };
            Some(e.of_test(test))
        };
        let in_rust = |e: &mut Self| {
            let answer = e.serve(&sides.map(Operand::from), Kinds::BOOL, move |mut request| {
                let (left, right) = (request.get(0), request.get(1));
                let holds = op.compare(left, right).map(Value::Bool);
                let in_rhai = || request.machine()?.operate(op, left.clone(), right.clone()).ok();
                holds.or_else(in_rhai).map(Answer::New)
            });
            answer.map(Operand::from)
        };
        let otherwise = |e: &mut Self| {
            let [first, second] = sides.map(|side| e.is(side, Kinds::BOXED));
            let is_boxed = e.either(first, second);
            e.fork(is_boxed, false, in_rust, |_| Some(Operand::literal(&unlike.into())))
        };
        let cases = [Kinds::INT, Kinds::NUMBER, Kinds::BOOL, Kinds::UNIT];
        let result = self.by_kinds(sides, &cases, &case, Some(&otherwise))?;
        self.truth(&result)
    }

    /// The commonest test of a string. Gives `None`, having emitted nothing, for any other.
    fn equals_short_text(
        &mut self,
        op: BinaryOp,
        subject: &Operand,
        text: &Operand,
    ) -> Option<Option<Test>> {
        let (BinaryOp::Equal | BinaryOp::NotEqual, Some(Value::Str(text))) = (op, text.constant())
        else {
            return None;
        };
        let (small, text) = (short_view(&text)?, Value::Str(text));
        let answer = self.serve(std::slice::from_ref(subject), Kinds::BOOL, move |request| {
            let holds = match request.get(0) {
                Value::Str(subject) => {
                    (short_view(subject) == Some(small)) == (op == BinaryOp::Equal)
                }
                subject => op.compare(subject, &text)?,
            };
            Some(Answer::New(holds.into()))
        });
        Some(answer.map(|answer| Test::Flag(answer.bits)))
    }

    /// As [`BinaryOp::on_floats`].
    fn compare_floats(&mut self, op: BinaryOp, [a, b]: [ir::Value; 2]) -> Test {
        let [most, per_epsilon] =
            [f64::MAX, 1.0 / f64::EPSILON].map(|x| self.cursor.ins().f64const(x));
        let difference = match op {
            BinaryOp::Less | BinaryOp::GreaterOrEqual => self.cursor.ins().fsub(b, a),
            _ => self.cursor.ins().fsub(a, b),
        };
        let mut excess = self.cursor.ins().fmul(difference, per_epsilon);
        if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
            excess = self.cursor.ins().fabs(excess);
        }
        let [size_a, size_b] = [a, b].map(|side| self.cursor.ins().fabs(side));
        let scale = self.greater_float(size_a, size_b);
        let is_infinite = self.cursor.ins().fcmp(FloatCC::LessThan, most, scale);
        let scale = self.cursor.ins().select(is_infinite, most, scale);
        if matches!(op, BinaryOp::Less | BinaryOp::Greater) {
            return Test::Flag(self.cursor.ins().fcmp(FloatCC::GreaterThan, excess, scale));
        }
        let is_within = self.cursor.ins().fcmp(FloatCC::LessThanOrEqual, excess, scale);
        // The difference of two infinities is NaN.
        let is_same = self.cursor.ins().fcmp(FloatCC::Equal, a, b);
        let holds = self.either(Test::Flag(is_within), Test::Flag(is_same));
        if op == BinaryOp::NotEqual { self.not(holds) } else { holds }
    }

    /// `a`, unless `b` is greater. In this form it is one instruction.
    pub(super) fn greater_float(&mut self, a: ir::Value, b: ir::Value) -> ir::Value {
        let is_less = self.cursor.ins().fcmp(FloatCC::LessThan, a, b);
        self.cursor.ins().select(is_less, b, a)
    }
}

/// The least and the greatest float for which `x op constant` holds, as it then does for all between.
/// The tolerance spans only a few floats on each side of the constant.
fn true_range(op: BinaryOp, constant: &Operand) -> Option<[f64; 2]> {
    let constant = constant.constant().filter(|_| op != BinaryOp::NotEqual)?.as_number()?;
    let near = [f64::next_down, f64::next_up]
        .into_iter()
        .flat_map(|next| std::iter::successors(Some(constant), move |&x| Some(next(x))).take(8));
    let holding = near
        .chain([f64::NEG_INFINITY, f64::INFINITY])
        .filter(|&x| matches!(op.on_floats(x, constant), Some(Value::Bool(true))));
    Some([holding.clone().reduce(f64::min)?, holding.reduce(f64::max)?])
}

pub(super) fn relation(op: BinaryOp) -> IntCC {
    match op {
        BinaryOp::Equal => IntCC::Equal,
        BinaryOp::Less => IntCC::SignedLessThan,
        BinaryOp::LessOrEqual => IntCC::SignedLessThanOrEqual,
        BinaryOp::Greater => IntCC::SignedGreaterThan,
        BinaryOp::GreaterOrEqual => IntCC::SignedGreaterThanOrEqual,
        _ => IntCC::NotEqual,
    }
}
