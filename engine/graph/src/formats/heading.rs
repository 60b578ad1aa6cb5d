//! Finds the header of a text file, and any title above it.

use std::borrow::Cow;

use rhaisin_value::{Abbreviated, Value};

use super::cell::{is_number, is_tag, separator_of, split};
use super::lines::Lines;
use crate::build::{EDGE_ENDS, ORIGIN, VERTEX_IDS, is_one_of};

/// How many lines are looked at, and how far down a header may stand.
const SAMPLED: usize = 50;
const MAX_ABOVE: usize = 10;

/// The first line of a list whose ids could be taken for numbers.
pub(super) const TEXT_IDS: &str = "# ids: string";

pub(super) struct Heading {
    pub(super) names: Vec<String>,
    /// Where the data starts.
    pub(super) end: usize,
    /// The number of cells in the lines that follow, if they agree.
    pub(super) width: Option<usize>,
    /// What most lines are split at, unless that is spaces.
    pub(super) separator: Option<char>,
    pub(super) has_tags: bool,
    /// The file says so, or has its ids in quotes below a header that is not.
    pub(super) has_text_ids: bool,
    /// Tells of a guess that could surprise.
    pub(super) notice: Option<String>,
}

struct Line<'a> {
    text: &'a str,
    cells: Vec<Cow<'a, str>>,
    end: usize,
}

impl Heading {
    /// With `guesses`, text above columns of numbers is a heading even if its names are unusual.
    pub(super) fn of(sample: &str, has_header: Option<bool>, guesses: bool, is_csv: bool) -> Self {
        let (mut source, separator) = (Lines::new(sample), usual_separator(sample));
        let ends_in_tag =
            |line: &str| line.rsplit([' ', '\t', ',', ';']).next().is_some_and(is_tag);
        let mut plain = Lines::new(sample);
        source.has_tags =
            is_csv || std::iter::from_fn(|| plain.next_data()).take(SAMPLED).any(ends_in_tag);
        let lines = std::iter::from_fn(|| {
            let (text, mut cells) = (source.next_data()?, Vec::new());
            split(text, separator, &mut cells);
            Some(Line { text, cells, end: source.end })
        });
        let lines: Vec<Line> = lines.filter(|line| !line.cells.is_empty()).take(SAMPLED).collect();
        let known = usual_header(&lines);
        let is_left_open = has_header.is_none();
        let (above, has_header, is_sure) = match (has_header, known) {
            (Some(false), _) => (0, false, true),
            (_, Some(index)) => (index + 1, true, index == 0),
            (Some(true), _) => (lines.len().min(1), !lines.is_empty(), true),
            (None, None) => {
                text_above_numbers(&lines).filter(|_| guesses).unwrap_or((0, false, true))
            }
        };
        let (heading, data) = lines.split_at(above);
        let header = heading.last().filter(|_| has_header);
        let notice = heading.first().filter(|_| !is_sure).map(|first| {
            let (text, part) = (
                Abbreviated(Value::from(first.text), 60),
                if above == 1 && has_header { "header" } else { "title" },
            );
            format!("{text} is taken for a {part}; `#{{header: false}}` reads it as data")
        });
        let notice = notice.or_else(|| {
            let first = lone_words(&lines).filter(|_| is_csv && is_left_open && above == 0)?;
            let text = Abbreviated(Value::from(first), 60);
            Some(format!("{text} is taken for data; `#{{header: true}}` reads it as a header"))
        });
        let width = data.first().map(|first| first.cells.len());
        Self {
            names: header
                .iter()
                .flat_map(|line| &line.cells)
                .map(|name| name.to_string())
                .collect(),
            end: heading.last().map_or(0, |line| line.end),
            width: width.filter(|&width| data.iter().all(|line| line.cells.len() == width)),
            separator,
            has_tags: source.has_tags,
            has_text_ids: sample.lines().next() == Some(TEXT_IDS)
                || (header.is_some_and(|header| !header.text.starts_with('"'))
                    && !data.is_empty()
                    && data.iter().all(|line| line.text.starts_with('"'))
                    && separator.is_none_or(|separator| separator == ',')),
            notice,
        }
    }
}

fn usual_separator(sample: &str) -> Option<char> {
    let mut lines = Lines::new(sample);
    let found: Vec<_> =
        std::iter::from_fn(|| lines.next_data()).take(SAMPLED).map(separator_of).collect();
    let count = |separator: &Option<char>| found.iter().filter(|&other| other == separator).count();
    // Of equals, the first line's wins.
    found.iter().rev().copied().max_by_key(count).flatten()
}

/// The first line, if it is all words that no other line has, as a header would be.
fn lone_words<'a>(lines: &[Line<'a>]) -> Option<&'a str> {
    let (first, others) = lines.split_first()?;
    let is_lone =
        |cell: &Cow<str>| !is_number(cell) && others.iter().all(|line| !line.cells.contains(cell));
    first.cells.iter().all(is_lone).then_some(first.text)
}

/// A line that names both ends of an edge, or starts with the name of an id. Only a title, which is
/// shaped unlike it, may stand above.
fn usual_header(lines: &[Line]) -> Option<usize> {
    let is_header = |line: &Line| {
        let has = |known: &[&str]| line.cells.iter().any(|cell| is_one_of(cell, known));
        (((has(EDGE_ENDS[0]) || has(ORIGIN)) && has(EDGE_ENDS[1]))
            || is_one_of(&line.cells[0], VERTEX_IDS))
            && !line.cells.iter().any(|cell| is_number(cell))
    };
    let index = lines.iter().take(MAX_ABOVE).position(is_header)?;
    let is_title = |line: &Line| {
        line.cells.len() != lines[index].cells.len()
            || line.text.contains(' ') != lines[index].text.contains(' ')
    };
    lines[..index].iter().all(|line| is_title(line) && !is_number(&line.cells[0])).then_some(index)
}

/// How many lines stand above the numbers, whether the last is a header, and whether that is plain.
fn text_above_numbers(lines: &[Line]) -> Option<(usize, bool, bool)> {
    let has_number =
        |line: &Line, column: usize| line.cells.get(column).is_some_and(|c| is_number(c));
    let lower = lines.get(lines.len() / 2..)?;
    let column =
        (0..lower.last()?.cells.len()).find(|&c| lower.iter().all(|line| has_number(line, c)))?;
    let above = lines.iter().take(MAX_ABOVE).position(|line| has_number(line, column))?;
    let last = &lines[above.checked_sub(1)?];
    let has_header =
        last.cells.len() == lines[above].cells.len() && !last.cells.iter().any(|c| is_number(c));
    // Among string ids, a line without a weight is no title.
    (column == 0 || (has_header && above == 1)).then_some((above, has_header, false))
}
