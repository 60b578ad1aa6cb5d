//! The sum of some floats in registers, which is exact until one last rounding, as the library's is.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::F64X2;
use cranelift_codegen::ir::{self, InstBuilder};

use super::Emitter;
use super::operand::MAX_PARTS;
use super::words::Test;

/// Fewer terms are added in turn, with no branch to stand in the way of a vector loop over rows.
const MIN_SPLIT: usize = 5;

/// The error in the sum of [`MAX_PARTS`] remainders is less than this share of the bound.
const MARGIN: f64 = 1.0 / (1_u128 << 94) as f64;

impl Emitter<'_, '_> {
    /// There is at least one term.
    pub(super) fn exact_sum(&mut self, terms: &[ir::Value]) -> Option<ir::Value> {
        if !(MIN_SPLIT..=MAX_PARTS).contains(&terms.len()) {
            return self.sum_in_turn(terms);
        }
        let (sum, is_sure) = self.split_sum(terms);
        let in_turn = |e: &mut Self| {
            let block = e.block();
            e.cursor.func.layout.set_cold(block);
            e.sum_in_turn(terms).map(|sum| e.of_float(sum))
        };
        let result = self.fork(is_sure, false, |e| Some(e.of_float(sum)), in_turn)?;
        self.word(&result).map(|word| word.bits)
    }

    /// After Rump, Ogita and Oishi: adding and subtracting a power of two that bounds the sum splits
    /// each term in a part that adds up exactly and a remainder. Also tells whether the error in the
    /// remainders' sum is too small to change the rounding.
    fn split_sum(&mut self, terms: &[ir::Value]) -> (ir::Value, Test) {
        let [zero, four, margin, exponent] =
            [0.0, 4.0, MARGIN, f64::INFINITY].map(|x| self.cursor.ins().f64const(x));
        let pairs = Vec::from_iter(terms.chunks(2).map(|pair| {
            let both = self.cursor.ins().splat(F64X2, pair[0]);
            self.cursor.ins().insertlane(both, pair.get(1).copied().unwrap_or(zero), 1)
        }));
        let sizes = Vec::from_iter(pairs.iter().map(|&pair| self.cursor.ins().fabs(pair)));
        let size = self.add_lanes(&sizes);
        let power = self.cursor.ins().band(size, exponent);
        let bound = self.cursor.ins().fmul(power, four);
        let bounds = self.cursor.ins().splat(F64X2, bound);
        let split = |&pair: &ir::Value| {
            let rounded = self.cursor.ins().fadd(bounds, pair);
            let part = self.cursor.ins().fsub(rounded, bounds);
            (part, self.cursor.ins().fsub(pair, part))
        };
        let (parts, remainders): (Vec<_>, Vec<_>) = pairs.iter().map(split).unzip();
        let (high, low) = (self.add_lanes(&parts), self.add_lanes(&remainders));
        let margin = self.cursor.ins().fmul(bound, margin);
        let ends = [self.cursor.ins().fsub(low, margin), self.cursor.ins().fadd(low, margin)];
        let [least, most] = ends.map(|low| self.cursor.ins().fadd(high, low));
        let is_sure = Test::Flag(self.cursor.ins().fcmp(FloatCC::GreaterThanOrEqual, least, most));
        // The split loses the sign of a zero.
        let has_size = Test::Flag(self.cursor.ins().fcmp(FloatCC::GreaterThan, margin, zero));
        (least, self.both(is_sure, has_size))
    }

    fn add_lanes(&mut self, pairs: &[ir::Value]) -> ir::Value {
        fn add(e: &mut Emitter, pairs: &[ir::Value]) -> ir::Value {
            let (left @ [_, ..], right) = pairs.split_at(pairs.len() / 2) else { return pairs[0] };
            let (left, right) = (add(e, left), add(e, right));
            e.cursor.ins().fadd(left, right)
        }
        let both = add(self, pairs);
        let [first, second] = [0, 1].map(|lane| self.cursor.ins().extractlane(both, lane));
        self.cursor.ins().fadd(first, second)
    }

    /// Knuth's TwoSum finds what each addition loses, and a second float takes
    /// that. The row is given up if it loses anything in turn.
    fn sum_in_turn(&mut self, terms: &[ir::Value]) -> Option<ir::Value> {
        let zero = self.cursor.ins().f64const(0.0);
        let (mut high, mut low, mut errors) = (terms[0], zero, zero);
        for &x in &terms[1..] {
            let sum = self.cursor.ins().fadd(high, x);
            let part = self.cursor.ins().fsub(sum, high);
            let [rest, of_x] = [sum, x].map(|whole| self.cursor.ins().fsub(whole, part));
            let of_high = self.cursor.ins().fsub(high, rest);
            let lost = self.cursor.ins().fadd(of_high, of_x);
            let kept = self.cursor.ins().fadd(low, lost);
            for [first, second] in [[low, lost], [lost, low]] {
                let back = self.cursor.ins().fsub(kept, first);
                let error = self.cursor.ins().fsub(back, second);
                errors = self.cursor.ins().bor(errors, error);
            }
            (high, low) = (sum, kept);
        }
        let is_inexact = self.cursor.ins().fcmp(FloatCC::NotEqual, errors, zero);
        self.forbid(Test::Flag(is_inexact))?;
        // Adding a zero could change the sign of another, where subtracting its opposite does not.
        let opposite = self.cursor.ins().fsub(zero, low);
        Some(self.cursor.ins().fsub(high, opposite))
    }
}
