//! Where a file's table starts, what separates its cells, and what its columns are called.

use rhaisin_value::{Abbreviated, Error, Result, Shape, Text, Value, counted};

use super::CsvOptions;
use super::cell::Cell;
use super::grid::reader;
use crate::chunks::{line_ends, not_utf8};
use crate::input::Input;

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) names: Shape,
    /// Which columns the header gave no name.
    pub(super) unnamed: Vec<bool>,
    /// Whether the file puts a space after each delimiter.
    pub(super) is_spaced: bool,
    /// The offset of the first row of data.
    pub(super) start: usize,
    /// The guesses that the user should hear of.
    pub(super) notices: Vec<String>,
}

/// Of equally good delimiters the last wins, as commas also occur in text and in numbers.
const DELIMITERS: [u8; 4] = [b',', b'|', b';', b'\t'];

const SAMPLE_ROWS: usize = 200;

struct Row {
    cells: Vec<String>,
    start: usize,
    end: usize,
}

impl Layout {
    /// Gives `None` for a file with no rows.
    pub(super) fn of(input: &Input, options: &CsvOptions) -> Result<Option<Self>> {
        let (start, declared) = preamble(input, options)?;
        let sample = |delimiter| sample_rows(input, start, delimiter);
        let delimiter = options.delimiter.or(declared).unwrap_or_else(|| {
            let scores = DELIMITERS.map(|delimiter| (usual_width(&sample(delimiter)).1, delimiter));
            let best = scores.into_iter().max_by_key(|&(rows, _)| rows);
            best.filter(|&(rows, _)| rows > 0).map_or(b',', |(_, delimiter)| delimiter)
        });
        let rows = sample(delimiter);
        let titles = if options.skip.is_some() { 0 } else { count_titles(&rows, options) };
        let [first, rest @ ..] = &rows[titles..] else { return Ok(None) };
        if let Err(error) = str::from_utf8(&input.sample[first.start..first.end]) {
            let line = line_ends(&input.sample[..first.start + error.valid_up_to()]) + 1;
            return Err(not_utf8().within(format_args!("line {line}")));
        }
        if first.cells.iter().any(|cell| cell.contains('\0')) {
            return Err(not_utf8());
        }

        let mut notices = Vec::new();
        if titles > 0 {
            let title = Abbreviated(Value::from(rows[0].cells[0].as_str()), 40);
            notices.push(format!(
                "passed over {} above the header, starting with {title}; `skip` sets how many",
                counted(line_ends(&input.sample[..first.start]), "line")
            ));
        }
        let has_header = options.header.unwrap_or_else(|| is_header(first, rest));
        if options.header.is_none() && !has_header {
            notices.push(
                "the first row looks like data, so the columns are named column_1 and so on; \
                 `#{header: true}` takes it as the header"
                    .to_owned(),
            );
        }
        let given = |index: usize| if has_header { first.cells[index].trim() } else { "" };
        let width = first.cells.len();
        Ok(Some(Self {
            delimiter,
            names: unique_names((0..width).map(given)),
            unnamed: (0..width).map(|index| given(index).is_empty()).collect(),
            is_spaced: width > 1 && first.cells[1..].iter().all(|cell| cell.starts_with(' ')),
            start: if has_header { first.end } else { first.start },
            notices,
        }))
    }
}

/// Passes over the lines to skip, and over the `sep=;` by which Excel declares a delimiter.
fn preamble(input: &Input, options: &CsvOptions) -> Result<(usize, Option<u8>)> {
    let mut start = 0;
    for _ in 0..options.skip.unwrap_or(0) {
        let rest = &input.sample[start..];
        match memchr::memchr2(b'\n', b'\r', rest) {
            Some(end) => start += end + 1 + usize::from(rest[end..].starts_with(b"\r\n")),
            None if input.is_whole => return Err(Error::new("`skip` passes the end of the file")),
            None => return Err(Error::new("`skip` can pass over at most 256 kB")),
        }
    }
    Ok(match input.sample[start..] {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, b'\n' | b'\r', ..] => {
            (start + 6, Some(delimiter))
        }
        _ => (start, None),
    })
}

/// The first rows that are not empty.
fn sample_rows(input: &Input, start: usize, delimiter: u8) -> Vec<Row> {
    let mut reader = reader(&input.sample[start..], delimiter);
    let (mut record, mut rows, mut end) = (csv::ByteRecord::new(), Vec::new(), start);
    while rows.len() < SAMPLE_ROWS && reader.read_byte_record(&mut record).unwrap_or(false) {
        let is_line_end = |byte: &&u8| matches!(byte, b'\n' | b'\r');
        let row_start = end + input.sample[end..].iter().take_while(is_line_end).count();
        end = start + reader.position().byte() as usize;
        end += usize::from(input.sample[end - 1..].starts_with(b"\r\n"));
        let cells = record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
        let row = Row { cells, start: row_start.min(end), end };
        let is_cut_off = end == input.sample.len() && !input.is_whole && !rows.is_empty();
        if row.filled() > 0 && !is_cut_off {
            rows.push(row);
        }
    }
    rows
}

/// The commonest width above one cell, and how many rows have it. That is none if they are the
/// exception even below the first of them.
fn usual_width(rows: &[Row]) -> (usize, usize) {
    let widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
    let count = |width: usize| widths.iter().filter(|&&other| other == width).count();
    let usual = widths.iter().copied().filter(|&width| width > 1).max_by_key(|&w| (count(w), w));
    let below = |width: usize| widths.iter().skip_while(|&&other| other != width).count();
    usual.filter(|&width| 2 * count(width) >= below(width)).map_or((1, 0), |w| (w, count(w)))
}

/// Titles and comments are narrower than the table, and have its header below them.
fn count_titles(rows: &[Row], options: &CsvOptions) -> usize {
    let (width, _) = usual_width(rows);
    let is_title = |row: &&Row| {
        let is_padded = !row.cells[0].trim().is_empty() && row.filled() <= width / 2;
        row.cells.len() < width || is_padded
    };
    let titles = rows.iter().take_while(is_title).count();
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
    let cells: Vec<Cell> = first.cells.iter().map(|cell| Cell::of(cell)).collect();
    let below =
        |index: usize| rest.iter().filter_map(move |row| row.cells.get(index)).map(|c| Cell::of(c));
    let names_numbers = |(index, cell): (usize, &Cell)| {
        matches!(cell, Cell::Text)
            && below(index).any(Cell::is_number)
            && !below(index).any(|cell| matches!(cell, Cell::Text))
    };
    let is_year = |cell: Cell| matches!(cell, Cell::Int(1800..=2200));
    let names_a_year = |(index, &cell): (usize, &Cell)| is_year(cell) && !below(index).all(is_year);
    let mut numbers = cells.iter().enumerate().filter(|(_, cell)| cell.is_number());
    numbers.all(names_a_year) || cells.iter().enumerate().any(names_numbers)
}

fn unique_names<'a>(given: impl Iterator<Item = &'a str> + Clone) -> Shape {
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
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}
