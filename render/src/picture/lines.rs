//! Lines and areas. Both keep only the points that can be told apart.

use std::collections::{BTreeSet, HashMap};

use rhaisin_value::{Error, Result};

use super::order::Usual;
use super::plot::{Chart, Drawn};
use super::rows::Rows;
use super::scale::Scale;
use super::stacking::spans;
use super::summary::{Place, Summarised};
use super::ticks::Labels;
use super::trend::Moments;
use super::{Band, Kind, Line, Marks, Paint, Point, Stack, Summary};

pub(super) fn lines(chart: &mut Chart) -> Result<Drawn> {
    let is_area = chart.kind == Kind::Area;
    let groups = chart.groups(!is_area)?;
    let across = chart.side(0, chart.variable(0, "a line")?, Usual::Rows);
    // Floats that are not negative have the order of their bits.
    let at = |x| (across.place(x).max(0.0) + 0.0).to_bits();
    let Summarised { mut places, title } = chart.summarise(&groups, "a line", at)?;
    let usual = if is_area && !chart.plot.is_logarithmic[1] { Stack::Values } else { Stack::Apart };
    let stack = chart.plot.stack.unwrap_or(usual);
    let are_counts = chart.rows.variables.y.is_none() || chart.plot.summary == Some(Summary::Count);
    if are_counts && chart.plot.is_logarithmic == [false; 2] {
        places = with_gaps_at_zero(&places);
    }
    if stack != Stack::Apart && places.iter().any(|(place, _)| place.group != places[0].0.group) {
        let own = std::mem::take(&mut places);
        places = with_zeros(&own);
        if places.len() > own.len() && !are_counts {
            chart.note("in the stack, what is missing counts as 0".to_owned());
        }
        check_signs(&own)?;
    }
    let spans = spans(&places, stack);
    let (ends, labels) =
        (spans.iter().map(|span| span[1]), chart.labels_of(places.iter().map(|place| place.1)));
    let up = match stack {
        Stack::Percentages => chart.lengths(&title, ends, Labels::Percentages),
        _ if is_area => chart.lengths(&title, ends, labels),
        _ => chart.axis(1, &title, Scale::around(ends, chart.plot.is_logarithmic[1]), labels),
    };

    let (mut bands, mut trends) =
        (vec![Vec::new(); chart.panels()], vec![Vec::new(); chart.panels()]);
    let mut spans = spans.into_iter();
    for series in places.chunk_by(|a, b| (a.0.panel, a.0.group) == (b.0.panel, b.0.group)) {
        let (panel, paint) =
            (series[0].0.panel as usize, groups.paints[series[0].0.group as usize]);
        let ends = |((place, _), span): (&(Place, f64), [f64; 2])| {
            span.map(|y| [f64::from_bits(place.at), up.scale.place(y)])
        };
        let all = Vec::from_iter(series.iter().zip(&mut spans).map(ends));
        if let Some(trend) = chart.plot.trend {
            let mut moments = Moments::default();
            all.iter().for_each(|[_, top]| moments.add(*top));
            trends[panel].extend(moments.line(trend, paint));
        }
        let (bottom, points) =
            outline(&all, chart.plot.frame.width).map(|[low, high]| (low, high)).unzip();
        bands[panel].push(Band { top: Line { points, paint }, bottom });
    }
    let layers = bands.into_iter().zip(trends).map(|(mut bands, trends)| {
        if is_area {
            return vec![Marks::Areas { overlap: stack == Stack::Apart && bands.len() > 1, bands }];
        }
        bands.sort_by_key(|band| band.top.paint != Paint::Grey);
        let lines = Marks::Lines(bands.into_iter().map(|band| band.top).collect());
        [lines].into_iter().chain((!trends.is_empty()).then_some(Marks::Trends(trends))).collect()
    });
    Ok(Drawn::new([across.axis, up], layers, groups.legend))
}

/// A count is 0 where there are no rows, which a line straight across the gap would hide.
fn with_gaps_at_zero(places: &[(Place, f64)]) -> Vec<(Place, f64)> {
    let along = Vec::from_iter(BTreeSet::from_iter(places.iter().map(|(place, _)| place.at)));
    let gaps = along.windows(2).map(|pair| f64::from_bits(pair[1]) - f64::from_bits(pair[0]));
    let (step, mut all) = (gaps.fold(f64::MAX, f64::min), Vec::new());
    for (own, next) in places.iter().zip(places.iter().skip(1).map(Some).chain([None])) {
        all.push(*own);
        let Some((next, _)) =
            next.filter(|next| (next.0.panel, next.0.group) == (own.0.panel, own.0.group))
        else {
            continue;
        };
        let [from, to] = [own.0.at, next.at].map(f64::from_bits);
        // Months differ in length, so a gap must be well over a step.
        let zeros = [(1.5, from + step), (2.5, to - step)]
            .into_iter()
            .filter(|zero| to - from > zero.0 * step);
        all.extend(zeros.map(|(_, at)| (Place { at: nearest(&along, at, step), ..own.0 }, 0.0)));
    }
    all
}

/// Rounding must not make two places of one.
fn nearest(along: &[u64], at: f64, step: f64) -> u64 {
    let first = along.partition_point(|&known| f64::from_bits(known) < at - step / 4.0);
    along
        .get(first)
        .copied()
        .filter(|&known| f64::from_bits(known) < at + step / 4.0)
        .unwrap_or(at.to_bits())
}

/// A band that changed its sign would pass through the others.
fn check_signs(places: &[(Place, f64)]) -> Result<()> {
    let mut all = places.chunk_by(|a, b| (a.0.panel, a.0.group) == (b.0.panel, b.0.group));
    if all
        .any(|series| series.iter().any(|own| own.1 < 0.0) && series.iter().any(|own| own.1 > 0.0))
    {
        return Err(Error::new("an area with values both above and below 0 cannot be stacked")
            .with_help("give `stack: false`, or stack bars"));
    }
    Ok(())
}

/// In a stack, a group counts as 0 wherever only others have a value.
fn with_zeros(places: &[(Place, f64)]) -> Vec<(Place, f64)> {
    let mut all = Vec::new();
    for panel in places.chunk_by(|a, b| a.0.panel == b.0.panel) {
        let along = BTreeSet::from_iter(panel.iter().map(|(place, _)| place.at));
        for series in panel.chunk_by(|a, b| a.0.group == b.0.group) {
            let mut own = series.iter().peekable();
            let zero = |at| (Place { at, ..series[0].0 }, 0.0);
            all.extend(
                along
                    .iter()
                    .map(|&at| own.next_if(|next| next.0.at == at).copied().unwrap_or(zero(at))),
            );
        }
    }
    all
}

/// The lowest and the highest in each column of pixels, by their second points.
fn outline(all: &[[Point; 2]], width: usize) -> impl Iterator<Item = [Point; 2]> {
    let column = move |pair: &[Point; 2]| (pair[1][0] * width as f64) as usize;
    all.chunk_by(move |a, b| column(a) == column(b)).flat_map(|some| {
        let by_height = |a: &&[Point; 2], b: &&[Point; 2]| a[1][1].total_cmp(&b[1][1]);
        let ends = [some.iter().min_by(by_height), some.iter().max_by(by_height)];
        some.iter().filter(move |&pair| ends.contains(&Some(pair))).copied()
    })
}

/// Whether the rows of each colour and panel come in the order of x, as those of a series do.
pub(super) fn rises_in_each_group(rows: &Rows) -> Result<bool> {
    let variables = &rows.variables;
    let Some(x) = variables
        .x
        .as_ref()
        .filter(|_| variables.color.as_ref().is_none_or(|c| c.is_named() || c.is_whole))
    else {
        return Ok(false);
    };
    let mut last = HashMap::<_, _, foldhash::fast::RandomState>::default();
    for block in 0..rows.source.blocks() {
        rows.context.interrupt().check()?;
        let columns = rows.source.load(block)?;
        let [color, facet] =
            [(&variables.color, &columns.color), (&variables.facet, &columns.facet)].map(
                |(variable, column)| {
                    variable
                        .as_ref()
                        .zip(column.as_ref())
                        .map(|(v, c)| v.encode(c))
                        .unwrap_or_default()
                },
            );
        let values = columns.x.as_ref().map(|column| x.encode(column)).unwrap_or_default();
        for (row, &x) in values.iter().enumerate().filter(|(_, x)| !x.is_nan()) {
            let group = [&color, &facet].map(|levels| levels.get(row).map(|level| level.to_bits()));
            if last.insert(group, x).is_some_and(|before| before >= x) {
                return Ok(false);
            }
        }
    }
    Ok(2 * last.len() <= x.rows)
}
