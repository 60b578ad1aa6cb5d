//! Where a table starts, and what its columns are called.

use rhaisin_value::{Shape, Text, counted};

use super::Cell;
use crate::{ReadOptions, shown};

pub(crate) const SAMPLE_ROWS: usize = 200;

/// One of the first rows that are not empty.
pub(crate) struct Row {
    pub(crate) cells: Vec<String>,
    /// How many lines lie above it, and above the row that follows.
    pub(crate) lines: std::ops::Range<usize>,
    /// Whether the file marks all its numbers as text.
    pub(crate) is_literal: bool,
}

pub(crate) struct Heading {
    /// The place among the rows of the table's first, which may be its header.
    pub(crate) first: usize,
    pub(crate) has_header: bool,
    /// The guesses that the user should hear of.
    pub(crate) notes: Vec<String>,
}

impl Heading {
    /// Gives `None` if there is no table. Without `has_titles`, it starts with the first row.
    pub(crate) fn of(rows: &[Row], has_titles: bool, options: &ReadOptions) -> Option<Self> {
        let titles =
            if has_titles && options.skip.is_none() { count_titles(rows, options) } else { 0 };
        let ([first, rest @ ..], mut notes) = (&rows[titles..], Vec::new()) else { return None };
        if titles > 0 {
            notes.push(format!(
                "passed over {} above the header, starting with {}; `skip` sets how many",
                counted(first.lines.start, "line"),
                shown(
                    rows[0].cells.iter().find(|cell| !cell.is_empty()).map_or("", String::as_str)
                )
            ));
        }
        let has_header = options.header.unwrap_or_else(|| is_header(first, rest));
        if options.header.is_none() && !has_header {
            notes.push(
                "the first row looks like data, so the columns are named column_1 and so on; \
                 `#{header: true}` takes it as the header"
                    .to_owned(),
            );
        }
        Some(Self { first: titles, has_header, notes })
    }
}

/// The commonest width above one cell, and how many rows have it. That is none if they are the
/// exception even below the first of them.
pub(crate) fn usual_width(rows: &[Row]) -> (usize, usize) {
    let widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
    let count = |width: usize| widths.iter().filter(|&&other| other == width).count();
    let usual = widths.iter().copied().filter(|&width| width > 1).max_by_key(|&w| (count(w), w));
    let below = |width: usize| widths.iter().skip_while(|&&other| other != width).count();
    usual.filter(|&width| 2 * count(width) >= below(width)).map_or((1, 0), |w| (w, count(w)))
}

/// Titles and comments are narrower than the table, and have its header below them.
fn count_titles(rows: &[Row], options: &ReadOptions) -> usize {
    let (width, _) = usual_width(rows);
    let is_title = |row: &&Row| {
        let is_padded = !row.cells[0].trim().is_empty() && row.filled() <= width / 2;
        row.cells.len() < width || is_padded
    };
    // A header is no title for lacking the empty cells that end the rows below it.
    let has_all_cells = |place: usize| {
        let (own, rest) = (&rows[place], &rows[place + 1..]);
        let is_blank =
            |row: &Row| row.cells.iter().skip(own.cells.len()).all(|cell| cell.trim().is_empty());
        own.cells.len() > 1 && own.filled() == own.cells.len() && rest.iter().all(is_blank)
    };
    let titles = rows
        .iter()
        .enumerate()
        .take_while(|(place, row)| is_title(row) && !has_all_cells(*place))
        .count();
    match &rows[titles..] {
        _ if rows[..titles].iter().all(|row| row.cells[0].starts_with("# ")) => titles,
        _ if options.header == Some(false) => {
            rows.iter().take_while(|row| row.cells.len() < width).count()
        }
        [header, rest @ ..] if !rest.is_empty() && is_header(header, rest) => titles,
        _ => 0,
    }
}

fn is_header(first: &Row, rest: &[Row]) -> bool {
    let is_year = |cell: Cell| matches!(cell, Cell::Int(1800..=2200));
    let names_a_year =
        |(index, cell): (usize, Cell)| is_year(cell) && !below(rest, index).all(is_year);
    let mut numbers = first
        .cells
        .iter()
        .map(|cell| Cell::of(cell))
        .enumerate()
        .filter(|(_, cell)| cell.is_number());
    first.is_literal || numbers.all(names_a_year) || names_numbers(first, rest)
}

/// Whether a row has text above a column of numbers, which is the surest sign of a header.
pub(crate) fn names_numbers(first: &Row, rest: &[Row]) -> bool {
    first.cells.iter().enumerate().any(|(index, cell)| {
        Cell::of(cell) == Cell::Text
            && below(rest, index).any(Cell::is_number)
            && !below(rest, index).any(|cell| cell == Cell::Text)
    })
}

fn below(rest: &[Row], index: usize) -> impl Iterator<Item = Cell> {
    rest.iter().filter_map(move |row| row.cells.get(index)).map(|cell| Cell::of(cell))
}

pub(crate) fn unique_names<'a>(given: impl Iterator<Item = &'a str> + Clone) -> Shape {
    let (taken, mut names) = (given.clone().collect::<Shape>(), Shape::default());
    for (index, name) in given.enumerate() {
        let base = if name.is_empty() { format!("column_{}", index + 1) } else { name.to_owned() };
        let (mut unique, mut number) = (base.clone(), 1);
        while names.contains(&unique) || unique != name && taken.contains(&unique) {
            number += 1;
            unique = format!("{base}_{number}");
        }
        names.push(Text::from(unique));
    }
    names
}

impl Row {
    pub(crate) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}
