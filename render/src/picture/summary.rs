//! One number for the rows that fall in one place.

use std::collections::BTreeMap;

use rhaisin_summary::Aggregate;
use rhaisin_value::Column;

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
        let (mut groups, mut rows) = (BTreeMap::new(), Vec::new());
        for place in places {
            let next = groups.len() as u32;
            rows.push(*groups.entry(place).or_insert(next));
        }
        let column = values.map_or_else(Column::default, |v| Column::from_floats(v.values.clone()));
        let totals = summary.aggregate().by_group(&column, &rows, groups.len()).unwrap_or_default();
        let number = |&group: &u32| {
            totals.get(group as usize).as_number().unwrap_or(0.0).clamp(f64::MIN, f64::MAX)
        };
        let repeats = rows.len() > groups.len();
        let word = Self::NAMED.iter().find(|named| named.1 == summary).map_or("", |named| named.0);
        let name = match values {
            Some(values) if repeats || summary == Self::Count => {
                format!("{word} of {}", values.name)
            }
            Some(values) => values.name.clone(),
            None => "rows".to_owned(),
        };
        let numbers = Variable::numbers(&name, groups.values().map(number).collect());
        (groups.into_keys().collect(), numbers)
    }

    fn aggregate(self) -> Aggregate {
        use rhaisin_summary::Summary::{Max, Mean, Min, Sum};
        Aggregate::Summary(match self {
            Self::Count => return Aggregate::Len,
            Self::Mean => Mean,
            Self::Sum => Sum,
            Self::Min => Min,
            Self::Max => Max,
        })
    }
}
