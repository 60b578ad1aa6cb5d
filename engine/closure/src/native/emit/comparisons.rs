//! Comparisons, with Rhai's tolerance for floats.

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

/// With a side in this range, a product is zero only if the sides are far apart by any measure.
const MODERATE: std::ops::Range<f64> = 1e-12..1e300;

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
        let is_moderate = |side: &Operand| {
            side.constant().and_then(|n| n.as_number()).is_some_and(|x| MODERATE.contains(&x.abs()))
        };
        let has_moderate_side = is_moderate(left) || is_moderate(right);
        let range = match op.mirrored() {
            Some(_) if is_moderate(right) => true_range(op, right).map(|range| (0, range)),
            Some(mirrored) if is_moderate(left) => {
                true_range(mirrored, left).map(|range| (1, range))
            }
            _ => None,
        };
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
                    e.compare_floats(op, sides, has_moderate_side)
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

    /// Rhai compares `(a - b) / scale` with ε, where `scale` is the greater size, or 1 if `a * b`
    /// is zero. As ε is a power of two, comparing `(a - b) / ε` with `scale` gives exactly the same
    /// answers, and needs no division.
    fn compare_floats(
        &mut self,
        op: BinaryOp,
        [a, b]: [ir::Value; 2],
        has_moderate_side: bool,
    ) -> Test {
        let [zero, one, per_epsilon] =
            [0.0, 1.0, 1.0 / f64::EPSILON].map(|x| self.cursor.ins().f64const(x));
        let difference = match op {
            BinaryOp::Less | BinaryOp::GreaterOrEqual => self.cursor.ins().fsub(b, a),
            _ => self.cursor.ins().fsub(a, b),
        };
        let mut excess = self.cursor.ins().fmul(difference, per_epsilon);
        if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
            excess = self.cursor.ins().fabs(excess);
        }
        let [size_a, size_b] = [a, b].map(|side| self.cursor.ins().fabs(side));
        let mut scale = self.greater_float(size_a, size_b);
        let (relation, admits_equal) = match op {
            BinaryOp::Equal => (FloatCC::LessThanOrEqual, true),
            BinaryOp::LessOrEqual | BinaryOp::GreaterOrEqual => (FloatCC::LessThan, true),
            _ => (FloatCC::GreaterThan, false),
        };
        if admits_equal {
            // Rhai's quotient is NaN if a side is infinite, and so this must be.
            let nothing = self.cursor.ins().fsub(scale, scale);
            scale = self.cursor.ins().fadd(scale, nothing);
        }
        let relative = self.cursor.ins().fcmp(relation, excess, scale);
        if has_moderate_side {
            return Test::Flag(relative);
        }
        let product = self.cursor.ins().fmul(a, b);
        let product_size = self.cursor.ins().fabs(product);
        let is_tiny = self.cursor.ins().fcmp(FloatCC::LessThanOrEqual, product_size, zero);
        let absolute = self.cursor.ins().fcmp(relation, excess, one);
        let holds = Test::Flag(self.cursor.ins().select(is_tiny, absolute, relative));
        if !admits_equal {
            return holds;
        }
        // NaN is equal to zero.
        let has_nan = Test::Flag(self.cursor.ins().fcmp(FloatCC::Unordered, a, b));
        let [a_is_zero, b_is_zero] = [size_a, size_b]
            .map(|size| Test::Flag(self.cursor.ins().fcmp(FloatCC::LessThanOrEqual, size, zero)));
        let has_zero = self.either(a_is_zero, b_is_zero);
        let is_nan_and_zero = self.both(has_nan, has_zero);
        self.either(holds, is_nan_and_zero)
    }

    /// `a`, unless `b` is greater. In this form it is one instruction.
    pub(super) fn greater_float(&mut self, a: ir::Value, b: ir::Value) -> ir::Value {
        let is_less = self.cursor.ins().fcmp(FloatCC::LessThan, a, b);
        self.cursor.ins().select(is_less, b, a)
    }
}

/// The least and the greatest float for which `x op constant` holds, as it then does for all between.
/// The constant is moderate, so the tolerance spans only a few floats on each side of it.
fn true_range(op: BinaryOp, constant: &Operand) -> Option<[f64; 2]> {
    let constant = constant.constant().filter(|_| op != BinaryOp::NotEqual)?;
    let bits = constant.as_number()?.to_bits();
    let near = (-8..=8).map(|step| f64::from_bits(bits.wrapping_add_signed(step)));
    let far = [f64::NEG_INFINITY, f64::MIN, f64::MAX, f64::INFINITY];
    let holding = near
        .chain(far)
        .filter(|&x| matches!(op.apply(x.into(), constant.clone()), Some(Value::Bool(true))));
    let (least, most) = (holding.clone().reduce(f64::min)?, holding.reduce(f64::max)?);
    // Far from a large constant the difference overflows, and the ends say nothing of the rest.
    (f64::from_bits(bits).abs() < 1e200).then_some([least, most])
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
