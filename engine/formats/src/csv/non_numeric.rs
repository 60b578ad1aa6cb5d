//! Explains a column that is text though it looks like numbers.

use rhaisin_value::{Abbreviated, Text, Value};
use serde::{Deserialize, Serialize};

use super::cell::{Cell, is_code, is_dressed_number};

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
                *if is_dressed_number(text) { &mut self.numbers } else { &mut self.others } += 1;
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

    /// Codes such as `007` are meant to stay text, and need no word.
    pub(super) fn notice(&self, column: &str) -> Option<String> {
        let first =
            self.first.as_ref().filter(|first| self.numbers > self.others && !is_code(&first.cell));
        let Located { path, line, cell, .. } = first?;
        let cell = Abbreviated(Value::from(cell.clone()), 40);
        Some(format!(
            "{path}: line {line}: {cell} is no plain number, so the column {column:?} is text; \
             `nulls` can name a mark for missing values, and `types` can confirm the type"
        ))
    }
}
