//! How graphs, contexts and apps look at the end of a cell.

use rhai::{Dynamic, FnPtr};
use rhaisin_graph::{Graph, Properties, as_rows};
use rhaisin_render::{Extent, Preview, Row};
use rhaisin_value::{Abbreviated, Result, Value, thousands};

use super::{App, Outcome};
use crate::registry::Argument;

pub(crate) fn preview(value: &Dynamic, extent: Extent) -> Result<Option<Preview>> {
    let rows = |columns: Properties| {
        Ok(as_rows(columns).iter().map(|value| Row { key: None, value }).collect())
    };
    Ok(if let Some(graph) = Graph::read(value) {
        let preview =
            Preview::new(None, graph.num_vertices(), extent, |some| rows(graph.vertex_rows(some)))?;
        Some(preview.captioned(caption(&graph)))
    } else if let Some(outcome) = Outcome::read(value) {
        let preview =
            Preview::new(None, outcome.len(), extent, |some| rows(outcome.columns(some)))?;
        Some(preview.captioned([outcome.summary()]))
    } else {
        None
    })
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
