//! Box plots. Whiskers reach the last values within one and a half boxes, as Tukey's do.

use std::collections::BTreeMap;

use rhaisin_value::{Error, Result, thousands};

use super::bars::{Slots, name_slots};
use super::order::Usual;
use super::plot::{Chart, Drawn};
use super::scale::Scale;
use super::summary::Place;
use super::{Marks, Patch, Spread};

/// Quartiles need all the values at once, outside the memory budget.
const MAX_ROWS: usize = 100_000_000;
/// Outliers are told apart to this share of the axis.
const RESOLUTION: f64 = 1000.0;

pub(super) fn boxes(chart: &mut Chart) -> Result<Drawn> {
    let y = chart.variable(1, "a box plot")?.clone();
    y.require_numbers("a box plot")?;
    if y.rows > MAX_ROWS {
        return Err(Error::new(format!("a box plot takes up to {} rows", thousands(MAX_ROWS)))
            .with_help("take a `sample` of them"));
    }
    let (sort, groups) = (name_slots(chart, "a box")?, chart.groups(false)?);
    let parts = chart.rows.fold(BTreeMap::<Place, Vec<f64>>::new, |all, chunk| {
        for (row, &value) in chunk.y.iter().enumerate() {
            let (group, at) = (
                groups.of(&chunk.color, row) as u32,
                chunk.x.get(row).map_or(0, |&level| level as u64),
            );
            all.entry(Place { panel: chart.panel(chunk, row), group, at }).or_default().push(value);
        }
        Ok(())
    })?;
    let mut values = BTreeMap::<Place, Vec<f64>>::new();
    parts
        .into_iter()
        .flatten()
        .for_each(|(place, some)| values.entry(place).or_default().extend(some));
    let measure = |(): &mut (), (&place, values): (&Place, &mut Vec<f64>)| {
        Ok((place, [0.25, 0.5, 0.75].map(|share| quantile(values, share))))
    };
    let quartiles = chart
        .rows
        .context
        .outcomes(values.iter_mut(), || (), measure)
        .collect::<Result<BTreeMap<_, _>>>()?;

    let mut places =
        Vec::from_iter(quartiles.iter().map(|(&place, quartiles)| (place, quartiles[1])));
    let slots = Slots::new(chart, sort, &groups, &mut places, Usual::Tidy, true)?;
    let drawn = places.iter().flat_map(|(place, _)| values[place].iter().copied());
    let up = chart.upright(
        &y.name,
        Scale::around(drawn.clone(), chart.plot.is_logarithmic[1]),
        (&y).into(),
        drawn,
    );
    places.sort_by(|a, b| slots.edges(a.0)[0].total_cmp(&slots.edges(b.0)[0]));
    let mut panels = vec![Vec::new(); chart.panels()];
    for (place, _) in places {
        let ([left, right], [low, median, high]) = (slots.edges(place), quartiles[&place]);
        let (reach, at) =
            (1.5 * (high - low), |value: f64| [left.midpoint(right), up.scale.place(value)]);
        let (mut ends, mut outliers) = ([low, high], BTreeMap::new());
        for &value in &values[&place] {
            match (low - reach..=high + reach).contains(&value) {
                true => ends = [ends[0].min(value), ends[1].max(value)],
                false => _ = outliers.insert((at(value)[1] * RESOLUTION) as i64, at(value)),
            }
        }
        // Neighbouring boxes must not touch.
        let (inset, paint) = (0.06 * (right - left), groups.paints[place.group as usize]);
        panels[place.panel as usize].push(Spread {
            body: Patch {
                from: [left + inset, at(low)[1]],
                to: [right - inset, at(high)[1]],
                paint,
            },
            median: at(median),
            whiskers: ends.map(at),
            outliers: outliers.into_values().collect(),
            name: slots.name(place, &groups),
            figure: up.labels.figure(median),
        });
    }
    Ok(slots.drawn(up, panels.into_iter().map(Marks::Boxes), groups))
}

fn quantile(values: &mut [f64], share: f64) -> f64 {
    rhaisin_summary::quantile(values, share).unwrap_or(0.0)
}
