//! Line and scatter plots. Both keep only the points that can be told apart.

use std::collections::{HashMap, HashSet};

use rhaisin_value::{Error, Result, thousands};

use super::colouring::{Groups, paints};
use super::plot::Drawn;
use super::scale::Scale;
use super::{Dot, Marks, Paint, Plot, Point};

const MAX_LINES: usize = 1000;

pub(super) fn scatter(plot: &Plot) -> Result<Drawn> {
    let variables = [&plot.x, plot.required_y("a scatter plot")?];
    let scales = [0, 1].map(|side| Scale::around(variables[side], plot.is_logarithmic[side]));
    let rows = plot.x.values.len();
    let (paints, legend) = paints(plot.color.as_ref(), plot.is_discrete, rows);
    let radius = (40.0 / (rows as f64).cbrt() / 2.0).clamp(1.6, 4.5);
    let cells = [plot.frame.width, plot.frame.height].map(|pixels| pixels as f64 / 2.0);
    let mut taken = HashSet::new();
    // Of the dots in one place, the last would lie on top.
    let dots = (0..rows).rev().filter_map(|row| {
        let at = [0, 1].map(|side| scales[side].place(variables[side].values[row]));
        let is_free = taken.insert([0, 1].map(|side| (at[side] * cells[side]) as u16));
        is_free.then(|| Dot { at, radius, paint: paints[row], label: None })
    });
    let mut dots: Vec<_> = dots.collect();
    dots.reverse();
    Ok(([0, 1].map(|side| scales[side].axis(variables[side])), Marks::Dots(dots), legend))
}

pub(super) fn lines(plot: &Plot) -> Result<Drawn> {
    plot.require_measure(&plot.y, "a line")?;
    let (groups, across) =
        (Groups::new(plot.color.as_ref()), Scale::around(&plot.x, plot.is_logarithmic[0]));
    // Floats that are not negative have the order of their bits.
    let place = |(row, &x)| (groups.group(row), across.place(x).to_bits());
    let (places, y) =
        plot.summary.by_place(plot.x.values.iter().enumerate().map(place), plot.y.as_ref());
    let up = Scale::around(&y, plot.is_logarithmic[1]);
    let (mut heights, mut lines) = (y.values.iter(), Vec::new());
    for line in places.chunk_by(|a, b| a.0 == b.0) {
        let point = |(&(_, x), &y): (&(usize, u64), &f64)| [f64::from_bits(x), up.place(y)];
        let points: Vec<Point> = line.iter().zip(&mut heights).map(point).collect();
        lines.push((groups.paint(line[0].0), outline(&points, plot.frame.width)));
    }
    if lines.len() > MAX_LINES {
        let (count, most) = (thousands(lines.len()), thousands(MAX_LINES));
        return Err(Error::new(format!(
            "`color` would make {count} lines, and the limit is {most}"
        ))
        .with_help("a scatter plot can shade each point"));
    }
    lines.sort_by_key(|&(paint, _)| paint != Paint::Grey);
    Ok(([across.axis(&plot.x), up.axis(&y)], Marks::Lines(lines), groups.legend))
}

/// The lowest and the highest point in each column of pixels.
fn outline(points: &[Point], width: usize) -> Vec<Point> {
    let column = |point: &Point| (point[0] * width as f64) as usize;
    let extremes = |points: &[Point]| {
        let by_height = |a: &&Point, b: &&Point| a[1].total_cmp(&b[1]);
        let ends = [points.iter().min_by(by_height), points.iter().max_by(by_height)];
        points.iter().filter(|&point| ends.contains(&Some(point))).copied().collect::<Vec<_>>()
    };
    points.chunk_by(|a, b| column(a) == column(b)).flat_map(extremes).collect()
}

/// Whether the rows of each colour come in the order of x, as those of a series do.
pub(super) fn rises_in_each_group(plot: &Plot) -> bool {
    if plot.color.as_ref().is_some_and(|color| color.is_numeric() && !color.is_whole()) {
        return false;
    }
    let (groups, mut last) = (Groups::new(plot.color.as_ref()), HashMap::new());
    let mut rows = plot.x.values.iter().enumerate().filter(|(_, x)| !x.is_nan());
    rows.all(|(row, &x)| last.insert(groups.group(row), x).is_none_or(|before| before < x))
        && 2 * last.len() <= plot.x.values.len()
}
