//! The panels of a chart, with their axes and their grids.

use super::{CENTRED, LINE, Room, SPACE, Sheet, fit, widest};
use crate::picture::labels::{shortened, width};
use crate::picture::scale::stride;
use crate::picture::ticks::Labels;
use crate::picture::{Axis, Point};

const GRID: &str = "stroke=\"#e8e8e8\"";
const RULE: &str = "stroke=\"#999\"";
const TICK: f64 = 4.0;
const PANEL_GAP: f64 = 16.0;
/// Numbers get a tick for about so many pixels, across and upwards.
const TICK_ROOM: [f64; 2] = [60.0, 36.0];

/// The ticks of one axis that have room.
struct Ticks {
    side: usize,
    shown: Vec<(f64, String)>,
    has_grid: bool,
    /// With some names left out, a mark must tell which the others belong to.
    has_marks: bool,
    is_slanted: bool,
}

impl Sheet<'_> {
    pub(super) fn panels(&mut self, axes: &[Axis; 2]) {
        let (picture, whole) = (self.picture, self.room);
        let [across, up] = if picture.is_horizontal { [1, 0] } else { [0, 1] };
        let (columns, count) = (picture.panel_columns(), picture.panels.len());
        let rows = count.div_ceil(columns);
        let heading = if count > 1 || picture.panels[0].title.is_some() { LINE } else { 0.0 };
        let share =
            |length: f64, parts: usize| ((length + PANEL_GAP) / parts as f64 - PANEL_GAP).max(1.0);
        let title_room = |side: usize| if axes[side].title.is_empty() { 0.0 } else { LINE + SPACE };

        // Each axis takes room from the other, so the upright one is first sized by a guess.
        let beside = upright(
            &axes[up],
            up,
            share(whole.height() - 3.0 * LINE, rows) - heading,
            whole.width(),
        );
        self.room.left +=
            title_room(up) + widest(beside.shown.iter().map(|tick| &tick.1)) + SPACE + TICK;
        let last_label = axes[across]
            .ticks(8)
            .last()
            .filter(|tick| tick.0 > 0.95 || matches!(axes[across].labels, Labels::Times(_)))
            .map_or(0.0, |tick| width(&tick.1));
        self.room.right -= if axes[across].names().is_some() { 0.0 } else { last_label / 2.0 };
        let panel_width = share(self.room.width(), columns);
        let below = level(&axes[across], across, panel_width, whole.height(), self.room.left);
        let longest = widest(below.shown.iter().map(|tick| &tick.1));
        self.room.bottom -= title_room(across)
            + SPACE
            + if below.is_slanted { 0.72 * longest + 2.0 * SPACE } else { LINE };
        let (all, panel_height) = (self.room, share(self.room.height(), rows));
        let beside = upright(&axes[up], up, panel_height - heading, whole.width());

        for (place, panel) in picture.panels.iter().enumerate() {
            let left = all.left + (place % columns) as f64 * (panel_width + PANEL_GAP);
            let top = all.top + (place / columns) as f64 * (panel_height + PANEL_GAP);
            self.room = Room {
                left,
                right: left + panel_width,
                top: top + heading,
                bottom: top + panel_height,
            };
            self.group("panel", "", |sheet| {
                if let Some(title) = &panel.title {
                    let titles = picture.panels.iter().flat_map(|panel| &panel.title);
                    let title = shortened(titles, panel_width, width)
                        .into_iter()
                        .nth(place)
                        .unwrap_or(title.clone());
                    sheet.group("facet", CENTRED, |sheet| {
                        sheet.write([left + panel_width / 2.0, top + SPACE], "", &title)
                    });
                }
                // A gap in the last row leaves room for the labels of the panel above it.
                sheet.ticks(&below, true, place + columns >= count);
                sheet.ticks(&beside, false, place % columns == 0);
                sheet.layers(panel);
                sheet.line(sheet.on_axis(0, 0.0), sheet.on_axis(0, 1.0), RULE);
            });
        }
        let [x, y] = [all.left + all.width() / 2.0, all.top + all.height() / 2.0];
        self.group("titles", CENTRED, |sheet| {
            sheet.write([x, whole.bottom - SPACE], "", &fit(&axes[across].caption(), all.width()));
            let x = whole.left + SPACE;
            let turned = format!("transform=\"rotate(-90 {x:.1} {y:.1})\"");
            sheet.write([x, y], &turned, &fit(&axes[up].caption(), all.height()));
        });
    }

    /// The pixel of a place along x or y, on the left or the lower edge of the panel.
    fn on_axis(&self, side: usize, place: f64) -> Point {
        let [x, y] = self.pixel([place; 2]);
        if (side == 0) == self.picture.is_horizontal {
            [self.room.left, y]
        } else {
            [x, self.room.bottom]
        }
    }

    fn ticks(&mut self, ticks: &Ticks, is_across: bool, has_labels: bool) {
        let anchor = if is_across && !ticks.is_slanted { CENTRED } else { "text-anchor=\"end\"" };
        self.group(["x", "y"][ticks.side], anchor, |sheet| {
            for (place, text) in &ticks.shown {
                let [x, y] = sheet.on_axis(ticks.side, *place);
                let (far, outside, label) = match is_across {
                    true => ([x, sheet.room.top], [x, y + TICK], [x, y + 2.0 * SPACE + 1.0]),
                    false => ([sheet.room.right, y], [x - TICK, y], [x - SPACE - 1.0, y]),
                };
                if ticks.has_grid {
                    sheet.line([x, y], far, GRID);
                } else if ticks.has_marks {
                    sheet.line([x, y], outside, RULE);
                }
                let [x, y] = label;
                let turned = if ticks.is_slanted {
                    &format!("transform=\"rotate(-45 {x:.1} {y:.1})\"")
                } else {
                    ""
                };
                if has_labels {
                    sheet.write(label, turned, text);
                }
            }
        });
    }
}

fn upright(axis: &Axis, side: usize, length: f64, whole_width: f64) -> Ticks {
    let all = axis.ticks((length / TICK_ROOM[1]) as usize);
    Ticks::of(axis, side, all, (LINE - 3.0) / length.max(1.0), 0.4 * whole_width)
}

/// Names that would touch are slanted. Numbers can be thinned out instead.
fn level(axis: &Axis, side: usize, length: f64, whole_height: f64, left: f64) -> Ticks {
    let all = axis.ticks((length / TICK_ROOM[0]) as usize);
    let (longest, slot) =
        (widest(all.iter().map(|tick| &tick.1)), length / all.len().max(1) as f64);
    let are_numbers = all.iter().all(|tick| tick.1.len() < 7 && tick.1.parse::<f64>().is_ok());
    if axis.names().is_none() || are_numbers || longest + SPACE <= slot {
        return Ticks::of(axis, side, all, (longest + SPACE) / length, f64::MAX);
    }
    // The first name must not pass the left edge.
    let room = (0.4 * whole_height).min((left + slot / 2.0) / 0.72);
    Ticks { is_slanted: true, has_marks: true, ..Ticks::of(axis, side, all, LINE / length, room) }
}

impl Ticks {
    /// They are at least `needed` apart, and their labels no wider than `room`.
    fn of(axis: &Axis, side: usize, all: Vec<(f64, String)>, needed: f64, room: f64) -> Self {
        let (stride, has_grid) = (stride(&all, needed), axis.names().is_none());
        let (places, texts): (Vec<_>, Vec<_>) = all.into_iter().step_by(stride).unzip();
        let shown = places.into_iter().zip(shortened(&texts, room, width)).collect();
        Self { side, shown, has_grid, has_marks: stride > 1, is_slanted: false }
    }
}
