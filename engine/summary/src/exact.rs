//! Sums of floats that lose nothing until they are read, and so do not depend on the order of adding.

use rhaisin_value::{Value, with_simd};

/// The sum is exactly `high + low + rest`. Two floats hold 106 bits, which is enough for most data.
#[derive(Clone)]
pub(crate) struct ExactSum {
    pub(crate) high: f64,
    pub(crate) low: f64,
    pub(crate) rest: Option<Box<Superaccumulator>>,
}

impl Default for ExactSum {
    fn default() -> Self {
        // Only this zero leaves the sign of another zero alone.
        Self { high: -0.0, low: 0.0, rest: None }
    }
}

const LANES: usize = 8;

impl ExactSum {
    #[inline(always)]
    pub(crate) fn add(&mut self, x: f64) {
        match added(self.high, self.low, x) {
            (high, low, true) => (self.high, self.low) = (high, low),
            _ => self.add_inexact(x),
        }
    }

    /// Emptying `low` makes room there for what follows.
    #[cold]
    fn add_inexact(&mut self, x: f64) {
        let rest = self.rest.get_or_insert_default();
        [std::mem::take(&mut self.low), x].into_iter().for_each(|x| rest.add(x));
    }

    /// As [`Self::add`] for each, with vector instructions.
    pub(crate) fn add_all(&mut self, values: &[f64]) {
        for values in values.chunks(64 * LANES) {
            let (rounds, mut left) = values.as_chunks::<LANES>();
            match (rounds.len() >= 4).then(|| sum_lanes(rounds)).flatten() {
                Some(lanes) => lanes.into_iter().for_each(|(high, low)| self.add_pair(high, low)),
                None => left = values,
            }
            left.iter().for_each(|&x| self.add(x));
        }
    }

    #[inline]
    pub(crate) fn add_pair(&mut self, high: f64, low: f64) {
        self.add(high);
        if low != 0.0 {
            self.add(low);
        }
    }

    /// Adds a product, and what rounding it lost.
    pub(crate) fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        self.add_pair(product, if product.is_finite() { a.mul_add(b, -product) } else { 0.0 });
    }

    pub(crate) fn add_int(&mut self, n: i128) {
        const BITS: u32 = 48;
        let part = |index| ((n >> (index * BITS)) & ((1 << BITS) - 1)) << (index * BITS);
        let top = (n >> (2 * BITS)) << (2 * BITS);
        [part(0), part(1), top].into_iter().for_each(|part| self.add(part as f64));
    }

    /// The float that is nearest to the sum.
    pub(crate) fn round(&self) -> f64 {
        let Some(mut all) = self.rest.clone() else {
            return if self.low == 0.0 { self.high } else { self.high + self.low };
        };
        [self.high, self.low].into_iter().for_each(|x| all.add(x));
        all.round()
    }

    /// Floats that add up to the sum exactly, the greatest first.
    pub(crate) fn terms(&self) -> impl Iterator<Item = f64> {
        let mut left = Some(self.clone());
        std::iter::from_fn(move || {
            let term = left.as_ref()?.round();
            left.as_mut()?.add(-term);
            left.take_if(|_| !term.is_finite());
            Some(term).filter(|&term| term != 0.0)
        })
    }

    /// `rest`, for a state.
    pub(crate) fn rest_value(&self) -> Value {
        self.rest.as_ref().map(|rest| rest.to_value()).into()
    }

    /// Adds what [`Self::rest_value`] gave.
    pub(crate) fn add_rest(&mut self, rest: &Value) {
        if let Value::Blob(bytes) = rest {
            self.rest.get_or_insert_default().add_bytes(bytes);
        }
    }
}

/// Knuth's TwoSum finds what adding to `high` loses, and `low` takes that. Tells whether it could.
#[inline(always)]
fn added(high: f64, low: f64, x: f64) -> (f64, f64, bool) {
    let sum = high + x;
    let part = sum - high;
    let lost = (high - (sum - part)) + (x - part);
    let kept = low + lost;
    (sum, kept, (kept - low == lost) & (kept - lost == low))
}

fn sum_lanes(rounds: &[[f64; LANES]]) -> Option<[(f64, f64); LANES]> {
    with_simd(
        #[inline(always)]
        || {
            let (mut high, mut low, mut failed) = ([-0.0; LANES], [0.0; LANES], [0_u64; LANES]);
            for round in rounds {
                for lane in 0..LANES {
                    let is_exact;
                    (high[lane], low[lane], is_exact) = added(high[lane], low[lane], round[lane]);
                    failed[lane] |= u64::from(!is_exact);
                }
            }
            (failed == [0; LANES]).then(|| std::array::from_fn(|lane| (high[lane], low[lane])))
        },
    )
}

const DIGIT_BITS: usize = 32;
/// Floats span 2,098 bits, and the rest is room for carries.
const DIGITS: usize = 68;
/// The least float is 2 to this power.
const MIN_EXPONENT: i32 = -1074;

/// A fixed-point number that is wide enough for any sum of floats, after Kulisch.
#[derive(Clone)]
pub(crate) struct Superaccumulator {
    /// The lowest first. Each has room to grow, so that carries can wait.
    digits: [i64; DIGITS],
    uncarried: u32,
    /// The sum of the infinities and NaNs.
    special: f64,
}

impl Default for Superaccumulator {
    fn default() -> Self {
        Self { digits: [0; DIGITS], uncarried: 0, special: 0.0 }
    }
}

impl Superaccumulator {
    fn add(&mut self, x: f64) {
        if !x.is_finite() {
            return self.special += x;
        }
        let (exponent, fraction) = ((x.to_bits() >> 52) as usize & 0x7ff, x.to_bits() << 12 >> 12);
        let (mantissa, place) = (fraction | u64::from(exponent > 0) << 52, exponent.max(1) - 1);
        let (bits, sign) = (u128::from(mantissa) << (place % DIGIT_BITS), x.signum() as i64);
        for (digit, index) in self.digits[place / DIGIT_BITS..][..3].iter_mut().zip(0..) {
            *digit += sign * i64::from((bits >> (index * DIGIT_BITS)) as u32);
        }
        self.count_addition();
    }

    fn count_addition(&mut self) {
        self.uncarried += 1;
        if self.uncarried == 1 << 30 {
            self.carry();
        }
    }

    /// Leaves the sign in the last digit, and all others within their bits.
    fn carry(&mut self) {
        for index in 0..DIGITS - 1 {
            self.digits[index + 1] += self.digits[index] >> DIGIT_BITS;
            self.digits[index] &= i64::from(u32::MAX);
        }
        self.uncarried = 0;
    }

    fn round(mut self) -> f64 {
        if !self.special.is_finite() {
            // The bits of a NaN depend on the order of adding.
            return if self.special.is_nan() { f64::NAN } else { self.special };
        }
        self.carry();
        let sign = if self.digits[DIGITS - 1] < 0 { -1 } else { 1 };
        self.digits.iter_mut().for_each(|digit| *digit *= sign);
        self.carry();
        let lowest = self.digits.iter().rposition(|&digit| digit != 0).unwrap_or(0).max(2) - 2;
        let top = self.digits[lowest..][..3].iter().rfold(0, |n, &d| n << DIGIT_BITS | d as u128);
        // A set bit far below the last that a float keeps stands for all the lower digits.
        let is_above = self.digits[..lowest].iter().any(|&digit| digit != 0);
        let exponent = (lowest * DIGIT_BITS) as i32 + MIN_EXPONENT;
        let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
        let size = (top | u128::from(is_above)) as f64 * power(exponent / 2);
        sign as f64 * size * power(exponent - exponent / 2)
    }

    fn to_value(&self) -> Value {
        let mut carried = self.clone();
        carried.carry();
        let digits = carried.digits.into_iter().flat_map(i64::to_le_bytes);
        Value::Blob(self.special.to_le_bytes().into_iter().chain(digits).collect())
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let Some((special, digits)) = bytes.as_chunks().0.split_first() else { return };
        self.special += f64::from_le_bytes(*special);
        self.digits
            .iter_mut()
            .zip(digits)
            .for_each(|(own, more)| *own += i64::from_le_bytes(*more));
        self.count_addition();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(values: &[f64]) -> f64 {
        let (mut one_by_one, mut at_once) = (ExactSum::default(), ExactSum::default());
        values.iter().for_each(|&x| one_by_one.add(x));
        at_once.add_all(values);
        assert_eq!(one_by_one.round().to_bits(), at_once.round().to_bits());
        at_once.round()
    }

    /// Integers are the reference, as their conversion to a float rounds correctly.
    #[test]
    fn it_is_the_exact_sum_rounded_once() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (spread, scale) = (rng.u32(1..65), 2_f64.powi(rng.i32(-900..800)));
            let term =
                |_| i128::from(rng.i64(-1 << 53..1 << 53) >> rng.u32(..50)) << rng.u32(..spread);
            let terms: Vec<i128> = (0..300).map(term).collect();
            let floats: Vec<f64> = terms.iter().map(|&n| n as f64 * scale).collect();
            assert_eq!(sum(&floats), terms.iter().sum::<i128>() as f64 * scale);
        }
    }

    /// Python's `math.fsum` gives these, where it gives a number at all.
    #[test]
    fn the_ends_of_the_range_and_ties() {
        let (tiny, inf, half) = (5e-324, f64::INFINITY, f64::EPSILON / 2.0);
        assert_eq!(sum(&[0.1; 10]), 1.0);
        assert_eq!(sum(&[1e300, 1.0, tiny, -1e300, -1.0, tiny]), 2.0 * tiny);
        assert_eq!(sum(&[1.0, half]), 1.0);
        assert_eq!(sum(&[1.0, half, tiny]), 1.0 + f64::EPSILON);
        assert_eq!(sum(&[-1.0, -half, -tiny]), -1.0 - f64::EPSILON);
        assert_eq!(sum(&[f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
        assert_eq!(sum(&[f64::MAX, f64::MAX]), inf);
        assert_eq!(sum(&[1.0, -inf]), -inf);
        assert!(sum(&[inf, 1.0, -inf]).is_nan());
        assert!(sum(&[-0.0; 99]).is_sign_negative() && sum(&[-0.0, 0.0]).is_sign_positive());
    }
}
