//! Heat maps.

use rhaisin_value::{Error, Result, thousands};

use super::colouring::Shades;
use super::order::Usual;
use super::plot::{Chart, Drawn};
use super::scale::{Bins, Scale};
use super::summary::{Place, Summarised};
use super::ticks::Labels;
use super::{Axis, Marks, Patch, Summary, ticks};

const MAX_NAMES: usize = 200;
/// Numbers with more values than this are put in bins.
const NAMED_NUMBERS: usize = 60;

/// A cell's shade is the summary of `color`, or else the number of its rows.
pub(super) fn heat_map(chart: &mut Chart) -> Result<Drawn> {
    let summary = chart.plot.summary.unwrap_or(Summary::Mean);
    let (across, up) = (Cells::new(chart, 0)?, Cells::new(chart, 1)?);
    chart.rows.variables.color.iter_mut().for_each(|shade| shade.require());
    let shade = chart.rows.variables.color.as_ref();
    shade
        .filter(|_| summary != Summary::Count)
        .map(|shade| shade.require_numbers("the `color` of a heat map"))
        .transpose()?;
    let Summarised { places, title } = summary.by_place(
        &chart.rows,
        shade,
        |chunk| &chunk.color,
        |chunk, row| Place {
            panel: chart.panel(chunk, row),
            group: across.of(chunk.x[row]) as u32,
            at: up.of(chunk.y[row]) as u64,
        },
    )?;
    let numbers = || places.iter().map(|place| place.1);
    let labels = Labels::Numbers { are_whole: numbers().all(|number| number.fract() == 0.0) };
    let (shades, mut panels) = (
        Shades::of(&title, Scale::tight(numbers(), false), labels),
        vec![Vec::new(); chart.panels()],
    );
    for &(Place { panel, group, at }, number) in &places {
        let corner =
            |next: usize| [across.edge(group as usize + next), up.edge(at as usize + next)];
        let patch = Patch { from: corner(0), to: corner(1), paint: shades.paint(number) };
        panels[panel as usize].push((patch, ticks::figure(number)));
    }
    Ok(Drawn::new(
        [across.axis, up.axis],
        panels.into_iter().map(|cells| vec![Marks::Cells(cells)]),
        Some(shades.legend),
    ))
}

/// The cells along one axis.
struct Cells {
    axis: Axis,
    bins: Bins,
    /// For names, that of each level.
    slots: Vec<Option<usize>>,
}

impl Cells {
    fn new(chart: &mut Chart, side: usize) -> Result<Self> {
        let mut variable = chart.variable(side, "a heat map")?.clone();
        let is_binned =
            chart.plot.bins.is_some() || chart.plot.is_logarithmic[side] || chart.has_range(side);
        if variable.is_named() && !variable.make_named(MAX_NAMES) {
            let (name, count) = (&variable.name, thousands(variable.level_count().unwrap_or(0)));
            return Err(Error::new(format!(
                "`{name}` has {count} values, and a heat map takes {MAX_NAMES}"
            )));
        } else if !variable.is_named()
            && (is_binned || !variable.is_whole || !variable.make_named(NAMED_NUMBERS))
        {
            let bins = chart.bins(side, &variable, NAMED_NUMBERS);
            let axis = Axis {
                title: variable.name.clone(),
                scale: bins.scale,
                labels: (&variable).into(),
            };
            return Ok(Self { axis, bins, slots: Vec::new() });
        }
        let named = chart.side(side, &variable, Usual::Tidy);
        *[&mut chart.rows.variables.x, &mut chart.rows.variables.y][side] = Some(variable);
        Ok(Self {
            bins: Bins::new(named.axis.scale, named.slots.len()),
            axis: named.axis,
            slots: named.slots,
        })
    }

    fn of(&self, value: f64) -> usize {
        self.slots.get(value as usize).map_or_else(|| self.bins.of(value), |slot| slot.unwrap_or(0))
    }

    fn edge(&self, cell: usize) -> f64 {
        cell as f64 / self.bins.count as f64
    }
}
