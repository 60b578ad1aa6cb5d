//! What a user should hear of a sheet's cells, where the rows do not show it.

use std::collections::BTreeMap;

use rhaisin_value::{Value, counted};
use rust_xlsxwriter::{column_number_to_name, row_col_to_cell};

use super::cells::{Cell, Content};
use crate::table;

/// So many cells of a column may be its header and the titles above that.
const HEADING_CELLS: usize = 3;

/// On the cells that become `()` though they are not empty.
pub(super) fn of_gaps(all: &[Cell]) -> Vec<String> {
    let place = |cell: &Cell| row_col_to_cell(cell.row, cell.column as u16);
    let errors = Vec::from_iter(all.iter().filter_map(|cell| match &cell.content {
        Content::Error(error) if error != "#N/A" => Some((error, cell)),
        _ => None,
    }));
    let formulas =
        Vec::from_iter(all.iter().filter(|cell| matches!(cell.content, Content::Formula)));
    let of_errors = errors.first().map(|(error, cell)| {
        format!("read {} such as {error} in {} as ()", counted(errors.len(), "error"), place(cell))
    });
    let of_formulas = formulas.first().map(|cell| {
        format!(
            "read {} such as that in {} as (), as no value was saved; a spreadsheet saves them",
            counted(formulas.len(), "formula"),
            place(cell)
        )
    });
    of_errors.into_iter().chain(of_formulas).collect()
}

/// On the columns that have only text, all of which spells numbers.
pub(super) fn of_text_numbers(all: &[Cell]) -> Option<String> {
    // For each column, how many cells are such text, and how many are anything else.
    let mut columns = BTreeMap::<u32, (usize, usize)>::new();
    for cell in all {
        let (numbers, others) = columns.entry(cell.column).or_default();
        match &cell.content {
            _ if *others > HEADING_CELLS => {}
            Content::Value(Value::Str(text)) => match table::Cell::of(text) {
                table::Cell::Empty | table::Cell::Missing => {}
                own if own.is_number() => *numbers += 1,
                _ => {
                    *others +=
                        if *numbers > 0 || table::is_code(text) { HEADING_CELLS + 1 } else { 1 }
                }
            },
            _ => *others = HEADING_CELLS + 1,
        }
    }
    columns.retain(|_, &mut (numbers, others)| numbers > 0 && others <= HEADING_CELLS);
    let letters =
        Vec::from_iter(columns.keys().take(10).map(|&column| column_number_to_name(column as u16)));
    (!letters.is_empty()).then(|| {
        format!(
            "read the text in column {} as numbers; `types` can confirm that, or keep it text",
            letters.join(", ")
        )
    })
}
