//! How graphs, contexts and apps look at the end of a cell.

use rhai::{Dynamic, FnPtr};
use rhaisin_cluster::ClusterGraph;
use rhaisin_graph::{Graph, Size, as_rows};
use rhaisin_render::{Extent, Layout, Preview, Row};
use rhaisin_value::{Abbreviated, Column, Result, Value, counted, thousands};

use super::{App, Outcome};
use crate::registry::Argument;

pub(crate) fn preview(value: &Dynamic, extent: Extent) -> Result<Option<Preview>> {
    if let Some(graph) = ClusterGraph::read(value) {
        let all = graph.vertex_rows();
        let some = |some| {
            Ok(all.rows(some)?.into_iter().map(|(_, value)| Row { key: None, value }).collect())
        };
        let place = format!("on the cluster, in {}", counted(graph.num_fragments(), "fragment"));
        let caption = caption(&graph.sketch.stand_in(), graph.sketch.size()).chain([place]);
        return Ok(Some(
            Preview::new(None, all.len(), extent, Layout::default(), some)?.captioned(caption),
        ));
    }
    let Some(all) = rows(value) else { return Ok(None) };
    let mut layout = Layout::default();
    layout.add(None, &all);
    let some = |some| Ok(all.slice(some).iter().map(|value| Row { key: None, value }).collect());
    let preview = Preview::new(None, all.len(), extent, layout, some)?;
    Ok(Some(match Graph::read(value) {
        Some(graph) => preview.captioned(caption(&graph, graph.size())),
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

fn caption(graph: &Graph, size: Size) -> impl Iterator<Item = String> + use<> {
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
    std::iter::once(size.to_string()).chain(lists.map(|(title, items)| {
        Abbreviated(format!("{title}: {}", items.join(", ")), 400).to_string()
    }))
}

pub(crate) fn spell(value: &Dynamic) -> Option<String> {
    let app = || {
        App::read(value.read_lock::<FnPtr>()?.curry().first()?)
            .map(|app| format!("app {}", app.name))
    };
    let size = Graph::read(value)
        .map(|graph| graph.size())
        .or_else(|| Some(ClusterGraph::read(value)?.sketch.size()));
    let text = size.map(|size| size.to_string()).or_else(|| Some(Outcome::read(value)?.summary()));
    text.or_else(app).map(|text| format!("<{text}>"))
}
