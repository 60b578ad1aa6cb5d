//! Variances, from exact sums of the numbers and of their squares.

use rhaisin_value::{Column, Result, Value};

use crate::exact::ExactSum;
use crate::summary::number;
use crate::{Accumulator, Aggregate, Rows};

#[derive(Clone, Default)]
pub(crate) struct Moments {
    count: i64,
    sum: ExactSum,
    squares: ExactSum,
}

impl Moments {
    pub(crate) fn add(&mut self, x: f64) {
        self.count += 1;
        self.sum.add(x);
        self.squares.add_product(x, x);
    }

    /// n Σx² − (Σx)² is worked out exactly, so a large mean cancels without taking digits along.
    pub(crate) fn variance(&self) -> Option<f64> {
        let (count, mut spread) = (self.count as f64, ExactSum::default());
        self.squares.terms().for_each(|term| spread.add_product(count, term));
        for a in self.sum.terms() {
            self.sum.terms().for_each(|b| spread.add_product(-a, b));
        }
        // Squares that underflow could leave less than nothing.
        (self.count > 1).then(|| spread.round().abs() / (count * (count - 1.0)))
    }
}

#[derive(Default)]
pub(crate) struct Variances(Vec<Moments>);

impl Accumulator for Variances {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.0.resize(rows.group_count, Moments::default());
        for (value, &group) in rows.values.iter().zip(rows.groups).filter(|v| !v.0.is_unit()) {
            self.0[group as usize].add(number(&value)?);
        }
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        self.0.resize(states.group_count, Moments::default());
        let [counts, parts @ ..] = states.parts::<7>();
        for (row, &group) in states.groups.iter().enumerate() {
            let Moments { count, sum, squares } = &mut self.0[group as usize];
            *count += counts.as_ints().map_or(0, |counts| counts[row]);
            for (total, [high, low, rest]) in [sum, squares].into_iter().zip(parts.as_chunks().0) {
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
        parts.extend(of_sum.map(|part| all().map(|moments| part(&moments.sum)).collect()));
        parts.extend(of_sum.map(|part| all().map(|moments| part(&moments.squares)).collect()));
        Column::from_items(parts)
    }

    fn finish(&mut self, _: &Aggregate, group_count: usize) -> Result<Column> {
        self.0.resize(group_count, Moments::default());
        Ok(self.0.iter().map(|moments| moments.variance().into()).collect())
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
