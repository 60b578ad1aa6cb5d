//! Variances, covariances and lines of best fit, from exact sums of the numbers and their products.

use rhaisin_value::{Abbreviated, Column, Error, Record, Result, Value, with_simd};

use crate::exact::ExactSum;
use crate::summary::{number, numbers};
use crate::{Accumulator, Aggregate, Rows, Summary};

/// The sums of one series: Σx, and Σx² as the rounded products and what rounding lost. Apart, each
/// of those two fits the floats of an [`ExactSum`].
pub(crate) const OF_ONE: usize = 3;

/// The sums of two series: those of each, and then Σxy.
pub(crate) const OF_TWO: usize = 2 * OF_ONE + 2;

#[derive(Clone)]
pub(crate) struct Moments<const N: usize> {
    count: i64,
    sums: [ExactSum; N],
}

impl<const N: usize> Default for Moments<N> {
    fn default() -> Self {
        Self { count: 0, sums: std::array::from_fn(|_| ExactSum::default()) }
    }
}

impl<const N: usize> Moments<N> {
    /// One series has no use for `y`. A `sign` of −1 takes out what was added.
    #[inline(always)]
    pub(crate) fn add(&mut self, x: f64, y: f64, sign: i64) {
        let weight = sign as f64;
        self.count += sign;
        self.sums[0].add(weight * x);
        self.add_product(1, weight * x, x);
        if N == OF_TWO {
            self.sums[OF_ONE].add(weight * y);
            self.add_product(OF_ONE + 1, weight * y, y);
            self.add_product(2 * OF_ONE, weight * x, y);
        }
    }

    #[inline(always)]
    fn add_product(&mut self, place: usize, a: f64, b: f64) {
        let product = a * b;
        let lost = a.mul_add(b, -product);
        self.sums[place].add(product);
        if lost != 0.0 && product.is_finite() {
            self.sums[place + 1].add(lost);
        }
    }

    #[inline(always)]
    pub(crate) fn is_compact(&self) -> bool {
        self.sums.iter().all(|sum| sum.rest.is_none())
    }

    /// n Σab − Σa Σb is worked out exactly, so a large mean cancels without taking digits along.
    #[inline(always)]
    fn spread(&self, places: [usize; 3]) -> f64 {
        self.quick_spread(places).unwrap_or_else(|| self.exact_spread(places))
    }

    /// The same float from twice the usual precision, if the error of that cannot change it.
    #[inline(always)]
    fn quick_spread(&self, [a, b, products]: [usize; 3]) -> Option<f64> {
        let [a, b, product, lost] = [a, b, products, products + 1].map(|place| &self.sums[place]);
        let count = self.count as f64;
        let (first, second) = (count * product.high, -a.high * b.high);
        let large = first + second;
        let part = large - first;
        let small = [
            (first - (large - part)) + (second - part),
            count.mul_add(product.high, -first),
            (-a.high).mul_add(b.high, -second),
            count * product.low,
            count * lost.high,
            count * lost.low,
            -a.high * b.low,
            -a.low * b.high,
            -a.low * b.low,
        ];
        let (sum, size) =
            small.iter().fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
        let [below, above] = [-16.0, 16.0].map(|times| large + (sum + times * f64::EPSILON * size));
        let is_whole = [a, b, product, lost].iter().all(|sum| sum.rest.is_none());
        (is_whole && below == above && (1e-200..1e200).contains(&below.abs())).then_some(below)
    }

    #[inline(never)]
    fn exact_spread(&self, [a, b, products]: [usize; 3]) -> f64 {
        let mut spread = ExactSum::default();
        for term in self.sums[products..products + 2].iter().flat_map(ExactSum::terms) {
            spread.add_product(self.count as f64, term);
        }
        for first in self.sums[a].terms() {
            self.sums[b].terms().for_each(|second| spread.add_product(-first, second));
        }
        spread.round() + 0.0
    }

    /// Of one series. Squares that underflow could leave less than nothing.
    #[inline(always)]
    pub(crate) fn variance(&self) -> Option<f64> {
        let count = self.count as f64;
        if self.count > 1 {
            Some(self.spread([0, 0, 1]).abs() / (count * (count - 1.0)))
        } else {
            None
        }
    }

    fn finish(&self, summary: Summary) -> Value {
        if self.count < 2 {
            return Value::Unit;
        }
        let count = self.count as f64;
        let of = |series: usize| self.spread([series, series, series + 1]).abs();
        let (joint, pairs) = (|| self.spread([0, OF_ONE, 2 * OF_ONE]), count * (count - 1.0));
        let correlation = || {
            let product = of(0) * of(OF_ONE);
            let scale =
                if product.is_normal() { product.sqrt() } else { of(0).sqrt() * of(OF_ONE).sqrt() };
            (joint() / scale).clamp(-1.0, 1.0)
        };
        match summary {
            Summary::Std => self.variance().map(f64::sqrt).into(),
            Summary::Covariance => (joint() / pairs).into(),
            Summary::Correlation => correlation().into(),
            Summary::Line => {
                let slope = joint() / of(0);
                let intercept = (self.sums[OF_ONE].round() - slope * self.sums[0].round()) / count;
                let fields =
                    [("slope", slope), ("intercept", intercept), ("r2", correlation().powi(2))];
                Record::from_iter(fields.map(|(name, x)| (name, x.into()))).into()
            }
            _ => self.variance().into(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Spreads<const N: usize>(Vec<Moments<N>>);

/// The two sides of a column of pairs.
fn sides(pairs: &Column) -> Result<[Column; 2]> {
    if let Some([xs, ys]) = pairs.as_items() {
        return Ok([xs.clone(), ys.clone()]);
    }
    let side = |pair: Value, index: usize| match &pair {
        Value::Array(items) if items.len() == 2 => Ok(items[index].clone()),
        _ => Err(Error::new(format!(
            "expected a pair of numbers, but found {}",
            Abbreviated(pair, 60)
        ))),
    };
    let all = |index| pairs.iter().map(|pair| side(pair, index)).collect::<Result<Column>>();
    Ok([all(0)?, all(1)?])
}

impl<const N: usize> Accumulator for Spreads<N> {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.0.resize(rows.group_count, Moments::default());
        let (xs, ys) = match N {
            OF_TWO => sides(rows.values).and_then(|[xs, ys]| Ok((numbers(&xs)?, numbers(&ys)?)))?,
            _ => numbers(rows.values).map(|xs| (xs.clone(), xs))?,
        };
        let present = arrow_buffer::NullBuffer::union(xs.present.as_ref(), ys.present.as_ref());
        let (states, xs, ys) = (&mut self.0[..], &xs.slots[..], &ys.slots[..]);
        with_simd(
            #[inline(always)]
            || {
                for (row, &group) in rows.groups.iter().enumerate() {
                    if present.as_ref().is_none_or(|present| present.is_valid(row)) {
                        states[group as usize].add(xs[row], ys[row], 1);
                    }
                }
            },
        );
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        self.0.resize(states.group_count, Moments::default());
        let Some([counts, parts @ ..]) = states.values.as_items() else { return Ok(()) };
        for (row, &group) in states.groups.iter().enumerate() {
            let Moments { count, sums } = &mut self.0[group as usize];
            *count += counts.as_ints().map_or(0, |counts| counts[row]);
            for (total, [high, low, rest]) in sums.iter_mut().zip(parts.as_chunks().0) {
                total.add_pair(number(&high.get(row))?, number(&low.get(row))?);
                total.add_rest(&rest.get(row));
            }
        }
        Ok(())
    }

    fn states(mut self: Box<Self>, group_count: usize) -> Column {
        self.0.resize(group_count, Moments::default());
        let of_sum: [fn(&ExactSum) -> Value; 3] =
            [|sum| sum.high.into(), |sum| sum.low.into(), ExactSum::rest_value];
        let all = || self.0.iter();
        let mut parts = vec![Column::from_ints(all().map(|moments| moments.count).collect())];
        for sum in 0..N {
            parts
                .extend(of_sum.map(|part| all().map(|moments| part(&moments.sums[sum])).collect()));
        }
        Column::from_items(parts)
    }

    fn finish(&mut self, aggregate: &Aggregate, group_count: usize) -> Result<Column> {
        self.0.resize(group_count, Moments::default());
        let summary =
            if let Aggregate::Summary(summary) = *aggregate { summary } else { Summary::Variance };
        Ok(self.0.iter().map(|moments| moments.finish(summary)).collect())
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

#[cfg(test)]
mod tests {
    use crate::Summary;
    use rhaisin_value::Value;

    fn variance(numbers: &[f64]) -> Option<f64> {
        Summary::Variance.of(numbers.iter().map(|&x| Value::Float(x))).unwrap().as_number()
    }

    #[test]
    fn a_large_mean_costs_no_digits() {
        assert_eq!(variance(&[4.0, 7.0, 13.0, 16.0].map(|x| x + 1e15)), Some(30.0));
        assert_eq!(variance(&[0.1; 7]), Some(0.0));
        assert_eq!(variance(&[0.1]), None);
        assert!(variance(&[1.0, f64::INFINITY]).unwrap().is_nan());
    }
}
