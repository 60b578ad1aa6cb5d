//! Only inline styles, as an untrusted notebook drops `<style>`, and no colours, so that every
//! theme works.

use html_escape::encode_text;

use crate::preview::{Column, Preview};

pub(crate) fn draw(preview: &Preview) -> String {
    let row = |draw_cell: &dyn Fn(&Column) -> String| {
        format!("<tr>{}</tr>\n", preview.columns.iter().map(draw_cell).collect::<String>())
    };
    let names = row(&|column| cell("th", column, "", &column.name));
    let types = row(&|column| cell("td", column, ";opacity:0.6", &column.type_name));
    let rows = (0..preview.columns.first().map_or(0, |column| column.cells.len())).map(|index| {
        row(&|column| {
            let shown = &column.cells[index];
            cell("td", column, if shown.is_faint { ";opacity:0.5" } else { "" }, &shown.text)
        })
    });
    // The classes keep MathJax from taking what lies between two `$` for a formula.
    format!(
        "<div class=\"tex2jax_ignore mathjax_ignore\" style=\"overflow-x:auto\">\n\
         <small style=\"opacity:0.7\">{}</small>\n\
         <table style=\"margin-left:0\">\n<thead>\n{names}{types}</thead>\n\
         <tbody>\n{}</tbody>\n</table>\n</div>",
        preview.caption.iter().map(encode_text).collect::<Vec<_>>().join("<br>"),
        rows.collect::<String>()
    )
}

fn cell(tag: &str, column: &Column, style: &str, text: &str) -> String {
    let (side, text) = (if column.is_numeric { "right" } else { "left" }, encode_text(text));
    format!("<{tag} style=\"text-align:{side};white-space:pre{style}\">{text}</{tag}>")
}
