//! One number for the rows that fall in one place.

use std::collections::BTreeMap;

use super::Variable;

#[derive(Clone, Copy, PartialEq)]
pub enum Summary {
    Mean,
    Sum,
    Min,
    Max,
    Count,
}

impl Summary {
    pub const NAMED: [(&str, Self); 5] = [
        ("mean", Self::Mean),
        ("sum", Self::Sum),
        ("min", Self::Min),
        ("max", Self::Max),
        ("count", Self::Count),
    ];

    /// The places in order, and their numbers. Without `values`, the rows are counted.
    pub(super) fn by_place<K: Ord>(
        self,
        places: impl Iterator<Item = K>,
        values: Option<&Variable>,
    ) -> (Vec<K>, Variable) {
        let summary = values.map_or(Self::Count, |_| self);
        let (mut totals, mut repeats) = (BTreeMap::new(), false);
        for (row, place) in places.enumerate() {
            let value = values.map_or(0.0, |values| values.values[row]);
            let (count, total) = totals.entry(place).or_insert((0.0, value));
            *total = match summary {
                _ if *count == 0.0 => value,
                Self::Min => total.min(value),
                Self::Max => total.max(value),
                _ => (*total + value).clamp(f64::MIN, f64::MAX),
            };
            *count += 1.0;
            repeats |= *count > 1.0;
        }
        let number = |&(count, total): &(f64, f64)| match summary {
            Self::Mean => total / count,
            Self::Count => count,
            _ => total,
        };
        let word = Self::NAMED.iter().find(|named| named.1 == summary).map_or("", |named| named.0);
        let name = match values {
            Some(values) if repeats || summary == Self::Count => {
                format!("{word} of {}", values.name)
            }
            Some(values) => values.name.clone(),
            None => "rows".to_owned(),
        };
        let numbers = Variable::numbers(&name, totals.values().map(number).collect());
        (totals.into_keys().collect(), numbers)
    }
}
