//! Drawing a preview as HTML.
//!
//! Styles are inline, as an untrusted notebook drops `<style>`, and have no colours, so that every
//! theme works. nbconvert's sanitiser shows `th`, `thead`, `tbody`, `small` and `br` as text, so
//! roles and styles stand in for them.

use html_escape::encode_text;

use crate::preview::{Column, Preview};

pub(crate) fn draw(preview: &Preview) -> String {
    let row = |draw_cell: &dyn Fn(&Column) -> String| {
        format!("<tr>{}</tr>\n", preview.columns.iter().map(draw_cell).collect::<String>())
    };
    let names = row(&|column| {
        let name = format!("<b>{}</b>", encode_text(&column.name));
        cell(" role=\"columnheader\"", column, "", &name)
    });
    let types = row(&|column| {
        let name = format!("<i>{}</i>", encode_text(&column.type_name));
        cell("", column, ";opacity:0.6;border-bottom:1px solid", &name)
    });
    let rows = (0..preview.columns.first().map_or(0, |column| column.cells.len())).map(|index| {
        row(&|column| {
            let shown = &column.cells[index];
            let style = if shown.is_faint { ";opacity:0.5" } else { "" };
            cell("", column, style, &encode_text(&shown.text))
        })
    });
    let caption = preview.caption.iter().map(|line| {
        format!("<div style=\"font-size:smaller;opacity:0.7\">{}</div>\n", encode_text(line))
    });
    // The classes keep MathJax from taking what lies between two `$` for a formula.
    format!(
        "<div class=\"tex2jax_ignore mathjax_ignore\" style=\"overflow-x:auto\">\n{}\
         <table style=\"margin-left:0\">\n{names}{types}{}</table>\n</div>",
        caption.collect::<String>(),
        rows.collect::<String>()
    )
}

fn cell(role: &str, column: &Column, style: &str, html: &str) -> String {
    let side = if column.is_numeric { "right" } else { "left" };
    format!("<td{role} style=\"text-align:{side};white-space:pre{style}\">{html}</td>")
}
