//! Which results are drawn as tables, and how the others are spelled.

use std::sync::Arc;

use rhai::{Dynamic, FnPtr};
use rhaisin_render::{Document, Extent, Layout, Preview, Row, Shown, printable};
use rhaisin_store::Table;
use rhaisin_value::{Abbreviated, Result, Value, counted, thousands};

use crate::pictures::Picture;
use crate::pipelines::Graph;
use crate::pure::Regex;
use crate::rows::{Held, Rows};
use crate::verbs::Groups;
use crate::{Library, Viewed};

/// The most that is shown of a value that is no table.
const SHOWN_CHARS: usize = 10_000;
const SHOWN_ITEMS: usize = 200;
/// So many items of an array tell whether it is a table, and so many tell its columns.
const JUDGED_ITEMS: usize = 30;
const SURVEYED_ITEMS: usize = 20_000;

impl Library {
    pub fn show(&self, value: &Dynamic, extent: Extent) -> Result<Shown> {
        let mut preview = if let Some(table) = value.read_lock::<Table>() {
            let contents = table.contents()?;
            let kind = if table.is_persistent() { "table" } else { "temporary table" };
            let partitions = counted(contents.partitions.count(), "partition");
            let title = format!("{kind} {} · {partitions}", table.name());
            Rows::new(Held::Pairs(contents), 0).preview(Some(&title), extent)?
        } else if let Some(collected) = value.read_lock::<Rows>() {
            collected.preview(None, extent)?
        } else if let Some(document) = value.read_lock::<Document>() {
            return Ok(Shown::Document(document.clone()));
        } else if let Some(groups) = value.read_lock::<Groups>() {
            groups.preview(extent)?
        } else if let Some(preview) = crate::graphs::preview(value, extent)? {
            preview
        } else if let Some(picture) = value.read_lock::<Picture>() {
            return Ok(Shown::Picture(picture.clone()));
        } else if let Some(graph) = value.read_lock::<Graph>() {
            return Ok(Shown::Text(graph.outline()?.to_string()));
        } else if let Ok(text) = value.as_immutable_string_ref()
            && text.contains('\n')
        {
            let text = Abbreviated(text.as_str(), SHOWN_CHARS).to_string();
            return Ok(Shown::Text(text.split('\n').map(printable).collect::<Vec<_>>().join("\n")));
        } else if let Some(preview) = self.array_preview(value, extent)? {
            preview
        } else {
            return Ok(Shown::Text(self.spell(value)?));
        };
        if self.console.explores() {
            preview.source =
                self.viewed(value)?.filter(Viewed::is_local).map(|viewed| Arc::new(viewed) as _);
        }
        Ok(Shown::Table(preview))
    }

    /// Of a long array only some items are looked at, so that its length does not matter.
    fn array_preview(&self, value: &Dynamic, extent: Extent) -> Result<Option<Preview>> {
        let Ok(items) = value.as_array_ref() else { return Ok(None) };
        let Some(are_pairs) = are_pairs(&items) else { return Ok(None) };
        let (mut converter, mut layout) = (self.host.converter(), Layout::default());
        let mut row = |item: &Dynamic| {
            let value = converter.value(item)?;
            Ok(match value.as_pair().filter(|_| are_pairs) {
                Some((key, value)) => Row { key: Some(key.clone()), value: value.clone() },
                None => Row { key: None, value },
            })
        };
        let surveyed = items.iter().step_by(items.len().div_ceil(SURVEYED_ITEMS));
        layout.sampled = Some(surveyed.len()).filter(|&seen| seen < items.len());
        for item in surveyed {
            row(item).map(|Row { key, value }| layout.add_row(key.as_ref(), &value))?;
        }
        Preview::new(None, items.len(), extent, layout, |range| {
            items[range].iter().map(&mut row).collect()
        })
        .map(Some)
    }

    /// A value as a script would write it, cut short if it is long.
    pub fn spell(&self, value: &Dynamic) -> Result<String> {
        if let Ok(items) = value.as_array_ref()
            && items.len() > SHOWN_ITEMS
        {
            let head = self.spell(&Dynamic::from_array(items[..SHOWN_ITEMS].to_vec()))?;
            let (head, rest) = (head.trim_end_matches(']'), thousands(items.len() - SHOWN_ITEMS));
            return Ok(format!("{head}, … {rest} more]"));
        }
        Ok(match self.host.converter().value(value)? {
            Value::Opaque(_) => printable(&spell_handle(value)),
            plain => Abbreviated(plain, SHOWN_CHARS).to_string(),
        })
    }
}

/// Whether an array's items are pairs or else maps, by its ends. If neither, it is no table.
pub(crate) fn are_pairs(items: &[Dynamic]) -> Option<bool> {
    let ends = || items.iter().take(JUDGED_ITEMS).chain(items.iter().rev().take(JUDGED_ITEMS));
    let are_pairs = ends().all(|item| item.as_array_ref().is_ok_and(|pair| pair.len() == 2));
    (!items.is_empty() && (are_pairs || ends().all(Dynamic::is_map))).then_some(are_pairs)
}

fn spell_handle(value: &Dynamic) -> String {
    if let Some(table) = value.read_lock::<Table>() {
        let rows = table.count().map_or_else(|_| "destroyed".to_owned(), |n| counted(n, "row"));
        format!("<Table {}: {rows}>", table.name())
    } else if let Some(rows) = value.read_lock::<Rows>() {
        rows.known_len()
            .map_or("<Rows>".to_owned(), |length| format!("<Rows: {}>", counted(length, "row")))
    } else if value.is::<Groups>() {
        "<Groups>".to_owned()
    } else if value.is::<Graph>() {
        "<Graph>".to_owned()
    } else if value.is::<Document>() {
        "<Document>".to_owned()
    } else if value.is::<Picture>() {
        "<Picture>".to_owned()
    } else if let Some(regex) = value.read_lock::<Regex>() {
        regex.spelling()
    } else if value.read_lock::<FnPtr>().is_some_and(|pointer| pointer.is_anonymous()) {
        "<closure>".to_owned()
    } else {
        crate::tables::spell_setting(value)
            .or_else(|| crate::graphs::spell(value))
            .unwrap_or_else(|| format!("{:?}", value.flatten_clone()))
    }
}
