//! A picture in the characters of a terminal. Without colours, symbols tell the groups apart.

mod grid;

use grid::{Grid, painted};
use unicode_width::UnicodeWidthStr;

use super::{Axis, Dot, Entries, Legend, Marks, Paint, Patch, Picture, Point};
use crate::cell::printable;
use crate::text::cut;

const WIDTHS: [usize; 2] = [20, 100];
const ROWS: usize = 16;
const NETWORK_ROWS: usize = 22;
/// Beyond this, each name of a heat map gets no row of its own.
const MAX_ROWS: usize = 40;

const SYMBOLS: [char; 18] =
    ['●', '▲', '■', '◆', '+', '×', '○', '△', '□', '◇', '*', '#', '▼', '▽', '@', '%', '&', '='];
const FILLS: [char; 3] = ['█', '▒', '▓'];
const SHADES: [char; 4] = ['░', '▒', '▓', '█'];
const SHADED_DOTS: [char; 4] = ['◦', '○', '◉', '●'];
const EIGHTHS_UP: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

struct Page<'a> {
    picture: &'a Picture,
    width: usize,
    has_colour: bool,
}

impl Picture {
    pub fn text(&self, width: usize, has_colour: bool) -> String {
        let page = Page { picture: self, width: width.clamp(WIDTHS[0], WIDTHS[1]), has_colour };
        let headings = self.frame.title.iter().chain(&self.frame.notes);
        let mut lines: Vec<_> = headings.map(|line| cut(&printable(line), page.width)).collect();
        lines.extend(match (&self.axes, &self.marks) {
            (Some(axes), Marks::Bars(bars)) => page.bars(axes, bars),
            (Some(axes), _) => page.with_axes(axes),
            (None, _) => page.marks([page.width, NETWORK_ROWS]).rows(has_colour).collect(),
        });
        lines.extend(self.legend.iter().flat_map(|legend| page.legend(legend)));
        lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
    }
}

impl Page<'_> {
    /// Bars lie on their side, so that each has a line for its name and its figure.
    fn bars(&self, [x, y]: &[Axis; 2], bars: &[(Patch, String, String)]) -> Vec<String> {
        let names = bars.iter().map(|bar| bar.1.width()).max().unwrap_or(0).min(self.width / 3);
        let figures = bars.iter().map(|bar| bar.2.width()).max().unwrap_or(0);
        let room = self.width.saturating_sub(names + figures + 3) as f64;
        let line = |(Patch { from, to, paint }, name, figure): &(Patch, String, String)| {
            let [start, end] =
                [from[1].min(to[1]), from[1].max(to[1])].map(|at| (at * room).round() as usize);
            let bar = self.paint(&self.symbol(*paint).to_string().repeat(end - start), *paint);
            format!("{} │{}{bar} {figure}", right_aligned(name, names), " ".repeat(start))
        };
        let heading = cut(&printable(&format!("{} by {}", y.title, x.title)), self.width);
        std::iter::once(heading).chain(bars.iter().map(line)).collect()
    }

    fn with_axes(&self, [x, y]: &[Axis; 2]) -> Vec<String> {
        let beside =
            y.ticks.iter().map(|tick| tick.1.width()).max().unwrap_or(0).min(self.width / 4);
        let rows = if y.is_discrete { y.ticks.len().clamp(1, MAX_ROWS) } else { ROWS };
        let grid = self.marks([self.width - beside - 2, rows]);
        let mut labels = vec![None; rows];
        y.ticks.iter().for_each(|(at, text)| labels[grid.locate([0.0, *at])[1]] = Some(text));
        let row = |(label, row): (Option<&String>, String)| match label {
            Some(label) => format!("{} ┤{row}", right_aligned(label, beside)),
            None => format!("{} │{row}", " ".repeat(beside)),
        };
        let mut lines = vec![cut(&printable(&y.title), self.width)];
        lines.extend(labels.into_iter().zip(grid.rows(self.has_colour)).map(row));

        let (mut rule, mut below) = (vec!['─'; grid.size[0]], Grid::new([self.width, 1]));
        let longest =
            x.ticks.iter().map(|tick| tick.1.width()).max().unwrap_or(0).min(self.width / 4);
        for (at, text) in x.spaced((longest + 1) as f64 / grid.size[0] as f64) {
            let (column, text) = (grid.locate([*at, 0.0])[0], format!(" {}", cut(text, longest)));
            let start = (beside + 2 + column).saturating_sub(text.width().div_ceil(2));
            if below.write([start.min(self.width - text.width()), 0], &text) {
                rule[column] = '┬';
            }
        }
        lines.push(format!("{} └{}", " ".repeat(beside), String::from_iter(rule)));
        lines.extend(below.rows(false));
        lines.push(right_aligned(&printable(&x.title), self.width));
        lines
    }

    fn marks(&self, size: [usize; 2]) -> Grid {
        let mut grid = Grid::new(size);
        let is_fine = self.has_colour || self.picture.legend.is_none();
        let point = |grid: &mut Grid, at: Point, paint| match is_fine {
            true => grid.dot(at, paint),
            false => grid.put(grid.locate(at), self.symbol(paint), paint),
        };
        match &self.picture.marks {
            Marks::Lines(lines) => {
                for (paint, points) in lines {
                    for (&from, &to) in
                        points.iter().zip(points.iter().skip(1).chain(points.last()))
                    {
                        grid.along(from, to).for_each(|at| point(&mut grid, at, *paint));
                    }
                }
            }
            Marks::Dots(dots) => dots.iter().for_each(|dot| point(&mut grid, dot.at, dot.paint)),
            Marks::Bins(bins) => bins.iter().rev().for_each(|bin| self.bin(&mut grid, bin)),
            Marks::Cells(cells) => {
                for (Patch { from, to, paint }, _) in cells {
                    for x in covered(from[0], to[0], size[0]) {
                        let rows = covered(1.0 - to[1], 1.0 - from[1], size[1]);
                        rows.for_each(|y| grid.put([x, y], self.symbol(*paint), *paint));
                    }
                }
            }
            Marks::Network { dots, links, .. } => self.network(&mut grid, dots, links),
            Marks::Bars(_) => {}
        }
        grid
    }

    /// The top of a bin is drawn to an eighth of a row, unless another is stacked on it.
    fn bin(&self, grid: &mut Grid, Patch { from, to, paint }: &Patch) {
        let ([columns, rows], is_stacked) = (grid.size, self.picture.legend.is_some());
        let eighths = ((to[1] * (8 * rows) as f64).round() as usize).max(1);
        for x in covered(from[0], to[0], columns) {
            for row in 0..if is_stacked { (eighths + 4) / 8 } else { eighths.div_ceil(8) } {
                let part = EIGHTHS_UP[(eighths - 8 * row).min(8) - 1];
                grid.put(
                    [x, rows - 1 - row],
                    if is_stacked { self.symbol(*paint) } else { part },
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
        dots.iter()
            .for_each(|dot| grid.put(grid.locate(inset(dot)), self.symbol(dot.paint), dot.paint));
        for dot in dots {
            let ([x, y], Some(label)) = (grid.locate(inset(dot)), &dot.label) else { continue };
            let label = cut(label, self.width / 5);
            if !grid.write([x + 1, y], &label) {
                grid.write([x.saturating_sub(label.width()), y], &label);
            }
        }
    }

    fn legend(&self, Legend { title, entries }: &Legend) -> Vec<String> {
        let sample = |paint: Paint| self.paint(&self.symbol(paint).to_string(), paint);
        let items: Vec<(String, usize)> = match entries {
            Entries::Groups(groups) => {
                let item = |(paint, name): &(Paint, String)| {
                    let name = cut(name, self.width / 2);
                    (format!("{} {name}", sample(*paint)), name.width() + 2)
                };
                groups.iter().map(item).collect()
            }
            Entries::Gradient { ends: [low, high], .. } => {
                let samples = (0..8).map(|step| sample(Paint::Shade(f64::from(step) / 7.0)));
                vec![(
                    format!("{low} {} {high}", samples.collect::<String>()),
                    low.len() + high.len() + 10,
                )]
            }
        };
        let mut lines =
            vec![if title.is_empty() { String::new() } else { cut(title, self.width / 2) + ":  " }];
        let mut used = lines[0].width();
        for (item, width) in items {
            if used + width > self.width {
                lines.push(String::new());
                used = 0;
            }
            lines.last_mut().into_iter().for_each(|line| *line += &format!("{item}  "));
            used += width + 2;
        }
        lines
    }

    fn symbol(&self, paint: Paint) -> char {
        let is_area =
            matches!(self.picture.marks, Marks::Bars(_) | Marks::Bins(_) | Marks::Cells(_));
        let paint = if self.has_colour { Paint::Group(0) } else { paint };
        match paint {
            Paint::Group(index @ ..3) if is_area => FILLS[index],
            Paint::Group(index) => SYMBOLS[index % SYMBOLS.len()],
            Paint::Shade(place) => {
                (if is_area { SHADES } else { SHADED_DOTS })[((place * 4.0) as usize).min(3)]
            }
            Paint::Grey => '·',
        }
    }

    fn paint(&self, text: &str, paint: Paint) -> String {
        painted(text, self.has_colour.then_some(paint))
    }
}

/// The cells, of so many, whose middles lie between two places, or else the nearest.
fn covered(from: f64, to: f64, cells: usize) -> std::ops::Range<usize> {
    let [start, end] = [from, to].map(|place| (place * cells as f64).round() as usize);
    start.min(cells - 1)..end.max(start + 1).min(cells)
}

fn right_aligned(text: &str, width: usize) -> String {
    let text = cut(text, width);
    " ".repeat(width.saturating_sub(text.width())) + &text
}
