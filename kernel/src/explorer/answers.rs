//! What an explorer asks of a view. Each question brings the whole arrangement, so none depends on
//! another.

use std::ops::Range;

use rhaisin_session::{Arrangement, Error, Result, View, thousands};
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_PAGE_ROWS: usize = 500;
const MAX_COPIED_CELLS: usize = 1_000_000;
const MAX_CHOICES: usize = 500;

#[derive(Deserialize)]
pub(super) struct Question {
    #[serde(default)]
    arrangement: Arrangement,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Page { rows: Range<usize> },
    Profiles,
    Choices { column: usize },
    Cell { row: usize, column: usize },
    Copy { rows: Range<usize>, columns: Range<usize>, names: bool },
    Code,
}

impl Question {
    pub(super) fn answer(self, view: &mut View) -> Result<Value> {
        if let Action::Code = self.action {
            return Ok(json!({"text": view.code(&self.arrangement)?}));
        }
        view.arrange(self.arrangement)?;
        Ok(match self.action {
            Action::Page { rows } => {
                let page = view.page(
                    rows.start
                        ..rows.end.clamp(rows.start, rows.start.saturating_add(MAX_PAGE_ROWS)),
                )?;
                let columns = page.columns.iter().map(|column| {
                    let cells = column.cells.iter().map(|cell| Some(&cell.text).filter(|_| !cell.is_faint));
                    json!({"name": column.name, "type": column.type_name, "isNumeric": column.is_numeric, "cells": Vec::from_iter(cells)})
                });
                let [length, total] = view.lengths()?;
                json!({"start": rows.start, "length": length, "total": total, "columns": Vec::from_iter(columns)})
            }
            Action::Profiles => {
                let (profiles, rows) = view.profiles()?;
                json!({"profiles": profiles, "rows": rows})
            }
            Action::Choices { column } => {
                let choices = view.choices(column, MAX_CHOICES)?;
                json!({"isWhole": choices.len() < MAX_CHOICES, "choices": choices})
            }
            Action::Cell { row, column } => json!({"text": view.whole_cell(row, column)?}),
            Action::Copy { rows, columns, .. }
                if rows.len().saturating_mul(columns.len()) > MAX_COPIED_CELLS =>
            {
                return Err(Error::new(format!(
                    "up to {} cells can be copied; `write` saves more",
                    thousands(MAX_COPIED_CELLS)
                )));
            }
            Action::Copy { rows, columns, names } => {
                json!({"text": view.tab_separated(rows, columns, names)?})
            }
            Action::Code => Value::Null,
        })
    }
}
