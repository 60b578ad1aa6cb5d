//! Drawing a preview as HTML.
//!
//! Styles are inline, as an untrusted notebook drops `<style>`, and have no colours, so that every
//! theme works. nbconvert's sanitiser shows `th`, `thead`, `tbody`, `small` and `br` as text, so
//! roles and styles stand in for them.

use html_escape::encode_text;

use crate::cell::runs_leftwards;
use crate::preview::{Column, Preview};

pub(crate) fn draw(preview: &Preview) -> String {
    let row = |draw_cell: &dyn Fn(&Column) -> String| {
        format!("<tr>{}</tr>\n", preview.columns.iter().map(draw_cell).collect::<String>())
    };
    let wraps = preview.extent.chars.is_some();
    let names = row(&|column| cell(column, &column.name, " role=columnheader", "", "b", false));
    let types = row(&|column| {
        cell(column, &column.type_name, "", "opacity:.6;border-bottom:1px solid", "i", false)
    });
    let rows = (0..preview.columns.first().map_or(0, |column| column.cells.len())).map(|index| {
        row(&|column| {
            let shown = &column.cells[index];
            cell(column, &shown.text, "", if shown.is_faint { "opacity:.5" } else { "" }, "", wraps)
        })
    });
    let small = |line: &String| {
        format!("<div style=\"font-size:smaller;opacity:.7\">{}</div>\n", encode_text(line))
    };
    // The classes keep MathJax from taking what lies between two `$` for a formula.
    format!(
        "<div class=\"tex2jax_ignore mathjax_ignore\" style=\"overflow-x:auto\">\n{}\
         <table style=\"margin:0\">\n{names}{types}{}</table>\n{}</div>",
        preview.caption.iter().map(small).collect::<String>(),
        rows.collect::<String>(),
        preview.hint(false, false).iter().map(small).collect::<String>()
    )
}

/// A cell gets only the styles that it needs, as a notebook saves every byte.
fn cell(column: &Column, text: &str, role: &str, style: &str, tag: &str, wraps: bool) -> String {
    let spacing =
        if wraps { "white-space:pre-wrap;overflow-wrap:anywhere" } else { "white-space:pre" };
    let may_break = !column.is_numeric && !text.chars().all(|c| c.is_ascii_alphanumeric());
    let styles =
        [(!column.is_numeric, "text-align:left"), (may_break, spacing), (!style.is_empty(), style)];
    let styles =
        Vec::from_iter(styles.iter().filter(|style| style.0).map(|style| style.1)).join(";");
    let styles = if styles.is_empty() { "" } else { &format!(" style=\"{styles}\"") };
    let side = if column.is_numeric {
        " align=right"
    } else if runs_leftwards(text) {
        " dir=auto"
    } else {
        ""
    };
    let (text, [open, close]) = (
        encode_text(text),
        ["<", "</"]
            .map(|start| if tag.is_empty() { String::new() } else { format!("{start}{tag}>") }),
    );
    format!("<td{role}{side}{styles}>{open}{text}{close}</td>")
}
