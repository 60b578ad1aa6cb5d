//! Bar charts, and the slots along an axis that they share with box plots.

use std::collections::HashSet;

use rhaisin_value::{Error, Result, counted, thousands};

use super::colouring::Groups;
use super::order::{Usual, arrange, inherent};
use super::plot::{Chart, Drawn, Side};
use super::scale::Scale;
use super::stacking::spans;
use super::summary::{Place, Summarised};
use super::ticks::Labels;
use super::variable::Sort;
use super::{Axis, Marks, Order, Patch, Stack, labels};

/// More names than this could not all be written.
const NAMED_BARS: usize = 40;
/// Where the names have an order, a few of them tell the others.
const ORDERED_BARS: usize = 400;
/// The share of its place that a bar, or a cluster of them, fills.
const FILLED: f64 = 0.8;
/// Longer names are easier to read beside their bars than slanted below them.
const SLANTED_PIXELS: f64 = 90.0;
/// With fewer pixels for each, not all the names could be written below their bars.
const SLANTED_ROOM: f64 = 17.0;

pub(super) fn bars(chart: &mut Chart) -> Result<Drawn> {
    let (labels, groups) = (name_slots(chart, "a bar")?, chart.groups(false)?);
    let Summarised { mut places, title } =
        chart.summarise(&groups, "the height of a bar", |level| level as u64)?;
    let count = places.len();
    places.retain(|&(_, value)| value > 0.0 || !chart.plot.is_logarithmic[1]);
    if places.len() < count {
        chart.note(format!("leaves out {} at or below 0", counted(count - places.len(), "bar")));
    }
    let stack = chart.plot.stack.unwrap_or(Stack::Apart);
    let usual = if chart.rows.variables.y.is_some() { Usual::Tidy } else { Usual::Descending };
    let slots = Slots::new(chart, labels, &groups, &mut places, usual, stack == Stack::Apart)?;
    let spans = spans(&places, stack);
    let labels = match stack {
        Stack::Percentages => Labels::Percentages,
        _ => chart.labels_of(places.iter().map(|place| place.1)),
    };
    let up = chart.lengths(&title, spans.iter().map(|span| span[1]), labels);

    let mut panels = vec![Vec::new(); chart.panels()];
    let mut all = Vec::from_iter(places.iter().zip(spans));
    all.sort_by(|a, b| slots.edges(a.0.0)[0].total_cmp(&slots.edges(b.0.0)[0]));
    for (&(place, value), [start, end]) in all {
        let ([left, right], paint) = (slots.edges(place), groups.paints[place.group as usize]);
        let patch =
            Patch { from: [left, up.scale.place(start)], to: [right, up.scale.place(end)], paint };
        let figure =
            up.labels.figure(if stack == Stack::Percentages { end - start } else { value });
        panels[place.panel as usize].push((patch, slots.name(place, &groups), figure));
    }
    Ok(slots.drawn(up, panels.into_iter().map(Marks::Bars), groups))
}

/// Takes each value of x for a name, and gives what they were.
pub(super) fn name_slots(chart: &mut Chart, mark: &str) -> Result<Sort> {
    let Some(x) = &mut chart.rows.variables.x else { return Ok(Sort::Names) };
    let sort = x.sort;
    if sort == Sort::Names
        || x.make_named(if sort == Sort::Numbers { ORDERED_BARS } else { 5 * ORDERED_BARS })
    {
        return Ok(sort);
    }
    Err(Error::new(format!("`{}` has too many values for {mark} each", x.name))
        .with_help("try the kind \"histogram\" or \"line\""))
}

/// Where the marks of each level of x stand. Those of different colours stand side by side.
pub(super) struct Slots {
    axis: Axis,
    /// For each level, its middle and its name.
    levels: Vec<(f64, String)>,
    width: f64,
    /// The groups that have a lane each, or none if no slot needs several.
    lanes: Vec<u32>,
    shares_slots: bool,
    is_horizontal: bool,
}

impl Slots {
    /// The `at` of a place is its level. Of too many names, only the places of the greatest stay.
    pub(super) fn new(
        chart: &mut Chart,
        sort: Sort,
        groups: &Groups,
        places: &mut Vec<(Place, f64)>,
        usual: Usual,
        has_lanes: bool,
    ) -> Result<Self> {
        let (axis, levels, width, is_ordered) = match chart.rows.variables.x.clone() {
            None => {
                (Axis::of_names("", vec![String::new()]), vec![(0.5, String::new())], 0.5, true)
            }
            Some(x) => {
                let (names, is_ordered) = (x.names(), inherent(&x).is_some());
                let mut heights = vec![0.0; names.len()];
                places.iter().for_each(|(place, value)| heights[place.at as usize] += value);
                let mut order = arrange(&x, chart.plot.order.as_ref(), usual, &heights);
                let drawn = HashSet::<u64>::from_iter(places.iter().map(|place| place.0.at));
                order.retain(|&level| {
                    drawn.contains(&(level as u64)) || chart.plot.is_logarithmic[1]
                });
                let most = if sort != Sort::Names {
                    usize::MAX
                } else if is_ordered {
                    ORDERED_BARS
                } else {
                    NAMED_BARS
                };
                if order.len() > most {
                    keep_greatest(chart, &mut order, &heights);
                }
                let side = Side::of_names(&x, &order);
                places.retain(|(place, _)| side.slots[place.at as usize].is_some());
                let middles =
                    Vec::from_iter((0..names.len()).map(|level| side.place(level as f64)));
                let in_slots = (side.axis, middles, 1.0 / order.len().max(1) as f64);
                let is_long = order.len() > NAMED_BARS && chart.plot.order.is_none();
                let timed = x
                    .level_values()
                    .filter(|_| is_long)
                    .and_then(|times| along_time(chart, &x.name, sort, &times, &order));
                let (axis, middles, width) = timed.unwrap_or(in_slots);
                (axis, middles.into_iter().zip(names).collect(), width, is_ordered)
            }
        };
        let shares_slots = HashSet::<_>::from_iter(places.iter().map(|(p, _)| (p.panel, p.at)))
            .len()
            < places.len();
        let is_used = |&group: &u32| places.iter().any(|(place, _)| place.group == group);
        let lanes = (0..groups.len() as u32)
            .filter(|_| shares_slots && has_lanes)
            .filter(is_used)
            .collect();
        let longest = axis
            .names()
            .unwrap_or_default()
            .iter()
            .map(|name| labels::width(name))
            .fold(0.0, f64::max);
        let room = 0.8 * width * (chart.plot.frame.width / chart.panels().min(3)) as f64;
        let is_horizontal =
            (longest > SLANTED_PIXELS.max(room) || room < longest.min(SLANTED_ROOM)) && !is_ordered;
        Ok(Self { axis, levels, width, lanes, shares_slots, is_horizontal })
    }

    pub(super) fn edges(&self, place: Place) -> [f64; 2] {
        let lane = self.lanes.partition_point(|&group| group < place.group);
        let share = |lane: usize| lane as f64 / self.lanes.len().max(1) as f64 - 0.5;
        [lane, lane + 1]
            .map(|lane| self.levels[place.at as usize].0 + FILLED * self.width * share(lane))
    }

    pub(super) fn name(&self, place: Place, groups: &Groups) -> String {
        let (level, group) =
            (&self.levels[place.at as usize].1, &groups.names[place.group as usize]);
        if self.shares_slots { format!("{level} {group}") } else { level.clone() }
    }

    pub(super) fn drawn(
        self,
        up: Axis,
        marks: impl Iterator<Item = Marks>,
        groups: Groups,
    ) -> Drawn {
        Drawn {
            is_horizontal: self.is_horizontal,
            ..Drawn::new([self.axis, up], marks.map(|own| vec![own]), groups.legend)
        }
    }
}

fn keep_greatest(chart: &mut Chart, order: &mut Vec<usize>, heights: &[f64]) {
    let count = thousands(order.len());
    if chart.plot.order.as_ref().is_none_or(|order| *order == Order::Descending) {
        order.sort_by(|&a, &b| heights[b].abs().total_cmp(&heights[a].abs()));
        let which =
            if heights.iter().any(|&height| height < 0.0) { "furthest from 0" } else { "greatest" };
        chart.note(format!("the {NAMED_BARS} {which} of {count}"));
    } else {
        chart.note(format!("the first {NAMED_BARS} of {count}"));
    }
    order.truncate(NAMED_BARS);
}

/// Many times stand on an axis of time, where a gap shows, unless their bars would be too thin.
fn along_time(
    chart: &Chart,
    title: &str,
    sort: Sort,
    times: &[f64],
    order: &[usize],
) -> Option<(Axis, Vec<f64>, f64)> {
    let Sort::Times(clock) = sort else { return None };
    let step =
        order.windows(2).map(|pair| times[pair[1]] - times[pair[0]]).fold(f64::MAX, f64::min);
    let ends = [times[*order.first()?] - step / 2.0, times[*order.last()?] + step / 2.0];
    let axis = chart.axis(0, title, Scale::tight(ends, false), Labels::Times(clock));
    let (middles, width) = (
        times.iter().map(|&time| axis.scale.place(time)).collect(),
        axis.scale.place(ends[0] + step) - axis.scale.place(ends[0]),
    );
    (width > 0.1 / ORDERED_BARS as f64).then_some((axis, middles, width))
}
