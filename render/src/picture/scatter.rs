//! Scatter plots. Of the dots in one small cell, only the uppermost is kept.

use rhaisin_value::Result;

use super::colouring::{Painter, Shades, Sizes};
use super::order::Usual;
use super::plot::{Chart, Drawn};
use super::scale::Scale;
use super::ticks::Labels;
use super::trend::Moments;
use super::{Dot, Marks, Paint};

/// The side of a cell, in pixels.
const CELL: usize = 2;
/// However large the picture, it has no more cells than this along a side.
const MAX_CELLS: usize = 400;
/// Where rows are so many times their cells, plain dots would be one blot, and so show their counts.
const CROWDED: usize = 10;
const CROWDED_ROWS: usize = 20_000;

#[derive(Clone, Copy)]
struct Uppermost {
    rows: u32,
    /// Its place among the rows of its task.
    row: u32,
    at: [f32; 2],
    color: f64,
    size: f64,
}

struct Part {
    cells: Vec<Uppermost>,
    rows: u32,
    /// For each group of each panel.
    moments: Vec<Moments>,
}

pub(super) fn scatter(chart: &mut Chart) -> Result<Drawn> {
    let side = |side| {
        Ok::<_, rhaisin_value::Error>(chart.side(
            side,
            chart.variable(side, "a scatter plot")?,
            Usual::Tidy,
        ))
    };
    let (across, up, order) = (side(0)?, side(1)?, chart.colour_order());
    let painter =
        Painter::new(chart.rows.variables.color.as_mut(), order.as_ref(), chart.plot.is_discrete)?;
    let groups = if let Painter::Groups(groups) = &painter { Some(groups) } else { None };
    let (panels, series) = (chart.panels(), groups.map_or(1, |groups| groups.len()));
    let [columns, lines] = [chart.plot.frame.width, chart.plot.frame.height]
        .map(|side| (side / CELL).min(MAX_CELLS) / panels.isqrt());
    let start = || Part {
        cells: vec![
            Uppermost { rows: 0, row: 0, at: [0.0; 2], color: 0.0, size: 0.0 };
            panels * columns * lines
        ],
        rows: 0,
        moments: vec![
            Moments::default();
            if chart.plot.trend.is_some() { panels * series } else { 0 }
        ],
    };
    let parts = chart.rows.fold(start, |part, chunk| {
        for (row, (&x, &y)) in chunk.x.iter().zip(chunk.y.iter()).enumerate() {
            let (panel, at) = (chart.panel(chunk, row) as usize, [across.place(x), up.place(y)]);
            let [column, line] = [(at[0], columns), (at[1], lines)]
                .map(|(at, cells)| ((at * cells as f64) as u32 as usize).min(cells - 1));
            let cell = &mut part.cells[(panel * lines + line) * columns + column];
            let [color, size] = [&chunk.color, &chunk.size]
                .map(|values| values.get(row).copied().unwrap_or(f64::NAN));
            // A small dot must not take the place of a large one.
            let size = if cell.rows > 0 { size.max(cell.size) } else { size };
            *cell = Uppermost {
                rows: cell.rows + 1,
                row: part.rows,
                at: at.map(|at| at as f32),
                color,
                size,
            };
            part.rows += 1;
            if !part.moments.is_empty() {
                part.moments
                    [panel * series + groups.map_or(0, |groups| groups.of(&chunk.color, row))]
                .add(at);
            }
        }
        Ok(())
    })?;
    let Part { cells, rows, moments } = parts.into_iter().reduce(Part::then).unwrap_or_else(start);

    let radius = (20.0 / (f64::from(rows) / panels as f64).cbrt()).clamp(1.6, 4.5);
    let sizes = chart
        .rows
        .variables
        .size
        .as_ref()
        .map(|size| Sizes::new(size, [radius.min(2.5), 3.5 * radius]))
        .transpose()?;
    let filled = cells.iter().filter(|cell| cell.rows > 0).count();
    let is_plain = chart.rows.variables.color.is_none() && sizes.is_none();
    let counts = (is_plain && rows as usize > CROWDED_ROWS.max(CROWDED * filled)).then(|| {
        Shades::of(
            "rows",
            Scale::tight(cells.iter().map(|cell| f64::from(cell.rows)), true),
            Labels::Numbers { are_whole: true },
        )
    });
    let panel = |(panel, cells): (usize, &[Uppermost])| {
        let mut cells = Vec::from_iter(cells.iter().filter(|cell| cell.rows > 0));
        cells.sort_by_key(|cell| if counts.is_some() { cell.rows } else { cell.row });
        let mut dots = Vec::from_iter(cells.into_iter().map(|cell| Dot {
            at: cell.at.map(f64::from),
            radius: sizes.as_ref().map_or(radius, |(sizes, _)| sizes.radius(cell.size)),
            paint: counts.as_ref().map_or_else(
                || painter.paint(&[cell.color], 0),
                |counts| counts.paint(cell.rows.into()),
            ),
            label: None,
        }));
        dots.sort_by(|a, b| b.radius.total_cmp(&a.radius));
        let trends = chart.plot.trend.map(|trend| {
            let paint = |group| {
                groups
                    .filter(|groups| groups.legend.is_some())
                    .map_or(Paint::Group(2), |groups| groups.paints[group])
            };
            Marks::Trends(
                (0..series)
                    .filter_map(|group| moments[panel * series + group].line(trend, paint(group)))
                    .collect(),
            )
        });
        [Marks::Dots(dots)].into_iter().chain(trends).collect()
    };
    let layers = Vec::from_iter(cells.chunks(columns * lines).enumerate().map(panel));
    let mut drawn = Drawn::new(
        [across.axis, up.axis],
        layers.into_iter(),
        counts.map(|counts| counts.legend).or(painter.legend()),
    );
    drawn.legends.extend(sizes.map(|(_, legend)| legend));
    Ok(drawn)
}

impl Part {
    fn then(mut self, later: Self) -> Self {
        for (cell, above) in self.cells.iter_mut().zip(later.cells).filter(|pair| pair.1.rows > 0) {
            let size = if cell.rows > 0 { above.size.max(cell.size) } else { above.size };
            *cell = Uppermost {
                rows: cell.rows.saturating_add(above.rows),
                row: self.rows.saturating_add(above.row),
                size,
                ..above
            };
        }
        self.moments.iter_mut().zip(&later.moments).for_each(|(own, more)| own.merge(more));
        Self { rows: self.rows.saturating_add(later.rows), ..self }
    }
}
