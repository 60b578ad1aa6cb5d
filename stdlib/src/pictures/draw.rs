//! `draw`, which makes a picture of a graph.

use std::sync::Arc;

use rhai::Dynamic;
use rhaisin_graph::{Graph, Selector};
use rhaisin_render::picture::Network;
use rhaisin_value::{Column, Result, Value, compare_keys, counted, thousands};

use super::{DISCRETE, SIDE, TITLE, WIDTH, frame};
use crate::registry::Call;
use crate::{Function, Group, Handle, Parameter};

/// The layout takes time by the square of this.
const MAX_VERTICES: usize = 2000;
/// Up to this many vertices are labelled unasked.
const LABELLED: usize = 50;
/// The apps whose whole numbers are amounts, however few values they have.
const MEASURES: [&str; 4] = ["bfs", "sssp", "core_number", "triangles"];

pub(super) fn function() -> Function {
    Function::new(Group::Pictures, "draw", draw)
        .takes(&["graph"])
        .options([Parameter::new(
            "color",
            "()",
            "The vertex column that gives the colours. Unless this is given, it is the last app's result, or the label.",
        )
        .alias("colour")])
        .option("size", "()", "The vertex column that gives the sizes.")
        .option("label", "()", "The vertex column to write, `true` for the id, or `false`. Up to 50 ids are written unasked.")
        .options([TITLE])
        .option("limit", "300", "The most vertices to draw, up to 2,000.")
        .options([DISCRETE])
        .options([WIDTH, Parameter::new("height", "480", SIDE)])
        .gives(Handle::Picture)
        .summary("Draws a graph, with its vertices placed by forces.")
        .details(
            "Of a larger graph it draws a sample, and says so. The sample starts from the vertex of the greatest
            `size`, or else degree, and grows by the greatest of its neighbours.",
        )
        .example("let g = load_from(#{edges: [[1, 2], [2, 3], [4, 5]]}).pagerank().wcc();\ndraw(g, #{color: \"wcc\", size: \"pagerank\"}).save(\"parts.png\")", "()")
}

fn draw(call: &Call) -> Result<Dynamic> {
    let (whole, context, mut frame) =
        (call.get::<Graph>("graph")?, &call.library.context, frame(call, 480)?);
    let (size, limit) =
        (call.get::<Option<String>>("size")?, call.within("limit", 1..=MAX_VERTICES)?);
    let graph = if whole.num_vertices() <= limit {
        frame.notes.push(whole.size());
        whole.clone()
    } else {
        let priorities = size.as_ref().map(|name| column(&whole, name)).transpose()?;
        let part = whole.grown_part(context, limit, priorities.as_ref())?;
        frame.notes.push(format!(
            "a sample: {} of {} vertices and {} of {}, around the greatest {}",
            thousands(part.num_vertices()),
            thousands(whole.num_vertices()),
            thousands(part.num_edges()),
            counted(whole.num_edges(), "edge"),
            size.as_deref().map_or("degree", plain),
        ));
        part
    };
    let has_labels = whole.label_counts()[0].len() > 1;
    let usual =
        whole.result().first().map(ToString::to_string).or(has_labels.then(|| "label".into()));
    let color = call.get::<Option<String>>("color")?.or(usual);
    let colors = color.as_ref().map(|name| column(&graph, name)).transpose()?;
    let are_groups = match (&color, colors) {
        (Some(name), _) if MEASURES.contains(&plain(name)) => Some(false),
        (Some(name), Some(colors)) => {
            names_members(&whole, &column(&whole, name)?, &colors).then_some(true)
        }
        _ => None,
    };
    let label = match call.dynamic("label").as_bool() {
        Ok(is_wanted) => is_wanted.then(|| "id".to_owned()),
        Err(_) => call
            .get::<Option<String>>("label")?
            .or((graph.num_vertices() <= LABELLED).then(|| "id".into())),
    };
    let variable =
        |name: String| column(&graph, &name).map(|values| (plain(&name).to_owned(), values));
    let network = Network {
        vertices: graph.num_vertices(),
        links: graph.edge_ends(),
        is_directed: graph.is_directed(),
        color: color.map(variable).transpose()?,
        is_discrete: call.get::<Option<bool>>("discrete")?.or(are_groups),
        size: size.map(variable).transpose()?,
        labels: label.map(|name| column(&graph, &name)).transpose()?,
        frame,
    };
    Ok(Dynamic::from(Arc::new(network.draw(context)?)))
}

/// A column is named as `rank` or as `v.rank`.
fn plain(name: &str) -> &str {
    name.strip_prefix("v.").unwrap_or(name)
}

fn column(graph: &Graph, name: &str) -> Result<Column> {
    graph.select(&Selector { is_edge: false, label: None, name: plain(name).into() })
}

/// Whether most of the drawn values are the id of a vertex that has that value, as the labels of
/// components and communities are.
fn names_members(graph: &Graph, all: &Column, drawn: &Column) -> bool {
    let is_own = |value: &Value| {
        graph.find_vertex(value).is_ok_and(|v| compare_keys(&all.get(v), value).is_eq())
    };
    2 * drawn.iter().filter(|value| matches!(value, Value::Int(_)) && is_own(value)).count()
        > drawn.len()
}
