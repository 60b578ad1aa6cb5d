//! A picture in the characters of a terminal. Without colours, symbols tell the groups apart.

mod grid;
mod marks;

use grid::{Grid, painted};
use unicode_width::UnicodeWidthStr;

use super::labels::shortened;
use super::scale::stride;
use super::{Axis, Entries, Legend, Marks, Paint, Palette, Panel, Patch, Picture, Spread};
use crate::cell::printable;
use crate::text::{cut, fitted};

const WIDTHS: [usize; 2] = [20, 100];
const ROWS: usize = 16;
const FACET_ROWS: usize = 8;
const NETWORK_ROWS: usize = 22;
/// More bars than this stand upright, without their figures.
const LISTED_BARS: usize = 120;
/// More names than this share lines.
const MAX_ROWS: usize = 200;

const SYMBOLS: [char; 18] =
    ['●', '▲', '■', '◆', '+', '×', '○', '△', '□', '◇', '*', '#', '▼', '▽', '@', '%', '&', '='];
const FILLS: [char; 3] = ['█', '▒', '▓'];
const SHADES: [char; 4] = ['░', '▒', '▓', '█'];
const SHADED_DOTS: [char; 4] = ['◦', '○', '◉', '●'];

struct Page<'a> {
    picture: &'a Picture,
    width: usize,
    has_colour: bool,
}

impl Picture {
    pub fn text(&self, width: usize, has_colour: bool) -> String {
        let page = Page { picture: self, width: width.clamp(WIDTHS[0], WIDTHS[1]), has_colour };
        let heading = |line: &String| cut(&printable(line), page.width);
        let mut lines =
            Vec::from_iter(self.frame.title.iter().chain(&self.frame.notes).map(heading));
        for panel in &self.panels {
            lines.extend(panel.title.iter().map(|title| heading(&format!("── {title} ──"))));
            lines.extend(match (&self.axes, &panel.layers[..]) {
                (Some(axes), [Marks::Bars(bars)]) if bars.len() <= LISTED_BARS => {
                    page.bars(axes, bars)
                }
                (Some(axes), [Marks::Boxes(boxes)]) => page.boxes(axes, boxes),
                (Some(axes), _) => page.with_axes(axes, panel),
                (None, _) => {
                    page.marks(panel, [page.width, NETWORK_ROWS]).rows(page.palette()).collect()
                }
            });
        }
        lines.extend(self.legends.iter().flat_map(|legend| page.legend(legend)));
        lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
    }
}

impl Page<'_> {
    /// Bars lie on their side, so that each has a line for its name and its figure.
    fn bars(&self, [x, y]: &[Axis; 2], bars: &[(Patch, String, String)]) -> Vec<String> {
        let heading = format!("{} by {}", y.title, x.title);
        self.list(
            &heading,
            None,
            Vec::from_iter(bars.iter().map(|bar| [&bar.1, &bar.2])),
            |place, room| {
                let Patch { from, to, paint } = &bars[place].0;
                let [start, end] = [from[1].min(to[1]), from[1].max(to[1])]
                    .map(|at| (at.clamp(0.0, 1.0) * room as f64).round() as usize);
                let bar = self.symbol(*paint, true).to_string().repeat(end - start);
                [" ".repeat(start), self.paint(&bar, *paint)].concat()
            },
        )
    }

    /// A box's figure is its median.
    fn boxes(&self, [x, y]: &[Axis; 2], boxes: &[Spread]) -> Vec<String> {
        let by = if x.title.is_empty() { "" } else { &format!(" by {}", x.title) };
        let heading = format!("{}{by}, with medians", y.title);
        self.list(
            &heading,
            Some(y),
            Vec::from_iter(boxes.iter().map(|own| [&own.name, &own.figure])),
            |place, room| {
                let (own, mut line) = (&boxes[place], vec![' '; room.max(1)]);
                let cell = |at: f64| ((at * room as f64) as usize).min(room.max(1) - 1);
                own.outliers
                    .iter()
                    .filter(|at| (0.0..=1.0).contains(&at[1]))
                    .for_each(|at| line[cell(at[1])] = '·');
                line[cell(own.whiskers[0][1])..=cell(own.whiskers[1][1])].fill('─');
                line[cell(own.body.from[1])..=cell(own.body.to[1])].fill('▒');
                line[cell(own.median[1])] = '█';
                self.paint(&String::from_iter(line), own.body.paint)
            },
        )
    }

    /// A line for each name, with its mark and its figure. `mark` gets the room that it has.
    fn list(
        &self,
        heading: &str,
        axis: Option<&Axis>,
        rows: Vec<[&String; 2]>,
        mark: impl Fn(usize, usize) -> String,
    ) -> Vec<String> {
        let [names, figures] =
            [0, 1].map(|part| rows.iter().map(|row| row[part].width()).max().unwrap_or(0));
        let names = names.min(self.width / 3);
        let room = self.width.saturating_sub(names + figures + 3);
        let lines = short(rows.iter().map(|row| row[0]), names).into_iter().enumerate();
        let lines = lines.map(|(place, name)| {
            format!("{} │{} {}", fitted(&name, names, true), mark(place, room), rows[place][1])
        });
        [cut(&printable(heading), self.width)]
            .into_iter()
            .chain(lines)
            .chain(axis.into_iter().flat_map(|axis| self.ruler(axis, names, room)))
            .collect()
    }

    fn with_axes(&self, [x, y]: &[Axis; 2], panel: &Panel) -> Vec<String> {
        let usual = if self.picture.panels.len() > 1 { FACET_ROWS } else { ROWS };
        let (ticks, rows) =
            (y.ticks(usual / 2), y.names().map_or(usual, |names| names.len().clamp(1, MAX_ROWS)));
        let beside = ticks.iter().map(|tick| tick.1.width()).max().unwrap_or(0).min(self.width / 4);
        let (grid, mut labels) =
            (self.marks(panel, [self.width - beside - 2, rows]), vec![None; rows]);
        for (tick, text) in ticks.iter().zip(short(ticks.iter().map(|tick| &tick.1), beside)) {
            labels[grid.locate(self.upright([0.0, tick.0]))[1]] = Some(text);
        }
        let row = |(label, row): (Option<String>, String)| match label {
            Some(label) => format!("{} ┤{row}", fitted(&label, beside, true)),
            None => format!("{} │{row}", " ".repeat(beside)),
        };
        let mut lines = vec![cut(&printable(&y.caption()), self.width)];
        lines.extend(labels.into_iter().zip(grid.rows(self.palette())).map(row));

        lines.extend(self.ruler(x, beside, grid.size[0]));
        lines.push(fitted(&printable(&x.caption()), self.width, true));
        lines
    }

    /// An axis of so many columns, below marks that have so many beside them.
    fn ruler(&self, axis: &Axis, beside: usize, columns: usize) -> Vec<String> {
        let (mut rule, mut below, ticks) =
            (vec!['─'; columns.max(1)], Grid::new([self.width, 1]), axis.ticks(8));
        let longest =
            ticks.iter().map(|tick| tick.1.width()).max().unwrap_or(0).min(self.width / 4);
        let ticks = Vec::from_iter(
            ticks.iter().step_by(stride(&ticks, (longest + 1) as f64 / rule.len() as f64)),
        );
        for (tick, text) in ticks.iter().zip(short(ticks.iter().map(|tick| &tick.1), longest)) {
            let (column, text) =
                (((tick.0 * rule.len() as f64) as usize).min(rule.len() - 1), format!(" {text}"));
            let start = (beside + 2 + column).saturating_sub(text.width().div_ceil(2));
            if below.write([start.min(self.width.saturating_sub(text.width())), 0], &text) {
                rule[column] = '┬';
            }
        }
        [format!("{} └{}", " ".repeat(beside), String::from_iter(rule))]
            .into_iter()
            .chain(below.rows(None))
            .collect()
    }

    fn legend(&self, Legend { title, entries }: &Legend) -> Vec<String> {
        let is_area =
            self.picture.panels.iter().flat_map(|panel| &panel.layers).all(Marks::is_area);
        let sample = |paint: Paint| self.paint(&self.symbol(paint, is_area).to_string(), paint);
        let items: Vec<(String, usize)> = match entries {
            Entries::Groups(groups) => {
                let names = short(groups.iter().map(|group| &group.1), self.width / 2);
                let item = |(name, (paint, _)): (String, &(Paint, String))| {
                    (format!("{} {name}", sample(*paint)), name.width() + 2)
                };
                names.into_iter().zip(groups).map(item).collect()
            }
            // All dots have one size here.
            Entries::Sizes(_) => return Vec::new(),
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

    fn symbol(&self, paint: Paint, is_area: bool) -> char {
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

    fn palette(&self) -> Option<&Palette> {
        self.has_colour.then_some(&self.picture.palette)
    }

    fn paint(&self, text: &str, paint: Paint) -> String {
        painted(text, Some(paint).zip(self.palette()))
    }
}

fn short<'n>(names: impl Iterator<Item = &'n String>, width: usize) -> Vec<String> {
    shortened(names, width as f64, |text| text.width() as f64)
}
