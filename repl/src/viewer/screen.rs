//! The lines of a view's screen: two of header, the rows, and two of status.

use anstyle::Style;
use rhaisin_render::{Column, fitted, natural_width, printable};
use rhaisin_session::{Result, counted, thousands};

use super::Viewer;
use crate::colours::paint;

const FRAME_LINES: usize = 4;
const MAX_COLUMN_WIDTH: usize = 40;
const GAP: &str = "  ";
const KEYS: &str = "arrows move · s sorts · / searches · q quits";

const PLAIN: Style = Style::new();
const BOLD: Style = PLAIN.bold();
const FAINT: Style = PLAIN.dimmed();
const CURSOR: Style = PLAIN.invert();

impl Viewer<'_> {
    pub(super) fn lines(&mut self, width: usize, height: usize) -> Result<Vec<String>> {
        // A character in the last column would be wiped with the rest of its line.
        let (width, [rows, all]) = (width.saturating_sub(1), self.view.lengths()?);
        self.page_rows = height.saturating_sub(FRAME_LINES).max(1);
        let row = self.cursor[0].min(rows.saturating_sub(1));
        let top = self.corner[0].clamp((row + 1).saturating_sub(self.page_rows), row);
        let top = top.min(rows.saturating_sub(self.page_rows));
        let mut columns = self.view.page(top..top + self.page_rows)?.columns;
        if let Some((sorted, reverse)) = self.view.arrangement().order {
            columns[sorted..]
                .iter_mut()
                .take(1)
                .for_each(|c| c.type_name += if reverse { " ↓" } else { " ↑" });
        }
        let column = self.cursor[1].min(columns.len().saturating_sub(1));
        let numbers = thousands(rows).len();
        let (left, widths) = self.fit(&columns, column, width.saturating_sub(numbers));
        (self.cursor, self.corner) = ([row, column], [top, left]);

        let line = |number: &str, cell: &dyn Fn(usize, &Column) -> (Style, String)| {
            let cells = (left..).zip(&widths).map(|(place, &width)| {
                let (style, text) = cell(place, &columns[place]);
                format!("{GAP}{}", paint(style, &fitted(&text, width, columns[place].is_numeric)))
            });
            [paint(FAINT, &fitted(number, numbers, true))]
                .into_iter()
                .chain(cells)
                .collect::<String>()
        };
        let mut lines = vec![
            line("", &|place, own| {
                (if place == column { BOLD.underline() } else { BOLD }, own.name.clone())
            }),
            line("", &|_, own| (FAINT, own.type_name.clone())),
        ];
        lines.extend((top..rows.min(top + self.page_rows)).map(|number| {
            line(&thousands(number), &|place, own| {
                let cell = &own.cells[number - top];
                let style = if cell.is_faint { FAINT } else { PLAIN };
                (if [number, place] == self.cursor { CURSOR } else { style }, cell.text.clone())
            })
        }));
        lines.resize(2 + self.page_rows, String::new());

        let cell =
            columns.get(column).and_then(|own| Some((&own.name, &own.cells.get(row - top)?.text)));
        let detail = match (&self.typed, &self.message) {
            (Some(typed), _) => format!("/{typed}▏"),
            (_, Some(message)) => message.clone(),
            _ => cell.map(|(name, text)| format!("{name}: {text}")).unwrap_or_default(),
        };
        let found = match self.view.arrangement().search.as_str() {
            "" => counted(rows, "row"),
            search => format!("{} of {} have {search:?}", thousands(rows), counted(all, "row")),
        };
        let place =
            format!("{found} · column {} of {}", columns.len().min(column + 1), columns.len());
        lines.push(fitted(&printable(&detail), width, false));
        lines.push(paint(CURSOR, &fitted(&format!("{place} · {KEYS}"), width, false)));
        lines.truncate(height);
        Ok(lines)
    }

    /// The first column to show, so that the cursor's is among them, and the width of each.
    fn fit(&mut self, columns: &[Column], cursor: usize, mut room: usize) -> (usize, Vec<usize>) {
        self.widths.resize(columns.len(), 0);
        for (width, column) in self.widths.iter_mut().zip(columns) {
            *width = natural_width(column).min(MAX_COLUMN_WIDTH).max(*width);
        }
        let needed =
            |left: usize| self.widths[left..=cursor].iter().map(|n| n + GAP.len()).sum::<usize>();
        let left = (self.corner[1].min(cursor)..cursor)
            .find(|&left| needed(left) <= room)
            .unwrap_or(cursor);
        let widths = self.widths.iter().skip(left).map_while(|&width| {
            let width = width.min(room.checked_sub(GAP.len()).filter(|&room| room > 0)?);
            room -= width + GAP.len();
            Some(width)
        });
        (left, widths.collect())
    }
}
