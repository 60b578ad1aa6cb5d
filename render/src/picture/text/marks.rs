//! The marks of a picture, on a grid of characters.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::{Grid, Page};
use crate::picture::{Band, Dot, Line, Marks, Paint, Panel, Patch, Point};
use crate::text::cut;

const EIGHTHS_UP: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

impl Marks {
    pub(super) fn is_area(&self) -> bool {
        matches!(
            self,
            Self::Bars(_)
                | Self::Bins(_)
                | Self::Cells(_)
                | Self::Boxes(_)
                | Self::Areas { overlap: false, .. }
        )
    }
}

impl Page<'_> {
    pub(super) fn marks(&self, panel: &Panel, size: [usize; 2]) -> Grid {
        let mut grid = Grid::new(size);
        for marks in &panel.layers {
            let grid = &mut grid;
            match marks {
                Marks::Lines(lines) | Marks::Trends(lines) => {
                    lines.iter().for_each(|line| self.line(grid, line))
                }
                Marks::Areas { bands, overlap: true } => {
                    bands.iter().for_each(|band| self.line(grid, &band.top))
                }
                Marks::Areas { bands, .. } => bands.iter().for_each(|band| self.band(grid, band)),
                Marks::Dots(dots) => {
                    dots.iter().for_each(|dot| self.point(grid, dot.at, dot.paint))
                }
                Marks::Bins(bins) => bins.iter().rev().for_each(|bin| self.bin(grid, bin)),
                Marks::Bars(bars) => bars.iter().for_each(|bar| self.patch(grid, &bar.0)),
                Marks::Cells(cells) => cells.iter().for_each(|cell| self.patch(grid, &cell.0)),
                Marks::Boxes(boxes) => boxes.iter().for_each(|own| {
                    self.line(grid, &Line { points: own.whiskers.to_vec(), paint: own.body.paint });
                    self.patch(grid, &own.body);
                }),
                Marks::Network { dots, links, .. } => self.network(grid, dots, links),
            }
        }
        grid
    }

    /// Names go from the top down, as in a table.
    pub(super) fn upright(&self, [x, y]: Point) -> Point {
        let has_names = self.picture.axes.as_ref().is_some_and(|axes| axes[1].names().is_some());
        [x, if has_names { 1.0 - y } else { y }]
    }

    /// Dots are finer than symbols, but would be hidden by areas and need colours to differ.
    fn point(&self, grid: &mut Grid, at: Point, paint: Paint) {
        let has_areas = self.picture.panels[0].layers.iter().any(Marks::is_area);
        match (self.has_colour || self.picture.legends.is_empty()) && !has_areas {
            _ if !at.iter().all(|place| (-1e-6..=1.0 + 1e-6).contains(place)) => {}
            true => grid.dot(self.upright(at), paint),
            false => grid.put(grid.locate(self.upright(at)), self.symbol(paint, false), paint),
        }
    }

    fn line(&self, grid: &mut Grid, Line { points, paint }: &Line) {
        for (&from, &to) in points.iter().zip(points.iter().skip(1).chain(points.last())) {
            grid.along(from, to).for_each(|at| self.point(grid, at, *paint));
        }
    }

    fn band(&self, grid: &mut Grid, Band { top, bottom }: &Band) {
        for (upper, lower) in top.points.windows(2).zip(bottom.windows(2)) {
            for column in covered(upper[0][0], upper[1][0], grid.size[0]) {
                let x = (column as f64 + 0.5) / grid.size[0] as f64;
                let share = ((x - upper[0][0]) / (upper[1][0] - upper[0][0])).clamp(0.0, 1.0);
                let [from, to] =
                    [lower, upper].map(|edge| [x, edge[0][1] + share * (edge[1][1] - edge[0][1])]);
                if (to[1] - from[1]).abs() * grid.size[1] as f64 >= 0.5 {
                    let rows =
                        covered(1.0 - from[1].max(to[1]), 1.0 - from[1].min(to[1]), grid.size[1]);
                    rows.for_each(|row| {
                        grid.put([column, row], self.symbol(top.paint, true), top.paint)
                    });
                }
            }
        }
    }

    fn patch(&self, grid: &mut Grid, Patch { from, to, paint }: &Patch) {
        let (from, to) = (self.upright(*from), self.upright(*to));
        for x in covered(from[0], to[0], grid.size[0]) {
            let rows = covered(1.0 - from[1].max(to[1]), 1.0 - from[1].min(to[1]), grid.size[1]);
            rows.for_each(|y| grid.put([x, y], self.symbol(*paint, true), *paint));
        }
    }

    /// The top of a bin is drawn to an eighth of a row, unless another is stacked on it.
    fn bin(&self, grid: &mut Grid, Patch { from, to, paint }: &Patch) {
        let ([columns, rows], is_stacked) = (grid.size, !self.picture.legends.is_empty());
        let eighths = ((to[1].min(1.0) * (8 * rows) as f64).round() as usize).max(1);
        for x in covered(from[0], to[0], columns) {
            for row in 0..if is_stacked { (eighths + 4) / 8 } else { eighths.div_ceil(8) } {
                let part = EIGHTHS_UP[(eighths - 8 * row).min(8) - 1];
                grid.put(
                    [x, rows - 1 - row],
                    if is_stacked { self.symbol(*paint, true) } else { part },
                    *paint,
                );
            }
        }
    }

    fn network(&self, grid: &mut Grid, dots: &[Dot], links: &[[usize; 2]]) {
        let inset = |dot: &Dot| [0.02 + 0.9 * dot.at[0], dot.at[1]];
        // Many edges would fill every cell.
        if links.len() <= 5 * grid.size[0] {
            for &[from, to] in links {
                grid.along(inset(&dots[from]), inset(&dots[to]))
                    .for_each(|at| grid.dot(at, Paint::Grey));
            }
        }
        dots.iter().for_each(|dot| {
            grid.put(grid.locate(inset(dot)), self.symbol(dot.paint, false), dot.paint)
        });
        for dot in dots {
            let ([x, y], Some(label)) = (grid.locate(inset(dot)), &dot.label) else { continue };
            let label = cut(label, self.width / 5);
            if !grid.write([x + 1, y], &label) {
                grid.write([x.saturating_sub(label.width()), y], &label);
            }
        }
    }
}

/// The cells, of so many, whose middles lie between two places, or else the nearest.
fn covered(from: f64, to: f64, cells: usize) -> Range<usize> {
    let [start, end] = [from, to].map(|place| (place * cells as f64).round() as usize);
    start.min(cells - 1)..end.max(start + 1).min(cells)
}
