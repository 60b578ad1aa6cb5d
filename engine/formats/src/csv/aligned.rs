//! Columns that spaces keep apart, as a program prints them.

use super::dialect::push_cell;
use crate::lines::lines;
use crate::table::{Cell, SAMPLE_ROWS};

#[derive(Clone)]
pub(super) enum Alignment {
    /// Any run of spaces separates two cells.
    Runs,
    /// The characters at these places are blank on every line. Cells may be empty, or have spaces.
    Fixed(Vec<usize>),
}

/// So many lines above the table may be titles.
const MAX_TITLES: usize = 10;

impl Alignment {
    /// Unless the user `is_sure`, only text that is plainly a table gives one.
    pub(super) fn of(sample: &str, is_sure: bool) -> Option<Self> {
        let all = Vec::from_iter(
            lines(sample)
                .filter(|line| !line.trim().is_empty() && !is_rule(line))
                .take(SAMPLE_ROWS),
        );
        let titles = 0..all.len().saturating_sub(1).min(MAX_TITLES).min(all.len().div_ceil(2));
        let found = titles.into_iter().find_map(|titles| Self::of_table(&all[titles..], is_sure));
        found.or(is_sure.then_some(Self::Runs))
    }

    fn of_table(lines: &[&str], is_sure: bool) -> Option<Self> {
        let rows = Vec::from_iter(lines.iter().map(|line| words(line)));
        let ([header, body @ ..], width) = (&rows[..], rows.last()?.len()) else { return None };
        let has_numbers = || {
            (0..width).any(|place| {
                body.iter().all(|row| {
                    matches!(
                        Cell::of(row[place]),
                        Cell::Int(_) | Cell::Number { .. } | Cell::Missing
                    )
                })
            })
        };
        let is_padded = lines.iter().any(|line| line.trim().contains("  "));
        // R and pandas leave the first column without a name.
        let is_even = width > 1
            && body.iter().all(|row| row.len() == width)
            && (width.max(3) - 1..=width).contains(&header.len());
        let cuts = cuts(lines);
        let has_gaps = |line: &&str| line.trim().contains("  ");
        if is_even
            && (is_sure
                || has_numbers()
                    && (is_padded || header.len() > 2 || body.len() > 1 && header.len() == width))
        {
            Some(Self::Runs)
        } else {
            (!cuts.is_empty()
                && (is_sure
                    || lines.len() > 2
                        && 2 * lines.iter().copied().filter(has_gaps).count() > lines.len()))
            .then_some(Self::Fixed(cuts))
        }
    }

    /// The same lines with a delimiter between their cells. Titles stay whole.
    pub(super) fn rewrite(&self, text: &str, delimiter: u8) -> String {
        let mut out = String::with_capacity(text.len());
        for line in lines(text) {
            let cells = match self {
                _ if line.trim().is_empty() || is_rule(line) => Vec::new(),
                Self::Runs => words(line),
                Self::Fixed(cuts) => cut(line, cuts).unwrap_or(vec![line.trim()]),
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

/// Such as the dashes below a header.
fn is_rule(line: &str) -> bool {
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

/// A place in each gap that all lines have, if a name and some cells stand after it.
fn cuts(lines: &[&str]) -> Vec<usize> {
    let filled = |lines: &[&str]| {
        let mut filled = Vec::new();
        for (place, c) in lines.iter().flat_map(|line| line.chars().enumerate()) {
            filled.resize(filled.len().max(place + 1), false);
            filled[place] |= c != ' ';
        }
        filled
    };
    let (all, parts) = (filled(lines), [filled(&lines[..1]), filled(&lines[1..])]);
    let starts = (1..all.len())
        .filter(|&place| all[place] && !all[place - 1] && all[..place].contains(&true));
    let is_column = |&start: &usize| {
        let span = || (start..all.len()).take_while(|&place| all[place]);
        parts.iter().all(|part| span().any(|place| part.get(place) == Some(&true)))
    };
    starts.filter(is_column).map(|start| start - 1).collect()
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
