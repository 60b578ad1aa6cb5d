//! Telling the remarks below a table from its rows.

use rhaisin_value::counted;

use super::Cell;
use crate::shown;

pub(crate) const MAX_FOOTER_ROWS: usize = 50;

/// What matters of one of the last rows.
pub(crate) struct Outline {
    pub(crate) first_cell: String,
    /// How many cells are not empty.
    pub(crate) filled: usize,
    /// Whether it could be a row of the table.
    pub(crate) fits: bool,
}

/// A footer is prose that starts after an empty row, or with a lone cell that does not fit. Where
/// each of its rows would fit, it counts only if it `may_fit`.
pub(crate) fn footer_start(rows: &[Outline], may_fit: bool) -> Option<usize> {
    let is_prose = |row: &&Outline| {
        let is_sentence = row.first_cell.contains(':')
            && row.first_cell.starts_with(char::is_alphabetic)
            || !row.fits && row.first_cell.contains(' ');
        row.filled == 0
            || Cell::of(&row.first_cell) == Cell::Text && (row.filled == 1 || is_sentence)
    };
    let prose = rows.len() - rows.iter().rev().take_while(is_prose).count();
    let start = (prose..rows.len())
        .find(|&row| rows[row].filled == 0 || !rows[row].fits && rows[row].filled == 1)?;
    let mut filled = rows[start..].iter().filter(|row| row.filled > 0).peekable();
    let is_sure = filled.clone().any(|row| !row.fits);
    (is_sure
        || may_fit && start > 0 && filled.peek().is_some() && filled.all(|row| row.filled == 1))
    .then_some(start)
}

pub(crate) fn footer_note(footer: &[Outline]) -> String {
    let filled = Vec::from_iter(footer.iter().filter(|row| row.filled > 0));
    format!(
        "passed over a footer of {}, starting with {}; `footer` sets how many",
        counted(filled.len(), "line"),
        shown(filled.first().map_or("", |row| &row.first_cell))
    )
}
