//! One number for the rows that fall in one place, by the engine's accumulators.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rhaisin_summary::{Aggregate, Rows as Batch};
use rhaisin_value::{Column, Error, Result, thousands};

use super::Variable;
use super::rows::{Chunk, Rows};

/// Each takes some 100 bytes while the plot is made.
const MAX_PLACES: usize = 20_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Summary {
    Mean,
    Median,
    Sum,
    Min,
    Max,
    Count,
}

/// Places sort by these in turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    pub(super) panel: u32,
    pub(super) group: u32,
    pub(super) at: u64,
}

pub(super) struct Summarised {
    /// In their order.
    pub(super) places: Vec<(Place, f64)>,
    /// What the numbers are, such as "mean of delay".
    pub(super) title: String,
}

impl Summary {
    pub const NAMED: [(&str, Self); 6] = [
        ("mean", Self::Mean),
        ("median", Self::Median),
        ("sum", Self::Sum),
        ("min", Self::Min),
        ("max", Self::Max),
        ("count", Self::Count),
    ];

    /// `values` picks the channel of `measure`. Without one, the rows are counted.
    pub(super) fn by_place(
        self,
        rows: &Rows,
        measure: Option<&Variable>,
        values: for<'c> fn(&'c Chunk) -> &'c [f64],
        place: impl Fn(&Chunk, usize) -> Place + Sync,
    ) -> Result<Summarised> {
        let summary = measure.map_or(Self::Count, |_| self);
        let aggregate = summary.aggregate();
        let start = || (IndexSet::<Place, RandomState>::default(), aggregate.accumulator(), 0);
        let parts = rows.fold(start, |(places, accumulator, count), chunk| {
            let groups = Vec::from_iter(
                (0..chunk.len()).map(|row| places.insert_full(place(chunk, row)).0 as u32),
            );
            let values = &Column::from_floats(values(chunk).to_vec());
            *count += groups.len();
            check_places(places.len())?;
            accumulator.update(Batch {
                values,
                groups: &groups,
                group_count: places.len(),
                position: 0,
            })
        })?;
        let (mut places, mut accumulator, mut count) = start();
        for (own, states, rows_there) in parts {
            rows.context.interrupt().check()?;
            let groups =
                Vec::from_iter(own.iter().map(|&place| places.insert_full(place).0 as u32));
            let values = &states.states(own.len());
            check_places(places.len())?;
            accumulator.merge(Batch {
                values,
                groups: &groups,
                group_count: places.len(),
                position: 0,
            })?;
            count += rows_there;
        }
        let totals = accumulator.finish(&aggregate, places.len())?;
        let numbers =
            totals.iter().map(|total| total.as_number().unwrap_or(0.0).clamp(f64::MIN, f64::MAX));
        let word = Self::NAMED.iter().find(|named| named.1 == summary).map_or("", |named| named.0);
        let title = match measure {
            Some(measure) if count > places.len() || summary == Self::Count => {
                format!("{word} of {}", measure.name)
            }
            Some(measure) => measure.name.clone(),
            None => "rows".to_owned(),
        };
        let mut places = Vec::from_iter(places.into_iter().zip(numbers));
        places.sort_unstable_by_key(|(place, _)| *place);
        Ok(Summarised { places, title })
    }

    fn aggregate(self) -> Aggregate {
        use rhaisin_summary::Summary::{Max, Mean, Median, Min, Sum};
        Aggregate::Summary(match self {
            Self::Count => return Aggregate::Len,
            Self::Mean => Mean,
            Self::Median => Median,
            Self::Sum => Sum,
            Self::Min => Min,
            Self::Max => Max,
        })
    }
}

fn check_places(count: usize) -> Result<()> {
    (count <= MAX_PLACES).then_some(()).ok_or_else(|| {
        Error::new(format!("a line takes up to {} distinct points", thousands(MAX_PLACES)))
            .with_help("round `x` first, or draw a scatter plot")
    })
}
