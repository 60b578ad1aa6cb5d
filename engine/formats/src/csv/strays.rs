//! Explains a column that is text though it looks like numbers.

use std::path::Path;

use rhaisin_value::{Abbreviated, Text, Value};
use serde::{Deserialize, Serialize};

use super::cell::{Cell, is_code, is_dressed_number};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Strays {
    numbers: usize,
    others: usize,
    /// The first cell that is no plain number, and the line that it is on.
    first: Option<(Text, String)>,
}

impl Strays {
    #[inline(always)]
    pub(super) fn add(&mut self, cell: Cell, text: &str, line: impl FnOnce() -> String) {
        match cell {
            Cell::Empty | Cell::Missing => {}
            Cell::Int(_) | Cell::Number { .. } => self.numbers += 1,
            Cell::Text | Cell::Bool(_) => {
                *if is_dressed_number(text) { &mut self.numbers } else { &mut self.others } += 1;
                self.first.get_or_insert_with(|| (text.into(), line()));
            }
        }
    }

    pub(super) fn merge(&mut self, later: &Self, path: &Path) {
        let in_file =
            |(cell, line): &(Text, String)| (cell.clone(), format!("{}: {line}", path.display()));
        self.add_later(Self { first: later.first.as_ref().map(in_file), ..*later });
    }

    pub(super) fn add_later(&mut self, later: Self) {
        self.numbers += later.numbers;
        self.others += later.others;
        self.first = self.first.take().or(later.first);
    }

    /// Codes such as `007` are meant to stay text, and need no word.
    pub(super) fn notice(&self, column: &str) -> Option<String> {
        let (cell, line) =
            self.first.as_ref().filter(|(cell, _)| self.numbers > self.others && !is_code(cell))?;
        let cell = Abbreviated(Value::from(cell.clone()), 40);
        Some(format!(
            "{line}: {cell} is no plain number, so the column {column:?} is text; `nulls` can name a \
             mark for missing values, and `types` can confirm the type"
        ))
    }
}
