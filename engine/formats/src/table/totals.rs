//! Noticing a last row that totals the others, and so would double every sum.

use indexmap::IndexMap;
use rhaisin_value::{Column, Data, Text, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    sums: IndexMap<Text, f64>,
    rows: usize,
    last: Value,
}

const LABELS: [&str; 9] =
    ["total", "sum", "all", "overall", "gesamt", "somme", "итого", "合計", "合计"];

/// Published figures are rounded one by one.
const LABELLED_TOLERANCE: f64 = 0.005;
const TOLERANCE: f64 = 1e-9;

impl Totals {
    /// With `are_last`, the rows end their table.
    pub(crate) fn of(blocks: &[Column], are_last: bool) -> Self {
        let mut totals = Self { rows: blocks.iter().map(Column::len).sum(), ..Self::default() };
        for (names, fields) in blocks.iter().filter_map(Column::as_fields) {
            for (name, sum) in
                names.names().zip(fields).filter_map(|(name, field)| Some((name, sum(field)?)))
            {
                *totals.sums.entry(name.clone()).or_default() += sum;
            }
        }
        totals.last =
            blocks.last().filter(|_| are_last).map(|rows| rows.get(rows.len() - 1)).into();
        totals
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.sums.into_iter().for_each(|(name, sum)| *self.sums.entry(name).or_default() += sum);
        self.rows += other.rows;
        if self.last.is_unit() {
            self.last = other.last;
        }
    }

    pub(crate) fn note(&self) -> Option<String> {
        let last = self.last.as_row().ok()?;
        let is_label = |word: &str| {
            LABELS.iter().any(|label| {
                word == *label || label.len() > 3 && word.starts_with(label) || word == "summe"
            })
        };
        let is_labelled = last.values().iter().any(|cell| match cell {
            Value::Str(text) => {
                text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_label)
            }
            _ => false,
        });
        let tolerance = if is_labelled { LABELLED_TOLERANCE } else { TOLERANCE };
        let numbers = Vec::from_iter(
            last.iter()
                .filter_map(|(name, cell)| Some((name, cell.as_number().filter(|&x| x != 0.0)?))),
        );
        let is_total = |&&(name, x): &&(&Text, f64)| {
            self.sums.get(name).is_some_and(|sum| (sum - 2.0 * x).abs() <= tolerance * x.abs())
        };
        let totalled = Vec::from_iter(numbers.iter().filter(is_total));
        // Without a label it takes more to rule chance out, as in 1, 2, 3.
        let has_gap = last.values().iter().any(Value::is_unit);
        let is_sure = is_labelled
            || self.rows > 2 && totalled.len() == numbers.len() && has_gap
            || self.rows > 3 && 2 * totalled.len() > numbers.len().max(2)
            || self.rows > 8 && totalled.len() == numbers.len();
        let (column, _) = totalled.first().filter(|_| is_sure)?;
        Some(format!(
            "the last row is the total of the others, as in the column {:?}; `#{{footer: 1}}` leaves it out",
            column.as_str()
        ))
    }
}

/// The readers leave 0 in the slot of a `()`.
fn sum(column: &Column) -> Option<f64> {
    match column.data() {
        Data::Ints(ints) => {
            Some(ints.values().iter().fold(0_i64, |sum, &n| sum.wrapping_add(n)) as f64)
        }
        Data::Floats(floats) => {
            // Several sums at once become vector instructions.
            let (lanes, rest) = floats.values().as_chunks::<8>();
            let sums = lanes
                .iter()
                .fold([0.0; 8], |sums, more| std::array::from_fn(|lane| sums[lane] + more[lane]));
            Some(sums.iter().chain(rest).sum())
        }
        _ => None,
    }
}
