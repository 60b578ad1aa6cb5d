//! How graphs, contexts and apps look at the end of a cell.

use rhai::{Dynamic, FnPtr};
use rhaisin_graph::{Graph, as_rows};
use rhaisin_render::{Extent, Layout, Preview, Row};
use rhaisin_value::{Abbreviated, Column, Result, Value, thousands};

use super::{App, Outcome};
use crate::registry::Argument;

pub(crate) fn preview(value: &Dynamic, extent: Extent) -> Result<Option<Preview>> {
    let Some(all) = rows(value) else { return Ok(None) };
    let mut layout = Layout::default();
    layout.add(None, &all);
    let some = |some| Ok(all.slice(some).iter().map(|value| Row { key: None, value }).collect());
    let preview = Preview::new(None, all.len(), extent, layout, some)?;
    Ok(Some(match Graph::read(value) {
        Some(graph) => preview.captioned(caption(&graph)),
        None => preview.captioned(Outcome::read(value).map(|outcome| outcome.summary())),
    }))
}

/// A graph's vertices, or what a context holds.
pub(crate) fn rows(value: &Dynamic) -> Option<Column> {
    let of_graph = Graph::read(value).map(|graph| graph.vertex_rows(0..graph.num_vertices()));
    of_graph
        .or_else(|| Outcome::read(value).map(|outcome| outcome.columns(0..outcome.len())))
        .map(as_rows)
}

fn caption(graph: &Graph) -> impl Iterator<Item = String> {
    let [vertex_labels, edge_labels] = graph.label_counts().map(|counts| {
        counts.iter().map(|(name, count)| format!("{name} ({})", thousands(*count))).collect()
    });
    let finding = |(name, value): (_, &Value)| match value {
        Value::Float(x) if (0.01..1e6).contains(x) => format!("{name} {x:.4}"),
        _ => format!("{name} {}", Abbreviated(value, 60)),
    };
    let lists: [(&str, Vec<String>); 4] = [
        ("vertex labels", vertex_labels),
        ("edge labels", edge_labels),
        ("edge columns", graph.edge_column_names().map(ToString::to_string).collect()),
        ("report", graph.report.iter().map(finding).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    std::iter::once(graph.size()).chain(lists.map(|(title, items)| {
        Abbreviated(format!("{title}: {}", items.join(", ")), 400).to_string()
    }))
}

pub(crate) fn spell(value: &Dynamic) -> Option<String> {
    let app = || {
        App::read(value.read_lock::<FnPtr>()?.curry().first()?)
            .map(|app| format!("app {}", app.name))
    };
    let text = Graph::read(value)
        .map(|graph| graph.size())
        .or_else(|| Some(Outcome::read(value)?.summary()));
    text.or_else(app).map(|text| format!("<{text}>"))
}
