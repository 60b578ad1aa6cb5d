//! Heat maps.

use rhaisin_value::{Error, Result, thousands};

use super::colouring::shades;
use super::plot::Drawn;
use super::scale::Scale;
use super::{Axis, Marks, Patch, Plot, Variable, ticks};

const MAX_NAMES: usize = 200;
/// Numbers with more values than this are put in bins.
const NAMED_NUMBERS: usize = 60;

/// A cell's shade is the summary of `color`, or else the number of its rows.
pub(super) fn heat_map(plot: &Plot) -> Result<Drawn> {
    plot.require_measure(&plot.color, "the `color` of a heat map")?;
    let across = Side::new(plot, &plot.x, 0)?;
    let mut up = Side::new(plot, plot.required_y("a heat map")?, 1)?;
    if up.axis.is_discrete {
        up.turn();
    }
    let places = across.slots.iter().zip(&up.slots).map(|(&x, &y)| [x, y]);
    let (places, numbers) = plot.summary.by_place(places, plot.color.as_ref());
    let (paints, legend) = shades(&numbers);
    let corner = |[x, y]: [usize; 2]| [x as f64 / across.count as f64, y as f64 / up.count as f64];
    let cell = |((place, paint), &number): (([usize; 2], _), &f64)| {
        (
            Patch { from: corner(place), to: corner(place.map(|n| n + 1)), paint },
            ticks::figure(number),
        )
    };
    let cells = places.into_iter().zip(paints).zip(&numbers.values).map(cell).collect();
    Ok(([across.axis, up.axis], Marks::Cells(cells), legend))
}

struct Side {
    axis: Axis,
    count: usize,
    /// For each row.
    slots: Vec<usize>,
}

impl Side {
    fn new(plot: &Plot, variable: &Variable, side: usize) -> Result<Self> {
        let is_logarithmic = plot.is_logarithmic[side];
        let named = match variable.names() {
            Some(names) => Some(variable.named(MAX_NAMES).ok_or_else(|| {
                let (name, count) = (&variable.name, thousands(names.len()));
                Error::new(format!("`{name}` has {count} values, and a heat map takes {MAX_NAMES}"))
            })?),
            None if plot.bins.is_some() || is_logarithmic || !variable.is_whole() => None,
            None => variable.named(NAMED_NUMBERS),
        };
        let (scale, count) = match named.as_ref().and_then(Variable::names) {
            Some(names) => (Scale::slots(names.len()), names.len().max(1)),
            None => Scale::bins(variable, is_logarithmic, plot.bins, NAMED_NUMBERS),
        };
        let variable = named.as_ref().unwrap_or(variable);
        let slots = variable.values.iter().map(|&value| scale.bin(value, count)).collect();
        Ok(Self { axis: scale.axis(variable), count, slots })
    }

    /// Names go from the top down, as in a table.
    fn turn(&mut self) {
        self.slots.iter_mut().for_each(|slot| *slot = self.count - 1 - *slot);
        self.axis.ticks.reverse();
        self.axis.ticks.iter_mut().for_each(|(place, _)| *place = 1.0 - *place);
    }
}
