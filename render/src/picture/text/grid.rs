//! A canvas of characters, for pictures in a terminal.

use anstyle::{Ansi256Color, Style};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::picture::{Paint, Palette, Point};

/// The bit of each of the eight dots in a Braille character, by column and by row from the top.
const BRAILLE: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];

/// The cells of a terminal.
pub(super) struct Grid {
    pub(super) size: [usize; 2],
    cells: Vec<Cell>,
}

#[derive(Clone, Default)]
struct Cell {
    dots: u8,
    /// Hides the dots. It is empty in the second cell of a wide character.
    text: Option<String>,
    paint: Option<Paint>,
}

impl Grid {
    pub(super) fn new(size: [usize; 2]) -> Self {
        Self { size, cells: vec![Cell::default(); size[0] * size[1]] }
    }

    /// The column and the row from the top.
    pub(super) fn locate(&self, point: Point) -> [usize; 2] {
        within(point, self.size)
    }

    pub(super) fn dot(&mut self, point: Point, paint: Paint) {
        let [x, y] = within(point, [2 * self.size[0], 4 * self.size[1]]);
        let cell = &mut self.cells[y / 4 * self.size[0] + x / 2];
        cell.dots |= BRAILLE[x % 2][y % 4];
        cell.paint = Some(paint);
    }

    /// Points from one end to the other, no more than a dot apart.
    pub(super) fn along(&self, from: Point, to: Point) -> impl Iterator<Item = Point> + use<> {
        let dots = |side: usize, each: usize| {
            (to[side] - from[side]).abs().min(100.0) * (each * self.size[side]) as f64
        };
        let steps = dots(0, 2).max(dots(1, 4)) as u32 + 1;
        let share = move |step| f64::from(step) / f64::from(steps);
        (0..=steps).map(move |step| [0, 1].map(|i| from[i] + (to[i] - from[i]) * share(step)))
    }

    pub(super) fn put(&mut self, [x, y]: [usize; 2], symbol: char, paint: Paint) {
        self.cells[y * self.size[0] + x] =
            Cell { dots: 0, text: Some(symbol.into()), paint: Some(paint) };
    }

    /// Writes the text unless it would cover other text or leave the grid, and tells which.
    pub(super) fn write(&mut self, [x, y]: [usize; 2], text: &str) -> bool {
        let row = &mut self.cells[y * self.size[0]..][..self.size[0]];
        let free =
            row.get_mut(x..x + text.width()).filter(|cells| cells.iter().all(|c| c.text.is_none()));
        let Some(cells) = free else { return false };
        let parts = text.graphemes(true).flat_map(|part| [part, ""].into_iter().take(part.width()));
        for (cell, part) in cells.iter_mut().zip(parts) {
            *cell = Cell { text: Some(part.to_owned()), ..Cell::default() };
        }
        true
    }

    /// Without a palette they have no colours.
    pub(super) fn rows(&self, palette: Option<&Palette>) -> impl Iterator<Item = String> {
        let text = |cell: &Cell| match (&cell.text, cell.dots) {
            (Some(text), _) => text.clone(),
            (None, 0) => " ".to_owned(),
            (None, dots) => char::from_u32(0x2800 + u32::from(dots)).unwrap_or(' ').to_string(),
        };
        self.cells.chunks(self.size[0]).map(move |row| {
            let runs = row.chunk_by(|a, b| a.paint == b.paint);
            runs.map(|run| {
                painted(&run.iter().map(text).collect::<String>(), run[0].paint.zip(palette))
            })
            .collect()
        })
    }
}

fn within([x, y]: Point, [columns, rows]: [usize; 2]) -> [usize; 2] {
    [
        ((x * columns as f64) as usize).min(columns - 1),
        (((1.0 - y) * rows as f64) as usize).min(rows - 1),
    ]
}

/// In the nearest of the 256 colours that nearly every terminal has.
pub(super) fn painted(text: &str, paint: Option<(Paint, &Palette)>) -> String {
    let Some((paint, palette)) = paint else { return text.to_owned() };
    let [r, g, b] = palette
        .colour(paint)
        .into_array()
        .map(|part| if part < 48 { 0 } else { ((part - 35) / 40).max(1) });
    let style = Style::new().fg_color(Some(Ansi256Color(16 + 36 * r + 6 * g + b).into()));
    format!("{style}{text}{style:#}")
}
