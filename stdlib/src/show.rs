//! Which results are drawn as tables, and how the others are spelled.

use rhai::{Dynamic, FnPtr};
use rhaisin_render::{Extent, Preview, Row, SHOWN_ROWS, Shown, printable};
use rhaisin_store::Table;
use rhaisin_value::{Abbreviated, Result, Value, counted, thousands};

use crate::Library;
use crate::pictures::Picture;
use crate::pipelines::Graph;
use crate::pure::Regex;
use crate::rows::{Held, Rows};
use crate::verbs::Groups;

/// The most that is shown of a value that is no table.
const SHOWN_CHARS: usize = 10_000;
const SHOWN_ITEMS: usize = 200;

impl Library {
    pub fn show(&self, value: &Dynamic, extent: Extent) -> Result<Shown> {
        let preview = if let Some(table) = value.read_lock::<Table>() {
            let contents = table.contents()?;
            let kind = if table.is_persistent() { "table" } else { "temporary table" };
            let partitions = counted(contents.partitions.count(), "partition");
            let title = format!("{kind} {} · {partitions}", table.name());
            Held::Pairs(contents).preview(Some(&title), extent)?
        } else if let Some(collected) = value.read_lock::<Rows>() {
            collected.preview(None, extent)?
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
        Ok(Shown::Table(preview))
    }

    /// Only the ends of an array are looked at, so that its length does not matter.
    fn array_preview(&self, value: &Dynamic, extent: Extent) -> Result<Option<Preview>> {
        let Ok(items) = value.as_array_ref() else { return Ok(None) };
        let ends = || items.iter().take(SHOWN_ROWS).chain(items.iter().rev().take(SHOWN_ROWS));
        let is_pair = |item: &Dynamic| item.as_array_ref().is_ok_and(|pair| pair.len() == 2);
        let are_pairs = ends().all(is_pair);
        if items.is_empty() || !(are_pairs || ends().all(Dynamic::is_map)) {
            return Ok(None);
        }
        let mut converter = self.host.converter();
        let mut row = |item: &Dynamic| {
            let value = converter.value(item)?;
            Ok(match value.as_pair().filter(|_| are_pairs) {
                Some((key, value)) => Row { key: Some(key.clone()), value: value.clone() },
                None => Row { key: None, value },
            })
        };
        Preview::new(None, items.len(), extent, |range| items[range].iter().map(&mut row).collect())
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
