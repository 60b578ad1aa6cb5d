//! Tables as people lay them out, in CSV or in a spreadsheet: titles, a header, totals and a footer.

mod cell;
mod footer;
mod header;
mod totals;

pub(crate) use cell::{
    Cell, Number, is_code, is_missing_text, number, plain_fraction, short_integer,
};
pub(crate) use footer::{MAX_FOOTER_ROWS, Outline, footer_note, footer_start};
pub(crate) use header::{Heading, Row, SAMPLE_ROWS, names_numbers, unique_names, usual_width};
pub(crate) use totals::Totals;

/// For cells such as `NA` in a column of text.
pub(crate) fn missing_note(column: &str, count: usize, mark: &str, is_applied: bool) -> String {
    let cells = rhaisin_value::counted(count, "cell");
    match is_applied {
        true => format!(
            "read {cells} such as {mark:?} in the text column {column:?} as (); `#{{nulls: []}}` keeps them"
        ),
        false => format!(
            "the text column {column:?} has {cells} such as {mark:?}; `#{{nulls: [{mark:?}]}}` reads them as (), and `#{{nulls: []}}` confirms them as text"
        ),
    }
}

pub(crate) fn empty_rows_note(count: usize) -> Option<String> {
    (count > 0).then(|| format!("passed over {}", rhaisin_value::counted(count, "empty row")))
}
