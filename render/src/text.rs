//! Drawing a preview as a table of text.

use comfy_table::{CellAlignment, Table, presets};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::cell::runs_leftwards;
use crate::preview::{Column, Preview};

/// Long text is cut to this width before any column is left out.
const NARROW_TEXT: usize = 24;

/// What a column takes beyond its text: a border and two spaces.
const FRAME: usize = 3;

/// Unless they are asked for, more columns than this are not continued in a second panel.
const CONTINUED_COLUMNS: usize = 12;

pub(crate) fn draw(preview: &Preview, width: usize) -> String {
    let mut parts: Vec<_> = preview.caption.iter().map(|line| cut(line, width)).collect();
    let (columns, room) = (&preview.columns, width.saturating_sub(1));
    let panels = panels(columns, room);
    let has_panels =
        preview.extent.columns.is_some() || panels.len() <= 2 && columns.len() <= CONTINUED_COLUMNS;
    let (wraps, mut cuts) = (preview.extent.chars.is_some(), [false; 2]);
    for panel in if has_panels { &panels[..] } else { std::slice::from_ref(columns) } {
        parts.push(draw_panel(panel, room, wraps, &mut cuts));
    }
    parts.extend(preview.hint(cuts[0], cuts[1]).map(|hint| cut(&hint, width)));
    parts.join("\n")
}

/// The columns in groups that fit. Each starts with the first column, which tells the rows apart.
fn panels(columns: &[Column], room: usize) -> Vec<Vec<Column>> {
    let Some((first, rest)) = columns.split_first() else { return Vec::new() };
    let needed = |column: &Column| natural_width(column).min(NARROW_TEXT) + FRAME;
    let mut panels = vec![vec![first.clone()]];
    for column in rest {
        match panels.last_mut() {
            Some(last)
                if last.len() == 1
                    || last.iter().chain([column]).map(needed).sum::<usize>() <= room =>
            {
                last.push(column.clone());
            }
            _ => panels.push(vec![first.clone(), column.clone()]),
        }
    }
    panels
}

/// `cuts` learns whether columns are left out, and whether cells are cut short.
fn draw_panel(columns: &[Column], room: usize, wraps: bool, cuts: &mut [bool; 2]) -> String {
    let rows = columns[0].cells.len();
    let gap = Column::gap(rows);
    let columns = fit(columns, &gap, room);
    cuts[0] |= columns.iter().any(|&(column, _)| std::ptr::eq(column, &gap));
    let mut cell = |text: &str, width: usize| {
        cuts[1] |= !wraps && text.width() > width;
        let lines = if wraps { lines(text, width) } else { vec![cut(text, width)] };
        Vec::from_iter(lines.into_iter().map(isolated)).join("\n")
    };

    let mut table = Table::new();
    table.load_style(presets::UTF8_FULL_CONDENSED);
    table.set_header(columns.iter().map(|&(column, width)| {
        format!("{}\n{}", isolated(cut(&column.name, width)), cut(&column.type_name, width))
    }));
    for row in 0..rows {
        table.add_row(columns.iter().map(|&(column, width)| cell(&column.cells[row].text, width)));
    }
    for (drawn, (column, _)) in table.column_iter_mut().zip(&columns) {
        if column.is_numeric {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.to_string()
}

/// The columns to draw in `room`, each with its width.
fn fit<'a>(columns: &'a [Column], gap: &'a Column, room: usize) -> Vec<(&'a Column, usize)> {
    let total = |columns: &[(&Column, usize)]| columns.iter().map(|c| c.1 + FRAME).sum::<usize>();
    let narrow = |column: &'a Column| (column, natural_width(column).min(NARROW_TEXT));
    let keeping = |count: usize| -> Vec<_> {
        if count == columns.len() {
            return columns.iter().map(narrow).collect();
        }
        // The first columns tend to matter most, so they get two of every three places.
        let (left, right) = (&columns[..count - count / 3], &columns[columns.len() - count / 3..]);
        let is_gap = |column: &&Column| column.type_name.is_empty();
        let (left, right) =
            (left.iter().take_while(|c| !is_gap(c)), right.iter().filter(|c| !is_gap(c)));
        left.chain([gap]).chain(right).map(narrow).collect()
    };
    let fitting = (1..=columns.len()).rev().map(keeping).find(|kept| total(kept) <= room);
    let mut kept = fitting.unwrap_or_else(|| keeping(1));

    let excess = total(&kept).saturating_sub(room);
    kept[0].1 = kept[0].1.saturating_sub(excess).max(1);
    let mut spare = room.saturating_sub(total(&kept));
    let wants_more = |(column, width): &&mut (&Column, usize)| *width < natural_width(column);
    while spare > 0
        && let Some(narrowest) = kept.iter_mut().filter(wants_more).min_by_key(|c| c.1)
    {
        narrowest.1 += 1;
        spare -= 1;
    }
    kept
}

pub fn natural_width(column: &Column) -> usize {
    let cells = column.cells.iter().map(|cell| &cell.text);
    cells.chain([&column.name, &column.type_name]).map(|text| text.width()).fold(1, usize::max)
}

/// Letters that run from right to left would otherwise take the borders and the next cells with them.
fn isolated(text: String) -> String {
    if runs_leftwards(&text) { format!("\u{2068}{text}\u{2069}") } else { text }
}

fn lines(text: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for part in text.graphemes(true) {
        match lines.last_mut() {
            Some(line) if line.is_empty() || line.width() + part.width() <= width => *line += part,
            _ => lines.push(part.to_owned()),
        }
    }
    lines
}

/// Text that takes just so many columns of a terminal.
pub fn fitted(text: &str, width: usize, is_right: bool) -> String {
    let text = cut(text, width);
    let room = " ".repeat(width.saturating_sub(text.width()));
    if is_right { [room, isolated(text)] } else { [isolated(text), room] }.concat()
}

pub(crate) fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = "…".width();
    let fitting = text.graphemes(true).take_while(|grapheme| {
        used += grapheme.width();
        used <= width
    });
    fitting.chain(["…"]).collect()
}
