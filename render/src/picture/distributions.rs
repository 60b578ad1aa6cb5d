//! Histograms and densities.

use rhaisin_value::Result;

use super::colouring::Groups;
use super::plot::{Chart, Drawn};
use super::scale::{Bins, Scale};
use super::stacking::spans;
use super::summary::Place;
use super::ticks::Labels;
use super::{Band, Line, Marks, Patch, Stack, Variable};

const USUAL_BINS: usize = 60;
/// A density is smoothed from so many bins.
const FINE_BINS: usize = 2048;
const CURVE_POINTS: usize = 256;

/// The colours of a bin are stacked. On a logarithmic axis that would favour the lowest, so there
/// they stand side by side.
pub(super) fn histogram(chart: &mut Chart) -> Result<Drawn> {
    let (x, groups) = (numbers(chart, "a histogram")?, chart.groups(false)?);
    let usual = USUAL_BINS.min(3 * (x.rows - x.missing).isqrt()).max(10);
    let bins = chart.bins(0, &x, usual);
    let (counts, mut places) = (count(chart, &groups, &bins)?, Vec::new());
    for (series, counts) in counts.chunks(bins.count).enumerate() {
        let [panel, group] = [series / groups.len(), series % groups.len()].map(|n| n as u32);
        let filled = (0..).zip(counts).filter(|&(_, &count)| count > 0);
        places.extend(filled.map(|(at, &count)| (Place { panel, group, at }, count as f64)));
    }
    let usual = if chart.plot.is_logarithmic[1] { Stack::Apart } else { Stack::Values };
    let stack = chart.plot.stack.unwrap_or(usual);
    let (spans, is_apart) = (spans(&places, stack), stack == Stack::Apart);
    let labels = if stack == Stack::Percentages {
        Labels::Percentages
    } else {
        Labels::Numbers { are_whole: true }
    };
    let up = chart.lengths("rows", spans.iter().map(|span| span[1]), labels);
    let lane_of = |place: &Place| if is_apart { u64::from(place.group) } else { 0 };
    let lanes = 1 + places.iter().map(|(place, _)| lane_of(place)).max().unwrap_or(0);
    let across = chart.axis(0, &x.name, bins.scale, (&x).into());
    let mut panels = vec![Vec::new(); chart.panels()];
    for ((place, _), [start, end]) in places.iter().zip(spans) {
        let edge = |lane| {
            let place = (place.at * lanes + lane) as f64 / (bins.count as u64 * lanes) as f64;
            if chart.has_range(0) { across.scale.place(bins.scale.value(place)) } else { place }
        };
        panels[place.panel as usize].push(Patch {
            from: [edge(lane_of(place)), up.scale.place(start)],
            to: [edge(lane_of(place) + 1), up.scale.place(end)],
            paint: groups.paints[place.group as usize],
        });
    }
    Ok(Drawn::new(
        [across, up],
        panels.into_iter().map(|bins| vec![Marks::Bins(bins)]),
        groups.legend,
    ))
}

/// A Gaussian kernel with Scott's bandwidth. Each group's curve has an area of 1, and is drawn only
/// over the range of the data, so that no density shows where there can be none.
pub(super) fn density(chart: &mut Chart) -> Result<Drawn> {
    let (x, groups) = (numbers(chart, "a density")?, chart.groups(false)?);
    let range = x.range.into_iter().filter(|_| x.range[0] <= x.range[1]);
    let across =
        chart.axis(0, &x.name, Scale::tight(range, chart.plot.is_logarithmic[0]), (&x).into());
    let bins = Bins::new(across.scale, FINE_BINS);
    let [low, high] =
        across.scale.range().map(|end| if across.scale.is_logarithmic { end.log10() } else { end });
    let bin_width = (high / FINE_BINS as f64 - low / FINE_BINS as f64).max(1e-300);
    let curves = Vec::from_iter(
        count(chart, &groups, &bins)?.chunks(FINE_BINS).map(|counts| smoothed(counts, bin_width)),
    );
    let heights = curves.iter().flatten().flatten().copied();
    let up = chart.lengths("density", heights, Labels::Numbers { are_whole: false });
    let band = |(curve, &paint): (&Option<Vec<f64>>, &_)| {
        let point = |(step, &height): (usize, &f64)| {
            [step as f64 / CURVE_POINTS as f64, up.scale.place(height)]
        };
        let points = Vec::from_iter(curve.as_ref()?.iter().enumerate().map(point));
        Some(Band {
            bottom: points.iter().map(|point| [point[0], up.scale.place(0.0)]).collect(),
            top: Line { points, paint },
        })
    };
    let panel = |curves: &[_]| {
        vec![Marks::Areas {
            bands: curves.iter().zip(&groups.paints).filter_map(band).collect(),
            overlap: true,
        }]
    };
    let layers = Vec::from_iter(curves.chunks(groups.len()).map(panel));
    Ok(Drawn::new([across, up], layers.into_iter(), groups.legend))
}

fn smoothed(counts: &[u64], bin_width: f64) -> Option<Vec<f64>> {
    let filled = counts.iter().enumerate().filter(|pair| *pair.1 > 0);
    let filled = Vec::from_iter(filled.map(|(bin, &count)| (bin as f64 + 0.5, count as f64)));
    let sum = |term: &dyn Fn(f64) -> f64| {
        filled.iter().map(|&(middle, count)| count * term(middle)).sum::<f64>()
    };
    let rows = Some(sum(&|_| 1.0)).filter(|&rows| rows > 0.0)?;
    let mean = sum(&|middle| middle) / rows;
    let spread = (sum(&|middle| (middle - mean).powi(2)) / (rows - 1.0).max(1.0)).sqrt();
    // A narrower kernel could fall between two points of the curve.
    let step = (FINE_BINS / CURVE_POINTS) as f64;
    let bandwidth = (spread * rows.powf(-0.2)).max(step);
    let scale = rows * bandwidth * std::f64::consts::TAU.sqrt();
    let height = |at: f64| {
        sum(&|middle| (-0.5 * ((middle - at) / bandwidth).powi(2)).exp()) / scale / bin_width
    };
    Some((0..=CURVE_POINTS).map(|point| height(point as f64 * step)).collect())
}

fn numbers(chart: &Chart, user: &str) -> Result<Variable> {
    let x = chart.variable(0, user)?;
    x.require_numbers(user).map_err(|error| error.with_help("the kind \"bar\" counts text"))?;
    Ok(x.clone())
}

/// The rows in each bin, for each group of each panel.
fn count(chart: &Chart, groups: &Groups, bins: &Bins) -> Result<Vec<u64>> {
    let series = chart.panels() * groups.len();
    let parts = chart.rows.fold(
        || vec![0_u64; series * bins.count],
        |counts, chunk| {
            if series == 1 {
                chunk.x.iter().for_each(|&x| counts[bins.of(x)] += 1);
                return Ok(());
            }
            for (row, &x) in chunk.x.iter().enumerate() {
                let series =
                    chart.panel(chunk, row) as usize * groups.len() + groups.of(&chunk.color, row);
                counts[series * bins.count + bins.of(x)] += 1;
            }
            Ok(())
        },
    )?;
    Ok((0..series * bins.count).map(|place| parts.iter().map(|part| part[place]).sum()).collect())
}
