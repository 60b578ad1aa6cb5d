//! Explains a column that is text though it looks like numbers.

use rhaisin_value::{Text, parse_number};
use serde::{Deserialize, Serialize};

use crate::shown;
use crate::table::{Cell, is_code};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct NonNumericCells {
    pub(super) numbers: usize,
    others: usize,
    first: Option<Located>,
}

/// A cell that is no plain number. The earlier is the less.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Located {
    file: usize,
    line: usize,
    path: String,
    cell: Text,
}

impl NonNumericCells {
    #[inline(always)]
    pub(super) fn add(&mut self, cell: Cell, text: &str, line: impl FnOnce() -> usize) {
        match cell {
            Cell::Empty | Cell::Missing => {}
            Cell::Int(_) | Cell::Number { .. } => self.numbers += 1,
            Cell::Text | Cell::Bool(_) => {
                *if is_amount(text) { &mut self.numbers } else { &mut self.others } += 1;
                let located =
                    || Located { file: 0, line: line(), path: String::new(), cell: text.into() };
                self.first.get_or_insert_with(located);
            }
        }
    }

    /// Takes in cells that lie `files` further on, and in the file `path` if they know of none.
    pub(super) fn merge(&mut self, other: &Self, files: usize, path: Option<&str>) {
        self.numbers += other.numbers;
        self.others += other.others;
        let theirs = other.first.as_ref().map(|first| Located {
            file: first.file + files,
            path: path.unwrap_or(&first.path).to_owned(),
            ..first.clone()
        });
        self.first = self.first.take().into_iter().chain(theirs).min();
    }

    /// For a pass whose first file has so many lines before those that it counted.
    pub(super) fn after_lines(mut self, lines: usize) -> Self {
        self.first.iter_mut().filter(|first| first.file == 0).for_each(|first| first.line += lines);
        self
    }

    /// Codes such as `007` are meant to stay text, and need no word.
    pub(super) fn note(&self, column: &str) -> Option<String> {
        let first =
            self.first.as_ref().filter(|first| self.numbers > self.others && !is_code(&first.cell));
        let Located { path, line, cell, .. } = first?;
        let remedy = match is_amount(cell) {
            true => format!("`#{{types: #{{{column:?}: \"number\"}}}}` reads it as numbers"),
            false => "`nulls` can name a mark for missing values, and `types` can confirm the type"
                .to_owned(),
        };
        Some(format!(
            "{path}: line {line}: {} is no plain number, so the column {column:?} is text; {remedy}",
            shown(cell)
        ))
    }
}

/// Whether text is a number with a currency, a per cent sign or an accountant's minus.
fn is_amount(text: &str) -> bool {
    text.contains(|c: char| "$%(-".contains(c) || !c.is_ascii())
        && parse_number(text, None).is_some()
}
