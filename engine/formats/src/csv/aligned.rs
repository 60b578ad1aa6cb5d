//! Columns that spaces keep apart, as a program prints them.

use super::dialect::push_cell;
use crate::lines::lines;
use crate::table::{Cell, SAMPLE_ROWS};

#[derive(Clone, Default)]
pub(super) struct Alignment {
    /// The places that are blank on every line, between which cells may be empty or have spaces.
    /// Without any, each run of spaces separates two cells.
    cuts: Vec<usize>,
    /// The titles and remarks around the table, which stay whole.
    prose: Vec<String>,
}

/// How far the user or the file's name speaks for aligned columns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expected {
    Hardly,
    Maybe,
    Surely,
}

/// So many lines right above the header may be titles.
const MAX_TITLES: usize = 10;

impl Alignment {
    pub(super) fn of(sample: &str, expected: Expected) -> Option<Self> {
        let all = Vec::from_iter(lines(sample).filter(|line| !is_rule(line)).take(SAMPLE_ROWS));
        let block = all.split(|line| line.trim().is_empty()).max_by_key(|block| block.len())?;
        let is_title = |line: &&&str| {
            !is_padded(line)
                && block.last().is_some_and(|last| words(last).len() != words(line).len())
        };
        let titles =
            block.iter().take(MAX_TITLES.min(block.len() / 2)).take_while(is_title).count();
        let found = (0..=titles).find_map(|titles| {
            let table = &block[titles..];
            let (cuts, width) = (cuts_of(table, expected)?, words(table[0]).len());
            let is_prose = |line: &&&str| {
                !is_padded(line) && words(line).len() != width && !table.contains(line)
            };
            Some(Self {
                cuts,
                prose: all.iter().filter(is_prose).map(ToString::to_string).collect(),
            })
        });
        found.or((expected == Expected::Surely).then(Self::default))
    }

    /// The same lines with a delimiter between their cells.
    pub(super) fn rewrite(&self, text: &str, delimiter: u8) -> String {
        let mut out = String::with_capacity(text.len());
        for line in lines(text) {
            let cells = match &self.cuts[..] {
                _ if line.trim().is_empty() || is_rule(line) => Vec::new(),
                _ if self.prose.iter().any(|own| own == line) => vec![line.trim()],
                [] => words(line),
                cuts => cut(line, cuts).unwrap_or(vec![line.trim()]),
            };
            for (place, cell) in cells.into_iter().enumerate() {
                out.extend((place > 0).then_some(char::from(delimiter)));
                push_cell(&mut out, cell, delimiter, false);
            }
            out.push('\n');
        }
        out
    }
}

/// Gives `None` unless the lines are a table.
fn cuts_of(lines: &[&str], expected: Expected) -> Option<Vec<usize>> {
    let is_sure = expected == Expected::Surely;
    let rows = Vec::from_iter(lines.iter().map(|line| words(line)));
    let [header, body @ ..] = &rows[..] else { return None };
    let (width, padded) = (body.last()?.len(), lines.iter().filter(|line| is_padded(line)).count());
    // R and pandas leave the first column without a name.
    let is_even = width > 1
        && body.iter().all(|row| row.len() == width)
        && (width.max(3) - 1..=width).contains(&header.len());
    let is_number = |word| Cell::of(word).is_number() || Cell::of(word) == Cell::Missing;
    let has_numbers = || (0..width).any(|place| body.iter().all(|row| is_number(row[place])));
    // With single spaces, the lines may as well be one column of such as addresses.
    let is_plain = padded > 0
        || lines[0].starts_with('"') && header.len() > 1
        || header.len() == width && body.len() > 1 && expected == Expected::Maybe;
    if is_even && (is_sure || is_plain && has_numbers()) {
        return Some(Vec::new());
    }
    Some(gaps(lines))
        .filter(|cuts| !cuts.is_empty() && (is_sure || lines.len() > 2 && 2 * padded > lines.len()))
}

fn is_padded(line: &str) -> bool {
    line.trim().contains("  ")
}

/// Such as the dashes below a header.
pub(super) fn is_rule(line: &str) -> bool {
    (line.contains("---") || line.contains("==="))
        && line.bytes().all(|byte| b"-=+ ".contains(&byte))
}

/// Words in quotes count as one.
fn words(line: &str) -> Vec<&str> {
    let (mut rest, mut words) = (line.trim_ascii(), Vec::new());
    while !rest.is_empty() {
        let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let (word, after) = quoted.or_else(|| rest.split_once([' ', '\t'])).unwrap_or((rest, ""));
        words.push(word);
        rest = after.trim_ascii_start();
    }
    words
}

/// A place in each gap that all lines have. A single space counts only between two whole columns, and a
/// wider gap unless it parts a name from its cells.
fn gaps(lines: &[&str]) -> Vec<usize> {
    let filled = |lines: &[&str]| {
        let mut filled = Vec::new();
        for (place, c) in lines.iter().flat_map(|line| line.chars().enumerate()) {
            filled.resize(filled.len().max(place + 1), false);
            filled[place] |= c != ' ';
        }
        filled
    };
    let (all, parts) = (filled(lines), [filled(&lines[..1]), filled(&lines[1..])]);
    // Each is whether a stretch of places has some of the header, and some of the cells.
    let (mut cuts, mut start, mut column) = (Vec::new(), 0, [false; 2]);
    for span in all.chunk_by(|a, b| a == b) {
        let places = start..start + span.len();
        start = places.end;
        if span[0] {
            let own = parts
                .each_ref()
                .map(|part| places.clone().any(|place| part.get(place) == Some(&true)));
            let is_wide = places.start > 1 && !all[places.start - 2];
            let is_apart = if is_wide {
                own != column.map(|has| !has)
            } else {
                own == [true; 2] && own == column
            };
            if is_apart && column != [false; 2] {
                cuts.push(places.start - 1);
                column = [false; 2];
            }
            column = [column[0] | own[0], column[1] | own[1]];
        }
    }
    cuts
}

/// Gives `None` if a cut would go through a word.
fn cut<'l>(line: &'l str, cuts: &[usize]) -> Option<Vec<&'l str>> {
    let (mut places, mut cells, mut start) = (line.char_indices().enumerate(), Vec::new(), 0);
    for &cut in cuts {
        let (end, c) =
            places.find(|&(place, _)| place == cut).map_or((line.len(), ' '), |(_, found)| found);
        (c == ' ').then(|| cells.push(line[start..end].trim()))?;
        start = end;
    }
    cells.push(line[start..].trim());
    Some(cells)
}
