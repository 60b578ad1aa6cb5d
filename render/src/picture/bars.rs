//! Bar charts and histograms.

use rhaisin_value::{Error, Result, thousands};

use super::colouring::{Groups, paint_of};
use super::plot::Drawn;
use super::scale::Scale;
use super::variable::Sort;
use super::{Entries, Legend, Marks, Patch, Plot, Summary, Variable, ticks};

/// More names than this could not all be written.
const NAMED_BARS: usize = 40;
const NUMBERED_BARS: usize = 400;
const USUAL_BINS: usize = 60;
/// The share of its place that a bar, or a cluster of them, fills.
const FILLED: f64 = 0.8;

/// Bars of different colours stand side by side.
pub(super) fn bars(plot: &mut Plot) -> Result<Drawn> {
    plot.require_measure(&plot.y, "the height of a bar")?;
    keep_longest(plot);
    let x = plot.x.named(NUMBERED_BARS).ok_or_else(|| {
        Error::new(format!("`{}` has too many values for a bar each", plot.x.name))
            .with_help("try the kind \"histogram\" or \"line\"")
    })?;
    let (groups, names) = (Groups::new(plot.color.as_ref()), x.names().unwrap_or_default());
    let places = x.values.iter().enumerate().map(|(row, &x)| (x as usize, groups.colour(row)));
    let (places, y) = plot.summary.by_place(places, plot.y.as_ref());
    let (across, up) =
        (Scale::slots(names.len()), Scale::of_bars(y.present(), plot.is_logarithmic[1]));

    let mut colours: Vec<usize> = places.iter().map(|place| place.1).collect();
    colours.sort_unstable();
    colours.dedup();
    let has_clusters = places.windows(2).any(|pair| pair[0].0 == pair[1].0);
    let bar = |(&(slot, colour), &value): (&(usize, usize), &f64)| {
        let (index, count) = match has_clusters {
            true => (colours.partition_point(|&other| other < colour), colours.len()),
            false => (0, 1),
        };
        let edge = |index| across.place(slot as f64 + FILLED * (index as f64 / count as f64 - 0.5));
        let (from, to) = ([edge(index), up.place(0.0)], [edge(index + 1), up.place(value)]);
        let name = match &groups.legend {
            Some(Legend { entries: Entries::Groups(entries), .. }) if has_clusters => {
                format!("{} {}", names[slot], entries[index].1)
            }
            _ => names[slot].clone(),
        };
        (Patch { from, to, paint: paint_of(colour) }, name, ticks::figure(value))
    };
    let bars = places.iter().zip(&y.values).map(bar).collect();
    Ok(([across.axis(&x), up.axis(&y)], Marks::Bars(bars), groups.legend))
}

/// Of too many names, keeps those with the longest bars, from the longest down.
fn keep_longest(plot: &mut Plot) {
    let Some(names) = plot.x.names().filter(|names| names.len() > NAMED_BARS) else { return };
    let slots = plot.x.values.iter().map(|&x| x as usize);
    let (slots, lengths) = plot.summary.by_place(slots, plot.y.as_ref());
    let mut ranked: Vec<(usize, f64)> = slots.into_iter().zip(lengths.values).collect();
    if ranked.len() > NAMED_BARS {
        plot.frame
            .notes
            .push(format!("the {NAMED_BARS} longest of {} bars", thousands(ranked.len())));
        ranked.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        ranked.truncate(NAMED_BARS);
    }
    let mut places = vec![f64::NAN; names.len()];
    ranked.iter().zip(0..).for_each(|(&(slot, _), place)| places[slot] = f64::from(place));
    plot.x = plot
        .x
        .mapped(&places, Sort::Names(ranked.iter().map(|bar| names[bar.0].clone()).collect()));
    let is_kept: Vec<bool> = plot.x.values.iter().map(|x| !x.is_nan()).collect();
    let variables = [Some(&mut plot.x), plot.y.as_mut(), plot.color.as_mut()];
    variables.into_iter().flatten().for_each(|variable| variable.keep(&is_kept));
}

/// The colours of a bin are stacked. On a logarithmic axis that would favour the lowest, so there
/// they stand side by side.
pub(super) fn histogram(plot: &Plot) -> Result<Drawn> {
    plot.x
        .require_numbers("a histogram")
        .map_err(|e| e.with_help("the kind \"bar\" counts text"))?;
    let usual = USUAL_BINS.min(3 * plot.x.values.len().isqrt()).max(10);
    let (across, bins) = Scale::bins(&plot.x, plot.is_logarithmic[0], plot.bins, usual);
    let groups = Groups::new(plot.color.as_ref());
    let place = |(row, &x)| (across.bin(x, bins), groups.colour(row));
    let (places, counts) =
        Summary::Count.by_place(plot.x.values.iter().enumerate().map(place), None);

    let is_stacked = !plot.is_logarithmic[1];
    let lane_of = |colour| if is_stacked { 0 } else { colour };
    let lanes = 1 + places.iter().map(|place| lane_of(place.1)).max().unwrap_or(0);
    let mut totals = vec![0.0; bins];
    let stack = |(&(bin, _), count): (&(usize, usize), &f64)| {
        totals[bin] += count;
        if is_stacked { totals[bin] } else { *count }
    };
    let tops =
        Variable::numbers(&counts.name, places.iter().zip(&counts.values).map(stack).collect());
    let up = Scale::of_bars(tops.present(), plot.is_logarithmic[1]);
    let patch = |(index, &(bin, colour)): (usize, &(usize, usize))| {
        let lane = lane_of(colour);
        let edge = |lane| (bin * lanes + lane) as f64 / (bins * lanes) as f64;
        Patch {
            from: [edge(lane), up.place(tops.values[index] - counts.values[index])],
            to: [edge(lane + 1), up.place(tops.values[index])],
            paint: paint_of(colour),
        }
    };
    let patches = places.iter().enumerate().map(patch).collect();
    Ok(([across.axis(&plot.x), up.axis(&tops)], Marks::Bins(patches), groups.legend))
}
